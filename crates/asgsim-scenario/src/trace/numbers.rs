//! Numbers with a decimal point or comma, and with or without marks between the thousands.

use super::{Decimals, Entry, ReadOptions, Series, TraceError, quoted};
use crate::DecimalMark::{self, Comma, Point};

/// What stands between thousands under either decimal mark. The last is a no-break space or an apostrophe from a file
/// that is not UTF-8.
const GROUP_MARKS: [char; 8] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’', '_', '\u{fffd}'];

/// A cell as Rust writes numbers, if it is one under this decimal mark.
pub(super) fn plain(cell: &str, mark: DecimalMark) -> Option<String> {
    let (decimal, thousands) = if mark == Point { ('.', ',') } else { (',', '.') };
    let (sign, cell) = cell.strip_prefix(['-', '−']).map_or(("", cell.strip_prefix('+').unwrap_or(cell)), |c| ("-", c));
    let (digits, exponent) = cell.split_at(cell.find(['e', 'E']).unwrap_or(cell.len()));
    let (whole, fraction) = digits.split_once(decimal).unwrap_or((digits, ""));
    let groups: Vec<_> = whole.split(|c| c == thousands || GROUP_MARKS.contains(&c)).collect();
    let is_grouped = match groups[..] {
        // Indian grouping has pairs before the last three digits.
        [first, ref middle @ .., last] => {
            let leads = (1..=3).contains(&first.len()) && !first.starts_with('0') && exponent.is_empty();
            leads && last.len() == 3 && [2, 3].iter().any(|size| middle.iter().all(|group| group.len() == *size))
        }
        _ => true,
    };
    let is_digits = groups.iter().chain([&fraction]).all(|group| group.bytes().all(|byte| byte.is_ascii_digit()));
    let plain = (is_grouped && is_digits).then(|| format!("{sign}{}.{fraction}{exponent}", groups.concat()))?;
    plain.parse::<f64>().is_ok_and(f64::is_finite).then_some(plain)
}

pub(super) fn value(cell: &str, mark: DecimalMark) -> Option<f64> {
    plain(cell, mark)?.parse().ok()
}

pub(super) fn is_number(cell: &str) -> bool {
    plain(cell, Point).is_some() || plain(cell, Comma).is_some()
}

/// Whether a cell says that there is no value.
pub(super) fn is_missing(cell: &str) -> bool {
    ["", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"].iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// The decimal mark of a column. Any cell that can be read in only one way settles it.
pub(super) fn decimal_mark(
    series: &Series,
    options: &ReadOptions,
    cell_of: fn(&Entry) -> &str,
) -> Result<DecimalMark, TraceError> {
    if let Some(mark) = options.decimal_mark.or((series.decimals == Decimals::Point).then_some(Point)) {
        return Ok(mark);
    }
    let (mut settled, mut doubtful, mut has_whole) = (None::<(DecimalMark, &Entry)>, None::<&Entry>, false);
    for entry in &series.entries {
        let cell = cell_of(entry);
        if !cell.contains(['.', ',']) {
            has_whole |= !is_missing(cell);
            continue;
        }
        let mark = match (plain(cell, Point), plain(cell, Comma)) {
            (Some(_), None) => Point,
            (None, Some(_)) => Comma,
            (Some(_), Some(_)) => {
                doubtful =
                    doubtful.filter(|earlier| cell_of(earlier).contains(',') || !cell.contains(',')).or(Some(entry));
                continue;
            }
            (None, None) => continue,
        };
        let (earlier_mark, earlier) = *settled.get_or_insert((mark, entry));
        if earlier_mark != mark {
            let other = format!("{} in {} {}", quoted(cell_of(earlier)), series.noun, earlier.number);
            return Err(series.error(
                entry,
                cell,
                format!("has another decimal mark than {other}"),
                "use one throughout",
            ));
        }
    }
    match (settled, doubtful) {
        (Some((mark, _)), _) => Ok(mark),
        (None, None) => Ok(Point),
        // Three decimals on every row, between commas, is a program's output. Beside 987, 1.234 may be thousands.
        (None, Some(entry))
            if series.decimals == Decimals::LikelyPoint && !has_whole && !cell_of(entry).contains(',') =>
        {
            Ok(Point)
        }
        (None, Some(entry)) => {
            let cell = cell_of(entry);
            let [point, comma] = [Point, Comma].map(|mark| value(cell, mark).unwrap_or_default());
            let fix = format!(r#"set trace_decimal_mark = "point" for {point}, or "comma" for {comma}"#);
            Err(series.error(entry, cell, format!("is ambiguous: it could be {point} or {comma}"), fix))
        }
    }
}
