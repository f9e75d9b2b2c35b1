//! One alarm through time: its metric's samples, its evaluations and its calls on its policy.
//!
//! Samples are taken at ticks, which all alarms share, but each alarm sees a period its own delay after the end. So an
//! evaluation is worked out at the last tick before it is due, and takes effect when the delay is over.

use std::sync::Arc;

use asgsim_kernel::{Span, Time};
use asgsim_scenario::{Alarm, AlarmMetric, Comparison, Reading, Scenario, WorkMetric};

use super::datapoints::Datapoints;
use super::evaluation;
use super::series::Series;
use crate::cx::Cx;
use crate::event::AlarmState;
use crate::work::{Gauge, Gauges};

#[derive(Clone)]
pub(super) struct AlarmRun {
    /// The policy that it invokes, if any.
    pub policy: Option<usize>,
    pub alarm: Alarm,
    source: Source,
    datapoints: Datapoints,
    /// The time between samples of its metric.
    pub sample_interval: Span,
    /// The time between its evaluations.
    evaluation_interval: Span,
    /// From the end of a period to this alarm seeing it.
    delay: Span,
    pub state: AlarmState,
    since: Time,
    newest: Option<f64>,
    /// The state and the newest datapoint that the last tick has worked out.
    coming: (AlarmState, Option<f64>),
}

#[derive(Clone)]
enum Source {
    Script(Arc<[(Time, Reading)]>),
    Meter(Meter),
}

/// The recent samples of a metric of the work.
#[derive(Clone)]
struct Meter {
    metric: WorkMetric,
    read_at: Time,
    reading: Gauge,
    samples: Vec<(Time, Reading)>,
}

/// An alarm that is on, calling for its policy.
#[derive(Clone, Copy, Debug)]
pub(super) struct Invocation {
    pub policy: usize,
    pub operator: Comparison,
    pub threshold: f64,
    /// The newest datapoint, if there is one.
    pub value: Option<f64>,
    /// When that datapoint's period began.
    pub measured_from: Time,
}

impl AlarmRun {
    pub fn new(cx: &Cx, policy: Option<usize>, alarm: &Alarm, scenario: &Scenario) -> Self {
        let source = match alarm.metric {
            AlarmMetric::Signal(ref signal) => Source::Script(signal.points.clone()),
            AlarmMetric::Work(metric) if metric.is_fed(&scenario.workloads) => {
                Source::Meter(Meter { metric, read_at: Time::ZERO, reading: Gauge::default(), samples: Vec::new() })
            }
            AlarmMetric::Work(_) => Source::Script(Arc::default()),
        };
        let sample_interval = alarm.sample_interval();
        let seed = cx.seed().named("metric-delay").named(alarm.name.as_str());
        Self {
            policy,
            alarm: alarm.clone(),
            source,
            datapoints: Datapoints::default(),
            sample_interval,
            evaluation_interval: if alarm.period * alarm.evaluation_periods.into() > Span::DAY {
                Span::HOUR
            } else {
                sample_interval
            },
            // One draw serves the whole run, so that datapoints arrive in order.
            delay: cx.dice().latency(seed, &scenario.timing.metric_delay),
            state: AlarmState::InsufficientData,
            since: Time::ZERO,
            newest: None,
            coming: (AlarmState::InsufficientData, None),
        }
    }

    pub fn series(&self) -> Series<'_> {
        self.source.series()
    }

    pub fn measures_work(&self) -> bool {
        matches!(self.source, Source::Meter(_))
    }

    /// How long ago its newest datapoint can have begun.
    pub fn staleness(&self) -> Span {
        self.evaluation_interval + self.delay + self.alarm.period
    }

    /// Makes up for the samples that it slept through.
    pub fn wake(&mut self, now: Time, gauges: &Gauges) {
        if let Source::Meter(meter) = &mut self.source {
            meter.catch_up(now.floor_to(self.sample_interval), now, gauges);
        }
    }

    /// For how long a change in its metric can affect its state.
    pub fn reach(&self) -> Span {
        self.delay + evaluation::look_back(&self.alarm) + self.evaluation_interval
    }

    /// Samples its metric and works out its next evaluation, if either is due.
    pub fn tick(&mut self, now: Time, gauges: &Gauges) {
        if !falls_on(now.elapsed(), self.sample_interval) {
            return;
        }
        let forgotten = now - self.reach();
        if let Source::Meter(meter) = &mut self.source {
            meter.sample(now, gauges, forgotten);
        }
        let end = now - self.delay.floor_to(self.sample_interval);
        if falls_on(end.elapsed(), self.evaluation_interval) {
            let tally = self.datapoints.tally(&self.alarm, self.source.series(), end);
            self.coming = (evaluation::evaluate(&self.alarm, self.state, tally), tally.newest);
        }
    }

    /// When what it worked out at this tick takes effect, unless nothing could come of that.
    pub fn due_after(&self, tick: Time) -> Option<Time> {
        let matters = self.coming.0 != self.state || (self.state == AlarmState::Alarm && self.policy.is_some());
        (matters && falls_on(tick.elapsed(), self.sample_interval))
            .then(|| tick + (self.delay - self.delay.floor_to(self.sample_interval)))
    }

    /// Takes on what the last tick has worked out. Returns whether its state changed.
    pub fn see_datapoint(&mut self, now: Time) -> bool {
        let before = self.state;
        (self.state, self.newest) = self.coming;
        if self.state != before {
            self.since = now;
        }
        self.state != before
    }

    /// An alarm invokes its policy as it goes on, and every minute while it stays on.
    pub fn invocation(&self, now: Time) -> Option<Invocation> {
        self.current_invocation(now).filter(|_| falls_on(now - self.since, Span::MINUTE))
    }

    pub fn current_invocation(&self, now: Time) -> Option<Invocation> {
        self.policy.filter(|_| self.state == AlarmState::Alarm).map(|policy| Invocation {
            policy,
            operator: self.alarm.comparison_operator,
            threshold: self.alarm.threshold,
            value: self.newest,
            measured_from: (now - self.delay).floor_to(self.evaluation_interval) - self.alarm.period,
        })
    }
}

impl Source {
    fn series(&self) -> Series<'_> {
        Series(match self {
            Self::Script(points) => points,
            Self::Meter(meter) => &meter.samples,
        })
    }
}

impl Meter {
    /// Takes the mean since the last reading as one sample, and drops those that ended by `forgotten`.
    fn sample(&mut self, now: Time, gauges: &Gauges, forgotten: Time) {
        if now == self.read_at {
            return;
        }
        let reading = gauges.of(self.metric);
        let mean = Reading(reading.mean_since(&self.reading));
        if self.samples.last().is_none_or(|(_, last)| *last != mean) {
            self.samples.push((self.read_at, mean));
        }
        (self.read_at, self.reading) = (now, reading);
        let stale = Series(&self.samples).begun_by(forgotten).saturating_sub(1);
        if stale > self.samples.len() / 2 {
            self.samples.drain(..stale);
        }
    }

    /// Moves the last reading up to `to`, through a sleep until `now` in which the metric was level.
    fn catch_up(&mut self, to: Time, now: Time, gauges: &Gauges) {
        if to > self.read_at {
            self.reading = self.reading.toward(&gauges.of(self.metric), to - self.read_at, now - self.read_at);
            self.read_at = to;
        }
    }
}

fn falls_on(length: Span, step: Span) -> bool {
    length.floor_to(step) == length
}
