//! Sums over the fleet, kept current so that no decision has to count instances.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Index;

use asgsim_scenario::{Market, Name, Provider, State};

use crate::dialect::Ways;
use crate::event::HealthCause;
use crate::fleet::{Key, ZoneKey};
use crate::member::Member;
use crate::status::{Risk, Status, Warming};

/// In capacity units, unless named otherwise.
#[derive(Debug, Default)]
pub(crate) struct Totals {
    /// What counts toward the desired capacity.
    pub capacity: u64,
    pub on_demand: u64,
    /// By the index of each zone's key.
    pub by_zone: Vec<u64>,
    /// The Spot capacity of each type, by zone.
    pub spot_pools: BTreeMap<Name, BTreeMap<ZoneKey, u64>>,
    pub pending: u64,
    pub pending_on_demand: u64,
    /// In service, and still new to scaling policies.
    pub warming: u64,
    /// In service, and not kept out of the CPU metric by a warmup.
    pub measured: u64,
    pub terminating: u64,
    /// Terminating, and still being drained by the load balancer.
    pub draining: u64,
    /// In service, with a first health verdict and the warmup behind it; or in Standby, where that counts.
    pub settled: u64,
    /// The part of that whose verdict was a pass.
    pub proven: u64,
    /// The part of that which has not been marked Unhealthy since.
    pub ready: u64,
    /// Instances that have not left the group, in any state.
    pub instances: u64,
    /// Those of them that are in service.
    pub instances_in_service: u64,
    /// Those that a scale-in could take.
    removable: Weights,
    pub removable_by_zone: Vec<u64>,
    pub removable_spot_by_zone: Vec<u64>,
    /// Launched in place of a batch of unhealthy instances, and not settled yet.
    pub mending: u64,
    lists: [Listed; List::ALL.len()],
    /// How many entries the lists have in all.
    listed: u64,
}

/// A reason for which the group may want an instance gone. Unless named otherwise, it is in service.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum List {
    /// Unhealthy, because its machine is not running.
    Dead,
    /// Unhealthy on a user's word.
    Marked,
    /// Unhealthy by a status check or the load balancer.
    Ailing,
    /// Unhealthy, and never proven.
    Stillborn,
    /// Unprotected, with a rebalance recommendation.
    AtRisk,
    /// Unprotected, with an interruption notice.
    Interrupted,
    /// Unprotected, and past its lifetime.
    Expired,
    /// Unprotected, and due to be refreshed.
    Outdated,
    OutdatedProtected,
    OutdatedInStandby,
    OutdatedPending,
    OutdatedLeaving,
    /// Stopped, and kept for the next scale-out. The group wants these back, not gone.
    Parked,
}

impl List {
    const ALL: [Self; 13] = [
        Self::Dead,
        Self::Marked,
        Self::Ailing,
        Self::Stillborn,
        Self::AtRisk,
        Self::Interrupted,
        Self::Expired,
        Self::Outdated,
        Self::OutdatedProtected,
        Self::OutdatedInStandby,
        Self::OutdatedPending,
        Self::OutdatedLeaving,
        Self::Parked,
    ];

    fn holds(self, status: Status, ways: &Ways) -> bool {
        use HealthCause::*;
        let in_service = status.state == State::InService;
        let unhealthy =
            status.unhealthy.filter(|_| in_service && !(status.protected && ways.protection_freezes_health));
        match self {
            Self::Dead => unhealthy == Some(NotRunning),
            Self::Marked => matches!(unhealthy, Some(User | Listed)),
            Self::Ailing => matches!(unhealthy, Some(StatusCheck | LoadBalancer)),
            Self::Stillborn => unhealthy.is_some() && !status.proven,
            Self::AtRisk => status.is_removable() && status.risk == Risk::Recommended,
            Self::Interrupted => status.is_removable() && status.risk == Risk::Noticed,
            Self::Expired => status.is_removable() && status.expired,
            Self::Outdated => status.outdated && status.is_removable(),
            Self::OutdatedProtected => status.outdated && in_service && status.protected,
            Self::OutdatedInStandby => {
                status.outdated && matches!(status.state, State::EnteringStandby | State::Standby)
            }
            Self::Parked => status.state == State::Stopped,
            Self::OutdatedPending => status.outdated && status.state.is_pending(),
            Self::OutdatedLeaving => status.outdated && status.state.is_leaving(),
        }
    }
}

/// The instances on a list.
#[derive(Debug, Default)]
pub(crate) struct Listed {
    pub keys: BTreeSet<Key>,
    pub capacity: u64,
    /// The part of that which is Spot.
    pub spot: u64,
    weights: Weights,
}

/// How many instances there are of each weight.
#[derive(Debug, Default)]
struct Weights(BTreeMap<u32, u64>);

impl Weights {
    fn count(&mut self, weight: u32, sign: i64) {
        let count = self.0.entry(weight).or_default();
        *count = count.strict_add_signed(sign);
        self.0.retain(|_, count| *count > 0);
    }

    fn ascending(&self) -> impl DoubleEndedIterator<Item = u64> {
        self.0.keys().map(|weight| u64::from(*weight))
    }
}

impl Index<List> for Totals {
    type Output = Listed;

    fn index(&self, list: List) -> &Listed {
        &self.lists[list as usize]
    }
}

impl Totals {
    /// The least weight that a scale-in could take.
    pub fn lightest_removable(&self) -> Option<u64> {
        self.removable.ascending().next()
    }

    pub fn heaviest_removable(&self) -> Option<u64> {
        self.removable.ascending().next_back()
    }

    pub fn lightest_on(&self, lists: &[List]) -> Option<u64> {
        lists.iter().filter_map(|list| self[*list].weights.ascending().next()).min()
    }

    pub fn lists_anyone(&self) -> bool {
        self.listed > 0
    }

    /// The capacity on some lists that do not overlap.
    pub fn capacity_on(&self, lists: &[List]) -> u64 {
        lists.iter().map(|list| self[*list].capacity).sum()
    }

    pub fn keys_on(&self, lists: &[List]) -> impl Iterator<Item = Key> {
        lists.iter().flat_map(|list| self[*list].keys.iter().copied())
    }

    /// Adds a member or, with a `sign` of -1, takes it out.
    pub fn count(&mut self, key: Key, member: &Member, status: Status, provider: Provider, sign: i64) {
        let add = |total: &mut u64, applies: bool, amount: u32| {
            *total = total.strict_add_signed(i64::from(applies) * i64::from(amount) * sign);
        };
        let (spec, zone) = (&member.spec, member.zone);
        let (weight, on_demand) = (status.weight, spec.market == Market::OnDemand);
        let counts = status.state.counts(provider);
        let standing_by = counts && status.state == State::Standby;
        add(&mut self.capacity, counts, weight);
        add(&mut self.on_demand, counts && on_demand, weight);
        add(&mut self.by_zone[zone.index()], counts, weight);
        add(&mut self.pending, status.state.is_pending(), weight);
        add(&mut self.pending_on_demand, status.state.is_pending() && on_demand, weight);
        let in_service = status.state == State::InService;
        add(&mut self.warming, in_service && status.warming.is_some(), weight);
        add(&mut self.measured, in_service && status.warming != Some(Warming::Unmeasured), weight);
        add(&mut self.terminating, status.state.is_leaving(), weight);
        add(&mut self.draining, status.state.is_leaving() && status.draining, weight);
        add(&mut self.settled, standing_by || status.settled, weight);
        add(&mut self.proven, standing_by || status.proven, weight);
        add(&mut self.ready, standing_by || (status.proven && status.unhealthy.is_none()), weight);
        add(&mut self.mending, status.mends && (in_service || status.state.is_pending()), weight);
        add(&mut self.instances, !status.state.is_gone(), 1);
        add(&mut self.instances_in_service, in_service, 1);
        if let Some(name) = spec.instance_type.as_ref().filter(|_| counts && !on_demand) {
            add(self.spot_pools.entry(name.clone()).or_default().entry(zone).or_default(), true, weight);
        }
        if status.is_removable() {
            self.removable.count(weight, sign);
            add(&mut self.removable_by_zone[zone.index()], true, weight);
            add(&mut self.removable_spot_by_zone[zone.index()], !on_demand, weight);
        }
        let sound = status.unhealthy.is_none() && status.risk == Risk::None && !status.expired && !status.outdated;
        if sound && status.state != State::Stopped {
            return;
        }
        for list in List::ALL.into_iter().filter(|list| list.holds(status, Ways::of(provider))) {
            add(&mut self.listed, true, 1);
            let listed = &mut self.lists[list as usize];
            add(&mut listed.capacity, true, weight);
            add(&mut listed.spot, !on_demand, weight);
            listed.weights.count(weight, sign);
            _ = if sign > 0 { listed.keys.insert(key) } else { listed.keys.remove(&key) };
        }
    }
}
