//! Which values a search tries. A value's rank counts its steps from the end of the range that is preferred.

use std::collections::BTreeSet;

use crate::Search;

/// The scan divides the range into this many even steps.
const SCAN_STEPS: u64 = 8;
/// A range of no more steps than this is tried in full.
const TRIED_IN_FULL: u64 = 16;

impl Search {
    /// Turns a rank into an index of the range, and back.
    fn flip_if_largest(&self, place: u64) -> u64 {
        if self.largest { self.range.last() - place } else { place }
    }

    /// The value of this rank, as `--set` takes it.
    pub(crate) fn label(&self, rank: u64) -> String {
        self.range.label(self.flip_if_largest(rank))
    }

    /// The first ranks to try: round values about evenly spaced and, since a wide range's answer is often near its
    /// lower end, at each halving of the first of those.
    pub(crate) fn scan(&self) -> BTreeSet<u64> {
        let (range, last) = (&self.range, self.range.last());
        if last <= TRIED_IN_FULL {
            return (0..=last).collect();
        }
        let gap = last / SCAN_STEPS;
        let even = (1..SCAN_STEPS).map(|step| (u128::from(last) * u128::from(step) / u128::from(SCAN_STEPS)) as u64);
        let round = even.map(|index| range.roundest(index, index.min(gap) / 4));
        round.map(|index| self.flip_if_largest(index)).chain(self.near_ends()).collect()
    }

    /// The ranks of the ends, and of round values at each halving of the first eighth of the range.
    pub(crate) fn near_ends(&self) -> impl Iterator<Item = u64> {
        let (range, last) = (&self.range, self.range.last());
        let halvings = (1..=4).map(move |times| (last / SCAN_STEPS) >> times).filter(|it| *it as f64 >= range.offset());
        halvings.map(|index| range.roundest(index, index / 4)).chain([0, last]).map(|index| self.flip_if_largest(index))
    }

    /// The rank of a round value in the middle half between two others.
    pub(crate) fn between(&self, one: u64, other: u64) -> u64 {
        self.flip_if_largest(self.range.roundest(self.flip_if_largest(one.midpoint(other)), one.abs_diff(other) / 4))
    }

    /// About how many values are tried in all.
    pub(crate) fn tries(&self) -> u64 {
        let halvings = (self.range.last() / SCAN_STEPS).checked_ilog2().unwrap_or(0);
        self.scan().len() as u64 + u64::from(halvings)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scanned(range: &str, largest: bool) -> String {
        let search = format!("k={range}").parse::<Search>().unwrap().for_largest(largest);
        search.scan().into_iter().map(|rank| search.label(rank)).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn a_scan_tries_round_values_from_the_preferred_end() {
        assert_eq!(scanned("30s..2h", false), "30s, 1m 30s, 2m, 5m, 8m, 15m, 30m, 45m, 1h, 1h 15m, 1h 30m, 1h 45m, 2h");
        assert_eq!(scanned("101..897", true), "897, 800, 700, 600, 500, 400, 300, 200, 101");
    }

    #[test]
    fn a_value_between_two_others_is_never_one_of_them() {
        let search: Search = "k=7s..5m".parse().unwrap();
        for (one, other) in (0..290).flat_map(|one| (one + 2..=293).map(move |other| (one, other))) {
            assert!((one + 1..other).contains(&search.between(one, other)), "{one} {other}");
        }
    }
}
