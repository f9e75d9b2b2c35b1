//! The moments of a run at which an action is likeliest to do harm.

use std::ops::RangeInclusive;

use asgsim_engine::event::{HookPhase, Machine, ReplicaState, StateChange, TargetState};
use asgsim_engine::{Event, EventKind};
use asgsim_scenario::{InstanceId, Span, Time};

use super::intent::{GAPS, Intent, When};
use super::log::Reader;
use super::trial::PastRun;

/// A kind is drawn before a moment, so that a rare kind is chosen as often as a common one.
#[derive(Clone, Copy)]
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

const KINDS: usize = Kind::ReplicaStarting as usize + 1;

/// How many moments of each kind a run has within a window, at each of the gaps.
pub(super) struct MomentCounts {
    window: RangeInclusive<Time>,
    by_gap: [(Span, [u64; KINDS]); GAPS.len()],
}

impl MomentCounts {
    pub fn within(window: &RangeInclusive<Time>) -> Self {
        Self { window: window.clone(), by_gap: GAPS.map(|gap| (Span::from_secs(gap), [0; KINDS])) }
    }

    pub fn add(&mut self, event: &Event) {
        for (kind, anchor) in anchors(event) {
            for (gap, counts) in &mut self.by_gap {
                counts[kind as usize] += u64::from(self.window.contains(&anchor.near(*gap)));
            }
        }
    }

    /// Each kind that has any moments at this gap, with their number.
    fn at(&self, gap: Span) -> impl Iterator<Item = (usize, u64)> {
        let counts = self.by_gap.iter().find(|(it, _)| *it == gap).into_iter().flat_map(|(_, counts)| *counts);
        counts.enumerate().filter(|(_, count)| *count > 0)
    }
}

/// Looks for one moment of a kind.
#[derive(Clone)]
struct Seeker<'a> {
    kind: usize,
    gap: Span,
    window: &'a RangeInclusive<Time>,
    /// How many moments of the kind are still to be passed over.
    earlier: u64,
    found: Option<(Time, Option<InstanceId>)>,
}

impl Reader for Seeker<'_> {
    fn read(&mut self, event: &Event) -> bool {
        let times = anchors(event).filter(|(kind, _)| *kind as usize == self.kind).map(|(_, it)| it.near(self.gap));
        for at in times.filter(|at| self.window.contains(at)) {
            if self.earlier == 0 {
                self.found = Some((at, event.kind.instance().cloned()));
                return false;
            }
            self.earlier -= 1;
        }
        true
    }
}

/// When an intent falls, and the instance that the moment is about. `last` is the time of the action added before.
pub(super) fn aim(intent: &Intent, run: &PastRun<'_>, last: Option<Time>) -> (Time, Option<InstanceId>) {
    let moments = &run.trial.log.moments;
    let window = &moments.window;
    let aimed = match intent.when {
        When::Anywhere => None,
        When::Next(gap) => last.map(|last| (last + gap, None)).filter(|(at, _)| window.contains(at)),
        When::Near(kind, gap) => kind.among(moments.at(gap)).and_then(|(kind, count)| {
            run.read(Seeker { kind, gap, window, earlier: intent.place.of(count), found: None })?.found
        }),
    };
    let seconds = (*window.end() - *window.start()).as_secs() + 1;
    aimed.unwrap_or((*window.start() + Span::from_secs(intent.place.of(seconds)), None))
}

#[derive(Clone, Copy)]
enum Anchor {
    /// The start of what an event begins.
    After(Time),
    /// A deadline or a call that an event tells of.
    Before(Time),
}

impl Anchor {
    /// The time that is `gap` away from it, in whole seconds.
    fn near(self, gap: Span) -> Time {
        match self {
            Self::After(t) => Time::ZERO + t.elapsed().ceil_to(Span::SECOND) + gap,
            Self::Before(t) => Time::from_secs(t.elapsed().as_secs().saturating_sub(gap.as_secs().max(1))),
        }
    }
}

fn anchors(event: &Event) -> impl Iterator<Item = (Kind, Anchor)> {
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
    let begun = begun.map(|kind| (kind, Anchor::After(event.t)));
    begun.into_iter().chain(due.map(|(kind, at)| (kind, Anchor::Before(at))))
}
