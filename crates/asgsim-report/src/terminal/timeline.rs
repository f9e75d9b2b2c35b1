//! What happened, in a column beside when it did.

use asgsim_scenario::Scenario;

use super::page::Page;
use crate::line::{FAINT, Line, plain, styled, widest};
use crate::story::Story;
use crate::words::happenings;

pub fn timeline(page: &mut Page, scenario: &Scenario, story: &Story) {
    let (timeline, clock) = (story.timeline(), story.clock);
    page.heading("Timeline", happenings::grouping(timeline));
    let entries = timeline.entries();
    let mut times: Vec<_> = entries.iter().map(|entry| styled(FAINT, clock.show(entry.first))).collect();
    for index in (1..times.len()).rev() {
        if times[index] == times[index - 1] {
            times[index] = Line::default();
        }
    }
    let width = widest(&times);
    let rows = times.into_iter().zip(&entries);
    page.table(2, rows.map(|(time, entry)| (time.align_right(width), happenings::in_full(entry, scenario, clock))));
    if let Some(more) = happenings::omission(timeline) {
        page.wrap(plain("  "), styled(FAINT, more));
    }
}
