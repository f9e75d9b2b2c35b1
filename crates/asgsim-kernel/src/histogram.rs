//! Percentiles of any number of lengths, in fixed memory.

use crate::Span;

/// Each doubling is cut into 2^9 bins, so lengths in one bin differ by under 0.2%.
const BIN_BITS: u32 = 9;
const BINS: usize = 1 << BIN_BITS;
const OCTAVES: usize = u64::BITS as usize;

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
        self.place(length, self.count);
    }

    /// Counts several lengths, which is quicker than counting each.
    #[inline]
    pub fn record_all(&mut self, lengths: impl Iterator<Item = Span>) {
        let (mut count, mut total_nanos) = (self.count, self.total_nanos);
        for length in lengths {
            count += 1;
            total_nanos += u128::from(length.as_nanos());
            self.place(length, count);
        }
        (self.count, self.total_nanos) = (count, total_nanos);
    }

    /// Counts so many lengths of zero.
    pub fn record_zeros(&mut self, count: u64) {
        match &mut self.octaves[0] {
            Some(bins) => {
                bins[0].count += count;
                self.count += count;
            }
            None => self.record_all((0..count).map(|_| Span::ZERO)),
        }
    }

    /// Stores the length that brings the count to `count`.
    #[inline(always)]
    fn place(&mut self, length: Span, count: u64) {
        let (octave, bin) = place_of(length);
        match &mut self.octaves[octave] {
            Some(bins) => bins[bin].add(length),
            None => self.place_without_octave(length, count),
        }
    }

    #[cold]
    fn place_without_octave(&mut self, length: Span, count: u64) {
        self.listed.reserve_exact(MOST_LISTED + 1 - self.listed.len());
        self.listed.push(length);
        if count > MOST_LISTED as u64 {
            self.move_to_bins();
        }
    }

    fn move_to_bins(&mut self) {
        for length in self.listed.drain(..) {
            let (octave, bin) = place_of(length);
            self.octaves[octave].get_or_insert_with(empty_octave)[bin].add(length);
        }
    }

    /// The mean, if anything was counted.
    pub fn mean(&self) -> Option<Span> {
        self.total_nanos.checked_div(self.count.into()).map(|nanos| Span::from_nanos(nanos as u64))
    }

    /// How many lengths were counted.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The least length that `percent` of those counted do not exceed, if anything was counted.
    pub fn percentile(&self, percent: u64) -> Option<Span> {
        self.quantiles([percent * 10])[0]
    }

    /// The same for several shares at once, which are in thousandths and in rising order.
    pub fn quantiles<const N: usize>(&self, thousandths: [u64; N]) -> [Option<Span>; N] {
        self.at_ranks(thousandths.map(|share| (self.count * share).div_ceil(1000).max(1)))
    }

    /// The longest length for an `n` of 1, the next for 2, and so on, if so many were counted.
    pub fn nth_longest(&self, n: u64) -> Option<Span> {
        self.at_ranks([self.count.checked_sub(n)? + 1])[0]
    }

    /// What a percentile would read if it fell on this length, which must have been counted: the longest in its bin.
    pub fn as_reported(&self, length: Span) -> Span {
        let (octave, bin) = place_of(length);
        self.octaves[octave].as_ref().map_or(length, |bins| bins[bin].longest.max(length))
    }

    /// Counts all that another has counted.
    pub fn merge(&mut self, other: &Self) {
        if other.count <= MOST_LISTED as u64 {
            return other.listed.iter().for_each(|&length| self.record(length));
        }
        self.move_to_bins();
        for (ours, theirs) in self.octaves.iter_mut().zip(&other.octaves) {
            let Some(theirs) = theirs else { continue };
            for (bin, added) in ours.get_or_insert_with(empty_octave).iter_mut().zip(theirs.iter()) {
                *bin = Bin { count: bin.count + added.count, longest: bin.longest.max(added.longest) };
            }
        }
        self.count += other.count;
        self.total_nanos += other.total_nanos;
    }

    /// The lengths at these places from the shortest, which count from 1 and are in rising order.
    fn at_ranks<const N: usize>(&self, ranks: [u64; N]) -> [Option<Span>; N] {
        if self.count <= MOST_LISTED as u64 {
            let mut room = [Span::ZERO; MOST_LISTED];
            let sorted = &mut room[..self.listed.len()];
            sorted.copy_from_slice(&self.listed);
            sorted.sort_unstable();
            return ranks.map(|rank| sorted.get(rank as usize - 1).copied());
        }
        let mut bins = self.octaves.iter().flatten().flat_map(|bins| bins.iter());
        let (mut seen, mut longest) = (0, Span::ZERO);
        ranks.map(|rank| {
            while seen < rank {
                let bin = bins.next()?;
                (seen, longest) = (seen + bin.count, bin.longest);
            }
            Some(longest)
        })
    }
}

fn empty_octave() -> Box<[Bin; BINS]> {
    Box::new([Bin::default(); BINS])
}

/// A length's octave, and its bin there. These are the exponent and the first bits of the length as a float, which takes
/// fewer instructions than counting zeros. One is added because zero has no exponent.
#[inline]
fn place_of(length: Span) -> (usize, usize) {
    let nanos = length.as_nanos().min(i64::MAX as u64 - 1) as i64 + 1;
    let place = (((nanos as f64).to_bits() - 1.0_f64.to_bits()) >> (f64::MANTISSA_DIGITS - 1 - BIN_BITS)) as usize;
    (place / BINS % OCTAVES, place % BINS)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Seed;

    #[test]
    fn percentiles_agree_with_a_sorted_list() {
        for count in [1, MOST_LISTED, MOST_LISTED + 1, 50_000] {
            let mut stream = Seed::new(1).stream();
            let mut lengths: Vec<_> = (0..count).map(|_| stream.bits() >> (1 + stream.below(63))).collect();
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
    fn two_that_are_merged_give_what_one_would_have() {
        for (first, second) in [(0, 3), (40, 40), (3, 500), (500, 3), (500, 500)] {
            let (mut stream, mut parts, mut whole) = (Seed::new(1).stream(), Vec::new(), Histogram::default());
            for count in [first, second] {
                let mut part = Histogram::default();
                for length in (0..count).map(|_| Span::from_nanos(stream.bits() >> 30)) {
                    part.record(length);
                    whole.record(length);
                }
                parts.push(part);
            }
            let mut merged = parts.remove(0);
            merged.merge(&parts[0]);
            let figures = |it: &Histogram| (it.mean(), it.quantiles([1, 500, 999]), it.nth_longest(2));
            assert_eq!(figures(&merged), figures(&whole));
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
