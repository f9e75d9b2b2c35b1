//! The work in flight on an instance when it starts to leave. Long pieces are far more common there than among
//! arrivals.

use super::fix::round_up;
use super::queue::Queue;
use super::setup::{RARE, Setup, describe_p99, p99};
use crate::*;

/// If service times have no upper bound, a fix allows enough time that a departure cuts off only this many pieces on
/// average.
const TOLERATED_LOSS: f64 = 1e-6;

/// A workload's pieces on one busy instance.
pub(super) struct InFlight<'a> {
    workload: &'a Workload,
    /// How many there are, with the busiest rate shared by the starting fleet.
    count: f64,
    queue: Queue,
}

impl<'a> InFlight<'a> {
    pub fn new(setup: &Setup<'_>, workload: &'a Workload) -> Self {
        let mean = workload.service_time.mean();
        let rate = match &workload.source {
            Source::Rates(steps) => steps.iter().map(|(_, rate)| rate.per_second()).fold(0.0, f64::max),
            Source::Counts(trace) => {
                trace.counts.iter().map(|(_, count)| count / trace.period.as_secs_f64()).fold(0.0, f64::max)
            }
            Source::Arrivals(times) => times.first().zip(times.last()).map_or(0.0, |(first, last)| {
                times.len() as f64 / (*last - *first).max(mean).max(Span::SECOND).as_secs_f64()
            }),
        };
        let fleet = setup.scenario.group.desired_capacity.div_ceil(setup.max_weight()).max(1);
        let load = rate * mean.as_secs_f64() / f64::from(fleet);
        let count = load.min(f64::from(workload.slots)).max(1.0);
        Self { workload, count, queue: Queue::new(setup.scenario, workload, load, fleet) }
    }

    /// The time that the work needs for a departure to rarely cut any off. Less than this is a hazard.
    pub fn need(&self) -> Span {
        self.time_to_leave(RARE, p99(&self.workload.service_time)) + self.queue.mean_wait()
    }

    /// The time that a fix should give the work, which has more margin than [`need`](Self::need).
    pub fn allowance(&self) -> Span {
        let time = &self.workload.service_time;
        let longest = time.longest().unwrap_or_else(|| self.time_to_leave(TOLERATED_LOSS, p99(time)));
        (longest + self.queue.wait_exceeded_by(TOLERATED_LOSS).floor_to(Span::SECOND)).max(self.need())
    }

    /// The shortest time, no less than `least`, after which at most `pieces` are expected to be unfinished.
    fn time_to_leave(&self, pieces: f64, least: Span) -> Span {
        let suffices = |time| self.count * self.share_left(time) <= pieces;
        if suffices(least) {
            return least;
        }
        let longest = self.workload.service_time.longest().unwrap_or(Span::LONGEST);
        let (mut low, mut high) = (least, longest);
        while high - low > Span::from_millis(1) {
            let middle = low + Span::from_nanos((high - low).as_nanos() / 2);
            if suffices(middle) { high = middle } else { low = middle }
        }
        round_up(high).min(longest)
    }

    fn share_left(&self, after: Span) -> f64 {
        let time = &self.workload.service_time;
        let mean = time.mean();
        if mean.is_zero() { 0.0 } else { (mean - time.mean_capped_at(after)).as_secs_f64() / mean.as_secs_f64() }
    }

    /// The start of a sentence that names the workload and a length of its work that exceeds `time_allowed`.
    pub fn describe_length(&self, time_allowed: Span) -> String {
        let Workload { name, kind, service_time: time, .. } = self.workload;
        let length = match time.longest() {
            _ if p99(time) > time_allowed => describe_p99(time),
            Some(longest) => format!("up to {longest}"),
            None => format!("{}, some far longer", describe_p99(time)),
        };
        let queued = match self.queue.mean_wait() {
            Span::ZERO => String::new(),
            wait => format!(" and queue for about {wait} first"),
        };
        format!("Workload {name} has {kind} that last {length}{queued}")
    }

    /// A clause that says how much of the work is unfinished after `time_allowed`.
    pub fn describe_cut(&self, time_allowed: Span) -> String {
        let left = self.share_left(time_allowed);
        let share = match 100.0 * left {
            _ if time_allowed.is_zero() => return "all those in flight are cut off".into(),
            ..1.0 if !self.queue.mean_wait().is_zero() => return "those in the queue can be cut off".into(),
            ..1.0 => "under 1%".into(),
            percent => format!("about {percent:.0}%"),
        };
        let count = match self.count * left {
            _ if p99(&self.workload.service_time) > time_allowed => String::new(),
            count @ ..1.0 => format!(" (about {count:.2} on each busy instance)"),
            count => format!(" (about {count:.0} on each busy instance)"),
        };
        format!("{share} of those in flight are cut off{count}")
    }
}
