//! The built-in invariants, one to a file. `docs/explanation/invariants.md` describes them for users.

mod band;
mod base;
mod budgets;
mod capacity;
mod desired;
mod draining;
mod end;
mod forecast;
mod losses;
mod machines;
mod nodes;
mod placement;
mod pool;
mod protection;
mod refresh;
mod rollout;
mod services;
mod serving;
mod settles;
mod spot;
mod suspension;
mod time;
mod transitions;
mod waits;
mod work;
mod zones;

use asgsim_engine::EventKind;
use asgsim_engine::event::{Cause, RunPhase, StateChange};
use asgsim_scenario::{InstanceId, State};
pub(crate) use settles::Settles;

use crate::view::Member;
use crate::{EventContext, Invariant};

/// What is wrong, if anything is.
pub(crate) type Verdict = Result<(), String>;

/// The invariants that hold in every valid scenario.
pub(crate) fn built_in() -> Vec<Box<dyn Invariant>> {
    vec![
        Box::new(time::TimeAdvances),
        Box::new(transitions::LegalTransitions),
        Box::new(machines::LegalMachines),
        Box::new(protection::ProtectionHolds),
        Box::new(zones::ZoneBalance),
        Box::new(waits::WaitLimits::default()),
        Box::new(suspension::SuspensionHolds::default()),
        Box::new(desired::DesiredWithinBounds::default()),
        Box::new(capacity::ScalesTowardDesired),
        Box::new(base::BaseHolds::default()),
        Box::new(band::HealthyBand),
        Box::new(placement::LaunchesInWorkingZones::default()),
        Box::new(refresh::RefreshStatusOrder),
        Box::new(rollout::RolloutCourse::default()),
        Box::new(pool::PoolHolds),
        Box::new(forecast::ForecastHolds::default()),
        Box::new(spot::SpotNoticeHolds::default()),
        Box::new(draining::DrainsBeforeHook),
        Box::new(serving::ServingAreAlive),
        Box::new(losses::LossesHaveCauses),
        Box::new(work::WorkAddsUp::default()),
        Box::new(end::DeparturesFinish),
    ]
}

/// Those that hold wherever there are replicas. A run without any is spared them.
pub(crate) fn of_clusters() -> Vec<Box<dyn Invariant>> {
    vec![
        Box::new(budgets::BudgetsHold),
        Box::new(services::FloorHolds::default()),
        Box::new(services::CeilingHolds),
        Box::new(nodes::WithinAllocatable),
        Box::new(nodes::CordonHolds),
        Box::new(nodes::ReplicasNeedMachines),
    ]
}

impl<'a> EventContext<'a> {
    /// The member that this event sends out in a scale-in.
    fn scale_in(&self) -> Option<(&'a InstanceId, &'a Member)> {
        self.departure().filter(|(.., cause)| *cause == Cause::ScaleIn).map(|(id, member, _)| (id, member))
    }

    /// The member that this event sends out, and why.
    fn departure(&self) -> Option<(&'a InstanceId, &'a Member, Cause)> {
        // One that is first seen leaving began to leave before the run.
        let EventKind::State(StateChange { instance, from: Some(_), to, cause, .. }) = self.event else { return None };
        to.is_leaving().then_some((instance, self.subject?, (*cause)?))
    }

    /// The instance that the group launches or restarts in this event, and why.
    fn launch(&self) -> Option<(&'a StateChange, Cause)> {
        let EventKind::State(change) = self.event else { return None };
        let cause = change.cause.filter(|cause| !matches!(cause, Cause::User | Cause::Attached))?;
        (change.to == State::Pending).then_some((change, cause))
    }

    /// The instance that the group launches into its warm pool in this event.
    fn launch_into_pool(&self) -> Option<&'a StateChange> {
        let EventKind::State(change) = self.event else { return None };
        (change.to == State::WarmedPending && change.cause.is_some()).then_some(change)
    }

    fn begins(&self, phase: RunPhase) -> bool {
        *self.event == EventKind::Run { phase }
    }
}

/// Reports a violation unless a condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+));
        }
    };
}
use ensure;
