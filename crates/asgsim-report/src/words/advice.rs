//! Caveats on a search's result, and what to do next.

use asgsim_kernel::Span;
use asgsim_study::{Point, Tuning, Verdict, least_risky};

use super::expected::unmet_across_runs;
use super::sweep::name;
use super::tuning::{sought, value};
use super::{count, number, percent};

pub const RAISE_RUNS: &str =
    "That pass rate is high enough, but there are too few runs to be confident of it: raise --runs.";

/// Each thing that the reader of a search's answer should know besides it, as a few sentences.
pub fn advice(tuning: &Tuning) -> Vec<String> {
    let ending = match tuning.verdict {
        Verdict::TooFewRuns => Some(too_few_runs(tuning.about.runs, tuning.target, tuning.runs_needed)),
        Verdict::Interrupted => Some("The search was interrupted, so it is partial and has no answer.".into()),
        Verdict::Untested => Some(untested(tuning)),
        Verdict::NoValue => no_value(tuning),
        Verdict::Unconfirmed => unconfirmed(tuning),
        Verdict::Confirmed => ample(tuning).or_else(|| stepped_on(tuning)),
        _ => None,
    };
    [refused_call(tuning), above_limit(tuning), ending, shape(tuning)].into_iter().flatten().collect()
}

/// The words for a value before another in the search's order, and for one after it.
fn directions(tuning: &Tuning) -> [&'static str; 2] {
    if tuning.largest { ["larger", "smaller"] } else { ["smaller", "larger"] }
}

/// `30m passes 980 of 1,000 runs`, and any bound across runs that it does not keep.
pub fn passes(point: &Point) -> String {
    let unmet = unmet_across_runs(point).map(|unmet| format!(", and {unmet}")).unwrap_or_default();
    format!("{} passes {} of {}{unmet}", name(point), number(point.passed), count(point.runs, "run"))
}

pub fn too_few_runs(runs: u64, target: f64, runs_needed: u64) -> String {
    format!(
        "{} cannot show a pass rate of {}, even if all pass. That takes at least --runs {runs_needed}, and more to \
         allow for a failing run.",
        count(runs, "run"),
        percent(target),
    )
}

fn heartbeats(tuning: &Tuning, limit: Span) -> String {
    let key = tuning.heartbeat_key.as_deref().unwrap_or_default();
    format!(
        "{limit} is the most that the provider accepts. To wait longer, have the handler send heartbeats (`{key}`)."
    )
}

fn refused_call(tuning: &Tuning) -> Option<String> {
    let label = tuning.answer().filter(|_| tuning.has_refused_call())?.labels.concat();
    Some(format!(
        "At {label} the provider refuses a call that it accepts at other values, so runs may pass only because that call \
         does nothing. Keep the range to what it accepts, or set `refused = {{ max = 0 }}` in [expect]."
    ))
}

fn above_limit(tuning: &Tuning) -> Option<String> {
    let (wait, limit) = (tuning.wait_above_limit()?, tuning.provider_limit?);
    let found = format!("The search found {wait}, but {limit} is the most that the provider accepts.");
    let next = match &tuning.settable {
        None if tuning.verdict == Verdict::Interrupted => return Some(found),
        None => {
            "Heartbeats were tried instead, but do not pass on the fresh seeds. They cannot hold an instance whose \
             handler is dead, busy or has missed its notice."
                .into()
        }
        Some(settable) => {
            let how = match (settable.heartbeat_every, settable.gives_up_after) {
                (None, _) => "That limit passes too",
                (Some(_), None) => "Heartbeats give that wait, and more if the handler is still at work",
                (Some(_), Some(_)) => "Heartbeats give the same wait",
            };
            format!("{how}: `{}`", settable.options)
        }
    };
    Some(format!("{found} {next}"))
}

fn no_value(tuning: &Tuning) -> Option<String> {
    let (closest, last, [_, later]) = (tuning.closest()?, tuning.trials.last()?, directions(tuning));
    let limit = tuning.provider_limit.filter(|limit| value(last) >= Some(limit.as_secs_f64()));
    let next = match limit {
        _ if closest.risk(tuning.target) <= 1.0 => RAISE_RUNS.into(),
        _ if closest.labels != last.labels => {
            format!(
                "No {later} value does better: replay a run to see whether it needs a wider range or fails for another reason."
            )
        }
        Some(limit) => format!("The pass rate is still rising, but {}", heartbeats(tuning, limit)),
        None => "The pass rate is still rising at the end of the range: widen it.".into(),
    };
    Some(format!("At best, {}. {next}", passes(closest)))
}

fn untested(tuning: &Tuning) -> String {
    let doubt = match &tuning.control {
        Some(control) if control.passed == tuning.about.runs => format!("Every run passes even at {}", control.label),
        Some(control) => format!("Even {} does too little harm to show that the key matters", control.label),
        None => "No value beyond the range could be run for comparison".into(),
    };
    format!(
        "{doubt}, so nothing shows that the scenario tests this key, and no value is recommended. Use `asgsim run` to \
         check that its actions take effect, that work is in flight when they do, and that [expect] bounds what the \
         key changes."
    )
}

fn ample(tuning: &Tuning) -> Option<String> {
    let control = tuning.control.as_ref()?;
    let (label, passed, runs) = (&control.label, number(control.passed), count(tuning.about.runs, "run"));
    Some(format!(
        "Every value in the range passes. The scenario does test this key: {label} would pass {passed} of {runs}."
    ))
}

fn stepped_on(tuning: &Tuning) -> Option<String> {
    let first = tuning.fell_short.first()?;
    let (label, passed, runs) = (first.labels.concat(), number(first.passed), count(first.runs, "run"));
    let shortfall = unmet_across_runs(first).unwrap_or_else(|| {
        format!("it passes {passed} of {runs}, which does not show a rate of {}", percent(tuning.target))
    });
    Some(format!(
        "The {} value that passed in the search is {label}. On fresh seeds {shortfall}, so the search went on to other \
         values.",
        sought(tuning)
    ))
}

fn unconfirmed(tuning: &Tuning) -> Option<String> {
    let (closest, [_, later]) = (least_risky(tuning.fell_short.iter().rev(), tuning.target)?, directions(tuning));
    Some(format!(
        "{} No {later} value passes on fresh seeds either, and at best {}: widen the range, or raise --runs.",
        stepped_on(tuning)?,
        passes(closest),
    ))
}

/// What the pass rates say of the search as a whole: that it may be cut short, pointless or the wrong way round.
fn shape(tuning: &Tuning) -> Option<String> {
    let (trials, [earlier, later]) = (&tuning.trials, directions(tuning));
    let at_start = tuning.answer().zip(trials.first()).is_some_and(|(answer, first)| answer.labels == first.labels);
    let Some(pair) = tuning.reversal else {
        return at_start.then(|| format!("This is the end of the range, so a {earlier} value may do as well."));
    };
    let [good, worse] = <[usize; 2]>::from(pair).map(|index| passes(&trials[index]));
    Some(if at_start && trials.is_sorted_by_key(|trial| !trial.reaches(tuning.target)) {
        let other = if tuning.largest {
            "Leave out --largest to find the smallest"
        } else {
            "Add --largest to find the largest"
        };
        format!("Here {later} values do worse: {good}, but {worse}. {other} value that passes.")
    } else {
        format!(
            "The response is not monotonic: {good}, but {worse}. A {later} value is not always safer, and one \
             between those tried may do better; `asgsim sweep` shows the whole curve."
        )
    })
}
