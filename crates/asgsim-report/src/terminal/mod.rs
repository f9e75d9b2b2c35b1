//! Views for a terminal.

mod bars;
mod check;
mod comparison;
mod departures;
mod estimates;
mod exploration;
mod optimum;
mod page;
mod picks;
mod replay;
mod results;
mod sweep;
mod timeline;
mod tuning;

use asgsim_engine::{Outcome, Picks};
use asgsim_kernel::Time;
use asgsim_scenario::Scenario;

use crate::Story;
use crate::line::{FAINT, Line, NAME, plain, styled};
use crate::words::notable::notable;
use crate::words::results::{incomplete, no_verdict, seed_caveat, verdict, which_group, which_run};
use crate::words::{replicas, unserved};
pub use exploration::{Replay, caveats};
use page::Page;

/// Renders views to fit a terminal.
///
/// Each is text with ANSI styles, to be printed through a stream that strips them where they are not wanted. It reads
/// the same without them, and holds no other control character than the newline.
#[derive(Clone, Copy, Debug)]
pub struct Terminal {
    width: usize,
    suggests_json: bool,
}

impl Default for Terminal {
    fn default() -> Self {
        Self::new(100)
    }
}

impl Terminal {
    /// How many picks [`picks`](Self::picks) shows rule by rule, and so needs explained.
    pub const PICKS_EXPLAINED: usize = 5;

    /// Views for a terminal of so many columns. They are never narrower than 40 or wider than 120.
    pub fn new(columns: usize) -> Self {
        Self { width: columns.clamp(40, 120), suggests_json: true }
    }

    /// The same views for a command that has no `--format json`, so that a run does not suggest it.
    #[must_use]
    pub fn without_json(self) -> Self {
        Self { suggests_json: false, ..self }
    }

    /// A run: its verdict, what happened, who left and how, and what was measured.
    pub fn run(self, scenario: &Scenario, story: &Story, outcome: &Outcome) -> String {
        if let Some(why) = incomplete(outcome) {
            return self.run_without_verdict(scenario, story, outcome, why);
        }
        let mut page = Page::new(self.width);
        page.table(0, [verdict(scenario, story, outcome)]);
        if let Some((sentence, command)) = seed_caveat(story, outcome) {
            page.with_command(styled(FAINT, sentence), command);
        }
        account(&mut page, scenario, story, outcome, self.suggests_json);
        results::expectations(&mut page, scenario, &outcome.metrics, &outcome.expectations, &outcome.unjudged);
        results::findings(&mut page, &outcome.findings);
        page.finish()
    }

    /// A run that was stopped `at` a time short of its duration. It has no verdict.
    pub fn interrupted_run(self, scenario: &Scenario, story: &Story, outcome: &Outcome, at: Time) -> String {
        self.run_without_verdict(scenario, story, outcome, no_verdict(at))
    }

    fn run_without_verdict(self, scenario: &Scenario, story: &Story, outcome: &Outcome, why: (Line, Line)) -> String {
        let mut page = Page::new(self.width);
        page.table(0, [why]);
        account(&mut page, scenario, story, outcome, self.suggests_json);
        results::findings(&mut page, &outcome.findings);
        page.finish()
    }

    /// Who goes next, and whom each rule spared.
    pub fn picks(self, scenario: &Scenario, picks: &Picks) -> String {
        let mut page = Page::new(self.width);
        picks::headline(&mut page, picks);
        setting(&mut page, scenario, [format!("seed {}", scenario.seed), picks::as_of(picks)]);
        picks::change(&mut page, picks);
        picks::reasons(&mut page, scenario, picks);
        page.finish()
    }

    /// Names, each with a line about it, and a hint below them.
    pub fn index<'a>(self, entries: impl IntoIterator<Item = (&'a str, &'a str)>, hint: &str) -> String {
        let mut page = Page::new(self.width);
        page.table(0, entries.into_iter().map(|(name, about)| (styled(NAME, name), plain(about))));
        page.blank();
        page.wrap(Line::default(), styled(FAINT, hint));
        page.finish()
    }
}

/// What happened in a run, and what was measured.
fn account(page: &mut Page, scenario: &Scenario, story: &Story, outcome: &Outcome, suggests_json: bool) {
    page.wrap(Line::default(), styled(FAINT, which_run(scenario)));
    scenario.traces().for_each(|trace| page.wrap(Line::default(), styled(FAINT, trace)));
    timeline::timeline(page, scenario, story);
    departures::departures(page, story.departures(), story.clock, scenario.words());
    results::sentences(page, "Cluster", replicas::summary(scenario, story, &outcome.metrics));
    results::losses(page, scenario, story.losses());
    results::sentences(page, "Work not done", unserved(scenario, story, &outcome.metrics));
    results::metrics(page, &notable(scenario, outcome), suggests_json);
}

/// One dimmed line on which group this is.
fn setting(page: &mut Page, scenario: &Scenario, more: impl IntoIterator<Item = String>) {
    page.wrap(Line::default(), styled(FAINT, which_group(scenario, more)));
}
