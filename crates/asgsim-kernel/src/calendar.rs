//! A queue for very many small entries in the near future, none of which is ever cancelled.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::Time;

/// An entry's time in the high half and its value in the low, so that the two are ordered as one number.
type Packed = u128;

const NONE: Packed = Packed::MAX;
const END: u32 = u32::MAX;

/// An entry that would be sorted behind more than this many others in its bucket goes to the heap instead.
const MAX_BUCKET_SCAN: u32 = 6;
/// Below this many entries, the heap alone is as fast as the wheel.
const MIN_ENTRIES_FOR_WHEEL: usize = 16;
const BUCKETS_PER_ENTRY: usize = 16;
const MAX_BUCKETS: usize = 1 << 18;

/// Entries that come out by time, and at one time by their own order.
///
/// This is a calendar queue. Most entries go into a wheel of short time buckets, in constant time. Those that are too
/// far ahead, or would crowd a bucket, spill into a heap. When many spill, the wheel is resized. Its size affects only
/// the speed, never the order.
#[derive(Clone, Debug)]
pub struct Calendar {
    wheel: Wheel,
    spilled: BinaryHeap<Reverse<Packed>>,
    /// The first entry of the wheel, and of the heap.
    first: [Packed; 2],
    /// The time of the last entry that came out. No entry may be earlier.
    now: u64,
    /// The pushes and spills since resizing the wheel was last considered.
    pushes: usize,
    spills: usize,
}

impl Default for Calendar {
    fn default() -> Self {
        Self { wheel: Wheel::default(), spilled: BinaryHeap::new(), first: [NONE; 2], now: 0, pushes: 0, spills: 0 }
    }
}

impl Calendar {
    /// Adds an entry, at or after the time of the last one that came out.
    #[inline]
    pub fn push(&mut self, at: Time, entry: u64) {
        debug_assert!(at.as_nanos() >= self.now, "time never reverses");
        self.pushes += 1;
        if !self.place(Packed::from(at.as_nanos()) << 64 | Packed::from(entry)) {
            self.note_spill();
        }
    }

    /// How many entries it holds.
    pub fn len(&self) -> usize {
        self.wheel.len + self.spilled.len()
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// When the first entry is due, or [`Time::NEVER`] if there is none.
    #[inline]
    pub fn next_at(&self) -> Time {
        Time::from_nanos(time_of(self.first[0]).min(time_of(self.first[1])))
    }

    /// Takes out the first entry.
    #[inline]
    pub fn pop(&mut self) -> Option<u64> {
        let [on_wheel, on_heap] = self.first;
        let first = if on_wheel < on_heap {
            self.first[0] = self.wheel.remove_first(time_of(on_wheel));
            on_wheel
        } else {
            self.spilled.pop()?;
            self.first[1] = self.spilled.peek().map_or(NONE, |Reverse(next)| *next);
            on_heap
        };
        self.now = time_of(first);
        Some(first as u64)
    }

    /// Stores an entry, and returns whether it went on the wheel rather than the heap.
    #[inline]
    fn place(&mut self, packed: Packed) -> bool {
        let fitted = self.wheel.insert(packed, self.now);
        if fitted {
            self.first[0] = self.first[0].min(packed);
        } else {
            self.spilled.push(Reverse(packed));
            self.first[1] = self.first[1].min(packed);
        }
        fitted
    }

    /// Resizing costs as much as sorting the entries, so it is done only after as many spills as there are entries, and
    /// only if more than one push in 16 has spilled.
    #[cold]
    fn note_spill(&mut self) {
        self.spills += 1;
        let len = self.len();
        if self.spills >= len.max(4 * MIN_ENTRIES_FOR_WHEEL) {
            if self.spills * 16 > self.pushes && len >= MIN_ENTRIES_FOR_WHEEL {
                self.resize_wheel();
            }
            (self.pushes, self.spills) = (0, 0);
        }
    }

    /// Sizes the wheel to cover three times the delay within which 90% of the entries are due.
    fn resize_wheel(&mut self) {
        let mut entries: Vec<_> =
            self.wheel.entries().chain(self.spilled.drain().map(|Reverse(packed)| packed)).collect();
        entries.sort_unstable();
        let buckets = (entries.len() * BUCKETS_PER_ENTRY).next_power_of_two().min(MAX_BUCKETS);
        let reach = time_of(entries[entries.len() * 9 / 10]) - self.now;
        self.wheel = Wheel::new(buckets, (reach / buckets as u64 * 3).next_power_of_two().trailing_zeros());
        self.first = [NONE; 2];
        entries.into_iter().for_each(|packed| _ = self.place(packed));
    }
}

#[inline]
fn time_of(packed: Packed) -> u64 {
    (packed >> 64) as u64
}

/// A ring of buckets, each a short sorted list. It holds only times within one turn of the present.
#[derive(Clone, Debug, Default)]
struct Wheel {
    /// A bucket spans 2 to this power nanoseconds.
    width_bits: u32,
    heads: Vec<u32>,
    /// A bit for each bucket that is in use.
    occupied: Vec<u64>,
    nodes: Vec<Node>,
    free: Vec<u32>,
    len: usize,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    packed: Packed,
    next: u32,
}

impl Wheel {
    fn new(buckets: usize, width_bits: u32) -> Self {
        Self { width_bits, heads: vec![END; buckets], occupied: vec![0; buckets / 64], ..Self::default() }
    }

    #[inline]
    fn bucket_of(&self, time: u64) -> usize {
        (time >> self.width_bits) as usize & (self.heads.len() - 1)
    }

    /// Returns false, and stores nothing, if the entry is too far ahead or its bucket is crowded.
    #[inline]
    fn insert(&mut self, packed: Packed, now: u64) -> bool {
        if (time_of(packed) >> self.width_bits) - (now >> self.width_bits) >= self.heads.len() as u64 {
            return false;
        }
        let bucket = self.bucket_of(time_of(packed));
        let (mut before, mut next, mut walked) = (END, self.heads[bucket], 0);
        while let Some(node) = self.nodes.get(next as usize).filter(|node| node.packed < packed) {
            (before, next, walked) = (next, node.next, walked + 1);
            if walked > MAX_BUCKET_SCAN {
                return false;
            }
        }
        let node = Node { packed, next };
        let index = self.free.pop().unwrap_or_else(|| {
            self.nodes.push(node);
            self.nodes.len() as u32 - 1
        });
        self.nodes[index as usize] = node;
        *self.nodes.get_mut(before as usize).map_or(&mut self.heads[bucket], |node| &mut node.next) = index;
        self.occupied[bucket / 64] |= 1 << (bucket % 64);
        self.len += 1;
        true
    }

    /// Removes the first entry, which is due at `time`, and returns the one that is then first.
    #[inline]
    fn remove_first(&mut self, time: u64) -> Packed {
        let bucket = self.bucket_of(time);
        let index = self.heads[bucket];
        let next = self.nodes[index as usize].next;
        self.heads[bucket] = next;
        self.occupied[bucket / 64] ^= u64::from(next == END) << (bucket % 64);
        self.free.push(index);
        self.len -= 1;
        if self.len == 0 {
            return NONE;
        }
        let mut word = bucket / 64;
        let mut bits = self.occupied[word] & u64::MAX << (bucket % 64);
        while bits == 0 {
            word = (word + 1) & (self.occupied.len() - 1);
            bits = self.occupied[word];
        }
        self.nodes[self.heads[word * 64 + bits.trailing_zeros() as usize] as usize].packed
    }

    fn entries(&self) -> impl Iterator<Item = Packed> {
        let node = |index: u32| self.nodes.get(index as usize);
        let lists =
            self.heads.iter().flat_map(move |head| std::iter::successors(node(*head), move |last| node(last.next)));
        lists.map(|node| node.packed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Seed, Stream};

    /// Stretches of short, long, equal and wildly mixed delays, through which the queue swells and drains.
    fn delay(stretch: u64, random: &mut Stream) -> u64 {
        match stretch % 5 {
            0 => (random.exponential() * 1e8) as u64,
            1 => random.below(40) as u64,
            2 => 1_000_000,
            3 => (random.exponential() * 1e13) as u64,
            _ => random.bits() >> (20 + random.below(44)),
        }
    }

    #[test]
    fn entries_come_out_as_from_a_plain_heap() {
        let mut random = Seed::new(1).stream();
        let (mut calendar, mut heap) = (Calendar::default(), BinaryHeap::new());
        let (mut now, mut most_on_wheel) = (0, 0);
        for step in 0..200_000 {
            let stretch = step / 5000;
            if random.chance([0.56, 0.5, 0.43][stretch as usize % 3]) {
                let (at, entry) = (now + delay(stretch, &mut random), random.below(50) as u64);
                calendar.push(Time::from_nanos(at), entry);
                heap.push(Reverse((at, entry)));
            } else {
                let first = heap.pop().map(|Reverse(first)| first);
                assert_eq!(calendar.pop(), first.map(|(_, entry)| entry));
                now = first.map_or(now, |(at, _)| at);
            }
            assert_eq!(calendar.next_at().as_nanos(), heap.peek().map_or(u64::MAX, |Reverse((at, _))| *at));
            most_on_wheel = most_on_wheel.max(calendar.wheel.len);
        }
        assert!(most_on_wheel > 200, "the wheel was hardly used: {most_on_wheel}");
    }
}
