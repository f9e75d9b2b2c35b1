//! How many instances could take work, and how the rollouts went. Both end with the run's duration.

use asgsim_kernel::{Span, Time};
use asgsim_scenario::Metric;

use super::metrics::Values;
use crate::event::{RolloutKind, RolloutStatus, RunPhase};
use crate::{Event, EventKind};

#[derive(Clone, Debug, Default)]
pub(super) struct Service {
    serving: Option<u64>,
    fewest_serving: Option<u64>,
    desired: u32,
    outage: Span,
    outage_counted_until: Time,
    rollout: Option<Rollout>,
    failed_rollouts: u64,
    longest_rollout: Option<Span>,
    has_ended: bool,
}

/// The rollout that is under way.
#[derive(Clone, Copy, Debug)]
struct Rollout {
    began: Time,
    has_failed: bool,
    /// Whether it is a replacing update that has yet to clean up or to turn back.
    creates_group: bool,
}

impl Service {
    pub fn observe(&mut self, Event { t, kind }: &Event) {
        match kind {
            _ if self.has_ended => {}
            EventKind::Serving { to } => {
                self.count_outage(*t);
                (self.serving, self.fewest_serving) = (Some(*to), Some(self.fewest_serving.unwrap_or(*to).min(*to)));
            }
            // A new group that starts empty is an outage, so the capacity that was wanted before it still counts.
            EventKind::Desired { to: 0, cause, by }
                if cause.is_stack_update(by.as_ref()) && self.rollout.is_some_and(|it| it.creates_group) => {}
            EventKind::Desired { to, .. } => {
                self.count_outage(*t);
                self.desired = *to;
            }
            EventKind::Rollout(change) => {
                let rollout =
                    self.rollout.get_or_insert(Rollout { began: *t, has_failed: false, creates_group: false });
                rollout.creates_group =
                    (change.kind, change.to) == (RolloutKind::ReplacingUpdate, RolloutStatus::InProgress);
                // One that turns back by itself has an error then, and another if its rollback fails too.
                if change.error.is_some() && !std::mem::replace(&mut rollout.has_failed, true) {
                    self.failed_rollouts += 1;
                }
                if change.to.has_ended() {
                    self.time_rollout(*t);
                    self.rollout = None;
                }
            }
            EventKind::Run { phase: RunPhase::Stopped } => self.end(*t),
            _ => {}
        }
    }

    /// Writes the metrics. If the duration is not over, they are those up to `now`.
    pub fn finish(mut self, now: Time, values: &mut Values) {
        if !self.has_ended {
            self.end(now);
        }
        values.set(Metric::MinServing, self.fewest_serving.map(|fewest| fewest as f64));
        values.set(Metric::OutageTime, self.outage.as_secs_f64());
        values.add(Metric::OutagesUnfinished, self.is_down().into());
        values.add(Metric::RolloutsFailed, self.failed_rollouts);
        values.add(Metric::RolloutsUnfinished, self.rollout.is_some().into());
        values.set(Metric::RolloutTime, self.longest_rollout.map(Span::as_secs_f64));
    }

    fn end(&mut self, now: Time) {
        self.count_outage(now);
        self.time_rollout(now);
        self.has_ended = true;
    }

    fn is_down(&self) -> bool {
        self.serving == Some(0) && self.desired > 0
    }

    fn count_outage(&mut self, now: Time) {
        let since = std::mem::replace(&mut self.outage_counted_until, now);
        if self.is_down() {
            self.outage += now - since;
        }
    }

    fn time_rollout(&mut self, now: Time) {
        self.longest_rollout = self.longest_rollout.max(self.rollout.map(|rollout| now - rollout.began));
    }
}
