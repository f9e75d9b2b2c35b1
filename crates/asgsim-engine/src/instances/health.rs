//! From a symptom to the Unhealthy mark. There is no polling: a timer runs only while there is a symptom.

use asgsim_kernel::{Span, Time, TimerId};
use asgsim_scenario::{Health, Process, State};

use super::{FirstCheck, Lifecycle};
use crate::cx::LIFECYCLE_LOG;
use crate::event::{EventKind, HealthCause, TargetState};
use crate::notice::Change;
use crate::timer::InstanceTimer;

/// The countdown from a symptom to its mark.
#[derive(Clone, Debug)]
pub(super) struct Detection {
    cause: HealthCause,
    /// When the checks see it. A grace period can put the mark off beyond that.
    seen: Time,
    timer: TimerId,
}

impl Lifecycle<'_> {
    /// Starts, keeps or drops the countdown to the instance being marked.
    pub(super) fn review_health(&mut self) {
        let counting_down_for = self.instance().progress.detection.as_ref().map(|detection| detection.cause);
        if self.symptom().map(|(cause, _)| cause) != counting_down_for {
            self.plan_detection();
        }
    }

    /// The group's checks or its grace period have changed, so even a countdown for the same symptom may move.
    pub(super) fn follow_health_checks(&mut self) {
        self.fit_assumed_startup();
        self.plan_detection();
        // Which checks are on decides whether the first check has a result, and any update records that.
        self.update(|_| {});
    }

    fn plan_detection(&mut self) {
        let earlier = self.progress().detection.take();
        self.cancel_timer(earlier.as_ref().map(|earlier| earlier.timer));
        let Some((cause, visible_from)) = self.symptom() else { return };
        let (instance, now) = (self.instance(), self.now());
        let afresh = visible_from.max(now) + self.draw("health", &self.settings.timing().health_detection);
        let seen = match earlier {
            Some(earlier) if earlier.cause == cause => earlier.seen,
            // A worse symptom does not put off the mark for the one that was there first. A status check is the mildest.
            Some(earlier) if cause != HealthCause::StatusCheck => afresh.min(earlier.timer.at()),
            _ => afresh,
        };
        // The grace period does not cover a machine that is not running.
        let grace_ends = if cause == HealthCause::NotRunning { now } else { instance.grace_period_ends(self.settings) };
        let timer = self.set_timer(seen.max(grace_ends).max(now), InstanceTimer::FailureDetected);
        self.progress().detection = Some(Box::new(Detection { cause, seen, timer }));
    }

    /// What the group's checks would find wrong with the instance, and from when.
    fn symptom(&self) -> Option<(HealthCause, Time)> {
        let (instance, checks) = (self.instance(), &self.settings.group().health_check_type);
        let status = &instance.status;
        let is_meant_to_run = !matches!(status.state, State::WarmedStopped | State::WarmedHibernated);
        let is_down = if is_meant_to_run { !instance.is_running() } else { instance.is_shut_down() };
        if !status.is_health_checked(self.settings.dialect()) || self.settings.suspends(Process::HealthCheck) {
            None
        } else if is_down && checks.heed_machine() {
            // This is marked even on an instance that is Unhealthy already, since it then need not wait for a batch.
            (status.unhealthy != Some(HealthCause::NotRunning)).then_some((HealthCause::NotRunning, self.now()))
        } else if status.unhealthy.is_some() {
            None
        } else if instance.target == Some(TargetState::Unhealthy)
            && checks.heed_balancer()
            && !self.is_within_assumed_startup()
        {
            Some((HealthCause::LoadBalancer, self.now()))
        } else {
            instance.impaired_from.map(|from| (HealthCause::StatusCheck, from))
        }
    }

    pub(super) fn mark_detected_failure(&mut self) {
        let cause = self.progress().detection.take().expect("the timer belongs to a countdown").cause;
        self.mark(Health::Unhealthy, cause);
    }

    pub(super) fn mark(&mut self, to: Health, cause: HealthCause) {
        let unhealthy = (to == Health::Unhealthy).then_some(cause);
        if self.instance().status.unhealthy.is_some() != unhealthy.is_some() {
            tracing::info!(target: LIFECYCLE_LOG, instance = %self.instance().id, %cause, "marked {to}");
            self.emit(EventKind::Health { instance: self.id(), to, cause });
        }
        self.update(|instance| instance.status.unhealthy = unhealthy);
        if unhealthy.is_some() && self.instance().status.first_check != FirstCheck::Passed {
            self.notify(Change::NeverHealthy(cause));
        }
    }

    /// Makes a running machine's status check fail, for a while or for good.
    pub(super) fn impair(&mut self, lasts: Option<Span>) {
        let from = self.now() + self.draw("tolerance", &self.settings.timing().impaired_tolerance);
        if let Some(lasts) = lasts {
            self.set_timer_after(lasts, InstanceTimer::StatusCheckRecovered);
        }
        self.update(|instance| instance.impaired_from = Some(from));
    }

    /// Makes the balancer's probes of the instance fail, for a while or for good.
    pub(super) fn fail_app(&mut self, lasts: Option<Span>) {
        self.update(|instance| (instance.app_failing, instance.progress.has_app_failed) = (true, true));
        if let Some(lasts) = lasts {
            self.set_timer_after(lasts, InstanceTimer::AppRecovered);
        }
    }
}
