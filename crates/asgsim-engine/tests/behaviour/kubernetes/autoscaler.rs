use super::*;

fn scaled(size: u32, flags: &str) -> Case {
    group(size).set("kubernetes.allocatable.cpu=4").set(&format!("kubernetes.cluster_autoscaler={{ {flags} }}"))
}

/// `api` uses too little of the first node, and would fit on the second.
fn underused(flags: &str, api: &str) -> Case {
    let case = scaled(2, flags).app("api", &format!("instances = ['i-1'], requests.cpu = '1500m', {api}"));
    case.app("db", "instances = ['i-2'], requests.cpu = '2200m'")
}

#[test]
fn it_asks_once_for_the_nodes_that_the_waiting_pods_and_the_daemon_sets_need() {
    let case = scaled(1, "")
        .app("api", "replicas = 3, requests.cpu = 1")
        .app("logs", "kind = 'DaemonSet', requests.cpu = '500m'");
    let case = case.set("timing.startup=200").scale(3, "api", 10);
    assert_eq!(case.set("duration=500").run().desired(), [(0.0, 1), (10.0, 4)]);
    assert_eq!(case.set("group.max_size=2").run().desired(), [(0.0, 1), (10.0, 2)]);
}

#[test]
fn a_pod_that_no_node_could_hold_brings_none() {
    assert_eq!(scaled(1, "scale_down_enabled = false").app("api", "requests.cpu = 5").run().desired(), [(0.0, 1)]);
}

#[test]
fn a_node_that_never_joins_is_given_up_and_the_backoff_doubles() {
    let run = scaled(0, "").app("api", "").set("timing.startup=1h").set("duration=1h").run();
    assert_eq!(run.desired()[1..], [(0.0, 1), (900.0, 0), (1200.0, 1), (2100.0, 0), (2700.0, 1)]);
}

#[test]
fn an_unneeded_node_is_drained_after_ten_minutes_and_terminated_whatever_protects_it() {
    let run = underused("", "stops_after = 28").set("group.new_instances_protected_from_scale_in=true").run();
    assert_eq!((run.replicas("Terminating"), run.left()), (vec![605.0], vec![(635.0, "i-1", "user")]));
    assert_eq!(run.events("desired", &[]).last().unwrap()["by"], "cluster-autoscaler");
}

#[test]
fn a_node_stays_while_it_is_needed_or_held() {
    let stays = |case: Case| case.run().left().is_empty();
    assert!(stays(underused("scale_down_utilization_threshold = 0.374", "")));
    assert!(!stays(underused("scale_down_utilization_threshold = 0.375", "")));
    assert!(stays(underused("", "").set("kubernetes.apps.db.requests.cpu=2600m")));
    assert!(stays(underused("", "").set("group.min_size=2")));
    assert!(stays(underused("", "").budget("api", "min_available = 1")));
    assert!(stays(underused("scale_down_disabled = ['i-1']", "")));
    for holding in ["kind = 'Pod'", "local_storage = true", "safe_to_evict = false"] {
        assert!(stays(underused("", holding)), "{holding}");
    }
    assert!(!stays(underused("", "kind = 'Pod', local_storage = true, safe_to_evict = true")));
}

#[test]
fn a_system_pod_holds_its_node_for_its_first_hour() {
    let case = scaled(2, "")
        .app("dns", "namespace = 'kube-system', replicas = 0")
        .app("db", "instances = ['i-2'], requests.cpu = 3");
    assert_eq!(case.scale(10, "dns", 1).run().replicas("Terminating"), [10.0 + 3600.0 + 605.0]);
}

#[test]
fn two_nodes_cannot_both_count_on_each_other() {
    let run = scaled(2, "max_drain_parallelism = 2").app("api", "replicas = 2, requests.cpu = 1").run();
    assert_eq!((run.left().len(), run.metric("min_ready.api")), (1, 1.0));
}

#[test]
fn ten_empty_nodes_go_at_once_and_none_for_ten_minutes_after_a_scale_up() {
    let left = scaled(12, "").app("api", "replicas = 0").run().left_at();
    assert_eq!(left, [[605.0; 10].as_slice(), &[615.0; 2]].concat());
    let case = scaled(1, "scale_down_unneeded_time = 60").app("api", "requests.cpu = 3").scale(100, "api", 2);
    assert_eq!(case.scale(200, "api", 1).run().left_at(), [705.0]);
}

#[test]
fn a_pod_that_is_still_refused_after_two_minutes_calls_the_removal_off() {
    let case = underused("", "replicas = 2, ready_after = 500").set("kubernetes.apps.api.requests.cpu=500m");
    let run = case.budget("api", "max_unavailable = 1").set("duration=1000").run();
    assert_eq!(run.changes("node", "i-1")[1..], [(600.0, "cordoned"), (725.0, "drain-failed"), (725.0, "ready")]);
}

#[test]
fn a_quiet_year_takes_no_more_steps_than_a_quiet_day() {
    let steps =
        |days| underused("", "").set(&format!("duration={days}d")).stepped_to(asgsim_kernel::Time::NEVER).0.steps();
    assert_eq!(steps(365), steps(1));
}
