//! The lists of instances that the group must do something about.

use asgsim_scenario::State;

use super::{FirstCheck, Risk, Status};
use crate::event::HealthCause;
use crate::settings::Dialect;

/// A reason for which the group may want an instance gone. Unless its name says otherwise, the instance is in service.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum List {
    /// Unhealthy, because its machine is not running.
    NotRunning,
    /// Unhealthy, because a call or the scenario says so.
    MarkedUnhealthy,
    /// Unhealthy by a status check or the load balancer.
    FailingChecks,
    /// Unhealthy for any of those reasons, and has never passed a health check.
    NeverHealthy,
    /// Unprotected, with a rebalance recommendation.
    AtRisk,
    /// Unprotected, with an interruption notice.
    Interrupted,
    /// Unprotected, and past its lifetime.
    Expired,
    /// Unprotected, and due to be refreshed.
    Outdated,
    OutdatedProtected,
    /// Those of `Outdated` that the last refresh skipped.
    Skipped,
    SkippedProtected,
    OutdatedInStandby,
    OutdatedPending,
    OutdatedLeaving,
    /// Stopped, and kept for the next scale-out. The group wants these back, not gone.
    Stopped,
}

impl List {
    pub(super) const ALL: [Self; 15] = [
        Self::NotRunning,
        Self::MarkedUnhealthy,
        Self::FailingChecks,
        Self::NeverHealthy,
        Self::AtRisk,
        Self::Interrupted,
        Self::Expired,
        Self::Outdated,
        Self::OutdatedProtected,
        Self::Skipped,
        Self::SkippedProtected,
        Self::OutdatedInStandby,
        Self::OutdatedPending,
        Self::OutdatedLeaving,
        Self::Stopped,
    ];

    /// Every list that an instance with this status is on.
    pub fn all_holding(status: &Status, dialect: &Dialect) -> Lists {
        let needs_nothing = status.unhealthy.is_none()
            && status.risk == Risk::None
            && !status.expired
            && !status.outdated
            && status.state != State::Stopped;
        // Most instances need nothing, and this is asked at every change.
        if needs_nothing {
            return Lists::default();
        }
        Lists(Self::ALL.iter().filter(|list| list.holds(status, dialect)).map(|list| list.bit()).sum())
    }

    fn bit(self) -> u16 {
        1 << self as u16
    }

    fn holds(self, status: &Status, dialect: &Dialect) -> bool {
        use HealthCause::*;
        let in_service = status.state == State::InService;
        let is_checked = in_service && !(status.protected && dialect.protection_stops_health_checks);
        let unhealthy = status.unhealthy.filter(|_| is_checked);
        match self {
            Self::NotRunning => unhealthy == Some(NotRunning),
            Self::MarkedUnhealthy => matches!(unhealthy, Some(User | Listed)),
            Self::FailingChecks => matches!(unhealthy, Some(StatusCheck | LoadBalancer)),
            Self::NeverHealthy => unhealthy.is_some() && status.first_check != FirstCheck::Passed,
            Self::AtRisk => status.is_removable() && status.risk == Risk::Recommended,
            Self::Interrupted => status.is_removable() && status.risk == Risk::Noticed,
            Self::Expired => status.is_removable() && status.expired,
            Self::Outdated => status.outdated && status.is_removable(),
            Self::OutdatedProtected => status.outdated && in_service && status.protected,
            Self::Skipped => status.skipped_by_refresh && Self::Outdated.holds(status, dialect),
            Self::SkippedProtected => status.skipped_by_refresh && Self::OutdatedProtected.holds(status, dialect),
            Self::OutdatedInStandby => {
                status.outdated && matches!(status.state, State::EnteringStandby | State::Standby)
            }
            Self::OutdatedPending => status.outdated && status.state.is_pending(),
            Self::OutdatedLeaving => status.outdated && status.state.is_leaving(),
            Self::Stopped => status.state == State::Stopped,
        }
    }
}

/// A set of lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Lists(u16);

impl Lists {
    pub fn has_any_of(self, lists: &[List]) -> bool {
        lists.iter().any(|list| self.0 & list.bit() != 0)
    }

    pub(super) fn iter(self) -> impl Iterator<Item = List> {
        let all: &[List] = if self.0 == 0 { &[] } else { &List::ALL };
        all.iter().copied().filter(move |list| self.0 & list.bit() != 0)
    }
}
