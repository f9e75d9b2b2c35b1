//! What a study estimates, and each estimate in figures.

use asgsim_scenario::{Metric, MetricKey, Name, Unit, Words};
use asgsim_study::{About, AcrossRuns, Estimate, Point, Standing};
use indexmap::IndexSet;

use super::{amount, decimals_for, fixed, number, percent};
use crate::line::{BAD, FAINT, GOOD, Line, PLAIN, STRONG, WARNING, styled};

/// Something that a study estimates at each point.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quantity<'a> {
    PassRate,
    /// A metric's mean and, for hours and money, the decimals that it is written with at every point.
    Mean {
        metric: Metric,
        subject: Option<&'a Name>,
        decimals: usize,
        /// Whether it is what a bound across runs is judged by, which for a share is the ratio of sums.
        across_runs: bool,
    },
}

impl<'a> Quantity<'a> {
    /// A metric's mean, with the decimals to show three figures of the least of these points, and two of their range.
    pub fn mean_of(metric: Metric, points: &[&Point]) -> Self {
        Self::mean_for(metric, None, points)
    }

    /// The same for a metric that may be of one workload or app.
    pub fn mean_of_key(key: &'a MetricKey, points: &[&Point]) -> Self {
        Self::mean_for(key.metric, key.subject.as_ref(), points)
    }

    fn mean_for(metric: Metric, subject: Option<&'a Name>, points: &[&Point]) -> Self {
        let unrounded = Self::Mean { metric, subject, decimals: 0, across_runs: false };
        let means = || points.iter().filter_map(|point| unrounded.at(point).mean).filter(|mean| *mean > 0.0);
        let (least, most) = (means().reduce(f64::min).unwrap_or(0.0), means().fold(0.0, f64::max));
        // A smaller range than this is no more than the rounding of sums.
        let range = if most - least > most * 1e-6 { most - least } else { 0.0 };
        Self::Mean { metric, subject, decimals: decimals_for(least, 3).max(decimals_for(range, 2)), across_runs: false }
    }

    /// What each of these points' bounds across runs is judged by.
    pub fn across_runs(points: &[&'a Point]) -> Vec<Self> {
        let keys: IndexSet<_> = points.iter().flat_map(|it| &it.across_runs).map(|it| &it.expectation.metric).collect();
        let judged = |key| match Self::mean_of_key(key, points) {
            Self::Mean { metric, subject, decimals, .. } => Self::Mean { metric, subject, decimals, across_runs: true },
            Self::PassRate => unreachable!("a metric has a mean"),
        };
        keys.into_iter().map(judged).collect()
    }

    pub fn is_across_runs(self) -> bool {
        matches!(self, Self::Mean { across_runs: true, .. })
    }

    /// The bound across runs that it is judged by at a point.
    fn bound(self, point: &Point) -> Option<&AcrossRuns> {
        let key = self.metric().filter(|_| self.is_across_runs())?;
        point.across_runs.iter().find(|bound| bound.expectation.metric == key)
    }

    /// Whether it is a ratio of sums, which has no difference seed by seed.
    fn is_ratio(self) -> bool {
        matches!(self, Self::Mean { metric, across_runs: true, .. } if metric.unit() == Unit::Share)
    }

    /// What the points cost or, unless every run has a price, their instance hours.
    pub fn price(points: &[&Point]) -> Self {
        let is_priced = points.iter().all(|point| point.metrics[&Metric::Cost].runs == point.runs)
            && points.iter().any(|point| point.runs > 0);
        Self::mean_of(if is_priced { Metric::Cost } else { Metric::InstanceHours }, points)
    }

    /// The pass rate, if anything is expected, and the `chosen` metrics or else those that most studies are about.
    pub fn shown(about: &'a About, points: &[&'a Point], chosen: &'a [MetricKey]) -> Vec<Self> {
        let mut shown = Vec::from_iter((!about.expected.is_empty()).then_some(Self::PassRate));
        shown.extend(Self::across_runs(points));
        if !chosen.is_empty() {
            shown.extend(chosen.iter().map(|key| Self::mean_of_key(key, points)));
            return shown;
        }
        let is_ever = |quantity: &Self| points.iter().any(|point| quantity.at(point).mean > Some(0.0));
        // An implied expectation is worth a table only where it may be why runs failed.
        let failing = points.iter().filter(|point| point.passed < point.runs);
        let implied: IndexSet<_> =
            failing.flat_map(|it| &it.expect).filter(|it| it.implied).map(|it| &it.metric).collect();
        let has_cluster =
            points.iter().any(|point| Self::mean_of(Metric::ReplicasEvicted, &[]).at(point).mean.is_some());
        let usual = [
            Some(Self::mean_of(Metric::WorkLost, points)),
            Some(Self::mean_of(Metric::WorkRejected, points)).filter(is_ever),
            Some(Self::mean_of(Metric::ReplicasKilled, points)),
            Some(Self::mean_of(Metric::DrainsFailed, points)).filter(is_ever),
            Some(Self::mean_of(Metric::TimeBelowBudget, points)).filter(is_ever),
            Some(Self::mean_of(Metric::RolloutTime, points)).filter(|_| has_cluster),
            Some(Self::mean_of(Metric::WarmStarts, points)).filter(is_ever),
            Some(Self::mean_of(Metric::DrainTimeMax, points)),
            Some(Self::price(points)),
        ];
        let expected = about.expected.iter().map(|key| Self::mean_of_key(key, points));
        let implied = implied.into_iter().map(|key| Self::mean_of_key(key, points)).filter(is_ever);
        for quantity in expected.chain(implied).chain(usual.into_iter().flatten()) {
            let is_shown = shown.iter().any(|it| it.metric() == quantity.metric() && !it.is_ratio());
            if !is_shown && points.iter().any(|point| quantity.at(point).mean.is_some()) {
                shown.push(quantity);
            }
        }
        shown
    }

    pub fn metric(self) -> Option<MetricKey> {
        match self {
            Self::PassRate => None,
            Self::Mean { metric, subject, .. } => Some(MetricKey { metric, subject: subject.cloned() }),
        }
    }

    /// Its name as `[expect]` and `--metric` take it.
    pub fn name(self) -> String {
        self.metric().map_or_else(|| "pass rate".into(), |key| key.to_string()) + self.scope()
    }

    /// Its name in words.
    pub fn title(self, words: Words) -> String {
        self.metric().map_or_else(|| "Pass rate".into(), |key| key.title(words)) + self.scope()
    }

    fn scope(self) -> &'static str {
        if self.is_across_runs() { " across runs" } else { "" }
    }

    pub fn at(self, point: &Point) -> Estimate {
        if self.is_ratio() {
            return self.bound(point).map(|bound| bound.estimate).unwrap_or_default();
        }
        self.metric().map_or(point.pass_rate, |key| point.metrics.get(&key).copied().unwrap_or_default())
    }

    /// The estimate at a point, alone.
    pub fn mean(self, point: &Point) -> Line {
        self.at(point).mean.map_or_else(|| styled(FAINT, "none"), |mean| styled(STRONG, self.write(mean)))
    }

    /// The same, after a mark of how it stands if it is bounded across runs.
    pub fn judged(self, point: &Point) -> Line {
        let mark = self.bound(point).map(|bound| match bound.standing {
            Standing::Held => styled(GOOD, "✓ "),
            Standing::Unsure => styled(WARNING, "? "),
            Standing::Broken => styled(BAD, "✗ "),
        });
        mark.unwrap_or_default().then(self.mean(point))
    }

    /// `12 (10 to 14)`
    pub fn in_words(self, point: &Point) -> String {
        match self.interval(point).to_plain() {
            interval if interval.trim().is_empty() => self.mean(point).to_plain(),
            interval => format!("{} ({})", self.mean(point).to_plain(), interval.trim()),
        }
    }

    /// The interval at a point and, if not every run had a value, how many did.
    pub fn interval(self, point: &Point) -> Line {
        let estimate = self.at(point);
        let line = ends(estimate, |end| self.write(end));
        if (1..point.runs).contains(&estimate.runs) {
            line.aside(format!("{} of the runs", number(estimate.runs)))
        } else {
            line
        }
    }

    /// The paired difference, which stands out if its interval leaves out zero, and that interval or that no run differed.
    pub fn difference(self, point: &Point) -> [Line; 2] {
        let estimate =
            point.difference.as_ref().filter(|_| !self.is_ratio()).map_or_else(Estimate::default, |difference| {
                self.metric()
                    .map_or(difference.pass_rate, |key| difference.metrics.get(&key).copied().unwrap_or_default())
            });
        let signed = |value: f64| {
            let sign = if value > 0.0 {
                "+"
            } else if value < 0.0 {
                "-"
            } else {
                ""
            };
            format!("{sign}{}", self.write(value.abs()).trim_end_matches('%'))
        };
        let unit = if self.metric().is_none_or(|key| key.unit() == Unit::Share) { " pts" } else { "" };
        let style = if estimate.differs_from_zero() { STRONG } else { PLAIN };
        let interval = if estimate.all_zero && estimate.runs > 1 {
            styled(FAINT, format!("same in all {} runs", number(estimate.runs)))
        } else {
            ends(estimate, signed)
        };
        [styled(style, estimate.mean.map(|mean| signed(mean) + unit).unwrap_or_default()), interval]
    }

    pub fn write(self, value: f64) -> String {
        match self {
            Self::PassRate => percent(value),
            Self::Mean { metric, .. } if metric.unit() == Unit::Count && value.fract() != 0.0 && value < 1000.0 => {
                // Two figures at least, so that a rare loss is not shown as none.
                let leading_zeros = (1..9).take_while(|zeros| value * f64::from(10_u32.pow(*zeros)) < 1.0).count();
                format!("{value:.0$}", leading_zeros + 2)
            }
            Self::Mean { metric, decimals, .. } if matches!(metric.unit(), Unit::Hours | Unit::Money) => {
                fixed(value, decimals)
            }
            Self::Mean { metric, .. } => amount(value, metric.unit()),
        }
    }
}

fn ends(estimate: Estimate, write: impl Fn(f64) -> String) -> Line {
    match estimate.low.zip(estimate.high) {
        Some((low, high)) if low < high => styled(FAINT, format!("{} to {}", write(low), write(high))),
        _ => Line::default(),
    }
}
