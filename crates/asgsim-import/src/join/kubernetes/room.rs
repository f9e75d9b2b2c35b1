//! What the group's nodes have room for, and keeping the starting replicas within that.

use asgsim_scenario::*;

use super::apps::Draft;
use super::nodes::Nodes;
use crate::join::room::{self, Loads, RoomKey, with_replica};
use crate::kubernetes::caveats::Caveat;
use crate::notes::Notes;

/// The room of the smallest node. Each instance type that the group lists gets its own, if that is more.
pub(super) fn allocatable(nodes: &Nodes<'_>, file: &mut ScenarioFile, notes: &mut Notes) -> Allocatable {
    let reported = nodes.ours.iter().map(|(id, node)| (*id, node.allocatable)).collect();
    let key = RoomKey { name: "allocatable", reporter: "node", set: |listed, room| listed.allocatable = room };
    room::smallest(&reported, key, file, notes)
}

/// The scenario rounds pods up and nodes down, so a node that is really full may overflow. What does not fit is left to
/// the scheduler, or left out if it is a DaemonSet.
pub(super) fn fit(drafts: &mut [Draft<'_>], kubernetes: &Kubernetes, file: &ScenarioFile) {
    let (mut daemon_sets, others): (Vec<_>, Vec<_>) =
        drafts.iter_mut().filter(|draft| draft.is_here).partition(|draft| draft.app.kind == AppKind::DaemonSet);
    daemon_sets.sort_by_key(|draft| draft.caveats.contains(&Caveat::OnSomeNodes));
    let mut base = Requested::default();
    for draft in daemon_sets {
        match with_replica(base, draft.app.requests, kubernetes.allocatable) {
            Some(load) => base = load,
            None => {
                // A budget cannot bring it back, since a listed DaemonSet is on every node.
                (draft.is_here, draft.labels) = (false, Vec::new());
                draft.caveats.insert(Caveat::DaemonSetDoesNotFit);
            }
        }
    }
    let mut loads = Loads::new(Orchestrator::Kubernetes(kubernetes), file, base);
    for Draft { app, caveats, .. } in others {
        if !loads.place(AnyApp::Kubernetes(app), app.instances.len()) {
            app.instances.clear();
            caveats.insert(Caveat::DoesNotFit);
        }
    }
}
