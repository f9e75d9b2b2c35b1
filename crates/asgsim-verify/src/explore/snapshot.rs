//! The group at one moment of a run, as far as choosing an action needs it.

use std::collections::{BTreeMap, BTreeSet};

use asgsim_engine::event::{Fleet, GroupSettings, HookPhase, Machine, NodeState, RolloutKind, RolloutStatus};
use asgsim_engine::{Event, EventKind};
use asgsim_scenario::{InstanceId, Name, Time};

pub(super) struct Snapshot<'a> {
    pub group: &'a GroupSettings,
    pub desired: u32,
    /// It includes the instances that have left, since one that was detached can be attached again.
    pub fleet: Fleet,
    pub waits: BTreeSet<(&'a InstanceId, &'a Name)>,
    /// The nodes whose machine runs, each with whether it is cordoned.
    pub nodes: BTreeMap<&'a InstanceId, bool>,
    /// The rollout that is under way, if one is.
    pub rollout: Option<(RolloutKind, RolloutStatus)>,
}

impl<'a> Snapshot<'a> {
    pub fn at(t: Time, events: &'a [Event]) -> Self {
        let (mut group, mut desired, mut rollout) = (None, 0, None);
        let (mut fleet, mut waits, mut nodes) = (Fleet::keeping_departed(), BTreeSet::new(), BTreeMap::new());
        for event in events.iter().take_while(|event| event.t <= t) {
            fleet.apply(&event.kind);
            match &event.kind {
                EventKind::Group(settings) => group = Some(&**settings),
                EventKind::Desired { to, .. } => desired = *to,
                EventKind::Hook { instance, hook, phase: HookPhase::Ended { .. }, .. } => {
                    waits.remove(&(instance, hook));
                }
                EventKind::Hook { instance, hook, .. } => _ = waits.insert((instance, hook)),
                EventKind::Node(node) if matches!(node.to, NodeState::Ready | NodeState::Cordoned) => {
                    nodes.insert(&node.instance, node.to == NodeState::Cordoned);
                }
                EventKind::Machine { instance, to } if *to != Machine::Running => _ = nodes.remove(instance),
                EventKind::Rollout(change) => rollout = (!change.to.has_ended()).then_some((change.kind, change.to)),
                _ => {}
            }
        }
        Self { group: group.expect("a run starts with the group's settings"), desired, fleet, waits, nodes, rollout }
    }

    /// Whether there is a refresh that can still be rolled back or cancelled.
    pub fn is_refreshing(&self) -> bool {
        matches!(self.rollout, Some((RolloutKind::InstanceRefresh, RolloutStatus::InProgress | RolloutStatus::Baking)))
    }
}
