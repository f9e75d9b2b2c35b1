use asgsim_scenario::{BalancerKind, Health, Origin, Span};

use crate::*;

fn sources(scenario: &Scenario) -> Vec<String> {
    let each = scenario.instances.iter().map(|instance| match &instance.origin {
        Origin::Launched(source) => source.as_ref().unwrap().to_string(),
        Origin::Attached => "attached".into(),
    });
    [scenario.group.launch_source().unwrap().to_string()].into_iter().chain(each).collect()
}

#[test]
fn every_setting_is_carried_over() {
    let outcome = imported(&[groups(json!({
        "LaunchTemplate": null, "DefaultCooldown": 90.0, "DefaultInstanceWarmup": 120, "HealthCheckType": "elb,EBS",
        "HealthCheckGracePeriod": 45, "MaxInstanceLifetime": 604_800, "CapacityRebalance": true,
        "NewInstancesProtectedFromScaleIn": true, "DeletionProtection": "prevent-all-deletion",
        "TerminationPolicies": ["OldestInstance", "Default"], "SuspendedProcesses": [{ "ProcessName": "AZRebalance" }],
        "InstanceMaintenancePolicy": { "MinHealthyPercentage": 90, "MaxHealthyPercentage": 120 },
        "AvailabilityZoneDistribution": { "CapacityDistributionStrategy": "balanced-only" },
        "InstanceLifecyclePolicy": { "RetentionTriggers": { "TerminateHookAbandon": "retain" } },
        "MixedInstancesPolicy": {
            "LaunchTemplate": {
                "LaunchTemplateSpecification": { "LaunchTemplateId": "lt-1", "Version": "$Latest" },
                "Overrides": [{ "InstanceType": "m5.large", "WeightedCapacity": "2" }],
            },
            "InstancesDistribution": { "OnDemandBaseCapacity": 1, "SpotAllocationStrategy": "capacity-optimized", "SpotMaxPrice": "0.1" },
        },
    }))]);
    let expected = r#"
        [group]
        name = "web"
        min_size = 1
        max_size = 4
        desired_capacity = 2
        launch_template = "web:$Latest"
        default_cooldown = 90
        default_instance_warmup = "2m"
        health_check_type = "ELB,EBS"
        health_check_grace_period = 45
        max_instance_lifetime = "7d"
        capacity_rebalance = true
        new_instances_protected_from_scale_in = true
        deletion_protection = "prevent-all-deletion"
        termination_policies = ["OldestInstance", "Default"]
        suspended_processes = ["AZRebalance"]
        instance_maintenance_policy = { min_healthy_percentage = 90, max_healthy_percentage = 120 }
        availability_zone_distribution.capacity_distribution_strategy = "balanced-only"
        instance_lifecycle_policy.retention_triggers.terminate_hook_abandon = "retain"
        [group.mixed_instances_policy]
        launch_template.overrides = [{ instance_type = "m5.large", weighted_capacity = 2 }]
        instances_distribution = { on_demand_base_capacity = 1, spot_allocation_strategy = "capacity-optimized" }
    "#;
    assert_eq!(outcome.scenario.group, expected.parse::<Scenario>().unwrap().group);
    assert_has(&outcome.notes, &["SpotMaxPrice"]);
    assert_has(&outcome.toml, &["max_instance_lifetime = \"7d\""]);
}

#[test]
fn unknown_values_and_members_are_passed_over_with_a_note() {
    let Outcome { scenario, notes, .. } = imported(&[groups(json!({
        "Novelty": 1, "HealthCheckType": "ELB,Tarot", "TerminationPolicies": ["Greenest", "NewestInstance"],
        "SuspendedProcesses": [{ "ProcessName": "Dream" }],
        "Instances": [
            instance("i-a", json!({ "HealthStatus": "UNHEALTHY" })),
            instance("i-b", json!({ "HealthStatus": "Meh" })),
            instance("i-c", json!({ "LifecycleState": "Floating" })),
        ],
    }))]);
    assert_has(&notes, &["Novelty", "`Greenest`", "`Dream`", "`Meh`", "`Tarot`", "`Floating`"]);
    assert_eq!(scenario.group.termination_policies[0].to_string(), "NewestInstance");
    assert!(scenario.group.health_check_type.heed_balancer());
    let health: Vec<_> = scenario.instances.iter().map(|instance| instance.health).collect();
    assert_eq!(health, [Health::Unhealthy, Health::Healthy]);
}

const FRONT: &str = "arn:aws:elasticloadbalancing:eu-west-1:1:targetgroup/front/0a1b";

fn attributes(secs: &str) -> Value {
    json!({ "Attributes": [
        { "Key": "deregistration_delay.timeout_seconds", "Value": secs },
        { "Key": "deregistration_delay.connection_termination.enabled", "Value": "true" },
    ] })
}

#[test]
fn a_balancer_that_is_not_described_is_assumed() {
    let attached = json!({ "TargetGroupARNs": [FRONT], "TrafficSources": [{ "Identifier": FRONT }] });
    let Outcome { scenario, notes, .. } = imported(&[groups(attached)]);
    assert_eq!(scenario.load_balancer.unwrap().deregistration_delay, Span::MINUTE * 5);
    assert_has(
        &notes,
        &[
            "front: type application with default health checks and a deregistration delay of 5m",
            "describe-target-group-attributes",
        ],
    );
}

#[test]
fn a_target_group_gives_its_type_checks_and_delay() {
    let described =
        json!({ "TargetGroups": [{ "TargetGroupArn": FRONT, "Protocol": "TCP", "UnhealthyThresholdCount": 4 }] });
    let scenario = imported(&[groups(json!({ "TargetGroupARNs": [FRONT] })), described, attributes("3600")]).scenario;
    let balancer = scenario.load_balancer.unwrap();
    assert_eq!((balancer.kind, balancer.unhealthy_threshold), (BalancerKind::Network, 4));
    assert_eq!((balancer.deregistration_delay, balancer.connection_termination), (Span::HOUR, true));
    assert_eq!(scenario.duration, Some(Span::MINUTE * 70));
}

#[test]
fn the_slowest_of_several_balancers_stands_for_all() {
    let attached = groups(json!({ "LoadBalancerNames": ["old"], "TargetGroupARNs": [FRONT] }));
    for (is_on, kind, secs) in [(true, BalancerKind::Classic, 90), (false, BalancerKind::Application, 60)] {
        let classic =
            json!({ "LoadBalancerAttributes": { "ConnectionDraining": { "Enabled": is_on, "Timeout": 90 } } });
        let Outcome { scenario, notes, .. } = imported(&[attached.clone(), classic, attributes("60")]);
        let balancer = scenario.load_balancer.unwrap();
        assert_eq!((balancer.kind, balancer.deregistration_delay.as_secs()), (kind, secs));
        assert_has(&notes, &["(attached: front, old)"]);
    }
}

#[test]
fn a_template_matches_by_id_or_by_name() {
    let named = |current: Value, used: Value| {
        let instances = [instance("i-a", json!({ "LaunchTemplate": with(used, json!({ "Version": "1" })) }))];
        sources(&imported(&[groups(json!({ "LaunchTemplate": current, "Instances": instances }))]).scenario)
    };
    let (id, name) = (json!({ "LaunchTemplateId": "lt-1" }), json!({ "LaunchTemplateName": "web" }));
    let both = with(id.clone(), name.clone());
    for (current, used) in [(&id, &both), (&both, &id), (&name, &both), (&both, &name), (&id, &name), (&name, &id)] {
        assert_eq!(named(current.clone(), used.clone()), ["web:$Default", "web:1"], "{current} {used}");
    }
    let namesake = with(name, json!({ "LaunchTemplateId": "lt-0" }));
    assert_eq!(named(both, namesake), ["web:$Default", "lt-0:1"]);
}

#[test]
fn an_instance_with_no_source_is_outdated_where_configurations_are_used_and_else_attached() {
    let bare = json!({ "Instances": [instance("i-a", json!({ "LaunchTemplate": null }))] });
    let on_template = imported(&[groups(bare.clone())]);
    assert_eq!(sources(&on_template.scenario), ["web:2", "attached"]);
    assert_has(&on_template.notes, &["for i-a. Each is taken as attached"]);
    let on_configuration =
        imported(&[groups(with(bare, json!({ "LaunchTemplate": null, "LaunchConfigurationName": "lc" })))]);
    assert_eq!(sources(&on_configuration.scenario), ["lc", "(deleted)"]);
}

#[test]
fn an_unknown_protocol_is_not_taken_for_a_network_one() {
    let described = json!({ "TargetGroups": [{ "TargetGroupArn": FRONT, "Protocol": "HTPS" }] });
    let Outcome { scenario, notes, .. } = imported(&[groups(json!({ "TargetGroupARNs": [FRONT] })), described]);
    assert_eq!(scenario.load_balancer.unwrap().kind, BalancerKind::Application);
    assert_has(&notes, &["`HTPS`"]);
}
