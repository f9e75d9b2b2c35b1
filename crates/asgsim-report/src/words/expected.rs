//! What a study's runs were judged by.

use asgsim_scenario::MetricKey;
use asgsim_study::{About, AcrossRuns, Point, Standing};
use indexmap::IndexSet;

use super::results::bounds;
use super::{Quantity, count};
use crate::line::{Line, PLAIN, STRONG, plain};

/// `A run passes if work_lost is at most 0. By default, asgsim also checks that refused is at most 0.`
/// Another sentence follows for any bounds across runs.
pub fn conditions(about: &About, points: &[&Point]) -> Option<Line> {
    let expectations = || points.iter().flat_map(|point| &point.expect);
    let across_runs: IndexSet<_> = expectations().filter(|it| it.across_runs).map(|it| &it.metric).collect();
    let in_each: IndexSet<_> = expectations().filter(|it| !it.across_runs).map(|it| &it.metric).collect();
    let written = about.expected.iter().filter(|key| in_each.contains(key) || !across_runs.contains(key));
    let implied: Vec<_> = in_each.iter().copied().filter(|key| !about.expected.contains(key)).collect();
    let each_run = match (all_of(&Vec::from_iter(written), points), all_of(&implied, points)) {
        _ if points.is_empty() => return None,
        (Some(written), Some(implied)) => {
            Some(plain(" ").then(written).and(PLAIN, ". By default, asgsim also checks that ").then(implied))
        }
        (Some(written), None) => Some(plain(" ").then(written)),
        (None, implied) => implied.map(|implied| plain(", by default, ").then(implied)),
    };
    let each_run = each_run.map(|all| plain("A run passes if").then(all).and(PLAIN, "."));
    let together = all_of(&Vec::from_iter(across_runs), points)
        .map(|all| plain("All runs together must show that ").then(all).and(PLAIN, "."));
    each_run.into_iter().chain(together).reduce(|first, second| first.and(PLAIN, " ").then(second))
}

/// `lost_share across runs is 5% (4% to 6%), which breaks its bound of at most 3%`, for a bound that is not shown to hold.
pub fn unmet_across_runs(point: &Point) -> Option<String> {
    unmet_bound(point, point.unmet_across_runs()?)
}

/// The same for a given one of its bounds.
pub fn unmet_bound(point: &Point, bound: &AcrossRuns) -> Option<String> {
    let AcrossRuns { expectation, unmeasured, standing, .. } = bound;
    let quantity =
        Quantity::across_runs(&[point]).into_iter().find(|it| it.metric().as_ref() == Some(&expectation.metric))?;
    let (measured, bounds) = (format!("{} is {}", quantity.name(), quantity.in_words(point)), bounds(expectation));
    Some(match standing {
        _ if *unmeasured > 0 => {
            format!("{} could not measure {}, which breaks its bound", count(*unmeasured, "run"), expectation.metric)
        }
        Standing::Broken => format!("{measured}, which breaks its bound of {bounds}"),
        _ if bound.cannot_be_shown() => format!("{measured}, and no number of runs can show that it is 0"),
        _ => format!("{measured}, which does not show that it is {bounds}"),
    })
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
