//! A queue's worker that looks after its own instance.

use std::collections::BTreeSet;

use asgsim_kernel::{Span, TimerId};
use asgsim_scenario::{Command, State, Target, Worker, Workload};
use slotmap::SecondaryMap;

use super::View;
use crate::act::Act;
use crate::cx::Cx;
use crate::event::RunPhase;
use crate::instances::{App, Fleet};
use crate::keys::Key;
use crate::notice::Change;
use crate::order::Caller;
use crate::timer::{ActorTimer, WorkerTimer};

#[derive(Clone)]
pub(super) struct Workers {
    /// What every instance's worker does, if it does anything.
    model: Option<Worker>,
    running: SecondaryMap<Key, WorkerState>,
    /// Idle workers that the group would not let go. They ask again one idle time after its sizes change.
    refused: BTreeSet<Key>,
}

#[derive(Clone, Default)]
struct WorkerState {
    /// Whether it last asked for protection to be on.
    wants_protection: bool,
    idle_timer: Option<TimerId>,
}

impl Workers {
    /// An instance has one worker, which does what any of its workloads asks, and as late as the slowest.
    pub fn new(workloads: &[Workload]) -> Self {
        let workers = || workloads.iter().map(|workload| workload.worker);
        let model = Worker {
            protects_while_busy: workers().any(|worker| worker.protects_while_busy),
            protection_delay: workers().map(|worker| worker.protection_delay).max().unwrap_or_default(),
            terminates_when_idle_for: workers().filter_map(|worker| worker.terminates_when_idle_for).max(),
        };
        let model = Some(model).filter(|model| *model != Worker::default());
        Self { model, running: SecondaryMap::new(), refused: BTreeSet::new() }
    }

    pub fn start(&mut self, cx: &mut Cx, view: View<'_>) {
        let Some(model) = self.model else { return };
        // Work that is in flight at the start was protected long ago.
        let at_once = Worker { protection_delay: Span::ZERO, ..model };
        view.fleet.iter().for_each(|(key, _)| self.review_as(at_once, cx, view, key));
    }

    #[inline]
    pub fn hear(&mut self, cx: &mut Cx, view: View<'_>, key: Key, change: &Change) {
        match change {
            Change::EnteredService | Change::AppStarted => self.review(cx, view, key),
            Change::Forgotten => _ = (self.running.remove(key), self.refused.remove(&key)),
            _ => {}
        }
    }

    /// Lets an instance's worker see whether it has a job.
    pub fn review(&mut self, cx: &mut Cx, view: View<'_>, key: Key) {
        if let Some(model) = self.model.filter(|_| cx.phase() == RunPhase::Started) {
            self.review_as(model, cx, view, key);
        }
    }

    fn review_as(&mut self, model: Worker, cx: &mut Cx, view: View<'_>, key: Key) {
        let (instance, is_busy) = (&view.fleet[key], view.work.held_by(key).jobs > 0);
        let worker = self.running.entry(key).expect("the instance is in the fleet").or_default();
        if model.protects_while_busy && std::mem::replace(&mut worker.wants_protection, is_busy) != is_busy {
            cx.set_timer_after(model.protection_delay, ActorTimer::Worker(key, WorkerTimer::SetProtection(is_busy)));
        }
        let is_on_duty = instance.state() == State::InService && instance.is_running() && instance.app == App::Started;
        match model.terminates_when_idle_for.filter(|_| is_on_duty && !is_busy) {
            None => cx.cancel(worker.idle_timer.take()),
            Some(idle_time) if worker.idle_timer.is_none() => {
                worker.idle_timer =
                    Some(cx.set_timer_after(idle_time, ActorTimer::Worker(key, WorkerTimer::TerminateSelf)));
            }
            Some(_) => {}
        }
    }

    /// The worker makes its call, unless its machine is down by now.
    pub fn fire(&mut self, fleet: &Fleet, key: Key, timer: WorkerTimer) -> Option<Act> {
        let instance = &fleet[key];
        let instance_id = Target::Id(instance.id.clone());
        let command = match timer {
            WorkerTimer::SetProtection(protected_from_scale_in) => {
                Some(Command::SetInstanceProtection { instance_ids: vec![instance_id], protected_from_scale_in })
            }
            WorkerTimer::TerminateSelf => {
                self.running[key].idle_timer = None;
                let should_decrement_desired_capacity = Some(true);
                (instance.state() == State::InService).then_some(Command::TerminateInstanceInAutoScalingGroup {
                    instance_id,
                    should_decrement_desired_capacity,
                })
            }
        };
        command.filter(|_| instance.is_running()).map(|command| Act::Call(Some(key), command, Caller::Worker))
    }

    pub fn note_refusal(&mut self, key: Key) {
        self.refused.insert(key);
    }

    pub fn retry_refused(&mut self, cx: &mut Cx, view: View<'_>) {
        std::mem::take(&mut self.refused).into_iter().for_each(|key| self.review(cx, view, key));
    }
}
