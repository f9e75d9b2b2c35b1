//! How much time work gets on an instance that is leaving. Times count from when the instance starts to leave.

use super::in_flight::InFlight;
use super::setup::{KeyedHook, Setup, p1};
use super::wait::Wait;
use crate::*;

pub(super) struct Departure<'a> {
    /// When deregistration from the load balancer ends.
    pub deregistered: Span,
    pub waits: Vec<(&'a KeyedHook, Wait)>,
    /// The wait that ends last, or that ends the others, and so releases the instance.
    pub deciding_wait: Option<(&'a KeyedHook, Wait)>,
    pub released: Span,
    /// When it takes its last job.
    pub last_job: Span,
    /// Whether it is then retained or returned to service, and so never shut down.
    pub is_kept: bool,
    pub grace: Span,
}

/// Work that a departure cuts off.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    /// The time from the instance taking its last piece to the cut.
    pub time_allowed: Span,
    pub by_balancer: bool,
}

impl<'a> Departure<'a> {
    /// The departure of an instance in `market` that stays busy. Its work comes through the load balancer if `routed`,
    /// and otherwise is jobs.
    pub fn new(setup: &'a Setup<'_>, market: Market, routed: bool) -> Self {
        let deregistered = setup.deregistration(routed);
        let hooks = setup.hooks_on(Transition::Terminating);
        let waits: Vec<_> = hooks.map(|it| (it, Wait::new(setup, &it.hook, deregistered, Some(market)))).collect();
        // A result other than CONTINUE ends the other hooks' waits too.
        let cutting = waits.iter().filter(|(_, wait)| wait.result != HookResult::Continue).min_by_key(|it| it.1.ends);
        let deciding_wait = cutting.or_else(|| waits.iter().max_by_key(|(_, wait)| wait.ends)).copied();
        let released = deciding_wait.map_or(deregistered, |(_, wait)| wait.ends);
        let last_job = waits.iter().filter_map(|(_, wait)| wait.handler_starts).fold(released, Span::min);
        let is_kept = deciding_wait.is_some_and(|(_, wait)| keeps_machine(setup, wait.result));
        let grace = p1(&setup.scenario.timing.shutdown_grace).min(longest_grace(&setup.scenario.group));
        Self { deregistered, waits, deciding_wait, released, last_job, is_kept, grace }
    }

    /// How a workload is cut off, unless that is rare.
    pub fn cut(&self, setup: &Setup<'_>, workload: &Workload) -> Option<Cut> {
        let is_jobs = workload.kind == WorkKind::Jobs;
        let by_balancer = !is_jobs && setup.scenario.load_balancer.as_ref().is_some_and(|it| it.connection_termination);
        let at = if by_balancer { self.deregistered } else { self.released + self.grace };
        let time_allowed = if is_jobs { at - self.last_job } else { at };
        let is_closed = workload.kind == WorkKind::Connections && self.closed().is_some_and(|closed| closed <= at);
        let is_safe =
            is_closed || (self.is_kept && !by_balancer) || InFlight::new(setup, workload).need() <= time_allowed;
        (!is_safe).then_some(Cut { time_allowed, by_balancer })
    }

    /// When a handler has closed the last connection, if one gets that far.
    pub fn closed(&self) -> Option<Span> {
        let closings = self.waits.iter().filter_map(|(keyed, wait)| {
            let handler = keyed.hook.handler.as_ref()?;
            let length = handler.closes_over?;
            let lasts = handler.gives_up_after.as_ref().is_none_or(|time_limit| length <= p1(time_limit));
            Some(wait.handler_starts? + length).filter(|closed| lasts && *closed <= wait.ends.min(self.released))
        });
        closings.min()
    }
}

/// Whether a terminating hook that ends with `result` leaves the machine running.
pub(super) fn keeps_machine(setup: &Setup<'_>, result: HookResult) -> bool {
    let retains =
        |group: &Group| group.instance_lifecycle_policy.retention_triggers.terminate_hook_abandon == Retention::Retain;
    result == HookResult::Rollback || (result == HookResult::Abandon && setup.groups.iter().all(retains))
}

/// The most time that the group gives a machine to shut down.
pub(super) fn longest_grace(group: &Group) -> Span {
    match (group.scaling_policy, group.stop_instance_timeout) {
        (mode, _) if mode.is_forced() => Span::ZERO,
        (ReclaimMode::Release, Some(timeout)) => timeout,
        _ => Span::LONGEST,
    }
}
