//! What a cluster and its controllers wait for.

use super::{Priority, Timer};
use crate::event::ReplicaEnd;
use crate::keys::{AppKey, BudgetKey, DrainKey, HookKey, Key, NodeKey, ReplicaKey, ZoneKey};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum KubernetesTimer {
    Cluster(ClusterTimer),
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
    Sigterm,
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

impl KubernetesTimer {
    pub(super) fn priority(self) -> Priority {
        match self {
            Self::Cluster(ClusterTimer::Replica(..)) | Self::Controller(..) => Priority::Closing,
            Self::Drain(_, DrainTimer::Poll) | Self::TerminationHandler(..) | Self::NodeGroupNotified(..) => {
                Priority::Completion
            }
            Self::LostNode(..) | Self::Taint(_) => Priority::Progress,
            Self::Update(UpdateTimer::Terminate(_)) | Self::Autoscaler(AutoscalerTimer::Drain(_)) => Priority::Action,
            Self::Drain(..) | Self::Update(UpdateTimer::Deadline) => Priority::CutOff,
            Self::Cluster(ClusterTimer::Schedule) => Priority::Placement,
            Self::Retry(_) => Priority::Retry,
            Self::Autoscaler(AutoscalerTimer::Scan) => Priority::Alarms,
        }
    }

    /// The instance that it was set for, if it means nothing once that is gone.
    pub(super) fn instance(self) -> Option<Key> {
        match self {
            Self::TerminationHandler(key, _) | Self::NodeGroupNotified(key, _) => Some(key),
            _ => None,
        }
    }
}

impl From<KubernetesTimer> for Timer {
    fn from(timer: KubernetesTimer) -> Self {
        Self::Kubernetes(timer)
    }
}

impl From<ClusterTimer> for Timer {
    fn from(timer: ClusterTimer) -> Self {
        KubernetesTimer::Cluster(timer).into()
    }
}
