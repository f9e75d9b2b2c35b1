//! What a cluster and its controllers wait for.

use super::{Priority, Timer};
use crate::event::{Drainer, ReplicaEnd};
use crate::keys::{AppKey, BudgetKey, DrainKey, HookKey, Key, NodeKey, ReplicaKey, ZoneKey};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OrchestratorTimer {
    Cluster(ClusterTimer),
    Kubernetes(KubernetesTimer),
    Ecs(EcsTimer),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EcsTimer {
    /// The scheduler starts and stops a service's tasks.
    Schedule(AppKey),
    /// Managed draining hears of its hook's wait.
    HookNotified(Key, HookKey),
    SpotNotified(Key, Drainer),
    Heartbeat(Key, HookKey),
    /// ECS notices that the machine is down.
    Missed(NodeKey),
    /// An instance that is still empty loses its protection.
    Release(Key),
    Scaling(ManagedScalingTimer),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ManagedScalingTimer {
    Datapoint,
    /// The alarms see the oldest datapoint that they have not.
    Alarm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum KubernetesTimer {
    Controller(AppKey, ControllerTimer),
    Drain(DrainKey, DrainTimer),
    /// An eviction that this budget refused, and would now grant, is retried.
    Retry(BudgetKey),
    LostNode(NodeKey, LostNodeTimer),
    /// The next of a zone's unready nodes is tainted.
    Taint(ZoneKey),
    TerminationHandler(Key, TerminationHandlerTimer),
    /// EKS hears of its hook's wait, or else of a Spot notice.
    NodeGroupNotified(Key, Option<HookKey>),
    Update(UpdateTimer),
    Autoscaler(AutoscalerTimer),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ClusterTimer {
    Schedule,
    Replica(ReplicaKey, ReplicaTimer),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ReplicaTimer {
    Ready,
    Sigterm {
        deregisters: bool,
    },
    End(ReplicaEnd),
    /// Requests stop reaching it. It may be gone by then.
    Unrouted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ControllerTimer {
    /// A StatefulSet's pod, which has this ordinal, has been Ready for `min_ready_seconds`.
    Available(ReplicaKey, u32),
    /// A Job's pod has done its work.
    Finished(ReplicaKey),
    BackoffOver,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DrainTimer {
    /// It looks, and finds that it has no pod left to wait for.
    Poll,
    Timeout,
    EvictionTimeout,
}

/// The wait that is over for a node whose machine is down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LostNodeTimer {
    Silence,
    Toleration,
    Collection,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TerminationHandlerTimer {
    /// It hears of this hook's wait, or of another reason to drain.
    Message(Option<HookKey>),
    /// It hears of a reason to cordon.
    Cordon,
    Heartbeat,
    Complete,
    Retry,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UpdateTimer {
    /// A drained node has been left for long enough.
    Terminate(Key),
    Deadline,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AutoscalerTimer {
    Scan,
    Drain(Key),
}

impl OrchestratorTimer {
    pub(super) fn priority(self) -> Priority {
        match self {
            Self::Cluster(ClusterTimer::Replica(..)) => Priority::Closing,
            Self::Cluster(ClusterTimer::Schedule) => Priority::Placement,
            Self::Kubernetes(timer) => timer.priority(),
            Self::Ecs(timer) => timer.priority(),
        }
    }

    /// The instance that it was set for, if it means nothing once that is gone.
    pub(super) fn instance(self) -> Option<Key> {
        match self {
            Self::Kubernetes(
                KubernetesTimer::TerminationHandler(key, _) | KubernetesTimer::NodeGroupNotified(key, _),
            )
            | Self::Ecs(
                EcsTimer::HookNotified(key, _)
                | EcsTimer::SpotNotified(key, _)
                | EcsTimer::Heartbeat(key, _)
                | EcsTimer::Release(key),
            ) => Some(key),
            _ => None,
        }
    }

    /// After the run's duration, nothing more is decided about the group.
    pub(super) fn outlasts_duration(self) -> bool {
        !matches!(
            self,
            Self::Kubernetes(KubernetesTimer::Update(_) | KubernetesTimer::Autoscaler(_))
                | Self::Ecs(EcsTimer::Release(_) | EcsTimer::Scaling(_))
        )
    }
}

impl EcsTimer {
    fn priority(self) -> Priority {
        match self {
            Self::HookNotified(..) | Self::SpotNotified(..) | Self::Heartbeat(..) => Priority::Completion,
            Self::Missed(_) => Priority::Progress,
            Self::Schedule(_) => Priority::Reaction,
            Self::Release(_) => Priority::Retry,
            Self::Scaling(_) => Priority::Alarms,
        }
    }
}

impl KubernetesTimer {
    fn priority(self) -> Priority {
        match self {
            Self::Controller(..) => Priority::Closing,
            Self::Drain(_, DrainTimer::Poll) | Self::TerminationHandler(..) | Self::NodeGroupNotified(..) => {
                Priority::Completion
            }
            Self::LostNode(..) | Self::Taint(_) => Priority::Progress,
            Self::Update(UpdateTimer::Terminate(_)) | Self::Autoscaler(AutoscalerTimer::Drain(_)) => Priority::Action,
            Self::Drain(..) | Self::Update(UpdateTimer::Deadline) => Priority::CutOff,
            Self::Retry(_) => Priority::Retry,
            Self::Autoscaler(AutoscalerTimer::Scan) => Priority::Alarms,
        }
    }
}

impl From<ClusterTimer> for Timer {
    fn from(timer: ClusterTimer) -> Self {
        Self::Orchestrator(OrchestratorTimer::Cluster(timer))
    }
}

impl From<KubernetesTimer> for Timer {
    fn from(timer: KubernetesTimer) -> Self {
        Self::Orchestrator(OrchestratorTimer::Kubernetes(timer))
    }
}

impl From<EcsTimer> for Timer {
    fn from(timer: EcsTimer) -> Self {
        Self::Orchestrator(OrchestratorTimer::Ecs(timer))
    }
}
