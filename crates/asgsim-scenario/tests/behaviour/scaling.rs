use asgsim_scenario::findings;

use crate::harness::*;

const SIMPLE: &str = "adjustment_type = 'ChangeInCapacity', scaling_adjustment = 1";
const TRACKING: &str = "policy_type = 'TargetTrackingScaling', target_value = 50";

/// A file with one policy, on line 2, and a signal, `lag`.
fn in_policy(keys: &str) -> String {
    with_group(&format!(
        "scaling_policies = [{{ name = 'p', {keys} }}]\nsignals = [{{ name = 'lag', points = [[0, 1]] }}]"
    ))
}

fn in_alarm(keys: &str) -> String {
    in_policy(&format!("{SIMPLE}, alarm = {{ metric = 'lag', comparison_operator = '>', threshold = 1, {keys} }}"))
}

fn in_schedule(keys: &str) -> String {
    with_group(&format!("scheduled_actions = [{{ name = 's', {keys} }}]\nduration = '1d'"))
}

fn with_steps(bounds: &[&str]) -> String {
    let steps: String = bounds.iter().map(|bounds| format!("{{ scaling_adjustment = 1, {bounds} }},")).collect();
    let steps = steps.replace("from", "metric_interval_lower_bound =").replace("to", "metric_interval_upper_bound =");
    in_policy(&format!("policy_type = 'StepScaling', adjustment_type = 'ExactCapacity', step_adjustments = [{steps}]"))
}

fn codes(toml: &str, changes: &[&str]) -> Vec<&'static str> {
    findings(&read(toml, changes).unwrap()).into_iter().map(|finding| finding.code).collect()
}

#[test]
fn steps_must_join_up_and_reach_outward() {
    let faulty: [(&[&str], usize, &str); 8] = [
        (&["from 0, to 10", "from 20"], 1, "gap from 10 to 20"),
        (&["from 0, to 10", "from 5"], 1, "overlaps"),
        (&["from 10, to 10"], 0, "must be above the lower"),
        (&[""], 0, "needs a lower bound"),
        (&["to -10", "to 0"], 1, "overlaps"),
        (&["from 0", "from 10"], 1, "overlaps"),
        (&["from -10, to 0"], 0, "below -10"),
        (&["from 0, to 10"], 0, "above 10"),
    ];
    for (bounds, step, words) in faulty {
        assert_problem(&with_steps(bounds), &format!("scaling_policies[0].step_adjustments[{step}]"), 2, words);
    }
    read(&with_steps(&["from 10", "to -5", "from -5, to 10"]), &[]).unwrap();
}

#[test]
fn an_alarm_keeps_to_cloudwatchs_limits() {
    let faulty = [
        ("period = 45", "period", "10 s, 20 s, 30 s or whole minutes"),
        ("evaluation_periods = 0", "evaluation_periods", "at least 1"),
        ("evaluation_periods = 1441", "evaluation_periods", "that an alarm can span"),
        ("period = '1h', evaluation_periods = 169", "evaluation_periods", "that an alarm can span"),
        ("evaluation_periods = 2, datapoints_to_alarm = 3", "datapoints_to_alarm", "from 1 to 2"),
    ];
    for (keys, key, words) in faulty {
        assert_problem(&in_alarm(keys), &format!("scaling_policies[0].alarm.{key}"), 2, words);
    }
    read(&in_alarm("period = '1h', evaluation_periods = 168"), &[]).unwrap();
}

#[test]
fn target_tracking_takes_no_period_of_20_seconds() {
    let every = |period: u32| in_policy(&format!("{TRACKING}, metric = 'lag', period = {period}"));
    assert_problem(&every(20), "scaling_policies[0].period", 2, "10 s, 30 s or whole minutes");
    for toml in [every(10), every(30), every(60), every(300), in_alarm("period = 20")] {
        read(&toml, &[]).unwrap();
    }
}

#[test]
fn high_resolution_cpu_is_tracked_every_ten_seconds_even_beside_the_plain_metric() {
    let toml = with_group(&format!(
        "scaling_policies = [{{ name = 'fine', {TRACKING}, metric = 'ASGAverageCPUUtilizationHighResolution' }},
            {{ name = 'plain', {TRACKING}, metric = 'ASGAverageCPUUtilization' }}]"
    ));
    let periods = |changes: &[&str]| {
        let scenario = read(&toml, changes).unwrap();
        assert!(scenario.all_alarms().all(|alarm| alarm.metric.name() == "ASGAverageCPUUtilization"));
        scenario.all_alarms().map(|alarm| alarm.period.as_secs_f64()).collect::<Vec<_>>()
    };
    assert_eq!(periods(&[]), [10., 10., 60., 60.]);
    assert_eq!(periods(&["scaling_policies.fine.period=30"]), [30., 30., 60., 60.]);
}

#[test]
fn an_unknown_metric_gets_a_suggestion() {
    for (typed, meant) in [("lagg", "`lag`"), ("AverageCPU", "`ASGAverageCPUUtilization`")] {
        assert_problem(&in_policy(&format!("{TRACKING}, metric = '{typed}'")), "scaling_policies[0].metric", 2, meant);
    }
}

#[test]
fn a_key_of_another_type_of_policy_is_an_error() {
    let tracking = format!("{TRACKING}, metric = 'lag', cooldown = 60");
    assert_problem(&in_policy(&tracking), "scaling_policies[0].cooldown", 2, "`policy_type` of SimpleScaling");
    assert_problem(&in_policy("metric = 'lag', target_value = 5"), "scaling_policies[0]", 2, "TargetTrackingScaling");
}

#[test]
fn a_signals_points_are_numbers_in_time_order() {
    let signal = |points: &str| with_group(&format!("signals = [{{ name = 'lag', points = [{points}] }}]"));
    assert_problem(&signal("[60, 1], [60, 2]"), "signals[0].points[1]", 2, "later than");
    assert_problem(&signal("[60, inf]"), "signals[0].points[0]", 2, "inf");
    assert_problem(&signal("[60, 'high']"), "signals[0].points[0][1]", 2, "a number or \"missing\"");
}

#[test]
fn a_faulty_schedule_names_its_fault() {
    let faulty = [
        ("recurrence = '0 8 * * ? *'", ".recurrence", "five fields"),
        ("recurrence = '0 24 * * *'", ".recurrence", "the hour cannot be \"24\""),
        ("recurrence = '*/0 8 * * *'", ".recurrence", "the minute"),
        ("recurrence = '0 8 * * 5-1'", ".recurrence", "rising ranges"),
        ("recurrence = '0 8 * * *', time_zone = 'Eastern'", ".time_zone", "IANA"),
        ("recurrence = '0 8 * * *', min_size = 3", ".desired_capacity", "from 3"),
        ("start_time = '2026-01-06', end_time = '2026-01-05'", ".end_time", "after `start_time`"),
        ("", "", "`start_time` to run once"),
    ];
    for (keys, key, words) in faulty {
        assert_problem(
            &in_schedule(&format!("desired_capacity = 2, {keys}")),
            &format!("scheduled_actions[0]{key}"),
            2,
            words,
        );
    }
    assert_problem(&in_schedule("recurrence = '0 8 * * *'"), "scheduled_actions[0]", 2, "`min_size` or `max_size`");
}

#[test]
fn scheduled_actions_differ_in_their_start_times() {
    let twin = "scheduled_actions.t={ start_time = '2026-01-05T09:00:00+01:00', min_size = 1 }";
    let invalid = read(&in_schedule("start_time = '2026-01-05T08:00:00Z', min_size = 1"), &[twin]).unwrap_err();
    assert_eq!(
        invalid.problems().map(|problem| problem.key()).collect::<Vec<_>>(),
        ["scheduled_actions[1].start_time"]
    );
}

#[test]
fn a_policy_or_schedule_that_cannot_act_is_a_finding() {
    let tracking = |metric: &str| in_policy(&format!("{TRACKING}, metric = '{metric}'"));
    let jobs = "workloads.q={ kind = 'jobs', service_time = '1s', rate = '1/s', worker.protects_while_busy = true }";
    assert_eq!(codes(&tracking("lag"), &[]), [""; 0]);
    assert_eq!(codes(&tracking("lag"), &["signals.lag.points=[]"]), ["metric-without-data"]);
    assert_eq!(codes(&tracking("ALBRequestCountPerTarget"), &[jobs]), ["metric-without-data"]);
    assert_eq!(codes(&tracking("BacklogPerInstance"), &[jobs]), [""; 0]);
    assert_eq!(codes(&tracking("QueueLength"), &[jobs]), ["metric-not-proportional"]);
    assert_eq!(codes(&in_policy(SIMPLE), &[]), ["policy-never-invoked"]);
    assert_eq!(codes(&in_policy("policy_type = 'PredictiveScaling'"), &[]), ["policy-never-invoked"]);
    assert_eq!(codes(&in_schedule("recurrence = '0 8 * * 2', min_size = 1"), &[]), ["schedule-never-due"]);
}
