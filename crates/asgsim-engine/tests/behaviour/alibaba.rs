//! An Alibaba group's instances, where their lifecycle differs from AWS's.

use crate::harness::*;

/// Two hours of `size` instances in one zone, with no latencies. The oldest, `i-1`, goes first.
pub fn alibaba(size: u32) -> Case {
    scenario(&format!(
        "provider = 'alibaba'\nduration = '2h'\ntiming = {{ preset = 'instant' }}
         group = {{ min_size = 0, max_size = 100, desired_capacity = {size} }}"
    ))
}

/// Two instances and a scale-in hook with these further keys. `i-1` leaves at 600 s.
fn removing(hook_keys: &str) -> Case {
    alibaba(2).hook("drain", "SCALE_IN", hook_keys).desire(600, 1)
}

fn protect(case: &Case, secs: u32, id: &str, to: bool) -> Case {
    case.act(secs, "set-instance-protection", &format!("instance_ids = ['{id}'], protected_from_scale_in = {to}"))
}

fn recycling(size: u32) -> Case {
    alibaba(size).set("group.scaling_policy=recycle")
}

#[test]
fn rollback_returns_an_instance_to_service_and_the_scale_in_comes_again() {
    let run = removing("default_result = 'ROLLBACK'").set("duration=25m").run();
    assert_eq!(run.left(), [(600.0, "i-1", "scale-in"), (1200.0, "i-1", "scale-in")]);
    assert_eq!(run.times("state", &[("from", "Removing:Wait"), ("to", "InService")]), [1200.0, 1800.0]);
    assert_eq!((run.metric("terminated"), run.desired().last()), (0.0, Some(&(600.0, 1))));
    // The second drain is billed until it is rolled back, five minutes after the end.
    assert_eq!(run.seconds_of("instance_hours"), 1500.0 + 1800.0);
}

#[test]
fn after_a_rollback_the_balancer_and_the_queue_use_the_instance_again() {
    let case = alibaba(1)
        .hook("drain", "SCALE_IN", "default_result = 'ROLLBACK', handler = {}")
        .balancer("deregistration_delay = 0")
        .work("jobs", "arrivals = ['15m'], service_time = '1m'");
    let run = case.desire(600, 0).act(700, "suspend-processes", "").run();
    let targets: Vec<_> = run.changes("target", "i-1").into_iter().map(|(_, state)| state).collect();
    assert_eq!(targets, ["healthy", "draining", "unused", "initial", "healthy"]);
    assert_eq!((run.fates(), run.metric("wait_mean").round()), ([1, 0, 0, 0], 300.0));
}

#[test]
fn on_scale_in_abandon_or_rollback_ends_the_other_waits() {
    for (result, next) in [("ABANDON", "Removed"), ("ROLLBACK", "InService")] {
        let quick = format!("heartbeat_timeout = 60, default_result = '{result}'");
        let run = removing("").hook("quick", "SCALE_IN", &quick).run();
        assert_eq!(run.changes("state", "i-1")[3], (660.0, next));
    }
}

#[test]
fn on_scale_out_the_last_hook_decides_and_a_rejected_instance_skips_the_scale_in_hooks() {
    for (first, last, next) in
        [("ABANDON", "CONTINUE", "InService"), ("CONTINUE", "ABANDON", "Removed"), ("CONTINUE", "ROLLBACK", "Removed")]
    {
        let case = alibaba(0)
            .hook("first", "SCALE_OUT", &format!("heartbeat_timeout = 60, default_result = '{first}'"))
            .hook("last", "SCALE_OUT", &format!("default_result = '{last}'"));
        assert_eq!(case.hook("drain", "SCALE_IN", "").desire(0, 1).run().at("i-1", next), 600.0);
    }
}

#[test]
fn a_heartbeat_names_its_own_timeout_which_is_ten_minutes_by_default() {
    for (keys, end) in [("", 1300.0), (", heartbeat_timeout = 30", 730.0), (", heartbeat_timeout = '6h'", 22_200.0)] {
        let keys = format!("lifecycle_hook_name = 'drain', instance_id = 'i-1'{keys}");
        let run = removing("heartbeat_timeout = '1h'").act(700, "record-lifecycle-action-heartbeat", &keys).run();
        assert_eq!(run.at("i-1", "Removed"), end);
    }
}

#[test]
fn a_handler_can_extend_a_wait_twenty_times() {
    let run = removing("handler = { heartbeat_every = 60, heartbeat_timeout = 90 }").run();
    assert_eq!(run.at("i-1", "Removed"), 600.0 + 20.0 * 60.0 + 90.0);
}

#[test]
fn one_token_ends_the_waits_that_began_together() {
    let case = removing("").desire(600, 0);
    let token = text(case.run().events("hook", &[])[0], "token").to_owned();
    let keys = format!("lifecycle_hook_name = 'drain', lifecycle_action_token = '{token}'");
    let run = case.act(700, "complete-lifecycle-action", &keys).run();
    assert_eq!(run.times("state", &[("to", "Removed")]), [700.0, 700.0]);
}

#[test]
fn deleting_a_hook_ends_its_waits_with_its_default_result() {
    let case = alibaba(0).hook("boot", "SCALE_OUT", "").desire(0, 1);
    let run = case.act(60, "delete-lifecycle-hook", "lifecycle_hook_name = 'boot'").run();
    assert_eq!((run.ended("i-1"), run.at("i-1", "InService")), (vec![(60.0, "CONTINUE", "action")], 60.0));
}

#[test]
fn a_dead_instance_stays_for_as_long_as_it_is_protected_or_in_standby() {
    let protected = protect(&protect(&alibaba(1), 0, "i-1", true), 900, "i-1", false);
    let standing_by = alibaba(1).call(0, "enter-standby", "i-1").call(900, "exit-standby", "i-1");
    for case in [protected, standing_by] {
        let run = case.hit(60, "crash-instance", "i-1").run();
        assert_eq!((run.left(), run.launches()), (vec![(900.0, "i-1", "unhealthy")], vec![900.0]));
    }
}

#[test]
fn protection_holds_back_the_removal_of_an_instance_that_is_marked_unhealthy() {
    let run = protect(&protect(&alibaba(1), 0, "i-1", true), 900, "i-1", false).mark(60, "i-1", "Unhealthy").run();
    assert_eq!(run.left(), [(900.0, "i-1", "unhealthy")]);
}

#[test]
fn unhealthy_instances_all_go_at_once_even_below_min_size() {
    let case = alibaba(2).set("group.min_size=2").set("group.health_check_type=LOAD_BALANCER").set("timing.launch=60");
    let run = case.balancer("").hit(10, "fail-app", "i-1").hit(10, "fail-app", "i-2").run();
    assert_eq!((run.left()[0].0, run.metric("min_in_service"), run.metric("launched")), (run.left()[1].0, 0.0, 2.0));
}

#[test]
fn without_the_ecs_check_a_dead_machine_goes_unnoticed() {
    for check in ["NONE", "LOAD_BALANCER"] {
        let run = alibaba(1).set(&format!("group.health_check_type={check}")).hit(60, "crash-instance", "i-1").run();
        assert_eq!(run.left(), []);
    }
}

#[test]
fn an_instance_added_by_hand_outlives_its_removal_unless_it_was_entrusted() {
    for (entrusted, machine, terminated) in [(false, "running", 0.0), (true, "terminated", 1.0)] {
        let keys = format!("instance_ids = ['mine'], entrusted = {entrusted}");
        let run = alibaba(0).act(60, "attach-instances", &keys).desire(600, 0).run();
        assert_eq!(run.path("mine"), ["Pending", "InService", "Removing", "Removed"]);
        assert_eq!((run.changes("machine", "mine").last().unwrap().1, run.metric("terminated")), (machine, terminated));
    }
}

#[test]
fn age_runs_from_joining_the_group() {
    let fleet = "instances=[{ id = 'old', age = '9d', state = 'Detached' }, { id = 'i-1', age = '1h' }]";
    let case = alibaba(1).set(fleet).set("group.removal_policies=['NewestInstance']");
    assert_eq!(case.call(60, "attach-instances", "old").desire(600, 1).run().left(), [(600.0, "old", "scale-in")]);
}

#[test]
fn attach_and_detach_run_hooks_only_when_asked() {
    for (hooked, wait) in [(false, 0.0), (true, 600.0)] {
        let keys = format!("instance_ids = ['mine'], lifecycle_hook = {hooked}");
        let case = alibaba(0).hook("boot", "SCALE_OUT", "").hook("drain", "SCALE_IN", "");
        let run = case.act(0, "attach-instances", &keys).act(1000, "detach-instances", &keys).run();
        assert_eq!((run.at("mine", "InService"), run.at("mine", "Detached")), (wait, 1000.0 + wait));
        assert_eq!(run.changes("machine", "mine"), [(0.0, "running")]);
    }
}

#[test]
fn a_removal_can_skip_all_hooks_or_those_that_it_lists() {
    let case = alibaba(1).hook("slow", "SCALE_IN", "").hook("quick", "SCALE_IN", "heartbeat_timeout = 60");
    for (skips, end) in
        [("", 600.0), ("ignored_lifecycle_hook_ids = ['slow']", 60.0), ("disable_lifecycle_hook = true", 0.0)]
    {
        let keys = format!("instance_ids = ['i-1'], lifecycle_hook_context = {{ {skips} }}");
        assert_eq!(case.act(0, "remove-instances", &keys).run().at("i-1", "Removed"), end);
    }
}

#[test]
fn calls_keep_the_count_and_the_desired_capacity_within_the_bounds() {
    let tight = alibaba(2).set("group.min_size=2").set("group.max_size=2");
    tight.terminate(0, "i-1", false).run().assert_refused("`min_size` is 2");
    tight.withdraw(0, "detach-instances", "i-1", false).run().assert_refused("`min_size` is 2");
    tight.call(0, "attach-instances", "mine").run().assert_refused("`max_size` is 2");
    alibaba(2).update(0, "min_size = 3").run().assert_refused("must be between");
    alibaba(2).update(0, "max_size = 1").run().assert_refused("must be between");
}

#[test]
fn a_suspended_direction_refuses_calls_too() {
    alibaba(2).suspend_until(900, "ScaleIn").call(60, "remove-instances", "i-1").run().assert_refused("suspended");
    alibaba(2).suspend_until(900, "ScaleIn").call(60, "detach-instances", "i-1").run().assert_refused("suspended");
    alibaba(2).suspend_until(900, "ScaleOut").call(60, "attach-instances", "mine").run().assert_refused("suspended");
}

#[test]
fn a_recycled_instance_is_parked_unbilled_and_restarted_first() {
    let run = recycling(1).desire(600, 0).desire(3600, 2).run();
    assert_eq!(run.path("i-1"), ["InService", "Removing", "Stopped", "Pending", "InService"]);
    assert_eq!((run.metric("launched"), run.metric("terminated")), (1.0, 0.0));
    assert_eq!(run.seconds_of("instance_hours"), 600.0 + 2.0 * 3600.0);
}

#[test]
fn a_restarted_instance_works_again() {
    let case = recycling(1).work("jobs", "arrivals = ['30m'], service_time = '1m'");
    assert_eq!(case.desire(600, 0).desire(3600, 1).run().fates(), [1, 0, 0, 0]);
}

#[test]
fn a_parked_instance_that_cannot_start_is_released_and_replaced() {
    let case = recycling(1).set("group.availability_zones=['a', 'b']").desire(600, 0);
    let run = case.act(700, "zone-outage", "zone = 'a', lasts = '1h'").desire(800, 1).run();
    assert_eq!((run.at("i-1", "Removed"), run.at("i-2", "InService")), (800.0, 800.0));
}

#[test]
fn a_removal_by_hand_recycles_only_if_both_policies_say_so() {
    for (group, call, end) in
        [("recycle", "recycle", "Stopped"), ("recycle", "release", "Removed"), ("release", "recycle", "Removed")]
    {
        let keys = format!("instance_ids = ['i-1'], remove_policy = '{call}'");
        let run = alibaba(1).set(&format!("group.scaling_policy={group}")).act(0, "remove-instances", &keys).run();
        assert_eq!(run.path("i-1").last(), Some(&end));
    }
}

#[test]
fn forced_modes_and_the_stop_timeout_cut_a_shutdown_short() {
    let case = alibaba(1).set("timing.shutdown_grace=5m").work("jobs", "arrivals = ['1m'], service_time = '1h'");
    for (setting, cut, end) in [
        ("scaling_policy=release", 900.0, "Removed"),
        ("stop_instance_timeout=60", 660.0, "Removed"),
        ("scaling_policy=forcerelease", 600.0, "Removed"),
        ("scaling_policy=forcerecycle", 600.0, "Stopped"),
    ] {
        let run = case.set(&format!("group.{setting}")).desire(600, 0).run();
        assert_eq!((run.losses()[0].0, run.at("i-1", end)), (cut, cut), "{setting}");
    }
}

/// `size` instances, all in the first of two zones.
fn lopsided(size: u32) -> Case {
    let fleet: Vec<_> = (1..=size).map(|n| format!("{{ id = 'a-{n}', zone = 'a' }}")).collect();
    let case = alibaba(size).set("group.multi_az_policy=BALANCE").set("group.availability_zones=['a', 'b']");
    case.set(&format!("instances=[{}]", fleet.join(","))).set(&format!("group.max_size={size}"))
}

#[test]
fn a_rebalance_comes_on_request_launches_first_and_may_take_15_to_17() {
    assert_eq!(lopsided(15).run().left(), []);
    let run = lopsided(15).set("timing.launch=60").act(60, "rebalance-instances", "").run();
    assert_eq!(run.times("state", &[("to", "Pending")])[..3], [60.0, 60.0, 120.0]);
    assert_eq!((run.left().len(), run.metric("min_in_service"), run.metric("max_running")), (7, 15.0, 17.0));
}

#[test]
fn a_rebalance_replaces_at_most_twenty() {
    assert_eq!(lopsided(70).act(60, "rebalance-instances", "").run().metric("terminated"), 20.0);
}

#[test]
fn a_rebalance_needs_balance_and_both_directions_and_runs_alone() {
    let case = lopsided(4).set("timing.launch=60").act(60, "rebalance-instances", "");
    case.set("group.multi_az_policy=PRIORITY").run().assert_refused("BALANCE");
    case.suspend_until(900, "ScaleIn").run().assert_refused("suspended");
    case.call(70, "remove-instances", "a-1").run().assert_refused("rebalance is in progress");
}

#[test]
fn auto_rebalance_needs_no_request() {
    let run = lopsided(4).set("group.auto_rebalance=true").set("group.balance_mode=BalancedOnly").run();
    assert_eq!(run.left().iter().map(|left| left.2).collect::<Vec<_>>(), ["zone-rebalance"; 2]);
}

#[test]
fn remedy_launches_at_the_notice_and_removes_once_the_replacement_serves() {
    let case = alibaba(1).set("instances=[{ id = 's', market = 'spot' }]").set("timing.launch=60");
    let case = case.hit(600, "spot-interruption", "s");
    assert_eq!(case.run().left(), [(900.0, "s", "unhealthy")]);
    let run = case.set("group.spot_instance_remedy=true").run();
    assert_eq!((run.at("i-1", "Pending"), run.left()), (600.0, vec![(660.0, "s", "capacity-rebalance")]));
}
