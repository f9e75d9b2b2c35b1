//! The keys of `start-instance-refresh`.

use super::Checker;
use crate::read::{KeyPath, did_you_mean};
use crate::*;

const LONGEST_PAUSE: Span = Span::from_secs(48 * 3600);
const MOST_ALARMS: usize = 10;

impl Checker {
    /// A refresh that watched an alarm which is not there could never be failed by it.
    pub(super) fn watched_alarms(&mut self, file: &ScenarioFile, policies: &[ScalingPolicy]) {
        if policies.len() < file.scaling_policies.len() {
            // A faulty policy has been reported, and its alarms' names are not known.
            return;
        }
        let of_policies = policies.iter().flat_map(|policy| policy.alarms()).map(|alarm| &alarm.name);
        let known: Vec<_> = file.alarms.iter().filter_map(|keys| keys.name.as_ref()).chain(of_policies).collect();
        for (index, action) in file.actions.iter().enumerate() {
            let Command::StartInstanceRefresh { preferences, .. } = &action.command else { continue };
            let list = KeyPath::from("actions").to(index).to("preferences").to("alarm_specification").to("alarms");
            let watched = preferences.alarm_specification.alarms.iter().enumerate();
            for (place, name) in watched.filter(|(_, name)| !known.contains(name)) {
                self.report(list.to(place), format!("no alarm is named `{name}`")).help(if known.is_empty() {
                    "describe it under [[alarms]]".to_owned()
                } else {
                    did_you_mean(name.as_str(), known.iter().map(|name| name.as_str()))
                });
            }
        }
    }

    pub(super) fn refresh(
        &mut self,
        preferences: &RefreshPreferences,
        desired: Option<&DesiredConfiguration>,
        action: &KeyPath,
    ) {
        if let Some(desired) = desired {
            self.group_keys(&desired.keys(), &action.to("desired_configuration"));
        }
        let path = action.to("preferences");
        let least = preferences.min_healthy_percentage;
        self.within(path.to("min_healthy_percentage"), least, 0..=100);
        self.within(
            path.to("max_healthy_percentage"),
            preferences.max_healthy_percentage,
            100..=100 + least.unwrap_or(100).min(100),
        );
        if preferences.max_healthy_percentage.is_some() && least.is_none() {
            self.missing(&path, "min_healthy_percentage").help("`max_healthy_percentage` needs it");
        }
        let mut lowest = 1;
        for (index, &percent) in preferences.checkpoint_percentages.iter().enumerate() {
            if !(lowest..=100).contains(&percent) {
                self.report(
                    path.to("checkpoint_percentages").to(index),
                    "checkpoints must rise, from 1 to at most 100",
                );
            }
            lowest = percent.saturating_add(1);
        }
        if preferences.checkpoint_delay.is_some() && preferences.checkpoint_percentages.is_empty() {
            self.missing(&path, "checkpoint_percentages").help("`checkpoint_delay` needs it");
        }
        self.within(path.to("checkpoint_delay"), preferences.checkpoint_delay, Span::ZERO..=LONGEST_PAUSE);
        self.within(path.to("bake_time"), Some(preferences.bake_time), Span::ZERO..=LONGEST_PAUSE);
        if preferences.alarm_specification.alarms.len() > MOST_ALARMS {
            self.report(path.to("alarm_specification"), format!("a refresh can watch at most {MOST_ALARMS} alarms"));
        }
        if preferences.auto_rollback && desired.is_none() {
            self.missing(action, "desired_configuration").help("`auto_rollback` needs it, to have something to undo");
        }
    }
}
