//! How many instances could take work.

use crate::harness::*;

fn serving(run: &Run) -> Vec<(f64, u64)> {
    run.events("serving", &[]).into_iter().map(|event| (time(event), event["to"].as_u64().unwrap())).collect()
}

fn fewest_and_outage(run: &Run) -> [f64; 2] {
    ["min_serving", "outage_time"].map(|name| run.metric(name))
}

#[test]
fn a_dead_instance_is_in_service_and_does_not_serve_nor_does_its_replacement_until_it_has_started() {
    let case = group(1).set("timing.health_detection=100").set("timing.startup=50");
    let run = case.hit(600, "crash-instance", "i-1").run();
    assert_eq!((serving(&run), fewest_and_outage(&run)), (vec![(0., 1), (600., 0), (750., 1)], [0., 150.]));
}

#[test]
fn an_empty_group_is_no_outage_until_it_is_wanted() {
    assert_eq!(fewest_and_outage(&group(0).set("timing.launch=40").desire(600, 1).desire(900, 0).run()), [0., 40.]);
}

#[test]
fn a_failing_application_does_not_serve_and_an_impaired_machine_does() {
    let fault =
        |name| group(2).set("timing.impaired_tolerance=1h").act(60, name, "instance_id = 'i-1', lasts = 30").run();
    assert_eq!(serving(&fault("fail-app")), [(0., 2), (60., 1), (90., 2)]);
    assert_eq!(serving(&fault("impair-instance")), [(0., 2)]);
}

#[test]
fn behind_a_balancer_one_that_has_recovered_serves_once_it_is_routed_to_if_only_as_a_last_resort() {
    let recovering = |size| {
        let keys = "health_check_interval = 10, unhealthy_threshold = 2, healthy_threshold = 5";
        serving(&group(size).balancer(keys).act(5, "fail-app", "instance_id = 'i-1', lasts = 100").run())
    };
    assert_eq!(recovering(2), [(0., 2), (5., 1), (150., 2)]);
    assert_eq!(recovering(1), [(0., 1), (5., 0), (105., 1)]);
}

#[test]
fn an_outage_ends_with_the_duration_though_a_drain_goes_on() {
    let case = draining("").set("duration=1000").set("timing.health_detection=1h");
    assert_eq!(fewest_and_outage(&case.hit(900, "crash-instance", "i-2").run()), [0., 100.]);
}

#[test]
fn an_outage_that_the_end_of_the_run_cuts_short_does_not_meet_a_bound_on_its_length() {
    let late = group(1).set("duration=1000").set("timing.health_detection=50").set("expect.outage_time.max=600");
    let late = late.hit(900, "crash-instance", "i-1");
    let (ended, open) = (late.set("timing.startup=10").run(), late.set("timing.startup=1h").run());
    let seen = |run: &Run| (run.metric("outage_time"), run.metric("outages_unfinished"), run.outcome.passed());
    assert_eq!([seen(&ended), seen(&open)], [(60., 0., true), (100., 1., false)]);
}
