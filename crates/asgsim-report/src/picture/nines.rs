//! A scale for pass rates, on which the last percent is plain to see.

use crate::words::percent;

/// Ticks are at least this share of the axis apart.
const LEAST_GAP: f64 = 0.1;

/// From 0% to 100%, by the logarithm of the share that fails: 90%, 99% and 99.9% are about evenly spaced.
#[derive(Clone, Copy)]
pub(crate) struct Nines {
    /// Added to the share that fails, so that 100% has a place. It is the least share that the runs can show.
    finest: f64,
}

impl Nines {
    /// The scale for rates that are measured over so many runs.
    pub fn for_runs(runs: u64) -> Self {
        Self { finest: 1.0 / runs.max(100) as f64 }
    }

    /// Where a rate lies, from 0 to 1.
    pub fn place(self, rate: f64) -> f64 {
        let nines = |rate: f64| libm::log((1.0 + self.finest) / (1.0 - rate + self.finest));
        nines(rate) / nines(1.0)
    }

    /// The place and label of each tick.
    pub fn ticks(self) -> Vec<(f64, String)> {
        let failing = std::iter::successors(Some(0.1), |share| Some(share / 10.0));
        let inner = [0.5].into_iter().chain(failing.take_while(|share| *share > self.finest * 0.99));
        let has_room = |rate: &f64| (LEAST_GAP..=1.0 - LEAST_GAP).contains(&self.place(*rate));
        let rates = [0.0].into_iter().chain(inner.map(|share| 1.0 - share).filter(has_room)).chain([1.0]);
        rates.map(|rate| (self.place(rate), percent(rate))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_percent_takes_at_least_a_seventh_of_the_axis() {
        for scale in [1, 100, 1000, 10_000_000].map(Nines::for_runs) {
            assert_eq!([scale.place(0.0), scale.place(1.0)], [0.0, 1.0]);
            assert!((0.25..6.0 / 7.0).contains(&scale.place(0.99)), "{}", scale.place(0.99));
        }
    }

    #[test]
    fn it_has_a_tick_for_each_nine_that_the_runs_can_show() {
        let labels = |runs| Nines::for_runs(runs).ticks().into_iter().map(|tick| tick.1).collect::<Vec<_>>().join(" ");
        assert_eq!(labels(20), "0% 50% 90% 99% 100%");
        assert_eq!(labels(4000), "0% 90% 99% 99.9% 100%");
    }
}
