use super::*;
use crate::harness::group;

const NO_DATA: &str = "INSUFFICIENT_DATA";

/// A group with an alarm, `a`, on `m` being 50 or more, whose policy does nothing.
fn watching(keys: &str) -> Case {
    group(1).simple("a", &format!("{HIGH}, {keys}"), CHANGE, 0)
}

/// The state after an hour of `before`, and then one minute for each of `points`: X breaches, 0 does not, - is absent.
fn state_after(before: char, points: &str, needed: u32, treatment: &str) -> String {
    let value = |point| match point {
        'X' => "90",
        '0' => "10",
        _ => "'missing'",
    };
    let minutes: String =
        (60..).zip(points.chars()).map(|(at, point)| format!(", ['{at}m', {}]", value(point))).collect();
    let keys = format!("evaluation_periods = 3, datapoints_to_alarm = {needed}, treat_missing_data = '{treatment}'");
    let case = watching(&keys).signal(&format!("[0, {}]{minutes}", value(before)));
    let run = case.set(&format!("duration={}", 3601 + 60 * points.len())).run();
    run.alarm("a").last().map_or(NO_DATA, |(_, state)| state).into()
}

#[test]
fn missing_data_is_treated_as_in_cloudwatchs_tables() {
    // Needed of three, the points, and the state under missing, ignore, breaching and notBreaching.
    let table = [
        (3, "0-X-X", ["OK", "OK", "OK", "OK"]),
        (3, "0----", ["OK", "OK", "OK", "OK"]),
        (3, "-----", [NO_DATA, "kept", "ALARM", "OK"]),
        (3, "0XX-X", ["ALARM", "ALARM", "ALARM", "ALARM"]),
        (3, "--X--", ["ALARM", "kept", "ALARM", "OK"]),
        (2, "0-X-X", ["ALARM", "ALARM", "ALARM", "ALARM"]),
        (2, "00X0X", ["ALARM", "ALARM", "ALARM", "ALARM"]),
        (2, "0-X--", ["OK", "OK", "ALARM", "OK"]),
        (2, "----0", ["OK", "OK", "ALARM", "OK"]),
        (2, "---X-", ["ALARM", "kept", "ALARM", "OK"]),
    ];
    for (needed, points, states) in table {
        for (treatment, state) in ["missing", "ignore", "breaching", "notBreaching"].into_iter().zip(states) {
            for (before, kept) in [('0', "OK"), ('X', "ALARM")] {
                let expected = if state == "kept" { kept } else { state };
                assert_eq!(state_after(before, points, needed, treatment), expected, "{needed} {points} {treatment}");
            }
        }
    }
}

#[test]
fn a_first_breach_after_a_gap_does_not_alarm_early() {
    assert_eq!(["----X", "---X-"].map(|points| state_after('-', points, 3, "missing")), [NO_DATA; 2]);
}

#[test]
fn breaches_need_not_be_adjacent() {
    assert_eq!(["X0X", "X00X"].map(|points| state_after('0', points, 2, "missing")), ["ALARM", "OK"]);
}

#[test]
fn the_time_before_the_run_is_not_missing_data() {
    let case = watching("evaluation_periods = 3, datapoints_to_alarm = 2, treat_missing_data = 'breaching'");
    assert_eq!(case.signal("[0, 10]").run().alarm("a"), [(60, "OK")]);
    assert_eq!(case.signal("").run().alarm("a"), [(60, "OK"), (120, "ALARM")]);
}

#[test]
fn a_long_period_slides_by_the_minute() {
    // Three minutes of 100 in five make a mean of 60.
    let run = watching("period = 300").signal("[0, 0], [660, 100], [1200, 0]").run();
    assert_eq!(run.alarm("a"), [(300, "OK"), (840, "ALARM"), (1380, "OK")]);
}

#[test]
fn a_short_period_is_judged_every_ten_seconds_but_invokes_once_a_minute() {
    let case = group(1).steps("a", &format!("{HIGH}, period = 10"), CHANGE, &[(Some(0), None, 1)]);
    let case = case.set("group.default_instance_warmup=0").signal("[0, 0], [610, 90], [750, 0]");
    assert_eq!(case.moves(), [(620, 2), (680, 3), (740, 4)]);
}

#[test]
fn a_window_longer_than_a_day_is_judged_hourly() {
    let case = watching("period = '1h', evaluation_periods = 25, datapoints_to_alarm = 1");
    assert_eq!(
        case.signal("[0, 0], ['70m', 900]").set("duration=3h").run().alarm("a"),
        [(3600, "OK"), (7200, "ALARM")]
    );
}

#[test]
fn each_statistic_sums_up_a_period_in_its_own_way() {
    let values = [("Average", 25), ("Sum", 50), ("Minimum", 10), ("Maximum", 40), ("SampleCount", 2)];
    for (statistic, value) in values {
        let first_state = |operator: &str| {
            let alarm = format!("metric = 'm', period = 180, statistic = '{statistic}', threshold = {value}");
            let case = group(1).simple("a", &format!("{alarm}, comparison_operator = '{operator}'"), CHANGE, 0);
            case.signal("[0, 10], [60, 'missing'], [120, 40]").run().alarm("a")[0].1.to_owned()
        };
        assert_eq!([">", ">=", "<", "<="].map(first_state), ["OK", "ALARM", "OK", "ALARM"], "{statistic}");
    }
}

#[test]
fn a_mean_that_is_the_threshold_but_for_rounding_is_not_above_it() {
    let case = group(1).simple("a", "metric = 'm', comparison_operator = '>', threshold = 0.15", CHANGE, 1);
    assert_eq!(case.signal("[0, 0.1], [30, 0.2], [60, 0.15]").run().alarm("a"), [(60, "OK")]);
}

#[test]
fn a_metric_that_no_workload_feeds_has_no_data() {
    let case = group(3).simple("a", "metric = 'QueueLength', comparison_operator = '<', threshold = 1", CHANGE, -1);
    assert_eq!(case.averaged_load("'1/s'").run().alarm("a"), []);
}

#[test]
fn a_disabled_policy_ignores_its_alarm() {
    let case = group(1).step_out().blip(90.0).set("scaling_policies.out.enabled=false");
    assert_eq!((case.moves(), case.run().alarm("out")[1]), (vec![], (660, "ALARM")));
}

#[test]
fn an_alarm_that_is_still_on_counts_once_its_notifications_resume() {
    let case = group(1).step_out().suspend_until(890, "AlarmNotification");
    assert_eq!(case.blip(90.0).moves(), []);
    assert_eq!(case.signal("[0, 90], [900, 0]").moves(), [(900, 2)]);
}

#[test]
fn a_change_names_its_policy() {
    let run = group(1).step_out().blip(90.0).run();
    assert_eq!(run.times("desired", &[("cause", "policy"), ("by", "out")]), [660.0]);
}

#[test]
fn an_alarm_sees_a_period_exactly_its_delay_after_the_end_and_repeats_from_then() {
    for delay in [1, 26, 60, 75, 200] {
        let case = group(1).step_out().signal("[0, 30], [600, 90], [720, 30]").set("group.default_instance_warmup=0");
        assert_eq!(case.set(&format!("timing.metric_delay={delay}")).moves(), [(660 + delay, 2), (720 + delay, 3)]);
    }
}

#[test]
fn policies_whose_alarms_share_a_name_act_at_one_instant_and_the_largest_wins() {
    let shared = format!("name = 'high', {HIGH}");
    let case =
        group(1).simple("one", &shared, CHANGE, 1).simple("three", &shared, CHANGE, 3).blip(90.0).set("timing={}");
    assert!((1..10).all(|seed| matches!(case.seeded(seed).moves()[..], [(663..=709, 4)])));
}

#[test]
fn each_alarm_draws_a_delay_that_no_other_alarm_changes() {
    let add = |case: &Case, name: &str| case.set(&format!("alarms.{name}={{ {HIGH} }}"));
    let times = |case: &Case, name: &str| case.run().times("alarm", &[("name", name)]);
    let start = group(1).blip(90.0).set("timing={}");
    let (alone, both) = (add(&start, "b"), add(&add(&start, "a"), "b"));
    assert_eq!(times(&alone, "b"), times(&both, "b"));
    assert_ne!(times(&both, "a"), times(&both, "b"));
}
