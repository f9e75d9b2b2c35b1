//! What a line of the timeline can be about.

use asgsim_engine::event::{
    AlarmState, Cause, DesiredCause, GroupSettings, HandlerPhase, HealthCause, LaunchFailure, LossCause, Machine,
    Obstacle, RejectionReason, SpotPhase,
};
use asgsim_kernel::{Span, Time};
use asgsim_scenario::{Health, LaunchSource, Name, Process, State, Zone};

use super::{ClusterHappening, Ending, Motive, RolloutHappening, Sizing};

/// Something that happened, apart from when and to which instance.
#[derive(Clone, Debug, PartialEq)]
pub enum Happening {
    /// The run began, with so many instances in service, in the warm pool if there is one, and in other states.
    Began { in_service: u64, pooled: Option<u64>, others: u64 },
    /// A call was made whose effects, if any, do not show at once.
    Called(&'static str),
    /// A call was refused.
    Refused { action: &'static str, reason: String },
    /// The desired capacity changed. The process that would follow it may be `suspended`. Where it stands for several
    /// changes, `range` has the least and the greatest value. If managed scaling made the last of them, `sizing` is why.
    Desired {
        from: u32,
        to: u32,
        range: (u32, u32),
        cause: DesiredCause,
        by: Option<Name>,
        suspended: Option<Process>,
        sizing: Option<Box<Sizing>>,
    },
    /// An alarm went off, stopped, or ran out of data.
    Alarm { name: Name, to: AlarmState },
    /// The group's settings changed.
    Settings { from: Box<GroupSettings>, to: Box<GroupSettings> },
    /// A scale-in could remove nobody.
    Blocked { surplus: u64, reason: Obstacle },
    /// An instance began to launch, or to return to service.
    Arriving(Cause),
    /// Instances that had been stopped for reuse were started again.
    Restarted,
    /// An instance was launched into the warm pool.
    Warming,
    /// An instance was taken from the warm pool.
    WarmStart(Cause),
    /// An instance began to leave.
    Leaving(Motive),
    /// A scale-in began to send an instance back to the warm pool.
    Returning,
    /// An instance of the warm pool began to be terminated.
    LeavingPool(Motive),
    /// An instance is in service with a version whose application never starts.
    AppFails(LaunchSource),
    /// An instance reached a state that it rests in.
    Reached(State),
    /// A machine went down, and not because the group was done with it.
    MachineDown(Machine),
    /// An instance's health mark changed.
    Marked(Health, HealthCause),
    /// An instance's scale-in protection changed.
    Protected(bool),
    /// The load balancer stopped sending an instance traffic.
    Deregistering,
    /// Work was cut off.
    WorkLost { workload: Name, count: u64, cause: LossCause },
    /// Work was turned away.
    WorkRejected { workload: Name, count: u64, reason: RejectionReason },
    /// A hook began to hold an instance.
    WaitBegan { hook: Name, heartbeat_timeout: Span },
    /// A handler missed an instance, gave up on it or died.
    HandlerLost { hook: Name, phase: HandlerPhase },
    /// A hook let an instance go.
    WaitEnded(Ending),
    /// A Spot machine was warned, or taken back.
    Spot(SpotPhase),
    /// A zone went down.
    Outage { zone: Zone, until: Time },
    /// A launch could not be made.
    LaunchFailed { zone: Zone, reason: LaunchFailure },
    /// Something happened in a rollout.
    Rollout(RolloutHappening),
    /// The custom termination policy gave no usable answer, for this reason.
    PolicyFailed(String),
    /// A real history says this.
    Recorded(String),
    /// Something happened in the cluster.
    Cluster(ClusterHappening),
    /// The duration ended while instances were leaving.
    DurationOver,
}

impl Happening {
    /// Whether it is what a call does, when it comes straight after one.
    pub(super) fn is_effect_of_call(&self) -> bool {
        match self {
            Self::Cluster(happening) => return happening.is_effect_of_call(),
            Self::Rollout(happening) => return happening.is_effect_of_call(),
            _ => {}
        }
        matches!(
            self,
            Self::Refused { .. }
                | Self::Desired { cause: DesiredCause::User, by: None, .. }
                | Self::Settings { .. }
                | Self::Leaving(Motive::Cause(Cause::User))
                | Self::Arriving(Cause::User)
                | Self::Marked(_, HealthCause::User)
                | Self::Protected(_)
                | Self::MachineDown(_)
                | Self::Spot(SpotPhase::Recommendation | SpotPhase::Notice)
                | Self::Outage { .. }
                | Self::LeavingPool(Motive::Cause(Cause::User))
                | Self::WaitEnded(Ending { by: asgsim_engine::event::EndedBy::Action, .. })
        )
    }

    /// Merges a `later` one into it, if one line can describe both, and says whether it did.
    pub(super) fn merge(&mut self, later: &Self) -> bool {
        match (self, later) {
            (
                Self::Desired { to, range, cause, by, suspended, sizing, .. },
                Self::Desired {
                    to: latest,
                    range: (low, high),
                    cause: its_cause,
                    by: its_by,
                    suspended: its_suspended,
                    sizing: its_sizing,
                    ..
                },
            ) if cause == its_cause && by == its_by && suspended == its_suspended => {
                (*to, *range) = (*latest, (range.0.min(*low), range.1.max(*high)));
                sizing.clone_from(its_sizing);
            }
            // A change and its undoing would cancel out.
            (Self::Settings { from, to }, Self::Settings { to: latest, .. }) if from != latest => to.clone_from(latest),
            (Self::Blocked { surplus, reason }, Self::Blocked { surplus: latest, reason: its }) if reason == its => {
                *surplus = *latest;
            }
            (
                Self::WorkLost { workload, count, cause },
                Self::WorkLost { workload: its, count: more, cause: its_cause },
            ) if workload == its && cause == its_cause => {
                *count += more;
            }
            (
                Self::WorkRejected { workload, count, reason },
                Self::WorkRejected { workload: its, count: more, reason: its_reason },
            ) if workload == its && reason == its_reason => {
                *count += more;
            }
            (Self::Cluster(earlier), Self::Cluster(later)) => return earlier.merge(later),
            (Self::Rollout(earlier), Self::Rollout(later)) => return earlier.merge(later),
            (earlier, _) => return earlier == later,
        }
        true
    }
}
