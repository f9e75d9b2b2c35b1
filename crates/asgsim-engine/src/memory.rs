//! Keeps a run within the limit on memory.

use asgsim_scenario::Footprint;

use crate::{Engine, RunError};

/// The memory that one run may take.
pub(crate) struct Room {
    limit: Footprint,
    /// The fleet's tables do not shrink, so it takes what it did at its largest.
    most_instances: u64,
}

impl Room {
    pub fn new(limit: Footprint) -> Self {
        Self { limit, most_instances: 0 }
    }
}

impl Engine {
    /// Is called before each step, and before each launch, since one step can launch a whole fleet. Once it has failed,
    /// it always does.
    pub(crate) fn keep_within_memory(&mut self) -> Result<(), RunError> {
        self.room.most_instances = self.room.most_instances.max(self.fleet.totals().instances);
        let (at, instances) = (self.now, self.room.most_instances);
        let (hooks, workloads, faults) =
            (self.hooks.len(), self.work.counted_workloads(), self.faults.count_of_instance_faults());
        let (fleet, work) = (Footprint::of_instances(instances, hooks, workloads, faults), self.work.footprint());
        if fleet + work <= self.room.limit {
            return Ok(());
        }
        Err(match self.work.largest().filter(|_| work > fleet) {
            Some(workload) => RunError::TooMuchWork { at, workload: workload.clone() },
            None => RunError::TooManyInstances { at, instances },
        })
    }
}
