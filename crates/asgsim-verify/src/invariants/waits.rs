//! A wait holds its instance until it ends, and times out at its limit: neither later nor sooner.

use asgsim_engine::event::{EndedBy, HookPhase, RunPhase, StateChange};
use asgsim_engine::{ById, EventKind};
use asgsim_scenario::{InstanceId, Name, Span, State, Time};

use super::{EventContext, Invariant, Verdict, ensure};

#[derive(Clone, Default)]
pub(super) struct WaitLimits {
    /// The waits of each instance that has any.
    open: ById<Vec<Wait>>,
}

#[derive(Clone)]
struct Wait {
    hook: Name,
    heartbeat_timeout: Span,
    began: Time,
    /// The last heartbeat, or the start.
    last_heartbeat: Time,
    heartbeats: u32,
}

impl Invariant for WaitLimits {
    fn name(&self) -> &'static str {
        "wait-limits"
    }

    fn check(&mut self, context: &EventContext<'_>) -> Verdict {
        match context.event {
            EventKind::Hook { instance, hook, phase, deadline } => {
                let member =
                    context.subject.ok_or_else(|| format!("{instance} waits for {hook}, outside the group"))?;
                let waits = self.open.entry(instance.clone()).or_default();
                let verdict =
                    check_phase(context, instance, member.state, waits.iter().find(|it| it.hook == *hook), hook, phase);
                follow(context, waits, hook, phase, *deadline);
                if waits.is_empty() {
                    self.open.swap_remove(instance);
                }
                verdict
            }
            EventKind::State(StateChange { instance, to, .. }) => match self.open.get(instance) {
                Some(waits) => Err(format!("{instance} is {to} while {} still holds it", waits[0].hook)),
                None => Ok(()),
            },
            // A wait that gets no further event can be caught only here.
            _ if context.begins(RunPhase::Stopped) => self
                .open
                .iter()
                .try_for_each(|(id, waits)| waits.iter().try_for_each(|wait| check_within_limit(context, id, wait))),
            _ => Ok(()),
        }
    }
}

/// Updates the open waits from an event, whether or not that event was valid.
fn follow(context: &EventContext<'_>, waits: &mut Vec<Wait>, hook: &Name, phase: &HookPhase, deadline: Time) {
    let (t, rules) = (context.t, context.view.rules());
    match *phase {
        HookPhase::Started { heartbeat_timeout, .. } => {
            waits.reserve_exact(1);
            waits.push(Wait { hook: hook.clone(), heartbeat_timeout, began: t, last_heartbeat: t, heartbeats: 0 });
        }
        HookPhase::Heartbeat => {
            let Some(wait) = waits.iter_mut().find(|wait| wait.hook == *hook) else { return };
            (wait.last_heartbeat, wait.heartbeats) = (t, wait.heartbeats.saturating_add(1));
            let left = deadline - t;
            if rules.heartbeats_name_timeouts && left <= (rules.longest_wait)(left) {
                wait.heartbeat_timeout = left;
            }
        }
        HookPhase::Ended { .. } => waits.retain(|wait| wait.hook != *hook),
    }
}

fn check_phase(
    context: &EventContext<'_>,
    id: &InstanceId,
    state: State,
    wait: Option<&Wait>,
    hook: &Name,
    phase: &HookPhase,
) -> Verdict {
    if let HookPhase::Started { .. } = phase {
        let waiting = matches!(state.without_pool(), State::PendingWait | State::TerminatingWait | State::RemovingWait);
        ensure!(waiting, "{hook} holds {id}, which is {state}");
        ensure!(wait.is_none(), "{hook} holds {id} twice");
        return Ok(());
    }
    let wait = wait.ok_or_else(|| format!("{hook} does not hold {id}"))?;
    check_within_limit(context, id, wait)?;
    match phase {
        HookPhase::Heartbeat => {
            let most = context.view.rules().most_heartbeats;
            ensure!(wait.heartbeats < most, "the wait of {id} for {hook} was extended more than {most} times");
        }
        HookPhase::Ended { by: EndedBy::HeartbeatTimeout | EndedBy::GlobalTimeout, .. } => {
            let limit = limit(context, wait);
            ensure!(context.t == limit, "the wait of {id} for {hook} timed out before its limit at {limit}");
        }
        _ => {}
    }
    Ok(())
}

fn check_within_limit(context: &EventContext<'_>, id: &InstanceId, wait: &Wait) -> Verdict {
    let limit = limit(context, wait);
    ensure!(context.t <= limit, "the wait of {id} for {} outlasted its limit at {limit}", wait.hook);
    Ok(())
}

fn limit(context: &EventContext<'_>, wait: &Wait) -> Time {
    let longest = (context.view.rules().longest_wait)(wait.heartbeat_timeout);
    (wait.last_heartbeat + wait.heartbeat_timeout).min(wait.began + longest)
}
