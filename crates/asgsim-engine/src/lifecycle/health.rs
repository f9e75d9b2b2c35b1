//! From a symptom to the Unhealthy mark. There is no polling: a timer runs only while a symptom does.

use asgsim_kernel::{Span, Time, TimerId};
use asgsim_scenario::{Health, Process, State};

use crate::Engine;
use crate::event::{EventKind, HealthCause, LaunchProblem, TargetState};
use crate::fleet::Key;
use crate::timer::{InstanceTimer, Timer};

/// The countdown from a symptom to its mark.
#[derive(Debug)]
pub(crate) struct Detection {
    cause: HealthCause,
    /// When the checks see it. A grace period can put the mark off beyond that.
    seen: Time,
    timer: TimerId,
}

impl Engine {
    /// Starts, keeps or drops the countdown to an instance being marked, after anything that bears on it.
    pub(crate) fn review_health(&mut self, key: Key) {
        if self.symptom(key).map(|(cause, _)| cause) != self.fleet[key].detection.as_ref().map(|it| it.cause) {
            self.plan_detection(key);
        }
    }

    /// Holds every countdown against checks that have changed.
    pub(crate) fn review_everyones_health(&mut self) {
        for key in self.fleet.keys_where(|_, status| status.state == State::InService) {
            self.review_settled(key);
            self.plan_detection(key);
        }
    }

    fn plan_detection(&mut self, key: Key) {
        let earlier = self.fleet[key].detection.take();
        self.timers.cancel(earlier.as_ref().map(|it| it.timer));
        let Some((cause, visible_from)) = self.symptom(key) else { return };
        let afresh = visible_from.max(self.now) + self.fleet[key].draw("health", &self.timing.health_detection);
        let seen = match earlier {
            Some(earlier) if earlier.cause == cause => earlier.seen,
            // A worse symptom does not hide the one that was there first. A status check is the mildest.
            Some(earlier) if cause != HealthCause::StatusCheck => afresh.min(earlier.timer.at()),
            _ => afresh,
        };
        let spared_until = if cause == HealthCause::NotRunning { self.now } else { self.grace_ends(key).max(self.now) };
        let timer = self.set_timer(seen.max(spared_until), Timer::Instance(key, InstanceTimer::Detected));
        self.fleet[key].detection = Some(Box::new(Detection { cause, seen, timer }));
    }

    /// What the group's checks would find wrong with an instance, and from when.
    fn symptom(&self, key: Key) -> Option<(HealthCause, Time)> {
        let (member, status) = (&self.fleet[key], self.fleet.status(key));
        let checked = status.state == State::InService
            && !self.group.suspends(Process::HealthCheck)
            && !(status.protected && self.ways().protection_freezes_health);
        let fails_probes = member.target.as_ref().is_some_and(|target| target.state == TargetState::Unhealthy);
        if !checked {
            None
        } else if !member.is_running() && self.group.health_check_type.heed_machine() {
            // A death is news even of an instance that is waiting its turn in a batch: it need wait no longer.
            (!matches!(status.unhealthy, Some(HealthCause::NotRunning))).then_some((HealthCause::NotRunning, self.now))
        } else if status.unhealthy.is_some() {
            None
        } else if fails_probes && self.group.health_check_type.heed_balancer() {
            Some((HealthCause::LoadBalancer, self.now))
        } else {
            member.impaired_from.map(|from| (HealthCause::StatusCheck, from))
        }
    }

    pub(crate) fn grace_ends(&self, key: Key) -> Time {
        self.fleet[key].in_service_since.map_or(Time::ZERO, |since| since + self.group.health_check_grace_period)
    }

    pub(crate) fn notice_symptom(&mut self, key: Key) {
        let cause = self.fleet[key].detection.take().expect("the timer belongs to a countdown").cause;
        self.mark(key, Health::Unhealthy, cause);
    }

    pub(crate) fn mark(&mut self, key: Key, to: Health, cause: HealthCause) {
        let unhealthy = (to == Health::Unhealthy).then_some(cause);
        if self.fleet.status(key).unhealthy.is_some() != unhealthy.is_some() {
            tracing::info!(instance = %self.fleet[key].id, %cause, "marked {to}");
            self.emit(EventKind::Health { instance: self.fleet[key].id(), to, cause });
        }
        self.fleet.update(key, |status| status.unhealthy = unhealthy);
        if unhealthy.is_some() && !self.fleet.status(key).proven {
            self.note_refresh_problem(LaunchProblem::Unhealthy { instance: self.fleet[key].id(), cause });
        }
        self.review_health(key);
    }

    /// Makes a running machine's status check fail, for a while or for good.
    pub(crate) fn impair(&mut self, key: Key, lasts: Option<Span>) {
        let tolerance = self.fleet[key].draw("tolerance", &self.timing.impaired_tolerance);
        self.fleet[key].impaired_from = Some(self.now + tolerance);
        if let Some(lasts) = lasts {
            self.after(lasts, key, InstanceTimer::Recovered);
        }
        self.review_health(key);
    }

    /// The status check passes again. A mark that it has caused stays.
    pub(crate) fn recover(&mut self, key: Key) {
        self.fleet[key].impaired_from = None;
        self.review_health(key);
    }
}
