//! A logarithm for the hot loop: portable, as `libm`'s is, but with no division or branch.

use std::f64::consts::LN_2;

const TABLE_BITS: u32 = 8;
const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;

/// For each of 256 slices of [1, 2), the reciprocal of its midpoint and the midpoint's logarithm.
static TABLE: [(f64, f64); 1 << TABLE_BITS] = {
    let mut table = [(0.0, 0.0); 1 << TABLE_BITS];
    let mut index = 0;
    while index < table.len() {
        let midpoint = 1.0 + (index as f64 + 0.5) / table.len() as f64;
        // ln m = 2 atanh z, by its series, since no logarithm can be called in a constant.
        let z = (midpoint - 1.0) / (midpoint + 1.0);
        let (mut sum, mut term) = (0.0, 20);
        while term >= 0 {
            sum = sum * z * z + 1.0 / (2 * term + 1) as f64;
            term -= 1;
        }
        table[index] = (1.0 / midpoint, 2.0 * z * sum);
        index += 1;
    }
    table
};

/// `-ln x` for a positive, normal `x` up to 1. It is off by at most 1e-14, and never below zero.
#[inline]
pub(crate) fn negative_ln(x: f64) -> f64 {
    let (coarse, rest) = look_up(x);
    refine(coarse, rest)
}

/// Fills a slice with `-ln` of what `next` gives. The results are the same, but two steps in loops of their own let the
/// second use vector instructions.
#[inline(always)]
pub(crate) fn fill_negative_ln(results: &mut [f64], mut next: impl FnMut() -> f64) {
    let mut rests = [0.0; 64];
    for results in results.chunks_mut(rests.len()) {
        results.iter_mut().zip(&mut rests).for_each(|(coarse, rest)| (*coarse, *rest) = look_up(next()));
        results.iter_mut().zip(&rests).for_each(|(result, rest)| *result = refine(*result, *rest));
    }
}

/// `-ln` of a number near `x`, and by what share `x` is above that number.
#[inline(always)]
fn look_up(x: f64) -> (f64, f64) {
    let bits = x.to_bits();
    let halvings = f64::from(1023 - (bits >> FRACTION_BITS) as i32);
    let mantissa = f64::from_bits(bits & ((1 << FRACTION_BITS) - 1) | 1.0_f64.to_bits());
    let (reciprocal, ln_midpoint) = TABLE[(bits >> (FRACTION_BITS - TABLE_BITS)) as usize % TABLE.len()];
    (halvings * LN_2 - ln_midpoint, mantissa * reciprocal - 1.0)
}

#[inline(always)]
fn refine(coarse: f64, r: f64) -> f64 {
    let square = r * r;
    let ln_rest = r + square * ((r * (1.0 / 3.0) - 0.5) + square * (r * 0.2 - 0.25));
    (coarse - ln_rest).abs()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Seed;

    #[test]
    fn it_agrees_with_libm() {
        let mut stream = Seed::new(1).stream();
        let drawn = (0..200_000).map(|n| stream.fraction() / (1_u64 << (n % 24)) as f64);
        for x in drawn.chain([1.0, 1.0 - f64::EPSILON / 2.0, 0.5, f64::EPSILON / 2.0]) {
            assert!((negative_ln(x) + libm::log(x)).abs() < 1e-14, "{x}");
        }
    }
}
