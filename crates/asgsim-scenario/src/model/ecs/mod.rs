//! The `[ecs]` table: the tasks on the group's instances, and what drains them.

mod capacity_provider;
mod service;

use asgsim_kernel::Span;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::capacity_provider::{CapacityProvider, ManagedScaling, Switch};
pub use self::service::{
    ConstraintType, DeploymentConfiguration, LaunchType, PlacementConstraint, PlacementStrategy, SchedulingStrategy,
    Service, StrategyType,
};
use crate::{Allocatable, Group, Hook, Name, Quantity, Transition};

/// The part of an Amazon ECS cluster that runs on the group. Each instance is a container instance. This table is for
/// AWS only.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[non_exhaustive]
pub struct Ecs {
    /// The resources of each instance, unless its type has its own `registered_resources`. Default: no limit.
    pub registered_resources: RegisteredResources,
    /// Whether the agent drains its instance at a Spot interruption notice, as with
    /// `ECS_ENABLE_SPOT_INSTANCE_DRAINING`.
    pub enable_spot_instance_draining: bool,
    /// Whether a drain stops daemon tasks as soon as the other tasks have begun to stop, as some users have seen.
    /// Otherwise daemon tasks stop last.
    pub daemons_stop_early: bool,
    /// The time from a change until the service scheduler starts or stops tasks in response.
    pub scheduler_delay: Span,
    /// The group's capacity provider, if it has one.
    pub capacity_provider: Option<CapacityProvider>,
    /// The services that have tasks on the group.
    pub services: Vec<Service>,
}

impl Ecs {
    /// The most instances that one call of `update-container-instances-state` takes.
    pub const MOST_INSTANCES_A_CALL: usize = 10;
    /// The most tasks that a cluster keeps in PROVISIONING. Managed scaling knows nothing of any others.
    pub const MOST_PROVISIONING: u64 = 500;

    /// What an instance of this type has room for.
    pub fn allocatable_of(&self, group: &Group, instance_type: Option<&Name>) -> Allocatable {
        let own = group.listed_type(instance_type).and_then(|listed| listed.registered_resources);
        Allocatable::from(own.unwrap_or_default()).or(self.registered_resources.into())
    }

    /// Whether the capacity provider drains the instances that the group terminates.
    pub fn manages_draining(&self) -> bool {
        self.capacity_provider.as_ref().is_some_and(|provider| provider.managed_draining.is_enabled())
    }

    /// Whether the capacity provider protects the instances that run a task.
    pub fn manages_protection(&self) -> bool {
        self.capacity_provider.as_ref().is_some_and(|provider| provider.managed_termination_protection.is_enabled())
    }

    /// The capacity provider's managed scaling, if that is on.
    pub fn managed_scaling(&self) -> Option<&ManagedScaling> {
        self.capacity_provider.as_ref()?.managed_scaling.as_ref().filter(|scaling| scaling.status.is_enabled())
    }

    /// Whether an instance is drained at a Spot notice with no help from a handler.
    pub fn drains_at_spot_notice(&self) -> bool {
        self.manages_draining() || self.enable_spot_instance_draining
    }

    /// Whether this is the hook of managed draining, which ECS keeps alive and completes.
    pub fn completes(&self, hook: &Hook) -> bool {
        self.manages_draining() && hook.transition == Transition::Terminating && hook.name == CapacityProvider::HOOK
    }
}

/// The resources that an ECS container instance has for tasks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RegisteredResources {
    /// The instance's CPU units. One vCPU is 1,024 units. Default: no limit.
    pub cpu: Option<u32>,
    /// The instance's memory in MiB. The agent registers somewhat less than the instance type has. Default: no limit.
    pub memory: Option<u32>,
    /// The most tasks that the instance's network interfaces allow. Default: no limit.
    pub tasks: Option<u32>,
}

impl From<RegisteredResources> for Allocatable {
    fn from(RegisteredResources { cpu, memory, tasks }: RegisteredResources) -> Self {
        Self { cpu: cpu.map(Quantity::whole), memory: memory.map(Quantity::mebibytes), pods: tasks }
    }
}

keyword_enum! {
    /// Whether a container instance takes tasks.
    pub enum ContainerInstanceStatus {
        Active = "ACTIVE",
        /// It takes none, and those of services are moved off it.
        Draining = "DRAINING",
    }
}
