//! Whether a launch may be tried: the delay after its decision, the backoff after failures, and the suspension after a
//! day of them.

use asgsim_kernel::{Span, Time};
use asgsim_scenario::Process;

use super::View;
use super::delay::Delay;
use crate::cx::Cx;
use crate::event::LaunchProblem;
use crate::order::Order;
use crate::timer::{DelayedMove, Timer, WakeReason};

const LONGEST_BACKOFF: Span = Span::HOUR;

/// After this long of nothing but failures, the provider suspends launches itself.
const SUSPEND_AFTER: Span = Span::DAY;

#[derive(Clone, Debug)]
pub(super) struct Launcher {
    /// The launches that have been decided on, and have yet to start.
    pub delay: Delay,
    failures: Option<Failures>,
    not_before: Time,
}

/// The launches that have failed in a row.
#[derive(Clone, Debug)]
struct Failures {
    since: Time,
    count: u32,
    last: LaunchProblem,
}

impl Default for Launcher {
    fn default() -> Self {
        Self { delay: Delay::new(DelayedMove::Launch), failures: None, not_before: Time::ZERO }
    }
}

impl Launcher {
    pub fn may_launch(&self, view: View<'_>) -> bool {
        !self.is_backing_off(view.now) && !view.suspends(Process::Launch)
    }

    pub fn is_backing_off(&self, now: Time) -> bool {
        now < self.not_before
    }

    /// How a launch last failed, while launches are failing.
    pub fn problem(&self) -> Option<&LaunchProblem> {
        self.failures.as_ref().map(|failures| &failures.last)
    }

    /// Backs off after a failure, for longer each time. Returns the suspension of launches, if that is due.
    pub fn note_failure(&mut self, cx: &mut Cx, view: View<'_>, problem: LaunchProblem) -> Option<Order> {
        let now = view.now;
        debug_assert!(!self.is_backing_off(now), "a failure is counted only once the backoff is over");
        let (since, earlier) = self.failures.as_ref().map_or((now, 0), |failures| (failures.since, failures.count));
        let backoff = |doublings| {
            let first = view.settings.timing().launch_backoff;
            (first * 2_u64.saturating_pow(doublings)).min(LONGEST_BACKOFF.max(first))
        };
        let retry_at = match problem {
            // The first abandoned launch is retried at once.
            LaunchProblem::LaunchAbandoned { .. } => earlier.checked_sub(1).map(|doublings| now + backoff(doublings)),
            // With no backoff, the next attempt is the first that could go differently.
            _ if backoff(earlier).is_zero() => {
                let suspension = (since + SUSPEND_AFTER).max(now + Span::SECOND);
                Some(suspension.min(view.fleet.next_outage_end(now).unwrap_or(Time::NEVER)))
            }
            _ => Some(now + backoff(earlier)),
        };
        if let Some(at) = retry_at {
            self.not_before = cx.set_timer(at, Timer::Wake(WakeReason::LaunchBackoffOver)).at();
        }
        self.failures = Some(Failures { since, count: earlier + 1, last: problem });
        let can_be_suspended = view.settings.dialect().rules.processes.contains(&Process::Launch);
        (now >= since + SUSPEND_AFTER && can_be_suspended).then(|| {
            tracing::info!("launches have failed for a day, so the provider suspends them");
            let mut group = view.settings.group().clone();
            group.suspended_processes.insert(Process::Launch);
            Order::update_group(group)
        })
    }

    /// Ends the backoff, so that the next failure is a first one.
    pub fn forget_failures(&mut self) {
        (self.failures, self.not_before) = (None, Time::ZERO);
    }

    pub fn note_success(&mut self) {
        self.failures = None;
    }

    /// A group that has stopped trying is no longer failing, so its next failure is a first one.
    pub fn note_nothing_to_do(&mut self, view: View<'_>) {
        let totals = view.totals();
        if self.failures.is_some()
            && totals.pending == 0
            && totals.pool.size == totals.pool.warm
            && self.may_launch(view)
        {
            self.failures = None;
        }
    }
}
