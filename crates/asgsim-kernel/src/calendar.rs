//! A queue for very many small entries in the near future, none of which is ever cancelled.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::Time;

/// An entry's time in the high half and its value in the low, so that the two are ordered as one number.
type Packed = u128;

/// Below this many entries, the heap alone is as fast as the wheel.
const MIN_ENTRIES_FOR_WHEEL: usize = 64;
/// A bucket is about as wide as would hold this many, if the entries were spread evenly. The nearest hold more.
const ENTRIES_PER_BUCKET: usize = 10;
/// A bucket of up to this many is put in order by counting.
const MOST_RANKED: usize = 32;
/// Beyond this many buckets for the nearest 90% of the entries, buckets grow wider instead. With more, their ends would
/// not stay in the processor's cache.
const MAX_NEAR_BUCKETS: usize = 512;
/// A bucket that has grown past this gives its memory back once it is emptied.
const MAX_KEPT_CAPACITY: usize = 64;

/// Entries that come out by time, and at one time by their own order.
///
/// This is a calendar queue. Most entries are appended to one of a wheel of time buckets, and a bucket is sorted only when
/// its time comes. Entries that are too near or too far for the wheel spill into a heap. When many spill, the wheel is
/// resized. Its size affects only the speed, never the order.
#[derive(Clone, Debug)]
pub struct Calendar {
    wheel: Wheel,
    /// The bucket that was last taken off the wheel, with its first entry last. It is empty only if the wheel is.
    sorted: Vec<Packed>,
    spilled: BinaryHeap<Reverse<Packed>>,
    /// When the first of those is due.
    spilled_from: u64,
    /// How many entries there were when the wheel was sized.
    sized_for: usize,
    /// The spills, and the entries taken off the wheel, since resizing it was last considered.
    spills: usize,
    taken: usize,
}

impl Default for Calendar {
    fn default() -> Self {
        let (wheel, sorted, spilled) = Default::default();
        Self { wheel, sorted, spilled, spilled_from: u64::MAX, sized_for: 0, spills: 0, taken: 0 }
    }
}

impl Calendar {
    /// Adds an entry.
    #[inline(always)]
    pub fn push(&mut self, at: Time, entry: u64) {
        let packed = Packed::from(at.as_nanos()) << 64 | Packed::from(entry);
        if self.sorted.is_empty() || !self.wheel.insert(packed) {
            self.spill(packed);
        }
    }

    /// How many entries it holds.
    pub fn len(&self) -> usize {
        self.wheel.len + self.sorted.len() + self.spilled.len()
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// When the first entry is due, or [`Time::NEVER`] if there is none.
    #[inline]
    pub fn next_at(&self) -> Time {
        Time::from_nanos(self.sorted.last().map_or(u64::MAX, |first| time_of(*first)).min(self.spilled_from))
    }

    /// Takes out the first entry.
    #[inline]
    pub fn pop(&mut self) -> Option<u64> {
        self.pop_by(Time::NEVER).map(|(_, entry)| entry)
    }

    /// Takes out the first entry, with its time, if it is due by `until`.
    #[inline(always)]
    pub fn pop_by(&mut self, until: Time) -> Option<(Time, u64)> {
        let first = if self.spilled_from > until.as_nanos() { self.pop_sorted_by(until) } else { self.pop_either() }?;
        Some((Time::from_nanos(time_of(first)), first as u64))
    }

    #[inline(always)]
    fn pop_sorted_by(&mut self, until: Time) -> Option<Packed> {
        let first = self.sorted.pop_if(|first| time_of(*first) <= until.as_nanos())?;
        if self.sorted.is_empty() {
            self.take_next_bucket();
        }
        Some(first)
    }

    #[inline(never)]
    fn pop_either(&mut self) -> Option<Packed> {
        match self.spilled.peek() {
            Some(&Reverse(first)) if self.sorted.last().is_none_or(|other| first < *other) => {
                self.spilled.pop();
                self.note_first_spilled();
                Some(first)
            }
            _ => self.pop_sorted_by(Time::NEVER),
        }
    }

    fn note_first_spilled(&mut self) {
        self.spilled_from = self.spilled.peek().map_or(u64::MAX, |Reverse(first)| time_of(*first));
    }

    #[inline(never)]
    fn take_next_bucket(&mut self) {
        self.wheel.take_next_bucket(&mut self.sorted);
        self.taken += self.sorted.len();
    }

    /// Resizing costs about as much as adding every entry, so it is done only after the entries have grown by half, or
    /// after as many spills as there are entries, if those are many beside what the wheel took.
    #[inline(never)]
    fn spill(&mut self, packed: Packed) {
        self.spilled.push(Reverse(packed));
        self.note_first_spilled();
        self.spills += 1;
        let len = self.len();
        if len >= MIN_ENTRIES_FOR_WHEEL && (self.spills >= len || 2 * len > 3 * self.sized_for) {
            if self.spills * 4 > self.taken || 2 * len > 3 * self.sized_for {
                self.resize_wheel();
            }
            (self.spills, self.taken) = (0, 0);
        }
    }

    /// Sizes the wheel to cover at least twice the delay within which 90% of the entries are due.
    #[cold]
    fn resize_wheel(&mut self) {
        let earliest = self.next_at().as_nanos();
        self.sized_for = self.len();
        let mut entries: Vec<_> = std::mem::take(&mut self.spilled).into_iter().map(|Reverse(packed)| packed).collect();
        entries.extend(std::mem::take(&mut self.wheel).buckets.into_iter().flatten().chain(self.sorted.drain(..)));
        let place = entries.len() * 9 / 10;
        let reach = time_of(*entries.select_nth_unstable(place).1) - earliest;
        let width = (reach / (entries.len() / ENTRIES_PER_BUCKET).min(MAX_NEAR_BUCKETS) as u64).max(1);
        let buckets = (2 * (reach >> width.ilog2()) as usize + 1).next_power_of_two();
        self.wheel = Wheel::new(buckets, width.ilog2(), earliest);
        self.spilled = entries.into_iter().filter(|packed| !self.wheel.insert(*packed)).map(Reverse).collect();
        self.note_first_spilled();
        self.take_next_bucket();
    }
}

#[inline]
fn time_of(packed: Packed) -> u64 {
    (packed >> 64) as u64
}

/// A ring of unsorted buckets. It holds only times within one turn of the next bucket.
#[derive(Clone, Debug, Default)]
struct Wheel {
    /// A bucket spans 2 to this power nanoseconds.
    width_bits: u32,
    /// The number, counted from t=0, of the first bucket that has not been taken.
    next: u64,
    buckets: Vec<Vec<Packed>>,
    len: usize,
}

impl Wheel {
    fn new(buckets: usize, width_bits: u32, from: u64) -> Self {
        Self { width_bits, next: from >> width_bits, buckets: vec![Vec::new(); buckets], len: 0 }
    }

    #[inline(always)]
    fn bucket(&mut self, number: u64) -> &mut Vec<Packed> {
        let place = number as usize & (self.buckets.len() - 1);
        &mut self.buckets[place]
    }

    /// Returns false, and stores nothing, if the entry's bucket has been taken or is too far ahead.
    #[inline(always)]
    fn insert(&mut self, packed: Packed) -> bool {
        let number = time_of(packed) >> self.width_bits;
        let fits = number.wrapping_sub(self.next) < self.buckets.len() as u64;
        if fits {
            self.bucket(number).push(packed);
            self.len += 1;
        }
        fits
    }

    /// Moves the first bucket that is in use, if any is, to an empty list, in falling order.
    #[inline(never)]
    fn take_next_bucket(&mut self, sorted: &mut Vec<Packed>) {
        if sorted.capacity() > MAX_KEPT_CAPACITY {
            *sorted = Vec::new();
        }
        while sorted.is_empty() && self.len > 0 {
            std::mem::swap(self.bucket(self.next), sorted);
            self.next += 1;
        }
        self.len -= sorted.len();
        if sorted.len() <= MOST_RANKED {
            sort_by_time_roughly(sorted, self.width_bits);
        }
        if !sorted.is_sorted_by_key(|packed| Reverse(*packed)) {
            sorted.sort_unstable_by_key(|packed| Reverse(*packed));
        }
    }
}

/// Puts a small bucket in falling order, but for times that are very close. Each entry's place is the number of later
/// ones. Counting them takes no branch and suits vector instructions, where a sort would guess wrong once for each entry.
fn sort_by_time_roughly(entries: &mut [Packed], width_bits: u32) {
    let (mut keys, mut copy) = ([i16::MIN; MOST_RANKED], [0; MOST_RANKED]);
    for (index, ((key, copy), packed)) in keys.iter_mut().zip(&mut copy).zip(&*entries).enumerate() {
        // The time within the bucket fills the high bits, and the index makes each key differ.
        let within = (time_of(*packed).rotate_right(width_bits) >> 48) as usize;
        (*key, *copy) = ((within / MOST_RANKED * MOST_RANKED + index) as i16 ^ i16::MIN, *packed);
    }
    for (key, packed) in keys.iter().zip(&copy[..entries.len()]) {
        let later: i16 = keys.iter().map(|other| i16::from(other > key)).sum();
        entries[later as usize] = *packed;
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
