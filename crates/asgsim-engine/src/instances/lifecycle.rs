//! One instance, open to change. The files beside this one add each stage of its way through the group.
//!
//! Every change goes through [`Lifecycle::update`], which works out what follows from it. So a stage says only what is
//! now so, and never whom to tell.

use std::collections::VecDeque;

use asgsim_kernel::{Distribution, Span, Time, TimerId};
use asgsim_scenario::{InstanceId, State};

use super::departure::Disposal;
use super::instance::Progress;
use super::serving::Availability;
use super::{Fleet, Instance, pool};
use crate::cx::{Cx, LIFECYCLE_LOG};
use crate::event::{Cause, Details, EventKind, HealthCause, StateChange, TargetState};
use crate::keys::Key;
use crate::notice::{Change, Held, Notice, Role};
use crate::order::InstanceOrder;
use crate::settings::Settings;
use crate::timer::{InstanceTimer, Timer};

pub(crate) struct Lifecycle<'a> {
    pub(super) settings: &'a Settings,
    cx: &'a mut Cx,
    fleet: &'a mut Fleet,
    notices: &'a mut VecDeque<Notice>,
    key: Key,
}

/// What the engine hands to an instance.
impl Lifecycle<'_> {
    pub fn carry_out(mut self, order: InstanceOrder) {
        match order {
            InstanceOrder::Terminate(cause) => self.terminate(cause),
            InstanceOrder::Remove { reused, hooks } => self.remove(reused, *hooks),
            InstanceOrder::ForceOut => self.force_out(),
            InstanceOrder::Detach { through_hooks } => self.detach(through_hooks),
            InstanceOrder::EnterStandby => self.withdraw(State::EnteringStandby),
            InstanceOrder::ExitStandby => self.rejoin(Cause::User),
            InstanceOrder::Restart { policy_warmup } => self.restart(policy_warmup),
            InstanceOrder::WarmStart(reason) => self.warm_start(reason),
            InstanceOrder::SetSuperseded(to) => {
                self.emit(EventKind::Superseded { instance: self.id(), to });
                self.update(|instance| instance.status.superseded = to);
            }
            InstanceOrder::SetProtection(to) => self.set_protection(to),
            InstanceOrder::SetCordoned(to) => self.update(|instance| instance.is_cordoned = to),
            InstanceOrder::SetHealth(to) => self.mark(to, HealthCause::User),
            InstanceOrder::CompleteWait { hook, result, by } => self.complete_wait(hook, result, by),
            InstanceOrder::Heartbeat { hook, timeout } => self.heartbeat(hook, timeout),
            InstanceOrder::DropHook(hook) => self.drop_hook(hook),
            InstanceOrder::ShutDown { grace } => self.shut_down(grace),
            InstanceOrder::Crash => self.crash(),
            InstanceOrder::FailApp { lasts } => self.fail_app(lasts),
            InstanceOrder::Impair { lasts } => self.impair(lasts),
            InstanceOrder::WarnSpot(risk) => self.warn_spot(risk),
            InstanceOrder::PlanSpotNotice(after) => {
                self.set_timer_after(self.draw("notice", &after), InstanceTimer::SpotNoticeDue);
            }
        }
    }

    pub fn fire(mut self, timer: InstanceTimer) {
        match timer {
            InstanceTimer::Booted => self.finish_booting(),
            InstanceTimer::Rejoined => self.finish_rejoining(),
            InstanceTimer::AppStarted => self.finish_starting_app(),
            InstanceTimer::AppRecovered => self.update(|instance| instance.app_failing = false),
            InstanceTimer::WarmupOver(warmup) => self.end_warmup(warmup),
            InstanceTimer::Probe => self.probe(),
            InstanceTimer::DeregistrationDelayOver => self.finish_deregistration(),
            InstanceTimer::ShutdownGraceOver => self.end_shutdown_grace(),
            InstanceTimer::SpotNoticeDue => self.give_planned_notice(),
            InstanceTimer::Stopped => self.finish_stopping(),
            InstanceTimer::SpotNoticeOver => self.reclaim_spot(),
            InstanceTimer::MaxLifetimeReached => self.review_lifetime(),
            InstanceTimer::FailureDetected => self.mark_detected_failure(),
            // A mark that the failure has caused stays.
            InstanceTimer::StatusCheckRecovered => self.update(|instance| instance.impaired_from = None),
            InstanceTimer::PoweredOff => self.power_off(),
            InstanceTimer::HookTimedOut(hook) => self.time_out(hook),
        }
    }

    /// Ends a drain or a shutdown grace early, if the work that it waits for is done.
    pub fn hear_of_work(mut self, held: Held) {
        if held.routed() == 0 {
            self.end_deregistration_early();
        }
        if held.is_idle() && self.instance().in_shutdown_grace() {
            self.cancel(|progress| &mut progress.machine_timer);
            self.end_shutdown_grace();
        }
    }
}

/// What the stages are built from.
impl<'a> Lifecycle<'a> {
    pub(super) fn new(
        cx: &'a mut Cx,
        settings: &'a Settings,
        fleet: &'a mut Fleet,
        notices: &'a mut VecDeque<Notice>,
        key: Key,
    ) -> Self {
        Self { settings, cx, fleet, notices, key }
    }

    /// Changes the instance, and everything that follows from it: the totals, its role, its probes and its health.
    pub(super) fn update(&mut self, change: impl FnOnce(&mut Instance)) {
        let settings = self.settings;
        let role_before = self.instance().role(settings);
        let has_new_status = self.fleet.update(self.key, |instance| {
            change(instance);
            instance.status.draining = instance.target == Some(TargetState::Draining);
            instance.record_first_check(settings);
        });
        if has_new_status {
            self.notify(Change::Status);
        }
        let role = self.instance().role(settings);
        if role != role_before {
            self.notify(Change::Role(role));
        }
        self.count_as_serving(role);
        self.review_probes();
        self.review_health();
    }

    /// Brings its part in the count of those that could take work up to date.
    fn count_as_serving(&mut self, role: Role) {
        let availability = Availability::of(self.instance(), role);
        let before = std::mem::replace(&mut self.progress().counted_as, availability);
        if before != availability {
            self.fleet.serving.replace(before, availability);
        }
    }

    /// Moves the instance to a state, and drops whatever it was waiting for in the last one.
    pub(super) fn move_to(&mut self, state: State, cause: Option<Cause>) {
        self.cancel(|progress| &mut progress.state_timer);
        if state == State::InService {
            self.announce_warmup();
        }
        self.announce_state(state, cause);
        let now = self.now();
        self.update(|instance| instance.enter(state, now));
        self.restart_policy_warmup();
        self.review_lifetime();
    }

    /// Tells of a state, if the provider has a name for it that is news.
    pub(super) fn announce_state(&mut self, state: State, cause: Option<Cause>) {
        let (instance, spec, dialect) = (self.instance(), self.spec(), self.settings.dialect());
        // To the group, a machine that it gives back is removed like any other.
        let is_given_back = state == State::Detached && self.disposal() == Some(Disposal::GiveBack);
        let state = if is_given_back { State::Terminated } else { state };
        let state = if instance.status.returns_to_pool { pool::on_return(state) } else { state };
        let (from, to) = (instance.progress.announced, (dialect.state_name)(state, instance.status.protected));
        if from == Some(to) || !dialect.rules.states.contains(&to) {
            return;
        }
        tracing::debug!(target: LIFECYCLE_LOG, instance = %instance.id, %to, cause = cause.map(tracing::field::display), "state changes");
        let details = from.is_none_or(State::is_gone).then(|| Details {
            weight: instance.status.weight,
            age: instance.age(self.now()),
            instance_type: spec.instance_type.clone(),
            launched_from: spec.launched_from().cloned(),
            hourly_price: spec.hourly_price,
            borrowed: self.is_borrowed(),
        });
        self.emit(EventKind::State(StateChange {
            instance: self.id(),
            from,
            to,
            cause,
            zone: self.settings.zone(instance.status.zone).clone(),
            protected: instance.status.protected,
            market: spec.market,
            details: details.map(Box::new),
        }));
        self.progress().announced = Some(to);
    }

    pub(super) fn set_protection(&mut self, to: bool) {
        if self.instance().status.protected != to {
            self.update(|instance| instance.status.protected = to);
            self.emit(EventKind::Protection { instance: self.id(), to });
            // Alibaba has a state of its own for a protected instance.
            self.announce_state(self.state(), None);
        }
    }

    /// New weights apply to running instances. A type that is no longer listed keeps its last weight.
    pub(super) fn apply_weight(&mut self) {
        let listed = self.settings.group().listed_type(self.spec().instance_type.as_ref());
        let weight = listed.map(|listed| listed.weighted_capacity.unwrap_or(1));
        if let Some(to) = weight.filter(|weight| *weight != self.instance().status.weight) {
            self.update(|instance| instance.status.weight = to);
            self.emit(EventKind::Weight { instance: self.id(), to });
        }
    }

    pub(super) fn instance(&self) -> &Instance {
        &self.fleet[self.key]
    }

    pub(super) fn id(&self) -> InstanceId {
        self.instance().id.clone()
    }

    pub(super) fn state(&self) -> State {
        self.instance().state()
    }

    pub(super) fn spec(&self) -> &super::Spec {
        self.fleet.spec_of(self.key)
    }

    pub(super) fn spec_key(&mut self, spec: super::Spec) -> super::SpecKey {
        self.fleet.spec_key(spec)
    }

    pub(super) fn progress(&mut self) -> &mut Progress {
        self.fleet.progress_mut(self.key)
    }

    pub(super) fn cx(&self) -> &Cx {
        self.cx
    }

    /// This instance's draw of one latency.
    pub(super) fn draw(&self, concern: &str, latency: &Distribution) -> Span {
        self.cx.dice().latency(self.instance().seed().named(concern), latency)
    }

    pub(super) fn now(&self) -> Time {
        self.cx.now()
    }

    #[inline]
    pub(super) fn emit(&mut self, kind: EventKind) {
        self.notices.push_back(Notice::Event(kind));
    }

    #[inline]
    pub(super) fn notify(&mut self, change: Change) {
        self.notices.push_back(Notice::Changed(self.key, change));
    }

    pub(super) fn set_timer(&mut self, at: Time, timer: InstanceTimer) -> TimerId {
        self.cx.set_timer(at, Timer::Instance(self.key, timer))
    }

    pub(super) fn set_timer_after(&mut self, delay: Span, timer: InstanceTimer) -> TimerId {
        self.set_timer(self.now() + delay, timer)
    }

    pub(super) fn cancel_timer(&mut self, timer: Option<TimerId>) {
        self.cx.cancel(timer);
    }

    /// Cancels the timer that is noted in one place, if it is set.
    pub(super) fn cancel(&mut self, noted: impl FnOnce(&mut Progress) -> &mut Option<TimerId>) {
        let timer = noted(self.progress()).take();
        self.cancel_timer(timer);
    }
}
