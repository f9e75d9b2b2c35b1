//! A replica is placed only on a node that takes replicas and has room for it, and does not outlive that node's machine.

use asgsim_engine::EventKind;
use asgsim_engine::event::{ReplicaChange, ReplicaEnd, RunPhase};
use asgsim_scenario::Quantity;

use super::{EventContext, Invariant, Verdict, ensure};
use crate::cluster::{Node, is_placement};

/// The replica that an event is about, and its node just before.
fn replica_on_node<'a>(context: &EventContext<'a>) -> Option<(&'a ReplicaChange, Option<&'a Node>)> {
    let EventKind::Replica(change) = context.event else { return None };
    Some((change, context.view.cluster.as_ref()?.nodes.get(change.instance.as_ref()?)))
}

#[derive(Clone)]
pub(super) struct WithinAllocatable;

impl Invariant for WithinAllocatable {
    fn name(&self) -> &'static str {
        "within-allocatable"
    }

    fn check(&mut self, context: &EventContext<'_>) -> Verdict {
        let Some((change, Some(node))) = replica_on_node(context).filter(|(change, _)| is_placement(change)) else {
            return Ok(());
        };
        let app = context.view.cluster.as_ref().and_then(|cluster| cluster.apps.get(&change.app));
        let requests = app.ok_or_else(|| format!("{} belongs to no app", change.replica))?.latest.requests;
        let fits = |used: u128, more: Quantity, most: Option<Quantity>| {
            most.is_none_or(|most| used + u128::from(more.millis()) <= most.millis().into())
        };
        let resources = [
            ("CPU", fits(node.milli_cpus, requests.cpu, node.allocatable.cpu)),
            ("memory", fits(node.milli_bytes, requests.memory, node.allocatable.memory)),
            ("pods", node.allocatable.pods.is_none_or(|most| node.pods < most)),
        ];
        for (resource, fits) in resources {
            ensure!(fits, "{} takes its node above its allocatable {resource}", change.replica);
        }
        Ok(())
    }
}

#[derive(Clone)]
pub(super) struct CordonHolds;

impl Invariant for CordonHolds {
    fn name(&self) -> &'static str {
        "cordon-holds"
    }

    fn check(&mut self, context: &EventContext<'_>) -> Verdict {
        if let Some((change, Some(node))) = replica_on_node(context).filter(|(change, _)| is_placement(change)) {
            ensure!(!node.is_cordoned, "{} was placed on a cordoned node", change.replica);
        }
        Ok(())
    }
}

#[derive(Clone)]
pub(super) struct ReplicasNeedMachines;

impl Invariant for ReplicasNeedMachines {
    fn name(&self) -> &'static str {
        "replicas-need-machines"
    }

    fn check(&mut self, context: &EventContext<'_>) -> Verdict {
        if let Some((ReplicaChange { replica, to, by, .. }, node)) = replica_on_node(context) {
            let node = node.ok_or_else(|| format!("{replica} is {to} on an instance that is no node"))?;
            let machine = if node.is_down { "down" } else { "running" };
            ensure!(node.is_down == (*by == Some(ReplicaEnd::Machine)), "{replica} is {to} with its machine {machine}");
        }
        if let Some(cluster) = context.view.cluster.as_ref().filter(|_| context.begins(RunPhase::Finished)) {
            for (id, node) in &cluster.nodes {
                ensure!(!node.is_down, "the run finished with {} replicas on {id}, whose machine is down", node.pods);
            }
        }
        Ok(())
    }
}
