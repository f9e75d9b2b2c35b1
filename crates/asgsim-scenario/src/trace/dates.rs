//! One cell as a date, a time of day, or both.

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::Offset;

use crate::DateOrder;

/// The year of a date that has none. It is a leap year, so that it has every day.
const ANY_YEAR: &str = "2000";

/// A date and time as written. The date is there once for each order that its parts could be in, and in at least one.
#[derive(Clone, Copy)]
pub struct ParsedDate {
    day_first: Option<Date>,
    month_first: Option<Date>,
    year_first: Option<Date>,
    pub has_year: bool,
    pub clock: TimeOfDay,
}

#[derive(Clone, Copy, Default)]
pub struct TimeOfDay {
    pub time: Time,
    pub offset: Option<Offset>,
}

impl ParsedDate {
    pub fn date(self, order: DateOrder) -> Option<Date> {
        match order {
            DateOrder::DayFirst => self.day_first,
            DateOrder::MonthFirst => self.month_first,
            DateOrder::YearFirst => self.year_first,
        }
    }
}

impl TimeOfDay {
    /// This time on a day, as nanoseconds since the year 0 began in UTC.
    pub fn nanos_on(self, date: Date) -> i128 {
        let local = date.to_datetime(self.time).duration_since(DateTime::ZERO);
        (local - self.offset.unwrap_or(Offset::UTC).duration_since(Offset::UTC)).as_nanos()
    }
}

pub fn is_time(cell: &str) -> bool {
    parse_date(cell).is_some() || clock(cell).is_some()
}

pub fn parse_date(cell: &str) -> Option<ParsedDate> {
    const DAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
    let mut rest = cell.strip_prefix('[').and_then(|cell| cell.strip_suffix(']')).unwrap_or(cell);
    let mut first = part(&mut rest)?;
    if named(first, &DAYS).is_some() {
        first = part(&mut rest)?;
    }
    if first.len() >= 8 && first.starts_with("20") {
        return compact(cell);
    }
    let mark = rest.chars().next()?;
    let second = part(&mut rest)?;
    let (year, rest) = year_and_clock(rest)?;
    let rest = rest.trim_start_matches(|c: char| c.is_whitespace() || "Tt,:_@".contains(c));
    let clock = if rest.is_empty() { TimeOfDay::default() } else { clock(rest.trim_start_matches("at "))? };
    let (has_year, third) = (year.is_some(), year.unwrap_or(ANY_YEAR));
    let (day_first, month_first) = (date(third, second, first), date(third, first, second));
    // Where every part has two digits, as in `26/01/05`, the year may as well be first.
    let year_first = date(first, second, third).filter(|_| first.len() == 4 || third.len() == 2);
    let [day_first, month_first, year_first] = match mark {
        // In `Jan 15 09`, the 09 could be an hour.
        ' ' if third.len() == 2 && first.len() != 4 && rest.is_empty() => return None,
        _ if month_named(first).is_some() => [month_first; 3],
        _ if first.len() == 4 => [year_first; 3],
        _ if month_named(second).is_some() || mark == '.' => [day_first, day_first, year_first.or(day_first)],
        '/' | '-' => [day_first, month_first, year_first],
        _ => return None,
    };
    day_first.or(month_first).or(year_first)?;
    Some(ParsedDate { day_first, month_first, year_first, has_year, clock })
}

/// Divides what follows the first two parts of a date into its third part, if it has one, and its time of day.
fn year_and_clock(text: &str) -> Option<(Option<&str>, &str)> {
    let mut rest = text;
    let third = part(&mut rest)?;
    let follows_a_space = text.trim_start_matches([',', '.']).starts_with(char::is_whitespace);
    if third != "at" && !(follows_a_space && third.len() <= 2 && rest.starts_with(':')) {
        return Some((Some(third), rest));
    }
    // That was the hour of `Jan 15 09:05:00`, after which `date` and ctime put the year.
    let clock = text.trim_start_matches([',', '.']);
    Some(match clock.rsplit_once(' ') {
        Some((clock, year)) if year.len() == 4 && year.bytes().all(|byte| byte.is_ascii_digit()) => (Some(year), clock),
        _ => (None, clock),
    })
}

fn date(year: &str, month: &str, day: &str) -> Option<Date> {
    let century = [(2, 2000), (4, 0)].into_iter().find(|(digits, _)| *digits == year.len())?.1;
    // Four digits far from the present are something else, such as the time of day in `Jan 15 0905`.
    let year = Some(year.parse::<i16>().ok()? + century).filter(|year| (1900..2200).contains(year))?;
    let month = month_named(month).or_else(|| month.parse().ok().filter(|_| month.len() <= 2))?;
    Date::new(year, month, day.parse().ok().filter(|_| day.len() <= 2)?).ok()
}

/// ISO 8601 without its punctuation, as in `20260105T093000Z`. It may lack the T, and end at any unit.
fn compact(cell: &str) -> Option<ParsedDate> {
    let (date, time) = cell.split_at_checked(8)?;
    let date = Some(Date::strptime("%Y%m%d", date).ok()?);
    let time = time.trim_start_matches(['T', ' ', '-', '_']);
    let digits = time.bytes().take_while(u8::is_ascii_digit).count();
    let clock = match digits {
        _ if time.is_empty() => TimeOfDay::default(),
        2 if !time[2..].starts_with(':') => clock(&format!("{}:00{}", &time[..2], &time[2..]))?,
        4 => clock(&format!("{}:{}", &time[..2], &time[2..]))?,
        6 => clock(&format!("{}:{}:{}", &time[..2], &time[2..4], &time[4..]))?,
        9 | 12 => clock(&format!("{}:{}:{}.{}", &time[..2], &time[2..4], &time[4..6], &time[6..]))?,
        _ => clock(time)?,
    };
    Some(ParsedDate { day_first: date, month_first: date, year_first: date, has_year: true, clock })
}

/// Takes the next run of digits or of letters.
fn part<'a>(rest: &mut &'a str) -> Option<&'a str> {
    let text = rest.trim_start_matches(|c: char| c.is_whitespace() || "-/.,".contains(c));
    let is_kind = if text.starts_with(char::is_alphabetic) { char::is_ascii_alphabetic } else { char::is_ascii_digit };
    let (part, after) = text.split_at(text.find(|c| !is_kind(&c)).unwrap_or(text.len()));
    *rest = ["st", "nd", "rd", "th"].iter().find_map(|ordinal| after.strip_prefix(ordinal)).unwrap_or(after);
    (!part.is_empty()).then_some(part)
}

fn named(word: &str, names: &[&str]) -> Option<usize> {
    let starts = |name: &&str| name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    names.iter().position(starts).filter(|_| word.len() >= 3)
}

fn month_named(word: &str) -> Option<i8> {
    const MONTHS: [&str; 12] = [
        "january",
        "february",
        "march",
        "april",
        "may",
        "june",
        "july",
        "august",
        "september",
        "october",
        "november",
        "december",
    ];
    named(word, &MONTHS).map(|index| index as i8 + 1)
}

/// A time of day, such as `9:30`, `09:30:00.250+01:00` or `9:30:00 PM UTC`.
pub fn clock(text: &str) -> Option<TimeOfDay> {
    let (digits, rest) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c)).unwrap_or(text.len()));
    let pad = if digits.find(':')? == 1 { "0" } else { "" };
    let time: Time = format!("{pad}{digits}").parse().ok()?;
    let rest = rest.trim().to_ascii_uppercase().replace('.', "");
    let (hour, zone) = match (rest.strip_prefix("AM"), rest.strip_prefix("PM")) {
        (None, None) => (time.hour(), rest.as_str()),
        _ if time.hour() > 12 => return None,
        (Some(zone), _) => (time.hour() % 12, zone),
        (_, Some(zone)) => (time.hour() % 12 + 12, zone),
    };
    let offset = if zone.is_empty() { None } else { Some(offset(zone.trim())?) };
    Some(TimeOfDay { time: time.with().hour(hour).build().ok()?, offset })
}

/// Names other than UTC's are refused unless a number comes with them: CST and IST each mean several offsets.
fn offset(zone: &str) -> Option<Offset> {
    let number = ["UTC", "GMT", "Z"].iter().find_map(|utc| zone.strip_prefix(utc)).unwrap_or(zone);
    if number.is_empty() {
        return Some(Offset::UTC);
    }
    let (number, name) = number.split_at(number.find([' ', '[']).unwrap_or(number.len()));
    let parse = |format| jiff::fmt::strtime::parse(format, number).ok()?.offset();
    ["%:z", "%z", "%:::z"].into_iter().find_map(parse).filter(|_| !name.contains([',', ';', '|', '\t']))
}
