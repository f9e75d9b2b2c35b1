//! What ECS's managed scaling saw when it changed the desired capacity, and as the duration ended.

use asgsim_engine::event::{DesiredCause, Reservation, RunPhase};
use asgsim_engine::{Event, EventKind};
use asgsim_scenario::{ManagedScaling, Name, Process, Scenario};

/// Whether a `desired` event is of a change by managed scaling.
pub fn is_managed_scaling(cause: DesiredCause, by: Option<&Name>) -> bool {
    cause == DesiredCause::Policy && by.is_some_and(|by| *by == ManagedScaling::POLICY)
}

/// A datapoint, and the group as managed scaling had it or left it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sizing {
    pub reservation: Reservation,
    /// Its `target_capacity`.
    pub target: u32,
    pub desired: u64,
    pub min_size: u64,
    pub max_size: u64,
    /// Whether the group ignores alarms, and so managed scaling.
    pub is_suspended: bool,
}

#[derive(Debug)]
pub(super) struct ScalingTracker {
    /// The group as it is now, with the latest datapoint once there is one.
    now: Sizing,
    has_datapoint: bool,
    /// What lay behind the latest event, if that was a change by managed scaling.
    pub change: Option<Sizing>,
    /// How things stood as the duration ended, if there had been a datapoint.
    pub end: Option<Sizing>,
}

impl ScalingTracker {
    pub fn new(scenario: &Scenario) -> Option<Self> {
        let target = scenario.ecs.as_ref()?.managed_scaling()?.target_capacity;
        let reservation = Reservation { percent: 0.0, needed: 0, running: 0, asks_for: 0, waiting: 0, too_large: 0 };
        Some(Self {
            now: Sizing { reservation, target, desired: 0, min_size: 0, max_size: 0, is_suspended: false },
            has_datapoint: false,
            change: None,
            end: None,
        })
    }

    pub fn observe(&mut self, Event { kind, .. }: &Event) {
        self.change = None;
        match kind {
            EventKind::Reservation(reservation) => (self.now.reservation, self.has_datapoint) = (**reservation, true),
            EventKind::Group(group) => {
                (self.now.min_size, self.now.max_size) = (group.min_size.into(), group.max_size.into());
                self.now.is_suspended = group.suspended_processes.contains(&Process::AlarmNotification);
            }
            EventKind::Desired { to, cause, by } => {
                self.now.desired = (*to).into();
                self.change = is_managed_scaling(*cause, by.as_ref()).then_some(self.now);
            }
            EventKind::Run { phase: RunPhase::Stopped } => self.end = self.has_datapoint.then_some(self.now),
            _ => {}
        }
    }
}
