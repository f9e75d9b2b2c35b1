//! The way into the warm pool, and out of it into service. Hooks and terminations are those of any instance, under the
//! pool's names for their states.

use asgsim_scenario::{PoolState, State};

use super::{App, Lifecycle};
use crate::event::{Cause, Machine};
use crate::notice::Change;
use crate::order::LaunchReason;
use crate::timer::InstanceTimer;

impl Lifecycle<'_> {
    /// Moves the instance to a state of a launch or a termination, or to its counterpart if the instance is pooled.
    pub(super) fn advance_to(&mut self, state: State, cause: Option<Cause>) {
        self.move_to(if self.state().is_pooled() { in_pool(state) } else { state }, cause);
    }

    /// The hooks are over, for an instance that was launched into the pool or returns to it.
    pub(super) fn head_for_pool(&mut self) {
        let has_served = !self.state().is_pooled();
        match self.pool_state() {
            _ if !self.instance().is_running() => self.enter_pool(self.pool_state()),
            PoolState::Running => self.enter_pool(PoolState::Running),
            PoolState::Stopped => self.wind_down(Machine::Stopping, has_served),
            PoolState::Hibernated => self.wind_down(Machine::Hibernating, false),
        }
    }

    /// The time to stop is over. A machine that was terminated meanwhile goes the same way, as the group does not know.
    pub(super) fn finish_stopping(&mut self) {
        let machine = self.instance().machine;
        if matches!(machine, Machine::Stopping | Machine::Hibernating) {
            self.set_machine(Machine::Stopped);
        }
        self.enter_pool(if machine == Machine::Hibernating { PoolState::Hibernated } else { PoolState::Stopped });
    }

    fn enter_pool(&mut self, pool_state: PoolState) {
        let departure = self.progress().departure.take();
        self.progress().disposed_of = false;
        self.move_to(pool_state.lifecycle_state(), None);
        self.set_protection(false);
        if let Some(departure) = departure.filter(|_| !self.instance().is_running()) {
            self.notify(Change::Departed(Some(departure.cause)));
        }
        if self.settings.is_deleted() {
            self.terminate(Cause::GroupDeleted);
        }
    }

    /// Takes the instance from the pool. It passes through Pending and the launching hooks a second time.
    pub(super) fn warm_start(&mut self, reason: LaunchReason) {
        let was_stopped = self.state() != State::WarmedRunning && self.instance().machine == Machine::Stopped;
        self.progress().prepare_reentry();
        (self.progress().is_warm_start, self.progress().policy_warmup) = (true, reason.policy_warmup);
        self.move_to(State::Pending, Some(reason.cause));
        self.update(|instance| instance.status.replaces_unhealthy = reason.replaces_unhealthy);
        self.set_protection(self.settings.group().new_instances_protected_from_scale_in);

        let timing = self.settings.timing();
        let delay = if was_stopped {
            self.power_on();
            self.draw("restart", &timing.restart)
        } else {
            self.draw("rejoin", &timing.rejoin)
        };
        self.progress().state_timer = Some(self.set_timer_after(delay, InstanceTimer::Booted));
        if self.instance().is_running() && self.instance().app == App::Started {
            self.notify(Change::AppStarted);
        }
    }

    fn pool_state(&self) -> PoolState {
        self.settings.group().warm_pool_configuration.as_ref().map_or(PoolState::Stopped, |pool| pool.pool_state)
    }
}

fn in_pool(state: State) -> State {
    match state {
        State::PendingWait => State::WarmedPendingWait,
        State::PendingProceed => State::WarmedPendingProceed,
        State::Terminating => State::WarmedTerminating,
        State::TerminatingWait => State::WarmedTerminatingWait,
        State::TerminatingProceed => State::WarmedTerminatingProceed,
        State::TerminatingRetained => State::WarmedTerminatingRetained,
        State::Terminated => State::WarmedTerminated,
        other => unreachable!("a pooled instance does not advance to {other}"),
    }
}

/// What a state of a termination is called for an instance that returns to the pool.
pub(super) fn on_return(state: State) -> State {
    match state {
        State::Terminating => State::Returning,
        State::TerminatingWait => State::ReturningWait,
        State::TerminatingProceed => State::ReturningProceed,
        State::TerminatingRetained => State::ReturningRetained,
        State::Terminated => State::WarmedTerminated,
        same => same,
    }
}
