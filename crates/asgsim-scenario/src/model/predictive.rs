//! What a predictive scaling policy has of its own.

use asgsim_kernel::Span;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Date, ScalingPolicy, ScalingRule, Signal};

/// How a predictive policy decides, with every default filled in.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Predictive {
    /// Whether it acts on its forecast.
    pub mode: PredictiveMode,
    /// Where its forecast comes from, unless it has nothing to go by.
    pub forecast: Option<Forecast>,
    /// How long before each hour it raises the desired capacity.
    pub scheduling_buffer_time: Span,
    /// If it may raise `max_size`, by how many percent above the forecast.
    pub max_capacity_buffer: Option<u32>,
}

impl ScalingPolicy {
    /// Its rule and its forecast, if it is a predictive policy that scales by one.
    pub fn acting_forecast(&self) -> Option<(&Predictive, &Forecast)> {
        let ScalingRule::Predictive(rule) = &self.rule else { return None };
        let acts = self.enabled && rule.mode == PredictiveMode::ForecastAndScale;
        Some((rule, rule.forecast.as_ref().filter(|_| acts)?))
    }
}

/// Where a predictive policy gets the capacity for each hour.
#[derive(Clone, Debug, PartialEq)]
pub enum Forecast {
    /// The scenario gives it.
    Given(CapacityForecast),
    /// It is the load of the same hour a day earlier, over the target.
    Yesterday {
        /// What the load is measured in.
        load: LoadMetric,
        /// The load that one instance is to carry.
        target_value: f64,
    },
}

/// The load of the whole group.
#[derive(Clone, Debug, PartialEq)]
pub enum LoadMetric {
    /// The sum of its instances' CPU, in percent.
    Cpu,
    /// Requests a minute.
    Requests,
    /// A scripted total.
    Signal(Signal),
}

impl LoadMetric {
    /// The load of the work that AWS means by this name of a pair of metrics, or of that pair's scaling metric.
    pub fn of_work(name: &str) -> Option<Self> {
        match name.to_ascii_lowercase().as_str() {
            "asgcpuutilization" | "asgaveragecpuutilization" => Some(Self::Cpu),
            "albrequestcount" | "albrequestcountpertarget" => Some(Self::Requests),
            _ => None,
        }
    }
}

/// A capacity forecast, as `aws autoscaling get-predictive-scaling-forecast` returns it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CapacityForecast {
    /// The hour that each value is for. These must be whole hours in UTC, in rising order. Default: consecutive hours,
    /// from the hour of `start`.
    pub timestamps: Option<Vec<Date>>,
    /// The minimum capacity for each hour.
    pub values: Vec<f64>,
}

impl CapacityForecast {
    /// Each value with its hour, counted from the one that `start` falls in.
    pub fn by_hour(&self, start: Date) -> impl Iterator<Item = (i64, f64)> {
        let hour_of = |date: Date| date.0.as_second().div_euclid(Span::HOUR.as_secs() as i64);
        self.values.iter().enumerate().map(move |(place, value)| {
            let stated = self.timestamps.as_ref().and_then(|timestamps| timestamps.get(place));
            (stated.map_or(place as i64, |date| hour_of(*date) - hour_of(start)), *value)
        })
    }
}

keyword_enum! {
    /// Whether a predictive policy acts on its forecast.
    pub enum PredictiveMode {
        ForecastOnly = "ForecastOnly",
        ForecastAndScale = "ForecastAndScale",
    }
}

keyword_enum! {
    /// What a predictive policy does about a forecast above `max_size`.
    pub enum MaxCapacityBreachBehavior {
        HonorMaxCapacity = "HonorMaxCapacity",
        IncreaseMaxCapacity = "IncreaseMaxCapacity",
    }
}
