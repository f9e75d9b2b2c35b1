//! An estimate of the memory that a run needs, from what it holds.
//!
//! The sizes are the most that was measured for each thing, with the room that a growing table reserves. They are
//! constants, so that a scenario is within the limit or past it on every machine alike.

use crate::limits;

const INSTANCE: u64 = 1400;
/// What each instance needs for every hook, workload and random fault of its group.
const HOOK: u64 = 700;
const WORKLOAD: u64 = 300;
const FAULT: u64 = 150;
const REPLICA: u64 = 900;
/// A search holds the events of up to three runs at a time.
const EVENT: u64 = 3 * 200;
const IN_FLIGHT: u64 = limits::RUN_BYTES / limits::WORK_IN_FLIGHT;
const WAITING: u64 = limits::RUN_BYTES / limits::WORK_HELD;

/// A number of bytes, to compare with [`Footprint::LIMIT`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Footprint(u64);

impl Footprint {
    /// The most that a run may hold.
    pub const LIMIT: Self = Self(limits::RUN_BYTES);

    /// The memory for `instances` instances, in a group with these numbers of hooks, workloads and random faults.
    pub fn of_instances(instances: u64, hooks: usize, workloads: usize, faults: usize) -> Self {
        let each = INSTANCE + HOOK * hooks as u64 + WORKLOAD * workloads as u64 + FAULT * faults as u64;
        Self(instances.saturating_mul(each))
    }

    /// The memory for so many replicas, of which `serving` serve some of so many workloads.
    pub fn of_replicas(replicas: u64, serving: u64, workloads: usize) -> Self {
        Self(replicas.saturating_mul(REPLICA)) + Self(serving.saturating_mul(WORKLOAD * workloads as u64))
    }

    /// The memory for these numbers of pieces of work in flight and waiting.
    pub fn of_work(in_flight: u64, waiting: u64) -> Self {
        Self(in_flight.saturating_mul(IN_FLIGHT)) + Self(waiting.saturating_mul(WAITING))
    }

    /// The memory for this many events, which a search keeps in order to time its actions.
    pub fn of_events(events: usize) -> Self {
        Self(EVENT * events as u64)
    }

    /// How many of a search's events take this much memory.
    pub fn in_events(self) -> usize {
        (self.0 / EVENT) as usize
    }

    /// This footprint times `shares / of`.
    pub fn part(self, shares: u64, of: u64) -> Self {
        Self(self.0 * shares / of)
    }
}

impl std::ops::Sub for Footprint {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl std::ops::Add for Footprint {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}
