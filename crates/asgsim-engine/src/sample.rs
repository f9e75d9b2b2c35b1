//! Readings for charts. Taking one only looks at the engine, so a run goes the same way with or without them.

use asgsim_kernel::{Span, Time};
use serde::Serialize;

use crate::event::RunPhase;
use crate::work::Gauges;
use crate::{Engine, RunError};

/// The load over one period, and the capacity as it ends, before whatever happens at that instant.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Sample {
    /// The period that was asked for. The end of the run's duration can cut the last one short.
    pub period: Span,
    /// The desired capacity.
    pub desired: u32,
    /// The capacity that counts toward that.
    pub capacity: u64,
    /// The instances in service.
    pub in_service: u64,
    /// New work a second, of all workloads together.
    pub arrival_rate: Option<f64>,
    /// The mean share of busy slots, in percent.
    pub cpu: Option<f64>,
    /// The mean of the work that waited for a slot.
    pub queue_length: Option<f64>,
}

/// Steps an engine, and stops it wherever a sample is due.
#[derive(Clone)]
pub struct Sampler {
    series: Vec<Series>,
    end: Time,
}

/// The samples of one period, and the readings that the last of them ended with.
#[derive(Clone, Default)]
struct Series {
    period: Span,
    since: Time,
    gauges: Gauges,
    arrived: u64,
}

impl Series {
    fn due(&self, end: Time) -> Time {
        if self.since < end { end.min(self.since + self.period) } else { Time::NEVER }
    }
}

/// Drops the noise in a mean's last digits, which would make an empty queue read as 1e-9.
fn tidy(mean: f64) -> f64 {
    (mean.abs() * 1e4).round() / 1e4
}

impl Sampler {
    /// A sampler for a run that lasts at most `duration`.
    pub fn new(mut periods: Vec<Span>, duration: Span) -> Self {
        periods.sort();
        periods.dedup();
        periods.retain(|period| !period.is_zero());
        let series = periods.into_iter().map(|period| Series { period, ..Series::default() }).collect();
        Self { series, end: Time::ZERO + duration }
    }

    /// Takes the samples that were taken every `old` every `new` from now on.
    pub fn change_period(&mut self, old: Span, new: Span) {
        self.series.iter_mut().filter(|series| series.period == old).for_each(|series| series.period = new);
    }

    /// Does the next thing that is due by `until`, which may be a sample, and otherwise as `step` does.
    pub fn step(
        &mut self,
        engine: &mut Engine,
        until: Time,
        step: impl FnOnce(&mut Engine, Time) -> Result<bool, RunError>,
    ) -> Result<bool, RunError> {
        let next = self.series.iter_mut().map(|series| (series.due(self.end), series)).min_by_key(|(due, _)| *due);
        let is_due = |due: Time| due != Time::NEVER && due <= until && engine.phase() == RunPhase::Started;
        let Some((due, series)) = next.filter(|(due, _)| is_due(*due)) else { return step(engine, until) };
        if engine.step(due - Span::from_nanos(1))? {
            return Ok(true);
        }
        let (gauges, arrived) = (engine.work().peek(due), engine.work().arrived());
        let counted = (arrived - series.arrived) as f64 / (due - series.since).as_secs_f64();
        let (has_work, totals) = (engine.work().is_modelled(), engine.group_view().fleet.totals());
        let sample = Sample {
            period: series.period,
            desired: engine.group().desired_capacity,
            capacity: totals.capacity,
            in_service: totals.instances_in_service,
            arrival_rate: gauges
                .load_rate
                .mean_since(&series.gauges.load_rate)
                .filter(|_| has_work)
                .map(|it| it + counted),
            cpu: gauges.cpu.mean_since(&series.gauges.cpu).map(tidy),
            queue_length: gauges.queue_length.mean_since(&series.gauges.queue_length).filter(|_| has_work).map(tidy),
        };
        (series.since, series.gauges, series.arrived) = (due, gauges, arrived);
        engine.emit_sample(due, sample);
        Ok(true)
    }
}
