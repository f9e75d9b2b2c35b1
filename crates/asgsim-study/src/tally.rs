//! Sums runs up, in memory that does not grow with their number.

use std::collections::BTreeMap;

use asgsim_scenario::{Finding, MetricKey, Unit};
use indexmap::IndexMap;

use crate::across::BoundSums;
use crate::grid::{Plan, Variant};
use crate::statistics::Moments;
use crate::{AcrossRuns, Difference, Estimate, Note, Point, Row, Skipped, Sweep};

/// A sweep so far. It takes runs in the plan's order, and any may be missing.
pub(crate) struct Tally<'a> {
    plan: &'a Plan,
    metrics: Vec<MetricKey>,
    points: Vec<Sums>,
    /// The first point's latest run, its verdict and its metrics, against which the other points are paired.
    baseline: Option<(u64, bool, Vec<Option<f64>>)>,
}

#[derive(Clone, Default)]
struct Sums {
    runs: u64,
    passed: u64,
    drained_past_end: u64,
    failing_seed: Option<u64>,
    levels: PerMetric,
    differences: PerMetric,
    pass_difference: Moments,
    bounds: Vec<BoundSums>,
    /// For each code, the first seed that had such a finding and how many did.
    findings: BTreeMap<String, (u64, u64)>,
}

/// In the order of the plan's metrics.
#[derive(Clone, Default)]
struct PerMetric(Vec<Moments>);

impl PerMetric {
    fn add(&mut self, values: impl Iterator<Item = Option<f64>>) {
        for (moments, value) in self.0.iter_mut().zip(values) {
            if let Some(value) = value {
                moments.add(value);
            }
        }
    }

    fn estimates(&self, keys: &[MetricKey], estimate: fn(&Moments, bool) -> Estimate) -> IndexMap<MetricKey, Estimate> {
        let each = keys.iter().zip(&self.0);
        let estimated =
            |(key, moments): (&MetricKey, _)| match (key.unit(), estimate(moments, key.unit() == Unit::Count)) {
                (Unit::Share, share) if share.mean <= Some(1.0) => (key.clone(), share.within(-1.0, 1.0)),
                (_, other) => (key.clone(), other),
            };
        each.map(estimated).collect()
    }
}

impl<'a> Tally<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let metrics = plan.metrics();
        let each = PerMetric(vec![Moments::default(); metrics.len()]);
        let sums = |point: &Variant| Sums {
            levels: each.clone(),
            differences: each.clone(),
            bounds: point.expect.iter().filter(|it| it.across_runs).map(|it| BoundSums::new(it, &metrics)).collect(),
            ..Sums::default()
        };
        Self { plan, points: plan.points.iter().map(sums).collect(), metrics, baseline: None }
    }

    pub fn add(&mut self, row: &Row) {
        let values = self.add_unpaired(row);
        let sums = &mut self.points[row.point];
        match &self.baseline {
            _ if row.point == 0 => self.baseline = Some((row.run, row.passed, values)),
            Some((run, passed, first)) if *run == row.run => {
                sums.differences.add(values.iter().zip(first).map(|(value, first)| Some((*value)? - (*first)?)));
                sums.pass_difference.add(f64::from(row.passed) - f64::from(*passed));
            }
            _ => {}
        }
    }

    /// Adds a run, in any order, to all but the differences from the first point. Gives its metrics.
    pub fn add_unpaired(&mut self, row: &Row) -> Vec<Option<f64>> {
        let sums = &mut self.points[row.point];
        sums.runs += 1;
        sums.passed += u64::from(row.passed);
        sums.drained_past_end += u64::from(row.drained_past_end);
        sums.failing_seed = sums.failing_seed.or((!row.passed).then_some(row.seed));
        let values: Vec<_> = self.metrics.iter().map(|key| row.metrics.get_key(key)).collect();
        sums.levels.add(values.iter().copied());
        for code in &row.findings {
            sums.findings.entry(code.clone()).or_insert((row.seed, 0)).1 += 1;
        }
        sums.bounds.iter_mut().for_each(|bound| bound.add(row));
        values
    }

    pub fn finish(self) -> Sweep {
        let partial = self.points.iter().any(|sums| sums.runs < self.plan.about.runs);
        let points = (0..self.points.len()).map(|index| self.point(index)).collect();
        let skipped = Skipped::all(self.plan.skipped.clone());
        self.plan.judged(Sweep { about: self.plan.about.clone(), partial, gate: None, skipped, points })
    }

    pub fn across_runs(&self, index: usize) -> Vec<AcrossRuns> {
        let sums = &self.points[index];
        sums.bounds.iter().map(|bound| bound.judge(sums.runs)).collect()
    }

    pub fn point(&self, index: usize) -> Point {
        let (variant, sums) = (&self.plan.points[index], &self.points[index]);
        let in_runs = sums.findings.iter().map(|(code, (seed, runs))| Note {
            code: code.clone(),
            message: if code == Finding::STARTUP_ASSUMED {
                "The application's startup is assumed. Set `timing.startup` to your application's real startup time."
                    .into()
            } else {
                format!("In {runs} of {} runs, such as `{}`", sums.runs, self.plan.replay(index, *seed).command)
            },
            fix: None,
        });
        Point {
            values: variant.values.clone(),
            labels: variant.labels.clone(),
            expect: variant.expect.clone(),
            runs: sums.runs,
            passed: sums.passed,
            pass_rate: Estimate::share(sums.passed, sums.runs),
            across_runs: self.across_runs(index),
            metrics: sums.levels.estimates(&self.metrics, Moments::level),
            drained_past_end: sums.drained_past_end,
            difference: (index > 0).then(|| Difference {
                pass_rate: sums.pass_difference.difference(true).within(-1.0, 1.0),
                metrics: sums.differences.estimates(&self.metrics, Moments::difference),
            }),
            first_failure: sums.failing_seed.map(|seed| self.plan.replay(index, seed)),
            findings: variant.findings.iter().cloned().chain(in_runs).collect(),
        }
    }
}
