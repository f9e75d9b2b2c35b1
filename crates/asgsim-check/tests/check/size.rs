//! Scenarios that are too large to run whole.

use crate::harness::*;

#[test]
fn a_huge_fleet_is_scaled_down_with_its_work_and_its_handler() {
    let handler = "handler = { completes_after = '4m', concurrency = 100_000 }";
    let case = group(1).set("group.max_size=1000000").set("group.desired_capacity=1000000").desire(60, 0);
    let case = case.drained(&format!("heartbeat_timeout = '10m', {handler}"));
    let report = case.check();
    assert_eq!((report.fleet_share, report.findings[0].code), (0.001, "handler-falls-behind"));
    assert_eq!(case.replay(&report.findings[0]).metric("hook_timeouts"), 800.0);
}

#[test]
fn a_late_action_of_a_run_that_is_cut_short_is_probed_on_its_own() {
    let case = group(4).set("duration=300d").work("requests", "service_time = 2, rate = '300/s', slots = 1000");
    let report = case.balancer("").act(20_000_000, "crash-instance", "instance_id = 'i-1'").check();
    assert!(report.stopped_at.is_some_and(|until| until.as_secs_f64() < 1e6));
    assert_eq!(report.findings.iter().map(|finding| finding.code).collect::<Vec<_>>(), ["work-cut-off"]);
}

#[test]
fn a_drain_that_cannot_be_followed_to_its_end_is_never_passed_in_silence() {
    let case =
        group(1).work("jobs", "service_time = '1ms', rate = '500/s'").set("duration=1m").set("timing.notification=90m");
    let case = case.drained("heartbeat_timeout = '2h', handler.completes_after = 'idle'");
    assert_eq!(case.codes(), ["probe-incomplete"]);
}

#[test]
fn the_scenario_s_seed_changes_nothing() {
    let case = group(4).set("timing.preset=typical").work("jobs", "service_time = { exponential = 5 }, rate = '3/m'");
    assert_eq!(case.check().findings, case.set("seed=9").check().findings);
}

#[test]
fn a_scenario_that_cannot_be_run_is_not_called_free_of_hazards() {
    let case =
        group(2).hook("boot", "launching", "handler = { completes_after = 0, result = 'ABANDON' }").desire(60, 3);
    case.warning("probe-incomplete", &["the scenario itself fails with seed 1", "loops at 1m"]);
}

#[test]
fn heavy_traffic_does_not_keep_the_scenario_s_own_run_from_its_late_actions() {
    let hook = "heartbeat_timeout = '10m', handler = { completes_after = '4m', concurrency = 1 }";
    let case = group(10).drained(hook).set("duration=30d").desire(2_000_000, 1);
    let web = case.balancer("").work("requests", "service_time = '10ms', rate = '200/s', slots = 9");
    assert_eq!(web.codes(), ["handler-falls-behind"]);
}

#[test]
fn thinning_the_work_leaves_the_fleet_as_it_is() {
    let case = group(20).work("connections", "service_time = '3h', rate = '100/s'").set("duration=5m");
    let report =
        case.act(60, "start-instance-refresh", "preferences.instance_warmup = 60").set("timing.startup=60").check();
    assert!(
        report.work_share < 0.05 && report.findings.iter().all(|it| it.code != "capacity-gap"),
        "{:#?}",
        report.findings
    );
}
