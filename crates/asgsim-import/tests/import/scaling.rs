use asgsim_scenario::ScalingRule;

use crate::*;

fn policy(name: &str, changes: Value) -> Value {
    let usual = json!({
        "AutoScalingGroupName": "web", "PolicyName": name, "PolicyARN": format!("arn:{name}"),
        "AdjustmentType": "ChangeInCapacity", "ScalingAdjustment": 1, "StepAdjustments": [],
    });
    json!({ "ScalingPolicies": [with(usual, changes)] })
}

fn alarm(name: &str, changes: Value) -> Value {
    let usual = json!({
        "AlarmName": name, "AlarmActions": ["arn:up"], "Namespace": "AWS/EC2", "MetricName": "CPUUtilization",
        "Dimensions": [{ "Name": "AutoScalingGroupName", "Value": "web" }], "Period": 300, "EvaluationPeriods": 2,
        "Threshold": 70.0, "ComparisonOperator": "GreaterThanThreshold",
    });
    json!({ "MetricAlarms": [with(usual, changes)], "CompositeAlarms": [] })
}

fn metrics(scenario: &Scenario) -> Vec<&str> {
    scenario.all_alarms().map(|alarm| alarm.metric.name()).collect()
}

#[test]
fn policies_alarms_and_schedules_are_carried_over() {
    let steps = json!({
        "PolicyType": "StepScaling", "EstimatedInstanceWarmup": 90,
        "StepAdjustments": [{ "MetricIntervalLowerBound": 0.0, "ScalingAdjustment": 2 }],
    });
    let tracking = json!({ "PolicyType": "TargetTrackingScaling", "Enabled": false, "TargetTrackingConfiguration": {
        "TargetValue": 50, "PredefinedMetricSpecification": { "PredefinedMetricType": "ALBRequestCountPerTarget" },
    } });
    let night = json!({ "ScheduledUpdateGroupActions": [{
        "ScheduledActionName": "night", "Recurrence": "0 22 * * *", "TimeZone": "Europe/Paris", "MaxSize": 2,
    }] });
    let other = alarm("other", json!({ "AlarmActions": ["arn:topic"] }));
    let files =
        [groups(json!({})), policy("up", steps), policy("hold", tracking), alarm("hot", json!({})), other, night];
    let expected: Scenario = r#"
        group = { min_size = 1, max_size = 4 }
        scheduled_actions = [{ name = "night", recurrence = "0 22 * * *", time_zone = "Europe/Paris", max_size = 2 }]
        [[scaling_policies]]
        name = "hold"
        policy_type = "TargetTrackingScaling"
        enabled = false
        metric = "ALBRequestCountPerTarget"
        target_value = 50
        [[scaling_policies]]
        name = "up"
        policy_type = "StepScaling"
        adjustment_type = "ChangeInCapacity"
        estimated_instance_warmup = 90
        step_adjustments = [{ metric_interval_lower_bound = 0, scaling_adjustment = 2 }]
        [scaling_policies.alarm]
        name = "hot"
        metric = "ASGAverageCPUUtilization"
        comparison_operator = ">"
        threshold = 70
        period = "5m"
        evaluation_periods = 2
    "#
    .parse()
    .unwrap();
    let Outcome { scenario, notes, toml } = imported(&files);
    assert_eq!(scenario.scaling_policies, expected.scaling_policies);
    assert_eq!(scenario.scheduled_actions, expected.scheduled_actions);
    assert_eq!(scenario.start.to_string(), "2026-03-01T12:00:00Z");
    assert_has(&notes, &["[[workloads]]"]);
    assert!(!toml.contains("arn:"), "{toml}");
}

#[test]
fn a_metric_that_cannot_be_derived_becomes_a_signal_without_points() {
    let elsewhere = json!({ "Dimensions": [{ "Name": "AutoScalingGroupName", "Value": "api" }] });
    let formula = json!({ "MetricName": null, "Period": null, "Metrics": [{ "MetricStat": { "Period": 120 } }] });
    let files = [groups(json!({})), policy("up", json!({})), alarm("a", elsewhere), alarm("sum", formula)];
    let Outcome { scenario, toml, notes } = imported(&files);
    assert_eq!(metrics(&scenario), ["CPUUtilization-2", "sum"]);
    assert_eq!(scenario.all_alarms().last().unwrap().period.as_secs(), 120);
    assert_has(&toml, &["# points = "]);
    assert_has(&notes, &["cannot derive", "once for each"]);
}

#[test]
fn an_alarm_that_would_not_invoke_its_policy_is_left_out_with_a_note() {
    for (changes, note) in [
        (json!({ "ActionsEnabled": false }), "disabled"),
        (json!({ "Threshold": null }), "no fixed threshold"),
        (json!({ "AlarmActions": [], "OKActions": ["arn:up"] }), "when it is OK"),
    ] {
        let outcome = imported(&[groups(json!({})), policy("up", json!({})), alarm("hot", changes)]);
        assert!(matches!(outcome.scenario.scaling_policies[0].rule, ScalingRule::Simple { alarm: None, .. }));
        assert_has(&outcome.notes, &[note]);
    }
}

#[test]
fn what_cannot_be_simulated_is_named_and_does_not_stop_the_import() {
    let predictive = json!({ "MetricSpecifications": [{ "TargetValue": 40 }] });
    let Outcome { scenario, notes, .. } = imported(&[
        groups(json!({})),
        policy("ahead", json!({ "PolicyType": "PredictiveScaling", "PredictiveScalingConfiguration": predictive })),
        policy("bare", json!({ "PolicyType": "StepScaling" })),
        policy("lone", json!({ "Alarms": [{ "AlarmName": "hot" }] })),
        json!([{ "ScheduledActionName": "odd", "Recurrence": "soon", "MinSize": 1 }]),
    ]);
    assert_eq!(scenario.scaling_policies.len(), 2);
    assert_has(&notes, &["ahead only forecasts", "Policy bare is left out", "describe-alarms", "odd is left out"]);
}
