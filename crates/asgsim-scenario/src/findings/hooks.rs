//! Hooks whose handlers do not get to finish.

use super::departure::{Departure, keeps_machine};
use super::exposure;
use super::fix::{Fix, compact, round_down, round_up};
use super::hook_fixes::{end_with_continue, lengthen_wait};
use super::in_flight::InFlight;
use super::setup::{KeyedHook, RARE, Setup, describe_p99, longest_or_p99, p1, p99};
use super::wait::{Ending, Wait, extension, heartbeat_shortening_note, reliable_handler};
use crate::*;

pub(super) fn findings(setup: &Setup<'_>) -> Vec<Finding> {
    let mut found = Vec::new();
    for keyed in &setup.hooks {
        found.extend(never_completed(setup, keyed));
        let Some(handler) = reliable_handler(&keyed.hook) else { continue };
        let (wait, need) = own_wait(setup, &keyed.hook, handler);
        let timed_out = timed_out(setup, keyed, handler, &wait, need);
        if timed_out.is_none() {
            found.extend(cut_by_another_hook(setup, keyed, handler));
            found.extend(need.and_then(|need| falls_behind(setup, keyed, handler, &wait, need)));
        }
        found.extend(timed_out);
    }
    found
}

/// A hook's wait taken alone, and how long its handler needs from its start, where the scenario says.
pub(super) fn own_wait(setup: &Setup<'_>, hook: &Hook, handler: &Handler) -> (Wait, Option<Span>) {
    let is_launch = hook.transition == Transition::Launching;
    let wait = Wait::new(setup, hook, if is_launch { Span::ZERO } else { setup.deregistration(false) }, None);
    let time_left = |workload: &Workload| {
        let departure = Departure::new(setup, handler.only_market.unwrap_or_default(), workload.kind != WorkKind::Jobs);
        let length = InFlight::new(setup, workload).need();
        let cut = setup.scenario.load_balancer.as_ref().filter(|balancer| balancer.connection_termination);
        let routed = cut.map_or(length, |balancer| length.min(balancer.deregistration_delay))
            - wait.handler_starts.unwrap_or_default();
        match workload.kind {
            _ if exposure::of(setup, workload, &departure).is_none() => Span::ZERO,
            WorkKind::Jobs => length,
            WorkKind::Connections => routed.min(handler.closes_over.unwrap_or(routed)),
            _ => routed,
        }
    };
    let need = match &handler.completes_after {
        Completion::After(time) => Some(p99(time)),
        Completion::When(Moment::Never) => None,
        Completion::When(Moment::Idle) if is_launch => Some(Span::ZERO),
        Completion::When(Moment::Idle) => setup.workloads().map(time_left).max(),
    };
    (wait, need)
}

/// What a timeout leads to, as the end of a sentence.
fn describe_timeout_effect(setup: &Setup<'_>, hook: &Hook) -> String {
    let result = hook.default_result;
    let effect = match (hook.transition, result) {
        (Transition::Launching, HookResult::Continue) => "enters service, ready or not",
        (Transition::Launching, _) => "is terminated and replaced without ever serving",
        (_, HookResult::Rollback) => "goes back to service",
        _ if keeps_machine(setup, result) => "is retained, and billed until someone terminates it",
        _ => "is shut down",
    };
    format!("the instance {effect} ({result})")
}

fn timed_out(
    setup: &Setup<'_>,
    keyed: &KeyedHook,
    handler: &Handler,
    wait: &Wait,
    need: Option<Span>,
) -> Option<Finding> {
    let Hook { name, heartbeat_timeout: timeout, .. } = &keyed.hook;
    let (time_allowed, ending) = (wait.time_for_handler(), wait.timeout.1);
    if need.map_or(ending != Ending::SlowHeartbeats, |need| need <= time_allowed) {
        return None;
    }
    let (every, then) = (handler.heartbeat_every.unwrap_or_default(), describe_timeout_effect(setup, &keyed.hook));
    let (needs, allowance) = match &handler.completes_after {
        Completion::After(time) => (describe_p99(time), longest_or_p99(time)),
        Completion::When(_) => (format!("up to {} for its work", need.unwrap_or_default()), need.unwrap_or_default()),
    };
    let shortened = heartbeat_shortening_note(setup.rules, &keyed.hook, wait).unwrap_or_default();
    let (code, harm) = match ending {
        Ending::SlowHeartbeats => {
            let late = setup.notification(handler);
            let timeout = if wait.timeout.0 == wait.begins + *timeout {
                *timeout
            } else {
                extension(setup.rules, &keyed.hook, handler)
            };
            let first = if every > timeout { String::new() } else { format!(", the first {late} late") };
            let harm = format!(
                "The handler of hook {name} sends a heartbeat every {every}{first}, but the hook times out after \
                 {timeout} without one, and then {then}."
            );
            ("heartbeat-too-slow", harm)
        }
        // No wait can exceed the provider's limit, and the hook already keeps the machine, so there is nothing to
        // advise.
        Ending::Limit
            if keeps_machine(setup, keyed.hook.default_result) && allowance > setup.rules.longest_wait - *timeout =>
        {
            return None;
        }
        Ending::Limit => {
            let (length, rule) = (wait.timeout.0 - wait.begins, describe_limit(setup.rules, *timeout, wait));
            let verb = if shortened.is_empty() { "stretch" } else { "bring" };
            let harm = format!(
                "The handler of hook {name} needs {needs}, but heartbeats {verb} its wait to only {length} ({rule}), \
                 and then {then}."
            );
            ("global-timeout-too-short", harm)
        }
        Ending::NoHeartbeats if matches!(handler.completes_after, Completion::After(_)) => {
            if keeps_machine(setup, keyed.hook.default_result) && allowance > setup.rules.longest_wait {
                return None;
            }
            let harm = format!(
                "The handler of hook {name} needs {needs} and sends no heartbeats, but has only {time_allowed} \
                 before the timeout of {timeout} runs out, and then {then}."
            );
            ("work-outlasts-hook", harm)
        }
        _ => return None,
    };
    let mut fix = Fix::default();
    let is_too_slow = ending == Ending::SlowHeartbeats && allowance > setup.rules.longest_wait - *timeout;
    lengthen_wait(&mut fix, setup, keyed, if is_too_slow { Span::ZERO } else { allowance });
    Some(Finding::hazard(code, &(harm + &shortened), fix))
}

/// Which of the provider's limits ends a wait.
fn describe_limit(rules: &ProviderRules, timeout: Span, wait: &Wait) -> String {
    let (length, title) = (wait.timeout.0 - wait.begins, rules.title);
    match (rules.most_timeouts_a_wait, rules.most_heartbeats) {
        (Some(most), _) if length < rules.longest_wait => {
            format!("{title} allows {most} times the timeout of {timeout}")
        }
        (_, Some(most)) if length < rules.longest_wait => format!("{title} takes {most} heartbeats"),
        _ => format!("the most that {title} allows"),
    }
}

fn never_completed(setup: &Setup<'_>, keyed: &KeyedHook) -> Option<Finding> {
    let KeyedHook { hook, handler_key: key, .. } = keyed;
    let is_scripted = setup.commands().any(|command| {
        matches!(command, Command::CompleteLifecycleAction { lifecycle_hook_name, .. } if *lifecycle_hook_name == hook.name)
    });
    let (done, verb) = match hook.transition {
        Transition::Launching => {
            (compact(round_down(Span::from_secs(hook.heartbeat_timeout.as_secs() / 2)).min(Span::MINUTE)), "launching")
        }
        Transition::Terminating => ("idle".into(), "leaving"),
    };
    let mut fix = Fix::default();
    let completes = format!("{key}.completes_after");
    let cause = match &hook.handler {
        // An action ends one wait, so it does not make up for a handler: the next instance is left alone.
        None if is_scripted => {
            fix.advise("if your own code completes it, say when (a time, or idle)").set(completes, done);
            "has no handler in this scenario, and each action that completes it does so for one instance".into()
        }
        None => {
            fix.advise(
                "if your own code completes it, which the hook's settings cannot show, say when (a time, or idle)",
            );
            fix.set(completes, done);
            "has no handler in this scenario".into()
        }
        Some(handler) if handler.completes_after == Completion::When(Moment::Never) => {
            fix.advise("have it call complete-lifecycle-action when it is done").set(completes, done);
            "has a handler that never completes it".into()
        }
        Some(handler) if handler.miss_probability > RARE => {
            fix.advise("have it poll, so that a lost notice does no harm").set(format!("{key}.miss_probability"), 0);
            format!("has a handler that misses {:.0}% of instances", handler.miss_probability * 100.0)
        }
        Some(handler) if reliable_handler(hook).is_none() => {
            // A handler for Spot alone is meant for the interruption notice, but an ordinary scale-in still waits for
            // it.
            let market = handler.only_market.map_or(String::new(), |market| format!(" on {market} instances"));
            fix.advise("start it on the wait too").set(format!("{key}.starts_on"), r#"["wait","spot-notice"]"#);
            format!("has a handler that starts only on a Spot notice, and so not at a scale-in{market}")
        }
        Some(handler) => {
            let (time_limit, need) = (p1(handler.gives_up_after.as_ref()?), own_wait(setup, hook, handler).1?);
            (time_limit < need).then_some(())?;
            fix.advise("keep it going").set_time(format!("{key}.gives_up_after"), round_up(need));
            format!("has a handler that gives up after {time_limit} but can need {need}")
        }
    };
    let (name, then) = (&hook.name, describe_timeout_effect(setup, hook));
    let length = Wait::new(setup, hook, Span::ZERO, None).timeout.0;
    let harm = format!("Hook {name} {cause}. Left alone, it holds a {verb} instance for {length}, and then {then}.");
    Some(Finding::hazard("hook-never-completed", &harm, fix))
}

/// A handler that is still at its own work when another terminating hook ends every wait.
fn cut_by_another_hook(setup: &Setup<'_>, keyed: &KeyedHook, handler: &Handler) -> Option<Finding> {
    let Completion::After(time) = &handler.completes_after else { return None };
    setup.markets().into_iter().find_map(|market| {
        let departure = Departure::new(setup, market, false);
        let (_, own) = departure.waits.iter().find(|(it, _)| it.hook.name == keyed.hook.name)?;
        let done = own.handler_starts? + p99(time);
        let cuts = |(other, wait): &&(&KeyedHook, Wait)| {
            other.hook.name != keyed.hook.name && wait.result != HookResult::Continue && wait.ends < done
        };
        let (first, wait) = departure.waits.iter().filter(cuts).min_by_key(|(_, wait)| wait.ends)?;
        let mut fix = Fix::default();
        departure.waits.iter().filter(cuts).for_each(|(other, wait)| end_with_continue(&mut fix, other, wait));
        let (name, other, after) = (&keyed.hook.name, &first.hook.name, wait.ends - wait.begins);
        let harm = format!(
            "The handler of hook {name} needs {}, but hook {other} ends with {} after {after}, which ends every wait.",
            describe_p99(time),
            wait.result
        );
        Some(Finding::hazard("work-outlasts-hook", &harm, fix))
    })
}

fn falls_behind(setup: &Setup<'_>, keyed: &KeyedHook, handler: &Handler, wait: &Wait, need: Span) -> Option<Finding> {
    let Hook { name, heartbeat_timeout: timeout, transition, .. } = &keyed.hook;
    let (concurrency, leaving) = (handler.concurrency?, setup.largest_scale_in());
    let usual = match &handler.completes_after {
        Completion::After(time) => round_up(time.mean()),
        Completion::When(_) => need.min(round_up(setup.workloads().map(|it| it.service_time.mean()).max()?)),
    };
    // Long and short jobs average out over several rounds. One job may be long, but it delays only one of the handler's
    // slots.
    let slowest = usual.max(round_up(Span::from_nanos(need.as_nanos() / u64::from(concurrency))));
    let queued = slowest + usual * u64::from(leaving.div_ceil(concurrency).checked_sub(2)?);
    let first_call = wait.handler_starts? + queued + usual.min(handler.heartbeat_every.unwrap_or(usual));
    if *transition == Transition::Launching || queued.is_zero() || first_call <= wait.begins + *timeout {
        return None;
    }
    let harm = format!(
        "A scale-in takes {leaving} instances, but the handler of hook {name} works on {concurrency} at a time, for \
         {usual} each on average. The last can wait {queued} for their turn with no heartbeats, so the timeout of \
         {timeout} runs out, and then {}.",
        describe_timeout_effect(setup, &keyed.hook)
    );
    let mut fix = Fix::default();
    fix.advise("handle them all at once").set(format!("{}.concurrency", keyed.handler_key), leaving);
    Some(Finding::hazard("handler-falls-behind", &harm, fix))
}
