//! How the members of one kind are sorted. They differ only in age, so only the rules about age matter.

use crate::policy::Ranking;
use crate::rank::{AgeRule, HOUR};

/// A member's place in an [`Order`]. It does not change as time passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SortKey {
    /// How far into an hour of the clock it was born, if the order goes by that.
    time_in_hour: i64,
    /// Its birth, inverted if the newest go first, if the order goes by that.
    birth: i64,
    pub member: u32,
}

/// Sorts members as a list of rankings would, and then by number.
///
/// `ClosestToNextInstanceHour` is a circle: the order of members stays the same, but the first one changes with time.
/// This order cuts the circle at the clock's whole hour, and [`last_before_now`](Self::last_before_now) says where to
/// start reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Order {
    by_hour: bool,
    /// `Oldest` or `Newest`.
    by_age: Option<AgeRule>,
}

impl Order {
    pub fn new(rankings: &[Ranking]) -> Self {
        let mut rules = rankings.iter().filter_map(|ranking| AgeRule::of(ranking.rule)).peekable();
        let by_hour = rules.next_if_eq(&AgeRule::ClosestToNextHour).is_some();
        // Members that tie under `Oldest` or `Newest` have the same age, so no later rule tells them apart.
        Self { by_hour, by_age: rules.next() }
    }

    pub fn key(self, member: u32, born: i64) -> SortKey {
        let time_in_hour = if self.by_hour { born.rem_euclid(HOUR as i64) } else { 0 };
        let birth = self.by_age.map_or(0, |rule| if rule == AgeRule::Newest { !born } else { born });
        SortKey { time_in_hour, birth, member }
    }

    /// The highest key of any member that ties under `rule` with one born at `born`, given a tie under earlier rules.
    pub fn last_tied(self, rule: AgeRule, born: i64) -> SortKey {
        let key = self.key(u32::MAX, born);
        if rule == AgeRule::ClosestToNextHour { SortKey { birth: i64::MAX, ..key } } else { key }
    }

    /// If the order is a circle, the highest key of the members whose billing hour has already turned in this hour of
    /// the clock. They have the longest to wait, so they go after all the others.
    pub fn last_before_now(self, now: i64) -> Option<SortKey> {
        self.by_hour.then(|| self.last_tied(AgeRule::ClosestToNextHour, now))
    }
}
