//! Handlers that do not get to finish.

use crate::harness::*;

const TIMEOUTS: &str = "hook_timeouts";

fn draining(keys: &str) -> Case {
    group(2).drained(keys)
}

#[test]
fn a_heartbeat_that_comes_too_late_is_sent_sooner() {
    let slow = draining("heartbeat_timeout = '5m', handler = { completes_after = '20m', heartbeat_every = '6m' }");
    slow.assert_cured("heartbeat-too-slow", &["every 6m", "after 5m"], TIMEOUTS);
    let late = slow.set("lifecycle_hooks.drain.handler.heartbeat_every=5m").set("timing.notification=2");
    late.assert_cured("heartbeat-too-slow", &[], TIMEOUTS);
    slow.set("lifecycle_hooks.drain.handler.completes_after=5m").assert_quiet();
}

#[test]
fn heartbeats_stretch_a_wait_only_so_far() {
    let stretched = draining("heartbeat_timeout = 30, handler = { completes_after = '1h', heartbeat_every = 10 }");
    stretched.assert_cured("global-timeout-too-short", &["after 50m"], TIMEOUTS);
    stretched.on_alibaba().assert_cured("global-timeout-too-short", &["after 13m 20s"], TIMEOUTS);
    let endless = stretched.set("lifecycle_hooks.drain.handler.completes_after=60h");
    assert_eq!(
        endless.assert_cured("global-timeout-too-short", &["keep"], TIMEOUTS).desire(1, 0).metric("terminated"),
        0.0
    );
}

#[test]
fn a_handler_that_is_slower_than_its_timeout_or_than_another_hook_is_cut_off() {
    let case = draining("heartbeat_timeout = '5m', handler.completes_after = '20m'");
    let enough = case.assert_cured("work-outlasts-hook", &["needs 20m and sends no heartbeats"], TIMEOUTS);
    let abandoned = enough.hook("logs", "terminating", "handler = { completes_after = '1m', result = 'ABANDON' }");
    abandoned.assert_cured("work-outlasts-hook", &["Hook logs", "end with CONTINUE"], "hooks_abandoned");
}

#[test]
fn a_hook_that_nothing_completes_is_given_a_handler_that_does() {
    for (keys, words) in [
        ("", "no handler in this scenario"),
        ("handler.completes_after = 'never'", "never completes it"),
        ("handler = { completes_after = 60, miss_probability = 0.1 }", "misses 10%"),
        ("handler = { completes_after = 60, starts_on = ['spot-notice'] }", "only on a Spot notice"),
        ("handler = { completes_after = '20m', gives_up_after = '15m' }", "gives up"),
    ] {
        draining(keys).assert_cured("hook-never-completed", &[words], TIMEOUTS);
    }
    let launching = group(1).hook("boot", "launching", "heartbeat_timeout = 30");
    launching.assert_cured("hook-never-completed", &["Hook boot", "with ABANDON"], TIMEOUTS);
    draining("").set("lifecycle_hooks.drain.name=7/ci").assert_cured("hook-never-completed", &[], TIMEOUTS);
}

#[test]
fn a_handler_falls_behind_only_in_a_scale_in_that_the_scenario_makes() {
    let handler = "handler = { completes_after = '4m', heartbeat_every = 30, concurrency = 2 }";
    let case = group(10).drained(&format!("heartbeat_timeout = '10m', {handler}"));
    case.assert_quiet();
    case.desire(600, 0).assert_cured("handler-falls-behind", &["2 at a time", "concurrency="], TIMEOUTS);
    case.desire(600, 0).set("lifecycle_hooks.drain.handler.concurrency=4").assert_quiet();
}

#[test]
fn alibaba_s_heartbeats_can_cut_a_long_timeout_short() {
    let case = draining("heartbeat_timeout = '1h', handler.completes_after = 'idle'").on_alibaba();
    let case = case.work("jobs", "service_time = '45m', rate = '1/h'");
    case.assert_quiet();
    let beating = case.set("lifecycle_hooks.drain.handler.heartbeat_every=1m");
    beating.assert_cured("work-outlasts-hook", &["after 30m"], "work_lost");
}
