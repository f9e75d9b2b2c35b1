//! The models of what acts on a group from outside: hook handlers, queue workers and random faults.
//!
//! An actor sees the instances and the settings, and changes nothing itself. It queues the calls that real code would
//! make, and the provider may refuse them.

mod faults;
mod handlers;
#[cfg(test)]
mod tests;
mod workers;

use std::collections::VecDeque;

use asgsim_scenario::{Command, Scenario};

use self::faults::Faults;
use self::handlers::Handlers;
pub(crate) use self::handlers::notification_delay;
use self::workers::Workers;
use crate::act::Act;
use crate::cx::Cx;
use crate::event::RunPhase;
use crate::instances::Fleet;
use crate::keys::{HookKey, Key};
use crate::notice::{Change, HeldWork};
use crate::settings::{Changed, Settings};
use crate::timer::ActorTimer;

/// What an actor may read.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub settings: &'a Settings,
    pub fleet: &'a Fleet,
    pub work: &'a dyn HeldWork,
}

#[derive(Clone)]
pub(crate) struct Actors {
    handlers: Handlers,
    workers: Workers,
    faults: Faults,
    acts: VecDeque<Act>,
}

impl Actors {
    pub fn new(scenario: &Scenario) -> Self {
        Self {
            handlers: Handlers::default(),
            workers: Workers::new(&scenario.workloads),
            faults: Faults::new(&scenario.faults),
            acts: VecDeque::new(),
        }
    }

    /// The starting fleet has its work.
    pub fn start(&mut self, cx: &mut Cx, view: View<'_>) {
        self.workers.start(cx, view);
        self.faults.start(cx, view.settings);
    }

    #[inline]
    pub fn hear(&mut self, cx: &mut Cx, view: View<'_>, key: Key, change: &Change) {
        self.faults.hear(cx, view.fleet, key, change);
        self.workers.hear(cx, view, key, change);
        self.handlers.hear(cx, view, &mut self.acts, key, change);
    }

    /// An instance has turned busy or idle.
    pub fn hear_of_work(&mut self, cx: &mut Cx, view: View<'_>, key: Key) {
        self.handlers.finish_if_idle(cx, view, key);
        self.workers.review(cx, view, key);
    }

    pub fn hear_of_drain(&mut self, cx: &mut Cx, key: Key, hook: HookKey, has_succeeded: bool) {
        self.handlers.finish_drain(cx, key, hook, has_succeeded);
    }

    pub fn hear_of_refusal(&mut self, key: Option<Key>, command: &Command) {
        if let (Some(key), Command::TerminateInstanceInAutoScalingGroup { .. }) = (key, command) {
            self.workers.note_refusal(key);
        }
    }

    pub fn follow_settings(&mut self, cx: &mut Cx, view: View<'_>, changed: Changed) {
        if changed.announced || changed.desired() {
            self.workers.retry_refused(cx, view);
        }
    }

    pub fn fire(&mut self, cx: &mut Cx, view: View<'_>, timer: ActorTimer) {
        match timer {
            // After the duration only terminating instances are followed, but a handler's queue may hold others.
            ActorTimer::Handler(key, ..)
                if cx.phase() != RunPhase::Started && !view.fleet[key].status.is_terminating() => {}
            ActorTimer::Handler(key, hook, timer) => self.handlers.fire(cx, view, &mut self.acts, key, hook, timer),
            ActorTimer::Worker(key, timer) => self.acts.extend(self.workers.fire(view.fleet, key, timer)),
            ActorTimer::Fault(timer) => self.acts.push_back(self.faults.fire(cx, view, timer)),
        }
    }

    /// The oldest act that has not been taken. Take them all after every timer and every change.
    #[inline]
    pub fn next_act(&mut self) -> Option<Act> {
        self.acts.pop_front()
    }

    /// How many timers the random faults keep for each instance.
    pub fn faults_per_instance(&self) -> usize {
        self.faults.per_instance()
    }
}
