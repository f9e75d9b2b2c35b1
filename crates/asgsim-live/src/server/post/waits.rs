//! The waits that are open, and how far their notices have come.

use std::collections::{BTreeMap, BTreeSet};

use asgsim_engine::event::{EndedBy, HookPhase, Token};
use asgsim_engine::{Event, EventKind};
use asgsim_scenario::{InstanceId, Name};
use jiff::Timestamp;

use crate::Notice;
use crate::server::dates::Calendar;

#[derive(Clone, Copy, Debug, Default)]
pub struct WaitCounts {
    pub begun: u64,
    pub completed_by_call: u64,
    pub timed_out: u64,
}

#[derive(Default)]
pub struct Waits {
    pub counts: WaitCounts,
    open: BTreeMap<(InstanceId, Name), Token>,
    /// When each wait began whose notice is still on its way. The wait may have ended.
    unannounced: BTreeMap<Token, Timestamp>,
    /// The open waits whose notice has been sent.
    announced: BTreeSet<Token>,
}

impl Waits {
    /// Returns the token of the wait that the event ends, if it ends one.
    pub fn observe(&mut self, calendar: Calendar, event: &Event) -> Option<Token> {
        let EventKind::Hook { instance, hook, phase, .. } = &event.kind else { return None };
        match *phase {
            HookPhase::Started { token, .. } => {
                self.counts.begun += 1;
                self.open.insert((instance.clone(), hook.clone()), token);
                self.unannounced.insert(token, calendar.date(event.t));
                None
            }
            HookPhase::Heartbeat => None,
            HookPhase::Ended { by, .. } => {
                self.counts.completed_by_call += u64::from(by == EndedBy::Action);
                self.counts.timed_out += u64::from(matches!(by, EndedBy::HeartbeatTimeout | EndedBy::GlobalTimeout));
                self.open.remove(&(instance.clone(), hook.clone())).inspect(|token| _ = self.announced.remove(token))
            }
        }
    }

    /// Notes that a notice is sent, and returns when its wait began.
    pub fn announce(&mut self, notice: &Notice) -> Option<Timestamp> {
        if self.open.get(&(notice.instance.clone(), notice.hook.clone())) == Some(&notice.token) {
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
