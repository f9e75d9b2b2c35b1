//! Whether a change is safe, and the reasons.

use asgsim_scenario::{Finding, Metric, MetricKey};
use asgsim_study::{AcrossRuns, Comparison, Point, Safety};
use indexmap::IndexSet;

use super::advice::too_few_runs;
use super::expected::{conditions, unmet_bound};
use super::side_by_side::SideBySide;
use super::{Quantity, count, list, number, percent};
use crate::line::{BAD, FAINT, GOOD, Line, WARNING, plain, styled};

/// How many actions are named, how many changes are listed, and how many characters of a value are shown.
const ACTIONS_NAMED: usize = 4;
const CHANGES_LISTED: usize = 40;
const VALUE_SHOWN: usize = 80;

/// The answer in a word or two, and the rest of its sentence.
#[deny(clippy::wildcard_enum_match_arm)]
pub fn verdict(comparison: &Comparison) -> (Line, Line) {
    let Comparison { before, after, target, .. } = comparison;
    let (rate, needed) = (|side: &Point| Quantity::PassRate.mean(side).to_plain(), percent(*target));
    let passes = format!("the new settings pass {} of {}", number(after.passed), count(after.runs, "run"));
    let unmet = deciding_bound(comparison).and_then(|bound| unmet_bound(after, bound));
    let unmet = unmet.map(|unmet| format!("with the new settings, {unmet}"));
    let (style, word, reason) = match comparison.verdict {
        Safety::Safe => {
            let change = after.difference.as_ref().map(|it| it.pass_rate).filter(|it| it.differs_from_zero());
            let against = match change.and_then(|change| change.mean) {
                Some(change) if change < 0.0 => format!(", though the old ones pass more often, with {}", rate(before)),
                Some(_) => format!("; the old ones pass {}", rate(before)),
                None => String::new(),
            };
            (GOOD, "✓ Safe", format!("{passes}, which shows a pass rate of {needed}{against}"))
        }
        Safety::Worse => {
            let falls =
                format!("the pass rate falls from {} to {}, and the target is {needed}", rate(before), rate(after));
            (BAD, "✗ Worse", unmet.unwrap_or(falls))
        }
        Safety::Unsafe => {
            let misses = format!("the new settings pass {} of runs, and the target is {needed}", rate(after));
            (
                BAD,
                "✗ Not safe",
                format!("{}; under the same actions, the old ones are not shown to do better", unmet.unwrap_or(misses)),
            )
        }
        Safety::NotEnoughRuns => {
            let unshown = format!("{passes}, which neither shows a pass rate of {needed} nor rules it out");
            (WARNING, "? Not enough runs to tell", unmet.unwrap_or(unshown))
        }
        Safety::Untested => (WARNING, "? Untested", format!("{passes}, but those runs do not test part of the change")),
        Safety::Interrupted => (
            WARNING,
            "! Partial",
            format!("interrupted after {} of each side, so there is no verdict", count(after.runs, "run")),
        ),
        _ => unreachable!("this verdict is not handled"),
    };
    (styled(style.bold(), word), plain(reason))
}

fn deciding_bound(Comparison { after, unmet_bound, .. }: &Comparison) -> Option<&AcrossRuns> {
    after.across_runs.iter().find(|bound| Some(&bound.expectation.metric) == unmet_bound.as_ref())
}

/// The verdict and its caveats as plain text, for an output that people do not read.
pub fn summary(comparison: &Comparison) -> Vec<String> {
    let (word, reason) = verdict(comparison);
    [format!("{}: {}", word.to_plain(), reason.to_plain())].into_iter().chain(caveats(comparison)).collect()
}

pub fn size(Comparison { about, after, .. }: &Comparison) -> String {
    let runs = count(after.runs, "run");
    format!("{} · {runs} of each side, on the same seeds from {} · means with 95% intervals", about.group, about.seed)
}

/// What the sides are put through, and what they are judged by.
pub fn actions_and_conditions(comparison: &Comparison) -> impl Iterator<Item = Line> {
    let Comparison { about, actions, after, .. } = comparison;
    let named = actions.iter().take(ACTIONS_NAMED).map(|it| format!("{} at {}", it.command, it.at));
    let sample = if actions.iter().any(|it| it.sample) { ", which the import added as a sample" } else { "" };
    let runs = (!actions.is_empty()).then(|| plain(format!("Each run has {}{sample}.", list(named, actions.len()))));
    runs.into_iter().chain(conditions(about, &[after]))
}

/// What the reader should know besides the verdict.
pub fn caveats(comparison: &Comparison) -> Vec<String> {
    let Comparison { verdict, after, about, target, runs_needed, changed, notes, .. } = comparison;
    let more_runs = (*verdict == Safety::NotEnoughRuns).then(|| match about.runs < *runs_needed {
        true => too_few_runs(about.runs, *target, *runs_needed),
        false if deciding_bound(comparison).is_some_and(AcrossRuns::cannot_be_shown) => {
            "To allow none at all, bound each run: leave out `across_runs`.".into()
        }
        false => "The result is too close to its limit for so few runs. Raise --runs, or leave a wider margin.".into(),
    });
    let differences = || after.difference.iter().flat_map(|it| it.metrics.values().chain([&it.pass_rate]));
    let no_run_differed =
        *verdict == Safety::Safe && !changed.is_empty() && differences().all(|it| it.all_zero || it.runs == 0);
    let alike = no_run_differed.then(|| {
        "No run differed between the sides, so these runs do not test the change. Add actions or work that the change \
         affects."
            .into()
    });
    let undrained = (after.metrics[&Metric::Terminated].mean == Some(0.0) && !no_run_differed)
        .then(|| "No instance left in any run of the new side, so these runs say nothing of its drains.".into());
    let doubts = [more_runs, alike, undrained].into_iter().flatten();
    comparison.untested.iter().cloned().chain(doubts).chain(notes.iter().cloned()).collect()
}

/// The key and both values of each changed setting, and a remark if those are not all or there are none.
pub fn changes(Comparison { changed, .. }: &Comparison) -> (Vec<[String; 3]>, Option<String>) {
    let shown = |written: &Option<toml::Value>, read: &serde_json::Value| {
        let text = match written {
            Some(toml::Value::String(text)) => text.clone(),
            Some(value) => value.to_string(),
            None if read.is_null() => "(not set)".into(),
            None => read.to_string(),
        };
        text.char_indices().nth(VALUE_SHOWN).map_or_else(|| text.clone(), |(end, _)| format!("{}…", &text[..end]))
    };
    let rows = changed.iter().take(CHANGES_LISTED);
    let rows = rows.map(|it| [it.key.clone(), shown(&it.written[0], &it.before), shown(&it.written[1], &it.after)]);
    let remark = match changed.len() {
        0 => Some("No setting differs between the scenarios that were run.".into()),
        all if all > CHANGES_LISTED => {
            Some(format!("These are the first {CHANGES_LISTED}; --format json lists all {}.", number(all)))
        }
        _ => None,
    };
    (rows.collect(), remark)
}

pub fn sides<'a>(comparison: &'a Comparison, chosen: &'a [MetricKey]) -> SideBySide<'a> {
    let Comparison { about, before, after, .. } = comparison;
    SideBySide::new(about, Some(("before".into(), before)), ("after".into(), after), chosen)
}

/// The hazards that are new and those that are gone, each under a title, if there are any. One that is gone needs no fix.
pub fn hazards(Comparison { hazards, .. }: &Comparison) -> impl Iterator<Item = (&'static str, Vec<Finding>)> {
    let gone =
        hazards.gone.iter().map(|finding| Finding::new(finding.code, finding.text().problem.to_owned())).collect();
    [("New hazards", hazards.new.clone()), ("Hazards gone", gone)].into_iter().filter(|(_, it)| !it.is_empty())
}

/// That no hazard is new, if none is, and which ones both sides have.
pub fn other_hazards(Comparison { hazards, verdict, .. }: &Comparison) -> Option<Line> {
    let codes: IndexSet<_> = hazards.kept.iter().map(|finding| finding.code).collect();
    let kept = (!codes.is_empty())
        .then(|| format!("Both sides have {}, which `asgsim check` explains.", list(&codes, codes.len())));
    let none_new =
        (hazards.new.is_empty() && *verdict != Safety::Interrupted).then(|| "The change adds no hazard.".to_owned());
    none_new.into_iter().chain(kept).reduce(|first, second| format!("{first} {second}")).map(|text| styled(FAINT, text))
}

/// A title, a remark and the command that replays a run which only the new side fails or, with none, which both do.
pub fn replay(comparison: &Comparison) -> Option<(&'static str, String, &str)> {
    let Comparison { regression, after, only_after_fails, only_before_fails, .. } = comparison;
    let Some(regression) = regression else {
        return Some(("Replay a run that both sides fail", String::new(), &after.first_failure.as_ref()?.command));
    };
    let remark = format!(
        "{} only after the change, and {} only before it",
        count(*only_after_fails, "failure"),
        number(*only_before_fails)
    );
    Some(("Replay a run that only the new side fails", remark, &regression.command))
}
