//! The rows of the scorecard in docs/fidelity.md that the typical timing matches. Times are in seconds.

use std::ops::RangeInclusive;

use crate::harness::*;

const SEEDS: u32 = 40;

fn typical(size: u32) -> Case {
    group(size).set("timing={}").set("duration=45m")
}

fn runs(case: &Case) -> impl Iterator<Item = Run> {
    (1..=SEEDS).map(|seed| case.seeded(seed).run())
}

/// Checks that a measure keeps to the range that the scorecard gives for asgsim, and that its median is within the
/// range that was recorded.
#[track_caller]
fn assert_scores(case: &Case, ours: RangeInclusive<f64>, recorded: RangeInclusive<f64>, measure: impl Fn(&Run) -> f64) {
    let mut lengths: Vec<_> = runs(case).map(|run| (measure(&run) * 1000.).round() / 1000.).collect();
    lengths.sort_by(f64::total_cmp);
    assert!(lengths.iter().all(|length| ours.contains(length)), "{lengths:?}");
    assert!(recorded.contains(&lengths[lengths.len() / 2]), "{lengths:?}");
}

/// The settings of the group of kalpshah546/AirBnB_Cloud_Project, with its policy on this metric.
fn tracking(metric: &str) -> Case {
    let policy = format!("policy_type = 'TargetTrackingScaling', metric = '{metric}', target_value = 50");
    let case = typical(1).set("group.min_size=1").set("group.max_size=3").set("group.default_instance_warmup=120");
    case.balancer("").set(&format!("scaling_policies.cpu={{ {policy} }}"))
}

/// That group, fed its own CPU series.
fn on_recorded_cpu() -> Case {
    let cpu = [0.6, 8.5, 9.5, 14.7, 28.8, 75.6, 75.9, 75.6, 75.5, 75.9, 75.9, 45.4, 36.4, 36.3, 25.1, 17.2, 6.5];
    let points: String = (0..).zip(cpu).map(|(minute, percent)| format!("['{minute}m', {percent}],")).collect();
    tracking("m").set(&format!("signals.m.points=[{points}]"))
}

/// The settings of the group of prince-chovatiya01/Cloud_Computing_Grp16_Project, with a machine killed at 60 s.
fn killed() -> Case {
    let case = typical(2).set("group.availability_zones=['a', 'b']").set("group.default_instance_warmup=60");
    let case = case.set("group.health_check_type=ELB").set("group.health_check_grace_period=120");
    let case = case.balancer("deregistration_delay = 10, health_check_interval = 10, healthy_threshold = 2");
    case.call(60, "terminate-instances", "i-1")
}

#[test]
fn target_tracking_scales_out_in_the_minutes_that_aws_did() {
    assert_eq!(on_recorded_cpu().set("timing.metric_delay=3").run().desired()[1..3], [(483., 2), (663., 3)]);
    for run in runs(&on_recorded_cpu()) {
        let minutes: Vec<_> = run.desired()[1..3].iter().map(|(at, to)| ((at / 60.) as u32, *to)).collect();
        assert_eq!(minutes, [(8, 2), (11, 3)]);
    }
}

#[test]
fn an_alarm_goes_on_within_the_minute_after_its_last_period() {
    let delay = |run: &Run| run.times("alarm", &[("name", "cpu-AlarmHigh"), ("to", "ALARM")])[0] - 480.;
    assert_scores(&on_recorded_cpu(), 3.0..=49., 3.0..=49., delay);
}

#[test]
fn target_tracking_overshoots_if_newcomers_take_no_load_while_they_warm_up() {
    let load = "service_time = '1s', slots = 100, rate = [[0, '20/s'], ['5m', '75.6/s']]";
    for (startup, greatest) in [("4m", 3), ("30s", 2)] {
        let case = tracking("ASGAverageCPUUtilization").work("load", load).set(&format!("timing.startup={startup}"));
        assert!(runs(&case).all(|run| run.desired().iter().map(|(_, to)| *to).max() == Some(greatest)), "{startup}");
    }
}

#[test]
fn target_tracking_takes_one_instance_at_a_time_from_a_small_group() {
    let case = tracking("m").set("signals.m.points=[[0, 1]]").set("group.max_size=7").set("group.desired_capacity=7");
    assert_eq!(case.run().desired().iter().map(|(_, to)| *to).collect::<Vec<_>>(), [7, 6, 5, 4, 3, 2, 1]);
}

#[test]
fn a_launch_starts_and_ends_when_recorded_ones_did() {
    let case = typical(0).desire(60, 1);
    assert_scores(&case, 2.0..=16., 2.6..=16.4, |run| run.at("i-1", "Pending") - 60.);
    assert_scores(&case, 4.0..=7., 3.9..=6.9, |run| run.at("i-1", "InService") - run.at("i-1", "Pending"));
}

#[test]
fn a_termination_starts_and_ends_when_recorded_ones_did() {
    let (case, length) = (typical(1).desire(60, 0), |run: &Run| run.metric("drain_time_max"));
    assert_scores(&case, 0.0..=14., 2.0..=11.3, |run| run.at("i-1", "Terminating") - 60.);
    assert_scores(&case, 20.0..=45., 20.5..=41.1, length);
    assert_scores(&case.balancer(""), 320.0..=345., 321.0..=342., length);
}

#[test]
fn a_killed_machine_is_replaced_once_and_in_its_own_zone() {
    assert_scores(&killed(), 40.0..=134., 44.0..=109., |run| run.at("i-1", "Terminating") - 60.);
    assert_scores(&killed(), 2.0..=2., 1.0..=2.1, |run| run.at("i-3", "Pending") - run.at("i-1", "Terminating"));
    for run in runs(&killed()) {
        let zone = |id| text(run.events("state", &[("instance", id)])[0], "zone");
        assert_eq!((run.metric("launched"), zone("i-3")), (1., zone("i-1")));
    }
}

#[test]
fn a_refresh_terminates_over_a_minute_after_the_newcomer_is_ready() {
    let preferences =
        "preferences = { min_healthy_percentage = 100, max_healthy_percentage = 100, instance_warmup = 0 }";
    let case = typical(1).act(60, "start-instance-refresh", preferences);
    assert_scores(&case, 70.0..=80., 70.0..=80., |run| run.at("i-1", "Terminating") - run.at("i-2", "InService"));
}

#[test]
fn a_rebalance_terminates_about_a_minute_after_it_launches() {
    let case = typical(2).set("group.availability_zones=['a']").update(60, "availability_zones = ['a', 'b']");
    assert_scores(&case, 27.0..=98., 23.0..=91., |run| run.at("i-1", "Terminating") - run.at("i-3", "Pending"));
}
