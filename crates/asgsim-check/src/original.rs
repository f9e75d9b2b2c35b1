//! The scenario that is checked, and the smaller ones that stand in for it.

use asgsim_scenario::*;

use crate::changes::{changes_fit, changes_of_settings, replicas_asked, resizes};
use crate::stand_in::{awaited_counts, rolling_policy};
use crate::variant::{Variant, list, written};

/// A fleet up to this size is drained as it is.
pub const SMALL_FLEET: u32 = 12;
/// A scenario's own run is scaled down until it asks for no more instances than this, and starts with no more work.
const MOST_INSTANCES: u32 = 1000;
const MOST_IN_FLIGHT: f64 = 50_000.0;

pub struct Original {
    pub scenario: Scenario,
    /// The group's settings at the start, and after each action that changes them.
    pub groups: Vec<Group>,
    /// The markets that it has instances in, or can launch in.
    pub markets: Vec<Market>,
    /// How long its own run lasts. A scenario that does not say is followed for some hours after its last action.
    pub duration: Span,
    /// What its own run keeps of the fleet, and of the work.
    pub fleet_share: f64,
    pub work_share: f64,
    /// The actions that change how instances come and go, in time order, with only the keys that do so.
    pub changes: Vec<Action>,
    /// Where there are replicas: the actions that change what they need or what room there is, in time order.
    resizes: Vec<Action>,
    whole: Variant,
    /// Without actions, faults, expectations, pods, versions that fail, or a long list of instances.
    bare: Variant,
}

impl Original {
    pub fn new(document: Document, scenario: Scenario) -> Self {
        let (whole, groups) = (Variant::of(document), scenario.groups());
        let mut bare = without_events(&whole, &scenario);
        if scenario.instances.len() > SMALL_FLEET as usize {
            unlist(&mut bare, &scenario);
        }
        drop_replicas(&mut bare, &scenario);
        if scenario.versions.iter().any(|version| version.app_fails) {
            bare.set("versions", list(scenario.versions.iter().filter(|version| !version.app_fails).map(written)));
        }
        let last_action = scenario.actions.iter().map(|action| action.at.elapsed()).max().unwrap_or_default();
        let counted = scenario.workloads.iter().filter(|workload| workload.kind != WorkKind::Load);
        let in_flight: f64 = counted.map(Workload::expected_in_flight).sum();
        // Pods that fit the whole fleet would not fit a part of it.
        let most = if scenario.has_apps() { u32::MAX } else { MOST_INSTANCES };
        let fleet_share = (f64::from(most) / f64::from(largest_request(&scenario, &groups))).min(1.0);
        Self {
            markets: Market::ALL.iter().copied().filter(|market| has_market(&scenario, &groups, *market)).collect(),
            duration: scenario.duration.unwrap_or((last_action + Span::HOUR * 6).min(limits::DURATION)),
            fleet_share,
            work_share: fleet_share.min(MOST_IN_FLIGHT / (in_flight + 1.0)),
            changes: changes_of_settings(&scenario),
            resizes: resizes(&scenario),
            bare: bare.applied().expect("these keys have a place in every scenario"),
            whole,
            groups,
            scenario,
        }
    }

    pub fn has_rollout(&self) -> bool {
        self.scenario.commands().any(Command::starts_rollout)
    }

    /// Whether it has ECS tasks that a drain must move.
    pub fn has_tasks(&self) -> bool {
        self.scenario.ecs.is_some() && self.scenario.apps().any(|app| is_at_stake(app, &self.scenario))
    }

    pub fn bare(&self) -> Variant {
        self.bare.clone()
    }

    /// The scenario with its fleet and its pods, but without actions, faults or expectations.
    pub fn without_events(&self) -> Variant {
        without_events(&self.whole, &self.scenario)
    }

    /// Leaves the desired capacity to the probe.
    pub fn hold_size(&self, variant: &mut Variant) {
        variant.clear("scaling_policies", &self.scenario.scaling_policies);
        variant.clear("scheduled_actions", &self.scenario.scheduled_actions);
        if self.scenario.scaler.is_some() {
            variant.set("scaler.enabled", false);
        }
    }

    /// The changes of settings that are in force at a time, as actions at the start.
    pub fn changes_as_of(&self, time: Time) -> Vec<Action> {
        let in_force = self.changes.iter().take_while(|action| action.at <= time);
        in_force.map(|action| Action::new(Time::ZERO, action.command.clone())).collect()
    }

    /// The same for the sizes of the apps and the group, and its instance types. The group's size alone is left to the
    /// triggers, so there are none until an app or a type has changed.
    pub fn resizes_as_of(&self, time: Time) -> Vec<Action> {
        let in_force = || self.resizes.iter().take_while(|action| action.at <= time);
        let applies = in_force().any(changes_fit);
        in_force().filter(|_| applies).map(|action| Action::new(Time::ZERO, action.command.clone())).collect()
    }

    /// When an action changes how the replicas fit on the instances.
    pub fn times_of_refits(&self) -> impl Iterator<Item = Time> {
        self.resizes.iter().filter(|action| changes_fit(action)).map(|action| action.at)
    }

    /// When an action asks for the most replicas that any does.
    pub fn time_of_most_replicas(&self) -> Option<Time> {
        self.resizes.iter().filter_map(|action| Some((replicas_asked(action)?, action.at))).max().map(|(_, at)| at)
    }

    /// The scenario as written, but with its fleet and its work scaled down alike if it is large.
    pub fn whole(&self) -> Variant {
        let (mut variant, mut actions) = (self.whole.clone(), self.scenario.actions.clone());
        self.resize(&mut variant);
        for action in &mut actions {
            let sizes = match &mut action.command {
                Command::SetDesiredCapacity { desired_capacity, .. } => [Some(desired_capacity), None, None],
                Command::UpdateAutoScalingGroup(it) => {
                    [&mut it.min_size, &mut it.max_size, &mut it.desired_capacity].map(Option::as_mut)
                }
                Command::UpdateStack(update) if self.fleet_share < 1.0 => {
                    self.resize_update(update);
                    continue;
                }
                _ => continue,
            };
            sizes.into_iter().flatten().for_each(|size| *size = self.scaled(*size));
        }
        if actions != self.scenario.actions {
            variant.set_actions(&actions);
        }
        if self.work_share < 1.0 {
            drop_expectations(&mut variant, &self.scenario);
            self.hold_rates(&mut variant, |workload| Some((workload.kind, self.mean_rate(workload) * self.work_share)));
        }
        variant
    }

    fn resize_update(&self, update: &mut UpdateStack) {
        // The variant states a desired capacity, whether or not the scenario does.
        let configured = update.stated_capacity(self.scenario.configured_capacity());
        update.configured_capacity = Some(ConfiguredCapacity(configured.map(|size| self.scaled(size))));
        awaited_counts(update).for_each(|count| *count = self.scaled(*count));
        if let Some(RollingUpdate { min_instances_in_service: kept, max_batch_size, .. }) = rolling_policy(update) {
            // Rounding must not take the room for a batch away.
            let max_size = self.scenario.group.max_size;
            let most = if *kept < max_size { self.scaled(max_size) - 1 } else { u32::MAX };
            (*kept, *max_batch_size) = (self.scaled(*kept).min(most), self.scaled(*max_batch_size));
        }
    }

    /// Scales every size outside the actions down.
    pub fn resize(&self, variant: &mut Variant) {
        let Scenario { group, scheduled_actions, lifecycle_hooks, .. } = &self.scenario;
        if self.fleet_share < 1.0 {
            unlist(variant, &self.scenario);
        }
        let mut scale = |key: String, size: Option<u32>| size.map(|size| variant.change(key, size, self.scaled(size)));
        let start = ("group".into(), [group.min_size, group.max_size, group.desired_capacity].map(Some));
        let scheduled = scheduled_actions.iter().map(|it| [it.min_size, it.max_size, it.desired_capacity]);
        for (table, sizes) in (0..).map(|index| format!("scheduled_actions.{index}")).zip(scheduled).chain([start]) {
            for (key, size) in ["min_size", "max_size", "desired_capacity"].into_iter().zip(sizes) {
                scale(format!("{table}.{key}"), size);
            }
        }
        for (index, handler) in lifecycle_hooks.iter().map(|hook| hook.handler.as_ref()).enumerate() {
            scale(format!("lifecycle_hooks.{index}.handler.concurrency"), handler.and_then(|it| it.concurrency));
        }
        if let Some(pool) = &group.warm_pool_configuration {
            scale("group.warm_pool_configuration.min_size".into(), Some(pool.min_size));
            scale("group.warm_pool_configuration.max_group_prepared_capacity".into(), pool.stated_capacity());
        }
        for (index, forecast) in given_forecasts(&self.scenario).filter(|_| self.fleet_share < 1.0) {
            let values = forecast.values.iter().map(|value| self.scaled(value.ceil() as u32));
            variant.set(format!("scaling_policies.{index}.capacity_forecast.values"), list(values));
        }
    }

    fn scaled(&self, size: u32) -> u32 {
        // A policy or a scaler can take a group to its `max_size` in one step, which no limit on effort could interrupt.
        let is_fixed = self.scenario.scaling_policies.is_empty() && self.scenario.scaler.is_none();
        let most = if is_fixed { u32::MAX } else { 10 * MOST_INSTANCES };
        most.min((f64::from(size) * self.fleet_share).ceil() as u32)
    }

    pub fn mean_rate(&self, workload: &Workload) -> f64 {
        workload.source.expected_before(Time::ZERO + self.duration) / self.duration.as_secs_f64()
    }

    pub fn peak_rate(&self, workload: &Workload) -> f64 {
        workload.peak_rate(Time::ZERO + self.duration)
    }

    /// Keeps the workloads for which `choose` gives a kind and a number a second, as if that rate had always held.
    pub fn hold_rates(&self, variant: &mut Variant, choose: impl Fn(&Workload) -> Option<(WorkKind, f64)>) {
        // A scaler must have its workload, even if nothing arrives.
        let is_counted = |it: &Workload| self.scenario.scaler.as_ref().is_some_and(|scaler| scaler.workload == it.name);
        let choose = |it: &Workload| choose(it).or(is_counted(it).then_some((it.kind, 0.0)));
        let is_unchanged = |it: &Workload| match (&it.source, choose(it)) {
            (Source::Rates(steps), Some((kind, per_second))) if kind == it.kind && it.initial == Initial::Steady => {
                matches!(steps[..], [(Time::ZERO, own)] if rate(own.per_second()) == rate(per_second))
            }
            _ => false,
        };
        if !self.scenario.workloads.iter().all(is_unchanged) {
            let held = self.scenario.workloads.iter().filter_map(|it| choose(it).map(|chosen| steady(it, chosen)));
            variant.set("workloads", list(held));
        }
    }
}

fn steady(workload: &Workload, (kind, per_second): (WorkKind, f64)) -> toml::Value {
    let Workload { name, served_by, service_time, slots, queue_limit, worker, .. } = workload;
    let queues = matches!(kind, WorkKind::Jobs | WorkKind::Requests) && *queue_limit < u32::MAX;
    let keys = [
        ("name", Some(written(name))),
        ("kind", Some(written(kind))),
        ("served_by", served_by.as_ref().map(written)),
        ("rate", Some(rate(per_second).into())),
        ("service_time", Some(written(service_time))),
        ("slots", (*slots < u32::MAX).then(|| written(slots))),
        ("queue_limit", queues.then(|| written(queue_limit))),
        ("worker", (kind == WorkKind::Jobs && *worker != Worker::default()).then(|| written(worker))),
    ];
    keys.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect::<toml::Table>().into()
}

/// A rate as a person would write it, to about three digits.
fn rate(per_second: f64) -> String {
    let units = [(1.0, "s"), (60.0, "m"), (3600.0, "h"), (86_400.0, "d")];
    let (secs, unit) = units.into_iter().find(|(secs, _)| per_second * secs >= 1.0).unwrap_or((86_400_000.0, "1000d"));
    if per_second == 0.0 { "0/s".into() } else { format!("{}/{unit}", (per_second * secs * 100.0).round() / 100.0) }
}

fn has_market(scenario: &Scenario, groups: &[Group], market: Market) -> bool {
    let launches = |group: &Group| match market {
        Market::OnDemand => group.purchase_split() != Some((0, 0)) || !group.launches_spot(),
        Market::Spot => group.launches_spot(),
    };
    scenario.instances.iter().any(|it| it.market == market && !it.state.is_gone()) || groups.iter().any(launches)
}

/// The most instances that the scenario starts with or asks for.
fn largest_request(scenario: &Scenario, groups: &[Group]) -> u32 {
    let asked = scenario.commands().filter_map(|command| match command {
        Command::SetDesiredCapacity { desired_capacity, .. } => Some(*desired_capacity),
        _ => None,
    });
    let scheduled = scenario.scheduled_actions.iter().filter_map(|it| it.desired_capacity.max(it.min_size));
    let forecast = given_forecasts(scenario).flat_map(|(_, it)| it.values.iter().map(|value| value.ceil() as u32));
    let forecast = forecast.map(|size| size.min(scenario.group.max_size));
    let stated = groups.iter().map(|group| group.desired_capacity.max(group.warm_pool_size()));
    asked.chain(scheduled).chain(forecast).chain(stated).fold(scenario.listed_outside_pool(), u32::max)
}

/// The forecasts that its policies are given and act on, each with the place of its policy.
fn given_forecasts(scenario: &Scenario) -> impl Iterator<Item = (usize, &CapacityForecast)> {
    scenario.scaling_policies.iter().enumerate().filter_map(|(index, policy)| match policy.acting_forecast() {
        Some((_, Forecast::Given(given))) => Some((index, given)),
        _ => None,
    })
}

/// Whether the loss of one of an app's replicas is harm. A daemon goes with its instance as a matter of course, unless it
/// serves clients.
pub fn is_at_stake(app: AnyApp<'_>, scenario: &Scenario) -> bool {
    !app.is_daemon()
        || matches!(app, AnyApp::Ecs(service) if service.deregistration_delay.is_some())
        || scenario.workloads.iter().any(|workload| workload.served_by.as_ref() == Some(app.name()))
}

fn without_events(whole: &Variant, scenario: &Scenario) -> Variant {
    let mut variant = whole.clone();
    variant.clear("actions", &scenario.actions);
    variant.clear("faults", &scenario.faults);
    variant.clear("alarms", &scenario.alarms);
    drop_expectations(&mut variant, scenario);
    variant
}

/// Leaves a cluster only what completes the group's hooks, so that a stand-in fleet of any size will do for it. Each
/// probe that uses the result must also leave out the work that runs on replicas.
fn drop_replicas(variant: &mut Variant, scenario: &Scenario) {
    if let Some(ecs) = &scenario.ecs {
        variant.clear("ecs.services", &ecs.services);
        // Managed scaling would remove the empty fleet. It cannot be turned off, since managed protection needs it.
        if ecs.managed_scaling().is_some() && !scenario.group.suspends(Process::AlarmNotification) {
            variant.set("group.suspended_processes", also_suspended(&scenario.group, Process::AlarmNotification));
        }
    }
    let Some(kubernetes) = &scenario.kubernetes else { return };
    variant.clear("kubernetes.apps", &kubernetes.apps);
    variant.clear("kubernetes.pod_disruption_budgets", &kubernetes.pod_disruption_budgets);
    if kubernetes.cluster_autoscaler.is_some() {
        variant.set("kubernetes.cluster_autoscaler.scale_down_enabled", false);
    }
}

/// The group's suspended processes and one more, in TOML.
pub fn also_suspended(group: &Group, process: Process) -> String {
    list(group.suspended_processes.iter().chain([&process]).map(|process| format!(r#""{process}""#)))
}

/// Lets the group make its own starting fleet. The keys that default to what is listed must then be given.
pub fn unlist(variant: &mut Variant, scenario: &Scenario) {
    if !scenario.instances.is_empty() {
        variant.set("instances", "[]");
        variant.set("group.availability_zones", written(&scenario.group.availability_zones));
        variant.set("group.desired_capacity", scenario.group.desired_capacity);
    }
}

/// Removes `[expect]` and `[explore]`, which other sizes or other work can make invalid.
pub fn drop_expectations(variant: &mut Variant, scenario: &Scenario) {
    if !scenario.expect.is_empty() {
        variant.set("expect", "{}");
    }
    if scenario.explore != Explore::default() {
        variant.set("explore", "{}");
    }
}
