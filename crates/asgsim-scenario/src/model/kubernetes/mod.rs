//! The `[kubernetes]` table: the pods on the group's instances, and what drains them.

mod app;
mod autoscaler;
mod budget;
mod node_group;
mod termination_handler;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::app::{App, AppKind, PodManagementPolicy, PodReplacementPolicy, ZoneSpread};
pub use self::autoscaler::ClusterAutoscaler;
pub use self::budget::{DisruptionBudget, PodCount, UnhealthyPodEvictionPolicy};
pub use self::node_group::{ManagedNodeGroup, UpdateConfig, UpdateStrategy};
pub use self::termination_handler::{NodeTerminationHandler, TerminationHandlerMode};
use crate::{Allocatable, Group, Hook, Name, Transition};

/// The part of a Kubernetes cluster that runs on the group. Each instance is a node.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[non_exhaustive]
pub struct Kubernetes {
    /// The resources of each node, unless its instance type has its own `allocatable`. Default: no limit.
    pub allocatable: Allocatable,
    /// The Deployments, StatefulSets, DaemonSets, Jobs and bare pods.
    pub apps: Vec<App>,
    /// The PodDisruptionBudgets, which limit evictions.
    pub pod_disruption_budgets: Vec<DisruptionBudget>,
    /// AWS only. Give this table if aws-node-termination-handler is installed.
    pub node_termination_handler: Option<NodeTerminationHandler>,
    /// AWS only. Give this table if the group belongs to an EKS managed node group.
    pub managed_node_group: Option<ManagedNodeGroup>,
    /// Give this table if Cluster Autoscaler scales the group.
    pub cluster_autoscaler: Option<ClusterAutoscaler>,
}

impl Kubernetes {
    /// What a node of this instance type has room for.
    pub fn allocatable_of(&self, group: &Group, instance_type: Option<&Name>) -> Allocatable {
        let own = group.listed_type(instance_type).and_then(|listed| listed.allocatable);
        own.unwrap_or_default().or(self.allocatable)
    }

    /// Whether EKS or the termination handler completes this hook.
    pub fn completes(&self, hook: &Hook) -> bool {
        self.eks_completes(hook) || self.termination_handler_completes(hook)
    }

    /// Whether this is the hook of a managed node group.
    pub fn eks_completes(&self, hook: &Hook) -> bool {
        self.managed_node_group.is_some()
            && hook.transition == Transition::Terminating
            && hook.name == ManagedNodeGroup::HOOK
    }

    /// In queue mode, the termination handler serves each terminating hook that nothing else does.
    pub fn termination_handler_completes(&self, hook: &Hook) -> bool {
        self.node_termination_handler.as_ref().is_some_and(|handler| handler.mode == TerminationHandlerMode::Queue)
            && hook.transition == Transition::Terminating
            && hook.handler.is_none()
            && !self.eks_completes(hook)
    }
}
