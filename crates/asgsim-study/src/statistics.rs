//! Means and shares with their 95% intervals, in arithmetic that is the same on every platform.

use serde::Serialize;

/// The normal distribution's 97.5th percentile.
const Z: f64 = 1.959_963_984_540_054;

/// A mean or a share, and its 95% interval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The estimate, unless no run had a value.
    pub mean: Option<f64>,
    /// The interval's lower end. A mean of one run has none.
    pub low: Option<f64>,
    /// The interval's upper end.
    pub high: Option<f64>,
    /// How many runs it rests on.
    pub runs: u64,
    /// Whether it is a mean of values that were all zero. Its interval is then only what so many runs cannot rule out.
    #[serde(skip)]
    pub all_zero: bool,
}

impl Estimate {
    /// The share of `runs` that are `hits`, with Wilson's interval.
    pub(crate) fn share(hits: u64, runs: u64) -> Self {
        if runs == 0 {
            return Self::default();
        }
        let (low, high) = wilson(hits, runs);
        Self { mean: Some(hits as f64 / runs as f64), low: Some(low), high: Some(high), runs, all_zero: hits == 0 }
    }

    /// Whether the interval leaves out zero.
    pub fn differs_from_zero(&self) -> bool {
        self.low.is_some_and(|low| low > 0.0) || self.high.is_some_and(|high| high < 0.0)
    }

    pub(crate) fn within(self, least: f64, most: f64) -> Self {
        let clamp = |end: f64| end.clamp(least, most);
        Self { low: self.low.map(clamp), high: self.high.map(clamp), ..self }
    }
}

/// The fewest runs that can show a pass rate of `rate`, which they do only if every one passes.
pub fn runs_to_show(rate: f64) -> u64 {
    (Z * Z * rate / (1.0 - rate)).ceil().max(1.0) as u64
}

fn wilson(hits: u64, runs: u64) -> (f64, f64) {
    let (k, n) = (hits as f64, runs as f64);
    let (centre, reach) = (k + Z * Z / 2.0, Z * (k * (n - k) / n + Z * Z / 4.0).sqrt());
    let end = |numerator: f64| numerator / (n + Z * Z);
    (if hits == 0 { 0.0 } else { end(centre - reach) }, if hits == runs { 1.0 } else { end(centre + reach) })
}

/// The 97.5th percentile of Student's t, to four decimals or better.
fn student(freedom: u64) -> f64 {
    const FEW: [f64; 9] =
        [12.706_205, 4.302_653, 3.182_446, 2.776_445, 2.570_582, 2.446_912, 2.364_624, 2.306_004, 2.262_157];
    // Fisher's expansion in 1 / freedom.
    const SQUARE: f64 = Z * Z;
    const TERMS: [f64; 4] = [
        (SQUARE + 1.0) / 4.0,
        ((5.0 * SQUARE + 16.0) * SQUARE + 3.0) / 96.0,
        (((3.0 * SQUARE + 19.0) * SQUARE + 17.0) * SQUARE - 15.0) / 384.0,
        ((((79.0 * SQUARE + 776.0) * SQUARE + 1482.0) * SQUARE - 1920.0) * SQUARE - 945.0) / 92_160.0,
    ];
    let expanded = || Z * (1.0 + TERMS.iter().rev().fold(0.0, |sum, term| (sum + term) / freedom as f64));
    FEW.get(freedom as usize - 1).copied().unwrap_or_else(expanded)
}

/// What is kept of a series of values: enough for a mean and its interval.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Moments {
    count: u64,
    sum: f64,
    /// Welford's running mean and sum of squared deviations, which do not cancel.
    centre: f64,
    squares: f64,
    nonzero: u64,
    magnitude: f64,
}

impl Moments {
    pub fn add(&mut self, value: f64) {
        self.count += 1;
        self.sum += value;
        let deviation = value - self.centre;
        self.centre += deviation / self.count as f64;
        self.squares += deviation * (value - self.centre);
        self.nonzero += u64::from(value != 0.0);
        self.magnitude += value.abs();
    }

    /// The mean of something that is never negative.
    pub fn level(&self, is_count: bool) -> Estimate {
        let spread = self.spread();
        self.estimate(spread, spread.max(self.rare_value_margin(is_count))).within(0.0, f64::INFINITY)
    }

    /// The mean of differences, which can err either way.
    pub fn difference(&self, is_count: bool) -> Estimate {
        let reach = self.spread().max(self.rare_value_margin(is_count));
        self.estimate(reach, reach)
    }

    fn estimate(&self, below: f64, above: f64) -> Estimate {
        // The plain sum is exact for counts, and the running mean for values that are all alike.
        let mean = if self.squares == 0.0 { self.centre } else { self.sum / self.count as f64 };
        let end = |end| (self.count > 1).then_some(end);
        let (low, high) = (end(mean - below), end(mean + above));
        let has_values = self.count > 0;
        Estimate {
            mean: has_values.then_some(mean),
            low,
            high,
            runs: self.count,
            all_zero: has_values && self.nonzero == 0,
        }
    }

    /// Half of Student's interval.
    fn spread(&self) -> f64 {
        let n = self.count as f64;
        if self.count < 2 { 0.0 } else { student(self.count - 1) * (self.squares / (n - 1.0) / n).sqrt() }
    }

    /// How far the mean would move if values other than zero were as common as Wilson's interval allows.
    ///
    /// Student's interval is far too narrow for something rare, and has no width at all for what was never seen. That
    /// is taken to be 1 if it is a count; anything else has no natural size.
    fn rare_value_margin(&self, is_count: bool) -> f64 {
        if self.count == 0 {
            return 0.0;
        }
        let size = if self.nonzero == 0 { f64::from(is_count) } else { self.magnitude / self.nonzero as f64 };
        (wilson(self.nonzero, self.count).1 - self.nonzero as f64 / self.count as f64) * size
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(values: impl IntoIterator<Item = f64>) -> Moments {
        let mut moments = Moments::default();
        values.into_iter().for_each(|value| moments.add(value));
        moments
    }

    #[track_caller]
    fn assert_ends(estimate: Estimate, low: f64, high: f64) {
        let near = |end: Option<f64>, wanted: f64| (end.unwrap() - wanted).abs() < 1e-4;
        assert!(near(estimate.low, low) && near(estimate.high, high), "{estimate:?}");
    }

    #[test]
    fn shares_have_wilsons_interval() {
        assert_ends(Estimate::share(81, 263), 0.2553, 0.3662);
        assert_ends(Estimate::share(0, 20), 0.0, 0.1611);
        assert_ends(Estimate::share(1, 29), 0.0061, 0.1718);
    }

    #[test]
    fn percentiles_of_t_match_the_tables() {
        for (freedom, t) in [(1, 12.7062), (9, 2.2622), (10, 2.2281), (30, 2.0423), (120, 1.9799)] {
            assert!((student(freedom) - t).abs() < 1e-4, "{freedom}");
        }
    }

    #[test]
    fn a_mean_has_students_interval_even_far_from_zero() {
        assert_ends(of([1.0, 2.0, 3.0, 4.0, 5.0].map(|x| x + 1e9)).level(false), 1e9 + 1.0368, 1e9 + 4.9632);
    }

    #[test]
    fn values_that_are_all_alike_are_their_own_mean() {
        let estimate = of([0.1; 7]).level(false);
        assert_eq!([estimate.low, estimate.mean, estimate.high], [Some(0.1); 3]);
    }

    #[test]
    fn one_run_has_no_interval_and_none_has_no_mean() {
        assert_eq!(of([3.0]).level(true), Estimate { mean: Some(3.0), runs: 1, ..Estimate::default() });
        assert_eq!(of([]).level(true), Estimate::default());
    }

    #[test]
    fn a_loss_that_was_never_seen_is_not_ruled_out() {
        assert_ends(of([0.0; 20]).level(true), 0.0, 0.1611);
        assert_ends(of([0.0; 20]).difference(true), -0.1611, 0.1611);
    }

    #[test]
    fn the_interval_for_a_rare_loss_holds_the_truth_95_times_in_100() {
        const RUNS: u32 = 100;
        for chance in [0.002, 0.01, 0.02, 0.03, 0.05] {
            let (mut likelihood, mut covered) = ((0..RUNS).fold(1.0, |all, _| all * (1.0 - chance)), 0.0);
            for losses in 0..RUNS {
                let estimate = of((0..RUNS).map(|run| f64::from(run < losses))).level(true);
                assert!(estimate.low >= Some(0.0));
                covered += likelihood * f64::from(estimate.low <= Some(chance) && Some(chance) <= estimate.high);
                likelihood *= f64::from(RUNS - losses) / f64::from(losses + 1) * chance / (1.0 - chance);
            }
            assert!(covered >= 0.95, "{chance}: {covered}");
        }
    }

    #[test]
    fn the_runs_needed_are_the_fewest_that_can_show_the_rate() {
        for rate in [0.5, 0.9, 0.95, 0.99, 0.999] {
            let runs = runs_to_show(rate);
            assert!(wilson(runs, runs).0 >= rate && wilson(runs - 1, runs - 1).0 < rate, "{rate}");
        }
    }
}
