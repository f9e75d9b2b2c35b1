//! What a study estimates, and each estimate in figures.

use asgsim_scenario::{Metric, Unit};
use asgsim_study::{About, Estimate, Point};

use super::{amount, count, decimals_for, fixed, number, percent};
use crate::line::{FAINT, Line, PLAIN, STRONG, styled};

/// Something that a study estimates at each point.
#[derive(Clone, Copy)]
pub enum Quantity {
    PassRate,
    /// A metric's mean and, for hours and money, the decimals that it is written with at every point.
    Mean {
        metric: Metric,
        decimals: usize,
    },
}

impl Quantity {
    /// A metric's mean, with the decimals to show three figures of the least of these points, and two of their range.
    pub fn mean_of(metric: Metric, points: &[&Point]) -> Self {
        let means = || points.iter().filter_map(|point| point.metrics[&metric].mean).filter(|mean| *mean > 0.0);
        let (least, most) = (means().reduce(f64::min).unwrap_or(0.0), means().fold(0.0, f64::max));
        // A smaller range than this is no more than the rounding of sums.
        let range = if most - least > most * 1e-6 { most - least } else { 0.0 };
        Self::Mean { metric, decimals: decimals_for(least, 3).max(decimals_for(range, 2)) }
    }

    /// What the points cost or, unless every run has a price, their instance hours.
    pub fn price(points: &[&Point]) -> Self {
        let is_priced = points.iter().all(|point| point.metrics[&Metric::Cost].runs == point.runs)
            && points.iter().any(|point| point.runs > 0);
        Self::mean_of(if is_priced { Metric::Cost } else { Metric::InstanceHours }, points)
    }

    /// The pass rate, if anything is expected, and the `chosen` metrics or else those that most studies are about.
    pub fn shown(about: &About, points: &[&Point], chosen: &[Metric]) -> Vec<Self> {
        let measured = |metric: &Metric| points.iter().any(|point| point.metrics[metric].mean.is_some());
        let rejects = points.iter().any(|point| point.metrics[&Metric::WorkRejected].mean > Some(0.0));
        let usual = [
            Some(Metric::WorkLost),
            rejects.then_some(Metric::WorkRejected),
            Some(Metric::DrainTimeMax),
            Self::price(points).metric(),
        ];
        let usual = usual.into_iter().flatten().filter(|it| !about.expected.contains(it));
        let metrics: Vec<_> = match chosen {
            [] => about.expected.iter().copied().chain(usual).filter(measured).collect(),
            chosen => chosen.into(),
        };
        (!about.expected.is_empty())
            .then_some(Self::PassRate)
            .into_iter()
            .chain(metrics.into_iter().map(|metric| Self::mean_of(metric, points)))
            .collect()
    }

    pub fn metric(self) -> Option<Metric> {
        match self {
            Self::PassRate => None,
            Self::Mean { metric, .. } => Some(metric),
        }
    }

    /// Its name as `[expect]` and `--metric` take it.
    pub fn name(self) -> &'static str {
        self.metric().map_or("pass rate", Metric::as_str)
    }

    /// Its name in words.
    pub fn title(self) -> &'static str {
        self.metric().map_or("Pass rate", Metric::title)
    }

    pub fn at(self, point: &Point) -> Estimate {
        match self {
            Self::PassRate => point.pass_rate,
            Self::Mean { metric, .. } => point.metrics[&metric],
        }
    }

    /// The estimate at a point, alone.
    pub fn mean(self, point: &Point) -> Line {
        self.at(point).mean.map_or_else(|| styled(FAINT, "none"), |mean| styled(STRONG, self.write(mean)))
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
        let estimate = point.difference.as_ref().map_or_else(Estimate::default, |difference| match self {
            Self::PassRate => difference.pass_rate,
            Self::Mean { metric, .. } => difference.metrics[&metric],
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
        let unit = if matches!(self, Self::PassRate) { " pts" } else { "" };
        let style = if estimate.differs_from_zero() { STRONG } else { PLAIN };
        let interval = if estimate.all_zero && estimate.runs > 1 {
            styled(FAINT, format!("same in all {} runs", number(estimate.runs)))
        } else {
            ends(estimate, signed)
        };
        [styled(style, estimate.mean.map(|mean| signed(mean) + unit).unwrap_or_default()), interval]
    }

    /// That a price is too low, if drains went on after the bill had stopped. It names the point at which most did.
    pub fn caveat(self, points: &[&Point]) -> Option<String> {
        let price = self.metric().filter(|metric| matches!(metric.unit(), Unit::Hours | Unit::Money))?;
        let worst = points.iter().max_by_key(|point| point.drained_past_end).filter(|it| it.drained_past_end > 0)?;
        let (runs, label) = (count(worst.runs, "run"), worst.labels.join(" × "));
        let at = if label.is_empty() { label } else { format!(" at {label}") };
        Some(format!(
            "{price} stops at `duration`, but drains go on past it in {} of {runs}{at}. Lengthen `duration` to see \
             their whole price.",
            number(worst.drained_past_end),
        ))
    }

    fn write(self, value: f64) -> String {
        match self {
            Self::PassRate => percent(value),
            Self::Mean { metric, .. } if metric.unit() == Unit::Count && value.fract() != 0.0 && value < 1000.0 => {
                // Two figures at least, so that a rare loss is not shown as none.
                let leading_zeros = (1..9).take_while(|zeros| value * f64::from(10_u32.pow(*zeros)) < 1.0).count();
                format!("{value:.0$}", leading_zeros + 2)
            }
            Self::Mean { metric, decimals } if matches!(metric.unit(), Unit::Hours | Unit::Money) => {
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
