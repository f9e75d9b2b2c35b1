//! An instance refresh: whom it replaces, with what, and within what band. `course` takes it to its verdict.

mod course;
mod stall;

use std::collections::BTreeSet;

use asgsim_kernel::{Span, Time, TimerId};
use asgsim_scenario::{
    DesiredConfiguration, Group, GroupKeys, Origin, Process, ProtectedInstances, RefreshPreferences, StandbyInstances,
};

use super::band::{Band, First};
use super::replacement::{Replacement, Whom};
use crate::Engine;
use crate::event::{Cause, LaunchProblem, RefreshStatus};
use crate::fleet::Key;
use crate::member::Member;
use crate::timer::Timer;
use crate::totals::List;

const DEFAULT_MIN_HEALTHY: u32 = 90;
/// How long it may be actively replacing.
const LONGEST: Span = Span::from_secs(14 * 86_400);

#[derive(Debug)]
pub(crate) struct Refresh {
    pub status: RefreshStatus,
    wishes: RefreshPreferences,
    percentages: (u32, u32),
    first: First,
    warmup: Span,
    /// What the group takes on if it succeeds, and what it launches from meanwhile, except in a rollback.
    pub desired: Option<(GroupKeys, Group)>,
    began: Time,
    /// The capacity that it set out to replace, less what has been scaled in since.
    total: u64,
    /// The shares still to be reached, last first. With none left, it is finishing.
    goals: Vec<u32>,
    /// The end of a checkpoint's pause, or of baking.
    rests_until: Time,
    deadline: Time,
    /// Since when it has been paused or suspended, which does not count toward the deadline.
    idle_since: Option<Time>,
    /// How complete it was when it turned into a rollback.
    turned_back_at: Option<u32>,
    /// How a newcomer last failed, if one has since it last made progress.
    problem: Option<LaunchProblem>,
    gives_up: Option<TimerId>,
    /// What was left to replace, and what was ready, when it last looked.
    last_seen: (u64, u64),
}

impl Refresh {
    fn is_replacing(&self) -> bool {
        matches!(self.status, RefreshStatus::InProgress | RefreshStatus::RollbackInProgress)
    }

    fn takes(&self) -> &'static [List] {
        match self.wishes.scale_in_protected_instances {
            ProtectedInstances::Refresh => &[List::Outdated, List::OutdatedProtected],
            ProtectedInstances::Ignore | ProtectedInstances::Wait => &[List::Outdated],
        }
    }
}

impl Engine {
    /// The settings that launches follow.
    pub(crate) fn blueprint(&self) -> &Group {
        let refresh = self.control.refresh.as_ref().filter(|refresh| refresh.turned_back_at.is_none());
        refresh.and_then(|refresh| refresh.desired.as_ref()).map_or(&self.group, |(_, group)| group)
    }

    /// How long an instance that enters service now takes to count as ready.
    pub(crate) fn warmup_to_ready(&self) -> Span {
        let of_refresh = self.control.refresh.as_ref().map(|refresh| refresh.warmup);
        of_refresh.or(self.group.default_instance_warmup.0).unwrap_or_default()
    }

    pub(crate) fn begin_refresh(&mut self, wishes: &RefreshPreferences, desired: Option<&DesiredConfiguration>) {
        let policy = self.maintenance_percentages();
        let min = wishes.min_healthy_percentage.or(policy.map(|(min, _)| min)).unwrap_or(DEFAULT_MIN_HEALTHY);
        let max = wishes.max_healthy_percentage.or(policy.map(|(_, max)| max));
        let warmup = wishes.instance_warmup.or(self.group.default_instance_warmup.0);
        self.control.refresh = Some(Refresh {
            status: RefreshStatus::Pending,
            wishes: wishes.clone(),
            percentages: (min, max.unwrap_or(100)),
            first: if max.is_some() { First::Launch } else { First::Terminate },
            warmup: warmup.unwrap_or(self.group.health_check_grace_period),
            desired: desired.map(|desired| (desired.keys(), self.group.updated(&desired.keys()))),
            began: self.now,
            total: 0,
            goals: Vec::new(),
            rests_until: self.now,
            deadline: Time::NEVER,
            idle_since: None,
            turned_back_at: None,
            problem: None,
            gives_up: None,
            last_seen: (0, 0),
        });
        self.set_refresh_status(RefreshStatus::Pending, None);
        let blueprint = self.blueprint().clone();
        self.versions.note(blueprint.launch_source().as_ref());
        self.mark_outdated(|member, _| !(wishes.skip_matching && matches(member, &blueprint)));
        self.set_out(RefreshStatus::InProgress, &wishes.checkpoint_percentages, None);
    }

    /// Turns to replacing whatever was launched from the desired configuration.
    pub(crate) fn begin_rollback(&mut self, reason: Option<&'static str>) {
        let earlier = self.group.clone();
        // No one instance shows which split, strategy or order of types it was launched under.
        let changes_mix = self.blueprint().mixed_instances_policy != earlier.mixed_instances_policy;
        let began = self.refresh().began;
        let is_updated = |member: &Member| !matches(member, &earlier) || (changes_mix && member.first_seen >= began);
        self.refresh().turned_back_at = Some(self.refreshed_percent());
        self.restore_weights();
        self.mark_outdated(|member, outdated| !outdated && is_updated(member));
        self.set_out(RefreshStatus::RollbackInProgress, &[], reason);
    }

    /// Gives the group's own weights to what was launched from a desired configuration that it will not take on.
    fn restore_weights(&mut self) {
        let desired = self.control.refresh.as_ref().and_then(|refresh| refresh.desired.as_ref());
        if desired.is_some_and(|(_, desired)| desired.instance_types() != self.group.instance_types()) {
            self.reweigh();
        }
    }

    fn mark_outdated(&mut self, is_outdated: impl Fn(&Member, bool) -> bool) {
        for key in self.fleet.keys_where(|_, _| true) {
            let status = self.fleet.status(key);
            let outdated = !status.state.is_leaving() && is_outdated(&self.fleet[key], status.outdated);
            if outdated != status.outdated {
                self.fleet.update(key, |status| status.outdated = outdated);
            }
        }
    }

    fn set_out(&mut self, status: RefreshStatus, checkpoints: &[u32], reason: Option<&'static str>) {
        let (total, now) = (self.left_to_refresh(), self.now);
        let refresh = self.refresh();
        (refresh.total, refresh.rests_until, refresh.deadline, refresh.idle_since) = (total, now, now + LONGEST, None);
        refresh.goals = if checkpoints.is_empty() { vec![100] } else { checkpoints.iter().rev().copied().collect() };
        self.note_refresh_progress();
        self.set_timer(now + LONGEST, Timer::Resume);
        self.set_refresh_status(status, reason);
        if total == 0 {
            self.conclude_refresh();
        }
    }

    /// An outdated instance that is scaled in is not replaced, and so counts toward no checkpoint.
    pub(super) fn note_scaled_in(&mut self, key: Key) {
        let status = self.fleet.status(key);
        if let Some(refresh) = self.control.refresh.as_mut().filter(|_| status.outdated) {
            refresh.total = refresh.total.saturating_sub(status.weight.into());
        }
    }

    /// The outdated capacity that it replaces or waits for.
    pub(crate) fn left_to_refresh(&self) -> u64 {
        let (Some(refresh), totals) = (&self.control.refresh, self.fleet.totals()) else { return 0 };
        let unless = |ignored: bool, list| if ignored { 0 } else { totals[list].capacity };
        totals.capacity_on(&[List::Outdated, List::OutdatedPending])
            + unless(refresh.wishes.scale_in_protected_instances == ProtectedInstances::Ignore, List::OutdatedProtected)
            + unless(refresh.wishes.standby_instances == StandbyInstances::Ignore, List::OutdatedInStandby)
    }

    /// How much more must go before the next checkpoint.
    fn left_to_goal(&self, refresh: &Refresh) -> u64 {
        let spared = |goal: &u32| refresh.total - (refresh.total * u64::from(*goal)).div_ceil(100);
        refresh.goals.last().map_or(0, |goal| self.left_to_refresh().saturating_sub(spared(goal)))
    }

    fn is_free_to_replace(&self, refresh: &Refresh) -> bool {
        refresh.is_replacing()
            && self.now >= refresh.rests_until
            && self.can_swap()
            && !self.group.suspends(Process::InstanceRefresh)
    }

    pub(super) fn of_outdated(&self) -> Option<Replacement> {
        let refresh = self.control.refresh.as_ref().filter(|refresh| self.is_free_to_replace(refresh))?;
        let quota = Some(self.left_to_goal(refresh)).filter(|quota| *quota > 0)?;
        let band = |step| Band::of_percentages(self.desired(), refresh.percentages, step, refresh.first);
        match self.of_lists(Cause::InstanceRefresh, Whom::SomeOf(refresh.takes()), band) {
            Some(all) => {
                let (wanted, ready) = (all.wanted.min(quota).max(all.step), self.fleet.totals().ready);
                Some(Replacement { wanted, ready, consults: true, ..all })
            }
            // Instances in Standby are no part of the capacity, so they go last, and nothing replaces them.
            None if refresh.wishes.standby_instances == StandbyInstances::Terminate => {
                self.at_once(Cause::InstanceRefresh, &[List::OutdatedInStandby])
            }
            None => None,
        }
    }

    /// Narrows the outdated to those that the last refresh did not get to, if one of them fits in `capacity`.
    pub(super) fn unrefreshed_first(&self, outdated: BTreeSet<Key>, capacity: u64) -> BTreeSet<Key> {
        let fits = |key: &Key| u64::from(self.fleet.status(*key).weight) <= capacity;
        let first: BTreeSet<_> = self.control.unrefreshed.intersection(&outdated).copied().filter(fits).collect();
        if first.is_empty() { outdated } else { first }
    }

    fn refresh(&mut self) -> &mut Refresh {
        self.control.refresh.as_mut().expect("a refresh is under way")
    }
}

/// Whether an instance is what these settings would launch.
fn matches(member: &Member, settings: &Group) -> bool {
    let types = settings.instance_types();
    member.spec.origin == Origin::Launched(settings.launch_source())
        && (types.is_empty()
            || types.iter().any(|listed| Some(&listed.instance_type) == member.spec.instance_type.as_ref()))
}
