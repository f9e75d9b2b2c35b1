//! What a timeline tells of a rollout, whoever carries it out.

use asgsim_engine::event::{RefreshFailure, RolloutChange, RolloutKind, RolloutStatus, SignalPhase};
use asgsim_scenario::{UpdateMethod, UpdateStack};

use crate::story::importance::Importance;

/// Something that happened in a rollout, apart from when and to which instance.
#[derive(Clone, Debug, PartialEq)]
pub enum RolloutHappening {
    /// It changed its status.
    StatusChange(Box<StatusChange>),
    /// An instance refresh reached the checkpoint at this percentage.
    Checkpoint(u32),
    /// A rolling update raised the sizes, to keep so many in service.
    Raised(u32),
    /// A rolling update began a round.
    Rounds(Rounds),
    /// An instance signalled, or was given up on.
    Signal(SignalPhase),
    /// A replacing update put another group in the place of an instance's own.
    Superseded,
    /// Its rollback set about deleting the new group, which the instance is in.
    Discarded,
    /// Its rollback kept the old group, which the instance is in.
    Restored,
    /// An instance's scale-in protection keeps CloudFormation from deleting its group.
    BlocksDeletion,
    /// Terraform has destroyed the old group, and only now creates the new one.
    Recreated,
    /// The duration ended while a rollout of this kind had this status.
    Unfinished(RolloutKind, RolloutStatus),
}

/// A rollout's change of status, and what explains it.
#[derive(Clone, Debug, PartialEq)]
pub struct StatusChange {
    pub change: RolloutChange,
    /// The least and the most healthy percentage of an instance refresh.
    pub band: Option<(u32, u32)>,
    /// What made an instance refresh fail or turn back.
    pub failure: Option<Box<RefreshFailure>>,
    /// The keys of a stack update.
    pub stack: Option<UpdateStack>,
    /// How many signals a stack update has received.
    pub signals: u64,
}

/// Rounds of a rolling update that follow each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rounds {
    /// The number of the first. A rollback counts from 1 again.
    pub first: u32,
    pub last: u32,
    pub is_rollback: bool,
    /// How many instances they terminate together.
    pub terminates: u32,
    /// How many of those they replace.
    pub replaces: u32,
    /// The most that one of them terminates.
    pub largest: u32,
}

impl StatusChange {
    /// How it treats the running instances, if it is a stack update.
    pub fn method(&self) -> Option<UpdateMethod<'_>> {
        self.stack.as_ref().map(UpdateStack::method)
    }

    /// Whether the rollout failed or began to roll back.
    pub fn is_setback(&self) -> bool {
        use RolloutStatus::*;
        matches!(self.change.to, Failed | RollbackInProgress | RollbackFailed)
    }
}

impl RolloutHappening {
    /// Any status of a refresh can be a call's doing. Other rollouts are only started by one.
    pub(in crate::story) fn is_effect_of_call(&self) -> bool {
        let Self::StatusChange(news) = self else { return false };
        news.change.kind == RolloutKind::InstanceRefresh || news.change.to == RolloutStatus::InProgress
    }

    pub(in crate::story) fn importance(&self) -> Importance {
        use Importance::*;
        match self {
            Self::StatusChange(news) if news.is_setback() || news.change.to == RolloutStatus::RollbackSuccessful => {
                Essential
            }
            Self::Signal(SignalPhase::Missed) | Self::BlocksDeletion | Self::Unfinished(..) => Essential,
            Self::StatusChange(_) | Self::Checkpoint(_) | Self::Raised(_) | Self::Rounds(_) | Self::Recreated => {
                Milestone
            }
            Self::Superseded | Self::Discarded | Self::Restored => Notable,
            Self::Signal(SignalPhase::Received) => Routine,
        }
    }

    pub(in crate::story) fn is_similar_to(&self, other: &Self) -> bool {
        let status = |news: &StatusChange| (news.change.kind, news.change.to);
        matches!((self, other), (Self::StatusChange(one), Self::StatusChange(other)) if status(one) == status(other))
    }

    /// Merges a `later` one into it, if one line can describe both, and says whether it did.
    pub(in crate::story) fn merge(&mut self, later: &Self) -> bool {
        let (Self::Rounds(rounds), Self::Rounds(next)) = (&mut *self, later) else { return self == later };
        let follows = next.first == rounds.last + 1 && next.is_rollback == rounds.is_rollback;
        if follows {
            (rounds.last, rounds.largest) = (next.last, rounds.largest.max(next.largest));
            rounds.terminates += next.terminates;
            rounds.replaces += next.replaces;
        }
        follows
    }
}
