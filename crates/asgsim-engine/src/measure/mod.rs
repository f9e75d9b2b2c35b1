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
use asgsim_scenario::{Finding, Name};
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
    pub incomplete: Option<Incomplete>,
}

/// Why a live run has not tested what its scenario asks.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Incomplete {
    /// It was stopped at this time, before the scenario's actions had happened.
    BeforeActions(Time),
    /// It was to run to its `duration`, and was stopped at this time.
    BeforeDuration(Time),
    /// The user's handler changed nothing and reacted to no Spot notice, and no wait timed out for lack of it.
    HandlerUnused,
    /// At `duration` this launching hook held an instance, and none of its waits had ever ended.
    HookUntested(Name),
    /// The user's handler ended at this time, while it was still needed.
    HandlerDied(Time, HandlerExit),
}

/// How a handler's program ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum HandlerExit {
    /// With this status, which is not 0.
    Status(i32),
    /// By a signal.
    Killed,
    /// With status 0, before it had done anything.
    Unused,
    /// In a way that is allowed, but a wait then timed out.
    BeforeTimeout,
}

impl Outcome {
    /// Whether every expectation was met, in a run that tested them.
    pub fn passed(&self) -> bool {
        self.incomplete.is_none() && self.expectations.iter().all(|verdict| verdict.passed)
    }
}
