//! The `[expect]` table: what a run measures, and the bounds that it must keep.

use std::borrow::Cow;

use asgsim_kernel::Span;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize};

keyword_enum! {
    /// Something that a run measures.
    #[non_exhaustive]
    pub enum Metric {
        /// New machines: not the starting ones, attached ones or those back from Standby.
        Launched = "launched",
        /// Instances that reached their final state.
        Terminated = "terminated",
        /// Actions that the provider would refuse.
        Refused = "refused",
        /// Waits ended by either timeout.
        HookTimeouts = "hook_timeouts",
        /// Waits that ended in ABANDON, by a call or a timeout.
        HooksAbandoned = "hooks_abandoned",
        /// The median time from Terminating to Terminated or Retained.
        DrainTimeP50 = "drain_time_p50",
        DrainTimeP99 = "drain_time_p99",
        DrainTimeMax = "drain_time_max",
        /// The fewest instances in service at any moment.
        MinInService = "min_in_service",
        /// The most machines running at any moment.
        MaxRunning = "max_running",
        /// Billed hours within the run's duration.
        InstanceHours = "instance_hours",
        /// The part of those that leaving instances ran.
        DrainingHours = "draining_hours",
        /// The price of the billed hours.
        Cost = "cost",
        /// Work in flight at the start.
        WorkInitial = "work_initial",
        WorkArrived = "work_arrived",
        WorkRetried = "work_retried",
        WorkCompleted = "work_completed",
        /// Work that was cut off.
        WorkLost = "work_lost",
        /// Work cut off by deregistration or shutdown.
        WorkLostToDrain = "work_lost_to_drain",
        /// Work cut off by a crash or a Spot interruption.
        WorkLostToFaults = "work_lost_to_faults",
        /// Work that found no instance or a full queue.
        WorkRejected = "work_rejected",
        /// Work queued or in flight at the end.
        WorkUnfinished = "work_unfinished",
        /// The mean time from arrival to start.
        WaitMean = "wait_mean",
        WaitP99 = "wait_p99",
        /// The median time from arrival to completion.
        LatencyP50 = "latency_p50",
        LatencyP99 = "latency_p99",
    }
}

/// What a metric is measured in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unit {
    /// A whole number of things.
    Count,
    /// Seconds.
    Seconds,
    /// Hours of machine time.
    Hours,
    /// The currency of the prices.
    Money,
}

impl Metric {
    /// What it is measured in.
    pub const fn unit(self) -> Unit {
        match self {
            Self::DrainTimeP50 | Self::DrainTimeP99 | Self::DrainTimeMax => Unit::Seconds,
            Self::WaitMean | Self::WaitP99 | Self::LatencyP50 | Self::LatencyP99 => Unit::Seconds,
            Self::InstanceHours | Self::DrainingHours => Unit::Hours,
            Self::Cost => Unit::Money,
            _ => Unit::Count,
        }
    }

    /// Its name in words, as a heading.
    pub const fn title(self) -> &'static str {
        match self {
            Self::Launched => "Instances launched",
            Self::Terminated => "Instances terminated",
            Self::Refused => "Actions refused",
            Self::HookTimeouts => "Hook timeouts",
            Self::HooksAbandoned => "Hooks abandoned",
            Self::DrainTimeP50 => "Median drain",
            Self::DrainTimeP99 => "Drain time, p99",
            Self::DrainTimeMax => "Longest drain",
            Self::MinInService => "Fewest in service",
            Self::MaxRunning => "Most running",
            Self::InstanceHours => "Instance hours",
            Self::DrainingHours => "Hours spent draining",
            Self::Cost => "Cost",
            Self::WorkInitial => "Work at the start",
            Self::WorkArrived => "Work arrived",
            Self::WorkRetried => "Work retried",
            Self::WorkCompleted => "Work completed",
            Self::WorkLost => "Work lost",
            Self::WorkLostToDrain => "Work lost to drains",
            Self::WorkLostToFaults => "Work lost to faults",
            Self::WorkRejected => "Work rejected",
            Self::WorkUnfinished => "Work unfinished",
            Self::WaitMean => "Mean wait",
            Self::WaitP99 => "Wait, p99",
            Self::LatencyP50 => "Median latency",
            Self::LatencyP99 => "Latency, p99",
        }
    }

    /// Whether it has a value only where there is work.
    pub(crate) fn measures_work(self) -> bool {
        self >= Self::WorkInitial
    }
}

/// The bounds on one metric, both included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "bounds, such as { max = 0 }")]
pub struct BoundKeys {
    /// The least value allowed.
    pub min: Option<Amount>,
    /// The greatest value allowed.
    pub max: Option<Amount>,
}

/// A number or, for a metric of time, a duration.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Amount {
    /// A number in the metric's own unit.
    Number(f64),
    /// A length of time.
    Time(Span),
}

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let number = text.parse().ok().filter(|number: &f64| number.is_finite()).map(Self::Number);
        let unknown =
            || serde::de::Error::custom(format!("expected a number, or a time such as \"10m\", not {text:?}"));
        number.or_else(|| text.parse().ok().map(Self::Time)).ok_or_else(unknown)
    }
}

impl JsonSchema for Amount {
    fn schema_name() -> Cow<'static, str> {
        "Amount".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["number", "string"] })
    }
}

/// Bounds that a metric must keep, in its own unit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expectation {
    /// The metric.
    pub metric: Metric,
    /// The least value allowed.
    pub min: Option<f64>,
    /// The greatest value allowed.
    pub max: Option<f64>,
}

impl Expectation {
    /// Whether `value` is within the bounds. A metric with no value, such as a drain time when no instance left, meets
    /// any maximum and fails any minimum.
    pub fn admits(&self, value: Option<f64>) -> bool {
        match value {
            Some(value) => self.min.is_none_or(|min| value >= min) && self.max.is_none_or(|max| value <= max),
            None => self.min.is_none(),
        }
    }
}
