//! Whether an ECS drain that is under way can still get anywhere.
//!
//! No instance joins once a run has stopped. A drain that finds no room after that says nothing of the real group, unless
//! the group had had time enough to bring some.

use std::collections::BTreeMap;

use asgsim_engine::event::{DrainPhase, ReplicaState};
use asgsim_engine::{ById, EventKind};
use asgsim_scenario::*;

use super::replicas::LONG_WAIT;
use crate::remedies::nearly_longest;
use crate::startup::slowest_start;

pub(super) struct DrainProgress {
    /// How long room may take to come, from a task's asking for it.
    patience: Span,
    /// When each drain that is under way began.
    drains: ById<Time>,
    /// Since when each task has waited for an instance.
    waiting: BTreeMap<Name, Time>,
    /// How many of those began to wait at each time.
    waiting_since: BTreeMap<Time, u32>,
    /// Whether a service's floor and ceiling let it make no move.
    has_blocked_service: bool,
    desired: u32,
    last_growth: Time,
    /// Whether the run has stopped while room could still have come.
    was_cut_off: bool,
}

impl DrainProgress {
    pub fn new(given: &Scenario) -> Self {
        let scaling = given.ecs.as_ref().and_then(|ecs| ecs.managed_scaling());
        let hooks = given.lifecycle_hooks.iter().filter(|hook| hook.transition == Transition::Launching);
        let waits = [nearly_longest(&given.timing.metric_delay), slowest_start(given)].into_iter();
        let waits = waits.chain(scaling.map(|it| it.instance_warmup_period));
        let waits = waits.chain(hooks.map(|hook| hook.heartbeat_timeout).max());
        Self {
            patience: waits.fold(LONG_WAIT, |sum, wait| sum + wait),
            drains: ById::default(),
            waiting: BTreeMap::new(),
            waiting_since: BTreeMap::new(),
            has_blocked_service: false,
            desired: 0,
            last_growth: Time::ZERO,
            was_cut_off: false,
        }
    }

    pub fn observe(&mut self, event: &EventKind, now: Time) {
        match event {
            EventKind::App(change) => {
                let blocks = change.bounds.is_some_and(|it| it.deployment_configuration.blocks_drains(change.replicas));
                self.has_blocked_service |= blocks;
            }
            EventKind::Desired { to, .. } if *to > std::mem::replace(&mut self.desired, *to) => self.last_growth = now,
            EventKind::Drain(it) if it.phase == DrainPhase::Started => _ = self.drains.insert(it.instance.clone(), now),
            EventKind::Drain(it) => _ = self.drains.swap_remove(&it.instance),
            EventKind::Replica(change) if change.to == ReplicaState::Pending => {
                self.waiting.insert(change.replica.clone(), now);
                *self.waiting_since.entry(now).or_default() += 1;
            }
            EventKind::Replica(change) => {
                let Some(since) = self.waiting.remove(&change.replica) else { return };
                let left = self.waiting_since.remove(&since).unwrap_or_default().saturating_sub(1);
                self.waiting_since.extend((left > 0).then_some((since, left)));
            }
            _ => {}
        }
    }

    /// Whether every drain that began by `began_by` has ended, or has gone on for long enough to be called stuck.
    pub fn has_settled(&self, began_by: Time, now: Time) -> bool {
        let is_hopeless = self.has_blocked_service || self.is_lacking(now);
        self.drains.values().all(|began| *began > began_by || is_hopeless && now - *began >= self.patience)
    }

    /// Whether there are drains, and all are stuck.
    pub fn is_stuck(&self, now: Time) -> bool {
        !self.drains.is_empty() && self.has_settled(now, now)
    }

    pub fn stop(&mut self, now: Time) {
        self.was_cut_off = !self.is_lacking(now);
    }

    /// Whether a want of room may be due only to the run having stopped.
    pub fn was_cut_off(&self) -> bool {
        self.was_cut_off
    }

    /// Whether a task has waited for an instance for longer than one takes to come, with none asked for meanwhile.
    fn is_lacking(&self, now: Time) -> bool {
        let oldest = self.waiting_since.keys().next();
        oldest.is_some_and(|since| now - self.last_growth.max(*since) >= self.patience)
    }
}
