//! What a sweep varied, and what it found along the way.

use asgsim_scenario::listed;
use asgsim_study::{Point, Skipped, Sweep};

use super::{count, gate, number};
use crate::line::{Line, STRONG, WARNING, plain, styled};

/// The gate's verdict if there is one, and that the sweep is partial if it is.
pub fn verdicts(sweep: &Sweep) -> Vec<(Line, Line)> {
    let finished = format!("{} of {} finished", number(sweep.finished_runs()), count(sweep.total_runs(), "run"));
    let partial = sweep.partial.then(|| (styled(WARNING.bold(), "! Partial"), plain(finished)));
    gate::verdict(sweep).into_iter().chain(partial).collect()
}

/// What the sweep varies.
pub fn subject(sweep: &Sweep) -> (Line, Line) {
    let keys = &sweep.about.keys;
    (styled(STRONG, "Sweep"), plain(if keys.is_empty() { "the scenario as written".into() } else { keys.join(" × ") }))
}

/// How many combinations are not valid, if any are not, and what is wrong with the first.
pub fn skipped(skipped: &Skipped) -> Option<String> {
    let (first, combinations) = (skipped.points.first()?, count(skipped.count, "invalid combination"));
    let such_as = if skipped.count > 1 { "such as " } else { "" };
    Some(format!("Skipped {combinations}, {such_as}{}, where {}.", first.labels.join(" × "), first.problem))
}

pub fn size(sweep: &Sweep) -> String {
    let about = &sweep.about;
    let size = format!("{} × {}", count(sweep.points.len(), "point"), count(about.runs, "run"));
    let intervals =
        if about.runs > 1 { "means with 95% intervals" } else { "one run is too few for a confidence interval" };
    format!("{} · {size} from seed {} · {intervals}", about.group, about.seed)
}

/// A point by its values.
pub fn name(point: &Point) -> String {
    if point.labels.is_empty() { "as written".into() } else { point.labels.join(" × ") }
}

/// A point by its keys and values.
pub fn settings(point: &Point) -> String {
    listed(point.values.keys().zip(&point.labels).map(|(key, label)| format!("{key} = {label}")))
}

/// The point whose failing run is hardest to find by hand, among those that miss the gate if any does.
pub fn rarest_failure(sweep: &Sweep) -> Option<&Point> {
    let misses = |point: &Point| sweep.gate.as_ref().is_some_and(|gate| !point.reaches(gate.target));
    sweep.points.iter().filter(|it| it.first_failure.is_some()).max_by_key(|it| (misses(it), it.passed))
}
