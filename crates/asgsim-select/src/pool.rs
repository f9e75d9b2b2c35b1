//! The candidates of one selection, counted in buckets so that a pick never looks at single instances.
//!
//! A bucket's members share a zone, a market, a weight and the bounds of every rank that is not exact. They queue by
//! their exact ranks, and then by number. A rule therefore keeps either none of a bucket or those that tie with the
//! first in its queue, and the pool only needs to know how many those are. [`Queues`] knows who they are.

use std::collections::BTreeMap;

use crate::policy::Plan;
use crate::rank::{Bounds, Key, Rank, Ranker};
use crate::{Instance, Market, Policy, Rule, Standing};

/// The fleet as a selection sees it. An entry is one instance, or several that differ only in age.
#[derive(Clone, Copy)]
pub(crate) struct Entries<'s, 'a> {
    /// The oldest instance of each entry.
    pub instances: &'s [Instance<'a>],
    /// How many instances an entry stands for.
    pub count: &'s dyn Fn(usize) -> usize,
    /// Whether the caller asked for an entry, if the selection is restricted.
    pub requested: Option<&'s dyn Fn(usize) -> bool>,
    /// Whether a custom function returned an entry.
    pub returned: &'s dyn Fn(usize) -> bool,
    /// Whether an entry wins any tie that it is in.
    pub preferred: &'s dyn Fn(usize) -> bool,
}

/// The members of every bucket, in the order in which they queue.
pub(crate) trait Queues {
    /// Finds the best of a bucket under a ranking, among the `among` that lead under the rankings before it.
    ///
    /// It is called at the start and whenever a ranking's leaders have all been taken, for earlier rankings first.
    fn next_leaders(&mut self, bucket: usize, ranking: usize, among: usize) -> Leaders;

    /// Takes out one of those that lead under every ranking. The first in the queue moves to its place.
    fn take(&mut self, bucket: usize, offset: usize) -> usize;

    /// Every bucket's queue in full, if the next pick is to be explained.
    fn lists_to_explain(&self) -> Option<Vec<&[usize]>> {
        None
    }
}

/// The members that tie with the first in a bucket's queue, under one ranking and all before it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Leaders {
    /// Their exact rank, or 0 if the bucket has bounds instead.
    pub key: Key,
    pub len: usize,
}

/// A rule whose verdict on an instance is the same for every pick.
pub(crate) struct Gate {
    pub rule: Rule,
    pub dropped_entries: Vec<usize>,
    pub dropped_instances: usize,
}

pub(crate) struct Bucket {
    pub zone: usize,
    pub market: Market,
    pub weight: u64,
    pub is_preferred: bool,
    /// For each ranking, the bounds that stand in for an exact rank. It is empty if every rank is exact.
    bounds: Vec<Option<Bounds>>,
    /// How many members have not been picked.
    pub len: usize,
}

impl Bucket {
    pub fn bounds(&self, ranking: usize) -> Option<&Bounds> {
        self.bounds.get(ranking)?.as_ref()
    }
}

/// Each entry's exact rank under each ranking, or 0 where it has bounds instead.
pub(crate) struct ExactRanks {
    keys: Vec<Key>,
    rankings: usize,
}

impl ExactRanks {
    pub fn of(&self, entry: usize) -> &[Key] {
        &self.keys[entry * self.rankings..][..self.rankings]
    }
}

/// What [`Queues`] are made from.
pub(crate) struct Candidates {
    /// The entries in each bucket, ascending.
    pub by_bucket: Vec<Vec<usize>>,
    pub ranks: ExactRanks,
}

pub(crate) struct Pool {
    pub gates: Vec<Gate>,
    /// In order of zone name.
    pub buckets: Vec<Bucket>,
    /// Capacity by zone, candidate or not.
    pub zone_sizes: Vec<u64>,
    pub total: u64,
    pub on_demand: u64,
    /// One for each bucket and ranking.
    leaders: Vec<Leaders>,
    rankings: usize,
}

impl Pool {
    /// The pool has no leaders until [`find_leaders`](Self::find_leaders) is called for each bucket.
    pub fn new(policy: &Policy<'_>, plan: &Plan, entries: Entries<'_, '_>) -> (Self, Candidates) {
        let Entries { instances, count, returned, preferred, .. } = entries;
        let (zones, on_demand) = count_zones(plan, entries);
        let (gates, passed) = apply_gates(plan, entries);
        let ranker = Ranker::new(policy, plan, instances);
        let rankings = plan.rankings.len();
        let mut keys = vec![0; instances.len() * rankings];
        let mut groups: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for entry in passed {
            let (instance, mut bounds) = (&instances[entry], Vec::new());
            for (ranking, rank) in ranker.ranks(instance, returned(entry)).enumerate() {
                match rank {
                    Rank::Exact(key) => keys[entry * rankings + ranking] = key,
                    Rank::Within(within) => {
                        bounds.resize(rankings, None);
                        bounds[ranking] = Some(within);
                    }
                }
            }
            let zone = find_zone(&zones, instance.zone).expect("a candidate counts toward its zone");
            groups.entry((zone, instance.market, instance.units(), bounds, preferred(entry))).or_default().push(entry);
        }

        let buckets = groups.into_iter().map(|((zone, market, weight, bounds, is_preferred), members)| {
            let len = members.iter().copied().map(count).sum();
            (Bucket { zone, market, weight, is_preferred, bounds, len }, members)
        });
        let zone_sizes: Vec<_> = zones.iter().map(|(_, size)| *size).collect();
        let (buckets, by_bucket): (Vec<_>, _) = buckets.unzip();
        let (total, leaders) = (zone_sizes.iter().sum(), vec![Leaders::default(); buckets.len() * rankings]);
        let pool = Self { gates, buckets, zone_sizes, total, on_demand, leaders, rankings };
        (pool, Candidates { by_bucket, ranks: ExactRanks { keys, rankings } })
    }

    pub fn leaders(&self, bucket: usize, ranking: usize) -> Leaders {
        self.leaders[bucket * self.rankings + ranking]
    }

    /// The lowest and highest keys that a bucket's leaders could have under a ranking.
    pub fn key_range(&self, bucket: usize, ranking: usize) -> (Key, Key) {
        let exact = self.leaders(bucket, ranking).key;
        self.buckets[bucket].bounds(ranking).map_or((exact, exact), |bounds| (bounds.low, bounds.high))
    }

    /// Gives a bucket leaders under every ranking that has none, unless it is empty.
    pub fn find_leaders(&mut self, bucket: usize, queues: &mut impl Queues) {
        let mut among = self.buckets[bucket].len;
        for (ranking, leaders) in self.leaders[bucket * self.rankings..][..self.rankings].iter_mut().enumerate() {
            if leaders.len == 0 && among > 0 {
                *leaders = queues.next_leaders(bucket, ranking, among);
            }
            among = leaders.len;
        }
    }

    /// Stops counting one member of a bucket, which led under every ranking.
    pub fn remove_leader(&mut self, bucket: usize) {
        self.leaders[bucket * self.rankings..][..self.rankings].iter_mut().for_each(|leaders| leaders.len -= 1);
        let bucket = &mut self.buckets[bucket];
        bucket.len -= 1;
        self.zone_sizes[bucket.zone] -= bucket.weight;
        self.total -= bucket.weight;
        self.on_demand -= if bucket.market == Market::OnDemand { bucket.weight } else { 0 };
    }
}

/// Each zone's capacity, in order of name, and the on-demand capacity of them all.
fn count_zones<'a>(plan: &Plan, entries: Entries<'_, 'a>) -> (Vec<(&'a str, u64)>, u64) {
    let (mut zones, mut on_demand) = (Vec::new(), 0);
    for (entry, instance) in entries.instances.iter().enumerate().filter(|(_, it)| plan.counts(it.standing)) {
        let units = instance.units() * (entries.count)(entry) as u64;
        match find_zone(&zones, instance.zone) {
            Ok(zone) => zones[zone].1 += units,
            Err(place) => zones.insert(place, (instance.zone, units)),
        }
        on_demand += if instance.market == Market::OnDemand { units } else { 0 };
    }
    (zones, on_demand)
}

/// A zone's place among those that are sorted by name, or else where it belongs.
fn find_zone(zones: &[(&str, u64)], name: &str) -> Result<usize, usize> {
    // Instances usually borrow one copy of each of a few names, and comparing addresses is quicker than comparing text.
    let same_copy = zones.iter().take(8).position(|(zone, _)| std::ptr::eq(*zone, name));
    same_copy.map_or_else(|| zones.binary_search_by_key(&name, |(zone, _)| zone), Ok)
}

/// The gates, and the entries that pass them all.
fn apply_gates(plan: &Plan, entries: Entries<'_, '_>) -> (Vec<Gate>, Vec<usize>) {
    let Entries { instances, count, requested, returned, .. } = entries;
    let mut passed: Vec<_> = (0..instances.len()).collect();
    passed.retain(|&entry| instances[entry].standing != Standing::NotCounted);
    let mut gates = Vec::new();
    let mut gate = |rule, keeps: &dyn Fn(usize) -> bool| {
        let dropped_entries: Vec<_> = passed.extract_if(.., |entry| !keeps(*entry)).collect();
        let dropped_instances = dropped_entries.iter().copied().map(count).sum();
        gates.push(Gate { rule, dropped_entries, dropped_instances });
    };
    gate(Rule::Eligible, &|entry| instances[entry].standing == Standing::InService);
    if let Some(requested) = requested {
        gate(Rule::Requested, requested);
    }
    if plan.custom_is_a_gate {
        gate(Rule::Custom, returned);
    }
    (gates, passed)
}
