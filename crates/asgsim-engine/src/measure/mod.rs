//! From a run's events to its metrics, and from those to a verdict.

mod bill;
mod findings;
mod metrics;
mod recorder;

use asgsim_scenario::{Expectation, Finding};
pub use metrics::Metrics;
pub use recorder::Recorder;
use serde::Serialize;

/// What came of a run.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// What was measured.
    pub metrics: Metrics,
    /// Each of the scenario's expectations, compared with those metrics.
    pub expectations: Vec<Verdict>,
    /// What the run showed that is worth a warning. [`asgsim_scenario::findings`] gives those that need no run.
    pub findings: Vec<Finding>,
    /// Whether the run made a [random draw](crate::Engine::depends_on_seed). A [`Recorder`] alone cannot tell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depends_on_seed: Option<bool>,
}

impl Outcome {
    /// Whether every expectation was met.
    pub fn passed(&self) -> bool {
        self.expectations.iter().all(|verdict| verdict.passed)
    }
}

/// An expectation, and how the run met it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// What was expected.
    #[serde(flatten)]
    pub expectation: Expectation,
    /// What was measured, if there was anything to measure.
    pub value: Option<f64>,
    /// Whether that is within the bounds.
    pub passed: bool,
}
