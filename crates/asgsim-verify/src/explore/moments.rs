//! The moments of a run at which an action is likeliest to do harm.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use asgsim_engine::event::{HookPhase, Machine, ReplicaState, StateChange, TargetState};
use asgsim_engine::{Event, EventKind};
use asgsim_scenario::{InstanceId, Span, Time};

use super::intent::{Intent, When};

/// A kind is drawn before a moment, so that a rare kind is chosen as often as a common one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Resized,
    Launching,
    WarmingUp,
    Leaving,
    Draining,
    Waiting,
    BeforeTimeout,
    ShuttingDown,
    Fault,
    RollingOut,
    BeforeCall,
    DrainingNode,
    ReplicaStarting,
}

/// When an intent falls, and the instance that the moment is about. `last` is the time of the action added before.
pub(super) fn aim<'a>(
    intent: &Intent,
    events: &'a [Event],
    window: &RangeInclusive<Time>,
    last: Option<Time>,
) -> (Time, Option<&'a InstanceId>) {
    let aimed = match intent.when {
        When::Anywhere => None,
        When::Next(gap) => last.map(|last| (last + gap, None)).filter(|(at, _)| window.contains(at)),
        When::Near(kind, gap) => {
            let mut moments = BTreeMap::<_, Vec<_>>::new();
            for event in events {
                for (kind, at) in near(event, gap).into_iter().flatten().filter(|(_, at)| window.contains(at)) {
                    moments.entry(kind).or_default().push((at, event.kind.instance()));
                }
            }
            kind.among(moments.into_values()).and_then(|moments| intent.place.among(moments))
        }
    };
    let seconds = (*window.end() - *window.start()).as_secs() + 1;
    aimed.unwrap_or((*window.start() + Span::from_secs(intent.place.of(seconds)), None))
}

/// Two times in whole seconds: `gap` after the start of what an event begins, and `gap` before the deadline or call that
/// it tells of.
fn near(event: &Event, gap: Span) -> [Option<(Kind, Time)>; 2] {
    let begun = match &event.kind {
        EventKind::State(StateChange { to, .. }) if to.without_pool().is_pending() => Some(Kind::Launching),
        EventKind::State(StateChange { to, from: Some(_), .. }) if to.is_in_service() => Some(Kind::WarmingUp),
        EventKind::State(StateChange { to, .. }) if to.is_leaving() => Some(Kind::Leaving),
        EventKind::Desired { .. } if event.t > Time::ZERO => Some(Kind::Resized),
        EventKind::Target { to: TargetState::Draining, .. } => Some(Kind::Draining),
        EventKind::Hook { phase: HookPhase::Started { .. }, .. } => Some(Kind::Waiting),
        EventKind::Machine { to: Machine::ShuttingDown | Machine::Stopping | Machine::Hibernating, .. } => {
            Some(Kind::ShuttingDown)
        }
        EventKind::Health { .. } | EventKind::Spot { .. } | EventKind::Outage { .. } | EventKind::Fault { .. } => {
            Some(Kind::Fault)
        }
        EventKind::Rollout(_) | EventKind::Checkpoint { .. } => Some(Kind::RollingOut),
        EventKind::Drain(_) => Some(Kind::DrainingNode),
        EventKind::Replica(change) if change.to == ReplicaState::Starting => Some(Kind::ReplicaStarting),
        _ => None,
    };
    let due = match &event.kind {
        EventKind::Hook { phase: HookPhase::Ended { .. }, .. } => None,
        EventKind::Hook { deadline, .. } => Some((Kind::BeforeTimeout, *deadline)),
        EventKind::Action { .. } => Some((Kind::BeforeCall, event.t)),
        _ => None,
    };
    let before = |at: Time| Time::from_secs(at.elapsed().as_secs().saturating_sub(gap.as_secs().max(1)));
    [
        begun.map(|kind| (kind, Time::ZERO + event.t.elapsed().ceil_to(Span::SECOND) + gap)),
        due.map(|(kind, at)| (kind, before(at))),
    ]
}
