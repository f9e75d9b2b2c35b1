//! Which apps each disruption budget covers, and whether the scenario's budget agrees with the cluster's.

use std::collections::BTreeMap;

use asgsim_scenario::*;

use super::apps::Draft;
use super::names;
use crate::kubernetes::Cluster;
use crate::kubernetes::budget::{Budget, BudgetStatus};
use crate::kubernetes::objects::ObjectId;
use crate::kubernetes::selector::LabelIndex;
use crate::notes::{Notes, some_of};

/// A budget, and the apps that it covers.
pub(super) struct Cover<'a> {
    id: &'a ObjectId,
    budget: &'a Budget,
    /// The positions of the apps among the drafts.
    pub drafts: Vec<usize>,
    /// How many pods of those apps it does not select.
    unselected: u32,
}

/// The budgets that cover a pod on the group. `index` has the labels of each draft's pods, with the draft's position.
pub(super) fn select<'a>(
    cluster: &'a Cluster,
    index: &LabelIndex<'a, usize>,
    drafts: &[Draft<'_>],
    notes: &mut Notes,
) -> Vec<Cover<'a>> {
    let (mut covers, mut empty, mut partial, mut with_daemons) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (id, budget) in &cluster.budgets {
        let mut selected = BTreeMap::<_, usize>::new();
        let pods = budget.selector.iter().flat_map(|selector| index.select(id.namespace.as_str(), selector));
        pods.for_each(|at| *selected.entry(at).or_default() += 1);
        empty.extend(selected.is_empty().then_some(id));
        if selected.keys().any(|at| drafts[*at].is_here) {
            // A listed DaemonSet would be on every node of the group.
            let absent =
                selected.extract_if(.., |at, _| drafts[*at].app.kind == AppKind::DaemonSet && !drafts[*at].is_here);
            with_daemons.extend((absent.count() > 0).then_some(id));
            let unselected = selected.iter().map(|(at, pods)| (drafts[*at].labels.len() - pods) as u32).sum();
            partial.extend((unselected > 0).then_some(id));
            covers.push(Cover { id, budget, drafts: selected.into_keys().collect(), unselected });
        }
    }
    let found = [
        ("Left out, as they select no pod of their namespace, which is `default` where none is given", empty),
        (
            "These select only some of an app's pods. The scenario has them cover all with no more allowance, so it may \
             block a drain that would go through",
            partial,
        ),
        ("These also cover a DaemonSet that is not on the group, which the scenario leaves out", with_daemons),
    ];
    for (text, ids) in found.into_iter().filter(|(_, ids)| !ids.is_empty()) {
        notes.add(format!("{text}: {} {}.", if ids.len() == 1 { "budget" } else { "budgets" }, some_of(ids)));
    }
    covers
}

/// The budgets as the scenario has them, in a group with so many known `nodes`.
pub(super) fn list(
    covers: &[Cover<'_>],
    drafts: &[Draft<'_>],
    nodes: usize,
    notes: &mut Notes,
) -> Vec<DisruptionBudget> {
    let names = names::distinct(&covers.iter().map(|cover| cover.id).collect::<Vec<_>>());
    let (mut budgets, mut unbounded, mut differing) = (Vec::new(), Vec::new(), Vec::new());
    for (Cover { budget, drafts: covered, unselected, .. }, name) in covers.iter().zip(names) {
        let apps: Vec<_> = covered.iter().map(|at| &drafts[*at].app).collect();
        let names = apps.iter().map(|app| app.name.clone()).collect();
        let mut keys = DisruptionBudget { name, apps: names, ..budget.keys.clone() };
        if keys.min_available.or(keys.max_unavailable).is_none() {
            keys.max_unavailable = Some(PodCount::Pods(0));
            unbounded.push(keys.name.clone());
        } else if *unselected > 0 {
            let scale = apps.iter().filter(|app| app.kind.is_scalable()).map(|app| app.starting_replicas()).sum();
            (keys.min_available, keys.max_unavailable) =
                (Some(PodCount::Pods(keys.needed_of(scale) + unselected)), None);
        } else if let Some(recorded) = budget.status {
            differing.extend(difference(&keys, &apps, nodes as u32, recorded));
        }
        budgets.push(keys);
    }
    if !unbounded.is_empty() {
        notes.add(format!(
            "A budget with neither minAvailable nor maxUnavailable allows no eviction, so it has max_unavailable = 0: {}.",
            some_of(unbounded)
        ));
    }
    if !differing.is_empty() {
        notes.add(format!(
            "These budgets start in a different state than their status shows, so pods may be missing from the files \
             or have been changing, and a drain may differ: {}.",
            some_of(differing)
        ));
    }
    budgets
}

/// How the status that the scenario starts with differs from the `recorded` one, if it does.
fn difference(budget: &DisruptionBudget, apps: &[&App], nodes: u32, recorded: BudgetStatus) -> Option<String> {
    let (mut healthy, mut scale, mut lacks_scale) = (0_u32, 0_u32, false);
    for app in apps {
        let here = if app.kind == AppKind::DaemonSet { nodes } else { app.starting_replicas_here() };
        healthy = healthy.saturating_add(here - app.unready_replicas + app.ready_elsewhere);
        scale = scale.saturating_add(if app.kind.is_scalable() { app.starting_replicas() } else { 0 });
        lacks_scale |= matches!(app.kind, AppKind::DaemonSet | AppKind::Job);
    }
    let (needed, is_blocked) = (budget.needed_of(scale), budget.needs_scale() && (lacks_scale || scale == 0));
    let allowed = if is_blocked { 0 } else { healthy.saturating_sub(needed) };
    let figures = [
        ("disruptionsAllowed", allowed, recorded.disruptions_allowed),
        ("currentHealthy", healthy, recorded.current_healthy),
        ("desiredHealthy", needed, recorded.desired_healthy),
    ];
    // A controller that cannot find the scale only sets the allowance to zero, and leaves the rest stale.
    let differing = figures.into_iter().take(if is_blocked { 1 } else { 3 }).filter(|(_, ours, theirs)| ours != theirs);
    let each: Vec<_> = differing.map(|(key, ours, theirs)| format!("{key} {ours}, recorded {theirs}")).collect();
    (!each.is_empty()).then(|| format!("{} ({})", budget.name, each.join("; ")))
}
