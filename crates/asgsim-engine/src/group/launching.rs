//! Whether a launch can be made: zone outages, and the backoff after failures.

use std::collections::BTreeMap;

use asgsim_kernel::{Span, Time};
use asgsim_scenario::Process;

use crate::Engine;
use crate::event::{Cause, DesiredCause, EventKind, LaunchProblem, Machine};
use crate::fleet::{Key, ZoneKey};
use crate::timer::Timer;

const LONGEST_BACKOFF: Span = Span::HOUR;
/// After this long of nothing but failures, the provider suspends launches itself.
const PATIENCE: Span = Span::DAY;

#[derive(Debug, Default)]
pub(crate) struct Launching {
    /// When launches began to fail, and how often they have since.
    failing: Option<(Time, u32)>,
    /// The latest of those failures.
    last_problem: Option<LaunchProblem>,
    not_before: Time,
    /// When each zone's outage ends.
    outages: BTreeMap<ZoneKey, Time>,
}

impl Engine {
    pub(super) fn may_launch(&self) -> bool {
        self.now >= self.control.launching.not_before && !self.group.suspends(Process::Launch)
    }

    /// How a launch last failed, while launches are failing.
    pub(super) fn launch_problem(&self) -> Option<&LaunchProblem> {
        self.control.launching.failing.and(self.control.launching.last_problem.as_ref())
    }

    pub(crate) fn is_down(&self, zone: ZoneKey) -> bool {
        self.control.launching.outages.get(&zone).is_some_and(|ends| self.now < *ends)
    }

    pub(super) fn try_launch(&mut self, cause: Cause) {
        if cause == Cause::ScaleOut && self.shortage() > 0 && self.restart_parked() {
            return;
        }
        match self.place() {
            Ok(newcomer) => {
                let ahead =
                    self.replacements().map(|it| it.ahead(self.desired())).max().filter(|_| self.shortage() == 0);
                let key = self.launch(newcomer, cause);
                self.note_mended_by(key);
                self.control.overshoot = self.surplus();
                self.excuse(self.surplus().saturating_sub(ahead.unwrap_or(0)), self.fleet.status(key).weight.into());
            }
            Err(failure) => {
                tracing::info!(reason = %failure.reason, "a launch fails");
                let (zone, reason) = (self.fleet.zone(failure.zone).clone(), failure.reason);
                self.emit(EventKind::LaunchFailed { zone: zone.clone(), reason });
                let (since, failures) = self.count_failure(LaunchProblem::LaunchFailed { zone, reason });
                // With no backoff, the next attempt is the first that could go differently.
                let ends = self.control.launching.outages.values().copied().filter(|ends| *ends > self.now);
                let idle_until = ends.fold((since + PATIENCE).max(self.now + Span::SECOND), Time::min);
                let pause = self.backoff(failures - 1);
                self.hold_launches_until(if pause.is_zero() { idle_until } else { self.now + pause });
            }
        }
    }

    /// The first abandoned launch is retried at once. From the second on, launches are held back for longer each time.
    pub(crate) fn note_launch_abandoned(&mut self, key: Key) {
        let problem = LaunchProblem::LaunchAbandoned { instance: self.fleet[key].id() };
        if self.now >= self.control.launching.not_before
            && let Some(doublings) = self.count_failure(problem).1.checked_sub(2)
        {
            self.hold_launches_until(self.now + self.backoff(doublings));
        }
    }

    pub(crate) fn note_launch_succeeded(&mut self) {
        self.control.launching.failing = None;
    }

    /// A group that has stopped trying is no longer failing, so its next failure is a first one.
    pub(super) fn note_nothing_to_launch(&mut self) {
        if self.control.launching.failing.is_some() && self.fleet.totals().pending == 0 && self.may_launch() {
            self.control.launching.failing = None;
        }
    }

    /// New settings, or a resumed process, are worth a fresh attempt.
    pub(super) fn forget_launch_failures(&mut self) {
        (self.control.launching.failing, self.control.launching.not_before) = (None, Time::ZERO);
    }

    fn count_failure(&mut self, problem: LaunchProblem) -> (Time, u32) {
        self.control.launching.last_problem = Some(problem.clone());
        self.note_refresh_problem(problem);
        let (since, failures) = self.control.launching.failing.get_or_insert((self.now, 0));
        *failures += 1;
        let counted = (*since, *failures);
        if self.now >= counted.0 + PATIENCE && self.provider.rules().processes.contains(&Process::Launch) {
            tracing::info!("launches have failed for a day, so the provider suspends them");
            let mut settings = self.group.clone();
            settings.suspended_processes.insert(Process::Launch);
            self.adopt(settings, DesiredCause::User, None);
        }
        counted
    }

    fn backoff(&self, doublings: u32) -> Span {
        let first = self.timing.launch_backoff;
        (first * 2_u64.saturating_pow(doublings)).min(LONGEST_BACKOFF.max(first))
    }

    fn hold_launches_until(&mut self, at: Time) {
        self.control.launching.not_before = at;
        self.set_timer(at, Timer::Resume);
    }

    /// Every machine in a zone stops dead, and nothing can be launched there for a while.
    pub(crate) fn begin_outage(&mut self, zone: ZoneKey, lasts: Span) {
        let ends = self.control.launching.outages.entry(zone).or_default();
        *ends = (self.now + lasts).max(*ends);
        let until = *ends;
        self.emit(EventKind::Outage { zone: self.fleet.zone(zone).clone(), until });
        self.set_timer(until, Timer::Resume);
        let up = |machine| matches!(machine, Machine::Pending | Machine::Running);
        for key in self.fleet.keys_where(|member, _| member.zone == zone && up(member.machine)) {
            self.crash(key);
        }
    }
}
