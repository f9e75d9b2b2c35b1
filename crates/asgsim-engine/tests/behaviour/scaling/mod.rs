//! Alarms, policies and schedules, with the provider's worked examples.

mod alarms;
mod predictive;
mod scaler;
mod schedules;
mod simple;
mod sleep;
mod steps;
mod tracking;

use crate::harness::{Case, Run, text, time};

/// An alarm's keys: signal `m` is 50 or more for one minute.
const HIGH: &str = "metric = 'm', comparison_operator = '>=', threshold = 50";
/// An alarm's keys: signal `m` is under 20 for one minute.
const LOW: &str = "metric = 'm', comparison_operator = '<', threshold = 20";

const CHANGE: &str = "ChangeInCapacity";
const EXACT: &str = "ExactCapacity";
const PERCENT: &str = "PercentChangeInCapacity";

impl Case {
    /// Scripts signal `m`. Times are in seconds.
    fn signal(&self, points: &str) -> Self {
        self.set(&format!("signals.m.points=[{points}]"))
    }

    /// Has `m` rest at 30, but for the minute before 660 s.
    fn blip(&self, value: f64) -> Self {
        self.signal(&format!("[0, 30], [600, {value}], [660, 30]"))
    }

    fn policy(&self, name: &str, keys: &str) -> Self {
        self.set(&format!("scaling_policies.{name}={{ {keys} }}"))
    }

    fn simple(&self, name: &str, alarm: &str, kind: &str, amount: i32) -> Self {
        self.policy(name, &format!("adjustment_type = '{kind}', scaling_adjustment = {amount}, alarm = {{ {alarm} }}"))
    }

    /// Adds a step policy. Each step has a lower bound, an upper bound and an adjustment.
    fn steps(&self, name: &str, alarm: &str, kind: &str, steps: &[(Option<i32>, Option<i32>, i32)]) -> Self {
        let bound =
            |side, at: Option<i32>| at.map_or(String::new(), |at| format!("metric_interval_{side}_bound = {at}, "));
        let steps: String = (steps.iter())
            .map(|(lower, upper, by)| {
                format!("{{ {}{}scaling_adjustment = {by} }},", bound("lower", *lower), bound("upper", *upper))
            })
            .collect();
        let keys = format!("adjustment_type = '{kind}', alarm = {{ {alarm} }}, step_adjustments = [{steps}]");
        self.policy(name, &format!("policy_type = 'StepScaling', {keys}"))
    }

    /// Adds the step policy `out`, which adds one when `m` is high.
    fn step_out(&self) -> Self {
        self.steps("out", HIGH, CHANGE, &[(Some(0), None, 1)])
    }

    /// Adds the step policy `in`, which removes one when `m` is low.
    fn step_in(&self) -> Self {
        self.steps("in", LOW, CHANGE, &[(None, Some(0), -1)])
    }

    /// Adds a target tracking policy, named as its metric is.
    fn tracking(&self, metric: &str, target: f64) -> Self {
        self.policy(
            metric,
            &format!("policy_type = 'TargetTrackingScaling', metric = '{metric}', target_value = {target}"),
        )
    }

    /// Adds a `load` of requests that take a second each, on instances with ten slots.
    fn averaged_load(&self, rate: &str) -> Self {
        self.set(&format!("workloads.web={{ kind = 'load', service_time = '1s', slots = 10, rate = {rate} }}"))
    }

    /// When the desired capacity changed after the start, in whole seconds, and to what.
    fn moves(&self) -> Vec<(u64, u64)> {
        self.run().desired()[1..].iter().map(|(at, to)| (*at as u64, *to)).collect()
    }
}

impl Run {
    /// When an alarm's state changed, in whole seconds, and to what.
    fn alarm(&self, name: &str) -> Vec<(u64, &str)> {
        self.events("alarm", &[("name", name)])
            .into_iter()
            .map(|event| (time(event) as u64, text(event, "to")))
            .collect()
    }
}
