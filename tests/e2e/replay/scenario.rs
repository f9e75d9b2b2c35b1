//! A history as a scenario.

use super::*;

/// The imported scenario, which repeats the history on every seed, and the metrics of its runs.
#[track_caller]
fn repeated(text: &str, [launched, terminated]: [u32; 2]) -> (String, Value) {
    let desk = Desk::new();
    let imported = desk.pipe(text, "import -").exits(0);
    assert!(!imported.err.contains("does not repeat"), "{}{}", imported.err, imported.out);
    let metrics =
        desk.pipe(&imported.out, "sweep - --runs 40 --format json").exits(0).json()["points"][0]["metrics"].take();
    let means = ["launched", "terminated", "refused"].map(|name| metrics[name]["mean"].as_f64().unwrap());
    assert_eq!(means, [launched, terminated, 0].map(f64::from), "{}", imported.out);
    (imported.out, metrics)
}

#[test]
fn changes_of_capacity_and_failures_become_actions() {
    let (toml, _) = repeated(&morning().text(), [3, 2]);
    assert_has(&toml, "at = \"10s\"\ndo = \"set-desired-capacity\"\ndesired_capacity = 2");
    assert_has(&toml, "at = \"20m\"\ndo = \"crash-instance\"\ninstance_id = \"i-1\"");
    assert_has(&toml, "reaction = 7\n");
}

#[test]
fn a_measured_termination_is_not_counted_again_as_draining_or_a_hook() {
    let [group, attributes] = balanced(300);
    let (drain, none) = (hook("TERMINATING", 600), json!({ "LifecycleHooks": [] }));
    for (length, others, timeouts) in [
        (342, vec![], 0),
        (342, vec![group.clone(), attributes.clone(), none], 0),
        (42, vec![group.clone()], 0),
        (500, vec![drain.clone()], 0),
        (641, vec![drain.clone()], 1),
        (5000, vec![drain.clone()], 0),
        (500, vec![group.clone(), attributes.clone(), drain.clone()], 0),
        (941, vec![group, attributes, drain], 1),
    ] {
        let log = Log::of(3).taking(5, length);
        for log in [log.clone().scale_in(0, &["i-1a"]), log.take_out(0, "i-1a", DEAD)] {
            let (toml, metrics) = repeated(&log.with(&others), [0, 1]);
            let means = ["drain_time_max", "hook_timeouts"].map(|name| metrics[name]["mean"].as_f64().unwrap());
            assert_eq!(means, [length, timeouts].map(f64::from), "{toml}");
        }
    }
}

#[test]
fn a_measured_launch_is_not_counted_again_as_a_warmup_or_a_hook() {
    let (log, warm) =
        (Log::of(0).taking(125, 41).scale_out(0, &["i-1a"]), group(json!({ "DefaultInstanceWarmup": 60 })));
    assert_has(&repeated(&log.with(std::slice::from_ref(&warm)), [1, 0]).0, "launch = 65\n");
    let (toml, _) = repeated(&log.with(&[warm, hook("LAUNCHING", 30)]), [1, 0]);
    assert_has(&toml, "launch = 5.5\n");
    assert_has(&toml, "completes_after = 59.5, heartbeat_every = 29");
}

#[test]
fn a_timeout_stays_one_beside_heartbeats_a_longer_hook_or_a_launch_that_went_on() {
    let lasting = |lengths: &[u32]| {
        let each = (0..).zip(lengths);
        each.fold(Log::of(9), |log, (n, length)| log.taking(5, *length).scale_in(n * 2000, &[&format!("i-{n}a")]))
    };
    let (toml, _) = repeated(&lasting(&[641, 641, 641, 1500]).with(&[hook("TERMINATING", 600)]), [0, 4]);
    assert_has(&toml, r#"completes_after = 1459, heartbeat_every = 599, runs_on = "outside", miss_probability = 0.75"#);

    let mut longer = hook("TERMINATING", 3600);
    longer["LifecycleHooks"][0]["LifecycleHookName"] = "logs".into();
    let mut going_on = hook("LAUNCHING", 600);
    going_on["LifecycleHooks"][0]["DefaultResult"] = "CONTINUE".into();
    let two_hooks = lasting(&[641, 641]).with(&[hook("TERMINATING", 600), longer]);
    let slow_launches = Log::of(0).taking(605, 41).scale_out(0, &["i-1a", "i-2a"]).with(&[going_on]);
    for (text, counts) in [(two_hooks, [0, 2]), (slow_launches, [2, 0])] {
        assert_eq!(repeated(&text, counts).1["hook_timeouts"]["mean"], 2.0);
        assert_has(replayed(&text, "")["findings"][0]["message"].as_str().unwrap(), "2 of 2");
    }
}

#[test]
fn an_abandoned_launch_never_serves() {
    let abandoned = |log: Log, t: u32, id| log.but("StatusCode", "Cancelled").take_out(t + 600, id, "a launch failure");
    let log = abandoned(Log::of(0).taking(600, 41).scale_out(0, &["i-1a"]), 9, "i-1a");
    let log = abandoned(log.launch_for(610, "i-2a", "a launch failure"), 612, "i-2a");
    let log = log.taking(100, 41).launch_for(1220, "i-3a", "a launch failure");
    for others in [vec![hook("LAUNCHING", 600)], vec![]] {
        let (_, metrics) = repeated(&log.with(&others), [3, 2]);
        // The third is let in at 22m 2s, and its application is assumed to have started 2 minutes after it booted.
        assert!((1322.0..1350.0).contains(&metrics["outage_time"]["mean"].as_f64().unwrap()), "{metrics}");
        assert_eq!(metrics["hooks_abandoned"]["mean"], 2.0);
    }
}

#[test]
fn a_failure_at_random_waits_for_an_instance_that_serves_and_not_for_one_that_will_be_abandoned() {
    let log = Log::of(1).taking(600, 41).scale_out(0, &["i-1a"]).but("StatusCode", "Cancelled");
    let log = log.taking(100, 41).scale_out(20, &["i-2a"]).scale_in(40, &["i-0a"]);
    let log = log.take_out(129, "i-2a", DEAD).take_out(609, "i-1a", "a launch failure");
    repeated(&log.text(), [2, 3]);
}

#[test]
fn a_change_that_the_group_could_not_follow_is_made_with_a_process_suspended() {
    let started = format!("an instance was started {DIFFERENCE}, increasing the capacity from 0 to 1");
    let refused = "Launching a new EC2 instance.  Status Reason: No capacity. Launching EC2 instance failed.";
    let log = Log::of(0).add(9.0, 0, refused.into(), cause(&[Log::of(0).trigger(0, 1), (7, started.clone())]));
    let log = log.but("StatusCode", "Failed").launched(3602.0, "i-1a", cause(&[(3600, started)]));
    let blocked = "Could not scale to desired capacity because all remaining instances are protected from scale-in.";
    let why = cause(&[log.trigger(5000, 0), (5007, "group reached equilibrium".into())]);
    let log = log.add(5007.0, 0, blocked.into(), why).but("StatusCode", "Cancelled");
    let (toml, metrics) = repeated(&log.text(), [1, 0]);
    assert_has(&toml, "at = \"1h 23m 20s\"\ndo = \"set-desired-capacity\"\ndesired_capacity = 0");
    assert!(metrics["outage_time"]["mean"].as_f64() > Some(3600.0), "{metrics}");
}

#[test]
fn the_fleet_at_the_start_is_worked_back_and_todays_settings_do_not_act_again() {
    let listed = |id: &str| json!({ "InstanceId": id, "AvailabilityZone": "a", "LifecycleState": "InService" });
    let today = group(json!({
        "MinSize": 4, "MaxSize": 4, "Instances": [listed("i-0a"), listed("i-2a")],
        "NewInstancesProtectedFromScaleIn": true, "SuspendedProcesses": [{ "ProcessName": "Terminate" }],
    }));
    let log = Log::of(3).scale_out(0, &["i-2a", "i-3a"]).scale_in(600, &["i-1a", "i-3a"]);
    let (toml, _) = repeated(&log.with(&[today]), [2, 2]);
    let ids: Vec<_> = toml.lines().filter_map(|line| line.strip_prefix("id = ")).collect();
    assert_eq!(ids, ["\"i-1a\"", "\"i-0a\"", "\"unnamed-1\""]);
}

#[test]
fn whatever_launched_or_terminated_is_repeated() {
    let (refresh, spot) = ("an instance refresh", "an EC2 Spot Instance interruption notice");
    let log = Log::of(0).scale_out(0, &["i-1a", "i-2a", "i-3a", "i-4a"]).scale_in(300, &["i-4a"]);
    let log = log.rebalance(600, "i-5b", "i-1a").launch_for(900, "i-6a", refresh).take_out(982, "i-2a", refresh);
    let log = log.replace(1200, "i-3a", DEAD, "i-7a").replace(1200, "i-6a", FAILS_PROBES, "i-8a");
    let log = log.replace(1500, "i-5b", spot, "i-9b").take_out(1800, "i-7a", FAILS_PROBES);
    repeated(&log.text(), [9, 7]);
}

#[test]
fn changes_that_follow_closely_do_not_cancel_out() {
    let slow_to_react = format!("an instance was started {DIFFERENCE}, increasing the capacity from 0 to 1");
    let log = Log::of(0).launched(16.0, "i-0a", cause(&[Log::of(0).trigger(0, 1), (14, slow_to_react)]));
    repeated(&log.scale_in(60, &["i-0a"]).scale_out(68, &["i-1a"]).scale_in(83, &["i-1a"]).text(), [2, 2]);
}

#[test]
fn standby_and_detachment_are_repeated_whether_or_not_the_run_has_the_same_instance() {
    let moves = |log: Log| {
        let by_request = |what| format!("instance i-1a was {what} in response to a user request");
        [
            ("Moving EC2 instance to Standby", by_request("moved to standby") + ", shrinking the capacity from 2 to 1"),
            (
                "Moving EC2 instance out of Standby",
                by_request("moved out of standby") + ", increasing the capacity from 1 to 2",
            ),
            ("Detaching EC2 instance", by_request("detached") + ", shrinking the capacity from 2 to 1"),
            (
                "Attaching an existing EC2 instance",
                "an instance was added in response to user request. Keeping the capacity at the new 2".into(),
            ),
        ]
        .into_iter()
        .zip((600..).step_by(8))
        .fold(log, |log, ((doing, why), t)| log.add(t.into(), 6, format!("{doing}: i-1a"), cause(&[(t, why)])))
        .scale_in(900, &["i-1a", "i-2a"])
        .text()
    };
    let certain = moves(Log::of(0).scale_out(0, &["i-1a", "i-2a"]));
    assert_has(&repeated(&certain, [2, 2]).0, "do = \"exit-standby\"\ninstance_ids = [\"i-1\"]");
    assert_eq!(each(&replayed(&certain, "")["desired"], "from"), json!([0, 2, 1, 2, 1, 2]));
    repeated(&moves(Log::of(0).scale_out(0, &["i-1a", "i-2a", "i-3a"]).scale_in(300, &["i-3a"])), [3, 3]);
}

#[test]
fn a_history_that_cannot_be_repeated_says_so() {
    let mut twice = Log::of(1).scale_in(0, &["i-1a"]);
    twice.capacity = 1;
    let err = Desk::new().pipe(&twice.scale_in(600, &["i-1a"]).text(), "import -").exits(0).err;
    assert_has(&err, "launches 0 and terminates 1, against 0 and 2");
}
