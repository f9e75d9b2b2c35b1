//! aws-node-termination-handler: it drains a node when it hears that the instance is going, and tries again if that fails.

use std::collections::VecDeque;

use asgsim_kernel::{Span, Time, TimerId};
use asgsim_scenario::{NodeTerminationHandler, RunsOn, TerminationHandlerMode};
use slotmap::SecondaryMap;

use super::ControlPlane;
use super::drain_rules::DrainRules;
use super::drains::Owner;
use crate::event::{Drainer, HandlerPhase};
use crate::instances::Risk;
use crate::keys::{HookKey, Key};
use crate::orchestrator::{View, Warning, calls};
use crate::timer::{KubernetesTimer, TerminationHandlerTimer as Timer};

#[derive(Clone)]
pub(super) struct TerminationHandler {
    settings: NodeTerminationHandler,
    instances: SecondaryMap<Key, Handling>,
    /// The instances that wait for a worker. Some may be gone since.
    queue: VecDeque<Key>,
    busy_workers: u32,
}

/// Its dealings with one instance.
#[derive(Clone, Default)]
struct Handling {
    stage: Stage,
    /// The hooks whose waits it has heard of.
    hooks: Vec<HookKey>,
    /// The end of the delay before it completes them or tries again.
    timer: Option<TimerId>,
    heartbeat: Option<TimerId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Idle,
    Queued,
    /// A worker has had it since then.
    Working(Time),
}

impl TerminationHandler {
    pub fn new(settings: &NodeTerminationHandler) -> Self {
        Self { settings: settings.clone(), instances: SecondaryMap::new(), queue: VecDeque::new(), busy_workers: 0 }
    }

    fn is_on_node(&self) -> bool {
        self.settings.mode == TerminationHandlerMode::Imds
    }

    pub fn hear(&mut self, plane: &mut ControlPlane<'_>, view: View<'_>, key: Key, warning: Warning) {
        let (settings, mut least_delay) = (&self.settings, Span::ZERO);
        let message = match (settings.mode, warning) {
            (TerminationHandlerMode::Queue, Warning::Leaving) => None,
            (TerminationHandlerMode::Queue, _) => Some(Timer::Message(None)),
            (TerminationHandlerMode::Imds, Warning::MachineDown) => return self.forget(plane, view, key),
            (TerminationHandlerMode::Imds, Warning::Leaving) => {
                settings.enable_asg_lifecycle_draining.then_some(Timer::Message(None))
            }
            (TerminationHandlerMode::Imds, Warning::SpotNotice) => {
                // It starts as late as it can, so that the drain's timeout falls on the interruption.
                least_delay = view.settings.dialect().rules.spot_notice - settings.node_termination_grace_period;
                settings.enable_spot_interruption_draining.then_some(Timer::Message(None))
            }
            (TerminationHandlerMode::Imds, _) if settings.enable_rebalance_draining => Some(Timer::Message(None)),
            (TerminationHandlerMode::Imds, _) => settings.enable_rebalance_monitoring.then_some(Timer::Cordon),
        };
        message.into_iter().for_each(|message| self.send(plane, view, key, message, least_delay));
    }

    /// The wait of a hook that it serves has begun.
    pub fn hear_of_wait(&self, plane: &mut ControlPlane<'_>, view: View<'_>, key: Key, hook: HookKey) {
        self.send(plane, view, key, Timer::Message(Some(hook)), Span::ZERO);
    }

    fn send(&self, plane: &mut ControlPlane<'_>, view: View<'_>, key: Key, message: Timer, least_delay: Span) {
        let place = if self.is_on_node() { RunsOn::Instance } else { RunsOn::Outside };
        let delay = view.notification_delay(plane.cx, key, Drainer::TerminationHandler, place).max(least_delay);
        plane.cx.set_timer_after(delay, KubernetesTimer::TerminationHandler(key, message));
    }

    pub fn fire(&mut self, plane: &mut ControlPlane<'_>, view: View<'_>, key: Key, timer: Timer) {
        let instance = &view.fleet[key];
        match timer {
            // On a node, it runs only from when the node joins until the machine is down.
            _ if self.is_on_node() && !(instance.is_running() && plane.cluster.nodes().of_instance(key).is_some()) => {}
            Timer::Cordon => plane.cordon(key, true),
            Timer::Message(hook) => {
                self.instances.entry(key).expect("the instance is in the fleet").or_default().hooks.extend(hook);
                self.enqueue(plane, view, key, hook);
            }
            Timer::Retry if self.has_reason_to_drain(view, key) => self.enqueue(plane, view, key, None),
            Timer::Retry => {}
            Timer::Heartbeat => {
                self.instances[key].hooks.iter().for_each(|hook| calls::heartbeat(plane.cluster, view, key, *hook));
                self.plan_heartbeat(plane, key);
            }
            Timer::Complete => {
                let hooks = std::mem::take(&mut self.instances[key].hooks);
                hooks.into_iter().for_each(|hook| calls::complete(plane.cluster, view, key, hook));
                self.free_worker(plane, view, key);
            }
        }
    }

    pub fn note_drain_ended(&mut self, plane: &mut ControlPlane<'_>, view: View<'_>, key: Key, has_succeeded: bool) {
        let (delay, timer) = if has_succeeded {
            let delay = self.settings.complete_lifecycle_action_delay_seconds.0;
            (delay.filter(|_| !self.instances[key].hooks.is_empty()).unwrap_or_default(), Timer::Complete)
        } else {
            self.free_worker(plane, view, key);
            (self.settings.retry_after, Timer::Retry)
        };
        self.instances[key].timer =
            Some(plane.cx.set_timer_after(delay, KubernetesTimer::TerminationHandler(key, timer)));
    }

    /// Drops all that it was doing about an instance.
    pub fn forget(&mut self, plane: &mut ControlPlane<'_>, view: View<'_>, key: Key) {
        if self.instances.contains_key(key) {
            plane.stop_drain(key, Owner::TerminationHandler);
            plane.cx.cancel(self.instances[key].timer);
            self.free_worker(plane, view, key);
            self.instances.remove(key);
        }
    }

    /// The run's duration is over, so it has no more to do about the instances that are not followed.
    pub fn keep_only(&mut self, plane: &mut ControlPlane<'_>, view: View<'_>, is_followed: impl Fn(Key) -> bool) {
        self.queue.retain(|key| is_followed(*key));
        let others: Vec<_> = self.instances.keys().filter(|key| !is_followed(*key)).collect();
        others.into_iter().for_each(|key| self.forget(plane, view, key));
    }

    fn has_reason_to_drain(&self, view: View<'_>, key: Key) -> bool {
        let instance = &view.fleet[key];
        let is_going = instance.status.risk > Risk::None || (self.is_on_node() && instance.state().is_leaving());
        (is_going && instance.is_running())
            || self.instances[key].hooks.iter().any(|hook| instance.wait_for(*hook).is_some())
    }

    /// Has a worker take the instance when one is free, unless one has it already.
    fn enqueue(&mut self, plane: &mut ControlPlane<'_>, view: View<'_>, key: Key, new_wait: Option<HookKey>) {
        let handling = &mut self.instances[key];
        if handling.stage == Stage::Idle {
            plane.cx.cancel(handling.timer.take());
            handling.stage = Stage::Queued;
            self.queue.push_back(key);
            self.serve_queue(plane, view);
        }
        if let Some(hook) = new_wait.filter(|_| self.instances[key].stage == Stage::Queued) {
            calls::announce(plane.cx, view, key, hook, HandlerPhase::Queued);
        }
    }

    fn serve_queue(&mut self, plane: &mut ControlPlane<'_>, view: View<'_>) {
        while (self.is_on_node() || self.busy_workers < self.settings.workers)
            && let Some(key) = self.queue.pop_front()
        {
            let Some(handling) = self.instances.get_mut(key).filter(|it| it.stage == Stage::Queued) else { continue };
            handling.stage = Stage::Working(plane.cx.now());
            self.busy_workers += 1;
            self.plan_heartbeat(plane, key);
            if self.settings.cordon_only {
                plane.cordon(key, true);
                self.note_drain_ended(plane, view, key, true);
            } else {
                plane.start_drain(key, Owner::TerminationHandler, DrainRules::of_termination_handler(&self.settings));
            }
        }
    }

    fn plan_heartbeat(&mut self, plane: &mut ControlPlane<'_>, key: Key) {
        let handling = &mut self.instances[key];
        let (Stage::Working(since), Some(interval)) = (handling.stage, self.settings.heartbeat_interval.0) else {
            return;
        };
        let at = plane.cx.now() + interval;
        let is_in_time = at <= since + self.settings.heartbeat_until.0.unwrap_or(Span::HOUR * 48);
        handling.heartbeat =
            is_in_time.then(|| plane.cx.set_timer(at, KubernetesTimer::TerminationHandler(key, Timer::Heartbeat)));
    }

    fn free_worker(&mut self, plane: &mut ControlPlane<'_>, view: View<'_>, key: Key) {
        let handling = &mut self.instances[key];
        plane.cx.cancel(handling.heartbeat.take());
        if let Stage::Working(_) = std::mem::take(&mut handling.stage) {
            self.busy_workers -= 1;
            self.serve_queue(plane, view);
        }
    }
}
