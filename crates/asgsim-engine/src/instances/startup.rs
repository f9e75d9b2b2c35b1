//! The application's startup. One that the scenario does not give is a guess, and a guess must not cost an instance.

use asgsim_kernel::Span;
use asgsim_scenario::startup_allowed;

use super::{App, Lifecycle};
use crate::notice::Change;
use crate::settings::Startup;
use crate::timer::InstanceTimer;

impl Lifecycle<'_> {
    pub(super) fn start_app(&mut self) {
        let startup = self.settings.startup(self.spec().launched_from(), self.instance().is_warm_start());
        self.progress().startup_is_assumed = matches!(startup, Startup::Takes { is_assumed: true, .. });
        let Startup::Takes { length, .. } = startup else { return };
        match self.draw("startup", length) {
            Span::ZERO => self.finish_starting_app(),
            delay => self.progress().machine_timer = Some(self.set_timer_after(delay, InstanceTimer::AppStarted)),
        }
    }

    pub(super) fn finish_starting_app(&mut self) {
        self.update(|instance| instance.app = App::Started);
        self.notify(Change::AppStarted);
    }

    /// Has an assumed startup end in time for the health checks that are now in force.
    pub(super) fn fit_assumed_startup(&mut self) {
        let (settings, instance) = (self.settings, self.instance());
        let is_starting = instance.is_running() && instance.app == App::Starting;
        if instance.progress.startup_is_assumed
            && is_starting
            && let Some(timer) = instance.progress.machine_timer
            && let Some(since) = instance.in_service_since.filter(|_| instance.target.is_some())
            && let Some(allowed) = startup_allowed(settings.group(), settings.balancer(), settings.timing())
            && since + allowed < timer.at()
        {
            let ends = self.now().max(since + allowed);
            self.cancel_timer(Some(timer));
            self.progress().machine_timer = Some(self.set_timer(ends, InstanceTimer::AppStarted));
        }
    }

    /// Whether only an assumed startup can have made its probes fail. The group then ignores the balancer's verdict,
    /// since checks that are tightened in mid-startup can leave no time to pass them.
    pub(super) fn is_within_assumed_startup(&self) -> bool {
        let instance = self.instance();
        instance.progress.startup_is_assumed && instance.is_running() && !instance.progress.has_app_failed
    }
}
