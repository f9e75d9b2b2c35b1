//! CPU, memory and places for pods, as numbers that can be added up.

use std::ops::{Add, Sub};

use asgsim_scenario::{Allocatable, Preference, Quantity, Requests};

/// A resource with no limit has this much.
const UNLIMITED: u64 = u64::MAX;

/// The whole of a node's resource, in the unit of a share.
pub(crate) const WHOLE: u64 = 1_000_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Resources {
    milli_cpus: u64,
    bytes: u64,
    pods: u64,
}

impl Resources {
    /// What the scheduler's score takes a replica to use of a resource that it does not request.
    const ASSUMED_USE: Self = Self { milli_cpus: 100, bytes: 200 << 20, pods: 1 };
    /// What the score takes a resource with no limit to be, so that an emptier node still wins.
    const ASSUMED_LIMIT: Self = Self { milli_cpus: 1_000_000, bytes: 4 << 40, pods: UNLIMITED };

    pub fn of_node(allocatable: Allocatable) -> Self {
        Self {
            milli_cpus: allocatable.cpu.map_or(UNLIMITED, Quantity::millis),
            bytes: allocatable.memory.map_or(UNLIMITED, |memory| memory.millis() / 1000),
            pods: allocatable.pods.map_or(UNLIMITED, u64::from),
        }
    }

    pub fn of_replica(requests: Requests) -> Self {
        Self { milli_cpus: requests.cpu.millis(), bytes: requests.memory.millis().div_ceil(1000), pods: 1 }
    }

    fn zip(self, other: Self, each: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            milli_cpus: each(self.milli_cpus, other.milli_cpus),
            bytes: each(self.bytes, other.bytes),
            pods: each(self.pods, other.pods),
        }
    }

    /// The lesser amount of each resource.
    pub fn least(self, other: Self) -> Self {
        self.zip(other, u64::min)
    }

    pub fn fits_in(self, room: Self) -> bool {
        self.milli_cpus <= room.milli_cpus && self.bytes <= room.bytes && self.pods <= room.pods
    }

    /// The amount of the resource that a preference packs by. It is 0 for one that packs by none.
    pub fn packed_by(self, preference: Preference) -> u64 {
        match preference {
            Preference::LeastCpuLeft => self.milli_cpus,
            Preference::LeastMemoryLeft => self.bytes,
            Preference::FewestOnNode | Preference::FewestInZone | Preference::LeastLoaded => 0,
        }
    }

    /// How many times it fits in `room`.
    pub fn times_in(self, room: Self) -> u64 {
        let times = room.zip(self, |room, each| room.checked_div(each).unwrap_or(UNLIMITED));
        times.milli_cpus.min(times.bytes).min(times.pods)
    }

    pub fn times(self, count: u64) -> Self {
        self.zip(self, |each, _| each.saturating_mul(count))
    }

    /// The greater of its shares of a node's CPU and memory.
    pub fn utilization_of(self, allocatable: Self) -> u64 {
        let share = |used: u64, all: u64| match all {
            0 | UNLIMITED => 0,
            _ => (u128::from(used) * u128::from(WHOLE)).div_ceil(all.into()) as u64,
        };
        share(self.milli_cpus, allocatable.milli_cpus).max(share(self.bytes, allocatable.bytes))
    }

    /// What a replica with these requests adds to the load by which the scheduler ranks a node: the sum of its shares of
    /// the node's CPU and memory.
    pub fn load_on(self, allocatable: Self) -> u64 {
        let used = self.zip(Self::ASSUMED_USE, |requested, assumed| if requested == 0 { assumed } else { requested });
        let all = allocatable.zip(Self::ASSUMED_LIMIT, |all, assumed| if all == UNLIMITED { assumed } else { all });
        let shares = used.zip(all, |used, all| ((used as f64 / all.max(1) as f64).min(1e3) * WHOLE as f64) as u64);
        shares.milli_cpus + shares.bytes
    }
}

impl Add for Resources {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, u64::saturating_add)
    }
}

impl Sub for Resources {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, u64::saturating_sub)
    }
}
