//! Finds the combination of several keys' values that meets `[expect]` and is least in one metric.
//!
//! Nothing is assumed of how results move with a key: every combination gets a few runs, and then as many more as it
//! takes to rule it out or to pass it.

mod candidates;
mod frontier;
mod race;

use asgsim_scenario::{Metric, MetricKey};
use indexmap::IndexMap;
use serde::Serialize;

use self::candidates::{Candidates, SearchError};
use self::race::Race;
use crate::error::Stop;
use crate::gate::check_target;
use crate::tally::Tally;
use crate::{About, Axis, Choices, Error, Estimate, Grid, Point, Runner, Skipped, Study, Verdict, runs_to_show};

/// A combination that only just fails to pass on the fresh seeds has its runs there multiplied by this.
const SECOND_LOOK: u64 = 3;

/// The search for the cheapest combination that meets `[expect]` often enough.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Optimum {
    /// Each key's value, if a combination was found that holds on fresh seeds.
    pub best: Option<IndexMap<String, serde_json::Value>>,
    /// Its pass rate on fresh seeds.
    pub pass_rate: Option<Estimate>,
    /// How the search ended.
    pub verdict: Verdict,
    /// The metric that was to be least.
    pub minimize: MetricKey,
    /// The pass rate that the interval's lower bound had to reach.
    pub target: f64,
    /// The fewest runs that can show that rate, if every one passes.
    pub runs_needed: u64,
    /// How many runs the search made in all.
    pub runs_made: u64,
    /// What was asked. Its `runs` are the most that one combination gets, and the fresh seeds start at `seed + runs`.
    #[serde(flatten)]
    pub about: About,
    /// What was tried of each key, in the order of `keys`.
    pub tried: Vec<Tried>,
    /// How many valid combinations there are.
    pub combinations: usize,
    /// The others.
    #[serde(flatten)]
    pub skipped: Skipped,
    /// How many valid ones were passed over, as the provider would refuse a timeout or a call there.
    pub refused: usize,
    /// The best combination's results on the fresh seeds. Its `difference` is from `today`.
    pub confirmation: Option<Point>,
    /// The scenario as it stands, on the same seeds. A key that it leaves out has the value null and an empty label.
    pub today: Option<Point>,
    /// The combinations that passed in the search but not on the fresh seeds, with their results on those, in order.
    pub fell_short: Vec<Point>,
    /// The next best that passed on the search's seeds.
    pub runners_up: Vec<Contender>,
    /// From the cheapest up, the combinations that each risk less than any cheaper one.
    pub frontier: Vec<Contender>,
}

/// The values that a search gave one key.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Tried {
    /// Each as `--set` takes it.
    pub labels: Vec<String>,
    /// Whether they changed anything that `[expect]` judges. If not, the runs do not show that a value is safe.
    pub matters: bool,
}

/// A combination's results on the search's seeds.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Contender {
    /// Its results. Its `difference` is from the best combination or, with none, from the one that risks least.
    #[serde(flatten)]
    pub point: Point,
    /// Whether it passed on all of the search's seeds.
    pub passes: bool,
    /// The minimized metric: its mean at the combination that `difference` is from, plus that difference. Unlike their
    /// own means, these can be compared between points with unequal runs.
    pub adjusted_mean: Option<f64>,
}

impl Study {
    /// Checks the scenario at every combination of the choices.
    pub fn grid_of_choices(&self, choices: &[Choices]) -> Result<Grid, Error> {
        let axes = Choices::axes(choices).map_err(|message| Error::refused(message, "or leave the step out"))?;
        let grid = self.grid(&axes)?;
        grid.check_keys_are_modelled()?;
        grid.plan.check_expects()?;
        Ok(grid)
    }

    /// Looks among the points of a `grid` of this study for the one that reaches `target` and has the least mean of a
    /// metric. By default that is `cost` or, if an instance has no price, `instance_hours`.
    pub fn optimize(
        &self,
        grid: &Grid,
        minimize: Option<&MetricKey>,
        target: f64,
        runner: &Runner<'_>,
    ) -> Result<Optimum, Error> {
        check_target(target)?;
        let mut optimum = Optimum::unanswered(grid, minimize.cloned().unwrap_or(Metric::Cost.into()), target);
        if self.runs < optimum.runs_needed {
            return Ok(optimum);
        }
        let mut ended = self.search(grid, &mut optimum, runner);
        if matches!(ended, Err(SearchError::Unpriced)) && minimize.is_none() {
            let runs_made = optimum.runs_made;
            optimum = Optimum { runs_made, ..Optimum::unanswered(grid, Metric::InstanceHours.into(), target) };
            ended = self.search(grid, &mut optimum, runner);
        }
        let verdict = match ended {
            Ok(verdict) => verdict,
            Err(SearchError::Stop(Stop::Interrupted)) => Verdict::Interrupted,
            Err(SearchError::Stop(Stop::Failed(error))) => return Err(error),
            Err(SearchError::Unpriced) => {
                let help = "give each instance type an `hourly_price`, or minimize instance_hours";
                return Err(Error::refused("an instance has no price, so `cost` cannot be minimized", help));
            }
        };
        Ok(Optimum { verdict, ..optimum })
    }

    /// Fills in `optimum` as far as the search gets.
    fn search(&self, grid: &Grid, optimum: &mut Optimum, runner: &Runner<'_>) -> Result<Verdict, SearchError> {
        let mut candidates = Candidates::new(grid, optimum.minimize.clone(), optimum.target, runner);
        let ended = self.search_among(&mut candidates, optimum);
        optimum.runs_made += candidates.runs_made;
        ended
    }

    fn search_among(&self, candidates: &mut Candidates<'_>, optimum: &mut Optimum) -> Result<Verdict, SearchError> {
        let today = self.today(candidates.grid, candidates.grid.keys());
        let mut race = Race::start(candidates, today.as_ref().map(|today| &today.plan.points[0].values))?;
        optimum.refused = candidates.size() - race.accepted.len();
        let confirmed = loop {
            let Some(leader) = race.leader(candidates)? else { break None };
            let (today, fresh) = self.confirm(candidates, leader, today.clone())?;
            if fresh.reaches(candidates.target) {
                break Some((leader, today, fresh));
            }
            optimum.fell_short.push(fresh);
            race.withdraw(leader);
        };
        let best = confirmed.as_ref().map(|(best, ..)| *best);
        optimum.frontier = frontier::trace(candidates, &race, best)?;
        for (key, tried) in optimum.tried.iter_mut().enumerate() {
            tried.matters = race.matters(key, best, candidates);
        }
        let Some((best, today, fresh)) = confirmed else {
            return Ok(if optimum.fell_short.is_empty() { Verdict::NoValue } else { Verdict::Unconfirmed });
        };
        if race.changed_nothing(candidates) {
            return Ok(Verdict::Untested);
        }
        optimum.runners_up = race.runners_up().map(|other| candidates.contender(other, best, true)).collect();
        (optimum.best, optimum.pass_rate) = (Some(fresh.values.clone()), Some(fresh.pass_rate));
        (optimum.confirmation, optimum.today) = (Some(fresh), today);
        Ok(Verdict::Confirmed)
    }

    /// Today's results and a point's, on seeds that had no part in the search.
    fn confirm(
        &self,
        candidates: &mut Candidates<'_>,
        point: usize,
        today: Option<Grid>,
    ) -> Result<(Option<Point>, Point), Stop> {
        let mut grid = today.into_iter().fold(candidates.grid.only(point), Grid::with_baseline);
        grid.plan.about.seed = grid.plan.about.seed.wrapping_add(self.runs);
        let (mut tally, last) = (Tally::new(&grid.plan), grid.plan.points.len() - 1);
        for runs in [0..self.runs, self.runs..SECOND_LOOK * self.runs] {
            let listed: Vec<_> = runs.flat_map(|run| (0..=last).map(move |point| (point, run))).collect();
            candidates.run_on(&grid, &listed, |row| tally.add(&row))?;
            let fresh = tally.point(last);
            if fresh.reaches(candidates.target) || fresh.risk(candidates.target) > 1.0 {
                break;
            }
        }
        Ok(((last > 0).then(|| tally.point(0)), tally.point(last)))
    }
}

impl Optimum {
    fn unanswered(grid: &Grid, minimize: MetricKey, target: f64) -> Self {
        let tried = |axis: &Axis| Tried { labels: axis.labels.clone(), matters: true };
        Self {
            best: None,
            pass_rate: None,
            verdict: Verdict::TooFewRuns,
            minimize,
            target,
            runs_needed: runs_to_show(target),
            runs_made: 0,
            about: grid.plan.about.clone(),
            tried: grid.axes.iter().map(tried).collect(),
            combinations: grid.plan.points.len(),
            skipped: Skipped::all(grid.plan.skipped.clone()),
            refused: 0,
            confirmation: None,
            today: None,
            fell_short: Vec::new(),
            runners_up: Vec::new(),
            frontier: Vec::new(),
        }
    }
}

impl Grid {
    /// About how many runs a search of it makes.
    pub fn runs_to_optimize(&self) -> u64 {
        let (runs, points) = (self.plan.about.runs, self.plan.points.len() as u64);
        points * race::first_runs(runs) * 2 + (points.min(4) + 4) * runs
    }
}
