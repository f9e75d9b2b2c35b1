//! Which happenings keep their line in a timeline that has no room for all.

use asgsim_engine::event::{AlarmState, Cause, SpotPhase};
use asgsim_scenario::{Health, HookResult};

use super::{Completer, Happening, Motive};

/// How much a reader would miss a happening. The least important is left out first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Importance {
    /// A step that follows from another as a matter of course.
    Routine,
    /// A decision of the group's, or a warning to it.
    Notable,
    /// A call or a fault, or a stage of a rollout.
    Milestone,
    /// A failure, a rollback, an outage or a loss. It is never left out, and nor is the start of the run.
    Essential,
}

impl Happening {
    pub(super) fn importance(&self) -> Importance {
        use Importance::*;
        match self {
            Self::Cluster(happening) => happening.importance(),
            Self::Rollout(happening) => happening.importance(),
            Self::Reached(state) if state.is_retained() => Essential,
            Self::WaitEnded(ending) if ending.timeout_reason.is_some() || ending.result != HookResult::Continue => {
                Essential
            }
            Self::WaitEnded(ending) if ending.completer == Completer::HastyHandler => Milestone,
            Self::Began { .. }
            | Self::Refused { .. }
            | Self::Blocked { .. }
            | Self::Leaving(Motive::Cause(Cause::LaunchAbandoned))
            | Self::LeavingPool(Motive::Cause(Cause::LaunchAbandoned))
            | Self::AppFails(_)
            | Self::MachineDown(_)
            | Self::Marked(Health::Unhealthy, _)
            | Self::WorkLost { .. }
            | Self::WorkRejected { .. }
            | Self::HandlerLost { .. }
            | Self::Spot(SpotPhase::Reclaimed)
            | Self::Outage { .. }
            | Self::LaunchFailed { .. }
            | Self::PolicyFailed(_) => Essential,
            Self::Called(_) => Milestone,
            Self::Desired { .. }
            | Self::Settings { .. }
            | Self::Alarm { to: AlarmState::Alarm, .. }
            | Self::Leaving(_)
            | Self::Returning
            | Self::LeavingPool(_)
            | Self::WarmStart(_)
            | Self::Spot(_)
            | Self::Recorded(_)
            | Self::DurationOver => Notable,
            Self::Alarm { .. }
            | Self::Arriving(_)
            | Self::Restarted
            | Self::Warming
            | Self::Reached(_)
            | Self::Marked(..)
            | Self::Protected(_)
            | Self::Deregistering
            | Self::WaitBegan { .. }
            | Self::WaitEnded(_) => Routine,
        }
    }

    /// Whether two happenings differ only in details that have no end of values, such as a time or a reason.
    pub(super) fn is_similar_to(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Rollout(one), Self::Rollout(other)) => one.is_similar_to(other),
            (Self::Outage { zone, .. }, Self::Outage { zone: other, .. }) => zone == other,
            (Self::Refused { action, .. }, Self::Refused { action: other, .. }) => action == other,
            (Self::PolicyFailed(_), Self::PolicyFailed(_)) | (Self::Recorded(_), Self::Recorded(_)) => true,
            _ => false,
        }
    }
}
