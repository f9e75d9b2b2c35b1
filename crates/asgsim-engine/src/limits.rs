//! What stops a run that could never finish, or that would not fit in memory.

use asgsim_kernel::{Span, Time};
use asgsim_scenario::{Footprint, Name, Scenario, limits};

use crate::settings::Settings;
use crate::work::Work;

/// Why a run could not go on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// The scenario has no `duration`.
    #[error("a run needs a `duration`")]
    NoDuration,
    /// Work arrives so much faster than it is done that it cannot all be kept.
    #[error(
        "at {at}, workload {workload} takes the run above asgsim's limit of 4 GB, which has room for at most {} work \
         items in flight or {} queued. Give it a `queue_limit` or more capacity, or make it a `load`",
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
        "at {at}, {instances} instances, with their hooks, workloads, faults and pods, take the run above asgsim's limit of \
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

/// What the limits are held against.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub now: Time,
    pub settings: &'a Settings,
    pub instances: u64,
    /// How many random faults strike instances.
    pub faults: usize,
    pub replicas: u64,
    pub work: &'a Work,
    pub work_footprint: Footprint,
}

#[derive(Clone)]
pub(crate) struct Limits {
    memory: Footprint,
    /// The actions, and the pods that Jobs have to finish. All of them may fall on one instant.
    scripted: u64,
    /// The fleet's tables do not shrink, so it takes what it did at its largest.
    most_instances: u64,
    most_replicas: u64,
    millisecond: Millisecond,
}

/// The steps within one millisecond, which tell a loop from a busy instant.
#[derive(Clone, Default)]
struct Millisecond {
    ends: Time,
    steps: u64,
    instances_at_first: u64,
}

impl Limits {
    pub fn new(memory: Footprint, scenario: &Scenario) -> Self {
        let apps = scenario.kubernetes.iter().flat_map(|kubernetes| &kubernetes.apps);
        let completions: u64 = apps.filter_map(|app| app.completions).map(u64::from).sum();
        let scripted = scenario.actions.len() as u64 + completions;
        Self { memory, scripted, most_instances: 0, most_replicas: 0, millisecond: Millisecond::default() }
    }

    /// Counts a step that is about to be taken.
    pub fn check_step(&mut self, view: View<'_>) -> Result<(), RunError> {
        self.check_memory(view)?;
        if view.now >= self.millisecond.ends {
            let ends = view.now + Span::from_millis(1);
            self.millisecond = Millisecond { ends, steps: 0, instances_at_first: view.instances };
        }
        self.millisecond.steps += 1;
        // Enough for every instance to be replaced several times over, through every hook.
        let instances = self.millisecond.instances_at_first.max(view.settings.desired());
        let limit =
            10_000 + (instances + self.most_replicas + self.scripted) * (24 + 12 * view.settings.hooks().len() as u64);
        if self.millisecond.steps > limit { Err(RunError::ZeroTimeLoop { at: view.now, limit }) } else { Ok(()) }
    }

    /// Once this has failed, it always does.
    pub fn check_memory(&mut self, view: View<'_>) -> Result<(), RunError> {
        self.most_instances = self.most_instances.max(view.instances);
        self.most_replicas = self.most_replicas.max(view.replicas);
        let (at, instances, work) = (view.now, self.most_instances, view.work_footprint);
        let fleet =
            Footprint::of_instances(instances, view.settings.hooks().len(), view.work.counted_workloads(), view.faults)
                + Footprint::of_replicas(
                    self.most_replicas,
                    view.work.seated_replicas(),
                    view.work.counted_workloads(),
                );
        if fleet + work <= self.memory {
            return Ok(());
        }
        Err(match view.work.largest().filter(|_| work > fleet) {
            Some(workload) => RunError::TooMuchWork { at, workload: workload.clone() },
            None => RunError::TooManyInstances { at, instances },
        })
    }
}
