//! The way out of service: draining, terminating hooks, and what becomes of the machine. Every termination takes it,
//! whatever its cause.

use asgsim_kernel::{Span, Time};
use asgsim_scenario::{HookContext, HookResult, Market, Origin, State, Transition, Trigger};

use super::{Lifecycle, Risk};
use crate::cx::LIFECYCLE_LOG;
use crate::event::{Cause, Machine};
use crate::notice::Change;

/// How an instance leaves, which is decided as it begins to.
#[derive(Clone, Debug)]
pub(super) struct Departure {
    pub cause: Cause,
    disposal: Disposal,
    pub hooks: HookContext,
    /// When the group stops waiting for the machine to stop.
    stops_by: Option<Time>,
}

/// What becomes of a leaving instance's machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Disposal {
    Release,
    /// It is stopped, and kept for the next scale-out.
    Stop,
    /// It goes to the warm pool.
    ReturnToPool,
    /// It runs on, because it was added by hand and is not the group's to stop.
    GiveBack,
    /// It runs on, because a call detaches it.
    Detach,
}

impl Lifecycle<'_> {
    pub(super) fn terminate(&mut self, cause: Cause) {
        self.leave(self.plan_departure(cause, cause == Cause::ScaleIn));
    }

    pub(super) fn remove(&mut self, reused: bool, hooks: HookContext) {
        let usual = self.plan_departure(Cause::User, reused);
        self.leave(if usual.hooks.disable_lifecycle_hook { usual } else { Departure { hooks, ..usual } });
    }

    /// Waits that are open are discarded, but those that the deletion itself opens are honoured.
    pub(super) fn force_out(&mut self) {
        match self.state().without_pool() {
            State::TerminatingWait => {
                self.cancel_waits(HookResult::Continue);
                self.finish_termination(HookResult::Continue);
            }
            State::Terminating | State::TerminatingProceed | State::Detaching => {}
            _ => self.terminate(Cause::GroupDeleted),
        }
    }

    pub(super) fn detach(&mut self, through_hooks: bool) {
        if through_hooks {
            let hooks = HookContext::default();
            self.leave(Departure { cause: Cause::User, disposal: Disposal::Detach, hooks, stops_by: None });
        } else {
            self.withdraw(State::Detaching);
        }
    }

    /// Starts the instance toward Standby or out of the group, still running.
    pub(super) fn withdraw(&mut self, through: State) {
        self.progress().departure = None;
        self.move_to(through, Some(Cause::User));
        self.drain();
    }

    /// The usual way out for this cause. Only a machine that may be `reused` is stopped and kept.
    pub(super) fn plan_departure(&self, cause: Cause, reused: bool) -> Departure {
        let disposal = if self.is_borrowed() {
            Disposal::GiveBack
        } else if reused && self.settings.strategy().shutdown.keeps_for_reuse {
            Disposal::Stop
        } else if reused && self.settings.group().reuses_on_scale_in() && self.can_be_pooled() {
            Disposal::ReturnToPool
        } else {
            Disposal::Release
        };
        let skips_hooks = self.settings.dialect().hooks_skip_pending_and_stopped
            && (self.state().is_pending() || self.state() == State::Stopped);
        let hooks = if skips_hooks { HookContext::NO_HOOKS } else { HookContext::default() };
        Departure { cause, disposal, hooks, stops_by: None }
    }

    /// A pool holds only On-Demand instances without weights, and the group may have others from before it had one.
    fn can_be_pooled(&self) -> bool {
        self.state() == State::InService && self.spec().market == Market::OnDemand && self.instance().status.weight == 1
    }

    /// Whether the instance was added by hand, and its machine is not the group's to stop.
    pub(super) fn is_borrowed(&self) -> bool {
        self.settings.dialect().needs_entrusting
            && self.spec().origin == Origin::Attached
            && !self.instance().progress.entrusted
    }

    fn leave(&mut self, departure: Departure) {
        let cause = departure.cause;
        tracing::info!(target: LIFECYCLE_LOG, instance = %self.instance().id, %cause, "terminating");
        if departure.disposal == Disposal::ReturnToPool {
            self.update(|instance| instance.status.returns_to_pool = true);
        }
        self.progress().departure = Some(departure.into());
        self.cancel_waits(HookResult::Abandon);
        self.advance_to(State::Terminating, Some(cause));
        self.trigger_terminating_hooks(Trigger::Terminating);
        self.drain();
    }

    pub(super) fn finish_drain(&mut self) {
        match self.state() {
            State::EnteringStandby => self.move_to(State::Standby, None),
            State::Detaching => self.depart(State::Detached),
            _ => self.run_hooks(Transition::Terminating),
        }
    }

    /// The terminating hooks, if there were any, have ended.
    pub(super) fn finish_termination(&mut self, result: HookResult) {
        if result == HookResult::Rollback && !self.settings.is_deleted() {
            // The desired capacity stays as it is, so a scale-in comes again.
            self.call_off_departure();
            return self.enter_service();
        }
        if self.state().without_pool() == State::TerminatingWait {
            self.advance_to(State::TerminatingProceed, None);
        }
        if result == HookResult::Abandon && self.settings.retains_abandoned() {
            self.call_off_departure();
            self.advance_to(State::TerminatingRetained, None);
        } else {
            self.dispose_of_machine();
        }
    }

    fn call_off_departure(&mut self) {
        self.notify(Change::AllHooksDone);
        self.progress().prepare_reentry();
    }

    /// The group is done with the instance, and waits at most for its machine to stop.
    pub(super) fn dispose_of_machine(&mut self) {
        self.notify(Change::AllHooksDone);
        let (instance, disposal) = (self.instance(), self.disposal());
        let (machine, is_shut_down) = (instance.machine, instance.is_shut_down());
        if disposal == Some(Disposal::Detach) || (disposal == Some(Disposal::GiveBack) && !is_shut_down) {
            return self.depart(State::Detached);
        }
        // A machine that is down, or about to be taken back, is of no use to a later scale-out.
        if machine != Machine::Running || instance.status.risk == Risk::InterruptionNotice {
            self.departure().disposal = Disposal::Release;
        }
        self.progress().disposed_of = true;
        if self.disposal() == Some(Disposal::ReturnToPool) && !self.settings.is_deleted() {
            self.head_for_pool();
        } else if machine == Machine::Terminated {
            self.depart(State::Terminated);
        } else if !is_shut_down {
            let shutdown = self.settings.strategy().shutdown;
            self.departure().stops_by = shutdown.timeout.map(|timeout| self.now() + timeout);
            self.shut_down(!shutdown.is_forced);
        }
    }

    /// The machine has finished shutting down.
    pub(super) fn power_off(&mut self) {
        let disposed_of = self.instance().progress.disposed_of;
        if disposed_of && self.disposal() == Some(Disposal::Stop) && !self.settings.is_deleted() {
            self.progress().disposed_of = false;
            self.set_machine(Machine::Stopped);
            self.depart(State::Stopped);
            self.set_protection(false);
        } else {
            self.set_machine(Machine::Terminated);
            self.notify(Change::MachineTerminated);
            if disposed_of {
                self.depart(State::Terminated);
            }
        }
    }

    /// Ends the departure, in the state that it leads to.
    fn depart(&mut self, state: State) {
        self.advance_to(state, None);
        self.notify(Change::Departed(self.instance().progress.departure.as_ref().map(|departure| departure.cause)));
        if state == State::Terminated {
            self.notify(Change::Forgotten);
        }
    }

    /// A stage of the machine's shutdown, cut to what the group will wait for.
    pub(super) fn within_stop_timeout(&self, length: Span) -> Span {
        let deadline = self.instance().progress.departure.as_ref().and_then(|departure| departure.stops_by);
        deadline.map_or(length, |deadline| length.min(deadline - self.now()))
    }

    /// What is to become of the machine, if the instance is leaving.
    pub(super) fn disposal(&self) -> Option<Disposal> {
        self.instance().progress.departure.as_ref().map(|departure| departure.disposal)
    }

    fn departure(&mut self) -> &mut Departure {
        self.progress().departure.as_mut().expect("the instance is leaving")
    }
}
