//! A series as counts in periods of one length.

use std::sync::Arc;

use super::times::describe_entry;
use super::{Entry, ReadOptions, Series, TraceError, numbers};
use crate::{Counts, DecimalMark, Source, Span, Time};

/// A row's time may be off by the period divided by this, since metrics collectors do not sample exactly on time.
const JITTER_DIVISOR: u64 = 20;

type Timed<'a> = (Time, &'a Entry);

pub(super) fn counts(series: &Series, times: &[Time], options: &ReadOptions) -> Result<Counts, TraceError> {
    let mark = numbers::decimal_mark(series, options, |entry| &entry.count)?;
    let mut rows: Vec<Timed> = times.iter().copied().zip(&series.entries).collect();
    rows.sort_by_key(|(time, _)| *time);
    if let Some((earlier, entry)) = closer_than(&rows, Span::from_nanos(1)) {
        let fix = "keep one row for each period, of one series\nif clocks went back here, export the times in UTC\n\
                   if each row is one arrival, give the file as `arrivals`";
        return Err(series.error(
            entry,
            &entry.time,
            format!("repeats the time of {} {}", series.noun, earlier.number),
            fix,
        ));
    }
    let period = options.period.map_or_else(|| inferred_period(series, &rows), Ok)?;
    if rows.iter().all(|(time, _)| is_aligned(*time, period)) {
        rows.iter_mut().for_each(|(time, _)| *time = Time::ZERO + time.elapsed().round_to(period));
    }
    if let Some((earlier, entry)) = closer_than(&rows, period) {
        let cause = format!("is less than a period of {period} after {}", describe_entry(series, earlier));
        return Err(series.error(entry, &entry.time, cause, "set `trace_period` to the time that each count covers"));
    }
    let end = rows.last().map_or(Time::ZERO, |(start, _)| *start + period);
    let present = rows.into_iter().filter(|(_, entry)| !numbers::is_missing(&entry.count));
    // The division comes last, so that 100 an hour for 36 minutes is exactly 60.
    let in_period =
        |value: f64| series.rate_unit.map_or(value, |unit| value * period.as_secs_f64() / unit.as_secs_f64());
    let counts: Vec<_> =
        present.map(|(time, entry)| Ok((time, in_period(count(series, entry, mark)?)))).collect::<Result<_, _>>()?;
    if counts.is_empty() {
        return Err(TraceError::new("every count is missing", "check `trace_column`, or export the data again"));
    }
    Ok(Counts { period, counts, end })
}

/// The counts as a source, unless a conversion or a scale has taken them past any number.
pub(super) fn finite(trace: Counts) -> Result<Source, TraceError> {
    if trace.counts.iter().map(|(_, count)| count).sum::<f64>().is_infinite() {
        return Err(TraceError::new(
            "has counts that are too large to add up",
            "check `trace_column` and `trace_scale`",
        ));
    }
    Ok(Source::Counts(Arc::new(trace)))
}

fn count(series: &Series, entry: &Entry, mark: DecimalMark) -> Result<f64, TraceError> {
    let fix = "write how many arrived, or leave the cell empty for a gap";
    match numbers::value(&entry.count, mark) {
        Some(count) if count >= 0.0 => Ok(count),
        Some(_) => Err(series.error(entry, &entry.count, "is a negative count", fix)),
        None if numbers::is_number(&entry.count) => {
            Err(series.error(entry, &entry.count, format!("has no decimal {mark}"), "correct `trace_decimal_mark`"))
        }
        None => Err(series.error(entry, &entry.count, "is not a number", fix)),
    }
}

fn closer_than<'a>(rows: &[Timed<'a>], least: Span) -> Option<(&'a Entry, &'a Entry)> {
    rows.windows(2).find(|pair| pair[1].0 - pair[0].0 < least).map(|pair| (pair[0].1, pair[1].1))
}

fn is_aligned(time: Time, period: Span) -> bool {
    time.as_nanos().abs_diff(time.elapsed().round_to(period).as_nanos()) <= period.as_nanos() / JITTER_DIVISOR
}

/// The usual step between rows, if every row keeps to it.
fn inferred_period(series: &Series, rows: &[Timed]) -> Result<Span, TraceError> {
    let fix = r#"set `trace_period` to the time that each count covers, such as "5m""#;
    let mut steps: Vec<_> = rows.windows(2).map(|pair| pair[1].0 - pair[0].0).collect();
    steps.sort_unstable();
    let Some(&median) = steps.get(steps.len().saturating_sub(1) / 2) else {
        return Err(TraceError::new(
            format!("has only one {}, which does not show how long a period is", series.noun),
            fix,
        ));
    };
    if median >= Span::DAY * 365 {
        let (cause, fix) = ("is a year or more from the times around it", "write times like 2026-01-05T09:30:00Z");
        return Err(series.error(rows[1].1, &rows[1].1.time, cause, fix));
    }
    let first_misaligned = |period| rows.iter().find(|(time, _)| !is_aligned(*time, period));
    // The roundest step that fits is the one that the collector was set to.
    let rounded = [Span::MINUTE, Span::SECOND].map(|unit| median.round_to(unit));
    let mut near = rounded.into_iter().filter(|period| !period.is_zero() && is_aligned(Time::ZERO + median, *period));
    match (
        near.find(|period| first_misaligned(*period).is_none() && period.as_nanos() > median.as_nanos() / 2),
        first_misaligned(median),
    ) {
        (Some(period), _) => Ok(period),
        (None, None) => Ok(median),
        (None, Some((_, entry))) => {
            let cause = format!("is out of step with rows {median} apart, so the period is unclear");
            Err(series.error(entry, &entry.time, cause, fix))
        }
    }
}
