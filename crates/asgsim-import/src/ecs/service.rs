//! `ecs describe-services`, and the targets by which Application Auto Scaling moves their desired counts.

use asgsim_scenario::{
    ConstraintType, DeploymentConfiguration, Name, PlacementConstraint, PlacementStrategy, SchedulingStrategy,
    StrategyType,
};
use serde_json::Value;

use super::reference;
use crate::Error;
use crate::json::{Object, entries, members};
use crate::notes::Notes;

#[derive(PartialEq)]
pub(crate) struct Service {
    pub name: Name,
    pub cluster: Option<String>,
    /// Whether it has not been deleted.
    pub is_active: bool,
    pub scheduling_strategy: SchedulingStrategy,
    pub desired_count: Option<u32>,
    pub task_definition: Option<String>,
    pub launch_type: Option<Launch>,
    pub strategy: Vec<StrategyItem>,
    pub deployment_configuration: DeploymentConfiguration,
    /// Whether its percentages have been cut from the CLI's output.
    pub lacks_percents: bool,
    /// Whether it states other percentages than those that its deployment controller makes it use.
    pub has_unused_percents: bool,
    pub placement_strategy: Vec<PlacementStrategy>,
    pub placement_constraints: Vec<PlacementConstraint>,
    /// Its target groups and classic load balancers. `None` is one that is unresolved.
    pub balancers: Vec<Option<String>>,
}

/// A launch type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Launch {
    Ec2,
    Fargate,
    /// On machines that are in no group: ECS Anywhere's, or Managed Instances.
    Outside,
}

impl Launch {
    pub(super) fn parse(word: &str) -> Option<Self> {
        match word.to_ascii_uppercase().as_str() {
            "EC2" => Some(Self::Ec2),
            "FARGATE" => Some(Self::Fargate),
            "EXTERNAL" | "MANAGED_INSTANCES" => Some(Self::Outside),
            _ => None,
        }
    }
}

/// One entry of a capacity provider strategy.
#[derive(PartialEq)]
pub(crate) struct StrategyItem {
    /// `None` if it is unresolved.
    pub provider: Option<String>,
    pub base: u32,
    pub weight: u32,
}

pub(crate) fn read(mut object: Object<'_>, notes: &mut Notes) -> Result<Service, Error> {
    adopt_primary_task_set(&mut object);
    // The CLI prints what a template may leave to a default, so there a --query has dropped whatever is absent.
    let (name, is_printed): (Name, _) = (object.required("serviceName")?, object.address == object.file);
    let scheduling_strategy = object.keyword("schedulingStrategy", SchedulingStrategy::parse)?.unwrap_or_default();
    let is_whole = is_printed && scheduling_strategy == SchedulingStrategy::Replica;
    let desired_count =
        if is_whole { Some(object.required("desiredCount")?) } else { object.optional("desiredCount")? };
    let lacks_percents = is_whole && !object.has("deploymentConfiguration");
    let (mut stated, usual) = (object.object_or_empty("deploymentConfiguration")?, DeploymentConfiguration::default());
    let stated = DeploymentConfiguration {
        minimum_healthy_percent: stated.optional("minimumHealthyPercent")?.unwrap_or(usual.minimum_healthy_percent),
        maximum_percent: stated.optional("maximumPercent")?.unwrap_or(usual.maximum_percent),
    };
    let controller = object.object_or_empty("deploymentController")?.optional::<String>("type")?;
    let heeds_percents = controller.is_none_or(|controller| controller.eq_ignore_ascii_case("ECS"));
    Ok(Service {
        name,
        cluster: reference(&mut object, "clusterArn")?.or(reference(&mut object, "cluster")?),
        is_active: object.optional::<String>("status")?.is_none_or(|status| status.eq_ignore_ascii_case("ACTIVE")),
        scheduling_strategy,
        desired_count,
        task_definition: reference(&mut object, "taskDefinition")?,
        launch_type: object.keyword("launchType", Launch::parse)?,
        strategy: strategy(&mut object, "capacityProviderStrategy")?,
        deployment_configuration: if heeds_percents { stated } else { usual },
        lacks_percents: lacks_percents && heeds_percents,
        has_unused_percents: !heeds_percents && stated != usual,
        placement_strategy: placement_strategy(&mut object, notes)?,
        placement_constraints: placement_constraints(&mut object, notes)?,
        balancers: balancers(&mut object)?,
    })
}

/// A service with an external deployment controller keeps these members in its task sets.
fn adopt_primary_task_set(service: &mut Object<'_>) {
    const ADOPTED: [&str; 4] = ["taskDefinition", "launchType", "capacityProviderStrategy", "loadBalancers"];
    let own = service.members_mut();
    let sets = own.swap_remove("taskSets").unwrap_or_default();
    let Some(primary) = entries(&sets).iter().min_by_key(|set| set["status"] != "PRIMARY") else { return };
    let is_blank = |value: &Value| value.is_null() || value.as_array().is_some_and(Vec::is_empty);
    for (key, value) in members(primary).filter(|(key, _)| ADOPTED.contains(&key.as_str())) {
        if own.get(key).is_none_or(is_blank) {
            own.insert(key.clone(), value.clone());
        }
    }
}

pub(super) fn strategy(object: &mut Object<'_>, key: &str) -> Result<Vec<StrategyItem>, Error> {
    let unresolved = object.has_unknown(key).then_some(Ok(StrategyItem { provider: None, base: 0, weight: 1 }));
    let items = object.objects(key)?.into_iter().map(|mut item| {
        Ok(StrategyItem {
            provider: reference(&mut item, "capacityProvider")?,
            base: item.optional("base")?.unwrap_or(0),
            weight: item.optional("weight")?.unwrap_or(0),
        })
    });
    items.chain(unresolved).collect()
}

fn placement_strategy(object: &mut Object<'_>, notes: &mut Notes) -> Result<Vec<PlacementStrategy>, Error> {
    let mut strategies = Vec::new();
    for mut entry in object.objects("placementStrategy")? {
        let (kind, field) = (entry.word("type", StrategyType::parse, notes)?, entry.optional("field")?);
        let kind = kind.filter(|kind| field.is_some() || *kind == StrategyType::Random);
        strategies.extend(kind.map(|kind| PlacementStrategy { kind, field }));
    }
    Ok(strategies)
}

pub(super) fn placement_constraints(
    object: &mut Object<'_>,
    notes: &mut Notes,
) -> Result<Vec<PlacementConstraint>, Error> {
    let mut constraints = Vec::new();
    for mut entry in object.objects("placementConstraints")? {
        let (kind, expression) = (entry.word("type", ConstraintType::parse, notes)?, entry.optional("expression")?);
        constraints.extend(kind.map(|kind| PlacementConstraint { kind, expression }));
    }
    Ok(constraints)
}

fn balancers(object: &mut Object<'_>) -> Result<Vec<Option<String>>, Error> {
    // No file gives the delay of a VPC Lattice target group, so it is as good as unresolved.
    let unresolved = [object.has_unknown("loadBalancers"), has_lattice(object)?].into_iter().filter(|is_so| *is_so);
    let each = object.objects("loadBalancers")?.into_iter();
    let each = each.map(|mut entry| Ok(entry.optional("targetGroupArn")?.or(entry.optional("loadBalancerName")?)));
    each.chain(unresolved.map(|_| Ok(None))).collect()
}

/// A template or plan has these target groups on the service, and the CLI on its deployments.
fn has_lattice(object: &mut Object<'_>) -> Result<bool, Error> {
    const KEY: &str = "vpcLatticeConfigurations";
    let mut is_found = object.has_unknown(KEY) || !object.objects(KEY)?.is_empty();
    for mut deployment in object.objects("deployments")? {
        is_found |= has_lattice(&mut deployment)?;
    }
    Ok(is_found)
}

/// The bounds within which Application Auto Scaling keeps a service's desired count.
pub(crate) struct ScalableTarget {
    /// `service/CLUSTER/NAME`, or the service's address.
    pub resource: String,
    pub min: Option<u32>,
    pub max: Option<u32>,
}

/// `None` for a target that is not a service.
pub(crate) fn scalable_target(mut object: Object<'_>, _: &mut Notes) -> Result<Option<ScalableTarget>, Error> {
    if object.optional::<String>("ServiceNamespace")?.is_some_and(|namespace| namespace != "ecs") {
        return Ok(None);
    }
    let (min, max) = (object.optional("MinCapacity")?, object.optional("MaxCapacity")?);
    Ok(object.optional("ResourceId")?.map(|resource| ScalableTarget { resource, min, max }))
}
