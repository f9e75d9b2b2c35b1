//! A whole scenario, as written and as checked.

use std::str::FromStr;
use std::sync::Arc;

use asgsim_kernel::Span;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api_keys::{Ignored, KeyHandling};
use crate::*;
use crate::{Document, Footprint, Invalid};

/// A scenario describes one auto scaling group, what happens to it, and what you expect of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "asgsim scenario")]
pub struct ScenarioFile {
    /// The version of the scenario format. This release reads only version 1. Default: `1`.
    pub format: Option<u32>,
    /// The cloud provider whose rules the group follows.
    #[serde(default)]
    pub provider: Provider,
    /// How much simulated time the run covers. Range: above 0, up to 10 years. Required, except by `pick`.
    pub duration: Option<Span>,
    /// The date and time at which the run starts. Scheduled actions and each instance's `launch_time` are read against
    /// it. Default: `"2026-01-05T00:00:00Z"`.
    pub start: Option<Date>,
    /// The seed of every random draw. Within one release, the same file and seed give the same run. Default: `1`.
    pub seed: Option<u64>,
    /// The group's sizes and settings.
    pub group: GroupKeys,
    /// The latencies of the cloud and of your application.
    #[serde(default)]
    pub timing: TimingKeys,
    /// How the application behaves on particular launch templates or configurations.
    #[serde(default)]
    pub versions: Vec<AppVersion>,
    /// The instances that exist when the run starts.
    #[serde(default)]
    pub instances: Vec<InstanceKeys>,
    /// The group's lifecycle hooks, and models of their handlers.
    #[serde(default)]
    pub lifecycle_hooks: Vec<HookKeys>,
    /// The load balancer in front of the group.
    pub load_balancer: Option<LoadBalancerKeys>,
    /// The Kubernetes pods on the instances, and the controllers that drain them.
    pub kubernetes: Option<Kubernetes>,
    /// The Amazon ECS tasks on the instances, and the capacity provider.
    pub ecs: Option<Ecs>,
    /// The requests, jobs and connections that the group serves.
    #[serde(default)]
    pub workloads: Vec<WorkloadKeys>,
    /// Faults that occur at random times.
    #[serde(default)]
    pub faults: Vec<Fault>,
    /// The group's scaling policies and their alarms.
    #[serde(default)]
    pub scaling_policies: Vec<ScalingPolicyKeys>,
    /// A program that sets the desired capacity from the length of a job queue.
    pub scaler: Option<ScalerKeys>,
    /// Alarms that invoke no policy, for an instance refresh to watch. Each needs a `name`.
    #[serde(default)]
    pub alarms: Vec<AlarmKeys>,
    /// Metrics whose values you script, for alarms and policies to watch.
    #[serde(default)]
    pub signals: Vec<Signal>,
    /// Changes to the group's sizes on a schedule.
    #[serde(default)]
    pub scheduled_actions: Vec<ScheduledAction>,
    /// API calls and faults that happen at set times.
    #[serde(default)]
    pub actions: Vec<Action>,
    /// The bounds that the run's metrics must meet. A run that breaks a bound exits with status 1.
    #[serde(default)]
    #[schemars(with = "IndexMap<String, BoundKeys>", extend("propertyNames" = crate::schema::metric_keys()))]
    pub expect: IndexMap<MetricKey, BoundKeys>,
    /// The length of the windows over which `worst_wait_p99` and `worst_latency_p99` are measured. Range: at least 1s.
    /// Default: `"5m"`.
    pub percentile_window: Option<Span>,
    /// Limits on the actions that `asgsim explore` adds.
    #[serde(default)]
    pub explore: Explore,
}

impl ScenarioFile {
    pub(crate) fn words(&self) -> Words {
        self.orchestrator().map(Orchestrator::words).unwrap_or_default()
    }

    /// What `[group]`, and each action that updates it, say of a warm pool.
    pub(crate) fn warm_pools(&self) -> impl Iterator<Item = &WarmPoolKeys> {
        let updates = self.actions.iter().filter_map(|action| match &action.command {
            Command::UpdateAutoScalingGroup(keys) => Some(&**keys),
            _ => None,
        });
        [&self.group].into_iter().chain(updates).filter_map(|keys| keys.warm_pool_configuration.as_ref()?.as_ref())
    }

    /// What runs containers on its instances, if anything does.
    pub fn orchestrator(&self) -> Option<Orchestrator<'_>> {
        Orchestrator::of(self.kubernetes.as_ref(), self.ecs.as_ref())
    }

    /// Its Kubernetes apps or its ECS services.
    pub fn apps(&self) -> impl Iterator<Item = AnyApp<'_>> + Clone {
        self.orchestrator().into_iter().flat_map(Orchestrator::apps)
    }
}

/// A scenario that has been checked, with every default filled in.
///
/// It comes from [`Document::scenario`], [`ScenarioFile::check`] or, straight from TOML, [`str::parse`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scenario {
    /// Whose rules the group follows.
    pub provider: Provider,
    /// The virtual time to run, if given.
    pub duration: Option<Span>,
    /// The date at t=0.
    pub start: Date,
    /// The seed of every random draw.
    pub seed: u64,
    /// The group's settings at t=0.
    pub group: Group,
    /// The latencies of the cloud and the application.
    pub timing: Timing,
    /// How the application differs from one template or configuration to another.
    pub versions: Vec<AppVersion>,
    /// The listed fleet. If it is empty, a run starts with enough instances to reach the desired capacity.
    pub instances: Vec<Instance>,
    /// The hooks at t=0.
    pub lifecycle_hooks: Vec<Hook>,
    /// The load balancer in front of the group.
    pub load_balancer: Option<LoadBalancer>,
    /// The pods on the instances, and what drains them.
    pub kubernetes: Option<Arc<Kubernetes>>,
    /// The ECS tasks on the instances, and what drains them.
    pub ecs: Option<Arc<Ecs>>,
    /// The work that the group does.
    pub workloads: Vec<Workload>,
    /// Faults that strike at random.
    pub faults: Vec<Fault>,
    /// The scaling policies, with their alarms and the signals that those watch.
    pub scaling_policies: Vec<ScalingPolicy>,
    /// A program that sets the desired capacity from the length of a job queue.
    pub scaler: Option<Scaler>,
    /// The alarms that belong to no policy.
    pub alarms: Vec<Alarm>,
    /// The scheduled actions, in file order.
    pub scheduled_actions: Vec<ScheduledAction>,
    /// The actions, in file order.
    pub actions: Vec<Action>,
    /// The bounds that are written, in file order. [`implied_expectations`](Self::implied_expectations) has the others.
    pub expect: Vec<Expectation>,
    /// The length of the windows of `worst_wait_p99` and `worst_latency_p99`.
    pub percentile_window: Span,
    /// Limits on what an explorer adds.
    pub explore: Explore,
    /// The memory that a run needs at t=0.
    pub footprint: Footprint,
    /// The providers' keys that were written and that a run ignores.
    pub(crate) ignored: Ignored,
    /// Whether `timing.startup` was written.
    pub(crate) gives_startup: bool,
    /// Whether `timing.warm_startup` was written.
    pub(crate) gives_warm_startup: bool,
    /// Whether `group.desired_capacity` was written.
    pub(crate) gives_desired_capacity: bool,
}

impl Scenario {
    /// Whether its `timing.startup` is only the default. A run then shortens it to what the health checks allow.
    pub fn startup_is_assumed(&self) -> bool {
        !self.gives_startup && self.timing.startup.as_fixed() == Some(Timing::ASSUMED_STARTUP)
    }

    /// Whether its `timing.warm_startup` is only the default of the `typical` preset.
    pub fn warm_startup_is_assumed(&self) -> bool {
        !self.gives_warm_startup && self.timing.preset == Preset::Typical
    }

    /// The desired capacity that the group's template states, for an `update-stack` that does not say.
    pub fn configured_capacity(&self) -> ConfiguredCapacity {
        ConfiguredCapacity(self.gives_desired_capacity.then_some(self.group.desired_capacity))
    }

    /// The entry of `[[versions]]` for instances of this template or configuration, if there is one.
    pub fn version_of(&self, source: &LaunchSource) -> Option<&AppVersion> {
        self.versions.iter().find(|version| version.describes(source))
    }

    /// The shortest that its health checks, at the start or after an action, cut an assumed startup to. There is none if
    /// the startup is given, or if they always allow all of it.
    pub fn shortened_startup(&self) -> Option<Span> {
        let balancer = self.load_balancer.as_ref().filter(|_| self.startup_is_assumed())?;
        let allowed =
            self.groups().into_iter().filter_map(|group| startup_allowed(&group, Some(balancer), &self.timing));
        allowed.min().filter(|allowed| *allowed < Timing::ASSUMED_STARTUP)
    }

    /// The policies' alarms, and then the others.
    pub fn all_alarms(&self) -> impl Iterator<Item = &Alarm> {
        self.scaling_policies.iter().flat_map(|policy| policy.alarms()).chain(&self.alarms)
    }

    /// What runs containers on its instances, if anything does.
    pub fn orchestrator(&self) -> Option<Orchestrator<'_>> {
        Orchestrator::of(self.kubernetes.as_deref(), self.ecs.as_deref())
    }

    /// What its orchestrator calls things.
    pub fn words(&self) -> Words {
        self.orchestrator().map(Orchestrator::words).unwrap_or_default()
    }

    /// Its Kubernetes apps or its ECS services.
    pub fn apps(&self) -> impl Iterator<Item = AnyApp<'_>> + Clone {
        self.orchestrator().into_iter().flat_map(Orchestrator::apps)
    }

    /// Whether it has any app or service.
    pub fn has_apps(&self) -> bool {
        self.apps().next().is_some()
    }

    /// The app on whose replicas a workload runs, unless it runs on the instances themselves.
    pub fn app_serving(&self, workload: &Name) -> Option<AnyApp<'_>> {
        let name = self.workloads.iter().find(|it| it.name == *workload)?.served_by.as_ref()?;
        self.apps().find(|app| app.name() == name)
    }

    /// Every metric that one of its workloads or apps has, one after another.
    pub fn named_metrics(&self) -> impl Iterator<Item = MetricKey> {
        let of_work =
            self.workloads.iter().flat_map(|it| Metric::all_for(it.kind).map(|metric| metric.of(it.name.clone())));
        of_work.chain(self.apps().flat_map(|app| Metric::OF_APPS.map(|metric| metric.of(app.name().clone()))))
    }

    /// How each workload's trace or file of arrivals was read.
    pub fn traces(&self) -> impl Iterator<Item = &TraceSummary> {
        self.workloads.iter().filter_map(|workload| workload.trace.as_ref())
    }

    /// The group's settings at t=0, then as each action that changes them would leave them, in time order. Only the
    /// first has its `launch_history`, since a copy in each would take memory in the square of the number of updates.
    pub fn groups(&self) -> Vec<Group> {
        let (mut groups, mut actions) = (vec![self.group.clone()], Vec::from_iter(&self.actions));
        actions.sort_by_key(|action| action.at);
        for action in actions {
            let keys = match &action.command {
                Command::UpdateAutoScalingGroup(keys) => keys,
                Command::StartInstanceRefresh { desired_configuration: Some(desired), .. } => &desired.keys(),
                Command::UpdateStack(update) => &update.keys(),
                Command::UpdateNodegroupVersion { launch_template: Some(template), .. } => {
                    &GroupKeys { launch_template: Some(Some(template.clone())), ..GroupKeys::default() }
                }
                _ => continue,
            };
            groups.push(Group { launch_history: Vec::new(), ..groups[groups.len() - 1].updated(keys) });
        }
        groups
    }

    /// How many instances it lists outside the warm pool.
    pub fn listed_outside_pool(&self) -> u32 {
        self.instances.iter().filter(|instance| !instance.state.is_pooled()).count() as u32
    }

    /// Whether a workload's workers terminate their own instances when they are idle.
    pub fn has_workers_that_quit(&self) -> bool {
        self.workloads.iter().any(|workload| workload.worker.terminates_when_idle_for.is_some())
    }

    /// The actions that come before the end of `duration`, in file order.
    pub fn actions_that_run(&self) -> impl Iterator<Item = &Action> {
        self.actions.iter().filter(|action| self.duration.is_none_or(|duration| action.at.elapsed() < duration))
    }

    /// The commands of the actions that run.
    pub fn commands(&self) -> impl Iterator<Item = &Command> {
        self.actions_that_run().map(|action| &action.command)
    }

    /// The keys of each `update-stack` that runs.
    pub fn stack_updates(&self) -> impl Iterator<Item = &UpdateStack> {
        self.commands()
            .filter_map(|command| if let Command::UpdateStack(update) = command { Some(&**update) } else { None })
    }

    /// Whether a dotted key, as `--set` takes it, is one of the scenario's that is read but not modelled.
    pub fn ignores(&self, key: &str) -> bool {
        let is_ignored = |step: &&str| self.ignored.contains_key(step);
        let is_unmodelled = |entry: &str| {
            let named = self.scaling_policies.iter().find(|policy| policy.name.as_str() == entry);
            let policy = named.or_else(|| self.scaling_policies.get(entry.parse::<usize>().ok()?));
            self.provider == Provider::Alibaba
                && policy.is_some_and(|policy| matches!(policy.rule, ScalingRule::Predictive(_)))
        };
        match &Vec::from_iter(key.split('.'))[..] {
            ["scaling_policies", entry, ..] if is_unmodelled(entry) => true,
            // After the name of a list comes that of an entry, which is the user's own word.
            ["group" | "load_balancer", steps @ ..] | [_, _, steps @ ..] => steps.iter().any(is_ignored),
            _ => false,
        }
    }

    /// Says that it is to be served, so that no finding takes its tags or its hooks' targets to be without effect.
    pub fn mark_served(&mut self) {
        self.ignored.retain(|_, handling| *handling != KeyHandling::Served);
    }

    /// Whether the group has a custom termination policy, at the start or by an update.
    pub fn has_custom_policy(&self) -> bool {
        self.groups().iter().any(Group::has_custom_policy)
    }
}

impl FromStr for Scenario {
    type Err = Invalid;

    fn from_str(toml: &str) -> Result<Self, Invalid> {
        Document::parse("scenario", toml)?.scenario()
    }
}
