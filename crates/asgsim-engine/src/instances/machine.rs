//! The machine beneath an instance. It can die without the group knowing, and outlive the group's interest in it.

use asgsim_scenario::WorkKind;

use super::Lifecycle;
use crate::event::{EventKind, LossCause, Machine};
use crate::notice::Change;
use crate::timer::InstanceTimer;

impl Lifecycle<'_> {
    pub(super) fn start_machine(&mut self) {
        self.set_running();
        self.start_app();
    }

    /// The machine has started, or has joined the group while running.
    pub(super) fn set_running(&mut self) {
        self.set_machine(Machine::Running);
        self.notify(Change::MachineRunning);
    }

    pub(super) fn crash(&mut self) {
        self.take_down(Machine::Stopped, LossCause::Crash);
        self.notify(Change::WorkCutOff(WorkKind::ALL, LossCause::Crash));
    }

    /// Tells the machine to shut down. With `grace`, its work has `timing.shutdown_grace` to finish.
    pub(super) fn shut_down(&mut self, grace: bool) {
        self.wind_down(Machine::ShuttingDown, grace);
    }

    /// The same for a machine that is to shut down, to stop or to hibernate.
    pub(super) fn wind_down(&mut self, to: Machine, grace: bool) {
        self.take_down(to, LossCause::Shutdown);
        let length = self.within_stop_timeout(self.draw("grace", &self.settings.timing().shutdown_grace));
        if grace && !length.is_zero() {
            self.progress().in_shutdown_grace = true;
            self.progress().machine_timer = Some(self.set_timer_after(length, InstanceTimer::ShutdownGraceOver));
            self.notify(Change::AwaitsIdle);
        } else {
            self.end_shutdown_grace();
        }
    }

    /// Cuts off the work that is left, and lets the machine power off.
    pub(super) fn end_shutdown_grace(&mut self) {
        self.progress().in_shutdown_grace = false;
        self.notify(Change::WorkCutOff(WorkKind::ALL, LossCause::Shutdown));
        if self.instance().machine != Machine::ShuttingDown {
            let delay = self.draw("stop", &self.settings.timing().stop);
            self.progress().state_timer = Some(self.set_timer_after(delay, InstanceTimer::Stopped));
            return;
        }
        let delay = self.within_stop_timeout(self.draw("shutdown", &self.settings.timing().shutdown));
        self.progress().machine_timer = Some(self.set_timer_after(delay, InstanceTimer::PoweredOff));
    }

    /// Ends all that a running machine does, except the work that it already has.
    pub(super) fn take_down(&mut self, to: Machine, cause: LossCause) {
        self.cancel(|progress| &mut progress.machine_timer);
        self.emit(EventKind::Machine { instance: self.id(), to });
        self.notify(Change::MachineDown);
        self.update(|instance| (instance.machine, instance.down_for) = (to, instance.down_for.or(Some(cause))));
    }

    pub(super) fn set_machine(&mut self, to: Machine) {
        self.emit(EventKind::Machine { instance: self.id(), to });
        self.update(|instance| instance.machine = to);
    }
}
