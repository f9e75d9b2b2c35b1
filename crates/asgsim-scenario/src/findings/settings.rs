//! Settings that the provider would refuse, that have no effect, or that are not modelled.

use crate::api_keys::{Ignored, KeyHandling};
use crate::*;

pub(super) fn findings(scenario: &Scenario, groups: &[Group]) -> Vec<Finding> {
    let mut found: Vec<_> = timeouts_above_api_limit(scenario).collect();
    found.extend(actions_after_end(scenario));
    found.extend(fail_app_without_balancer(scenario));
    found.extend(lifetime_of_unknown_ages(scenario, groups));
    found.extend(unanswered_policy(groups));
    let unmodelled = unmodelled(scenario, groups).into_iter().chain(ignored_keys(&scenario.ignored));
    found.extend(unmodelled.map(|message| Finding::new("not-modelled", message)));
    found
}

fn timeouts_above_api_limit(scenario: &Scenario) -> impl Iterator<Item = Finding> {
    let rules = scenario.provider.rules();
    let listed = scenario.lifecycle_hooks.iter().map(|hook| (&hook.name, hook.heartbeat_timeout));
    let put = scenario.actions.iter().filter_map(|action| match &action.command {
        Command::PutLifecycleHook(put) => Some((&put.lifecycle_hook_name, put.heartbeat_timeout?)),
        _ => None,
    });
    let limit = rules.longest_heartbeat_timeout;
    listed.chain(put).filter(move |(_, timeout)| *timeout > limit).map(move |(name, timeout)| {
        let message = format!(
            "Hook {name} has a heartbeat timeout of {timeout}, but {} accepts at most {} s. To wait that long, set it \
             to {limit} and have the handler call record-lifecycle-action-heartbeat more often than that; heartbeats \
             stretch a wait to {} in all.",
            rules.title,
            limit.as_secs(),
            rules.global_timeout(limit),
        );
        Finding::new(Finding::ABOVE_API_LIMIT, message)
    })
}

fn actions_after_end(scenario: &Scenario) -> Option<Finding> {
    let duration = scenario.duration?;
    let mut late = scenario.actions.iter().filter(|action| action.at.elapsed() >= duration);
    let first = late.next()?;
    let others = match late.count() {
        0 => String::new(),
        count => format!(" The same is true of {count} more."),
    };
    let (name, at) = (first.command.name(), first.at);
    let message = format!("{name} at {at} never runs, since actions stop at {duration}.{others} Lengthen `duration`.");
    Some(Finding::new("action-after-end", message))
}

fn fail_app_without_balancer(scenario: &Scenario) -> Option<Finding> {
    let fails = scenario.faults.iter().any(|fault| fault.kind == FaultKind::FailApp)
        || scenario.actions.iter().any(|action| matches!(action.command, Command::FailApp { .. }));
    let message = "fail-app only fails a load balancer's probes, and there is no [load_balancer], so it changes \
                   nothing. Add one, or use impair-instance or crash-instance.";
    (fails && scenario.load_balancer.is_none()).then(|| Finding::new("fail-app-without-balancer", message))
}

fn lifetime_of_unknown_ages(scenario: &Scenario, groups: &[Group]) -> Option<Finding> {
    let lifetime = groups.iter().map(|group| group.max_instance_lifetime).find(|it| !it.is_zero())?;
    let is_unknown = |instance: &&Instance| instance.age.is_none() && !instance.state.is_gone();
    let count = scenario.instances.iter().filter(is_unknown).count();
    let message = format!(
        "The maximum lifetime is {lifetime}, but instances of unknown age ({count} listed) are taken as new at the \
         start, so they are replaced later than they would be, and together. Give each an `age` or a `launch_time`."
    );
    (count > 0).then(|| Finding::new("lifetime-with-unknown-age", message))
}

fn unanswered_policy(groups: &[Group]) -> Option<Finding> {
    groups.iter().find(|group| group.has_custom_policy() && group.custom_policy.is_none())?;
    Some(Finding::new(
        Finding::UNANSWERED_POLICY,
        "The group has a custom policy, but the scenario does not say what it returns, so a scale-in removes no \
         instance. Describe it in [group.custom_policy], or give `run` or `pick` the real one with --policy-command.",
    ))
}

fn unmodelled(scenario: &Scenario, groups: &[Group]) -> Vec<String> {
    let checks = |check| groups.iter().any(|group| group.health_check_type.0.contains(&check));
    let pools_nodes =
        scenario.orchestrator().is_some() && groups.iter().any(|group| group.warm_pool_configuration.is_some());
    let keeps_instances = scenario.actions.iter().any(|action| {
        matches!(action.command, Command::StartInstanceRefresh { strategy: RefreshStrategy::ReplaceRootVolume, .. })
    });
    let refreshes = |action: &Action| matches!(action.command, Command::StartInstanceRefresh { .. });
    let borrows_refresh = match scenario.provider {
        Provider::Aws => false,
        Provider::Alibaba => scenario.actions.iter().any(refreshes),
    };
    let settings = [
        (borrows_refresh, "Alibaba's own instance refresh is not modelled: this one follows AWS's rules."),
        (keeps_instances, "ReplaceRootVolume is not modelled: the refresh replaces whole instances, as Rolling does."),
        (
            pools_nodes,
            "Pooled machines are taken to join the cluster only as they leave the pool. Real ones join on their first \
             boot unless they are told not to, as by ECS_WARM_POOLS_CHECK=true.",
        ),
        (checks(HealthCheck::Ebs), "EBS health checks are not modelled; impair-instance acts as a failed one does."),
        (checks(HealthCheck::VpcLattice), "VPC Lattice health checks are not modelled."),
    ];
    let mut found: Vec<String> = settings.into_iter().filter(|(used, _)| *used).map(|(_, text)| text.into()).collect();
    for (state, what) in [
        (State::Quarantined, "in Quarantined are left out"),
        (State::ReplacingRootVolume, "that are replacing their root volume are taken as InService"),
    ] {
        let count = scenario.instances.iter().filter(|instance| instance.state == state).count();
        found.extend((count > 0).then(|| format!("Instances {what} ({count} listed).")));
    }
    found
}

/// One message for all the keys that are ignored for the same reason.
fn ignored_keys(ignored: &Ignored) -> impl Iterator<Item = String> {
    let mut by_effect = indexmap::IndexMap::<_, Vec<_>>::new();
    for (key, handling) in ignored {
        let effect = if let KeyHandling::Unmodelled(effect) = handling { Some(*effect) } else { None };
        by_effect.entry(effect).or_default().push(format!("`{key}`"));
    }
    by_effect.into_iter().map(|(effect, keys)| {
        let (names, verb) = (listed(&keys), if keys.len() == 1 { "is" } else { "are" });
        match effect {
            Some(effect) => format!("{names} {verb} not modelled. {effect}"),
            None => format!("{names} {verb} read, but with no effect on a run."),
        }
    })
}
