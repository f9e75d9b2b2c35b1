//! Holds every point of a sweep to a pass rate.

use serde::Serialize;

use crate::grid::Plan;
use crate::{Error, Sweep, runs_to_show};

/// A sweep, judged by the pass rate that each of its points must show.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Gate {
    /// Whether the sweep is whole, and every point shows the rate.
    pub passed: bool,
    /// Why, or why not.
    pub verdict: GateVerdict,
    /// The pass rate that each interval's lower bound had to reach.
    pub target: f64,
    /// The fewest runs that can show that rate, if every one passes.
    pub runs_needed: u64,
    /// The places in the sweep's `points` of those that miss it, or a bound across runs.
    pub missed: Vec<usize>,
}

/// How a sweep met its gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum GateVerdict {
    /// Every point's lower bound reaches the target, and every bound across runs holds.
    Passed,
    /// At some point, that is not so.
    Failed,
    /// So few runs cannot show the target, even if all pass.
    TooFewRuns,
    /// Runs are missing, and they may be the ones that fail.
    Partial,
    /// Some points are not valid, so nothing shows the rate there.
    Skipped,
}

impl Gate {
    fn of(sweep: &Sweep, target: f64) -> Self {
        let missed = Vec::from_iter((0..sweep.points.len()).filter(|place| !sweep.points[*place].reaches(target)));
        let runs_needed = runs_to_show(target);
        let verdict = if sweep.partial {
            GateVerdict::Partial
        } else if sweep.skipped.count > 0 {
            GateVerdict::Skipped
        } else if missed.is_empty() {
            GateVerdict::Passed
        } else if sweep.about.runs < runs_needed {
            GateVerdict::TooFewRuns
        } else {
            GateVerdict::Failed
        };
        Self { passed: verdict == GateVerdict::Passed, verdict, target, runs_needed, missed }
    }
}

impl Plan {
    /// Sets the pass rate that its sweep is judged by, unless some point could not miss it.
    pub fn require_pass_rate(&mut self, target: f64) -> Result<(), Error> {
        check_target(target)?;
        self.check_expects()?;
        self.pass_rate = Some(target);
        Ok(())
    }

    /// Refuses a plan with a point at which every run would pass.
    pub fn check_expects(&self) -> Result<(), Error> {
        // Shards of 0.1.0 hold no point's bounds, and say only what the points expect between them.
        let holds_bounds = self.points.iter().any(|point| !point.expect.is_empty());
        let place = match self.points.iter().find(|point| point.expect.is_empty()) {
            _ if self.about.expected.is_empty() => String::new(),
            Some(point) if holds_bounds => format!(" at {}", point.settings.join(", ")),
            _ => return Ok(()),
        };
        let help = "add an [expect] table, or pass one such as --set expect.work_lost.max=0";
        Err(Error::refused(format!("the scenario has no expectations{place}, so every run would pass"), help))
    }

    /// Gives a sweep of this plan its gate, if a pass rate is required.
    pub fn judged(&self, sweep: Sweep) -> Sweep {
        Sweep { gate: self.pass_rate.map(|target| Gate::of(&sweep, target)), ..sweep }
    }
}

pub(crate) fn check_target(target: f64) -> Result<(), Error> {
    if target > 0.0 && target < 1.0 {
        return Ok(());
    }
    let message = format!("a pass rate must be above 0 and below 1, not {target}");
    Err(Error::refused(message, "no number of runs can show that every run passes; try 0.99"))
}
