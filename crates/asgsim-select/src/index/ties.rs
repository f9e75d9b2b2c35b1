//! The members of a bucket that tie under every ranking, from which the draws take one at a time.

use std::collections::BTreeMap;

use super::tree::{Forest, Slice};

/// Looking one member up in a tree takes about as long as listing this many.
const LOOKUP_COST: usize = 8;

/// Tied members in order of number, except that the first moves to the place of each one that is taken.
///
/// A whole fleet can tie, so they are listed only if enough will be taken to make that worthwhile.
#[derive(Default)]
pub(super) struct Ties {
    /// Where they are in the trees. Each slice ascends by number, since its members tie in everything else.
    pub slices: Vec<Slice>,
    taken: usize,
    /// All of them, or none if they are looked up instead.
    listed: Vec<u32>,
    /// If they are looked up: for each place that another member has moved to, the place where that one began.
    moved: BTreeMap<usize, usize>,
}

impl Ties {
    /// Makes way for the next tie, once all of this one are taken.
    pub fn clear(&mut self) {
        debug_assert!(self.moved.is_empty(), "a tie that can be used up is listed");
        self.slices.clear();
        self.listed.clear();
        self.taken = 0;
    }

    /// Takes the member at `offset` among those that remain. No more than `most_picks` will be taken in all.
    pub fn take(&mut self, forest: &Forest, offset: usize, most_picks: usize) -> u32 {
        if self.taken == 0 && self.is_worth_listing(most_picks) {
            self.slices.iter().for_each(|&slice| forest.list(slice, &mut self.listed));
            self.listed.sort();
        }
        let (first, place) = (self.taken, self.taken + offset);
        self.taken += 1;
        if !self.listed.is_empty() {
            self.listed.swap(first, place);
            return self.listed[first];
        }
        let first_began = self.moved.get(&first).copied().unwrap_or(first);
        nth_lowest(forest, &self.slices, self.moved.insert(place, first_began).unwrap_or(place))
    }

    fn is_worth_listing(&self, most_picks: usize) -> bool {
        let lookup = self.slices.len().saturating_pow(2).saturating_mul(LOOKUP_COST);
        self.slices.iter().map(|slice| slice.len()).sum::<usize>() <= lookup.saturating_mul(most_picks)
    }
}

/// The member with the `nth` lowest number in ascending slices. For m slices it takes O(m² log n) time.
///
/// Each slice is split at a pivot. Every step drops one pivot and the members on one side of it, which takes that slice
/// a level further down its tree.
fn nth_lowest(forest: &Forest, slices: &[Slice], mut nth: usize) -> u32 {
    let mut parts: Vec<_> = slices.iter().map(|&slice| forest.pivot(slice)).collect();
    loop {
        let before_pivots: usize = parts.iter().map(|(before, ..)| before.len()).sum();
        let by_pivot = |&part: &usize| parts[part].1;
        // The highest pivot is above at least these members and the other pivots. The lowest is above these at most.
        let (part, kept) = if nth < before_pivots + parts.len() - 1 {
            let highest = (0..parts.len()).max_by_key(by_pivot).expect("the member is in some slice");
            (highest, parts[highest].0)
        } else if nth > before_pivots {
            let lowest = (0..parts.len()).min_by_key(by_pivot).expect("the member is in some slice");
            let (before, _, after) = parts[lowest];
            nth -= before.len() + 1;
            (lowest, after)
        } else {
            // With two slices or more, one of the cases above always holds.
            return parts[0].1;
        };
        if kept.len() > 0 {
            parts[part] = forest.pivot(kept);
        } else {
            parts.swap_remove(part);
        }
    }
}
