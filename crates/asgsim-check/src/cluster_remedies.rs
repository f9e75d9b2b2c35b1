//! The guesses that serve either orchestrator: those about the group's size, and about hooks whose handler drains.

use asgsim_scenario::*;

use crate::hook_remedies::{ON_NOTICE, unused_hook_name};
use crate::remedies::{advice, nearly_longest};

/// The timeouts that a hook is tried with, in minutes.
const TIMEOUTS: [u64; 5] = [5, 10, 30, 60, 120];

pub fn longest(time: &Option<Distribution>) -> Span {
    time.as_ref().map_or(Span::ZERO, nearly_longest)
}

/// `one` is what the orchestrator calls an instance, with its article.
pub fn one_more_instance(given: &Scenario, one: &str) -> Fix {
    let size = given.group.desired_capacity + 1;
    let fix = advice(format!("keep {one}'s worth of room for the replacements")).set("group.desired_capacity", size);
    if size > given.group.max_size { fix.set("group.max_size", size) } else { fix }
}

/// Adds a terminating hook with `more` keys, at each of the timeouts.
pub fn new_hooks(given: &Scenario, step: &str, more: &str) -> [Fix; TIMEOUTS.len()] {
    let key = format!("lifecycle_hooks.{}", unused_hook_name(given));
    TIMEOUTS.map(|minutes| {
        let hook =
            format!(r#"{{transition="terminating",heartbeat_timeout="{minutes}m",default_result="CONTINUE"{more}}}"#);
        advice(step).set(&key, hook)
    })
}

pub fn draining_hooks(given: &Scenario) -> [Fix; TIMEOUTS.len()] {
    let step = format!("add a hook whose handler drains the {}", given.words().node);
    new_hooks(given, &step, r#",handler={completes_after="drained"}"#)
}

pub fn longer_timeouts(hook: &Hook, index: usize) -> impl Iterator<Item = Fix> {
    let key = entry_key("lifecycle_hooks", hook.name.as_str(), index);
    let longer = TIMEOUTS.into_iter().map(|minutes| Span::MINUTE * minutes).filter(|it| *it > hook.heartbeat_timeout);
    longer.map(move |it| advice("lengthen the timeout").set_time(format!("{key}.heartbeat_timeout"), it))
}

/// The hooks whose handler drains, each with its place in the list.
pub fn hooks_that_drain(given: &Scenario) -> impl Iterator<Item = (usize, &Hook)> {
    given.lifecycle_hooks.iter().enumerate().filter(|(_, it)| it.handler.as_ref().is_some_and(Handler::drains))
}

pub fn handlers_at_the_notice(given: &Scenario) -> impl Iterator<Item = Fix> {
    hooks_that_drain(given).map(|(index, hook)| {
        let key = entry_key("lifecycle_hooks", hook.name.as_str(), index);
        advice("start the drain at the notice").set(format!("{key}.handler.starts_on"), ON_NOTICE)
    })
}
