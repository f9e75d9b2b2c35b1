//! aws-node-termination-handler: it drains a node when it hears that the instance is going, and tries again if that fails.

use std::collections::VecDeque;

use asgsim_kernel::{Span, Time, TimerId};
use asgsim_scenario::{HandlerMode, NodeTerminationHandler, RunsOn};
use slotmap::SecondaryMap;

use super::census::Warning;
use super::drain_rules::DrainRules;
use super::drains::Draining;
use super::{View, calls};
use crate::event::{Drainer, HandlerPhase};
use crate::instances::Risk;
use crate::keys::{HookKey, Key};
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
        self.settings.mode == HandlerMode::Imds
    }

    pub fn hear(&mut self, step: &mut Draining<'_>, view: View<'_>, key: Key, warning: Warning) {
        let (settings, mut least_delay) = (&self.settings, Span::ZERO);
        let message = match (settings.mode, warning) {
            (HandlerMode::Queue, Warning::Leaving) => None,
            (HandlerMode::Queue, _) => Some(Timer::Message(None)),
            (HandlerMode::Imds, Warning::MachineDown) => return self.forget(step, view, key),
            (HandlerMode::Imds, Warning::Leaving) => {
                settings.enable_asg_lifecycle_draining.then_some(Timer::Message(None))
            }
            (HandlerMode::Imds, Warning::SpotNotice) => {
                // It starts as late as it can, so that the drain's timeout falls on the interruption.
                least_delay = view.settings.dialect().rules.spot_notice - settings.node_termination_grace_period;
                settings.enable_spot_interruption_draining.then_some(Timer::Message(None))
            }
            (HandlerMode::Imds, _) if settings.enable_rebalance_draining => Some(Timer::Message(None)),
            (HandlerMode::Imds, _) => settings.enable_rebalance_monitoring.then_some(Timer::Cordon),
        };
        message.into_iter().for_each(|message| self.send(step, view, key, message, least_delay));
    }

    /// The wait of a hook that it serves has begun.
    pub fn hear_of_wait(&self, step: &mut Draining<'_>, view: View<'_>, key: Key, hook: HookKey) {
        self.send(step, view, key, Timer::Message(Some(hook)), Span::ZERO);
    }

    fn send(&self, step: &mut Draining<'_>, view: View<'_>, key: Key, message: Timer, least_delay: Span) {
        let place = if self.is_on_node() { RunsOn::Instance } else { RunsOn::Outside };
        let delay = view.notification_delay(step.cx, key, Drainer::TerminationHandler, place).max(least_delay);
        step.cx.set_timer_after(delay, KubernetesTimer::TerminationHandler(key, message));
    }

    pub fn fire(&mut self, step: &mut Draining<'_>, view: View<'_>, key: Key, timer: Timer) {
        let instance = &view.fleet[key];
        match timer {
            // On a node, it runs only from when the node joins until the machine is down.
            _ if self.is_on_node() && !(instance.is_running() && step.cluster.nodes().of_instance(key).is_some()) => {}
            Timer::Cordon => step.cordon(key, true),
            Timer::Message(hook) => {
                self.instances.entry(key).expect("the instance is in the fleet").or_default().hooks.extend(hook);
                self.enqueue(step, view, key, hook);
            }
            Timer::Retry if self.has_reason_to_drain(view, key) => self.enqueue(step, view, key, None),
            Timer::Retry => {}
            Timer::Heartbeat => {
                self.instances[key].hooks.iter().for_each(|hook| calls::heartbeat(step.cluster, view, key, *hook));
                self.plan_heartbeat(step, key);
            }
            Timer::Complete => {
                let hooks = std::mem::take(&mut self.instances[key].hooks);
                hooks.into_iter().for_each(|hook| calls::complete(step.cluster, view, key, hook));
                self.free_worker(step, view, key);
            }
        }
    }

    pub fn note_drain_ended(&mut self, step: &mut Draining<'_>, view: View<'_>, key: Key, has_succeeded: bool) {
        let (delay, timer) = if has_succeeded {
            let delay = self.settings.complete_lifecycle_action_delay_seconds.0;
            (delay.filter(|_| !self.instances[key].hooks.is_empty()).unwrap_or_default(), Timer::Complete)
        } else {
            self.free_worker(step, view, key);
            (self.settings.retry_after, Timer::Retry)
        };
        self.instances[key].timer =
            Some(step.cx.set_timer_after(delay, KubernetesTimer::TerminationHandler(key, timer)));
    }

    /// Drops all that it was doing about an instance.
    pub fn forget(&mut self, step: &mut Draining<'_>, view: View<'_>, key: Key) {
        if self.instances.contains_key(key) {
            step.stop(key, Drainer::TerminationHandler);
            step.cx.cancel(self.instances[key].timer);
            self.free_worker(step, view, key);
            self.instances.remove(key);
        }
    }

    /// The run's duration is over, so it has no more to do about the instances that are not followed.
    pub fn keep_only(&mut self, step: &mut Draining<'_>, view: View<'_>, is_followed: impl Fn(Key) -> bool) {
        self.queue.retain(|key| is_followed(*key));
        let others: Vec<_> = self.instances.keys().filter(|key| !is_followed(*key)).collect();
        others.into_iter().for_each(|key| self.forget(step, view, key));
    }

    fn has_reason_to_drain(&self, view: View<'_>, key: Key) -> bool {
        let instance = &view.fleet[key];
        let is_going = instance.status.risk > Risk::None || (self.is_on_node() && instance.state().is_leaving());
        (is_going && instance.is_running())
            || self.instances[key].hooks.iter().any(|hook| instance.wait_for(*hook).is_some())
    }

    /// Has a worker take the instance when one is free, unless one has it already.
    fn enqueue(&mut self, step: &mut Draining<'_>, view: View<'_>, key: Key, new_wait: Option<HookKey>) {
        let handling = &mut self.instances[key];
        if handling.stage == Stage::Idle {
            step.cx.cancel(handling.timer.take());
            handling.stage = Stage::Queued;
            self.queue.push_back(key);
            self.serve_queue(step, view);
        }
        if let Some(hook) = new_wait.filter(|_| self.instances[key].stage == Stage::Queued) {
            calls::announce(step.cx, view, key, hook, HandlerPhase::Queued);
        }
    }

    fn serve_queue(&mut self, step: &mut Draining<'_>, view: View<'_>) {
        while (self.is_on_node() || self.busy_workers < self.settings.workers)
            && let Some(key) = self.queue.pop_front()
        {
            let Some(handling) = self.instances.get_mut(key).filter(|it| it.stage == Stage::Queued) else { continue };
            handling.stage = Stage::Working(step.cx.now());
            self.busy_workers += 1;
            self.plan_heartbeat(step, key);
            if self.settings.cordon_only {
                step.cordon(key, true);
                self.note_drain_ended(step, view, key, true);
            } else {
                step.start(key, Drainer::TerminationHandler, DrainRules::of_termination_handler(&self.settings));
            }
        }
    }

    fn plan_heartbeat(&mut self, step: &mut Draining<'_>, key: Key) {
        let handling = &mut self.instances[key];
        let (Stage::Working(since), Some(interval)) = (handling.stage, self.settings.heartbeat_interval.0) else {
            return;
        };
        let at = step.cx.now() + interval;
        let is_in_time = at <= since + self.settings.heartbeat_until.0.unwrap_or(Span::HOUR * 48);
        handling.heartbeat =
            is_in_time.then(|| step.cx.set_timer(at, KubernetesTimer::TerminationHandler(key, Timer::Heartbeat)));
    }

    fn free_worker(&mut self, step: &mut Draining<'_>, view: View<'_>, key: Key) {
        let handling = &mut self.instances[key];
        step.cx.cancel(handling.heartbeat.take());
        if let Stage::Working(_) = std::mem::take(&mut handling.stage) {
            self.busy_workers -= 1;
            self.serve_queue(step, view);
        }
    }
}
