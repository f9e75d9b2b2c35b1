//! Scaling policies, the signal that they can watch, and scheduled actions.

use asgsim_scenario::*;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use super::timing::{span, times};
use super::{ALARMED_POLICIES, LARGEST, POLICY_NAME, sometimes};

const SIGNAL: &str = "script";

/// The signal that [`scaling_policies`] may watch. It has gaps.
pub fn signal() -> impl Strategy<Value = Signal> {
    (times(1..=8), vec(option::weighted(0.9, level()), 8)).prop_map(|(mut times, values)| {
        times.dedup();
        Signal { name: SIGNAL.into(), points: times.into_iter().zip(values.into_iter().map(Reading)).collect() }
    })
}

/// Up to three policies of any types, each on a metric of its own: one of the work's, or [`signal`].
pub fn scaling_policies() -> impl Strategy<Value = Vec<ScalingPolicyKeys>> {
    let metrics: Vec<_> = WorkMetric::ALL.iter().map(|metric| metric.as_str()).chain([SIGNAL]).collect();
    (subsequence(metrics, 1..=ALARMED_POLICIES.len()), vec(policy(), ALARMED_POLICIES.len())).prop_map(
        |(metrics, policies)| {
            let aim = |((mut keys, metric), name): ((ScalingPolicyKeys, &str), &str)| {
                keys.metric
                    .iter_mut()
                    .chain(keys.alarm.as_mut().map(|it| &mut it.metric))
                    .for_each(|it| *it = metric.into());
                ScalingPolicyKeys { name: name.into(), ..keys }
            };
            policies.into_iter().zip(metrics).zip(ALARMED_POLICIES).map(aim).collect()
        },
    )
}

fn policy() -> impl Strategy<Value = ScalingPolicyKeys> {
    let of =
        |kind| ScalingPolicyKeys { policy_type: Some(kind), ..ScalingPolicyKeys::named(ALARMED_POLICIES[0].into()) };
    let simple = (alarm(), adjustment(), option::of(span())).prop_map(move |(alarm, (kind, amount), cooldown)| {
        let (alarm, adjustment_type, scaling_adjustment) = (Some(alarm), Some(kind), Some(amount));
        ScalingPolicyKeys { alarm, adjustment_type, scaling_adjustment, cooldown, ..of(PolicyType::Simple) }
    });
    let step = (alarm(), adjustment(), option::of(span())).prop_map(move |(alarm, (kind, amount), warmup)| {
        let step = |(lower, upper, scaling_adjustment)| StepAdjustment {
            metric_interval_lower_bound: lower,
            metric_interval_upper_bound: upper,
            scaling_adjustment,
        };
        ScalingPolicyKeys {
            alarm: Some(alarm),
            adjustment_type: Some(kind),
            step_adjustments: Some([(None, Some(10.0), amount), (Some(10.0), None, 2 * amount)].map(step).into()),
            estimated_instance_warmup: warmup,
            ..of(PolicyType::Step)
        }
    });
    let tracking =
        (level(), option::of(1..=3_u32), option::of(span())).prop_map(move |(level, wait, warmup)| ScalingPolicyKeys {
            metric: Some(SIGNAL.into()),
            target_value: Some(level.max(1.0)),
            scale_in_datapoints: wait,
            estimated_instance_warmup: warmup,
            ..of(PolicyType::TargetTracking)
        });
    prop_oneof![simple, step, tracking]
}

fn adjustment() -> impl Strategy<Value = (AdjustmentType, i32)> {
    prop_oneof![
        (Just(AdjustmentType::Change), -3..=3),
        (Just(AdjustmentType::Exact), 0..=LARGEST as i32),
        (Just(AdjustmentType::Percent), -100..=100),
    ]
}

pub(super) fn alarm() -> impl Strategy<Value = AlarmKeys> {
    let window = (select(&[30, 60, 60, 300]), 1..=3_u32, sometimes(Just(1)));
    let reading = (sometimes(select(Statistic::ALL)), option::of(select(MissingData::ALL)));
    (select(Comparison::ALL), level(), window, reading).prop_map(|(comparison_operator, threshold, window, reading)| {
        let ((period, periods, datapoints_to_alarm), (statistic, treat_missing_data)) = (window, reading);
        AlarmKeys {
            name: None,
            metric: SIGNAL.into(),
            statistic,
            comparison_operator: Some(comparison_operator),
            threshold,
            period: Some(Span::from_secs(period)),
            evaluation_periods: Some(periods),
            datapoints_to_alarm,
            treat_missing_data,
        }
    })
}

fn level() -> impl Strategy<Value = f64> {
    select(&[0.0, 1.0, 5.0, 50.0, 100.0])
}

/// Up to two actions that recur every few minutes, at times together. Their sizes need not suit the group's.
pub fn scheduled_actions() -> impl Strategy<Value = Vec<ScheduledAction>> {
    type Drawn = (u8, u32, Option<u32>, Option<u32>);
    let each = (select(&[2, 5, 20]), 0..=LARGEST, sometimes(0..=2_u32), sometimes(0..=2_u32));
    vec(each, 0..=2).prop_map(|listed| {
        let action = |((minutes, desired, below, above), name): (Drawn, &str)| ScheduledAction {
            name: name.into(),
            recurrence: Some(format!("*/{minutes} * * * *").parse().expect("it is a cron line")),
            time_zone: None,
            start_time: None,
            end_time: None,
            launch_expiration_time: None,
            min_size: below.map(|below| desired.saturating_sub(below)),
            max_size: above.map(|above| LARGEST.min(desired + above)),
            desired_capacity: Some(desired),
        };
        listed.into_iter().zip(["early", "late"]).map(action).collect()
    })
}

/// A policy for `execute-policy` to name. One with an alarm could keep a group from ever settling.
pub(super) fn policy_without_alarm() -> ScalingPolicyKeys {
    ScalingPolicyKeys {
        adjustment_type: Some(AdjustmentType::Change),
        scaling_adjustment: Some(1),
        ..ScalingPolicyKeys::named(POLICY_NAME.into())
    }
}
