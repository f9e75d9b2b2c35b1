//! Gives the AWS provider's ECS resources the names that CloudFormation has for them.

use serde_json::{Value, json};

use super::plan::Instance;
use crate::declared::Resource;
use crate::ecs::Part;
use crate::ecs::agent::{Agent, UserData};
use crate::json::{members, unknown};

pub(super) fn part(type_name: &str) -> Option<Part> {
    Some(match type_name {
        "aws_ecs_service" => Part::Service,
        "aws_ecs_task_definition" => Part::TaskDefinition,
        "aws_ecs_capacity_provider" => Part::CapacityProvider,
        "aws_ecs_cluster" => Part::Cluster,
        "aws_ecs_cluster_capacity_providers" => Part::Associations,
        "aws_appautoscaling_target" => Part::ScalableTarget,
        _ => return None,
    })
}

/// `name` is the resource's argument of that name.
pub(super) fn translate(part: Part, name: Value, resource: &mut Resource) {
    // Beside an entry that has an unknown value, the provider adds a blank one to a set.
    for key in ["CapacityProviderStrategy", "DefaultCapacityProviderStrategy", "LoadBalancers"] {
        let is_blank = |entry: &Value| members(entry).all(|(_, value)| value == 0);
        let list = resource.members.get_mut(key).and_then(Value::as_array_mut);
        list.into_iter().for_each(|list| list.retain(|entry| !is_blank(entry)));
    }
    match part {
        Part::Service => {
            resource.members["ServiceName"] = name;
            resource.members["DeploymentConfiguration"] = json!({
                "MinimumHealthyPercent": resource.take("DeploymentMinimumHealthyPercent"),
                "MaximumPercent": resource.take("DeploymentMaximumPercent"),
            });
            if resource.members["DesiredCount"].is_null() {
                resource.members["DesiredCount"] = 0.into();
            }
        }
        Part::TaskDefinition => {
            if let Some(text) = resource.members["ContainerDefinitions"].as_str() {
                let containers = serde_json::from_str(text).unwrap_or_else(|_| unknown("is not valid JSON"));
                resource.members["ContainerDefinitions"] = containers;
            }
        }
        Part::CapacityProvider => resource.members["Name"] = name,
        Part::Cluster => resource.members["ClusterName"] = name,
        Part::Associations => resource.members["Cluster"] = resource.take("ClusterName"),
        Part::ScalableTarget => {}
    }
}

/// The user data of a launch template or configuration.
pub(super) fn user_data(instance: &Instance<'_>) -> Option<UserData> {
    let (encoded, plain) = match instance.block.type_name {
        "aws_launch_template" => ("user_data", None),
        "aws_launch_configuration" => ("user_data_base64", Some("user_data")),
        _ => return None,
    };
    let is_set =
        |key: &str| instance.unknown()[key] == true || instance.values[key].as_str().is_some_and(|it| !it.is_empty());
    // Most versions of the provider keep only a hash of a configuration's plain text.
    let is_hash = |text: &&str| text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let agent = match plain.filter(|key| is_set(key)) {
        Some(key) => instance.shown(key).filter(|text| !is_hash(text)).map(Agent::from_text),
        None if is_set(encoded) => instance.shown(encoded).and_then(Agent::from_base64),
        None => Some(Agent::default()),
    };
    Some(UserData { names: instance.names().collect(), version: None, agent })
}
