//! A stack's resources, as far as they exist, with their functions worked out.

use std::collections::BTreeSet;

use serde_json::Value;

use super::evaluate::call_in;
use super::names::{join_by_unresolved_names, mark_custom_policies, mark_dimensions_of_other_groups};
use super::stacks::{Deployment, NESTED_STACK, StackId};
use super::translate::translate;
use super::unresolved::Unresolved;
use super::{unused, user_data};
use crate::Error;
use crate::declared::{Kind, Resource, Zones};
use crate::description::{Description, SwitchedOff};
use crate::ecs::Part;
use crate::ecs::agent::UserData;
use crate::json::{entries, members, scalar};
use crate::notes::some_of;

/// Resources, each with its file.
type WithFiles<'a> = Vec<(&'a str, Resource)>;

pub(super) const GROUP: &str = "AWS::AutoScaling::AutoScalingGroup";
pub(super) const ALARM: &str = "AWS::CloudWatch::Alarm";
pub(super) const CAPACITY_PROVIDER: &str = "AWS::ECS::CapacityProvider";
pub(super) const ECS_CLUSTER: &str = "AWS::ECS::Cluster";
pub(super) const CLASSIC_BALANCER: &str = "AWS::ElasticLoadBalancing::LoadBalancer";
pub(super) const FUNCTIONS: &[&str] =
    &["AWS::Lambda::Function", "AWS::Lambda::Alias", "AWS::Lambda::Version", "AWS::Serverless::Function"];
pub(super) const LAUNCH_CONFIGURATION: &str = "AWS::AutoScaling::LaunchConfiguration";
pub(super) const LAUNCH_TEMPLATE: &str = "AWS::EC2::LaunchTemplate";
const SUBNET: &str = "AWS::EC2::Subnet";

fn kind(type_name: &str) -> Option<Kind> {
    Some(match type_name {
        GROUP => Kind::Group,
        "AWS::EKS::Nodegroup" => Kind::NodeGroup,
        "AWS::AutoScaling::LifecycleHook" => Kind::Hook,
        "AWS::AutoScaling::ScalingPolicy" => Kind::Policy,
        "AWS::AutoScaling::ScheduledAction" => Kind::Schedule,
        "AWS::AutoScaling::WarmPool" => Kind::WarmPool,
        ALARM => Kind::Alarm,
        "AWS::ElasticLoadBalancingV2::TargetGroup" => Kind::TargetGroup,
        CLASSIC_BALANCER => Kind::ClassicBalancer,
        "AWS::ECS::Service" => Kind::Ecs(Part::Service),
        "AWS::ECS::TaskDefinition" => Kind::Ecs(Part::TaskDefinition),
        CAPACITY_PROVIDER => Kind::Ecs(Part::CapacityProvider),
        ECS_CLUSTER => Kind::Ecs(Part::Cluster),
        "AWS::ECS::ClusterCapacityProviderAssociations" => Kind::Ecs(Part::Associations),
        "AWS::ApplicationAutoScaling::ScalableTarget" => Kind::Ecs(Part::ScalableTarget),
        _ => return None,
    })
}

/// A resource that exists, with its functions worked out.
pub(super) struct Evaluated<'a> {
    pub file: &'a str,
    pub address: String,
    pub type_name: String,
    pub properties: Value,
    pub update_policy: Value,
    pub creation_policy: Value,
    /// Why it is not known whether its condition holds.
    pub unresolved_condition: Option<Unresolved>,
}

/// The resources of all stacks, each with its file, and the zones of the subnets.
pub(super) fn read<'a>(
    deployment: &mut Deployment<'a>,
    description: &mut Description,
) -> Result<(WithFiles<'a>, Zones), Error> {
    let mut all = Vec::new();
    for stack in deployment.ids() {
        let mut own = evaluate(deployment, stack, description);
        join_by_unresolved_names(&mut own);
        mark_dimensions_of_other_groups(&mut own);
        all.append(&mut own);
    }
    mark_custom_policies(&mut all);
    let mut zones = Zones::new();
    for Evaluated { address, type_name, properties, .. } in &all {
        match type_name.as_str() {
            SUBNET => zones.extend(scalar(&properties["AvailabilityZone"]).map(|zone| (address.clone(), zone))),
            _ if asks_for_spot(properties) => description.spot_sources.extend(source_names(address, properties)),
            _ => {}
        }
    }
    let translated = all.into_iter().filter_map(|it| Some((it.file, translate(kind(&it.type_name)?, it))));
    let translated = translated.map(|(file, resource)| Ok((file, resource?)));
    Ok((translated.collect::<Result<_, Error>>()?, zones))
}

fn evaluate<'a>(deployment: &mut Deployment<'a>, stack: StackId, description: &mut Description) -> Vec<Evaluated<'a>> {
    let (file, template) = (deployment[stack].source.file.as_str(), deployment[stack].template.clone());
    let (switch, mut evaluated, mut unread) = (deployment.switched_off_by(stack), Vec::new(), Vec::new());
    for (id, declared) in members(&template["Resources"]) {
        let (address, type_name) = (deployment[stack].address_of(id), declared["Type"].as_str().unwrap_or_default());
        let exists = deployment.within(stack).exists(declared);
        let switch =
            if exists == Ok(false) { Some((stack, declared)) } else { switch.as_ref().map(|(at, it)| (*at, it)) };
        let is_read = kind(type_name).is_some()
            || FUNCTIONS.contains(&type_name)
            || [LAUNCH_CONFIGURATION, LAUNCH_TEMPLATE, SUBNET].contains(&type_name);
        if switch.is_none() && type_name != NESTED_STACK {
            look_aside(deployment, stack, &address, declared, description);
        }
        match switch {
            Some((owner, switched)) if kind(type_name).is_some() => {
                let condition = scalar(&switched["Condition"]).unwrap_or_default();
                let name = deployment.within(stack).text(&declared["Properties"]["AutoScalingGroupName"]).ok();
                let parameters = parameters_behind(&deployment[owner].template, &condition);
                description.switched_off.push(SwitchedOff { is_group: matches!(kind(type_name), Some(Kind::Group | Kind::NodeGroup)), address, name, condition, parameters });
            }
            Some(_) => {}
            None if is_read => {
                let mut evaluator = deployment.within(stack);
                let [properties, update_policy, creation_policy] =
                    ["Properties", "UpdatePolicy", "CreationPolicy"].map(|key| evaluator.value(&declared[key]));
                let (type_name, unresolved_condition) = (type_name.into(), exists.err());
                evaluated.push(Evaluated {
                    file,
                    address,
                    type_name,
                    properties,
                    update_policy,
                    creation_policy,
                    unresolved_condition,
                });
            }
            None if type_name == NESTED_STACK && deployment.nested(stack, id).is_err() => description.truncated.add(format!(
                "The template of nested stack {address} is not among the files. Give it too, under the name that its \
                 TemplateURL ends in."
            )),
            None if id.starts_with("Fn::") || type_name.ends_with("::MODULE") || type_name == "AWS::Serverless::Application" => {
                unread.push(id);
            }
            None => {}
        }
    }
    if !unread.is_empty() {
        description.truncated.add(format!(
            "{file} has modules or macros, which are not expanded ({}). Import the output of `aws cloudformation \
             get-template --template-stage Processed`.",
            some_of(unread)
        ));
    }
    evaluated
}

/// Records the user data of a launch template or configuration, and what a resource that is not imported refers to.
fn look_aside(
    deployment: &mut Deployment<'_>,
    stack: StackId,
    address: &str,
    declared: &Value,
    description: &mut Description,
) {
    let (type_name, properties) = (declared["Type"].as_str().unwrap_or_default(), &declared["Properties"]);
    if [LAUNCH_CONFIGURATION, LAUNCH_TEMPLATE].contains(&type_name) {
        let mut evaluator = deployment.within(stack);
        let names = source_names(address, &evaluator.value(properties));
        let agent = user_data::agent(&mut evaluator, declared);
        description.ecs.user_data.push(UserData { names, version: None, agent });
    } else if kind(type_name).is_none() && type_name != SUBNET {
        // What is assumed in evaluating it has no effect on the scenario.
        let notes = std::mem::take(&mut deployment.notes);
        description.unused.push(unused::read(&mut deployment.within(stack), address, type_name, properties));
        deployment.notes = notes;
    }
}

/// Every name of a launch template or configuration.
fn source_names(address: &str, properties: &Value) -> Vec<String> {
    let name = scalar(&properties["LaunchTemplateName"]).or(scalar(&properties["LaunchConfigurationName"]));
    name.into_iter().chain([address.into()]).collect()
}

/// The parameters that a condition rests on.
fn parameters_behind(template: &Value, condition: &str) -> BTreeSet<String> {
    let (mut parameters, mut seen) = (BTreeSet::new(), BTreeSet::new());
    let mut pending = vec![&template["Conditions"][condition]];
    while let Some(value) = pending.pop() {
        match (call_in(value), value["Condition"].as_str()) {
            (Some(("Ref", name)), _) => parameters.extend(scalar(name)),
            (_, Some(other)) => pending.extend(seen.insert(other).then(|| &template["Conditions"][other])),
            _ => pending.extend(entries(value).iter().chain(members(value).map(|(_, inner)| inner))),
        }
    }
    parameters
}

fn asks_for_spot(properties: &Value) -> bool {
    let market = properties["LaunchTemplateData"]["InstanceMarketOptions"]["MarketType"].as_str();
    market.is_some_and(|market| market.eq_ignore_ascii_case("spot"))
        || scalar(&properties["SpotPrice"]).is_some_and(|price| !price.is_empty())
}
