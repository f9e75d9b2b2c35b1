//! The fleet at t=0. It is put in place, announced, put to work and then sent on, each step for every instance before
//! the next.

use asgsim_kernel::Span;
use asgsim_scenario::{self as scenario, Health, State, Transition, Trigger};

use super::{FirstCheck, Instances, Lifecycle, Newcomer, Spec};
use crate::cx::Cx;
use crate::event::{Cause, EventKind, HealthCause, Machine, TargetState};
use crate::notice::Change;
use crate::settings::{Settings, engine_state, vcpu_price};

impl Instances {
    /// Adds an instance in service to a group whose scenario lists none.
    pub fn add_generated(&mut self, cx: &Cx, settings: &Settings, newcomer: Newcomer) {
        let mut instance = self.build(cx, settings, newcomer, State::InService, Machine::Running);
        instance.status.first_check = FirstCheck::Passed;
        self.fleet.insert(instance);
    }

    /// Makes each of those a second older than the next, so that policies that go by age have an order.
    pub fn age_generated(&mut self) {
        for (age, key) in (1..).zip(self.fleet.all_keys().into_iter().rev()) {
            self.fleet.update(key, |instance| instance.age_when_first_seen = Some(Span::from_secs(age)));
        }
    }

    /// Adds an instance to the warm pool of a scenario that lists none there.
    pub fn add_to_starting_pool(&mut self, cx: &Cx, settings: &Settings, newcomer: Newcomer) {
        let pool = settings.group().warm_pool_configuration.as_ref().expect("only a pool has a size");
        let state = pool.pool_state.lifecycle_state();
        let mut instance = self.build(cx, settings, newcomer, state, starting_machine(state));
        instance.age_when_first_seen = Some(Span::ZERO);
        self.fleet.insert(instance);
    }

    pub fn add_listed(&mut self, cx: &mut Cx, settings: &Settings, listed: &scenario::Instance) {
        let Some(state) = engine_state(listed.state) else { return self.fleet.reserve_id(&listed.id) };
        let (group, instance_type) = (settings.group(), listed.instance_type.as_ref());
        let spec = Spec {
            origin: listed.origin.clone(),
            least_version: settings.least_version(&listed.origin),
            market: listed.market,
            instance_type: listed.instance_type.clone(),
            hourly_price: group.price_of(instance_type, listed.market),
            vcpu_price: listed.vcpu_price.or_else(|| vcpu_price(group, instance_type, listed.market)),
            disable_api_termination: listed.disable_api_termination,
        };
        let zone = settings.find_zone(&listed.zone).expect("the settings know the zone of every listed instance");
        let newcomer = Newcomer { id: listed.id.clone(), zone, spec, weight: listed.weight };
        let mut instance = self.build(cx, settings, newcomer, state, starting_machine(state));
        instance.status.protected = listed.protected && !state.is_pooled();
        instance.status.unhealthy = (listed.health == Health::Unhealthy).then_some(HealthCause::Listed);
        if state == State::InService {
            instance.status.first_check = FirstCheck::Passed;
        }
        (instance.age_when_first_seen, instance.progress.entrusted) = (listed.age, listed.entrusted);
        let key = self.fleet.insert(instance);
        if self.fleet[key].status.is_terminating() {
            let mut lifecycle = self.lifecycle(cx, settings, key);
            lifecycle.progress().departure = Some(lifecycle.plan_departure(Cause::ScaleIn, true).into());
        }
    }
}

fn starting_machine(state: State) -> Machine {
    match state {
        State::Pending | State::WarmedPending => Machine::Pending,
        State::Stopped | State::WarmedStopped | State::WarmedHibernated => Machine::Stopped,
        _ => Machine::Running,
    }
}

impl Lifecycle<'_> {
    pub fn announce_start(mut self) {
        let (state, unhealthy) = (self.state(), self.instance().status.unhealthy);
        // Every entry to Terminating has a cause, though no listing says which it was.
        let surplus = if state.is_pooled() { Cause::WarmPool } else { Cause::ScaleIn };
        let likeliest = if unhealthy.is_some() { Cause::Unhealthy } else { surplus };
        self.announce_state(state, (state.without_pool() == State::Terminating).then_some(likeliest));
        if self.instance().is_running() || state.is_warm() {
            self.emit(EventKind::Machine { instance: self.id(), to: self.instance().machine });
        }
        if let Some(cause) = unhealthy {
            self.emit(EventKind::Health { instance: self.id(), to: Health::Unhealthy, cause });
        }
    }

    /// Gives a running instance the target and the role that its state implies.
    pub fn start_serving(mut self) {
        let state = self.state();
        let target = match state {
            State::InService => self.announce_registration(TargetState::Healthy),
            State::EnteringStandby | State::Detaching | State::Terminating => {
                self.announce_registration(TargetState::Draining)
            }
            _ => None,
        };
        let in_service = state == State::InService;
        self.update(|instance| {
            (instance.target, instance.served_before_start) = (target, !state.is_pending() && !state.is_pooled());
            (instance.is_past_readiness_warmup, instance.is_past_metrics_warmup) = (in_service, in_service);
            instance.polls_for_jobs = in_service || matches!(state, State::Terminating | State::TerminatingWait);
        });
        self.review_lifetime();
        self.notify(Change::MachineRunning);
    }

    /// Sends on an instance that was caught between states. How long it had been there is not known, so it starts its
    /// stage afresh.
    pub fn resume(mut self) {
        let state = self.state().without_pool();
        if matches!(state, State::Terminating | State::TerminatingWait) {
            self.trigger_terminating_hooks(Trigger::Terminating);
        }
        match state {
            State::Pending => self.boot(),
            State::PendingWait => self.run_hooks(Transition::Launching),
            State::PendingProceed if self.state().is_pooled() => self.head_for_pool(),
            State::PendingProceed => self.enter_service(),
            State::EnteringStandby | State::Detaching | State::Terminating => self.drain(),
            State::TerminatingWait => self.run_hooks(Transition::Terminating),
            State::TerminatingProceed => self.dispose_of_machine(),
            _ => {}
        }
    }
}
