//! The group at one moment of a run, as far as choosing an action needs it.

use std::collections::{BTreeMap, BTreeSet};

use asgsim_engine::event::{Fleet, GroupSettings, HookPhase, Machine, NodeState, RolloutKind, RolloutStatus};
use asgsim_engine::{Event, EventKind};
use asgsim_scenario::{InstanceId, Name, Time};

use super::log::Reader;

#[derive(Clone)]
pub(super) struct Snapshot {
    t: Time,
    group: Option<Box<GroupSettings>>,
    pub desired: u32,
    /// It includes the instances that have left, since one that was detached can be attached again.
    pub fleet: Fleet,
    pub waits: BTreeSet<(InstanceId, Name)>,
    /// The nodes whose machine runs, each with whether it is cordoned.
    pub nodes: BTreeMap<InstanceId, bool>,
    /// The rollout that is under way, if one is.
    pub rollout: Option<(RolloutKind, RolloutStatus)>,
}

impl Reader for Snapshot {
    fn read(&mut self, event: &Event) -> bool {
        if event.t > self.t {
            return false;
        }
        self.fleet.apply(&event.kind);
        match &event.kind {
            EventKind::Group(settings) => self.group = Some(settings.clone()),
            EventKind::Desired { to, .. } => self.desired = *to,
            EventKind::Hook { instance, hook, phase: HookPhase::Ended { .. }, .. } => {
                self.waits.remove(&(instance.clone(), hook.clone()));
            }
            EventKind::Hook { instance, hook, .. } => _ = self.waits.insert((instance.clone(), hook.clone())),
            EventKind::Node(node) if matches!(node.to, NodeState::Ready | NodeState::Cordoned) => {
                self.nodes.insert(node.instance.clone(), node.to == NodeState::Cordoned);
            }
            EventKind::Machine { instance, to } if *to != Machine::Running => _ = self.nodes.remove(instance),
            EventKind::Rollout(change) => self.rollout = (!change.to.has_ended()).then_some((change.kind, change.to)),
            _ => {}
        }
        true
    }
}

impl Snapshot {
    /// A snapshot that has yet to read the events up to this time.
    pub fn at(t: Time) -> Self {
        let (group, desired, waits, nodes, rollout) = Default::default();
        Self { t, group, desired, fleet: Fleet::keeping_departed(), waits, nodes, rollout }
    }

    pub fn group(&self) -> &GroupSettings {
        self.group.as_ref().expect("a run starts with the group's settings")
    }

    /// Whether there is a refresh that can still be rolled back or cancelled.
    pub fn is_refreshing(&self) -> bool {
        matches!(self.rollout, Some((RolloutKind::InstanceRefresh, RolloutStatus::InProgress | RolloutStatus::Baking)))
    }
}
