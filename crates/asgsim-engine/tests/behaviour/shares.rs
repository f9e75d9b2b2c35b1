//! The shares of work that are lost or go unserved.

use crate::harness::*;

#[test]
fn the_unserved_share_is_that_of_the_workload_that_fares_worst() {
    let case = group(1).work("requests", "rate = '1/s', service_time = '1ms'");
    // One runs for ever, two wait behind it, and the fourth finds the queue full.
    let run = case.work("jobs", "arrivals = [1, 2, 3, 4], service_time = '1d', queue_limit = 2").run();
    let shares = ["unserved_share", "unserved_share.jobs", "unserved_share.requests"];
    assert_eq!(shares.map(|name| run.metric(name)), [0.75, 0.75, 0.]);
}

#[test]
fn work_that_is_lost_is_also_unserved_if_it_never_started() {
    // One is in flight at the crash, one is queued, and one is routed to the dead machine.
    let case = group(1).balancer("").work("requests", "arrivals = [0, 590, 595, 605], service_time = 60");
    let run = case.set("timing.health_detection=1h").hit(600, "crash-instance", "i-1").run();
    let names = ["lost_share", "unserved_share", "work_lost_to_faults.requests"];
    assert_eq!(names.map(|name| run.metric(name)), [0.75, 0.5, 3.]);
}

#[test]
fn a_job_that_comes_back_after_the_end_has_had_its_start() {
    let case = draining("").set("duration=1000").desire(601, 0);
    let run = case.work("jobs", "arrivals = [0], service_time = '1d', retry = true").run();
    assert_eq!(["work_retried", "lost_share", "unserved_share"].map(|name| run.metric(name)), [1., 1., 0.]);
}

#[test]
fn a_load_drops_what_exceeds_the_slots_and_all_of_it_with_no_instance() {
    let share = |case: Case, rate: &str| {
        case.work("load", &format!("rate = {rate}, service_time = '100ms', slots = 3")).run().metric("unserved_share")
    };
    assert_eq!(
        ["'60/s'", "'80/s'", "[[0, '20/s'], ['1h', '180/s']]"].map(|rate| share(group(2), rate)),
        [0., 0.25, 0.6]
    );
    assert_eq!(share(group(2).desire(5400, 0), "'1/s'"), 0.25);
}

#[test]
fn a_load_drops_the_part_that_is_routed_to_a_dead_instance() {
    let case =
        group(2).balancer("health_check_interval = 300, unhealthy_threshold = 3").set("timing.health_detection=2h");
    // The balancer takes from 180 s to 900 s to notice, which is a tenth of the run.
    let run = case.work("load", "rate = '1/s', service_time = '1ms'").hit(180, "crash-instance", "i-1").run();
    assert_eq!(run.metric("unserved_share.load"), 0.05);
}
