//! Handlers that do not get to finish, and waits that hold scaling up.

use asgsim_engine::event::{EndedBy, HandlerPhase, HookPhase, Member, SpotPhase};
use asgsim_engine::{Engine, EventKind};
use asgsim_scenario::*;

use super::losses::outlasting_spot;
use super::{Harms, History, lengths, rounded};
use crate::hazard::Hazard;

/// A handler that misses no more instances than this share is taken to work.
const RARELY: f64 = 0.01;
const NO_HANDLER: &str = "has no handler in this scenario";
/// A wait that is no longer than this, or than the cooldown, is part of simple scaling's usual pace.
const ORDINARY_WAIT: Span = Span::from_secs(300);

/// One hook's dealings with one instance. Its handler can start before the wait does.
pub(super) struct Wait {
    pub hook: Name,
    pub ending: Option<Ending>,
    began: Option<Time>,
    heartbeats: u32,
    handler: Option<HandlerPhase>,
    handler_started: Option<Time>,
    was_queued: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Ending {
    pub at: Time,
    pub by: EndedBy,
    result: HookResult,
}

impl Wait {
    fn new(hook: Name) -> Self {
        Self { hook, ending: None, began: None, heartbeats: 0, handler: None, handler_started: None, was_queued: false }
    }

    pub fn is_yet_to_begin(&self) -> bool {
        self.began.is_none()
    }

    pub fn is_open(&self) -> bool {
        self.began.is_some() && self.ending.is_none()
    }

    fn length(&self) -> Span {
        self.began.zip(self.ending).map_or(Span::ZERO, |(began, ending)| rounded(ending.at - began))
    }

    /// How it ended, as a sentence.
    pub fn describe_ending(&self, history: &History) -> String {
        let (hook, length) = (&self.hook, self.length());
        let Ending { by, result, .. } = self.ending.expect("it has ended");
        let how = match (by, self.handler_started) {
            (EndedBy::Handler, _) => format!("is completed after {length}"),
            (EndedBy::Action, _) => format!("is ended by an action after {length}"),
            (_, None) if history.drain.is_none() => format!("times out after {length}, before any handler has started"),
            _ => format!("times out after {length}"),
        };
        let cancels = history.waits.iter().any(|it| it.ending.is_some_and(|ending| ending.by == EndedBy::Cancelled));
        let others = if cancels { format!(", and its {result} ends the other hooks' waits") } else { String::new() };
        format!("Hook {hook} {how}{others}.")
    }
}

pub(super) fn observe(
    event: &EventKind,
    history: &mut History,
    Member { market, state, .. }: Member,
    given: &Scenario,
    engine: &Engine,
    harms: &mut Harms,
) {
    let name = match event {
        // A machine that leaves the pool for good has no work, and if it is stopped no handler either.
        _ if state.is_leaving_pool() => return,
        EventKind::Hook { hook, .. } | EventKind::Handler { hook, .. } => hook,
        EventKind::Spot { phase: SpotPhase::Reclaimed, .. } => {
            return engine.lifecycle_hooks().for_each(|hook| cut_by_reclaim(hook, history, market, given, harms));
        }
        _ => return,
    };
    let index = history.waits.iter().position(|wait| wait.hook == *name).unwrap_or_else(|| {
        history.waits.push(Wait::new(name.clone()));
        history.waits.len() - 1
    });
    let wait = &mut history.waits[index];
    match *event {
        EventKind::Handler { phase, .. } => {
            wait.handler = Some(phase);
            wait.was_queued |= phase == HandlerPhase::Queued;
            wait.handler_started = wait.handler_started.or((phase == HandlerPhase::Started).then_some(harms.now));
        }
        EventKind::Hook { phase: HookPhase::Started { .. }, .. } => (wait.began, wait.ending) = (Some(harms.now), None),
        EventKind::Hook { phase: HookPhase::Heartbeat, .. } => wait.heartbeats += 1,
        EventKind::Hook { phase: HookPhase::Ended { result, by }, .. } => {
            wait.ending = Some(Ending { at: harms.now, by, result });
            let wait = &history.waits[index];
            // A handler that died with its machine is no fault of the hook's settings.
            let hook = engine.lifecycle_hooks().find(|hook| hook.name == *name);
            if let Some(hook) = hook.filter(|_| wait.handler != Some(HandlerPhase::Died)) {
                let unfinished = unfinished(hook, wait, history, given.provider.rules(), engine.group());
                let unfinished = unfinished.filter(|_| !is_for_node_drain(hook, given));
                unfinished.into_iter().for_each(|(hazard, account)| harms.add(hazard, || account));
                // No policy waits for the pool to fill.
                if !state.is_pooled() {
                    stalls_scaling(hook, wait.length(), given, harms);
                }
            }
        }
        _ => {}
    }
}

/// Whether a hook is there for a node to be drained. It is then judged by the replicas that are lost.
fn is_for_node_drain(hook: &Hook, given: &Scenario) -> bool {
    if let Some(ecs) = &given.ecs {
        return ecs.completes(hook) || (given.has_apps() && hook.handler.as_ref().is_some_and(Handler::drains));
    }
    let Some(kubernetes) = given.kubernetes.as_ref().filter(|_| given.has_apps()) else { return false };
    // In IMDS mode the termination handler relies on a hook's timeout, and completes none.
    let is_for_handler = kubernetes.node_termination_handler.is_some() && hook.transition == Transition::Terminating;
    hook.handler.as_ref().map_or(is_for_handler || kubernetes.completes(hook), Handler::drains)
}

/// Why a wait ended before its handler had finished, if it did.
fn unfinished(
    hook: &Hook,
    wait: &Wait,
    history: &History,
    rules: &ProviderRules,
    group: &Group,
) -> Option<(Hazard, String)> {
    let (name, Ending { by, result, .. }) = (&hook.name, wait.ending?);
    let (hazard, flaw) = match (by, &hook.handler) {
        (EndedBy::Cancelled, None) => {
            return Some((Hazard::NeverCompleted(name.clone()), format!("Hook {name} {NO_HANDLER}.")));
        }
        (EndedBy::Cancelled, Some(handler)) if wait.handler == Some(HandlerPhase::Started) => {
            let ends_all = |it: &&Wait| it.ending.is_some_and(|it| it.by != by && it.result != HookResult::Continue);
            let (other, time) = (history.waits.iter().find(ends_all)?.describe_ending(history), own_time(handler)?);
            return Some((
                Hazard::OutlastsHook(name.clone()),
                format!("The handler of hook {name} needs {time}. {other}"),
            ));
        }
        (EndedBy::HeartbeatTimeout | EndedBy::GlobalTimeout, _) => {
            why_it_timed_out(hook, wait, history.is_warm_start, rules)?
        }
        _ => return None,
    };
    let retains = group.instance_lifecycle_policy.retention_triggers.terminate_hook_abandon == Retention::Retain;
    let is_kept = result == HookResult::Rollback || (result == HookResult::Abandon && retains);
    // Where no wait could be longer and the machine runs on, there is nothing to advise.
    let is_best_possible = is_kept && wait.length() + hook.heartbeat_timeout >= rules.longest_wait;
    let account = format!("Hook {name} {flaw}. Its wait times out after {}, with {result}.", wait.length());
    (!is_best_possible || hazard != Hazard::GlobalTimeout(name.clone())).then_some((hazard, account))
}

/// The hazard behind a timeout, and what to say of the hook. A handler that awaits work is judged by what is lost.
fn why_it_timed_out(hook: &Hook, wait: &Wait, is_warm_start: bool, rules: &ProviderRules) -> Option<(Hazard, String)> {
    let (name, timeout) = (hook.name.clone(), hook.heartbeat_timeout);
    let Some(handler) = &hook.handler else { return Some((Hazard::NeverCompleted(name), NO_HANDLER.into())) };
    let is_at_limit = wait.ending?.by == EndedBy::GlobalTimeout || Some(wait.heartbeats) == rules.most_heartbeats;
    let (hazard, flaw): (fn(Name) -> Hazard, _) = match (wait.handler, handler.heartbeat_every) {
        (Some(HandlerPhase::Missed), _) if handler.miss_probability <= RARELY => return None,
        (Some(HandlerPhase::Missed), _) => {
            (Hazard::NeverCompleted, format!("misses {:.0}% of instances", handler.miss_probability * 100.0))
        }
        _ if let Some(second_pass) =
            handler.warm_completes_after.as_ref().filter(|_| is_warm_start && !wait.was_queued) =>
        {
            let flaw = match second_pass {
                Completion::After(time) => format!("needs {}", lengths(time)),
                _ => "does not complete it".into(),
            };
            (Hazard::MissesWarmStart, format!("{flaw} when the hook runs again, as an instance leaves the warm pool"))
        }
        _ if handler.completes_after == Completion::When(Moment::Never) => {
            (Hazard::NeverCompleted, "never completes it".into())
        }
        (Some(HandlerPhase::GaveUp), _) => (Hazard::NeverCompleted, "gives up before it is done".into()),
        (None, _) if handler.starts_on == [Trigger::SpotNotice] => {
            (Hazard::NeverCompleted, "starts only on a Spot notice".into())
        }
        _ if is_at_limit => (
            Hazard::GlobalTimeout,
            format!("needs longer than heartbeats can stretch a timeout of {timeout} on {}", rules.title),
        ),
        _ if wait.was_queued => (
            Hazard::FallsBehind,
            format!("works on {} at a time, while the rest queue with no heartbeats", handler.concurrency?),
        ),
        (_, Some(every)) => {
            (Hazard::SlowHeartbeat, format!("sends a heartbeat every {every}, counted from when it starts"))
        }
        (_, None) => (Hazard::OutlastsHook, format!("needs {} and sends no heartbeats", own_time(handler)?)),
    };
    Some((hazard(name), format!("has a handler that {flaw}")))
}

/// How long a handler's own work takes, if it does not wait for the instance's.
fn own_time(handler: &Handler) -> Option<String> {
    if let Completion::After(time) = &handler.completes_after { Some(lengths(time)) } else { None }
}

/// A handler whose own work does not fit in the time that it had when a Spot machine was taken back.
fn cut_by_reclaim(hook: &Hook, history: &History, market: Market, given: &Scenario, harms: &mut Harms) {
    let Some(Handler { completes_after: Completion::After(time), only_market, .. }) = &hook.handler else { return };
    let wait = history.waits.iter().find(|wait| wait.hook == hook.name);
    let had = wait.and_then(|wait| wait.handler_started).map_or(Span::ZERO, |started| harms.now - started);
    let handles = hook.transition == Transition::Terminating && only_market.is_none_or(|only| only == market);
    if handles && wait.is_none_or(|wait| wait.ending.is_none()) && had < time.quantile(1.0 - RARELY) {
        let (hazard, reason) = outlasting_spot(history, given);
        harms.add(hazard, || {
            let had = if had.is_zero() { "has not started by then".into() } else { format!("has {}", rounded(had)) };
            format!("{reason} The handler of hook {} needs {}, and {had}.", hook.name, lengths(time))
        });
    }
}

/// The wait is measured, and the policies are held against it: a probe cannot know what would set their alarms off.
fn stalls_scaling(hook: &Hook, held: Span, given: &Scenario, harms: &mut Harms) {
    let (all_wait, usual) = (given.provider.rules().all_policies_wait_for_activity, given.group.default_cooldown);
    // Behind AWS's balancers, a scale-in's cooldown does not wait for hooks.
    let is_awaited = hook.transition == Transition::Launching || given.load_balancer.is_none() || all_wait;
    if held <= ORDINARY_WAIT || !is_awaited || given.group.suspends(Process::AlarmNotification) {
        return;
    }
    let acting = || given.scaling_policies.iter().filter(|policy| policy.enabled && policy.alarms().next().is_some());
    let only_shrinks = |policy: &ScalingPolicy| matches!(policy.rule, ScalingRule::Simple { amount: ..0, .. });
    // A late scale-in is worth a warning only if that is all that the policies do.
    let grows = !acting().all(only_shrinks);
    let is_stalled = |policy: &&ScalingPolicy| match policy.rule {
        ScalingRule::Simple { cooldown, .. } => held > cooldown.unwrap_or(usual),
        _ => all_wait && held > usual,
    };
    let stalled: Vec<_> =
        acting().filter(|it| only_shrinks(it) != grows).filter(is_stalled).map(|it| &it.name).collect();
    if !stalled.is_empty() {
        harms.add(Hazard::StallsScaling(hook.name.clone()), || {
            let (hook, policies) = (&hook.name, listed(&stalled));
            format!(
                "Hook {hook} holds an instance for {held}. An alarm of {policies} would cause no scaling during that \
                 time."
            )
        });
    }
}
