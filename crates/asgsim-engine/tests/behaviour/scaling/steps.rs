use super::*;
use crate::harness::group;

/// The two policies of the guide's worked example.
fn guide() -> Case {
    let low = "metric = 'm', comparison_operator = '<=', threshold = 50";
    group(10)
        .steps("out", HIGH, PERCENT, &[(Some(0), Some(10), 0), (Some(10), Some(20), 10), (Some(20), None, 30)])
        .steps("in", low, PERCENT, &[(Some(-10), Some(0), 0), (Some(-20), Some(-10), -10), (None, Some(-20), -30)])
}

#[test]
fn the_guides_example_goes_to_11_14_13_and_10() {
    let points = "[0, 41], [300, 59], [600, 60], [660, 50], [1800, 70], [1860, 50], [3000, 40], [3060, 50], [4200, 30], [4260, 50]";
    assert_eq!(guide().signal(points).moves(), [(660, 11), (1860, 14), (3060, 13), (4260, 10)]);
}

#[test]
fn a_warming_instance_is_not_added_twice() {
    assert_eq!(guide().signal("[0, 50], [600, 60], [660, 62], [720, 70], [780, 50]").moves(), [(660, 11), (780, 13)]);
}

#[test]
fn above_the_threshold_a_step_holds_its_lower_bound() {
    let alarm = "metric = 'm', comparison_operator = '>=', threshold = 60";
    let case =
        group(0).steps("p", alarm, EXACT, &[(Some(0), Some(15), 1), (Some(15), Some(25), 2), (Some(25), None, 3)]);
    assert_eq!([60.0, 74.9, 75.0, 84.9, 85.0].map(|value| case.blip(value).moves()[0].1), [1, 1, 2, 2, 3]);
}

#[test]
fn below_the_threshold_a_step_holds_its_upper_bound() {
    let alarm = "metric = 'm', comparison_operator = '<=', threshold = 20";
    let case = group(0).steps("p", alarm, EXACT, &[(Some(-10), Some(0), 1), (None, Some(-10), 2)]);
    assert_eq!([20.0, 10.1, 10.0].map(|value| case.blip(value).moves()[0].1), [1, 1, 2]);
}

#[test]
fn a_breach_that_no_step_holds_does_nothing() {
    assert_eq!(group(1).steps("p", HIGH, CHANGE, &[(Some(10), None, 1)]).blip(55.0).moves(), []);
}

#[test]
fn warmup_is_the_policys_else_the_groups_else_the_cooldown() {
    let case = group(1).step_out().signal("[0, 90]").set("group.default_cooldown=240");
    assert_eq!(case.moves()[1], (300, 3));
    assert_eq!(case.set("group.default_instance_warmup=0").moves()[1], (120, 3));
    let case = case.set("group.default_instance_warmup=120");
    assert_eq!(case.moves()[1], (180, 3));
    assert_eq!(case.set("scaling_policies.out.estimated_instance_warmup=600").moves()[1], (660, 3));
}

#[test]
fn warmup_starts_after_the_launching_hook() {
    let case = group(1).step_out().signal("[0, 90]").hook("boot", "launching", "handler = { completes_after = '10m' }");
    assert_eq!(case.moves()[1], (960, 3));
}

#[test]
fn scale_in_waits_until_the_last_scale_out_is_warm() {
    let case = group(5).step_out().step_in().signal("[0, 90], [60, 0]").set("timing.launch=60");
    let case = case.set("scaling_policies.out.estimated_instance_warmup=600");
    assert_eq!(case.moves()[..2], [(60, 6), (720, 5)]);
    assert_eq!(case.desire(200, 3).moves()[1], (200, 3));
}

#[test]
fn a_launch_by_hand_holds_scale_in_for_the_groups_warmup() {
    let case = group(5).step_in().signal("[0, 0]").desire(0, 6);
    assert_eq!(case.moves()[1], (300, 5));
    assert_eq!(case.set("group.default_instance_warmup=120").moves()[1], (120, 5));
}

#[test]
fn the_same_step_in_is_not_repeated_while_an_instance_terminates() {
    let case = group(5).step_in().signal("[0, 0]").hook("drain", "terminating", "heartbeat_timeout = 600");
    assert_eq!(case.moves()[..2], [(60, 4), (660, 3)]);
}

#[test]
fn a_warming_instance_is_left_out_of_the_metric_only_where_a_warmup_is_set() {
    // The newcomer is idle until its application starts, so counting it halves the mean.
    let cpu = "metric = 'ASGAverageCPUUtilization', comparison_operator = '>', threshold = 50";
    let case =
        group(1).averaged_load("'8/s'").steps("out", cpu, CHANGE, &[(Some(0), None, 1)]).set("timing.startup=1h");
    let case = case.set("group.max_size=2");
    assert_eq!(case.run().alarm("out")[1], (120, "OK"));
    assert_eq!(case.set("scaling_policies.out.estimated_instance_warmup=600").run().alarm("out")[1], (720, "OK"));
}

#[test]
fn executing_a_step_policy_needs_a_value_that_a_step_holds() {
    let executing = |keys: &str| guide().signal("").act(60, "execute-policy", &format!("policy_name = 'out', {keys}"));
    assert_eq!(executing("metric_value = 70, breach_threshold = 50").moves(), [(60, 13)]);
    executing("metric_value = 70").run().assert_refused("needs `metric_value` and `breach_threshold`");
    executing("metric_value = 40, breach_threshold = 50").run().assert_refused("No step");
}

#[test]
fn a_replacement_is_warm_to_a_policy_after_that_policys_own_warmup() {
    let case = group(3).step_out().signal("[0, 30], [60, 80]").mark(30, "i-1", "Unhealthy");
    assert_eq!(case.moves()[0], (360, 4));
    assert_eq!(case.set("scaling_policies.out.estimated_instance_warmup=30").moves()[0], (120, 4));
    assert_eq!(case.set("scaling_policies.out.estimated_instance_warmup=260").moves()[0], (300, 4));
}
