//! How long one hook holds an instance that stays busy. Times count from when the instance starts to leave or boots.

use super::setup::{RARE, Setup, p1};
use crate::*;

/// Why a wait ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ending {
    Completed,
    /// Its handler is for the other market.
    Skipped,
    /// There is no handler, or none that can be counted on to start.
    Unhandled,
    NoHeartbeats,
    SlowHeartbeats,
    GaveUp,
    /// The provider's limit on a whole wait, or on its heartbeats.
    Limit,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Wait {
    pub begins: Span,
    pub handler_starts: Option<Span>,
    /// When it times out, and why, unless its handler completes it first.
    pub timeout: (Span, Ending),
    pub ends: Span,
    pub ending: Ending,
    pub result: HookResult,
}

/// A hook's handler, if it can be counted on to start when an instance is held.
pub(super) fn reliable_handler(hook: &Hook) -> Option<&Handler> {
    let starts = |handler: &Handler| handler.starts_on.iter().any(|trigger| *trigger != Trigger::SpotNotice);
    hook.handler.as_ref().filter(|handler| starts(handler) && handler.miss_probability <= RARE)
}

impl Wait {
    /// The wait that starts at `begins`, for an instance in `market`. With no market, the instance is one that the
    /// handler handles.
    pub fn new(setup: &Setup<'_>, hook: &Hook, begins: Span, market: Option<Market>) -> Self {
        let timeout = (begins + hook.heartbeat_timeout, Ending::Unhandled);
        let (ends, ending) = timeout;
        let mut wait = Self { begins, handler_starts: None, timeout, ends, ending, result: hook.default_result };
        let Some(handler) = reliable_handler(hook) else { return wait };
        let notified_at = begins + setup.notification(handler);
        let completion = if handler.only_market.zip(market).is_some_and(|(handled, market)| handled != market) {
            Some((notified_at, Ending::Skipped))
        } else {
            let starts =
                if handler.starts_on.contains(&Trigger::Terminating) { notified_at - begins } else { notified_at };
            wait.handler_starts = Some(starts);
            wait.timeout = time_out(setup.rules, hook, handler, begins, starts);
            let time_limit = handler.gives_up_after.as_ref().map_or(Span::LONGEST, p1);
            match &handler.completes_after {
                Completion::After(time) if p1(time) <= time_limit => {
                    Some((notified_at.max(starts + p1(time)), Ending::Completed))
                }
                Completion::When(Moment::Idle) if hook.transition == Transition::Launching => {
                    Some((notified_at, Ending::Completed))
                }
                _ => None,
            }
        };
        (wait.ends, wait.ending) = wait.timeout;
        if let Some(completion) = completion.filter(|(at, _)| *at <= wait.ends) {
            ((wait.ends, wait.ending), wait.result) = (completion, handler.result);
        }
        wait
    }

    /// How long the handler has, from its start to the timeout.
    pub fn time_for_handler(&self) -> Span {
        self.handler_starts.map_or(Span::ZERO, |starts| self.timeout.0 - starts)
    }

    pub fn is_completed(&self) -> bool {
        matches!(self.ending, Ending::Completed | Ending::Skipped)
    }

    /// How it ends, as a clause to follow the hook's name.
    pub fn describe_ending(&self) -> String {
        let length = self.ends - self.begins;
        match self.ending {
            Ending::Completed => format!("is completed after {length}, whether or not the work is done"),
            Ending::Skipped => "is completed at once, since its handler is only for the other market".into(),
            Ending::Unhandled => format!("times out after {length}, with no handler that is sure to start"),
            Ending::NoHeartbeats => format!("times out after {length}, with no heartbeats"),
            Ending::SlowHeartbeats => format!("times out after {length}, before a heartbeat comes"),
            Ending::GaveUp => format!("times out after {length}, once its handler has given up"),
            Ending::Limit => format!("reaches the limit of its heartbeats after {length}"),
        }
    }
}

/// How long a wait goes on after each of a handler's heartbeats.
pub(super) fn extension(rules: &ProviderRules, hook: &Hook, handler: &Handler) -> Span {
    handler.heartbeat_timeout.or(rules.heartbeat_extends_by).unwrap_or(hook.heartbeat_timeout)
}

/// A sentence, with a leading space, if heartbeats end the wait sooner than the hook's own timeout would.
pub(super) fn heartbeat_shortening_note(rules: &ProviderRules, hook: &Hook, wait: &Wait) -> Option<String> {
    let (timeout, left) = (hook.heartbeat_timeout, extension(rules, hook, hook.handler.as_ref()?));
    (!wait.is_completed() && left < timeout && wait.ends < wait.begins + timeout)
        .then(|| format!(" The heartbeats cut its timeout of {timeout} short, since each leaves only {left}."))
}

fn time_out(rules: &ProviderRules, hook: &Hook, handler: &Handler, begins: Span, starts: Span) -> (Span, Ending) {
    let (timeout, extension) = (hook.heartbeat_timeout, extension(rules, hook, handler));
    let Some(every) = handler.heartbeat_every else { return (begins + timeout, Ending::NoHeartbeats) };
    // Heartbeats that are sent before the wait begins count for nothing.
    let first = starts + (begins - starts).floor_to(every) + every;
    let before_giving_up = handler.gives_up_after.as_ref().map(|time| starts + p1(time).floor_to(every));
    let at_most = rules.most_heartbeats.map(|most| first + every * u64::from(most - 1));
    let own = if first > begins + timeout {
        Some((begins + timeout, Ending::SlowHeartbeats))
    } else if before_giving_up.is_some_and(|last| last < first) {
        Some((begins + timeout, Ending::GaveUp))
    } else if every > extension {
        Some((first + extension, Ending::SlowHeartbeats))
    } else {
        let lasts = [(before_giving_up, Ending::GaveUp), (at_most, Ending::Limit)];
        lasts.into_iter().filter_map(|(last, why)| Some((last? + extension, why))).min_by_key(|(at, _)| *at)
    };
    let global = begins + rules.global_timeout(timeout);
    own.filter(|(at, _)| *at <= global).unwrap_or((global, Ending::Limit))
}
