//! What a timeline tells of a cluster. One line can stand for any number of apps, so that a large cluster adds no lines.

use std::collections::BTreeSet;

use asgsim_engine::event::{DrainPhase, Drainer, Hold, HoldReason};
use asgsim_scenario::Name;

use super::{Drain, Kills, Scope};
use crate::story::importance::Importance;

/// Something that happened in the cluster, apart from when and on which node.
#[derive(Clone, Debug, PartialEq)]
pub enum ClusterHappening {
    /// A drain began, other than as a retry of the termination handler's.
    DrainBegan(Drainer),
    /// A drain ended. Where it stands for several, this is the longest.
    DrainEnded(Box<Drain>),
    /// The control plane noticed that the machine of a node that had not been drained is down.
    NodeLost,
    /// Replicas other than a daemon's were cut off.
    Killed(Kills),
    /// These Jobs failed.
    JobFailed(BTreeSet<Name>),
    /// These apps were left with no replica ready, or these budgets or services with fewer than they need.
    Short(Scope, BTreeSet<Name>),
    /// That was over.
    Recovered(Scope, BTreeSet<Name>),
}

impl ClusterHappening {
    /// Whether a replica was killed, or a drain did not succeed.
    pub fn is_trouble(&self) -> bool {
        matches!(self, Self::Killed(_)) || matches!(self, Self::DrainEnded(drain) if drain.is_trouble())
    }

    /// Whether it is one more failure of a drain whose first failure has been told.
    pub fn is_failed_retry(&self) -> bool {
        matches!(self, Self::DrainEnded(drain) if drain.attempts > 1 && !drain.has_succeeded())
    }

    /// Whether it is about the instance that its event names, and not about whole apps.
    pub(in crate::story) fn is_of_node(&self) -> bool {
        matches!(self, Self::DrainBegan(_) | Self::DrainEnded(_) | Self::NodeLost | Self::Killed(_))
    }

    pub(in crate::story) fn is_effect_of_call(&self) -> bool {
        match self {
            Self::DrainBegan(by) => matches!(by, Drainer::Kubectl | Drainer::EcsCall),
            Self::DrainEnded(drain) => drain.outcome == DrainPhase::Cancelled,
            _ => false,
        }
    }

    pub(in crate::story) fn importance(&self) -> Importance {
        use Importance::*;
        match self {
            Self::DrainBegan(_) => Routine,
            Self::DrainEnded(drain) if drain.is_trouble() => Essential,
            Self::DrainEnded(drain) if drain.hold().is_some_and(|hold| is_surprising(&hold)) => Milestone,
            Self::DrainEnded(_) | Self::Recovered(..) => Notable,
            Self::NodeLost | Self::Killed(_) | Self::JobFailed(_) | Self::Short(..) => Essential,
        }
    }

    /// Merges a `later` one into it, if one line can describe both, and says whether it did.
    pub fn merge(&mut self, later: &Self) -> bool {
        match (self, later) {
            (Self::DrainEnded(drain), Self::DrainEnded(its)) if drain.is_like(its) => {
                if (its.lasted, its.attempts) > (drain.lasted, drain.attempts) {
                    drain.clone_from(its);
                }
            }
            (Self::Killed(kills), Self::Killed(more)) => return kills.merge(more),
            (Self::JobFailed(names), Self::JobFailed(more)) => names.extend(more.iter().cloned()),
            (Self::Short(scope, names), Self::Short(its, more))
            | (Self::Recovered(scope, names), Self::Recovered(its, more))
                if scope == its =>
            {
                names.extend(more.iter().cloned());
            }
            (earlier, _) => return earlier == later,
        }
        true
    }
}

/// With its default percentages every ECS service waits for its replacements to start, so that is no surprise.
fn is_surprising(hold: &Hold) -> bool {
    match hold {
        Hold::Service { reason, .. } => *reason != HoldReason::Starting,
        other => matches!(other, Hold::Budget { .. }),
    }
}
