//! Caveats on a search's result, and what to do next.

use asgsim_kernel::Span;
use asgsim_study::{Point, Tuning, Verdict};

use super::tuning::{sought, value};
use super::{count, number, percent};

/// Each thing that the reader of a search's answer should know besides it, as a few sentences.
pub fn advice(tuning: &Tuning) -> Vec<String> {
    let target = percent(tuning.target);
    let ending = match (tuning.verdict, &tuning.confirmation) {
        (Verdict::TooFewRuns, _) => Some(format!(
            "{} cannot show a pass rate of {target}, even if all pass. That takes at least --runs {}, and more to \
             leave room for a failure.",
            count(tuning.about.runs, "run"),
            tuning.runs_needed,
        )),
        (Verdict::Interrupted, _) => Some("The search was interrupted, so it is partial and has no answer.".into()),
        (Verdict::Untested, _) => Some(
            "Either the whole range is ample, or the scenario never puts the key to the test: see with `asgsim run` \
             that its actions take effect, and that work is in flight when they do."
                .into(),
        ),
        (Verdict::NoValue, _) => no_value(tuning),
        (Verdict::Unconfirmed, Some(point)) if tuning.settable.is_none() => Some(unconfirmed(tuning, point)),
        _ => None,
    };
    [refused_call(tuning), above_limit(tuning), ending, shape(tuning)].into_iter().flatten().collect()
}

/// The words for a value before another in the search's order, and for one after it.
fn directions(tuning: &Tuning) -> [&'static str; 2] {
    if tuning.largest { ["larger", "smaller"] } else { ["smaller", "larger"] }
}

fn passes(point: &Point) -> String {
    format!("{} passes {} of {}", point.labels.concat(), number(point.passed), count(point.runs, "run"))
}

fn heartbeats(tuning: &Tuning, limit: Span) -> String {
    let key = tuning.about.keys.concat().replace(".heartbeat_timeout", ".handler.heartbeat_every");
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
    let found = match tuning.confirmation.as_ref().filter(|_| tuning.safer.is_some()) {
        Some(best) => format!("The search found {}, and fresh seeds confirm only {wait}", best.labels.concat()),
        None => format!("The search found {wait}"),
    };
    let found = format!("{found}, but {limit} is the most that the provider accepts.");
    let next = match &tuning.settable {
        None if tuning.verdict == Verdict::Interrupted => return Some(found),
        None => "Heartbeats were tried in its place, and fall short on the fresh seeds. They cannot hold an instance \
                 whose handler is dead, busy or has missed its notice."
            .into(),
        Some(settable) => {
            let how = match (settable.heartbeat_every, settable.gives_up_after) {
                (None, _) => "That suffices too",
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
        _ if closest.pass_rate.mean >= Some(tuning.target) => {
            "That is often enough, but too few runs to be sure of it: raise --runs.".into()
        }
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

fn unconfirmed(tuning: &Tuning, best: &Point) -> String {
    let (target, [_, later]) = (percent(tuning.target), directions(tuning));
    let found = if best.pass_rate.high < Some(tuning.target) {
        format!("which is clearly below {target}, so the search's seeds were lucky")
    } else {
        format!("which neither shows a rate of {target} nor rules it out, as is usual at the very edge")
    };
    let next = match tuning.safer {
        Some(_) => String::new(),
        None => format!(" No {later} value that was tried shows it either: widen the range, or raise --runs."),
    };
    let (label, passed, runs) = (best.labels.concat(), number(best.passed), count(best.runs, "run"));
    let first = format!("The {} value that sufficed in the search is {label}.", sought(tuning));
    format!("{first} On fresh seeds it passes {passed} of {runs}, {found}.{next}")
}

/// What the pass rates say of the search as a whole: that it may be cut short, pointless or the wrong way round.
fn shape(tuning: &Tuning) -> Option<String> {
    let (trials, [earlier, later]) = (&tuning.trials, directions(tuning));
    let at_start = tuning.answer().zip(trials.first()).is_some_and(|(answer, first)| answer.labels == first.labels);
    let Some(pair) = tuning.reversal else {
        let is_cut_short = at_start && tuning.verdict != Verdict::Untested;
        return is_cut_short.then(|| format!("This is the end of the range, so a {earlier} value may do as well."));
    };
    let [good, worse] = <[usize; 2]>::from(pair).map(|index| passes(&trials[index]));
    Some(if at_start && trials.is_sorted_by_key(|trial| !trial.reaches(tuning.target)) {
        let other = if tuning.largest {
            "Leave out --largest to find the smallest"
        } else {
            "Add --largest to find the largest"
        };
        format!("Here {later} values do worse: {good}, but {worse}. {other} that suffices.")
    } else {
        format!(
            "The response is not monotonic: {good}, but {worse}. A {later} value is not always safer, and one \
             between those tried may do better; `asgsim sweep` shows the whole curve."
        )
    })
}
