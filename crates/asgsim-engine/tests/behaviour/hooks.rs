//! Waits, their timeouts and their results.

use crate::harness::*;

const HEARTBEAT: &str = "record-lifecycle-action-heartbeat";
const COMPLETE: &str = "complete-lifecycle-action";
const WAIT: &str = "lifecycle_hook_name = 'drain', instance_id = 'i-1'";

fn complete(case: &Case, secs: u32, result: &str) -> Case {
    case.act(secs, COMPLETE, &format!("{WAIT}, lifecycle_action_result = '{result}'"))
}

/// One instance and a launching hook, `boot`, of five minutes. `i-2` launches at 60 s.
fn booting(keys: &str) -> Case {
    group(1).hook("boot", "launching", &format!("heartbeat_timeout = '5m', {keys}")).desire(60, 2)
}

#[test]
fn a_hook_with_no_handler_holds_an_instance_for_an_hour_and_abandons() {
    let run = draining("").run();
    assert_eq!(run.path("i-1"), ["InService", "Terminating", "Terminating:Wait", "Terminating:Proceed", "Terminated"]);
    assert_eq!(run.ended("i-1"), [(4200., "ABANDON", "heartbeat-timeout")]);
    assert_eq!(["hook_timeouts", "hooks_abandoned", "drain_time_max"].map(|name| run.metric(name)), [1., 1., 3600.]);
}

#[test]
fn a_heartbeat_restarts_the_timer_from_now() {
    let run = draining("").act(2400, HEARTBEAT, WAIT).run();
    assert_eq!(run.ended("i-1"), [(6000., "ABANDON", "heartbeat-timeout")]);
    let deadlines: Vec<_> = run.events("hook", &[]).iter().map(|event| event["deadline"].clone()).collect();
    assert_eq!(deadlines, [4200, 6000, 6000]);
}

#[test]
fn heartbeats_stretch_a_wait_to_48_hours_or_100_timeouts() {
    let long = draining("handler = { heartbeat_every = '30m' }").run();
    assert_eq!(long.ended("i-1"), [(600. + 48. * 3600., "ABANDON", "global-timeout")]);
    let short =
        draining("heartbeat_timeout = 30, default_result = 'continue', handler = { heartbeat_every = 20 }").run();
    assert_eq!(short.ended("i-1"), [(600. + 3000., "CONTINUE", "global-timeout")]);
    assert_eq!((short.metric("hook_timeouts"), short.metric("hooks_abandoned")), (1., 0.));
}

#[test]
fn a_timeout_of_48_hours_is_waited_out() {
    assert_eq!(draining("heartbeat_timeout = '48h'").run().at("i-1", "Terminated"), 600. + 48. * 3600.);
}

#[test]
fn neither_result_keeps_a_terminating_instance() {
    for result in ["CONTINUE", "ABANDON"] {
        let run = complete(&draining(""), 900, result).run();
        assert_eq!((run.ended("i-1"), run.at("i-1", "Terminated")), (vec![(900., result, "action")], 900.));
    }
}

#[test]
fn a_call_with_no_open_wait_is_refused() {
    let nothing_open = "No active Lifecycle Action found with instance ID i-1";
    complete(&draining(""), 4201, "CONTINUE").run().assert_refused(nothing_open);
    draining("").act(599, HEARTBEAT, WAIT).run().assert_refused(nothing_open);
}

#[test]
fn each_wait_has_a_token_that_names_it() {
    let case = draining("").hook("logs", "terminating", "");
    let first = case.run();
    let tokens: Vec<_> = first.events("hook", &[("phase", "started")]).iter().map(|e| text(e, "token")).collect();
    assert_eq!(tokens[0].split('-').map(str::len).collect::<Vec<_>>(), [8, 4, 4, 4, 12]);
    let by = |token| {
        let keys = format!("lifecycle_hook_name = 'drain', lifecycle_action_token = '{token}'");
        case.act(900, COMPLETE, &format!("{keys}, lifecycle_action_result = 'CONTINUE'")).run()
    };
    assert_eq!(by(tokens[0]).ended("i-1")[0], (900., "CONTINUE", "action"));
    by(tokens[1]).assert_refused(&format!("No active Lifecycle Action found with token {}", tokens[1]));
}

#[test]
fn continue_waits_for_the_other_hook_and_abandon_cuts_it_off() {
    let case =
        draining("handler.completes_after = '20m'").hook("logs", "terminating", "handler.completes_after = '5m'");
    assert_eq!(case.run().at("i-1", "Terminated"), 1800.);
    let run = case.set("lifecycle_hooks.logs.handler.result=ABANDON").run();
    assert_eq!(run.ended("i-1"), [(900., "ABANDON", "handler"), (900., "ABANDON", "cancelled")]);
    assert_eq!((run.at("i-1", "Terminated"), run.metric("hooks_abandoned")), (900., 1.));
}

#[test]
fn a_launch_that_continues_enters_service_and_the_starting_fleet_is_exempt() {
    let run = booting("default_result = 'CONTINUE'").run();
    assert_eq!(run.path("i-2"), ["Pending", "Pending:Wait", "Pending:Proceed", "InService"]);
    assert_eq!((run.at("i-2", "InService"), run.path("i-1")), (360., vec!["InService"]));
}

#[test]
fn an_abandoned_launch_passes_the_terminating_hook_and_is_replaced() {
    let run = booting("").hook("drain", "terminating", "handler.completes_after = '1m'").run();
    let path = ["Pending", "Pending:Wait", "Terminating", "Terminating:Wait", "Terminating:Proceed", "Terminated"];
    assert_eq!(run.path("i-2"), path);
    assert_eq!(run.left()[0], (360., "i-2", "launch-abandoned"));
    assert_eq!((run.at("i-2", "Terminated"), run.at("i-3", "Pending")), (420., 360.));
}

#[test]
fn launches_that_keep_failing_back_off_up_to_an_hour() {
    let launches = booting("").set("timing.launch_backoff=1m").set("duration=5h").run().launches();
    let pauses: Vec<_> = launches.windows(2).map(|pair| pair[1] - pair[0] - 300.).collect();
    assert_eq!(pauses[..9], [0., 60., 120., 240., 480., 960., 1920., 3600., 3600.]);
}

#[test]
fn terminating_an_instance_cancels_its_launching_wait() {
    let run = booting("").terminate(100, "i-2", true).run();
    assert_eq!((run.ended("i-2"), run.at("i-2", "Terminated")), (vec![(100., "ABANDON", "cancelled")], 100.));
}

#[test]
fn deleting_a_hook_continues_terminations_and_abandons_launches() {
    let run = draining("").act(900, "delete-lifecycle-hook", "lifecycle_hook_name = 'drain'").desire(1000, 0).run();
    assert_eq!(run.ended("i-1"), [(900., "CONTINUE", "action")]);
    assert_eq!(run.path("i-2"), ["InService", "Terminating", "Terminated"]);

    let case = booting("default_result = 'CONTINUE'");
    let run = case.act(100, "delete-lifecycle-hook", "lifecycle_hook_name = 'boot'").run();
    assert_eq!((run.left(), run.at("i-3", "InService")), (vec![(100., "i-2", "launch-abandoned")], 100.));
    case.act(100, "delete-lifecycle-hook", "lifecycle_hook_name = 'x'")
        .run()
        .assert_refused("no lifecycle hook named x");
}

#[test]
fn an_edit_keeps_the_other_keys_and_affects_later_waits_only() {
    let edit = "lifecycle_hook_name = 'drain', heartbeat_timeout = 60";
    let case = draining("default_result = 'CONTINUE'").act(700, "put-lifecycle-hook", edit);
    let run = case.act(750, HEARTBEAT, WAIT).desire(800, 0).run();
    assert_eq!(run.ended("i-1"), [(750. + 3600., "CONTINUE", "heartbeat-timeout")]);
    assert_eq!(run.ended("i-2"), [(860., "CONTINUE", "heartbeat-timeout")]);
}

#[test]
fn a_new_hook_needs_a_transition_and_room() {
    group(1)
        .act(60, "put-lifecycle-hook", "lifecycle_hook_name = 'x'")
        .run()
        .assert_refused("needs a `lifecycle_transition`");
    let full = (0..50).fold(group(1), |case, n| case.hook(&format!("h{n}"), "launching", ""));
    let put = |name| format!("lifecycle_hook_name = '{name}', lifecycle_transition = 'terminating'");
    let run = full.act(60, "put-lifecycle-hook", &put("h7")).act(70, "put-lifecycle-hook", &put("x")).run();
    run.assert_refused("at most 50");
}

#[test]
fn a_replacement_launches_while_the_old_instance_waits() {
    let run = group(1).hook("drain", "terminating", "").terminate(60, "i-1", false).run();
    assert_eq!((run.at("i-2", "InService"), run.at("i-1", "Terminated")), (60., 3660.));
    assert_eq!((run.metric("min_in_service"), run.metric("max_running")), (0., 2.));
}

#[test]
fn a_call_completes_a_launching_hook() {
    let keys = "lifecycle_hook_name = 'boot', instance_id = 'i-2', lifecycle_action_result = 'CONTINUE'";
    let run = group(1).hook("boot", "launching", "").desire(60, 2).act(90, "complete-lifecycle-action", keys).run();
    assert_eq!((run.ended("i-2"), run.at("i-2", "InService")), (vec![(90.0, "CONTINUE", "action")], 90.0));
}

#[test]
fn a_driver_sees_when_a_wait_times_out() {
    let (engine, _) = draining("heartbeat_timeout = 300").stepped_to(asgsim_scenario::Time::from_secs(700));
    assert_eq!(engine.instance(&"i-1".into()).unwrap().waits[0].deadline.elapsed().as_secs(), 900);
}
