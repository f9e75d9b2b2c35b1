//! Times work from its arrival to its start, and to its completion.

use std::ops::Range;

use asgsim_kernel::{Histogram, Span, Time};

use super::windows::WorstWindow;
use crate::event::WorkTimes;

/// The percentiles that are reported, in thousandths.
const PERCENTILES: [u64; 5] = [500, 900, 950, 990, 999];

/// One workload's times. Each call is also given the windows of all workloads together, which are kept only where several
/// are timed.
#[derive(Clone)]
pub(super) struct Stopwatch {
    waits: Histogram,
    latencies: Histogram,
    windows: Windows,
    /// How many pieces were still waiting at the end, and were timed as if they started then.
    assumed_starts: u64,
    /// Those, and the pieces in flight at the end that were timed as if they went on.
    assumed_completions: u64,
}

#[derive(Clone)]
pub(super) struct Windows {
    waits: WorstWindow,
    latencies: WorstWindow,
}

impl Windows {
    pub fn new(length: Span) -> Self {
        Self { waits: WorstWindow::new(length), latencies: WorstWindow::new(length) }
    }

    /// Nothing more will arrive before `now`.
    #[inline(always)]
    pub fn pass(&mut self, now: Time) {
        self.waits.pass(now);
        self.latencies.pass(now);
    }

    #[inline(always)]
    fn expect(&mut self, arrived: Time, count: u64) {
        self.waits.expect(arrived, count);
        self.latencies.expect(arrived, count);
    }
}

/// The times of pieces that have completed, or are sure to.
#[derive(Clone, Default)]
pub(super) struct Served {
    pub latencies: Vec<Span>,
    /// Waits of zero may be left out.
    pub waits: Vec<Span>,
}

impl Stopwatch {
    pub fn new(window: Span) -> Self {
        Self {
            waits: Histogram::default(),
            latencies: Histogram::default(),
            windows: Windows::new(window),
            assumed_starts: 0,
            assumed_completions: 0,
        }
    }

    /// So many pieces arrive in one window, the first of them `now`.
    #[inline(always)]
    pub fn arrive(&mut self, now: Time, count: u64, pooled: &mut Option<Windows>) {
        self.windows.pass(now);
        self.windows.expect(now, count);
        if let Some(pooled) = pooled {
            pooled.expect(now, count);
        }
    }

    #[inline]
    pub fn window_length(&self) -> Span {
        self.windows.waits.length()
    }

    /// The window that `time` falls in.
    pub fn window_of(&self, time: Time) -> Range<Time> {
        self.windows.waits.window_of(time)
    }

    /// Times pieces that all arrived in the window of the latest arrival, and empties the lists.
    pub fn serve_latest(&mut self, Served { latencies, waits }: &mut Served, pooled: &mut Option<Windows>) {
        // Most waits are zero, and no branch can foresee which, so the others are moved to the front without one.
        let mut waited = 0;
        for index in 0..waits.len() {
            waits[waited] = waits[index];
            waited += usize::from(!waits[waited].is_zero());
        }
        waits.truncate(waited);
        self.waits.record_zeros((latencies.len() - waited) as u64);
        self.waits.record_all(waits.iter().copied());
        self.latencies.record_all(latencies.iter().copied());
        for windows in [&mut self.windows].into_iter().chain(pooled) {
            windows.waits.record_latest(latencies.len(), waits);
            windows.latencies.record_latest(latencies.len(), latencies);
        }
        latencies.clear();
        waits.clear();
    }

    #[inline(always)]
    pub fn start(&mut self, arrived: Time, now: Time, pooled: &mut Option<Windows>) {
        self.waits.record(now - arrived);
        self.windows.waits.record(arrived, now - arrived);
        if let Some(pooled) = pooled {
            pooled.waits.record(arrived, now - arrived);
        }
    }

    #[inline(always)]
    pub fn complete(&mut self, arrived: Time, now: Time, pooled: &mut Option<Windows>) {
        self.latencies.record(now - arrived);
        self.windows.latencies.record(arrived, now - arrived);
        if let Some(pooled) = pooled {
            pooled.latencies.record(arrived, now - arrived);
        }
    }

    /// Times a piece that is left waiting as if it started now. Left out, a queue that nobody serves would show no wait.
    pub fn assume_start(&mut self, arrived: Time, length: Span, now: Time, pooled: &mut Option<Windows>) {
        self.assumed_starts += 1;
        self.start(arrived, now, pooled);
        self.assume_completion(arrived, now + length, pooled);
    }

    /// Times a piece as if the run went on until it `ends`.
    pub fn assume_completion(&mut self, arrived: Time, ends: Time, pooled: &mut Option<Windows>) {
        self.assumed_completions += 1;
        self.complete(arrived, ends, pooled);
    }

    pub fn longest_latency(&self) -> Option<Span> {
        self.latencies.nth_longest(1)
    }

    /// A piece has been turned away or cut off.
    pub fn forget(&mut self, arrived: Time, has_started: bool, pooled: &mut Option<Windows>) {
        for windows in [&mut self.windows].into_iter().chain(pooled) {
            if !has_started {
                windows.waits.forget(arrived);
            }
            windows.latencies.forget(arrived);
        }
    }

    pub fn windows_held(&self) -> u64 {
        self.windows.waits.held() + self.windows.latencies.held()
    }

    pub fn times(&self) -> WorkTimes {
        let [wait_p50, wait_p90, wait_p95, wait_p99, wait_p999] = self.waits.quantiles(PERCENTILES);
        let [latency_p50, latency_p90, latency_p95, latency_p99, latency_p999] = self.latencies.quantiles(PERCENTILES);
        WorkTimes {
            timed_starts: self.waits.count() - self.assumed_starts,
            timed_completions: self.latencies.count() - self.assumed_completions,
            wait_mean: self.waits.mean(),
            wait_p50,
            wait_p90,
            wait_p95,
            wait_p99,
            wait_p999,
            worst_wait_p99: wait_p99.map(|_| self.waits.as_reported(self.windows.waits.worst())),
            latency_p50,
            latency_p90,
            latency_p95,
            latency_p99,
            latency_p999,
            worst_latency_p99: latency_p99.map(|_| self.latencies.as_reported(self.windows.latencies.worst())),
        }
    }

    /// One that has timed the work of all of these, given the windows that they pooled.
    pub fn merged<'a>(each: impl Iterator<Item = &'a Self>, windows: Windows) -> Self {
        let mut all = Self {
            waits: Histogram::default(),
            latencies: Histogram::default(),
            windows,
            assumed_starts: 0,
            assumed_completions: 0,
        };
        for one in each {
            all.waits.merge(&one.waits);
            all.latencies.merge(&one.latencies);
            all.assumed_starts += one.assumed_starts;
            all.assumed_completions += one.assumed_completions;
        }
        all
    }
}
