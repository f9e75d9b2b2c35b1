//! Whether a run that was stopped early had come to its scenario's actions. One that had not has tested nothing.

use std::collections::BTreeSet;

use asgsim_engine::event::RunPhase;
use asgsim_engine::{Event, EventKind, Incomplete};
use asgsim_kernel::Time;
use asgsim_scenario::Scenario;

pub(super) struct EarlyStop {
    action_times: BTreeSet<Time>,
    end: Option<Time>,
    /// Whether an action has changed the desired capacity, and the group has yet to act on that.
    awaits_reaction: bool,
    stopped_early: Option<Time>,
}

impl EarlyStop {
    pub fn new(scenario: &Scenario) -> Self {
        Self {
            action_times: scenario.actions_that_run().map(|action| action.at).collect(),
            end: scenario.duration.map(|duration| Time::ZERO + duration),
            awaits_reaction: false,
            stopped_early: None,
        }
    }

    pub fn observe(&mut self, Event { t, kind }: &Event) {
        match kind {
            _ if self.stopped_early.is_some() => {}
            EventKind::Run { phase: RunPhase::Stopped } if self.end.is_none_or(|end| *t < end) => {
                self.stopped_early = Some(*t)
            }
            EventKind::Desired { .. } => self.awaits_reaction |= self.action_times.contains(t),
            EventKind::State(change) if change.cause.is_some() => self.awaits_reaction = false,
            EventKind::Run { .. } | EventKind::Blocked { .. } | EventKind::LaunchFailed { .. } => {
                self.awaits_reaction = false
            }
            _ => {}
        }
    }

    pub fn incomplete(&self, must_reach_end: bool) -> Option<Incomplete> {
        let at = self.stopped_early?;
        if self.awaits_reaction || self.action_times.last().is_some_and(|last| at < *last) {
            return Some(Incomplete::BeforeActions(at));
        }
        must_reach_end.then_some(Incomplete::BeforeDuration(at))
    }
}
