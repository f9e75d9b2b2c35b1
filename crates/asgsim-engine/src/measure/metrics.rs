//! A value, or none, for each metric.

use asgsim_scenario::{Metric, MetricKey, Name, Unit};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

/// A run's measurements. Times are in seconds, and a share of 1 is the whole.
#[derive(Clone, Debug, PartialEq)]
pub struct Metrics {
    whole: Values,
    /// Those of each workload and app. A workload and an app have no metric in common, so they may share a name.
    named: IndexMap<Name, Values, FxBuildHasher>,
}

/// The metrics of the whole run, or of one workload or app.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Values {
    /// Each is zero unless it is among the `measured`.
    numbers: [f64; Metric::ALL.len()],
    /// A bit for each metric that has a value.
    measured: u64,
    /// A bit for each that applies, though it may have no value. All apply to the whole run.
    listed: u64,
}

const _: () = assert!(Metric::ALL.len() <= u64::BITS as usize);

fn bit(metric: Metric) -> u64 {
    1 << metric as u32
}

impl Default for Metrics {
    fn default() -> Self {
        Self { whole: Values { listed: u64::MAX, ..Values::default() }, named: IndexMap::default() }
    }
}

impl Default for Values {
    fn default() -> Self {
        Self { numbers: [0.0; Metric::ALL.len()], measured: 0, listed: 0 }
    }
}

impl Values {
    pub fn get(&self, metric: Metric) -> Option<f64> {
        (self.measured & bit(metric) != 0).then_some(self.numbers[metric as usize])
    }

    pub fn set(&mut self, metric: Metric, value: impl Into<Option<f64>>) {
        let value = value.into();
        self.numbers[metric as usize] = value.unwrap_or_default();
        self.measured = if value.is_some() { self.measured | bit(metric) } else { self.measured & !bit(metric) };
        self.listed |= bit(metric);
    }

    pub fn add(&mut self, metric: Metric, count: u64) {
        self.set(metric, self.numbers[metric as usize] + count as f64);
    }
}

impl Metrics {
    /// The value of a metric, or `None` if there was nothing to measure.
    pub fn get(&self, metric: Metric) -> Option<f64> {
        self.whole.get(metric)
    }

    /// The same for a metric that may be of one workload or app.
    pub fn get_key(&self, key: &MetricKey) -> Option<f64> {
        match &key.subject {
            Some(name) => self.named.get(name)?.get(key.metric),
            None => self.get(key.metric),
        }
    }

    /// Every metric of the whole run, with its value.
    pub fn iter(&self) -> impl Iterator<Item = (Metric, Option<f64>)> + '_ {
        Metric::ALL.iter().map(|&metric| (metric, self.get(metric)))
    }

    /// The same, and then each workload's and app's.
    pub fn iter_keys(&self) -> impl Iterator<Item = (MetricKey, Option<f64>)> + '_ {
        let named = self.named.iter().flat_map(|(name, values)| {
            let listed = Metric::ALL.iter().filter(|metric| values.listed & bit(**metric) != 0);
            listed.map(|metric| (metric.of(name.clone()), values.get(*metric)))
        });
        self.iter().map(|(metric, value)| (metric.into(), value)).chain(named)
    }

    pub(super) fn whole(&mut self) -> &mut Values {
        &mut self.whole
    }

    pub(super) fn of(&mut self, subject: &Name) -> &mut Values {
        // A study keeps the metrics of many runs, and most have one workload, so no room is reserved for more.
        if self.named.is_empty() {
            self.named.reserve_exact(1);
        }
        self.named.entry(subject.clone()).or_default()
    }
}

impl<K: Into<MetricKey>> FromIterator<(K, Option<f64>)> for Metrics {
    fn from_iter<I: IntoIterator<Item = (K, Option<f64>)>>(values: I) -> Self {
        let mut metrics = Self::default();
        for (key, value) in values {
            match key.into() {
                MetricKey { metric, subject: Some(name) } => metrics.of(&name).set(metric, value),
                MetricKey { metric, subject: None } => metrics.whole.set(metric, value),
            }
        }
        metrics
    }
}

impl Serialize for Metrics {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        for (key, value) in self.iter_keys() {
            match key.unit() {
                Unit::Count => map.serialize_entry(&key, &value.map(|count| count as u64))?,
                _ => map.serialize_entry(&key, &value)?,
            }
        }
        map.end()
    }
}
