//! The waits before a launch, and before a refresh or a rebalance terminates.

use crate::harness::*;

const LAUNCH_FIRST: &str = "min_healthy_percentage = 100, max_healthy_percentage = 200";

fn refreshing(size: u32, preferences: &str) -> Case {
    let case = group(size).set("timing.refresh_delay=75").set("timing.launch=5");
    case.act(60, "start-instance-refresh", &format!("preferences = {{ {preferences} }}"))
}

fn rebalancing() -> Case {
    let case = group(4).set("timing.rebalance_delay=30").set("timing.launch=5").set("group.availability_zones=['a']");
    case.update(60, "availability_zones = ['a', 'b']")
}

#[test]
fn the_launches_of_one_decision_start_together_after_the_reaction_and_the_delay() {
    let case = group(0).set("timing.reaction=7").desire(60, 3);
    assert_eq!(case.set("timing.launch_delay=2").run().launches(), [69.; 3]);
    let drawn = case.set("timing.launch_delay={ exponential = '1m' }").run().launches();
    assert!(drawn[0] > 67. && drawn == [drawn[0]; 3], "{drawn:?}");
}

#[test]
fn each_decision_waits_its_own_delay_and_holds_up_no_termination() {
    let case = group(2).set("timing.launch_delay=10").desire(60, 3).desire(64, 4);
    let run = case.mark(66, "i-1", "Unhealthy").run();
    assert_eq!((run.launches(), run.left_at()), (vec![70., 74., 76.], vec![66.]));
}

#[test]
fn a_launch_that_is_called_off_lends_its_wait_to_no_later_one() {
    let case = group(0).set("timing.launch_delay=10").desire(60, 1).desire(62, 0);
    assert_eq!(case.run().launches(), [0.; 0]);
    assert_eq!(case.desire(68, 1).run().launches(), [78.]);
}

#[test]
fn failed_launches_still_back_off_for_longer_each_time() {
    let case =
        group(0).set("timing.launch_delay=2").set("timing.launch_backoff=60").set("group.availability_zones=['a']");
    let run = case.act(0, "zone-outage", "zone = 'a', lasts = '10m'").desire(10, 1).run();
    assert_eq!(run.times("launch-failed", &[]), [12., 74., 196., 438.]);
}

#[test]
fn a_simple_policy_waits_for_a_launch_that_has_yet_to_start_at_either_provider() {
    for (provider, kind) in [("aws", "ChangeInCapacity"), ("alibaba", "QuantityChangeInCapacity")] {
        let alarm = "metric = 'm', comparison_operator = '>', threshold = 1, period = 60, evaluation_periods = 1";
        let policy =
            format!("adjustment_type = '{kind}', scaling_adjustment = 1, cooldown = 60, alarm = {{ {alarm} }}");
        let case = scenario("duration = '6m'\ngroup = { min_size = 0, max_size = 9 }\ntiming.preset = 'instant'");
        let case = case.set(&format!("provider={provider}")).set(&format!("scaling_policies.up={{ {policy} }}"));
        let run = case.set("signals.m.points=[[0, 2]]").set("timing.launch_delay=150").run();
        assert_eq!((run.desired(), run.launches()), (vec![(0., 0), (60., 1), (300., 2)], vec![210.]), "{provider}");
    }
}

#[test]
fn a_refresh_waits_from_when_it_may_terminate_and_the_reaction_runs_within_that() {
    assert_eq!(refreshing(2, LAUNCH_FIRST).run().left_at(), [140., 140.]);
    assert_eq!(refreshing(2, LAUNCH_FIRST).set("timing.reaction=10").run().left_at(), [150., 150.]);
    assert_eq!(refreshing(2, LAUNCH_FIRST).set("timing.reaction=100").run().left_at(), [265., 265.]);
    assert_eq!(refreshing(2, "min_healthy_percentage = 50").run().left_at(), [135., 215.]);
}

#[test]
fn each_old_instance_waits_for_a_newcomer_of_its_own() {
    let run = refreshing(5, LAUNCH_FIRST).set("timing.launch={ exponential = '20s' }").run();
    let ready = run.times("state", &[("from", "Pending"), ("to", "InService")]);
    let gaps: Vec<_> = run.left_at().iter().zip(ready).map(|(left, ready)| (left - ready).round()).collect();
    assert_eq!(gaps, [75.; 5]);
}

#[test]
fn a_refresh_that_is_cancelled_or_suspended_as_it_waits_terminates_nobody() {
    let case = refreshing(2, "min_healthy_percentage = 50");
    assert_eq!(case.act(100, "cancel-instance-refresh", "").run().left(), []);
    let process = "scaling_processes = ['InstanceRefresh']";
    assert_eq!(
        case.act(100, "suspend-processes", process).act(120, "resume-processes", process).run().left_at()[0],
        195.
    );
}

#[test]
fn a_refresh_that_waits_has_not_stalled() {
    for key in ["refresh_delay", "launch_delay"] {
        let run = refreshing(1, LAUNCH_FIRST).set(&format!("timing.{key}=90m")).run();
        assert_eq!(run.events("refresh", &[]).last().unwrap()["to"], "Successful", "{key}");
    }
}

#[test]
fn a_rebalance_waits_from_when_its_newcomers_are_ready() {
    assert_eq!(rebalancing().run().left(), [(95., "i-1", "zone-rebalance"), (95., "i-2", "zone-rebalance")]);
    assert_eq!(
        rebalancing().set("timing.reaction=3").set("group.default_instance_warmup=100").run().left_at(),
        [198.; 2]
    );
}

#[test]
fn no_other_termination_waits() {
    let run = rebalancing().set("timing.refresh_delay=75").mark(70, "i-4", "Unhealthy").desire(80, 3).run();
    assert_eq!(run.left_at()[..2], [70., 80.]);
}
