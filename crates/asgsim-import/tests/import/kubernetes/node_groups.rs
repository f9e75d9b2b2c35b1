use asgsim_scenario::{Command, Market, Span, UpdateConfig, UpdateStrategy};

use super::*;

fn described() -> Value {
    json!({ "nodegroup": {
        "nodegroupName": "workers", "clusterName": "prod", "status": "ACTIVE", "capacityType": "SPOT",
        "scalingConfig": { "minSize": 1, "maxSize": 9, "desiredSize": 4 },
        "instanceTypes": ["m5.large", "m5a.large"], "subnets": ["subnet-1", "subnet-2", "subnet-3"],
        "launchTemplate": { "name": "nodes", "id": "lt-1", "version": "7" },
        "resources": { "autoScalingGroups": [{ "name": "web" }] },
        "updateConfig": { "maxUnavailablePercentage": 50, "updateStrategy": "MINIMAL" },
        "tags": { "token": "SECRET" },
    } })
}

fn planned() -> Value {
    let values = json!({
        "node_group_name": "workers", "cluster_name": "prod", "capacity_type": "SPOT", "force_update_version": true,
        "scaling_config": [{ "min_size": 1, "max_size": 9, "desired_size": 4 }],
        "instance_types": ["m5.large", "m5a.large"], "subnet_ids": ["subnet-1", "subnet-2", "subnet-3"],
        "launch_template": [{ "name": "nodes", "id": "lt-1", "version": "7" }],
        "update_config": [{ "max_unavailable": 0, "max_unavailable_percentage": 50, "update_strategy": "MINIMAL" }],
    });
    let resource = json!({
        "address": "aws_eks_node_group.this", "mode": "managed", "type": "aws_eks_node_group", "name": "this",
        "values": values,
    });
    json!({ "format_version": "1.0", "values": { "root_module": { "resources": [resource] } } })
}

fn template() -> Value {
    json!({ "Resources": { "Workers": { "Type": "AWS::EKS::Nodegroup", "Properties": {
        "NodegroupName": "workers", "ClusterName": { "Ref": "Cluster" }, "CapacityType": "SPOT",
        "ScalingConfig": { "MinSize": 1, "MaxSize": 9, "DesiredSize": 4 },
        "InstanceTypes": ["m5.large", "m5a.large"], "Subnets": ["subnet-1", "subnet-2", "subnet-3"],
        "LaunchTemplate": { "Name": "nodes", "Version": 7 },
        "UpdateConfig": { "MaxUnavailablePercentage": 50, "UpdateStrategy": "MINIMAL" },
    } }, "Cluster": { "Type": "AWS::EKS::Cluster" } } })
}

const HALF: UpdateConfig = UpdateConfig {
    max_unavailable: None,
    max_unavailable_percentage: Some(50),
    update_strategy: UpdateStrategy::Minimal,
};

fn update_config(outcome: &Outcome) -> UpdateConfig {
    outcome.cluster().managed_node_group.as_ref().unwrap().update_config
}

fn tagged() -> Value {
    let tag = |key, value| json!({ "Key": key, "Value": value });
    groups(json!({ "Tags": [tag("eks:nodegroup-name", "workers"), tag("eks:cluster-name", "prod")] }))
}

fn labelled(id: &str, node_group: &str) -> Value {
    let labels = json!({
        "eks.amazonaws.com/nodegroup": node_group, "eks.amazonaws.com/capacityType": "SPOT",
        "topology.kubernetes.io/zone": format!("eu-west-1{id}"), "node.kubernetes.io/instance-type": "m5.large",
    });
    set(node(id), "metadata.labels", labels)
}

#[test]
fn a_node_group_alone_is_the_group_and_its_action_is_an_update() {
    for (file, force) in [(described(), false), (planned(), true), (template(), false)] {
        let outcome = checked(try_import(&[file], Some("workers")));
        let group = &outcome.scenario.group;
        assert_eq!(
            (group.min_size, group.desired_capacity, group.max_size, group.availability_zones.len()),
            (1, 4, 9, 3)
        );
        assert_eq!((group.instance_types().len(), group.launches_spot(), update_config(&outcome)), (2, true, HALF));
        assert_has(&outcome.toml, &["nodes", "7"]);
        assert!(!outcome.toml.contains("SECRET") && !outcome.notes.contains("Ignored"), "{}", outcome.toml);
        let commands: Vec<_> = outcome.scenario.actions.iter().map(|action| &action.command).collect();
        assert_eq!(commands, [&Command::UpdateNodegroupVersion { launch_template: None, force, update_config: None }]);
    }
}

#[test]
fn beside_its_group_a_node_group_adds_only_its_table() {
    for files in [[groups(json!({})), described()], [planned(), tagged()], [tagged(), template()]] {
        let outcome = imported(&files);
        assert_eq!((outcome.scenario.group.max_size, outcome.scenario.instances.len()), (4, 2));
        assert_eq!(update_config(&outcome), HALF);
    }
    let hooked = imported(&[described(), groups(json!({})), hook("web", "Terminate-LC-Hook", "TERMINATING", 900)]);
    assert_eq!((hooks(&hooked.scenario), hooked.toml.contains("handler")), (vec![("Terminate-LC-Hook", 900)], false));
    let unrelated = try_import(&[groups(json!({})), planned()], None).unwrap_err();
    assert_has(&unrelated.to_string(), &["there are 2 groups"]);
}

#[test]
fn a_tag_or_a_label_makes_a_group_a_managed_one() {
    for outcome in [imported(&[tagged()]), beside_group(&[labelled("a", "workers")])] {
        assert_eq!(update_config(&outcome), UpdateConfig::default());
        assert_has(&outcome.notes, &["describe-nodegroup"]);
    }
    assert_eq!(beside_group(&[node("a"), labelled("x", "other")]).cluster().managed_node_group, None);
}

#[test]
fn a_node_group_alone_takes_its_instances_from_its_nodes() {
    let nodes = [labelled("a", "workers"), labelled("b", "workers"), labelled("x", "other")];
    let outcome = imported(&[described(), list(&nodes), pod("Deployment", "api", 1, "b")]);
    let fleet: Vec<_> =
        outcome.scenario.instances.iter().map(|it| (it.id.as_str(), it.zone.as_str(), it.market)).collect();
    assert_eq!(fleet, [("i-a", "eu-west-1a", Market::Spot), ("i-b", "eu-west-1b", Market::Spot)]);
    assert_eq!((outcome.scenario.group.desired_capacity, &outcome.app("api").instances), (2, &vec!["i-b".into()]));
    assert!(!outcome.notes.contains("zones, so these are assumed"), "{}", outcome.notes);
}

#[test]
fn a_history_is_repeated_without_the_cluster() {
    let activity = json!({
        "ActivityId": "1", "AutoScalingGroupName": "web", "StatusCode": "Successful",
        "Description": "Launching a new EC2 instance: i-b", "StartTime": "2026-03-01T09:00:00Z",
        "EndTime": "2026-03-01T09:00:30Z", "Cause": "increasing the capacity from 1 to 2.",
    });
    let outcome = imported(&[tagged(), described(), deployment("api", 2), json!({ "Activities": [activity] })]);
    assert_eq!((&outcome.scenario.kubernetes, outcome.scenario.group.max_size), (&None, 4));
    assert_has(&outcome.notes, &["Ignored the Kubernetes objects"]);
}

#[test]
fn the_run_has_room_for_every_batch_of_an_update() {
    let sizes = json!({ "minSize": 1, "maxSize": 30, "desiredSize": 20 });
    let one_by_one = set(set(described(), "nodegroup.scalingConfig", sizes), "nodegroup.updateConfig", Value::Null);
    assert!(imported(&[one_by_one]).scenario.duration > Some(Span::MINUTE * 31 * 20));
}
