//! The instances: each one's state, machine, hook waits, health and target, and the totals over them.
//!
//! They change only through [`Instances`], which queues a [`Notice`] of each change. This part knows nothing of how an
//! instance was chosen, and reads nothing but the settings.

mod balancer;
mod departure;
mod fleet;
mod health;
mod ids;
mod instance;
mod launch;
mod lifecycle;
mod lifetime;
mod list;
mod machine;
mod pool;
mod serving;
mod spec;
mod spot;
mod start;
mod startup;
mod status;
#[cfg(test)]
mod tests;
mod totals;
mod wait;
mod warmup;

use std::collections::VecDeque;

use asgsim_kernel::Span;
use asgsim_scenario::{InstanceId, Market, Origin, State};

pub(crate) use self::fleet::Fleet;
pub(crate) use self::instance::{App, Instance, Newcomer};
pub(crate) use self::lifecycle::Lifecycle;
pub(crate) use self::list::{List, Lists};
pub(crate) use self::spec::{Spec, SpecKey};
pub(crate) use self::status::{FirstCheck, Risk, Status, Warming};
pub(crate) use self::totals::{Totals, ZoneTotals};
pub(crate) use self::wait::Wait;
use crate::cx::{Cx, LIFECYCLE_LOG, USUAL_EVENTS_A_STEP};
use crate::event::{Cause, EventKind, Machine};
use crate::keys::{Key, ZoneKey};
use crate::notice::{Change, Notice};
use crate::order::{FleetOrder, Launch, LaunchReason};
use crate::settings::{Changed, Settings, Startup};
use crate::timer::{Timer, WakeReason};

#[derive(Clone)]
pub(crate) struct Instances {
    fleet: Fleet,
    notices: VecDeque<Notice>,
    /// An instance whose last notice has been taken. It stays readable until the next notice is asked for.
    forgotten: Option<Key>,
}

impl Instances {
    pub fn new(settings: &Settings) -> Self {
        // Room for the starting fleet is made at once. With weights, this is the fewest instances that it can have.
        let weights = settings.group().instance_types().iter().filter_map(|listed| listed.weighted_capacity);
        let expected = (settings.group().desired_capacity / weights.max().unwrap_or(1)) as usize;
        Self {
            fleet: Fleet::new(settings.dialect(), expected),
            notices: VecDeque::with_capacity(USUAL_EVENTS_A_STEP),
            forgotten: None,
        }
    }

    pub fn fleet(&self) -> &Fleet {
        &self.fleet
    }

    /// The oldest notice that has not been taken. Take them all after every change.
    #[inline]
    pub fn next_notice(&mut self) -> Option<Notice> {
        if let Some(key) = self.forgotten.take() {
            self.fleet.remove(key);
        }
        let notice = self.notices.pop_front()?;
        if let Notice::Changed(key, Change::Forgotten) = notice {
            self.forgotten = Some(key);
        }
        Some(notice)
    }

    /// One instance, to hand it an order or a timer.
    pub fn lifecycle<'a>(&'a mut self, cx: &'a mut Cx, settings: &'a Settings, key: Key) -> Lifecycle<'a> {
        Lifecycle::new(cx, settings, &mut self.fleet, &mut self.notices, key)
    }

    pub fn carry_out(&mut self, cx: &mut Cx, settings: &Settings, order: FleetOrder) {
        match order {
            FleetOrder::Launch(launch) => self.launch(cx, settings, *launch, State::Pending),
            FleetOrder::LaunchIntoPool(newcomer) => {
                let reason = LaunchReason { cause: Cause::WarmPool, policy_warmup: None, replaces_unhealthy: false };
                self.launch(cx, settings, Launch { newcomer: *newcomer, reason }, State::WarmedPending);
            }
            FleetOrder::Attach { id, entrusted, through_hooks } => {
                let key = self.fleet.find(&id).unwrap_or_else(|| self.add_outsider(cx, settings, id));
                self.lifecycle(cx, settings, key).attach(entrusted, through_hooks);
            }
            FleetOrder::BeginOutage { zone, lasts } => self.begin_outage(cx, settings, zone, lasts),
            FleetOrder::ApplyWeights => self.for_each(cx, settings, |instance| instance.apply_weight()),
            FleetOrder::MarkOutdated(keys) => self.update_statuses(cx, settings, |key, status| {
                status.outdated = keys.binary_search(&key).is_ok();
            }),
            FleetOrder::MarkSkipped => self.update_statuses(cx, settings, |_, status| {
                let is_member = !status.is_terminating() && !status.state.is_gone();
                status.skipped_by_refresh = std::mem::take(&mut status.outdated) && is_member;
            }),
        }
    }

    /// Holds every instance against settings that have changed.
    pub fn follow_settings(&mut self, cx: &mut Cx, settings: &Settings, changed: Changed) {
        if changed.instance_types {
            self.carry_out(cx, settings, FleetOrder::ApplyWeights);
        }
        if changed.max_lifetime {
            self.for_each(cx, settings, |instance| instance.review_lifetime());
        }
        if changed.health_checks {
            self.for_each(cx, settings, |instance| instance.follow_health_checks());
        }
    }

    fn for_each(&mut self, cx: &mut Cx, settings: &Settings, change: impl Fn(&mut Lifecycle<'_>)) {
        for key in self.fleet.keys_where(|_| true) {
            change(&mut self.lifecycle(cx, settings, key));
        }
    }

    fn update_statuses(&mut self, cx: &mut Cx, settings: &Settings, change: impl Fn(Key, &mut Status)) {
        for key in self.fleet.all_keys() {
            self.lifecycle(cx, settings, key).update(|instance| change(key, &mut instance.status));
        }
    }

    /// An instance with the protection that new ones get. It is not in the fleet yet.
    fn build(&mut self, cx: &Cx, settings: &Settings, newcomer: Newcomer, state: State, machine: Machine) -> Instance {
        let Newcomer { id, zone, spec, weight } = newcomer;
        let protected = settings.group().new_instances_protected_from_scale_in && !state.is_pooled();
        let fails = matches!(settings.startup(spec.launched_from(), false), Startup::Fails);
        let status = Status::new(state, zone, self.fleet.spec_key(spec), weight, protected);
        let app = if machine == Machine::Running && !fails { App::Started } else { App::Starting };
        Instance::new(id, status, machine, app, cx.now(), cx.seed())
    }

    fn launch(&mut self, cx: &mut Cx, settings: &Settings, launch: Launch, state: State) {
        let Launch { newcomer, reason: LaunchReason { cause, policy_warmup, replaces_unhealthy } } = launch;
        tracing::info!(target: LIFECYCLE_LOG, instance = %newcomer.id, zone = %settings.zone(newcomer.zone), %cause, "launching");
        let mut instance = self.build(cx, settings, newcomer, state, Machine::Pending);
        instance.age_when_first_seen = Some(Span::ZERO);
        instance.progress.policy_warmup = policy_warmup;
        instance.status.replaces_unhealthy = replaces_unhealthy;
        let key = self.fleet.insert(instance);
        self.lifecycle(cx, settings, key).launch(cause);
    }

    /// Nothing is known of a machine from outside, so it is a plain On-Demand one in the emptiest zone.
    fn add_outsider(&mut self, cx: &Cx, settings: &Settings, id: InstanceId) -> Key {
        let spec = Spec {
            origin: Origin::Attached,
            least_version: 0,
            market: Market::OnDemand,
            instance_type: None,
            hourly_price: settings.group().price_of(None, Market::OnDemand),
            vcpu_price: None,
            disable_api_termination: false,
        };
        let zone = self.fleet.totals().emptiest_of(settings.enabled_zones(), cx, &id);
        let newcomer = Newcomer { id, zone, spec, weight: 1 };
        let instance = self.build(cx, settings, newcomer, State::Detached, Machine::Running);
        self.fleet.insert(instance)
    }

    fn begin_outage(&mut self, cx: &mut Cx, settings: &Settings, zone: ZoneKey, lasts: Span) {
        let until = self.fleet.extend_outage(zone, cx.now() + lasts);
        self.notices.push_back(Notice::Event(EventKind::Outage { zone: settings.zone(zone).clone(), until }));
        cx.set_timer(until, Timer::Wake(WakeReason::OutageOver));
    }
}
