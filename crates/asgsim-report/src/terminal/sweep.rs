//! A sweep: a table for each metric, with a row for each point.

use asgsim_scenario::MetricKey;
use asgsim_study::{Point, Sweep};

use super::page::Page;
use super::{Terminal, estimates};
use crate::line::{FAINT, Line, NAME, WARNING, plain, styled, widest};
use crate::picture::Nines;
use crate::words::cheapest::cheapest;
use crate::words::expected::conditions;
use crate::words::notes::kinds;
use crate::words::sweep::{rarest_failure, settings, size, skipped, subject, verdicts};
use crate::words::{Quantity, gate, number};

/// The most points in a table.
const LISTED: usize = 60;
/// Points whose values are wider than this are numbered, and spelled out once.
const WIDEST_LABEL: usize = 28;
const BAR: usize = 12;

impl Terminal {
    /// A sweep's pass rates and the `chosen` metrics or, if none is chosen, the usual ones.
    pub fn sweep(self, sweep: &Sweep, chosen: &[MetricKey]) -> String {
        let mut page = Page::new(self.width);
        let (about, all) = (&sweep.about, Vec::from_iter(&sweep.points));
        verdicts(sweep).into_iter().for_each(|verdict| page.table(0, [verdict]));
        cheapest(about, &all, gate::passing(sweep), settings)
            .into_iter()
            .for_each(|it| page.wrap(Line::default(), it.sentence));
        page.table(0, [subject(sweep)]);
        page.wrap(Line::default(), styled(FAINT, size(sweep)));
        let lines = conditions(about, &all).into_iter().chain(gate::explanation(sweep));
        let lines = lines.chain(skipped(&sweep.skipped).map(|text| styled(WARNING, text)));
        lines.for_each(|line| page.wrap(Line::default(), line));
        let points = &all[..all.len().min(LISTED)];
        let labels = labels(&mut page, points);
        for quantity in Quantity::shown(about, points, chosen) {
            table(&mut page, quantity, points, &labels, Nines::for_runs(about.runs));
        }
        if sweep.points.len() > LISTED {
            page.blank();
            let more =
                format!("These are the first {LISTED} points; --format csv lists all {}.", number(sweep.points.len()));
            page.wrap(Line::default(), styled(WARNING, more));
        }
        estimates::findings(&mut page, &kinds(&all), all.len());
        if let Some(point) = rarest_failure(sweep) {
            estimates::replay(&mut page, point);
        }
        page.finish()
    }
}

fn labels(page: &mut Page, points: &[&Point]) -> Vec<Line> {
    let values: Vec<Vec<_>> =
        points.iter().map(|it| it.labels.iter().map(|label| styled(NAME, label)).collect()).collect();
    let widths: Vec<_> = (0..values[0].len()).map(|key| widest(values.iter().map(|row| &row[key]))).collect();
    if widths.iter().map(|width| width + 2).sum::<usize>() > WIDEST_LABEL {
        let numbers: Vec<_> = (1..=points.len()).map(|n| styled(NAME, format!("#{n}"))).collect();
        page.heading("Points", "");
        page.table(2, numbers.iter().cloned().zip(points.iter().map(|point| plain(point.labels.join(" × ")))));
        return numbers;
    }
    let padded =
        |row: Vec<Line>| row.into_iter().zip(&widths).map(|(cell, width)| cell.pad(*width)).collect::<Vec<_>>();
    let joined = |row: Vec<Line>| row.into_iter().reduce(|line, cell| line.then(plain("  ")).then(cell));
    values.into_iter().map(|row| joined(padded(row)).unwrap_or_default()).collect()
}

fn table(page: &mut Page, quantity: Quantity<'_>, points: &[&Point], labels: &[Line], nines: Nines) {
    let highest =
        points.iter().map(|point| quantity.at(point)).filter_map(|it| it.high.or(it.mean)).fold(0.0, f64::max);
    let is_rate = matches!(quantity, Quantity::PassRate);
    let share = |value: f64| if is_rate { nines.place(value) } else { value / highest };
    let row = |(point, label): (&&Point, &Line)| {
        let [difference, interval] = quantity.difference(point);
        let bar = estimates::bar(quantity.at(point), share, if points.len() > 1 { BAR } else { 0 });
        vec![label.clone(), quantity.judged(point), quantity.interval(point), difference, interval, bar]
    };
    let remark = match points.len() {
        1 => String::new(),
        _ if quantity.is_across_runs() => "✓ where the whole confidence interval is within the bound".into(),
        _ if is_rate => format!("and its difference from the first point; {}", estimates::NINES),
        _ => "and its difference from the first point".into(),
    };
    page.heading(&quantity.name(), &remark);
    estimates::columns(page, &points.iter().zip(labels).map(row).collect::<Vec<_>>(), |column| matches!(column, 1 | 3));
}
