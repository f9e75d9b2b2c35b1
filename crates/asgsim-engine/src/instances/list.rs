//! The lists of instances that the group must do something about.

use std::iter::successors;

use asgsim_scenario::State;

use super::{FirstCheck, Risk, Status};
use crate::event::HealthCause;
use crate::settings::Dialect;

/// A set of instances that the group keeps track of. Unless its name says otherwise, they are in service.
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
    /// A `Lists` has a bit for so many. With a list beyond that, every run panics until it is widened.
    pub(super) const MOST: usize = u16::BITS as usize;

    /// Every list that an instance with this status is on.
    #[inline]
    pub fn all_holding(status: &Status, dialect: &Dialect) -> Lists {
        let (state, mut lists) = (status.state, Lists::default());
        // The old group of a replacing update is left alone, and the warm pool keeps its own order.
        if status.superseded || state.is_pooled() {
            return lists;
        }
        let mut add = |list: Self, holds: bool| lists.0 |= u16::from(holds).strict_shl(list as u32);
        let (in_service, is_removable) = (state == State::InService, status.is_removable());
        if let Some(cause) = status.unhealthy.filter(|_| status.is_health_checked(dialect)) {
            add(Self::NotRunning, cause == HealthCause::NotRunning);
            add(Self::MarkedUnhealthy, matches!(cause, HealthCause::User | HealthCause::Listed));
            add(Self::FailingChecks, matches!(cause, HealthCause::StatusCheck | HealthCause::LoadBalancer));
            add(Self::NeverHealthy, status.first_check != FirstCheck::Passed);
        }
        if status.outdated {
            let is_protected = in_service && status.protected;
            add(Self::Outdated, is_removable);
            add(Self::OutdatedProtected, is_protected);
            add(Self::Skipped, is_removable && status.skipped_by_refresh);
            add(Self::SkippedProtected, is_protected && status.skipped_by_refresh);
            add(Self::OutdatedInStandby, matches!(state, State::EnteringStandby | State::Standby));
            add(Self::OutdatedPending, state.is_pending());
            add(Self::OutdatedLeaving, state.is_leaving());
        }
        add(Self::AtRisk, is_removable && status.risk == Risk::RebalanceRecommendation);
        add(Self::Interrupted, is_removable && status.risk == Risk::InterruptionNotice);
        add(Self::Expired, is_removable && status.expired);
        add(Self::Stopped, state == State::Stopped);
        lists
    }
}

/// A set of lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Lists(u16);

impl Lists {
    pub fn has_any_of(self, lists: &[List]) -> bool {
        lists.iter().any(|list| self.0 & 1 << *list as u16 != 0)
    }

    /// The number of each list in the set.
    pub(super) fn indices(self) -> impl Iterator<Item = usize> {
        let without_lowest = |bits: &u16| Some(bits & bits.wrapping_sub(1));
        successors(Some(self.0), without_lowest)
            .take_while(|bits| *bits != 0)
            .map(|bits| bits.trailing_zeros() as usize)
    }
}
