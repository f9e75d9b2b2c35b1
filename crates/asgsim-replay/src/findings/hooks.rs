//! Terminations that were long enough for a hook to have timed out.

use asgsim_history::{Effect, History, Settings, between};
use asgsim_scenario::{Provider, Span, Transition};

use super::{Code, Finding, count, some_of, to_the_second, when};

pub(super) fn timeouts(history: &History, settings: &Settings) -> Option<Finding> {
    let hook = settings.longest_hook(Transition::Terminating);
    let timeout = match hook {
        Some(hook) => hook.heartbeat_timeout,
        None if settings.known.hooks => return None,
        None => Provider::Aws.rules().default_heartbeat_timeout,
    };
    // A delay that is only assumed may be longer than the real one, and would then hide a timeout.
    let delay = if settings.known.draining { settings.deregistration_delay() } else { Span::ZERO };
    // EndTime is cut down to the second.
    let least = timeout + delay - Span::SECOND;
    let mut long: Vec<_> = (history.with_effect(Effect::Terminate))
        .map(|(id, activity)| {
            let end = if activity.status.is_open() { history.end } else { activity.end.unwrap_or(activity.start) };
            (between(activity.start, end), id, activity)
        })
        .collect();
    let all = long.len();
    long.retain(|(length, ..)| *length >= least);
    let who = some_of(&long, |(length, id, activity)| {
        let open = if activity.status.is_open() { " and still open" } else { "" };
        format!("{id} ({} from {}{open})", to_the_second(*length), when(activity.start))
    })?;
    let limit = match hook {
        Some(hook) if delay.is_zero() => format!("the whole {timeout} timeout of hook {}", hook.name),
        Some(hook) => format!("the {delay} deregistration delay and the whole {timeout} timeout of hook {}", hook.name),
        None => format!("a whole {timeout}, which is a hook's default timeout (the files give no hooks)"),
    };
    let message = format!(
        "{} of {} lasted {limit}: {who}. A history does not say whether a hook timed out, or its handler sent heartbeats.",
        asgsim_scenario::with_commas(long.len()),
        count(all, "termination"),
    );
    let fix = "look in the handler's log for these instances. If it was still at work, it needs heartbeats or a longer \
               `heartbeat_timeout`. If it was done, or never heard, it must complete the hook.";
    Some(Finding::new(Code::HookTimeoutReached, message).with_fix(fix).about(long.iter().map(|(_, id, _)| *id)))
}
