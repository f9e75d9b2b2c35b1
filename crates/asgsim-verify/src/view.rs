//! The group as its events describe it. The view believes every event; judging them is the invariants' job.

use std::collections::BTreeMap;

use asgsim_engine::event::{
    GroupSettings, Machine, RefreshChange, RolloutChange, RolloutKind, RolloutStatus, Rule, RunPhase, SpotPhase,
    StateChange, TargetState,
};
use asgsim_engine::{ById, Event, EventKind};
use asgsim_scenario::{Health, InstanceId, Market, Process, Provider, State, Time, Zone};

use crate::cluster::Cluster;
use crate::provider::Rules;

/// The group as the checker has rebuilt it from events.
#[derive(Clone, Default)]
pub struct View {
    /// The time of the last event.
    pub now: Time,
    /// The run's last milestone. It is `None` while the starting fleet is being listed.
    pub phase: Option<RunPhase>,
    /// The group's settings, which the first event gives.
    pub settings: Option<GroupSettings>,
    /// The desired capacity.
    pub desired: u32,
    /// The latest change in the status of an instance refresh.
    pub refresh: Option<RefreshChange>,
    /// The latest change in the rollout that is under way, of whatever kind.
    pub rollout: Option<RolloutChange>,
    /// How many instances the warm pool is to hold.
    pub pool_size: u32,
    /// Whether Terraform has destroyed the group, and has yet to create the next.
    pub(crate) is_destroyed: bool,
    pub(crate) split: Option<Split>,
    pub(crate) last_pick: Option<Pick>,
    /// The greatest weight that any member has had.
    pub(crate) heaviest: u32,
    /// When each Spot machine under notice is due to be reclaimed. It need not be a member any more.
    pub(crate) notices: ById<Time>,
    pub(crate) cluster: Option<Box<Cluster>>,
    members: ById<Member>,
    running_in_service: u64,
    zones: Vec<ZoneTotals>,
}

/// How the group divides its capacity between On-Demand and Spot.
#[derive(Clone, Copy)]
pub(crate) struct Split {
    base: u64,
    percentage: u64,
}

#[derive(Clone)]
pub(crate) struct Pick {
    pub instance: InstanceId,
    /// Whether only some of those in service were put before the policies, as in a replacement or a rebalance.
    pub among_some: bool,
    /// Whether the purchase option was chosen before the zone.
    pub by_market: bool,
    /// Whether some instances were too heavy for what the group meant to remove.
    pub by_weight: bool,
}

/// An instance in the group.
// There is one for each instance, so it is kept small, and what only one invariant needs is kept by that invariant.
#[derive(Clone, Debug)]
pub struct Member {
    /// Its lifecycle state.
    pub state: State,
    /// Its machine's own state.
    pub machine: Machine,
    /// Whether that machine has crashed.
    pub has_crashed: bool,
    /// Its state at the load balancer.
    pub target: TargetState,
    /// How it was bought.
    pub market: Market,
    /// The units of capacity that it gives.
    pub weight: u32,
    /// Whether it is protected from scale-in.
    pub protected: bool,
    /// What the group believes of its health.
    pub health: Health,
    /// Whether its machine runs on when it is removed.
    pub borrowed: bool,
    /// Whether a replacing update has put another group in the place of its own.
    pub superseded: bool,
    /// Its index in the view's zones.
    zone: u32,
}

#[derive(Clone)]
pub(crate) struct ZoneTotals {
    pub name: Zone,
    pub capacity: u64,
    on_demand: u64,
    pending_on_demand: u64,
    /// The part of the capacity which is in Standby, or in service and Healthy. No more than this can be ready.
    serving: u64,
    /// The part that is in service and Unhealthy.
    unhealthy: u64,
    /// How many instances are in the warm pool, or on their way there.
    pub pooled: u64,
    /// How many of those have arrived.
    pub warm: u64,
    /// How many of those are Healthy.
    pub warm_and_healthy: u64,
    /// How many instances of each market and weight a scale-in could take.
    candidates: BTreeMap<(Market, u32), u64>,
}

impl Member {
    fn is_candidate(&self) -> bool {
        self.state == State::InService && !self.protected
    }

    fn is_running_in_service(&self) -> bool {
        self.state.is_in_service() && self.machine == Machine::Running
    }

    /// What it adds to the capacity that may be ready.
    pub(crate) fn serving(&self, rules: &Rules) -> u32 {
        let is_healthy = self.health == Health::Healthy || self.state == State::Standby;
        let serves = rules.counts(self.state) && !self.state.is_pending() && is_healthy;
        if serves { self.weight } else { 0 }
    }
}

impl View {
    pub(crate) fn rules(&self) -> &'static Rules {
        Rules::of(self.settings.as_ref().map_or(Provider::Aws, |settings| settings.provider))
    }

    /// The instances in the group, in any state.
    pub fn members(&self) -> &ById<Member> {
        &self.members
    }

    pub(crate) fn zones(&self) -> &[ZoneTotals] {
        &self.zones
    }

    /// The zone of one of its own members.
    pub fn zone(&self, member: &Member) -> &Zone {
        &self.zone_of(member).name
    }

    pub(crate) fn zone_of(&self, member: &Member) -> &ZoneTotals {
        &self.zones[member.zone as usize]
    }

    /// The weight of the instances that count toward the desired capacity.
    pub fn capacity(&self) -> u64 {
        self.zones.iter().map(|zone| zone.capacity).sum()
    }

    /// The part of the capacity that is in service and Healthy, or on Alibaba in Standby.
    pub fn serving(&self) -> u64 {
        self.zones.iter().map(|zone| zone.serving).sum()
    }

    /// How many instances are in service with a machine that runs.
    pub(crate) fn running_in_service(&self) -> u64 {
        self.running_in_service
    }

    /// How many instances are in the warm pool, or on their way there.
    pub fn pooled(&self) -> u64 {
        self.zones.iter().map(|zone| zone.pooled).sum()
    }

    /// How many of those have arrived.
    pub fn warm(&self) -> u64 {
        self.zones.iter().map(|zone| zone.warm).sum()
    }

    pub(crate) fn unhealthy(&self) -> u64 {
        self.zones.iter().map(|zone| zone.unhealthy).sum()
    }

    /// The capacity above the desired one.
    pub fn surplus(&self) -> u64 {
        self.capacity().saturating_sub(self.desired.into())
    }

    fn on_demand(&self) -> u64 {
        self.zones.iter().map(|zone| zone.on_demand).sum()
    }

    /// Whether the group would have less than its On-Demand base, without an On-Demand instance of this weight.
    pub(crate) fn lacks_base(&self, without: u32) -> bool {
        let base = self.split.map_or(0, |split| split.base.min(self.desired.into()));
        self.on_demand().saturating_sub(without.into()) < base
    }

    /// Whether a part of the base would be left to launches that are still pending, without an On-Demand instance of
    /// this weight.
    pub(crate) fn base_is_pending(&self, without: u32) -> bool {
        let pending: u64 = self.zones.iter().map(|zone| zone.pending_on_demand).sum();
        pending > 0 && self.lacks_base(u32::try_from(pending).unwrap_or(u32::MAX).saturating_add(without))
    }

    /// The greatest On-Demand weight, up to `most`, that the group could do without and still have its whole share.
    pub(crate) fn spare_of_share(&self, most: u64) -> u64 {
        let (Some(Split { base, percentage }), capacity, on_demand) = (self.split, self.capacity(), self.on_demand())
        else {
            return most;
        };
        // With w gone, the share is kept if on_demand - w >= base + (capacity - w - base) * percentage / 100.
        let excess = (100 * on_demand.saturating_sub(base)).saturating_sub(percentage * capacity.saturating_sub(base));
        if on_demand == capacity { most } else { excess.checked_div(100 - percentage.min(100)).unwrap_or(0).min(most) }
    }

    /// The greatest On-Demand weight, up to `most`, that a scale-in may take. It leaves the base while Spot could go.
    pub(crate) fn spare_of_base(&self, most: u64) -> u64 {
        let base = self.split.filter(|_| self.offers(Market::Spot, u64::MAX)).map_or(0, |split| split.base);
        self.on_demand().saturating_sub(base).min(most)
    }

    /// Whether a scale-in of `surplus` could take an instance of this market from any zone.
    pub(crate) fn offers(&self, market: Market, surplus: u64) -> bool {
        self.zones.iter().any(|zone| zone.offers(market, surplus))
    }

    /// The greatest weight that a scale-in could take.
    pub(crate) fn heaviest_candidate(&self) -> u32 {
        self.zones.iter().flat_map(|zone| zone.candidates.keys()).map(|(_, weight)| *weight).max().unwrap_or(0)
    }

    pub(crate) fn has_custom_policy(&self) -> bool {
        self.settings.as_ref().is_some_and(GroupSettings::has_custom_policy)
    }

    /// The first of these processes that is suspended.
    pub(crate) fn suspended(&self, processes: &[Process]) -> Option<Process> {
        let suspended = &self.settings.as_ref()?.suspended_processes;
        processes
            .iter()
            .copied()
            .find(|process| suspended.contains(process) || (*process == Process::Launch && self.is_destroyed))
    }

    pub(crate) fn apply(&mut self, event @ Event { t, kind }: &Event) {
        self.now = *t;
        self.cluster.iter_mut().for_each(|cluster| cluster.apply(event));
        match kind {
            EventKind::Run { phase } => self.phase = Some(*phase),
            EventKind::Group(settings) => self.settings = Some(GroupSettings::clone(settings)),
            EventKind::Desired { to, .. } => self.desired = *to,
            EventKind::PurchaseSplit {
                on_demand_base_capacity: base,
                on_demand_percentage_above_base_capacity: above,
            } => {
                self.split =
                    base.zip(*above).map(|(base, above)| Split { base: base.into(), percentage: above.into() });
            }
            EventKind::Picked { instance, steps, .. } => {
                let by_market = steps.iter().any(|step| step.rule == Rule::PurchaseOption);
                let by_weight = steps.iter().any(|step| step.rule == Rule::Fits && step.kept < step.saw);
                let among_some = steps.iter().any(|step| step.rule == Rule::Requested);
                self.last_pick = Some(Pick { instance: instance.clone(), among_some, by_market, by_weight });
            }
            EventKind::State(change) => self.change_state(change),
            EventKind::Protection { instance, to } => {
                self.update_with_totals(instance, |member| member.protected = *to)
            }
            EventKind::Weight { instance, to } => self.update_with_totals(instance, |member| member.weight = *to),
            EventKind::Machine { instance, to } => self.change_machine(instance, *to),
            EventKind::Refresh(change) => self.refresh = Some(*change),
            EventKind::Rollout(change) => {
                // An update that destroys first is InProgress twice: with its keys, and again once the old group is gone.
                if change.to == RolloutStatus::InProgress
                    && (change.update.is_some() || change.kind == RolloutKind::ReplacingUpdate)
                {
                    self.is_destroyed = change.update.as_ref().is_some_and(|update| update.destroys_first());
                }
                self.rollout = Some(change.clone()).filter(|it| !it.to.has_ended());
            }
            EventKind::WarmPool { size } => self.pool_size = *size,
            EventKind::Superseded { instance, to } => {
                self.update_with_totals(instance, |member| member.superseded = *to)
            }
            EventKind::Spot { instance, phase: SpotPhase::Notice } => {
                self.notices.insert(instance.clone(), *t + self.rules().spot_notice);
            }
            EventKind::Target { instance, to } => self.update(instance, |member| member.target = *to),
            EventKind::Health { instance, to, .. } => self.update_with_totals(instance, |member| member.health = *to),
            _ => {}
        }
    }

    fn change_machine(&mut self, id: &InstanceId, to: Machine) {
        self.update(id, |member| {
            let is_kept_for_reuse =
                matches!(member.machine, Machine::ShuttingDown | Machine::Stopping | Machine::Hibernating)
                    || (member.state.is_warm() && member.machine == Machine::Pending);
            (member.machine, member.has_crashed) =
                (to, member.has_crashed || (to == Machine::Stopped && !is_kept_for_reuse));
        });
        if to == Machine::Terminated && !self.members.contains_key(id) {
            self.notices.swap_remove(id);
        }
    }

    fn change_state(&mut self, change: &StateChange) {
        if !self.members.contains_key(&change.instance) {
            // It starts in a state that adds to no total, so that joining is a change like any other.
            let new_member = Member {
                state: State::Detached,
                machine: Machine::Pending,
                has_crashed: false,
                target: TargetState::Unused,
                zone: self.zone_index(&change.zone),
                market: change.market,
                weight: change.details.as_ref().map_or(1, |details| details.weight),
                protected: change.protected,
                health: Health::Healthy,
                borrowed: change.details.as_ref().is_some_and(|details| details.borrowed),
                superseded: false,
            };
            self.members.insert(change.instance.clone(), new_member);
        }
        self.update_with_totals(&change.instance, |member| member.state = change.to);
        if matches!(change.from, Some(State::Stopped | State::WarmedStopped | State::WarmedHibernated))
            && change.to == State::Pending
        {
            self.update(&change.instance, |member| {
                if member.machine == Machine::Stopped {
                    (member.machine, member.has_crashed) = (Machine::Pending, false);
                }
            });
        }
        if change.to.is_gone() {
            let member = self.members.swap_remove(&change.instance);
            if member.is_some_and(|member| matches!(member.machine, Machine::Stopped | Machine::Terminated)) {
                self.notices.swap_remove(&change.instance);
            }
        }
    }

    fn zone_index(&mut self, zone: &Zone) -> u32 {
        let place = self.zones.iter().position(|known| known.name == *zone).unwrap_or_else(|| {
            self.zones.push(ZoneTotals {
                name: zone.clone(),
                capacity: 0,
                on_demand: 0,
                pending_on_demand: 0,
                serving: 0,
                unhealthy: 0,
                pooled: 0,
                warm: 0,
                warm_and_healthy: 0,
                candidates: BTreeMap::new(),
            });
            self.zones.len() - 1
        });
        place as u32
    }

    /// Changes a member in a way that no zone's total depends on.
    fn update(&mut self, id: &InstanceId, change: impl FnOnce(&mut Member)) {
        if let Some(member) = self.members.get_mut(id) {
            self.running_in_service -= u64::from(member.is_running_in_service());
            change(member);
            self.running_in_service += u64::from(member.is_running_in_service());
        }
    }

    /// Changes a member, and its zone's totals with it.
    fn update_with_totals(&mut self, id: &InstanceId, change: impl FnOnce(&mut Member)) {
        let rules = self.rules();
        let Some(member) = self.members.get_mut(id) else { return };
        let zone = &mut self.zones[member.zone as usize];
        zone.count(member, rules, -1);
        self.running_in_service -= u64::from(member.is_running_in_service());
        change(member);
        self.running_in_service += u64::from(member.is_running_in_service());
        zone.count(member, rules, 1);
        self.heaviest = self.heaviest.max(member.weight);
    }
}

impl ZoneTotals {
    fn count(&mut self, member: &Member, rules: &Rules, sign: i64) {
        if member.superseded {
            return;
        }
        let add = |count: &mut u64, applies: bool| *count = count.saturating_add_signed(sign * i64::from(applies));
        add(&mut self.pooled, member.state.is_warming() || member.state.is_warm() || member.state.is_returning());
        add(&mut self.warm, member.state.is_warm());
        add(&mut self.warm_and_healthy, member.state.is_warm() && member.health == Health::Healthy);
        if rules.counts(member.state) {
            self.capacity = self.capacity.saturating_add_signed(sign * i64::from(member.weight));
        }
        if rules.counts(member.state) && member.market == Market::OnDemand {
            self.on_demand = self.on_demand.saturating_add_signed(sign * i64::from(member.weight));
        }
        if member.state.is_pending() && member.market == Market::OnDemand {
            self.pending_on_demand = self.pending_on_demand.saturating_add_signed(sign * i64::from(member.weight));
        }
        self.serving = self.serving.saturating_add_signed(sign * i64::from(member.serving(rules)));
        if member.state.is_in_service() && member.health == Health::Unhealthy {
            self.unhealthy = self.unhealthy.saturating_add_signed(sign * i64::from(member.weight));
        }
        if member.is_candidate() {
            let kind = (member.market, member.weight);
            let count = self.candidates.entry(kind).or_default();
            *count = count.saturating_add_signed(sign);
            if *count == 0 {
                self.candidates.remove(&kind);
            }
        }
    }

    /// Whether a scale-in of `surplus` could take an instance of this market from the zone.
    pub(crate) fn offers(&self, market: Market, surplus: u64) -> bool {
        let heaviest = u32::try_from(surplus).unwrap_or(u32::MAX);
        self.candidates.range((market, 0)..=(market, heaviest)).next().is_some()
    }
}

#[cfg(test)]
mod tests {
    use asgsim_scenario::Scenario;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_member_takes_twenty_bytes() {
        assert_eq!(size_of::<Member>(), 20);
    }

    fn remembered(scenario: &Scenario) -> Vec<InstanceId> {
        let (mut view, mut states) = (View::default(), ById::default());
        let mut follow = |event: &Event| {
            view.apply(event);
            if let EventKind::State(change) = &event.kind {
                states.insert(change.instance.clone(), change.to);
            }
        };
        asgsim_engine::run(scenario, &mut follow).unwrap();
        view.members.keys().chain(view.notices.keys()).filter(|id| states[*id].is_gone()).cloned().collect()
    }

    #[test]
    fn a_notice_is_forgotten_when_its_crashed_machine_is_detached() {
        let scenario = r#"
            duration = "1h"
            timing = { preset = "instant", health_detection = "10m" }
            group = { min_size = 0, max_size = 1 }
            instances = [{ id = "i-1", zone = "a", market = "spot" }]
            actions = [
                { at = 1, do = "spot-interruption", instance_id = "i-1" },
                { at = 2, do = "crash-instance", instance_id = "i-1" },
                { at = 3, do = "detach-instances", instance_ids = ["i-1"], should_decrement_desired_capacity = true },
            ]"#;
        assert_eq!(remembered(&scenario.parse().unwrap()), [""; 0]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_view_forgets_whoever_is_gone(file in crate::strategy::scenario()) {
            prop_assert_eq!(remembered(&file.check().unwrap()), [""; 0]);
        }
    }
}
