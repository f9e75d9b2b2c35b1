//! Instance refreshes, the bands that replacements keep to, and the alarm that a refresh can watch.

use asgsim_scenario::*;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use super::markets::mixed;
use super::timing::span;
use super::{WATCHED_ALARM, sometimes};

/// A least and a greatest healthy percentage.
pub(super) fn band() -> impl Strategy<Value = (u32, u32)> {
    (select(&[0, 50, 90, 100]), select(&[0, 10, 50, 100])).prop_map(|(min, above)| (min, 100 + min.min(above)))
}

pub(super) fn start() -> BoxedStrategy<Command> {
    let template = select(&["web:2", "web:3", "web:$Latest"]).prop_map(|text| text.parse().expect("it is a template"));
    let desired =
        (option::weighted(0.9, template), sometimes(mixed())).prop_map(|(launch_template, mixed_instances_policy)| {
            Box::new(DesiredConfiguration { launch_template, mixed_instances_policy })
        });
    let assemble = |(desired_configuration, mut preferences): (Option<_>, RefreshPreferences)| {
        preferences.auto_rollback &= desired_configuration.is_some();
        let (strategy, preferences) = (RefreshStrategy::Rolling, Box::new(preferences));
        Command::StartInstanceRefresh { strategy, desired_configuration, preferences }
    };
    (option::weighted(0.7, desired), preferences()).prop_map(assemble).boxed()
}

pub(super) fn stop() -> BoxedStrategy<Command> {
    let cancel = |wait_for_transitioning_instances| Command::CancelInstanceRefresh { wait_for_transitioning_instances };
    prop_oneof![any::<Option<bool>>().prop_map(cancel), Just(Command::RollbackInstanceRefresh {})].boxed()
}

fn preferences() -> impl Strategy<Value = RefreshPreferences> {
    let pauses =
        (sometimes(subsequence(&[1, 30, 50, 100], 1..=3)), option::of(span()), option::of(span()), sometimes(span()));
    let spared = (select(ProtectedInstances::ALL), select(StandbyInstances::ALL));
    (option::of(band()), pauses, spared, any::<[bool; 4]>()).prop_map(|(band, pauses, (protected, standby), flags)| {
        let (checkpoints, delay, instance_warmup, bake_time) = pauses;
        let [has_ceiling, skip_matching, auto_rollback, watches] = flags;
        RefreshPreferences {
            min_healthy_percentage: band.map(|(min, _)| min),
            max_healthy_percentage: band.map(|(_, max)| max).filter(|_| has_ceiling),
            instance_warmup,
            checkpoint_delay: delay.filter(|_| checkpoints.is_some()),
            checkpoint_percentages: checkpoints.unwrap_or_default(),
            bake_time: bake_time.unwrap_or_default(),
            skip_matching,
            auto_rollback,
            alarm_specification: AlarmSpecification {
                alarms: watches.then(|| WATCHED_ALARM.into()).into_iter().collect(),
            },
            scale_in_protected_instances: protected,
            standby_instances: standby,
        }
    })
}
