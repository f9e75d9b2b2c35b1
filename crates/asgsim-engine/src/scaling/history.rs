//! The group's capacity in the last few minutes. A datapoint arrives late, and speaks of the group as it was.

use std::collections::VecDeque;

use asgsim_kernel::{Span, Time};

#[derive(Clone, Debug, Default)]
pub(super) struct History {
    pub latest: u64,
    /// Earlier capacities, each with the time at which it ended.
    earlier: VecDeque<(Time, u64)>,
}

impl History {
    pub fn record(&mut self, now: Time, capacity: u64, kept_for: Span) {
        while self.earlier.pop_front_if(|(ended, _)| *ended + kept_for <= now).is_some() {}
        let before = std::mem::replace(&mut self.latest, capacity);
        // A capacity that lasted no time bears on no datapoint.
        if self.last_change() != Some(now) {
            self.earlier.push_back((now, before));
        }
    }

    pub fn last_change(&self) -> Option<Time> {
        self.earlier.back().map(|(ended, _)| *ended)
    }

    /// The most that the group has had since `time`.
    pub fn greatest_since(&self, time: Time) -> u64 {
        let earlier = self.earlier.iter().filter(|(ended, _)| *ended > time);
        earlier.map(|(_, capacity)| *capacity).fold(self.latest, u64::max)
    }
}
