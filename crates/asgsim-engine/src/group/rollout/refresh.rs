//! A refresh that is under way: what it has left to replace, its checkpoints, its bake time and its deadline.

use asgsim_kernel::{Span, Time};
use asgsim_scenario::{Group, GroupKeys, Process, ProtectedInstances, RefreshPreferences, StandbyInstances};

use super::stall::{self, StallWatch};
use super::{Ending, Inputs, RolloutStart};
use crate::cx::Cx;
use crate::event::{
    Cause, EventKind, RefreshChange, RefreshFailure, RolloutChange, RolloutError, RolloutKind, RolloutStatus,
};
use crate::group::View;
use crate::group::band::{Band, First};
use crate::group::delay::Delay;
use crate::group::replacement::Replacement;
use crate::instances::List;
use crate::timer::{DelayedMove, Timer, WakeReason};

/// How long it may be actively replacing.
const LONGEST: Span = Span::from_secs(14 * 86_400);

#[derive(Clone, Debug)]
pub(super) struct Refresh {
    pub preferences: RefreshPreferences,
    pub warmup: Span,
    /// The keys that the group takes on if it succeeds, and what they made of the group as it began.
    pub desired: Option<(GroupKeys, Group)>,
    pub began: Time,
    pub stall: StallWatch,
    /// The wait before each termination of an instance in service.
    pub delay: Delay,
    /// What has made it fail, until its next status tells of that.
    pub error: Option<RolloutError>,
    status: RolloutStatus,
    /// The least and the most healthy percentage.
    percentages: (u32, u32),
    first: First,
    /// The capacity that it set out to replace, less what has been scaled in since.
    total: u64,
    /// The percentages still to be reached, last first. With none left, it is finishing.
    goals: Vec<u32>,
    /// Whether it goes on to the warm pool after them. One whose last checkpoint is below 100 does not.
    reaches_pool: bool,
    /// The end of a checkpoint's delay, or of the bake time.
    paused_until: Time,
    deadline: Time,
    /// Since when it has been paused or suspended, which does not count toward the deadline.
    idle_since: Option<Time>,
    /// How complete it was when it turned into a rollback.
    turned_back_at: Option<u32>,
}

impl Refresh {
    pub fn new(view: View<'_>, preferences: RefreshPreferences, desired: Option<(GroupKeys, Group)>) -> Self {
        let (group, (policy_min, policy_max)) =
            (view.settings.group(), view.settings.maintenance_percentages().unzip());
        let min = preferences.min_healthy_percentage.or(policy_min).unwrap_or(RefreshPreferences::DEFAULT_MIN_HEALTHY);
        let max = preferences.max_healthy_percentage.or(policy_max);
        let warmup = preferences.instance_warmup.or(group.default_instance_warmup.0);
        Self {
            preferences,
            warmup: warmup.unwrap_or(group.health_check_grace_period),
            desired,
            began: view.now,
            stall: StallWatch::default(),
            delay: Delay::new(DelayedMove::RefreshTermination),
            error: None,
            status: RolloutStatus::Pending,
            reaches_pool: false,
            percentages: (min, max.unwrap_or(100)),
            first: if max.is_some() { First::Launch } else { First::Terminate },
            total: 0,
            goals: Vec::new(),
            paused_until: view.now,
            deadline: Time::NEVER,
            idle_since: None,
            turned_back_at: None,
        }
    }

    pub fn status(&self) -> RolloutStatus {
        self.status
    }

    /// Sets out to replace what is marked outdated, and says how much that is.
    pub fn begin_replacing(&mut self, cx: &mut Cx, view: View<'_>, start: RolloutStart) -> u64 {
        let (status, checkpoints, reason) = match start {
            RolloutStart::Forward => (RolloutStatus::InProgress, &self.preferences.checkpoint_percentages[..], None),
            RolloutStart::Rollback(reason) => (RolloutStatus::RollbackInProgress, &[][..], reason),
        };
        self.goals = if checkpoints.is_empty() { vec![100] } else { checkpoints.iter().rev().copied().collect() };
        self.reaches_pool = self.goals[0] == 100;
        (self.total, self.paused_until, self.idle_since) = (self.left(view), view.now, None);
        self.stall.note_progress(cx);
        self.delay.keep_at_most(0);
        self.deadline = cx.set_timer_after(LONGEST, Timer::Wake(WakeReason::RefreshDeadline)).at();
        self.set_status(cx, view, status, reason);
        self.total
    }

    pub fn turn_back(&mut self, view: View<'_>) {
        self.turned_back_at = Some(self.replaced_percentage(view));
    }

    /// An outdated instance that is scaled in is not replaced, and so counts toward no checkpoint.
    pub fn note_scaled_in(&mut self, weight: u64) {
        self.total = self.total.saturating_sub(weight);
    }

    pub fn review(&mut self, cx: &mut Cx, view: View<'_>, inputs: Inputs<'_>) -> Option<Ending> {
        self.move_deadline(cx, view);
        self.delay.follow(cx, view, self.replacement(view).filter(|replacement| replacement.can_wait));
        let watches_alarms = matches!(self.status, RolloutStatus::InProgress | RolloutStatus::Baking);
        let watched = self.preferences.alarm_specification.alarms.iter();
        let alarms: Vec<_> = watched.filter(|alarm| watches_alarms && (inputs.is_in_alarm)(alarm)).cloned().collect();
        if !alarms.is_empty() {
            return Some(Ending::Failed(RefreshFailure::Alarm { alarms }));
        }
        let totals = view.totals();
        let old_ones_are_gone = totals[List::OutdatedLeaving].capacity == 0;
        match self.status {
            RolloutStatus::Cancelling if totals.pending == 0 && old_ones_are_gone => Some(Ending::Cancelled),
            RolloutStatus::Baking if view.now >= self.paused_until => Some(Ending::Succeeded),
            _ if !self.is_free_to_replace(view) => {
                self.stall.note_progress(cx);
                None
            }
            _ if self.goals.is_empty() && self.waits_for_pool(view) => {
                let pool = totals.pool;
                let is_under_way = pool.size > pool.warm || inputs.is_about_to_act;
                let has_stalled = self.stall.review(cx, pool.outdated, pool.warm, is_under_way);
                has_stalled.then(|| Ending::Failed(stall::explain(view, self, inputs.launch_problem)))
            }
            _ if self.goals.is_empty() && old_ones_are_gone => self.bake(cx, view),
            _ if self.goals.is_empty() => None,
            _ if view.now >= self.deadline => Some(Ending::Failed(RefreshFailure::Deadline)),
            _ if self.left_to_goal(view) == 0 && totals.ready >= view.desired() => {
                self.reach_goal(cx, view);
                self.review(cx, view, inputs)
            }
            _ => {
                let is_under_way =
                    totals.checked < totals.capacity || inputs.is_about_to_act || self.delay.waiting() > 0;
                let has_stalled = self.stall.review(cx, self.left(view), totals.ready, is_under_way);
                has_stalled.then(|| Ending::Failed(stall::explain(view, self, inputs.launch_problem)))
            }
        }
    }

    /// Moves the deadline on by the time for which the refresh was not free to replace.
    fn move_deadline(&mut self, cx: &mut Cx, view: View<'_>) {
        if !self.is_free_to_replace(view) {
            self.idle_since.get_or_insert(view.now);
        } else if let Some(since) = self.idle_since.take() {
            self.deadline = self.deadline + (view.now - since);
            cx.set_timer(self.deadline.max(view.now), Timer::Wake(WakeReason::RefreshDeadline));
        }
    }

    /// Of checkpoints that are passed together, only the highest is told of.
    fn reach_goal(&mut self, cx: &mut Cx, view: View<'_>) {
        self.stall.note_progress(cx);
        let replaced = self.replaced_percentage(view);
        let mut reached = self.goals.pop().expect("a goal has been reached");
        while let Some(higher) = self.goals.pop_if(|goal| *goal <= replaced) {
            reached = higher;
        }
        if !self.goals.is_empty() {
            let delay = self.preferences.checkpoint_delay.unwrap_or(RefreshPreferences::DEFAULT_CHECKPOINT_DELAY);
            self.paused_until = cx.set_timer_after(delay, Timer::Wake(WakeReason::CheckpointDelayOver)).at();
        }
        if self.status == RolloutStatus::InProgress && !self.preferences.checkpoint_percentages.is_empty() {
            cx.emit(EventKind::Checkpoint { percentage: reached });
        }
    }

    fn bake(&mut self, cx: &mut Cx, view: View<'_>) -> Option<Ending> {
        if self.preferences.bake_time.is_zero() || self.status == RolloutStatus::RollbackInProgress {
            return Some(Ending::Succeeded);
        }
        self.paused_until = cx.set_timer_after(self.preferences.bake_time, Timer::Wake(WakeReason::BakeTimeOver)).at();
        self.set_status(cx, view, RolloutStatus::Baking, None);
        None
    }

    pub fn set_status(&mut self, cx: &mut Cx, view: View<'_>, to: RolloutStatus, reason: Option<&'static str>) {
        tracing::info!(reason, "the instance refresh is {to}");
        self.status = to;
        let percentage_complete = if to == RolloutStatus::Pending { 0 } else { self.percentage_complete(view) };
        cx.emit(EventKind::Refresh(RefreshChange {
            to,
            percentage_complete,
            reason,
            min_healthy_percentage: self.percentages.0,
            max_healthy_percentage: self.percentages.1,
            takes_protected: self.preferences.scale_in_protected_instances == ProtectedInstances::Refresh,
            takes_standby: self.preferences.standby_instances == StandbyInstances::Terminate,
        }));
        if to != RolloutStatus::Pending {
            let change = RolloutChange::new(RolloutKind::InstanceRefresh, to, percentage_complete);
            cx.emit(EventKind::Rollout(RolloutChange { error: self.error.take(), ..change }));
        }
    }

    /// The pool has a band of its own, once the instances in service have been replaced.
    pub fn pool_band(&self, view: View<'_>) -> Option<Band> {
        (self.reaches_pool && self.goals.is_empty() && self.is_free_to_replace(view))
            .then(|| Band::of_percentages(view.settings.pool_size(), self.percentages, 1, self.first))
    }

    fn waits_for_pool(&self, view: View<'_>) -> bool {
        let pool = view.totals().pool;
        self.reaches_pool && (pool.outdated > 0 || pool.warm < view.settings.pool_size())
    }

    pub fn replacement(&self, view: View<'_>) -> Option<Replacement> {
        let quota = Some(self.left_to_goal(view)).filter(|quota| *quota > 0 && self.is_free_to_replace(view))?;
        let band = |step| Band::of_percentages(view.desired(), self.percentages, step, self.first);
        match Replacement::of_lists(view, Cause::InstanceRefresh, self.lists(), band) {
            Some(all) => {
                let wanted = all.wanted.min(quota).max(all.step);
                Some(Replacement {
                    wanted,
                    ready: view.totals().ready,
                    due: self.delay.due(view),
                    can_wait: true,
                    ..all
                })
            }
            // Instances in Standby are no part of the capacity, so they go last, and nothing replaces them.
            None if self.preferences.standby_instances == StandbyInstances::Terminate => {
                Replacement::at_once(view, Cause::InstanceRefresh, &[List::OutdatedInStandby])
            }
            None => None,
        }
    }

    /// The lists of the instances in service that it replaces.
    pub fn lists(&self) -> &'static [List] {
        match self.preferences.scale_in_protected_instances {
            ProtectedInstances::Refresh => &[List::Outdated, List::OutdatedProtected],
            ProtectedInstances::Ignore | ProtectedInstances::Wait => &[List::Outdated],
        }
    }

    /// The outdated capacity that it replaces or waits for.
    pub fn left(&self, view: View<'_>) -> u64 {
        let (totals, preferences) = (view.totals(), &self.preferences);
        let unless = |is_ignored: bool, list| if is_ignored { 0 } else { totals[list].capacity };
        totals.capacity_on(&[List::Outdated, List::OutdatedPending])
            + unless(preferences.scale_in_protected_instances == ProtectedInstances::Ignore, List::OutdatedProtected)
            + unless(preferences.standby_instances == StandbyInstances::Ignore, List::OutdatedInStandby)
    }

    /// How much more must go before the next checkpoint.
    pub fn left_to_goal(&self, view: View<'_>) -> u64 {
        let beyond = |goal: &u32| self.total - (self.total * u64::from(*goal)).div_ceil(100);
        self.goals.last().map_or(0, |goal| self.left(view).saturating_sub(beyond(goal)))
    }

    /// A rollback counts down from where the refresh had got to.
    pub fn percentage_complete(&self, view: View<'_>) -> u32 {
        let replaced = self.replaced_percentage(view);
        self.turned_back_at.map_or(replaced, |reached| reached * (100 - replaced) / 100)
    }

    /// The share that has been replaced by instances that are ready.
    fn replaced_percentage(&self, view: View<'_>) -> u32 {
        let awaited = view.desired().saturating_sub(view.totals().ready);
        (self.total.saturating_sub(self.left(view) + awaited) * 100).checked_div(self.total).unwrap_or(100) as u32
    }

    fn is_free_to_replace(&self, view: View<'_>) -> bool {
        matches!(self.status, RolloutStatus::InProgress | RolloutStatus::RollbackInProgress)
            && view.now >= self.paused_until
            && view.settings.can_replace()
            && !view.suspends(Process::InstanceRefresh)
    }
}
