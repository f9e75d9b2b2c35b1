//! What a run costs, and its other measures.

use asgsim_scenario::Metric;

use crate::harness::*;

#[test]
fn a_wait_is_billed_and_a_shutdown_is_not() {
    let run = draining("").set("timing.shutdown=45").set("group.hourly_price=0.36").run();
    assert_eq!((run.seconds_of("instance_hours"), run.seconds_of("draining_hours")), (7200. + 4200., 3600.));
    assert_eq!((run.metric("cost"), run.metric("drain_time_max")), (1.14, 3645.));
}

#[test]
fn billing_starts_when_the_machine_runs_even_in_a_launching_wait() {
    let case = group(0).set("timing.launch=100").hook("boot", "launching", "default_result = 'CONTINUE'");
    assert_eq!(case.desire(100, 1).run().seconds_of("instance_hours"), 7000.);
}

#[test]
fn standby_is_billed_but_not_a_crashed_or_detached_machine() {
    let billed = |case: Case| case.run().seconds_of("instance_hours");
    assert_eq!(billed(group(1).withdraw(100, "enter-standby", "i-1", true)), 7200.);
    assert_eq!(billed(group(1).set("timing.health_detection=1h").hit(100, "crash-instance", "i-1")), 100. + 3500.);
    let detached = group(1).withdraw(100, "detach-instances", "i-1", true);
    assert_eq!(billed(detached.call(7000, "attach-instances", "i-1")), 100. + 200.);
}

#[test]
fn a_start_costs_at_least_a_minute_or_each_hour_begun() {
    let billed = |case: &Case, until| case.desire(0, 1).desire(until, 0).run().seconds_of("instance_hours");
    assert_eq!([10, 61].map(|until| billed(&group(0), until)), [60., 61.]);
    let hourly = group(0).set("group.billing=hourly").set("duration=3h");
    assert_eq!([10, 3600, 3601].map(|until| billed(&hourly, until)), [3600., 3600., 7200.]);
}

#[test]
fn an_hourly_instance_of_the_starting_fleet_pays_to_the_end_of_its_own_hour() {
    let case = group(1).set("group.billing=hourly").set("instances=[{ id = 'x', age = '50m' }]");
    assert_eq!(case.desire(60, 0).run().seconds_of("instance_hours"), 600.);
}

#[test]
fn past_the_duration_only_a_drain_is_billed_and_only_while_it_lasts() {
    // i-1 leaves at 600 s and waits for ten minutes, and i-2 is billed for 1000 s.
    let case = draining("heartbeat_timeout = 600").set("duration=1000");
    let hours = |case: Case| {
        let run = case.run();
        [run.seconds_of("instance_hours") - 1000., run.seconds_of("draining_hours")]
    };
    let retained = case.set("group.instance_lifecycle_policy.retention_triggers.terminate_hook_abandon=retain");
    assert_eq!(hours(retained), [1200., 600.]);
    for call in ["detach-instances", "enter-standby"] {
        let balanced = group(2).set("duration=1000").balancer("deregistration_delay = 600");
        assert_eq!(hours(balanced.withdraw(600, call, "i-1", true))[0], 1200., "{call}");
    }
    let aged = "instances=[{ id = 'i-1', age = '2h' }, { id = 'i-2', age = '1h' }]";
    assert_eq!(hours(case.set("group.billing=hourly").set(aged)), [3600., 600.]);
    let spot = group(1).set("duration=1000").set("instances=[{ id = 'i-1', market = 'spot' }]");
    assert_eq!(
        spot.hit(990, "spot-interruption", "i-1").set("timing.launch=60").run().seconds_of("instance_hours"),
        1000.
    );
}

#[test]
fn drain_percentiles_are_times_that_occurred() {
    let keys = "handler = { completes_after = 100, concurrency = 1 }";
    let run = group(4).hook("drain", "terminating", keys).desire(60, 0).run();
    assert_eq!(["drain_time_p50", "drain_time_p99", "drain_time_max"].map(|name| run.metric(name)), [200., 400., 400.]);
}

#[test]
fn what_was_not_measured_is_null() {
    let metrics = group(1).run().outcome.metrics;
    assert_eq!([Metric::Cost, Metric::DrainTimeMax, Metric::WorkLost].map(|metric| metrics.get(metric)), [None; 3]);
}

#[test]
fn an_expectation_includes_its_bounds() {
    let passes = |bounds| draining("").set(&format!("expect.drain_time_max={bounds}")).run().outcome.passed();
    assert_eq!(["{ min = '1h', max = '1h' }", "{ max = 3599 }", "{ min = 3601 }"].map(passes), [true, false, false]);
}
