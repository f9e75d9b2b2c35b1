//! What a post-mortem looks for, each beside a history that comes close and is in order.

use super::*;

#[track_caller]
fn finding(text: &str, code: &str) -> Option<Value> {
    replayed(text, "")["findings"].as_array().unwrap().iter().find(|it| it["code"] == code).cloned()
}

#[track_caller]
fn assert_found(text: &str, code: &str, part: &str) {
    assert_has(finding(text, code).unwrap_or_else(|| panic!("no {code}"))["message"].as_str().unwrap(), part);
}

#[test]
fn a_termination_is_held_against_the_hook_timeout_and_any_delay_that_is_known() {
    let code = "hook-timeout-reached";
    let lasting = |length, others: &[Value]| Log::of(1).taking(5, length).scale_in(0, &["i-1a"]).with(others);
    let [group, attributes] = balanced(300);
    let all = [group.clone(), attributes, hook("TERMINATING", 600)];
    assert_found(&lasting(941, &all), code, "the 5m deregistration delay and the whole 10m timeout");
    assert_eq!(finding(&lasting(850, &all), code), None);
    assert_found(&lasting(650, &[group, hook("TERMINATING", 600)]), code, "i-1a (10m 50s");
    assert_eq!(finding(&lasting(342, &[balanced(0)[0].clone(), hook("TERMINATING", 300)]), code), None);
    let as_it_was =
        replayed(&lasting(641, &[hook("TERMINATING", 600)]), "--set load_balancer.deregistration_delay=300");
    assert_eq!(as_it_was["findings"], json!([]));
    assert_found(&lasting(3641, &[]), code, "default timeout");
    assert_eq!(finding(&lasting(3641, &[json!({ "LifecycleHooks": [] })]), code), None);
    let open = Log::of(1).scale_in(0, &["i-1a"]).but("StatusCode", "MidTerminatingLifecycleAction");
    assert_found(&open.scale_out(7200, &["i-2a"]).text(), code, "still open");
}

#[test]
fn a_loop_is_a_chain_of_short_lives_and_not_many_failures() {
    let failing = |every: u32, ids: [(&str, &str); 3]| {
        let log = Log::of(0).scale_out(0, &["i-1a", "i-2a", "i-3a"]);
        let log = (1..).zip(ids).fold(log, |log, (n, (old, new))| log.replace(n * every, old, FAILS_PROBES, new));
        finding(&log.text(), "replacement-loop")
    };
    let chain = [("i-1a", "i-4a"), ("i-4a", "i-5a"), ("i-5a", "i-6a")];
    assert_eq!(failing(400, chain).unwrap()["instances"], json!(["i-1a", "i-4a", "i-5a"]));
    assert_eq!(failing(7200, chain), None);
    assert_eq!(failing(400, [("i-1a", "i-4a"), ("i-2a", "i-5a"), ("i-3a", "i-6a")]), None);
}

#[test]
fn flapping_is_turning_back_soon_and_often() {
    let waves = |every: u32, count: u32| {
        let wave = |log: Log, n| {
            let id = format!("i-{n}a");
            log.scale_out(2 * n * every, &[&id]).scale_in((2 * n + 1) * every, &[&id])
        };
        (0..count).fold(Log::of(1), wave).text()
    };
    assert_found(&waves(1000, 3), "scaling-flaps", "reversed direction 5 times, between 1 and 2");
    assert_eq!([finding(&waves(1000, 1), "scaling-flaps"), finding(&waves(40_000, 3), "scaling-flaps")], [None, None]);
}

#[test]
fn failed_launches_and_blocked_scale_ins_are_counted_with_their_reasons() {
    let refused = |log: Log, t| {
        let description =
            "Launching a new EC2 instance.  Status Reason: There is no Spot capacity. Launching EC2 instance failed.";
        log.add(t, 0, description.into(), String::new()).but("StatusCode", "Failed")
    };
    let blocked = "Could not scale to desired capacity because all remaining instances are protected from scale-in.";
    let log = refused(refused(Log::of(0), 0.5), 60.5)
        .add(90.5, 0, blocked.into(), String::new())
        .but("StatusCode", "Cancelled");
    assert_found(
        &log.text(),
        "launches-failed",
        "2 launches failed, from 2026-11-17T09:00:00Z to 2026-11-17T09:01:00Z: There is no Spot",
    );
    assert_found(&log.text(), "scale-in-blocked", "blocked once");
    assert_eq!(counts(&replayed(&log.text(), "")), [0, 0, 2, 1, 0]);
}

#[test]
fn a_rebalance_is_churn() {
    assert_found(&Log::of(2).rebalance(600, "i-3b", "i-1a").text(), "rebalance-churn", "even out the zones: i-1a");
}

#[test]
fn a_lost_change_a_short_batch_and_a_missing_page_are_gaps() {
    let mut jumped = morning();
    jumped.capacity = 4;
    assert_found(&jumped.scale_out(5000, &["i-4a"]).text(), "history-gap", "from 1 to 4 by 2026-11-17T10:23:20Z");
    let mut short = morning();
    short.activities.remove(1);
    assert_found(&short.text(), "history-gap", "from 0 to 2 at 2026-11-17T09:00:19Z, with 1 listed");
    assert_found(
        &json!({ "Activities": morning().activities, "NextToken": "x" }).to_string(),
        "history-gap",
        "NextToken",
    );
}

#[test]
fn unknown_words_are_shown_and_decide_nothing() {
    let log = morning().shrink((5000, "the stars were wrong".into()), &["i-2b"]);
    let log = log.add(6000.0, 1, "Replacing a root volume".into(), String::new()).but("StatusCode", "Pondering");
    let result = replayed(&log.text(), "");
    assert_eq!((&result["counts"]["terminated"], &result["counts"]["open"]), (&3.into(), &1.into()));
    assert_eq!(each(&result["picks"], "instance"), json!(["i-3a"]));
    let text = Desk::new().pipe(&log.text(), "replay -").exits(0).out;
    for words in ["the stars were wrong", "Replacing a root volume", "StatusCode Pondering"] {
        assert_found(&log.text(), "unknown-wording", words);
        assert_has(&text, &format!("AWS says \"{words}\""));
    }
}

#[test]
fn a_cancelled_launch_into_the_warm_pool_is_a_failed_launch() {
    let log = Log::of(0).add(0.5, 600, "Launching a new EC2 instance into warm pool: i-1a".into(), String::new());
    assert_found(&log.but("StatusCode", "Cancelled").text(), "launches-failed", "1 launch was cancelled");
}
