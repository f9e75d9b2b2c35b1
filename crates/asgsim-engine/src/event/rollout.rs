//! What is said of a rollout, whoever carries it out.

use asgsim_scenario::{InstanceId, UpdateStack};
use serde::Serialize;

use super::words::words;

/// A rollout's move to a status, or the start of one of its rounds. Its first event is `InProgress`, and no other
/// rollout begins until it [has ended](RolloutStatus::has_ended). One that destroys the old group first is `InProgress`
/// again when it creates the new one.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RolloutChange {
    /// Who carries it out, and how.
    pub kind: RolloutKind,
    /// The status.
    pub to: RolloutStatus,
    /// The share that has been replaced. A rollback counts down.
    pub percentage_complete: u32,
    /// Why it has failed or turned back by itself, if it just has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<RolloutError>,
    /// The node that could not be drained, if that is why.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance: Option<InstanceId>,
    /// The round that a rolling update begins. The status is then the one that it had before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub round: Option<Round>,
    /// The keys of a stack update, on its first event.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub update: Option<Box<UpdateStack>>,
}

impl RolloutChange {
    /// A move to a status, with no error.
    pub fn new(kind: RolloutKind, to: RolloutStatus, percentage_complete: u32) -> Self {
        Self { kind, to, percentage_complete, error: None, instance: None, round: None, update: None }
    }
}

/// One batch of a rolling update.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Round {
    /// How many instances it terminates.
    pub terminates: u32,
    /// How many of those are replaced. The others lower the desired capacity.
    pub replaces: u32,
    /// The most that the update's policy lets a round terminate.
    pub max_batch_size: u32,
}

/// The status of an instance refresh, which is never `CleanupInProgress`.
pub use self::RolloutStatus as RefreshStatus;

words! {
    /// Who carries a rollout out, and how.
    #[non_exhaustive]
    pub enum RolloutKind {
        /// The group replaces its instances within a band.
        InstanceRefresh = "instance-refresh",
        /// EKS drains and replaces a managed node group's nodes.
        NodeGroupUpdate = "node-group-update",
        /// CloudFormation terminates instances in batches.
        RollingUpdate = "rolling-update",
        /// CloudFormation or Terraform replaces the whole group.
        ReplacingUpdate = "replacing-update",
        /// CloudFormation changes what the group launches, and replaces nothing.
        TemplateUpdate = "template-update",
    }

    /// Where a rollout stands. The words are those of an instance refresh.
    #[non_exhaustive]
    pub enum RolloutStatus {
        /// A refresh has been asked for. Only the `refresh` event says so.
        Pending = "Pending",
        /// It is replacing instances, or pausing.
        InProgress = "InProgress",
        /// A refresh has replaced every instance, and waits out its bake time.
        Baking = "Baking",
        /// A refresh waits for launches and terminations in flight.
        Cancelling = "Cancelling",
        /// It is undoing its work.
        RollbackInProgress = "RollbackInProgress",
        /// It has ended well.
        Successful = "Successful",
        /// It has given up, and left what it had replaced.
        Failed = "Failed",
        /// It was cancelled, and left what it had replaced.
        Cancelled = "Cancelled",
        /// It has been undone.
        RollbackSuccessful = "RollbackSuccessful",
        /// It could not be undone.
        RollbackFailed = "RollbackFailed",
        /// A replacing update has its new group, and deletes the old one.
        CleanupInProgress = "CleanupInProgress",
    }

    /// Why a rollout failed. Those of a node group's update are EKS's error codes.
    #[non_exhaustive]
    pub enum RolloutError {
        /// An alarm that a refresh watches went off.
        Alarm = "alarm",
        /// For an hour a refresh could replace nobody.
        Stalled = "stalled",
        /// For an hour a refresh's new instances kept failing.
        NewInstances = "new-instances",
        /// A refresh ran for 14 days.
        Deadline = "deadline",
        /// New nodes were not Ready within 15 minutes.
        NodeCreationFailure = "NodeCreationFailure",
        /// A node still had pods after 15 minutes.
        PodEvictionFailure = "PodEvictionFailure",
        /// Too few new instances signalled in time.
        SignalsMissing = "signals-missing",
        /// Too few new instances were InService in time.
        NotInService = "not-in-service",
        /// Too few new instances were healthy at the load balancer in time.
        TargetsUnhealthy = "targets-unhealthy",
        /// The old group was not empty within Terraform's `timeouts.delete`.
        DeleteTimedOut = "delete-timed-out",
        /// The group's `deletion_protection` kept it from being deleted.
        DeletionProtected = "deletion-protected",
    }

    /// What came of a signal that a stack update waited for.
    pub enum SignalPhase {
        /// The instance's application has started.
        Received = "received",
        /// The wait is over without it.
        Missed = "missed",
    }
}

impl RolloutKind {
    /// Its name in a sentence.
    pub const fn noun(self) -> &'static str {
        match self {
            Self::InstanceRefresh => "instance refresh",
            Self::NodeGroupUpdate => "node group update",
            Self::RollingUpdate => "rolling update",
            Self::ReplacingUpdate => "replacing update",
            Self::TemplateUpdate => "template update",
        }
    }
}

impl RolloutStatus {
    /// Whether the rollout is over, well or not.
    pub const fn has_ended(self) -> bool {
        use RolloutStatus::*;
        matches!(self, Successful | Failed | Cancelled | RollbackSuccessful | RollbackFailed)
    }
}

impl RolloutError {
    /// What happened, as a clause.
    pub const fn reason(self) -> &'static str {
        match self {
            Self::Alarm => "an alarm that it watches went off",
            Self::Stalled => {
                "for an hour it could replace no instance: instances were protected, in Standby or unhealthy, or the \
                 custom policy offered none"
            }
            Self::NewInstances => "new instances kept failing for an hour",
            Self::Deadline => "it ran for 14 days",
            Self::NodeCreationFailure => "new nodes were not Ready within 15 minutes",
            Self::PodEvictionFailure => "a node still had pods after 15 minutes",
            Self::SignalsMissing => "too few new instances signalled in time",
            Self::NotInService => "too few new instances were InService in time",
            Self::TargetsUnhealthy => "too few new instances were healthy at the load balancer in time",
            Self::DeletionProtected => "the group's deletion protection kept it from being deleted",
            Self::DeleteTimedOut => "the old group was not empty within the timeout for deleting it",
        }
    }
}
