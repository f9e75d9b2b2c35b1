//! One selection from a [`FleetIndex`].

use std::fmt;

use super::order::Order;
use super::queues::{Kind, MergedQueues};
use super::{Birth, FleetIndex, Member};
use crate::pool::Entries;
use crate::removal::Removal;
use crate::{Age, CustomRequest, Instance, Policy, Selection, Source, Standing, sorted};

/// While every member number is below this, sorting the fleet for each selection is quicker than keeping it sorted.
const SMALL_FLEET: usize = 32;

/// Chooses which members of a [`FleetIndex`] to remove, and leaves the fleet as it is.
///
/// Amounts and draws are as for a [`Selector`](crate::Selector). Where that takes lists of instances, this takes tests
/// of their kinds. To single out some instances, give them a kind of their own.
#[must_use]
pub struct IndexSelector<'s, K, D> {
    index: &'s mut FleetIndex<K>,
    policy: Policy<'s>,
    now: i64,
    describe: D,
    only: Option<&'s dyn Fn(&K) -> bool>,
    returned: Option<&'s dyn Fn(&K) -> bool>,
    preferred: Option<&'s dyn Fn(&K) -> bool>,
    explained: usize,
}

impl<'s, 'a, K: Ord + Clone, D: Fn(&K) -> Instance<'a>> IndexSelector<'s, K, D> {
    pub(super) fn new(index: &'s mut FleetIndex<K>, policy: Policy<'s>, now: i64, describe: D) -> Self {
        Self { index, policy, now, describe, only: None, returned: None, preferred: None, explained: 0 }
    }

    /// Picks only among the kinds that pass a test. The others still count toward zone sizes and the split.
    pub fn only(self, is_requested: &'s dyn Fn(&K) -> bool) -> Self {
        Self { only: Some(is_requested), ..self }
    }

    /// Says which kinds a custom function returned. Without this, a [custom](Policy::is_custom) policy removes nothing.
    pub fn returned(self, was_returned: &'s dyn Fn(&K) -> bool) -> Self {
        Self { returned: Some(was_returned), ..self }
    }

    /// Gives any tie that these kinds are in to one of them, with no draw. So a pick is of such a kind exactly if some
    /// draw could have chosen one, which checks a real group's choice without listing the ties.
    pub fn preferring(self, is_preferred: &'s dyn Fn(&K) -> bool) -> Self {
        Self { preferred: Some(is_preferred), ..self }
    }

    /// Lists, for the first few picks, the instances that tied and that each rule kept and dropped.
    ///
    /// It never changes who goes, but unless `picks` is 0 the selection sorts the whole fleet.
    pub fn explain_first(self, picks: usize) -> Self {
        Self { explained: picks, ..self }
    }

    /// Removes `amount`.
    pub fn select(self, amount: u64, draw: impl FnMut(usize) -> usize) -> Selection {
        if self.explained > 0 || self.index.members.len() <= SMALL_FLEET {
            self.with_every_member(|entries| sorted::select(&self.policy, entries, amount, self.explained, draw))
        } else {
            self.select_by_kind(amount, draw)
        }
    }

    /// What to ask a custom function. It sorts the whole fleet.
    pub fn custom_request(self, amount: u64, draw: impl FnMut(usize) -> usize) -> CustomRequest<'a> {
        self.with_every_member(|entries| sorted::custom_request(&self.policy, entries, amount, draw))
    }

    fn select_by_kind(self, amount: u64, draw: impl FnMut(usize) -> usize) -> Selection {
        let Self { index, policy, now, describe, only, returned, preferred, .. } = self;
        let plan = policy.plan();
        let sorted = index.sort(|kind| Order::new(plan.rankings_for(describe(kind).source)));

        let count = sorted.iter().len();
        let (mut names, mut instances, mut kinds) =
            (Vec::with_capacity(count), Vec::with_capacity(count), Vec::with_capacity(count));
        for (name, oldest, tree) in sorted.iter() {
            let instance = Instance { age: oldest.age(now), ..describe(name) };
            let rankings = if let Birth::At(_) = oldest { plan.rankings_for(instance.source) } else { &[] };
            names.push(name);
            instances.push(instance);
            kinds.push(Kind { tree, rankings });
        }
        let requested = only.map(|only| |entry: usize| only(names[entry]));
        let entries = Entries {
            instances: &instances,
            count: &|entry| sorted.forest.len(kinds[entry].tree),
            requested: requested.as_ref().map(|requested| requested as _),
            returned: &|entry| returned.is_some_and(|returned| returned(names[entry])),
            preferred: &|entry| preferred.is_some_and(|preferred| preferred(names[entry])),
        };
        let most_picks = amount.try_into().unwrap_or(usize::MAX);
        let merge =
            |candidates| MergedQueues::new(&sorted.forest, &kinds, candidates, plan.rankings.len(), now, most_picks);
        Removal::new(&policy, &plan, entries, amount, merge).finish(draw)
    }

    /// Lends out one entry for each member number, so that results need no renumbering.
    fn with_every_member<T>(&self, select: impl FnOnce(Entries<'_, 'a>) -> T) -> T {
        // A number that is not in use gets an instance that no rule sees, with no source to affect the others' ranks.
        let unused =
            Instance { standing: Standing::NotCounted, source: Source::Attached, ..Instance::new("", Age::UNKNOWN) };
        let describe =
            |member: &Member<K>| Instance { age: member.birth().age(self.now), ..(self.describe)(&member.kind) };
        let members = &self.index.members;
        let instances: Vec<_> = members.iter().map(|member| member.as_ref().map_or(unused, describe)).collect();
        let passes = |test: &dyn Fn(&K) -> bool, entry: usize| members[entry].as_ref().is_some_and(|it| test(&it.kind));
        let requested = self.only.map(|only| move |entry| passes(only, entry));
        select(Entries {
            instances: &instances,
            count: &|_| 1,
            requested: requested.as_ref().map(|requested| requested as _),
            returned: &|entry| self.returned.is_some_and(|returned| passes(returned, entry)),
            preferred: &|entry| self.preferred.is_some_and(|preferred| passes(preferred, entry)),
        })
    }
}

impl<K, D> fmt::Debug for IndexSelector<'_, K, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IndexSelector").field("policy", &self.policy).field("now", &self.now).finish_non_exhaustive()
    }
}
