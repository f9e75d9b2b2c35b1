//! Holds a run's metrics against what was expected of it.

use asgsim_scenario::{Expectation, Metric, Scenario, Unit};
use serde::{Serialize, Serializer};

use super::{Metrics, work};
use crate::event::WorkSummary;

/// An expectation, and how the run met it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Verdict {
    /// What was expected.
    pub expectation: Expectation,
    /// What was measured, if there was anything to measure.
    pub value: Option<f64>,
    /// Whether that is within the bounds, and can be trusted.
    pub passed: bool,
    /// Why it fails whatever its value, if it does.
    pub unmeasured: Option<Unmeasured>,
}

/// A bound across runs, which one run cannot judge, and what this run adds to it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Unjudged {
    /// What is expected of all runs together.
    #[serde(flatten)]
    pub expectation: Expectation,
    /// What this run measured, if there was anything to measure.
    pub value: Option<f64>,
    /// Why that says nothing of the bound, if it does not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unmeasured: Option<Unmeasured>,
}

/// Why a run cannot show that it kept a bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Unmeasured {
    /// The bound is on a wait. Work arrived, and none of it started.
    NoneStarted,
    /// The bound is on a latency. Work arrived, and none of it completed.
    NoneCompleted,
    /// The bound is on the cost, and an instance had no price.
    PriceMissing,
}

impl Verdict {
    /// For an implied expectation that was not met, the `KEY=VALUE` for `--set` that allows what the run did.
    pub fn allowed_by(&self) -> Option<String> {
        let Expectation { metric, implied, .. } = &self.expectation;
        let value = self.value.filter(|_| *implied && !self.passed)?;
        let key = if metric.subject.is_some() { format!("\"{metric}\"") } else { metric.to_string() };
        let max = match metric.unit() {
            Unit::Share => format!("{}%", (1..100).find(|it| f64::from(*it) / 100.0 >= value).unwrap_or(100)),
            _ => value.to_string(),
        };
        Some(format!("expect.{key}.max={max}"))
    }
}

impl Serialize for Verdict {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Members<'a> {
            #[serde(flatten)]
            expectation: &'a Expectation,
            value: Option<f64>,
            passed: bool,
            #[serde(skip_serializing_if = "Option::is_none")]
            unmeasured: Option<Unmeasured>,
            #[serde(skip_serializing_if = "Option::is_none")]
            allowed_by: Option<String>,
        }
        let Self { ref expectation, value, passed, unmeasured } = *self;
        Members { expectation, value, passed, unmeasured, allowed_by: self.allowed_by() }.serialize(serializer)
    }
}

/// What a run is held to.
#[derive(Clone, Debug)]
pub(super) struct Judge {
    expectations: Vec<Expectation>,
    /// Those that apply only if the run's driver starts a rollout.
    if_rolled_out: Vec<Expectation>,
    /// How many of the refusals were of the driver's calls, and not of the scenario's actions.
    pub refused_calls: u64,
}

impl Judge {
    pub fn new(scenario: &Scenario) -> Self {
        let expectations: Vec<_> = scenario.expect.iter().cloned().chain(scenario.implied_expectations()).collect();
        let if_rolled_out = scenario.implied_by_rollouts().filter(|it| !expectations.contains(it)).collect();
        Self { expectations, if_rolled_out, refused_calls: 0 }
    }

    pub fn verdicts(mut self, metrics: &Metrics, work: Option<&WorkSummary>) -> (Vec<Verdict>, Vec<Unjudged>) {
        if metrics.get(Metric::RolloutTime).is_some() {
            self.expectations.append(&mut self.if_rolled_out);
        }
        let judge = |expectation: Expectation| {
            let (key, mut value) = (&expectation.metric, metrics.get_key(&expectation.metric));
            if expectation.implied && *key == Metric::Refused {
                value = value.map(|all| all - self.refused_calls as f64);
            }
            let unpriced = (*key == Metric::Cost && value.is_none()).then_some(Unmeasured::PriceMissing);
            let unmeasured = unpriced.or_else(|| work::unmeasured(key, work?));
            Verdict { passed: expectation.admits(value) && unmeasured.is_none(), expectation, value, unmeasured }
        };
        let mut verdicts: Vec<_> = self.expectations.into_iter().map(judge).collect();
        let unjudged = verdicts.extract_if(.., |verdict| verdict.expectation.across_runs);
        let unjudged =
            unjudged.map(|it| Unjudged { expectation: it.expectation, value: it.value, unmeasured: it.unmeasured });
        let unjudged = unjudged.collect();
        (verdicts, unjudged)
    }
}
