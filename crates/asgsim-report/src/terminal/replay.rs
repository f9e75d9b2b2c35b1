//! A real history: what happened, why each instance went, and how the model fits.

use asgsim_replay::{Finding, Replay};
use asgsim_scenario::InstanceId;

use super::page::Page;
use super::{Terminal, departures, results, timeline};
use crate::Story;
use crate::line::{FAINT, Line, WARNING, plain, styled, widest};
use crate::words::replay::{self as words, LATENCY_COLUMNS};
use crate::words::{Clock, count};

impl Terminal {
    /// A real history or, if the replay asks for one instance, that one's part in it.
    pub fn replay(self, replay: &Replay<'_>, story: &Story) -> String {
        let mut page = Page::new(self.width);
        match replay.instance {
            Some(id) => one_instance(&mut page, replay, id, story.clock),
            None => whole_group(&mut page, replay, story),
        }
        if !replay.assumptions.is_empty() {
            page.heading("Assumed", "");
        }
        replay.assumptions.iter().for_each(|text| page.wrap(styled(FAINT, "  - "), styled(FAINT, text)));
        page.finish()
    }
}

fn whole_group(page: &mut Page, replay: &Replay<'_>, story: &Story) {
    page.table(0, [words::headline(replay)]);
    page.wrap(Line::default(), styled(FAINT, words::which_history(replay)));
    timeline::timeline(page, &replay.settings.scenario, story);
    departures::departures(page, story.departures(), story.clock, replay.settings.scenario.words());
    if !replay.picks.is_empty() {
        let is_all = words::picks_in_full(replay).len() == replay.picks.len();
        let hint = if is_all { "" } else { "; --instance ID explains any of them" };
        page.heading("Scale-ins", &format!("{}{hint}", count(replay.picks.len(), "instance")));
        page.table(2, words::fits(&replay.picks));
    }
    picks(page, replay, story.clock);
    latencies(page, replay);
    findings(page, replay.findings.iter());
}

fn one_instance(page: &mut Page, replay: &Replay<'_>, id: &InstanceId, clock: Clock) {
    page.wrap(Line::default(), words::instance_headline(replay, id));
    page.wrap(Line::default(), styled(FAINT, words::which_history(replay)));
    let rows = words::instance_rows(replay, id, clock);
    if !rows.is_empty() {
        page.heading("What AWS recorded", "");
        page.table(2, rows);
    }
    if replay.picks_asked_for().next().is_some() {
        page.heading("Why this instance", "");
    }
    picks(page, replay, clock);
    findings(page, replay.findings.iter().filter(|finding| finding.instances.contains(id)));
}

fn picks(page: &mut Page, replay: &Replay<'_>, clock: Clock) {
    for pick in words::picks_in_full(replay) {
        if replay.instance.is_none() {
            page.blank();
        }
        page.wrap(plain("  "), words::pick_title(replay, pick, clock));
        page.table(4, words::pick_rows(pick));
    }
}

fn latencies(page: &mut Page, replay: &Replay<'_>) {
    let measured = words::latencies(replay);
    if measured.is_empty() {
        return;
    }
    page.heading("Latencies", "compared with the model's range for this group's settings");
    let rows: Vec<_> = [LATENCY_COLUMNS.map(|title| styled(FAINT, title))].into_iter().chain(measured).collect();
    let width = |column: usize| widest(rows.iter().map(|row| &row[column]));
    let widths = [0, 1, 2, 3].map(width);
    for [title, n, median, range, model] in rows {
        let figures = n.align_right(widths[1] + 2).then(median.align_right(widths[2] + 2));
        let lead =
            plain("  ").then(title.pad(widths[0])).then(figures).then(plain("   ")).then(range.pad(widths[3] + 3));
        page.wrap(lead, model);
    }
}

fn findings<'a>(page: &mut Page, findings: impl Iterator<Item = &'a Finding>) {
    let findings: Vec<_> = findings.collect();
    if !findings.is_empty() {
        page.heading("Findings", "");
    }
    for alike in findings.chunk_by(|a, b| a.code == b.code) {
        page.line(styled(WARNING, format!("  ! {}", alike[0].code.as_str())));
        alike.iter().for_each(|finding| results::finding_message(page, finding.text()));
    }
}
