//! How CloudWatch judges an alarm's datapoints.

use std::cmp::Ordering;

use asgsim_kernel::{Span, Time};
use asgsim_scenario::{Alarm, Comparison, MissingData};

use super::series::Series;
use crate::event::AlarmState;

/// How many periods beyond its own an alarm looks back, to make up for missing datapoints.
const SPARE_PERIODS: u32 = 2;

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

/// The state that an alarm takes on the periods up to `end`, and its newest datapoint. Periods that began before the
/// run are neither data nor missing data.
pub(super) fn evaluate(alarm: &Alarm, state: AlarmState, series: Series<'_>, end: Time) -> (AlarmState, Option<f64>) {
    let (judged, needed) = (alarm.evaluation_periods, alarm.datapoints_to_alarm);
    let periods = (end.as_nanos() / alarm.period.as_nanos()).min((judged + SPARE_PERIODS).into()) as u32;
    if periods == 0 {
        return (state, None);
    }
    let datapoint = |age: u32| series.datapoint(alarm.statistic, alarm.period, end - alarm.period * age.into());
    let (mut newest, mut real, mut breaching, mut oldest_breach) = (None, 0, 0, None);
    for (age, value) in (0..periods).filter_map(|age| Some((age, datapoint(age)?))).take(judged as usize) {
        newest = newest.or(Some(value));
        real += 1;
        if breaches(alarm, value) {
            breaching += 1;
            oldest_breach = Some(age);
        }
    }
    let lacking = judged.min(periods) - real;
    let state = match alarm.treat_missing_data {
        _ if breaching >= needed => AlarmState::Alarm,
        MissingData::Breaching if breaching + lacking >= needed => AlarmState::Alarm,
        MissingData::Breaching | MissingData::NotBreaching => AlarmState::Ok,
        _ if real > breaching => AlarmState::Ok,
        MissingData::Ignore => state,
        MissingData::Missing if oldest_breach.is_some_and(|age| age + 1 >= needed) => AlarmState::Alarm,
        MissingData::Missing => AlarmState::InsufficientData,
    };
    (state, newest)
}

fn breaches(alarm: &Alarm, value: f64) -> bool {
    let order = compare(value, alarm.threshold);
    match alarm.comparison_operator {
        Comparison::Above => order.is_gt(),
        Comparison::AtOrAbove => order.is_ge(),
        Comparison::Below => order.is_lt(),
        Comparison::AtOrBelow => order.is_le(),
    }
}
