//! Pictures that need no script, and what they have in common.

mod lanes;
mod nines;
pub(crate) mod palette;
mod plot;
mod scale;

use asgsim_kernel::Span;

pub use lanes::timeline_svg;
pub(crate) use lanes::{glyph, swatch};
pub(crate) use nines::Nines;
pub(crate) use plot::{Dot, Plot};
pub(crate) use scale::{Measure, Scale};

/// Lengths of time that read well on an axis, in seconds.
pub(crate) const ROUND_SECONDS: [u64; 18] =
    [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400];

/// The shortest round length of time that is at least this long.
pub(crate) fn round_span(least: Span) -> Span {
    let days = [2, 5, 10, 20, 50, 100, 200, 500].map(|days| Span::DAY * days);
    let mut round = ROUND_SECONDS.map(Span::from_secs).into_iter().chain(days);
    round.find(|span| *span >= least).unwrap_or(least.ceil_to(Span::DAY * 1000))
}

/// `text`, cut short if it has more than `most` characters.
pub(crate) fn shortened(text: impl ToString, most: usize) -> String {
    let text = asgsim_scenario::printable(&text.to_string());
    if text.chars().count() <= most { text } else { text.chars().take(most - 1).chain(['…']).collect() }
}
