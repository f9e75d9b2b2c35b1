use asgsim_scenario::{Forecast, LoadMetric, Predictive, PredictiveMode, ScalingRule, Span};

use crate::terraform::{resource, sizes, state};
use crate::*;

fn pair(metric: &str, target: u32) -> Value {
    json!({ "TargetValue": target, "PredefinedMetricPairSpecification": { "PredefinedMetricType": metric } })
}

fn policy(name: &str, mode: &str, specification: Value) -> Value {
    json!({ "ScalingPolicies": [{
        "AutoScalingGroupName": "web", "PolicyName": name, "PolicyType": "PredictiveScaling",
        "PredictiveScalingConfiguration": {
            "MetricSpecifications": [specification], "Mode": mode, "SchedulingBufferTime": 600,
            "MaxCapacityBreachBehavior": "IncreaseMaxCapacity", "MaxCapacityBuffer": 10,
        },
    }] })
}

fn on_cpu() -> Value {
    policy("ahead", "ForecastAndScale", pair("ASGCPUUtilization", 40))
}

/// A forecast for the hours from 11:00 on a day.
fn forecast(day: &str, values: &[f64], specification: Value) -> Value {
    let hours: Value = (11..).take(values.len()).map(|hour| format!("{day}T{hour}:00:00+00:00")).collect();
    json!({
        "LoadForecast": [{ "Timestamps": hours, "Values": values, "MetricSpecification": specification }],
        "CapacityForecast": { "Timestamps": hours, "Values": values }, "UpdateTime": "2026-03-01T06:00:00+00:00",
    })
}

fn rule(scenario: &Scenario, place: usize) -> &Predictive {
    let ScalingRule::Predictive(rule) = &scenario.scaling_policies[place].rule else { panic!("it is not predictive") };
    rule
}

/// The first policy's forecast, by the hours of the run.
fn hours(scenario: &Scenario) -> Vec<(i64, f64)> {
    let Some(Forecast::Given(given)) = &rule(scenario, 0).forecast else { return Vec::new() };
    given.by_hour(scenario.start).collect()
}

#[test]
fn the_cli_a_template_and_a_plan_give_the_same_policy() {
    let Outcome { scenario, notes, .. } = imported(&[groups(json!({})), on_cpu()]);
    let own = rule(&scenario, 0);
    assert_eq!(own.forecast.as_ref(), Some(&Forecast::Yesterday { load: LoadMetric::Cpu, target_value: 40.0 }));
    assert_eq!((own.scheduling_buffer_time, own.max_capacity_buffer), (Span::MINUTE * 10, Some(10)));
    assert_has(&notes, &["does nothing on the first day", "get-predictive-scaling-forecast", "[[workloads]]"]);

    let declared = json!({ "Type": "AWS::AutoScaling::ScalingPolicy", "Properties": on_cpu()["ScalingPolicies"][0] });
    let values = json!({
        "name": "ahead", "autoscaling_group_name": "web", "policy_type": "PredictiveScaling",
        "predictive_scaling_configuration": [{
            "mode": "ForecastAndScale", "scheduling_buffer_time": "600", "max_capacity_buffer": "10",
            "max_capacity_breach_behavior": "IncreaseMaxCapacity",
            "metric_specification": [{
                "target_value": 40, "customized_load_metric_specification": [], "predefined_metric_pair_specification": [],
                "predefined_scaling_metric_specification": [{ "predefined_metric_type": "ASGAverageCPUUtilization" }],
                "predefined_load_metric_specification": [{ "predefined_metric_type": "ASGTotalCPUUtilization" }],
            }],
        }],
    });
    let group = resource("aws_autoscaling_group.web", &with(sizes(), json!({ "name": "web" })));
    let planned = state(&[group, resource("aws_autoscaling_policy.ahead", &values)]);
    for files in [vec![groups(json!({})), json!({ "Resources": { "Ahead": declared } })], vec![planned]] {
        assert_eq!(rule(&imported(&files).scenario, 0), own);
    }
}

#[test]
fn a_load_that_no_work_gives_is_a_signal_unless_there_is_a_forecast() {
    let custom =
        json!({ "TargetValue": 5, "CustomizedScalingMetricSpecification": { "MetricDataQueries": [{ "Id": "a" }] } });
    for (specification, signal) in [(custom, "ahead-load"), (pair("ASGNetworkIn", 5), "ASGNetworkIn")] {
        let mut files = vec![groups(json!({})), policy("ahead", "ForecastAndScale", specification.clone())];
        let Outcome { scenario, .. } = imported(&files);
        let Some(Forecast::Yesterday { load: LoadMetric::Signal(load), .. }) = &rule(&scenario, 0).forecast else {
            panic!("it does not go by a signal")
        };
        assert_eq!(load.name, signal);
        files.push(forecast("2026-03-01", &[3.0, 4.0], specification));
        assert!(!imported(&files).notes.contains("[[signals]]"));
    }
}

#[test]
fn a_run_starts_now_if_the_forecast_covers_that_and_else_with_the_forecast() {
    let at = |day| {
        let given = forecast(day, &[3.0, 4.0], pair("ASGCPUUtilization", 40));
        imported(&[groups(json!({})), on_cpu(), given, machine("i-a", json!({}))]).scenario
    };
    assert_eq!(hours(&at("2026-03-01")), [(-1, 3.0), (0, 4.0)]);
    for day in ["2026-02-10", "2026-03-02"] {
        let scenario = at(day);
        assert_eq!((hours(&scenario), scenario.instances[0].age), (vec![(0, 3.0), (1, 4.0)], Some(Span::HOUR * 3)));
    }
}

#[test]
fn a_forecast_goes_to_the_policy_with_its_metric_and_target() {
    let with_forecast = |specification| {
        let trial = policy("trial", "ForecastOnly", pair("ASGCPUUtilization", 60));
        imported(&[groups(json!({})), on_cpu(), trial, forecast("2026-03-01", &[3.0], specification)])
    };
    let Outcome { scenario, notes, .. } = with_forecast(pair("ASGCPUUtilization", 60));
    assert!(hours(&scenario).is_empty() && matches!(rule(&scenario, 1).forecast, Some(Forecast::Given(_))));
    assert_eq!(rule(&scenario, 1).mode, PredictiveMode::ForecastOnly);
    assert_has(&notes, &["trial only forecasts"]);
    assert_has(&with_forecast(pair("ALBRequestCount", 60)).notes, &["forecast in 3.json, as no predictive policy"]);
    assert_has(&with_forecast(Value::Null).notes, &["any of ahead, trial"]);
}

#[test]
fn forecasts_that_do_not_add_up_are_refused() {
    let refusal = |forecasts: &[Value]| {
        try_import(&[&[groups(json!({})), on_cpu()], forecasts].concat(), None).unwrap_err().to_string()
    };
    let mut short = forecast("2026-03-01", &[3.0, 4.0], Value::Null);
    assert_has(&refusal(&[short.clone(), forecast("2026-03-01", &[5.0], Value::Null)]), &["differs from another's"]);
    short["CapacityForecast"]["Values"] = json!([3.0]);
    assert_has(&refusal(&[short]), &["CapacityForecast.Values", "Timestamps has 2"]);
}
