//! The `[expect]` table: the bounds that a run must keep, as written and as implied.

use std::borrow::Cow;

use asgsim_kernel::Span;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Metric, MetricKey, Scenario};

/// The most of a workload that may go unserved, where `[expect]` does not say.
const MOST_UNSERVED: f64 = 0.5;

/// Each key of `[expect]` is the name of a metric, and holds these bounds, as in `hook_timeouts = { max = 0 }`. Both
/// bounds are inclusive. A metric of time or hours also takes a duration, and a share takes a percentage such as
/// `"0.1%"` or a number from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "bounds, such as { max = 0 }")]
pub struct BoundKeys {
    /// The lowest value that passes. Default: none.
    pub min: Option<Amount>,
    /// The highest value that passes. Default: none.
    pub max: Option<Amount>,
    /// Whether the bounds apply to all of a study's runs together, instead of to each run. A share is then the ratio of
    /// the sums, and any other metric is the mean. A single run does not judge such a bound. Default: `false`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub across_runs: bool,
}

/// A number or, where the metric is a time or a share, a duration or a percentage.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Amount {
    /// A number in the metric's own unit.
    Number(f64),
    /// A length of time.
    Time(Span),
    /// So many percent.
    #[serde(serialize_with = "with_percent_sign")]
    Percent(f64),
}

fn with_percent_sign<S: Serializer>(percent: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{percent}%"))
}

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let number = |text: &str| text.trim().parse().ok().filter(|number: &f64| number.is_finite());
        let amount = match text.strip_suffix('%') {
            Some(percent) => number(percent).map(Self::Percent),
            None => number(&text).map(Self::Number).or_else(|| text.parse().ok().map(Self::Time)),
        };
        amount.ok_or_else(|| {
            let expected = r#"expected a number, a time such as "10m" or a share such as "0.1%""#;
            serde::de::Error::custom(format!("{expected}, not {text:?}"))
        })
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expectation {
    /// The metric.
    pub metric: MetricKey,
    /// The least value allowed.
    pub min: Option<f64>,
    /// The greatest value allowed.
    pub max: Option<f64>,
    /// Whether it holds without being written, as one of the [implied ones](Scenario::implied_expectations).
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub implied: bool,
    /// Whether it bounds all of a study's runs together, and so has no part in the verdict of any one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub across_runs: bool,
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

    /// If this limits how long an outage lasts, the metric that counts the outages still going on at the end. Without a
    /// bound on that too, any outage that began late enough would meet the limit.
    fn unfinished_metric(&self) -> Option<MetricKey> {
        let metric = match self.metric.metric {
            Metric::OutageTime => Metric::OutagesUnfinished,
            Metric::TimeBelowBudget => Metric::BudgetsUnmet,
            _ => return None,
        };
        (self.max > Some(0.0) && self.min.is_none()).then(|| MetricKey { metric, ..self.metric.clone() })
    }
}

impl Scenario {
    /// What a scenario with an `[expect]` must also meet, since its bounds mean little otherwise: no failed or unfinished
    /// rollout or drain, no bounded outage that is still going on, no refused action, and no workload that mostly goes
    /// unserved. Those that it bounds itself are left out, and so are those that it cannot break.
    pub fn implied_expectations(&self) -> Vec<Expectation> {
        let mut implied = Vec::new();
        if self.actions.iter().any(|action| action.command.starts_rollout()) {
            implied.extend(self.implied_by_rollouts());
        }
        if self.actions.iter().any(|action| action.command.starts_drain()) {
            implied.extend(
                [Metric::DrainsFailed, Metric::DrainsUnfinished]
                    .into_iter()
                    .filter_map(|it| self.imply(it.into(), 0.0)),
            );
        }
        implied.extend(self.expect.iter().filter_map(|it| self.imply(it.unfinished_metric()?, 0.0)));
        if !self.actions.is_empty() || !self.scheduled_actions.is_empty() {
            implied.extend(self.imply(Metric::Refused.into(), 0.0));
        }
        if self.bounds(&Metric::UnservedShare.into()) || self.workloads.is_empty() {
            return implied;
        }
        // A bound on one workload's share speaks for that workload alone.
        let each = || self.workloads.iter().map(|workload| Metric::UnservedShare.of(workload.name.clone()));
        if each().any(|key| self.bounds(&key)) {
            implied.extend(each().filter_map(|key| self.imply(key, MOST_UNSERVED)));
        } else {
            implied.extend(self.imply(Metric::UnservedShare.into(), MOST_UNSERVED));
        }
        implied
    }

    /// The implied expectations that apply once there is a rollout, which a live driver can start without any action.
    pub fn implied_by_rollouts(&self) -> impl Iterator<Item = Expectation> {
        [Metric::RolloutsFailed, Metric::RolloutsUnfinished].into_iter().filter_map(|it| self.imply(it.into(), 0.0))
    }

    /// Implies that no hook times out, unless it bounds that itself. A test of a real handler could not fail otherwise.
    pub fn imply_no_hook_timeouts(&mut self) {
        let metric = Metric::HookTimeouts.into();
        if !self.bounds(&metric) {
            self.expect.push(Expectation { metric, min: None, max: Some(0.0), implied: true, across_runs: false });
        }
    }

    fn imply(&self, metric: MetricKey, max: f64) -> Option<Expectation> {
        let applies = !self.expect.is_empty() && !self.bounds(&metric);
        applies.then_some(Expectation { metric, min: None, max: Some(max), implied: true, across_runs: false })
    }

    fn bounds(&self, key: &MetricKey) -> bool {
        self.expect.iter().any(|expectation| expectation.metric == *key)
    }
}
