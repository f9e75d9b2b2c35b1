//! The termination handler and the autoscaler that act on the group, from among the cluster's apps.

use asgsim_scenario::*;

use super::apps::Draft;
use super::nodes::Nodes;
use crate::description::Group;
use crate::kubernetes::addons::{AUTOSCALER, Addon, HANDLER, Table};
use crate::notes::{Notes, some_of};

pub(super) fn join(drafts: &[Draft<'_>], nodes: &Nodes<'_>, group: &Group, table: &mut Kubernetes, notes: &mut Notes) {
    // A DaemonSet acts only on its own nodes, and anything else on the whole cluster.
    let acts = |draft: &&Draft<'_>| match draft.app.kind {
        AppKind::DaemonSet => draft.is_here,
        _ => draft.app.starting_replicas() > 0,
    };
    let (mut handlers, mut autoscalers) = (Vec::new(), Vec::new());
    for draft in drafts.iter().filter(acts) {
        match draft.spec.addon.as_deref() {
            Some(addon @ Addon { table: Table::Handler(it), .. }) => handlers.push((draft, addon, it)),
            Some(addon @ Addon { table: Table::Autoscaler(it), .. }) => autoscalers.push((draft, addon, it)),
            None => {}
        }
    }
    handlers.retain(|_| group.source.provider() == Provider::Aws);
    handlers.sort_by_key(|(.., handler)| handler.mode != TerminationHandlerMode::Queue);
    let has_tag = group.tags.has_termination_handler;
    table.node_termination_handler = first(&handlers, HANDLER, "node_termination_handler", has_tag, notes);
    // EKS tags every managed node group for the autoscaler.
    let has_tag = group.tags.has_autoscaler || group.node_group.is_some();
    table.cluster_autoscaler = first(&autoscalers, AUTOSCALER, "cluster_autoscaler", has_tag, notes);
    if let Some(autoscaler) = &mut table.cluster_autoscaler {
        let held = nodes.ours.iter().filter(|(_, node)| node.is_scale_down_disabled);
        autoscaler.scale_down_disabled = held.map(|(id, _)| (*id).clone()).collect();
    }
}

/// The settings of the first of the installations of a `program`, for the table under `key`.
fn first<T: Clone + PartialEq>(
    installed: &[(&Draft<'_>, &Addon, &T)],
    program: &str,
    key: &str,
    has_tag: bool,
    notes: &mut Notes,
) -> Option<T> {
    let &(draft, addon, settings) = installed.first()?;
    if installed.iter().any(|(.., other)| *other != settings) {
        notes.add(format!("{program} is installed more than once, and only {} {} is taken.", draft.id.kind, draft.id));
    }
    if addon.checks_tag && !has_tag {
        notes.add(format!(
            "The group lacks the tag by which {program} knows what to act on, so it is left out. If it knows the group \
             in another way, add [kubernetes.{key}]."
        ));
        return None;
    }
    if !addon.unread.is_empty() {
        notes.add(format!(
            "Ignored these settings of {program}, which are not modelled or have no plain value: {}.",
            some_of(&addon.unread)
        ));
    }
    Some(settings.clone())
}
