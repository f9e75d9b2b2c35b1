use asgsim_scenario::{DeploymentConfiguration, LaunchType, Span};

use super::*;

fn defined(containers: Value, changes: Value) -> Outcome {
    imported(&on_hosts(&[service("api", json!({})), definition("api", containers, changes)]))
}

fn behind(name: &str, target_groups: &[&str]) -> Value {
    let balancers: Vec<_> = target_groups.iter().map(|arn| json!({ "targetGroupArn": arn })).collect();
    service(name, json!({ "loadBalancers": balancers }))
}

fn target_group(arn: &str) -> Value {
    let checks = json!({ "TargetGroupArn": arn, "HealthCheckIntervalSeconds": 30, "HealthyThresholdCount": 2 });
    json!({ "TargetGroups": [checks] })
}

fn attributes(delay: u32) -> Value {
    json!({ "Attributes": [{ "Key": "deregistration_delay.timeout_seconds", "Value": delay.to_string() }] })
}

fn delay_of(outcome: &Outcome, name: &str) -> Option<u64> {
    outcome.service(name).deregistration_delay.map(Span::as_secs)
}

#[test]
fn services_that_run_elsewhere_are_left_out_with_the_reason() {
    let outcome = imported(&on_hosts(&[
        service("api", json!({})),
        launched("old", "EC2", json!({})),
        launched("edge", "EXTERNAL", json!({})),
        launched("reports", "FARGATE", json!({})),
        launched("stranger", "EC2", json!({ "clusterArn": arn("cluster/other") })),
        service("cheap", json!({ "capacityProviderStrategy": uses("FARGATE_SPOT") })),
        service("gpu", json!({ "capacityProviderStrategy": uses("gpus") })),
        service("gone", json!({ "status": "INACTIVE" })),
    ]));
    assert_eq!(outcome.service_names(), ["api", "old"]);
    assert_eq!((outcome.service("api").launch_type, outcome.service("old").launch_type), (None, Some(LaunchType::Ec2)));
    let reasons =
        ["Fargate: cheap, reports.", "Instances: edge.", "providers: gpu.", "cluster: stranger.", "deleted: gone."];
    assert_has(&outcome.notes, &reasons);
    assert!(!outcome.toml.contains("111122223333"));
}

#[test]
fn a_service_that_names_nothing_takes_its_clusters_default_strategy() {
    let plain = service("api", json!({ "capacityProviderStrategy": [] }));
    let cluster =
        |name| json!({ "clusters": [{ "clusterName": "shop", "defaultCapacityProviderStrategy": uses(name) }] });
    assert_eq!(imported(&on_hosts(&[plain.clone(), cluster("hosts")])).service("api").launch_type, None);
    assert!(imported(&on_hosts(&[plain.clone(), cluster("FARGATE")])).ecs().services.is_empty());
    assert_eq!(imported(&on_hosts(&[plain])).service("api").launch_type, Some(LaunchType::Ec2));
}

#[test]
fn a_split_service_has_its_base_first_and_the_rest_by_weight() {
    let strategy = json!([{ "capacityProvider": "FARGATE", "base": 2, "weight": 1 }, { "capacityProvider": "hosts", "weight": 3 }]);
    let split = service("api", json!({ "desiredCount": 10, "capacityProviderStrategy": strategy }));
    assert_eq!(imported(&on_hosts(&[split])).service("api").ready_elsewhere, 4);
}

#[test]
fn only_the_ecs_controller_heeds_the_percentages() {
    let percents = json!({ "minimumHealthyPercent": 50, "maximumPercent": 100 });
    let of = |controller| {
        let changes = json!({ "deploymentConfiguration": percents, "deploymentController": { "type": controller } });
        imported(&on_hosts(&[service("api", changes)])).service("api").deployment_configuration
    };
    assert_eq!(of("ECS"), DeploymentConfiguration { minimum_healthy_percent: 50, maximum_percent: 100 });
    assert_eq!([of("CODE_DEPLOY"), of("EXTERNAL")], [DeploymentConfiguration::default(); 2]);
}

#[test]
fn an_externally_deployed_service_is_where_its_primary_task_set_is() {
    let sets = json!([{ "status": "ACTIVE", "launchType": "EC2" }, { "status": "PRIMARY", "launchType": "FARGATE" }]);
    let outcome = imported(&on_hosts(&[service("api", json!({ "capacityProviderStrategy": [], "taskSets": sets }))]));
    assert_has(&outcome.notes, &["Fargate: api."]);
}

#[test]
fn a_task_reserves_its_own_size_or_else_its_containers() {
    let containers = json!([{ "cpu": 100, "memory": 900, "memoryReservation": 300 }, { "cpu": 0, "memory": 50 }]);
    let size = |changes| {
        let outcome = defined(containers.clone(), changes);
        (outcome.service("api").cpu, outcome.service("api").memory)
    };
    assert_eq!(size(json!({})), (100, 350));
    assert_eq!(size(json!({ "cpu": "512" })), (512, 350));
    assert_eq!(size(json!({ "cpu": ".25 vcpu", "memory": "2GB" })), (256, 2048));
    let wrong = on_hosts(&[definition("api", containers, json!({ "memory": "2 TB" }))]);
    assert_has(&try_import(&wrong, None).unwrap_err().to_string(), &["memory: cannot read `2 TB`"]);
}

#[test]
fn the_stop_timeout_is_the_longest_containers_or_else_the_agents() {
    let outcome = defined(json!([{ "stopTimeout": 100 }, { "stopTimeout": 5 }]), json!({}));
    assert_eq!(outcome.service("api").stop_timeout.as_secs(), 100);
    assert_has(&outcome.notes, &["different stop timeouts", "do not show the group's user data"]);

    assert_eq!(defined(json!([{}, { "stopTimeout": 2 }]), json!({})).service("api").stop_timeout.as_secs(), 30);

    // These are ECS_CONTAINER_STOP_TIMEOUT=2m and =9m. The group has version 2.
    let versions = [(2, "RUNTX0NPTlRBSU5FUl9TVE9QX1RJTUVPVVQ9Mm0="), (3, "RUNTX0NPTlRBSU5FUl9TVE9QX1RJTUVPVVQ9OW0=")];
    let versions = versions.map(|(number, text)| {
        json!({ "LaunchTemplateName": "web", "VersionNumber": number, "LaunchTemplateData": { "UserData": text } })
    });
    let files = [
        service("api", json!({})),
        definition("api", json!([{}, { "stopTimeout": 5 }]), json!({})),
        json!({ "LaunchTemplateVersions": versions }),
    ];
    assert_eq!(imported(&on_hosts(&files)).service("api").stop_timeout.as_secs(), 120);
}

#[test]
fn a_fixed_host_port_keeps_tasks_on_distinct_instances() {
    let is_distinct = |mode: Option<&str>, host_port: u32| {
        let containers = json!([{ "portMappings": [{ "containerPort": 80, "hostPort": host_port }] }]);
        defined(containers, json!({ "networkMode": mode })).service("api").needs_distinct_instances()
    };
    assert!(is_distinct(None, 80) && is_distinct(Some("bridge"), 8080) && is_distinct(Some("host"), 0));
    assert!(!is_distinct(Some("bridge"), 0) && !is_distinct(Some("awsvpc"), 80));
}

#[test]
fn a_health_check_only_ever_lengthens_the_time_to_become_healthy() {
    let ready_after = |container| defined(json!([container]), json!({})).service("api").ready_after.clone();
    let slow = json!({ "startPeriod": 120, "interval": 10 });
    assert_eq!(ready_after(json!({ "healthCheck": slow })), Some(Span::from_secs(160).into()));
    assert_eq!(ready_after(json!({ "healthCheck": slow, "essential": false })), None);
    assert_eq!(ready_after(json!({ "healthCheck": { "interval": 5 } })), None);
}

#[test]
fn attributes_belong_to_the_target_group_that_they_follow() {
    let services =
        on_hosts(&[behind("a", &["tg-a"]), behind("b", &["tg-b"]), behind("c", &["tg-c"]), behind("d", &[])]);
    let with_file = |parts: [Value; 4]| {
        let mut files: Vec<_> = services.iter().map(Value::to_string).collect();
        files.push(parts.map(|part| part.to_string()).concat());
        checked(try_import(&files, None))
    };
    let outcome = with_file([target_group("tg-a"), attributes(10), target_group("tg-b"), attributes(900)]);
    assert_eq!(["a", "b", "c", "d"].map(|it| delay_of(&outcome, it)), [Some(10), Some(900), Some(300), None]);
    assert_eq!(outcome.service("a").ready_after, Some(Span::from_secs(90).into()));
    assert_has(&outcome.notes, &["300s is assumed: c."]);

    let outcome = with_file([attributes(10), target_group("tg-a"), attributes(900), target_group("tg-b")]);
    assert_has(&outcome.notes, &["300s is assumed: a, b, c."]);
}

#[test]
fn attributes_on_their_own_belong_to_the_only_target_group() {
    let outcome = imported(&on_hosts(&[behind("api", &["tg"]), attributes(20)]));
    assert_eq!((delay_of(&outcome, "api"), delay(&outcome.scenario)), (Some(20), None));
    assert!(!outcome.notes.contains("Ignored a load balancer"));
}

#[test]
fn files_may_repeat_a_service_but_not_disagree() {
    let api = service("api", json!({}));
    assert_eq!(imported(&on_hosts(&[api.clone(), api["services"].clone()])).service_names(), ["api"]);
    let error = try_import(&on_hosts(&[api, service("api", json!({ "desiredCount": 9 }))]), None).unwrap_err();
    assert_has(&error.to_string(), &["describe ECS service api differently"]);
}

#[test]
fn what_a_query_has_cut_from_a_service_is_not_silently_assumed() {
    assert_has(&imported(&on_hosts(&[service("api", json!({}))])).notes, &["100% and 200% are assumed: api."]);
    let error = try_import(&on_hosts(&[service("api", json!({ "desiredCount": null }))]), None).unwrap_err();
    assert_has(&error.to_string(), &["desiredCount: is missing"]);
}

#[test]
fn a_failed_or_mistaken_command_is_named() {
    let failed = json!({ "services": [], "failures": [{ "arn": arn("service/shop/api"), "reason": "MISSING" }] });
    assert_has(
        &imported(&on_hosts(&[failed])).notes,
        &["describe-services failed for these, so they are missing: api."],
    );
    let error = try_import(&on_hosts(&[json!({ "serviceArns": [] })]), None).unwrap_err();
    assert_has(&error.to_string(), &["is the output of ecs list-services"]);
}

#[test]
fn the_commented_examples_can_be_used_as_they_are() {
    let big = definition("api", json!([{ "cpu": 3000, "memory": 9000 }]), json!({}));
    let scenario = examples::filled_in(&on_hosts(&[service("api", json!({})), big.clone()]));
    assert_eq!(scenario.workloads[0].served_by, Some("api".into()));
    assert_eq!((scenario.ecs.as_ref().unwrap().registered_resources.cpu, hooks(&scenario).len()), (Some(4096), 1));
    let scenario = examples::filled_in(&[groups(json!({})), launched("api", "EC2", json!({})), big]);
    assert!(scenario.lifecycle_hooks[0].handler.as_ref().unwrap().drains());
}

#[test]
fn a_lattice_target_group_has_the_usual_delay() {
    let lattice = json!({ "vpcLatticeConfigurations": [{ "targetGroupArn": "lattice", "portName": "web" }] });
    let outcome = imported(&on_hosts(&[service("api", json!({ "deployments": [lattice] }))]));
    assert_eq!(delay_of(&outcome, "api"), Some(300));
    assert_has(&outcome.notes, &["300s is assumed: api."]);
}
