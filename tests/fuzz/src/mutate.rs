//! Changes one word of an input and keeps its syntax. Most changes to random bytes would stop in the JSON, TOML or YAML
//! library, and never reach asgsim's own code.

use std::ops::Range;

use libfuzzer_sys::fuzzer_mutate;
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{RngCore, SeedableRng};

/// Values at the edges of asgsim's types, separated by spaces.
const EXTREMES: &str = "0 1 -1 2 100 101 0.5 1e-300 1e308 -1e308 nan inf 65536 1000000 2147483647 2147483648 \
    4294967295 4294967296 9223372036854775807 -9223372036854775808 18446744073709551615 18446744073709551616 \
    0s 1ns 100y 0% 100% 4294967295% 1e308/s 1/1ns 1Pi 9999-12-30T22:00:00Z 0000-01-01T00:00:00Z 1969-12-31T23:59:59Z \
    -009999-01-02T01:59:59Z PT0S PT4294967295H null true false [] {} é İ 日本 😀 ";

/// Half of the changes are libFuzzer's own. The others replace a word with an extreme value, with another word of the
/// input, or with a change of itself.
pub fn mutate(bytes: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let mut random = SplitMix64::seed_from_u64(seed.into());
    let mut below = |limit: usize| random.next_u32() as usize % limit;
    if size == 0 || below(2) == 0 {
        return fuzzer_mutate(bytes, size, most);
    }
    let input = &bytes[..size];
    // A value is more often worth changing than a key, and most values that can overflow have a digit.
    let (start, wants_digit) = (below(size), below(2) == 0);
    let old = word_from(input, (start..size).find(|at| wants_digit && input[*at].is_ascii_digit()).unwrap_or(start));
    let new = match below(4) {
        0 | 1 => EXTREMES.split(' ').nth(below(EXTREMES.split(' ').count())).unwrap_or_default().into(),
        2 => input[word_from(input, below(size))].to_vec(),
        _ => {
            let mut word = [&input[old.clone()], &[0; 32]].concat();
            let length = fuzzer_mutate(&mut word, old.len(), old.len() + 32);
            word[..length].to_vec()
        }
    };
    let changed = [&input[..old.start], &new, &input[old.end..]].concat();
    if changed.len() > most {
        return fuzzer_mutate(bytes, size, most);
    }
    bytes[..changed.len()].copy_from_slice(&changed);
    changed.len()
}

/// The word at `start`, or else the next one.
fn word_from(input: &[u8], start: usize) -> Range<usize> {
    let is_in_word = |at: &usize| {
        // A colon or a dot within a word, as in a date, is part of it. One before a space or a quote is syntax.
        let is_inner = *at > 0
            && input
                .get(at - 1..at + 2)
                .is_some_and(|it| it[0].is_ascii_alphanumeric() && it[2].is_ascii_alphanumeric());
        input[*at].is_ascii_alphanumeric() || b"_-+%".contains(&input[*at]) || b":.".contains(&input[*at]) && is_inner
    };
    let inside = (start..input.len()).find(is_in_word).unwrap_or(start);
    let first = (0..inside).rev().take_while(is_in_word).last().unwrap_or(inside);
    first..(inside..input.len()).find(|at| !is_in_word(at)).unwrap_or(input.len())
}
