//! Reads harm from a run's events. Nothing here predicts: it only names what the engine did.

mod capacity;
mod hooks;
mod losses;

use asgsim_engine::event::{Cause, Fleet, Machine, RunPhase};
use asgsim_engine::{Engine, Event, EventKind};
use asgsim_scenario::*;

use self::capacity::Capacity;
use self::hooks::Wait;
use self::losses::Release;
use crate::probe::Probe;
use crate::subject::Subject;
use crate::way::Way;

/// A drain probe takes a dozen instances at most, so one in which this many have left is going round in a loop.
const LOOPING: usize = 24;

/// One cause of harm.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HarmKey {
    pub code: &'static str,
    /// The hook that is at fault or, where the code has several causes, a word for this one.
    pub culprit: Option<Name>,
    /// The workload that lost work.
    pub workload: Option<Name>,
}

#[derive(Clone, Debug)]
pub struct Harm {
    pub key: HarmKey,
    pub at: Time,
    /// What happened, in whole sentences.
    pub account: String,
}

/// The first harm of each kind in a run.
#[derive(Default)]
struct Harms {
    now: Time,
    found: Vec<Harm>,
}

impl Harms {
    fn add(&mut self, code: &'static str, culprit: Option<&Name>, account: impl FnOnce() -> String) {
        self.add_by_key(HarmKey { code, culprit: culprit.cloned(), workload: None }, account);
    }

    fn add_by_key(&mut self, key: HarmKey, account: impl FnOnce() -> String) {
        if self.found.iter().all(|harm| harm.key != key) {
            self.found.push(Harm { key, at: self.now, account: account() });
        }
    }
}

/// What has happened to one instance.
#[derive(Default)]
struct History {
    /// When and why it last began to leave.
    departure: Option<(Time, Option<Cause>)>,
    waits: Vec<Wait>,
    /// What let its machine go, once that is down.
    release: Option<Release>,
}

pub struct Watch<'a> {
    given: &'a Scenario,
    probe: &'a Probe,
    own_end: Time,
    fleet: Fleet<History>,
    capacity: Capacity,
    harms: Harms,
    /// The instances that a drain is aimed at, until their fate is sealed.
    victims: Vec<InstanceId>,
    victims_at_first: usize,
    departures: usize,
    most_running: u64,
    is_cut_short: bool,
}

impl<'a> Watch<'a> {
    pub fn new(subject: &'a Subject, probe: &'a Probe, victims: Vec<InstanceId>) -> Self {
        Self {
            given: &subject.scenario,
            probe,
            own_end: Time::ZERO + subject.duration(),
            fleet: Fleet::default(),
            capacity: Capacity::default(),
            harms: Harms::default(),
            victims_at_first: victims.len(),
            victims,
            departures: 0,
            most_running: 0,
            is_cut_short: false,
        }
    }

    pub fn observe(&mut self, Event { t, kind }: &Event, engine: &Engine) {
        self.harms.now = *t;
        self.capacity.observe(kind, self.given, self.probe, engine, &mut self.harms);
        if *kind == (EventKind::Run { phase: RunPhase::Stopped }) && !self.is_cut_short {
            self.capacity.conclude(self.given, self.probe, self.departures, &mut self.harms);
        }
        let takes_jobs = self.probe.workload.is_some_and(|index| self.given.workloads[index].kind == WorkKind::Jobs);
        let Some(asgsim_engine::event::Subject { before, after, data: history, .. }) = self.fleet.apply(kind) else {
            return;
        };
        let was_serving = before.is_some_and(|it| it.state.is_in_service() && it.machine == Machine::Running);
        if was_serving && !(after.state.is_in_service() && after.machine == Machine::Running) {
            self.departures += 1;
        }
        let was_leaving = before.is_some_and(|it| it.state.is_leaving());
        if let EventKind::State(change) = kind
            && !was_leaving
            && (was_serving || change.to.is_leaving())
        {
            history.departure = Some((*t, change.cause)).filter(|_| !change.to.is_in_service());
            history.waits.retain(Wait::is_yet_to_begin);
        }
        hooks::observe(kind, history, after.market, self.given, engine, &mut self.harms);
        losses::observe(kind, history, after, self.given, engine, &mut self.harms);
        // Only jobs can still reach an instance that is leaving, and the engine follows it after arrivals have stopped.
        let is_sealed = match after.state {
            _ if after.machine != Machine::Running => before.is_some_and(|it| it.machine == Machine::Running),
            state if state.is_leaving() => !takes_jobs,
            state => was_leaving || matches!(state, State::Standby | State::Detached),
        };
        if is_sealed {
            self.victims.retain(|victim| Some(victim) != kind.instance());
        }
        self.most_running = self.most_running.max(self.fleet.totals().running);
    }

    /// Whether the rest of the run's duration has nothing to show.
    pub fn has_seen_enough(&self, engine: &Engine, scenario: &Scenario) -> bool {
        // A worker that lifts its protection sets no timer until its job ends.
        let awaits_worker = self.probe.workload.is_some()
            && self.probe.way != Way::Rebalancing
            && scenario.workloads.iter().any(|workload| workload.worker.protects_while_busy);
        let is_quiet = engine.next_timer().map(Time::elapsed) == scenario.duration && !awaits_worker;
        match self.probe.way {
            Way::Own => false,
            Way::WholeRollout => engine.instance_refresh().is_none() && (is_quiet || engine.now() >= self.own_end),
            Way::FromZero => engine.group().desired_capacity > 0,
            Way::Steady(_) => self.capacity.is_flapping(),
            _ => is_quiet || self.departures >= LOOPING || self.victims_at_first > 0 && self.victims.is_empty(),
        }
    }

    /// The run is about to be stopped early, so nothing follows from what has not happened yet.
    pub fn note_cut_short(&mut self) {
        self.is_cut_short = true;
    }

    /// Whether a run that was cut short saw none of its victims to the end, though they had begun to leave.
    pub fn missed_its_drain(&self) -> bool {
        self.departures > 0 && self.victims_at_first > 0 && self.victims.len() == self.victims_at_first
    }

    pub fn departures(&self) -> usize {
        self.departures
    }

    pub fn most_running(&self) -> u32 {
        self.most_running as u32
    }

    pub fn into_harms(self) -> Vec<Harm> {
        self.harms.found
    }
}

/// A measured time, without the digits that nobody needs.
fn rounded(time: Span) -> Span {
    time.round_to(if time < Span::SECOND * 10 { Span::from_millis(1) } else { Span::SECOND })
}

/// A time that may vary, in words.
fn lengths(time: &Distribution) -> String {
    match (time.as_fixed(), time.longest()) {
        (Some(fixed), _) => fixed.to_string(),
        (_, Some(longest)) => format!("up to {longest}"),
        _ => format!("{} (p99) or more", rounded(time.quantile(0.99))),
    }
}
