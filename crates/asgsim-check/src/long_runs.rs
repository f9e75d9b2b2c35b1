//! The probes that have no trigger: each lets the scenario, or its policies alone, run for a long time.

use asgsim_scenario::*;

use crate::drain::LONGEST_DRAIN;
use crate::original::{Original, drop_expectations, unlist};
use crate::variant::Variant;
use crate::way::{Level, watches_work};

/// How much work comes to an empty group before it is called stuck.
const ARRIVALS_AT_ZERO: f64 = 200.0;
/// The time after which the provider gives a rollout up, with some to spare for its rollback.
pub const LONGEST_ROLLOUT: Span = Span::from_secs(30 * 86_400);

/// Requests hold nothing up but a drain, which other probes try. As averages they cost nothing, however long the run.
pub fn extend(variant: &mut Variant, original: &Original) {
    for (index, workload) in
        original.scenario.workloads.iter().enumerate().filter(|(_, it)| it.kind == WorkKind::Requests)
    {
        drop_expectations(variant, &original.scenario);
        variant.set(format!("{}.kind", entry_key("workloads", workload.name.as_str(), index)), WorkKind::Load);
    }
    let for_rollout = if original.has_rollout() { LONGEST_ROLLOUT } else { Span::ZERO };
    let for_drains = if original.has_tasks() { LONGEST_DRAIN } else { Span::ZERO };
    variant.set_duration((original.duration + for_rollout.max(for_drains)).min(limits::DURATION));
}

/// An empty group, to which each workload comes at its peak rate, or at one that is cheap to follow for a day.
pub fn start_from_zero(variant: &mut Variant, original: &Original) {
    let given = &original.scenario;
    unlist(variant, given);
    original.resize(variant);
    variant.change("group.min_size", given.group.min_size, 0);
    variant.set("group.desired_capacity", 0);
    let rate = |workload: &Workload| original.peak_rate(workload).min(1.0 / given.workloads.len() as f64);
    original.hold_rates(variant, |workload| Some((workload.kind, rate(workload))));
    let to_alarm = given.all_alarms().map(|alarm| alarm.period * alarm.evaluation_periods.into()).max();
    let to_arrive = Span::from_secs_f64(ARRIVALS_AT_ZERO / given.workloads.iter().map(rate).sum::<f64>().max(1e-4));
    variant.set_duration(Span::DAY + to_alarm.unwrap_or_default() + to_arrive.ceil_to(Span::HOUR));
}

/// Work is carried as averages, so that only the policies themselves can move the group to and fro.
pub fn hold_load(variant: &mut Variant, original: &Original, level: Level) {
    let given = &original.scenario;
    original.resize(variant);
    variant.clear("scheduled_actions", &given.scheduled_actions);
    for (index, policy) in given.scaling_policies.iter().enumerate().filter(|(_, policy)| !watches_work(policy)) {
        variant.set(format!("{}.enabled", entry_key("scaling_policies", policy.name.as_str(), index)), false);
    }
    original.hold_rates(variant, |it| {
        let per_second = match (level, &it.source) {
            (Level::Peak, _) => original.peak_rate(it),
            (Level::Lowest, Source::Rates(steps)) => steps
                .iter()
                .map(|(_, rate)| rate.per_second())
                .filter(|rate| *rate > 0.0)
                .reduce(f64::min)
                .unwrap_or(0.0),
            _ => original.mean_rate(it),
        };
        (it.kind != WorkKind::Connections).then_some((WorkKind::Load, per_second * original.fleet_share))
    });
    variant.set_duration(Span::DAY);
}
