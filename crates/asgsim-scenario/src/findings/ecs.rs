//! Settings of an ECS cluster that are wrong whatever happens, or that a run does not follow.

use super::fix::{Fix, entry_key};
use crate::*;

pub(super) fn findings(scenario: &Scenario) -> Vec<Finding> {
    let Some(ecs) = &scenario.ecs else { return Vec::new() };
    let blocked = (0..ecs.services.len()).filter_map(|index| Finding::cannot_drain(scenario, index));
    blocked.chain(rivals(scenario, ecs)).chain(unmodelled_placement(ecs)).collect()
}

impl Finding {
    /// That the ECS service at this place cannot drain, at a desired count that it starts with or that an action gives it.
    pub fn cannot_drain(scenario: &Scenario, index: usize) -> Option<Self> {
        let (Service { name, deployment_configuration: percents, .. }, blocked) = blocked(scenario, index)?;
        let harm = format!(
            "Service {name} can never drain. With a desired count of {blocked}, `minimum_healthy_percent` = {} lets no \
             task stop, and `maximum_percent` = {} lets no replacement start.",
            percents.minimum_healthy_percent, percents.maximum_percent
        );
        Some(Self::hazard(Self::SERVICE_CANNOT_DRAIN, &harm, Self::ways_to_unblock(scenario, index).first()?))
    }

    /// The least changes that let that service drain at each of its counts, the best first.
    pub fn ways_to_unblock(scenario: &Scenario, index: usize) -> Vec<Fix> {
        let Some((service, count)) = blocked(scenario, index) else { return Vec::new() };
        let key = format!("{}.deployment_configuration", entry_key("ecs.services", service.name.as_str(), index));
        let start = Fix::default().advise("let one more task run");
        let start = start.set(format!("{key}.maximum_percent"), 100 + 100_u32.div_ceil(count));
        let stop = Fix::default().advise("let a task stop before its replacement starts");
        let stop = stop.set(format!("{key}.minimum_healthy_percent"), 100 - 100_u32.div_ceil(count));
        match count {
            // Stopping the only task first would be an outage.
            1 => vec![start],
            // One more task would need an instance that has none.
            _ if service.needs_distinct_instances() => vec![stop, start],
            _ => vec![start, stop],
        }
    }
}

/// A service, and the least of its desired counts at which a drain never moves.
fn blocked(scenario: &Scenario, index: usize) -> Option<(&Service, u32)> {
    let service = scenario.ecs.as_ref()?.services.get(index).filter(|service| !service.is_daemon())?;
    let updates = scenario.commands().filter_map(|command| match command {
        Command::UpdateService { service: name, desired_count } if *name == service.name => Some(*desired_count),
        _ => None,
    });
    let counts = std::iter::once(service.starting_tasks()).chain(updates).filter(|it| *it > service.ready_elsewhere);
    Some((service, counts.filter(|count| service.deployment_configuration.blocks_drains(*count)).min()?))
}

/// Whatever else sets the desired capacity that managed scaling sets. Moving the bounds is no rivalry.
fn rivals(scenario: &Scenario, ecs: &Ecs) -> Option<Finding> {
    ecs.managed_scaling()?;
    let acts = |policy: &&ScalingPolicy| policy.acting_forecast().is_some() || policy.alarms().next().is_some();
    let policies = scenario.scaling_policies.iter().filter(|it| it.enabled).filter(acts);
    let is_rival = |it: &&ScheduledAction| {
        it.desired_capacity.is_some_and(|to| Some(to) != it.min_size && Some(to) != it.max_size)
    };
    let schedules =
        scenario.scheduled_actions.iter().filter(is_rival).map(|it| format!("scheduled action {}", it.name));
    let scaler = scenario.scaler.iter().map(|_| "the scaler".to_owned());
    let names: Vec<_> = policies.map(|it| format!("policy {}", it.name)).chain(schedules).chain(scaler).collect();
    let harm = format!(
        "Managed scaling sets the desired capacity, and so does something that knows nothing of the tasks: {}. Each can \
         undo what the other has done.",
        listed_in_part(names.iter().take(3), names.len())
    );
    let fix = "scale the services and leave the group to ECS, or have a schedule move `min_size` instead";
    (!names.is_empty()).then(|| Finding::hazard("managed-scaling-overridden", &harm, fix))
}

fn unmodelled_placement(ecs: &Ecs) -> impl Iterator<Item = Finding> {
    let has_query = |it: &Service| it.placement_constraints.iter().any(|it| it.kind == ConstraintType::MemberOf);
    let spreads_otherwise = |service: &Service| {
        service.placement_strategy.iter().any(|it| it.kind == StrategyType::Spread && it.preference().is_none())
    };
    type Test = fn(&Service) -> bool;
    let cases: [(Test, _); 2] = [
        (has_query, "A `memberOf` constraint is not modelled: every instance is taken to match it"),
        (spreads_otherwise, "A spread over any attribute but the zone is not modelled: that entry is skipped"),
    ];
    cases.into_iter().filter_map(|(applies, effect)| {
        let names: Vec<_> =
            ecs.services.iter().filter(|service| applies(service)).map(|service| &service.name).collect();
        let message = format!("{effect} ({}).", listed_in_part(names.iter().take(3), names.len()));
        (!names.is_empty()).then(|| Finding::new("not-modelled", message))
    })
}
