//! Everything that the parts wait for, and the order of what is due at one instant.

mod orchestrator;

use asgsim_scenario::Trigger;

pub(crate) use self::orchestrator::*;
use crate::keys::{HookKey, Key, ZoneKey};

/// A timer, under the part that set it and that hears it fire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Timer {
    /// The scenario's action at this index is due.
    Action(usize),
    /// The run's duration is over.
    Stop,
    Instance(Key, InstanceTimer),
    /// The group's reaction time is over, and it does whatever needs doing.
    React,
    /// The wait before a move is over, and the group makes it with no further reaction time.
    DelayOver(DelayedMove),
    /// A stack update has paused, or waited, for as long as it does.
    StackUpdate,
    Scaling(ScalingTimer),
    Actor(ActorTimer),
    Orchestrator(OrchestratorTimer),
    /// It only makes the engine take a step. The group and scaling look at the clock after every step.
    Wake(WakeReason),
}

/// What the group waits before doing. Each has a key in `[timing]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DelayedMove {
    Launch,
    RefreshTermination,
    RebalanceTermination,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InstanceTimer {
    Booted,
    /// A machine that was already running has passed through Pending.
    Rejoined,
    AppStarted,
    AppRecovered,
    WarmupOver(Warmup),
    Probe,
    DeregistrationDelayOver,
    ShutdownGraceOver,
    SpotNoticeOver,
    MaxLifetimeReached,
    /// The notice that follows a rebalance recommendation.
    SpotNoticeDue,
    /// Its machine has stopped or hibernated, for the warm pool.
    Stopped,
    /// The group's health checks mark it Unhealthy.
    FailureDetected,
    StatusCheckRecovered,
    PoweredOff,
    HookTimedOut(HookKey),
}

/// A new instance has three warmups, which can differ in length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Warmup {
    /// Until it is over, a replacement does not count the instance as ready.
    Readiness,
    /// Until it is over, scaling policies treat the instance as new.
    Policies,
    /// Until it is over, the instance is left out of the group's CPU metric.
    Metrics,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WakeReason {
    OutageOver,
    LaunchBackoffOver,
    AskCustomPolicyAgain,
    RebalanceOver,
    CheckpointDelayOver,
    BakeTimeOver,
    RefreshStalled,
    RefreshDeadline,
    ScheduledActionExpires,
    CooldownOver,
    PolicyWarmupOver,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ScalingTimer {
    EvaluateAlarms,
    ScheduledActionsDue,
    /// An hour of a predictive policy begins, or is about to.
    Forecast,
    Scaler,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ActorTimer {
    Handler(Key, HookKey, HandlerTimer),
    Worker(Key, WorkerTimer),
    Fault(FaultTimer),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HandlerTimer {
    Notified(Trigger),
    Done,
    Heartbeat,
    /// It closes a share of the connections, and has this many batches left, this one included.
    CloseConnections(u32),
    GiveUp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WorkerTimer {
    SetProtection(bool),
    TerminateSelf,
}

/// The random fault at `index` strikes again, after so many `strikes` on the same subject.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FaultTimer {
    Instance { key: Key, index: u32, strikes: u32 },
    Zone { zone: ZoneKey, index: u32, strikes: u32 },
}

/// What goes first at one instant. Whatever can save an instance or its work comes before what cuts it off, and the
/// group reacts only once all of that instant's actions are in.
#[derive(Clone, Copy)]
enum Priority {
    /// A connection's closing, and a replica's readiness or exit, precede even the completion that they may allow.
    Closing,
    Completion,
    Progress,
    Stop,
    Action,
    Reaction,
    CutOff,
    /// Replicas are placed once the instant has cordoned all that it will.
    Placement,
    /// An eviction is retried once all that could let it through has happened, and not by a drain that has timed out.
    Retry,
    /// Alarms come last, so that whatever wakes them at an instant does so before they are due.
    Alarms,
}

impl Timer {
    pub fn priority(self) -> u8 {
        use InstanceTimer::*;
        let priority = match self {
            Self::Actor(ActorTimer::Handler(.., HandlerTimer::CloseConnections(_))) => Priority::Closing,
            Self::Actor(ActorTimer::Handler(.., HandlerTimer::GiveUp))
            | Self::StackUpdate
            | Self::Instance(_, HookTimedOut(_) | DeregistrationDelayOver | ShutdownGraceOver | SpotNoticeOver) => {
                Priority::CutOff
            }
            Self::Actor(ActorTimer::Handler(..)) => Priority::Completion,
            Self::Orchestrator(timer) => timer.priority(),
            Self::Stop => Priority::Stop,
            Self::Action(_)
            | Self::Scaling(ScalingTimer::ScheduledActionsDue | ScalingTimer::Forecast)
            | Self::Actor(ActorTimer::Fault(_) | ActorTimer::Worker(_, WorkerTimer::TerminateSelf)) => Priority::Action,
            Self::React | Self::DelayOver(_) => Priority::Reaction,
            Self::Scaling(ScalingTimer::EvaluateAlarms | ScalingTimer::Scaler) => Priority::Alarms,
            Self::Instance(..) | Self::Wake(_) | Self::Actor(ActorTimer::Worker(..)) => Priority::Progress,
        };
        priority as u8
    }

    /// Whether a call that a driver makes at the very instant that it is due comes first.
    pub fn yields_to_calls(self) -> bool {
        matches!(self, Self::Instance(_, InstanceTimer::HookTimedOut(_) | InstanceTimer::SpotNoticeOver))
    }

    /// Whether it still fires after the run's duration, when only departing instances are followed.
    pub fn outlasts_duration(self, is_departing: impl Fn(Key) -> bool) -> bool {
        use InstanceTimer::{PoweredOff, ShutdownGraceOver, SpotNoticeOver};
        match self {
            // A machine that shuts down without the group's knowledge gets to its end, though the group no longer acts.
            Self::Instance(_, SpotNoticeOver | ShutdownGraceOver | PoweredOff) => true,
            Self::Actor(ActorTimer::Fault(_)) => false,
            Self::Orchestrator(timer) => timer.outlasts_duration(),
            _ => self.instance().is_some_and(is_departing),
        }
    }

    /// The instance that it was set for, if any.
    pub fn instance(self) -> Option<Key> {
        match self {
            Self::Instance(key, _) | Self::Actor(ActorTimer::Handler(key, ..) | ActorTimer::Worker(key, _)) => {
                Some(key)
            }
            Self::Actor(ActorTimer::Fault(FaultTimer::Instance { key, .. })) => Some(key),
            Self::Actor(ActorTimer::Fault(FaultTimer::Zone { .. })) => None,
            Self::Orchestrator(timer) => timer.instance(),
            Self::Action(_)
            | Self::Stop
            | Self::React
            | Self::DelayOver(_)
            | Self::StackUpdate
            | Self::Scaling(_)
            | Self::Wake(_) => None,
        }
    }
}

impl From<ActorTimer> for Timer {
    fn from(timer: ActorTimer) -> Self {
        Self::Actor(timer)
    }
}
