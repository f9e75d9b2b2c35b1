//! Removing the nodes that have been unneeded for long enough.

use std::collections::{BTreeMap, BTreeSet};

use asgsim_kernel::{Time, TimerId};
use asgsim_scenario::{ClusterAutoscaler, InstanceId, State};

use super::unneeded::{RemovalSimulation, holds_its_node, pods_to_move};
use super::{Inputs, Wake};
use crate::cluster::{NodeHealth, WHOLE};
use crate::event::Drainer;
use crate::keys::{Key, NodeKey};
use crate::kubernetes::ControlPlane;
use crate::kubernetes::drain_rules::DrainRules;
use crate::kubernetes::drains::Owner;
use crate::orchestrator::{View, calls};
use crate::timer::{AutoscalerTimer, KubernetesTimer};

#[derive(Clone, Default)]
pub(super) struct ScaleDown {
    disabled: BTreeSet<InstanceId>,
    /// The nodes whose utilization may have changed since the last scan.
    changed: BTreeSet<NodeKey>,
    /// The utilization of each node that is within the threshold.
    underused: BTreeMap<NodeKey, u64>,
    least_used_first: BTreeSet<(u64, NodeKey)>,
    /// Since when each node has been unneeded.
    unneeded: BTreeMap<NodeKey, Time>,
    removals: BTreeMap<Key, Removal>,
    paused_until: Time,
}

#[derive(Clone, Copy)]
struct Removal {
    needs_draining: bool,
    was_cordoned: bool,
    /// The start of its drain.
    timer: TimerId,
}

impl ScaleDown {
    pub fn new(flags: &ClusterAutoscaler) -> Self {
        Self { disabled: flags.scale_down_disabled.iter().cloned().collect(), ..Self::default() }
    }

    pub fn note_changed(&mut self, node: NodeKey) {
        self.changed.insert(node);
    }

    pub fn pause(&mut self, until: Time) {
        self.paused_until = self.paused_until.max(until);
    }

    pub fn forget_unneeded(&mut self) {
        self.unneeded.clear();
    }

    pub fn scan(
        &mut self,
        plane: &mut ControlPlane<'_>,
        flags: &ClusterAutoscaler,
        Inputs { view, .. }: Inputs<'_>,
        wake: &mut Wake,
    ) {
        for node in std::mem::take(&mut self.changed) {
            if let Some(old) = self.underused.remove(&node) {
                self.least_used_first.remove(&(old, node));
            }
            if let Some(utilization) = self.utilization(plane, flags, view, node) {
                self.underused.insert(node, utilization);
                self.least_used_first.insert((utilization, node));
            }
        }
        let mut unneeded = self.find_unneeded(plane, flags, wake);
        if unneeded.is_empty() || !wake.has_come(self.paused_until) {
            return;
        }
        // Empty nodes go first, and then the least used.
        unneeded.sort_by_key(|(node, needs_draining)| (*needs_draining, self.underused[node]));
        let group = view.settings.group();
        let most = flags.max_scale_down_parallelism.min(group.desired_capacity - group.min_size) as usize;
        let mut draining = self.removals.values().filter(|removal| removal.needs_draining).count();
        for (node, needs_draining) in unneeded {
            let is_unready = plane.cluster[node].health == NodeHealth::Unready;
            let wait = if is_unready { flags.scale_down_unready_time } else { flags.scale_down_unneeded_time };
            let has_turn =
                self.removals.len() < most && !(needs_draining && draining >= flags.max_drain_parallelism as usize);
            if has_turn && wake.has_come(self.unneeded[&node] + wait) {
                draining += usize::from(needs_draining);
                self.begin_removal(plane, flags, node, needs_draining);
            }
        }
    }

    /// A node's utilization, if that is within the threshold and it is the group's to remove.
    fn utilization(
        &self,
        plane: &ControlPlane<'_>,
        flags: &ClusterAutoscaler,
        view: View<'_>,
        key: NodeKey,
    ) -> Option<u64> {
        let (cluster, node) = (&*plane.cluster, plane.cluster.nodes().get(key)?);
        let apps = node.replicas().map(|pod| &cluster[cluster[pod].app]);
        let ignored = apps.filter(|app| flags.ignore_daemonsets_utilization && app.is_daemon());
        let (requested, allocatable) = ignored
            .fold((node.requested, node.allocatable), |(some, all), app| (some - app.requests, all - app.requests));
        let utilization = requested.utilization_of(allocatable);
        let is_removable =
            view.fleet.get(node.instance)?.state() == State::InService && !self.disabled.contains(&node.id);
        let threshold = (flags.scale_down_utilization_threshold * WHOLE as f64).round() as u64;
        (is_removable && utilization <= threshold).then_some(utilization)
    }

    /// The nodes that are unneeded now, each with whether it has pods to move.
    fn find_unneeded(
        &mut self,
        plane: &ControlPlane<'_>,
        flags: &ClusterAutoscaler,
        wake: &mut Wake,
    ) -> Vec<(NodeKey, bool)> {
        let earlier = std::mem::take(&mut self.unneeded);
        // Those that were unneeded are tried first, so that a newcomer does not take their pods' room.
        let known = earlier.keys().filter(|node| self.underused.contains_key(node));
        let others = self.least_used_first.iter().map(|(_, node)| node).filter(|node| !earlier.contains_key(node));
        // As the real one does, it keeps track of no more nodes than it could remove in `scale_down_unneeded_time`: the
        // scans in that time, times the parallelism.
        let scans = flags.scale_down_unneeded_time.as_nanos() / flags.scan_interval.as_nanos() + 2;
        let mut places = [flags.max_scale_down_parallelism, flags.max_drain_parallelism]
            .map(|at_once| scans.saturating_mul(at_once.into()));
        let (mut simulation, mut unneeded) = (RemovalSimulation::default(), Vec::new());
        for &node in known.chain(others).filter(|node| !self.removals.contains_key(&plane.cluster[**node].instance)) {
            let pods = pods_to_move(plane, node);
            let needs_draining = !pods.is_empty();
            let places = &mut places[usize::from(needs_draining)];
            if *places == 0 {
                break;
            }
            if !pods.iter().any(|pod| holds_its_node(plane, flags, *pod, wake)) && simulation.remove(plane, node, pods)
            {
                *places -= 1;
                self.unneeded.insert(node, earlier.get(&node).copied().unwrap_or(wake.now));
                unneeded.push((node, needs_draining));
            }
        }
        unneeded
    }

    fn begin_removal(
        &mut self,
        plane: &mut ControlPlane<'_>,
        flags: &ClusterAutoscaler,
        node: NodeKey,
        needs_draining: bool,
    ) {
        let (key, was_cordoned) = (plane.cluster[node].instance, plane.cluster[node].is_cordoned);
        plane.cordon(key, true);
        let timer = KubernetesTimer::Autoscaler(AutoscalerTimer::Drain(key));
        let timer = plane.cx.set_timer_after(flags.node_delete_delay_after_taint, timer);
        self.removals.insert(key, Removal { needs_draining, was_cordoned, timer });
    }

    pub fn drain(&self, plane: &mut ControlPlane<'_>, flags: &ClusterAutoscaler, key: Key) {
        plane.start_drain(key, Owner::ClusterAutoscaler, DrainRules::of_autoscaler(flags));
    }

    pub fn terminate(&self, plane: &mut ControlPlane<'_>, view: View<'_>, key: Key) {
        calls::terminate(plane.cluster, view, key, Drainer::ClusterAutoscaler, true);
    }

    pub fn call_off(&mut self, plane: &mut ControlPlane<'_>, flags: &ClusterAutoscaler, key: Key) {
        if let Some(removal) = self.removals.remove(&key) {
            plane.cordon(key, removal.was_cordoned);
            self.pause(plane.cx.now() + flags.scale_down_delay_after_failure);
        }
    }

    pub fn note_leaving(&mut self, plane: &mut ControlPlane<'_>, flags: &ClusterAutoscaler, key: Key) {
        if self.removals.contains_key(&key) {
            self.pause(plane.cx.now() + flags.scale_down_delay_after_delete);
            self.forget(plane, key);
        }
    }

    pub fn forget(&mut self, plane: &mut ControlPlane<'_>, key: Key) {
        if let Some(removal) = self.removals.remove(&key) {
            plane.cx.cancel(Some(removal.timer));
            plane.stop_drain(key, Owner::ClusterAutoscaler);
        }
    }
}
