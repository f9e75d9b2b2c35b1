//! A stack's resources, first evaluated and then put in the terms of AWS's API.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::evaluate::call_in;
use super::open::{Open, text_of};
use super::stacks::{Deployment, NESTED_STACK, StackId};
use crate::declared::{Kind, Resource, Zones};
use crate::description::{Description, SwitchedOff};
use crate::json::{entries, members, scalar, why_unknown};
use crate::notes::{excerpt, some_of};

pub(super) const GROUP: &str = "AWS::AutoScaling::AutoScalingGroup";
const GROUP_NAME: &str = "AutoScalingGroupName";
const ALARM: &str = "AWS::CloudWatch::Alarm";
const CLASSIC_BALANCER: &str = "AWS::ElasticLoadBalancing::LoadBalancer";
const FUNCTIONS: &[&str] =
    &["AWS::Lambda::Function", "AWS::Lambda::Alias", "AWS::Lambda::Version", "AWS::Serverless::Function"];
const LAUNCH_CONFIGURATION: &str = "AWS::AutoScaling::LaunchConfiguration";
const LAUNCH_TEMPLATE: &str = "AWS::EC2::LaunchTemplate";
const SUBNET: &str = "AWS::EC2::Subnet";
const WARM_POOL: &str = "AWS::AutoScaling::WarmPool";

/// The types that can be referred to by name: the property that names one, and the member that refers to it.
const NAMED: &[(&str, &str, &str)] = &[
    (GROUP, GROUP_NAME, GROUP_NAME),
    (ALARM, "AlarmName", "Alarms"),
    (CLASSIC_BALANCER, "LoadBalancerName", "LoadBalancerNames"),
    (LAUNCH_CONFIGURATION, "LaunchConfigurationName", "LaunchConfigurationName"),
    (LAUNCH_TEMPLATE, "LaunchTemplateName", "LaunchTemplateName"),
];

fn kind(type_name: &str) -> Option<Kind> {
    Some(match type_name {
        GROUP => Kind::Group,
        "AWS::AutoScaling::LifecycleHook" => Kind::Hook,
        "AWS::AutoScaling::ScalingPolicy" => Kind::Policy,
        "AWS::AutoScaling::ScheduledAction" => Kind::Schedule,
        ALARM => Kind::Alarm,
        "AWS::ElasticLoadBalancingV2::TargetGroup" => Kind::TargetGroup,
        CLASSIC_BALANCER => Kind::ClassicBalancer,
        _ => return None,
    })
}

/// A resource that exists, with its functions worked out.
struct Evaluated<'a> {
    file: &'a str,
    address: String,
    type_name: String,
    properties: Value,
    update_policy: Value,
    /// Why it is not known whether its condition holds.
    doubt: Option<Open>,
}

/// The resources of all stacks, each with its file, and the zones of the subnets.
pub(super) fn read<'a>(
    deployment: &mut Deployment<'a>,
    description: &mut Description,
) -> (Vec<(&'a str, Resource)>, Zones) {
    let mut all = Vec::new();
    for stack in deployment.ids() {
        let mut own = evaluate(deployment, stack, description);
        join_by_unresolved_names(&mut own);
        mark_dimensions_of_other_groups(&mut own);
        all.append(&mut own);
    }
    mark_custom_policies(&mut all);
    let (mut zones, mut pools) = (Zones::new(), BTreeMap::new());
    for Evaluated { address, type_name, properties, .. } in &all {
        match type_name.as_str() {
            SUBNET => zones.extend(scalar(&properties["AvailabilityZone"]).map(|zone| (address.clone(), zone))),
            WARM_POOL => {
                pools.extend(scalar(&properties["AutoScalingGroupName"]).map(|group| (group, properties.clone())))
            }
            _ if asks_for_spot(properties) => {
                let name = scalar(&properties["LaunchTemplateName"]).or(scalar(&properties["LaunchConfigurationName"]));
                description.spot_sources.extend(name.into_iter().chain([address.clone()]));
            }
            _ => {}
        }
    }
    let translated = all.into_iter().filter_map(|it| Some((it.file, translate(kind(&it.type_name)?, it, &pools))));
    (translated.collect(), zones)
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
            || [LAUNCH_CONFIGURATION, LAUNCH_TEMPLATE, SUBNET, WARM_POOL].contains(&type_name);
        match switch {
            Some((owner, switched)) if kind(type_name).is_some() => {
                let condition = scalar(&switched["Condition"]).unwrap_or_default();
                let name = deployment.within(stack).text(&declared["Properties"]["AutoScalingGroupName"]).ok();
                let parameters = parameters_behind(&deployment[owner].template, &condition);
                description.switched_off.push(SwitchedOff { is_group: type_name == GROUP, address, name, condition, parameters });
            }
            Some(_) => {}
            None if is_read => {
                let mut evaluator = deployment.within(stack);
                let (properties, update_policy) = (evaluator.value(&declared["Properties"]), evaluator.value(&declared["UpdatePolicy"]));
                evaluated.push(Evaluated { file, address, type_name: type_name.into(), properties, update_policy, doubt: exists.err() });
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

/// A name such as `${AWS::StackName}-web` is unresolved, but wherever it is written it names the same resource.
fn join_by_unresolved_names(resources: &mut [Evaluated<'_>]) {
    let mut addresses = BTreeMap::new();
    for resource in &*resources {
        let named = NAMED.iter().find(|(type_name, ..)| *type_name == resource.type_name);
        if let Some((_, property, member)) = named
            && let Err(name) = text_of(&resource.properties[property])
            && !resource.properties[property].is_null()
        {
            let address = addresses.entry((*member, name.outline().to_owned()));
            address.and_modify(|only| *only = None).or_insert_with(|| Some(resource.address.clone()));
        }
    }
    for resource in resources {
        let own =
            NAMED.iter().find(|(type_name, ..)| *type_name == resource.type_name).map(|(_, property, _)| *property);
        let others =
            resource.properties.as_object_mut().into_iter().flatten().filter(|(key, _)| Some(key.as_str()) != own);
        others.for_each(|(key, value)| replace_names(key, value, &addresses));
        replace_names("", &mut resource.update_policy, &addresses);
    }
}

fn replace_names(member: &str, value: &mut Value, addresses: &BTreeMap<(&str, String), Option<String>>) {
    match (Open::of(value), value) {
        (Some(name), value) => {
            if let Some(Some(address)) = addresses.get(&(member, name.outline().to_owned())) {
                *value = address.as_str().into();
            }
        }
        (_, Value::Array(items)) => items.iter_mut().for_each(|item| replace_names(member, item, addresses)),
        (_, dimension) if dimension["Name"] == GROUP_NAME => {
            replace_names(GROUP_NAME, &mut dimension["Value"], addresses)
        }
        (_, Value::Object(all)) => all.iter_mut().for_each(|(key, inner)| replace_names(key, inner, addresses)),
        _ => {}
    }
}

/// A stack that has a group refers to it. An alarm there whose group only a deployment knows watches another.
fn mark_dimensions_of_other_groups(resources: &mut [Evaluated<'_>]) {
    if resources.iter().any(|resource| resource.type_name == GROUP) {
        let dimensions =
            resources.iter_mut().filter_map(|it| it.properties.get_mut("Dimensions")?.as_array_mut()).flatten();
        for dimension in dimensions.filter(|it| it["Name"] == GROUP_NAME && why_unknown(&it["Value"]).is_some()) {
            dimension["Value"] = "(another group)".into();
        }
    }
}

/// A termination policy that refers to a function, or is built to look like a function's ARN, is a custom one.
fn mark_custom_policies(all: &mut [Evaluated<'_>]) {
    let functions = all.iter().filter(|resource| FUNCTIONS.contains(&resource.type_name.as_str()));
    let functions: BTreeSet<_> = functions.map(|function| function.address.clone()).collect();
    let is_function = |policy: &Value| match text_of(policy) {
        // A version or an alias may follow, and the function's name may stand inside an ARN.
        Ok(text) => text.split(':').any(|part| functions.contains(part)),
        Err(open) => open.mentions(":lambda:"),
    };
    let lists = all.iter_mut().filter_map(|it| it.properties.get_mut("TerminationPolicies")?.as_array_mut());
    lists.flatten().filter(|policy| is_function(policy)).for_each(|policy| *policy = "Custom".into());
}

fn asks_for_spot(properties: &Value) -> bool {
    let market = properties["LaunchTemplateData"]["InstanceMarketOptions"]["MarketType"].as_str();
    market.is_some_and(|market| market.eq_ignore_ascii_case("spot"))
        || scalar(&properties["SpotPrice"]).is_some_and(|price| !price.is_empty())
}

/// Renames the few properties that the API has otherwise. `pools` has the warm pools by their groups.
fn translate(kind: Kind, evaluated: Evaluated<'_>, pools: &BTreeMap<String, Value>) -> Resource {
    let Evaluated { address, properties, update_policy: policy, doubt, .. } = evaluated;
    let mut resource = Resource::new(kind, &address, properties);
    if let Some(Open { why, .. }) = doubt {
        resource.notes.add(format!("{address} is assumed to exist, though its condition is unresolved: it {why}."));
    }
    match kind {
        Kind::Group => {
            resource.members["DefaultCooldown"] = resource.take("Cooldown");
            let name = scalar(&resource.members["AutoScalingGroupName"]);
            let pool = pools.get(&address).or_else(|| pools.get(&name?));
            resource.members["WarmPoolConfiguration"] = pool.cloned().into();
            update_policy(&mut resource, &policy);
        }
        Kind::TargetGroup => {
            let attributes = resource.take("TargetGroupAttributes");
            resource.members["Attributes"] = if attributes.is_null() { json!([]) } else { attributes };
        }
        Kind::ClassicBalancer => {
            resource.members["LoadBalancerAttributes"] =
                json!({ "ConnectionDraining": resource.take("ConnectionDrainingPolicy") });
        }
        _ => {}
    }
    resource
}

fn update_policy(group: &mut Resource, policy: &Value) {
    if let Some(why) = why_unknown(policy) {
        return group.notes.add(format!("The group's UpdatePolicy is unresolved: it {why}."));
    }
    for (name, settings) in members(policy).filter(|(_, settings)| !settings.is_null()) {
        match name.as_str() {
            "AutoScalingInstanceRefresh" => {
                group.members["InstanceRefresh"] = with_defaults(settings.clone(), &group.members)
            }
            // It only says whether a deployment resets the sizes.
            "AutoScalingScheduledAction" => {}
            _ => group.notes.add(format!(
                "The UpdatePolicy {} is not modelled: CloudFormation replaces instances by itself. A \
                 start-instance-refresh action is the nearest thing.",
                excerpt(name)
            )),
        }
    }
}

/// CloudFormation's refresh launches ahead and skips matching instances, unlike the API's.
fn with_defaults(mut refresh: Value, group: &Value) -> Value {
    let is_table = |value: &Value| (value.is_object() || value.is_null()) && why_unknown(value).is_none();
    if is_table(&refresh) && is_table(&refresh["Preferences"]) {
        let preferences = &mut refresh["Preferences"];
        let band = [("MinHealthyPercentage", json!(100)), ("MaxHealthyPercentage", json!(110))];
        let band = band.into_iter().filter(|_| group["InstanceMaintenancePolicy"].is_null());
        for (key, default) in band.chain([("SkipMatching", json!(true))]) {
            if preferences[key].is_null() {
                preferences[key] = default;
            }
        }
    }
    refresh
}
