//! One pick: the pool narrowed rule by rule, with a record of each step.

use crate::policy::Ranking;
use crate::pool::{Bucket, Pool};
use crate::rank::RETURNED;
use crate::{Market, PurchaseSplit, Rule, Step, StepInstances, Unknown};

/// The first `len` members in a bucket's queue. Never empty.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Prefix {
    pub bucket: usize,
    pub len: usize,
}

/// The candidates that are still in the running for one pick.
///
/// Once a rule has kept nothing, the later ones do nothing and leave no step.
pub(crate) struct Round<'a> {
    pool: &'a Pool,
    /// Every bucket's queue, if the pick is explained.
    lists: Option<&'a [&'a [usize]]>,
    pub survivors: Vec<Prefix>,
    /// The sum of the survivors' lengths.
    len: usize,
    /// Their `kept` lists are filled in by `into_steps`.
    steps: Vec<Step>,
}

impl<'a> Round<'a> {
    /// Applies the gates. Room is made for `most_steps`, because a large selection keeps a list for every pick.
    pub fn new(pool: &'a Pool, lists: Option<&'a [&'a [usize]]>, most_steps: usize) -> Self {
        let mut survivors = Vec::with_capacity(pool.buckets.len());
        let whole = pool.buckets.iter().enumerate().map(|(bucket, &Bucket { len, .. })| Prefix { bucket, len });
        survivors.extend(whole.filter(|prefix| prefix.len > 0));
        let len = survivors.iter().map(|prefix| prefix.len).sum();
        let mut steps = Vec::with_capacity(most_steps);
        let mut saw = len + pool.gates.iter().map(|gate| gate.dropped_instances).sum::<usize>();
        for gate in &pool.gates {
            let dropped = lists.map(|_| gate.dropped_entries.clone());
            steps.push(step(gate.rule, saw, saw - gate.dropped_instances, dropped));
            saw -= gate.dropped_instances;
            if saw == 0 {
                break;
            }
        }
        Self { pool, lists, survivors, len, steps }
    }

    /// A copy with as much room for steps as this one has.
    pub fn fork(&self) -> Self {
        let mut steps = Vec::with_capacity(self.steps.capacity());
        steps.extend_from_slice(&self.steps);
        Self { survivors: self.survivors.clone(), steps, ..*self }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The surviving instances if the pick is explained, and otherwise none.
    pub fn listed(&self) -> impl Iterator<Item = usize> {
        let list =
            |lists: &'a [&'a [usize]]| self.survivors.iter().flat_map(|prefix| &lists[prefix.bucket][..prefix.len]);
        self.lists.into_iter().flat_map(list).copied()
    }

    /// The zones that still have a candidate, each once.
    pub fn zones(&self) -> Vec<usize> {
        let mut zones: Vec<_> = self.buckets().map(|bucket| bucket.zone).collect();
        // Buckets are in zone order, so repeats are next to each other.
        zones.dedup();
        zones
    }

    pub fn met_unknown_ages(&self) -> bool {
        self.steps.iter().any(|step| step.unknown == Some(Unknown::Age))
    }

    /// The first bucket whose survivors are preferred, if any is.
    pub fn preferred(&self) -> Option<usize> {
        self.survivors.iter().map(|prefix| prefix.bucket).find(|bucket| self.pool.buckets[*bucket].is_preferred)
    }

    /// The bucket of the `nth` survivor, and its offset there.
    pub fn locate(&self, mut nth: usize) -> (usize, usize) {
        for prefix in &self.survivors {
            if nth < prefix.len {
                return (prefix.bucket, nth);
            }
            nth -= prefix.len;
        }
        unreachable!("a draw is less than the number of survivors")
    }

    pub fn into_steps(mut self) -> Vec<Step> {
        if self.lists.is_some() {
            // A step kept the survivors and whatever a later step dropped.
            let mut kept: Vec<_> = self.listed().collect();
            for instances in self.steps.iter_mut().rev().flat_map(|step| &mut step.instances) {
                kept.sort();
                instances.dropped.sort();
                instances.kept.clone_from(&kept);
                kept.extend(&instances.dropped);
            }
        }
        self.steps
    }

    pub fn has_spot(&self) -> bool {
        self.buckets().any(|bucket| bucket.market == Market::Spot)
    }

    /// Keeps on-demand instances that the split can do without, or else Spot, or else any on-demand.
    ///
    /// With `protects_base`, it keeps nothing if the only choice left would cut into the on-demand base.
    pub fn keep_purchase_option(&mut self, split: PurchaseSplit, protects_base: bool) {
        let Pool { on_demand, total, .. } = *self.pool;
        let preference = |&Bucket { market, weight, .. }: &Bucket| match market {
            Market::OnDemand if on_demand - weight >= split.on_demand(total - weight) => Some(0),
            Market::Spot => Some(1),
            Market::OnDemand => (!protects_base || on_demand - weight >= split.on_demand_base.into()).then_some(2),
        };
        let first = self.buckets().filter_map(preference).min();
        self.keep_buckets(Rule::PurchaseOption, |bucket| first.is_some() && preference(bucket) == first);
    }

    pub fn keep_fullest_zones(&mut self) {
        let sizes = &self.pool.zone_sizes;
        let fullest = self.buckets().map(|bucket| sizes[bucket.zone]).max();
        self.keep_buckets(Rule::ZoneBalance, |bucket| Some(sizes[bucket.zone]) == fullest);
    }

    /// Keeps every instance that could rank first under the plan's `index`th ranking.
    pub fn keep_best(&mut self, index: usize, ranking: Ranking) {
        let pool = self.pool;
        let highs = self.survivors.iter().map(|prefix| pool.key_range(prefix.bucket, index).1);
        let Some(mut limit) = highs.min() else { return };
        // What a custom function did not return is dropped even if nothing else is left.
        if ranking.rule == Rule::CustomPolicy {
            limit = RETURNED;
        }
        self.keep(ranking.rule, |Prefix { bucket, .. }| {
            if pool.key_range(bucket, index).0 <= limit { pool.leaders(bucket, index).len } else { 0 }
        });
        let unknown = self.unknown(index);
        if let Some(step) = self.steps.last_mut() {
            (step.in_default, step.unknown) = (ranking.in_default, unknown);
        }
    }

    pub fn keep_buckets(&mut self, rule: Rule, keeps: impl Fn(&Bucket) -> bool) {
        let buckets = &self.pool.buckets;
        self.keep(rule, |prefix| if keeps(&buckets[prefix.bucket]) { prefix.len } else { 0 });
    }

    /// Shortens each prefix to the length that `kept` gives for it.
    fn keep(&mut self, rule: Rule, kept: impl Fn(Prefix) -> usize) {
        let saw = std::mem::take(&mut self.len);
        if saw == 0 {
            return;
        }
        let mut dropped = self.lists.map(|_| Vec::new());
        self.survivors.retain_mut(|prefix| {
            let len = kept(*prefix);
            if let (Some(dropped), Some(lists)) = (&mut dropped, self.lists) {
                dropped.extend(&lists[prefix.bucket][len..prefix.len]);
            }
            prefix.len = len;
            self.len += len;
            len > 0
        });
        self.steps.push(step(rule, saw, self.len, dropped));
    }

    /// What might tell the survivors apart under a ranking, if it were known.
    fn unknown(&self, ranking: usize) -> Option<Unknown> {
        let bounds = self.buckets().find_map(|bucket| bucket.bounds(ranking))?;
        let one_source = bounds.source.is_some() && self.buckets().all(|bucket| bucket.bounds(ranking) == Some(bounds));
        (self.len > 1 && !one_source).then_some(bounds.unknown)
    }

    fn buckets(&self) -> impl Iterator<Item = &'a Bucket> {
        self.survivors.iter().map(|prefix| &self.pool.buckets[prefix.bucket])
    }
}

fn step(rule: Rule, saw: usize, kept: usize, dropped: Option<Vec<usize>>) -> Step {
    let instances = dropped.map(|dropped| StepInstances { kept: Vec::new(), dropped });
    Step { rule, in_default: false, saw, kept, unknown: None, instances }
}
