//! What a study's runs were judged by.

use asgsim_scenario::MetricKey;
use asgsim_study::{About, Point};
use indexmap::IndexSet;

use super::results::bounds;
use crate::line::{Line, PLAIN, STRONG, plain};

/// `A run passes if work_lost is at most 0 and wait_p99 is at most 2m, and if, as is implied, refused is at most 0.`
pub fn conditions(about: &About, points: &[&Point]) -> Option<Line> {
    let written = all_of(&Vec::from_iter(&about.expected), points).filter(|_| !points.is_empty())?;
    let bounded: IndexSet<_> = points.iter().flat_map(|point| &point.expect).map(|it| &it.metric).collect();
    let implied: Vec<_> = bounded.into_iter().filter(|key| !about.expected.contains(key)).collect();
    let implied = all_of(&implied, points).map(|all| plain(", and if, as is implied, ").then(all));
    Some(plain("A run passes if ").then(written).then(implied.unwrap_or_default()).and(PLAIN, "."))
}

fn all_of(metrics: &[&MetricKey], points: &[&Point]) -> Option<Line> {
    let condition = |(place, metric): (usize, &&MetricKey)| {
        let joint = match place {
            0 => "",
            last if last + 1 == metrics.len() => " and ",
            _ => ", ",
        };
        let told = bounds_of(metric, points).unwrap_or_else(|| "within its bounds".into());
        plain(format!("{joint}{metric} is ")).and(STRONG, told)
    };
    metrics.iter().enumerate().map(condition).reduce(Line::then)
}

/// A metric's bounds, unless it has none or the points come from shards that do not hold them.
pub fn bounds_of(metric: &MetricKey, points: &[&Point]) -> Option<String> {
    let at = |point: &&Point| point.expect.iter().find(|it| it.metric == *metric).map(bounds);
    let first = points.iter().find_map(at)?;
    if points.iter().all(|point| at(point).as_ref() == Some(&first)) {
        return Some(first);
    }
    let other = points.iter().rev().map(at).find(|bounds| bounds.as_ref() != Some(&first))?;
    Some(format!("{first} at one point and {} at another", other.unwrap_or_else(|| "unbounded".into())))
}
