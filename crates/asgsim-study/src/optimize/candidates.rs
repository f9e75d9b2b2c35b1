//! Every combination in a search, and what its runs have shown so far.

use std::collections::BTreeSet;

use asgsim_scenario::{Metric, MetricKey, Unit};

use super::Contender;
use crate::error::Stop;
use crate::statistics::{Moments, fails_more_often_than, failures_allowed};
use crate::tally::Tally;
use crate::{AcrossRuns, Difference, Grid, Point, Row, Runner, Standing};

/// With fewer runs than this, a bound across runs rules no point out: its interval is too rough.
const LEAST_RUNS_FOR_BOUNDS: u64 = 10;

/// Why a search ends before its answer.
pub(super) enum SearchError {
    Stop(Stop),
    /// It minimizes the cost, and a run had none.
    Unpriced,
}

impl<T: Into<Stop>> From<T> for SearchError {
    fn from(stop: T) -> Self {
        Self::Stop(stop.into())
    }
}

pub(super) struct Candidates<'a> {
    pub grid: &'a Grid,
    pub minimize: MetricKey,
    pub target: f64,
    /// How many of a point's runs may fail.
    pub failures_allowed: u64,
    pub runs_made: u64,
    runner: &'a Runner<'a>,
    tally: Tally<'a>,
    records: Vec<Record>,
}

/// One point's runs. Its estimates rest on its first runs alone, with no gap, so no choice of seeds can bias them.
#[derive(Clone, Default)]
struct Record {
    /// The minimized metric in each of those.
    values: Vec<Option<f64>>,
    /// The numbers of the runs that are known to fail. Some may be later ones, which were tried ahead of their turn.
    failed: BTreeSet<u64>,
}

impl<'a> Candidates<'a> {
    pub fn new(grid: &'a Grid, minimize: MetricKey, target: f64, runner: &'a Runner<'a>) -> Self {
        let (tally, records) = (Tally::new(&grid.plan), vec![Record::default(); grid.plan.points.len()]);
        let failures_allowed = failures_allowed(grid.plan.about.runs, target);
        Self { grid, minimize, target, failures_allowed, runs_made: 0, runner, tally, records }
    }

    pub fn size(&self) -> usize {
        self.records.len()
    }

    /// How many runs it takes to pass a point.
    pub fn full_runs(&self) -> u64 {
        self.grid.plan.about.runs
    }

    pub fn runs(&self, point: usize) -> u64 {
        self.records[point].values.len() as u64
    }

    pub fn failed(&self, point: usize) -> &BTreeSet<u64> {
        &self.records[point].failed
    }

    pub fn point(&self, point: usize) -> Point {
        Point { difference: None, ..self.tally.point(point) }
    }

    /// Makes and counts some runs of a grid, which need not be the search's own.
    pub fn run_on(&mut self, grid: &Grid, runs: &[(usize, u64)], mut each: impl FnMut(Row)) -> Result<(), Stop> {
        let count = |row| {
            self.runs_made += 1;
            each(row);
        };
        self.runner.run_listed(grid, runs, count)?.then_some(()).ok_or(Stop::Interrupted)
    }

    /// Brings each of these points up to so many runs.
    pub fn extend(&mut self, points: impl IntoIterator<Item = usize>, runs: u64) -> Result<(), SearchError> {
        let missing = |point| (self.runs(point)..runs.min(self.full_runs())).map(move |run| (point, run));
        let (listed, mut is_priced) = (Vec::from_iter(points.into_iter().flat_map(missing)), true);
        let take = |row: Row| {
            let (record, value) = (&mut self.records[row.point], row.metrics.get_key(&self.minimize));
            is_priced &= value.is_some() || self.minimize != Metric::Cost;
            record.values.push(value);
            record.failed.extend((!row.passed).then_some(row.run));
            self.tally.add_unpaired(&row);
            self.runs_made += 1;
        };
        match self.runner.run_listed(self.grid, &listed, take)? {
            false => Err(Stop::Interrupted.into()),
            true if !is_priced => Err(SearchError::Unpriced),
            true => Ok(()),
        }
    }

    /// Tries some of a point's later runs, only to see whether they fail. Gives those that do.
    pub fn try_ahead(&mut self, point: usize, runs: &[u64]) -> Result<Vec<u64>, Stop> {
        let (listed, mut failed) = (Vec::from_iter(runs.iter().map(|run| (point, *run))), Vec::new());
        self.run_on(self.grid, &listed, |row| failed.extend((!row.passed).then_some(row.run)))?;
        self.records[point].failed.extend(&failed);
        Ok(failed)
    }

    /// Whether it is certain, or nearly so, to miss the target or a bound across runs once it has had all its runs.
    pub fn clearly_fails(&self, point: usize) -> bool {
        let (failed, runs) = (self.failed(point), self.runs(point));
        let chance = self.failures_allowed as f64 / self.full_runs() as f64;
        let is_broken = |bound: &AcrossRuns| match runs {
            _ if runs == self.full_runs() => bound.standing != Standing::Held,
            _ if bound.cannot_be_shown() => true,
            _ => {
                bound.unmeasured > 0
                    || bound.estimate.runs >= LEAST_RUNS_FOR_BOUNDS && bound.standing == Standing::Broken
            }
        };
        failed.len() as u64 > self.failures_allowed
            || fails_more_often_than(chance, failed.range(..runs).count() as u64, runs)
            || self.tally.across_runs(point).iter().any(is_broken)
    }

    /// The mean of the minimized metric in a point's runs so far. One that has none counts as the worst.
    pub fn mean(&self, point: usize) -> f64 {
        self.mean_of_first(point, self.runs(point))
    }

    pub fn mean_of_first(&self, point: usize, runs: u64) -> f64 {
        let values = self.records[point].values.iter().take(runs as usize).flatten();
        Moments::of(values.copied()).level(false).mean.unwrap_or(f64::INFINITY)
    }

    /// The minimized metric at one point less that at another, on the seeds that both have had.
    pub fn excess(&self, point: usize, other: usize) -> Moments {
        let pairs = self.records[point].values.iter().zip(&self.records[other].values);
        Moments::of(pairs.filter_map(|(own, other)| Some((*own)? - (*other)?)))
    }

    /// The mean that a point would have on all the runs of `reference`, as far as their common seeds tell.
    pub fn adjusted_mean(&self, point: usize, reference: usize) -> Option<f64> {
        Some((self.mean(reference) + self.excess(point, reference).difference(false).mean?).max(0.0))
    }

    pub fn contender(&self, point: usize, reference: usize, passes: bool) -> Contender {
        let fails = |point, run| f64::from(self.failed(point).contains(&run));
        let common = 0..self.runs(point).min(self.runs(reference));
        let pass_rate = Moments::of(common.map(|run| fails(reference, run) - fails(point, run))).difference(true);
        let excess = self.excess(point, reference).difference(self.minimize.unit() == Unit::Count);
        let difference =
            Difference { pass_rate: pass_rate.within(-1.0, 1.0), metrics: [(self.minimize.clone(), excess)].into() };
        let difference = (point != reference).then_some(difference);
        Contender {
            point: Point { difference, ..self.point(point) },
            passes,
            adjusted_mean: self.adjusted_mean(point, reference),
        }
    }
}
