//! Makes the scenario's one load balancer out of all that are attached to the group.

use std::collections::BTreeSet;

use asgsim_scenario::{BalancerKind, LoadBalancer, LoadBalancerKeys, listed};

use crate::aws::commands;
use crate::description::{Attached, Description, Group, Source};
use crate::notes::{Notes, some_of};

/// A note that an ECS service can make untrue.
pub(super) const ATTRIBUTES_PASSED_OVER: &str = "Ignored a load balancer's attributes, as the group has none attached.";

/// An instance drains from all its balancers at once and waits for the slowest, so that one is taken. A delay that is
/// only assumed could hide the loss that a shorter, real one causes, so any that the files give comes before it.
/// Also says whether the files give its delay.
pub(super) fn join(
    description: &mut Description,
    group: &Group,
    notes: &mut Notes,
) -> Option<(LoadBalancerKeys, bool)> {
    let described = |attached: &Attached| description.balancers.iter().find(|found| found.is_named(&attached.id));
    let under_one_id =
        |attached: &Attached| described(attached).map_or(attached.clone(), |found| found.item.attached());
    let attached: BTreeSet<_> = group.attached.iter().map(under_one_id).collect();
    let each: Vec<_> = attached.iter().map(|one| (name(one), settings(one, description, group, notes))).collect();
    let Some((slowest, settings)) =
        each.iter().max_by_key(|(_, (keys, is_given))| (is_given, keys.deregistration_delay))
    else {
        if !description.drain_settings.is_empty() {
            notes.add(ATTRIBUTES_PASSED_OVER);
        }
        return None;
    };
    if each.len() > 1 {
        notes.add(format!(
            "A scenario has one load balancer, and the group has several (attached: {}). {slowest} stands for all, as \
             none is known to have a longer deregistration delay.",
            some_of(each.iter().map(|(name, _)| name))
        ));
    }
    if each.len() > 1 && group.source == Source::Terraform {
        notes.add(
            "If a function picks only some of those, which a plan does not show, give the others as --owner PART=none.",
        );
    }
    Some(settings.clone())
}

/// The balancer's name. An ARN ends in `targetgroup/NAME/ID`, and the rest is left out because it reveals the account
/// id.
fn name(attached: &Attached) -> &str {
    attached.id.strip_prefix("arn:").and_then(|arn| arn.split('/').nth(1)).unwrap_or(&attached.id)
}

/// A balancer's settings, and whether the files give its delay.
fn settings(
    attached: &Attached,
    description: &mut Description,
    group: &Group,
    notes: &mut Notes,
) -> (LoadBalancerKeys, bool) {
    let (name, found) = (name(attached), description.balancers.iter().filter(|found| found.item.id == attached.id));
    let found = found.min_by_key(|found| found.item.draining.is_none());
    let mut keys = found.map(|found| found.item.keys.clone()).unwrap_or_default();
    notes.append(found.map(|found| found.notes.clone()).unwrap_or_default());
    let kinds = &description.balancer_kinds;
    let listed_kind = kinds.first().copied().filter(|first| kinds.iter().all(|kind| kind == first));
    let assumed =
        if attached.is_classic { BalancerKind::Classic } else { listed_kind.unwrap_or(BalancerKind::Application) };
    let kind = *keys.kind.get_or_insert(assumed);
    let draining = found.and_then(|found| found.item.draining).or_else(|| {
        let fitting = || description.drain_settings.iter().filter(|found| found.item.is_classic == attached.is_classic);
        let slowest = fitting().max_by_key(|found| found.item.delay)?;
        if fitting().any(|found| found.item.delay != slowest.item.delay) {
            notes.add("Attributes do not name their balancer, so those with the longest delay are taken.");
        }
        notes.append(slowest.notes.clone());
        Some(slowest.item)
    });
    let delay = draining.map_or(LoadBalancer::default().deregistration_delay, |draining| draining.delay);
    let (lacks_checks, lacks_delay) = (found.is_none(), draining.is_none());
    let assumed = [
        lacks_checks.then(|| format!("type {kind} with default health checks")),
        lacks_delay.then(|| format!("a deregistration delay of {delay}")),
    ];
    if lacks_checks || lacks_delay {
        notes.add(format!("Assumed for load balancer {name}: {}.", listed(assumed.iter().flatten())));
    }
    if group.source == Source::AwsCli {
        let wanted = commands::describe_balancer(attached.is_classic).into_iter().zip([lacks_checks, lacks_delay]);
        wanted.filter(|(_, lacks)| *lacks).for_each(|(command, _)| description.missing.add("load balancer", command));
    }
    let keys = LoadBalancerKeys {
        deregistration_delay: Some(delay),
        connection_termination: draining
            .and_then(|it| it.connection_termination)
            .filter(|_| kind == BalancerKind::Network),
        algorithm: draining.and_then(|it| it.algorithm).filter(|_| kind == BalancerKind::Application),
        ..keys
    };
    (keys, !lacks_delay)
}
