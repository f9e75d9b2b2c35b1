//! One scaling activity, and what it means.

use asgsim_scenario::{InstanceId, Name, Span, Transition, Zone};
use jiff::Timestamp;

use crate::between;
use crate::wording::{Cause, Description, Purpose, Reason, Sentence};

/// Something that a group did, or tried to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Activity {
    /// Its `ActivityId`, if the file kept it.
    pub id: Option<String>,
    /// Whose it is, if the file kept that.
    pub group: Option<Name>,
    /// What was done.
    pub description: Description,
    /// Why.
    pub cause: Cause,
    /// When it began.
    pub start: Timestamp,
    /// When it ended, if it has and the file says. It is never before `start`.
    pub end: Option<Timestamp>,
    /// How it stands.
    pub status: Status,
    /// Why it failed or was cancelled.
    pub message: Option<String>,
    /// The instance's zone, or the one that a failed launch tried.
    pub zone: Option<Zone>,
}

/// How an activity stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    /// It ended well.
    Successful,
    /// EC2 refused it.
    Failed,
    /// It was given up, as an abandoned launch or a blocked scale-in is.
    Cancelled,
    /// It has not ended. Any other `StatusCode` means that, known or not.
    Open(String),
}

/// A hook's notice, which alone tells when a wait began.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Notice {
    /// When it was sent.
    pub at: Timestamp,
    /// Whose it is.
    pub group: Name,
    /// The instance that waits.
    pub instance: InstanceId,
    /// The hook.
    pub hook: Name,
    /// The kind of hook.
    pub transition: Transition,
}

/// What an activity does to the group's instances. The warm pool is no part of the group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// An instance is launched, or taken from the warm pool.
    Launch,
    /// An instance is terminated, or returned to the warm pool.
    Terminate,
    /// An instance goes to Standby.
    EnterStandby,
    /// An instance comes back from Standby.
    ExitStandby,
    /// A running machine joins.
    Attach,
    /// An instance leaves, and runs on.
    Detach,
}

impl Effect {
    /// Whether the instance counts toward the capacity afterwards.
    pub fn adds(self) -> bool {
        matches!(self, Self::Launch | Self::ExitStandby | Self::Attach)
    }
}

/// Why an activity began, by the first sentence of its cause that gives a reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Why<'a> {
    /// The actual capacity differed from the desired one.
    Capacity,
    /// A call named the instance.
    Request,
    /// The zones were uneven.
    Zones,
    /// It is a launch for this purpose.
    Launched(&'a Purpose),
    /// It is a termination for this reason.
    TakenOut(&'a Reason),
    /// The cause is missing, or its words are not known.
    Unknown,
}

/// The group's decision to change its actual capacity, for a whole batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resize {
    /// The actual capacity before.
    pub from: u32,
    /// The actual capacity after.
    pub to: u32,
}

impl Activity {
    /// The instance that joins or leaves the capacity, and how.
    pub fn effect(&self) -> Option<(&InstanceId, Effect)> {
        let effect = match self.description {
            // A launch that EC2 refused can have been given an id.
            Description::Launch { .. } | Description::LaunchFromPool { .. } if self.status == Status::Failed => {
                return None;
            }
            Description::Launch { .. } | Description::LaunchFromPool { .. } => Effect::Launch,
            Description::Terminate { .. } | Description::Draining { .. } | Description::ReturnToPool { .. } => {
                Effect::Terminate
            }
            Description::EnterStandby { .. } => Effect::EnterStandby,
            Description::ExitStandby { .. } => Effect::ExitStandby,
            Description::Attach { .. } => Effect::Attach,
            Description::Detach { .. } => Effect::Detach,
            _ => return None,
        };
        Some((self.description.instance()?, effect))
    }

    /// The instance, if the activity has this effect.
    pub fn instance_if(&self, wanted: Effect) -> Option<&InstanceId> {
        self.effect().filter(|(_, effect)| *effect == wanted).map(|(instance, _)| instance)
    }

    /// Why it began.
    pub fn why(&self) -> Why<'_> {
        let why = self.cause.sentences().find_map(|sentence| match sentence {
            Sentence::Started { .. } | Sentence::Shrinking { .. } | Sentence::Equilibrium => Some(Why::Capacity),
            Sentence::Moved { .. }
            | Sentence::MovedAndShrunk { .. }
            | Sentence::MovedAndGrown { .. }
            | Sentence::Added { .. } => Some(Why::Request),
            Sentence::UnevenZones { .. } | Sentence::Rebalanced { .. } => Some(Why::Zones),
            Sentence::Launched { purpose } => Some(Why::Launched(purpose)),
            Sentence::TakenOut { reason } | Sentence::NamedTakenOut { reason, .. } => Some(Why::TakenOut(reason)),
            // Words that are not known may be the real reason for what reads as a scale-in after them.
            Sentence::Unknown { .. } if !self.has_trigger() => Some(Why::Unknown),
            _ => None,
        });
        why.unwrap_or(Why::Unknown)
    }

    fn has_trigger(&self) -> bool {
        self.cause.sentences().any(|sentence| matches!(sentence, Sentence::Desired { .. }))
    }

    /// Whether it is the termination of an instance that a scale-in chose.
    pub fn is_scale_in(&self) -> bool {
        self.instance_if(Effect::Terminate).is_some() && self.why() == Why::Capacity
    }

    /// Whether the call behind it lowered the desired capacity, so that nothing replaces its instance.
    pub fn lowers_desired(&self) -> bool {
        self.cause.sentences().any(|sentence| matches!(sentence, Sentence::MovedAndShrunk { .. }))
    }

    /// Whether it is a launch that EC2 refused.
    pub fn is_failed_launch(&self) -> bool {
        use Description::{FailedLaunch, Launch, LaunchFromPool, LaunchIntoPool};
        self.status == Status::Failed
            && matches!(self.description, FailedLaunch | Launch { .. } | LaunchFromPool { .. } | LaunchIntoPool { .. })
    }

    /// Whether it is a scale-in that could remove nobody.
    pub fn is_blocked_scale_in(&self) -> bool {
        matches!(self.description, Description::AllProtected | Description::NoneReturned)
    }

    /// The sizes of its batch, if its cause gives them for the group, and not for the warm pool.
    pub fn resize(&self) -> Option<Resize> {
        self.effect()?;
        self.cause.sentences().find_map(|sentence| match *sentence {
            Sentence::Started { from, to } | Sentence::Shrinking { from, to } => Some(Resize { from, to }),
            _ => None,
        })
    }

    /// The second at which the group decided on it, if its cause says.
    pub fn decided(&self) -> Option<Timestamp> {
        use Sentence::{Desired, PoolResized, Rebalanced, Unknown};
        let mut statements = self.cause.statements().iter();
        let is_earlier =
            |it: &Sentence| matches!(it, Desired { .. } | PoolResized { .. } | Rebalanced { .. } | Unknown { .. });
        statements.find(|statement| !is_earlier(&statement.sentence))?.at
    }

    /// How long it took, if it ended well and the file says when.
    pub fn length(&self) -> Option<Span> {
        self.end.filter(|_| self.status == Status::Successful).map(|end| between(self.start, end))
    }

    /// What it says in words that are not known: its description, its sentences and its status.
    pub fn unknown_words(&self) -> impl Iterator<Item = String> {
        let description = matches!(self.description, Description::Unknown { .. }).then(|| self.description.to_string());
        let sentences = self.cause.sentences().filter(|sentence| !sentence.is_known()).map(ToString::to_string);
        let status = match &self.status {
            Status::Open(code) if !Status::OPEN.contains(&code.as_str()) => Some(format!("StatusCode {code}")),
            _ => None,
        };
        description.into_iter().chain(sentences).chain(status)
    }
}

impl Status {
    /// The codes of an open activity that AWS documents, or that were seen.
    pub(crate) const OPEN: &[&str] = &[
        "InPlaceUpdateInProgress",
        "InProgress",
        "MidLifecycleAction",
        "MidTerminatingLifecycleAction",
        "PendingSpotBidPlacement",
        "PreInService",
        "WaitingForConnectionDraining",
        "WaitingForELBConnectionDraining",
        "WaitingForInPlaceUpdateToFinalize",
        "WaitingForInPlaceUpdateToStart",
        "WaitingForInstanceId",
        "WaitingForInstanceWarmup",
        "WaitingForSpotInstanceId",
        "WaitingForSpotInstanceRequestId",
    ];

    /// The status that a `StatusCode` names.
    pub fn read(code: &str) -> Self {
        match code.trim() {
            "Successful" => Self::Successful,
            "Failed" => Self::Failed,
            "Cancelled" => Self::Cancelled,
            other => Self::Open(other.into()),
        }
    }

    /// Its `StatusCode`.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Successful => "Successful",
            Self::Failed => "Failed",
            Self::Cancelled => "Cancelled",
            Self::Open(code) => code,
        }
    }

    /// Whether the activity has not ended.
    pub fn is_open(&self) -> bool {
        matches!(self, Self::Open(_))
    }
}
