//! The structures of the API's answers, with the member names of its service model.

use asgsim_engine::event::RolloutStatus;
use asgsim_engine::{GroupView, InstanceView, RefreshView};
use asgsim_scenario::{
    Group, Hook, LaunchSource, LaunchTemplate, MixedInstancesPolicy, Name, Provider, State, Tag, Version, WarmPool,
};
use serde_json::{Value, json};

use crate::server::account::{Account, IMAGE, transition_name};
use crate::server::activities::Activity;
use crate::server::dates::to_millisecond;
use crate::server::journal::Refresh;

pub fn group(account: &Account, view: &GroupView, with_instances: bool) -> Value {
    let group = &view.settings;
    let suspended = |process| json!({ "ProcessName": process, "SuspensionReason": "Suspended" });
    let (pooled, members): (Vec<_>, Vec<_>) = view.instances.iter().partition(|it| is_of_pool(it));
    let pool = group.warm_pool_configuration.as_ref();
    let instances = with_instances.then(|| members.into_iter().map(|it| instance(it, group)).collect::<Vec<_>>());
    let mixed = group.mixed_instances_policy.as_ref();
    let maintenance = group.instance_maintenance_policy.filter(|policy| policy.min_healthy_percentage >= 0);
    json!({
        "AutoScalingGroupName": account.group,
        "AutoScalingGroupARN": account.group_arn(),
        "LaunchConfigurationName": group.launch_configuration,
        "LaunchTemplate": group.launch_template.as_ref().filter(|_| mixed.is_none()).map(template),
        "MixedInstancesPolicy": mixed.map(|policy| mixed_policy(policy, group)),
        "MinSize": group.min_size,
        "MaxSize": group.max_size,
        "DesiredCapacity": group.desired_capacity,
        "DefaultCooldown": group.default_cooldown.as_secs(),
        "AvailabilityZones": group.availability_zones,
        "LoadBalancerNames": Vec::from_iter(account.classic_balancer()),
        "TargetGroupARNs": Vec::from_iter(account.target_group_arn()),
        "HealthCheckType": group.health_check_type,
        "HealthCheckGracePeriod": group.health_check_grace_period.as_secs(),
        "Instances": instances,
        "CreatedTime": to_millisecond(account.created),
        "SuspendedProcesses": group.suspended_processes.iter().map(suspended).collect::<Vec<_>>(),
        "EnabledMetrics": [],
        "Status": view.deleted.then_some("Delete in progress"),
        "Tags": Vec::from_iter(group.tags.0.iter().map(|it| tag(account, it))),
        "TerminationPolicies": group.termination_policies,
        "NewInstancesProtectedFromScaleIn": group.new_instances_protected_from_scale_in,
        "MaxInstanceLifetime": Some(group.max_instance_lifetime.as_secs()).filter(|secs| *secs > 0),
        "WarmPoolConfiguration": pool.map(warm_pool),
        "WarmPoolSize": pool.map(|_| pooled.len()),
        "CapacityRebalance": group.capacity_rebalance,
        "DefaultInstanceWarmup": group.default_instance_warmup.0.map(|warmup| warmup.as_secs()),
        "InstanceMaintenancePolicy": maintenance.map(|it| band(it.min_healthy_percentage, it.max_healthy_percentage)),
        "DeletionProtection": group.deletion_protection,
        "AvailabilityZoneDistribution": {
            "CapacityDistributionStrategy": group.availability_zone_distribution.capacity_distribution_strategy,
        },
        "InstanceLifecyclePolicy": {
            "RetentionTriggers": {
                "TerminateHookAbandon": group.instance_lifecycle_policy.retention_triggers.terminate_hook_abandon,
            },
        },
    })
}

pub fn tag(account: &Account, tag: &Tag) -> Value {
    json!({
        "ResourceId": account.group,
        "ResourceType": "auto-scaling-group",
        "Key": tag.key,
        "Value": tag.value,
        "PropagateAtLaunch": tag.propagate_at_launch,
    })
}

pub fn launch_configuration(account: &Account, name: &Name) -> Value {
    json!({
        "LaunchConfigurationName": name,
        "ImageId": IMAGE,
        "InstanceType": account.instance_type,
        "CreatedTime": to_millisecond(account.created),
    })
}

/// Whether AWS lists an instance with the warm pool, as it does all whose state begins with `Warmed:`.
pub fn is_of_pool(instance: &InstanceView) -> bool {
    instance.state.is_pooled() || instance.state.is_returning() || instance.state == State::ReturningRetained
}

pub fn warm_pool(pool: &WarmPool) -> Value {
    json!({
        "MaxGroupPreparedCapacity": pool.stated_capacity(),
        "MinSize": pool.min_size,
        "PoolState": pool.pool_state,
        "InstanceReusePolicy": { "ReuseOnScaleIn": pool.instance_reuse_policy.reuse_on_scale_in },
    })
}

fn band<T: serde::Serialize>(min: T, max: T) -> Value {
    json!({ "MinHealthyPercentage": min, "MaxHealthyPercentage": max })
}

/// Cluster Autoscaler asks for a template by name, so one that is known only by its id has that as its name too.
fn template(template: &LaunchTemplate) -> Value {
    let id = Some(&template.name).filter(|name| name.as_str().starts_with("lt-"));
    let version = match template.version {
        Version::Number(number) => number.to_string(),
        Version::Latest => "$Latest".into(),
        Version::Default => "$Default".into(),
    };
    json!({ "LaunchTemplateId": id, "LaunchTemplateName": template.name, "Version": version })
}

fn mixed_policy(policy: &MixedInstancesPolicy, group: &Group) -> Value {
    let (split, types) = (&policy.instances_distribution, policy.launch_template.overrides.iter());
    let types = types.map(|it| json!({ "InstanceType": it.instance_type, "WeightedCapacity": it.weighted_capacity }));
    json!({
        "LaunchTemplate": {
            "LaunchTemplateSpecification": group.launch_template.as_ref().map(template),
            "Overrides": types.collect::<Vec<_>>(),
        },
        "InstancesDistribution": {
            "OnDemandAllocationStrategy": split.on_demand_allocation_strategy,
            "OnDemandBaseCapacity": split.on_demand_base_capacity,
            "OnDemandPercentageAboveBaseCapacity": split.on_demand_percentage_above_base_capacity,
            "SpotAllocationStrategy": split.spot_allocation_strategy,
            "SpotInstancePools": split.spot_instance_pools,
        },
    })
}

pub fn instance(instance: &InstanceView, group: &Group) -> Value {
    let is_weighted = instance.weight != 1 || group.weight_of(instance.instance_type.as_ref()).is_some();
    let mut shape = json!({
        "InstanceId": instance.id,
        "InstanceType": instance.instance_type,
        "AvailabilityZone": instance.zone,
        "LifecycleState": instance.state,
        "HealthStatus": instance.health,
        "ProtectedFromScaleIn": instance.protected,
        "WeightedCapacity": is_weighted.then_some(instance.weight),
    });
    match &instance.launched_from {
        Some(LaunchSource::Template(source)) => shape["LaunchTemplate"] = template(source),
        Some(LaunchSource::Configuration(name)) => shape["LaunchConfigurationName"] = json!(name),
        None => {}
    }
    shape
}

/// An instance by itself. Here AWS writes its health in capitals.
pub fn instance_details(view: &InstanceView, group: &Group) -> Value {
    let mut shape = instance(view, group);
    shape["AutoScalingGroupName"] = json!(group.name);
    shape["HealthStatus"] = view.health.as_str().to_uppercase().into();
    shape
}

pub fn hook(account: &Account, hook: &Hook) -> Value {
    json!({
        "LifecycleHookName": hook.name,
        "AutoScalingGroupName": account.group,
        "LifecycleTransition": transition_name(hook.transition),
        "NotificationTargetARN": hook.notification_target_arn,
        "RoleARN": hook.role_arn,
        "NotificationMetadata": hook.notification_metadata,
        "HeartbeatTimeout": hook.heartbeat_timeout.as_secs(),
        "GlobalTimeout": Provider::Aws.rules().global_timeout(hook.heartbeat_timeout).as_secs(),
        "DefaultResult": hook.default_result,
    })
}

pub fn activity(account: &Account, activity: &Activity, group_is_gone: bool) -> Value {
    json!({
        "ActivityId": activity.id(account),
        "AutoScalingGroupName": account.group,
        "Description": activity.description(),
        "Cause": activity.cause,
        "StartTime": to_millisecond(activity.start_time),
        "EndTime": activity.end_time.map(to_millisecond),
        "StatusCode": activity.status,
        "StatusMessage": activity.message.as_ref().map(|message| format!("{message:.255}")),
        "Progress": activity.status.progress(),
        "Details": activity.details().to_string(),
        "AutoScalingGroupState": if group_is_gone { "Deleted" } else { "InService" },
        "AutoScalingGroupARN": account.group_arn(),
    })
}

pub fn refresh(account: &Account, refresh: &Refresh, under_way: Option<RefreshView>) -> Value {
    let (last, progress) = (refresh.last, under_way.filter(|_| refresh.end_time.is_none()));
    let is_whole = last.to == RolloutStatus::Successful && last.percentage_complete == 100;
    json!({
        "InstanceRefreshId": refresh.id(account),
        "AutoScalingGroupName": account.group,
        "Status": last.to,
        "StatusReason": last.reason,
        "StartTime": to_millisecond(refresh.start_time),
        "EndTime": refresh.end_time.map(to_millisecond),
        "PercentageComplete": progress.map_or(last.percentage_complete, |it| it.percentage_complete),
        "InstancesToUpdate": progress.map(|it| it.left).or(is_whole.then_some(0)),
        "Preferences": band(last.min_healthy_percentage, last.max_healthy_percentage),
    })
}
