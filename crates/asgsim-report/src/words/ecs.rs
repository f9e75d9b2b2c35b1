//! What a summary says of an ECS cluster beyond its counts: what held a drain, what killed tasks, and why it has its size.

use asgsim_scenario::{Ecs, Scenario, Words};

use super::{count, drains, list, managed_scaling};
use crate::line::{Line, PLAIN, WARNING, styled};
use crate::story::ClusterTracker;

/// How many services a line names.
const NAMED: usize = 4;

pub fn summary(scenario: &Scenario, cluster: &ClusterTracker) -> Vec<Line> {
    let Some(ecs) = &scenario.ecs else { return Vec::new() };
    let worst_drain = cluster.worst_drain().filter(|(_, drain)| drain.hold().is_some()).map(|(instance, drain)| {
        let which = if drain.is_trouble() { " that did not succeed" } else { "" };
        Line::default()
            .id(instance)
            .and(PLAIN, format!(" had the longest drain{which}. The drain "))
            .then(drains::in_full(drain))
    });
    let kills = cluster.kills().iter().map(|kills| drains::kills(kills, " killed", Words::ECS));
    let scaling = cluster.final_sizing().map(|sizing| managed_scaling::at_the_end(scenario, &sizing));
    worst_drain.into_iter().chain(kills).chain(unplaced(ecs, cluster)).chain(scaling).collect()
}

/// The tasks that had no instance as the duration ended. Managed scaling knows nothing of those with a launch type.
fn unplaced(ecs: &Ecs, cluster: &ClusterTracker) -> Option<Line> {
    let unplaced = cluster.unplaced_at_end();
    let tasks = count(unplaced.values().copied().map(u64::from).reduce(|sum, more| sum + more)?, "task");
    let services = list(unplaced.keys().take(NAMED), unplaced.len());
    let line = styled(WARNING, format!("{tasks} of {services} had no instance to run on"))
        .and(PLAIN, " as the duration ended");
    let ignored = ecs.services.iter().filter(|it| it.launch_type.is_some() && unplaced.contains_key(&it.name));
    let ignored: Vec<_> = ignored.map(|service| &service.name).filter(|_| ecs.managed_scaling().is_some()).collect();
    if ignored.is_empty() {
        return Some(line);
    }
    let names = list(ignored.iter().take(NAMED), ignored.len());
    Some(line.and(PLAIN, format!("; managed scaling adds none for a service with a launch_type: {names}")))
}

/// `; ECS protects the instances that run tasks`, to follow a clause on protection, if ECS does.
pub fn protection(scenario: &Scenario) -> &'static str {
    let is_managed = scenario.ecs.as_ref().is_some_and(|ecs| ecs.manages_protection());
    if is_managed { "; ECS protects the instances that run tasks" } else { "" }
}

/// What tasks have to do with who is picked, if managed scaling sizes the group.
pub fn note_on_picks(scenario: &Scenario) -> Option<&'static str> {
    let ecs = scenario.ecs.as_ref().filter(|ecs| ecs.managed_scaling().is_some())?;
    Some(if ecs.manages_protection() {
        "ECS protects the instances that run a task other than a daemon's, so only the others can be picked."
    } else {
        "The policies do not know where tasks run. Without `managed_termination_protection`, an instance that runs \
         tasks can go while an empty one stays."
    })
}
