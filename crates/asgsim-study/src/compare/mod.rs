//! Whether a change is safe: the scenario before it and after it, on the same seeds and the same actions.

mod hazards;
mod pair;
mod sides;

use std::ops::ControlFlow;

use asgsim_scenario::{Action, Change, Expectation, MetricKey, Scenario, Time};
use serde::Serialize;

pub use self::hazards::Hazards;
pub use self::pair::Pair;
pub use self::sides::Sides;
use crate::gate::check_target;
use crate::tally::Tally;
use crate::{
    About, AcrossRuns, Error, Estimate, Grid, Point, Replay, Row, Runner, Standing, Study, limits, runs_to_show,
};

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
    /// The bound across runs that keeps it from being safe, unless the pass rate is the reason.
    pub unmet_bound: Option<MetricKey>,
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
    /// The parts of the change that are not in the runs. With any, it is not called safe.
    pub untested: Vec<String>,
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
    /// It clearly misses, but is not shown to do worse than the old side.
    Unsafe,
    /// The runs show neither that it passes nor that it misses.
    NotEnoughRuns,
    /// The new side passes, but a part of the change is not in the runs.
    Untested,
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
    /// Both sides as the points of a grid of one run, which tells the files that they read and the metrics that they have.
    pub fn grid(&self) -> Result<Grid, Error> {
        self.grid_of(1)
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
            if !is_whole || goal == most || is_settled(&results.tally.point(1), target) {
                break is_whole;
            }
            goal = (2 * goal).min(most);
        };
        let [before, after] = [0, 1].map(|side| results.tally.point(side));
        let hazards = if is_whole { Hazards::between(&self.sides, runner)? } else { None };
        let (verdict, unmet_bound) =
            if hazards.is_some() { safety(&before, &after, target) } else { (Safety::Interrupted, None) };
        Ok(Comparison {
            verdict: if verdict == Safety::Safe && !self.untested.is_empty() { Safety::Untested } else { verdict },
            unmet_bound: unmet_bound.map(|bound| bound.expectation.metric.clone()),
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
            hazards: hazards.unwrap_or_default(),
            untested: self.untested.clone(),
            notes: self.notes.clone(),
            import_notes: self.import_notes.clone(),
        })
    }

    fn grid_of(&self, runs: u64) -> Result<Grid, Error> {
        let side = |study: &Study, label: &str| {
            let mut study = study.clone();
            study.runs = runs;
            let mut grid = study.valid_points(&[])?;
            grid.plan.points[0].labels = vec![label.into()];
            Ok::<_, Error>(grid)
        };
        let grid = side(&self.sides.after, "after")?.with_baseline(side(&self.sides.before, "before")?);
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

/// Whether the new side passes or misses so clearly that more runs are unlikely to change the verdict.
fn is_settled(after: &Point, target: f64) -> bool {
    let rate = Standing::of(after.pass_rate.widened(EARLY_MARGIN), Some(target), None);
    let bounds = after.across_runs.iter().map(|bound| bound.standing_with_margin(EARLY_MARGIN));
    bounds.fold(rate, Standing::max) != Standing::Unsure || after.across_runs.iter().any(AcrossRuns::cannot_be_shown)
}

/// The verdict, and the bound across runs that it rests on if it does not rest on the pass rate.
fn safety<'a>(before: &Point, after: &'a Point, target: f64) -> (Safety, Option<&'a AcrossRuns>) {
    let difference = after.difference.as_ref().expect("the new side is the second point");
    let fell = |change: &Estimate| change.high.is_some_and(|high| high < 0.0);
    let got_worse = |bound: &&AcrossRuns| {
        let Expectation { metric, min, max, .. } = &bound.expectation;
        let held =
            before.across_runs.iter().any(|old| old.expectation.metric == *metric && old.standing == Standing::Held);
        let change = &difference.metrics[metric];
        held || max.is_some() && change.low > Some(0.0) || min.is_some() && fell(change)
    };
    let worse_bound = after.across_runs.iter().filter(|bound| bound.standing == Standing::Broken).find(got_worse);
    let unmet = after.unmet_across_runs();
    match Standing::of(after.pass_rate, Some(target), None) {
        Standing::Broken if before.shows_pass_rate(target) => (Safety::Worse, None),
        Standing::Broken | Standing::Unsure if fell(&difference.pass_rate) => (Safety::Worse, None),
        _ if worse_bound.is_some() => (Safety::Worse, worse_bound),
        Standing::Broken => (Safety::Unsafe, None),
        _ if unmet.is_some_and(|bound| bound.standing == Standing::Broken) => (Safety::Unsafe, unmet),
        Standing::Unsure => (Safety::NotEnoughRuns, None),
        Standing::Held if unmet.is_some() => (Safety::NotEnoughRuns, unmet),
        Standing::Held => (Safety::Safe, None),
    }
}

fn actions(scenario: &Scenario) -> Vec<SharedAction> {
    let shared = |it: &Action| SharedAction { at: it.at, command: it.command.name(), sample: it.is_sample() };
    scenario.actions.iter().map(shared).collect()
}
