//! Replicas that were cut off, and what is known of why.

use std::collections::{BTreeMap, BTreeSet};

use asgsim_engine::event::{Machine, NodeState, ReplicaChange, ReplicaEnd, ReplicaState, SpotPhase};
use asgsim_engine::{Event, EventKind};
use asgsim_kernel::{Span, Time};
use asgsim_scenario::{Ecs, InstanceId, Name};

use crate::story::push_tightly;

/// How many killed replicas are named.
const NAMED: usize = 4;

/// Replicas that were cut off in one way.
#[derive(Clone, Debug, PartialEq)]
pub struct Kills {
    /// In what way.
    pub cause: KillCause,
    /// How many.
    pub count: u64,
    /// The first few.
    pub named: Vec<Name>,
}

/// How a replica was cut off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct KillCause {
    pub by: Killer,
    /// How far ECS had come with stopping it, where that adds anything.
    pub stage: Option<StopStage>,
}

/// What cut a replica off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Killer {
    /// The end of its grace period or its stop timeout.
    Grace,
    /// Its machine, which went down.
    Machine,
    /// The end of a Spot notice. Only an ECS story tells this from the rest.
    Spot,
}

/// How far ECS had come with stopping a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum StopStage {
    /// Its instance was not DRAINING.
    Undrained,
    /// Its instance was DRAINING, and its service had not let it stop.
    Kept,
    /// It was waiting out its deregistration delay.
    Deregistering,
    /// It had been sent SIGTERM.
    Signalled,
}

impl Kills {
    /// Counts `more` with them if they were killed in the same way, and says whether they were.
    pub(super) fn merge(&mut self, more: &Self) -> bool {
        if self.cause == more.cause {
            self.count += more.count;
            self.named.extend(more.named.iter().take(NAMED - self.named.len()).cloned());
        }
        self.cause == more.cause
    }
}

/// Counts `more` in a list that has one entry for each way in which replicas were killed.
pub(super) fn add_kills(all: &mut Vec<Kills>, more: &Kills) {
    if !all.iter_mut().any(|kills| kills.merge(more)) {
        push_tightly(all, more.clone());
    }
}

impl From<ReplicaEnd> for KillCause {
    fn from(by: ReplicaEnd) -> Self {
        Self { by: if by == ReplicaEnd::Grace { Killer::Grace } else { Killer::Machine }, stage: None }
    }
}

/// Follows how far ECS has come with each task, so that a kill can say what it interrupted.
#[derive(Debug)]
pub(super) struct TaskStops {
    /// The deregistration delay of each service that has one.
    delays: BTreeMap<Name, Span>,
    /// When each task that is stopping gets SIGTERM, if that is not at once.
    sigterms: BTreeMap<Name, Time>,
    /// The DRAINING instances that may still have tasks. Each ends up ACTIVE again, drained or lost.
    draining: BTreeSet<InstanceId>,
    /// The latest instance whose Spot notice ran out, and the latest that crashed. Their tasks' events follow at once.
    reclaimed: Option<(InstanceId, Time)>,
    crashed: Option<(InstanceId, Time)>,
}

impl TaskStops {
    pub fn new(ecs: &Ecs) -> Self {
        let delays = ecs.services.iter().filter_map(|it| Some((it.name.clone(), it.deregistration_delay?))).collect();
        Self { delays, sigterms: BTreeMap::new(), draining: BTreeSet::new(), reclaimed: None, crashed: None }
    }

    /// Takes an event, after any kill that it tells of has been explained.
    pub fn observe(&mut self, Event { t, kind }: &Event) {
        match kind {
            EventKind::Replica(change) if change.to == ReplicaState::Terminating => {
                self.sigterms.extend(self.delays.get(&change.app).map(|delay| (change.replica.clone(), *t + *delay)));
            }
            EventKind::Replica(change) if change.to == ReplicaState::Gone => _ = self.sigterms.remove(&change.replica),
            EventKind::Node(change) if change.to == NodeState::Cordoned => {
                self.draining.insert(change.instance.clone());
            }
            EventKind::Node(change) if matches!(change.to, NodeState::Ready | NodeState::Drained | NodeState::Lost) => {
                self.draining.remove(&change.instance);
            }
            EventKind::Spot { instance, phase: SpotPhase::Reclaimed } => self.reclaimed = Some((instance.clone(), *t)),
            EventKind::Machine { instance, to: Machine::Stopped } => self.crashed = Some((instance.clone(), *t)),
            _ => {}
        }
    }

    /// Why a task was killed as the machine of its `instance` went down.
    pub fn explain(&self, now: Time, task: &ReplicaChange, instance: &InstanceId) -> KillCause {
        let is_it =
            |latest: &Option<(InstanceId, Time)>| latest.as_ref().is_some_and(|it| (&it.0, it.1) == (instance, now));
        let stage = match task.from {
            Some(ReplicaState::Terminating) if self.sigterms.get(&task.replica).is_some_and(|at| now < *at) => {
                Some(StopStage::Deregistering)
            }
            Some(ReplicaState::Terminating) => Some(StopStage::Signalled),
            _ if self.draining.contains(instance) => Some(StopStage::Kept),
            // Nothing could have drained an instance ahead of a crash.
            _ => (!is_it(&self.crashed)).then_some(StopStage::Undrained),
        };
        KillCause { by: if is_it(&self.reclaimed) { Killer::Spot } else { Killer::Machine }, stage }
    }
}
