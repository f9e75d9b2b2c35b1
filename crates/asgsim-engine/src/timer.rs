//! Everything that the parts wait for, and the order of what is due at one instant.

use asgsim_scenario::Trigger;

use crate::keys::{HookKey, Key, ZoneKey};

/// A timer, under the part that set it and that hears it fire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Timer {
    /// The scenario's action at this index is due.
    Action(usize),
    /// The run's duration is over.
    Stop,
    Instance(Key, InstanceTimer),
    /// Launches can succeed again in a zone. Like a pause's timer, it only makes the engine take a step.
    OutageOver,
    Group(GroupTimer),
    Scaling(ScalingTimer),
    Handler(Key, HookKey, HandlerTimer),
    Worker(Key, WorkerTimer),
    Fault(FaultTimer),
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

/// The group looks at the clock after every step, so each timer but `React` only makes the engine take one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GroupTimer {
    /// The reaction time is over, and the group does whatever needs doing.
    React,
    LaunchBackoffOver,
    AskCustomPolicyAgain,
    RebalanceOver,
    CheckpointDelayOver,
    BakeTimeOver,
    RefreshStalled,
    RefreshDeadline,
}

/// Scaling looks at the clock after every step, so the last three only make the engine take one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ScalingTimer {
    EvaluateAlarms,
    ScheduledActionsDue,
    ScheduledActionExpires,
    CooldownOver,
    PolicyWarmupOver,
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
    /// Closing a connection ends a piece of work, so it precedes even its own handler's completion.
    Closing,
    Completion,
    Progress,
    Stop,
    Action,
    Reaction,
    CutOff,
    /// Alarms come last, so that whatever wakes them at an instant does so before they are due.
    Alarms,
}

impl Timer {
    pub fn priority(self) -> u8 {
        use InstanceTimer::*;
        let priority = match self {
            Self::Handler(.., HandlerTimer::CloseConnections(_)) => Priority::Closing,
            Self::Handler(.., HandlerTimer::GiveUp)
            | Self::Instance(_, HookTimedOut(_) | DeregistrationDelayOver | ShutdownGraceOver | SpotNoticeOver) => {
                Priority::CutOff
            }
            Self::Handler(..) => Priority::Completion,
            Self::Stop => Priority::Stop,
            Self::Action(_)
            | Self::Scaling(ScalingTimer::ScheduledActionsDue)
            | Self::Fault(_)
            | Self::Worker(_, WorkerTimer::TerminateSelf) => Priority::Action,
            Self::Group(GroupTimer::React) => Priority::Reaction,
            Self::Scaling(ScalingTimer::EvaluateAlarms) => Priority::Alarms,
            Self::Instance(..) | Self::OutageOver | Self::Group(_) | Self::Scaling(_) | Self::Worker(..) => {
                Priority::Progress
            }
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
            Self::Fault(_) => false,
            _ => self.instance().is_some_and(is_departing),
        }
    }

    /// The instance that it was set for, if any.
    pub fn instance(self) -> Option<Key> {
        match self {
            Self::Instance(key, _) | Self::Handler(key, ..) | Self::Worker(key, _) => Some(key),
            Self::Fault(FaultTimer::Instance { key, .. }) => Some(key),
            _ => None,
        }
    }
}
