//! Spot or On-Demand, where the files say it only of the group or only of its instances.

use std::collections::BTreeSet;

use asgsim_scenario::*;

use crate::description::Source;
use crate::notes::{Notes, some_of};

/// A scenario has no key for a launch template that asks for Spot, but this launches the same.
fn launch_only_spot(group: &mut GroupKeys, why: &str, notes: &mut Notes) {
    let split = InstancesDistributionKeys { on_demand_percentage_above_base_capacity: Some(0), ..Default::default() };
    let policy = MixedInstancesPolicyKeys { instances_distribution: Some(split), launch_template: None };
    group.mixed_instances_policy = Some(Some(policy));
    notes.add(format!("{why}, so the scenario has a mixed_instances_policy with no On-Demand share."));
}

/// Makes a group all Spot if what it launches from is among the `spot_sources`.
pub(super) fn apply_spot_source(group: &mut GroupKeys, spot_sources: &BTreeSet<String>, notes: &mut Notes) {
    let template = group.launch_template.iter().flatten().map(|template| &template.name);
    let mut sources = template.chain(group.launch_configuration.iter().flatten());
    if group.mixed_instances_policy.is_none() && sources.any(|name| spot_sources.contains(name.as_str())) {
        launch_only_spot(group, "What the group launches from asks for Spot", notes);
    }
}

/// Gives a group whose instances are all Spot a distribution that replaces them in kind.
pub(super) fn infer_distribution(file: &mut ScenarioFile, source: Source, notes: &mut Notes) {
    let group = &mut file.group;
    let is_split = group.mixed_instances_policy.is_some() || group.on_demand_percentage_above_base_capacity.is_some();
    let mut launched = file.instances.iter().filter(|keys| !keys.attached).peekable();
    if is_split || launched.peek().is_none() || launched.any(|keys| keys.market != Market::Spot) {
        return;
    }
    let why = "Every instance that the group launched is Spot";
    match (source, group.multi_az_policy) {
        (Source::AwsCli | Source::Terraform | Source::CloudFormation, _) => launch_only_spot(group, why, notes),
        (Source::AlibabaCli, Some(MultiAzPolicy::CostOptimized | MultiAzPolicy::Composable)) => {
            group.on_demand_percentage_above_base_capacity = Some(Some(0));
            notes.add(format!("{why}, so the scenario has no pay-as-you-go share."));
        }
        (Source::AlibabaCli, _) => notes.add(format!(
            "{why}, but under its multi_az_policy the scenario's new ones are pay-as-you-go. For Spot, use COMPOSABLE \
             with on_demand_percentage_above_base_capacity = 0."
        )),
    }
}

/// Makes the instances that EC2 has not `described` Spot, if the distribution leaves no doubt. In a mix, a scale-in
/// goes by market first, so a guess at which is which would decide who goes.
pub(super) fn infer_instance_markets(file: &mut ScenarioFile, described: &BTreeSet<InstanceId>, notes: &mut Notes) {
    let Some(Some(policy)) = &file.group.mixed_instances_policy else { return };
    let split = MixedInstancesPolicy::default().with(policy).instances_distribution;
    let capacity: u64 = file.instances.iter().map(|keys| u64::from(keys.weighted_capacity.unwrap_or(1))).sum();
    let mut unknown: Vec<_> =
        file.instances.iter_mut().filter(|keys| !keys.attached && !described.contains(&keys.id)).collect();
    let ids = some_of(unknown.iter().map(|keys| &keys.id));
    match (split.on_demand_base_capacity, split.on_demand_percentage_above_base_capacity) {
        (base, percentage) if unknown.is_empty() || percentage == 100 || u64::from(base) >= capacity => {}
        (0, 0) => {
            unknown.iter_mut().for_each(|keys| keys.market = Market::Spot);
            notes.add(format!("The group has no On-Demand share, so these are taken as Spot: {ids}."));
        }
        _ => notes.add(format!(
            "The group mixes Spot and On-Demand, and only EC2's output says which is which. These are taken as \
             On-Demand, so Spot faults skip them and a real scale-in may choose otherwise: {ids}."
        )),
    }
}
