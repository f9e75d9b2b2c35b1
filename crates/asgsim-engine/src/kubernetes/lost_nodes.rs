//! How the control plane finds out that a node's machine is down, and gets its pods replaced.

use std::collections::{BTreeMap, VecDeque};

use asgsim_kernel::{Span, Time, TimerId};

use super::ControlPlane;
use super::pods::{self, Grace};
use crate::cluster::{NodeHealth, Nodes};
use crate::cx::Cx;
use crate::event::{Machine, StopCause};
use crate::instances::Fleet;
use crate::keys::{NodeKey, ZoneKey};
use crate::timer::{KubernetesTimer, LostNodeTimer};

/// How long a node is silent before it is marked not Ready.
const MONITOR_GRACE_PERIOD: Span = Span::from_secs(50);
/// How long pods tolerate their node's NoExecute taint.
const TOLERATION: Span = Span::from_secs(300);
/// How long the pods of a deleted node wait for the garbage collector.
const COLLECTION: Span = Span::from_secs(60);
/// The time between taints in a zone, and in one that is mostly unready.
const TAINT_EVERY: Span = Span::from_secs(10);
const TAINT_SLOWLY_EVERY: Span = Span::from_secs(100);
const MOSTLY_UNREADY_PERCENT: u64 = 55;
/// In a cluster up to this size, a zone that is mostly unready gets no taints.
const SMALL_CLUSTER: u32 = 50;

#[derive(Clone, Default)]
pub(super) struct LostNodes {
    zones: BTreeMap<ZoneKey, Taints>,
}

/// A zone's unready nodes, which are tainted one after another.
#[derive(Clone, Default)]
struct Taints {
    waiting: VecDeque<NodeKey>,
    last: Option<Time>,
    next: Option<TimerId>,
}

impl LostNodes {
    pub fn note_machine_down(&self, cx: &mut Cx, node: NodeKey) {
        cx.set_timer_after(MONITOR_GRACE_PERIOD, KubernetesTimer::LostNode(node, LostNodeTimer::Silence));
    }

    /// Deletes a node that is not Ready, if its instance is terminated. One that is stopped or shutting down keeps it.
    pub fn delete_if_terminated(&mut self, plane: &mut ControlPlane<'_>, fleet: &Fleet, key: NodeKey) {
        let node = &plane.cluster[key];
        let is_terminated = fleet.get(node.instance).is_none_or(|instance| instance.machine == Machine::Terminated);
        if node.health == NodeHealth::Unready && is_terminated {
            plane.cluster.mark_deleted(plane.cx, key);
            plane.cx.set_timer_after(COLLECTION, KubernetesTimer::LostNode(key, LostNodeTimer::Collection));
        }
        self.plan_taints(plane.cx, plane.cluster.nodes());
    }

    pub fn fire(&mut self, plane: &mut ControlPlane<'_>, fleet: &Fleet, key: NodeKey, timer: LostNodeTimer) {
        let Some(node) = plane.cluster.nodes().get(key) else { return };
        match timer {
            LostNodeTimer::Silence => {
                self.zones.entry(node.zone).or_default().waiting.push_back(key);
                plane.cluster.mark_unready(plane.cx, key);
                self.delete_if_terminated(plane, fleet, key);
            }
            LostNodeTimer::Toleration => {
                for pod in plane.cluster.replicas_on(key) {
                    let app = plane.cluster[pod].app;
                    if !plane.cluster[app].is_daemon() {
                        pods::delete(
                            plane.cx,
                            plane.cluster,
                            &plane.apps[app.index()],
                            pod,
                            StopCause::Deletion,
                            Grace::Own,
                        );
                    }
                }
            }
            LostNodeTimer::Collection => write_off(plane, key),
        }
    }

    pub fn taint_next(&mut self, cx: &mut Cx, nodes: &Nodes, zone: ZoneKey) {
        let taints = self.zones.entry(zone).or_default();
        if let Some(node) = taints.waiting.pop_front() {
            cx.set_timer_after(TOLERATION, KubernetesTimer::LostNode(node, LostNodeTimer::Toleration));
        }
        (taints.last, taints.next) = (Some(cx.now()), None);
        self.plan_taints(cx, nodes);
    }

    /// Follows a change in how many nodes there are, or how many of them are unready.
    pub fn plan_taints(&mut self, cx: &mut Cx, nodes: &Nodes) {
        for (zone, taints) in &mut self.zones {
            let is_unready = |key: &NodeKey| nodes.get(*key).is_some_and(|node| node.health == NodeHealth::Unready);
            while taints.waiting.pop_front_if(|key| !is_unready(key)).is_some() {}
            cx.cancel(taints.next.take());
            if let Some(gap) = taints.waiting.front().and_then(|_| time_between_taints(nodes, *zone)) {
                let at = taints.last.map_or(cx.now(), |last| cx.now().max(last + gap));
                taints.next = Some(cx.set_timer(at, KubernetesTimer::Taint(*zone)));
            }
        }
    }
}

/// Forgets a node whose machine is down, and its pods.
pub(super) fn write_off(plane: &mut ControlPlane<'_>, node: NodeKey) {
    plane.note_written_off(node);
    plane.cluster.write_off(plane.cx, node);
}

/// There is none while the control plane suspects that the fault is its own.
fn time_between_taints(nodes: &Nodes, zone: ZoneKey) -> Option<Span> {
    let (everywhere, (_, here)) = (nodes.count(), nodes.zones().find(|(key, _)| *key == zone)?);
    let is_mostly_unready = u64::from(here.unready) * 100 >= u64::from(here.all) * MOSTLY_UNREADY_PERCENT;
    if everywhere.unready == everywhere.all {
        None
    } else if is_mostly_unready && here.unready < here.all {
        (everywhere.all > SMALL_CLUSTER).then_some(TAINT_SLOWLY_EVERY)
    } else {
        Some(TAINT_EVERY)
    }
}
