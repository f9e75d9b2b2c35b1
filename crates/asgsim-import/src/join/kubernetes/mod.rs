//! Joins a cluster to the group: which nodes are its instances, what runs on them, and what drains them.

mod addons;
mod apps;
mod budgets;
mod names;
mod nodes;
mod room;

use std::collections::BTreeMap;

use asgsim_scenario::*;

use self::apps::Draft;
use self::nodes::Nodes;
pub(super) use self::nodes::adopt_instances;
use crate::Error;
use crate::description::Group;
use crate::kubernetes::caveats::Caveat;
use crate::kubernetes::selector::LabelIndex;
use crate::kubernetes::{Cluster, GET_OBJECTS};
use crate::notes::{Notes, some_of};
use crate::plan::Step;

/// Gives `file` its `[kubernetes]` table if it needs one, and returns the actions that cordon nodes at the start.
pub(super) fn join(
    cluster: Option<&Cluster>,
    group: &Group,
    file: &mut ScenarioFile,
    notes: &mut Notes,
) -> Result<Vec<Step>, Error> {
    let (mut kubernetes, mut cordons) = (Kubernetes::default(), Vec::new());
    let mut is_managed = group.node_group.is_some();
    if let Some(cluster) = cluster {
        let nodes = Nodes::join(cluster, group.instances.as_deref(), notes)?;
        is_managed |= nodes.ours.values().any(|node| node.node_group().is_some());
        kubernetes.allocatable = room::allocatable(&nodes, file, notes);
        let mut drafts = apps::drafts(cluster, &nodes);
        addons::join(&drafts, &nodes, group, &mut kubernetes, notes);
        room::fit(&mut drafts, &kubernetes, file);
        list_apps(cluster, drafts, nodes.ours.len(), &mut kubernetes, notes);
        cordons = nodes.cordons();
    } else if !is_managed {
        return Ok(cordons);
    }
    if kubernetes.apps.is_empty() {
        notes.add(format!("The files show no pod on the group, so no drain is held up. `{GET_OBJECTS}` lists them."));
    }
    if is_managed {
        let mut table = ManagedNodeGroup::default();
        match group.node_group.as_ref().and_then(|node_group| node_group.update_config) {
            Some(config) => table.update_config = config,
            None => notes.add(
                "The group belongs to a managed node group, which is taken to update one node at a time. For its \
                 update_config, import the output of `aws eks describe-nodegroup` too.",
            ),
        }
        kubernetes.managed_node_group = Some(table);
    }
    file.kubernetes = Some(kubernetes);
    Ok(cordons)
}

/// Lists the apps that are on the group, their budgets, and the other apps that those cover.
fn list_apps(cluster: &Cluster, mut drafts: Vec<Draft<'_>>, nodes: usize, table: &mut Kubernetes, notes: &mut Notes) {
    let each = drafts.iter().enumerate().flat_map(|(at, draft)| {
        let namespace = draft.id.namespace.as_str();
        draft.labels.iter().map(move |labels| (namespace, *labels, at))
    });
    let index = LabelIndex::new(each);
    for (at, draft) in drafts.iter_mut().enumerate() {
        let counts_others = |selector| index.select(draft.id.namespace.as_str(), selector).any(|other| other != at);
        if draft.spec.spread_among.iter().any(counts_others) {
            draft.caveats.insert(Caveat::SharedRule);
        }
    }
    let covers = budgets::select(cluster, &index, &drafts, notes);
    let mut is_listed: Vec<_> = drafts.iter().map(|draft| draft.is_here).collect();
    covers.iter().flat_map(|cover| &cover.drafts).for_each(|at| is_listed[*at] = true);
    let mut listed: Vec<_> = drafts.iter_mut().zip(&is_listed).filter_map(|(it, keep)| keep.then_some(it)).collect();
    let names = names::distinct(&listed.iter().map(|draft| draft.id).collect::<Vec<_>>());
    listed.iter_mut().zip(names).for_each(|(draft, name)| draft.app.name = name);
    table.pod_disruption_budgets = budgets::list(&covers, &drafts, nodes, notes);

    let (mut caveats, mut left_out) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for (Draft { id, app, caveats: own, is_here, .. }, is_listed) in drafts.into_iter().zip(is_listed) {
        let holds = |caveat: &Caveat| match caveat {
            Caveat::MissingPods | Caveat::Unscheduled | Caveat::DaemonSetDoesNotFit => true,
            _ => is_here && (app.kind != AppKind::DaemonSet || caveat.bears_on_daemon_sets()),
        };
        let name = if is_listed { app.name.to_string() } else { id.to_string() };
        own.iter().copied().filter(holds).for_each(|caveat| caveats.entry(caveat).or_default().push(name.clone()));
        if is_listed {
            table.apps.push(app);
        } else if !own.contains(&Caveat::DaemonSetDoesNotFit) {
            left_out.push(id);
        }
    }
    if !table.apps.is_empty() {
        notes.add(
            "No file says how long a pod takes to become Ready or to exit, and a drain's length rests on both. Set \
             each app's ready_after (else 30s, or a probe's longer initial delay) and stops_after (else it exits just \
             in time, and is never killed).",
        );
    }
    if !left_out.is_empty() {
        notes.add(format!("Left out, as they have no pod on the group: {}.", some_of(left_out)));
    }
    if !cluster.other_workloads.is_empty() {
        let each = cluster.other_workloads.iter().map(|id| format!("{} {id}", id.kind));
        notes.add(format!(
            "Only pods that run now count for CronJobs, Helm hooks and unknown kinds: {}.",
            some_of(each)
        ));
    }
    caveats.into_iter().for_each(|(caveat, apps)| notes.add(format!("{}: {}.", caveat.text(), some_of(apps))));
}
