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

/// Declares [`BuiltIn`]. Each invariant passes over most events, so a call through a pointer would be most of its cost.
macro_rules! built_in {
    ($($module:ident::$invariant:ident,)+) => {
        /// The invariants that hold in every valid scenario.
        #[derive(Clone, Default)]
        pub(crate) struct BuiltIn {
            $($module: $module::$invariant,)+
        }

        impl BuiltIn {
            /// Shows an event to each in turn, and reports the name and the message of each that it breaks.
            pub fn check(&mut self, context: &EventContext<'_>, mut report: impl FnMut(&'static str, String)) {
                $(if let Err(message) = self.$module.check(context) {
                    report(self.$module.name(), message);
                })+
            }
        }
    };
}

built_in! {
    time::TimeAdvances,
    transitions::LegalTransitions,
    machines::LegalMachines,
    protection::ProtectionHolds,
    zones::ZoneBalance,
    waits::WaitLimits,
    suspension::SuspensionHolds,
    desired::DesiredWithinBounds,
    capacity::ScalesTowardDesired,
    base::BaseHolds,
    band::HealthyBand,
    placement::LaunchesInWorkingZones,
    refresh::RefreshStatusOrder,
    rollout::RolloutCourse,
    pool::PoolHolds,
    forecast::ForecastHolds,
    spot::SpotNoticeHolds,
    draining::DrainsBeforeHook,
    serving::ServingAreAlive,
    losses::LossesHaveCauses,
    work::WorkAddsUp,
    end::DeparturesFinish,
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
        matches!(self.event, EventKind::Run { phase: begun } if *begun == phase)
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
