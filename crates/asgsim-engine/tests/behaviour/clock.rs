//! The order of one instant, the end of a run, and what a seed fixes.

use asgsim_engine::RunError;

use crate::harness::*;

#[test]
fn a_completion_or_heartbeat_at_the_deadline_is_in_time() {
    assert_eq!(draining("handler.completes_after = '1h'").run().ended("i-1"), [(4200., "CONTINUE", "handler")]);
    let beating = draining("handler = { heartbeat_every = '1h', completes_after = '150m' }").run();
    assert_eq!(beating.ended("i-1"), [(9600., "CONTINUE", "handler")]);
    let keys = "lifecycle_hook_name = 'drain', instance_id = 'i-1', lifecycle_action_result = 'CONTINUE'";
    let by_hand = draining("").act(4200, "complete-lifecycle-action", keys).run();
    assert_eq!(by_hand.ended("i-1"), [(4200., "CONTINUE", "action")]);
}

#[test]
fn actions_run_by_time_then_in_file_order_and_the_group_reacts_to_the_last() {
    let run = group(2).desire(120, 1).desire(60, 0).desire(60, 2).desire(90, 2).run();
    assert_eq!(run.desired(), [(0., 2), (60., 0), (60., 2), (120., 1)]);
    assert_eq!(run.left(), [(120., "i-1", "scale-in")]);
}

#[test]
fn a_leaving_instance_is_followed_past_the_end_and_billed_to_its_own() {
    let run = draining("").set("duration=1000").set("timing.shutdown=30").run();
    assert_eq!(run.at("i-1", "Terminated"), 4230.);
    assert_eq!(["terminated", "hook_timeouts", "drain_time_max"].map(|name| run.metric(name)), [1., 1., 3630.]);
    assert_eq!((run.seconds_of("instance_hours"), run.seconds_of("draining_hours")), (1000. + 4200., 3600.));
}

#[test]
fn actions_and_scaling_stop_at_the_end() {
    assert_eq!(group(2).desire(7200, 1).run().desired(), [(0., 2)]);
    assert_eq!(group(2).set("timing.reaction=10").desire(7195, 1).run().left(), []);
    let launching = group(0).hook("boot", "launching", "").desire(7000, 1).run();
    assert_eq!((launching.path("i-1"), launching.metric("hook_timeouts")), (vec!["Pending", "Pending:Wait"], 0.));
}

#[test]
fn a_machine_shutting_down_at_the_end_is_followed_but_the_group_does_no_more_with_it() {
    let case = group(0).set("timing.shutdown=30").desire(7000, 1).call(7190, "terminate-instances", "i-1");
    for case in [case.hook("boot", "launching", ""), case.set("timing.health_detection=2m")] {
        let run = case.run();
        let late = run.events.iter().filter(|event| time(event) > 7200.);
        let late: Vec<_> = late.map(|event| (time(event), text(event, "event"))).collect();
        assert_eq!(late, [(7220., "machine"), (7220., "run")]);
    }
}

#[test]
fn a_loop_in_which_no_time_passes_is_an_error() {
    let case = group(0).hook("boot", "launching", "handler = { completes_after = 0, result = 'ABANDON' }");
    let error = case.desire(60, 1).run_with(&mut ()).unwrap_err();
    assert!(matches!(error, RunError::ZeroTimeLoop { .. }) && error.to_string().contains("loops at 1m"), "{error}");
}

#[test]
fn a_busy_instant_is_not_a_loop() {
    let case = group(0).set("group.max_size=6000").hook("boot", "launching", "handler.completes_after = 0");
    let outcome = case.desire(60, 6000).run_with(&mut ()).unwrap();
    assert_eq!(outcome.metrics.get(asgsim_scenario::Metric::MaxRunning), Some(6000.));
}

#[test]
fn a_run_needs_a_duration() {
    let endless = scenario("group = { min_size = 1, max_size = 1 }").checked();
    assert_eq!(asgsim_engine::run(&endless, &mut ()), Err(RunError::NoDuration));
}

fn noisy() -> Case {
    draining("handler.completes_after = { uniform = ['1m', '9m'] }").set("timing={}")
}

#[test]
fn a_seed_fixes_every_event() {
    assert_eq!(noisy().run().events, noisy().run().events);
    assert_ne!(noisy().run().events, noisy().set("seed=2").run().events);
}

#[test]
fn an_instances_draws_do_not_depend_on_what_happens_to_others() {
    let crowded = noisy().desire(60, 5).terminate(200, "i-4", true).run();
    assert_eq!(crowded.changes("state", "i-1"), noisy().run().changes("state", "i-1"));
}
