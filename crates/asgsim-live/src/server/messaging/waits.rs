//! The waits that are open, and how far their notices have come.

use std::collections::{BTreeMap, BTreeSet};

use asgsim_engine::event::{HookPhase, RunPhase, Token};
use asgsim_engine::{Event, EventKind};
use asgsim_scenario::{InstanceId, Name, Transition};
use jiff::Timestamp;

use crate::Notice;
use crate::server::dates::Calendar;

#[derive(Default)]
pub struct Waits {
    open: BTreeMap<(InstanceId, Name), (Token, Transition)>,
    /// When each wait began whose notice is still on its way. The wait may have ended.
    unannounced: BTreeMap<Token, Timestamp>,
    /// The open waits whose notice has been sent.
    announced: BTreeSet<Token>,
}

impl Waits {
    /// Returns the tokens of the waits that the event ends.
    pub fn observe(&mut self, calendar: Calendar, event: &Event) -> Vec<Token> {
        let ended: Vec<_> = match &event.kind {
            EventKind::Hook { instance, hook, phase: HookPhase::Started { token, transition, .. }, .. } => {
                self.open.insert((instance.clone(), hook.clone()), (*token, *transition));
                self.unannounced.insert(*token, calendar.date(event.t));
                Vec::new()
            }
            EventKind::Hook { instance, hook, phase: HookPhase::Ended { .. }, .. } => {
                self.open.remove(&(instance.clone(), hook.clone())).into_iter().map(|(token, _)| token).collect()
            }
            // After `duration`, only instances that are leaving are followed.
            EventKind::Run { phase: RunPhase::Stopped } => {
                let launching = self.open.extract_if(.., |_, (_, transition)| *transition == Transition::Launching);
                launching.map(|(_, (token, _))| token).collect()
            }
            _ => Vec::new(),
        };
        ended.iter().for_each(|token| _ = self.announced.remove(token));
        ended
    }

    /// Notes that a notice is sent, and returns when its wait began.
    pub fn announce(&mut self, notice: &Notice) -> Option<Timestamp> {
        if self.open.get(&(notice.instance.clone(), notice.hook.clone())) == Some(&(notice.token, notice.transition)) {
            self.announced.insert(notice.token);
        }
        self.unannounced.remove(&notice.token)
    }

    pub fn is_open_and_announced(&self, token: Token) -> bool {
        self.announced.contains(&token)
    }

    pub fn has_any_open(&self) -> bool {
        !self.open.is_empty()
    }

    pub fn has_any_announced(&self) -> bool {
        !self.announced.is_empty()
    }
}
