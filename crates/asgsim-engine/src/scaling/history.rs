//! The group's sizes in the last few minutes. A datapoint arrives late, and speaks of the group as it was.

use std::collections::VecDeque;

use asgsim_kernel::{Span, Time};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Sizes {
    pub capacity: u64,
    /// The part of it that the CPU metric covers.
    pub measured: u64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct History {
    pub latest: Sizes,
    /// Earlier sizes, each with the time at which it ended.
    earlier: VecDeque<(Time, Sizes)>,
}

impl History {
    pub fn record(&mut self, now: Time, sizes: Sizes, kept_for: Span) {
        while self.earlier.pop_front_if(|(ended, _)| *ended + kept_for <= now).is_some() {}
        let before = std::mem::replace(&mut self.latest, sizes);
        // Sizes that lasted no time bear on no datapoint.
        if self.last_change() != Some(now) {
            self.earlier.push_back((now, before));
        }
    }

    pub fn last_change(&self) -> Option<Time> {
        self.earlier.back().map(|(ended, _)| *ended)
    }

    /// All the sizes that the group has had since `time`.
    pub fn since(&self, time: Time) -> impl Iterator<Item = Sizes> {
        let earlier = self.earlier.iter().filter(move |(ended, _)| *ended > time);
        earlier.map(|(_, sizes)| *sizes).chain([self.latest])
    }
}
