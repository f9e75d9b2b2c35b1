//! An instance as the load balancer sees it: registration, probes and deregistration.

use asgsim_kernel::{Span, Time, TimerId};
use asgsim_scenario::Process;

use super::Lifecycle;
use crate::cx::LIFECYCLE_LOG;
use crate::event::{EventKind, LossCause, TargetState};
use crate::notice::{Change, ROUTED_WORK};
use crate::timer::InstanceTimer;

/// What the balancer remembers of a registered instance.
#[derive(Clone, Debug)]
pub(super) struct Probes {
    /// Probes fall whole intervals after this.
    registered: Time,
    has_been_healthy: bool,
    /// The last probe's result, and how many in a row have had it.
    streak: (bool, u32),
    /// Probes are made only while they could change the state.
    next: Option<TimerId>,
    /// When its deregistration delay ends. A termination that overtakes a move to Standby does not restart it.
    drain_ends: Option<Time>,
}

impl Lifecycle<'_> {
    pub(super) fn register(&mut self) {
        if !self.settings.suspends(Process::AddToLoadBalancer) {
            let target = self.announce_registration(TargetState::Initial);
            self.update(|instance| instance.target = target);
        }
    }

    /// Begins a registration in this state, if there is a balancer. Returns what the instance's `target` is to be.
    pub(super) fn announce_registration(&mut self, state: TargetState) -> Option<TargetState> {
        self.settings.balancer()?;
        let has_been_healthy = state == TargetState::Healthy;
        let probes =
            Probes { registered: self.now(), has_been_healthy, streak: (true, 0), next: None, drain_ends: None };
        self.progress().probes = Some(Box::new(probes));
        self.emit(EventKind::Target { instance: self.id(), to: state });
        Some(state)
    }

    /// Wakes the probes if their result has come to differ from the target's state.
    pub(super) fn review_probes(&mut self) {
        let instance = self.instance();
        let (Some(state), Some(probes)) = (instance.target, &instance.progress.probes) else { return };
        let passes = instance.passes_probes();
        if probes.next.is_none() && could_change(state, passes) {
            // A probe at the very instant of a failure came just before it.
            let from = self.now() + Span::from_nanos((state == TargetState::Healthy).into());
            self.plan_probe(probes.registered + (from - probes.registered).ceil_to(self.probe_interval()));
        }
    }

    fn probe_interval(&self) -> Span {
        self.settings.balancer().expect("only a balancer probes").health_check_interval
    }

    fn plan_probe(&mut self, at: Time) {
        self.probes().next = Some(self.set_timer(at, InstanceTimer::Probe));
    }

    pub(super) fn probe(&mut self) {
        let balancer = self.settings.balancer().expect("only a balancer probes");
        let (state, passes) = (self.instance().target.expect("it is registered"), self.instance().passes_probes());
        let probes = self.probes();
        probes.next = None;
        probes.streak = (passes, if probes.streak.0 == passes { probes.streak.1 + 1 } else { 1 });
        let (threshold, result) = match (passes, probes.has_been_healthy) {
            (true, false) => (balancer.first_healthy_threshold(), TargetState::Healthy),
            (true, true) => (balancer.healthy_threshold, TargetState::Healthy),
            (false, _) => (balancer.unhealthy_threshold, TargetState::Unhealthy),
        };
        if !could_change(state, passes) {
            probes.streak.1 = 0;
        } else if probes.streak.1 < threshold {
            self.plan_probe(self.now() + self.probe_interval());
        } else {
            (probes.streak.1, probes.has_been_healthy) = (0, probes.has_been_healthy || passes);
            self.set_target(result);
        }
    }

    /// Takes the traffic off an instance that has left service, and then sends it on.
    pub(super) fn drain(&mut self) {
        let Some(balancer) = self.settings.balancer().filter(|_| self.instance().target.is_some()) else {
            return self.finish_drain();
        };
        let delay_ends = self.now() + balancer.deregistration_delay;
        let (next_probe, ends) = (self.probes().next.take(), *self.probes().drain_ends.get_or_insert(delay_ends));
        self.cancel_timer(next_probe);
        self.set_target(TargetState::Draining);
        self.progress().state_timer = Some(self.set_timer(ends, InstanceTimer::DeregistrationDelayOver));
        if balancer.ends_when_idle {
            self.notify(Change::AwaitsIdle);
        }
    }

    /// The instance holds nothing that came through the balancer, so some balancers stop draining it.
    pub(super) fn end_deregistration_early(&mut self) {
        let ends_when_idle = self.settings.balancer().is_some_and(|balancer| balancer.ends_when_idle);
        if ends_when_idle && self.instance().target == Some(TargetState::Draining) {
            self.cancel(|progress| &mut progress.state_timer);
            self.progress().state_timer = Some(self.set_timer(self.now(), InstanceTimer::DeregistrationDelayOver));
        }
    }

    pub(super) fn finish_deregistration(&mut self) {
        if self.settings.balancer().is_some_and(|balancer| balancer.connection_termination) {
            self.notify(Change::WorkCutOff(ROUTED_WORK, LossCause::Deregistration));
        }
        self.set_target(TargetState::Unused);
        self.progress().probes = None;
        self.finish_drain();
    }

    fn set_target(&mut self, to: TargetState) {
        if self.instance().target != Some(to) {
            tracing::debug!(target: LIFECYCLE_LOG, instance = %self.instance().id, "the balancer takes it as {to}");
            self.emit(EventKind::Target { instance: self.id(), to });
            self.update(|instance| instance.target = Some(to).filter(|to| *to != TargetState::Unused));
        }
    }

    fn probes(&mut self) -> &mut Probes {
        self.progress().probes.as_mut().expect("the instance is registered")
    }
}

/// Whether probes with this result could move a target out of this state.
fn could_change(state: TargetState, passes: bool) -> bool {
    match state {
        TargetState::Initial => true,
        TargetState::Healthy => !passes,
        TargetState::Unhealthy => passes,
        _ => false,
    }
}
