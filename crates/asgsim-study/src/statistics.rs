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

    /// The same with its interval so many times as wide, for a decision that is looked at again and again.
    pub(crate) fn widened(self, times: f64) -> Self {
        let stretch = |end: Option<f64>| Some(self.mean? + (end? - self.mean?) * times);
        Self { low: stretch(self.low), high: stretch(self.high), ..self }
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

/// The most of so many runs that can fail while the rest still show a pass rate of `rate`.
pub(crate) fn failures_allowed(runs: u64, rate: f64) -> u64 {
    (1..runs).take_while(|failures| wilson(runs - failures, runs).0 >= rate).count() as u64
}

/// Whether so many failures in so few runs are all but impossible, if a share of only `chance` of all runs fail.
///
/// Chernoff's bound puts that under 1 in 400, and the truth is several times less.
pub(crate) fn fails_more_often_than(chance: f64, failures: u64, runs: u64) -> bool {
    let surprise = |count: u64, chance: f64| match count {
        0 => 0.0,
        _ => count as f64 * libm::log(count as f64 / (runs as f64 * chance)),
    };
    failures as f64 > runs as f64 * chance && surprise(failures, chance) + surprise(runs - failures, 1.0 - chance) > 6.0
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
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let mut moments = Self::default();
        values.into_iter().for_each(|value| moments.add(value));
        moments
    }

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

/// What is kept of a series of parts and their wholes: enough for the ratio of their sums, and its interval.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Ratio {
    parts: Moments,
    wholes: Moments,
    /// The sum of the products of the two deviations.
    products: f64,
}

impl Ratio {
    pub fn add(&mut self, part: f64, whole: f64) {
        let deviation = part - self.parts.centre;
        self.parts.add(part);
        self.wholes.add(whole);
        self.products += deviation * (whole - self.wholes.centre);
    }

    /// The interval is the delta method's, which takes runs as independent, and not the pieces of work within one.
    pub fn estimate(&self) -> Estimate {
        let Self { parts, wholes, products } = *self;
        if parts.count == 0 {
            return Estimate::default();
        }
        let ratio = parts.sum / wholes.sum;
        let squares = (parts.squares - 2.0 * ratio * products + ratio * ratio * wholes.squares).max(0.0);
        let spread = Moments { squares, ..parts }.spread();
        let end = |reach: f64| (parts.count > 1).then(|| (ratio + reach / wholes.centre).clamp(0.0, ratio.max(1.0)));
        let (low, high) = (end(-spread), end(spread.max(parts.rare_value_margin(true))));
        Estimate { mean: Some(ratio), low, high, runs: parts.count, all_zero: parts.nonzero == 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
        assert_ends(Moments::of([1.0, 2.0, 3.0, 4.0, 5.0].map(|x| x + 1e9)).level(false), 1e9 + 1.0368, 1e9 + 4.9632);
    }

    #[test]
    fn values_that_are_all_alike_are_their_own_mean() {
        let estimate = Moments::of([0.1; 7]).level(false);
        assert_eq!([estimate.low, estimate.mean, estimate.high], [Some(0.1); 3]);
    }

    #[test]
    fn one_run_has_no_interval_and_none_has_no_mean() {
        assert_eq!(Moments::of([3.0]).level(true), Estimate { mean: Some(3.0), runs: 1, ..Estimate::default() });
        assert_eq!(Moments::of([]).level(true), Estimate::default());
    }

    #[test]
    fn a_loss_that_was_never_seen_is_not_ruled_out() {
        assert_ends(Moments::of([0.0; 20]).level(true), 0.0, 0.1611);
        assert_ends(Moments::of([0.0; 20]).difference(true), -0.1611, 0.1611);
    }

    #[test]
    fn the_interval_for_a_rare_loss_holds_the_truth_95_times_in_100() {
        const RUNS: u32 = 100;
        for chance in [0.002, 0.01, 0.02, 0.03, 0.05] {
            let (mut likelihood, mut covered) = ((0..RUNS).fold(1.0, |all, _| all * (1.0 - chance)), 0.0);
            for losses in 0..RUNS {
                let estimate = Moments::of((0..RUNS).map(|run| f64::from(run < losses))).level(true);
                assert!(estimate.low >= Some(0.0));
                covered += likelihood * f64::from(estimate.low <= Some(chance) && Some(chance) <= estimate.high);
                likelihood *= f64::from(RUNS - losses) / f64::from(losses + 1) * chance / (1.0 - chance);
            }
            assert!(covered >= 0.95, "{chance}: {covered}");
        }
    }

    fn ratio(pairs: impl IntoIterator<Item = (f64, f64)>) -> Estimate {
        let mut ratio = Ratio::default();
        pairs.into_iter().for_each(|(part, whole)| ratio.add(part, whole));
        ratio.estimate()
    }

    #[test]
    fn a_ratio_of_sums_weighs_each_run_by_its_whole() {
        let estimate = ratio([(1.0, 10.0), (2.0, 100.0), (9.0, 90.0)]);
        assert_eq!(estimate.mean, Some(0.06));
        // The residuals are 0.4, -4 and 3.6, so the standard error is 2.2030 over a mean whole of 66.667.
        assert_ends(estimate, 0.0, 0.06 + 4.302_653 * 2.203_028 / 66.666_667);
    }

    #[test]
    fn a_share_that_was_never_seen_may_be_one_piece_in_a_few_runs() {
        assert_ends(ratio([(0.0, 10.0); 20]), 0.0, 0.01611);
    }

    #[test]
    fn the_failures_allowed_are_the_most_that_still_show_the_rate() {
        assert_eq!([(50, 0.9), (100, 0.9), (1000, 0.99)].map(|(runs, rate)| failures_allowed(runs, rate)), [0, 4, 3]);
    }

    #[test]
    fn one_early_failure_does_not_rule_a_point_out_and_three_do() {
        assert_eq!([1, 2, 3].map(|failures| fails_more_often_than(0.003, failures, 32)), [false, false, true]);
        assert!(fails_more_often_than(0.0, 1, 32) && !fails_more_often_than(0.5, 0, 1000));
    }

    #[test]
    fn the_runs_needed_are_the_fewest_that_can_show_the_rate() {
        for rate in [0.5, 0.9, 0.95, 0.99, 0.999] {
            let runs = runs_to_show(rate);
            assert!(wilson(runs, runs).0 >= rate && wilson(runs - 1, runs - 1).0 < rate, "{rate}");
        }
    }
}
