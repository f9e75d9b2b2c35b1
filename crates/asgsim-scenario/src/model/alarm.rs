//! Alarms, and the metrics that they watch: those of the group's work, and scripted `[[signals]]`.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use asgsim_kernel::{Span, Time};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{Error, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Name, WorkKind, Workload};

/// An alarm on a metric. A simple or step policy has one as its `alarm`, and `[[alarms]]` lists those that belong to no
/// policy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AlarmKeys {
    /// The alarm's name in events. Default: the policy's name; required in `[[alarms]]`.
    pub name: Option<Name>,
    /// The metric to watch: `ASGAverageCPUUtilization`, `ALBRequestCountPerTarget`, `QueueLength`,
    /// `BacklogPerInstance`, `UnfinishedJobs`, or the name of a signal.
    pub metric: Name,
    /// How a period becomes one datapoint. `Average` is the time-weighted mean. The others treat the metric as
    /// published once a minute, or more often for a shorter period. Alibaba has no `Sum` or `SampleCount`. Default:
    /// `"Average"`.
    pub statistic: Option<Statistic>,
    /// How a datapoint is compared with the threshold. Required on AWS; `">="` on Alibaba.
    pub comparison_operator: Option<Comparison>,
    /// The value with which datapoints are compared.
    pub threshold: f64,
    /// The length of a datapoint. Range: 10s, 20s, 30s or whole minutes; on Alibaba, 15s, 1m, 2m, 5m or 15m. Default:
    /// `"60s"`; on Alibaba, `"5m"`.
    pub period: Option<Span>,
    /// How many of the latest datapoints are evaluated. They can span at most a day, or a week if `period` is 1h or
    /// more. Default: `1`; on Alibaba, `3`.
    pub evaluation_periods: Option<u32>,
    /// AWS only. How many of those datapoints must breach the threshold. They need not be consecutive. Default: all of
    /// them.
    pub datapoints_to_alarm: Option<u32>,
    /// AWS only. How missing datapoints are treated. With no data, `missing` puts the alarm in INSUFFICIENT_DATA, and
    /// `ignore` keeps its state. Default: `"missing"`.
    pub treat_missing_data: Option<MissingData>,
}

/// An alarm, with every default filled in.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Alarm {
    /// Its name in events.
    pub name: Name,
    /// What it watches.
    pub metric: AlarmMetric,
    /// How a period is made into one datapoint.
    pub statistic: Statistic,
    /// How a datapoint breaches the threshold.
    pub comparison_operator: Comparison,
    /// What datapoints are compared with.
    pub threshold: f64,
    /// The length of a datapoint.
    pub period: Span,
    /// How many of the latest datapoints are judged.
    pub evaluation_periods: u32,
    /// How many of them must breach.
    pub datapoints_to_alarm: u32,
    /// What stands in for datapoints that are lacking.
    pub treat_missing_data: MissingData,
}

impl Alarm {
    /// The time between the samples of its metric: a minute, or less for a high-resolution alarm.
    pub fn sample_interval(&self) -> Span {
        const HIGH_RESOLUTION: Span = Span::from_secs(10);
        match self.period {
            period if period >= Span::MINUTE => Span::MINUTE,
            period if period.floor_to(HIGH_RESOLUTION) == period => HIGH_RESOLUTION,
            period => period,
        }
    }
}

/// What an alarm watches.
#[derive(Clone, Debug, PartialEq)]
pub enum AlarmMetric {
    /// A measure of the group's work.
    Work(WorkMetric),
    /// A scripted metric.
    Signal(Signal),
}

impl AlarmMetric {
    /// The name that a scenario gives it.
    pub fn name(&self) -> &str {
        match self {
            Self::Work(metric) => metric.as_str(),
            Self::Signal(signal) => signal.name.as_str(),
        }
    }
}

keyword_enum! {
    /// A metric that follows from the workloads and the fleet.
    #[non_exhaustive]
    pub enum WorkMetric {
        /// Busy slots, in percent.
        Cpu = "ASGAverageCPUUtilization" | "ASGAverageCPUUtilizationHighResolution" | "CPUUtilization",
        /// Requests a minute for each instance that they are routed to.
        RequestsPerTarget = "ALBRequestCountPerTarget" | "RequestCountPerTarget",
        /// Work that waits for a slot.
        QueueLength = "QueueLength",
        /// That, for each instance in service.
        BacklogPerInstance = "BacklogPerInstance",
        /// Jobs that are queued or running.
        UnfinishedJobs = "UnfinishedJobs",
    }
}

impl WorkMetric {
    /// The kinds of workload that give it data.
    pub(crate) const fn fed_by(self) -> &'static [WorkKind] {
        match self {
            Self::Cpu => &[WorkKind::Jobs, WorkKind::Requests, WorkKind::Load],
            Self::RequestsPerTarget => &[WorkKind::Requests, WorkKind::Load],
            Self::QueueLength | Self::BacklogPerInstance => &[WorkKind::Jobs, WorkKind::Requests],
            Self::UnfinishedJobs => &[WorkKind::Jobs],
        }
    }

    /// Whether any of these workloads gives it data.
    pub fn is_fed(self, workloads: &[Workload]) -> bool {
        workloads.iter().any(|workload| self.fed_by().contains(&workload.kind))
    }
}

keyword_enum! {
    /// How a period of a metric is made into one datapoint.
    pub enum Statistic {
        Average = "Average",
        Sum = "Sum",
        Minimum = "Minimum",
        Maximum = "Maximum",
        SampleCount = "SampleCount",
    }
}

keyword_enum! {
    /// How a datapoint breaches a threshold.
    pub enum Comparison {
        Above = "GreaterThanThreshold" | ">",
        AtOrAbove = "GreaterThanOrEqualToThreshold" | ">=",
        Below = "LessThanThreshold" | "<",
        AtOrBelow = "LessThanOrEqualToThreshold" | "<=",
    }
}

keyword_enum! {
    /// What stands in for datapoints that are lacking.
    pub enum MissingData {
        /// Nothing; with no data the alarm is in INSUFFICIENT_DATA.
        Missing = "missing",
        /// Nothing; with no data the alarm keeps its state.
        Ignore = "ignore",
        Breaching = "breaching",
        NotBreaching = "notBreaching",
    }
}

/// A metric whose values you script, such as a latency or an error rate that asgsim does not compute.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Signal {
    /// The name by which an alarm's or a policy's `metric` refers to the signal.
    pub name: Name,
    /// Times and values in time order, such as `[["0s", 50], ["10m", 80]]`. Each value applies until the next. There is
    /// no data before the first point, or while the value is `"missing"`.
    #[serde(default)]
    pub points: Arc<[(Time, Reading)]>,
}

/// A metric's value, or `"missing"` for no data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading(pub Option<f64>);

const MISSING: &str = "missing";

impl Serialize for Reading {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Some(value) => serializer.serialize_f64(value),
            None => serializer.serialize_str(MISSING),
        }
    }
}

impl<'de> Deserialize<'de> for Reading {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ReadingVisitor).map(Self)
    }
}

struct ReadingVisitor;

impl Visitor<'_> for ReadingVisitor {
    type Value = Option<f64>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a number or {MISSING:?}")
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<Self::Value, E> {
        Ok(Some(value))
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<Self::Value, E> {
        Ok(Some(value as f64))
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<Self::Value, E> {
        Ok(Some(value as f64))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Self::Value, E> {
        if text.eq_ignore_ascii_case(MISSING) { Ok(None) } else { Err(E::invalid_type(Unexpected::Str(text), &self)) }
    }
}

impl JsonSchema for Reading {
    fn schema_name() -> Cow<'static, str> {
        "Reading".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [{ "type": "number" }, crate::schema::any_case(&[MISSING])] })
    }
}
