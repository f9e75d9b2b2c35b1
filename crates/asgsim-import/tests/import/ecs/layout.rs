use asgsim_scenario::{Command, InstanceId};

use super::*;

fn registered(files: &[Value]) -> Outcome {
    let instances = [container_instance("a", 2048, json!({})), container_instance("b", 2048, json!({}))];
    imported(&on_hosts(&[&instances, files].concat()))
}

fn placed<'o>(outcome: &'o Outcome, service: &str) -> Vec<&'o str> {
    outcome.service(service).instances.iter().map(InstanceId::as_str).collect()
}

#[test]
fn tasks_say_where_a_service_runs_and_the_first_action_takes_the_busiest_instance() {
    let outcome = registered(&[
        service("api", json!({ "desiredCount": 4 })),
        launched("away", "EC2", json!({})),
        task("service:api", 1, "b", json!({})),
        task("service:api", 2, "b", json!({})),
        task("service:api", 3, "a", json!({})),
        task("service:api", 4, "z", json!({})),
        task("service:api", 5, "a", json!({ "desiredStatus": "STOPPED" })),
        task("service:api", 6, "a", json!({ "clusterArn": arn("cluster/other") })),
        task("service:away", 1, "z", json!({})),
        task("service:forgotten", 1, "a", json!({})),
        task("family:backup", 1, "a", json!({})),
    ]);
    assert_eq!((placed(&outcome, "api"), outcome.service("api").ready_elsewhere), (vec!["i-a", "i-b", "i-b"], 1));
    assert_eq!(outcome.ecs().registered_resources.memory, Some(3800));
    assert_has(&outcome.notes, &["outside the group: away.", "a drain: forgotten.", "groups are: family:backup."]);
    assert_has(&outcome.toml, &["instance_id = \"i-b\"\nshould_decrement_desired_capacity = false"]);
}

#[test]
fn a_task_outside_the_group_counts_only_if_it_is_healthy_and_known_to_be_outside() {
    let files = |changes| {
        [service("api", json!({})), task("service:api", 1, "a", json!({})), task("service:api", 2, "z", changes)]
    };
    assert_eq!(registered(&files(json!({ "healthStatus": "UNHEALTHY" }))).service("api").ready_elsewhere, 0);
    // With i-b not described, z may be its container instance.
    let partial = imported(&on_hosts(&[&files(json!({}))[..], &[container_instance("a", 2048, json!({}))]].concat()));
    assert_eq!(partial.service("api").ready_elsewhere, 0);
    assert_has(&partial.notes, &["like the others: i-b."]);
}

#[test]
fn unknown_room_is_said_to_hide_stalls() {
    assert_has(&imported(&on_hosts(&[service("api", json!({}))])).notes, &["room is unlimited until you set"]);
    assert!(!registered(&[service("api", json!({}))]).notes.contains("unlimited"));
}

#[test]
fn each_listed_instance_type_has_its_own_room() {
    let types = json!({ "Overrides": [{ "InstanceType": "small" }, { "InstanceType": "large" }] });
    let instances =
        [("i-a", "small"), ("i-b", "large")].map(|(id, kind)| instance(id, json!({ "InstanceType": kind })));
    let group = groups(json!({ "MixedInstancesPolicy": { "LaunchTemplate": types }, "Instances": instances }));
    let outcome =
        imported(&[group, container_instance("a", 2048, json!({})), container_instance("b", 4096, json!({}))]);
    let own = outcome.scenario.group.instance_types().iter().map(|it| it.registered_resources.and_then(|it| it.cpu));
    assert_eq!((outcome.ecs().registered_resources.cpu, own.collect()), (Some(2048), vec![None, Some(4096)]));
}

#[test]
fn tasks_that_no_longer_fit_are_placed_afresh() {
    let outcome = registered(&[
        service("api", json!({})),
        definition("api", json!([{ "cpu": 1500 }]), json!({})),
        launched("logs", "EC2", json!({ "schedulingStrategy": "DAEMON", "desiredCount": 2 })),
        task("service:api", 1, "a", json!({})),
        task("service:api", 2, "a", json!({})),
        task("service:logs", 1, "a", json!({ "cpu": "128" })),
    ]);
    assert!(placed(&outcome, "api").is_empty());
    assert!(outcome.service("logs").is_daemon() && outcome.service("logs").cpu == 128);
    assert_has(&outcome.notes, &["placed afresh: api."]);
}

#[test]
fn a_draining_instance_is_drained_at_the_start() {
    let draining = container_instance("a", 2048, json!({ "status": "DRAINING" }));
    let outcome = registered(&[service("api", json!({})), draining]);
    assert!(matches!(outcome.scenario.actions[0].command, Command::UpdateContainerInstancesState { .. }));
    assert_has(&outcome.toml, &["instance_ids = [\"i-a\"]", "instance_id = \"i-b\""]);
}

#[test]
fn a_group_with_none_of_the_container_instances_runs_no_service() {
    let outcome =
        imported(&[groups(json!({})), launched("api", "EC2", json!({})), container_instance("z", 2048, json!({}))]);
    assert!(outcome.scenario.ecs.is_none());
    assert_has(&outcome.notes, &["none of the container instances"]);
}

#[test]
fn room_that_is_reserved_by_no_imported_service_is_told_of() {
    let notes = |left: u32| {
        let remaining = json!({ "remainingResources": [{ "name": "CPU", "integerValue": left }] });
        let api = [service("api", json!({})), definition("api", json!([{ "cpu": 512 }]), json!({}))];
        imported(&on_hosts(&[&api[..], &[container_instance("a", 2048, remaining)]].concat())).notes
    };
    assert_has(&notes(0), &["1024 CPU units more reserved"]);
    assert!(!notes(1024).contains("more reserved"));
}
