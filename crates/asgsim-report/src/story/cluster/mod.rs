//! The part of a story that is about a cluster: its replicas, its budgets and the drains of its nodes. On ECS those are
//! its tasks, its services' floors and the drains of its container instances.

mod drain;
mod happening;
mod kills;
mod managed_scaling;
mod readiness;

use std::collections::{BTreeMap, BTreeSet};

use asgsim_engine::event::{
    Cause, DesiredCause, DrainChange, DrainPhase, Drainer, NodeState, ReplicaChange, ReplicaEnd, RunPhase, StateChange,
};
use asgsim_engine::{ById, Event, EventKind};
use asgsim_kernel::{Span, Time};
use asgsim_scenario::{InstanceId, Name, Scenario};

pub use drain::{Drain, NodeStory};
pub use happening::ClusterHappening;
pub use kills::{KillCause, Killer, Kills, StopStage};
use kills::{TaskStops, add_kills};
use managed_scaling::ScalingTracker;
pub use managed_scaling::{Sizing, is_managed_scaling};
pub use readiness::{Gauge, Readiness, Scope};

/// Those who call the group to terminate a node, and to change its desired capacity.
const CONTROLLERS: [Drainer; 2] = [Drainer::ClusterAutoscaler, Drainer::NodeGroupUpdate];

/// The controller that a `desired` event names, unless it names a policy or a scheduled action.
pub fn controller_named(cause: DesiredCause, by: Option<&Name>) -> Option<Drainer> {
    let by = by.filter(|_| cause == DesiredCause::User)?;
    CONTROLLERS.into_iter().find(|controller| controller.as_str() == by.as_str())
}

/// Follows a cluster. Its memory is that of the apps, the budgets and the nodes that are in the group at once.
#[derive(Debug, Default)]
pub struct ClusterTracker {
    pub readiness: Readiness,
    /// The time of the latest event.
    pub now: Time,
    /// Only the nodes that have been drained, or have had a replica killed.
    nodes: ById<Node>,
    caller: Caller,
    has_started: bool,
    /// The longest drain, of those that did not succeed if any did not.
    worst_drain: Option<(InstanceId, Drain)>,
    kills: Vec<Kills>,
    /// How many replicas of each app had no node as the duration ended, where any had none.
    unplaced_at_end: BTreeMap<Name, u32>,
    ecs: Option<EcsTracker>,
}

/// What is followed only on ECS.
#[derive(Debug)]
struct EcsTracker {
    stops: TaskStops,
    scaling: Option<ScalingTracker>,
    /// The instances whose tasks have died with the machine, until ECS notices.
    unnoticed: BTreeSet<InstanceId>,
}

#[derive(Debug, Default)]
struct Node {
    story: NodeStory,
    /// The drains that are under way, and when each began.
    draining: Vec<(Drainer, Time)>,
}

/// Who made the call that the latest event told of. An update's call to terminate a node has no event of its own.
#[derive(Clone, Copy, Debug, Default)]
enum Caller {
    #[default]
    Unknown,
    User,
    Controller(Drainer),
}

impl ClusterTracker {
    /// There is none for a scenario with no cluster.
    pub(super) fn new(scenario: &Scenario) -> Option<Self> {
        let ecs = scenario.ecs.as_ref().map(|ecs| EcsTracker {
            stops: TaskStops::new(ecs),
            scaling: ScalingTracker::new(scenario),
            unnoticed: BTreeSet::new(),
        });
        scenario.orchestrator().map(|_| Self { ecs, ..Self::default() })
    }

    /// Takes the next event, and returns what a timeline tells of it.
    pub(super) fn observe(&mut self, event @ Event { t, kind }: &Event) -> Vec<ClusterHappening> {
        self.now = *t;
        self.caller = Caller::of(kind);
        self.readiness.begin_event();
        let mut happenings = Vec::from_iter(self.follow(kind));
        if self.has_started {
            self.readiness.measure(*t, |gauge| happenings.extend(turn_of(gauge)));
        }
        if let Some(ecs) = &mut self.ecs {
            ecs.stops.observe(event);
            ecs.scaling.iter_mut().for_each(|scaling| scaling.observe(event));
        }
        happenings
    }

    pub fn worst_drain(&self) -> Option<&(InstanceId, Drain)> {
        self.worst_drain.as_ref()
    }

    /// Every replica that was killed, by the way in which it was.
    pub fn kills(&self) -> &[Kills] {
        &self.kills
    }

    pub fn unplaced_at_end(&self) -> &BTreeMap<Name, u32> {
        &self.unplaced_at_end
    }

    /// How managed scaling stood as the duration ended.
    pub fn final_sizing(&self) -> Option<Sizing> {
        self.ecs.as_ref()?.scaling.as_ref()?.end
    }

    /// What managed scaling acted on, if the latest event was a change of its making.
    pub(super) fn sizing_behind_change(&self) -> Option<Sizing> {
        self.ecs.as_ref()?.scaling.as_ref()?.change
    }

    pub(super) fn story_of(&self, instance: &InstanceId) -> Option<&NodeStory> {
        self.nodes.get(instance).map(|node| &node.story)
    }

    pub fn is_draining(&self, instance: &InstanceId) -> bool {
        self.nodes.get(instance).is_some_and(|node| !node.draining.is_empty())
    }

    /// Whether EKS or the termination handler has drained the node, if either has begun to. An ECS instance has one drain,
    /// which every hook waits for, whoever began it.
    pub(super) fn is_drained_for_hook(&self, instance: &InstanceId) -> Option<bool> {
        let serves_hooks =
            |by: Drainer| self.ecs.is_some() || matches!(by, Drainer::NodeGroup | Drainer::TerminationHandler);
        let node = self.nodes.get(instance)?;
        if node.draining.iter().any(|(by, _)| serves_hooks(*by)) {
            return Some(false);
        }
        node.story.drains.iter().rfind(|drain| serves_hooks(drain.by)).map(Drain::has_succeeded)
    }

    /// The controller whose call makes an instance leave, if this change, which is the next event, is from one.
    pub(super) fn remover(&self, change: &StateChange) -> Option<Drainer> {
        match self.caller {
            _ if change.cause != Some(Cause::User) => None,
            Caller::User => None,
            Caller::Controller(controller) => Some(controller),
            Caller::Unknown => {
                let drainers = self.story_of(&change.instance)?.drains.iter().map(|drain| drain.by);
                drainers.rev().find(|drainer| CONTROLLERS.contains(drainer))
            }
        }
    }

    fn follow(&mut self, event: &EventKind) -> Option<ClusterHappening> {
        match event {
            EventKind::App(change) => {
                self.readiness.follow_app(change);
                return change.failed.then(|| ClusterHappening::JobFailed([change.app.clone()].into()));
            }
            EventKind::Replica(change) => {
                self.readiness.follow_replica(change);
                return self.follow_kill(change);
            }
            EventKind::Drain(change) => return self.follow_drain(change),
            EventKind::Node(change) if change.to == NodeState::Lost => {
                // ECS also misses an instance that was shut down empty, which is of no consequence.
                let matters = self.ecs.as_mut().is_none_or(|ecs| ecs.unnoticed.remove(&change.instance));
                return matters.then_some(ClusterHappening::NodeLost);
            }
            EventKind::Run { phase: RunPhase::Stopped } => {
                let waiting = self.readiness.gauges().iter().filter(|app| app.pending > 0 && !app.follows_nodes);
                self.unplaced_at_end = waiting.map(|app| (app.name.clone(), app.pending)).collect();
            }
            EventKind::Run { phase: RunPhase::Started } => {
                self.has_started = true;
                self.readiness.start();
            }
            EventKind::Budget(change) => self.readiness.follow_budget(change),
            EventKind::State(change) if change.to.is_gone() => _ = self.nodes.swap_remove(&change.instance),
            _ => {}
        }
        None
    }

    fn follow_kill(&mut self, change: &ReplicaChange) -> Option<ClusterHappening> {
        let (by, instance) = change.by.zip(change.instance.as_ref()).filter(|_| change.is_kill())?;
        self.readiness.app(&change.app).filter(|app| !app.follows_nodes)?;
        let cause = match &mut self.ecs {
            Some(ecs) if by == ReplicaEnd::Machine => {
                ecs.unnoticed.insert(instance.clone());
                ecs.stops.explain(self.now, change, instance)
            }
            _ => by.into(),
        };
        let kills = Kills { cause, count: 1, named: vec![change.replica.clone()] };
        add_kills(&mut self.kills, &kills);
        // A grace period that runs out on a node that nobody drains is no part of how that node leaves.
        if by == ReplicaEnd::Machine || self.nodes.contains_key(instance) {
            add_kills(&mut self.nodes.entry(instance.clone()).or_default().story.kills, &kills);
        }
        Some(ClusterHappening::Killed(kills))
    }

    fn follow_drain(&mut self, change: &DrainChange) -> Option<ClusterHappening> {
        let node = self.nodes.entry(change.instance.clone()).or_default();
        let is_retry = change.by == Drainer::TerminationHandler
            && node.story.drain_by(change.by).is_some_and(|earlier| !earlier.has_succeeded());
        if change.phase == DrainPhase::Started {
            node.draining.push((change.by, self.now));
            return (!is_retry).then_some(ClusterHappening::DrainBegan(change.by));
        }
        let began = node.draining.extract_if(.., |(by, _)| *by == change.by).next();
        let attempt = Drain::attempt(change, began.map_or(Span::ZERO, |(_, began)| self.now - began));
        let weight = |drain: &Drain| (drain.is_trouble(), drain.lasted);
        if self.worst_drain.as_ref().is_none_or(|(_, worst)| weight(worst) < weight(&attempt)) {
            self.worst_drain = Some((change.instance.clone(), attempt.clone()));
        }
        let all = node.story.add_attempt(attempt.clone());
        Some(ClusterHappening::DrainEnded(Box::new(if is_retry { all.clone() } else { attempt })))
    }
}

impl Caller {
    fn of(event: &EventKind) -> Self {
        match event {
            EventKind::Action { .. } | EventKind::Desired { cause: DesiredCause::User, by: None, .. } => Self::User,
            EventKind::Desired { cause, by, .. } => {
                controller_named(*cause, by.as_ref()).map_or(Self::Unknown, Self::Controller)
            }
            _ => Self::Unknown,
        }
    }
}

/// An app that wants no replicas any more is no longer short, but it has not recovered either.
fn turn_of(gauge: &Gauge) -> Option<ClusterHappening> {
    let names = || [gauge.name.clone()].into();
    match gauge.is_short() {
        _ if gauge.follows_nodes => None,
        true => Some(ClusterHappening::Short(gauge.scope, names())),
        false => (gauge.ready > 0).then(|| ClusterHappening::Recovered(gauge.scope, names())),
    }
}

#[cfg(test)]
mod ecs_tests;
#[cfg(test)]
mod tests;
