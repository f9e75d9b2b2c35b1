use asgsim_scenario::Switch;

use super::*;

fn managed_policy() -> Value {
    let dimensions =
        json!([{ "Name": "CapacityProviderName", "Value": "hosts" }, { "Name": "ClusterName", "Value": "shop" }]);
    let metric = json!({ "MetricName": "CapacityProviderReservation", "Namespace": "AWS/ECS/ManagedScaling", "Dimensions": dimensions });
    json!({ "ScalingPolicies": [{
        "AutoScalingGroupName": "web", "PolicyName": "ECSManagedAutoScalingPolicy-1b2c", "EstimatedInstanceWarmup": 60,
        "PolicyType": "TargetTrackingScaling", "Alarms": [{ "AlarmName": "TargetTracking-web-AlarmHigh" }],
        "TargetTrackingConfiguration": { "TargetValue": 80.0, "CustomizedMetricSpecification": metric },
    }] })
}

fn managed_hook(timeout: u32) -> Value {
    hook("web", CapacityProvider::HOOK, "TERMINATING", timeout)
}

fn protected() -> Value {
    groups(json!({ "NewInstancesProtectedFromScaleIn": true }))
}

fn managing(status: &str) -> Value {
    let scaling = json!({ "status": status, "targetCapacity": 90, "maximumScalingStepSize": 5 });
    provider("hosts", "web", json!({ "managedTerminationProtection": "ENABLED", "managedScaling": scaling }))
}

#[test]
fn what_ecs_put_on_the_group_is_imported_once() {
    let outcome = imported(&[protected(), managing("ENABLED"), managed_policy(), managed_hook(3600)]);
    let scaling = outcome.ecs().managed_scaling().unwrap();
    assert_eq!((scaling.target_capacity, scaling.maximum_scaling_step_size), (90, 5));
    assert!(outcome.ecs().manages_protection());
    assert!(outcome.scenario.scaling_policies.is_empty() && !outcome.toml.contains("signals"));
    assert_eq!(hooks(&outcome.scenario), [(CapacityProvider::HOOK, 3600)]);
    assert!(!outcome.toml.contains("[[lifecycle_hooks]]"));
}

#[test]
fn a_changed_hook_of_ecss_is_kept_and_offered_no_handler() {
    let outcome = imported(&on_hosts(&[managed_hook(600)]));
    assert_eq!(hooks(&outcome.scenario), [(CapacityProvider::HOOK, 600)]);
    assert!(!outcome.toml.contains("handler"));
}

#[test]
fn a_provider_that_is_not_given_is_inferred_from_its_hook_and_policy() {
    let gpu = service("gpu", json!({ "capacityProviderStrategy": uses("gpus") }));
    let outcome = imported(&[protected(), managed_policy(), managed_hook(3600), service("api", json!({})), gpu]);
    let scaling = outcome.ecs().managed_scaling().unwrap();
    assert_eq!((scaling.target_capacity, scaling.instance_warmup_period.as_secs()), (80, 60));
    assert!(outcome.ecs().manages_draining() && outcome.ecs().manages_protection());
    assert_eq!(outcome.service_names(), ["api"]);
    assert_has(&outcome.toml, &["aws ecs describe-capacity-providers", "aws ecs describe-task-definition"]);
}

#[test]
fn the_tag_alone_does_not_promise_a_drain() {
    let outcome = imported(&[groups(json!({ "Tags": [{ "Key": "AmazonECSManaged", "Value": "" }] }))]);
    assert_eq!(outcome.provider().managed_draining, Switch::Disabled);
    assert_has(
        &outcome.notes,
        &["managed draining is taken as off", "describe-capacity-providers", "describe-services"],
    );
}

#[test]
fn a_provider_from_before_managed_draining_drains_only_if_its_hook_is_there() {
    let old = provider("hosts", "web", json!({ "managedDraining": null }));
    assert!(!imported(&[groups(json!({})), old.clone()]).ecs().manages_draining());
    assert!(imported(&[groups(json!({})), old, managed_hook(3600)]).ecs().manages_draining());
}

#[test]
fn protection_that_would_do_nothing_is_dropped() {
    for (group, status, lacks) in
        [(protected(), "DISABLED", "managed scaling"), (groups(json!({})), "ENABLED", "a group that")]
    {
        let outcome = imported(&[group, managing(status)]);
        assert!(!outcome.ecs().manages_protection());
        assert_has(&outcome.notes, &[&format!("does nothing without {lacks}")]);
    }
}

#[test]
fn managed_scaling_is_kept_only_if_no_weight_is_above_one() {
    let scales = |weight: &str| {
        let types = json!({ "Overrides": [{ "InstanceType": "m5.large", "WeightedCapacity": weight }] });
        let group = groups(json!({ "MixedInstancesPolicy": { "LaunchTemplate": types }, "Instances": null }));
        imported(&[group, managing("ENABLED")]).ecs().managed_scaling().is_some()
    };
    assert!(scales("1") && !scales("2"));
}

#[test]
fn another_groups_provider_and_its_services_leave_the_group_plain() {
    let outcome = imported(&[groups(json!({})), provider("hosts", "other", json!({})), service("api", json!({}))]);
    assert!(outcome.scenario.ecs.is_none());
    assert_has(&outcome.notes, &["capacity providers of other groups: other.", "other capacity providers: api."]);
}
