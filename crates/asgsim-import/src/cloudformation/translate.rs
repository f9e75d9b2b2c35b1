//! Puts an evaluated resource in the terms of AWS's API.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::resources::Evaluated;
use super::unresolved::Unresolved;
use crate::declared::{Kind, Resource};
use crate::ecs::Part;
use crate::ecs::provider::BEFORE_GROUP_NAME;
use crate::json::{members, scalar, why_unknown};
use crate::notes::excerpt;

/// Renames the few properties that the API has otherwise. `pools` has the warm pools by their groups.
pub(super) fn translate(kind: Kind, evaluated: Evaluated<'_>, pools: &BTreeMap<String, Value>) -> Resource {
    let Evaluated { address, properties, update_policy: policy, unresolved_condition, .. } = evaluated;
    let mut resource = Resource::new(kind, &address, properties);
    if let Some(Unresolved { why, .. }) = unresolved_condition {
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
        Kind::Ecs(Part::CapacityProvider) => {
            keep_known_end(&mut resource, "/AutoScalingGroupProvider/AutoScalingGroupArn", BEFORE_GROUP_NAME);
        }
        Kind::Ecs(Part::ScalableTarget) => keep_known_end(&mut resource, "/ResourceId", "/"),
        _ => {}
    }
    resource
}

/// An ARN or id whose start is unresolved still names its resource, if the known end has the `mark` before the name.
fn keep_known_end(resource: &mut Resource, path: &str, mark: &str) {
    if let Some(value) = resource.members.pointer_mut(path)
        && let Some(unresolved) = Unresolved::of(value).filter(|it| it.ends().1.contains(mark))
    {
        *value = unresolved.ends().1.into();
    }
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
