//! The highest 99th percentile of any one window of arrivals, in memory that does not grow with the length of a run.
//!
//! Only a length above the worst percentile so far can make a worse one. So a window counts all its lengths but keeps
//! only those, and is dropped as soon as what it still awaits could not make it the worst.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;

use asgsim_kernel::{Histogram, Span, Time};

#[derive(Clone, Debug)]
pub(super) struct WorstWindow {
    length: Span,
    /// The window of the latest arrival, which most pieces also end in.
    current: Window,
    starts: Time,
    /// The other windows that may yet matter, by their start.
    open: BTreeMap<Time, Window>,
    /// The start of the first window in which work may still arrive.
    passed: Time,
    /// What some window's percentile is sure to reach.
    worst: Span,
}

#[derive(Clone, Debug, Default)]
struct Window {
    /// The pieces that have given a length, or still may.
    expected: u64,
    recorded: u64,
    /// The lengths that were above the worst percentile when they came.
    longest: Option<Box<Histogram>>,
}

impl WorstWindow {
    pub fn new(length: Span) -> Self {
        let (starts, passed) = (Time::ZERO, Time::ZERO);
        Self { length, current: Window::default(), starts, open: BTreeMap::new(), passed, worst: Span::ZERO }
    }

    /// So many pieces have arrived in the window of `arrived`. Each will be either recorded or forgotten.
    #[inline(always)]
    pub fn expect(&mut self, arrived: Time, count: u64) {
        if !self.is_current(arrived) {
            self.make_current(arrived);
        }
        self.current.expected += count;
    }

    #[inline(always)]
    pub fn record(&mut self, arrived: Time, length: Span) {
        if self.is_current(arrived) {
            self.current.record(length, self.worst);
        } else {
            self.change_open(arrived, |window, worst| window.record(length, worst));
        }
    }

    /// Records `count` pieces that all arrived in the window of the latest arrival. Lengths of zero may be left out.
    #[inline]
    pub fn record_latest(&mut self, count: usize, lengths: &[Span]) {
        self.current.recorded += count as u64;
        let worst = self.worst;
        if let Some(first) = lengths.iter().position(|length| *length > worst) {
            let longer = lengths[first..].iter().copied().filter(|length| *length > worst);
            self.current.longest.get_or_insert_default().record_all(longer);
        }
    }

    #[inline]
    pub fn length(&self) -> Span {
        self.length
    }

    pub fn window_of(&self, time: Time) -> Range<Time> {
        let starts = if self.is_current(time) { self.starts } else { time.floor_to(self.length) };
        starts..starts + self.length
    }

    /// A piece will give no length.
    pub fn forget(&mut self, arrived: Time) {
        if self.is_current(arrived) {
            self.current.expected -= 1;
        } else {
            self.change_open(arrived, |window, _| window.expected -= 1);
        }
    }

    /// Nothing more will arrive before `now`.
    #[inline(always)]
    pub fn pass(&mut self, now: Time) {
        if now.as_nanos().saturating_sub(self.passed.as_nanos()) >= self.length.as_nanos() {
            self.pass_windows(now);
        }
    }

    /// How many windows it holds.
    pub fn held(&self) -> u64 {
        self.open.len() as u64
    }

    /// The result, if nothing more were recorded. It is zero if nothing was. The order of recording decides which length
    /// of the right histogram bin this is, so it is [rounded](Histogram::as_reported) before it is reported.
    pub fn worst(&self) -> Span {
        let each = self.open.values().chain([&self.current]).map(|it| it.nth_longest(place_of_p99(it.recorded)));
        each.fold(self.worst, Span::max)
    }

    #[inline(always)]
    fn is_current(&self, arrived: Time) -> bool {
        arrived.as_nanos().wrapping_sub(self.starts.as_nanos()) < self.length.as_nanos()
    }

    #[inline(never)]
    fn make_current(&mut self, arrived: Time) {
        debug_assert!(arrived >= self.passed, "work has arrived in a window that is over");
        let starts = arrived.floor_to(self.length);
        let left = std::mem::replace(&mut self.current, self.open.remove(&starts).unwrap_or_default());
        if left.expected > 0 && (self.starts >= self.passed || !left.settle(&mut self.worst)) {
            self.open.insert(self.starts, left);
        }
        self.starts = starts;
    }

    #[inline(never)]
    fn pass_windows(&mut self, now: Time) {
        let (from, until) = (self.passed, now.floor_to(self.length));
        self.open.extract_if(from..until, |_, window| window.settle(&mut self.worst)).for_each(drop);
        self.passed = until;
    }

    #[inline(never)]
    fn change_open(&mut self, arrived: Time, change: impl FnOnce(&mut Window, Span)) {
        let starts = arrived.floor_to(self.length);
        let Entry::Occupied(mut entry) = self.open.entry(starts) else { return };
        let window = entry.get_mut();
        let kept_before = window.kept();
        change(window, self.worst);
        // To settle a window reads its whole histogram, so that is tried only when one of its counts has halved or doubled.
        let has_doubled = window.kept() > kept_before && window.kept().is_power_of_two();
        let is_due = has_doubled || window.awaited().count_ones() <= 1;
        if is_due && starts < self.passed && window.settle(&mut self.worst) {
            entry.remove();
        }
    }
}

impl Window {
    #[inline(always)]
    fn record(&mut self, length: Span, worst: Span) {
        self.recorded += 1;
        if length > worst {
            self.keep(length);
        }
    }

    #[inline(never)]
    fn keep(&mut self, length: Span) {
        self.longest.get_or_insert_default().record(length);
    }

    fn kept(&self) -> u64 {
        self.longest.as_ref().map_or(0, |longest| longest.count())
    }

    fn awaited(&self) -> u64 {
        self.expected - self.recorded
    }

    /// Raises `worst` to the least that this window's percentile can come to, and says whether it can come to no more.
    /// Its arrivals must be over.
    fn settle(&self, worst: &mut Span) -> bool {
        *worst = self.nth_longest(place_of_p99(self.expected)).max(*worst);
        // At most, all that is awaited turns out longer than anything yet.
        let place = place_of_p99(self.recorded).saturating_sub(self.awaited());
        place > 0 && self.nth_longest(place) <= *worst
    }

    fn nth_longest(&self, n: u64) -> Span {
        self.longest.as_ref().and_then(|longest| longest.nth_longest(n)).unwrap_or_default()
    }
}

/// The place of the 99th percentile among so many lengths, counted from the longest.
fn place_of_p99(count: u64) -> u64 {
    count / 100 + 1
}

#[cfg(test)]
mod tests {
    use asgsim_kernel::Seed;

    use super::*;

    const WINDOW: u64 = 1_000_000;

    /// Feeds it pieces that arrive `gap` apart on average, loses one in ten, and returns the most windows that it held.
    fn assert_agrees_with_sorted_lists(seed: u64, pieces: u64, gap: f64, length: impl Fn(f64) -> f64) -> u64 {
        let (mut stream, mut windows) = (Seed::new(seed).stream(), WorstWindow::new(Span::from_nanos(WINDOW)));
        let (mut steps, mut lists, mut arrived) = (Vec::new(), BTreeMap::<u64, Vec<u64>>::new(), 0);
        for _ in 0..pieces {
            arrived += (gap * stream.exponential()) as u64;
            let (length, is_lost) = (1 + length(stream.exponential()) as u64, stream.chance(0.1));
            steps.extend([(arrived, arrived, is_lost), (arrived + length, arrived, is_lost)]);
            lists.entry(arrived / WINDOW).or_default().extend((!is_lost).then_some(length));
        }
        steps.sort_unstable();
        let mut most_held = 0;
        for (now, arrived, is_lost) in
            steps.into_iter().map(|it| (Time::from_nanos(it.0), Time::from_nanos(it.1), it.2))
        {
            windows.pass(now);
            match is_lost {
                _ if now == arrived => windows.expect(arrived, 1),
                true => windows.forget(arrived),
                false => windows.record(arrived, now - arrived),
            }
            most_held = most_held.max(windows.held());
        }
        let p99 = |mut list: Vec<u64>| {
            list.sort_unstable();
            list.get((list.len() * 99).div_ceil(100).checked_sub(1)?).copied()
        };
        let (exact, found) = (lists.into_values().filter_map(p99).max().unwrap(), windows.worst().as_nanos());
        assert!(found >= exact && found - exact <= exact / 500, "{found} is not {exact}, with seed {seed}");
        most_held
    }

    #[test]
    fn the_worst_window_is_that_of_sorted_lists_however_sparse_or_long_the_work() {
        for (seed, gap) in (1..).zip([200.0, 3e3, 1e4, 1e5, 5e6]) {
            for mean in [1e3, 1e6, 3e7] {
                assert_agrees_with_sorted_lists(seed, 10_000, gap, |draw| mean * draw);
            }
        }
    }

    #[test]
    fn a_few_pieces_that_outlast_the_run_do_not_hold_their_windows_open() {
        let length = |draw| if draw > 7.0 { 1e12 } else { 1e3 * draw };
        let most_held = assert_agrees_with_sorted_lists(1, 100_000, 1e3, length);
        assert!(most_held < 15, "{most_held} of 100 windows were held");
    }
}
