//! Whether a change is safe: the scenario before it and after it, on the same seeds and the same actions.

mod hazards;
mod pair;

use std::ops::ControlFlow;
use std::path::PathBuf;

use asgsim_scenario::{Action, Change, MetricKey, Scenario, Time};
use serde::Serialize;

pub use self::hazards::Hazards;
pub use self::pair::Pair;
use crate::gate::check_target;
use crate::tally::Tally;
use crate::{About, Error, Estimate, Grid, Point, Replay, Row, Runner, Standing, Study, limits, runs_to_show};

/// The fewest runs on each side, unless a number is asked for.
const LEAST_RUNS: u64 = 250;
/// How often they are doubled at most, while they cannot tell.
const MOST_DOUBLINGS: u32 = 6;
/// How much wider the intervals are taken to be at each look but the last: three standard errors in place of two. Looking
/// often then adds little to the chance of a wrong verdict.
const EARLY_MARGIN: f64 = 1.53;

/// What a change does.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The answer.
    pub verdict: Safety,
    /// The pass rate that the new side's lower bound had to reach.
    pub target: f64,
    /// The fewest runs that can show that rate, if every one passes.
    pub runs_needed: u64,
    /// What was asked. Its `runs` are those of each side.
    #[serde(flatten)]
    pub about: About,
    /// The settings that differ.
    pub changed: Vec<Change>,
    /// What the new side is put through.
    pub actions: Vec<SharedAction>,
    /// The results with the old settings.
    pub before: Point,
    /// The results with the new ones. Its `difference` is from `before`.
    pub after: Point,
    /// On how many seeds only the new side fails.
    pub only_after_fails: u64,
    /// On how many only the old side does.
    pub only_before_fails: u64,
    /// The first run that only the new side fails.
    pub regression: Option<Replay>,
    /// What `check` finds on the two sides. It is not looked for after an interruption.
    pub hazards: Hazards,
    /// What was done to make the sides alike, and what the runs cannot show.
    pub notes: Vec<String>,
    /// What was assumed in importing the sides.
    pub import_notes: Vec<String>,
}

/// The answer to whether a change is safe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Safety {
    /// The new side shows the pass rate, and keeps its bounds across runs.
    Safe,
    /// It does not, and it does worse than the old side.
    Worse,
    /// It clearly misses, but is not shown to do worse than the old side, which misses too.
    StillUnsafe,
    /// The runs show neither that it passes nor that it misses.
    NotEnoughRuns,
    /// The runs were stopped.
    Interrupted,
}

/// One of the actions that the sides are put through.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SharedAction {
    /// When it happens.
    pub at: Time,
    /// Its command's name.
    #[serde(rename = "do")]
    pub command: &'static str,
    /// Whether an import made it up.
    pub sample: bool,
}

impl Pair {
    /// The files, such as traces, that the sides read besides their scenarios.
    pub fn input_files(&self) -> Result<Vec<PathBuf>, Error> {
        Ok(self.grid()?.input_files().cloned().collect())
    }

    /// Every metric that the results will have.
    pub fn metrics(&self) -> Result<Vec<MetricKey>, Error> {
        Ok(self.grid()?.metrics())
    }

    /// How many runs each side starts with, if no number is asked for.
    pub fn first_runs(target: f64) -> u64 {
        runs_to_show(target).saturating_mul(2).next_multiple_of(LEAST_RUNS).min(limits::RUNS)
    }

    /// Judges the new side by `target`, after so many `runs` of each side or, by default, enough to tell.
    pub fn compare(&self, target: f64, runs: Option<u64>, runner: &Runner<'_>) -> Result<Comparison, Error> {
        check_target(target)?;
        let first = runs.unwrap_or_else(|| Self::first_runs(target));
        let most = runs.unwrap_or((first << MOST_DOUBLINGS).min(limits::RUNS));
        let grid = self.grid_of(most)?;
        let (mut results, mut goal) = (Results::new(&grid), first);
        let is_whole = loop {
            runner.run(&grid, results.made..2 * goal, |row| {
                results.add(row);
                Ok(ControlFlow::Continue(()))
            })?;
            let is_whole = results.made == 2 * goal;
            if !is_whole || goal == most || standing(&results.tally.point(1), target, EARLY_MARGIN) != Standing::Unsure
            {
                break is_whole;
            }
            goal = (2 * goal).min(most);
        };
        let [before, after] = [0, 1].map(|side| results.tally.point(side));
        Ok(Comparison {
            verdict: if is_whole { safety(&before, &after, target) } else { Safety::Interrupted },
            target,
            runs_needed: runs_to_show(target),
            about: About { runs: goal, ..grid.plan.about.clone() },
            changed: self.changed.clone(),
            actions: actions(&grid.scenarios[1]),
            before,
            after,
            only_after_fails: results.only_after_fails,
            only_before_fails: results.only_before_fails,
            regression: results.regression,
            hazards: if is_whole { Hazards::between(&self.before, &self.after)? } else { Hazards::default() },
            notes: self.notes.clone(),
            import_notes: self.import_notes.clone(),
        })
    }

    fn grid(&self) -> Result<Grid, Error> {
        self.grid_of(1)
    }

    fn grid_of(&self, runs: u64) -> Result<Grid, Error> {
        let side = |study: &Study, label: &str| {
            let mut study = study.clone();
            study.runs = runs;
            let mut grid = study.valid_points(&[])?;
            grid.plan.points[0].labels = vec![label.into()];
            Ok::<_, Error>(grid)
        };
        let grid = side(&self.after, "after")?.after(side(&self.before, "before")?);
        grid.check_policy_is_asked()?;
        Ok(grid)
    }
}

/// The runs so far, which come in pairs.
struct Results<'a> {
    grid: &'a Grid,
    tally: Tally<'a>,
    made: u64,
    before_passed: bool,
    only_after_fails: u64,
    only_before_fails: u64,
    regression: Option<Replay>,
}

impl<'a> Results<'a> {
    fn new(grid: &'a Grid) -> Self {
        let tally = Tally::new(&grid.plan);
        Self { grid, tally, made: 0, before_passed: false, only_after_fails: 0, only_before_fails: 0, regression: None }
    }

    fn add(&mut self, row: Row) {
        self.tally.add(&row);
        self.made += 1;
        match (row.point, self.before_passed, row.passed) {
            (0, _, passed) => self.before_passed = passed,
            (_, true, false) => {
                self.only_after_fails += 1;
                self.regression.get_or_insert_with(|| self.grid.plan.replay(row.point, row.seed));
            }
            (_, false, true) => self.only_before_fails += 1,
            _ => {}
        }
    }
}

/// Whether a side meets the target and all its bounds across runs, by intervals that are so many times as wide.
fn standing(side: &Point, target: f64, margin: f64) -> Standing {
    let rate = Standing::of(side.pass_rate.widened(margin), Some(target), None);
    side.across_runs.iter().map(|bound| bound.standing_with_margin(margin)).fold(rate, Standing::max)
}

fn safety(before: &Point, after: &Point, target: f64) -> Safety {
    if after.reaches(target) {
        return Safety::Safe;
    }
    let difference = after.difference.as_ref().expect("the new side is the second point");
    let (fell, rose) = (|it: &Estimate| it.high.is_some_and(|high| high < 0.0), |it: &Estimate| it.low > Some(0.0));
    let is_rate_worse = !after.shows_pass_rate(target) && fell(&difference.pass_rate);
    let is_bound_worse = after.across_runs.iter().filter(|bound| bound.standing != Standing::Held).any(|bound| {
        let (bound, change) = (&bound.expectation, &difference.metrics[&bound.expectation.metric]);
        bound.max.is_some() && rose(change) || bound.min.is_some() && fell(change)
    });
    match standing(after, target, 1.0) {
        Standing::Broken if is_rate_worse || is_bound_worse || before.reaches(target) => Safety::Worse,
        Standing::Broken => Safety::StillUnsafe,
        _ if is_rate_worse => Safety::Worse,
        _ => Safety::NotEnoughRuns,
    }
}

fn actions(scenario: &Scenario) -> Vec<SharedAction> {
    let shared = |it: &Action| SharedAction { at: it.at, command: it.command.name(), sample: it.is_sample() };
    scenario.actions.iter().map(shared).collect()
}
