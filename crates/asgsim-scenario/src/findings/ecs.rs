//! Settings of ECS services that are wrong whatever happens, or that a run does not follow.

use super::fix::{Fix, entry_key};
use crate::*;

pub(super) fn findings(scenario: &Scenario) -> Vec<Finding> {
    let Some(ecs) = &scenario.ecs else { return Vec::new() };
    let blocked = ecs.services.iter().enumerate().filter_map(|(index, service)| cannot_drain(scenario, index, service));
    blocked.chain(unmodelled_placement(ecs)).collect()
}

/// A service cannot drain at a desired count that it starts with, or that an action gives it.
fn cannot_drain(scenario: &Scenario, index: usize, service: &Service) -> Option<Finding> {
    let (name, percents) = (&service.name, service.deployment_configuration);
    let updates = scenario.commands().filter_map(|command| match command {
        Command::UpdateService { service, desired_count } if service == name => Some(*desired_count),
        _ => None,
    });
    let counts = std::iter::once(service.starting_tasks()).chain(updates).filter(|it| *it > service.ready_elsewhere);
    let blocked = counts.filter(|count| !service.is_daemon() && percents.blocks_drains(*count)).min()?;
    let harm = format!(
        "Service {name} can never drain. With a desired count of {blocked}, `minimum_healthy_percent` = {} lets no task \
         stop, and `maximum_percent` = {} lets no replacement start.",
        percents.minimum_healthy_percent, percents.maximum_percent
    );
    let key = format!("{}.deployment_configuration.maximum_percent", entry_key("ecs.services", name.as_str(), index));
    let fix = Fix::default().advise("let one more task run").set(key, 100 + 100_u32.div_ceil(blocked));
    Some(Finding::hazard(Finding::SERVICE_CANNOT_DRAIN, &harm, fix))
}

fn unmodelled_placement(ecs: &Ecs) -> impl Iterator<Item = Finding> {
    let has_query = |it: &Service| it.placement_constraints.iter().any(|it| it.kind == ConstraintType::MemberOf);
    let spreads_otherwise = |service: &Service| {
        service.placement_strategy.iter().any(|it| it.kind == StrategyType::Spread && it.preference().is_none())
    };
    let cases: [(fn(&Service) -> bool, _); 2] = [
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
