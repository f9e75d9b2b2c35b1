//! Decides which combination gets the next runs, until the cheapest that passes is known.

use std::collections::{BTreeMap, BTreeSet};

use asgsim_scenario::Metric;
use indexmap::IndexMap;
use serde_json::Value;

use super::candidates::{Candidates, SearchError};
use crate::{Error, Point, Refusals};

/// How many combinations are passed besides the best.
const RUNNERS_UP: usize = 3;
/// A combination is dropped once it cannot be cheaper than the best by more than this share.
const TOLERANCE: f64 = 0.01;
/// A point's seeds so far are typical if, on them, the best has at least this share of its mean on all seeds.
const TYPICAL_SHARE: f64 = 0.9;
/// How many seeds that failed elsewhere are tried at once. It is also by how many those that pass may outnumber those
/// that fail, before they are given up.
const HARD_SEEDS_AT_ONCE: usize = 8;
/// How many of the latest failures are looked through, for each that it takes to rule a point out.
const HARD_SEEDS_REMEMBERED: usize = 64;

/// How many runs every combination gets, if it takes so many to pass one.
pub(super) fn first_runs(full_runs: u64) -> u64 {
    (full_runs / 25).clamp(3, 32).min(full_runs)
}

pub(super) struct Race {
    /// The points that are still in it, cheapest first by their first runs.
    entrants: Vec<usize>,
    /// Those of them that have passed, cheapest first.
    passed: Vec<usize>,
    /// The runs that have failed at any point, latest last. A day that is hard for one is often hard for all.
    hard: Vec<u64>,
    /// The points that the provider accepts.
    pub accepted: Vec<usize>,
    /// For each point, what its first runs gave in all that `[expect]` judges.
    judged: Vec<Vec<Option<f64>>>,
}

impl Race {
    /// Gives every point its first runs. Among points that cost the same, those nearest to `today` come first.
    pub fn start(
        candidates: &mut Candidates<'_>,
        today: Option<&IndexMap<String, Value>>,
    ) -> Result<Self, SearchError> {
        // One run shows whether there are prices, before many are spent.
        candidates.extend([0], 1)?;
        let runs = first_runs(candidates.full_runs());
        candidates.extend(0..candidates.size(), runs)?;
        if (0..candidates.size()).all(|point| candidates.mean(point).is_infinite()) {
            let message = format!("no run measured {}, so it cannot be minimized", candidates.minimize);
            return Err(Error::refused(message, "`asgsim run` shows what the scenario measures").into());
        }
        let points: Vec<_> = (0..candidates.size()).map(|point| candidates.point(point)).collect();
        let refusals = Refusals::among(&Vec::from_iter(&points));
        let accepted: Vec<_> = (0..points.len()).filter(|point| !refusals.is_refused(&points[*point])).collect();
        let rank = |point: &usize| {
            let Point { metrics, values, .. } = &points[*point];
            let price = metrics[&Metric::Cost].mean.or(metrics[&Metric::InstanceHours].mean).unwrap_or(0.0);
            let changes =
                values.iter().filter(|(key, value)| today.and_then(|today| today.get(*key)) != Some(value)).count();
            (sort_key(candidates.mean(*point)), sort_key(price), changes)
        };
        let mut entrants = accepted.clone();
        entrants.sort_by_cached_key(rank);
        let judged = |point: &Point| {
            let means = point.expect.iter().filter(|it| !it.implied).map(|it| point.metrics[&it.metric].mean);
            means.chain([point.pass_rate.mean]).collect()
        };
        let judged = points.iter().map(judged).collect();
        Ok(Self { entrants, passed: Vec::new(), hard: Vec::new(), accepted, judged })
    }

    /// The cheapest point that passes on the search's seeds, if any does.
    pub fn leader(&mut self, candidates: &mut Candidates<'_>) -> Result<Option<usize>, SearchError> {
        self.passed.clear();
        for point in self.entrants.clone() {
            if self.passes(point, candidates)? {
                let mean = |point: &usize| sort_key(candidates.mean(*point));
                self.passed.insert(self.passed.partition_point(|other| mean(other) <= mean(&point)), point);
            }
        }
        self.entrants.retain(|point| !candidates.clearly_fails(*point));
        Ok(self.passed.first().copied())
    }

    /// Takes out a point that did not hold on fresh seeds.
    pub fn withdraw(&mut self, point: usize) {
        self.entrants.retain(|entrant| *entrant != point);
    }

    pub fn passed(&self) -> &[usize] {
        &self.passed
    }

    pub fn runners_up(&self) -> impl Iterator<Item = usize> {
        self.passed.iter().copied().skip(1).take(RUNNERS_UP)
    }

    /// Runs a point until it has passed, or clearly fails, or is clearly no cheaper than the best so far.
    fn passes(&mut self, point: usize, candidates: &mut Candidates<'_>) -> Result<bool, SearchError> {
        let best = self.passed.first().copied().filter(|_| self.passed.len() > RUNNERS_UP);
        let to_beat = best.map(|best| (best, candidates.mean(best))).filter(|(_, mean)| mean.is_finite());
        let is_beaten = |candidates: &Candidates<'_>| {
            to_beat.is_some_and(|(best, mean)| {
                // Where the metric is mostly 0, both points may have 0 on the first seeds, which shows no tie.
                let are_seeds_typical = candidates.mean_of_first(best, candidates.runs(point)) >= TYPICAL_SHARE * mean;
                if !are_seeds_typical && candidates.mean(point) < mean {
                    return false;
                }
                let least = candidates.excess(point, best).difference(false).low;
                mean == 0.0 || least.map_or(candidates.mean(point).is_infinite(), |low| low >= -TOLERANCE * mean)
            })
        };
        let mut has_met_hard_seeds = false;
        while !candidates.clearly_fails(point) {
            let runs = candidates.runs(point);
            if runs == candidates.full_runs() {
                return Ok(true);
            } else if is_beaten(candidates) {
                break;
            } else if has_met_hard_seeds {
                candidates.extend([point], runs + (runs / 2).max(first_runs(candidates.full_runs())))?;
                self.hard.extend(candidates.failed(point).range(runs..candidates.runs(point)));
            } else {
                self.try_hard_seeds(point, candidates)?;
                has_met_hard_seeds = true;
            }
        }
        Ok(false)
    }

    /// A point that only just fails takes most of its runs to show it, unless those that fail come first.
    fn try_hard_seeds(&mut self, point: usize, candidates: &mut Candidates<'_>) -> Result<(), SearchError> {
        let latest = self.hard.iter().rev().take(HARD_SEEDS_REMEMBERED * (candidates.failures_allowed as usize + 1));
        let mut seen: BTreeSet<_> = candidates.failed(point).clone();
        let untried: Vec<_> =
            latest.copied().filter(|run| *run >= candidates.runs(point) && seen.insert(*run)).collect();
        let (mut hits, mut misses) = (0, 0);
        for runs in untried.chunks(HARD_SEEDS_AT_ONCE) {
            if candidates.clearly_fails(point) || misses >= hits + HARD_SEEDS_AT_ONCE {
                break;
            }
            let failed = candidates.try_ahead(point, runs)?;
            (hits, misses) = (hits + failed.len(), misses + runs.len() - failed.len());
            self.hard.extend(failed);
        }
        Ok(())
    }

    /// Whether the key at this place changed what `[expect]` judges, between points that differ in it alone: in their
    /// first runs or, next to the `best` one, by making a point fail.
    pub fn matters(&self, key: usize, best: Option<usize>, candidates: &Candidates<'_>) -> bool {
        let others = |point: usize| {
            let labels = &candidates.grid.plan.points[point].labels;
            (&labels[..key], &labels[key + 1..])
        };
        let mut first_in_line = BTreeMap::new();
        (0..candidates.size()).any(|point| {
            let first = *first_in_line.entry(others(point)).or_insert(point);
            let fails_beside_best =
                best.is_some_and(|best| others(best) == others(point)) && candidates.clearly_fails(point);
            self.judged[point] != self.judged[first] || fails_beside_best
        })
    }

    /// Whether there were several points, and all gave the same.
    pub fn changed_nothing(&self, candidates: &Candidates<'_>) -> bool {
        let is_alike = |point: usize| {
            self.judged[point] == self.judged[0]
                && candidates.excess(point, 0).difference(false).all_zero
                && !candidates.clearly_fails(point)
        };
        candidates.size() > 1 && (0..candidates.size()).all(is_alike)
    }
}

/// A key to sort by, for a metric's mean. Sums that differ only by their rounding get the same.
pub(super) fn sort_key(mean: f64) -> u64 {
    // The bits of numbers that are not negative sort as the numbers do, and these keep nine figures.
    (mean.max(0.0).to_bits() + (1 << 21)) >> 22
}
