use asgsim_scenario::{AppKind, Command, InstanceId, Time};

use super::*;

fn instances(app: &App) -> Vec<&str> {
    app.instances.iter().map(InstanceId::as_str).collect()
}

#[test]
fn replicas_are_listed_where_they_run_with_the_unready_first() {
    let api = |number, node| pod("Deployment", "api", number, node);
    let outcome = on_nodes(&[
        deployment("api", 6),
        api(1, "a"),
        api(2, "a"),
        unready(api(3, "b")),
        api(4, "x"),
        unready(api(5, "x")),
        set(unready(api(6, "a")), "spec.nodeName", Value::Null),
        set(api(7, "b"), "metadata.deletionTimestamp", json!(NOW)),
        set(api(8, "b"), "status.phase", json!("Failed")),
        pod("Deployment", "other", 1, "x"),
    ]);
    let app = outcome.app("api");
    assert_eq!((outcome.app_names(), instances(app)), (vec!["api"], vec!["i-b", "i-a", "i-a"]));
    assert_eq!((app.replicas, app.unready_replicas, app.ready_elsewhere, app.unready_elsewhere), (Some(6), 1, 1, 2));
    assert_eq!((outcome.noted("no pod on the group"), outcome.noted("on no node")), ("other", "api"));
}

#[test]
fn pods_alone_are_grouped_by_their_owners() {
    let mirror = |node: &str| {
        let pod = set(pod("Node", "proxy", 0, node), "metadata.name", json!(format!("proxy-node-{node}")));
        set(pod, "metadata.annotations", json!({ "kubernetes.io/config.mirror": "1" }))
    };
    let mut pods = vec![mirror("a"), mirror("b"), set(pod("", "debug", 1, "a"), "metadata.ownerReferences", json!([]))];
    for (kind, name) in [("Deployment", "api"), ("StatefulSet", "db"), ("Job", "load"), ("KafkaPodSet", "kafka")] {
        pods.extend([pod(kind, name, 1, "a"), pod(kind, name, 2, "b")]);
    }
    // The API's own lists leave the kind out of their items.
    pods.iter_mut().for_each(|pod| _ = pod.as_object_mut().unwrap().remove("kind"));
    let outcome = imported(&[groups(json!({})), set(list(&pods), "kind", json!("PodList"))]);
    let apps: Vec<_> = outcome.cluster().apps.iter().map(|app| (app.name.as_str(), app.kind, app.replicas)).collect();
    use AppKind::*;
    let two = Some(2);
    let expected = [
        ("api", Deployment, two),
        ("db", StatefulSet, two),
        ("debug-1", Pod, Some(1)),
        ("kafka", StatefulSet, two),
        ("load", Job, two),
        ("proxy", DaemonSet, None),
    ];
    assert_eq!((apps, outcome.noted("does not know the controller")), (expected.to_vec(), "kafka"));
}

#[test]
fn a_deployment_keeps_its_own_pods_though_its_selector_overlaps_another() {
    let canary = set(pod("Deployment", "canary", 1, "b"), "metadata.labels.app", json!("api"));
    let unhashed = set(pod("Deployment", "api", 1, "a"), "metadata.labels", labels_of("api"));
    let outcome = on_nodes(&[deployment("api", 1), canary, unhashed]);
    assert_eq!((instances(outcome.app("api")), instances(outcome.app("canary"))), (vec!["i-a"], vec!["i-b"]));
}

#[test]
fn a_rollouts_surplus_is_left_out_and_missing_pods_are_elsewhere() {
    let api = |number, node| pod("Deployment", "api", number, node);
    let rolling = on_nodes(&[deployment("api", 2), api(1, "a"), unready(api(2, "b")), api(3, "x")]);
    assert_eq!((instances(rolling.app("api")), rolling.app("api").ready_elsewhere), (vec!["i-a"], 1));
    assert_eq!(rolling.noted("surplus"), "api");
    let partial = on_nodes(&[set(deployment("api", 4), "status.readyReplicas", json!(3)), api(1, "a")]);
    assert_eq!((partial.app("api").ready_elsewhere, partial.app("api").unready_elsewhere), (2, 1));
    assert_eq!(partial.noted("lack some Ready pods"), "api");
}

#[test]
fn a_manifest_is_on_the_group_unless_its_selector_suits_no_node_of_it() {
    let gpu = controller("Deployment", "gpu", None, json!({ "nodeSelector": { "pool": "gpu" } }));
    let outcome = on_nodes(&[deployment("api", 2), gpu]);
    assert_eq!((outcome.app_names(), outcome.noted("have no pods of these")), (vec!["api"], "api"));
}

#[test]
fn the_state_of_a_node_is_carried_over_or_noted() {
    let taints = json!([{ "key": "node.kubernetes.io/unschedulable" }, { "key": "dedicated", "effect": "NoSchedule" }]);
    let cordoned = set(set(node("b"), "spec.unschedulable", json!(true)), "spec.taints", taints);
    let karpenters = set(node("x"), "metadata.labels", json!({ "karpenter.sh/nodepool": "default" }));
    let outcome = beside_group(&[cordoned, karpenters, pod("Deployment", "api", 1, "b")]);
    let first = &outcome.scenario.actions[0];
    assert_eq!(
        (first.at, &first.command),
        (Time::ZERO, &Command::Cordon { instance_id: InstanceId::from("i-b").into() })
    );
    assert_eq!((outcome.noted("Taints"), outcome.noted("no node for")), ("dedicated", "i-a"));
    assert_has(&outcome.notes, &["1 node outside the group", "Karpenter"]);
}

#[test]
fn the_nodes_of_another_cluster_are_refused() {
    assert_has(
        &refusal(list(&[node("x"), pod("Deployment", "api", 1, "x")])),
        &["no node in the files is an instance"],
    );
}

#[test]
fn a_group_with_no_instances_has_none_of_the_pods() {
    let empty = groups(json!({ "MinSize": 0, "DesiredCapacity": 0, "Instances": [] }));
    let outcome = imported(&[empty, node("x"), pod("Deployment", "api", 1, "x")]);
    assert_eq!((outcome.app_names(), outcome.noted("Left out")), (vec![], "api"));
}

#[test]
fn a_listed_type_has_its_own_allocatable_and_any_other_the_smallest() {
    let nodes = list(&[node("a"), set(node("b"), "status.allocatable.cpu", json!("4"))]);
    let typed = |id, name| instance(id, json!({ "InstanceType": name }));
    let group = json!({ "Instances": [typed("i-a", "m5.large"), typed("i-b", "m5.xlarge")] });
    let cpus = |outcome: &Outcome| {
        let of = |name: &str| outcome.cluster().allocatable_of(&outcome.scenario.group, Some(&name.into()));
        ["m5.large", "m5.xlarge"].map(|name| of(name).cpu.unwrap().millis())
    };
    let plain = imported(&[groups(group.clone()), nodes.clone()]);
    assert_eq!((cpus(&plain), plain.noted("more room")), ([2000, 2000], "i-b"));
    let types = json!([{ "InstanceType": "m5.large" }, { "InstanceType": "m5.xlarge" }]);
    let mixed = imported(&[groups(set(group, "MixedInstancesPolicy.LaunchTemplate.Overrides", types)), nodes]);
    assert_eq!((cpus(&mixed), mixed.notes.contains("more room")), ([2000, 4000], false));
}

#[test]
fn what_would_overflow_a_node_is_scheduled_afresh_or_left_out() {
    let sized = |pod, cpu| set(pod, "spec.containers", requesting(cpu));
    let with_port = |pod| set(pod, "spec.containers", json!([{ "ports": [{ "hostPort": 80 }] }]));
    let outcome = on_nodes(&[
        sized(pod("DaemonSet", "agent", 1, "a"), "1200m"),
        sized(pod("DaemonSet", "logs", 1, "b"), "1"),
        sized(pod("Deployment", "api", 1, "b"), "1"),
        pod("Deployment", "edge", 1, "a"),
        with_port(pod("Deployment", "edge", 2, "a")),
        sized(pod("Deployment", "web", 1, "a"), "800m"),
    ]);
    assert_eq!((outcome.noted("do not fit"), outcome.noted("no room for them")), ("api, edge", "logs"));
    assert_eq!(outcome.app_names(), ["agent", "api", "edge", "web"]);
    assert_eq!((instances(outcome.app("api")), instances(outcome.app("web"))), (vec![], vec!["i-a"]));
    assert_has(&outcome.notes, &["only some of the group's nodes, but on all in the scenario: agent"]);
}

#[test]
fn a_large_cluster_gets_no_more_notes_than_a_small_one() {
    let notes = |apps: u32| {
        let pods = (0..apps).map(|app| unready(pod("Deployment", &format!("app{app}"), 1, "x")));
        let budgets = (0..apps).map(|app| budget(&format!("app{app}"), json!({ "matchLabels": { "app": "gone" } })));
        beside_group(&pods.chain(budgets).collect::<Vec<_>>()).notes.lines().count()
    };
    assert_eq!(notes(1), notes(300));
}
