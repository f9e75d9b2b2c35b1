//! Percentiles of any number of lengths, in fixed memory.

use crate::Span;

/// Each doubling is cut into 2^9 bins, so lengths in one bin differ by under 0.2%.
const BIN_BITS: u32 = 9;
const BINS: usize = 1 << BIN_BITS;
const OCTAVES: usize = (u64::BITS - BIN_BITS + 1) as usize;

/// So many lengths are kept in a list, because to clear and search the bins would take much of a short run's time.
const MOST_LISTED: usize = 64;

/// Counts lengths of time. The mean is exact. A percentile is a length that was recorded, at most 0.2% above the true one,
/// and does not depend on the order of recording.
#[derive(Clone, Debug)]
pub struct Histogram {
    /// Every length, for as long as there are few.
    listed: Vec<Span>,
    /// Each is allocated when it is first used.
    octaves: [Option<Box<[Bin; BINS]>>; OCTAVES],
    count: u64,
    total_nanos: u128,
}

#[derive(Clone, Copy, Debug, Default)]
struct Bin {
    count: u64,
    longest: Span,
}

impl Bin {
    #[inline]
    fn add(&mut self, length: Span) {
        *self = Self { count: self.count + 1, longest: self.longest.max(length) };
    }
}

impl Default for Histogram {
    fn default() -> Self {
        Self { listed: Vec::new(), octaves: [const { None }; OCTAVES], count: 0, total_nanos: 0 }
    }
}

impl Histogram {
    /// Counts one length.
    #[inline]
    pub fn record(&mut self, length: Span) {
        self.count += 1;
        self.total_nanos += u128::from(length.as_nanos());
        let (octave, bin) = place_of(length);
        match &mut self.octaves[octave] {
            Some(bins) => bins[bin].add(length),
            None => self.record_without_octave(length),
        }
    }

    #[cold]
    fn record_without_octave(&mut self, length: Span) {
        self.listed.reserve_exact(MOST_LISTED + 1 - self.listed.len());
        self.listed.push(length);
        if self.count > MOST_LISTED as u64 {
            for length in self.listed.drain(..) {
                let (octave, bin) = place_of(length);
                self.octaves[octave].get_or_insert_with(|| Box::new([Bin::default(); BINS]))[bin].add(length);
            }
        }
    }

    /// The mean, if anything was counted.
    pub fn mean(&self) -> Option<Span> {
        self.total_nanos.checked_div(self.count.into()).map(|nanos| Span::from_nanos(nanos as u64))
    }

    /// The least length that `percent` of those counted do not exceed, if anything was counted.
    pub fn percentile(&self, percent: u64) -> Option<Span> {
        let (rank, mut seen) = ((self.count * percent).div_ceil(100).max(1), 0);
        if !self.listed.is_empty() {
            return Some(*self.listed.clone().select_nth_unstable(rank as usize - 1).1);
        }
        let reaches_rank = |bin: &&Bin| {
            seen += bin.count;
            seen >= rank
        };
        self.octaves.iter().flatten().flat_map(|bins| bins.iter()).find(reaches_rank).map(|bin| bin.longest)
    }
}

/// A length's octave, and its bin there.
#[inline]
fn place_of(length: Span) -> (usize, usize) {
    let nanos = length.as_nanos();
    let octave = (u64::BITS - BIN_BITS).saturating_sub(nanos.leading_zeros());
    (octave as usize, (nanos >> octave.saturating_sub(1)) as usize % BINS)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Seed;

    #[test]
    fn percentiles_agree_with_a_sorted_list() {
        for count in [1, MOST_LISTED, MOST_LISTED + 1, 50_000] {
            let mut stream = Seed::new(1).stream();
            let mut lengths: Vec<_> = (0..count).map(|_| stream.bits() >> stream.below(64)).collect();
            let (mut histogram, mut reversed) = (Histogram::default(), Histogram::default());
            lengths.iter().for_each(|&nanos| histogram.record(Span::from_nanos(nanos)));
            lengths.iter().rev().for_each(|&nanos| reversed.record(Span::from_nanos(nanos)));
            lengths.sort_unstable();
            for percent in 1..=100 {
                let exact = lengths[(percent as usize * count).div_ceil(100) - 1];
                let found = histogram.percentile(percent).unwrap().as_nanos();
                assert!(found >= exact && found - exact <= exact / 500, "p{percent} is {found}, not {exact}");
                assert_eq!(reversed.percentile(percent), histogram.percentile(percent));
            }
        }
    }

    #[test]
    fn a_constant_length_comes_back_exactly_and_nothing_as_none() {
        let mut histogram = Histogram::default();
        assert_eq!((histogram.mean(), histogram.percentile(50)), (None, None));
        histogram.record(Span::HOUR);
        assert_eq!((histogram.mean(), histogram.percentile(99)), (Some(Span::HOUR), Some(Span::HOUR)));
    }
}
