//! A search for a counterexample: the story that goes wrong, or what was tried and what was not.

use std::fmt::Display;

use asgsim_engine::Outcome;
use asgsim_scenario::Scenario;
use asgsim_verify::explore::{Check, Counterexample, Coverage, Exploration, Recurrence, Unreached};

use super::page::Page;
use super::{Terminal, results, setting, timeline};
use crate::Story;
use crate::line::{BAD, FAINT, Line, NAME, STRONG, WARNING, plain, styled};
use crate::words::{clock, count, list, number};

/// A counterexample, run again from its file.
pub struct Replay<'a> {
    /// The scenario in that file.
    pub scenario: &'a Scenario,
    /// What happened.
    pub story: &'a Story,
    /// What came of it.
    pub outcome: &'a Outcome,
    /// The command that does the same.
    pub command: &'a str,
}

impl Terminal {
    /// What a search `found`: the actions that it added, what follows from them, and how to see it again.
    pub fn counterexample(self, exploration: &Exploration, found: &Counterexample, replay: &Replay<'_>) -> String {
        let mut page = Page::new(self.width);
        let check = &found.check;
        let text = match found.added.len() {
            0 if exploration.runs == 1 => format!("the scenario breaks {check} as it is, with nothing added"),
            0 => format!("seed {} breaks {check}, with no action added", found.seed),
            1 => format!("1 added action breaks {check}"),
            many => format!("{many} added actions break {check}"),
        };
        page.table(0, [(styled(BAD.bold(), "✗ Counterexample"), plain(text))]);
        let run = format!("found in run {}", number(exploration.runs));
        setting(&mut page, replay.scenario, [format!("seed {}", found.seed), run]);
        if let Some(recurrence) = exploration.recurrence.filter(|recurrence| recurrence.tried() > 0) {
            other_seeds(&mut page, found, recurrence);
        }
        if !found.added.is_empty() {
            page.heading(
                "Added",
                if exploration.interrupted { "interrupted, so fewer actions may be enough" } else { "" },
            );
            added(&mut page, found);
        }
        timeline::timeline(&mut page, replay.scenario, replay.story);
        let failed: Vec<_> =
            replay.outcome.expectations.iter().filter(|it| Check::broken_in(it).is_some()).cloned().collect();
        results::expectations(&mut page, replay.scenario, &replay.outcome.metrics, &failed, &[]);
        page.heading("Replay", "");
        page.line(plain(format!("  {}", replay.command)));
        page.finish()
    }

    /// A search that found nothing: what it tried, and what it never reached.
    pub fn no_counterexample(self, scenario: &Scenario, exploration: &Exploration, coverage: &Coverage) -> String {
        let mut page = Page::new(self.width);
        let runs = count(exploration.runs, "run");
        let sample = || format!("no counterexample in {runs}. That is a sample, not a proof.");
        let (lead, text) = if exploration.interrupted {
            (styled(WARNING.bold(), "! Partial"), sample())
        } else if coverage.actions.values().all(|times| *times == 0) {
            (styled(WARNING.bold(), "! Seeds only"), format!("no counterexample in {runs}, but no action was added"))
        } else {
            (styled(STRONG, "Searched"), sample())
        };
        page.table(0, [(lead, plain(text))]);
        setting(&mut page, scenario, [format!("seeds from {}", scenario.seed)]);
        for caveat in caveats(scenario, coverage) {
            page.blank();
            page.wrap(styled(WARNING, "! "), plain(caveat));
        }
        tried(&mut page, scenario, coverage);
        unreached(&mut page, &coverage.unreached(scenario));
        page.finish()
    }
}

fn added(page: &mut Page, found: &Counterexample) {
    let rows = found.added.iter().map(|action| {
        let keys = action.command.written_keys().join(", ");
        (styled(FAINT, clock(action.at)), styled(NAME, action.command.name()).then(plain(format!("  {keys}"))))
    });
    page.table(2, rows);
    let way_out = "If these cannot happen to your group, list the actions that can in [explore]: actions = [...]";
    page.wrap(Line::default().pad(2), styled(FAINT, way_out));
}

fn other_seeds(page: &mut Page, found: &Counterexample, recurrence: Recurrence) {
    let Recurrence { seeds, with_actions: with, without_actions: without, refused, unfinished, .. } = recurrence;
    let tried = count(recurrence.tried(), "other seed");
    let fates = [(refused, "an added action is refused or out of bounds"), (unfinished, "the run cannot be finished")];
    let unjudged = fates.iter().filter(|(seeds, _)| *seeds > 0);
    let mut text: Vec<_> = unjudged.map(|(seeds, fate)| format!("On {seeds} of {tried}, {fate}.")).collect();
    let judged = if text.is_empty() { tried } else { format!("the remaining {seeds}") };
    let alone = if found.added.is_empty() {
        String::new()
    } else {
        format!(", and on {without} of them without the added actions")
    };
    text.extend((seeds > 0).then(|| format!("It fails on {with} of {judged}{alone}.")));
    let is_luck = !found.added.is_empty() && recurrence.is_luck();
    let doubt =
        "So the added actions may only have changed this run's random draws. `asgsim sweep` measures such a risk.";
    text.extend(is_luck.then(|| doubt.into()));
    page.blank();
    page.wrap(if is_luck { styled(WARNING, "! ") } else { Line::default() }, plain(text.join(" ")));
}

/// Reasons to trust a clean search less than its size suggests.
pub fn caveats(scenario: &Scenario, coverage: &Coverage) -> Vec<String> {
    let unjudged = scenario.expect.is_empty().then(|| {
        "There is no [expect], so only asgsim's own invariants were checked. Add one to test the group.".into()
    });
    let across_runs = scenario.expect.iter().filter(|it| it.across_runs).map(|bound| {
        format!("{} is bounded across runs, so the search did not judge it. `asgsim sweep` does.", bound.metric)
    });
    let needs = coverage.unreached(scenario).needs.into_iter();
    let unsuited = needs.map(|(name, need)| format!("{name} was never added: it needs {need}."));
    let unfinished = coverage.first_unfinished.as_ref().map(|(seed, error)| {
        let runs = count(coverage.unfinished, "attempt");
        format!("{runs} could not be run to the end, and went unjudged. With seed {seed}: {error}.")
    });
    unjudged.into_iter().chain(across_runs).chain(unsuited).chain(unfinished).collect()
}

fn tried(page: &mut Page, scenario: &Scenario, coverage: &Coverage) {
    let added: Vec<_> = coverage.actions.iter().filter(|(_, times)| **times > 0).collect();
    let Some(width) = added.iter().map(|(_, times)| number(times).len()).max() else { return };
    let mut remark = format!("up to {} a run", count(scenario.explore.max_actions, "action"));
    if coverage.refused > 0 {
        remark += &format!("; {} more left out as refused or out of bounds", number(coverage.refused));
    }
    page.heading("Tried", &remark);
    page.table(2, added.iter().map(|(name, times)| (plain(number(times)).align_right(width), styled(NAME, name))));
}

fn unreached(page: &mut Page, unreached: &Unreached) {
    let mut rows = vec![row("states", &unreached.states), row("causes", &unreached.causes)];
    for endings in &unreached.hooks {
        rows.push(row(format!("{} ended by", endings.hook), &endings.by));
        rows.push(row(format!("{} ended in", endings.hook), &endings.results));
    }
    rows.push(row("no chance to add", &unreached.actions));
    rows.push(row("not in explore.actions", &unreached.excluded_actions));
    if rows.iter().any(Option::is_some) {
        page.heading("Never reached", "the search did not test these");
    }
    page.table(2, rows.into_iter().flatten());
}

fn row(label: impl Display, items: &[impl Display]) -> Option<(Line, Line)> {
    (!items.is_empty()).then(|| (styled(FAINT, label), plain(list(items, items.len()))))
}
