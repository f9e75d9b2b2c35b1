//! The `[[scaling_policies]]` list: what moves the desired capacity when an alarm goes off.

use asgsim_kernel::Span;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Alarm, AlarmKeys, CapacityForecast, MaxCapacityBreachBehavior, Name, Predictive, PredictiveMode, Statistic,
};

/// A scaling policy as written in `[[scaling_policies]]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScalingPolicyKeys {
    /// Its name.
    pub name: Name,
    /// How it decides. Default: SimpleScaling.
    pub policy_type: Option<PolicyType>,
    /// Whether it heeds its alarms. Default: true.
    pub enabled: Option<bool>,
    /// Simple and step: what invokes it. Without one, only `execute-policy` does.
    pub alarm: Option<AlarmKeys>,
    /// Simple and step: what a `scaling_adjustment` means.
    pub adjustment_type: Option<AdjustmentType>,
    /// Simple and step: the least size of a change by a percentage.
    pub min_adjustment_magnitude: Option<u32>,
    /// Simple: the adjustment.
    pub scaling_adjustment: Option<i32>,
    /// Simple: the rest after its activity. Default: the group's `default_cooldown`.
    pub cooldown: Option<Span>,
    /// Step: an adjustment for each distance of the metric from the alarm's threshold.
    pub step_adjustments: Option<Vec<StepAdjustment>>,
    /// Step: Average, Minimum or Maximum. The alarm's newest datapoint chooses the step, whichever is given.
    pub metric_aggregation_type: Option<Statistic>,
    /// Step and target tracking: how long the instances that it launches take to warm up. Default: the group's
    /// `default_instance_warmup`, else its `default_cooldown`.
    pub estimated_instance_warmup: Option<Span>,
    /// Target tracking: ASGAverageCPUUtilization, ALBRequestCountPerTarget, BacklogPerInstance, or a signal's name.
    /// Predictive: ASGCPUUtilization, ALBRequestCount, or the name of a signal that gives the whole group's load.
    pub metric: Option<Name>,
    /// Target tracking and predictive: the value to hold the metric at.
    pub target_value: Option<f64>,
    /// Target tracking: whether it only ever adds capacity.
    pub disable_scale_in: Option<bool>,
    /// Target tracking: the length of a datapoint. Default: 60 s, or 10 s for ASGAverageCPUUtilizationHighResolution.
    pub period: Option<Span>,
    /// Target tracking: how many datapoints in a row above the target start a scale-out. Default: 3.
    pub scale_out_datapoints: Option<u32>,
    /// Target tracking: how many low datapoints in a row start a scale-in. Default: 15.
    pub scale_in_datapoints: Option<u32>,
    /// Target tracking: a datapoint is low under this share of the target. Default: 0.7.
    pub scale_in_ratio: Option<f64>,
    /// Target tracking: the most that one scale-in removes, in percent of the capacity, and at least 1. Default: 10.
    pub max_scale_in_percent: Option<u32>,
    /// Predictive: whether it acts on its forecast. Default: ForecastOnly.
    pub mode: Option<PredictiveMode>,
    /// Predictive: the capacity for each hour. Default: the `metric` of the same hour a day earlier, over `target_value`.
    pub capacity_forecast: Option<CapacityForecast>,
    /// Predictive: how long before each hour it raises the desired capacity, under 1h. Default: 5m.
    pub scheduling_buffer_time: Option<Span>,
    /// Predictive: whether a forecast may raise `max_size`. Default: HonorMaxCapacity.
    pub max_capacity_breach_behavior: Option<MaxCapacityBreachBehavior>,
    /// Predictive: by how many percent above the forecast it raises `max_size`, 0 to 100. Default: 0.
    pub max_capacity_buffer: Option<u32>,
}

impl ScalingPolicyKeys {
    /// A policy with a name and no other key.
    pub fn named(name: Name) -> Self {
        Self {
            name,
            policy_type: None,
            enabled: None,
            alarm: None,
            adjustment_type: None,
            min_adjustment_magnitude: None,
            scaling_adjustment: None,
            cooldown: None,
            step_adjustments: None,
            metric_aggregation_type: None,
            estimated_instance_warmup: None,
            metric: None,
            target_value: None,
            disable_scale_in: None,
            period: None,
            scale_out_datapoints: None,
            scale_in_datapoints: None,
            scale_in_ratio: None,
            max_scale_in_percent: None,
            mode: None,
            capacity_forecast: None,
            scheduling_buffer_time: None,
            max_capacity_breach_behavior: None,
            max_capacity_buffer: None,
        }
    }
}

keyword_enum! {
    /// How a policy decides.
    #[non_exhaustive]
    pub enum PolicyType {
        Simple = "SimpleScaling",
        Step = "StepScaling",
        TargetTracking = "TargetTrackingScaling",
        Predictive = "PredictiveScaling",
        SimpleRule = "SimpleScalingRule",
        StepRule = "StepScalingRule",
        TargetTrackingRule = "TargetTrackingScalingRule",
        PredictiveRule = "PredictiveScalingRule",
    }
}

impl PolicyType {
    /// AWS's name and Alibaba's for each type.
    pub(crate) const PAIRS: &[(Self, Self)] = &[
        (Self::Simple, Self::SimpleRule),
        (Self::Step, Self::StepRule),
        (Self::TargetTracking, Self::TargetTrackingRule),
        (Self::Predictive, Self::PredictiveRule),
    ];
}

keyword_enum! {
    /// What a scaling adjustment means.
    pub enum AdjustmentType {
        /// So many units more or fewer.
        Change = "ChangeInCapacity",
        /// So many units in all.
        Exact = "ExactCapacity",
        /// So many percent more or fewer.
        Percent = "PercentChangeInCapacity",
        /// Alibaba's `ChangeInCapacity`, as written. A checked scenario has AWS's name.
        Quantity = "QuantityChangeInCapacity",
        /// Alibaba's `ExactCapacity`, likewise.
        Total = "TotalCapacity",
    }
}

impl AdjustmentType {
    /// AWS's name and Alibaba's, where they differ.
    pub(crate) const PAIRS: &[(Self, Self)] = &[(Self::Change, Self::Quantity), (Self::Exact, Self::Total)];
}

keyword_enum! {
    /// When the cooldown after a scale-in starts, behind a load balancer. AWS's pages say both.
    pub enum CooldownStart {
        DrainStart = "drain-start",
        DrainEnd = "drain-end",
    }
}

/// One step of a step policy. Its bounds are offsets from the alarm's threshold.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StepAdjustment {
    /// Where it starts. Default: minus infinity.
    pub metric_interval_lower_bound: Option<f64>,
    /// Where it ends. Default: infinity.
    pub metric_interval_upper_bound: Option<f64>,
    /// The adjustment.
    pub scaling_adjustment: i32,
}

impl StepAdjustment {
    /// Its lower and upper bound, infinite where not given.
    pub fn bounds(&self) -> (f64, f64) {
        let (lower, upper) = (self.metric_interval_lower_bound, self.metric_interval_upper_bound);
        (lower.unwrap_or(f64::NEG_INFINITY), upper.unwrap_or(f64::INFINITY))
    }
}

/// A scaling policy, with every default filled in that does not rest on the group's settings.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ScalingPolicy {
    /// Its name.
    pub name: Name,
    /// Whether it heeds its alarms.
    pub enabled: bool,
    /// How long the instances that it launches take to warm up, if it says.
    pub estimated_instance_warmup: Option<Span>,
    /// How it decides.
    pub rule: ScalingRule,
}

/// How a policy decides.
#[derive(Clone, Debug, PartialEq)]
pub enum ScalingRule {
    /// One adjustment, and then a rest.
    Simple {
        /// What invokes it.
        alarm: Option<Alarm>,
        /// What the adjustment means.
        adjustment: Adjustment,
        /// The adjustment.
        amount: i32,
        /// The rest after its activity, if not the group's.
        cooldown: Option<Span>,
    },
    /// An adjustment that grows with the breach.
    Step {
        /// What invokes it.
        alarm: Option<Alarm>,
        /// What the adjustments mean.
        adjustment: Adjustment,
        /// The adjustments.
        steps: Vec<StepAdjustment>,
        /// The `metric_aggregation_type`.
        aggregation: Statistic,
    },
    /// Capacity in proportion to a metric.
    TargetTracking {
        /// The alarm that scales out. Its threshold is the target.
        high: Alarm,
        /// The alarm that scales in, unless that is disabled.
        low: Option<Alarm>,
        /// The most that one scale-in removes, in percent.
        max_scale_in_percent: u32,
    },
    /// A floor for each hour, from a forecast.
    Predictive(Predictive),
}

/// What a policy's adjustments mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Adjustment {
    /// Their unit.
    pub kind: AdjustmentType,
    /// The least size of a change by a percentage.
    pub min_magnitude: u32,
}

impl ScalingPolicy {
    /// Its alarms: none, one, or for target tracking the high and then the low.
    pub fn alarms(&self) -> impl Iterator<Item = &Alarm> {
        let alarms = match &self.rule {
            ScalingRule::Simple { alarm, .. } | ScalingRule::Step { alarm, .. } => [alarm.as_ref(), None],
            ScalingRule::TargetTracking { high, low, .. } => [Some(high), low.as_ref()],
            ScalingRule::Predictive(_) => [None, None],
        };
        alarms.into_iter().flatten()
    }
}
