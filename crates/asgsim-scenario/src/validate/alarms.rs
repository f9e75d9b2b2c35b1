//! Alarms, and the signals that they can watch.

use super::Checker;
use crate::read::{KeyPath, did_you_mean};
use crate::*;

const WEEK: Span = Span::from_secs(7 * 86_400);

impl Checker {
    pub(super) fn signals(&mut self, listed: &[Signal]) {
        let list = KeyPath::from("signals");
        self.distinct(&list, Some("name"), listed.iter().map(|signal| Some(signal.name.as_str())));
        for (index, signal) in listed.iter().enumerate() {
            if let Some(metric) = WorkMetric::parse(signal.name.as_str()) {
                self.report(list.to(index).to("name"), format!("`{metric}` is a metric of the group's work"))
                    .help("give the signal a name of its own");
            }
            let path = |point: usize| list.to(index).to("points").to(point);
            if let Some(point) = signal.points.windows(2).position(|pair| pair[0].0 >= pair[1].0) {
                self.report(path(point + 1), "must come later than the point before it");
            }
            let is_out_of_range = |(_, reading): &(Time, Reading)| reading.0.is_some_and(|value| !is_in_range(value));
            if let Some(point) = signal.points.iter().position(is_out_of_range) {
                self.number(path(point), signal.points[point].1.0);
            }
        }
    }

    /// The `[[alarms]]`, which belong to no policy.
    pub(super) fn standalone_alarms(&mut self, file: &ScenarioFile, policies: &[ScalingPolicy]) -> Vec<Alarm> {
        let list = KeyPath::from("alarms");
        self.distinct(&list, Some("name"), file.alarms.iter().map(|keys| keys.name.as_ref().map(Name::as_str)));
        let mut checked = Vec::new();
        for (index, keys) in file.alarms.iter().enumerate() {
            let path = list.to(index);
            let Some(name) = &keys.name else {
                self.missing(&path, "name");
                continue;
            };
            if let Some(owner) = policies.iter().find(|policy| policy.alarms().any(|alarm| alarm.name == *name)) {
                self.report(path.to("name"), format!("`{name}` is already the alarm of policy {}", owner.name));
            }
            checked.extend(self.alarm(keys, name, &file.signals, &path));
        }
        checked
    }

    pub(super) fn alarm(
        &mut self,
        keys: &AlarmKeys,
        policy: &Name,
        signals: &[Signal],
        path: &KeyPath,
    ) -> Option<Alarm> {
        let usual = self.provider.rules().alarm_defaults;
        let (period, evaluation_periods) = (keys.period.unwrap_or(usual.0), keys.evaluation_periods.unwrap_or(usual.1));
        self.number(path.to("threshold"), Some(keys.threshold));
        self.period(path.to("period"), period, &[10, 20, 30]);
        self.datapoints(path.to("evaluation_periods"), evaluation_periods, period);
        self.within(path.to("datapoints_to_alarm"), keys.datapoints_to_alarm, 1..=evaluation_periods.max(1));
        Some(Alarm {
            name: keys.name.as_ref().unwrap_or(policy).clone(),
            metric: self.metric(path.to("metric"), &keys.metric, signals)?,
            statistic: keys.statistic.unwrap_or(Statistic::Average),
            comparison_operator: keys.comparison_operator.unwrap_or(Comparison::AtOrAbove),
            threshold: keys.threshold,
            period,
            evaluation_periods,
            datapoints_to_alarm: keys.datapoints_to_alarm.unwrap_or(evaluation_periods),
            treat_missing_data: keys.treat_missing_data.unwrap_or(MissingData::Missing),
        })
    }

    pub(super) fn metric(&mut self, path: KeyPath, name: &Name, signals: &[Signal]) -> Option<AlarmMetric> {
        let signal = || signals.iter().find(|signal| signal.name == *name).cloned().map(AlarmMetric::Signal);
        let found = WorkMetric::parse(name.as_str()).map(AlarmMetric::Work).or_else(signal);
        if found.is_none() {
            let of_work = WorkMetric::ALL.iter().map(|metric| metric.as_str());
            let known = of_work.chain(signals.iter().map(|signal| signal.name.as_str()));
            self.report(path, format!("`{name}` is neither a metric of the group's work nor one of the [[signals]]"))
                .help(did_you_mean(name.as_str(), known));
        }
        found
    }

    /// Checks a period, which on AWS is whole minutes or one of the `short` numbers of seconds.
    pub(super) fn period(&mut self, path: KeyPath, period: Span, short: &[u64]) {
        let is_among = |listed: &[u64]| listed.iter().any(|secs| Span::from_secs(*secs) == period);
        let is_whole_minutes = !period.is_zero() && period.floor_to(Span::MINUTE) == period;
        let allowed = match self.provider {
            Provider::Aws if is_among(short) || is_whole_minutes => return,
            Provider::Aws => {
                short.iter().map(|secs| format!("{secs} s")).collect::<Vec<_>>().join(", ") + " or whole minutes"
            }
            Provider::Alibaba if is_among(&[15, 60, 120, 300, 900]) => return,
            Provider::Alibaba => "15 s, or 1, 2, 5 or 15 minutes".into(),
        };
        self.report(path, format!("must be {allowed}, not {period}"));
    }

    /// Checks how many datapoints an alarm judges.
    pub(super) fn datapoints(&mut self, path: KeyPath, count: u32, period: Span) {
        let longest = if period < Span::HOUR { Span::DAY } else { WEEK };
        if count == 0 {
            self.report(path, "must be at least 1");
        } else if period * count.into() > longest {
            self.report(
                path,
                format!("{count} periods of {period} are more than the {longest} that an alarm can span"),
            );
        }
    }

    /// Checks a value on a metric's scale.
    pub(super) fn number(&mut self, path: KeyPath, value: Option<f64>) {
        if let Some(value) = value.filter(|value| !is_in_range(*value)) {
            self.report(path, format!("must be a number within ±{:e}, not {value:e}", limits::METRIC_VALUE));
        }
    }
}

fn is_in_range(value: f64) -> bool {
    value.abs() <= limits::METRIC_VALUE
}
