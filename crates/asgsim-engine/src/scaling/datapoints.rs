//! An alarm's recent datapoints. Each is worked out once, so an evaluation costs the same however many periods it judges.

use std::collections::{BTreeMap, VecDeque};

use asgsim_kernel::{Span, Time};
use asgsim_scenario::Alarm;

use super::evaluation::{SPARE_PERIODS, Tally, breaches};
use super::series::Series;

/// An alarm can be evaluated more often than once a period, and each offset into the period has datapoints of its own.
#[derive(Clone, Default)]
pub(super) struct Datapoints {
    by_offset: BTreeMap<Span, Recent>,
}

#[derive(Clone, Default)]
struct Recent {
    /// The end of the latest period that has been looked at.
    until: Time,
    /// The periods that have data, oldest first.
    datapoints: VecDeque<Datapoint>,
    breaching: u32,
}

#[derive(Clone, Copy)]
struct Datapoint {
    end: Time,
    value: f64,
    breaches: bool,
}

impl Datapoints {
    /// Counts the datapoints that an alarm judges at `end`. The series must be final up to there, and `end` never go back.
    pub fn tally(&mut self, alarm: &Alarm, series: Series<'_>, end: Time) -> Tally {
        let age_of = |time: Time| (end - time).as_nanos() / alarm.period.as_nanos();
        // Periods that began before the run are neither data nor missing data.
        let periods = age_of(Time::ZERO).min((alarm.evaluation_periods + SPARE_PERIODS).into());
        let recent = self.by_offset.entry(end - end.floor_to(alarm.period)).or_default();
        for end in (0..age_of(recent.until).min(periods)).rev().map(|age| end - alarm.period * age) {
            if let Some(value) = series.datapoint(alarm.statistic, alarm.period, end) {
                let added = recent.datapoints.push_back_mut(Datapoint { end, value, breaches: breaches(alarm, value) });
                recent.breaching += u32::from(added.breaches);
            }
        }
        recent.until = end;
        // The spare periods count only where some of the others have no data. One that is not needed now never will be.
        let (seen_from, most) = (end - alarm.period * periods, alarm.evaluation_periods as usize);
        while recent.datapoints.front().is_some_and(|oldest| oldest.end <= seen_from || recent.datapoints.len() > most)
        {
            recent.breaching -= u32::from(recent.datapoints.pop_front().is_some_and(|oldest| oldest.breaches));
        }
        Tally {
            periods: periods as u32,
            real: recent.datapoints.len() as u32,
            breaching: recent.breaching,
            newest: recent.datapoints.back().map(|newest| newest.value),
            age_of_oldest: recent.datapoints.front().map(|oldest| age_of(oldest.end) as u32),
        }
    }
}

#[test]
fn the_tally_is_that_of_working_out_every_datapoint_afresh() {
    use asgsim_scenario::Reading;

    let mut random = asgsim_kernel::Seed::new(1).stream();
    for (period, judged) in [(60, 1), (60, 4), (180, 3), (300, 12)] {
        let keys =
            format!("period = {period}, evaluation_periods = {judged}, threshold = 50, comparison_operator = '>'");
        let scenario = crate::testing::scenario(&[&format!("alarms.high={{ metric = 'QueueLength', {keys} }}")]);
        let alarm = &scenario.alarms[0];
        let reading = |minute: u64| {
            (Time::from_secs(60 * minute), Reading([None, None, Some(20.0), Some(90.0)][random.below(4)]))
        };
        let points: Vec<_> = (0..3000).step_by(4).map(reading).collect();
        let (series, mut datapoints, mut end) = (Series(&points), Datapoints::default(), Time::ZERO);
        while end < points[points.len() - 1].0 {
            end = end + Span::MINUTE * [0, 1, 1, 1, 1, 1, 7, 90][random.below(8)];
            let periods = ((end.elapsed().as_secs() / period) as u32).min(judged + SPARE_PERIODS);
            let at = |age: u32| series.datapoint(alarm.statistic, alarm.period, end - alarm.period * age.into());
            let real: Vec<_> = (0..periods).filter_map(|age| Some((age, at(age)?))).take(judged as usize).collect();
            let expected = Tally {
                periods,
                real: real.len() as u32,
                breaching: real.iter().filter(|(_, value)| *value > 50.0).count() as u32,
                newest: real.first().map(|(_, value)| *value),
                age_of_oldest: real.last().map(|(age, _)| *age),
            };
            assert_eq!(datapoints.tally(alarm, series, end), expected, "at {end}");
        }
    }
}
