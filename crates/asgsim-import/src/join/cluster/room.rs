//! What the group's nodes have room for, and keeping the starting replicas within that.

use std::collections::BTreeMap;

use asgsim_scenario::*;

use super::apps::Draft;
use super::nodes::Nodes;
use crate::kubernetes::caveats::Caveat;
use crate::notes::{Notes, some_of};

fn listed_types(group: &mut GroupKeys) -> &mut [InstanceType] {
    let template = group.mixed_instances_policy.iter_mut().flatten().find_map(|it| it.launch_template.as_mut());
    template.and_then(|template| template.overrides.as_deref_mut()).unwrap_or_default()
}

fn smaller(one: Allocatable, other: Allocatable) -> Allocatable {
    let (one, other) = (one.or(other), other.or(one));
    Allocatable { cpu: one.cpu.min(other.cpu), memory: one.memory.min(other.memory), pods: one.pods.min(other.pods) }
}

/// Machines of one type report slightly different amounts of memory.
fn is_close(least: Allocatable, real: Allocatable) -> bool {
    let memory = |it: Allocatable| it.memory.map_or(0, Quantity::millis);
    (least.cpu, least.pods) == (real.cpu, real.pods) && memory(real) <= memory(least) + memory(least) / 50
}

/// The room of the smallest node. Each instance type that the group lists gets its own, if that is more.
pub(super) fn allocatable(nodes: &Nodes<'_>, file: &mut ScenarioFile, notes: &mut Notes) -> Allocatable {
    let Some(least) = nodes.ours.values().map(|node| node.allocatable).reduce(smaller) else {
        return Allocatable::default();
    };
    let of_instances = || file.instances.iter().filter_map(|keys| Some((keys, nodes.ours.get(&keys.id)?.allocatable)));
    let (mut own, mut unseen) = (BTreeMap::new(), Vec::new());
    for listed in listed_types(&mut file.group) {
        let of_type = of_instances().filter(|(keys, _)| keys.instance_type.as_ref() == Some(&listed.instance_type));
        let room = of_type.map(|(_, room)| room).reduce(smaller);
        unseen.extend(room.is_none().then(|| listed.instance_type.clone()));
        listed.allocatable = room.filter(|room| *room != least);
        own.extend(room.map(|room| (listed.instance_type.clone(), room)));
    }
    let stated = |keys: &InstanceKeys| *keys.instance_type.as_ref().and_then(|name| own.get(name)).unwrap_or(&least);
    let larger =
        some_of(of_instances().filter(|(keys, real)| !is_close(stated(keys), *real)).map(|(keys, _)| &keys.id));
    if !larger.is_empty() {
        notes.add(format!(
            "Only an instance type that the group lists can have its own allocatable, so the smallest is taken, and \
             these have more room than the scenario gives them: {larger}."
        ));
    }
    if !unseen.is_empty() {
        notes.add(format!(
            "No node shows the allocatable of these types, so they take the smallest: {}.",
            some_of(unseen)
        ));
    }
    least
}

/// What a node's pods request with one more replica, if that is within `room`.
fn with_replica(requested: Requested, app: &App, room: Allocatable) -> Option<Requested> {
    Some(requested.and(app.requests)).filter(|it| it.excess_over(room, asgsim_scenario::Words::KUBERNETES).is_none())
}

/// The scenario rounds pods up and nodes down, so a node that is really full may overflow. What does not fit is left to
/// the scheduler, or left out if it is a DaemonSet.
pub(super) fn fit(drafts: &mut [Draft<'_>], kubernetes: &Kubernetes, file: &ScenarioFile) {
    let (mut daemon_sets, others): (Vec<_>, Vec<_>) =
        drafts.iter_mut().filter(|draft| draft.is_here).partition(|draft| draft.app.kind == AppKind::DaemonSet);
    daemon_sets.sort_by_key(|draft| draft.caveats.contains(&Caveat::OnSomeNodes));
    let mut base = Requested::default();
    for draft in daemon_sets {
        match with_replica(base, &draft.app, kubernetes.allocatable) {
            Some(load) => base = load,
            None => {
                // A budget cannot bring it back, since a listed DaemonSet is on every node.
                (draft.is_here, draft.labels) = (false, Vec::new());
                draft.caveats.insert(Caveat::DaemonSetDoesNotFit);
            }
        }
    }
    let group = Group::default().with(&file.group);
    let room = |keys: &InstanceKeys| kubernetes.allocatable_of(&group, keys.instance_type.as_ref());
    let mut nodes: BTreeMap<_, _> = file.instances.iter().map(|keys| (keys.id.clone(), (base, room(keys)))).collect();
    for Draft { app, caveats, .. } in others {
        let mut changed = BTreeMap::new();
        let fits = app.instances.iter().all(|id| {
            let (load, room) = changed.get(id).copied().unwrap_or(nodes[id]);
            with_replica(load, app, room)
                .is_some_and(|load| changed.insert(id.clone(), (load, room)).is_none() || !app.one_per_node)
        });
        if fits {
            nodes.extend(changed);
        } else {
            app.instances.clear();
            caveats.insert(Caveat::DoesNotFit);
        }
    }
}
