//! What a hosted handler has done and what has been asked of it, which says whether the run has tested it.

use std::collections::BTreeSet;

use asgsim_engine::event::{EndedBy, HookPhase};
use asgsim_engine::{EventKind, Incomplete, Refusal};
use asgsim_scenario::{Name, Transition};

#[derive(Default)]
pub struct Record {
    /// Whether it has changed the group by a call, or has reacted to a Spot notice.
    pub has_acted: bool,
    /// Whether a call has been refused only because `duration` was over.
    pub was_cut_off: bool,
    pub timeouts: u64,
    launching_hooks_begun: BTreeSet<Name>,
    hooks_ended: BTreeSet<Name>,
}

impl Record {
    pub fn observe(&mut self, event: &EventKind) {
        match event {
            EventKind::Refused { reason, .. } => self.was_cut_off |= reason == Refusal::RUN_HAS_ENDED,
            EventKind::Hook { hook, phase: HookPhase::Started { transition: Transition::Launching, .. }, .. } => {
                self.launching_hooks_begun.insert(hook.clone());
            }
            EventKind::Hook { hook, phase: HookPhase::Ended { by, .. }, .. } => {
                self.timeouts += u64::from(matches!(by, EndedBy::HeartbeatTimeout | EndedBy::GlobalTimeout));
                self.hooks_ended.insert(hook.clone());
            }
            _ => {}
        }
    }

    /// Why a run that came to its end has not tested the handler, if it has not. A wait that timed out is a test.
    pub fn untested(&self) -> Option<Incomplete> {
        let never_ended = self.launching_hooks_begun.difference(&self.hooks_ended).next().cloned();
        let is_unused = !self.has_acted && self.timeouts == 0;
        never_ended.map(Incomplete::HookUntested).or(is_unused.then_some(Incomplete::HandlerUnused))
    }
}
