//! How CloudWatch judges an alarm's datapoints.

use std::cmp::Ordering;

use asgsim_kernel::Span;
use asgsim_scenario::{Alarm, Comparison, MissingData};

use crate::event::AlarmState;

/// How many periods beyond its own an alarm looks back, to make up for missing datapoints.
pub(super) const SPARE_PERIODS: u32 = 2;

/// Values this close, for their size, differ only by rounding.
const TOLERANCE: f64 = 1e-10;

/// Orders two values of a metric, taking 0.1 + 0.2 as equal to 0.3.
pub(super) fn compare(value: f64, other: f64) -> Ordering {
    let close = (value - other).abs() <= TOLERANCE * value.abs().min(other.abs());
    if close { Ordering::Equal } else { value.total_cmp(&other) }
}

/// How far back from its newest datapoint an alarm can see.
pub(super) fn look_back(alarm: &Alarm) -> Span {
    alarm.period * (alarm.evaluation_periods + SPARE_PERIODS).into()
}

/// What an evaluation needs to know of an alarm's datapoints.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Tally {
    /// How many periods it can see, the spare ones included.
    pub periods: u32,
    /// How many of them have data. Only the newest `evaluation_periods` are counted, here and below.
    pub real: u32,
    pub breaching: u32,
    pub newest: Option<f64>,
    /// How many periods came after the oldest.
    pub age_of_oldest: Option<u32>,
}

/// The state that an alarm takes from this one.
pub(super) fn evaluate(alarm: &Alarm, state: AlarmState, tally: Tally) -> AlarmState {
    let (Tally { periods, real, breaching, age_of_oldest, .. }, needed) = (tally, alarm.datapoints_to_alarm);
    let lacking = alarm.evaluation_periods.min(periods) - real;
    match alarm.treat_missing_data {
        _ if periods == 0 => state,
        _ if breaching >= needed => AlarmState::Alarm,
        MissingData::Breaching if breaching + lacking >= needed => AlarmState::Alarm,
        MissingData::Breaching | MissingData::NotBreaching => AlarmState::Ok,
        _ if real > breaching => AlarmState::Ok,
        MissingData::Ignore => state,
        MissingData::Missing if age_of_oldest.is_some_and(|age| age + 1 >= needed) => AlarmState::Alarm,
        MissingData::Missing => AlarmState::InsufficientData,
    }
}

pub(super) fn breaches(alarm: &Alarm, value: f64) -> bool {
    let order = compare(value, alarm.threshold);
    match alarm.comparison_operator {
        Comparison::Above => order.is_gt(),
        Comparison::AtOrAbove => order.is_ge(),
        Comparison::Below => order.is_lt(),
        Comparison::AtOrBelow => order.is_le(),
    }
}
