//! What the group knows of an instance. Its totals and its choice of who goes follow from this alone.

use asgsim_kernel::Time;
use asgsim_scenario::State;

use super::SpecKey;
use crate::event::HealthCause;
use crate::keys::ZoneKey;
use crate::settings::Dialect;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Status {
    pub state: State,
    pub zone: ZoneKey,
    pub spec: SpecKey,
    pub weight: u32,
    pub protected: bool,
    /// What marked it Unhealthy, if anything has.
    pub unhealthy: Option<HealthCause>,
    pub first_check: FirstCheck,
    /// Whether scaling policies still treat it as new.
    pub warming: Option<Warming>,
    /// Whether the load balancer is draining it.
    pub draining: bool,
    /// Whether it was launched in place of one of a batch of unhealthy instances, and awaits its first check.
    pub replaces_unhealthy: bool,
    /// Whether it is leaving service for the warm pool. Its states are those of a termination until it is there.
    pub returns_to_pool: bool,
    /// Whether a replacing update has put another group in the place of its own. It then counts toward nothing.
    pub superseded: bool,
    /// Whether the refresh or the rolling update under way is to replace it.
    pub outdated: bool,
    /// Whether the last refresh was to replace it, and ended first. The next one takes such instances first.
    pub skipped_by_refresh: bool,
    /// Whether it is past the maximum lifetime.
    pub expired: bool,
    pub risk: Risk,
}

/// The result of an instance's health checks since it last entered service. There is none until its warmup is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum FirstCheck {
    Awaited,
    /// It has had a result, and has never passed.
    Failed,
    Passed,
}

/// How near a Spot machine is to being taken back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Risk {
    None,
    RebalanceRecommendation,
    InterruptionNotice,
}

/// Where the warmup of an instance that is new to scaling policies comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Warming {
    /// Its policy or the group sets it, and the instance is left out of the group's CPU metric meanwhile.
    Stated,
    /// Nothing sets it, so it is the default cooldown, and the instance counts in the metric.
    Unstated { since: Time },
}

impl Status {
    pub(super) fn new(state: State, zone: ZoneKey, spec: SpecKey, weight: u32, protected: bool) -> Self {
        Self {
            state,
            zone,
            spec,
            weight,
            protected,
            unhealthy: None,
            first_check: FirstCheck::Awaited,
            warming: None,
            draining: false,
            replaces_unhealthy: false,
            returns_to_pool: false,
            superseded: false,
            outdated: false,
            skipped_by_refresh: false,
            expired: false,
            risk: Risk::None,
        }
    }

    /// Whether a scale-in could take it.
    pub fn is_removable(&self) -> bool {
        self.state == State::InService && !self.protected && !self.superseded
    }

    /// Whether the group acts on its health.
    pub(super) fn is_health_checked(&self, dialect: &Dialect) -> bool {
        (self.state == State::InService && !(self.protected && dialect.protection_stops_health_checks))
            || self.state.is_warm()
    }

    /// Whether it is on its way through the terminating hooks, from service or from the warm pool.
    pub fn is_terminating(&self) -> bool {
        self.state.is_leaving() || self.state.is_leaving_pool()
    }

    /// Whether it counts toward the size of the warm pool.
    pub fn fills_pool(&self) -> bool {
        let is_returning = self.returns_to_pool && self.state.is_leaving();
        (self.state.is_warming() || self.state.is_warm() || is_returning) && !self.superseded
    }

    /// Whether it is on its way out of service, to termination or not.
    pub fn is_departing(&self) -> bool {
        self.is_terminating() || matches!(self.state, State::EnteringStandby | State::Detaching)
    }
}
