//! A search: its answer, what that costs, and the values that were tried.

use asgsim_scenario::MetricKey;
use asgsim_study::{Point, Tuning};

use super::page::Page;
use super::{Terminal, estimates};
use crate::advice;
use crate::line::{BAD, FAINT, GOOD, Line, NAME, WARNING, plain, styled};
use crate::picture::Nines;
use crate::words::expected::conditions;
use crate::words::tuning::{cheapest_trial, explanation, failing, key_to_trials, notes, size, taken, today, verdict};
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
        for advice in advice(tuning) {
            page.blank();
            page.message(styled(WARNING, "! "), &advice);
        }
        let taken = taken(tuning);
        if let Some(best) = &taken {
            effect(&mut page, tuning, best, chosen);
        }
        estimates::findings(&mut page, &notes(tuning, taken.as_ref()), 1);
        trials(&mut page, tuning);
        if let Some(point) = failing(tuning, taken.as_ref()) {
            estimates::replay(&mut page, point);
        }
        page.finish()
    }
}

/// The value to take beside today's, on the fresh seeds.
fn effect(page: &mut Page, tuning: &Tuning, best: &Point, chosen: &[MetricKey]) {
    let fresh = format!("the mean of a run, on fresh seeds from {}", tuning.about.seed.wrapping_add(tuning.about.runs));
    page.heading(if tuning.today.is_some() { "Against today" } else { "Results" }, &fresh);
    let points: Vec<_> = tuning.today.iter().chain([best]).collect();
    let mut heading = vec![Line::default()];
    heading.extend(tuning.today.iter().map(|point| styled(NAME, today(point))));
    heading.push(styled(NAME, best.labels.concat()));
    heading.extend(tuning.today.iter().map(|_| styled(NAME, "change")));
    let row = |quantity: Quantity<'_>| {
        let means = points.iter().map(|point| quantity.mean(point));
        let rest =
            if tuning.today.is_some() { quantity.difference(best) } else { [Line::default(), quantity.interval(best)] };
        [plain(quantity.name())].into_iter().chain(means).chain(rest).collect()
    };
    let shown = Quantity::shown(&tuning.about, &points, chosen);
    let rows: Vec<_> = [heading].into_iter().chain(shown.iter().copied().map(row)).collect();
    estimates::columns(page, &rows, |column| (1..=points.len() + 1).contains(&column));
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
        vec![mark.and(NAME, label), rate.mean(trial), rate.interval(trial), failed, bar]
    };
    let rows: Vec<_> = tuning.trials.chunk_by(|one, next| one.passed == next.passed).map(row).collect();
    estimates::columns(page, &rows, |column| matches!(column, 1 | 3));
    cheapest_trial(tuning).into_iter().for_each(|cheapest| page.wrap(plain("  "), cheapest.sentence));
}
