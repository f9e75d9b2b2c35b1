use serde_json::json;

use super::*;

fn drained(case: &Case) -> Run {
    case.status(0, "i-1", "DRAINING").run()
}

#[test]
fn a_drain_starts_up_to_the_ceiling_and_stops_down_to_the_floor() {
    // The percentages, when tasks begin to stop, when the drain is over, and the fewest that are healthy.
    let table = [
        ((100, 200), [60., 60.], 390., 4.),
        ((50, 200), [0., 0.], 330., 2.),
        ((50, 100), [0., 0.], 330., 2.),
        ((75, 100), [0., 390.], 720., 3.),
        ((100, 125), [60., 450.], 780., 4.),
        ((75, 125), [0., 60.], 390., 3.),
    ];
    for ((least, most), stops, end, fewest) in table {
        let run = drained(&api(4).percents(least, most));
        assert_eq!(run.replicas("Terminating"), stops, "{least}/{most}");
        assert_eq!((run.drains(), run.metric("min_ready")), (vec![(end, "succeeded")], fewest), "{least}/{most}");
        assert_eq!(["replicas_evicted", "replicas_killed", "time_below_budget"].map(|it| run.metric(it)), [2., 0., 0.]);
    }
}

#[test]
fn with_no_room_either_way_a_drain_never_moves() {
    for (count, least, most) in [(4, 100, 100), (1, 1, 199), (3, 75, 125)] {
        let run = drained(&api(count).percents(least, most));
        assert_eq!((run.drains(), run.metric("replicas_evicted")), (vec![(7200., "unfinished")], 0.));
        assert_eq!(run.hold(), json!({ "kind": "service", "service": "api", "lasted": 7200, "reason": "needs-all" }));
    }
}

#[test]
fn tasks_that_the_floor_needs_run_on_until_an_instance_has_room() {
    let case = packed(2, 8);
    assert_eq!(drained(&case).hold()["reason"], "no-room");
    assert_eq!(drained(&case.desire(500, 3)).drains(), [(500., "succeeded")]);
}

#[test]
fn a_task_that_is_stopping_keeps_its_place_under_the_ceiling() {
    let run = drained(&api(4).percents(75, 100));
    assert_eq!((run.replicas("Starting"), &run.hold()["reason"]), (vec![330., 720.], &json!("ceiling")));
}

#[test]
fn a_pending_task_stops_at_once_and_a_running_one_takes_its_time() {
    let case = |at| {
        group(1)
            .service("api", "desired_count = 0, deregistration_delay = 300")
            .count(0, 1)
            .status(at, "i-1", "DRAINING")
    };
    assert_eq!(case(30).run().drains(), [(30., "succeeded")]);
    assert_eq!(case(31).run().drains(), [(361., "succeeded")]);
}

#[test]
fn a_task_is_killed_at_its_stop_timeout() {
    let end = |after: u32| {
        drained(&api(1).set(&format!("ecs.services.api.stops_after={after}")))
            .ends()
            .pop()
            .map(|(at, by)| (at, by.to_owned()))
    };
    assert_eq!(
        [end(5), end(30), end(31)],
        [(365., "exit"), (390., "exit"), (390., "grace")].map(|(at, by)| Some((at, by.into())))
    );
}

#[test]
fn daemons_stop_last_and_come_back_with_the_instance() {
    let case = api(2).daemon("stop_timeout = 10");
    let stopped = |case: &Case| drained(case).times("replica", &[("app", "logs"), ("to", "Terminating")]);
    assert_eq!((stopped(&case), stopped(&case.set("ecs.daemons_stop_early=true"))), (vec![390.], vec![60.]));
    assert_eq!(drained(&case).drains(), [(400., "succeeded")]);
    let started =
        |at| drained(&case.status(at, "i-1", "ACTIVE")).times("replica", &[("app", "logs"), ("to", "Starting")]);
    assert_eq!([started(100), started(395), started(500)], [vec![], vec![400.], vec![500.]]);
}

#[test]
fn an_instance_that_is_active_again_keeps_its_tasks_and_the_replacements_go() {
    let run = drained(&api(4).status(10, "i-1", "ACTIVE"));
    assert_eq!((run.drains(), run.metric("drains_failed")), (vec![(10., "cancelled")], 0.));
    assert_eq!((run.ends(), run.metric("replicas_evicted")), (vec![(10., "exit"); 2], 0.));
}

#[test]
fn only_an_active_instance_can_become_draining() {
    api(2).status(0, "i-1", "DRAINING").status(5, "i-1", "DRAINING").run().assert_refused("is DRAINING, not ACTIVE");
    let booting = api(2).set("timing.startup=100").desire(0, 3);
    booting.status(50, "i-3", "DRAINING").run().assert_refused("has not joined the cluster");
}

#[test]
fn the_scheduler_can_take_its_time() {
    assert_eq!(drained(&api(2).set("ecs.scheduler_delay=7")).replicas("Terminating"), [74.]);
}

#[test]
fn tasks_elsewhere_count_toward_the_floor() {
    let case = api(4).set("ecs.services.api.ready_elsewhere=3").percents(75, 100);
    assert_eq!(drained(&case).replicas("Terminating"), [0.]);
}

#[test]
fn tasks_on_a_dead_machine_are_replaced_once_it_is_missed() {
    let run = api(4).set("timing.health_detection=45").hit(100, "crash-instance", "i-1").run();
    assert_eq!((run.replicas("Starting"), run.metric("time_below_budget")), (vec![145.; 2], 105.));
}
