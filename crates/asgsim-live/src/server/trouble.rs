//! What goes wrong on request: messages that are doubled, late or lost, and calls that are throttled.

use std::collections::BTreeMap;
use std::sync::Mutex;

use asgsim_kernel::{Seed, Span};
use asgsim_scenario::count;

/// The chance of each kind of trouble, from 0 to 1. By default there is none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trouble {
    /// That a message is delivered twice.
    pub duplicate: f64,
    /// That a message, or its duplicate, is late.
    pub late: f64,
    /// By how much, in virtual time.
    pub late_by: Span,
    /// That a message is never delivered.
    pub lost: f64,
    /// That a call to AWS's API is refused, with the error that makes an SDK try again.
    pub throttled: f64,
}

impl Default for Trouble {
    fn default() -> Self {
        Self { duplicate: 0.0, late: 0.0, late_by: Span::from_secs(120), lost: 0.0, throttled: 0.0 }
    }
}

/// Draws the trouble. Each draw is keyed by what it is about, so the order in which real clients act does not matter.
pub struct Troublemaker {
    chances: Trouble,
    seed: Seed,
    tally: Mutex<Tally>,
}

#[derive(Default)]
struct Tally {
    duplicated: u64,
    late: u64,
    lost: u64,
    throttled: u64,
    /// How many calls there have been of each action, by the hash of its name.
    calls: BTreeMap<u16, u64>,
}

impl Troublemaker {
    pub fn new(chances: Trouble, seed: u64) -> Self {
        Self { chances, seed: Seed::new(seed).named("trouble"), tally: Mutex::default() }
    }

    /// The delay of each copy of a message that this recipient gets. A lost message has no copy.
    ///
    /// Trouble is counted only if the recipient `has_reader`, so that the summary tells what the handler met.
    pub fn delays_of_copies(&self, recipient: &str, has_reader: bool, message: u64) -> Vec<Span> {
        let seed = self.seed.named(recipient).numbered(message);
        let tally = if has_reader { &mut *super::lock(&self.tally) } else { &mut Tally::default() };
        let happens = |concern, chance, times: &mut u64| draw(seed.named(concern), chance, times);
        if happens("lost", self.chances.lost, &mut tally.lost) {
            return Vec::new();
        }
        let copies = 1 + usize::from(happens("duplicate", self.chances.duplicate, &mut tally.duplicated));
        let delay = |copy| self.chances.late_by * u64::from(happens(copy, self.chances.late, &mut tally.late));
        ["first", "second"].into_iter().take(copies).map(delay).collect()
    }

    /// Whether the next call of this action is throttled.
    pub fn throttles(&self, action: &str) -> bool {
        let (seed, mut tally) = (self.seed.named("call").named(action), super::lock(&self.tally));
        // A short hash, since a client can make up any number of actions.
        let calls = tally.calls.entry(seed.stream().bits() as u16).or_default();
        *calls += 1;
        draw(seed.numbered(*calls), self.chances.throttled, &mut tally.throttled)
    }

    /// What went wrong, if any trouble was asked for.
    pub fn summary(&self) -> Option<String> {
        let Trouble { duplicate, late, lost, throttled, .. } = self.chances;
        let tally = super::lock(&self.tally);
        let kinds = [
            (duplicate, tally.duplicated, "message", "duplicated"),
            (late, tally.late, "message", "late"),
            (lost, tally.lost, "message", "lost"),
            (throttled, tally.throttled, "call", "throttled"),
        ];
        let asked = kinds.into_iter().filter(|(chance, ..)| *chance > 0.0);
        let told: Vec<_> = asked.map(|(_, times, noun, what)| format!("{} {what}", count(times, noun))).collect();
        (!told.is_empty()).then(|| format!("trouble: {}", told.join(", ")))
    }
}

fn draw(seed: Seed, chance: f64, times: &mut u64) -> bool {
    let happens = seed.stream().chance(chance);
    *times += u64::from(happens);
    happens
}
