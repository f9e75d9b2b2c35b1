use super::*;

/// A request each second, of this length, on one replica on each of two nodes.
fn served(length: u32, app: &str) -> Case {
    let arrivals = Vec::from_iter((0..400).map(|second| format!("{second}.5"))).join(",");
    let case = group(2).app("api", &format!("replicas = 2, instances = ['i-1', 'i-2'], ready_after = 30, {app}"));
    let keys = format!("served_by = 'api', slots = 99, service_time = {length}, arrivals = [{arrivals}]");
    case.work("requests", &keys).set("timing.endpoint_delay=6")
}

#[test]
fn requests_reach_a_terminating_replica_which_rejects_them_after_sigterm() {
    let rejected = |app| served(1, app).drain(100, "i-1").run().fates()[2];
    assert_eq!(["stops_after = 10", "pre_stop = 2", "pre_stop = 6"].map(rejected), [3, 2, 0]);
    assert!(rejected("stops_after = 1") >= 3, "requests still reach a replica that has exited");
}

#[test]
fn what_is_in_flight_when_a_replica_ends_is_lost_to_the_drain() {
    let lost = |app| served(20, app).drain(100, "i-1").run();
    assert_eq!(lost("pre_stop = 6, stops_after = 20").losses(), []);
    let run = lost("pre_stop = 6, stops_after = 10");
    assert_eq!((run.losses(), run.metric("work_lost_to_drain")), (vec![(116.0, "i-1", 5, "replica-stopped")], 5.0));
}

#[test]
fn requests_go_to_a_dead_replica_until_its_node_is_missed() {
    assert_eq!(served(0, "").desire(100, 1).run().fates()[1], (50 + 6) / 2);
}

#[test]
fn slots_are_those_of_each_replica_and_an_instance_takes_none_of_the_work() {
    let jobs = "served_by = 'api', slots = 2, service_time = 100, arrivals = [1, 1, 1, 1, 1, 1, 1]";
    let run = group(9).app("api", "replicas = 3").work("jobs", jobs).set("duration=150").run();
    assert_eq!(run.fates(), [6, 0, 0, 1]);
}

#[test]
fn a_load_is_shared_among_the_ready_replicas() {
    let load = "served_by = 'api', slots = 1, service_time = 1, rate = '4/s'";
    assert_eq!(group(1).app("api", "replicas = 3").work("load", load).run().metric("unserved_share"), 0.25);
}

#[test]
fn a_replica_that_is_stopping_at_the_end_is_followed() {
    let run = served(60, "pre_stop = 6").drain(100, "i-1").set("duration=101").run();
    assert_eq!(run.losses(), [(130.0, "i-1", 16, "replica-stopped")]);
}
