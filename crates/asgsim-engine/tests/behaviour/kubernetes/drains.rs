use serde_json::json;

use super::*;

#[test]
fn a_drain_evicts_every_pod_at_once_and_does_not_wait_for_replacements() {
    let run = api(3).drain(100, "i-1").run();
    assert_eq!(run.changes("node", "i-1"), [(0.0, "ready"), (100.0, "cordoned"), (103.0, "drained")]);
    assert_eq!(["replicas_evicted", "min_ready.api", "outage_time.api"].map(|it| run.metric(it)), [3.0, 0.0, 12.0]);
    assert_eq!(run.hold(), json!({ "kind": "stopping", "app": "api", "lasted": 3 }));
}

#[test]
fn pre_stop_spends_the_grace_period_and_a_late_sigterm_still_gets_two_seconds() {
    let ends = |pre_stop, stops_after, ends: (f64, &str)| {
        let case = api(1).set(&format!("kubernetes.apps.api.pre_stop={pre_stop}"));
        assert_eq!(
            case.set(&format!("kubernetes.apps.api.stops_after={stops_after}")).drain(0, "i-1").run().ends(),
            [ends]
        );
    };
    ends(10, 5, (15.0, "exit"));
    ends(10, 20, (30.0, "exit"));
    ends(10, 21, (30.0, "grace"));
    ends(45, 5, (32.0, "grace"));
    ends(45, 2, (32.0, "exit"));
}

#[test]
fn a_pod_with_no_stop_time_exits_just_in_time() {
    let run = group(2).app("api", "instances = ['i-1']").drain(0, "i-1").run();
    assert_eq!((run.ends(), run.metric("replicas_killed")), (vec![(30.0, "exit")], 0.0));
}

#[test]
fn a_timeout_fails_the_drain_kills_nothing_and_yields_to_an_exit_at_that_instant() {
    let slow = api(1).set("kubernetes.apps.api.stops_after=20");
    let run = slow.act(0, "drain", "instance_id = 'i-1', timeout = 19").run();
    assert_eq!((run.drains(), run.ends()), (vec![(19.0, "failed")], vec![(20.0, "exit")]));
    assert_eq!(run.metric("drains_failed"), 1.0);
    assert_eq!(slow.act(0, "drain", "instance_id = 'i-1', timeout = 20").run().drains(), [(20.0, "succeeded")]);
}

#[test]
fn a_daemon_set_s_pod_stays_and_its_end_is_no_kill() {
    let run = api(1).app("logs", "kind = 'DaemonSet'").drain(0, "i-1").terminate(60, "i-1", false).run();
    assert_eq!(run.ends(), [(3.0, "exit"), (60.0, "machine")]);
    assert_eq!(["replicas_evicted", "replicas_killed", "min_ready.logs"].map(|it| run.metric(it)), [1.0, 0.0, 1.0]);
}

#[test]
fn a_flag_that_is_turned_off_fails_the_node_before_any_eviction() {
    let case = api(1).app("bare", "kind = 'Pod', instances = ['i-1']");
    let run = case.act(0, "drain", "instance_id = 'i-1', force = false").run();
    assert_eq!((run.drains(), run.metric("replicas_evicted")), (vec![(0.0, "failed")], 0.0));
    assert_eq!(run.hold()["flag"], "--force");
}

#[test]
fn a_drain_can_bypass_a_budget_and_shorten_the_grace_period() {
    let case = api(1).budget("api", "min_available = 1");
    let run = case.act(0, "drain", "instance_id = 'i-1', disable_eviction = true, grace_period = 2").run();
    assert_eq!((run.ends(), run.metric("time_below_budget")), (vec![(2.0, "grace")], 12.0));
}

#[test]
fn a_handler_completes_its_hook_when_the_pods_are_gone_and_a_short_hook_kills_them() {
    let case =
        api(3).budget("api", "min_available = 2").hook("drain", "terminating", "handler.completes_after = 'drained'");
    assert_eq!(case.desire(0, 1).run().ended("i-1"), [(33.0, "CONTINUE", "handler")]);
    let timed = |secs| case.set(&format!("lifecycle_hooks.drain.heartbeat_timeout={secs}")).desire(0, 1).run();
    assert_eq!(timed(33).metric("replicas_killed"), 0.0);
    assert_eq!((timed(32).metric("replicas_killed"), timed(32).drains()), (1.0, vec![(32.0, "cut-short")]));
}

#[test]
fn a_departure_is_followed_past_the_duration_and_a_bare_drain_counts_as_unfinished() {
    let blocked = api(1).budget("api", "min_available = 1").set("duration=60");
    let run = blocked.hook("drain", "terminating", "handler.completes_after = 'drained'").desire(0, 1).run();
    assert_eq!((run.ends(), run.metric("min_ready.api")), (vec![(3600.0, "machine")], 0.0));
    assert!(run.metric("outage_time.api") >= 110.0);
    let run = blocked.drain(0, "i-1").set("expect.drains_failed.max=0").run();
    assert_eq!((run.drains(), run.outcome.passed()), (vec![(60.0, "unfinished")], false));
}

#[test]
fn a_drain_that_is_blocked_for_two_days_takes_no_more_steps_than_one_of_a_minute() {
    let steps = |timeout| {
        let case = api(3).budget("api", "min_available = 3").set("duration=3d");
        let case = case.act(0, "drain", &format!("instance_id = 'i-1', timeout = '{timeout}'"));
        case.stepped_to(asgsim_kernel::Time::NEVER).0.steps()
    };
    assert_eq!(steps("48h"), steps("1m"));
}

#[test]
fn only_a_node_can_be_drained() {
    api(1).set("timing.startup=60").desire(0, 3).drain(30, "i-3").run().assert_refused("has not joined");
}

#[test]
fn a_drain_that_fails_does_not_pass() {
    let drained = api(1).act(0, "drain", "instance_id = 'i-1', timeout = 60").set("expect.replicas_killed.max=0");
    assert!(drained.run().outcome.passed());
    assert!(!drained.budget("api", "min_available = 1").run().outcome.passed());
}

#[test]
fn an_outage_that_the_end_of_the_run_cuts_short_does_not_pass() {
    let late = api(1).budget("api", "min_available = 1").set("duration=600");
    let late = late.act(540, "drain", "instance_id = 'i-1', disable_eviction = true");
    for bound in [r#"expect."outage_time.api".max=120"#, "expect.time_below_budget.max=120"] {
        assert!(late.set(bound).run().outcome.passed(), "{bound}");
        let outcome = late.set(bound).set("kubernetes.apps.api.ready_after=100").run().outcome;
        assert!(!outcome.passed(), "{bound}");
    }
}

#[test]
fn replicas_that_are_left_pending_are_told_of() {
    let findings = api(2).set("duration=600").hit(0, "cordon", "i-2").drain(60, "i-1").run().outcome.findings;
    assert!(
        findings[0].message.contains("2 new replicas still waiting, as no node has room")
            && findings[0].message.contains("9m"),
        "{findings:?}"
    );
}
