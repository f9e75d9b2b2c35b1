//! Versions, warm pools and stack updates that will not do what they seem to.

use crate::*;

/// Times that vary are compared at this quantile, since it is the slower boots that are cut short.
const SLOW: f64 = 0.99;

pub(super) fn findings(scenario: &Scenario, groups: &[Group]) -> Vec<Finding> {
    let mut found = Vec::from_iter(versions_never_launched(scenario, groups));
    found.extend(pool_stops_before_startup(scenario, groups));
    found.extend(update_replaces_nothing(scenario));
    found
}

/// A misspelt name would make a bad release look harmless.
fn versions_never_launched(scenario: &Scenario, groups: &[Group]) -> Option<Finding> {
    let listed = scenario.instances.iter().filter_map(|instance| match &instance.origin {
        Origin::Launched(source) => source.clone(),
        Origin::Attached => None,
    });
    let sources: indexmap::IndexSet<_> = groups.iter().filter_map(Group::launch_source).chain(listed).collect();
    let unused = scenario.versions.iter().filter(|version| !sources.iter().any(|source| version.describes(source)));
    let unused = Vec::from_iter(unused.map(|version| version.name.to_string()));
    let used = match Vec::from_iter(sources.iter().map(ToString::to_string)) {
        names if names.is_empty() => "The group names no `launch_template`".to_owned(),
        names => format!("The scenario launches {}", crate::listed(&names)),
    };
    (!unused.is_empty()).then(|| {
        let message = format!(
            "No instance has {}, so what [[versions]] says of it changes nothing. {used}.",
            crate::listed(&unused)
        );
        Finding::new("version-never-launched", message)
    })
}

/// AWS stops a pooled machine as soon as its launching hooks are over, whatever its user data is still doing.
fn pool_stops_before_startup(scenario: &Scenario, groups: &[Group]) -> Option<Finding> {
    let stops = |group: &&Group| {
        group.warm_pool_configuration.as_ref().is_some_and(|pool| pool.pool_state != PoolState::Running)
    };
    let startup_of = |group: &Group| {
        let own = group.launch_source().and_then(|source| scenario.version_of(&source)?.startup.as_ref());
        (own.unwrap_or(&scenario.timing.startup).quantile(SLOW), own.is_none() && scenario.startup_is_assumed())
    };
    let put = scenario.commands().filter_map(|command| match command {
        Command::PutLifecycleHook(put) => Hook::put(&put.keys(), None, scenario.provider),
        _ => None,
    });
    let hooks = scenario.lifecycle_hooks.iter().cloned().chain(put);
    let held = hooks.filter(|hook| hook.transition == Transition::Launching).map(|hook| longest_hold(&hook)).max();
    // A hook that is there is taken to cover a startup that is only a guess.
    let is_cut_short = |&(startup, is_assumed): &(Span, bool)| match held {
        Some(held) => held < startup && !is_assumed,
        None => !startup.is_zero(),
    };
    let (startup, is_assumed) = groups.iter().filter(stops).map(startup_of).filter(is_cut_short).max()?;
    let why = held.map_or("no launching hook holds it".into(), |held| {
        format!("its launching hooks hold it for only {}", held.round_to(Span::SECOND))
    });
    let harm = format!(
        "A machine is stopped in the warm pool before its {}startup of {} is over, since {why}. The run lets it start \
         warm all the same, but a real one has the rest of its first boot still to do, or never does it.",
        if is_assumed { "assumed " } else { "" },
        startup.round_to(Span::SECOND)
    );
    let fix = "have a launching hook hold it, and complete that when the startup is over";
    Some(Finding::hazard("pool-stops-before-startup", &harm, fix))
}

/// How long a launching hook holds one of the slower first boots.
fn longest_hold(hook: &Hook) -> Span {
    match hook.handler.as_ref().map(|handler| &handler.completes_after) {
        Some(Completion::After(length)) => length.quantile(SLOW),
        Some(Completion::When(Moment::Idle)) => Span::ZERO,
        _ => hook.heartbeat_timeout,
    }
}

/// A later rollout replaces the instances that such an update leaves, so only the last one counts.
fn update_replaces_nothing(scenario: &Scenario) -> Option<Finding> {
    let rollouts = scenario.actions_that_run().filter(|action| action.command.starts_rollout());
    let Command::UpdateStack(update) = &rollouts.max_by_key(|action| action.at)?.command else { return None };
    let message = "update-stack has no policy that replaces instances, so the running ones keep their version, and only \
                   later launches get the new one. To replace them, give it an `update_policy`.";
    (update.method() == UpdateMethod::LeaveInstances).then(|| Finding::new("update-replaces-nothing", message))
}
