//! The nodes, and the order in which the scheduler looks at them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Unbounded};
use std::ops::Index;

use asgsim_scenario::{Allocatable, InstanceId, Preference};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use slotmap::{SecondaryMap, SlotMap};

use super::{App, Cluster, Phase, Resources};
use crate::cx::{Cx, LIFECYCLE_LOG};
use crate::event::{DrainChange, DrainPhase, Drainer, EventKind, Hold, NodeChange, NodeState};
use crate::instances::Instance;
use crate::keys::{Key, NodeKey, ReplicaKey, ZoneKey};

/// A node outlives its instance until the control plane has written its replicas off.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub instance: Key,
    pub id: InstanceId,
    pub zone: ZoneKey,
    pub health: NodeHealth,
    pub is_cordoned: bool,
    pub allocatable: Resources,
    pub requested: Resources,
    /// What the scheduler ranks it by.
    pub(super) load: u64,
    replicas: IndexSet<ReplicaKey, FxBuildHasher>,
    /// How many of those are daemons'.
    daemons: usize,
}

/// A node only moves down this list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum NodeHealth {
    Running,
    /// Its machine is down, and the control plane still takes it for ready.
    Silent,
    Unready,
    /// The control plane has deleted it, but not yet its replicas.
    Deleted,
}

impl Node {
    pub fn replicas(&self) -> impl Iterator<Item = ReplicaKey> {
        self.replicas.iter().copied()
    }

    pub fn room(&self) -> Resources {
        self.allocatable - self.requested
    }

    pub fn has_daemons(&self) -> bool {
        self.daemons > 0
    }

    pub fn has_more_than_daemons(&self) -> bool {
        self.replicas.len() > self.daemons
    }

    /// What a preference that is the same for every app ranks it by. The lowest is best.
    pub fn measure(&self, preference: Preference) -> u64 {
        if preference == Preference::LeastLoaded { self.load } else { self.room().packed_by(preference) }
    }

    pub fn is_running(&self) -> bool {
        self.health == NodeHealth::Running
    }
}

/// Nodes by their zone, and then by a measure.
type ByZone = BTreeSet<(ZoneKey, u64, NodeKey)>;

/// How many nodes the control plane knows of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct NodeCount {
    pub all: u32,
    pub unready: u32,
}

#[derive(Clone)]
pub(crate) struct Nodes {
    nodes: SlotMap<NodeKey, Node>,
    of_instance: SecondaryMap<Key, NodeKey>,
    /// Those that take new replicas and have room for the smallest, the emptiest first.
    open: BTreeSet<(u64, NodeKey)>,
    /// The same by zone, in each order that some app searches them in.
    open_in_zones: BTreeMap<Preference, ByZone>,
    smallest_replica: Resources,
    in_zone: Vec<NodeCount>,
}

impl Nodes {
    pub(super) fn new(smallest_replica: Resources, orders: impl Iterator<Item = Preference>) -> Self {
        Self {
            nodes: SlotMap::with_key(),
            of_instance: SecondaryMap::new(),
            open: BTreeSet::new(),
            open_in_zones: orders.map(|order| (order, ByZone::new())).collect(),
            smallest_replica,
            in_zone: Vec::new(),
        }
    }

    pub fn get(&self, key: NodeKey) -> Option<&Node> {
        self.nodes.get(key)
    }

    pub fn of_instance(&self, instance: Key) -> Option<NodeKey> {
        self.of_instance.get(instance).copied()
    }

    /// Those that may take a replica, the emptiest first.
    pub fn open(&self) -> impl Iterator<Item = NodeKey> {
        self.open.iter().map(|(_, key)| *key)
    }

    /// The same with the fullest first, from the one `after` this.
    pub fn open_fullest_first(&self, after: Option<NodeKey>) -> impl Iterator<Item = NodeKey> {
        let end = after.map_or(Unbounded, |key| Excluded((self[key].load, key)));
        self.open.range((Unbounded, end)).rev().map(|(_, key)| *key)
    }

    /// Those of one zone, the best first, less those that lack the resource that the order packs by.
    pub(super) fn open_in(
        &self,
        zone: ZoneKey,
        order: Preference,
        requests: Resources,
    ) -> impl Iterator<Item = NodeKey> {
        let from_here = self.open_in_zones[&order].range((zone, requests.packed_by(order), NodeKey::first())..);
        from_here.take_while(move |(its, ..)| *its == zone).map(|(.., key)| *key)
    }

    /// Whether any app's replica fits in this much room.
    pub fn fits_smallest_replica(&self, room: Resources) -> bool {
        self.smallest_replica.fits_in(room)
    }

    pub(super) fn is_open(&self, node: &Node) -> bool {
        node.health <= NodeHealth::Silent && !node.is_cordoned && self.fits_smallest_replica(node.room())
    }

    /// The zones that have a node.
    pub fn zones(&self) -> impl Iterator<Item = (ZoneKey, NodeCount)> {
        (0..).map(ZoneKey).zip(self.in_zone.iter().copied()).filter(|(_, count)| count.all > 0)
    }

    pub fn count(&self) -> NodeCount {
        let sum = |part: fn(&NodeCount) -> u32| self.in_zone.iter().map(part).sum();
        NodeCount { all: sum(|count| count.all), unready: sum(|count| count.unready) }
    }

    /// Changes a node, and the order and the counts with it.
    fn update(&mut self, key: NodeKey, change: impl FnOnce(&mut Node)) {
        self.tally(key, -1);
        change(&mut self.nodes[key]);
        self.tally(key, 1);
    }

    fn tally(&mut self, key: NodeKey, sign: i32) {
        let node = &self.nodes[key];
        if self.is_open(node) {
            _ = if sign > 0 { self.open.insert((node.load, key)) } else { self.open.remove(&(node.load, key)) };
            for (order, nodes) in &mut self.open_in_zones {
                let entry = (node.zone, node.measure(*order), key);
                _ = if sign > 0 { nodes.insert(entry) } else { nodes.remove(&entry) };
            }
        }
        self.in_zone.resize(self.in_zone.len().max(node.zone.index() + 1), NodeCount::default());
        let count = &mut self.in_zone[node.zone.index()];
        count.all = count.all.strict_add_signed(sign * i32::from(node.health != NodeHealth::Deleted));
        count.unready = count.unready.strict_add_signed(sign * i32::from(node.health == NodeHealth::Unready));
    }

    pub(super) fn add_replica(&mut self, key: NodeKey, replica: ReplicaKey, app @ &App { requests, .. }: &App) {
        self.update(key, |node| {
            debug_assert!(requests.fits_in(node.room()), "{} has no room for a replica", node.id);
            (node.requested, node.load) = (node.requested + requests, node.load + requests.load_on(node.allocatable));
            node.replicas.insert(replica);
            node.daemons += usize::from(app.is_daemon());
        });
    }

    pub(super) fn remove_replica(&mut self, key: NodeKey, replica: ReplicaKey, app @ &App { requests, .. }: &App) {
        self.update(key, |node| {
            (node.requested, node.load) = (node.requested - requests, node.load - requests.load_on(node.allocatable));
            node.replicas.swap_remove(&replica);
            node.daemons -= usize::from(app.is_daemon());
        });
    }
}

impl Index<NodeKey> for Nodes {
    type Output = Node;

    fn index(&self, key: NodeKey) -> &Node {
        &self.nodes[key]
    }
}

impl Cluster {
    pub fn add_node(&mut self, cx: &mut Cx, key: Key, instance: &Instance, allocatable: Allocatable) -> NodeKey {
        let node = self.nodes.nodes.insert(Node {
            instance: key,
            id: instance.id.clone(),
            zone: instance.status.zone,
            health: NodeHealth::Running,
            is_cordoned: false,
            allocatable: Resources::of_node(allocatable),
            requested: Resources::default(),
            load: 0,
            replicas: IndexSet::default(),
            daemons: 0,
        });
        self.nodes.of_instance.insert(key, node);
        self.nodes.tally(node, 1);
        let joined = NodeChange { instance: instance.id.clone(), to: NodeState::Ready, allocatable: Some(allocatable) };
        cx.emit(EventKind::Node(Box::new(joined)));
        self.scheduler.note_room(cx, node);
        node
    }

    /// Does nothing if it is so already.
    pub fn set_cordoned(&mut self, cx: &mut Cx, key: NodeKey, is_cordoned: bool) {
        if self[key].is_cordoned == is_cordoned {
            return;
        }
        self.nodes.update(key, |node| node.is_cordoned = is_cordoned);
        if self[key].is_running() {
            self.announce_node(cx, key, if is_cordoned { NodeState::Cordoned } else { NodeState::Ready });
        }
        self.scheduler.note_room(cx, key);
    }

    /// The node's machine is down. Its replicas die, and the control plane does not know.
    pub fn lose_machine(&mut self, cx: &mut Cx, key: NodeKey) {
        self.nodes.update(key, |node| node.health = NodeHealth::Silent);
        self.replicas_on(key).into_iter().for_each(|replica| self.kill_with_machine(cx, replica));
    }

    /// The control plane has noticed, and no longer counts the node's replicas as Ready.
    pub fn mark_unready(&mut self, cx: &mut Cx, key: NodeKey) {
        self.nodes.update(key, |node| node.health = NodeHealth::Unready);
        if !self[key].is_cordoned || self[key].replicas().any(|replica| !self[self[replica].app].is_daemon()) {
            self.announce_node(cx, key, NodeState::Lost);
        }
        for replica in self.replicas_on(key) {
            if self[replica].phase == Phase::Ready {
                self.set_phase(cx, replica, Phase::Starting);
            }
        }
    }

    pub fn mark_deleted(&mut self, cx: &mut Cx, key: NodeKey) {
        self.nodes.update(key, |node| node.health = NodeHealth::Deleted);
        self.scheduler.note_zones_changed(cx);
    }

    /// Forgets a node whose machine is down, and its replicas.
    pub fn write_off(&mut self, cx: &mut Cx, key: NodeKey) {
        debug_assert!(!self[key].is_running(), "{} still runs", self[key].id);
        self.replicas_on(key).into_iter().for_each(|replica| self.write_off_replica(cx, replica));
        self.nodes.tally(key, -1);
        let node = self.nodes.nodes.remove(key).expect("a node is written off once");
        self.nodes.of_instance.remove(node.instance);
    }

    /// A node's replicas, gathered so that they can then be changed.
    pub fn replicas_on(&self, key: NodeKey) -> Vec<ReplicaKey> {
        self[key].replicas().collect()
    }

    /// Tells of a step in a node's drain, and of what that leaves the node as.
    pub fn announce_drain(&self, cx: &mut Cx, key: NodeKey, by: Drainer, phase: DrainPhase, held_by: Option<Hold>) {
        let instance = self[key].id.clone();
        tracing::info!(target: LIFECYCLE_LOG, %instance, %by, "the drain is {phase}");
        cx.emit(EventKind::Drain(Box::new(DrainChange { instance, by, phase, held_by })));
        match phase {
            DrainPhase::Succeeded => self.announce_node(cx, key, NodeState::Drained),
            DrainPhase::Failed | DrainPhase::CutShort => self.announce_node(cx, key, NodeState::DrainFailed),
            DrainPhase::Started | DrainPhase::Unfinished | DrainPhase::Cancelled => {}
        }
    }

    fn announce_node(&self, cx: &mut Cx, key: NodeKey, to: NodeState) {
        let instance = self[key].id.clone();
        tracing::debug!(target: LIFECYCLE_LOG, %instance, "the node is {to}");
        cx.emit(EventKind::Node(Box::new(NodeChange { instance, to, allocatable: None })));
    }
}
