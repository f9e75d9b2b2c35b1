//! The course of a refresh: its checkpoints, its patience, baking and its verdict.

use asgsim_kernel::Span;
use asgsim_scenario::{ProtectedInstances, StandbyInstances};

use super::Refresh;
use crate::Engine;
use crate::event::{DesiredCause, EventKind, LaunchProblem, RefreshChange, RefreshFailure, RefreshStatus};
use crate::status::Status;
use crate::timer::Timer;
use crate::totals::List;

const DEFAULT_CHECKPOINT_DELAY: Span = Span::HOUR;
/// How long it retries when nothing can progress.
const PATIENCE: Span = Span::HOUR;

impl Engine {
    /// Moves the refresh on, if there is one and the last step allows it.
    pub(crate) fn review_refresh(&mut self) {
        self.keep_refresh_clock();
        let Some(refresh) = &self.control.refresh else { return };
        let totals = self.fleet.totals();
        let old_ones_gone = totals[List::OutdatedLeaving].capacity == 0;
        let watches = matches!(refresh.status, RefreshStatus::InProgress | RefreshStatus::Baking);
        let watched = refresh.wishes.alarm_specification.alarms.iter();
        let alarms: Vec<_> = watched.filter(|alarm| watches && self.is_in_alarm(alarm)).cloned().collect();
        if !alarms.is_empty() {
            return self.fail_refresh(RefreshFailure::Alarm { alarms });
        }
        match refresh.status {
            RefreshStatus::Cancelling if totals.pending == 0 && old_ones_gone => {
                self.end_refresh(RefreshStatus::Cancelled, None)
            }
            RefreshStatus::Baking if self.now >= refresh.rests_until => self.conclude_refresh(),
            _ if !self.is_free_to_replace(refresh) => self.note_refresh_progress(),
            _ if refresh.goals.is_empty() && old_ones_gone => self.bake(),
            _ if refresh.goals.is_empty() => {}
            _ if self.now >= refresh.deadline => self.fail_refresh(RefreshFailure::Deadline),
            _ if self.left_to_goal(refresh) == 0 && totals.ready >= self.desired() => self.reach_goal(),
            _ => self.watch_for_stall(),
        }
    }

    /// Moves the deadline on by the time for which the refresh was not free to replace.
    fn keep_refresh_clock(&mut self) {
        let Some(is_free) = self.control.refresh.as_ref().map(|refresh| self.is_free_to_replace(refresh)) else {
            return;
        };
        let (now, refresh) = (self.now, self.refresh());
        if !is_free {
            refresh.idle_since.get_or_insert(now);
        } else if let Some(since) = refresh.idle_since.take() {
            let deadline = refresh.deadline + (now - since);
            refresh.deadline = deadline;
            self.set_timer(deadline.max(now), Timer::Resume);
        }
    }

    /// Of checkpoints that are passed together, only the highest is told of.
    fn reach_goal(&mut self) {
        let (done, now) = (self.refreshed_percent(), self.now);
        self.note_refresh_progress();
        let refresh = self.refresh();
        let mut reached = refresh.goals.pop().expect("a goal has been reached");
        while let Some(higher) = refresh.goals.pop_if(|goal| *goal <= done) {
            reached = higher;
        }
        let is_checkpoint =
            refresh.status == RefreshStatus::InProgress && !refresh.wishes.checkpoint_percentages.is_empty();
        if !refresh.goals.is_empty() {
            let delay = refresh.wishes.checkpoint_delay.unwrap_or(DEFAULT_CHECKPOINT_DELAY);
            refresh.rests_until = now + delay;
            self.set_timer(now + delay, Timer::Resume);
        }
        if is_checkpoint {
            self.emit(EventKind::Checkpoint { percentage: reached });
        }
        self.review_refresh();
    }

    /// The hour of patience starts when nothing is under way or a newcomer fails, and is forgiven by any progress.
    fn watch_for_stall(&mut self) {
        let totals = self.fleet.totals();
        let (left, ready) = (self.left_to_refresh(), totals.ready);
        let under_way = totals.settled < totals.capacity || self.control.reacting;
        let (left_before, ready_before) = std::mem::replace(&mut self.refresh().last_seen, (left, ready));
        if left < left_before || ready > ready_before {
            self.note_refresh_progress();
        }
        let refresh = self.control.refresh.as_ref().expect("a refresh is under way");
        match (refresh.gives_up, &refresh.problem) {
            (_, None) if under_way => {}
            (None, _) => self.refresh().gives_up = Some(self.set_timer(self.now + PATIENCE, Timer::Resume)),
            (Some(timer), _) if self.now < timer.at() => {}
            (Some(_), Some(last)) => self.fail_refresh(RefreshFailure::NewInstances { last: last.clone() }),
            (Some(_), None) => self.fail_refresh(self.explain_stall(refresh)),
        }
    }

    pub(super) fn note_refresh_progress(&mut self) {
        self.refresh().problem = None;
        let timer = self.refresh().gives_up.take();
        self.timers.cancel(timer);
    }

    /// A launch failed, or a newcomer failed its health check.
    pub(crate) fn note_refresh_problem(&mut self, problem: LaunchProblem) {
        if let Some(refresh) = &mut self.control.refresh {
            refresh.problem = Some(problem);
        }
    }

    fn bake(&mut self) {
        let (now, refresh) = (self.now, self.refresh());
        if refresh.wishes.bake_time.is_zero() || refresh.status == RefreshStatus::RollbackInProgress {
            return self.conclude_refresh();
        }
        let until = now + refresh.wishes.bake_time;
        refresh.rests_until = until;
        self.set_timer(until, Timer::Resume);
        self.set_refresh_status(RefreshStatus::Baking, None);
    }

    pub(super) fn conclude_refresh(&mut self) {
        if self.refresh().status == RefreshStatus::RollbackInProgress {
            return self.end_refresh(RefreshStatus::RollbackSuccessful, None);
        }
        let keys = self.refresh().desired.take().map(|(keys, _)| keys);
        self.end_refresh(RefreshStatus::Successful, None);
        if let Some(keys) = keys {
            self.adopt(self.group.updated(&keys), DesiredCause::User, None);
        }
    }

    fn fail_refresh(&mut self, failure: RefreshFailure) {
        let reason = match failure {
            RefreshFailure::Alarm { .. } => "an alarm that it watches went off",
            RefreshFailure::Stalled(_) => {
                "for an hour it could replace nobody: instances were protected, in Standby or unhealthy, or the custom \
                 policy offered none"
            }
            RefreshFailure::NewInstances { .. } => "new instances kept failing for an hour",
            RefreshFailure::Deadline => "it ran for 14 days",
        };
        self.emit(EventKind::RefreshFailure(Box::new(failure)));
        match self.refresh() {
            Refresh { status: RefreshStatus::RollbackInProgress, .. } => {
                self.end_refresh(RefreshStatus::RollbackFailed, Some(reason))
            }
            refresh if refresh.wishes.auto_rollback => {
                self.begin_rollback(Some(reason));
                // A rollback that can do nothing causes no further step, so its patience must start now.
                self.review_refresh();
            }
            _ => self.end_refresh(RefreshStatus::Failed, Some(reason)),
        }
    }

    pub(crate) fn end_refresh(&mut self, status: RefreshStatus, reason: Option<&'static str>) {
        self.set_refresh_status(status, reason);
        self.note_refresh_progress();
        self.restore_weights();
        self.control.refresh = None;
        let passed_over = |status: Status| status.outdated && !status.state.is_leaving();
        self.control.unrefreshed = self.fleet.keys_where(|_, status| passed_over(status)).into_iter().collect();
        self.mark_outdated(|_, _| false);
    }

    pub(crate) fn percentage_complete(&self) -> u32 {
        match self.control.refresh.as_ref().and_then(|refresh| refresh.turned_back_at) {
            // A rollback counts down from there.
            Some(reached) => reached * (100 - self.refreshed_percent()) / 100,
            None => self.refreshed_percent(),
        }
    }

    pub(crate) fn set_refresh_status(&mut self, to: RefreshStatus, reason: Option<&'static str>) {
        tracing::info!(reason, "the instance refresh is {to}");
        self.refresh().status = to;
        let (min_healthy_percentage, max_healthy_percentage) = self.refresh().percentages;
        let percentage_complete = if to == RefreshStatus::Pending { 0 } else { self.percentage_complete() };
        let wishes = &self.refresh().wishes;
        let takes_protected = wishes.scale_in_protected_instances == ProtectedInstances::Refresh;
        let takes_standby = wishes.standby_instances == StandbyInstances::Terminate;
        self.emit(EventKind::Refresh(RefreshChange {
            to,
            percentage_complete,
            reason,
            min_healthy_percentage,
            max_healthy_percentage,
            takes_protected,
            takes_standby,
        }));
    }

    /// The share that has been replaced by instances that are ready.
    pub(crate) fn refreshed_percent(&self) -> u32 {
        let total = self.control.refresh.as_ref().map_or(0, |refresh| refresh.total);
        let awaited = self.desired().saturating_sub(self.fleet.totals().ready);
        (total.saturating_sub(self.left_to_refresh() + awaited) * 100).checked_div(total).unwrap_or(100) as u32
    }
}
