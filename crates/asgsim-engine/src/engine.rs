//! The engine's state, and the loop that takes it from one timer to the next.

use std::sync::Arc;

use asgsim_kernel::{Seed, Span, Time, TimerId, Timers};
use asgsim_scenario::{Action, Command, Footprint, Group, LoadBalancer, Provider, Scenario, State, Timing, Worker};

use crate::calls::Refusal;
use crate::dialect::{self, Dialect};
use crate::event::{Event, EventKind, RunPhase};
use crate::fleet::{Fleet, Key, ZoneKey};
use crate::group::{Control, Versions};
use crate::lifecycle::{Faults, Hooks, combined_worker};
use crate::limits::{Pace, RunError};
use crate::memory::Room;
use crate::scaling::Scaling;
use crate::spec::Specs;
use crate::status::Risk;
use crate::timer::{InstanceTimer, Timer};
use crate::work::Work;

/// One auto scaling group on a virtual clock.
///
/// A driver calls [`step`](Self::step) to let time pass, [`apply`](Self::apply) to give a command, and
/// [`events`](Self::events) to hear what came of either.
pub struct Engine {
    pub(crate) now: Time,
    pub(crate) seed: Seed,
    pub(crate) provider: Provider,
    pub(crate) dialect: &'static dyn Dialect,
    pub(crate) timing: Timing,
    pub(crate) group: Group,
    /// The group's `availability_zones`.
    pub(crate) zones: Vec<ZoneKey>,
    pub(crate) fleet: Fleet,
    pub(crate) specs: Specs,
    pub(crate) versions: Versions,
    pub(crate) hooks: Hooks,
    pub(crate) balancer: Option<LoadBalancer>,
    pub(crate) work: Work,
    pub(crate) worker: Worker,
    pub(crate) faults: Faults,
    pub(crate) control: Control,
    pub(crate) scaling: Scaling,
    pub(crate) timers: Timers<Timer>,
    pub(crate) actions: Arc<[Action]>,
    pub(crate) pace: Pace,
    pub(crate) room: Room,
    phase: RunPhase,
    outbox: Vec<Event>,
    steps: u64,
}

impl Engine {
    /// A group at t=0, with its starting fleet waiting in [`events`](Self::events). Without a `duration` it runs until
    /// [`stop`](Self::stop) is called.
    pub fn new(scenario: &Scenario, seed: u64) -> Self {
        Self::telling(scenario, seed, &mut |_| {})
    }

    /// As [`new`](Self::new), but `listen` may take the events after each instance, so that a large fleet's never pile up.
    pub(crate) fn telling(scenario: &Scenario, seed: u64, listen: &mut dyn FnMut(&mut Self)) -> Self {
        let mut engine = Self::at_rest(scenario, seed);
        engine.announce_start(listen);
        engine.emit(EventKind::Run { phase: RunPhase::Started });
        engine.resume_starting_fleet();
        for (index, action) in scenario.actions.iter().enumerate() {
            engine.set_timer(action.at, Timer::Action(index));
        }
        engine.plan_schedule();
        if let Some(duration) = scenario.duration {
            engine.set_timer(Time::ZERO + duration, Timer::Stop);
        }
        engine.take_stock();
        engine
    }

    /// The starting fleet in place, with nothing announced and no timer set.
    pub(crate) fn at_rest(scenario: &Scenario, seed: u64) -> Self {
        let mut fleet = Fleet::new(scenario.provider);
        let mut engine = Self {
            now: Time::ZERO,
            seed: Seed::new(seed),
            provider: scenario.provider,
            dialect: dialect::of(scenario.provider),
            timing: scenario.timing.clone(),
            group: scenario.group.clone(),
            zones: scenario.group.availability_zones.iter().map(|zone| fleet.zone_key(zone)).collect(),
            fleet,
            specs: Specs::default(),
            versions: Versions::new(scenario),
            hooks: Hooks::new(&scenario.lifecycle_hooks),
            balancer: scenario.load_balancer.clone(),
            work: Work::new(scenario, Seed::new(seed)),
            worker: combined_worker(&scenario.workloads),
            faults: Faults::new(&scenario.faults),
            control: Control::default(),
            scaling: Scaling::new(scenario, Seed::new(seed)),
            timers: Timers::new(),
            phase: RunPhase::Started,
            actions: scenario.actions.as_slice().into(),
            outbox: Vec::new(),
            pace: Pace::default(),
            room: Room::new(Footprint::LIMIT),
            steps: 0,
        };
        engine.place_starting_fleet(&scenario.instances);
        engine
    }

    /// The virtual time.
    pub fn now(&self) -> Time {
        self.now
    }

    /// How far the run has come.
    pub fn phase(&self) -> RunPhase {
        self.phase
    }

    /// How many steps have been taken: the engine's effort, in a unit that no machine's speed affects.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// When something is next due, if anything is.
    pub fn next_deadline(&self) -> Option<Time> {
        Some(self.timers.next_at().unwrap_or(Time::NEVER).min(self.work.next_at()))
            .filter(|at| *at != Time::NEVER && self.phase != RunPhase::Finished)
    }

    /// When something other than a piece of work is next due, if anything is.
    pub fn next_timer(&self) -> Option<Time> {
        self.timers.next_at()
    }

    /// Like [`step`](Self::step), but stops short of a hook's timeout or a Spot machine's end that is due exactly at
    /// `until`, since a call made at that instant comes first.
    pub fn step_short_of_timeouts(&mut self, until: Time) -> Result<bool, RunError> {
        use InstanceTimer::{Reclaimed, WaitExpired};
        let is_next =
            matches!(self.timers.peek(), Some((at, Timer::Instance(_, WaitExpired(_) | Reclaimed))) if at == until);
        if is_next && !self.has_question() { self.step_to(None, until) } else { self.step(until) }
    }

    /// Takes the events since the last call, oldest first.
    pub fn events(&mut self) -> impl Iterator<Item = Event> + '_ {
        self.outbox.drain(..)
    }

    /// Does the next thing that is due by `until` and returns true or, if there is none, moves the clock there and
    /// returns false. The clock never moves to [`Time::NEVER`].
    pub fn step(&mut self, until: Time) -> Result<bool, RunError> {
        if self.reply_by_model() {
            return Ok(true);
        }
        self.step_to(self.timers.next_at().filter(|at| *at <= until), until)
    }

    /// Does the work that comes first or else fires the timer that is `due`.
    fn step_to(&mut self, due: Option<Time>, until: Time) -> Result<bool, RunError> {
        // At one instant, work comes before every timer.
        let broke_off = (self.phase != RunPhase::Finished).then(|| self.work.advance(due.unwrap_or(until))).flatten();
        let Some(at) = broke_off.or(due) else {
            if until != Time::NEVER {
                self.now = self.now.max(until);
            }
            return Ok(false);
        };
        self.now = at;
        self.keep_within_limits()?;
        self.steps += 1;
        let _stamp = self.stamp_logs();
        if broke_off.is_none() {
            let (_, timer) = self.timers.pop().expect("a timer is due");
            self.fire(timer);
        }
        self.take_stock();
        Ok(true)
    }

    /// Carries out a command now. One that the provider would refuse changes nothing.
    pub fn apply(&mut self, command: &Command) -> Result<(), Refusal> {
        while self.reply_by_model() {}
        self.resume_questions();
        let _stamp = self.stamp_logs();
        let outcome = self.obey(command);
        self.take_stock();
        outcome
    }

    /// Ends the run's duration now: actions and scaling stop, and only instances that are leaving are followed.
    pub fn stop(&mut self) {
        if self.phase != RunPhase::Started {
            return;
        }
        self.control.consultation = Default::default();
        self.enter(RunPhase::Stopped);
        let fleet = &self.fleet;
        let on_its_way_out = |key| {
            let state = fleet.state(key);
            state.is_leaving() || matches!(state, State::EnteringStandby | State::Detaching)
        };
        self.timers.retain(|timer| match *timer {
            Timer::Instance(_, InstanceTimer::Fault { .. }) => false,
            // A machine that shuts down behind the group's back gets to its end, but the group no longer acts on it.
            Timer::Instance(_, InstanceTimer::Reclaimed | InstanceTimer::GraceOver | InstanceTimer::PoweredOff) => true,
            Timer::Instance(key, _) => fleet.contains(key) && on_its_way_out(key),
            _ => false,
        });
        let doomed = |key| fleet[key].in_shutdown_grace || fleet.status(key).risk == Risk::Noticed;
        self.work.stop(self.now, |key| fleet.contains(key) && (on_its_way_out(key) || doomed(key)));
        self.announce_losses();
        self.take_stock();
    }

    fn fire(&mut self, timer: Timer) {
        match timer {
            Timer::Action(index) => _ = self.obey(&self.actions.clone()[index].command),
            Timer::React => self.react(),
            Timer::Resume => {}
            Timer::Alarms => self.tick_alarms(),
            Timer::Schedule => self.run_schedule(),
            Timer::Outage { index, zone, strikes } => self.strike_zone(index, zone, strikes),
            Timer::Stop => self.stop(),
            Timer::Instance(key, _) if !self.fleet.contains(key) => {}
            // After the end, a handler that is done with a leaving instance may turn to one that is no longer followed.
            Timer::Instance(key, InstanceTimer::Handler(..))
                if self.phase != RunPhase::Started && !self.fleet.state(key).is_leaving() => {}
            Timer::Instance(key, timer) => self.fire_for(key, timer),
        }
    }

    fn fire_for(&mut self, key: Key, timer: InstanceTimer) {
        match timer {
            InstanceTimer::Booted => self.boot(key),
            InstanceTimer::Rejoined => self.finish_rejoining(key),
            InstanceTimer::AppStarted => self.app_started(key),
            InstanceTimer::AppRecovered => self.set_app_failing(key, false),
            InstanceTimer::Warm => self.warm(key),
            InstanceTimer::WarmedUp => self.fleet.update(key, |status| status.warming = None),
            InstanceTimer::Measured => self.review_measured(key),
            InstanceTimer::Probe => self.probe(key),
            InstanceTimer::Deregistered => self.finish_deregistration(key),
            InstanceTimer::GraceOver => self.end_grace(key),
            InstanceTimer::Reclaimed => self.reclaim(key),
            InstanceTimer::Expired => self.review_lifetime(key),
            InstanceTimer::WorkerProtects(protected) => self.worker_protects(key, protected),
            InstanceTimer::WorkerQuits => self.worker_quits(key),
            InstanceTimer::Fault { index, strikes } => self.strike(key, index, strikes),
            InstanceTimer::Detected => self.notice_symptom(key),
            InstanceTimer::Recovered => self.recover(key),
            InstanceTimer::PoweredOff => self.power_off(key),
            InstanceTimer::WaitExpired(hook) => self.expire_wait(key, hook),
            InstanceTimer::Handler(hook, timer) => self.fire_handler(key, hook, timer),
        }
    }

    /// Looks at what the last step left to do.
    pub(crate) fn take_stock(&mut self) {
        self.attend_to_stirred();
        match self.phase {
            // Nothing may change between a question and its answer.
            RunPhase::Started if self.has_question() => {}
            RunPhase::Started => {
                self.review_refresh();
                self.review_turn();
                self.retry_schedule();
                self.plan_reaction();
                self.review_scaling();
            }
            RunPhase::Stopped if self.timers.next_at().is_none() => {
                if let Some(summary) = self.work.summary() {
                    self.emit(EventKind::Work(Box::new(summary)));
                }
                tracing::info!(steps = self.steps, "the run is over");
                self.enter(RunPhase::Finished);
            }
            RunPhase::Stopped | RunPhase::Finished => {}
        }
    }

    fn enter(&mut self, phase: RunPhase) {
        self.phase = phase;
        self.emit(EventKind::Run { phase });
    }

    /// Stamps whatever is logged, until the result is dropped, with the virtual time.
    pub(crate) fn stamp_logs(&self) -> tracing::span::EnteredSpan {
        tracing::error_span!("at", t = %self.now).entered()
    }

    pub(crate) fn emit(&mut self, kind: EventKind) {
        tracing::trace!("{kind:?}");
        self.outbox.push(Event { t: self.now, kind });
    }

    /// Carries out a command that nobody gave, with `announcement` ahead of its effects. If refused, it leaves no trace.
    pub(crate) fn attempt(&mut self, command: &Command, announcement: EventKind) {
        let place = self.outbox.len();
        if self.dispatch(command).is_ok() {
            self.outbox.insert(place, Event { t: self.now, kind: announcement });
        }
    }

    pub(crate) fn set_timer(&mut self, at: Time, timer: Timer) -> TimerId {
        self.timers.set(at, timer.priority(), timer)
    }

    /// Sets a timer for one instance, `delay` from now.
    pub(crate) fn after(&mut self, delay: Span, key: Key, timer: InstanceTimer) -> TimerId {
        self.set_timer(self.now + delay, Timer::Instance(key, timer))
    }
}
