//! A bar for each leaving instance, on one time axis.

use anstyle::{AnsiColor, Style};
use asgsim_kernel::{Span, Time};

use super::page::Page;
use crate::line::{BAD, FAINT, Line, NAME, PLAIN, plain, styled, widest};
use crate::story::{Departure, Departures, Stage};
use crate::words::{Clock, length, phrases};

/// Bars stand at their times in the run only if the longest then fills this share of the axis.
const LEAST_SHARE: u64 = 4;
/// Where names leave less room than this, each bar goes below its name.
const FEWEST_CELLS: usize = 20;

/// Maps times to the cells of a bar.
struct Axis {
    /// The time of the first cell or, if there is none, each bar starts at its own beginning.
    origin: Option<Time>,
    span: Span,
    cells: usize,
}

impl Axis {
    fn cell(&self, departure: &Departure, t: Time) -> usize {
        let offset = t - self.origin.unwrap_or(departure.began);
        (offset.as_secs_f64() / self.span.as_secs_f64() * self.cells as f64).round() as usize
    }

    fn ruler(&self, clock: Clock) -> Line {
        let (left, right) = match self.origin {
            Some(origin) => (clock.show(origin), clock.show(origin + self.span)),
            None => ("0s".into(), format!("+{}", length(self.span))),
        };
        let between = "─".repeat(self.cells.saturating_sub(left.len() + right.len() + 2));
        styled(FAINT, format!("{left} {between} {right}"))
    }

    /// Every stage gets at least one cell, however short it is.
    fn bar(&self, departure: &Departure) -> Line {
        let stretches = &departure.stretches;
        let mut at = self.cell(departure, departure.began).min(self.cells - stretches.len().max(1));
        let mut bar = Line::default().pad(at);
        for (stretch, to_come) in stretches.iter().zip((0..stretches.len()).rev()) {
            let end = self.cell(departure, stretch.to).clamp(at + 1, self.cells - to_come);
            let (style, glyph) = look(stretch.stage);
            bar = bar.and(style, glyph.to_string().repeat(end - at));
            at = end;
        }
        if stretches.is_empty() { bar.and(FAINT, '▏') } else { bar }
    }
}

/// The glyphs differ, so colour is not needed.
fn look(stage: Stage) -> (Style, char) {
    match stage {
        Stage::Deregistering => (AnsiColor::Cyan.on_default(), '░'),
        Stage::Waiting => (AnsiColor::Blue.on_default(), '▒'),
        Stage::ShuttingDown | Stage::Undivided => (AnsiColor::Magenta.on_default(), '█'),
    }
}

pub fn bars(page: &mut Page, departures: &Departures, clock: Clock) {
    let sample = departures.sample();
    let (Some(first), Some(slowest)) = (sample.first(), departures.slowest()) else { return };
    if slowest.length().is_zero() {
        return;
    }
    let window = sample.iter().map(|departure| departure.ended - first.began).max().unwrap_or_default();
    let origin = (slowest.length() * LEAST_SHARE >= window).then_some(first.began);

    let label = |departure: &&Departure| {
        let began = if origin.is_some() { String::new() } else { format!(" from {}", clock.show(departure.began)) };
        plain("  ").and(NAME, &departure.instance).and(FAINT, began).and(PLAIN, "  ")
    };
    let labels: Vec<_> = sample.iter().map(label).collect();
    let lengths: Vec<_> = sample.iter().map(|departure| plain(length(departure.length()))).collect();
    let (length_width, any_timeout) = (widest(&lengths) + 2, sample.iter().any(|departure| departure.timed_out()));
    let room = page.width - length_width - if any_timeout { 2 } else { 0 };
    let beside = widest(&labels) + FEWEST_CELLS <= room;
    let indent = if beside { widest(&labels) } else { 2 };
    let axis = Axis { origin, span: if origin.is_some() { window } else { slowest.length() }, cells: room - indent };

    page.line(Line::default().pad(indent).then(axis.ruler(clock)));
    for ((departure, mut label), length) in sample.iter().zip(labels).zip(lengths) {
        if !beside {
            page.line(std::mem::take(&mut label));
        }
        let row = label.pad(indent).then(axis.bar(departure).pad(axis.cells)).then(length.align_right(length_width));
        page.line(row.and(BAD, if departure.timed_out() { " ✗" } else { "" }));
    }
    let key = departures.stages.keys().map(|stage| (look(*stage), phrases::stage(*stage)));
    let key = key.chain(any_timeout.then_some(((BAD, '✗'), "a hook timed out")));
    let legend = key.fold(Line::default(), |line, ((style, glyph), meaning)| {
        line.and(style, glyph).and(FAINT, format!(" {meaning}   "))
    });
    page.wrap(Line::default().pad(indent), legend);
}
