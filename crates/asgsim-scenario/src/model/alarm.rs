//! Alarms, and the metrics that they watch: those of the group's work, and scripted `[[signals]]`.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use asgsim_kernel::{Span, Time};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{Error, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Name, WorkKind, Workload};

/// An alarm, as written: that of a simple or step policy, or one of the `[[alarms]]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AlarmKeys {
    /// Its name in events. Default: the policy's.
    pub name: Option<Name>,
    /// ASGAverageCPUUtilization, ALBRequestCountPerTarget, QueueLength, BacklogPerInstance, UnfinishedJobs, or a
    /// signal's name.
    pub metric: Name,
    /// How a period is made into one datapoint. Default: Average.
    pub statistic: Option<Statistic>,
    /// How a datapoint breaches the threshold. AWS requires it; on Alibaba it is `>=`.
    pub comparison_operator: Option<Comparison>,
    /// What datapoints are compared with.
    pub threshold: f64,
    /// The length of a datapoint: 10, 20 or 30 s, or whole minutes; default 60 s. Alibaba: 15 s, or 1, 2, 5 or 15
    /// minutes; default 5.
    pub period: Option<Span>,
    /// How many of the latest datapoints are judged. Default: 1; on Alibaba, 3.
    pub evaluation_periods: Option<u32>,
    /// How many of them must breach. Default: all.
    pub datapoints_to_alarm: Option<u32>,
    /// What stands in for datapoints that are lacking. Default: missing.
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

/// A scripted metric.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Signal {
    /// The name by which a `metric` refers to it.
    pub name: Name,
    /// Times and values, such as `[["0s", 50], ["10m", 60]]`. Each holds until the next; before the first there is no data.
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
