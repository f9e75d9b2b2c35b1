//! Bounds on all of a point's runs together, which are judged by the cautious end of an interval.

use asgsim_scenario::{Expectation, Metric, MetricKey, Unit};
use serde::Serialize;

use crate::statistics::{Moments, Ratio};
use crate::{Estimate, Row};

/// A bound across runs, and how a point's runs met it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct AcrossRuns {
    /// What was expected.
    #[serde(flatten)]
    pub expectation: Expectation,
    /// The ratio of sums for a share, and else the mean.
    pub estimate: Estimate,
    /// How many runs could not measure it, as when work arrived and none started. Any such run breaks the bound.
    pub unmeasured: u64,
    /// The verdict.
    pub standing: Standing,
}

/// Where an interval lies against a bound, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    /// All of it is within the bound.
    Held,
    /// It lies across the bound, which is therefore not shown to hold.
    Unsure,
    /// All of it is outside.
    Broken,
}

impl Standing {
    /// That of `estimate` between these bounds. One of a single run has no interval, and shows nothing.
    pub(crate) fn of(estimate: Estimate, min: Option<f64>, max: Option<f64>) -> Self {
        let (min, max) = (min.unwrap_or(f64::NEG_INFINITY), max.unwrap_or(f64::INFINITY));
        match estimate.low.zip(estimate.high) {
            Some((low, high)) if min <= low && high <= max => Self::Held,
            Some((low, high)) if high < min || max < low => Self::Broken,
            _ => Self::Unsure,
        }
    }
}

impl AcrossRuns {
    /// Whether it asks for a mean of 0 where a rare value cannot be ruled out, so that no number of runs can show it.
    pub fn cannot_be_shown(&self) -> bool {
        self.expectation.max == Some(0.0) && self.standing == Standing::Unsure && self.estimate.runs > 1
    }

    /// Its standing if its interval were so many times as wide.
    pub(crate) fn standing_with_margin(&self, times: f64) -> Standing {
        if self.unmeasured > 0 || self.estimate.mean.is_none() || self.expectation.max == Some(0.0) {
            return self.standing;
        }
        Standing::of(
            self.estimate.widened(times).within(0.0, f64::INFINITY),
            self.expectation.min,
            self.expectation.max,
        )
    }
}

/// What the runs so far add up to for one bound.
#[derive(Clone)]
pub(crate) struct BoundSums {
    expectation: Expectation,
    unmeasured: u64,
    sums: Sums,
}

#[derive(Clone)]
enum Sums {
    Mean(Moments),
    /// The worst of these counts. Only the whole run's `unserved_share` has several, which are its workloads'.
    Shares(Vec<Share>),
}

#[derive(Clone)]
struct Share {
    key: MetricKey,
    /// The counts of work that it is a share of. A load has none, and each of its runs weighs the same.
    whole: Vec<MetricKey>,
    ratio: Ratio,
}

impl Share {
    fn new(key: &MetricKey, metrics: &[MetricKey]) -> Self {
        let own = |metric| MetricKey { metric, ..key.clone() };
        let whole: &[_] = match key.metric {
            Metric::LostShare => &[Metric::WorkArrived, Metric::WorkInitial],
            _ if metrics.contains(&own(Metric::WaitMean)) => &[Metric::WorkArrived],
            // Only connections have no wait, and one that comes back arrives as a new one does.
            _ => &[Metric::WorkArrived, Metric::WorkRetried],
        };
        Self { key: key.clone(), whole: whole.iter().copied().map(own).collect(), ratio: Ratio::default() }
    }

    fn add(&mut self, row: &Row) {
        if let Some(share) = row.metrics.get_key(&self.key) {
            let whole = self.whole.iter().filter_map(|key| row.metrics.get_key(key)).sum::<f64>().max(1.0);
            self.ratio.add(share * whole, whole);
        }
    }
}

impl BoundSums {
    /// `metrics` are all that the study has.
    pub fn new(expectation: &Expectation, metrics: &[MetricKey]) -> Self {
        let key = &expectation.metric;
        let sums = if *key == Metric::UnservedShare {
            let workloads = metrics.iter().filter(|it| it.metric == Metric::UnservedShare && it.subject.is_some());
            Sums::Shares(workloads.map(|key| Share::new(key, metrics)).collect())
        } else if key.unit() == Unit::Share {
            Sums::Shares(vec![Share::new(key, metrics)])
        } else {
            Sums::Mean(Moments::default())
        };
        Self { expectation: expectation.clone(), unmeasured: 0, sums }
    }

    pub fn add(&mut self, row: &Row) {
        let key = &self.expectation.metric;
        self.unmeasured += u64::from(row.unmeasured.contains(key));
        match &mut self.sums {
            Sums::Mean(moments) => row.metrics.get_key(key).into_iter().for_each(|value| moments.add(value)),
            Sums::Shares(shares) => shares.iter_mut().for_each(|share| share.add(row)),
        }
    }

    /// The verdict, after so many runs.
    pub fn judge(&self, runs: u64) -> AcrossRuns {
        let Self { expectation, unmeasured, sums } = self;
        let estimate = match sums {
            Sums::Mean(moments) => moments.level(expectation.metric.unit() == Unit::Count),
            Sums::Shares(shares) => {
                let measured = shares.iter().map(|share| share.ratio.estimate()).filter(|it| it.runs > 0);
                measured.reduce(worse).unwrap_or_default()
            }
        };
        let standing = match estimate.mean {
            _ if *unmeasured > 0 => Standing::Broken,
            Some(mean) if mean > 0.0 && expectation.max == Some(0.0) => Standing::Broken,
            None if runs > 1 && expectation.admits(None) => Standing::Held,
            None if runs > 1 => Standing::Broken,
            _ => Standing::of(estimate, expectation.min, expectation.max),
        };
        AcrossRuns { expectation: expectation.clone(), estimate, unmeasured: *unmeasured, standing }
    }
}

/// An estimate of the greater of two shares.
fn worse(one: Estimate, other: Estimate) -> Estimate {
    let greater = |end: fn(Estimate) -> Option<f64>| Some(end(one)?.max(end(other)?));
    Estimate {
        mean: greater(|it| it.mean),
        low: greater(|it| it.low),
        high: greater(|it| it.high),
        runs: one.runs.max(other.runs),
        all_zero: one.all_zero && other.all_zero,
    }
}
