//! A search over several keys: its answer, what that saves, and what else came near.

use std::iter;

use asgsim_scenario::MetricKey;
use asgsim_study::Optimum;

use super::page::Page;
use super::{Terminal, estimates};
use crate::line::{FAINT, Line, styled};
use crate::words::expected::conditions;
use crate::words::notes::kinds;
use crate::words::optimum::{advice, contenders, explanation, of_note, sides, size, tried, verdict};

impl Terminal {
    /// The best combination, with its effect on the `chosen` metrics or, if none is chosen, on the usual ones.
    pub fn optimum(self, optimum: &Optimum, chosen: &[MetricKey]) -> String {
        let (mut page, about, noted) = (Page::new(self.width), &optimum.about, of_note(optimum));
        let (word, lines) = verdict(optimum);
        page.table(0, iter::once(word).chain(iter::repeat(Line::default())).zip(lines));
        let lines = explanation(optimum).into_iter().chain([styled(FAINT, size(optimum))]);
        lines.chain(conditions(about, noted.as_slice())).for_each(|line| page.wrap(Line::default(), line));
        estimates::caveats(&mut page, &advice(optimum));
        if let Some(sides) = sides(optimum, chosen) {
            estimates::on_fresh_seeds(&mut page, about, sides);
        }
        for (title, remark, rows) in contenders(optimum) {
            page.heading(&title, &remark);
            estimates::columns(&mut page, &rows, |column| (1..=3).contains(&column));
        }
        page.heading("Values tried", "");
        page.table(2, tried(optimum));
        estimates::findings(&mut page, &kinds(noted.as_slice()), 1);
        noted.into_iter().for_each(|point| estimates::replay(&mut page, point));
        page.finish()
    }
}
