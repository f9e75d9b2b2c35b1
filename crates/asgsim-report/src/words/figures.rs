//! Numbers, times and lists as a person would write them.

use asgsim_kernel::{Span, Time};
use asgsim_scenario::{InstanceId, Unit};
pub use asgsim_scenario::{count, listed_in_part as list, with_commas as number};

use crate::line::{Line, PLAIN};

/// No price is written with more decimals than this.
const MOST_DECIMALS: usize = 9;

/// A [`list`] of instances, with each id marked as one.
pub fn ids(named: &[InstanceId], total: u64) -> Line {
    let more = total - named.len() as u64;
    let line = (1..).zip(named).fold(Line::default(), |line, (place, instance)| match place {
        1 => line.id(instance),
        _ => line.and(PLAIN, if place == total { " and " } else { ", " }).id(instance),
    });
    if more > 0 { line.and(PLAIN, format!(" and {} more", number(more))) } else { line }
}

/// A length of time to the second or, if it is shorter than one, to the millisecond.
pub fn length(span: Span) -> String {
    span.round_to(if span < Span::SECOND { Span::from_millis(1) } else { Span::SECOND }).to_string()
}

/// A time in the run as a stopwatch shows it, to the nearest second: `0:10:07`, or `12d 03:00:00`.
pub fn clock(t: Time) -> String {
    let secs = t.elapsed().round_to(Span::SECOND).as_secs();
    let (hours, rest) = (secs / 3600, format!("{:02}:{:02}", secs / 60 % 60, secs % 60));
    if hours < 72 { format!("{hours}:{rest}") } else { format!("{}d {:02}:{rest}", hours / 24, hours % 24) }
}

/// A metric's value, rounded for reading.
#[deny(clippy::wildcard_enum_match_arm)]
pub fn amount(value: f64, unit: Unit) -> String {
    match unit {
        Unit::Seconds => length(Span::from_secs_f64(value)),
        Unit::Count => fixed(value, 0),
        Unit::Share => share(value),
        Unit::Hours | Unit::Money => {
            let decimals = decimals_for(value, 3);
            let text = fixed(value, decimals);
            let spare_zeros = (text.len() - text.trim_end_matches('0').len()).min(decimals - 2);
            text[..text.len() - spare_zeros].into()
        }
        _ => unreachable!("this unit is not handled"),
    }
}

/// `12,345.68`, with just so many decimals.
pub fn fixed(value: f64, decimals: usize) -> String {
    let text = format!("{value:.decimals$}");
    let (whole, fraction) = text.split_at(text.find('.').unwrap_or(text.len()));
    number(whole) + fraction
}

/// The decimals that show so many significant figures of a value. There are at least two.
pub fn decimals_for(value: f64, figures: usize) -> usize {
    let tenfolds = std::iter::successors(Some(value.abs()), |value| Some(value * 10.0));
    let first_figure = tenfolds.take(MOST_DECIMALS).take_while(|value| 0.0 < *value && *value < 1.0).count();
    (first_figure + figures - 1).clamp(2, MOST_DECIMALS)
}

/// A share to two decimals of a percent, or to as many more as keep it from looking like all or none.
pub fn percent(share: f64) -> String {
    let nearest_end = share.abs().min(1.0 - share.abs()) * 100.0;
    let decimals =
        [0.01, 0.001, 0.0001].iter().take_while(|step| nearest_end > 0.0 && nearest_end < **step * 0.99).count() + 2;
    format!("{:.decimals$}", share * 100.0).trim_end_matches('0').trim_end_matches('.').to_owned() + "%"
}

/// The same, with two figures of however small a share.
fn share(value: f64) -> String {
    if value > 0.0 && value < 0.001 {
        return fixed(value * 100.0, decimals_for(value * 100.0, 2)).trim_end_matches('0').to_owned() + "%";
    }
    percent(value)
}

/// A metric's value or bound in full.
pub fn exact_amount(value: f64, unit: Unit) -> String {
    match unit {
        Unit::Seconds if (0.0..Span::LONGEST.as_secs_f64()).contains(&value) => Span::from_secs_f64(value).to_string(),
        // To multiply by 100 would add a rounding, and show 0.7% as 0.7000000000000001%.
        Unit::Share => format!("{}%", format!("{value}e2").parse().unwrap_or(f64::NAN)),
        _ if value.fract() == 0.0 => number(value),
        _ => value.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thousands_are_set_apart() {
        assert_eq!(
            [0, 999, 1000, -100, -1000, 123_456, 1_234_567].map(number).join(" "),
            "0 999 1,000 -100 -1,000 123,456 1,234,567"
        );
        assert_eq!(amount(12_345.678, Unit::Hours), "12,345.68");
    }

    #[test]
    fn a_small_cost_keeps_three_figures() {
        let written = [0.0, 0.5, 0.123_456, 0.012_345, 0.000_012_345, 1.234_56].map(|cost| amount(cost, Unit::Money));
        assert_eq!(written, ["0.00", "0.50", "0.123", "0.0123", "0.0000123", "1.23"]);
    }

    #[test]
    fn a_share_is_a_percentage_that_never_looks_like_none() {
        let written = [0.0, 0.25, 1.0, 0.000_123, 0.000_000_02].map(|share| amount(share, Unit::Share));
        assert_eq!(written, ["0%", "25%", "100%", "0.012%", "0.000002%"]);
        assert_eq!(exact_amount(0.007, Unit::Share), "0.7%");
    }

    #[test]
    fn a_list_counts_what_it_does_not_name() {
        assert_eq!(
            [list(["a"], 1), list(["a", "b", "c"], 3), list(["a"], 2001)],
            ["a", "a, b and c", "a and 2,000 more"]
        );
    }
}
