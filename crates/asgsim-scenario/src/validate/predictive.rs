//! Predictive scaling policies.

use super::Checker;
use crate::read::{KeyPath, did_you_mean};
use crate::*;

const USUAL_BUFFER_TIME: Span = Span::from_secs(300);

/// No workload gives these, so only a signal of the same name can.
const NETWORK: [&str; 4] = ["ASGNetworkIn", "ASGNetworkOut", "ASGAverageNetworkIn", "ASGAverageNetworkOut"];

impl Checker {
    pub(super) fn predictive(&mut self, keys: &ScalingPolicyKeys, signals: &[Signal], path: &KeyPath) -> Predictive {
        let longest_buffer = Span::HOUR - Span::SECOND;
        self.within(path.to("scheduling_buffer_time"), keys.scheduling_buffer_time, Span::ZERO..=longest_buffer);
        self.within(path.to("max_capacity_buffer"), keys.max_capacity_buffer, 0..=100);
        self.target_value(keys, path);
        let raises_max_size = keys.max_capacity_breach_behavior == Some(MaxCapacityBreachBehavior::IncreaseMaxCapacity);
        let forecast = match self.provider {
            Provider::Aws => self.forecast(keys, signals, path),
            Provider::Alibaba => None,
        };
        Predictive {
            mode: keys.mode.unwrap_or(PredictiveMode::ForecastOnly),
            forecast,
            scheduling_buffer_time: keys.scheduling_buffer_time.unwrap_or(USUAL_BUFFER_TIME),
            max_capacity_buffer: raises_max_size.then(|| keys.max_capacity_buffer.unwrap_or(0)),
        }
    }

    pub(super) fn one_policy_scales_by_forecast(&mut self, listed: &[ScalingPolicyKeys]) {
        let scaling = listed.iter().enumerate().filter(|(_, keys)| keys.mode == Some(PredictiveMode::ForecastAndScale));
        for (index, _) in scaling.skip(1) {
            let path = KeyPath::from("scaling_policies").to(index).to("mode");
            self.report(path, "only one policy of a group can be ForecastAndScale");
        }
    }

    fn forecast(&mut self, keys: &ScalingPolicyKeys, signals: &[Signal], path: &KeyPath) -> Option<Forecast> {
        let load = keys.metric.as_ref().and_then(|name| self.load_metric(name, signals, path.to("metric")));
        if let Some(given) = &keys.capacity_forecast {
            self.capacity_forecast(given, &path.to("capacity_forecast"));
            return Some(Forecast::Given(given.clone()));
        }
        Some(Forecast::Yesterday { load: load?, target_value: self.required(keys.target_value, path, "target_value")? })
    }

    fn load_metric(&mut self, name: &Name, signals: &[Signal], path: KeyPath) -> Option<LoadMetric> {
        if let Some(signal) = signals.iter().find(|signal| signal.name == *name) {
            return Some(LoadMetric::Signal(signal.clone()));
        }
        let load = LoadMetric::of_work(name.as_str());
        if load.is_none() && !NETWORK.iter().any(|known| known.eq_ignore_ascii_case(name.as_str())) {
            let signals = signals.iter().map(|signal| signal.name.as_str());
            self.report(path, format!("`{name}` is neither a metric of predictive scaling nor one of the [[signals]]"))
                .help(did_you_mean(name.as_str(), ["ASGCPUUtilization", "ALBRequestCount"].into_iter().chain(signals)));
        }
        load
    }

    fn capacity_forecast(&mut self, given: &CapacityForecast, path: &KeyPath) {
        for (index, value) in given.values.iter().enumerate() {
            self.within(path.to("values").to(index), Some(*value), 0.0..=limits::INSTANCES.into());
        }
        let Some(timestamps) = &given.timestamps else { return };
        if timestamps.len() != given.values.len() {
            let message = format!("has {} entries, and `values` has {}", timestamps.len(), given.values.len());
            self.report(path.to("timestamps"), message);
        }
        for (index, date) in timestamps.iter().enumerate() {
            if date.0.as_nanosecond() % i128::from(Span::HOUR.as_nanos()) != 0 {
                self.report(path.to("timestamps").to(index), "must be a whole hour in UTC");
            } else if index > 0 && timestamps[index - 1] >= *date {
                self.report(path.to("timestamps").to(index), "must come later than the one before it");
            }
        }
    }
}
