//! Works out what a name refers to where only a deployment knows its whole text.

use std::collections::{BTreeMap, BTreeSet};

use asgsim_scenario::TerminationPolicy;
use serde_json::Value;

use super::resources::{
    ALARM, CAPACITY_PROVIDER, CLASSIC_BALANCER, ECS_CLUSTER, Evaluated, FUNCTIONS, GROUP, LAUNCH_CONFIGURATION,
    LAUNCH_TEMPLATE,
};
use super::unresolved::{Unresolved, text_of};
use crate::json::why_unknown;

const GROUP_NAME: &str = "AutoScalingGroupName";

/// The types that can be referred to by name: the property that names one, and the member that refers to it.
const NAMED: &[(&str, &str, &str)] = &[
    (GROUP, GROUP_NAME, GROUP_NAME),
    (GROUP, GROUP_NAME, "AutoScalingGroupArn"),
    (CAPACITY_PROVIDER, "Name", "CapacityProvider"),
    (CAPACITY_PROVIDER, "Name", "CapacityProviders"),
    (ECS_CLUSTER, "ClusterName", "Cluster"),
    (ALARM, "AlarmName", "Alarms"),
    (CLASSIC_BALANCER, "LoadBalancerName", "LoadBalancerNames"),
    (LAUNCH_CONFIGURATION, "LaunchConfigurationName", "LaunchConfigurationName"),
    (LAUNCH_TEMPLATE, "LaunchTemplateName", "LaunchTemplateName"),
];

/// A name such as `${AWS::StackName}-web` is unresolved, but wherever it is written it names the same resource.
pub(super) fn join_by_unresolved_names(resources: &mut [Evaluated<'_>]) {
    let mut addresses = BTreeMap::new();
    for resource in &*resources {
        for (_, property, member) in NAMED.iter().filter(|(type_name, ..)| *type_name == resource.type_name) {
            if let Err(name) = text_of(&resource.properties[property])
                && !resource.properties[property].is_null()
            {
                let address = addresses.entry((*member, name.outline().to_owned()));
                address.and_modify(|only| *only = None).or_insert_with(|| Some(resource.address.clone()));
            }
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
    match (Unresolved::of(value), value) {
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

/// An alarm on a group in the same stack would use `Ref`. So an alarm whose group name is unresolved is taken to watch
/// some other group.
pub(super) fn mark_dimensions_of_other_groups(resources: &mut [Evaluated<'_>]) {
    if resources.iter().any(|resource| resource.type_name == GROUP) {
        let dimensions =
            resources.iter_mut().filter_map(|it| it.properties.get_mut("Dimensions")?.as_array_mut()).flatten();
        for dimension in dimensions.filter(|it| it["Name"] == GROUP_NAME && why_unknown(&it["Value"]).is_some()) {
            dimension["Value"] = "(another group)".into();
        }
    }
}

/// A termination policy that refers to a function, or is built to look like a function's ARN, is a custom one.
pub(super) fn mark_custom_policies(all: &mut [Evaluated<'_>]) {
    let functions = all.iter().filter(|resource| FUNCTIONS.contains(&resource.type_name.as_str()));
    let functions: BTreeSet<_> = functions.map(|function| function.address.clone()).collect();
    let is_function = |policy: &Value| match text_of(policy) {
        // A version or an alias may follow, and the function's name may stand inside an ARN.
        Ok(text) => text.split(':').any(|part| functions.contains(part)),
        Err(unresolved) => unresolved.mentions(":lambda:"),
    };
    let lists = all.iter_mut().filter_map(|it| it.properties.get_mut("TerminationPolicies")?.as_array_mut());
    lists
        .flatten()
        .filter(|policy| is_function(policy))
        .for_each(|policy| *policy = TerminationPolicy::Custom.as_str().into());
}
