//! Sizes that the group cannot take, or that cannot carry its work.

use super::fix::{Fix, entry_key};
use crate::*;

/// How busy a fix leaves the slots. Nearer to full, the queue grows without bound.
const UTILISATION: f64 = 0.8;

pub(super) fn findings(scenario: &Scenario, groups: &[Group]) -> Vec<Finding> {
    let fleet = largest_fleet(scenario, groups);
    let overloads = (0..scenario.workloads.len()).filter_map(|index| overload(scenario, index, fleet));
    overloads.chain(out_of_bounds(scenario, groups)).collect()
}

/// The least `min_size` and the greatest `max_size` that the group ever has.
fn widest_bounds(scenario: &Scenario, groups: &[Group]) -> (u32, u32) {
    let scheduled = scenario.scheduled_actions.iter().map(|action| (action.min_size, action.max_size));
    let all = groups.iter().map(|group| (Some(group.min_size), Some(group.max_size))).chain(scheduled);
    let lifts_max =
        |policy: &ScalingPolicy| policy.acting_forecast().is_some_and(|(rule, _)| rule.max_capacity_buffer.is_some());
    let lifted_max = if scenario.scaling_policies.iter().any(lifts_max) { limits::INSTANCES } else { 0 };
    all.fold((u32::MAX, lifted_max), |(least, most), (min, max)| {
        (least.min(min.unwrap_or(least)), most.max(max.unwrap_or(0)))
    })
}

fn out_of_bounds(scenario: &Scenario, groups: &[Group]) -> Option<Finding> {
    let (least, most) = widest_bounds(scenario, groups);
    let (asked, side, key, bound) = scenario.commands().find_map(|command| match *command {
        Command::SetDesiredCapacity { desired_capacity: asked, .. } if asked < least => {
            Some((asked, "below", "min_size", least))
        }
        Command::SetDesiredCapacity { desired_capacity: asked, .. } if asked > most => {
            Some((asked, "above", "max_size", most))
        }
        _ => None,
    })?;
    let harm = format!("set-desired-capacity asks for {asked}, {side} the `{key}` of {bound}, and so is refused.");
    let fix = Fix::default().advise("keep within the bounds, or change that bound");
    let bounds = |group: &Group| (group.min_size, group.max_size);
    let are_fixed = groups.iter().all(|group| bounds(group) == bounds(&scenario.group));
    let fix = if are_fixed { fix.set(format!("group.{key}"), asked) } else { fix };
    Some(Finding::hazard("capacity-out-of-bounds", &harm, fix))
}

/// No more instances than this are ever wanted.
pub(super) fn largest_fleet(scenario: &Scenario, groups: &[Group]) -> u32 {
    let most = widest_bounds(scenario, groups).1;
    let commanded = scenario.commands().map(|command| match command {
        Command::SetDesiredCapacity { desired_capacity, .. } => most.min(*desired_capacity),
        Command::UpdateStack(update) => most.min(update.configured_capacity.and_then(|it| it.0).unwrap_or(0)),
        Command::AttachInstances { .. } | Command::ExitStandby { .. } => most,
        _ => 0,
    });
    let scales = scenario.ecs.as_ref().is_some_and(|ecs| ecs.managed_scaling().is_some())
        || !scenario.scaling_policies.is_empty()
        || scenario.scaler.is_some()
        || !scenario.scheduled_actions.is_empty();
    let stated = groups.iter().map(|group| group.desired_capacity);
    commanded.chain(stated).chain(scales.then_some(most)).fold(scenario.listed_outside_pool(), u32::max)
}

/// The most instances or replicas that a workload ever has to run on, and which they are.
fn hosts(scenario: &Scenario, workload: &Workload, fleet: u32) -> (u32, &'static str) {
    let Some(app) = scenario.app_serving(&workload.name) else { return (fleet, "instance") };
    let asked = scenario.commands().filter_map(|command| match command {
        Command::Scale { app: name, replicas: count }
        | Command::UpdateService { service: name, desired_count: count } => (name == app.name()).then_some(*count),
        _ => None,
    });
    let most = if app.is_daemon() { fleet } else { asked.fold(app.starting_replicas(), u32::max) };
    (most, scenario.words().replica)
}

/// Work that queues is judged over the whole run, since a queue is there to even out a burst. A `load` has none.
fn overload(scenario: &Scenario, index: usize, fleet: u32) -> Option<Finding> {
    let workload @ Workload { name, kind, slots, source, service_time, .. } = &scenario.workloads[index];
    let end = Time::ZERO + scenario.duration.unwrap_or(limits::DURATION);
    let (rate, when, fate) = match (kind, source) {
        (WorkKind::Connections, _) | (_, Source::Arrivals(_)) => return None,
        (WorkKind::Load, _) => (workload.peak_rate(end), "at its peak", "is dropped"),
        _ => (source.expected_before(end) / end.as_secs_f64(), "on average", "waits or is turned away"),
    };
    let (fleet, host) = hosts(scenario, workload, fleet);
    let (needed, offered) = (rate * service_time.mean().as_secs_f64(), u64::from(fleet) * u64::from(*slots));
    // A product of floats can pass the whole number that it stands for.
    let needed = (needed * (1.0 - 1e-9)).ceil();
    if needed <= offered as f64 {
        return None;
    }
    let harm = format!(
        "Workload {name} needs {needed} slots {when}, but the group never has more than {offered}, at {slots} for each \
         {host}. The rest of the work {fate}, which `unserved_share` counts and `work_lost` does not."
    );
    let fix = Fix::default().advise(match &workload.served_by {
        Some(app) => {
            format!("check its rate and service time, grow {app}, or set how much work a {host} handles at once")
        }
        None => {
            "check its rate and service time, grow the group, or set how much work an instance handles at once".into()
        }
    });
    let key = format!("{}.slots", entry_key("workloads", name.as_str(), index));
    let fix = if fleet > 0 { fix.set(key, (needed / UTILISATION / f64::from(fleet)).ceil() as u32) } else { fix };
    Some(Finding::hazard("fleet-overloaded", &harm, fix))
}
