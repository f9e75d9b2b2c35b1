use super::*;
use crate::harness::group;

const CPU: &str = "ASGAverageCPUUtilization";

fn tracking_m(size: u32, points: &str) -> Case {
    group(size).tracking("m", 50.0).signal(points)
}

#[test]
fn it_scales_out_after_three_minutes_and_in_after_fifteen_one_at_a_time() {
    let case = group(4).tracking(CPU, 50.0).averaged_load("[[0, '18/s'], ['10m', '36/s'], ['1h', '9/s']]");
    assert_eq!(case.moves(), [(780, 8), (4500, 7), (4560, 6), (4620, 5), (4680, 4), (4740, 3), (4800, 2)]);
    assert_eq!(case.run().alarm(&format!("{CPU}-AlarmHigh")), [(60, "OK"), (780, "ALARM"), (840, "OK")]);
}

#[test]
fn late_metrics_do_not_take_a_scale_in_past_the_target() {
    let case = group(8).tracking(CPU, 50.0).averaged_load("'9/s'").set("timing.metric_delay=3m");
    assert_eq!(case.moves().iter().map(|(_, to)| *to).collect::<Vec<_>>(), [7, 6, 5, 4, 3, 2]);
}

#[test]
fn a_scale_out_repeats_only_if_the_newcomers_have_taken_no_load_by_the_end_of_their_warmup() {
    let case = group(4).tracking(CPU, 50.0).averaged_load("'36/s'").set("group.default_instance_warmup=180");
    let case = case.set("timing.metric_delay=20").set("duration=10m");
    assert_eq!(case.set("timing.startup=30").moves(), [(200, 8)]);
    // Eight are warm, and the datapoint is still that of the four that carry everything.
    assert_eq!(case.set("timing.startup=180").moves(), [(200, 8), (380, 15)]);
}

#[test]
fn a_newcomer_is_in_the_metric_from_the_first_whole_period_after_its_warmup() {
    // The newcomer never starts, so it halves the CPU of any period that counts it.
    let case = group(1).averaged_load("'8/s'").set("timing.startup=9h").set("group.default_instance_warmup=100");
    for (period, first_counted_ends) in [(60, 180), (10, 120)] {
        let alarm = format!("metric = '{CPU}', comparison_operator = '<', threshold = 80, period = {period}");
        let run = case.desire(5, 2).set(&format!("alarms.idle={{ {alarm} }}")).run();
        assert_eq!(run.alarm("idle")[1], (first_counted_ends, "ALARM"));
    }
}

#[test]
fn policies_whose_alarms_have_different_delays_scale_in_once_a_minute_together() {
    let case = tracking_m(10, "[0, 1]").tracking("n", 50.0).set("signals.n.points=[[0, 1]]").set("timing={}");
    for seed in 1..10 {
        let moves = case.seeded(seed).moves();
        assert!((903..1010).contains(&moves[0].0), "{moves:?}");
        assert_eq!(moves[1..3], [(moves[0].0 + 60, 8), (moves[0].0 + 120, 7)]);
    }
}

#[test]
fn rounding_favours_capacity() {
    // One and a half to add, and one and a half to remove.
    assert_eq!(tracking_m(10, "[0, 57.5]").moves()[0], (180, 12));
    assert_eq!(tracking_m(3, "[0, 25]").set("scaling_policies.m.max_scale_in_percent=100").moves()[0], (900, 2));
}

#[test]
fn a_whole_result_is_not_rounded_up() {
    // Three instances at 66.666666667% need four.
    assert_eq!(group(3).tracking(CPU, 50.0).averaged_load("'20/s'").moves(), [(180, 4)]);
}

#[test]
fn it_keeps_an_instance_whose_loss_would_lift_the_metric_over_the_target() {
    assert_eq!(tracking_m(2, "[0, 30]").moves(), []);
}

#[test]
fn the_low_alarm_is_at_seven_tenths_of_the_target_unless_set() {
    let at = |target: f64, value: f64| group(10).tracking("m", target).signal(&format!("[0, {value}]"));
    for (target, low) in [(40.0, 28.0), (75.0, 52.5)] {
        assert_eq!((at(target, low).moves().len(), at(target, low - 0.1).moves()[0]), (0, (900, 9)));
    }
    assert_eq!(at(50.0, 37.4).set("scaling_policies.m.scale_in_ratio=0.75").moves()[0], (900, 9));
}

#[test]
fn one_scale_in_takes_at_most_a_tenth_unless_set() {
    let case = tracking_m(100, "[0, 10]");
    assert_eq!(case.moves()[..2], [(900, 90), (960, 81)]);
    let eager = case.set("scaling_policies.m.max_scale_in_percent=100").set("scaling_policies.m.scale_in_datapoints=5");
    assert_eq!(eager.moves()[0], (300, 20));
}

#[test]
fn any_policy_scales_out_but_all_must_agree_to_scale_in() {
    let with_n =
        |points: &str| tracking_m(10, "[0, 10]").tracking("n", 50.0).set(&format!("signals.n.points=[{points}]"));
    assert_eq!(with_n("[0, 100]").moves()[0], (180, 20));
    assert_eq!(with_n("[0, 45]").moves(), []);
    assert_eq!(with_n("").moves(), []);
    assert_eq!(with_n("[0, 45], [600, 10]").moves()[0], (1500, 9));
    for abstains in ["disable_scale_in=true", "enabled=false"] {
        assert_eq!(with_n("[0, 45]").set(&format!("scaling_policies.n.{abstains}")).moves()[0], (900, 9));
    }
}

#[test]
fn a_policy_with_scale_in_disabled_only_adds() {
    let case = tracking_m(4, "[0, 100], [180, 0]").set("scaling_policies.m.disable_scale_in=true");
    assert_eq!(case.moves(), [(180, 8)]);
}

#[test]
fn it_does_not_veto_a_step_policys_scale_in() {
    assert_eq!(group(4).tracking("m", 15.0).step_in().signal("[0, 14]").moves()[0], (60, 3));
}

#[test]
fn zeros_empty_a_group_and_a_high_metric_starts_it_again() {
    assert_eq!(tracking_m(2, "[0, 0], [3000, 60], [3180, 50]").moves(), [(900, 1), (960, 0), (3180, 1)]);
}

#[test]
fn a_request_count_is_count_of_instance_faults_and_minute() {
    let case = group(2).tracking("ALBRequestCountPerTarget", 100.0).averaged_load("'10/s'");
    assert_eq!(case.moves(), [(180, 6)]);
}

/// A group whose instances each hold one endless job, with 1500 more in the queue.
fn backlog(size: u32) -> Case {
    let arrivals = "0,".repeat(1500 + size as usize);
    let case =
        group(size).set(&format!("workloads.q={{ kind = 'jobs', service_time = '9h', arrivals = [{arrivals}] }}"));
    case.tracking("BacklogPerInstance", 100.0)
}

#[test]
fn a_backlog_of_1500_on_ten_instances_adds_five() {
    assert_eq!(backlog(10).moves(), [(180, 15)]);
}

#[test]
fn with_no_instance_there_is_no_backlog_per_instance_to_scale_out_on() {
    assert_eq!(backlog(0).moves(), []);
}

#[test]
fn it_cannot_be_executed() {
    tracking_m(1, "").act(60, "execute-policy", "policy_name = 'm'").run().assert_refused("Only simple and step");
}

#[test]
fn it_does_not_scale_in_if_losing_the_lightest_instance_would_pass_the_target() {
    let types =
        "group.mixed_instances_policy.launch_template.overrides=[{ instance_type = 'x', weighted_capacity = 4 }]";
    let case = group(8).set(types).tracking("ASGAverageCPUUtilization", 50.0);
    assert_eq!(case.averaged_load("'6/s'").moves(), []);
    assert_eq!(case.averaged_load("'4/s'").run().metric("terminated"), 1.);
}
