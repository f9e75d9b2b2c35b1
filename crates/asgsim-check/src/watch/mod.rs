//! Reads harm from a run's events. For a stall or a short warmup, a time that the run shows is compared with the
//! policy's settings. Every other harm is something that the engine did.

mod capacity;
mod drain_progress;
mod hooks;
mod losses;
mod outages;
mod pool;
mod protection;
mod replicas;
mod rollouts;
mod stack;
mod tasks;

use asgsim_engine::event::{Cause, DrainPhase, Drainer, Fleet, Holds, Machine, RunPhase, Subject};
use asgsim_engine::{Engine, Event, EventKind};
use asgsim_scenario::*;

use self::capacity::Capacity;
use self::drain_progress::DrainProgress;
use self::hooks::Wait;
use self::losses::Release;
use self::outages::Outages;
use self::pool::Pool;
use self::protection::Protection;
use self::rollouts::Rollouts;
use self::stack::StackUpdates;
use crate::hazard::{Harm, Hazard};
use crate::original::Original;
use crate::probe::Probe;
use crate::startup::Start;
use crate::way::Way;

/// A drain probe takes a dozen instances at most, so one in which this many have left is going round in a loop.
const LOOPING: usize = 24;

/// A probe that replaces one node after another stops after so many.
const NODES_ROLLED: u32 = 8;

/// The first time that a run showed some harm.
pub struct Evidence {
    pub harm: Harm,
    pub at: Time,
    /// What happened, in whole sentences.
    pub account: String,
}

#[derive(Default)]
struct Harms {
    now: Time,
    found: Vec<Evidence>,
}

impl Harms {
    fn add(&mut self, hazard: Hazard, account: impl FnOnce() -> String) {
        self.add_harm(Harm { hazard, workload: None }, account);
    }

    fn add_harm(&mut self, harm: Harm, account: impl FnOnce() -> String) {
        if self.found.iter().all(|evidence| evidence.harm != harm) {
            self.found.push(Evidence { harm, at: self.now, account: account() });
        }
    }
}

/// What has happened to one instance, since it was launched or last left the warm pool.
#[derive(Default)]
struct History {
    /// When and why it last began to leave.
    departure: Option<(Time, Option<Cause>)>,
    waits: Vec<Wait>,
    /// What let its machine go, once that is down.
    release: Option<Release>,
    is_warm_start: bool,
    recommended_at: Option<Time>,
    /// How long before its Spot notice that recommendation came.
    warning: Option<Span>,
    is_under_notice: bool,
    is_reclaimed: bool,
    has_crashed: bool,
    /// What has held up the drain of its node, if one has begun.
    drain: Option<Holds>,
    has_lost_replica: bool,
}

pub struct Watch<'a> {
    given: &'a Scenario,
    probe: &'a Probe,
    own_end: Time,
    fleet: Fleet<History>,
    capacity: Capacity,
    rollouts: Rollouts,
    stack: StackUpdates,
    pool: Pool,
    outages: Outages,
    /// Only where ECS manages protection.
    protection: Option<Protection>,
    drains: DrainProgress,
    harms: Harms,
    /// The instances that a drain is aimed at, until nothing that arrives could change what becomes of them.
    victims: Vec<InstanceId>,
    victims_at_first: usize,
    departures: usize,
    machines_down: u32,
    has_refusal: bool,
    stopped_at: Option<Time>,
    is_cut_short: bool,
    /// Whether it stopped with a drain that began within the scenario's duration, and could still have got somewhere.
    has_open_drains: bool,
}

impl<'a> Watch<'a> {
    pub fn new(original: &'a Original, probe: &'a Probe, victims: Vec<InstanceId>) -> Self {
        Self {
            given: &original.scenario,
            probe,
            own_end: Time::ZERO + original.duration,
            fleet: Fleet::default(),
            capacity: Capacity::default(),
            rollouts: Rollouts::new(&original.scenario),
            stack: StackUpdates::default(),
            pool: Pool::new(&original.scenario),
            outages: Outages::default(),
            protection: protection::is_managed(&original.scenario).then(Protection::default),
            drains: DrainProgress::new(&original.scenario),
            harms: Harms::default(),
            victims_at_first: victims.len(),
            victims,
            departures: 0,
            machines_down: 0,
            has_refusal: false,
            stopped_at: None,
            is_cut_short: false,
            has_open_drains: false,
        }
    }

    pub fn observe(&mut self, Event { t, kind }: &Event, engine: &Engine) {
        // No node joins once a run has stopped, so the drains of a roll that is stopped midway would fail for that alone.
        if self.stopped_at.is_some() && self.probe.way.rolls_nodes() {
            return;
        }
        self.harms.now = *t;
        if self.probe.way == Way::Own {
            self.outages.observe(kind, *t);
        }
        if self.given.ecs.is_some() {
            self.drains.observe(kind, *t);
        }
        if let Some(protection) = &mut self.protection {
            protection.observe(kind, &self.probe.way, self.given, engine, &mut self.harms);
        }
        if self.probe.way.is_own() {
            self.pool.observe(kind, engine, *t);
        }
        self.rollouts.observe(kind, &self.probe.way, self.given, engine, &mut self.harms);
        self.stack.observe(kind, self.rollouts.latest.as_ref(), &self.probe.way, self.given, engine, &mut self.harms);
        self.capacity.observe(kind, self.given, self.probe, &self.rollouts, engine, &mut self.harms);
        replicas::observe_cluster(kind, self.given, &mut self.harms);
        match kind {
            EventKind::Run { phase: RunPhase::Stopped } => {
                self.stopped_at = Some(*t);
                self.has_open_drains = !self.drains.has_settled(self.own_end, *t);
                self.drains.stop(*t);
                if !self.is_cut_short {
                    self.capacity.conclude(self.given, self.probe, engine.group(), self.departures, &mut self.harms);
                    if !self.is_rolling_out() {
                        self.pool.conclude(engine, &mut self.harms);
                    } else if self.probe.way == Way::Extended {
                        self.rollouts.conclude(engine, &mut self.harms);
                    }
                    self.outages.conclude(self.given.words(), &mut self.harms);
                    self.protection.iter().for_each(|it| it.conclude(&self.probe.way, engine, &mut self.harms));
                }
            }
            EventKind::Refused { .. } => self.has_refusal = true,
            EventKind::Machine { to: Machine::Terminated, .. } => self.machines_down += 1,
            EventKind::Work(work) if self.probe.way.is_own() && !self.is_cut_short => {
                self.capacity.judge_load(work, &mut self.harms)
            }
            _ => {}
        }
        let takes_jobs = self.probe.workload.is_some_and(|index| self.given.workloads[index].kind == WorkKind::Jobs);
        let Some(Subject { before, after, data: history, .. }) = self.fleet.apply(kind) else {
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
        match kind {
            EventKind::State(change) if change.is_warm_start() => {
                *history = History { is_warm_start: true, ..History::default() };
            }
            EventKind::Machine { to, .. } => {
                let is_for_pool = after.state.is_returning() || after.state.is_pooled();
                history.has_crashed = *to == Machine::Stopped
                    && (!is_for_pool || before.is_some_and(|it| it.machine == Machine::Running));
            }
            _ => {}
        }
        hooks::observe(kind, history, after, self.given, engine, &mut self.harms);
        losses::observe(kind, history, after, self.given, engine, &mut self.harms);
        replicas::observe(kind, history, &self.probe.way, self.given, engine, &self.drains, &mut self.harms);
        // Only jobs can still reach an instance that is leaving, and the engine follows it after arrivals have stopped.
        let is_settled = match after.state {
            _ if after.machine != Machine::Running => before.is_some_and(|it| it.machine == Machine::Running),
            // A node's drain may need a new node, and none joins once the run has stopped.
            _ if matches!(self.probe.way, Way::Node(_)) => {
                let is_by_call = |by| matches!(by, Drainer::Kubectl | Drainer::EcsCall);
                matches!(kind, EventKind::Drain(it) if is_by_call(it.by) && it.phase != DrainPhase::Started)
            }
            state if state.is_leaving() => !takes_jobs,
            state => was_leaving || matches!(state, State::Standby | State::Detached),
        };
        if is_settled {
            self.victims.retain(|victim| Some(victim) != kind.instance());
        }
    }

    /// Whether the rest of the run's duration has nothing to show.
    pub fn has_seen_enough(&self, engine: &Engine, scenario: &Scenario) -> bool {
        // With no timer left but the end, nothing more will happen, unless a job's end lifts a protection.
        let awaits_worker = self.probe.workload.is_some()
            && self.probe.way != Way::Rebalancing
            && (self.protection.is_some() || scenario.workloads.iter().any(|it| it.worker.protects_while_busy));
        let is_quiet = engine.next_timer().map(Time::elapsed) == scenario.duration && !awaits_worker;
        match self.probe.way {
            Way::Own => false,
            Way::Extended => {
                !self.is_rolling_out()
                    && (is_quiet || engine.now() >= self.own_end)
                    && self.drains.has_settled(self.own_end, engine.now())
            }
            Way::FromZero => engine.group().desired_capacity > 0,
            Way::Steady(_) => self.capacity.is_flapping(),
            Way::ScaleOutInUpdate(..) | Way::UpdateAtSize(..) => {
                is_quiet || self.rollouts.latest.is_some() && !self.is_rolling_out()
            }
            Way::Node(_) if self.probe.way.rolls_nodes() => is_quiet || self.has_rolled_enough(),
            Way::Node(_) => is_quiet || self.victims.is_empty() || self.drains.is_stuck(engine.now()),
            _ => is_quiet || self.departures >= LOOPING || self.victims_at_first > 0 && self.victims.is_empty(),
        }
    }

    fn is_rolling_out(&self) -> bool {
        self.rollouts.under_way().is_some()
    }

    fn has_rolled_enough(&self) -> bool {
        self.machines_down >= NODES_ROLLED.min(self.given.group.desired_capacity)
    }

    /// The run is about to be stopped early, so nothing follows from what has not happened yet.
    pub fn note_cut_short(&mut self) {
        self.is_cut_short = true;
    }

    /// Whether a run that was cut short ended before what it was for. A drain needs to see one of its victims through.
    pub fn missed_its_point(&self) -> bool {
        match self.probe.way {
            Way::Own => false,
            Way::Extended => {
                let is_missed =
                    |action: &Action| (self.stopped_at.unwrap_or(self.harms.now)..self.own_end).contains(&action.at);
                self.is_rolling_out() || self.has_open_drains || self.given.actions.iter().any(is_missed)
            }
            Way::FromZero | Way::Steady(_) | Way::ScaleOutInUpdate(..) | Way::UpdateAtSize(..) => true,
            // It is the second node that meets the replacements of the first.
            _ if self.probe.way.rolls_nodes() => self.machines_down < 2,
            _ if self.harms.found.iter().any(|evidence| evidence.harm.workload.is_some()) => false,
            _ => self.departures > 0 && self.victims_at_first > 0 && self.victims.len() == self.victims_at_first,
        }
    }

    pub fn has_refusal(&self) -> bool {
        self.has_refusal
    }

    pub fn departures(&self) -> usize {
        self.departures
    }

    pub fn into_evidence(mut self) -> Vec<Evidence> {
        // A drain that never moves also holds up whatever waits for it, which is no hazard of its own.
        if self.harms.found.iter().any(|it| matches!(it.harm.hazard, Hazard::CannotDrain(_) | Hazard::NoRoom)) {
            self.harms.found.retain(|it| {
                !matches!(
                    it.harm.hazard,
                    Hazard::StallsScaling(_) | Hazard::RolloutFails | Hazard::SlowDeletion | Hazard::DrainsOverlap
                )
            });
        }
        self.harms.found
    }
}

/// A measured time, without the digits that nobody needs.
fn rounded(time: Span) -> Span {
    time.round_to(if time < Span::SECOND * 10 { Span::from_millis(1) } else { Span::SECOND })
}

fn describe_startup(given: &Scenario, start: &Start) -> String {
    start.describe(given, &lengths(start.length(given)))
}

/// A time that may vary, in words.
fn lengths(time: &Distribution) -> String {
    match (time.as_fixed(), time.longest()) {
        (Some(fixed), _) => fixed.to_string(),
        (_, Some(longest)) => format!("up to {longest}"),
        _ => format!("{} (p99) or more", rounded(time.quantile(0.99))),
    }
}
