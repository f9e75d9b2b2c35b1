//! Updates by CloudFormation and Terraform.

use crate::harness::*;

const GAP: &str = "capacity-gap";
const FAILS: &str = "rollout-cannot-finish";
const UNDOES: &str = "update-undoes-scaling";

fn slow(size: u32) -> Case {
    group(size).set("timing.launch=5").set("timing.startup=2m")
}

#[test]
fn a_rolling_update_with_its_defaults_replaces_everyone_before_anyone_serves() {
    let fixed = slow(4).rolling("").assert_cured(GAP, &["waits for no signal", "signals=true"], "outage_time");
    assert_eq!((fixed.metric("min_serving"), fixed.metric("rollouts_failed")), (3.0, 0.0));
    slow(4).rolling("pause_time = 'PT2M'").assert_quiet();
    let alone = slow(1).set("group.max_size=1").rolling(SIGNALS);
    assert_eq!(alone.assert_cured(GAP, &["min_instances_in_service=1"], "outage_time").metric("min_serving"), 1.0);
}

#[test]
fn a_rolling_update_is_held_to_its_floor_and_to_half_of_the_group() {
    let full = |policy: &str| slow(9).set("group.max_size=9").rolling(&format!("max_batch_size = 9, {policy}"));
    let case = full(&format!("min_instances_in_service = 3, {SIGNALS}"));
    assert_eq!(case.assert_cured(GAP, &["leaves 3 serving"], "terminated").metric("min_serving"), 6.0);
    full(&format!("min_instances_in_service = 8, {SIGNALS}")).assert_quiet();
    full("min_instances_in_service = 8").assert_cured(GAP, &["should keep 8"], "outage_time");
}

#[test]
fn a_signal_comes_before_the_balancer_sends_traffic() {
    let case = slow(2).balancer("").set("group.health_check_grace_period=5m");
    let case = case.rolling(&format!("min_instances_in_service = 2, {SIGNALS}"));
    assert_eq!(
        case.assert_cured(GAP, &["before the balancer", "signals_when=healthy"], "terminated").metric("min_serving"),
        2.0
    );
}

#[test]
fn a_new_group_must_serve_before_the_old_one_goes() {
    let behind = slow(4).balancer("").set("group.health_check_grace_period=5m");
    for (case, words) in [
        (slow(4).replacing(""), ["no `creation_policy`", "count=4"]),
        (behind.terraform(""), ["destroys the old group first", "min_elb_capacity=4"]),
        (behind.terraform("create_before_destroy = true"), ["no `min_elb_capacity`", "min_elb_capacity=4"]),
        (slow(4).terraform(""), ["create_before_destroy=true", "await-startup"]),
    ] {
        let fixed = case.assert_cured(GAP, &words, "outage_time");
        assert_eq!((fixed.metric("min_serving"), fixed.metric("rollouts_failed")), (4.0, 0.0));
    }
}

#[test]
fn an_update_that_fails_is_given_the_time_that_it_needs() {
    let slower = slow(4).set("timing.startup=12m");
    let behind = slower.balancer("").set("group.health_check_grace_period=15m");
    let held = group(4).drained("handler.completes_after = '20m'");
    for (case, words) in [
        (slower.rolling(SIGNALS), ["signalled in time", "pause_time=13m"]),
        (slower.replacing("creation_policy.resource_signal.count = 4"), ["takes 12m", "timeout"]),
        (behind.terraform("create_before_destroy = true, min_elb_capacity = 4"), ["balancer", "capacity_timeout"]),
        (held.terraform("create_before_destroy = true"), ["not empty", "timeouts.delete=30m"]),
    ] {
        assert_eq!(case.assert_cured(FAILS, &words, "rollouts_failed").metric("rollouts_failed"), 0.0);
    }
}

#[test]
fn an_update_that_is_refused_or_blocked_is_not_passed_in_silence() {
    let full = group(4).set("group.max_size=4").rolling("min_instances_in_service = 4");
    full.assert_cured(FAILS, &["is refused", "max_size=5"], "refused");
    let protected = group(2).set("group.new_instances_protected_from_scale_in=true").replacing("");
    protected.assert_cured(FAILS, &["protected from scale-in"], "rollouts_unfinished");
}

#[test]
fn an_update_cuts_work_off_even_where_workers_protect_themselves() {
    let case = slow(4).work("jobs", "service_time = '3m', rate = '20/h', worker.protects_while_busy = true");
    let case = case.rolling("pause_time = '5m'");
    case.assert_cured("no-terminating-hook", &["update-stack"], "work_lost");
}

#[test]
fn drains_overlap_unless_the_pause_covers_them() {
    let case = slow(4).drained("handler.completes_after = '4m'");
    let fixed = case.rolling(SIGNALS).assert_cured("drains-overlap", &["hold 2", "pause_time=5m"], "draining_hours");
    assert_eq!(fixed.metric("max_running"), 5.0);
    slow(4).drained("handler.completes_after = '1m'").rolling(&format!("max_batch_size = 2, {SIGNALS}")).assert_quiet();
}

#[test]
fn a_scale_out_is_undone_unless_the_update_holds_the_alarms() {
    let policy = format!("min_instances_in_service = 1, {SIGNALS}");
    let case = slow(4).tracking_load().rolling(&policy);
    let finding = case.warning(UNDOES, &["a policy raises", "AlarmNotification"]);
    assert_eq!(case.replay(&finding).metric("launched"), 5.0);
    case.fixed(&finding).assert_quiet();
    slow(4).tracking_load().set("group.suspended_processes=['AlarmNotification']").rolling(&policy).assert_quiet();
}

#[test]
fn a_schedule_is_undone_only_if_it_falls_in_the_update() {
    let at = |minute| format!("scheduled_actions.peak={{ recurrence = '{minute} 0 * * *', desired_capacity = 6 }}");
    slow(4).set(&at(3)).rolling(SIGNALS).warning(UNDOES, &["peak raises the desired capacity to 6", "back to 4"]);
    slow(4).set(&at(50)).rolling(SIGNALS).assert_quiet();
}

#[test]
fn a_new_group_forgets_how_far_the_old_one_had_grown() {
    group(2).desire(10, 8).replacing("").warning(UNDOES, &["a group of 2", "is 8"]);
    group(8).replacing("configured_capacity = 2").warning(UNDOES, &["a group of 2", "configured_capacity=8"]);
    group(8).replacing("").assert_quiet();
}

#[test]
fn an_update_is_also_judged_at_a_size_that_the_group_can_scale_to() {
    let scaling = slow(4).tracking_load().set("group.max_size=9");
    let held = format!("suspend_processes = ['AlarmNotification'], {SIGNALS}");
    let rolling = scaling.rolling(&format!("min_instances_in_service = 3, max_batch_size = 9, {held}"));
    let finding = rolling.warning(GAP, &["3 serving of a desired capacity of 9", "after the group has scaled"]);
    assert_eq!(rolling.replay(&finding).metric("min_serving"), 3.0);
    rolling.fixed(&finding).assert_quiet();
    let replacing = scaling.replacing("creation_policy.resource_signal.count = 4");
    replacing.fixed(&replacing.warning(UNDOES, &["a group of 4", "configured_capacity=9"])).assert_quiet();
}

#[test]
fn pods_die_in_an_update_that_nothing_drains_for() {
    let case = group(3).set("kubernetes.apps.web={ kind = 'Deployment', replicas = 3 }").rolling("pause_time = '10m'");
    case.assert_cured("no-node-drainer", &["the scenario itself"], "replicas_killed");
}

#[test]
fn a_huge_fleet_s_update_is_scaled_down_with_it() {
    let case = slow(1).set("group.max_size=50001").set("group.desired_capacity=50000");
    let report = case.rolling(&format!("min_instances_in_service = 50000, max_batch_size = 100, {SIGNALS}")).check();
    assert_eq!((report.fleet_share, report.findings), (0.02, vec![]));
}

#[test]
fn an_update_with_no_policy_replaces_nothing_unless_a_refresh_follows() {
    assert_eq!(group(2).update("").codes(), ["update-replaces-nothing"]);
    group(2).update("").act(90, "start-instance-refresh", "").assert_quiet();
}
