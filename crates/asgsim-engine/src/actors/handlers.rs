//! The model of the user's code behind a hook.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use asgsim_kernel::{Distribution, Span, TimerId};
use asgsim_scenario::{Command, Completion, Handler, Hook, Moment, RunsOn, Target, Timing, Transition, Trigger};
use slotmap::SecondaryMap;
use thin_vec::ThinVec;

use super::View;
use crate::act::Act;
use crate::cx::{Cx, LIFECYCLE_LOG};
use crate::event::{EventKind, HandlerPhase};
use crate::instances::Instance;
use crate::keys::{HookKey, Key};
use crate::notice::Change;
use crate::order::Caller;
use crate::timer::{ActorTimer, HandlerTimer};

/// Connections are closed in at most this many batches, however many there are.
const MOST_CLOSING_BATCHES: u64 = 1000;

#[derive(Clone, Default)]
pub(super) struct Handlers {
    runs: SecondaryMap<Key, ThinVec<Run>>,
    queues: BTreeMap<HookKey, Queue>,
}

/// One hook's handler at work on one instance.
#[derive(Clone, Debug)]
struct Run {
    hook_key: HookKey,
    hook: Arc<Hook>,
    stage: Stage,
    /// It can complete the hook only once it has heard that the wait has begun.
    knows_of_wait: bool,
    next_heartbeat: Option<TimerId>,
    /// The time between its batches of closing connections.
    closing_interval: Span,
    other_timers: Vec<TimerId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    NotStarted,
    Queued,
    Working,
    /// Ready to complete the hook.
    Finished,
    /// It will do nothing more.
    Silent,
}

/// The load on one hook's handler.
#[derive(Clone, Default)]
struct Queue {
    working: u32,
    /// Some of these may have stopped waiting since.
    waiting: VecDeque<Key>,
}

impl Run {
    fn model(&self) -> &Handler {
        model_of(&self.hook)
    }
}

fn model_of(hook: &Hook) -> &Handler {
    hook.handler.as_ref().expect("only a hook with a handler gets a run")
}

impl Handlers {
    #[inline]
    pub fn hear(&mut self, cx: &mut Cx, view: View<'_>, acts: &mut VecDeque<Act>, key: Key, change: &Change) {
        let mut step = Step { handlers: self, cx, view, acts };
        match change {
            Change::HookTriggered(hook_key, hook, trigger) => step.send_notification(key, *hook_key, hook, *trigger),
            Change::HookDone(hook_key) => step.dismiss(key, *hook_key),
            Change::AllHooksDone => {
                step.hooks_where(key, |_| true).into_iter().for_each(|hook| step.dismiss(key, hook))
            }
            // A handler on the machine ends with it. One that has yet to start finds out when its notification comes.
            Change::MachineDown => {
                let dies = |run: &Run| {
                    run.model().runs_on == RunsOn::Instance && !matches!(run.stage, Stage::NotStarted | Stage::Silent)
                };
                step.hooks_where(key, dies).into_iter().for_each(|hook| step.go_silent(key, hook, HandlerPhase::Died));
            }
            Change::Forgotten => {
                debug_assert!(!step.handlers.runs.contains_key(key), "a handler outlives its instance")
            }
            _ => {}
        }
    }

    /// Lets the handlers that wait for an instance to be idle finish, if it is.
    pub fn finish_if_idle(&mut self, cx: &mut Cx, view: View<'_>, key: Key) {
        let awaits_idle = |run: &&mut Run| {
            run.stage == Stage::Working
                && run.knows_of_wait
                && *run.model().completion(view.fleet[key].is_warm_start()) == Completion::When(Moment::Idle)
                && view.work.held_by(key).is_idle()
        };
        for run in self.runs.get_mut(key).into_iter().flatten().filter(awaits_idle) {
            run.other_timers.push(cx.set_timer(cx.now(), ActorTimer::Handler(key, run.hook_key, HandlerTimer::Done)));
        }
    }

    /// A handler whose drain has failed gives up, and leaves its hook to time out.
    pub fn finish_drain(&mut self, cx: &mut Cx, key: Key, hook_key: HookKey, has_succeeded: bool) {
        let mut runs = self.runs.get_mut(key).into_iter().flatten();
        if let Some(run) = runs.find(|run| run.hook_key == hook_key && run.stage == Stage::Working) {
            let timer = if has_succeeded { HandlerTimer::Done } else { HandlerTimer::GiveUp };
            run.other_timers.push(cx.set_timer(cx.now(), ActorTimer::Handler(key, hook_key, timer)));
        }
    }

    pub fn fire(
        &mut self,
        cx: &mut Cx,
        view: View<'_>,
        acts: &mut VecDeque<Act>,
        key: Key,
        hook_key: HookKey,
        timer: HandlerTimer,
    ) {
        let mut step = Step { handlers: self, cx, view, acts };
        match timer {
            HandlerTimer::Notified(trigger) => step.receive_notification(key, hook_key, trigger),
            HandlerTimer::Heartbeat => step.heartbeat(key, hook_key),
            HandlerTimer::CloseConnections(batches) => step.close_connections(key, hook_key, batches),
            HandlerTimer::Done => step.end_work(key, hook_key, Stage::Finished),
            HandlerTimer::GiveUp if step.run(key, hook_key).stage == Stage::Working => {
                step.go_silent(key, hook_key, HandlerPhase::GaveUp);
            }
            HandlerTimer::GiveUp => {}
        }
        step.complete_if_finished(key, hook_key);
    }

    fn find(&self, key: Key, hook_key: HookKey) -> Option<&Run> {
        self.runs.get(key)?.iter().find(|run| run.hook_key == hook_key)
    }
}

/// The handlers' answer to one notice or timer, as it is worked out. A handler that ends can start the next in its
/// queue, so this may touch several instances.
struct Step<'a> {
    handlers: &'a mut Handlers,
    cx: &'a mut Cx,
    view: View<'a>,
    acts: &'a mut VecDeque<Act>,
}

impl Step<'_> {
    /// Sends a hook's handler, if it listens for this, a notification that takes its time to arrive.
    fn send_notification(&mut self, key: Key, hook_key: HookKey, hook: &Arc<Hook>, trigger: Trigger) {
        let listens = |handler: &&Handler| trigger == Trigger::Wait || handler.starts_on.contains(&trigger);
        let Some(handler) = hook.handler.as_ref().filter(listens) else { return };
        let instance = &self.view.fleet[key];
        if self.handlers.find(key, hook_key).is_none() {
            let runs = self.handlers.runs.entry(key).expect("the instance is in the fleet").or_default();
            runs.reserve_exact(1);
            runs.push(Run {
                hook_key,
                hook: hook.clone(),
                stage: Stage::NotStarted,
                knows_of_wait: false,
                next_heartbeat: None,
                closing_interval: Span::ZERO,
                other_timers: Vec::new(),
            });
            if self.cx.dice().chance(instance.seed().named("miss").named(hook.name.as_str()), handler.miss_probability)
            {
                self.go_silent(key, hook_key, HandlerPhase::Missed);
            }
        }
        let delay = notification_delay(self.cx, instance, hook, trigger, handler.runs_on, self.view.settings.timing());
        self.set_timer(key, hook_key, delay, HandlerTimer::Notified(trigger));
    }

    fn receive_notification(&mut self, key: Key, hook_key: HookKey, trigger: Trigger) {
        let (market, is_running) = (self.view.fleet.spec_of(key).market, self.view.fleet[key].is_running());
        let run = self.run(key, hook_key);
        run.knows_of_wait |= trigger == Trigger::Wait;
        let handler = run.model();
        if run.stage != Stage::NotStarted {
            // An earlier notification has started it.
        } else if handler.runs_on == RunsOn::Instance && !is_running {
            self.go_silent(key, hook_key, HandlerPhase::Died);
        } else if handler.only_market.is_some_and(|handled| handled != market) {
            run.stage = Stage::Finished;
        } else if handler.starts_on.contains(&trigger) {
            run.stage = Stage::Queued;
            self.queue(hook_key).waiting.push_back(key);
            self.serve_queue(hook_key);
            if self.run(key, hook_key).stage == Stage::Queued {
                self.announce(key, hook_key, HandlerPhase::Queued);
            }
        }
        self.handlers.finish_if_idle(self.cx, self.view, key);
    }

    /// Starts the handler on queued instances for as long as its concurrency allows.
    fn serve_queue(&mut self, hook_key: HookKey) {
        while let Some(&key) = self.queue(hook_key).waiting.front() {
            let queued = self.handlers.find(key, hook_key).filter(|run| run.stage == Stage::Queued);
            let concurrency = queued.map(|run| run.model().concurrency.unwrap_or(u32::MAX));
            let queue = self.queue(hook_key);
            if concurrency.is_some_and(|concurrency| queue.working >= concurrency) {
                return;
            }
            queue.waiting.pop_front();
            if concurrency.is_some() {
                queue.working += 1;
                self.start(key, hook_key);
            }
        }
    }

    fn start(&mut self, key: Key, hook_key: HookKey) {
        let run = self.run(key, hook_key);
        run.stage = Stage::Working;
        let hook = run.hook.clone();
        let (handler, instance) = (model_of(&hook), &self.view.fleet[key]);
        self.announce(key, hook_key, HandlerPhase::Started);
        if let Completion::After(length) = handler.completion(instance.is_warm_start()) {
            self.set_timer(key, hook_key, draw(self.cx, instance, &hook, "work", length), HandlerTimer::Done);
        }
        if let Some(limit) = &handler.gives_up_after {
            // The name keys the draw, so another would change what every seed gives.
            self.set_timer(key, hook_key, draw(self.cx, instance, &hook, "patience", limit), HandlerTimer::GiveUp);
        }
        self.plan_heartbeat(key, hook_key);
        if hook.transition == Transition::Terminating {
            self.acts.push_back(Act::StopPolling(key));
        }
        self.acts.extend(handler.drains_until().map(|until| Act::StartDrain(key, hook_key, until)));
        if let Some(length) = handler.closes_over {
            let batches = self.view.work.held_by(key).connections.clamp(1, MOST_CLOSING_BATCHES);
            let interval = Span::from_nanos(length.as_nanos() / batches);
            self.run(key, hook_key).closing_interval = interval;
            let first = length - interval * (batches - 1);
            self.set_timer(key, hook_key, first, HandlerTimer::CloseConnections(batches as u32));
        }
        self.handlers.finish_if_idle(self.cx, self.view, key);
    }

    fn close_connections(&mut self, key: Key, hook_key: HookKey, batches: u32) {
        let interval = self.run(key, hook_key).closing_interval;
        // With no time between them, the batches are one.
        let batches = if interval.is_zero() { 1 } else { batches };
        self.acts.push_back(Act::CloseConnections(key, batches));
        if batches > 1 {
            self.set_timer(key, hook_key, interval, HandlerTimer::CloseConnections(batches - 1));
        }
    }

    fn plan_heartbeat(&mut self, key: Key, hook_key: HookKey) {
        if let Some(every) = self.run(key, hook_key).model().heartbeat_every {
            let timer = self.cx.set_timer_after(every, ActorTimer::Handler(key, hook_key, HandlerTimer::Heartbeat));
            self.run(key, hook_key).next_heartbeat = Some(timer);
        }
    }

    fn heartbeat(&mut self, key: Key, hook_key: HookKey) {
        let instance_id = Some(Target::Id(self.view.fleet[key].id.clone()));
        let run = self.run(key, hook_key);
        let command = Command::RecordLifecycleActionHeartbeat {
            lifecycle_hook_name: run.hook.name.clone(),
            instance_id,
            lifecycle_action_token: None,
            heartbeat_timeout: run.model().heartbeat_timeout,
        };
        self.acts.push_back(Act::Call(Some(key), command, Caller::Handler));
        self.plan_heartbeat(key, hook_key);
    }

    fn complete_if_finished(&mut self, key: Key, hook_key: HookKey) {
        let finished =
            self.handlers.find(key, hook_key).filter(|run| run.stage == Stage::Finished && run.knows_of_wait);
        let Some(run) = finished else { return };
        let command = Command::CompleteLifecycleAction {
            lifecycle_hook_name: run.hook.name.clone(),
            instance_id: Some(Target::Id(self.view.fleet[key].id.clone())),
            lifecycle_action_token: None,
            lifecycle_action_result: Some(run.model().result),
        };
        self.acts.push_back(Act::Call(Some(key), command, Caller::Handler));
    }

    /// Ends a run, if there is one, because its hook has no more use for it.
    fn dismiss(&mut self, key: Key, hook_key: HookKey) {
        if self.handlers.find(key, hook_key).is_some() {
            self.end_work(key, hook_key, Stage::Silent);
            self.handlers.runs[key].retain(|run| run.hook_key != hook_key);
            if self.handlers.runs[key].is_empty() {
                self.handlers.runs.remove(key);
            }
        }
    }

    fn go_silent(&mut self, key: Key, hook_key: HookKey, why: HandlerPhase) {
        self.announce(key, hook_key, why);
        self.end_work(key, hook_key, Stage::Silent);
    }

    /// Ends a run's work, as finished or silent, and gives its place to the next in the queue.
    fn end_work(&mut self, key: Key, hook_key: HookKey, stage: Stage) {
        let run = self.run(key, hook_key);
        let was_working = std::mem::replace(&mut run.stage, stage) == Stage::Working;
        let (heartbeat, drains) = (run.next_heartbeat.take(), run.model().drains());
        let others = if stage == Stage::Silent { std::mem::take(&mut run.other_timers) } else { Vec::new() };
        others.into_iter().chain(heartbeat).for_each(|timer| self.cx.cancel(Some(timer)));
        if was_working {
            self.acts.extend(drains.then_some(Act::StopDrain(key, hook_key)));
            self.queue(hook_key).working -= 1;
            self.serve_queue(hook_key);
        }
    }

    fn set_timer(&mut self, key: Key, hook_key: HookKey, delay: Span, timer: HandlerTimer) {
        let timer = self.cx.set_timer_after(delay, ActorTimer::Handler(key, hook_key, timer));
        self.run(key, hook_key).other_timers.push(timer);
    }

    fn announce(&mut self, key: Key, hook_key: HookKey, phase: HandlerPhase) {
        let (instance, hook) = (self.view.fleet[key].id.clone(), self.run(key, hook_key).hook.name.clone());
        tracing::debug!(target: LIFECYCLE_LOG, %instance, %hook, %phase, "handler");
        self.cx.emit(EventKind::Handler { instance, hook, phase });
    }

    fn hooks_where(&self, key: Key, test: impl Fn(&Run) -> bool) -> Vec<HookKey> {
        self.handlers.runs.get(key).into_iter().flatten().filter(|run| test(run)).map(|run| run.hook_key).collect()
    }

    fn run(&mut self, key: Key, hook_key: HookKey) -> &mut Run {
        let run = self.handlers.runs[key].iter_mut().find(|run| run.hook_key == hook_key);
        run.expect("a dismissed handler has no timers")
    }

    fn queue(&mut self, hook_key: HookKey) -> &mut Queue {
        self.handlers.queues.entry(hook_key).or_default()
    }
}

/// How long a handler that runs in this `place` takes to hear of a trigger.
pub(crate) fn notification_delay(
    cx: &Cx,
    instance: &Instance,
    hook: &Hook,
    trigger: Trigger,
    place: RunsOn,
    timing: &Timing,
) -> Span {
    draw(cx, instance, hook, trigger.as_str(), &timing.notification_for(place))
}

fn draw(cx: &Cx, instance: &Instance, hook: &Hook, concern: &str, length: &Distribution) -> Span {
    cx.dice().latency(instance.seed().named("handler").named(hook.name.as_str()).named(concern), length)
}
