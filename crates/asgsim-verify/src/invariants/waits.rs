//! A wait holds its instance until it ends, and times out at its limit: neither later nor sooner.

use asgsim_engine::event::{EndedBy, HookPhase, RunPhase, StateChange};
use asgsim_engine::{ById, EventKind};
use asgsim_scenario::{InstanceId, Name, Span, State, Time};
use smallvec::SmallVec;

use super::{EventContext, Invariant, Verdict, ensure};

#[derive(Clone, Default)]
pub(super) struct WaitLimits {
    /// The waits of each instance that has any.
    open: ById<Waits>,
    hooks: Vec<Name>,
}

/// A whole fleet can wait at once, most often for one hook, so that takes no allocation.
type Waits = SmallVec<[Wait; 1]>;

#[derive(Clone)]
struct Wait {
    /// Its place in the list of hooks.
    hook: u32,
    heartbeat_timeout: Span,
    began: Time,
    /// The last heartbeat, or the start.
    last_heartbeat: Time,
    heartbeats: u32,
}

impl WaitLimits {
    fn hook_of(&self, wait: &Wait) -> &Name {
        &self.hooks[wait.hook as usize]
    }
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
                let place = self.hooks.iter().position(|known| known == hook).unwrap_or_else(|| {
                    self.hooks.push(hook.clone());
                    self.hooks.len() - 1
                }) as u32;
                let waits = self.open.entry(instance.clone()).or_default();
                let wait = waits.iter().find(|it| it.hook == place);
                let verdict = check_phase(context, instance, member.state, wait, hook, phase);
                follow(context, waits, place, phase, *deadline);
                if waits.is_empty() {
                    self.open.swap_remove(instance);
                }
                verdict
            }
            EventKind::State(StateChange { instance, to, .. }) => match self.open.get(instance) {
                Some(waits) => Err(format!("{instance} is {to} while {} still holds it", self.hook_of(&waits[0]))),
                None => Ok(()),
            },
            // A wait that gets no further event can be caught only here.
            _ if context.begins(RunPhase::Stopped) => self.open.iter().try_for_each(|(id, waits)| {
                waits.iter().try_for_each(|wait| check_within_limit(context, id, wait, self.hook_of(wait)))
            }),
            _ => Ok(()),
        }
    }
}

/// Updates the open waits from an event, whether or not that event was valid.
fn follow(context: &EventContext<'_>, waits: &mut Waits, hook: u32, phase: &HookPhase, deadline: Time) {
    let (t, rules) = (context.t, context.view.rules());
    match *phase {
        HookPhase::Started { heartbeat_timeout, .. } => {
            waits.push(Wait { hook, heartbeat_timeout, began: t, last_heartbeat: t, heartbeats: 0 });
        }
        HookPhase::Heartbeat => {
            let Some(wait) = waits.iter_mut().find(|wait| wait.hook == hook) else { return };
            (wait.last_heartbeat, wait.heartbeats) = (t, wait.heartbeats.saturating_add(1));
            let left = deadline - t;
            if rules.heartbeats_name_timeouts && left <= (rules.longest_wait)(left) {
                wait.heartbeat_timeout = left;
            }
        }
        HookPhase::Ended { .. } => waits.retain(|wait| wait.hook != hook),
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
    check_within_limit(context, id, wait, hook)?;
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

fn check_within_limit(context: &EventContext<'_>, id: &InstanceId, wait: &Wait, hook: &Name) -> Verdict {
    let limit = limit(context, wait);
    ensure!(context.t <= limit, "the wait of {id} for {hook} outlasted its limit at {limit}");
    Ok(())
}

fn limit(context: &EventContext<'_>, wait: &Wait) -> Time {
    let longest = (context.view.rules().longest_wait)(wait.heartbeat_timeout);
    (wait.last_heartbeat + wait.heartbeat_timeout).min(wait.began + longest)
}

#[test]
fn one_wait_takes_under_fifty_bytes() {
    assert!(size_of::<Waits>() < 50, "{}", size_of::<Waits>());
}
