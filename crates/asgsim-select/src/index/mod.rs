//! A fleet that stays sorted between selections.
//!
//! `kinds` files the members by kind, in the trees of `tree`, which are sorted by an `order`. For a selection, `queues`
//! merges the fronts of those trees, and `ties` finds the member that a draw names. The rules themselves are the ones
//! that [`Selector`](crate::Selector) uses.

mod kinds;
mod order;
mod queues;
mod selector;
mod ties;
mod tree;

use std::time::Duration;

use self::kinds::Kinds;
pub use self::selector::IndexSelector;
use crate::{Age, Instance, Policy};

/// When an instance launched (AWS) or joined its group (Alibaba), in nanoseconds on the caller's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Birth {
    /// Exactly then. It is negative for an instance that is older than the clock.
    At(i64),
    /// Unknown, but no later than this: the time when the instance was first seen.
    NoLaterThan(i64),
}

impl Birth {
    /// The instance's age at `now`.
    ///
    /// # Panics
    ///
    /// If `now` is before the birth.
    pub fn age(self, now: i64) -> Age {
        match self {
            Self::At(born) => Age::Known(elapsed(born, now)),
            Self::NoLaterThan(seen) => Age::AtLeast(elapsed(seen, now)),
        }
    }
}

fn elapsed(since: i64, now: i64) -> Duration {
    assert!(since <= now, "an instance born at {since} ns has no age at {now} ns");
    Duration::from_nanos(now.abs_diff(since))
}

/// A fleet that is kept in order as instances come and go, so that a selection does not have to sort it.
///
/// Each member has a number, a [`Birth`] and a *kind* `K`: a value of yours that stands for everything about the
/// instance but its age. A selection gives exactly what a [`Selector`](crate::Selector) gives for the members listed in
/// order of number, and names them by number. Keep the numbers small, since they index a table.
///
/// Keep an instance that is leaving in the index, as [`NotCounted`](crate::Standing::NotCounted), if its age should
/// still count toward how old its source is.
///
/// ```
/// use asgsim_select::{Age, Birth, FleetIndex, Instance, Policy, TerminationPolicy};
///
/// // Here the instances differ only in zone and age, so the kind is the zone.
/// let mut fleet = FleetIndex::new();
/// fleet.set(0, "a", Birth::At(20));
/// fleet.set(1, "a", Birth::At(10));
/// fleet.set(2, "b", Birth::At(-5));
///
/// let policy = Policy::aws(&[TerminationPolicy::OldestInstance]);
/// let describe = |zone: &&'static str| Instance::new(zone, Age::UNKNOWN);
/// assert_eq!(fleet.selector(&policy, 100, describe).select(1, |_| 0).picks[0].instance, 1);
///
/// // A selection changes nothing, so tell the index who has left.
/// fleet.remove(1);
/// assert_eq!(fleet.selector(&policy, 100, describe).select(1, |_| 0).picks[0].instance, 2);
/// ```
///
/// # Cost
///
/// [`set`](Self::set) and [`remove`](Self::remove) only note the change, so a fleet that is never selected from is
/// never sorted. The next selection files each change in O(log n) amortised time. It then describes each kind once, and
/// takes O(log n) for each pick, times a factor that grows with the number of kinds. However many kinds there are, it
/// costs no more than a `Selector` does, up to a constant factor. Members of unknown age count as one kind for each
/// time at which some were first seen.
///
/// A selection whose policy compares ages in another way than the last one's did sorts the fleet again.
#[derive(Clone, Debug)]
pub struct FleetIndex<K> {
    members: Vec<Option<Member<K>>>,
    /// The members as they were at the last selection. `None` if the next one is to sort them from scratch.
    sorted: Option<Kinds<K>>,
    /// Each change since then: the member's number, and what it was before.
    changes: Vec<(u32, Option<Member<K>>)>,
}

/// The birth is stored in two fields, which pack with the kind into less room than a [`Birth`] would.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Member<K> {
    kind: K,
    born: i64,
    birth_is_known: bool,
}

impl<K> Member<K> {
    fn birth(&self) -> Birth {
        if self.birth_is_known { Birth::At(self.born) } else { Birth::NoLaterThan(self.born) }
    }
}

impl<K: Ord + Clone> FleetIndex<K> {
    /// An empty fleet.
    pub fn new() -> Self {
        Self { members: Vec::new(), sorted: None, changes: Vec::new() }
    }

    /// Adds a member, or changes its kind or birth.
    ///
    /// # Panics
    ///
    /// If `member` is `u32::MAX` or more.
    pub fn set(&mut self, member: usize, kind: K, birth: Birth) {
        if member >= self.members.len() {
            assert!(member < u32::MAX as usize, "member number {member} is too high");
            self.members.resize(member + 1, None);
        }
        let (Birth::At(born) | Birth::NoLaterThan(born)) = birth;
        self.replace(member, Some(Member { kind, born, birth_is_known: matches!(birth, Birth::At(_)) }));
    }

    /// Removes a member, if there is one with this number.
    pub fn remove(&mut self, member: usize) {
        if member < self.members.len() {
            self.replace(member, None);
        }
    }

    /// The kind and birth of a member, if there is one with this number.
    pub fn get(&self, member: usize) -> Option<(&K, Birth)> {
        self.members.get(member)?.as_ref().map(|member| (&member.kind, member.birth()))
    }

    /// Prepares a selection at the time `now`, which must not be before any member's birth.
    ///
    /// `describe` says what the instances of a kind are like. The age that it gives is ignored. Nothing that it says is
    /// kept, so it may describe a kind differently for each selection.
    pub fn selector<'s, 'a, D: Fn(&K) -> Instance<'a>>(
        &'s mut self,
        policy: &Policy<'s>,
        now: i64,
        describe: D,
    ) -> IndexSelector<'s, K, D> {
        IndexSelector::new(self, *policy, now, describe)
    }

    fn replace(&mut self, member: usize, after: Option<Member<K>>) {
        let before = std::mem::replace(&mut self.members[member], after);
        if self.sorted.is_some() && before != self.members[member] {
            self.changes.push((member as u32, before));
            // Sorting from scratch is quicker than filing this many changes one by one.
            if self.changes.len() > self.members.len() / 4 {
                (self.sorted, self.changes) = (None, Vec::new());
            }
        }
    }

    /// Files the changes, and sorts each kind in the order that is asked for it.
    fn sort(&mut self, order_of: impl Fn(&K) -> order::Order) -> &Kinds<K> {
        let kinds = self.sorted.get_or_insert_with(|| Kinds::new(&self.members, &order_of));
        // A member is filed as it was before its first change, which a stable sort puts first.
        self.changes.sort_by_key(|(number, _)| *number);
        self.changes.dedup_by_key(|(number, _)| *number);
        for (number, before) in self.changes.drain(..) {
            if let Some(before) = &before {
                kinds.remove(number, before);
            }
            if let Some(after) = &self.members[number as usize] {
                kinds.insert(number, after, &order_of);
            }
        }
        kinds.reorder(order_of);
        kinds
    }
}

impl<K: Ord + Clone> Default for FleetIndex<K> {
    fn default() -> Self {
        Self::new()
    }
}

/// Collects members given as their number, kind and birth.
impl<K: Ord + Clone> FromIterator<(usize, K, Birth)> for FleetIndex<K> {
    fn from_iter<I: IntoIterator<Item = (usize, K, Birth)>>(members: I) -> Self {
        let (members, mut index) = (members.into_iter(), Self::new());
        index.members.reserve(members.size_hint().0);
        members.for_each(|(member, kind, birth)| index.set(member, kind, birth));
        index
    }
}
