//! Gives predictive policies their forecasts, and the scenario a start that those cover.

use std::collections::BTreeMap;

use asgsim_scenario::{CapacityForecast, Date, PredictiveMode, ScalingPolicyKeys, ScenarioFile, Span};

use super::choose;
use crate::Error;
use crate::aws::commands;
use crate::description::{Description, FromFile, Group, GroupPart, Policy, Source};
use crate::notes::{Notes, some_of};

/// Gives each forecast to the one of the group's `policies` that it fits.
pub(super) fn join(
    description: &mut Description,
    group: &Group,
    policies: &mut [GroupPart<Policy>],
    notes: &mut Notes,
) -> Result<(), Error> {
    let mut by_policy = BTreeMap::<usize, BTreeMap<Date, f64>>::new();
    for found in description.forecasts.drain(..).filter(|found| choose::is_part(found, group)) {
        let FromFile { file, item: GroupPart { part: forecast, .. }, notes: own, .. } = found;
        notes.append(own);
        let fits = |policy: &Policy| {
            let specification = policy.specification.as_ref();
            specification.is_some_and(|own| forecast.specification.as_ref().is_none_or(|stated| stated == own))
        };
        let fitting: Vec<_> = (0..policies.len()).filter(|place| fits(&policies[*place].part)).collect();
        let why = match fitting[..] {
            _ if forecast.capacity.is_empty() => "it is empty".into(),
            [] => "no predictive policy of the group has its metric and its target".into(),
            [only] => {
                let hours = by_policy.entry(only).or_default();
                for (hour, value) in forecast.capacity {
                    if hours.insert(hour, value).is_some_and(|other| other != value) {
                        let error = Error::new(format!("{file}: its forecast for {hour} differs from another's"));
                        return Err(error.help("they may be from different times: give only one of them"));
                    }
                }
                continue;
            }
            _ => format!("it may be that of any of {}", some_of(fitting.iter().map(|place| &policies[*place].name))),
        };
        notes.add(format!("Ignored the forecast in {file}, as {why}."));
    }
    for (place, policy) in policies.iter_mut().enumerate() {
        let Some(keys) = policy.part.keys.as_mut().filter(|keys| keys.mode.is_some()) else { continue };
        keys.capacity_forecast = by_policy.remove(&place).map(|hours| {
            let (timestamps, values) = hours.into_iter().unzip();
            CapacityForecast { timestamps: Some(timestamps), values }
        });
        let name = &keys.name;
        if keys.mode == Some(PredictiveMode::ForecastOnly) {
            notes.add(format!(
                "Predictive policy {name} only forecasts. To have it scale, set its mode to ForecastAndScale."
            ));
        } else if keys.capacity_forecast.is_none() && !description.is_for_history {
            notes.add(format!(
                "The files have no forecast for predictive policy {name}, so it goes by the load of a day earlier, and \
                 does nothing on the first day of a run. Lengthen `duration`, or import its forecast."
            ));
            if group.source == Source::AwsCli {
                description.missing.add("forecast", commands::get_forecast(&group.name, name));
            }
        }
    }
    Ok(())
}

/// Gives a scenario with a forecast its start: `present` if the forecast covers that, and else the forecast's first hour.
/// Tells whether it is the latter.
pub(super) fn cover_start(file: &mut ScenarioFile, present: Date, notes: &mut Notes) -> bool {
    let hours_of = |keys: &ScalingPolicyKeys| keys.capacity_forecast.clone()?.timestamps;
    let in_force_first = |keys: &&ScalingPolicyKeys| keys.mode != Some(PredictiveMode::ForecastAndScale);
    let forecasting = file.scaling_policies.iter().filter(|keys| keys.capacity_forecast.is_some());
    let Some(hours) = forecasting.min_by_key(in_force_first).and_then(hours_of) else { return false };
    let (Some(&first), Some(&last)) = (hours.first(), hours.last()) else { return false };
    let since = |date: Date| std::time::Duration::try_from(present.0.duration_since(date.0)).ok().map(Span::from);
    let is_moved = !hours.iter().any(|hour| since(*hour).is_some_and(|length| length < Span::HOUR));
    file.start = Some(if is_moved { first } else { present });
    let moved =
        if is_moved { ", so the scenario starts with the first, and not at the time of the import" } else { "" };
    notes.add(format!(
        "The forecast is for the hours from {first} to {last}{moved}. Set `start` and `duration` to those that you want \
         to try."
    ));
    // A launch may come after that start, so each instance keeps the age that it has now.
    for keys in file.instances.iter_mut().filter(|_| is_moved) {
        keys.age = keys.launch_time.take().and_then(since).map(|age| age.floor_to(Span::SECOND).min(Span::LONGEST));
    }
    is_moved
}
