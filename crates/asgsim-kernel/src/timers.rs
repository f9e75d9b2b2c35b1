//! The queue that a virtual clock jumps along.

use std::collections::BTreeMap;
use std::num::NonZeroU64;

use crate::Time;

/// Names a timer so that it can be cancelled. The order of its fields is the order in which timers fire.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TimerId {
    at: Time,
    /// The priority in the top byte, and a count of timers below it. Never zero, so an optional id costs no more.
    order: NonZeroU64,
}

impl TimerId {
    /// When the timer fires.
    pub fn at(self) -> Time {
        self.at
    }
}

/// Timers that fire by time, then by priority (lowest first), then in the order they were set.
///
/// A cancelled timer is gone at once, so memory follows what is pending.
#[derive(Clone, Debug)]
pub struct Timers<T> {
    pending: BTreeMap<TimerId, T>,
    next_sequence: u64,
    last_fired: Time,
}

impl<T> Timers<T> {
    /// An empty queue.
    pub fn new() -> Self {
        Self { pending: BTreeMap::new(), next_sequence: 0, last_fired: Time::ZERO }
    }

    /// Sets a timer.
    ///
    /// # Panics
    /// If `at` is before a timer that has fired: time never reverses.
    pub fn set(&mut self, at: Time, priority: u8, timer: T) -> TimerId {
        assert!(at >= self.last_fired, "a timer was set for {at} after one fired at {}", self.last_fired);
        let id = TimerId { at, order: NonZeroU64::MIN.saturating_add(u64::from(priority) << 56 | self.next_sequence) };
        self.next_sequence += 1;
        self.pending.insert(id, timer);
        id
    }

    /// Cancels a timer, if there is one and it has not fired.
    pub fn cancel(&mut self, id: Option<TimerId>) {
        if let Some(id) = id {
            self.pending.remove(&id);
        }
    }

    /// How many timers are set.
    pub fn count(&self) -> usize {
        self.pending.len()
    }

    /// When the next timer fires.
    pub fn next_at(&self) -> Option<Time> {
        self.pending.first_key_value().map(|(id, _)| id.at)
    }

    /// The next timer, which stays set.
    pub fn peek(&self) -> Option<(Time, &T)> {
        self.pending.first_key_value().map(|(id, timer)| (id.at, timer))
    }

    /// Every timer that is set, in the order in which they fire.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.pending.values()
    }

    /// Fires the next timer.
    pub fn pop(&mut self) -> Option<(Time, T)> {
        let (id, timer) = self.pending.pop_first()?;
        self.last_fired = id.at;
        Some((id.at, timer))
    }

    /// Cancels every timer for which `keep` returns false.
    pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool) {
        self.pending.retain(|_, timer| keep(timer));
    }
}

impl<T> Default for Timers<T> {
    fn default() -> Self {
        Self::new()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timers_fire_by_time_then_priority_then_age() {
        let mut timers = Timers::new();
        for (at, priority, name) in [(2, 0, 'd'), (1, 1, 'b'), (1, 1, 'c'), (1, 0, 'a')] {
            timers.set(Time::from_secs(at), priority, name);
        }
        let cancelled = timers.set(Time::ZERO, 0, 'x');
        timers.cancel(Some(cancelled));
        assert_eq!(std::iter::from_fn(|| timers.pop()).map(|(_, name)| name).collect::<String>(), "abcd");
    }

    #[test]
    #[should_panic(expected = "after one fired")]
    fn time_never_reverses() {
        let mut timers = Timers::new();
        timers.set(Time::from_secs(2), 0, ());
        timers.pop();
        timers.set(Time::from_secs(1), 0, ());
    }
}
