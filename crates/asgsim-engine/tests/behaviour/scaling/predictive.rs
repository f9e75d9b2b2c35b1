//! Predictive scaling, from a given forecast or from yesterday's load.

use crate::harness::*;

const HOUR: f64 = 3600.;

fn predicting(keys: &str) -> Case {
    let policy = format!("{{ policy_type = 'PredictiveScaling', mode = 'ForecastAndScale', {keys} }}");
    group(2).set("duration=4h").set(&format!("scaling_policies.ahead={policy}"))
}

#[test]
fn it_raises_the_desired_capacity_ahead_of_each_hour_and_never_lowers_it() {
    let case = predicting("capacity_forecast.values = [3, 5, 4, 7.2]");
    assert_eq!(case.run().desired()[1..], [(0., 3), (HOUR - 300., 5), (3. * HOUR - 300., 8)]);
    assert_eq!(case.set("scaling_policies.ahead.scheduling_buffer_time=0").run().desired()[2], (HOUR, 5));
    assert_eq!(case.set("scaling_policies.ahead.mode=ForecastOnly").run().desired(), [(0., 2)]);
}

#[test]
fn the_hours_are_those_of_the_calendar() {
    let case = predicting("capacity_forecast = { timestamps = ['2026-03-01T11:00:00Z'], values = [6] }");
    assert_eq!(case.set("start=2026-03-01T09:30:00Z").run().desired()[1..], [(1.5 * HOUR - 300., 6)]);
}

#[test]
fn a_forecast_above_max_size_is_clamped_or_lifts_it_for_good() {
    let case = predicting("capacity_forecast.values = [50]").set("group.max_size=40");
    assert_eq!(case.run().desired()[1], (0., 40));
    let lifting = case.set("scaling_policies.ahead.max_capacity_breach_behavior=IncreaseMaxCapacity");
    let run = lifting.set("scaling_policies.ahead.max_capacity_buffer=10").run();
    assert_eq!((run.desired()[1].1, run.events("group", &[]).pop().unwrap()["max_size"].as_u64()), (50, Some(55)));
}

#[test]
fn other_policies_scale_in_no_further_than_the_forecast_until_its_hour_is_over() {
    let shrink = "{ adjustment_type = 'ExactCapacity', scaling_adjustment = 1 }";
    let case = predicting("capacity_forecast.values = [8]").set(&format!("scaling_policies.shrink={shrink}"));
    let execute = |case: Case, at| case.act(at, "execute-policy", "policy_name = 'shrink'");
    let run = execute(execute(case.desire(10, 10), 600), 3601).run();
    assert_eq!(run.desired()[2..], [(10., 10), (600., 8), (3601., 1)]);
}

#[test]
fn without_a_forecast_it_goes_by_the_same_hour_of_the_day_before() {
    // The peak keeps six slots busy, and brings 360 requests a minute.
    let load = "rate = [[0, '1/s'], ['9h', '6/s'], ['10h', '1/s']], service_time = 1, slots = 4";
    for (keys, needed) in [("'ASGCPUUtilization', target_value = 30", 5), ("'ALBRequestCount', target_value = 40", 9)] {
        let run = predicting(&format!("metric = {keys}")).work("load", load).set("duration=2d").run();
        assert_eq!(run.desired()[1..], [(33. * HOUR - 300., needed)], "{keys}");
    }
}

#[test]
fn it_takes_the_configuration_as_the_api_nests_it() {
    let specification =
        "{ target_value = 10, predefined_metric_pair_specification.predefined_metric_type = 'ASGNetworkIn' }";
    let case = predicting(&format!("predictive_scaling_configuration.metric_specifications = [{specification}]"));
    let run = case.set("signals.ASGNetworkIn.points=[[0, 45]]").set("duration=25h").run();
    assert_eq!(run.desired()[1..], [(24. * HOUR, 5)]);
}
