//! A workload carried as averages: a rate that changes in steps, and no pieces.

use asgsim_kernel::{Span, Time};
use asgsim_scenario::{Source, Workload};

use super::Pool;
use super::gauges::Sharing;
use crate::event::LoadTotals;

/// A load that is over its slots by less than this share fits, so that rounding cannot drop any of an exact fit.
const ROUNDING: f64 = 1e-12;

#[derive(Clone)]
pub(super) struct Load {
    /// The steps still to come, last first, in arrivals a second.
    coming: Vec<(Time, f64)>,
    pub per_second: f64,
    mean_seconds: f64,
    pub slots: u32,
    pub pool: Pool,
    /// The totals before `stretch`.
    earlier: LoadTotals,
    interval: Interval,
}

/// The latest time in which nothing changed. It is summed as one, so that how often the load is read adds no rounding.
#[derive(Clone, Copy, Default)]
struct Interval {
    from: Time,
    until: Time,
    per_second: f64,
    share_served: f64,
}

impl Load {
    pub fn new(workload: &Workload, pool: Pool) -> Self {
        let mut coming = match &workload.source {
            Source::Rates(steps) => steps.iter().map(|(from, rate)| (*from, rate.per_second())).collect(),
            Source::Counts(trace) => steps_of(trace.counts.iter().copied(), trace.period),
            Source::Arrivals(times) => {
                let minute = |time: &Time| time.floor_to(Span::MINUTE);
                let minutes = times.chunk_by(|one, next| minute(one) == minute(next));
                steps_of(minutes.map(|times| (minute(&times[0]), times.len() as f64)), Span::MINUTE)
            }
        };
        coming.reverse();
        Self {
            coming,
            per_second: 0.0,
            mean_seconds: workload.service_time.mean().as_secs_f64(),
            slots: workload.slots,
            pool,
            earlier: LoadTotals { workload: workload.name.clone(), arrived: 0.0, dropped: 0.0 },
            interval: Interval::default(),
        }
    }

    pub fn next_at(&self) -> Time {
        self.coming.last().map_or(Time::NEVER, |(from, _)| *from)
    }

    pub fn advance(&mut self, now: Time) {
        while let Some((_, per_second)) = self.coming.pop_if(|(from, _)| *from <= now) {
            self.per_second = per_second;
        }
    }

    pub fn stop(&mut self) {
        (self.coming, self.per_second) = (Vec::new(), 0.0);
    }

    /// Counts the time since the last call, in which neither its rate nor `sharing` has changed.
    pub fn count_until(&mut self, now: Time, sharing: Sharing) {
        let (last, per_second, share_served) = (self.interval, self.per_second, self.share_served(sharing));
        if now > last.until && (per_second, share_served) != (last.per_second, last.share_served) {
            self.earlier = self.totals();
            self.interval = Interval { from: last.until, until: now, per_second, share_served };
        }
        self.interval.until = now;
    }

    pub fn totals(&self) -> LoadTotals {
        let Interval { from, until, per_second, share_served } = self.interval;
        let (mut totals, arrived) = (self.earlier.clone(), per_second * (until - from).as_secs_f64());
        totals.arrived += arrived;
        totals.dropped += arrived * (1.0 - share_served);
        totals
    }

    /// Each instance gets an equal part, and does as much of it as its slots hold, if it serves at all.
    fn share_served(&self, Sharing { all, serving, .. }: Sharing) -> f64 {
        if serving == 0 {
            return 0.0;
        }
        let (needed, slots) = (self.per_second * self.mean_seconds, f64::from(self.slots) * f64::from(all));
        let fits = if needed <= slots * (1.0 + ROUNDING) { 1.0 } else { slots / needed };
        fits * f64::from(serving) / f64::from(all)
    }

    /// The slots in use on each of `sharing` instances. What does not fit is not carried over.
    pub fn busy_slots_each(&self, sharing: u32) -> f64 {
        (self.per_second * self.mean_seconds / f64::from(sharing.max(1))).min(self.slots.into())
    }
}

/// Each period's rate, and zero from its end unless the next begins there.
fn steps_of(counts: impl Iterator<Item = (Time, f64)>, period: Span) -> Vec<(Time, f64)> {
    counts.flat_map(|(from, count)| [(from, count / period.as_secs_f64()), (from + period, 0.0)]).collect()
}
