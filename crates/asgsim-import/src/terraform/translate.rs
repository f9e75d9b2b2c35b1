//! Puts the AWS provider's arguments in the terms of the API, and applies the defaults that differ from the API's.

use heck::ToPascalCase;
use serde_json::{Map, Value, json};

use super::link::identity;
use super::plan::Instance;
use crate::declared::{Kind, Resource};
use crate::json::{members, scalar, why_unknown};

/// Arguments whose API name is not their own in PascalCase. An entry with a block applies only inside that block.
const RENAMED: &[(&str, &str, &str)] = &[
    ("", "autoscaling_group_name", "AutoScalingGroupName"),
    ("", "autoscaling_groups", "AutoScalingGroups"),
    ("", "force_update_version", "ForceUpdateEnabled"),
    ("", "initial_lifecycle_hook", "LifecycleHookSpecificationList"),
    ("", "launch_configuration", "LaunchConfigurationName"),
    ("", "load_balancer", "LoadBalancers"),
    ("", "load_balancers", "LoadBalancerNames"),
    ("", "metric_dimension", "Dimensions"),
    ("", "metric_query", "Metrics"),
    ("", "metric_specification", "MetricSpecifications"),
    ("", "node_group_name", "NodegroupName"),
    ("", "notification_target_arn", "NotificationTargetARN"),
    ("", "ok_actions", "OKActions"),
    ("", "ordered_placement_strategy", "PlacementStrategies"),
    ("", "override", "Overrides"),
    ("", "protect_from_scale_in", "NewInstancesProtectedFromScaleIn"),
    ("", "role_arn", "RoleARN"),
    ("", "step_adjustment", "StepAdjustments"),
    ("", "subnet_ids", "Subnets"),
    ("", "tag", "Tags"),
    ("", "target_group_arns", "TargetGroupARNs"),
    ("", "traffic_source", "TrafficSources"),
    ("", "vpc_zone_identifier", "VPCZoneIdentifier"),
    ("", "warm_pool", "WarmPoolConfiguration"),
    ("initial_lifecycle_hook", "name", "LifecycleHookName"),
    ("launch_template", "id", "LaunchTemplateId"),
    ("launch_template", "name", "LaunchTemplateName"),
    ("load_balancer", "elb_name", "LoadBalancerName"),
    ("metric_query", "metric", "MetricStat"),
];

/// Blocks that may be repeated. Terraform writes every other block as a list of one.
const REPEATED: &[&str] = &[
    "capacity_provider_strategy",
    "default_capacity_provider_strategy",
    "initial_lifecycle_hook",
    "load_balancer",
    "metric_dimension",
    "metric_query",
    "metric_specification",
    "ordered_placement_strategy",
    "override",
    "placement_constraints",
    "step_adjustment",
    "tag",
    "traffic_source",
    "vpc_lattice_configurations",
];

/// Arguments that have no bearing on the lifecycle, or steer Terraform itself and count only as it replaces a group.
const IGNORED_MEMBERS: &[&str] = &[
    "Arn",
    "ForceDelete",
    "ForceDeleteWarmPool",
    "Id",
    "IgnoreFailedScalingActivities",
    "MetricsGranularity",
    "MinElbCapacity",
    "NamePrefix",
    "Region",
    "ServiceLinkedRoleArn",
    "TagsAll",
    "Timeouts",
    "WaitForCapacityTimeout",
    "WaitForElbCapacity",
];

/// The provider's defaults that differ from the API's, by the way to each. A plan shows them where nothing is set.
const DEFAULTS: &[(&str, &str)] = &[
    ("/HealthCheckGracePeriod", "300"),
    ("/InstanceRefresh/Preferences/MinHealthyPercentage", "90"),
    ("/InstanceRefresh/Preferences/MaxHealthyPercentage", "100"),
    ("/InstanceRefresh/Preferences/ScaleInProtectedInstances", "Ignore"),
    ("/InstanceRefresh/Preferences/StandbyInstances", "Ignore"),
];

/// The `arguments` of an `instance` as a resource.
pub(super) fn resource(kind: Kind, instance: &Instance<'_>, arguments: &Value) -> Resource {
    let (id, mut resource) = (identity(instance), Resource::new(kind, &instance.address, in_api_terms("", arguments)));
    IGNORED_MEMBERS.iter().for_each(|key| drop(resource.take(key)));
    let name = resource.take("Name");
    match kind {
        Kind::Group => {
            resource.members["AutoScalingGroupName"] = name;
            group(&mut resource);
        }
        Kind::NodeGroup | Kind::WarmPool => {}
        Kind::Ecs(part) => super::ecs::translate(part, name, &mut resource),
        Kind::Hook => resource.members["LifecycleHookName"] = name,
        Kind::Policy => {
            (resource.members["PolicyName"], resource.members["PolicyARN"]) = (name, id.into());
            let is_simple = resource.members["PolicyType"].as_str().is_none_or(|kind| kind == "SimpleScaling");
            let key = if is_simple { "cooldown" } else { "estimated_instance_warmup" };
            if arguments[key].is_null() && scalar(&instance.values[key]).is_some() && instance.change.is_null() {
                let address = &instance.address;
                let note = format!("{address} has {key} = 0, as a state has when it is not set; the group's applies.");
                resource.notes.add(note);
            }
        }
        Kind::Alarm => {
            let dimensions = &arguments["dimensions"];
            if why_unknown(dimensions).is_none() {
                resource.members["Dimensions"] =
                    members(dimensions).map(|(name, value)| json!({ "Name": name, "Value": value })).collect();
            }
        }
        Kind::Schedule => schedule(&mut resource),
        Kind::TargetGroup => resource.members = target_group(&id, &resource.members),
        Kind::ClassicBalancer => {
            let (enabled, timeout) = (resource.take("ConnectionDraining"), resource.take("ConnectionDrainingTimeout"));
            let draining = json!({ "Enabled": enabled, "Timeout": timeout });
            resource.members["LoadBalancerName"] = id.into();
            resource.members["LoadBalancerAttributes"] = json!({ "ConnectionDraining": draining });
        }
        Kind::Attachment => {
            resource.members["LoadBalancerNames"] = json!([resource.take("Elb")]);
            resource.members["TargetGroupARNs"] =
                json!([resource.take("LbTargetGroupArn"), resource.take("AlbTargetGroupArn")]);
        }
    }
    resource
}

pub(super) fn in_api_terms(block: &str, value: &Value) -> Value {
    match value {
        _ if why_unknown(value).is_some() => value.clone(),
        Value::Array(items) => match items.as_slice() {
            [only] if only.is_object() && why_unknown(only).is_none() && !REPEATED.contains(&block) => {
                in_api_terms(block, only)
            }
            _ => items.iter().map(|item| in_api_terms(block, item)).collect(),
        },
        Value::Object(all) => {
            let each = all.iter().filter(|(key, value)| !is_unset(block, key, value)).map(|(key, value)| {
                let renamed =
                    RENAMED.iter().find(|(within, from, _)| from == key && (within.is_empty() || *within == block));
                (renamed.map_or_else(|| key.to_pascal_case(), |(.., to)| (*to).into()), in_api_terms(key, value))
            });
            each.collect::<Map<_, _>>().into()
        }
        _ => value.clone(),
    }
}

/// Whether the provider sends nothing for a value that a plan or state shows.
fn is_unset(block: &str, key: &str, value: &Value) -> bool {
    match (block, key) {
        _ if value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty) => true,
        (_, "heartbeat_timeout" | "max_healthy_percentage") => value == 0,
        // It stands for the one of a template's id and name that the provider will fill in.
        ("launch_template", "id" | "name") | (_, "launch_template_id" | "launch_template_name") => value == "unknown",
        _ => false,
    }
}

fn group(group: &mut Resource) {
    if group.members["HealthCheckGracePeriod"].is_null() {
        group.members["HealthCheckGracePeriod"] = 300.into();
    }
    for (path, default) in DEFAULTS {
        let Some(value) = group.members.pointer_mut(path) else { continue };
        if let Some(why) = why_unknown(value) {
            let key = path[1..].replace('/', ".");
            group.notes.add_gap(format!("{key} is unresolved, and taken as Terraform's default, {default}: it {why}."));
            *value = (*default).into();
        }
    }
}

/// Terraform sends 0 for a size that is left out, and leaves out one that is -1.
fn schedule(schedule: &mut Resource) {
    for key in ["MinSize", "MaxSize", "DesiredCapacity"] {
        if schedule.members[key].is_null() {
            let address = &schedule.address;
            schedule
                .notes
                .add(format!("{address} leaves out {key}, which to Terraform means 0. To keep a size, give -1."));
            schedule.members[key] = 0.into();
        } else if scalar(&schedule.members[key]).is_some_and(|size| size == "-1") {
            schedule.take(key);
        }
    }
}

fn target_group(id: &str, members: &Value) -> Value {
    let attributes = [
        ("deregistration_delay.timeout_seconds", &members["DeregistrationDelay"]),
        ("deregistration_delay.connection_termination.enabled", &members["ConnectionTermination"]),
        ("load_balancing.algorithm.type", &members["LoadBalancingAlgorithmType"]),
        ("slow_start.duration_seconds", &members["SlowStart"]),
        ("stickiness.enabled", &members["Stickiness"]["Enabled"]),
    ];
    let check = &members["HealthCheck"];
    json!({
        "TargetGroupArn": id,
        "Protocol": members["Protocol"],
        "HealthCheckIntervalSeconds": check["Interval"],
        "UnhealthyThresholdCount": check["UnhealthyThreshold"],
        "HealthyThresholdCount": check["HealthyThreshold"],
        "Attributes": attributes.map(|(key, value)| json!({ "Key": key, "Value": value })),
    })
}
