//! Random lengths of time.

use std::sync::Arc;

use crate::logarithm::{fill_negative_ln, negative_ln};
use crate::{Span, Stream, normal};

/// A length of time that may vary from draw to draw.
#[derive(Clone, Debug, PartialEq)]
pub struct Distribution {
    pub(crate) shape: Shape,
    pub(crate) max: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Shape {
    Fixed(Span),
    Uniform(Span, Span),
    Exponential {
        mean: Span,
    },
    LogNormal {
        p50: Span,
        p99: Span,
        sigma: f64,
    },
    /// Sorted, and never empty.
    Samples(Arc<[Span]>),
}

impl Distribution {
    /// Always no time at all.
    pub const ZERO: Self = Self::fixed(Span::ZERO);

    const fn of(shape: Shape) -> Self {
        Self { shape, max: Span::LONGEST }
    }

    /// Always the same length.
    pub const fn fixed(length: Span) -> Self {
        Self::of(Shape::Fixed(length))
    }

    /// Any length between two ends, all equally likely.
    pub fn uniform(one_end: Span, other_end: Span) -> Self {
        Self::of(Shape::Uniform(one_end.min(other_end), one_end.max(other_end)))
    }

    /// Exponential lengths with this mean.
    pub fn exponential(mean: Span) -> Self {
        Self::of(Shape::Exponential { mean })
    }

    /// Log-normal lengths with this median and 99th percentile, if `0 < p50 <= p99`.
    pub fn log_normal(p50: Span, p99: Span) -> Option<Self> {
        let sigma = libm::log(nanos(p99) / nanos(p50)) / normal::quantile(0.99);
        (!p50.is_zero() && p50 <= p99).then(|| Self::of(Shape::LogNormal { p50, p99, sigma }))
    }

    /// The log-normal with this median whose quantile at `share`, which must be above 0.5, is `length`.
    pub(crate) fn log_normal_through(p50: Span, share: f64, length: Span) -> Option<Self> {
        let stretch = normal::quantile(0.99) / normal::quantile(share);
        let p99 = Span::from_nanos_f64(nanos(length) * libm::pow(nanos(length) / nanos(p50), stretch - 1.0));
        Self::log_normal(p50, p99)
    }

    /// One of these lengths, all equally likely, if there are any.
    pub fn samples(mut lengths: Vec<Span>) -> Option<Self> {
        lengths.sort_unstable();
        (!lengths.is_empty()).then(|| Self::of(Shape::Samples(lengths.into())))
    }

    /// The same, but a draw above `max` becomes `max`.
    pub fn capped_at(self, max: Span) -> Self {
        Self { max, ..self }
    }

    /// Draws a length. It takes one draw from the stream whatever the shape, so compared runs stay in step.
    #[inline(always)]
    pub fn sample(&self, stream: &mut Stream) -> Span {
        self.quantile(stream.fraction())
    }

    /// Fills a slice with the draws that [`sample`](Self::sample) would give, but more quickly.
    pub fn sample_all(&self, stream: &mut Stream, lengths: &mut [Span]) {
        let Shape::Exponential { mean } = self.shape else { return lengths.fill_with(|| self.sample(stream)) };
        let mut draws = [0.0; 64];
        for lengths in lengths.chunks_mut(draws.len()) {
            fill_negative_ln(&mut draws[..lengths.len()], || 1.0 - stream.fraction());
            for (length, draw) in lengths.iter_mut().zip(&draws) {
                *length = Span::from_nanos_f64(nanos(mean) * draw).min(self.max);
            }
        }
    }

    /// The length that a share `p` of draws do not exceed, for `p` strictly between 0 and 1.
    #[inline(always)]
    pub fn quantile(&self, p: f64) -> Span {
        let length = match &self.shape {
            Shape::Fixed(length) => *length,
            Shape::Uniform(low, high) => *low + Span::from_nanos_f64(nanos(*high - *low) * p),
            Shape::Exponential { mean } => Span::from_nanos_f64(nanos(*mean) * negative_ln(1.0 - p)),
            Shape::LogNormal { p50, sigma, .. } => {
                Span::from_nanos_f64(nanos(*p50) * libm::exp(sigma * normal::quantile(p)))
            }
            Shape::Samples(lengths) => lengths[((p * lengths.len() as f64) as usize).min(lengths.len() - 1)],
        };
        length.min(self.max)
    }

    /// A length that no draw is below.
    pub fn shortest(&self) -> Span {
        let length = match &self.shape {
            Shape::Fixed(low) | Shape::Uniform(low, _) => *low,
            Shape::Exponential { .. } | Shape::LogNormal { .. } => Span::ZERO,
            Shape::Samples(lengths) => lengths[0],
        };
        length.min(self.max)
    }

    /// The one length that every draw has, if it is stated as one.
    #[inline]
    pub fn as_fixed(&self) -> Option<Span> {
        if let Shape::Fixed(length) = self.shape { Some(length.min(self.max)) } else { None }
    }

    /// Whether two draws can differ.
    pub fn varies(&self) -> bool {
        let shortest = match &self.shape {
            Shape::Fixed(length) | Shape::Uniform(length, _) => *length,
            Shape::Samples(lengths) => lengths[0],
            Shape::LogNormal { p50, p99, .. } if p50 == p99 => *p50,
            Shape::Exponential { .. } | Shape::LogNormal { .. } => Span::ZERO,
        };
        shortest < self.longest().unwrap_or(Span::LONGEST)
    }

    /// The longest possible draw, unless the tail has no end.
    pub fn longest(&self) -> Option<Span> {
        let own = match &self.shape {
            Shape::Fixed(length) | Shape::Uniform(_, length) => *length,
            Shape::Samples(lengths) => lengths[lengths.len() - 1],
            Shape::Exponential { mean } if mean.is_zero() => *mean,
            Shape::LogNormal { p50, p99, .. } if p50 == p99 => *p50,
            Shape::Exponential { .. } | Shape::LogNormal { .. } => Span::LONGEST,
        };
        Some(own.min(self.max)).filter(|longest| *longest < Span::LONGEST)
    }

    /// Draws the time remaining for work that is already in progress. Long pieces are more likely to be caught in
    /// progress, so they weigh more here than in [`sample`](Self::sample).
    pub fn sample_remainder(&self, stream: &mut Stream) -> Span {
        // The share of remainders below `x` is the mean capped at `x` over the mean; bisection inverts that.
        let wanted = Span::from_nanos_f64(nanos(self.mean()) * stream.fraction());
        let (mut low, mut high) = (wanted, self.longest().unwrap_or(Span::LONGEST));
        while (high - low).as_nanos() > low.as_nanos() >> 12 | 1 {
            let middle =
                Span::from_nanos_f64((nanos(low).max(1.0) * nanos(high)).sqrt()).max(low + Span::from_nanos(1));
            if self.mean_capped_at(middle) < wanted { low = middle } else { high = middle }
        }
        low
    }

    /// The mean length.
    pub fn mean(&self) -> Span {
        self.mean_capped_at(self.max)
    }

    /// The mean of the draws if each is cut off at `cap`.
    pub fn mean_capped_at(&self, cap: Span) -> Span {
        let cap = cap.min(self.max);
        let c = nanos(cap);
        match &self.shape {
            Shape::Fixed(length) => cap.min(*length),
            Shape::Uniform(low, _) if cap <= *low => cap,
            Shape::Uniform(low, high) => {
                let (reach, width) = (nanos(cap.min(*high) - *low), nanos(*high - *low).max(1.0));
                *low + Span::from_nanos_f64(reach - reach * reach / (2.0 * width))
            }
            Shape::Exponential { mean } if mean.is_zero() => Span::ZERO,
            Shape::Exponential { mean } => Span::from_nanos_f64(nanos(*mean) * -libm::expm1(-c / nanos(*mean))),
            Shape::LogNormal { p50, p99, .. } if p50 == p99 || cap.is_zero() => cap.min(*p50),
            Shape::LogNormal { p50, sigma, .. } => {
                let z = libm::log(c / nanos(*p50)) / sigma;
                let below = nanos(*p50) * libm::exp(sigma * sigma / 2.0) * normal::cdf(z - sigma);
                Span::from_nanos_f64(below + c * normal::cdf(-z))
            }
            Shape::Samples(lengths) => {
                let total: u128 = lengths.iter().map(|length| u128::from(cap.min(*length).as_nanos())).sum();
                Span::from_nanos((total / lengths.len() as u128) as u64)
            }
        }
    }
}

impl From<Span> for Distribution {
    fn from(length: Span) -> Self {
        Self::fixed(length)
    }
}

#[inline]
fn nanos(span: Span) -> f64 {
    // Every span that can be drawn fits an `i64`, and converting from a signed integer takes one instruction.
    span.min(Span::LONGEST).as_nanos() as i64 as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Seed;

    fn secs(secs: u64) -> Span {
        Span::from_secs(secs)
    }

    fn every_shape() -> Vec<Distribution> {
        let shapes = [
            Distribution::fixed(secs(40)),
            Distribution::uniform(secs(10), secs(50)),
            Distribution::exponential(secs(30)),
            Distribution::log_normal(secs(20), secs(200)).unwrap(),
            Distribution::samples(vec![secs(61), secs(12), secs(14)]).unwrap(),
        ];
        shapes.into_iter().flat_map(|shape| [shape.clone().capped_at(secs(25)), shape]).collect()
    }

    #[test]
    fn draws_average_to_the_stated_mean_and_respect_the_stated_longest() {
        for shape in every_shape() {
            let mut stream = Seed::new(7).stream();
            let draws: Vec<_> = (0..100_000).map(|_| shape.sample(&mut stream)).collect();
            let mean = draws.iter().map(|draw| draw.as_secs_f64()).sum::<f64>() / 1e5;
            assert!((mean / shape.mean().as_secs_f64() - 1.0).abs() < 0.01, "{shape:?} averaged {mean}");
            assert!(draws.iter().all(|draw| *draw <= shape.longest().unwrap_or(Span::LONGEST)));
        }
    }

    #[test]
    fn a_batch_holds_the_draws_that_single_ones_give() {
        for shape in every_shape() {
            let (mut batched, mut single, mut batch) =
                (Seed::new(7).stream(), Seed::new(7).stream(), [Span::ZERO; 150]);
            shape.sample_all(&mut batched, &mut batch);
            assert_eq!((batch, batched.bits()), (batch.map(|_| shape.sample(&mut single)), single.bits()));
        }
    }

    #[test]
    fn remainders_average_to_half_the_mean_square_over_the_mean() {
        for shape in every_shape() {
            let mut stream = Seed::new(7).stream();
            let squares = (0..400_000).map(|_| shape.sample(&mut stream).as_secs_f64()).map(|length| length * length);
            let expected = squares.sum::<f64>() / 4e5 / 2.0 / shape.mean().as_secs_f64();
            let mean = (0..20_000).map(|_| shape.sample_remainder(&mut stream).as_secs_f64()).sum::<f64>() / 2e4;
            assert!((mean / expected - 1.0).abs() < 0.05, "{shape:?} averaged {mean}, not {expected}");
        }
    }

    #[test]
    fn a_distribution_varies_only_if_its_draws_differ() {
        let constant = [
            Distribution::uniform(secs(10), secs(10)),
            Distribution::uniform(secs(10), secs(50)).capped_at(secs(10)),
            Distribution::exponential(Span::ZERO),
            Distribution::log_normal(secs(20), secs(20)).unwrap(),
            Distribution::samples(vec![secs(12), secs(12)]).unwrap(),
        ];
        for shape in every_shape().into_iter().chain(constant) {
            assert_eq!(shape.varies(), shape.quantile(0.001) != shape.quantile(0.999), "{shape:?}");
        }
    }

    #[test]
    fn a_log_normal_meets_its_two_percentiles() {
        let shape = Distribution::log_normal(secs(120), secs(2400)).unwrap();
        assert_eq!([0.5, 0.99].map(|p| shape.quantile(p).round_to(Span::from_millis(1))), [secs(120), secs(2400)]);
        assert_eq!(shape.longest(), None);
    }
}
