//! Tells a range that is ample from a key that the runs never put to the test.
//!
//! In both cases every value does the same. A control is a value that is bolder than any in the range. If the scenario
//! fails with it, then `[expect]` can fail by this key, and it is to the range's credit that it does not.

use asgsim_scenario::{Metric, Span, Transition, WorkKind};

use crate::heartbeats::TunedHook;
use crate::{Axis, Control, Error, Grid, Point, Search, Study};

/// A wait that no handler can make use of.
const NO_WAIT: Span = Span::from_millis(1);

/// A control that has not been run.
pub(crate) struct ControlPlan {
    pub grid: Grid,
    label: String,
    /// A hook with no wait times out even on an idle instance, which says nothing of how long work needs.
    must_lose_work: bool,
}

impl ControlPlan {
    /// The boldest value that the scenario takes, if it takes any from beyond the range.
    pub fn new(study: &Study, search: &Search, hook: Option<&TunedHook>) -> Result<Option<Self>, Error> {
        let grid = |label: &String| study.grid(&[Axis { key: search.key.clone(), labels: vec![label.clone()] }]);
        // Ranges of timeouts often start at the shortest that is valid, so the control is set past the validation.
        if let Some(place) = hook.and_then(|hook| hook.place).filter(|_| !search.largest) {
            let mut grid = grid(&search.label(0))?;
            let scenario = &mut grid.scenarios[0];
            scenario.lifecycle_hooks[place].heartbeat_timeout = NO_WAIT;
            let is_terminating = scenario.lifecycle_hooks[place].transition == Transition::Terminating;
            let must_lose_work = is_terminating && scenario.workloads.iter().any(|it| it.kind != WorkKind::Load);
            return Ok(Some(Self { grid, label: NO_WAIT.to_string(), must_lose_work }));
        }
        let Some(range) = search.range.beyond(search.largest) else { return Ok(None) };
        let beyond = Search { range, ..search.clone() };
        // Values are refused for being too bold, so a bisection finds the first that is not.
        let (mut ranks, mut boldest) = (0..beyond.range.last() + 1, None);
        while !ranks.is_empty() {
            let middle = ranks.start.midpoint(ranks.end);
            let label = beyond.label(middle);
            match grid(&label) {
                Ok(grid) => (ranks.end, boldest) = (middle, Some(Self { grid, label, must_lose_work: false })),
                Err(_) => ranks.start = middle + 1,
            }
        }
        Ok(boldest)
    }

    /// What its `result` shows, beside that of the `first` value in the range.
    pub fn judge(self, result: &Point, first: &Point, target: f64) -> Control {
        let lost = |point: &Point| point.metrics[&Metric::WorkLost].mean;
        let shows_effect = !result.reaches(target) && (!self.must_lose_work || lost(result) > lost(first));
        Control { label: self.label, passed: result.passed, shows_effect }
    }
}
