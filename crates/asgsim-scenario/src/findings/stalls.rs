//! Hooks that keep simple scaling policies from acting.

use super::fix::listed;
use super::hooks::own_wait;
use super::setup::Setup;
use super::wait::{Wait, reliable_handler};
use crate::*;

/// A wait that is no longer than this, or than the cooldown, is part of simple scaling's usual pace.
const ORDINARY_WAIT: Span = Span::from_secs(300);

pub(super) fn of_simple_scaling(setup: &Setup<'_>) -> Option<Finding> {
    let Scenario { scaling_policies, load_balancer, group, .. } = setup.scenario;
    let waits_always = setup.rules.all_policies_wait_for_activity;
    let acting = || scaling_policies.iter().filter(|policy| policy.enabled && policy.alarms().next().is_some());
    let only_shrinks = |policy: &ScalingPolicy| matches!(policy.rule, ScalingRule::Simple { amount: ..0, .. });
    // A late scale-in is worth a warning only if that is all that the policies do.
    let grows = !acting().all(only_shrinks);
    let stalled: Vec<_> = acting()
        .filter(|policy| only_shrinks(policy) != grows)
        .filter_map(|policy| match policy.rule {
            ScalingRule::Simple { cooldown, .. } => Some((&policy.name, cooldown.unwrap_or(group.default_cooldown))),
            _ => waits_always.then_some((&policy.name, group.default_cooldown)),
        })
        .collect();
    let cooldown = stalled.iter().map(|(_, cooldown)| *cooldown).min()?;
    // Behind AWS's balancers, a scale-in's cooldown does not wait for hooks.
    let hooks = setup.hooks.iter().map(|keyed| &keyed.hook);
    let stalling =
        hooks.filter(|hook| hook.transition == Transition::Launching || load_balancer.is_none() || waits_always);
    let (hook, held) = stalling.map(|hook| (hook, held(setup, hook))).max_by_key(|(_, held)| *held)?;
    if held <= cooldown.max(ORDINARY_WAIT) || setup.suspends(Process::AlarmNotification) {
        return None;
    }
    let names: Vec<_> = stalled.iter().map(|(name, _)| *name).collect();
    let (what, cooling) = if waits_always {
        ("Alarms start no activity meanwhile".into(), Span::ZERO)
    } else {
        (
            format!("Simple scaling does nothing meanwhile, and its cooldown of {cooldown} starts only afterwards"),
            cooldown,
        )
    };
    let harm = format!(
        "Hook {} can hold an instance for {held}. {what}, so the alarm of {} can go unanswered for {}.",
        hook.name,
        listed(&names),
        held + cooling
    );
    let fix = if waits_always {
        format!(
            "have the hook end within {}, since every kind of scaling rule waits for it",
            cooldown.max(ORDINARY_WAIT)
        )
    } else {
        "use target tracking, or policy_type = \"StepScaling\" with `step_adjustments` in place of `scaling_adjustment` \
         and `cooldown`; neither waits for a hook to scale out"
            .into()
    };
    Some(Finding::hazard("hook-stalls-simple-scaling", &harm, fix))
}

fn held(setup: &Setup<'_>, hook: &Hook) -> Span {
    let Some(handler) = reliable_handler(hook) else { return hook.heartbeat_timeout };
    let (wait @ Wait { timeout: (timeout, _), .. }, need) = own_wait(setup, hook, handler);
    let need = need.or((handler.completes_after == Completion::When(Moment::Idle)).then_some(Span::ZERO));
    need.map_or(timeout, |need| timeout.min(wait.handler_starts.unwrap_or_default() + need)) - wait.begins
}
