//! Sizes that the group cannot take, or that cannot carry its work.

use super::fix::{Fix, entry};
use super::setup::Setup;
use crate::*;

/// How busy a fix leaves the slots. Nearer to full, the queue grows without bound.
const UTILISATION: f64 = 0.8;

pub(super) fn findings(setup: &Setup<'_>) -> Vec<Finding> {
    let overloads = setup.scenario.workloads.iter().enumerate().filter_map(|(at, it)| overload(setup, at, it));
    overloads.chain(out_of_bounds(setup)).collect()
}

/// The least `min_size` and the greatest `max_size` that the group ever has.
fn widest_bounds(setup: &Setup<'_>) -> (u32, u32) {
    let scheduled = setup.scenario.scheduled_actions.iter().map(|action| (action.min_size, action.max_size));
    let all = setup.groups.iter().map(|group| (Some(group.min_size), Some(group.max_size))).chain(scheduled);
    all.fold((u32::MAX, 0), |(least, most), (min, max)| (least.min(min.unwrap_or(least)), most.max(max.unwrap_or(0))))
}

fn out_of_bounds(setup: &Setup<'_>) -> Option<Finding> {
    let (least, most) = widest_bounds(setup);
    let (asked, side, key, bound) = setup.commands().find_map(|command| match *command {
        Command::SetDesiredCapacity { desired_capacity: asked, .. } if asked < least => {
            Some((asked, "below", "min_size", least))
        }
        Command::SetDesiredCapacity { desired_capacity: asked, .. } if asked > most => {
            Some((asked, "above", "max_size", most))
        }
        _ => None,
    })?;
    let harm = format!("set-desired-capacity asks for {asked}, {side} the `{key}` of {bound}, and so is refused.");
    let mut fix = Fix::default();
    fix.advise("keep within the bounds, or move that one");
    if setup.never_changes(|group| (group.min_size, group.max_size)) {
        fix.set(format!("group.{key}"), asked);
    }
    Some(Finding::hazard("capacity-out-of-bounds", &harm, fix))
}

/// No more instances than this are ever wanted.
pub(super) fn largest_fleet(setup: &Setup<'_>) -> u32 {
    let Scenario { scaling_policies, scheduled_actions, instances, .. } = setup.scenario;
    let most = widest_bounds(setup).1;
    let commanded = setup.commands().map(|command| match command {
        Command::SetDesiredCapacity { desired_capacity, .. } => most.min(*desired_capacity),
        Command::AttachInstances { .. } | Command::ExitStandby { .. } => most,
        _ => 0,
    });
    let scales = !scaling_policies.is_empty() || !scheduled_actions.is_empty();
    let stated = setup.groups.iter().map(|group| group.desired_capacity);
    commanded.chain(stated).chain(scales.then_some(most)).fold(instances.len() as u32, u32::max)
}

/// The smallest number of instances, other than zero, that the group starts with or is set to.
fn smallest_fleet(setup: &Setup<'_>) -> Option<u32> {
    let (Scenario { group: start, scheduled_actions, .. }, weight) = (setup.scenario, setup.max_weight());
    let commanded = setup.commands().scan(start.clone(), |group, command| {
        let desired = group.desired_capacity;
        let asked = match command {
            Command::SetDesiredCapacity { desired_capacity, .. } => *desired_capacity,
            Command::UpdateAutoScalingGroup(keys) => {
                *group = group.updated(keys);
                group.desired_capacity
            }
            Command::TerminateInstanceInAutoScalingGroup {
                should_decrement_desired_capacity: None | Some(true),
                ..
            } => desired.saturating_sub(weight),
            Command::EnterStandby { instance_ids, should_decrement_desired_capacity: None | Some(true) }
            | Command::DetachInstances { instance_ids, should_decrement_desired_capacity: None | Some(true), .. } => {
                desired.saturating_sub(weight.saturating_mul(instance_ids.len() as u32))
            }
            _ => desired,
        };
        group.desired_capacity = asked.max(group.min_size).min(group.max_size);
        Some(group.desired_capacity)
    });
    let scheduled = scheduled_actions.iter().map(|action| start.updated(&action.keys()).desired_capacity);
    let sizes = commanded.chain(scheduled).chain([start.desired_capacity]);
    sizes.filter(|size| *size > 0).min().map(|size| size.div_ceil(weight))
}

/// Judged over the whole run, since a queue is there to even out a burst.
fn overload(setup: &Setup<'_>, index: usize, workload: &Workload) -> Option<Finding> {
    let Workload { name, kind, slots, source, service_time, .. } = workload;
    let queues = matches!(kind, WorkKind::Jobs | WorkKind::Requests) && !matches!(source, Source::Arrivals(_));
    let duration = setup.scenario.duration.filter(|_| queues)?;
    let rate = source.expected_before(Time::ZERO + duration) / duration.as_secs_f64();
    let (needed, fleet) = (rate * service_time.mean().as_secs_f64(), largest_fleet(setup));
    let offered = u64::from(fleet) * u64::from(*slots);
    if needed <= offered as f64 {
        return None;
    }
    let harm = format!(
        "Workload {name} needs {} slots on average, but the group never has more than {offered}, at {slots} for each \
         instance. The rest of the work waits or is turned away, which `work_lost` does not count.",
        needed.ceil()
    );
    let mut fix = Fix::default();
    fix.advise("check its rate and service time, grow the group, or say how many pieces an instance works on at once");
    if let Some(fewest) = smallest_fleet(setup) {
        let enough = (needed / UTILISATION / f64::from(fewest)).ceil() as u32;
        fix.set(format!("{}.slots", entry("workloads", name.as_str(), index)), enough);
    }
    Some(Finding::hazard("fleet-overloaded", &harm, fix))
}
