//! A column of times, as the time since its earliest.

use jiff::civil::Date;

use super::dates::{self, TimeOfDay};
use super::digits::{self, Likelihood};
use super::grid::PROBED_ROWS;
use super::names::{has_word, unit_of_time, words};
use super::{Entry, ReadOptions, Series, TraceError, calendar, numbers, quoted};
use crate::{DecimalMark, Span, Time, limits};

const SECOND: i128 = 1_000_000_000;
const FORMS: &str = "write times like 2026-01-05T09:30:00Z, or as seconds; remove the row if it is not data";
/// Names that say that a column of digits holds times of day.
const CLOCK_NAMES: [&str; 4] = ["hhmm", "hmm", "hhmmss", "hmmss"];

/// Each entry's time, in file order.
pub(super) fn read(series: &Series, options: &ReadOptions) -> Result<Vec<Time>, TraceError> {
    let first =
        series.entries.iter().map(|entry| &entry.time).find(|time| dates::is_time(time) || numbers::is_number(time));
    let nanos = match first {
        Some(time) if numbers::is_number(time) => read_digits(series, options)?,
        Some(time) if dates::parse_date(time).is_some() => calendar::read(series, options.date_order)?,
        _ => read_times_of_day(series, dates::clock)?,
    };
    let timed = || nanos.iter().copied().zip(&series.entries);
    let Some((start, earliest)) = timed().min_by_key(|(nanos, _)| *nanos) else { return Ok(Vec::new()) };
    let since_start = |(nanos, entry): (i128, &Entry)| {
        let since = u64::try_from(nanos - start).ok().filter(|since| *since <= limits::DURATION.as_nanos());
        since.map(Time::from_nanos).ok_or_else(|| {
            let cause = format!("is more than ten years after {}", describe_entry(series, earliest));
            series.error(entry, &entry.time, cause, "correct the one that is wrong, and use one unit throughout")
        })
    };
    timed().map(since_start).collect()
}

/// An entry's time and place, for a message about another.
pub(super) fn describe_entry(series: &Series, entry: &Entry) -> String {
    format!("{} in {} {}", quoted(&entry.time), series.noun, entry.number)
}

pub(super) fn each<T>(series: &Series, read: impl Fn(&str) -> Option<T>) -> Result<Vec<T>, TraceError> {
    let unread = |entry: &Entry| match entry.time.trim() {
        "" => TraceError::new(
            format!("{} {}: has no time", series.noun, entry.number),
            "add one, or remove the row if it is a total",
        ),
        time if dates::is_time(time) || numbers::is_number(time) => {
            series.error(entry, time, "is another kind of time than those before it", "use one kind throughout")
        }
        time => series.error(entry, time, "is not a valid time", FORMS),
    };
    series.entries.iter().map(|entry| read(&entry.time).ok_or_else(|| unread(entry))).collect()
}

/// Times that look like numbers. They may yet be dates or times of day that are written without punctuation.
fn read_digits(series: &Series, options: &ReadOptions) -> Result<Vec<i128>, TraceError> {
    let unit = unit_named(&series.time_name);
    let ambiguous = |what: &str, fix: &str| {
        let entry = &series.entries[0];
        Err(series.error(entry, &entry.time, format!("is ambiguous: it could be a number or {what}"), fix))
    };
    // A column that is named `day` or `hour` may well hold `20260105` or `2026010509`.
    if unit.is_none_or(|unit| unit > Span::SECOND) {
        let probed = &series.entries[..series.entries.len().min(PROBED_ROWS)];
        if 2 * probed.iter().filter(|entry| dates::parse_date(&entry.time).is_some()).count() >= probed.len() {
            return calendar::read(series, options.date_order);
        }
        if digits::could_be_dates(series) {
            return ambiguous("a date", "write times like 2026-01-05T09:30:00Z, or name the column `seconds`");
        }
    }
    let likelihood = match unit {
        _ if has_word(&series.time_name, &CLOCK_NAMES) => Likelihood::Surely,
        None | Some(Span::HOUR) => digits::likelihood_of_clock_times(series, options.row_kind, unit.is_some()),
        Some(_) => Likelihood::No,
    };
    match likelihood {
        Likelihood::Surely => {
            let width = digits::width(series);
            read_times_of_day(series, |cell| digits::clock(cell, width))
        }
        Likelihood::Perhaps if unit.is_none() => ambiguous(
            "a time of day",
            "write times like 09:30, or name the column `hhmm`, `hhmmss`, `hours` or `seconds`",
        ),
        _ => read_numbers(series, options),
    }
}

/// Times of day with no date, which must be in order: a step back could be a shuffle or a new day.
fn read_times_of_day(series: &Series, clock: impl Fn(&str) -> Option<TimeOfDay>) -> Result<Vec<i128>, TraceError> {
    let times = each(series, |cell| Some(clock(cell)?.nanos_on(Date::ZERO)))?;
    match times.windows(2).position(|pair| pair[1] < pair[0]).map(|at| &series.entries[at + 1]) {
        Some(entry) => {
            let cause = "is earlier than the time before it, and has no date to say which day it is on";
            Err(series.error(entry, &entry.time, cause, "add dates, or sort the rows if they are all of one day"))
        }
        None => Ok(times),
    }
}

fn read_numbers(series: &Series, options: &ReadOptions) -> Result<Vec<i128>, TraceError> {
    let mark = numbers::decimal_mark(series, options, |entry| &entry.time)?;
    let billionths = each(series, |cell| billionths(&numbers::plain(cell, mark)?))?;
    let least = billionths.iter().min().map_or(0, |least| least / SECOND);
    let is_rounded = |entry: &&Entry| entry.time.find(['e', 'E']).is_some_and(|digits| digits < 11);
    if least >= EPOCH && series.entries.iter().all(|entry| is_rounded(&entry)) {
        let (entry, fix) = (&series.entries[0], "export it again, with every digit of the time");
        return Err(series.error(
            entry,
            &entry.time,
            "has lost its last digits, as spreadsheets round long numbers",
            fix,
        ));
    }
    let unit = match (unit_named(&series.time_name).map(|unit| i128::from(unit.as_nanos())), least) {
        (Some(unit), _) if unit <= SECOND || least < EPOCH => unit,
        (_, 100_000_000_000_000_000..) => 1,
        (_, 100_000_000_000_000..) => 1_000,
        (_, 100_000_000_000..) => 1_000_000,
        // These are the years 2000 to 2050 to a spreadsheet.
        (_, 36_526..54_789) => {
            let (entry, cause) = (&series.entries[0], "is ambiguous: it could be seconds or a spreadsheet's date");
            return Err(series.error(entry, &entry.time, cause, "name the column `seconds` or `days`"));
        }
        _ => SECOND,
    };
    Ok(billionths.into_iter().map(|time| in_nanos(time, unit)).collect())
}

/// Minutes and longer units are rounded to the millisecond, since a fraction of one is seldom exact.
fn in_nanos(billionths: i128, unit: i128) -> i128 {
    let nanos = billionths.saturating_mul(unit) / SECOND;
    if unit > SECOND { (nanos + 500_000).div_euclid(1_000_000) * 1_000_000 } else { nanos }
}

/// A plain number times 10⁹. A float would lose the last digits of an epoch time.
fn billionths(plain: &str) -> Option<i128> {
    let (digits, exponent) = plain.split_once(['e', 'E']).unwrap_or((plain, "0"));
    let (whole, fraction) = digits.split_once('.')?;
    let fraction = &fraction[..fraction.len().min(18)];
    let digits: i128 = format!("{whole}{fraction}").parse().ok()?;
    let shift = i32::from(exponent.parse::<i16>().ok()?) + 9 - fraction.len() as i32;
    let power = 10_i128.checked_pow(shift.unsigned_abs())?;
    if shift < 0 { Some(digits / power) } else { digits.checked_mul(power) }
}

/// September 2001. Smaller numbers are taken as times since some start of their own.
const EPOCH: i128 = 1_000_000_000;

pub(super) fn is_epoch(cell: &str) -> bool {
    let value = numbers::value(cell, DecimalMark::Point).or_else(|| numbers::value(cell, DecimalMark::Comma));
    value.is_some_and(|value| [1e9, 1e12, 1e15, 1e18].iter().any(|least| (*least..least * 4.0).contains(&value)))
}

/// The unit that a column's name gives.
fn unit_named(name: &str) -> Option<Span> {
    words(name).iter().rev().find_map(|word| unit_of_time(word))
}

/// Whether a column's name says that its numbers are times, and not lengths of time or rates.
pub(super) fn names_time(name: &str) -> bool {
    let times =
        ["time", "timestamp", "datetime", "date", "t", "ts", "epoch", "unix", "offset", "elapsed", "at", "arrival"];
    let lengths = ["response", "service", "processing", "run", "wait", "cpu", "per"];
    let is_unit = words(name).len() == 1 && unit_named(name).is_some();
    (has_word(name, &times) || has_word(name, &CLOCK_NAMES) || is_unit) && !has_word(name, &lengths)
}
