//! From a fault to a replacement.

use crate::harness::*;

fn watched(size: u32) -> Case {
    group(size).set("timing.health_detection=2m")
}

/// `i-1` enters service at 60 s, with a grace period of ten minutes.
fn in_grace() -> Case {
    watched(0).set("group.health_check_grace_period=10m").desire(60, 1)
}

fn impair_first(count: u32, case: Case) -> Case {
    (1..=count).fold(case, |case, n| case.hit(60, "impair-instance", &format!("i-{n}")))
}

fn departures(run: &Run) -> Vec<f64> {
    run.left().into_iter().map(|(at, ..)| at).collect()
}

#[test]
fn a_dead_machine_is_noticed_late_replaced_at_once_and_still_sits_out_its_hook() {
    let case = watched(2).hook("drain", "terminating", "handler.completes_after = '1m'");
    for case in [case.hit(300, "crash-instance", "i-1"), case.call(300, "terminate-instances", "i-1")] {
        let run = case.run();
        assert_eq!(run.changes("health", "i-1"), [(420., "Unhealthy")]);
        assert_eq!((run.left(), run.at("i-3", "InService")), (vec![(420., "i-1", "unhealthy")], 420.));
        assert_eq!(run.ended("i-1"), [(420. + 3600., "ABANDON", "heartbeat-timeout")]);
        assert_eq!(run.desired(), [(0., 2)]);
    }
}

#[test]
fn the_termination_starts_before_the_replacement_launches() {
    let run = group(1).mark(60, "i-1", "Unhealthy").run();
    let order: Vec<_> = run.events("state", &[]).iter().map(|event| text(event, "to")).collect();
    assert_eq!(order[..3], ["InService", "Terminating", "Pending"]);
}

#[test]
fn the_grace_period_does_not_shield_a_dead_machine() {
    assert_eq!(in_grace().hit(100, "crash-instance", "i-1").run().left(), [(220., "i-1", "unhealthy")]);
}

#[test]
fn a_failing_status_check_waits_for_the_grace_period_which_starts_anew_after_standby() {
    assert_eq!(departures(&in_grace().hit(100, "impair-instance", "i-1").run()), [660.]);
    let back = in_grace().withdraw(900, "enter-standby", "i-1", true).call(1000, "exit-standby", "i-1");
    assert_eq!(departures(&back.hit(1010, "impair-instance", "i-1").run()), [1600.]);
}

#[test]
fn a_failing_status_check_is_tolerated_for_a_while() {
    let case = watched(1).set("timing.impaired_tolerance=3m");
    assert_eq!(departures(&case.hit(60, "impair-instance", "i-1").run()), [60. + 180. + 120.]);
    assert_eq!(case.act(60, "impair-instance", "instance_id = 'i-1', lasts = '2m'").run().left(), []);
}

#[test]
fn a_mark_by_hand_respects_the_grace_period_unless_told_not_to() {
    let run = in_grace().mark(659, "i-1", "Unhealthy").run();
    assert_eq!((run.left(), run.refusals()), (vec![], vec![]));
    assert_eq!(departures(&in_grace().mark(660, "i-1", "Unhealthy").run()), [660.]);
    let keys = "instance_id = 'i-1', health_status = 'Unhealthy', should_respect_grace_period = false";
    assert_eq!(departures(&in_grace().act(100, "set-instance-health", keys).run()), [100.]);
}

#[test]
fn the_starting_fleet_is_past_its_grace_period() {
    let run = group(1).set("group.health_check_grace_period=10m").mark(0, "i-1", "Unhealthy").run();
    assert_eq!(departures(&run), [0.]);
}

#[test]
fn a_mark_can_be_taken_back_only_until_termination_begins() {
    let case = group(1).set("timing.reaction=10").hook("drain", "terminating", "").mark(60, "i-1", "Unhealthy");
    assert_eq!(case.mark(65, "i-1", "Healthy").run().left(), []);
    case.mark(75, "i-1", "Healthy").run().assert_refused("already terminating");
}

#[test]
fn the_checks_overwrite_a_healthy_mark_on_a_dead_machine() {
    let case = watched(1).suspend_until(3000, "ReplaceUnhealthy").hit(60, "crash-instance", "i-1");
    let run = case.mark(500, "i-1", "Healthy").run();
    assert_eq!(run.changes("health", "i-1"), [(180., "Unhealthy"), (500., "Healthy"), (620., "Unhealthy")]);
}

#[test]
fn an_instance_listed_as_unhealthy_goes_at_once() {
    let run = watched(1).set("instances=[{ id = 'x', health_status = 'Unhealthy' }]").run();
    assert_eq!(run.left(), [(0., "x", "unhealthy")]);
}

#[test]
fn dead_machines_all_go_together() {
    let case = group(10).set("timing.launch=100");
    let run = case.act(60, "terminate-instances", "instance_ids = ['i-1', 'i-2', 'i-3']").run();
    assert_eq!(departures(&run), [60.; 3]);
}

#[test]
fn ailing_instances_go_a_tenth_at_a_time_and_at_least_one() {
    assert_eq!(departures(&impair_first(5, group(29).set("timing.launch=100")).run()), [60., 60., 160., 160., 260.]);
    assert_eq!(departures(&impair_first(2, group(3).set("timing.launch=100")).run()), [60., 160.]);
}

#[test]
fn a_batch_waits_for_the_newcomers_warmup() {
    let case = group(3).set("timing.launch=100").set("group.default_instance_warmup=50");
    assert_eq!(departures(&impair_first(2, case).run()), [60., 210.]);
}

#[test]
fn a_batch_waits_for_a_large_scale_out() {
    let case = group(10).set("timing.launch=100").desire(50, 20);
    assert_eq!(departures(&impair_first(1, case).run()), [150.]);
}

#[test]
fn a_machine_that_dies_while_launching_is_replaced_once_it_is_checked() {
    let run = watched(0).set("timing.launch=100").desire(60, 1).hit(70, "crash-instance", "i-1").run();
    assert_eq!(run.left(), [(160. + 120., "i-1", "unhealthy")]);
}

#[test]
fn a_change_of_checks_does_not_put_off_noticing_a_dead_machine() {
    let crashed = group(2).set("timing.health_detection=2m").hit(300, "crash-instance", "i-1");
    assert_eq!(crashed.update(360, "health_check_grace_period = 60").run().left(), [(420.0, "i-1", "unhealthy")]);
}

#[test]
fn a_batch_waits_for_a_scale_out_only_while_that_is_a_tenth_or_more() {
    let growing = |to| impair_first(3, group(19).set("timing.launch=100").desire(50, to));
    assert_eq!(departures(&growing(20).run())[..2], [60., 60.]);
    assert_eq!(departures(&growing(22).run())[..2], [150., 150.]);
    let warming = group(18).set("group.default_instance_warmup=30m").desire(5, 19);
    assert_eq!(departures(&impair_first(2, warming).run()), [60., 1860.]);
}

#[test]
fn neither_a_crash_nor_new_settings_restart_the_countdown_to_a_mark() {
    let impaired = impair_first(1, watched(2));
    for case in [impaired.hit(150, "crash-instance", "i-1"), impaired.update(150, "health_check_grace_period = 60")] {
        assert_eq!(departures(&case.run()), [180.]);
    }
}

#[test]
fn an_unhealthy_instance_that_is_kept_holds_up_no_other_replacement() {
    let kept = group(3).set("group.suspended_processes=['ReplaceUnhealthy']").mark(10, "i-3", "Unhealthy");
    assert_eq!(kept.update(60, "availability_zones = ['a', 'b']").run().left(), [(60., "i-1", "zone-rebalance")]);
    let aged = kept.set("group.max_instance_lifetime=1d").set("duration=25h");
    assert_eq!(aged.run().left()[0], (86_397., "i-1", "max-lifetime"));
}

#[test]
fn a_death_does_not_wait_out_an_impairment_s_tolerance() {
    let impaired = impair_first(1, watched(2).set("timing.impaired_tolerance=20m"));
    assert_eq!(departures(&impaired.hit(300, "crash-instance", "i-1").run()), [420.]);
}

#[test]
fn probes_that_recover_do_not_hasten_an_impairment_s_mark() {
    let case = group(2).balancer("").set("group.health_check_type=ELB").set("timing.health_detection=10m");
    let case = impair_first(1, case.set("timing.impaired_tolerance=20m"));
    let run = case.act(60, "fail-app", "instance_id = 'i-1', lasts = '2m'").run();
    assert_eq!(run.times("target", &[("instance", "i-1"), ("to", "unhealthy")]).len(), 1);
    assert_eq!(departures(&run), [60. + 1200. + 600.]);
}

#[test]
fn a_refresh_does_not_blame_new_instances_for_an_old_one_s_mark() {
    let case = group(2).set("group.suspended_processes=['ReplaceUnhealthy']");
    let case = case.set("group.new_instances_protected_from_scale_in=true");
    let refresh = case.act(60, "start-instance-refresh", "preferences.scale_in_protected_instances = 'Wait'");
    let run = refresh.mark(120, "i-1", "Unhealthy").run();
    assert!(text(run.events("refresh", &[("to", "Failed")])[0], "reason").contains("could replace no instance"));
}
