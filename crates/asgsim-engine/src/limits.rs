//! What stops a run that could never finish, or that would not fit in memory.

use asgsim_kernel::{Span, Time};
use asgsim_scenario::{Name, limits};

use crate::Engine;

/// Why a run could not go on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// The scenario has no `duration`.
    #[error("a run needs a `duration`")]
    NoDuration,
    /// Work arrives so much faster than it is done that it cannot all be kept.
    #[error(
        "at {at}, workload {workload} takes the run above asgsim's limit of 4 GB, which has room for at most {} pieces \
         of work in flight or {} queued. Give it a `queue_limit` or more capacity, or make it a `load`",
        limits::WORK_IN_FLIGHT,
        limits::WORK_HELD
    )]
    TooMuchWork {
        /// When.
        at: Time,
        /// The workload that holds the most.
        workload: Name,
    },
    /// The fleet, with those that are still leaving, has grown too large to keep.
    #[error(
        "at {at}, {instances} instances, with their hooks, workloads and faults, take the run above asgsim's limit of \
         4 GB. Simulate a part of the fleet, with its share of the work"
    )]
    TooManyInstances {
        /// When.
        at: Time,
        /// How many the group has, in any state.
        instances: u64,
    },
    /// An observer that keeps every event has too many.
    #[error(
        "at {at}, the events that are kept of this run take it above asgsim's limit of 4 GB. Shorten its `duration`, or \
         simulate a part of the fleet"
    )]
    TooManyEvents {
        /// When.
        at: Time,
    },
    /// Events cause each other without time passing.
    #[error(
        "the scenario loops at {at} with no time passing: more than {limit} things happened at that instant. This is \
         usually a hook that ends at once in ABANDON or ROLLBACK; give its handler or `timing.reaction` some time"
    )]
    ZeroTimeLoop {
        /// The instant.
        at: Time,
        /// How many steps the instant was allowed.
        limit: u64,
    },
}

/// Counts the steps within one millisecond, to tell a loop from a busy instant.
#[derive(Default)]
pub(crate) struct Pace {
    until: Time,
    steps: u64,
    instances_at_first: u64,
}

impl Engine {
    /// Is called before each step.
    pub(crate) fn keep_within_limits(&mut self) -> Result<(), RunError> {
        self.keep_within_memory()?;
        if self.now >= self.pace.until {
            let until = self.now + Span::from_millis(1);
            self.pace = Pace { until, steps: 0, instances_at_first: self.fleet.totals().instances };
        }
        self.pace.steps += 1;
        // Enough for every instance to be replaced several times over, through every hook.
        let instances = self.pace.instances_at_first.max(self.group.desired_capacity.into());
        let limit = 10_000 + (instances + self.actions.len() as u64) * (24 + 12 * self.hooks.len() as u64);
        if self.pace.steps > limit { Err(RunError::ZeroTimeLoop { at: self.now, limit }) } else { Ok(()) }
    }
}
