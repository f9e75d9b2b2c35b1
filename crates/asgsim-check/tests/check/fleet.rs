//! Groups that cannot keep, add or shed instances.

use crate::harness::*;

fn refreshing(size: u32, preferences: &str) -> Case {
    group(size).set("timing.startup=4m").act(
        60,
        "start-instance-refresh",
        &format!("preferences = {{ {preferences} }}"),
    )
}

fn tracking(metric: &str) -> Case {
    let policy = format!("{{ policy_type = 'TargetTrackingScaling', metric = '{metric}', target_value = 50 }}");
    group(4).set(&format!("scaling_policies.track={policy}")).set("group.min_size=1")
}

fn simple(case: &Case, name: &str, change: i32, alarm: &str) -> Case {
    let keys = format!("adjustment_type = 'ChangeInCapacity', scaling_adjustment = {change}, alarm = {{ {alarm} }}");
    case.set(&format!("scaling_policies.{name}={{ {keys} }}"))
}

#[test]
fn a_replacement_loop_is_foretold_exactly_when_a_run_has_one() {
    for (kind, startup, grace) in [
        ("application", 45, 0),
        ("application", 120, 110),
        ("application", 120, 121),
        ("classic", 100, 120),
        ("classic", 100, 400),
    ] {
        let case = group(1).balancer(&format!("type = '{kind}'")).set(&format!("timing.startup={startup}"));
        let case = case.set(&format!("group.health_check_grace_period={grace}"));
        if case.desire(60, 2).set("duration=20m").metric("terminated") > 0.0 {
            case.assert_cured("grace-shorter-than-startup", &["(`timing.startup`)"], "terminated");
        } else {
            case.assert_quiet();
        }
    }
}

#[test]
fn a_startup_time_that_the_file_does_not_give_is_called_an_assumption() {
    let case = group(1).set("timing.preset=typical").balancer("health_check_interval = 10");
    let finding = case.warning("grace-shorter-than-startup", &["assumed to take 2m"]);
    assert_eq!(case.desire(60, 2).metric("terminated"), 0.0);
    // The probe launches five, so some of these are their replacements.
    assert!(case.replay(&finding).metric("terminated") > 5.0);
    case.fixed(&finding).assert_quiet();
    case.set("timing.startup=2m").warning("grace-shorter-than-startup", &["takes 2m"]);
}

#[test]
fn a_refresh_that_outruns_the_startup_leaves_a_gap_until_the_warmup_covers_it() {
    let fixed = refreshing(10, "").assert_cured("capacity-gap", &["should keep 90%", "warmup"], "outage_time");
    assert_eq!(fixed.metric("min_serving"), 9.0);
    refreshing(4, "instance_warmup = '4m'").assert_quiet();
    let alone = refreshing(1, "instance_warmup = '4m'");
    assert_eq!(alone.assert_cured("capacity-gap", &["leaves 0 serving"], "outage_time").metric("outage_time"), 0.0);
}

#[test]
fn a_maintenance_policy_and_a_lifetime_are_held_to_their_promise_with_no_action() {
    let slow = group(4).set("timing.startup=4m");
    slow.assert_quiet();
    let policy = "group.instance_maintenance_policy={ min_healthy_percentage = 100, max_healthy_percentage = 150 }";
    slow.set(policy).assert_cured("capacity-gap", &["A health replacement leaves 3 serving"], "terminated");
    slow.set("group.max_instance_lifetime=7d").assert_cured("capacity-gap", &["maximum lifetime"], "outage_time");
}

#[test]
fn a_rollout_that_cannot_finish_is_found_even_if_the_run_ends_first() {
    let protect = "instance_ids = ['i-3'], protected_from_scale_in = true";
    let case = refreshing(4, "instance_warmup = '4m'").act(1, "set-instance-protection", protect);
    let suspended = refreshing(4, "").set("group.suspended_processes=['Launch']");
    assert_eq!(suspended.replay(&suspended.warning("rollout-cannot-finish", &[])).metric("rollouts_unfinished"), 1.0);
    for case in [case.clone(), case.set("duration=6m")] {
        case.assert_cured("rollout-cannot-finish", &["i-3 is protected"], "rollouts_failed");
    }
}

#[test]
fn a_failed_application_stays_unless_the_group_heeds_the_balancer() {
    let case = group(2).set("timing.startup=4m").set("load_balancer={}");
    for (case, words) in [(case.clone(), "health_check_grace_period"), (case.on_alibaba(), "with a hook")] {
        let finding = case.warning("balancer-checks-off", &[words]);
        assert_eq!(case.replay(&finding).metric("min_serving"), 1.0);
        case.fixed(&finding).assert_quiet();
    }
}

#[test]
fn a_metric_that_is_per_instance_cannot_leave_zero() {
    let jobs = |case: Case| case.work("jobs", "service_time = 0.001, rate = '1/h'").set("timing.shutdown_grace=1");
    let case = jobs(tracking("BacklogPerInstance")).set("group.min_size=0");
    case.assert_cured("stuck-at-zero", &["min_size=1"], "unserved_share");
    simple(&case, "wake", 1, "metric = 'QueueLength', comparison_operator = '>', threshold = 0").assert_quiet();
}

#[test]
fn a_warmup_is_held_against_the_time_that_a_newcomer_takes_to_serve() {
    let case =
        tracking("ASGAverageCPUUtilization").work("load", "service_time = 1, rate = '2/s'").set("timing.startup=9m");
    for case in [case.clone(), case.set("scaling_policies.track.estimated_instance_warmup=1m")] {
        case.assert_cured("warmup-shorter-than-startup", &["serves only after 9m"], "launched");
    }
    case.hook("boot", "launching", "handler.completes_after = '9m'").assert_quiet();
}

#[test]
fn the_warmup_that_is_offered_ends_the_overshoot() {
    let case = tracking("ASGAverageCPUUtilization").work("load", "service_time = 1, slots = 10, rate = '36/s'");
    let case = case.set("timing={ startup = '4m' }").set("group.default_instance_warmup=1m");
    let fixed = case.fixed(&case.warning("warmup-shorter-than-startup", &[]));
    for seed in (1..=20).map(|seed| format!("seed={seed}")) {
        assert!(case.set(&seed).metric("max_running") > 8.0);
        assert_eq!(fixed.set(&seed).metric("max_running"), 8.0, "{seed}");
    }
}

#[test]
fn the_wait_before_a_rebalance_terminates_hides_no_loss_of_short_and_rare_work() {
    let case = group(2).set("timing={}").set("group.availability_zones=['a', 'b']");
    let case = case.work("jobs", "rate = '4/d', service_time = '25s'");
    assert!(case.replay(&case.warning("zone-rebalance-cuts-work", &[])).metric("work_lost") > 0.0);
}

#[test]
fn thresholds_too_close_together_flap_and_a_load_that_changes_does_not() {
    let cpu =
        |operator| format!("metric = 'ASGAverageCPUUtilization', comparison_operator = '{operator}', threshold = 80");
    let case = simple(&simple(&group(4).set("group.min_size=1"), "up", 1, &cpu(">")), "down", -1, &cpu("<"));
    let case = case.work("load", "service_time = '100ms', slots = 10, rate = '360/s'");
    let fixed = case.assert_cured("scaling-flaps", &["down.alarm.threshold"], "terminated");
    let steps: Vec<_> = (0..20).map(|hour| format!("['{hour}h', '{}/s']", 300 + hour % 2 * 400)).collect();
    fixed.set("duration=20h").set(&format!("workloads.load.rate=[{}]", steps.join(","))).assert_quiet();
}

#[test]
fn a_fleet_that_never_grows_to_its_max_size_is_overloaded_all_the_same() {
    let case =
        simple(&group(4), "up", 1, "metric = 'ASGAverageCPUUtilization', comparison_operator = '>', threshold = 200");
    let case = case.set("group.min_size=1").work("load", "service_time = 1, rate = '40/s'");
    case.warning("fleet-overloaded", &["90% of workload load"]);
}

#[test]
fn a_held_instance_stalls_simple_scaling_except_behind_a_balancer() {
    let case = group(2).drained("heartbeat_timeout = '2h', handler.completes_after = '1h'");
    let case = case.set("signals.load.points=[[0, 10], [900, 90]]").desire(600, 1).set("duration=1h");
    let case = simple(&case, "out", 1, "metric = 'load', comparison_operator = '>', threshold = 70");
    case.warning("hook-stalls-simple-scaling", &["for 1h", "alarm of out would", "step scaling"]);
    case.balancer("").assert_quiet();
    assert!(case.metric("launched") == 0.0 && case.balancer("").metric("launched") > 0.0);
}

#[test]
fn a_protected_fleet_shrinks_once_protection_is_lifted() {
    let new = group(3).set("group.new_instances_protected_from_scale_in=true").desire(600, 0);
    let listed = group(2).set("instances=[{ id = 'a', protected = true }, { id = 'b', protected = true }]");
    for case in [new.clone(), listed.desire(600, 0)] {
        let fixed = case.fixed(&case.warning("all-instances-protected", &[]));
        fixed.assert_quiet();
        assert!(case.metric("terminated") == 0.0 && fixed.metric("terminated") > 0.0);
    }
    new.act(9, "set-instance-protection", "instance_ids = ['i-1'], protected_from_scale_in = false").assert_quiet();
}
