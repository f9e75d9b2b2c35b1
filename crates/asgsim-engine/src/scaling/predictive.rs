//! Predictive scaling: a floor under the desired capacity for each hour of the calendar.

use std::collections::BTreeMap;

use asgsim_kernel::{Span, Time};
use asgsim_scenario::{Forecast, LoadMetric, Name, Scenario, Statistic, limits};

use super::adjustment::in_proportion;
use super::series::Series;
use crate::cx::Cx;
use crate::event::{DesiredCause, EventKind};
use crate::order::{Order, SettingsOrder};
use crate::settings::Settings;
use crate::timer::{ScalingTimer, Timer};
use crate::work::{Gauge, Meters};

const HOURS_A_DAY: i64 = 24;

/// The one policy that scales by its forecast.
#[derive(Clone)]
pub(super) struct Predictor {
    name: Name,
    buffer_time: Span,
    max_capacity_buffer: Option<u32>,
    /// How far into an hour the run starts.
    offset: Span,
    /// The capacity for each hour that is still to come, counted from the one that the run starts in.
    forecast: BTreeMap<i64, u64>,
    history: Option<LoadHistory>,
    /// The forecast that is in force.
    floor: u64,
}

/// Measures each hour's load, to forecast the same hour of the next day.
#[derive(Clone)]
struct LoadHistory {
    load: LoadMetric,
    target_value: f64,
    read_at: Time,
    reading: Gauge,
}

impl Predictor {
    pub fn new(scenario: &Scenario) -> Option<Self> {
        let (name, (rule, source)) =
            scenario.scaling_policies.iter().find_map(|policy| Some((&policy.name, policy.acting_forecast()?)))?;
        let (forecast, history) = match source.clone() {
            Forecast::Given(given) => {
                (given.by_hour(scenario.start).map(|(hour, value)| (hour, value.ceil() as u64)).collect(), None)
            }
            Forecast::Yesterday { load, target_value } => (
                BTreeMap::new(),
                Some(LoadHistory { load, target_value, read_at: Time::ZERO, reading: Gauge::default() }),
            ),
        };
        let offset = scenario.start.0.as_nanosecond().rem_euclid(Span::HOUR.as_nanos().into());
        Some(Self {
            name: name.clone(),
            buffer_time: rule.scheduling_buffer_time,
            max_capacity_buffer: rule.max_capacity_buffer,
            offset: Span::from_nanos(offset as u64),
            forecast,
            history,
            floor: 0,
        })
    }

    pub fn start(&self, cx: &mut Cx) {
        cx.set_timer(Time::ZERO, Timer::Scaling(ScalingTimer::Forecast));
    }

    /// The least that other policies may scale in to.
    pub fn floor(&self) -> u64 {
        self.floor
    }

    fn forecast_at(&self, now: Time) -> u64 {
        // It forecasts nothing until it has a whole day of history.
        if self.history.is_some() && now.elapsed() < Span::DAY {
            return 0;
        }
        let hours = self.hour_at(now)..=self.hour_at(now + self.buffer_time);
        self.forecast.range(hours).map(|(_, capacity)| *capacity).max().unwrap_or(0)
    }

    /// An hour begins, or is about to. Returns the order that raises the group to the forecast, if it is below that.
    pub fn fire(&mut self, cx: &mut Cx, settings: &Settings, meters: &mut impl Meters) -> Option<Order> {
        let (now, hour) = (cx.now(), self.hour_at(cx.now()));
        if settings.is_deleted() {
            return None;
        }
        if self.history.as_ref().is_some_and(|history| self.hour_at(history.read_at) < hour)
            && let Some(capacity) = self.history.as_mut().and_then(|history| history.capacity_needed(now, meters))
        {
            self.forecast.insert(hour - 1 + HOURS_A_DAY, capacity);
        }
        self.forecast = self.forecast.split_off(&hour);
        if self.history.is_some() || !self.forecast.is_empty() {
            let next = [self.next_hour_after(now), self.next_hour_after(now + self.buffer_time) - self.buffer_time];
            cx.set_timer(next[0].min(next[1]), Timer::Scaling(ScalingTimer::Forecast));
        }
        let capacity = self.forecast_at(now).min(limits::INSTANCES.into());
        if std::mem::replace(&mut self.floor, capacity) != capacity {
            cx.emit(EventKind::Forecast { policy: self.name.clone(), capacity });
        }
        self.raise_to(capacity as u32, settings)
    }

    fn raise_to(&self, forecast: u32, settings: &Settings) -> Option<Order> {
        let current = settings.group();
        let buffered = self.max_capacity_buffer.map_or(0, |percent| (forecast * (100 + percent)).div_ceil(100));
        let max_size = current.max_size.max(buffered.min(limits::INSTANCES));
        let desired = current.desired_capacity.max(forecast.min(max_size));
        ((max_size, desired) != (current.max_size, current.desired_capacity)).then(|| {
            let mut group = Box::new(current.clone());
            (group.max_size, group.desired_capacity) = (max_size, desired);
            Order::Settings(SettingsOrder::Update { group, cause: DesiredCause::Policy, by: Some(self.name.clone()) })
        })
    }

    fn hour_at(&self, time: Time) -> i64 {
        ((time + self.offset).as_nanos() / Span::HOUR.as_nanos()) as i64
    }

    fn next_hour_after(&self, time: Time) -> Time {
        (time + self.offset).floor_to(Span::HOUR) + Span::HOUR - self.offset
    }
}

impl LoadHistory {
    /// The capacity that would have held the load since the last call at its target, if there was any data.
    fn capacity_needed(&mut self, now: Time, meters: &mut impl Meters) -> Option<u64> {
        let length = now - std::mem::replace(&mut self.read_at, now);
        let mut mean_of = |gauge: Gauge| gauge.mean_since(&std::mem::replace(&mut self.reading, gauge));
        let load = match &self.load {
            LoadMetric::Cpu => mean_of(meters.read(now).total_cpu),
            LoadMetric::Requests => mean_of(meters.read(now).requests),
            LoadMetric::Signal(signal) => Series(&signal.points).datapoint(Statistic::Average, length, now),
        };
        Some(in_proportion(1, load?, self.target_value))
    }
}
