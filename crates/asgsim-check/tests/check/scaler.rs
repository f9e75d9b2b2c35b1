//! Queue scalers and forecasts.

use crate::harness::*;

fn scaled() -> Case {
    group(0).set("group.max_size=20").work("jobs", "service_time = '10m', rate = '30/h'").set("scaler={}")
}

fn draining() -> Case {
    scaled().drained("handler.completes_after = 'idle'")
}

fn predictive(keys: &str) -> Case {
    let policy = format!("{{ policy_type = 'PredictiveScaling', mode = 'ForecastAndScale', {keys} }}");
    group(2).set(&format!("scaling_policies.ahead={policy}"))
}

#[test]
fn a_scaler_takes_busy_workers_but_wakes_an_empty_group_and_can_carry_its_work() {
    assert!(scaled().metric("work_lost") > 0.0);
    assert_eq!(scaled().codes(), ["no-terminating-hook"]);
    assert_eq!(scaled().assert_cured("no-terminating-hook", &[], "work_lost").metric("work_lost"), 0.0);
}

#[test]
fn a_probe_holds_the_scaler_still() {
    let case = draining().set("timing.startup=5m").balancer("").set("group.health_check_grace_period=0");
    let case = case.work("requests", "service_time = 1, rate = '1/m'");
    case.assert_cured("grace-shorter-than-startup", &["all 20 runs of a scale-out"], "terminated");
}

#[test]
fn no_suspension_keeps_a_rolling_update_from_undoing_what_a_scaler_does() {
    let case = draining().rolling("pause_time = '15m', suspend_processes = ['AlarmNotification']");
    let finding = case.warning("update-undoes-scaling", &["the scaler raises", "instance refresh"]);
    assert!(!finding.message.contains("--set"));
}

#[test]
fn a_forecast_that_may_lift_max_size_is_no_overload() {
    let case = predictive("capacity_forecast.values = [8, 8]").set("group.max_size=2");
    let case = case.work("load", "service_time = 1, slots = 1, rate = '4/s'");
    assert_eq!(case.codes(), ["fleet-overloaded"]);
    case.set("scaling_policies.ahead.max_capacity_breach_behavior=IncreaseMaxCapacity").assert_quiet();
}

#[test]
fn a_predictive_policy_that_does_nothing_says_why() {
    let (never, blind) = ("policy-never-invoked", "metric-without-data");
    let at_ten = predictive("capacity_forecast = { timestamps = ['2026-01-05T10:00:00Z'], values = [3] }");
    let late = at_ten.set("start=2026-01-05T09:30:00Z").set("duration=40m");
    late.assert_quiet();
    late.set("duration=20m").warning(never, &["no hour of its forecast"]);
    late.set("scaling_policies.ahead.mode=ForecastOnly").warning(never, &["ForecastOnly"]);
    let by_cpu = predictive("metric = 'ASGCPUUtilization', target_value = 50");
    by_cpu.warning(blind, &["nothing uses the CPU"]);
    let loaded = by_cpu.work("load", "service_time = 1, slots = 10, rate = '2/s'");
    loaded.warning(never, &["a day of history"]);
    loaded.set("duration=2d").assert_quiet();
}
