//! From a run's events to its metrics, and from those to a verdict.

mod bill;
mod cluster;
mod findings;
mod metrics;
mod recorder;
mod service;
mod startup;
mod verdict;
mod work;

use asgsim_scenario::Finding;
pub use metrics::Metrics;
pub use recorder::Recorder;
use serde::Serialize;
pub use verdict::{Unjudged, Unmeasured, Verdict};

/// What came of a run.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// What was measured.
    pub metrics: Metrics,
    /// Each of the scenario's expectations, first the written and then the implied, compared with those metrics.
    pub expectations: Vec<Verdict>,
    /// The bounds across runs, which only a study can judge. They are not among the `expectations`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unjudged: Vec<Unjudged>,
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
