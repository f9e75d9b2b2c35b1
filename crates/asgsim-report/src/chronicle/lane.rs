//! One instance's life, as coloured stretches and marks.

use asgsim_engine::EventKind;
use asgsim_engine::event::{EndedBy, HookPhase, Machine, Member, SignalPhase, TargetState};
use asgsim_kernel::Time;
use asgsim_scenario::{InstanceId, State};

use crate::story::{ClusterHappening, Departure, Happening, Stage, is_crash};
use crate::words::phrases;

/// What a stretch of a lane is coloured by. Where stretches share a pixel, the later kind is drawn on top.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    InService,
    Aside,
    Launching,
    ShuttingDown,
    Terminating,
    Deregistering,
    Draining,
    Held,
    Down,
    Warm,
    Warming,
    AppFails,
}

/// A moment that is marked on a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mark {
    Heartbeat,
    Warning,
    Timeout,
    Loss,
}

impl Phase {
    pub const ALL: [Self; 12] = [
        Self::InService,
        Self::Aside,
        Self::Launching,
        Self::ShuttingDown,
        Self::Terminating,
        Self::Deregistering,
        Self::Draining,
        Self::Held,
        Self::Down,
        Self::Warm,
        Self::Warming,
        Self::AppFails,
    ];

    /// The name of its colour in the palette.
    pub fn colour(self) -> &'static str {
        match self {
            Self::InService => "service",
            Self::Aside => "aside",
            Self::Launching => "launching",
            Self::ShuttingDown | Self::Terminating => "shutdown",
            Self::Deregistering | Self::Draining => "deregistering",
            Self::Held => "held",
            Self::Down => "down",
            Self::Warm => "warm",
            Self::Warming => "warming",
            Self::AppFails => "loss",
        }
    }

    /// Its name in a legend.
    pub fn name(self) -> &'static str {
        match self {
            Self::InService => "in service",
            Self::Aside => "set aside",
            Self::Launching => "launching",
            Self::ShuttingDown => phrases::stage(Stage::ShuttingDown),
            Self::Terminating => phrases::stage(Stage::Undivided),
            Self::Deregistering => phrases::stage(Stage::Deregistering),
            Self::Draining => "in service, and being drained",
            Self::Held => phrases::stage(Stage::Waiting),
            Self::Down => "down, but still InService",
            Self::Warm => "in the warm pool",
            Self::Warming => "launching into the warm pool",
            Self::AppFails => "InService, but its application never starts",
        }
    }

    /// The phase that an instance is in, unless it has left the group. A leaving one that nothing holds is in its `last_stage`.
    pub(super) fn of_member(member: &Member, last_stage: Stage) -> Option<Self> {
        let is_down = !matches!(member.machine, Machine::Pending | Machine::Running);
        Some(match member.state.without_pool() {
            state if state.is_gone() => return None,
            State::PendingWait | State::TerminatingWait | State::RemovingWait => Self::Held,
            state if state.is_in_service() && is_down => Self::Down,
            _ if member.target == TargetState::Draining => Self::Deregistering,
            state if state.is_leaving() => Self::of(last_stage),
            state if state.is_warm() => Self::Warm,
            _ if member.state.is_warming() => Self::Warming,
            state if state.is_pending() => Self::Launching,
            state if state.is_in_service() => Self::InService,
            _ => Self::Aside,
        })
    }

    pub fn of(stage: Stage) -> Self {
        match stage {
            Stage::Deregistering => Self::Deregistering,
            Stage::Waiting => Self::Held,
            Stage::ShuttingDown => Self::ShuttingDown,
            Stage::Undivided => Self::Terminating,
        }
    }
}

impl Mark {
    pub const ALL: [Self; 4] = [Self::Heartbeat, Self::Warning, Self::Timeout, Self::Loss];

    /// The name of its colour in the palette.
    pub fn colour(self) -> &'static str {
        match self {
            Self::Heartbeat | Self::Timeout => "ink",
            Self::Warning => "card",
            Self::Loss => "loss",
        }
    }

    /// Its name in a legend.
    pub fn name(self) -> &'static str {
        match self {
            Self::Heartbeat => "heartbeat",
            Self::Warning => "fault or warning",
            Self::Timeout => "hook timed out",
            Self::Loss => "work lost",
        }
    }

    /// Its outline, as a path around the origin. The shapes differ, so colour is not needed.
    pub fn shape(self) -> &'static str {
        match self {
            Self::Heartbeat => "M-.6-3.5h1.2v7h-1.2z",
            Self::Warning => "M0-5 5 0 0 5-5 0z",
            Self::Timeout => "M-5.5-3.5l2-2L0-2l3.5-3.5 2 2L2 0l3.5 3.5-2 2L0 2l-3.5 3.5-2-2L-2 0z",
            Self::Loss => "M6 0l10-5.5v11z",
        }
    }

    /// How far right of the origin its middle is. A loss points at its moment from aside, as a timeout often shares it.
    pub fn middle(self) -> i8 {
        if self == Self::Loss { 11 } else { 0 }
    }

    /// The name of the colour that sets it off from the lane, if it needs one.
    pub fn edge(self) -> Option<&'static str> {
        match self {
            Self::Heartbeat => None,
            Self::Warning => Some("ink"),
            Self::Timeout | Self::Loss => Some("card"),
        }
    }

    /// The mark for an event, given the instance as it was `before`.
    pub(super) fn of(event: &EventKind, before: Option<Member>) -> Option<Self> {
        use EndedBy::{GlobalTimeout, HeartbeatTimeout};
        match event {
            EventKind::Hook { phase: HookPhase::Heartbeat, .. } => Some(Self::Heartbeat),
            EventKind::Hook { phase: HookPhase::Ended { by: HeartbeatTimeout | GlobalTimeout, .. }, .. } => {
                Some(Self::Timeout)
            }
            EventKind::WorkLost { .. } => Some(Self::Loss),
            EventKind::Machine { to: Machine::Stopped, .. } => is_crash(before).then_some(Self::Warning),
            EventKind::ResourceSignal { phase: SignalPhase::Missed, .. }
            | EventKind::Spot { .. }
            | EventKind::Health { to: asgsim_scenario::Health::Unhealthy, .. } => Some(Self::Warning),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Lane {
    pub instance: InstanceId,
    /// Its zone, market and the like.
    pub about: String,
    /// Each lasts until the next. With no phase, the instance is not in the group.
    changes: Vec<(Time, Option<Phase>)>,
    pub marks: Vec<(Time, Mark)>,
    pub happenings: Vec<(Time, Happening)>,
    pub departure: Option<Departure>,
}

impl Lane {
    pub(super) fn new(instance: InstanceId, about: String) -> Self {
        let (changes, marks, happenings) = Default::default();
        Self { instance, about, changes, marks, happenings, departure: None }
    }

    /// Its stretches that took any time, in a run that lasts until `end`.
    pub fn stretches(&self, end: Time) -> impl Iterator<Item = (Time, Time, Phase)> {
        let ends = self.changes.iter().skip(1).map(|(t, _)| *t).chain([end]);
        self.changes.iter().zip(ends).filter_map(|(&(from, phase), to)| Some((from, to, phase.filter(|_| from < to)?)))
    }

    pub fn has(&self, mark: Mark) -> bool {
        self.marks.iter().any(|(_, it)| *it == mark)
    }

    /// Whether a drain of it did not succeed, or a replica on it was killed.
    pub fn has_troubled_node(&self) -> bool {
        self.happenings.iter().any(|(_, happening)| matches!(happening, Happening::Cluster(it) if it.is_trouble()))
    }

    /// Adds a happening to an earlier one, if it is another attempt at a drain or another kill at the same instant. Says
    /// whether it did.
    pub(super) fn join(&mut self, t: Time, happening: &Happening) -> bool {
        let Happening::Cluster(later) = happening else { return false };
        let (is_retry, is_kill) = (later.is_failed_retry(), matches!(later, ClusterHappening::Killed(_)));
        let mut recent = self.happenings.iter_mut().rev().take_while(|(at, _)| is_retry || (is_kill && *at == t));
        recent.any(|(_, earlier)| if let Happening::Cluster(earlier) = earlier { earlier.merge(later) } else { false })
    }

    pub(super) fn note(&mut self, t: Time, happening: &Happening) {
        if matches!(happening, Happening::Cluster(it) if it.is_trouble()) {
            self.marks.push((t, Mark::Warning));
        }
        self.happenings.push((t, happening.clone()));
    }

    pub(super) fn set_phase(&mut self, t: Time, phase: Option<Phase>) {
        self.changes.pop_if(|(from, _)| *from == t);
        if self.changes.last().is_none_or(|(_, last)| *last != phase) {
            self.changes.push((t, phase));
        }
    }
}
