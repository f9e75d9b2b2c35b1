//! A column of dates. The whole column settles what one cell leaves open: the order of its parts, and its year.

use jiff::ToSpan;

use super::dates::{self, ParsedDate};
use super::times::{describe_entry, each};
use super::{Series, TraceError};
use crate::DateOrder::{self, DayFirst, MonthFirst, YearFirst};
use crate::Span;

const DAY: i128 = Span::DAY.as_nanos() as i128;
const YEAR: i128 = 365 * DAY;

/// Each entry's time in nanoseconds, from a start that they have in common.
pub(super) fn read(series: &Series, order: Option<DateOrder>) -> Result<Vec<i128>, TraceError> {
    let parsed = each(series, dates::parse_date)?;
    let column = Column { series, parsed };
    column.require_alike(|parsed| parsed.clock.offset.is_some(), "UTC offset", "give every time an offset, or none")?;
    column.require_alike(|parsed| parsed.has_year, "year", "give every date its year")?;
    let order = order.map_or_else(|| column.order(), Ok)?;
    if let Some(at) = column.first_not_in(order) {
        return Err(column.error(at, format!("is not a {order} date"), "correct the date, or `trace_date_order`"));
    }
    if column.parsed.iter().all(|parsed| parsed.has_year) {
        Ok(column.times(order))
    } else {
        column.without_years(order)
    }
}

struct Column<'a> {
    series: &'a Series,
    parsed: Vec<ParsedDate>,
}

impl Column<'_> {
    fn error(&self, at: usize, cause: impl std::fmt::Display, fix: &str) -> TraceError {
        let entry = &self.series.entries[at];
        self.series.error(entry, &entry.time, cause, fix)
    }

    fn describe_entry(&self, at: usize) -> String {
        describe_entry(self.series, &self.series.entries[at])
    }

    /// Requires that every time has some part, or that none has.
    fn require_alike(&self, has: fn(&ParsedDate) -> bool, part: &str, fix: &str) -> Result<(), TraceError> {
        match [true, false].map(|wanted| self.parsed.iter().position(|parsed| has(parsed) == wanted)) {
            [Some(with), Some(bare)] => {
                Err(self.error(bare, format!("has no {part}, unlike {}", self.describe_entry(with)), fix))
            }
            _ => Ok(()),
        }
    }

    fn first_not_in(&self, order: DateOrder) -> Option<usize> {
        self.parsed.iter().position(|parsed| parsed.date(order).is_none())
    }

    /// The times of the entries that are dates in this order.
    fn times(&self, order: DateOrder) -> Vec<i128> {
        self.parsed.iter().filter_map(|parsed| Some(parsed.clock.nanos_on(parsed.date(order)?))).collect()
    }

    /// The one order that the dates allow, or any of several that come to the same.
    fn order(&self) -> Result<DateOrder, TraceError> {
        let is_plain = |parsed: &ParsedDate| {
            parsed.date(DayFirst) == parsed.date(MonthFirst) && parsed.date(DayFirst) == parsed.date(YearFirst)
        };
        if self.parsed.iter().all(is_plain) {
            return Ok(DayFirst);
        }
        let mut possible = vec![DayFirst, MonthFirst, YearFirst];
        possible.retain(|order| self.first_not_in(*order).is_none());
        // To mistake the day of `26/01/05` for its year, or the other way round, turns days into years.
        for longest in [10 * YEAR, YEAR - 30 * DAY] {
            let is_shorter = |order: &DateOrder| span(&self.times(*order)) < longest;
            if possible.contains(&YearFirst) && possible.iter().any(is_shorter) {
                possible.retain(is_shorter);
            }
        }
        let Some((&order, others)) = possible.split_first() else { return Err(self.conflicting_orders()) };
        for &other in others {
            // If all rows are from one day, the times between them are the same whether the year is first or last.
            if other == YearFirst && steps(&self.times(order)).eq(steps(&self.times(other))) {
                continue;
            }
            if let Some(at) = self.parsed.iter().position(|parsed| parsed.date(order) != parsed.date(other)) {
                let cause = format!("is ambiguous: either the {} or the {} could be first", part(order), part(other));
                let choices: Vec<_> = possible.iter().map(|order| format!("\"{order}\"")).collect();
                let fix = format!("set trace_date_order = {}, or write dates like 2026-01-05", choices.join(" or "));
                return Err(self.error(at, cause, &fix));
            }
        }
        Ok(order)
    }

    /// Names two dates that need different orders.
    fn conflicting_orders(&self) -> TraceError {
        let order_of = |at: usize| {
            *DateOrder::ALL.iter().find(|order| self.parsed[at].date(**order).is_some()).expect("a stamp has a date")
        };
        let ruling_out = |order| self.first_not_in(order).expect("every order is ruled out");
        let one = ruling_out(DayFirst);
        let other = ruling_out(order_of(one));
        let (first, other_first) = (part(order_of(one)), part(order_of(other)));
        let cause = format!("has its {first} first, but {} has its {other_first} first", self.describe_entry(other));
        self.error(one, cause, "write every date like 2026-01-05")
    }

    /// Dates such as syslog's `Jan 15` are of one year, or else run across one New Year.
    fn without_years(&self, order: DateOrder) -> Result<Vec<i128>, TraceError> {
        let fix = "write dates with their year, like 2026-01-05";
        let dates: Vec<_> = self.parsed.iter().filter_map(|parsed| parsed.date(order)).collect();
        let starting_in = |month: i8| -> Vec<i128> {
            let placed = dates.iter().map(|date| if date.month() < month { *date } else { *date - 1.year() });
            placed.zip(&self.parsed).map(|(date, parsed)| parsed.clock.nanos_on(date)).collect()
        };
        let is_short = |times: &Vec<i128>| span(times) < YEAR / 2;
        let Some(times) = Some(self.times(order)).filter(is_short).or_else(|| Some(starting_in(7)).filter(is_short))
        else {
            return Err(self.error(0, "has no year, and the dates are too far apart to show which comes first", fix));
        };
        // The dates have been put in a leap year, which matters only if they run past the end of February.
        let timed = || times.iter().zip(&dates).enumerate();
        let march = timed().filter(|(_, (_, date))| (3..7).contains(&date.month())).min_by_key(|(_, (time, _))| *time);
        let has_leap_day = dates.iter().any(|date| (date.month(), date.day()) == (2, 29));
        match march {
            Some((at, (march, _))) if !has_leap_day && times.iter().any(|time| time < march) => {
                Err(self.error(at, "has no year to say whether 29 February came before it", fix))
            }
            _ => Ok(times),
        }
    }
}

fn part(order: DateOrder) -> &'static str {
    match order {
        DayFirst => "day",
        MonthFirst => "month",
        YearFirst => "year",
    }
}

fn span(times: &[i128]) -> i128 {
    times.iter().max().zip(times.iter().min()).map_or(0, |(latest, earliest)| latest - earliest)
}

fn steps(times: &[i128]) -> impl Iterator<Item = i128> {
    times.windows(2).map(|pair| pair[1] - pair[0])
}
