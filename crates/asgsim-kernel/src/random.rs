//! Random streams addressed by name, so that one draw never shifts another.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{RngCore, SeedableRng};

use crate::logarithm::{fill_negative_ln, negative_ln};

/// A run's seed, narrowed step by step to one concern and one subject.
///
/// Two runs that differ in a setting then share every draw that the setting does not touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seed(u64);

impl Seed {
    /// The root of a run's streams.
    pub const fn new(seed: u64) -> Self {
        Self(0).numbered(seed)
    }

    /// The seed of a named part.
    #[inline]
    pub fn named(self, name: &str) -> Self {
        let words = name.as_bytes().chunks(8).map(|chunk| chunk.iter().fold(0, |word, &b| word << 8 | u64::from(b)));
        words.fold(self.numbered(name.len() as u64), Self::numbered)
    }

    /// The seed of a numbered part. This is SplitMix64's mixer: the standard hasher may change between Rust releases.
    pub const fn numbered(self, number: u64) -> Self {
        let mut z = (self.0 ^ number).wrapping_add(0x9e37_79b9_7f4a_7c15);
        z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(z ^ (z >> 31))
    }

    /// The stream of draws at this address.
    pub fn stream(self) -> Stream {
        Stream(Xoshiro256PlusPlus::seed_from_u64(self.0))
    }
}

/// A portable sequence of random draws. Each method takes exactly one.
#[derive(Clone, Debug)]
pub struct Stream(Xoshiro256PlusPlus);

impl Stream {
    /// 64 random bits.
    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// A number strictly between 0 and 1.
    #[inline]
    pub fn fraction(&mut self) -> f64 {
        // The bits make a number from 1 up to 2. Taking off just under 1 leaves it in the middle of its step.
        f64::from_bits(self.bits() >> 12 | 1.0_f64.to_bits()) - (1.0 - f64::EPSILON / 2.0)
    }

    /// An index below `len`.
    #[inline]
    pub fn below(&mut self, len: usize) -> usize {
        ((u128::from(self.bits()) * len as u128) >> 64) as usize
    }

    /// True with the given probability.
    pub fn chance(&mut self, probability: f64) -> bool {
        self.fraction() < probability
    }

    /// An exponential draw with mean 1.
    #[inline]
    pub fn exponential(&mut self) -> f64 {
        negative_ln(self.fraction())
    }

    /// Fills a slice with the draws that [`exponential`](Self::exponential) would give, but more quickly.
    pub fn fill_exponential(&mut self, draws: &mut [f64]) {
        fill_negative_ln(draws, || self.fraction());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn draws_are_the_same_on_every_platform() {
        assert_eq!(Seed::new(1).named("launch").named("i-1").stream().bits(), 13_964_814_471_338_615_379);
    }

    #[test]
    fn addresses_that_differ_give_different_streams() {
        let root = Seed::new(1);
        let seeds = [
            root.named("ab").named("c"),
            root.named("a").named("bc"),
            root.named("abc"),
            Seed::new(2).named("abc"),
            root.numbered(2),
            Seed::new(2).numbered(1),
        ];
        let draws: std::collections::BTreeSet<_> = seeds.iter().map(|seed| seed.stream().bits()).collect();
        assert_eq!(draws.len(), seeds.len());
    }

    #[test]
    fn first_draws_of_neighbouring_seeds_are_even() {
        let mut counts = [0_u32; 3];
        for seed in 0..30_000 {
            counts[Seed::new(seed).named("pick").stream().below(3)] += 1;
        }
        assert!(counts.iter().all(|count| count.abs_diff(10_000) < 300), "{counts:?}");
    }
}
