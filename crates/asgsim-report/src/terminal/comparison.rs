//! A comparison: whether the change is safe, what it is, and what it does.

use asgsim_scenario::MetricKey;
use asgsim_study::Comparison;

use super::page::Page;
use super::{Terminal, estimates, results};
use crate::line::{FAINT, Line, PLAIN, STRONG, plain, styled};
use crate::words::comparison::{
    actions_and_conditions, caveats, changes, hazards, other_hazards, replay, sides, size, verdict,
};

impl Terminal {
    /// A change's effect on the pass rate, and on the `chosen` metrics or, if none is chosen, the usual ones.
    pub fn comparison(self, comparison: &Comparison, chosen: &[MetricKey]) -> String {
        let mut page = Page::new(self.width);
        page.table(0, [verdict(comparison)]);
        let lines = [styled(FAINT, size(comparison))].into_iter().chain(actions_and_conditions(comparison));
        lines.for_each(|line| page.wrap(Line::default(), line));
        estimates::caveats(&mut page, &caveats(comparison));

        let (changes, remark) = changes(comparison);
        page.heading("Changed", "");
        let row = |[key, before, after]: [String; 3]| (plain(key), plain(before).and(PLAIN, " → ").and(STRONG, after));
        page.table(2, changes.into_iter().map(row));
        remark.into_iter().for_each(|remark| page.wrap(plain("  "), plain(remark)));

        page.heading("Results", "mean per run");
        estimates::side_by_side(&mut page, sides(comparison, chosen));
        hazards(comparison).for_each(|(title, findings)| results::findings_under(&mut page, title, &findings));
        if let Some(line) = other_hazards(comparison) {
            page.blank();
            page.wrap(Line::default(), line);
        }
        if let Some((title, remark, command)) = replay(comparison) {
            page.heading(title, &remark);
            page.line(plain("  ").and(PLAIN, command));
        }
        page.finish()
    }
}
