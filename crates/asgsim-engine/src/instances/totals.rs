//! Sums over the fleet, kept current so that no decision has to count instances.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Index;

use asgsim_kernel::Time;
use asgsim_scenario::{InstanceId, Market, Name, State};

use super::{FirstCheck, List, Spec, Status, Warming};
use crate::cx::Cx;
use crate::keys::{Key, ZoneKey};
use crate::settings::Dialect;

/// In capacity units, unless named otherwise.
#[derive(Clone, Debug, Default)]
pub(crate) struct Totals {
    /// What counts toward the desired capacity.
    pub capacity: u64,
    pub on_demand: u64,
    pub pending: u64,
    pub pending_on_demand: u64,
    /// In service, and still new to scaling policies.
    pub warming: u64,
    pub terminating: u64,
    /// Terminating, and still being drained by the load balancer.
    pub draining: u64,
    /// In service, with the result of a first health check; or in Standby, where that counts.
    pub checked: u64,
    /// The part of that which has passed.
    pub passed: u64,
    /// The part of that which has not been marked Unhealthy since.
    pub ready: u64,
    /// Launched in place of a batch of unhealthy instances, and awaiting a first health check.
    pub replacing_unhealthy: u64,
    /// Instances that have not left the group or its warm pool, in any state.
    pub instances: u64,
    /// Those of them that are in service.
    pub instances_in_service: u64,
    /// Those of them whose group a replacing update has superseded.
    pub superseded: u64,
    pub pool: PoolTotals,
    /// By the index of each zone's key. A zone that has never had an instance may be missing.
    zones: Vec<ZoneTotals>,
    /// The Spot capacity of each type, by zone.
    spot_pools: BTreeMap<Name, BTreeMap<ZoneKey, u64>>,
    /// The capacity whose warmup nothing states, by when it entered service.
    unstated_warming: BTreeMap<Time, u64>,
    /// The instances that a scale-in could take.
    removable_on_demand: Weights,
    removable_spot: Weights,
    lists: [Listed; List::MOST],
    /// How many entries the lists have in all.
    listed: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ZoneTotals {
    pub capacity: u64,
    /// What a scale-in could take.
    pub removable: u64,
    /// The part of that which is Spot.
    pub removable_spot: u64,
    /// Its part of the warm pool's `size`.
    pub pooled: u64,
}

/// The instances of the warm pool, which have no weights.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct PoolTotals {
    /// Those that are in it, or on their way there.
    pub size: u64,
    /// Those that have arrived.
    pub warm: u64,
    /// The part of `size` that a refresh is to replace.
    pub outdated: u64,
}

/// The instances on a list.
#[derive(Clone, Debug, Default)]
pub(crate) struct Listed {
    pub keys: BTreeSet<Key>,
    pub capacity: u64,
    /// The part of that which is Spot.
    pub spot: u64,
    weights: Weights,
}

/// How many instances there are of each weight, lightest first.
#[derive(Clone, Debug, Default)]
pub(crate) struct Weights(Vec<(u32, u64)>);

impl Weights {
    fn count(&mut self, weight: u32, sign: i64) {
        match self.0.binary_search_by_key(&weight, |(weight, _)| *weight) {
            Ok(index) if self.0[index].1.strict_add_signed(sign) == 0 => _ = self.0.remove(index),
            Ok(index) => self.0[index].1 = self.0[index].1.strict_add_signed(sign),
            Err(index) => self.0.insert(index, (weight, 0_u64.strict_add_signed(sign))),
        }
    }

    fn lightest(&self) -> Option<u64> {
        self.0.first().map(|(weight, _)| u64::from(*weight))
    }

    fn heaviest(&self) -> Option<u64> {
        self.0.last().map(|(weight, _)| u64::from(*weight))
    }

    pub fn capacity(&self) -> u64 {
        self.0.iter().map(|(weight, count)| u64::from(*weight) * count).sum()
    }

    /// The weight of each instance, lightest first.
    pub fn ascending(&self) -> impl Iterator<Item = u64> {
        self.0.iter().flat_map(|(weight, count)| std::iter::repeat_n(u64::from(*weight), *count as usize))
    }
}

impl Index<List> for Totals {
    type Output = Listed;

    fn index(&self, list: List) -> &Listed {
        &self.lists[list as usize]
    }
}

impl Totals {
    pub fn zone(&self, zone: ZoneKey) -> ZoneTotals {
        self.zones.get(zone.index()).copied().unwrap_or_default()
    }

    /// Of these zones, the one with the least capacity. Among several, it is drawn for this newcomer.
    pub fn emptiest_of(&self, zones: &[ZoneKey], cx: &Cx, newcomer: &InstanceId) -> ZoneKey {
        let size = |zone: &ZoneKey| self.zone(*zone).capacity;
        let least = zones.iter().map(size).min().expect("there is a zone to choose");
        let emptiest = || zones.iter().filter(|zone| size(zone) == least);
        let drawn = cx.dice().below(&mut cx.seed().named("zone").named(newcomer.as_str()).stream(), emptiest().count());
        *emptiest().nth(drawn).expect("the draw is below the count")
    }

    /// The Spot capacity of one type: in this zone, and in all of them.
    pub fn spot_pool(&self, instance_type: &Name, zone: ZoneKey) -> (u64, u64) {
        let pools = self.spot_pools.get(instance_type);
        pools.map_or((0, 0), |pools| (pools.get(&zone).copied().unwrap_or(0), pools.values().sum()))
    }

    /// The warming capacity that has no stated warmup, and that had entered service by `time`.
    pub fn unstated_warming_entered_by(&self, time: Time) -> u64 {
        self.unstated_warming.range(..=time).map(|(_, capacity)| capacity).sum()
    }

    /// The instances of one market that a scale-in could take.
    pub fn removable(&self, market: Market) -> &Weights {
        if market == Market::Spot { &self.removable_spot } else { &self.removable_on_demand }
    }

    /// The least weight that a scale-in could take.
    pub fn lightest_removable(&self) -> Option<u64> {
        self.removable_on_demand.lightest().into_iter().chain(self.removable_spot.lightest()).min()
    }

    pub fn heaviest_removable(&self) -> Option<u64> {
        self.removable_on_demand.heaviest().max(self.removable_spot.heaviest())
    }

    /// Whether any instance is joining or leaving.
    pub fn has_activity(&self) -> bool {
        self.pending + self.terminating > 0
    }

    pub fn lists_anyone(&self) -> bool {
        self.listed > 0
    }

    pub fn lightest_on(&self, lists: &[List]) -> Option<u64> {
        lists.iter().filter_map(|list| self[*list].weights.lightest()).min()
    }

    /// The capacity on some lists that do not overlap.
    pub fn capacity_on(&self, lists: &[List]) -> u64 {
        lists.iter().map(|list| self[*list].capacity).sum()
    }

    pub fn keys_on(&self, lists: &[List]) -> impl Iterator<Item = Key> {
        lists.iter().flat_map(|list| self[*list].keys.iter().copied())
    }

    /// Adds an instance or, with a `sign` of -1, takes it out.
    pub(super) fn count(&mut self, key: Key, status: &Status, spec: &Spec, dialect: &Dialect, sign: i64) {
        let (state, weight, on_demand) = (status.state, status.weight, spec.market == Market::OnDemand);
        let add = |total: &mut u64, applies: bool, amount: u32| {
            *total = total.strict_add_signed(i64::from(applies) * i64::from(amount) * sign);
        };
        add(&mut self.instances, !state.is_gone(), 1);
        add(&mut self.instances_in_service, state == State::InService, 1);
        add(&mut self.terminating, state.is_leaving(), weight);
        add(&mut self.draining, state.is_leaving() && status.draining, weight);
        if status.superseded {
            return add(&mut self.superseded, !state.is_gone(), 1);
        }

        let (counts, in_service) = (dialect.counts(state), state == State::InService);
        let (standing_by, passed) = (counts && state == State::Standby, status.first_check == FirstCheck::Passed);
        add(&mut self.capacity, counts, weight);
        add(&mut self.on_demand, counts && on_demand, weight);
        add(&mut self.pending, state.is_pending(), weight);
        add(&mut self.pending_on_demand, state.is_pending() && on_demand, weight);
        add(&mut self.warming, in_service && status.warming.is_some(), weight);
        add(&mut self.checked, standing_by || status.first_check != FirstCheck::Awaited, weight);
        add(&mut self.passed, standing_by || passed, weight);
        add(&mut self.ready, standing_by || (passed && status.unhealthy.is_none()), weight);
        add(&mut self.replacing_unhealthy, status.replaces_unhealthy && (in_service || state.is_pending()), weight);

        if self.zones.len() <= status.zone.index() {
            self.zones.resize(status.zone.index() + 1, ZoneTotals::default());
        }
        let zone = &mut self.zones[status.zone.index()];
        add(&mut zone.capacity, counts, weight);
        if status.fills_pool() {
            add(&mut zone.pooled, true, 1);
            add(&mut self.pool.size, true, 1);
            add(&mut self.pool.warm, state.is_warm(), 1);
            add(&mut self.pool.outdated, status.outdated, 1);
        }
        if status.is_removable() {
            add(&mut zone.removable, true, weight);
            add(&mut zone.removable_spot, !on_demand, weight);
            (if on_demand { &mut self.removable_on_demand } else { &mut self.removable_spot }).count(weight, sign);
        }
        if let Some(name) = spec.instance_type.as_ref().filter(|_| counts && !on_demand) {
            add(self.spot_pools.entry(name.clone()).or_default().entry(status.zone).or_default(), true, weight);
        }
        if let Some(Warming::Unstated { since }) = status.warming.filter(|_| in_service) {
            let capacity = self.unstated_warming.entry(since).or_default();
            add(capacity, true, weight);
            if *capacity == 0 {
                self.unstated_warming.remove(&since);
            }
        }
        for index in List::all_holding(status, dialect).indices() {
            add(&mut self.listed, true, 1);
            let listed = &mut self.lists[index];
            add(&mut listed.capacity, true, weight);
            add(&mut listed.spot, !on_demand, weight);
            listed.weights.count(weight, sign);
            _ = if sign > 0 { listed.keys.insert(key) } else { listed.keys.remove(&key) };
        }
    }

    /// The group subtracts these sums from each other, so each must be a part of the next.
    pub(super) fn debug_assert_nested(&self) {
        debug_assert!([self.ready, self.passed, self.checked, self.capacity - self.pending].is_sorted(), "{self:?}");
        debug_assert!([self.pending_on_demand, self.on_demand, self.capacity].is_sorted(), "{self:?}");
        debug_assert!(self.warming + self.pending <= self.capacity && self.draining <= self.terminating, "{self:?}");
        debug_assert_eq!(self.zones.iter().map(|zone| zone.capacity).sum::<u64>(), self.capacity);
    }
}
