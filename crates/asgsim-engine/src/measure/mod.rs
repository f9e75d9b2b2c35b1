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

use asgsim_kernel::Time;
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
    /// Why a live run cannot pass, whatever was measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cut_short: Option<CutShort>,
}

/// How a live run ended before it had tested what its scenario asks.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum CutShort {
    /// It was stopped at this time, before the scenario's actions had happened.
    BeforeActions(Time),
    /// It was to run to its `duration`, and was stopped at this time.
    BeforeDuration(Time),
    /// The user's handler ended while it was still needed.
    HandlerDied {
        /// When it ended.
        at: Time,
        /// How, as in "exited with status 1".
        how: String,
    },
}

impl Outcome {
    /// Whether every expectation was met, in a run that was not cut short.
    pub fn passed(&self) -> bool {
        self.cut_short.is_none() && self.expectations.iter().all(|verdict| verdict.passed)
    }
}
