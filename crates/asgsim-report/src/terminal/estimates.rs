//! Estimates in columns, as sweeps and searches show them.

use asgsim_study::{About, Estimate, Point};

use super::page::Page;
use super::results::finding_message;
use crate::line::{FAINT, Line, NAME, PLAIN, WARNING, plain, styled, widest};
use crate::words::notes::{Kind, place};
use crate::words::side_by_side::SideBySide;

const GUTTER: usize = 3;

/// How to read the bars of pass rates.
pub const NINES: &str = "scale expanded near 100%";

/// Writes rows in columns. Those in `right` are aligned right, and the last ones are left out where they do not fit.
pub fn columns(page: &mut Page, rows: &[Vec<Line>], right: impl Fn(usize) -> bool) {
    let count = rows.iter().map(Vec::len).max().unwrap_or(0);
    let mut widths: Vec<_> = (0..count).map(|column| widest(rows.iter().filter_map(|row| row.get(column)))).collect();
    while widths.len() > 3 && 2 + widths.iter().map(|width| width + GUTTER).sum::<usize>() > page.width + GUTTER {
        widths.pop();
    }
    for row in rows {
        let cells = row.iter().cloned().zip(&widths).enumerate().filter(|(_, (_, width))| **width > 0);
        page.line(cells.fold(plain("  "), |line, (column, (cell, &width))| {
            line.then(if right(column) { cell.align_right(width) } else { cell }.pad(width + GUTTER))
        }));
    }
}

pub fn side_by_side(page: &mut Page, sides: SideBySide<'_>) {
    let figures = sides.figures();
    columns(page, &sides.rows(), |column| figures.contains(&column));
}

/// A search's answer beside today's values.
pub fn on_fresh_seeds(page: &mut Page, about: &About, sides: SideBySide<'_>) {
    let fresh = format!("mean per run, on fresh seeds from {}", about.seed.wrapping_add(about.runs));
    page.heading(if sides.old.is_some() { "Against today" } else { "Results" }, &fresh);
    side_by_side(page, sides);
}

/// Each caveat after a blank line.
pub fn caveats(page: &mut Page, caveats: &[String]) {
    for caveat in caveats {
        page.blank();
        page.message(styled(WARNING, "! "), caveat);
    }
}

/// A bar of `width` cells: solid up to the lower bound, and shaded across the interval. A value's `share` of the width
/// is from 0 to 1.
pub fn bar(estimate: Estimate, share: impl Fn(f64) -> f64, width: usize) -> Line {
    let cells = |value: Option<f64>| (share(value.or(estimate.mean).unwrap_or(0.0)) * width as f64).round() as usize;
    let (solid, shaded) = (cells(estimate.low).min(width), cells(estimate.high).min(width));
    styled(NAME, "█".repeat(solid) + &"░".repeat(shaded.saturating_sub(solid)))
}

/// The command that replays a point's first failing run, on one line so that it can be copied.
pub fn replay(page: &mut Page, point: &Point) {
    if let Some(failure) = &point.first_failure {
        let at = if point.labels.is_empty() { String::new() } else { format!("at {}", point.labels.join(", ")) };
        page.heading("Replay a failing run", &at);
        page.line(plain("  ").and(PLAIN, &failure.command));
    }
}

/// Each finding under its code, with the points at which it has those figures, in a study of `total` points.
pub fn findings(page: &mut Page, kinds: &[Kind<'_>], total: usize) {
    if !kinds.is_empty() {
        page.heading("Findings", "");
    }
    for kind in kinds {
        let (shown, others) = kind.shown_and_others();
        for wording in shown.chunks(1) {
            page.wrap(styled(WARNING, format!("  ! {}  ", kind.code)), styled(FAINT, place(wording, total)));
            wording[0].messages.iter().for_each(|message| finding_message(page, *message));
        }
        if !others.is_empty() {
            let more = format!("{}, with different numbers; --format json lists each", place(others, total));
            page.wrap(styled(WARNING, format!("  ! {}  ", kind.code)), styled(FAINT, more));
        }
    }
}
