//! Times that are written as bare digits, such as `0900` and `260105`, and how to tell them from numbers of seconds.

use super::dates::{self, TimeOfDay};
use super::{RowKind, Series};

/// How well a column of numbers suits being times of day without their colons.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Likelihood {
    No,
    Perhaps,
    Surely,
}

/// A time of day as `HHMM` or `HHMMSS`, in a column whose longest cell has `width` digits. A spreadsheet drops the
/// zeros in front, and some write `09.30`.
pub(super) fn clock(cell: &str, width: usize) -> Option<TimeOfDay> {
    let digits = digits(cell)?;
    let padded = if width <= 4 { format!("{digits:0>4}00") } else { format!("{digits:0>6}") };
    dates::clock(&format!("{}:{}:{}", &padded[..2], &padded[2..4], &padded[4..]))
}

pub(super) fn width(series: &Series) -> usize {
    series.entries.iter().filter_map(|entry| Some(digits(&entry.time)?.len())).max().unwrap_or(0)
}

fn digits(cell: &str) -> Option<String> {
    let digits = if cell.len() == 5 && cell.find('.') == Some(2) { cell.replacen('.', "", 1) } else { cell.into() };
    ((1..=6).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit())).then_some(digits)
}

/// Three signs suggest times of day: leading zeros, a first value far from zero, and a jump such as 55 to 100. Leading
/// zeros with either other sign are conclusive, and any single sign makes the column ambiguous.
pub(super) fn likelihood_of_clock_times(series: &Series, row_kind: RowKind, is_named_hour: bool) -> Likelihood {
    let cells = || series.entries.iter().map(|entry| entry.time.as_str());
    let Some(mut numbers) = cells().map(|cell| digits(cell)?.parse().ok()).collect::<Option<Vec<u64>>>() else {
        return Likelihood::No;
    };
    numbers.sort_unstable();
    numbers.dedup();
    let (width, Some(&least), Some(&most)) = (width(series), numbers.first(), numbers.last()) else {
        return Likelihood::No;
    };
    let is_padded = matches!(width, 4 | 6) && cells().any(|cell| cell.len() >= width && cell.starts_with('0'));
    let (hour, unit) = if width <= 4 { (100, 60) } else { (10_000, 1) };
    let starts_late = least >= hour && least * (numbers.len() as u64 - 1) > 4 * (most - least);
    // A day's last row may be headed 2400.
    let is_valid = |number: &u64| *number == 24 * hour || clock(&number.to_string(), width).is_some();
    let has_points = cells().any(|cell| cell.contains('.'));
    if !numbers.iter().all(is_valid) || !is_padded && has_points {
        let is_suspect = is_padded || cells().all(|cell| cell.contains('.')) && numbers.iter().all(is_valid);
        return if is_suspect && starts_late && row_kind == RowKind::Period {
            Likelihood::Perhaps
        } else {
            Likelihood::No
        };
    }
    let is_on_the_hour = most > 0 && width <= 4 && numbers.iter().all(|number| number % 100 == 0);
    if row_kind == RowKind::Period && is_on_the_hour && is_named_hour {
        return Likelihood::Surely;
    }
    // A day by the hour shows none of the three signs: `0` to `2300`, or `00` to `23`.
    let are_padded_hours = width == 2 && most <= 24 && cells().any(|cell| cell.len() == 2 && cell.starts_with('0'));
    let is_day_by_the_hour = row_kind == RowKind::Period && (is_on_the_hour && most >= 2300 || are_padded_hours);
    let seconds: Vec<_> = numbers.iter().map(|n| (n / 10_000 * 3600 + n / 100 % 100 * 60 + n % 100) * unit).collect();
    let is_even = |times: &[u64]| times.windows(3).all(|three| three[1] - three[0] == three[2] - three[1]);
    let is_even_only_as_clock = is_even(&seconds) && !is_even(&numbers);
    match (is_padded, starts_late || is_even_only_as_clock) {
        (true, true) => Likelihood::Surely,
        (false, false) if !is_day_by_the_hour => Likelihood::No,
        _ => Likelihood::Perhaps,
    }
}

/// Whether every cell could be a date of these decades in a layout that does not show its order, such as `260105`.
pub(super) fn could_be_dates(series: &Series) -> bool {
    const DATES: [(&str, usize); 4] = [("%y%m%d", 6), ("%Y%m", 6), ("%d%m%Y", 8), ("%m%d%Y", 8)];
    const CLOCKS: [&str; 4] = ["", "%H", "%H%M", "%H%M%S"];
    let fits = |layout: &str, length: usize| {
        series.entries.iter().all(|entry| {
            // A spreadsheet drops the zero in front of a day or a month.
            let cell = Some(&entry.time).filter(|cell| (length - 1..=length).contains(&cell.len()));
            let parsed = cell.and_then(|cell| jiff::fmt::strtime::parse(layout, format!("{cell:0>length$}")).ok());
            parsed.and_then(|parsed| parsed.year()).is_some_and(|year| (2020..2050).contains(&year))
        })
    };
    DATES.iter().any(|(date, length)| CLOCKS.iter().any(|clock| fits(&format!("{date}{clock}"), length + clock.len())))
}
