//! What makes a run with Spot instances look better, or dearer, than it would be.

use super::sizes::largest_fleet;
use crate::*;

pub(super) fn findings(scenario: &Scenario, groups: &[Group]) -> Vec<Finding> {
    let listed = scenario.instances.iter().filter(|instance| instance.market == Market::Spot);
    let mut spot: Vec<_> = listed.map(|instance| (&scenario.group, instance.instance_type.as_ref())).collect();
    for group in groups.iter().filter(|group| group.launches_spot()) {
        spot.extend(group.instance_types().iter().map(|listed| (group, Some(&listed.instance_type))));
        spot.extend(group.instance_types().is_empty().then_some((group, None)));
    }

    let mut found = Vec::from_iter(no_spot_to_interrupt(scenario, groups));
    let interrupts = |command: &Command| {
        matches!(
            command,
            Command::SpotInterruption { .. } | Command::RebalanceRecommendation { notice_after: Some(_), .. }
        )
    };
    let interrupted =
        scenario.faults.iter().any(|fault| fault.kind == FaultKind::SpotInterruption || fault.notice_after.is_some())
            || scenario.actions.iter().any(|action| interrupts(&action.command));
    if !spot.is_empty() && !interrupted {
        found.push(Finding::new(
            "spot-never-interrupted",
            "The group has Spot instances, but nothing interrupts them, so the result is too optimistic. Add \
             [[faults]] with do = \"spot-interruption\" and `every`, the mean time for one instance, or an action of \
             that name.",
        ));
    }
    let overpriced = |(group, name): &&(&Group, Option<&Name>)| {
        group.stated_spot_price(*name).is_none() && group.price_of(*name, Market::OnDemand).is_some()
    };
    if let Some((_, name)) = spot.iter().find(overpriced) {
        let which = name.map_or_else(String::new, |name| format!(" of type {name}"));
        let message = format!(
            "Spot instances{which} have no Spot price, so they are billed at the On-Demand price. Set `spot_price` on \
             the group or on each type."
        );
        found.push(Finding::new("spot-price-missing", message));
    }
    found
}

/// Whether the group's distribution gives any Spot at this capacity.
fn has_spot_at(group: &Group, capacity: u32) -> bool {
    Group { max_size: capacity, ..group.clone() }.launches_spot()
}

fn no_spot_to_interrupt(scenario: &Scenario, groups: &[Group]) -> Option<Finding> {
    let Scenario { group, instances, faults, .. } = scenario;
    let is_for_spot =
        |kind: &FaultKind| matches!(kind, FaultKind::SpotInterruption | FaultKind::RebalanceRecommendation);
    let faults = faults.iter().map(|fault| fault.kind).filter(is_for_spot).map(|kind| (kind.as_str(), None));
    let actions = scenario.commands().filter_map(|command| match command {
        Command::SpotInterruption { instance_id, .. } | Command::RebalanceRecommendation { instance_id, .. } => {
            Some((command.name(), instances.iter().find(|it| *instance_id == Target::Id(it.id.clone()))))
        }
        _ => None,
    });
    let lists_spot = instances.iter().any(|instance| instance.market == Market::Spot);
    let most = largest_fleet(scenario, groups);
    let launches_spot = groups.iter().any(|group| has_spot_at(group, most));
    let should_have_spot = !instances.is_empty() && has_spot_at(group, group.desired_capacity);
    let mark =
        "give those that are Spot market = \"spot\", or import the group with the output of `ec2 describe-instances`";
    faults.chain(actions).find_map(|(name, target)| {
        let (cause, fix) = match target {
            Some(Instance { id, market: Market::OnDemand, .. }) => {
                (format!("names {id}, which is On-Demand"), "name a Spot instance, or give this one market = \"spot\"")
            }
            _ if lists_spot => return None,
            _ if should_have_spot => {
                ("skips every listed instance: all are On-Demand, though the distribution calls for Spot".into(), mark)
            }
            _ if launches_spot => return None,
            _ => (
                "has nothing to interrupt: the group has no Spot instance at any size that it is given".into(),
                "list instances with market = \"spot\", or lower the group's On-Demand base or percentage",
            ),
        };
        let harm = format!("{name} {cause}. So the result is too optimistic.");
        Some(Finding::hazard("no-spot-to-interrupt", &harm, fix))
    })
}
