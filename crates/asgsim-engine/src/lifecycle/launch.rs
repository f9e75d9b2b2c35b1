//! The way into service: Pending, launching hooks, InService.

use asgsim_kernel::Span;
use asgsim_scenario::{HookResult, State, Transition};

use crate::Engine;
use crate::event::{Cause, Machine, TargetState};
use crate::fleet::Key;
use crate::member::{Member, Newcomer};
use crate::status::Status;
use crate::timer::InstanceTimer;

impl Engine {
    /// Adds an instance to the fleet, with the protection that new ones get, and tells nobody yet.
    pub(crate) fn enrol(&mut self, newcomer: Newcomer, state: State, machine: Machine) -> Key {
        let Newcomer { id, zone, spec, weight } = newcomer;
        let member = Member::new(id, zone, self.specs.share(spec), machine, self.now, self.seed);
        self.fleet.insert(member, Status::new(state, weight, self.group.new_instances_protected_from_scale_in))
    }

    pub(crate) fn launch(&mut self, newcomer: Newcomer, cause: Cause) -> Key {
        tracing::info!(instance = %newcomer.id, zone = %self.fleet.zone(newcomer.zone), %cause, "launching");
        let key = self.enrol(newcomer, State::Pending, Machine::Pending);
        self.fleet[key].age_when_first_seen = Some(Span::ZERO);
        self.fleet[key].policy_warmup = self.ordered_warmup();
        self.announce_state(key, Some(cause));
        self.await_boot(key);
        key
    }

    pub(crate) fn await_boot(&mut self, key: Key) {
        let delay = self.fleet[key].draw("launch", &self.timing.launch);
        self.fleet[key].stage_timer = Some(self.after(delay, key, InstanceTimer::Booted));
    }

    /// The launch time is over. A machine that died meanwhile goes the same way, since the group does not know.
    pub(crate) fn boot(&mut self, key: Key) {
        if self.fleet[key].machine == Machine::Pending {
            self.start_machine(key);
        }
        self.hold(key, Transition::Launching);
    }

    /// The launching hooks, if there were any, have ended with `result`.
    pub(super) fn finish_launch(&mut self, key: Key, result: HookResult) {
        if result != HookResult::Continue {
            self.note_launch_abandoned(key);
            return self.terminate(key, Cause::LaunchAbandoned);
        }
        if self.fleet.state(key) == State::PendingWait {
            self.move_to(key, State::PendingProceed, None);
        }
        self.note_launch_succeeded();
        self.note_arrival();
        self.enter_service(key);
    }

    /// Brings a machine that already runs into service, through Pending but, unless asked, past the hooks.
    pub(crate) fn rejoin(&mut self, key: Key, cause: Cause) {
        self.fleet[key].begin_anew();
        self.move_to(key, State::Pending, Some(cause));
        let delay = self.fleet[key].draw("rejoin", &self.timing.rejoin);
        self.fleet[key].stage_timer = Some(self.after(delay, key, InstanceTimer::Rejoined));
    }

    pub(crate) fn finish_rejoining(&mut self, key: Key) {
        if std::mem::take(&mut self.fleet[key].joins_by_hooks) {
            self.hold(key, Transition::Launching);
        } else {
            self.enter_service(key);
        }
    }

    pub(crate) fn enter_service(&mut self, key: Key) {
        // One that was in service or in Standby before the start has served for its age.
        let is_first_time = !self.fleet[key].served_before_start;
        let member = &mut self.fleet[key];
        (member.in_service_since, member.polls_for_jobs) = (Some(self.now), true);
        if is_first_time {
            member.first_in_service.get_or_insert(self.now);
        }
        (member.warm, member.measured) = (false, false);
        self.register(key);
        self.move_to(key, State::InService, None);
        match Some(self.warmup_to_ready()).filter(|warmup| !warmup.is_zero()) {
            Some(warmup) => self.fleet[key].stage_timer = Some(self.after(warmup, key, InstanceTimer::Warm)),
            None => self.warm(key),
        }
        self.review_measured(key);
        self.review_worker(key);
    }

    pub(crate) fn warm(&mut self, key: Key) {
        self.fleet[key].warm = true;
        self.review_settled(key);
    }

    /// An instance has settled once it is warm and has had its first verdict, pass or fail, from every check that is on.
    pub(super) fn review_settled(&mut self, key: Key) {
        let member = &self.fleet[key];
        let heeded = member.target.as_ref().filter(|_| self.group.health_check_type.heed_balancer());
        let verdict = heeded.map_or(TargetState::Healthy, |target| target.state);
        if member.warm && verdict != TargetState::Initial {
            self.fleet.update(key, |status| {
                (status.settled, status.mends) = (true, false);
                status.proven |= verdict == TargetState::Healthy;
            });
        }
    }

    /// A warming instance is left out of the group's metrics, where a warmup has been set.
    pub(crate) fn review_measured(&mut self, key: Key) {
        let warmup = self.stated_warmup(key).unwrap_or_default();
        let from = self.fleet[key].in_service_since.map_or(self.now, |since| since + warmup);
        if from > self.now {
            self.after(from - self.now, key, InstanceTimer::Measured);
        } else {
            self.fleet[key].measured = true;
            self.review_role(key);
        }
    }
}
