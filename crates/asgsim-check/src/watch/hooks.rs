//! Handlers that do not get to finish, and waits that hold scaling up.

use asgsim_engine::event::{EndedBy, HandlerPhase, HookPhase, SpotPhase};
use asgsim_engine::{Engine, EventKind};
use asgsim_scenario::*;

use super::losses::taken_back;
use super::{Harms, History, lengths, rounded};

/// A handler that misses no more instances than this share is taken to work.
const RARELY: f64 = 0.01;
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
            (EndedBy::Handler | EndedBy::Action, _) => format!("is completed after {length}"),
            (_, None) => format!("times out after {length}, before any handler has started"),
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
    market: Market,
    given: &Scenario,
    engine: &Engine,
    harms: &mut Harms,
) {
    let name = match event {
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
                unfinished.into_iter().for_each(|(code, account)| harms.add(code, Some(name), || account));
                stalls_scaling(hook, wait.length(), given, harms);
            }
        }
        _ => {}
    }
}

/// Why a wait ended before its handler had finished, if it did.
fn unfinished(
    hook: &Hook,
    wait: &Wait,
    history: &History,
    rules: &ProviderRules,
    group: &Group,
) -> Option<(&'static str, String)> {
    let (Hook { name, heartbeat_timeout: timeout, .. }, Ending { by, result, .. }) = (hook, wait.ending?);
    let retains = group.instance_lifecycle_policy.retention_triggers.terminate_hook_abandon == Retention::Retain;
    let is_kept = result == HookResult::Rollback || (result == HookResult::Abandon && retains);
    let fate = match (hook.transition, result) {
        (Transition::Launching, HookResult::Continue) => "enters service, ready or not",
        (Transition::Launching, _) => "is terminated and replaced without ever serving",
        _ if is_kept => "is kept, and billed",
        _ => "is shut down",
    };
    let then = format!("The wait times out after {}, and the instance {fate} ({result}).", wait.length());
    let never = |flaw: &str| Some(("hook-never-completed", format!("Hook {name} {flaw}. {then}")));
    let Some(handler) = &hook.handler else {
        let flaw = "has no handler in this scenario";
        return if by == EndedBy::Cancelled {
            Some(("hook-never-completed", format!("Hook {name} {flaw}.")))
        } else {
            never(flaw).filter(|_| by != EndedBy::Action)
        };
    };
    let own_time = if let Completion::After(time) = &handler.completes_after { Some(lengths(time)) } else { None };
    if by == EndedBy::Cancelled && wait.handler == Some(HandlerPhase::Started) {
        let ends_all = |other: &&Wait| other.ending.is_some_and(|it| it.by != by && it.result != HookResult::Continue);
        let (other, time) = (history.waits.iter().find(ends_all)?, own_time?);
        let account = format!("The handler of hook {name} needs {time}. {}", other.describe_ending(history));
        return Some(("work-outlasts-hook", account));
    }
    let is_at_limit = by == EndedBy::GlobalTimeout || Some(wait.heartbeats) == rules.most_heartbeats;
    let (code, flaw) = match (wait.handler, handler.heartbeat_every) {
        _ if !matches!(by, EndedBy::HeartbeatTimeout | EndedBy::GlobalTimeout) => return None,
        (Some(HandlerPhase::Missed), _) if handler.miss_probability <= RARELY => return None,
        (Some(HandlerPhase::Missed), _) => {
            return never(&format!("has a handler that misses {:.0}% of instances", handler.miss_probability * 100.0));
        }
        _ if handler.completes_after == Completion::When(Moment::Never) => {
            return never("has a handler that never completes it");
        }
        (Some(HandlerPhase::GaveUp), _) => return never("has a handler that gives up before it is done"),
        (None, _) if handler.starts_on == [Trigger::SpotNotice] => {
            return never("has a handler that starts only on a Spot notice");
        }
        _ if wait.was_queued && !is_at_limit => {
            let at_once = handler.concurrency?;
            ("handler-falls-behind", format!("works on {at_once} at a time, and the rest queue with no heartbeats"))
        }
        // No wait can be longer, and the machine runs on, so there is nothing to advise.
        _ if is_at_limit && is_kept && wait.length() + *timeout >= rules.longest_wait => return None,
        _ if is_at_limit => (
            "global-timeout-too-short",
            format!("needs longer than {} lets heartbeats stretch a timeout of {timeout}", rules.title),
        ),
        (_, Some(every)) => {
            ("heartbeat-too-slow", format!("sends a heartbeat every {every}, counted from when it starts"))
        }
        (_, None) => ("work-outlasts-hook", format!("needs {} and sends no heartbeats", own_time?)),
    };
    Some((code, format!("The handler of hook {name} {flaw}. {then}")))
}

/// A handler whose own work does not fit in the time that it had when a Spot machine was taken back.
fn cut_by_reclaim(hook: &Hook, history: &History, market: Market, given: &Scenario, harms: &mut Harms) {
    let Some(Handler { completes_after: Completion::After(time), only_market, .. }) = &hook.handler else { return };
    let wait = history.waits.iter().find(|wait| wait.hook == hook.name);
    let had = wait.and_then(|wait| wait.handler_started).map_or(Span::ZERO, |started| harms.now - started);
    let handles = hook.transition == Transition::Terminating && only_market.is_none_or(|only| only == market);
    if handles && wait.is_none_or(|wait| wait.ending.is_none()) && had < time.quantile(1.0 - RARELY) {
        harms.add("spot-outlasted-by-drain", Some(&hook.name), || {
            let had = if had.is_zero() { "has not started by then".into() } else { format!("has {}", rounded(had)) };
            format!("{} The handler of hook {} needs {}, and {had}.", taken_back(given), hook.name, lengths(time))
        });
    }
}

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
        harms.add("hook-stalls-simple-scaling", Some(&hook.name), || {
            let (hook, policies) = (&hook.name, listed(&stalled));
            format!("Hook {hook} holds an instance for {held}, and the alarm of {policies} goes unanswered meanwhile.")
        });
    }
}
