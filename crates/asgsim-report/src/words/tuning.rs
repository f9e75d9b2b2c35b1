//! A search's answer, and the reasons for it.

use asgsim_scenario::MetricKey;
use asgsim_study::{Point, Settable, Tuning, Verdict};

use super::cheapest::{Cheapest, Passing, cheapest};
use super::notes::{Kind, kinds};
use super::side_by_side::SideBySide;
use super::sweep::name;
use super::{Quantity, count, percent};
use crate::line::{BAD, FAINT, GOOD, Line, PLAIN, STRONG, WARNING, plain, styled};

pub fn goal(target: f64) -> String {
    format!("meets [expect] in {} of runs", percent(target))
}

/// How the search ended, in a word, and the value to take.
pub fn verdict(tuning: &Tuning) -> (Line, Line) {
    let key = tuning.about.keys.concat();
    let answer = |point: &Point| plain(format!("{key} = ")).and(STRONG, point.labels.concat()).then(in_seconds(point));
    let no_effect = format!("no value of {key} changed any metric that [expect] checks");
    match (tuning.verdict, tuning.answer()) {
        (Verdict::Untested, _) if tuning.changed_nothing() => (styled(BAD.bold(), "✗ Untested"), plain(no_effect)),
        (Verdict::Untested, _) => {
            (styled(BAD.bold(), "✗ Untested"), plain(format!("no value of {key} was shown to break [expect]")))
        }
        (Verdict::Interrupted, _) => (styled(WARNING.bold(), "! Partial"), plain(format!("no answer yet for {key}"))),
        (_, Some(point)) if tuning.has_refused_call() => (styled(BAD.bold(), "✗ Refused"), answer(point)),
        _ if let Some(settable) = &tuning.settable => (styled(GOOD.bold(), "✓ Take"), in_its_place(&key, settable)),
        (_, Some(point)) if tuning.wait_above_limit().is_some() => {
            (styled(BAD.bold(), "✗ Cannot be set"), answer(point))
        }
        (_, Some(point)) => (styled(GOOD.bold(), "✓ Confirmed"), answer(point)),
        (Verdict::Unconfirmed, _) => (
            styled(BAD.bold(), "✗ Unconfirmed"),
            plain(format!("no value of {key} {} on fresh seeds", goal(tuning.target))),
        ),
        (Verdict::TooFewRuns, _) => (styled(BAD.bold(), "✗ Too few runs"), plain(format!("to tune {key}"))),
        _ if tuning.changed_nothing() => {
            (styled(BAD.bold(), "✗ No value"), plain(format!("suffices, and {no_effect}")))
        }
        _ => (styled(BAD.bold(), "✗ No value"), plain(format!("of {key} was found that {}", goal(tuning.target)))),
    }
}

/// `KEY = 2h (7200 s), with a heartbeat every 1h`
fn in_its_place(key: &str, settable: &Settable) -> Line {
    let mut line = plain(format!("{key} = ")).and(STRONG, settable.heartbeat_timeout).then(in_seconds(&settable.point));
    if let Some(every) = settable.heartbeat_every {
        line = line.and(PLAIN, ", with a heartbeat every ").and(STRONG, every);
    }
    if let Some(end) = settable.gives_up_after {
        line = line.and(PLAIN, " for the first ").and(STRONG, end);
    }
    line
}

/// The results of the value to take, on the fresh seeds. Where that has several keys, one label stands for them all.
pub fn taken(tuning: &Tuning) -> Option<Point> {
    let Some(settable) = &tuning.settable else { return tuning.answer().cloned() };
    let (mut point, timeout) = (settable.point.clone(), settable.heartbeat_timeout);
    point.labels =
        vec![format!("{timeout}{}", if settable.heartbeat_every.is_some() { " with heartbeats" } else { "" })];
    Some(point)
}

/// The value of the tuned key, if it is a number or a time in seconds.
pub fn value(point: &Point) -> Option<f64> {
    point.values.values().next()?.as_f64()
}

/// A time as a provider's API takes it, unless its label already reads so.
fn in_seconds(point: &Point) -> Line {
    let is_time = point.labels.concat().parse::<f64>().is_err();
    let seconds = value(point).filter(|seconds| is_time && *seconds >= 60.0);
    seconds.map_or_else(Line::default, |seconds| styled(FAINT, format!(" ({seconds} s)")))
}

/// `smallest` or `largest`
pub fn sought(tuning: &Tuning) -> &'static str {
    if tuning.largest { "largest" } else { "smallest" }
}

/// What the answer means, if there is one.
pub fn explanation(tuning: &Tuning) -> Option<Line> {
    let (rate, taken) = (Quantity::PassRate, taken(tuning)?);
    let seeds = if tuning.fell_short.is_empty() { "" } else { " on both sets of seeds" };
    let text = if tuning.settable.is_some() {
        format!("The provider accepts this, and it {}. On fresh seeds it passes ", goal(tuning.target))
    } else {
        format!("The {} value found that {}{seeds}. On fresh seeds it passes ", sought(tuning), goal(tuning.target))
    };
    Some(plain(text).then(rate.mean(&taken)).then(plain(" (")).then(rate.interval(&taken)).then(plain(").")))
}

pub fn size(tuning: &Tuning) -> Option<String> {
    let size = format!("{} × {}", count(tuning.trials.len(), "value"), count(tuning.about.runs, "run"));
    (!tuning.trials.is_empty()).then(|| format!("{} · {size} · means with 95% intervals", tuning.about.group))
}

/// The value to take beside today's.
pub fn sides<'a>(tuning: &'a Tuning, taken: &'a Point, chosen: &'a [MetricKey]) -> SideBySide<'a> {
    let today = tuning.today.as_ref().map(|point| match point.labels.concat().as_str() {
        "" => ("today (not set)".into(), point),
        label => (format!("today ({label})"), point),
    });
    SideBySide::new(&tuning.about, today, (taken.labels.concat(), taken), chosen)
}

/// The findings at the value to take or, with none, at the one that came closest.
pub fn notes<'a>(tuning: &'a Tuning, taken: Option<&'a Point>) -> Vec<Kind<'a>> {
    let mut kinds = kinds(taken.or(tuning.closest()).as_slice());
    // An action that never took effect puts the whole search in doubt.
    kinds.sort_by_key(|kind| !matches!(kind.code, "action-after-end" | "action-refused"));
    kinds
}

/// Where to look for a failing run: at the value to take or, if none failed there, as little short of the answer as
/// one did.
pub fn failing<'a>(tuning: &'a Tuning, taken: Option<&'a Point>) -> Option<&'a Point> {
    let Some(answer) = tuning.answer() else { return tuning.fell_short.last().or(tuning.closest()) };
    let up_to_answer = tuning.trials.iter().rev().skip_while(|trial| trial.labels != answer.labels);
    taken.into_iter().chain(up_to_answer).find(|point| point.first_failure.is_some())
}

/// The cheapest value that sufficed in the search. That none did is for the verdict to say.
pub fn cheapest_trial(tuning: &Tuning) -> Option<Cheapest<'_>> {
    let trials = Vec::from_iter(&tuning.trials);
    cheapest(&tuning.about, &trials, Passing::Rate(tuning.target), name).filter(|cheapest| cheapest.point.is_some())
}

/// How to read the list of values that were tried.
pub fn key_to_trials(seed: u64, target: f64) -> String {
    format!("on seeds from {seed}; ✓ where the lower bound reaches {}", percent(target))
}
