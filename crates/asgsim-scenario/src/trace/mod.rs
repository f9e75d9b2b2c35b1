//! The files behind a workload's `trace` and `arrivals`.
//!
//! CSV and CloudWatch's JSON both become a [`Series`] of text. Its times and counts are then read a column at a time,
//! since one cell often cannot say how it is meant. What the whole column cannot settle is an error, never a guess.

mod calendar;
mod cloudwatch;
mod columns;
mod dates;
mod digits;
mod files;
mod grid;
mod names;
mod numbers;
mod periods;
mod quantity;
mod summary;
mod times;

use std::fmt::Display;
use std::sync::Arc;

pub(crate) use files::Files;

use crate::{Counts, DateOrder, DecimalMark, Source, Span};

/// What a scenario says about how to read a file.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ReadOptions {
    pub row_kind: RowKind,
    pub column: Option<String>,
    /// Whether the scenario has picked a column and given its scale, and so has said what the values mean.
    pub takes_values_as_counts: bool,
    pub time_column: Option<String>,
    pub period: Option<Span>,
    pub date_order: Option<DateOrder>,
    pub decimal_mark: Option<DecimalMark>,
}

/// What a row stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum RowKind {
    Arrival,
    #[default]
    Period,
}

/// The traffic in a file, and where in the file it was found.
#[derive(Clone, Debug)]
pub(crate) struct Trace {
    pub source: Source,
    column: String,
    rate_unit: Option<Span>,
}

impl Trace {
    fn scaled(&self, scale: f64) -> Result<Self, TraceError> {
        let Source::Counts(trace) = &self.source else { return Ok(self.clone()) };
        let counts = trace.counts.iter().map(|(start, count)| (*start, count * scale)).collect();
        Ok(Self { source: periods::finite(Counts { counts, ..**trace })?, ..self.clone() })
    }

    fn rows(&self) -> usize {
        match &self.source {
            Source::Counts(trace) => trace.counts.len(),
            Source::Arrivals(times) => times.len(),
            Source::Rates(steps) => steps.len(),
        }
    }

    /// Whether anything else holds its rows.
    fn is_in_use(&self) -> bool {
        match &self.source {
            Source::Counts(trace) => Arc::strong_count(trace) > 1,
            Source::Arrivals(times) => Arc::strong_count(times) > 1,
            Source::Rates(steps) => Arc::strong_count(steps) > 1,
        }
    }
}

/// Why a file cannot be used, and what would put it right.
#[derive(Clone, Debug)]
pub(crate) struct TraceError {
    pub cause: String,
    pub fix: String,
}

impl TraceError {
    fn new(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { cause: cause.into(), fix: fix.into() }
    }
}

/// A file's times and counts, as written and in file order.
struct Series {
    /// What a message calls an entry, such as `row`.
    noun: &'static str,
    /// The name of the time column, which may give its unit.
    time_name: String,
    /// The name of the column of counts or, for arrivals, that of the times.
    column: String,
    /// The length of time that each value is a rate per, if it is a rate.
    rate_unit: Option<Span>,
    decimals: Decimals,
    entries: Vec<Entry>,
}

/// What a file's format says of the mark in `1.234`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Decimals {
    /// JSON has no other.
    Point,
    /// Commas separate the cells, so a program that wrote it would have used points.
    LikelyPoint,
    Unknown,
}

struct Entry {
    number: usize,
    time: String,
    count: String,
}

impl Series {
    fn error(&self, entry: &Entry, cell: &str, cause: impl Display, fix: impl Into<String>) -> TraceError {
        TraceError::new(format!("{} {}: {} {cause}", self.noun, entry.number, quoted(cell)), fix)
    }
}

fn parse(text: &str, options: &ReadOptions) -> Result<Trace, TraceError> {
    let series =
        if cloudwatch::is_json(text) { cloudwatch::series(text, options)? } else { columns::series(text, options)? };
    let mut times = times::read(&series, options)?;
    let source = match options.row_kind {
        RowKind::Period => {
            let counts = periods::counts(&series, &times, options)?;
            if series.rate_unit.is_none() {
                quantity::require_no_counter(&series.column, &counts, options)?;
            }
            periods::finite(counts)?
        }
        RowKind::Arrival => {
            times.sort_unstable();
            Source::Arrivals(times.into())
        }
    };
    Ok(Trace { source, column: series.column, rate_unit: series.rate_unit })
}

/// Refuses a series of which CloudWatch says that it has not given all.
fn require_complete(status_code: &str) -> Result<(), TraceError> {
    if status_code.is_empty() || status_code.eq_ignore_ascii_case("Complete") {
        return Ok(());
    }
    let cause = format!("the series is incomplete: its StatusCode is {}", quoted(status_code));
    Err(TraceError::new(cause, "export it again, for a shorter time or without --no-paginate and --max-items"))
}

/// A cell, made short and safe for a message.
fn quoted(cell: &str) -> String {
    const LONGEST: usize = 60;
    let shown: String = cell.chars().take(LONGEST).collect();
    format!("{shown:?}{}", if shown.len() < cell.len() { "..." } else { "" })
}

fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    const MOST: usize = 12;
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(MOST).map(|name| quoted(name.as_ref())).collect();
    shown.join(", ") + if names.next().is_some() { ", ..." } else { "" }
}
