//! The group's settings, made provider-neutral as they are taken on. Every other part may read them.

mod alibaba;
mod allocation;
mod aws;
mod configuration;
mod dialect;
mod hooks;
mod strategy;
#[cfg(test)]
mod tests;
mod versions;

use std::sync::Arc;

use asgsim_kernel::{Distribution, Span, Time};
use asgsim_scenario::{
    Alarm, AlarmMetric, AppVersion, ConfiguredCapacity, Group, GroupKeys, LaunchSource, LoadBalancer, Name, Origin,
    Process, Retention, Scenario, Timing, WorkMetric, Zone,
};

pub(crate) use self::allocation::{Allocation, Per, TypeOrder, vcpu_price};
pub use self::aws::{selector_policy, selector_zone_ties};
pub(crate) use self::configuration::Configuration;
pub(crate) use self::dialect::{Dialect, ScalingModel, engine_state};
pub(crate) use self::hooks::Hooks;
pub(crate) use self::strategy::{Shutdown, SpotReplacement, Strategy, TerminationPolicies, ZoneChoice};
use self::versions::Versions;
use crate::cx::Cx;
use crate::event::{DesiredCause, EventKind, GroupSettings};
use crate::keys::ZoneKey;
use crate::order::SettingsOrder;

#[derive(Clone)]
pub(crate) struct Settings {
    dialect: &'static Dialect,
    timing: Timing,
    balancer: Option<LoadBalancer>,
    startup_is_assumed: bool,
    warm_startup_is_assumed: bool,
    app_versions: Arc<[AppVersion]>,
    configured_capacity: ConfiguredCapacity,
    has_scaling_policies: bool,
    /// How often the CPU metric is published: every minute, unless an alarm reads it more often.
    cpu_period: Span,
    current: Configuration,
    refresh: Option<Box<RefreshSettings>>,
    hooks: Hooks,
    /// Every zone that has been named, by the index of its key.
    zones: Vec<Zone>,
    /// Those that the group launches in.
    enabled_zones: Vec<ZoneKey>,
    versions: Versions,
    is_deleted: bool,
    /// Whether Terraform has destroyed the group, and has yet to create the next.
    is_destroyed: bool,
}

/// What an instance refresh uses in place of the group's own settings, while it is under way.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct RefreshSettings {
    pub warmup: Span,
    /// Its desired configuration, unless it has none or is rolling back.
    pub launches: Option<Configuration>,
}

/// How the application starts on one instance.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Startup<'a> {
    /// It `is_assumed` if the scenario does not give it.
    Takes {
        length: &'a Distribution,
        is_assumed: bool,
    },
    Fails,
}

/// What an order changed. The group, the actors and the instances are told, and each looks at what concerns it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Changed {
    pub desired_rose: bool,
    pub desired_fell: bool,
    /// Anything that the `group` event tells of, such as the bounds.
    pub announced: bool,
    pub instance_types: bool,
    pub split: bool,
    /// Anything in the group's own settings that could let a failed launch succeed.
    pub launches: bool,
    pub max_lifetime: bool,
    pub health_checks: bool,
}

impl Changed {
    pub fn desired(self) -> bool {
        self.desired_rose || self.desired_fell
    }
}

impl Settings {
    pub fn new(scenario: &Scenario) -> Self {
        let dialect = Dialect::of(scenario.provider);
        let cpu_alarms = scenario.all_alarms().filter(|alarm| alarm.metric == AlarmMetric::Work(WorkMetric::Cpu));
        let mut settings = Self {
            dialect,
            timing: scenario.timing.clone(),
            balancer: scenario.load_balancer.clone(),
            startup_is_assumed: scenario.startup_is_assumed(),
            warm_startup_is_assumed: scenario.warm_startup_is_assumed(),
            app_versions: if scenario.versions.is_empty() {
                Arc::default()
            } else {
                scenario.versions.as_slice().into()
            },
            configured_capacity: scenario.configured_capacity(),
            has_scaling_policies: !scenario.scaling_policies.is_empty(),
            cpu_period: cpu_alarms.map(Alarm::sample_interval).min().unwrap_or(Span::MINUTE),
            current: Configuration::new(scenario.group.clone(), dialect),
            refresh: None,
            hooks: Hooks::new(&scenario.lifecycle_hooks),
            zones: Vec::new(),
            enabled_zones: Vec::new(),
            versions: Versions::new(scenario),
            is_deleted: false,
            is_destroyed: false,
        };
        settings.enable_zones();
        let listed = scenario.instances.iter().filter(|instance| engine_state(instance.state).is_some());
        let struck = scenario.faults.iter().filter_map(|fault| fault.zone.as_ref());
        listed.map(|instance| &instance.zone).chain(struck).for_each(|zone| _ = key_in(&mut settings.zones, zone));
        settings
    }

    pub fn announce_start(&self, cx: &mut Cx) {
        cx.emit(EventKind::Group(Box::new(self.for_event())));
        cx.emit(EventKind::Desired { to: self.group().desired_capacity, cause: DesiredCause::Start, by: None });
        if self.group().warm_pool_configuration.is_some() {
            cx.emit(EventKind::WarmPool { size: self.pool_size() as u32 });
        }
    }

    pub fn carry_out(&mut self, cx: &mut Cx, order: SettingsOrder) -> Changed {
        let pool_size = self.pool_size();
        let changed = self.change(cx, order);
        if self.pool_size() != pool_size {
            cx.emit(EventKind::WarmPool { size: self.pool_size() as u32 });
        }
        changed
    }

    fn change(&mut self, cx: &mut Cx, order: SettingsOrder) -> Changed {
        match order {
            SettingsOrder::SetDesired { to, cause, by } => return self.set_desired(cx, to, cause, by),
            SettingsOrder::Update { group, cause, by } => return self.update(cx, *group, cause, by),
            SettingsOrder::DeleteGroup => {
                self.is_deleted = true;
                let zero = Some(0);
                let sizes =
                    GroupKeys { min_size: zero, max_size: zero, desired_capacity: zero, ..GroupKeys::default() };
                return self.update(cx, self.group().updated(&sizes), DesiredCause::User, None);
            }
            SettingsOrder::SetDestroyed(to) => self.is_destroyed = to,
            SettingsOrder::PutHook(hook) => self.hooks.put(*hook),
            SettingsOrder::DeleteHook(key) => self.hooks.delete(key),
            SettingsOrder::SetRefresh(refresh) => {
                self.refresh = refresh;
                self.versions.note(self.launches().source.clone().as_ref());
            }
        }
        Changed::default()
    }

    fn set_desired(&mut self, cx: &mut Cx, to: u32, cause: DesiredCause, by: Option<Name>) -> Changed {
        let group = &mut self.current.group;
        debug_assert!((group.min_size..=group.max_size).contains(&to), "{to} is outside the group's bounds");
        let from = std::mem::replace(&mut group.desired_capacity, to);
        if to != from {
            tracing::info!(from, to, %cause, "desired capacity changes");
            cx.emit(EventKind::Desired { to, cause, by });
        }
        Changed { desired_rose: to > from, desired_fell: to < from, ..Changed::default() }
    }

    fn update(&mut self, cx: &mut Cx, mut group: Group, cause: DesiredCause, by: Option<Name>) -> Changed {
        // The desired capacity has an event of its own, which follows that of the settings.
        let desired = std::mem::replace(&mut group.desired_capacity, self.group().desired_capacity);
        let announced_before = self.for_event();
        let old = std::mem::replace(&mut self.current, Configuration::new(group, self.dialect));
        self.versions.note(self.current.source.as_ref());
        self.enable_zones();
        let announcement = Some(self.for_event()).filter(|now| *now != announced_before);
        let announced = announcement.map(|now| cx.emit(EventKind::Group(Box::new(now)))).is_some();
        Changed {
            announced,
            instance_types: self.group().instance_types() != old.group.instance_types(),
            split: self.current.split != old.split,
            launches: self.current.launches_unlike(&old),
            max_lifetime: self.group().max_instance_lifetime != old.group.max_instance_lifetime,
            health_checks: self.current.checks_health_unlike(&old),
            ..self.set_desired(cx, desired, cause, by)
        }
    }

    fn enable_zones(&mut self) {
        let names = self.current.group.availability_zones.iter();
        self.enabled_zones = names.map(|zone| key_in(&mut self.zones, zone)).collect();
    }

    fn for_event(&self) -> GroupSettings {
        let (group, provider) = (self.group(), self.dialect.provider);
        GroupSettings {
            provider,
            min_size: group.min_size,
            max_size: group.max_size,
            availability_zones: group.availability_zones.clone(),
            launches_from: self.current.source.clone(),
            policies: (self.dialect.policies)(group),
            balances_zones: self.strategy().balances_zones,
            instance_maintenance_policy: self.maintenance_percentages().and(group.instance_maintenance_policy),
            suspended_processes: group.suspended_processes.iter().copied().collect(),
        }
    }
}

/// What the other parts read.
impl Settings {
    pub fn dialect(&self) -> &'static Dialect {
        self.dialect
    }

    pub fn timing(&self) -> &Timing {
        &self.timing
    }

    pub fn balancer(&self) -> Option<&LoadBalancer> {
        self.balancer.as_ref()
    }

    /// How the application starts on an instance of this source, on its first boot or after a warm start.
    pub fn startup(&self, source: Option<&LaunchSource>, is_warm: bool) -> Startup<'_> {
        let version = source.and_then(|source| self.app_versions.iter().find(|version| version.describes(source)));
        let (usual, is_assumed) = if is_warm {
            (&self.timing.warm_startup, self.warm_startup_is_assumed)
        } else {
            (&self.timing.startup, self.startup_is_assumed)
        };
        match version.and_then(|version| version.own_startup(is_warm)) {
            _ if version.is_some_and(|it| it.app_fails) => Startup::Fails,
            Some(own) => Startup::Takes { length: own, is_assumed: false },
            None => Startup::Takes { length: usual, is_assumed },
        }
    }

    /// The desired capacity that the group's template states, unless a stack update says otherwise.
    pub fn configured_capacity(&self) -> ConfiguredCapacity {
        self.configured_capacity
    }

    /// How many instances the warm pool is to hold.
    pub fn pool_size(&self) -> u64 {
        if self.is_deleted { 0 } else { self.group().warm_pool_size().into() }
    }

    /// When an instance joins the CPU metric, if its stated warmup ends at this time.
    pub fn measured_from(&self, warm: Time) -> Time {
        if self.dialect.measures_whole_periods { Time::ZERO + warm.elapsed().ceil_to(self.cpu_period) } else { warm }
    }

    pub fn has_scaling_policies(&self) -> bool {
        self.has_scaling_policies
    }

    pub fn hooks(&self) -> &Hooks {
        &self.hooks
    }

    /// Whether the group has been deleted. Its instances may still be leaving.
    pub fn is_deleted(&self) -> bool {
        self.is_deleted
    }

    pub fn group(&self) -> &Group {
        &self.current.group
    }

    pub fn strategy(&self) -> &Strategy {
        &self.current.strategy
    }

    /// What launches follow: a refresh's desired configuration, or else the group's own.
    pub fn launches(&self) -> &Configuration {
        self.refresh.as_ref().and_then(|refresh| refresh.launches.as_ref()).unwrap_or(&self.current)
    }

    /// How long an instance that enters service now takes to count as ready.
    pub fn readiness_warmup(&self) -> Span {
        let of_refresh = self.refresh.as_ref().map(|refresh| refresh.warmup);
        of_refresh.or(self.group().default_instance_warmup.0).unwrap_or_default()
    }

    pub fn desired(&self) -> u64 {
        self.group().desired_capacity.into()
    }

    pub fn suspends(&self, process: Process) -> bool {
        self.group().suspends(process) || (process == Process::Launch && self.is_destroyed)
    }

    /// Whether the group may both launch and terminate.
    pub fn can_replace(&self) -> bool {
        !self.suspends(Process::Launch) && !self.suspends(Process::Terminate)
    }

    /// Whether an instance whose terminating hook is abandoned is kept running.
    pub fn retains_abandoned(&self) -> bool {
        self.group().instance_lifecycle_policy.retention_triggers.terminate_hook_abandon == Retention::Retain
    }

    /// The least and the most healthy percentage of the maintenance policy, if there is one.
    pub fn maintenance_percentages(&self) -> Option<(u32, u32)> {
        self.group().instance_maintenance_policy?.percentages()
    }

    /// The zones that the group launches in.
    pub fn enabled_zones(&self) -> &[ZoneKey] {
        &self.enabled_zones
    }

    /// Those, and every other zone that the scenario has named so far.
    pub fn known_zones(&self) -> impl ExactSizeIterator<Item = ZoneKey> + use<> {
        (0..self.zones.len() as u32).map(ZoneKey)
    }

    pub fn zone(&self, key: ZoneKey) -> &Zone {
        &self.zones[key.index()]
    }

    pub fn find_zone(&self, zone: &Zone) -> Option<ZoneKey> {
        self.known_zones().find(|key| self.zone(*key) == zone)
    }

    /// The lowest template version that an instance of this origin can have, if it is launched now.
    pub fn least_version(&self, origin: &Origin) -> u32 {
        self.versions.least_for(origin)
    }
}

fn key_in(zones: &mut Vec<Zone>, zone: &Zone) -> ZoneKey {
    let index = zones.iter().position(|known| known == zone).unwrap_or_else(|| {
        zones.push(zone.clone());
        zones.len() - 1
    });
    ZoneKey(index as u32)
}
