//! Where an instance comes from and where it goes, which tells the passes through a hook apart.

use asgsim_engine::event::StateChange;
use asgsim_scenario::Transition;

/// One end of an instance's move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Location {
    /// Outside the group: a machine that is new, or that is terminated.
    Ec2,
    /// The group itself.
    AutoScalingGroup,
    /// The group's warm pool.
    WarmPool,
}

impl Location {
    /// The word that AWS's events use.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Ec2 => "EC2",
            Self::AutoScalingGroup => "AutoScalingGroup",
            Self::WarmPool => "WarmPool",
        }
    }
}

/// An origin and a destination.
pub(crate) type Route = (Location, Location);

/// The route of a launch or a termination that has nothing to do with the warm pool.
pub(crate) const fn usual(transition: Transition) -> Route {
    match transition {
        Transition::Launching => (Location::Ec2, Location::AutoScalingGroup),
        Transition::Terminating => (Location::AutoScalingGroup, Location::Ec2),
    }
}

/// The route that a change of state shows, if it leads into or out of the warm pool. For a warm start, only the
/// move to Pending shows it.
pub(crate) fn through_pool(change: &StateChange) -> Option<Route> {
    match change.to {
        to if to.is_warming() => Some((Location::Ec2, Location::WarmPool)),
        to if to.is_returning() => Some((Location::AutoScalingGroup, Location::WarmPool)),
        to if to.is_leaving_pool() => Some((Location::WarmPool, Location::Ec2)),
        _ if change.is_warm_start() => Some((Location::WarmPool, Location::AutoScalingGroup)),
        _ => None,
    }
}
