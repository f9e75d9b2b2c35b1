//! From values to places along an axis, with round ticks.

use asgsim_kernel::Span;

use super::round_span;
use crate::words::fixed;

/// What an axis measures.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Measure {
    Number,
    Seconds,
    Share,
}

/// An even scale between two round values.
pub(crate) struct Scale {
    measure: Measure,
    least: f64,
    step: f64,
    steps: u32,
}

impl Scale {
    /// A scale of about four steps that takes in all `values`.
    pub fn over(values: impl IntoIterator<Item = f64>, measure: Measure) -> Self {
        let range = values.into_iter().map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (least, most) = range.unwrap_or_default();
        let rough = if most > least {
            (most - least) / 4.0
        } else if most > 0.0 {
            most / 4.0
        } else if measure == Measure::Share {
            0.01
        } else {
            1.0
        };
        let step = match measure {
            Measure::Seconds if rough > 0.5 => round_span(Span::from_secs_f64(rough)).as_secs_f64(),
            _ => round_number(rough),
        };
        let first = (least / step).floor();
        Self { measure, least: first * step, step, steps: (most / step - first - 1e-9).ceil().max(1.0) as u32 }
    }

    /// Where a value lies, from 0 to 1.
    pub fn place(&self, value: f64) -> f64 {
        (value - self.least) / (self.step * f64::from(self.steps))
    }

    /// The place and label of each tick.
    pub fn ticks(&self) -> Vec<(f64, String)> {
        let values = (0..=self.steps).map(|n| self.least + self.step * f64::from(n));
        values.map(|value| (self.place(value), self.label(value))).collect()
    }

    fn label(&self, value: f64) -> String {
        match (self.measure, tenfolds(self.step).take_while(|step| *step < 0.999).count()) {
            (Measure::Number, decimals) => fixed(value, decimals),
            (Measure::Share, decimals) => fixed(value * 100.0, decimals.saturating_sub(2)) + "%",
            (Measure::Seconds, _) => Span::from_secs_f64(value).to_string(),
        }
    }
}

fn tenfolds(first: f64) -> impl Iterator<Item = f64> {
    std::iter::successors(Some(first), |value| Some(value * 10.0))
}

/// The least 1, 2 or 5 times a power of ten that is at least this.
fn round_number(least: f64) -> f64 {
    let mut round = tenfolds(1.0).flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * power / 1e9));
    round.find(|round| *round >= least).unwrap_or(least)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_take_in_every_value() {
        let labels = |values: [f64; 2], measure| {
            Scale::over(values, measure).ticks().into_iter().map(|(_, label)| label).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(labels([0.0, 0.07], Measure::Number), "0.00 0.02 0.04 0.06 0.08");
        assert_eq!(labels([1020.0, 2900.0], Measure::Number), "1,000 1,500 2,000 2,500 3,000");
        assert_eq!(labels([0.0, 0.007], Measure::Share), "0.0% 0.2% 0.4% 0.6% 0.8%");
        assert_eq!(labels([0.0, 0.0], Measure::Number), "0 1");
        assert_eq!(labels([0.0, 3000.0], Measure::Seconds), "0s 15m 30m 45m 1h");
    }
}
