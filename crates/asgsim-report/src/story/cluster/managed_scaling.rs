//! What ECS's managed scaling saw when it changed the desired capacity, and as the duration ended.

use std::collections::VecDeque;

use asgsim_engine::event::{DesiredCause, Reservation, RunPhase};
use asgsim_engine::{Event, EventKind};
use asgsim_kernel::{Span, Time};
use asgsim_scenario::{ManagedScaling, Name, Process, Scenario};

/// How many datapoints are kept for the changes that follow them. There is at most one a minute.
const DATAPOINTS_KEPT: usize = 120;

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

impl Sizing {
    /// The first step from zero, where ECS knows nothing of what an instance has room for.
    const FROM_ZERO: u64 = 2;

    /// The instances that the datapoint asks for, before any limit on the group's size or on one step.
    pub fn asked_for(&self) -> u64 {
        match self.reservation {
            Reservation { running: 0, waiting: 1.., .. } => Self::FROM_ZERO,
            Reservation { needed, .. } => (100 * needed).div_ceil(self.target.into()),
        }
    }

    /// Whether the datapoint accounts for a change of the desired capacity `from` this value.
    fn explains_change(&self, from: u64) -> bool {
        let (Reservation { percent, running, .. }, target) = (self.reservation, f64::from(self.target));
        let is_right_way = if self.desired > from { percent > target } else { percent < target };
        let least = if self.desired > from { 0 } else { running.saturating_sub((running / 2).max(1)) };
        is_right_way && self.asked_for().max(least).max(self.min_size).min(self.max_size) == self.desired
    }
}

#[derive(Debug)]
pub(super) struct ScalingTracker {
    /// The group as it is now, with the latest datapoint once there is one.
    now: Sizing,
    datapoints: VecDeque<(Time, Reservation)>,
    /// The least time that a datapoint takes to reach the alarms.
    shortest_delay: Span,
    /// What lay behind the latest event, if that was a change by managed scaling.
    pub change: Option<Sizing>,
    /// How things stood as the duration ended, if there had been a datapoint.
    pub end: Option<Sizing>,
}

impl ScalingTracker {
    pub fn new(scenario: &Scenario) -> Option<Self> {
        let target = scenario.ecs.as_ref()?.managed_scaling()?.target_capacity;
        let reservation = Reservation { percent: 0.0, needed: 0, running: 0, waiting: 0, too_large: 0 };
        Some(Self {
            now: Sizing { reservation, target, desired: 0, min_size: 0, max_size: 0, is_suspended: false },
            datapoints: VecDeque::new(),
            shortest_delay: scenario.timing.metric_delay.shortest(),
            change: None,
            end: None,
        })
    }

    pub fn observe(&mut self, Event { t, kind }: &Event) {
        self.change = None;
        match kind {
            EventKind::Reservation(reservation) => {
                self.now.reservation = **reservation;
                if self.datapoints.len() == DATAPOINTS_KEPT {
                    self.datapoints.pop_front();
                }
                self.datapoints.push_back((*t, **reservation));
            }
            EventKind::Group(group) => {
                (self.now.min_size, self.now.max_size) = (group.min_size.into(), group.max_size.into());
                self.now.is_suspended = group.suspended_processes.contains(&Process::AlarmNotification);
            }
            EventKind::Desired { to, cause, by } => {
                let from = std::mem::replace(&mut self.now.desired, (*to).into());
                self.change = is_managed_scaling(*cause, by.as_ref()).then(|| self.behind_change(*t, from)).flatten();
            }
            EventKind::Run { phase: RunPhase::Stopped } => self.end = self.datapoints.back().map(|_| self.now),
            _ => {}
        }
    }

    /// The alarms see a datapoint late, so the one that they acted on need not be the newest. No event says which it was,
    /// so this is the newest that can have reached them and that leads to the new size.
    fn behind_change(&self, now: Time, from: u64) -> Option<Sizing> {
        let seen = self.datapoints.iter().rev().filter(|(at, _)| *at + self.shortest_delay <= now);
        seen.map(|&(_, reservation)| Sizing { reservation, ..self.now }).find(|it| it.explains_change(from))
    }
}
