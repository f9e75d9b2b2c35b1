//! Puts an evaluated resource in the terms of AWS's API.

use serde_json::json;

use super::resources::Evaluated;
use super::unresolved::Unresolved;
use super::update_policy;
use crate::Error;
use crate::declared::{Kind, Resource};
use crate::ecs::Part;
use crate::ecs::provider::BEFORE_GROUP_NAME;

/// Renames the few properties that the API has otherwise.
pub(super) fn translate(kind: Kind, evaluated: Evaluated<'_>) -> Result<Resource, Error> {
    let Evaluated { file, address, properties, update_policy, creation_policy, unresolved_condition, .. } = evaluated;
    let mut resource = Resource::new(kind, &address, properties);
    if let Some(Unresolved { why, .. }) = unresolved_condition {
        resource.notes.add(format!("{address} is assumed to exist, though its condition is unresolved: it {why}."));
    }
    match kind {
        Kind::Group => {
            resource.members["DefaultCooldown"] = resource.take("Cooldown");
            update_policy::apply(&mut resource, file, update_policy, creation_policy)?;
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
    Ok(resource)
}

/// An ARN or id whose start is unresolved still names its resource, if the known end has the `mark` before the name.
fn keep_known_end(resource: &mut Resource, path: &str, mark: &str) {
    if let Some(value) = resource.members.pointer_mut(path)
        && let Some(unresolved) = Unresolved::of(value).filter(|it| it.ends().1.contains(mark))
    {
        *value = unresolved.ends().1.into();
    }
}
