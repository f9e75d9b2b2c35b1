//! The smallest change to the hooks that holds an instance long enough. Each candidate is checked against [`Wait`].

use super::departure::{Departure, keeps_machine};
use super::fix::{Fix, compact, round_down, round_up};
use super::setup::{KeyedHook, Setup, p1};
use super::wait::{Ending, Wait, reliable_handler};
use crate::*;

/// Changes the hooks so that they hold a leaving instance until it is idle, for up to `need` after the handler starts.
pub(super) fn hold_until_idle(fix: &mut Fix, setup: &Setup<'_>, departure: &Departure<'_>, need: Span) {
    let suitability = |(keyed, wait): &&(&KeyedHook, Wait)| {
        let waits_for_idle =
            keyed.hook.handler.as_ref().is_some_and(|it| it.completes_after == Completion::When(Moment::Idle));
        (wait.ending != Ending::Skipped, waits_for_idle, wait.ends)
    };
    let mut holder = match departure.waits.iter().max_by_key(suitability) {
        Some((keyed, wait)) if wait.handler_starts.is_some() => (*keyed).clone(),
        Some((keyed, _)) => with_new_handler(fix, keyed),
        None => new_hook(fix, setup),
    };
    let handler = holder.hook.handler.as_mut().expect("it has been given one");
    if matches!(handler.completes_after, Completion::After(_)) {
        handler.completes_after = Completion::When(Moment::Idle);
        fix.advise("complete the hook only when the work is done");
        fix.set(format!("{}.completes_after", holder.handler_key), "idle");
    }
    lengthen_wait(fix, setup, &holder, need);
    let done =
        departure.deregistered + holder.hook.handler.as_ref().map_or(Span::ZERO, |it| setup.notification(it)) + need;
    for (other, wait) in departure.waits.iter().filter(|(other, _)| other.hook.name != holder.hook.name) {
        if wait.result != HookResult::Continue && wait.ends < done {
            end_with_continue(fix, other, wait);
        }
    }
}

/// Keeps a hook from ending the other hooks' waits.
pub(super) fn end_with_continue(fix: &mut Fix, keyed: &KeyedHook, wait: &Wait) {
    let key = if wait.is_completed() {
        format!("{}.result", keyed.handler_key)
    } else {
        format!("{}.default_result", keyed.key)
    };
    fix.advise(format!("have hook {} end with CONTINUE", keyed.hook.name)).set(key, HookResult::Continue);
}

/// A name for a hook that a fix adds.
pub(super) fn unused_hook_name(setup: &Setup<'_>) -> String {
    let is_free = |name: &String| setup.scenario.lifecycle_hooks.iter().all(|hook| hook.name != name.as_str());
    let mut names = std::iter::once("drain".into()).chain((2..).map(|n| format!("drain-{n}")));
    names.find(is_free).expect("the names have no end")
}

fn new_hook(fix: &mut Fix, setup: &Setup<'_>) -> KeyedHook {
    let name = unused_hook_name(setup);
    let hook = Hook {
        name: name.as_str().into(),
        transition: Transition::Terminating,
        heartbeat_timeout: setup.rules.default_heartbeat_timeout,
        default_result: setup.rules.default_result,
        notification_metadata: None,
        handler: Some(idle_handler()),
    };
    let key = format!("lifecycle_hooks.{name}");
    fix.advise("add a hook whose handler stops taking work and completes it when idle");
    fix.set(&key, r#"{transition="terminating",handler={completes_after="idle"}}"#);
    KeyedHook { hook, handler_key: format!("{key}.handler"), key }
}

fn with_new_handler(fix: &mut Fix, keyed: &KeyedHook) -> KeyedHook {
    let mut keyed = keyed.clone();
    keyed.hook.handler = Some(idle_handler());
    fix.advise(format!(
        "give hook {} a handler for every instance, which stops taking work and completes it when idle",
        keyed.hook.name
    ));
    fix.set(&keyed.handler_key, r#"{completes_after="idle"}"#);
    keyed
}

fn idle_handler() -> Handler {
    Handler { completes_after: Completion::When(Moment::Idle), ..Handler::default() }
}

/// Gives a hook's handler `need` before the wait times out, with heartbeats that come in time if it sends any.
pub(super) fn lengthen_wait(fix: &mut Fix, setup: &Setup<'_>, keyed: &KeyedHook, need: Span) {
    let KeyedHook { hook, key, handler_key } = keyed;
    let Some(handler) = reliable_handler(hook) else { return };
    if handler.gives_up_after.as_ref().is_some_and(|time_limit| p1(time_limit) < need) {
        fix.advise("keep the handler going").set_time(format!("{handler_key}.gives_up_after"), round_up(need));
    }
    let suffices = |&(timeout, heartbeat_every, heartbeat_timeout): &(Span, Option<Span>, Option<Span>)| {
        let handler = Some(Handler { heartbeat_every, heartbeat_timeout, gives_up_after: None, ..handler.clone() });
        let wait = Wait::new(setup, &Hook { heartbeat_timeout: timeout, handler, ..hook.clone() }, Span::ZERO, None);
        wait.timeout.1 != Ending::SlowHeartbeats && wait.time_for_handler() >= need
    };
    // Where a heartbeat names a timeout of its own, that may have to grow with the hook's.
    let extensions = |(timeout, every)| {
        [handler.heartbeat_timeout, setup.rules.heartbeat_extends_by.map(|_| timeout)].map(|own| (timeout, every, own))
    };
    let mut choices = timings(setup, hook, handler, need).into_iter().flat_map(extensions);
    let Some((timeout, every, own)) = choices.find(suffices) else { return keep_machine_instead(fix, setup, keyed) };
    if let Some(own) = own.filter(|_| own != handler.heartbeat_timeout) {
        fix.advise(format!("have each heartbeat ask for {own}"))
            .set_time(format!("{handler_key}.heartbeat_timeout"), own);
    }
    if timeout != hook.heartbeat_timeout {
        fix.advise("lengthen the timeout").set_time(format!("{key}.heartbeat_timeout"), timeout);
    }
    if let Some(every) = every.filter(|_| every != handler.heartbeat_every) {
        fix.advise(format!("send a heartbeat every {every}"))
            .set(format!("{handler_key}.heartbeat_every"), compact(every));
    }
}

/// Pairs of a timeout and a time between heartbeats that the provider accepts, the smallest changes first.
fn timings(setup: &Setup<'_>, hook: &Hook, handler: &Handler, need: Span) -> Vec<(Span, Option<Span>)> {
    let (late, most) = (setup.notification(handler), setup.rules.longest_heartbeat_timeout);
    let mut pairs = vec![(hook.heartbeat_timeout, handler.heartbeat_every)];
    if handler.heartbeat_every.is_none() {
        pairs.extend(Some((round_up(need + late), None)).filter(|(timeout, _)| *timeout <= most));
    }
    let doubled = |timeout: &Span| (*timeout < most).then(|| most.min(*timeout * 2));
    for timeout in std::iter::successors(Some(hook.heartbeat_timeout.min(most)), doubled) {
        // An interval of half the available time lets one heartbeat be lost without a timeout.
        let every = round_down(Span::from_nanos((timeout - late).as_nanos() / 2)).max(Span::SECOND);
        pairs.extend([(timeout, handler.heartbeat_every), (timeout, Some(every))]);
    }
    pairs
}

fn keep_machine_instead(fix: &mut Fix, setup: &Setup<'_>, keyed: &KeyedHook) {
    let ProviderRules { title, longest_wait, results, .. } = setup.rules;
    let limit = format!("since no hook on {title} waits more than {longest_wait},");
    if keyed.hook.transition == Transition::Launching {
        fix.advise(format!("{limit} do part of the work after the hook is completed"));
        return;
    }
    fix.advise(format!("{limit} keep the instance when the wait times out"));
    let result = if results.contains(&HookResult::Rollback) { HookResult::Rollback } else { HookResult::Abandon };
    if keyed.hook.default_result != result {
        fix.set(format!("{}.default_result", keyed.key), result);
    }
    if !keeps_machine(setup, result) {
        fix.set("group.instance_lifecycle_policy.retention_triggers.terminate_hook_abandon", Retention::Retain);
    }
}
