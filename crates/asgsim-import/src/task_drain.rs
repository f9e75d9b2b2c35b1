//! The action that makes the first run of a group with ECS services show their tasks being moved.

use std::collections::{BTreeMap, BTreeSet};

use asgsim_scenario::*;

use crate::join::Joined;
use crate::plan::{Plan, Step};

/// Has the plan for a first drain replace the instance with the most tasks. A scale-in could take an empty one, or be
/// undone by managed scaling, or leave no room for what it moves.
pub(crate) fn aim_at_busiest_instance(mut drain: Plan, Joined { scenario, dead, opening, .. }: &Joined) -> Plan {
    let services = scenario.ecs.iter().flat_map(|ecs| &ecs.services);
    let mut services = services.filter(|it| AnyApp::Ecs(it).starting_replicas_here() > 0).peekable();
    let Some(last) = drain.steps.last_mut().filter(|_| drain.serving > 0 && services.peek().is_some()) else {
        return drain;
    };
    // The group may take any instance by itself first.
    if let Command::TerminateInstanceInAutoScalingGroup { instance_id: Target::Any(_), .. } = last.action.command {
        return drain;
    }
    let mut tasks = BTreeMap::<_, usize>::new();
    services.flat_map(|service| &service.instances).for_each(|id| *tasks.entry(id).or_default() += 1);
    let draining: BTreeSet<_> = opening.iter().flat_map(|step| drained_by(&step.action.command)).collect();
    let serves = |it: &&Instance| it.state.is_in_service() && it.health != Health::Unhealthy && !dead.contains(&it.id);
    let rank = |it: &&Instance| (draining.contains(&it.id), std::cmp::Reverse(tasks.get(&it.id)));
    let chosen = match scenario.instances.iter().filter(serves).min_by_key(rank) {
        Some(instance) => instance.id.clone(),
        None if scenario.instances.is_empty() => "i-1".into(),
        None => return drain,
    };
    let terminate = Command::TerminateInstanceInAutoScalingGroup {
        instance_id: chosen.into(),
        should_decrement_desired_capacity: Some(false),
    };
    let why = "Have one instance replaced, to show what becomes of its tasks. Or try something else.";
    *last = Step::new(last.action.at, why, terminate);
    Plan { left: drain.serving, ..drain }
}

fn drained_by(command: &Command) -> Vec<&InstanceId> {
    let Command::UpdateContainerInstancesState { instance_ids, .. } = command else { return Vec::new() };
    instance_ids.iter().filter_map(|target| if let Target::Id(id) = target { Some(id) } else { None }).collect()
}
