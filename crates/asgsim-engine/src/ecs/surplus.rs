//! Which tasks a service stops when it has more than it wants.

use std::collections::BTreeMap;

use asgsim_scenario::Preference;

use crate::cluster::{Cluster, Phase};
use crate::cx::Cx;
use crate::keys::{AppKey, ReplicaKey};

/// Those with no instance go first, and then those that are not healthy. Of the others, the placement strategy keeps
/// those that it would place first. Tasks on DRAINING instances are going anyway, and are left out.
pub(super) fn choose(cx: &Cx, cluster: &Cluster, service: AppKey, count: u32) -> Vec<ReplicaKey> {
    if count == 0 {
        return Vec::new();
    }
    let is_staying = |key: &ReplicaKey| {
        let task = &cluster[*key];
        task.phase != Phase::Terminating && task.node.is_none_or(|node| !cluster[node].is_cordoned)
    };
    let staying = cluster[service].replicas().filter(is_staying);
    let (mut healthy, mut chosen): (Vec<_>, Vec<_>) = staying.partition(|key| cluster[*key].phase == Phase::Ready);
    chosen.sort_by_key(|key| (cluster[*key].phase, std::cmp::Reverse(cluster[*key].serial)));
    if chosen.len() < count as usize {
        cx.dice().note(healthy.len() + chosen.len() > count as usize);
        healthy.sort_by_cached_key(|key| cluster[*key].seed.named("surplus").stream().bits());
        // Each sort is stable, so the weightiest preference is applied last.
        cluster[service].spec.preferences.iter().rev().for_each(|it| sort_best_first(&mut healthy, cluster, *it));
        chosen.extend(healthy.into_iter().rev());
    }
    chosen.truncate(count as usize);
    chosen
}

fn sort_best_first(tasks: &mut [ReplicaKey], cluster: &Cluster, preference: Preference) {
    let node_of = |task: ReplicaKey| cluster[task].node.expect("a healthy task has an instance");
    let ranks: BTreeMap<_, _> = match preference {
        Preference::FewestOnNode => turns(tasks, node_of),
        Preference::FewestInZone => turns(tasks, |task| cluster[node_of(task)].zone),
        // Instances that are as full as each other are still emptied one after another.
        _ => return tasks.sort_by_cached_key(|task| (cluster[node_of(*task)].measure(preference), node_of(*task))),
    };
    tasks.sort_by_cached_key(|task| ranks[task]);
}

/// For each task, how many before it are in the same place.
fn turns<P: Ord>(tasks: &[ReplicaKey], place_of: impl Fn(ReplicaKey) -> P) -> BTreeMap<ReplicaKey, u32> {
    let mut seen = BTreeMap::<P, u32>::new();
    let turn_of = |task: &ReplicaKey| (*task, *seen.entry(place_of(*task)).and_modify(|turn| *turn += 1).or_default());
    tasks.iter().map(turn_of).collect()
}
