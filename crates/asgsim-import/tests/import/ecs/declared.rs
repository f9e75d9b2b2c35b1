use asgsim_scenario::{DeploymentConfiguration, Span};

use super::*;

const PLAN: &str = include_str!("../../terraform/ecs.plan.json");
const TEMPLATE: &str = include_str!("cluster.yaml");

#[test]
fn a_plan_joins_each_group_to_its_own_provider_and_services() {
    let apps = checked(try_import(&[PLAN], Some("apps")));
    assert_eq!(apps.service_names(), ["api", "idle", "worker"]);
    assert_eq!(apps.ecs().managed_scaling().unwrap().target_capacity, 90);
    assert!(
        apps.ecs().manages_protection() && apps.ecs().manages_draining() && apps.ecs().enable_spot_instance_draining
    );
    let (api, worker) = (apps.service("api"), apps.service("worker"));
    assert_eq!((api.desired_count, api.cpu, api.memory, api.launch_type), (Some(4), 1024, 500, None));
    assert_eq!((api.deregistration_delay, api.stop_timeout.as_secs()), (Some(Span::from_secs(45)), 50));
    assert_eq!(
        api.deployment_configuration,
        DeploymentConfiguration { minimum_healthy_percent: 50, maximum_percent: 150 }
    );
    assert_eq!((api.placement_strategy.len(), api.needs_distinct_instances()), (1, false));
    assert_eq!((worker.ready_elsewhere, worker.memory, worker.stop_timeout.as_secs()), (6, 256, 120));
    assert_eq!(apps.service("idle").desired_count, Some(0));
    assert_has(&apps.notes, &["Fargate: reports.", "update-service actions: api.", "not known: idle, worker."]);
    assert!(!apps.toml.contains("SECRET"));

    let batch = checked(try_import(&[PLAN], Some("batch")));
    assert_eq!((batch.service_names(), batch.service("worker").ready_elsewhere), (vec!["idle", "worker"], 4));
    assert!(!batch.ecs().manages_protection() && !batch.notes.contains("capacityProviderStrategy"));
}

#[test]
fn a_template_is_joined_by_references_and_by_names_that_only_a_deployment_knows() {
    let outcome = checked(try_import(&[TEMPLATE], Some("Hosts")));
    assert_eq!(outcome.service_names(), ["Api", "Worker"]);
    assert!(outcome.ecs().manages_draining() && outcome.ecs().enable_spot_instance_draining);
    let (api, worker) = (outcome.service("Api"), outcome.service("Worker"));
    assert_eq!((api.desired_count, api.memory, api.stop_timeout.as_secs()), (Some(3), 2048, 90));
    assert_eq!((api.deregistration_delay, api.placement_strategy.len()), (Some(Span::from_secs(20)), 1));
    assert_eq!((worker.desired_count, worker.launch_type, api.launch_type), (Some(1), None, None));
    assert!(!outcome.toml.contains("SECRET") && !outcome.notes.contains("taken to run on the group"));
}

#[test]
fn a_group_whose_user_data_joins_no_cluster_gets_no_services() {
    assert!(checked(try_import(&[TEMPLATE], Some("Bastion"))).scenario.ecs.is_none());
}

#[test]
fn a_provider_whose_group_is_unresolved_is_asked_about() {
    let template = TEMPLATE.replace("AutoScalingGroupArn: !Ref Hosts", "AutoScalingGroupArn: !ImportValue hosts");
    assert_has(&try_import(&[&template], Some("Hosts")).unwrap_err().to_string(), &["--owner Pool=GROUP"]);
    assert!(checked(try_owned(&[&template], Some("Hosts"), &["Pool=Hosts"])).ecs().manages_draining());
}

#[test]
fn a_groups_arn_is_understood_though_its_region_is_unresolved() {
    let arn = "AutoScalingGroupArn: !Sub 'arn:aws:autoscaling:${AWS::Region}:1:autoScalingGroup:*:autoScalingGroupName/${Hosts}'";
    let template = TEMPLATE.replace("AutoScalingGroupArn: !Ref Hosts", arn);
    assert!(checked(try_import(&[template], Some("Hosts"))).ecs().manages_draining());
}

#[test]
fn a_rule_that_starts_tasks_is_named_unless_they_run_on_fargate() {
    let is_named = |launch_type: &str| {
        let target = json!({ "EcsParameters": { "LaunchType": launch_type } });
        let template = json!({ "Resources": {
            "Hosts": { "Type": "AWS::AutoScaling::AutoScalingGroup", "Properties": { "MinSize": 1, "MaxSize": 2 } },
            "Pool": {
                "Type": "AWS::ECS::CapacityProvider",
                "Properties": { "AutoScalingGroupProvider": { "AutoScalingGroupArn": { "Ref": "Hosts" } } },
            },
            "Nightly": { "Type": "AWS::Events::Rule", "Properties": { "Targets": [target] } },
        } });
        imported(&[template]).notes.contains("Nightly (AWS::Events::Rule)")
    };
    assert_eq!(["EC2", "FARGATE"].map(is_named), [true, false]);
}
