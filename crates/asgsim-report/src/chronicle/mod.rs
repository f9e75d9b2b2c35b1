//! The fold from a run's events to what is drawn of it: a lane for each instance, and the series under them.

mod capacity;
mod lane;
mod opening;
mod replicas;
mod reservations;
mod tracks;

use asgsim_engine::event::{Fleet, Member, RunPhase, StateChange};
use asgsim_engine::{ById, Event, EventKind, Observer, Sample};
use asgsim_kernel::{Span, Time};
use asgsim_replay::Replay;
use asgsim_scenario::{InstanceId, Scenario, State};

use crate::Story;
use crate::picture::round_span;
use crate::words::{clock, count, number};
pub(crate) use capacity::{Capacity, Steps};
pub(crate) use lane::{Lane, Mark, Phase};
pub(crate) use replicas::Replicas;
pub(crate) use reservations::Reservations;
pub(crate) use tracks::Tracks;

const MOST_LANES: usize = 20_000;
const MOST_LOSSES: usize = 100_000;
const MOST_SAMPLES: u64 = 3_000;
/// Of heartbeats, and again of other marks and happenings, in all lanes together.
const MOST_DETAILS: u64 = 300_000;

/// A run in enough detail to draw it. Its memory is bounded, and its views say what was left out.
#[derive(Debug)]
pub struct Chronicle {
    pub(crate) story: Story,
    pub(crate) lanes: ById<Lane>,
    pub(crate) capacity: Capacity,
    pub(crate) replicas: Replicas,
    pub(crate) reservations: Reservations,
    pub(crate) tracks: Tracks,
    /// One for each `period` in turn.
    pub(crate) loads: Vec<Load>,
    pub(crate) period: Span,
    /// When the duration ended.
    pub(crate) stopped: Time,
    /// When the last instance that was leaving then had left.
    pub(crate) end: Time,
    fleet: Fleet,
    /// What the run was meant to last, unless it is live.
    duration: Option<Span>,
    /// How many instances there was no room for.
    pub(crate) without_lane: u64,
    asked_for: Option<InstanceId>,
    heartbeats: u64,
    details: u64,
}

/// The means of one sample.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Load {
    pub arrival_rate: Option<f64>,
    pub cpu: Option<f64>,
    pub queue_length: Option<f64>,
}

impl Load {
    fn mean([a, b]: &[Self; 2]) -> Self {
        let mean = |a: Option<f64>, b: Option<f64>| Some(a.or(b)?.midpoint(b.or(a)?));
        Self {
            arrival_rate: mean(a.arrival_rate, b.arrival_rate),
            cpu: mean(a.cpu, b.cpu),
            queue_length: mean(a.queue_length, b.queue_length),
        }
    }
}

impl Chronicle {
    /// A chronicle of a run that is about to begin.
    pub fn new(scenario: &Scenario) -> Self {
        Self::of(Story::new(scenario), scenario.duration)
    }

    /// A chronicle of a [live](Story::live) run, which is whole whenever it is stopped.
    pub fn live(scenario: &Scenario) -> Self {
        Self::of(Story::live(scenario), None)
    }

    /// A chronicle of a [real history](Story::recorded). Its page opens on the instance that is asked for, if any is.
    pub fn recorded(replay: &Replay<'_>) -> Self {
        Self { asked_for: replay.instance.cloned(), ..Self::of(Story::recorded(replay), None) }
    }

    /// As [`Story::with_sweep_command`].
    #[must_use]
    pub fn with_sweep_command(self, command: &str) -> Self {
        Self { story: self.story.with_sweep_command(command), ..self }
    }

    fn of(story: Story, duration: Option<Span>) -> Self {
        Self {
            story: story.listing_losses(MOST_LOSSES),
            lanes: ById::default(),
            capacity: Capacity::default(),
            replicas: Replicas::default(),
            reservations: Reservations::default(),
            tracks: Tracks::default(),
            loads: Vec::new(),
            period: round_span(Span::from_nanos(duration.unwrap_or_default().as_nanos().div_ceil(MOST_SAMPLES))),
            stopped: duration.map_or(Time::NEVER, |duration| Time::ZERO + duration),
            end: Time::ZERO + Span::SECOND,
            fleet: Fleet::default(),
            duration,
            without_lane: 0,
            asked_for: None,
            heartbeats: 0,
            details: 0,
        }
    }

    /// When the run was cut short, if it was.
    pub(crate) fn interrupted_at(&self) -> Option<Time> {
        (self.stopped.elapsed() < self.duration?).then_some(self.stopped)
    }

    /// What there was no room for, in sentences.
    pub(crate) fn omissions(&self) -> Vec<String> {
        let lanes = format!(
            "The first {} instances have lanes; {} more do not.",
            number(MOST_LANES),
            number(self.without_lane)
        );
        let over = |seen: u64, noun| {
            (seen > MOST_DETAILS).then(|| format!("The lanes leave out the last {}.", count(seen - MOST_DETAILS, noun)))
        };
        let all =
            [(self.without_lane > 0).then_some(lanes), over(self.heartbeats, "heartbeat"), over(self.details, "event")];
        let cut_short = self.interrupted_at().map(|at| format!("The run was interrupted at {}.", clock(at)));
        all.into_iter()
            .chain([cut_short])
            .flatten()
            .chain(self.replicas.omission())
            .chain(self.tracks.omission())
            .collect()
    }

    /// The phases and marks that the lanes hold, for a legend.
    pub(crate) fn legend(&self) -> (Vec<Phase>, Vec<Mark>) {
        use Phase::*;
        let lanes = || self.lanes.values();
        let is_used = |phase: &Phase| lanes().any(|lane| lane.stretches(self.end).any(|it| it.2 == *phase));
        (
            [
                Warming,
                Warm,
                Launching,
                InService,
                AppFails,
                Aside,
                Down,
                Draining,
                Deregistering,
                Held,
                ShuttingDown,
                Terminating,
            ]
            .into_iter()
            .filter(is_used)
            .collect(),
            Mark::ALL.into_iter().filter(|mark| lanes().any(|lane| lane.has(*mark))).collect(),
        )
    }

    fn change_state(&mut self, t: Time, change: &StateChange) {
        if let Some(lane) = self.lanes.get_mut(&change.instance) {
            lane.departure = self.story.ended_by(t, change).or(lane.departure.take());
        } else if self.lanes.len() < MOST_LANES || self.asked_for.as_ref() == Some(&change.instance) {
            self.lanes.insert(change.instance.clone(), Lane::new(change.instance.clone(), about(change)));
        } else if change.from.is_none() {
            self.without_lane += 1;
        }
    }

    /// A live run has no known length, so its period doubles whenever the samples fill their room.
    fn add_sample(&mut self, &Sample { arrival_rate, cpu, queue_length, .. }: &Sample) {
        self.loads.push(Load { arrival_rate, cpu, queue_length });
        if self.duration.is_none() && self.loads.len() as u64 == MOST_SAMPLES {
            self.loads = self.loads.as_chunks().0.iter().map(Load::mean).collect();
            self.period = self.period * 2;
        }
    }

    fn stop(&mut self, t: Time) {
        self.stopped = t;
        let staying = self.lanes.values_mut().filter(|lane| !self.fleet.get(&lane.instance).is_some_and(is_departing));
        staying.for_each(|lane| lane.set_phase(t, None));
    }
}

/// Whether a run goes on following the instance after its duration.
fn is_departing(member: &Member) -> bool {
    member.state.is_leaving() || matches!(member.state, State::EnteringStandby | State::Detaching)
}

fn about(change: &StateChange) -> String {
    let mut parts = vec![format!("zone {}", change.zone)];
    if let Some(details) = &change.details {
        parts.push(change.market.to_string());
        parts.extend(details.instance_type.iter().map(ToString::to_string));
        parts.extend(details.launched_from.iter().map(ToString::to_string));
        parts.extend((details.weight != 1).then(|| format!("weight {}", details.weight)));
    }
    parts.join(" · ")
}

/// Counts one more, and says whether there is room for it.
fn count_and_check_room(seen: &mut u64) -> bool {
    *seen += 1;
    *seen <= MOST_DETAILS
}

impl Observer for Chronicle {
    fn observe(&mut self, event: &Event) {
        let Event { t, kind } = event;
        self.end = self.end.max(*t);
        let (before, member) = self.fleet.apply(kind).map_or((None, None), |it| (it.before, Some(it.after)));
        self.capacity.follow(*t, kind, before, self.fleet.totals());
        self.tracks.follow(*t, kind);
        self.reservations.follow(event);
        match kind {
            EventKind::Sample(sample) if sample.period == self.period => self.add_sample(sample),
            EventKind::State(change) => self.change_state(*t, change),
            EventKind::Run { phase: RunPhase::Stopped } => self.stop(*t),
            _ => {}
        }
        let mut lane = kind.instance().and_then(|instance| self.lanes.get_mut(instance));
        self.story.observe_with(event, |happening| match &mut lane {
            None => self.tracks.note_happening(*t, happening),
            Some(lane) => {
                if !lane.join(*t, happening) && count_and_check_room(&mut self.details) {
                    lane.note(*t, happening);
                }
            }
        });
        let cluster = self.story.cluster();
        cluster.into_iter().for_each(|cluster| self.replicas.follow(event, &cluster.readiness));
        let Some(lane) = lane else { return };
        let is_departing = member.as_ref().is_some_and(is_departing);
        if *t < self.stopped || is_departing || matches!(kind, EventKind::State(_)) {
            let phase = match member.and_then(|member| Phase::of_member(&member, self.story.last_stage)) {
                Some(Phase::InService) if self.story.is_failing(&lane.instance) => Some(Phase::AppFails),
                Some(Phase::InService) if cluster.is_some_and(|it| it.is_draining(&lane.instance)) => {
                    Some(Phase::Draining)
                }
                phase => phase,
            };
            lane.set_phase(*t, phase);
        }
        if *t > self.stopped && !is_departing {
            lane.set_phase(*t, None);
        }
        // ECS's own heartbeats come as a matter of course, for up to two days on each lane.
        let is_routine = |mark: &Mark| {
            *mark == Mark::Heartbeat && matches!(kind, EventKind::Hook { hook, .. } if self.story.is_managed(hook))
        };
        if let Some(mark) = Mark::of(kind, before).filter(|mark| !is_routine(mark))
            && count_and_check_room(if mark == Mark::Heartbeat { &mut self.heartbeats } else { &mut self.details })
        {
            lane.marks.push((*t, mark));
        }
    }

    fn sample_periods(&self) -> Vec<Span> {
        vec![self.period]
    }
}
