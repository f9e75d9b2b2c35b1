//! Groups that cannot keep what they launch, or cannot let go of what they have.

use super::exposure::starts_permanently_protected;
use super::fix::{Fix, entry, round_up};
use super::setup::{Setup, describe_p99, p1, p99};
use super::wait::{Ending, Wait};
use crate::*;

pub(super) fn findings(setup: &Setup<'_>) -> impl Iterator<Item = Finding> {
    [grace_too_short(setup), all_protected(setup)].into_iter().flatten()
}

/// Times count from InService, when probes and the grace period start.
fn grace_too_short(setup: &Setup<'_>) -> Option<Finding> {
    let Scenario { load_balancer, timing, .. } = setup.scenario;
    let balancer = load_balancer.as_ref()?;
    let checked_by_balancer = setup.groups.iter().filter(|group| group.health_check_type.heed_balancer());
    let grace = checked_by_balancer.map(|group| group.health_check_grace_period).min()?;
    let needed = [Process::HealthCheck, Process::ReplaceUnhealthy, Process::AddToLoadBalancer, Process::Launch];
    if needed.into_iter().any(|process| setup.suspends(process)) {
        return None;
    }
    let held = held_at_launch(setup)?;
    let (left, interval) = (p99(&timing.startup) - held, balancer.health_check_interval);
    let fails = interval * u64::from(balancer.unhealthy_threshold - 1);
    let passes = left.ceil_to(interval) + interval * u64::from(balancer.first_healthy_threshold() - 1);
    let marked = grace.max(fails + p1(&timing.health_detection));
    if left <= fails || passes < marked {
        return None;
    }
    let hooked = if held.is_zero() { String::new() } else { format!(", {held} of it held by a launching hook") };
    let startup = match describe_p99(&timing.startup) {
        time if timing.startup == Timing::new(&TimingKeys::default()).startup => {
            format!("is assumed to take {time} to start (the default of `timing.startup`)")
        }
        time => format!("takes {time} to start (`timing.startup`)"),
    };
    let harm = format!(
        "The application {startup}{hooked}, so the balancer finds it healthy only {passes} after InService. With a \
         grace period of {grace}, it can be marked Unhealthy after {marked} and replaced, and so can each replacement."
    );
    let slowest = timing.startup.longest().map_or(left, |longest| longest - held);
    let mut fix = Fix::default();
    let enough = round_up(passes + (slowest - left).ceil_to(interval) + interval);
    if setup.never_changes(|group| group.health_check_grace_period) {
        fix.advise("lengthen the grace period").set_time("group.health_check_grace_period", enough);
    } else {
        fix.advise(format!("make the grace period at least {enough}, in the group and in each action that sets it"));
    }
    Some(Finding::hazard("grace-shorter-than-startup", &harm, fix))
}

/// The least time for which launching hooks hold an instance, unless they keep it out of service.
fn held_at_launch(setup: &Setup<'_>) -> Option<Span> {
    setup.hooks_on(Transition::Launching).try_fold(Span::ZERO, |held, keyed| {
        let wait = Wait::new(setup, &keyed.hook, Span::ZERO, None);
        // `Wait` assumes the slowest notification, but here the fastest is the worst case, because it leaves the
        // application the least time to start.
        let sooner =
            keyed.hook.handler.as_ref().filter(|_| wait.ending == Ending::Completed).map(|handler| {
                setup.notification(handler) - p1(&setup.scenario.timing.notification_for(handler.runs_on))
            });
        (wait.result == HookResult::Continue).then(|| held.max(wait.ends - sooner.unwrap_or_default()))
    })
}

fn all_protected(setup: &Setup<'_>) -> Option<Finding> {
    let Scenario { group, instances, workloads, provider, .. } = setup.scenario;
    let counted = || instances.iter().enumerate().filter(|(_, instance)| instance.state.counts(*provider));
    let capacity =
        counted().map(|(_, instance)| instance.weight).reduce(u32::saturating_add).unwrap_or(group.desired_capacity);
    let (most, protects_new) = (group.max_size.max(capacity), group.new_instances_protected_from_scale_in);
    let least = setup.groups.iter().map(|group| group.min_size).min()?;
    let quits = workloads.iter().any(|workload| workload.worker.terminates_when_idle_for.is_some());
    if !starts_permanently_protected(setup) || quits || (if protects_new { most } else { capacity }) <= least {
        return None;
    }
    let new = if protects_new { ", as is each new one" } else { "" };
    let effect = if capacity > least {
        format!("The desired capacity can fall to {least}, but the capacity of {capacity} stays, and is billed.")
    } else {
        format!("The group can grow to {most}, but whatever it adds then stays, and is billed.")
    };
    let harm =
        format!("Every instance is protected from scale-in{new}, and nothing in the scenario lifts that. {effect}");
    let mut fix = Fix::default();
    fix.advise(
        "have idle instances lift their protection (`worker.protects_while_busy` on a workload), or protect fewer",
    );
    if protects_new {
        fix.set("group.new_instances_protected_from_scale_in", false);
    }
    if let Some((index, instance)) = counted().next() {
        let key = entry("instances", instance.id.as_str(), index);
        if instance.state == State::Protected {
            fix.set(format!("{key}.state"), State::InService);
        }
        fix.set(format!("{key}.protected"), false);
    }
    Some(Finding::hazard("all-instances-protected", &harm, fix))
}
