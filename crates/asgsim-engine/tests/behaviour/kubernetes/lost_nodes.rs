use super::*;

#[test]
fn the_pods_of_a_terminated_node_are_replaced_once_it_has_been_missed_and_collected() {
    let run = api(1).desire(10, 1).run();
    assert_eq!((run.ends(), run.replicas("Pending")), (vec![(10.0, "machine")], vec![120.0]));
    assert_eq!((run.times("node", &[("to", "lost")]), run.metric("outage_time.api")), (vec![60.0], 122.0));
}

#[test]
fn a_stopped_machine_keeps_its_node_so_a_deployment_waits_out_its_toleration_and_a_stateful_set_waits_on() {
    let case = api(1).app("db", "kind = 'StatefulSet', instances = ['i-1']").set("timing.health_detection=1h");
    let run = case.hit(0, "crash-instance", "i-1").run();
    assert_eq!(run.times("replica", &[("app", "api"), ("to", "Pending")]), [350.0]);
    assert_eq!(run.times("replica", &[("app", "db"), ("to", "Pending")]), [3660.0]);
}

#[test]
fn nodes_are_tainted_ten_seconds_apart_and_not_at_all_when_most_of_a_small_zone_is_down() {
    let replaced = |size| {
        let case = group(size).app("api", "replicas = 2, instances = ['i-1', 'i-2']").set("timing.health_detection=3h");
        case.hit(0, "crash-instance", "i-1").hit(0, "crash-instance", "i-2").run().replicas("Pending")
    };
    assert_eq!(replaced(4), [350.0, 360.0]);
    assert_eq!(replaced(3), [0.0; 0]);
}

#[test]
fn a_budget_counts_a_dead_pod_as_healthy_until_its_node_is_missed() {
    let case = group(3).app("api", "replicas = 2, instances = ['i-1', 'i-2']").budget("api", "min_available = 1");
    let fewest = |secs| case.hit(0, "crash-instance", "i-2").drain(secs, "i-1").run().metric("min_ready.api");
    assert_eq!((fewest(49), fewest(50)), (0.0, 1.0));
}

#[test]
fn a_pod_that_is_placed_on_a_dead_node_never_starts_and_is_no_kill() {
    let case = api(1).set("group.suspended_processes=['Launch']").hit(0, "crash-instance", "i-2").drain(10, "i-1");
    let run = case.run();
    assert_eq!((run.replicas("Pending"), run.metric("replicas_killed")), (vec![10.0, 110.0], 0.0));
}

#[test]
fn a_zone_outage_strikes_a_node_that_was_detached_from_the_group() {
    let detached =
        api(1).work("jobs", "service_time = 900, arrivals = [1, 2]").withdraw(10, "detach-instances", "i-1", true);
    assert_eq!(detached.act(60, "zone-outage", "zone = 'a', lasts = 600").run().metric("replicas_killed"), 1.0);
}
