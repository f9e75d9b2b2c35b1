//! Whether the cluster could do without a node: nothing on it holds it, and its pods would fit on the others.

use std::collections::{BTreeMap, BTreeSet};

use asgsim_scenario::{AppKind, ClusterAutoscaler};

use super::Wake;
use crate::cluster::{Phase, Resources};
use crate::keys::{AppKey, NodeKey, ReplicaKey, ZoneKey};
use crate::kubernetes::ControlPlane;

/// The pods that would have to move if a node went.
pub(super) fn pods_to_move(plane: &ControlPlane<'_>, node: NodeKey) -> Vec<ReplicaKey> {
    let cluster = &*plane.cluster;
    let moves = |pod: &ReplicaKey| cluster[*pod].phase != Phase::Terminating && !cluster[cluster[*pod].app].is_daemon();
    cluster[node].replicas().filter(moves).collect()
}

/// Whether this pod keeps its node from being removed.
pub(super) fn holds_its_node(
    plane: &ControlPlane<'_>,
    flags: &ClusterAutoscaler,
    pod: ReplicaKey,
    wake: &mut Wake,
) -> bool {
    let pod = &plane.cluster[pod];
    let (app, mut budgets) = (&plane.apps[pod.app.index()], plane.budgets.covering(pod.app));
    let is_system_pod = app.namespace.as_ref().is_some_and(|it| *it == "kube-system") && budgets.len() == 0;
    // A pod that was there at the start is taken to be old.
    let mut is_young =
        || pod.created.is_some_and(|at| !wake.has_come(at + flags.blocking_system_pod_distruption_timeout));
    let is_unsafe = match app.safe_to_evict {
        Some(is_safe) => !is_safe,
        None => {
            app.kind == AppKind::Pod
                || (app.local_storage && flags.skip_nodes_with_local_storage)
                || (is_system_pod && flags.skip_nodes_with_system_pods && is_young())
        }
    };
    is_unsafe || budgets.any(|budget| budget.allowed() == 0)
}

/// The cluster as it would be without the nodes that one scan has found unneeded so far.
#[derive(Default)]
pub(super) struct RemovalSimulation {
    removed: BTreeSet<NodeKey>,
    /// The pods that have moved to each node, and the sum of their requests.
    arrivals: BTreeMap<NodeKey, (Vec<ReplicaKey>, Resources)>,
    /// Pods move to the fullest nodes first. This one, and all before it, have been filled.
    filled: Option<NodeKey>,
    /// The kinds of pod that have found no room, not even on their own node.
    unplaceable: BTreeSet<(AppKey, Option<ZoneKey>)>,
}

impl RemovalSimulation {
    /// Takes a node away, if these pods of its own and those that have moved to it all fit elsewhere.
    pub fn remove(&mut self, plane: &ControlPlane<'_>, node: NodeKey, mut pods: Vec<ReplicaKey>) -> bool {
        pods.extend(self.arrivals.get(&node).into_iter().flat_map(|(pods, _)| pods));
        let (mut targets, filled) = (Vec::new(), self.filled);
        for &pod in &pods {
            let Some(target) = self.find_room(plane, pod, node) else { break };
            let (arrived, requested) = self.arrivals.entry(target).or_default();
            arrived.push(pod);
            *requested = *requested + requests_of(plane, pod);
            targets.push(target);
        }
        if targets.len() == pods.len() {
            return self.removed.insert(node);
        }
        self.filled = filled;
        for target in targets {
            let (arrived, requested) = self.arrivals.entry(target).or_default();
            *requested = *requested - requests_of(plane, arrived.pop().expect("a pod has moved there"));
        }
        false
    }

    fn find_room(&mut self, plane: &ControlPlane<'_>, pod: ReplicaKey, from: NodeKey) -> Option<NodeKey> {
        let cluster = &*plane.cluster;
        let (app, needs) = (cluster[pod].app, cluster.needs_of(pod));
        if self.unplaceable.contains(&(app, needs.zone)) {
            return None;
        }
        let arrivals_on =
            |key: &NodeKey| self.arrivals.get(key).map_or((&[][..], Resources::default()), |it| (&it.0, it.1));
        let room_on = |key: &NodeKey| cluster[*key].room() - arrivals_on(key).1;
        let suits = |key: &NodeKey| {
            needs.are_met_by(*key, &cluster[*key])
                && needs.app.requests.fits_in(room_on(key))
                && !(needs.app.spec.one_per_node && arrivals_on(key).0.iter().any(|other| cluster[*other].app == app))
        };
        let mut others = cluster.nodes().open_fullest_first(self.filled).peekable();
        while let Some(filled) = others.next_if(|key| !cluster.nodes().fits_smallest_replica(room_on(key))) {
            self.filled = Some(filled);
        }
        let found = others.filter(|key| *key != from && !self.removed.contains(key)).find(suits);
        // Remembering this spares a search of every node for each of the app's other pods.
        if found.is_none() && self.arrivals.is_empty() && !suits(&from) && needs.app.spec.max_zone_skew.is_none() {
            self.unplaceable.insert((app, needs.zone));
        }
        found
    }
}

fn requests_of(plane: &ControlPlane<'_>, pod: ReplicaKey) -> Resources {
    plane.cluster[plane.cluster[pod].app].requests
}
