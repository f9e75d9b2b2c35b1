//! What the events about replicas, nodes and drains carry.

use asgsim_scenario::{Allocatable, Controller, DeploymentConfiguration, DisruptionBudget, InstanceId, Name, Requests};
use serde::Serialize;

use super::Hold;
use super::words::words;

/// An app or an ECS service, at the start and when the number of replicas that it wants changes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct AppChange {
    /// Which.
    pub app: Name,
    /// What replaces its replicas.
    pub kind: Controller,
    /// How many replicas it wants, in the group and outside it. A Job that has failed still wants those that it lacks.
    pub replicas: u32,
    /// How many of them are Ready outside the group. No `replica` event tells of those.
    pub ready_elsewhere: u32,
    /// What each reserves on its node.
    pub requests: Requests,
    /// What a drain must keep to, if it is an ECS service and no daemon.
    #[serde(flatten)]
    pub bounds: Option<ServiceBounds>,
    /// The workloads that run on its replicas.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub serves: Vec<Name>,
    /// Whether it is a Job that has failed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub failed: bool,
}

/// An ECS service's floor and ceiling, at its present desired count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct ServiceBounds {
    /// The percentages that they come from.
    pub deployment_configuration: DeploymentConfiguration,
    /// The fewest healthy tasks that a drain may leave.
    pub floor: u32,
    /// The most tasks that there may be, those that are stopping included.
    pub ceiling: u32,
}

/// A datapoint of an ECS capacity provider's metric, CapacityProviderReservation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Reservation {
    /// Its value: `needed` as a percentage of `running`, but 200 from zero, and the target while nothing can be done.
    pub percent: f64,
    /// The instances that run a task other than a daemon's or, if tasks wait, `running` and those that they ask for.
    pub needed: u64,
    /// The instances that are Pending or in service.
    pub running: u64,
    /// The desired capacity that would put it at the target, before any limit on the group's size or on a scale-in.
    pub asks_for: u64,
    /// The tasks and jobs that wait for an instance, and ask for one.
    pub waiting: u64,
    /// The tasks that wait in vain, since the group's smallest type has no room for one.
    pub too_large: u64,
}

/// A disruption budget, at the start and when the number of healthy replicas that it needs changes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct BudgetChange {
    /// Its settings.
    #[serde(flatten)]
    pub budget: DisruptionBudget,
    /// How many replicas of its apps must be healthy.
    pub needed: u32,
}

/// A replica's move to a state.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ReplicaChange {
    /// Its app.
    pub app: Name,
    /// Its name. A StatefulSet uses a name again once the replica that had it is gone.
    pub replica: Name,
    /// The instance that it is on, unless it has never started.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance: Option<InstanceId>,
    /// The state that it was in, unless it is new.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<ReplicaState>,
    /// The state that it is in now.
    pub to: ReplicaState,
    /// Why, if it is Terminating.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<StopCause>,
    /// What ended it, if it is Gone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<ReplicaEnd>,
}

impl ReplicaChange {
    /// Whether it was cut off as it ran. One that never started has lost nothing.
    pub fn is_kill(&self) -> bool {
        matches!(self.by, Some(ReplicaEnd::Grace | ReplicaEnd::Machine)) && self.instance.is_some()
    }

    /// Whether a drain has made it terminate.
    pub fn is_eviction(&self) -> bool {
        matches!(self.cause, Some(StopCause::Eviction | StopCause::Deletion))
    }
}

/// A step in the drain of a node.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct DrainChange {
    /// The node's instance.
    pub instance: InstanceId,
    /// Who drains it.
    pub by: Drainer,
    /// What happened.
    pub phase: DrainPhase,
    /// Once it has ended, what took the most of its time or made it fail, if anything did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held_by: Option<Hold>,
}

/// A change to a node.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct NodeChange {
    /// Its instance. A node is lost some time after its machine is down, so the instance may be gone.
    pub instance: InstanceId,
    /// What happened to it.
    pub to: NodeState,
    /// What it has room for, when it joins the cluster.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allocatable: Option<Allocatable>,
}

words! {
    /// What a replica is really doing, whatever the control plane believes.
    pub enum ReplicaState {
        /// It waits for a node.
        Pending = "Pending",
        /// It has a node, and is not Ready.
        Starting = "Starting",
        /// It serves.
        Ready = "Ready",
        /// It has been told to stop.
        Terminating = "Terminating",
        /// It no longer runs.
        Gone = "Gone",
    }

    /// Why a replica was told to stop.
    #[non_exhaustive]
    pub enum StopCause {
        /// A drain evicted it or, on ECS, stopped it.
        Eviction = "eviction",
        /// A drain deleted it, without asking any budget.
        Deletion = "deletion",
        /// Its app wants fewer, or is a Job that has failed.
        ScaleDown = "scale-down",
    }

    /// What ended a replica.
    #[non_exhaustive]
    pub enum ReplicaEnd {
        /// It exited by itself, or had never started.
        Exit = "exit",
        /// Its grace period ran out.
        Grace = "grace",
        /// Its machine went down.
        Machine = "machine",
    }

    /// What happens to a node.
    #[non_exhaustive]
    pub enum NodeState {
        /// It takes new replicas: it has joined the cluster, or been uncordoned.
        Ready = "ready",
        /// It takes no new replicas.
        Cordoned = "cordoned",
        /// The replicas that a drain evicted are gone.
        Drained = "drained",
        /// A drain ended before they were.
        DrainFailed = "drain-failed",
        /// The control plane has noticed that the machine is down, and the node had not been drained.
        Lost = "lost",
    }

    /// Who drains a node.
    #[non_exhaustive]
    pub enum Drainer {
        /// The `drain` action.
        Kubectl = "kubectl",
        /// A hook's handler.
        Handler = "handler",
        /// aws-node-termination-handler.
        TerminationHandler = "node-termination-handler",
        /// EKS, for an instance that the group terminates or that has a Spot notice.
        NodeGroup = "managed-node-group",
        /// EKS, in an update of the node group.
        NodeGroupUpdate = "node-group-update",
        /// Cluster Autoscaler, which finds the node unneeded.
        ClusterAutoscaler = "cluster-autoscaler",
        /// The `update-container-instances-state` action.
        EcsCall = "update-container-instances-state",
        /// An ECS capacity provider, for an instance that the group terminates or that has a Spot notice.
        ManagedDraining = "managed-draining",
        /// The ECS agent, at a Spot notice.
        EcsAgent = "ecs-agent",
    }

    /// A step in a drain.
    #[non_exhaustive]
    pub enum DrainPhase {
        /// It lists the node's replicas, and begins to evict them.
        Started = "started",
        /// They are gone.
        Succeeded = "succeeded",
        /// It ran out of time, or met a refusal that no retry would change.
        Failed = "failed",
        /// Its hook's wait, its machine or its update ended first.
        CutShort = "cut-short",
        /// The run's duration ended first, and its instance was not leaving.
        Unfinished = "unfinished",
        /// Its ECS container instance was made ACTIVE again first.
        Cancelled = "cancelled",
    }
}
