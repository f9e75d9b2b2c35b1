//! A search: its answer, what that costs, and the values that were tried.

use asgsim_scenario::MetricKey;
use asgsim_study::{Point, Tuning};

use super::page::Page;
use super::{Terminal, estimates};
use crate::advice;
use crate::line::{BAD, FAINT, GOOD, Line, NAME, plain, styled};
use crate::picture::Nines;
use crate::words::expected::conditions;
use crate::words::tuning::{cheapest_trial, explanation, failing, key_to_trials, notes, sides, size, taken, verdict};
use crate::words::{Quantity, number};

const BAR: usize = 20;

impl Terminal {
    /// A search's answer, with its effect on the `chosen` metrics or, if none is chosen, on the usual ones.
    pub fn tuning(self, tuning: &Tuning, chosen: &[MetricKey]) -> String {
        let mut page = Page::new(self.width);
        page.table(0, [verdict(tuning)]);
        let lines = explanation(tuning).into_iter().chain(size(tuning).map(|size| styled(FAINT, size)));
        let lines = lines.chain(conditions(&tuning.about, &Vec::from_iter(&tuning.trials)));
        lines.for_each(|line| page.wrap(Line::default(), line));
        estimates::caveats(&mut page, &advice(tuning));
        let taken = taken(tuning);
        if let Some(best) = &taken {
            estimates::on_fresh_seeds(&mut page, &tuning.about, sides(tuning, best, chosen));
        }
        estimates::findings(&mut page, &notes(tuning, taken.as_ref()), 1);
        trials(&mut page, tuning);
        if let Some(point) = failing(tuning, taken.as_ref()) {
            estimates::replay(&mut page, point);
        }
        page.finish()
    }
}

fn trials(page: &mut Page, tuning: &Tuning) {
    if tuning.trials.is_empty() {
        return;
    }
    page.heading("Values tried", &format!("{}; {}", key_to_trials(tuning.about.seed, tuning.target), estimates::NINES));
    let nines = Nines::for_runs(tuning.about.runs);
    // Neighbours that pass equally often share a row.
    let row = |alike: &[Point]| {
        let (trial, mut label) = (&alike[0], alike[0].labels.concat());
        if let [_, .., last] = alike {
            label = format!("{label} to {}", last.labels.concat());
        }
        let mark = if trial.reaches(tuning.target) { styled(GOOD, "✓ ") } else { styled(BAD, "✗ ") };
        let (rate, failed) =
            (Quantity::PassRate, styled(FAINT, format!("{} failed", number(trial.runs - trial.passed))));
        let bar = estimates::bar(trial.pass_rate, |rate| nines.place(rate), BAR);
        let bounds = Quantity::across_runs(&[trial])
            .into_iter()
            .map(|it| plain(format!("{} ", it.name())).then(it.judged(trial)));
        [mark.and(NAME, label), rate.mean(trial), rate.interval(trial), failed]
            .into_iter()
            .chain(bounds)
            .chain([bar])
            .collect()
    };
    let is_alike = |one: &Point, next: &Point| one.passed == next.passed && one.across_runs == next.across_runs;
    let rows: Vec<_> = tuning.trials.chunk_by(is_alike).map(row).collect();
    estimates::columns(page, &rows, |column| matches!(column, 1 | 3));
    cheapest_trial(tuning).into_iter().for_each(|cheapest| page.wrap(plain("  "), cheapest.sentence));
}
