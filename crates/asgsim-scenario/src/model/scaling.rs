//! The `[[scaling_policies]]` list: what moves the desired capacity when an alarm goes off.

use asgsim_kernel::Span;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Alarm, AlarmKeys, CapacityForecast, MaxCapacityBreachBehavior, Name, Predictive, PredictiveMode, Statistic,
};

/// A scaling policy, or on Alibaba a scaling rule. A group can have up to 50. A key that belongs to another type of
/// policy is an error. AWS does not publish the settings of target tracking's alarms or its pace of scale-in, so
/// `scale_out_datapoints`, `scale_in_datapoints`, `scale_in_ratio` and `max_scale_in_percent` are asgsim's own keys.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScalingPolicyKeys {
    /// The policy's name, which must be unique.
    pub name: Name,
    /// The type of policy. The names that end in `Rule` are Alibaba's. Default: `"SimpleScaling"`; on Alibaba,
    /// `"SimpleScalingRule"`.
    pub policy_type: Option<PolicyType>,
    /// Whether the policy is enabled. A disabled policy ignores its alarms. Default: `true`.
    pub enabled: Option<bool>,
    /// Simple and step only. The alarm that invokes the policy. Without an alarm, only the `execute-policy` action
    /// does.
    pub alarm: Option<AlarmKeys>,
    /// Simple and step only. Whether a `scaling_adjustment` is a change, a new total or a percentage change.
    /// `QuantityChangeInCapacity` and `TotalCapacity` are Alibaba's names for the first two. Required.
    pub adjustment_type: Option<AdjustmentType>,
    /// Simple and step only. The smallest change that a `PercentChangeInCapacity` adjustment makes. Default: none.
    pub min_adjustment_magnitude: Option<u32>,
    /// Simple only. The size of the adjustment, which may be negative. On AWS, the result of a percentage is rounded
    /// toward zero, but is at least 1. Required.
    pub scaling_adjustment: Option<i32>,
    /// Simple only. The cooldown after this policy's scaling activity. Default: the group's `default_cooldown`.
    pub cooldown: Option<Span>,
    /// Step only. The adjustment for each distance of the metric from the alarm's threshold. Range: 1 to 20 steps.
    /// Required.
    pub step_adjustments: Option<Vec<StepAdjustment>>,
    /// Step only, on AWS. It can be `Average`, `Minimum` or `Maximum`. asgsim always chooses the step by the alarm's
    /// newest datapoint, so the last two give a finding. Default: `"Average"`.
    pub metric_aggregation_type: Option<Statistic>,
    /// Step and target tracking only. How long the instances that the policy launches take to warm up. Default: the
    /// group's `default_instance_warmup`, otherwise its `default_cooldown`; on Alibaba, 5m.
    pub estimated_instance_warmup: Option<Span>,
    /// Target tracking and predictive only. Target tracking needs a metric that falls as the group grows, such as
    /// `ASGAverageCPUUtilization`, `ALBRequestCountPerTarget`, `BacklogPerInstance` or a signal. No two policies can
    /// track the same metric. A predictive policy takes `ASGCPUUtilization`, `ALBRequestCount`, or a signal that gives
    /// the whole group's load. Required for target tracking.
    pub metric: Option<Name>,
    /// Target tracking and predictive only. The value at which to hold the metric. For a queue's backlog, use the
    /// acceptable wait divided by the time that one job takes. Range: above 0. Required for target tracking, and to
    /// forecast from a `metric`.
    pub target_value: Option<f64>,
    /// Target tracking only. Whether the policy only ever adds capacity. Default: `false`.
    pub disable_scale_in: Option<bool>,
    /// Target tracking only. The length of a datapoint. AWS itself accepts at most 60s, but 300s approximates basic
    /// monitoring. Range: 10s, 30s or whole minutes; on Alibaba, as for an alarm. Default: `"60s"`; 10s for the
    /// high-resolution CPU metric.
    pub period: Option<Span>,
    /// Target tracking only. How many datapoints in a row must be above the target to start a scale-out. Default: `3`.
    pub scale_out_datapoints: Option<u32>,
    /// Target tracking only. How many datapoints in a row must be low to start a scale-in. Default: `15`.
    pub scale_in_datapoints: Option<u32>,
    /// Target tracking only. A datapoint is low if it is below this fraction of the target. Range: 0 to 1. Default:
    /// `0.7`.
    pub scale_in_ratio: Option<f64>,
    /// Target tracking only. The largest percentage of the capacity that one scale-in removes. A scale-in can always
    /// remove one instance. Range: 0 to 100. Default: `10`; on Alibaba, `100`.
    pub max_scale_in_percent: Option<u32>,
    /// Predictive only. Only `ForecastAndScale` scales the group, and only one policy can have that mode. Default:
    /// `"ForecastOnly"`.
    pub mode: Option<PredictiveMode>,
    /// Predictive only. The capacity for each hour. Without this table, the forecast is the `metric` in the same hour a
    /// day earlier, divided by `target_value` and rounded up, so the first day has no forecast.
    pub capacity_forecast: Option<CapacityForecast>,
    /// Predictive only. How long before each hour the policy scales out. Range: under 1h. Default: `"5m"`.
    pub scheduling_buffer_time: Option<Span>,
    /// Predictive only. What a forecast above `max_size` does. `IncreaseMaxCapacity` raises `max_size` permanently.
    /// Default: `"HonorMaxCapacity"`.
    pub max_capacity_breach_behavior: Option<MaxCapacityBreachBehavior>,
    /// Predictive only. The percentage above the forecast to which `IncreaseMaxCapacity` raises `max_size`. Range: 0 to
    /// 100. Default: `0`.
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

/// One step of a step scaling policy. It needs one bound or both, which are offsets from the alarm's threshold.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StepAdjustment {
    /// The lower bound of the step. Default: no lower bound.
    pub metric_interval_lower_bound: Option<f64>,
    /// The upper bound of the step. Default: no upper bound.
    pub metric_interval_upper_bound: Option<f64>,
    /// The size of the adjustment, in the terms of the policy's `adjustment_type`.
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
