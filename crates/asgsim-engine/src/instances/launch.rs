//! The way into service: Pending, launching hooks, InService.

use asgsim_kernel::Span;
use asgsim_scenario::{HookResult, Origin, State, Transition};

use super::{App, Lifecycle, Spec, Status};
use crate::event::{Cause, Machine};
use crate::notice::Change;
use crate::timer::InstanceTimer;

impl Lifecycle<'_> {
    pub(super) fn launch(&mut self, cause: Cause) {
        self.notify(Change::Status);
        self.announce_state(self.state(), Some(cause));
        self.boot();
    }

    /// Starts a machine that was stopped and kept for the next scale-out.
    pub(super) fn restart(&mut self, policy_warmup: Option<Span>) {
        self.progress().policy_warmup = policy_warmup;
        self.progress().prepare_reentry();
        self.move_to(State::Pending, Some(Cause::ScaleOut));
        self.power_on();
        self.boot();
    }

    /// Tells a stopped machine to start.
    pub(super) fn power_on(&mut self) {
        self.progress().has_app_failed = false;
        self.update(|instance| {
            (instance.machine, instance.down_for) = (Machine::Pending, None);
            (instance.app, instance.app_failing) = (App::Starting, false);
        });
    }

    pub(super) fn boot(&mut self) {
        let delay = self.draw("launch", &self.settings.timing().launch);
        self.progress().state_timer = Some(self.set_timer_after(delay, InstanceTimer::Booted));
    }

    /// The launch time is over. A machine that died meanwhile goes the same way, since the group does not know.
    pub(super) fn finish_booting(&mut self) {
        if self.instance().machine == Machine::Pending {
            self.start_machine();
        }
        self.run_hooks(Transition::Launching);
    }

    /// The launching hooks, if there were any, have ended with `result`.
    pub(super) fn finish_launch(&mut self, result: HookResult) {
        let has_failed_warm_start = self.instance().is_warm_start() && !self.instance().is_running();
        if result != HookResult::Continue || has_failed_warm_start {
            self.notify(Change::LaunchAbandoned);
            return self.terminate(Cause::LaunchAbandoned);
        }
        if self.state().without_pool() == State::PendingWait {
            self.advance_to(State::PendingProceed, None);
        }
        self.notify(Change::LaunchSucceeded);
        if self.state().is_pooled() { self.head_for_pool() } else { self.enter_service() }
    }

    /// Brings a running machine into the group. The group forgets what it knew of one that was a member before.
    pub(super) fn attach(&mut self, entrusted: bool, through_hooks: bool) {
        let spec = self.spec_key(Spec { origin: Origin::Attached, ..self.spec().clone() });
        let protected = self.settings.group().new_instances_protected_from_scale_in;
        let joins_at = Some(self.now()).filter(|_| self.settings.dialect().ages_from_joining);
        self.update(|instance| {
            let Status { state, zone, weight, risk, skipped_by_refresh, .. } = instance.status;
            instance.status = Status { risk, skipped_by_refresh, ..Status::new(state, zone, spec, weight, protected) };
            if let Some(now) = joins_at {
                (instance.first_seen, instance.age_when_first_seen) = (now, Some(Span::ZERO));
            }
        });
        (self.progress().entrusted, self.progress().joins_through_hooks) = (entrusted, through_hooks);
        if !through_hooks {
            self.notify(Change::AttachedWithoutHooks);
        }
        self.rejoin(Cause::Attached);
        self.set_running();
    }

    /// Brings a machine that already runs into service, through Pending.
    pub(super) fn rejoin(&mut self, cause: Cause) {
        self.progress().prepare_reentry();
        self.move_to(State::Pending, Some(cause));
        let delay = self.draw("rejoin", &self.settings.timing().rejoin);
        self.progress().state_timer = Some(self.set_timer_after(delay, InstanceTimer::Rejoined));
    }

    pub(super) fn finish_rejoining(&mut self) {
        if std::mem::take(&mut self.progress().joins_through_hooks) {
            self.run_hooks(Transition::Launching);
        } else {
            self.enter_service();
        }
    }

    pub(super) fn enter_service(&mut self) {
        self.register();
        self.move_to(State::InService, None);
        self.begin_warmups();
        self.fit_assumed_startup();
        self.notify(Change::EnteredService);
    }
}
