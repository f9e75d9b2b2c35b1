use serde_json::json;

use super::*;

#[test]
fn a_drain_waits_for_jobs_and_lets_no_more_start() {
    let case = group(1).set("ecs={}").work("jobs", "slots = 2, service_time = 500, arrivals = [10, 200]");
    let run = case.status(100, "i-1", "DRAINING").status(1000, "i-1", "ACTIVE").run();
    assert_eq!((run.drains(), run.hold()), (vec![(510., "succeeded")], json!({ "kind": "jobs", "lasted": 410 })));
    assert_eq!((run.fates(), run.metric("wait_mean")), ([2, 0, 0, 0], 400.));
}

#[test]
fn managed_draining_sees_a_job_out() {
    let case = group(1).provider("").work("jobs", "service_time = '3h', arrivals = [10]").desire(100, 0);
    assert_eq!((case.run().at("i-1", "Terminated"), case.run().losses()), (10_810., vec![]));
}

#[test]
fn the_end_of_the_deregistration_delay_cuts_requests_off_but_not_jobs() {
    let served = |kind, length: u32| {
        let case = api(1).work(kind, &format!("served_by = 'api', service_time = {length}, arrivals = [50]"));
        case.status(0, "i-1", "DRAINING").run()
    };
    assert_eq!(served("requests", 310).losses(), []);
    assert_eq!(served("requests", 311).losses(), [(360., "i-1", 1, "deregistration")]);
    assert_eq!(served("jobs", 340).losses(), []);
    assert_eq!(served("jobs", 341).losses(), [(390., "i-1", 1, "replica-stopped")]);
}
