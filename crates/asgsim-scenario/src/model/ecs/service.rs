//! The `[[ecs.services]]` list.

use asgsim_kernel::{Distribution, Span};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{InstanceId, Name, Preference, Quantity, Requests};

/// An ECS service, together with the settings of its task definition and its target group. A `DAEMON` service does not
/// take `desired_count`, `instances` or `placement_strategy`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Service {
    /// The service's name, which must be unique. Its metrics use the name, as in `min_ready.api`.
    pub name: Name,
    /// A `REPLICA` service maintains `desired_count` tasks. A `DAEMON` service has one task on each ACTIVE instance,
    /// with no desired count and no minimum or maximum percentage.
    #[serde(default)]
    pub scheduling_strategy: SchedulingStrategy,
    /// How many tasks the service maintains. Default: `1`.
    pub desired_count: Option<u32>,
    /// The CPU units that each task reserves.
    #[serde(default)]
    pub cpu: u32,
    /// The memory that each task reserves, in MiB.
    #[serde(default)]
    pub memory: u32,
    /// The limits on the service's tasks during a drain.
    #[serde(default)]
    pub deployment_configuration: DeploymentConfiguration,
    /// The deregistration delay of the service's target group. A task waits for all of it before SIGTERM. Range: 0 to
    /// 1h. Default: no target group.
    pub deregistration_delay: Option<Span>,
    /// The time from SIGTERM to SIGKILL.
    #[serde(default = "Service::usual_stop_timeout")]
    pub stop_timeout: Span,
    /// The time from a task being placed until it is RUNNING. Until then, the task takes no time to stop.
    #[serde(default = "Service::usual_running_after")]
    pub running_after: Span,
    /// The time from a task being placed until it counts as healthy. Default: `running_after` plus 40s, as on ECS for a
    /// task with no health check.
    pub ready_after: Option<Distribution>,
    /// The time from SIGTERM until a task exits. Default: it uses all of `stop_timeout`, and is not killed.
    pub stops_after: Option<Distribution>,
    /// The instances on which the starting tasks are placed, in turn. The tasks must fit there. Default: the placement
    /// strategy places them.
    #[serde(default)]
    pub instances: Vec<InstanceId>,
    /// How many of the `desired_count` tasks run outside the group, and stay healthy throughout.
    #[serde(default)]
    pub ready_elsewhere: u32,
    /// The strategies that choose an instance for a task, the most important first. Range: up to 5. Default: spread by
    /// zone, then by instance.
    #[serde(default)]
    pub placement_strategy: Vec<PlacementStrategy>,
    /// The rules that an instance must meet to get a task.
    #[serde(default)]
    pub placement_constraints: Vec<PlacementConstraint>,
    /// With `EC2`, the service's tasks do not use the capacity provider, and so never cause a scale-out. Default: none.
    pub launch_type: Option<LaunchType>,
}

impl Service {
    /// How long a task that has no health check must be RUNNING before it counts as healthy.
    pub const HEALTHY_AFTER: Span = Span::from_secs(40);
    /// The most entries in a `placement_strategy`.
    pub const MOST_STRATEGIES: usize = 5;

    fn usual_stop_timeout() -> Span {
        Span::from_secs(30)
    }

    fn usual_running_after() -> Span {
        Span::from_secs(30)
    }

    /// A service with every other key at its default.
    pub fn new(name: Name) -> Self {
        Self {
            name,
            scheduling_strategy: SchedulingStrategy::Replica,
            desired_count: None,
            cpu: 0,
            memory: 0,
            deployment_configuration: DeploymentConfiguration::default(),
            deregistration_delay: None,
            stop_timeout: Self::usual_stop_timeout(),
            running_after: Self::usual_running_after(),
            ready_after: None,
            stops_after: None,
            instances: Vec::new(),
            ready_elsewhere: 0,
            placement_strategy: Vec::new(),
            placement_constraints: Vec::new(),
            launch_type: None,
        }
    }

    /// Whether it has one task on each instance.
    pub fn is_daemon(&self) -> bool {
        self.scheduling_strategy == SchedulingStrategy::Daemon
    }

    /// How many tasks it starts with, in the group and outside it. Those of a daemon follow the instances instead.
    pub fn starting_tasks(&self) -> u32 {
        if self.is_daemon() { self.ready_elsewhere } else { self.desired_count.unwrap_or(1) }
    }

    /// What each task reserves. A CPU unit counts as a whole one.
    pub fn requests(&self) -> Requests {
        Requests { cpu: Quantity::whole(self.cpu), memory: Quantity::mebibytes(self.memory) }
    }

    /// Its `ready_after`, or the default.
    pub fn time_to_healthy(&self) -> Distribution {
        self.ready_after.clone().unwrap_or_else(|| (self.running_after + Self::HEALTHY_AFTER).into())
    }

    /// Whether an instance may have only one of its tasks.
    pub fn needs_distinct_instances(&self) -> bool {
        self.placement_constraints.iter().any(|constraint| constraint.kind == ConstraintType::DistinctInstance)
    }

    /// What its placement strategy comes to, the weightiest first. Whatever ties after these is drawn.
    pub fn preferences(&self) -> Vec<Preference> {
        if self.placement_strategy.is_empty() {
            return vec![Preference::FewestInZone, Preference::FewestOnNode];
        }
        let decided = self.placement_strategy.iter().take_while(|strategy| strategy.kind != StrategyType::Random);
        decided.filter_map(PlacementStrategy::preference).collect()
    }
}

keyword_enum! {
    /// How many tasks a service keeps.
    #[derive(Default)]
    pub enum SchedulingStrategy {
        /// Its `desired_count`.
        #[default]
        Replica = "REPLICA",
        /// One on each active instance. A drain stops it last, and does not replace it.
        Daemon = "DAEMON",
    }
}

keyword_enum! {
    /// Where a service that uses no capacity provider runs its tasks.
    pub enum LaunchType {
        Ec2 = "EC2",
    }
}

/// The limits on a service's tasks during a drain, as percentages of its desired count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct DeploymentConfiguration {
    /// The percentage that must stay healthy, rounded up to whole tasks. Range: 0 to 100.
    pub minimum_healthy_percent: u32,
    /// The percentage that may exist at once, rounded down to whole tasks. Range: at least 100.
    pub maximum_percent: u32,
}

impl Default for DeploymentConfiguration {
    fn default() -> Self {
        Self { minimum_healthy_percent: 100, maximum_percent: 200 }
    }
}

impl DeploymentConfiguration {
    /// The fewest healthy tasks that a drain may leave.
    pub fn floor(self, desired_count: u32) -> u32 {
        (u64::from(desired_count) * u64::from(self.minimum_healthy_percent))
            .div_ceil(100)
            .try_into()
            .unwrap_or(u32::MAX)
    }

    /// The most tasks that there may be at once.
    pub fn ceiling(self, desired_count: u32) -> u32 {
        (u64::from(desired_count) * u64::from(self.maximum_percent) / 100).try_into().unwrap_or(u32::MAX)
    }

    /// Whether a drain can neither stop a task nor start one, and so never moves.
    pub fn blocks_drains(self, desired_count: u32) -> bool {
        desired_count > 0 && self.floor(desired_count) >= self.ceiling(desired_count)
    }
}

/// One of a service's placement strategies, such as `{ type = "binpack", field = "memory" }`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PlacementStrategy {
    /// `spread` prefers the instance or zone with the fewest of the service's tasks. `binpack` prefers the instance
    /// with the least CPU or memory left. `random` chooses at random.
    #[serde(rename = "type")]
    pub kind: StrategyType,
    /// For `spread`, give `instanceId`, `host` or `attribute:ecs.availability-zone`. For `binpack`, give `cpu` or
    /// `memory`. Required, except for `random`.
    pub field: Option<String>,
}

impl PlacementStrategy {
    /// What it prefers, unless it is `random` or its field is none that is modelled.
    pub fn preference(&self) -> Option<Preference> {
        match (self.kind, self.field.as_ref()?.trim().to_ascii_lowercase().as_str()) {
            (StrategyType::Spread, "instanceid" | "host") => Some(Preference::FewestOnNode),
            (StrategyType::Spread, "attribute:ecs.availability-zone") => Some(Preference::FewestInZone),
            (StrategyType::Binpack, "cpu") => Some(Preference::LeastCpuLeft),
            (StrategyType::Binpack, "memory") => Some(Preference::LeastMemoryLeft),
            _ => None,
        }
    }
}

keyword_enum! {
    /// A way to choose among the instances that a task fits on.
    pub enum StrategyType {
        Spread = "spread",
        Binpack = "binpack",
        Random = "random",
    }
}

/// A rule that an instance must meet to get one of a service's tasks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PlacementConstraint {
    /// `distinctInstance` allows only one of the service's tasks on each instance, as a fixed host port does.
    #[serde(rename = "type")]
    pub kind: ConstraintType,
    /// The query of a `memberOf` constraint. asgsim assumes that every instance of the group matches it. Default: none.
    pub expression: Option<String>,
}

keyword_enum! {
    /// A kind of placement constraint.
    pub enum ConstraintType {
        /// An instance has at most one of the service's tasks.
        DistinctInstance = "distinctInstance",
        MemberOf = "memberOf",
    }
}
