//! The replicas that wait for a node. Nothing polls: one that fits nowhere is tried again only where room has appeared.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Unbounded};

use super::Cluster;
use super::placement::MOST_COMPARED;
use crate::cx::Cx;
use crate::keys::{AppKey, NodeKey, ReplicaKey, ZoneKey};
use crate::timer::ClusterTimer;

/// Replicas that need the same of a node: those of one app that are tied to the same zone, or to none.
pub(super) type QueueKey = (AppKey, Option<ZoneKey>);

/// A replica's serial number and its key, so that the oldest sorts first.
pub(super) type Turn = (u64, ReplicaKey);

#[derive(Clone, Default)]
pub(super) struct Scheduler {
    waiting: BTreeMap<QueueKey, BTreeSet<Turn>>,
    /// The oldest of each kind is in one of these two. An unschedulable one fits on no node but those in `with_new_room`.
    to_try: BTreeSet<Turn>,
    unschedulable: BTreeSet<Turn>,
    with_new_room: BTreeSet<NodeKey>,
    is_due: bool,
}

impl Scheduler {
    pub fn add(&mut self, cx: &mut Cx, queue_key: QueueKey, turn: Turn) {
        let queue = self.waiting.entry(queue_key).or_default();
        if queue.is_empty() {
            self.to_try.insert(turn);
        }
        queue.insert(turn);
        self.plan_round(cx);
    }

    pub fn remove(&mut self, queue_key: QueueKey, turn: Turn) {
        let Some(queue) = self.waiting.get_mut(&queue_key) else { return };
        queue.remove(&turn);
        for firsts in [&mut self.to_try, &mut self.unschedulable] {
            if firsts.remove(&turn) {
                firsts.extend(queue.first());
            }
        }
        if queue.is_empty() {
            self.waiting.remove(&queue_key);
        }
    }

    /// A node may have room that it did not have.
    pub fn note_room(&mut self, cx: &mut Cx, node: NodeKey) {
        if !self.unschedulable.is_empty() {
            self.with_new_room.insert(node);
        }
        self.plan_round(cx);
    }

    /// A zone has lost a replica or a node, which can let an app that is spread over the zones use another.
    pub fn note_zones_changed(&mut self, cx: &mut Cx) {
        self.plan_round(cx);
    }

    /// The round comes late in the instant, so that no replica is placed on a node that the same instant cordons.
    fn plan_round(&mut self, cx: &mut Cx) {
        let has_work = !self.to_try.is_empty() || !self.with_new_room.is_empty();
        if has_work && !std::mem::replace(&mut self.is_due, true) {
            cx.set_timer(cx.now(), ClusterTimer::Schedule);
        }
    }
}

impl Cluster {
    /// Places every waiting replica that fits somewhere, the oldest first.
    pub(super) fn schedule(&mut self, cx: &mut Cx) {
        self.scheduler.is_due = false;
        let mut roomy = Vec::from_iter(std::mem::take(&mut self.scheduler.with_new_room));
        if roomy.len() > MOST_COMPARED {
            self.scheduler.to_try.append(&mut self.scheduler.unschedulable);
        }
        let mut after = Unbounded;
        while let Some(&turn) = self.scheduler.unschedulable.range((after, Unbounded)).next() {
            roomy.retain(|key| self.nodes.get(*key).is_some_and(|node| self.nodes.is_open(node)));
            if roomy.is_empty() {
                break;
            }
            if let Some(node) = self.best_among(cx, turn.1, roomy.iter().copied()) {
                self.place(cx, turn.1, node);
            }
            after = Excluded(turn);
        }
        after = Unbounded;
        while let Some(&turn) = self.scheduler.to_try.range((after, Unbounded)).next() {
            after = Excluded(turn);
            let is_spread = self[self[turn.1].app].spec.max_zone_skew.is_some();
            match self.best_node(cx, turn.1) {
                Some(node) => self.place(cx, turn.1, node),
                // Any node can come to suit it when the zones change, so it is never taken for unschedulable.
                None if is_spread => {}
                None => {
                    self.scheduler.to_try.remove(&turn);
                    self.scheduler.unschedulable.insert(turn);
                }
            }
        }
    }

    /// One of each kind of replica that waits for a node, and how many of that kind do.
    pub fn unplaced(&self) -> impl Iterator<Item = (ReplicaKey, u64)> {
        self.scheduler.waiting.values().filter_map(|queue| Some((queue.first()?.1, queue.len() as u64)))
    }
}
