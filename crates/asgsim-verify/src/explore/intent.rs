//! What proptest draws and shrinks: descriptions of actions that fit any group, and become real ones during a run.

use asgsim_scenario::Span;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

/// The seconds between an action and the moment or the action that it is near. A gap shrinks toward the first.
pub(super) const GAPS: [u64; 7] = [60, 300, 30, 5, 1, 1, 0];

/// A position in a list or a range, as a fraction of its length. It shrinks toward the start.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fraction(u16);

impl Fraction {
    /// A number below `len`, or 0.
    pub fn of(self, len: u64) -> u64 {
        ((u128::from(len) * u128::from(self.0)) >> u16::BITS) as u64
    }

    pub fn among<T>(self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let items: Vec<_> = items.into_iter().collect();
        let index = self.of(items.len() as u64);
        items.into_iter().nth(index as usize)
    }

    /// A number from 1 to `most`. Small ones are likelier than large, and `most` itself comes one time in eight or more.
    pub fn up_to(self, most: u64) -> u64 {
        self.of(self.of(most.saturating_mul(4).div_ceil(3))).saturating_add(1).min(most)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum When {
    Anywhere,
    /// So long after the action that was added last.
    Next(Span),
    /// So close to a moment of some kind.
    Near(Fraction, Span),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Intent {
    pub when: When,
    /// Which time, or which moment of its kind.
    pub place: Fraction,
    /// Which of the actions that are possible then.
    pub action: Fraction,
    /// Which instance, zone, process or hook.
    pub subject: Fraction,
    /// Whether to prefer the instance that the moment is about.
    pub aimed: bool,
    pub amount: Fraction,
    /// The action's yes or no: up or down, whether to decrement, and so on.
    pub flag: bool,
}

/// The intents of the case with this seed, and the ways to simplify them.
pub(super) fn draw(seed: u64, most: usize) -> impl ValueTree<Value = Vec<Intent>> {
    let fraction = || any::<u16>().prop_map(Fraction);
    let gap = || select(&GAPS).prop_map(Span::from_secs);
    let when = prop_oneof![
        2 => Just(When::Anywhere),
        1 => gap().prop_map(When::Next),
        4 => (fraction(), gap()).prop_map(|(kind, gap)| When::Near(kind, gap)),
    ];
    let intent = (when, fraction(), fraction(), fraction(), any::<bool>(), fraction(), any::<bool>()).prop_map(
        |(when, place, action, subject, aimed, amount, flag)| Intent {
            when,
            place,
            action,
            subject,
            aimed,
            amount,
            flag,
        },
    );
    let random = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
    let mut runner = TestRunner::new_with_rng(Config { failure_persistence: None, ..Config::default() }, random);
    // A lower bound above zero would keep shrinking from trying fewer, and an empty list tries the seed alone.
    vec(intent, 0..=most).new_tree(&mut runner).expect("the strategy has no filter")
}
