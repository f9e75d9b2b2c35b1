//! The verdict on a sweep that must show a pass rate.

use asgsim_study::{Gate, GateVerdict, Point, Sweep};

use super::advice::RAISE_RUNS;
use super::cheapest::Passing;
use super::expected::unmet_across_runs;
use super::sweep::name;
use super::{Quantity, count, list, number, percent};
use crate::line::{BAD, GOOD, Line, plain, styled};

/// How many of the points that miss are named.
const NAMED: usize = 5;

/// What it takes for a point of this sweep to pass.
pub fn passing(sweep: &Sweep) -> Passing {
    sweep.gate.as_ref().map_or(Passing::EveryRun, |gate| Passing::Rate(gate.target))
}

/// The verdict in a word, and the reason for it.
pub fn verdict(sweep: &Sweep) -> Option<(Line, Line)> {
    let (gate, total) = (sweep.gate.as_ref()?, sweep.points.len());
    let rate = format!("a pass rate of {}", percent(gate.target));
    let has_bounds = sweep.points.iter().any(|point| !point.across_runs.is_empty());
    let unshown = match missed(sweep, gate).partition::<Vec<_>, _>(|point| point.shows_pass_rate(gate.target)) {
        (by_bounds, _) if by_bounds.is_empty() => format!("{rate} is not shown"),
        (_, by_rate) if by_rate.is_empty() => "a bound across runs is not shown to hold".into(),
        _ => format!("{rate} within the bounds across runs is not shown"),
    };
    let (word, reason) = match gate.verdict {
        GateVerdict::Passed => {
            let place = if total > 1 { " at every point" } else { "" };
            let bounds = if has_bounds { ", and the bounds across runs hold" } else { "" };
            return Some((styled(GOOD.bold(), "✓ Passed"), plain(format!("{rate} is shown{place}{bounds}"))));
        }
        GateVerdict::Partial => ("✗ Not judged", format!("a sweep that lacks runs cannot show {rate}")),
        GateVerdict::Skipped => {
            let skipped = count(sweep.skipped.count, "point");
            ("✗ Not judged", format!("{rate} must be shown at every point, and {skipped} could not be run"))
        }
        GateVerdict::TooFewRuns => {
            ("✗ Too few runs", format!("{} cannot show {rate}, even if all pass", count(sweep.about.runs, "run")))
        }
        _ if sweep.about.keys.is_empty() => ("✗ Failed", unshown),
        _ => {
            let names = list(missed(sweep, gate).take(NAMED).map(name), gate.missed.len());
            let some = format!("{} of {}", number(gate.missed.len()), count(total, "point"));
            ("✗ Failed", format!("{unshown} at {some}: {names}"))
        }
    };
    Some((styled(BAD.bold(), word), plain(reason)))
}

/// How the worst point fared, and whether more runs could help.
pub fn explanation(sweep: &Sweep) -> Option<Line> {
    let gate = sweep.gate.as_ref().filter(|gate| gate.verdict != GateVerdict::Partial)?;
    let worst = sweep.points.iter().min_by_key(|point| point.passed)?;
    let breaking = missed(sweep, gate).filter(|_| worst.shows_pass_rate(gate.target));
    let breaking = breaking.max_by(|one, other| one.risk(gate.target).total_cmp(&other.risk(gate.target)));
    let worst = breaking.unwrap_or(worst);
    let place = if sweep.points.len() > 1 { format!("At worst, at {}, ", name(worst)) } else { String::new() };
    if let Some(unmet) = breaking.and_then(unmet_across_runs) {
        let next = if worst.risk(gate.target) < 1.0 { " More runs narrow the interval: raise --runs." } else { "" };
        return Some(plain(format!("{place}{unmet}.{next}")));
    }
    let next = match gate.verdict {
        GateVerdict::TooFewRuns => {
            format!(" It takes at least --runs {}, and more to allow for a failing run.", gate.runs_needed)
        }
        GateVerdict::Failed if worst.pass_rate.mean >= Some(gate.target) => {
            format!(" {RAISE_RUNS}")
        }
        _ => String::new(),
    };
    let passes = format!("{place}{} of {} met [expect] (", number(worst.passed), count(worst.runs, "run"));
    let rule = format!("). The interval's lower end must reach {}.{next}", percent(gate.target));
    Some(plain(passes).then(Quantity::PassRate.interval(worst)).then(plain(rule)))
}

/// Why a sweep did not pass its gate, as plain text for an output that has no room for a verdict.
pub fn gate_failure(sweep: &Sweep) -> Option<String> {
    let (_, reason) = verdict(sweep).filter(|_| sweep.gate.as_ref().is_some_and(|gate| !gate.passed))?;
    Some(explanation(sweep).iter().fold(reason.to_plain(), |text, more| format!("{text}. {}", more.to_plain())))
}

/// The points that miss the rate.
fn missed<'a>(sweep: &'a Sweep, gate: &'a Gate) -> impl Iterator<Item = &'a Point> {
    gate.missed.iter().map(|place| &sweep.points[*place])
}
