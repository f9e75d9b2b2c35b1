//! What a study's runs were judged by.

use asgsim_scenario::Metric;
use asgsim_study::{About, Point};

use super::results::bounds;
use crate::line::{Line, PLAIN, STRONG, plain};

/// `A run passes if work_lost is at most 0 and wait_p99 is at most 2m.`
pub fn conditions(about: &About, points: &[&Point]) -> Option<Line> {
    let condition = |(place, metric): (usize, &Metric)| {
        let joint = match place {
            0 => "",
            last if last + 1 == about.expected.len() => " and ",
            _ => ", ",
        };
        let told = bounds_of(*metric, points).unwrap_or_else(|| "within its bounds".into());
        plain(format!("{joint}{metric} is ")).and(STRONG, told)
    };
    let all = about.expected.iter().enumerate().map(condition).reduce(Line::then).filter(|_| !points.is_empty())?;
    Some(plain("A run passes if ").then(all).and(PLAIN, "."))
}

/// A metric's bounds, unless it has none or the points come from shards that do not hold them.
pub fn bounds_of(metric: Metric, points: &[&Point]) -> Option<String> {
    let at = |point: &&Point| point.expect.iter().find(|it| it.metric == metric).map(bounds);
    let first = points.iter().find_map(at)?;
    if points.iter().all(|point| at(point).as_ref() == Some(&first)) {
        return Some(first);
    }
    let other = points.iter().rev().map(at).find(|bounds| bounds.as_ref() != Some(&first))?;
    Some(format!("{first} at one point and {} at another", other.unwrap_or_else(|| "unbounded".into())))
}
