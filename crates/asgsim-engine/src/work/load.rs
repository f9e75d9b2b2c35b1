//! A workload carried as averages: a rate that changes in steps, and no pieces.

use asgsim_kernel::{Span, Time};
use asgsim_scenario::{Source, Workload};

#[derive(Clone)]
pub(super) struct Load {
    /// The steps still to come, last first, in arrivals a second.
    coming: Vec<(Time, f64)>,
    pub per_second: f64,
    mean_seconds: f64,
    pub slots: u32,
}

impl Load {
    pub fn new(workload: &Workload) -> Self {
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

    /// The slots in use on each of `sharing` instances. What does not fit is not carried over.
    pub fn busy_slots_each(&self, sharing: u32) -> f64 {
        (self.per_second * self.mean_seconds / f64::from(sharing.max(1))).min(self.slots.into())
    }
}

/// Each period's rate, and zero from its end unless the next begins there.
fn steps_of(counts: impl Iterator<Item = (Time, f64)>, period: Span) -> Vec<(Time, f64)> {
    counts.flat_map(|(from, count)| [(from, count / period.as_secs_f64()), (from + period, 0.0)]).collect()
}
