//! The Spot notice, and Capacity Rebalancing.

use crate::harness::*;

/// Spot instances that take 30 s to launch.
fn spot(size: u32) -> Case {
    let split = "group.mixed_instances_policy.instances_distribution.on_demand_percentage_above_base_capacity=0";
    group(size).set(split).set("timing.launch=30")
}

fn rebalancing(size: u32) -> Case {
    spot(size).set("group.capacity_rebalance=true")
}

fn busy(case: &Case) -> Case {
    case.work("jobs", "arrivals = ['0s'], service_time = '50m'")
}

#[test]
fn without_rebalancing_the_replacement_waits_for_the_health_check() {
    let case = spot(1).set("timing.health_detection=60").hit(300, "rebalance-recommendation", "i-1");
    let run = busy(&case).hit(600, "spot-interruption", "i-1").run();
    assert_eq!(run.losses(), [(720., "i-1", 1, "spot")]);
    assert_eq!((run.left(), run.launches()), (vec![(780., "i-1", "unhealthy")], vec![780.]));
}

#[test]
fn no_suspension_or_shutdown_grace_outlasts_the_notice() {
    let case = busy(&spot(1)).set("timing.shutdown_grace=10m").hit(600, "spot-interruption", "i-1");
    for case in [case.act(0, "suspend-processes", ""), case.desire(610, 0)] {
        assert_eq!(case.run().losses(), [(720., "i-1", 1, "spot")]);
    }
}

#[test]
fn a_notice_in_the_wait_kills_the_handler_and_the_hook_still_times_out() {
    let hook = "heartbeat_timeout = 300, handler = { completes_after = 'idle', heartbeat_every = 100 }";
    let case = busy(&spot(1)).hook("drain", "terminating", hook).desire(600, 0).hit(650, "spot-interruption", "i-1");
    let run = case.run();
    assert_eq!(run.losses(), [(770., "i-1", 1, "spot")]);
    assert_eq!((run.ended("i-1"), run.at("i-1", "Terminated")), (vec![(1000., "ABANDON", "heartbeat-timeout")], 1000.));
}

#[test]
fn a_handler_that_starts_on_the_notice_stops_new_jobs() {
    let lost = |starts_on: &str| {
        let hook = format!("handler = {{ completes_after = 'idle', starts_on = [{starts_on}] }}");
        let case = spot(1).work("jobs", "arrivals = [650], service_time = '5m'").hook("drain", "terminating", &hook);
        case.hit(600, "spot-interruption", "i-1").run().metric("work_lost")
    };
    assert_eq!((lost("'wait'"), lost("'wait', 'spot-notice'")), (1., 0.));
}

#[test]
fn a_recommendation_launches_first_and_the_old_instance_then_runs_its_hook() {
    let case = rebalancing(2).hook("drain", "terminating", "handler = { completes_after = 60 }");
    let run = case.hit(600, "rebalance-recommendation", "i-2").run();
    assert_eq!((run.at("i-3", "Pending"), run.left()), (600., vec![(630., "i-2", "capacity-rebalance")]));
    assert_eq!(run.at("i-2", "Terminated"), 690.);
}

#[test]
fn a_notice_starts_the_launch_and_the_hook_together() {
    let run = rebalancing(2).hook("drain", "terminating", "").hit(600, "spot-interruption", "i-2").run();
    assert_eq!((run.at("i-3", "Pending"), run.at("i-2", "Terminating:Wait")), (600., 600.));
}

#[test]
fn a_notice_after_a_recommendation_needs_no_second_launch() {
    let run = rebalancing(2).hit(600, "rebalance-recommendation", "i-2").hit(610, "spot-interruption", "i-2").run();
    assert_eq!((run.left(), run.metric("launched")), (vec![(610., "i-2", "capacity-rebalance")], 1.));
}

#[test]
fn rebalancing_passes_max_size_by_a_tenth_of_the_desired_capacity() {
    let case = rebalancing(20).set("group.max_size=20");
    let run = (0..5).fold(case, |case, _| case.hit(600, "rebalance-recommendation", "random")).run();
    assert_eq!(run.left_at(), [630., 630., 660., 660., 690.]);
    assert_eq!((run.metric("max_running"), run.metric("min_in_service")), (22., 20.));
}

#[test]
fn a_failed_replacement_is_retried_and_the_old_instance_stays_meanwhile() {
    let case = rebalancing(1).hook("boot", "launching", "heartbeat_timeout = 100");
    let pass = "lifecycle_hook_name = 'boot', instance_id = 'i-3', lifecycle_action_result = 'CONTINUE'";
    let run = case.hit(600, "rebalance-recommendation", "i-1").act(800, "complete-lifecycle-action", pass).run();
    assert_eq!(run.left(), [(730., "i-2", "launch-abandoned"), (800., "i-1", "capacity-rebalance")]);
}

#[test]
fn protection_holds_off_rebalancing_but_not_the_interruption() {
    let case =
        rebalancing(1).act(0, "set-instance-protection", "instance_ids = ['i-1'], protected_from_scale_in = true");
    let run = case.hit(300, "rebalance-recommendation", "i-1").hit(600, "spot-interruption", "i-1").run();
    assert_eq!(run.left(), [(720., "i-1", "unhealthy")]);
}

#[test]
fn a_machine_under_notice_is_taken_back_even_if_it_is_detached_or_the_duration_ends() {
    let detached = spot(1).hit(600, "spot-interruption", "i-1").withdraw(610, "detach-instances", "i-1", true);
    assert_eq!(detached.run().times("spot", &[("phase", "reclaimed")]), [720.]);
    let late = busy(&spot(1)).set("duration=610").hit(600, "spot-interruption", "i-1");
    assert_eq!(late.run().losses(), [(720., "i-1", 1, "spot")]);
}

#[test]
fn an_on_demand_instance_cannot_be_interrupted() {
    group(1).hit(600, "spot-interruption", "i-1").run().assert_refused("not a Spot instance");
}

#[test]
fn with_terminate_suspended_rebalancing_launches_and_the_old_instance_stays() {
    let case = rebalancing(2).suspend_until(3000, "Terminate");
    for warning in ["rebalance-recommendation", "spot-interruption"] {
        let run = case.hit(600, warning, "i-1").run();
        assert_eq!((run.times("state", &[("to", "Pending")]), run.left_at()), (vec![600.], vec![3000.]), "{warning}");
    }
}

#[test]
fn a_notice_follows_a_recommendation_only_on_a_machine_that_still_runs() {
    let case = group(1).set("instances=[{ id = 'i-1', market = 'spot' }]");
    let warned = case.act(100, "rebalance-recommendation", "instance_id = 'i-1', notice_after = 900");
    let notices = |case: &Case| case.run().times("spot", &[("phase", "notice")]);
    assert_eq!(notices(&warned), [1000.]);
    assert_eq!(notices(&warned.hit(200, "spot-interruption", "i-1")), [200.]);
    assert!(notices(&warned.set("group.capacity_rebalance=true")).is_empty());

    let run = case.set("faults=[{ do = 'rebalance-recommendation', every = 60, notice_after = 900 }]").run();
    assert_eq!(
        run.times("spot", &[("phase", "notice")]),
        [run.times("spot", &[("phase", "recommendation")])[0] + 900.]
    );
}
