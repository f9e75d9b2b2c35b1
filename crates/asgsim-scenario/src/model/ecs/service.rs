//! The `[[ecs.services]]` list.

use asgsim_kernel::{Distribution, Span};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{InstanceId, Name, Preference, Quantity, Requests};

/// An ECS service, with what its task definition and its target group say of its tasks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Service {
    /// Its name.
    pub name: Name,
    /// Whether it keeps a number of tasks, or one on each instance. Default: REPLICA.
    #[serde(default)]
    pub scheduling_strategy: SchedulingStrategy,
    /// How many tasks it keeps. Default: 1.
    pub desired_count: Option<u32>,
    /// The CPU units that each task reserves.
    #[serde(default)]
    pub cpu: u32,
    /// The MiB of memory that each task reserves.
    #[serde(default)]
    pub memory: u32,
    /// The fewest healthy tasks and the most tasks that a drain may leave it with.
    #[serde(default)]
    pub deployment_configuration: DeploymentConfiguration,
    /// That of its target group, which a task waits out before SIGTERM. Default: it has no target group.
    pub deregistration_delay: Option<Span>,
    /// From SIGTERM to SIGKILL. Default: 30s.
    #[serde(default = "Service::usual_stop_timeout")]
    pub stop_timeout: Span,
    /// From placement to RUNNING. Until then a task is PENDING, and takes no time to stop. Default: 30s.
    #[serde(default = "Service::usual_running_after")]
    pub running_after: Span,
    /// From placement until a task counts as healthy. Default: 40s more than `running_after`.
    pub ready_after: Option<Distribution>,
    /// From SIGTERM to a task's exit. Default: it exits just in time.
    pub stops_after: Option<Distribution>,
    /// Its starting tasks are placed on these instances in turn. Default: by its placement strategy.
    #[serde(default)]
    pub instances: Vec<InstanceId>,
    /// How many of its `desired_count` are healthy outside the group, and stay so.
    #[serde(default)]
    pub ready_elsewhere: u32,
    /// Which instance a task prefers, the weightiest first. Default: spread over the zones, and then the instances.
    #[serde(default)]
    pub placement_strategy: Vec<PlacementStrategy>,
    /// Which instances a task may go on.
    #[serde(default)]
    pub placement_constraints: Vec<PlacementConstraint>,
    /// With one, its tasks do not use the capacity provider, and so never cause a scale-out.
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

/// A service's floor and ceiling, as percentages of its desired count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct DeploymentConfiguration {
    /// The tasks that must stay healthy, rounded up. From 0 to 100. Default: 100.
    pub minimum_healthy_percent: u32,
    /// The tasks that may exist at once, rounded down. At least 100. Default: 200.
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

/// One entry of a service's placement strategy.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PlacementStrategy {
    /// What it does.
    #[serde(rename = "type")]
    pub kind: StrategyType,
    /// For `spread`: `instanceId`, `host` or `attribute:ecs.availability-zone`. For `binpack`: `cpu` or `memory`.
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

/// A rule that an instance must meet to get a task.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PlacementConstraint {
    /// Which.
    #[serde(rename = "type")]
    pub kind: ConstraintType,
    /// For `memberOf`: the query, which every instance of the group is taken to match.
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
