//! Which points of a study the provider would refuse, so that no report recommends one.

use asgsim_scenario::{Finding, Metric};

use crate::{Point, Tuning};

/// What the provider refuses at every point of a study, which is therefore not caused by the varied keys.
pub struct Refusals {
    timeouts: usize,
    calls: f64,
}

impl Refusals {
    /// What is refused at all of these points.
    pub fn among(points: &[&Point]) -> Self {
        // A timeout that is varied counts against the study, even if the provider refuses every value of it.
        let varied = |point: &Point| point.values.keys().filter(|key| key.ends_with("heartbeat_timeout")).count();
        Self {
            timeouts: points
                .iter()
                .map(|point| refused_timeouts(point).saturating_sub(varied(point)))
                .min()
                .unwrap_or(0),
            calls: points.iter().filter_map(|point| refused_calls(point)).fold(f64::INFINITY, f64::min),
        }
    }

    /// Whether its runs average at least one more refused call than those of the point with the fewest. It may pass only
    /// because that call does nothing.
    fn has_another_call(&self, point: &Point) -> bool {
        refused_calls(point).is_some_and(|calls| calls >= self.calls + 1.0)
    }

    /// Whether the provider would refuse a timeout that is varied, or a call that it accepts at another point.
    pub fn is_refused(&self, point: &Point) -> bool {
        self.has_another_call(point) || refused_timeouts(point) > self.timeouts
    }
}

impl Tuning {
    /// Whether the provider refuses a call at the answer that it accepts at another value.
    pub fn has_refused_call(&self) -> bool {
        let others: Vec<_> = self.trials.iter().chain(&self.today).collect();
        self.answer().is_some_and(|answer| Refusals::among(&others).has_another_call(answer))
    }

    /// Whether a value was found, and the provider accepts either it or something that does as well.
    pub fn has_value_to_take(&self) -> bool {
        let can_be_set = self.wait_above_limit().is_none() || self.settable.is_some();
        self.best.is_some() && can_be_set && !self.has_refused_call()
    }
}

fn refused_timeouts(point: &Point) -> usize {
    point.findings.iter().filter(|note| note.code == Finding::ABOVE_API_LIMIT).count()
}

fn refused_calls(point: &Point) -> Option<f64> {
    point.metrics[&Metric::Refused].mean
}
