//! Models of the handlers behind a group's hooks, from the lengths of its activities.

use asgsim_history::{Settings, Wait};
use asgsim_scenario::{Completion, Distribution, Handler, Hook, HookKeys, Moment, RunsOn, Span, Transition, count};

use super::timing::distribution;
use crate::notes::Notes;

/// Gives each hook of this kind a handler, so that their waits and a boot or a shutdown add up to these lengths. Returns
/// the time for that boot or shutdown. The lengths are in order, and there is at least one.
pub(super) fn measure(
    lengths: &[Span],
    longest: &Hook,
    typical_rest: Span,
    settings: &Settings,
    hooks: &mut [HookKeys],
    notes: &mut Notes,
) -> Option<Distribution> {
    let (transition, waits) = (longest.transition, Waits::of(lengths, longest.transition, settings));
    let (activity, rest_is) = match transition {
        Transition::Launching => ("launch", "boot"),
        Transition::Terminating => ("termination", "shutdown"),
    };
    // A timeout shows how long the rest takes. Without one, that is taken to be typical.
    let mut rests: Vec<_> = waits.timed_out.iter().map(|(_, rest)| *rest).collect();
    rests.sort_unstable();
    let rest = rests.get(rests.len() / 2).copied().unwrap_or(typical_rest).min(lengths[0]);
    let completes_after = distribution(waits.completed.iter().map(|length| *length - rest));
    if completes_after.is_some() {
        let rest = rest.round_to(Span::from_millis(100));
        notes.add(format!(
            "Of each {activity}, {rest} is taken as the {rest_is}, and what is left as hook {}.",
            longest.name
        ));
    }

    for hook in hooks.iter_mut().filter(|hook| hook.transition == Some(transition)) {
        let mut handler = at_once();
        let timeouts = waits.timed_out.iter().filter(|(timed_out, _)| timed_out.name == hook.name).count();
        if timeouts > 0 {
            notes.add(format!(
                "{timeouts} of {} lasted the whole timeout of hook {}. The history cannot tell what they needed, so in \
                 that share its handler never completes.",
                count(lengths.len(), activity),
                hook.name
            ));
        }
        if timeouts == lengths.len() {
            handler.completes_after = Completion::When(Moment::Never);
        } else {
            handler.miss_probability = timeouts as f64 / lengths.len() as f64;
        }
        if let Some(time) = completes_after.clone().filter(|_| hook.name == longest.name) {
            handler.completes_after = Completion::After(time);
            handler.heartbeat_every = waits.has_heartbeats.then(|| slowest_heartbeat(longest));
        }
        hook.handler = Some(handler);
    }
    if waits.has_heartbeats {
        notes.add(format!(
            "A {activity} outlasted the timeout of hook {}, so its handler is taken to send heartbeats, as seldom as that \
             timeout allows. Put in your own `heartbeat_every`.",
            longest.name
        ));
    }
    if completes_after.is_some() { distribution([rest]) } else { distribution(rests) }
}

/// Lengths of activities, by what their hooks seem to have done.
#[derive(Default)]
struct Waits<'a> {
    completed: Vec<Span>,
    /// Each hook that timed out, and what the activity took beyond that.
    timed_out: Vec<(&'a Hook, Span)>,
    /// Whether any of those that were completed needed heartbeats.
    has_heartbeats: bool,
}

impl<'a> Waits<'a> {
    fn of(lengths: &[Span], transition: Transition, settings: &'a Settings) -> Self {
        let mut waits = Self::default();
        for &length in lengths {
            match settings.wait(transition, length) {
                Wait::TimedOut(hook) => waits.timed_out.push((hook, length - hook.heartbeat_timeout)),
                wait => {
                    waits.completed.push(length);
                    waits.has_heartbeats |= matches!(wait, Wait::Extended(_));
                }
            }
        }
        waits
    }
}

/// Leaves the end of each wait on the hook with the `longest` timeout to an action. The other launching hooks take no time.
pub(super) fn leave_to_actions(longest: &Hook, hooks: &mut [HookKeys], notes: &mut Notes) {
    notes.add(format!(
        "Some launches were abandoned, so an action ends each wait on hook {} as the history did, and heartbeats keep it \
         open until then. One that really timed out counts in `hooks_abandoned`, but not in `hook_timeouts`.",
        longest.name
    ));
    let waiting = Handler {
        completes_after: Completion::When(Moment::Never),
        heartbeat_every: Some(slowest_heartbeat(longest)),
        ..at_once()
    };
    for hook in hooks.iter_mut().filter(|hook| hook.transition == Some(Transition::Launching)) {
        hook.handler = Some(if hook.name == longest.name { waiting.clone() } else { at_once() });
    }
}

/// It runs outside, since a measured wait is the same whether or not the machine is down.
fn at_once() -> Handler {
    Handler { completes_after: Completion::After(Distribution::ZERO), runs_on: RunsOn::Outside, ..Handler::default() }
}

/// Any quicker would make a shorter timeout look safe, which the history does not show.
fn slowest_heartbeat(hook: &Hook) -> Span {
    (hook.heartbeat_timeout - Span::SECOND).max(Span::SECOND)
}
