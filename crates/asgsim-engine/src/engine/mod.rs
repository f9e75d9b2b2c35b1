//! The loop. It knows no rule of any provider. After each step, the group and scaling look at the result.

mod inspect;
mod routing;

use std::sync::Arc;

use asgsim_kernel::{Seed, Time};
use asgsim_scenario::{Action, Command, Footprint, InstanceId, Scenario, State};

use crate::actors::{self, Actors};
use crate::calls::Calls;
use crate::cx::Cx;
use crate::event::{Event, EventKind, RunPhase};
use crate::group::{self, ControlLoop};
use crate::instances::{Fleet, Instance, Instances, Lifecycle, Risk};
use crate::keys::Key;
use crate::limits::{self, Limits};
use crate::notice::HeldWork;
use crate::orchestrator::{self, Orchestrator};
use crate::order::{Caller, Order};
use crate::scaling::{self, Scaling};
use crate::settings::Settings;
use crate::timer::{InstanceTimer, Timer};
use crate::work::Work;
use crate::{Refusal, Reply, RunError, Sample};

/// One auto scaling group on a virtual clock.
///
/// A driver calls [`step`](Self::step) to let time pass, [`apply`](Self::apply) to give a command, and
/// [`events`](Self::events) to hear what came of either. A clone is a fork of the run: given the same commands, it goes
/// on exactly as the original does.
#[derive(Clone)]
pub struct Engine {
    cx: Cx,
    settings: Settings,
    instances: Instances,
    group: ControlLoop,
    scaling: Scaling,
    work: Work,
    actors: Actors,
    orchestrator: Option<Orchestrator>,
    /// Whether one of its acts is being carried out.
    is_acting_for_orchestrator: bool,
    calls: Calls,
    limits: Limits,
    actions: Arc<[Action]>,
    steps: u64,
    refused_calls: u64,
    /// What the last `serving` event said.
    announced_serving: Option<u64>,
}

/// Takes events in the middle of a step, so that those of a large fleet do not pile up. A command, or a custom
/// policy's reply, has no listener: its caller takes all its events afterwards.
type Listener<'a> = &'a mut dyn FnMut(&mut Engine);

/// Driving a run.
impl Engine {
    /// A group at t=0, with its starting fleet waiting in [`events`](Self::events). Without a `duration` it runs until
    /// [`stop`](Self::stop) is called.
    pub fn new(scenario: &Scenario, seed: u64) -> Self {
        Self::start(scenario, seed, Footprint::LIMIT, &mut |_| {})
    }

    /// Whether the run so far has made a random draw that another seed could change. Hook tokens do not count.
    pub fn depends_on_seed(&self) -> bool {
        self.cx.dice().had_choice() || self.group.has_broken_tie() || self.work.depends_on_seed()
    }

    /// Takes the events since the last call, oldest first.
    pub fn events(&mut self) -> impl Iterator<Item = Event> + '_ {
        self.cx.take_events()
    }

    /// Does the next thing that is due by `until` and returns true or, if there is none, moves the clock there and
    /// returns false. The clock never moves to [`Time::NEVER`].
    pub fn step(&mut self, until: Time) -> Result<bool, RunError> {
        self.step_with_listener(until, &mut |_| {})
    }

    /// Like [`step`](Self::step), but stops short of a hook's timeout or a Spot machine's end that is due exactly at
    /// `until`, since a call made at that instant comes first.
    pub fn step_short_of_timeouts(&mut self, until: Time) -> Result<bool, RunError> {
        let is_next = self.cx.next_timer().is_some_and(|(at, timer)| at == until && timer.yields_to_calls());
        if is_next && !self.has_question() { self.step_to(None, until, &mut |_| {}) } else { self.step(until) }
    }

    /// Carries out a command now. One that the provider would refuse changes nothing.
    pub fn apply(&mut self, command: &Command) -> Result<(), Refusal> {
        while self.reply_by_model() {}
        self.group.ask_again_soon(&mut self.cx);
        let _stamp = self.stamp_logs();
        let outcome = self.call(command, &Caller::User);
        self.refused_calls += u64::from(outcome.is_err());
        self.finish_step();
        outcome
    }

    /// Has an instance ask for no more jobs, as it does when a modelled handler starts on it. A driver calls this for a
    /// real handler. It does nothing unless the instance is leaving, or has had a Spot interruption notice.
    pub fn stop_polling(&mut self, id: &InstanceId) {
        let is_warned = |it: &Instance| it.state().is_leaving() || it.status.risk == Risk::InterruptionNotice;
        if let Some(key) = self.fleet().find(id).filter(|key| is_warned(&self.fleet()[*key])) {
            self.work.stop_polling(self.now(), key);
            self.finish_step();
        }
    }

    /// Answers the open [`question`](Self::question), if there is one.
    pub fn reply(&mut self, reply: &Reply) {
        let _stamp = self.stamp_logs();
        if let Some(orders) = self.with_group(|group, cx, view| group.reply(cx, view, reply)) {
            self.resume_reaction(orders);
        }
    }

    /// Ends the run's duration now: actions and scaling stop, and only instances that are leaving are followed.
    pub fn stop(&mut self) {
        if self.phase() != RunPhase::Started {
            return;
        }
        self.group.stop();
        self.cx.enter(RunPhase::Stopped);
        let fleet = self.instances.fleet();
        let is_departing = |key| fleet.get(key).is_some_and(|instance| instance.status.is_departing());
        self.cx.retain_timers(|timer| timer.outlasts_duration(is_departing));
        self.work.stop(self.cx.now(), |key| fleet.get(key).is_some_and(Instance::is_about_to_lose_work));
        self.announce_losses();
        self.with_orchestrator(Orchestrator::stop);
        self.finish_step();
    }
}

/// Starting a run, and what the crate's own drivers need.
impl Engine {
    /// As [`new`](Self::new), but `listen` may take the events after each instance.
    pub(crate) fn start(scenario: &Scenario, seed: u64, memory: Footprint, listen: Listener<'_>) -> Self {
        let mut engine = Self::with_starting_fleet(scenario, seed, memory);
        engine.settings.announce_start(&mut engine.cx);
        for key in engine.fleet().keys_where(|_| true) {
            engine.with_instance(key, |instance| instance.announce_start());
            listen(&mut engine);
        }
        engine.start_cluster();
        engine.cx.enter(RunPhase::Started);
        engine.start_work();
        for key in engine.fleet().keys_where(|instance| instance.state() != State::InService) {
            engine.with_instance(key, |instance| instance.resume());
        }
        for (index, action) in scenario.actions.iter().enumerate() {
            engine.cx.set_timer(action.at, Timer::Action(index));
        }
        engine.scaling.start(&mut engine.cx);
        if let Some(duration) = scenario.duration {
            engine.cx.set_timer_after(duration, Timer::Stop);
        }
        engine.finish_step();
        engine
    }

    /// As [`step`](Self::step), but `listen` may take the events after each of the group's orders.
    pub(crate) fn step_with_listener(&mut self, until: Time, listen: Listener<'_>) -> Result<bool, RunError> {
        if self.reply_by_model() {
            return Ok(true);
        }
        self.step_to(self.next_timer().filter(|at| *at <= until), until, listen)
    }

    /// The starting fleet in place, with nothing announced and no timer set.
    pub(crate) fn with_starting_fleet(scenario: &Scenario, seed: u64, memory: Footprint) -> Self {
        let (seed, settings) = (Seed::new(seed), Settings::new(scenario));
        let cx = Cx::new(seed);
        let mut engine = Self {
            instances: Instances::new(&settings),
            settings,
            group: ControlLoop::new(seed),
            scaling: Scaling::new(&cx, scenario),
            work: Work::new(scenario, seed),
            actors: Actors::new(scenario),
            orchestrator: Orchestrator::new(scenario),
            is_acting_for_orchestrator: false,
            calls: Calls::default(),
            limits: Limits::new(memory, scenario),
            actions: scenario.actions.as_slice().into(),
            steps: 0,
            refused_calls: 0,
            announced_serving: None,
            cx,
        };
        for listed in &scenario.instances {
            engine.instances.add_listed(&mut engine.cx, &engine.settings, listed);
        }
        if scenario.instances.is_empty() {
            while let Some(newcomer) = engine.group.next_generated(engine.group_view()) {
                engine.instances.add_generated(&engine.cx, &engine.settings, newcomer);
            }
            engine.instances.age_generated();
        }
        if !scenario.instances.iter().any(|listed| listed.state.is_pooled()) {
            while let Some(newcomer) = group::next_generated_for_pool(engine.group_view()) {
                engine.instances.add_to_starting_pool(&engine.cx, &engine.settings, newcomer);
            }
        }
        engine.with_group(|group, _, view| group.start(view));
        engine
    }

    /// Puts the starting replicas on the starting fleet.
    pub(crate) fn start_cluster(&mut self) {
        self.with_orchestrator(Orchestrator::start);
    }

    /// Registers the starting fleet, and puts work on it.
    pub(crate) fn start_work(&mut self) {
        for key in self.fleet().keys_where(Instance::is_running) {
            self.with_instance(key, |instance| instance.start_serving());
        }
        self.work.fill();
        self.with_actors(Actors::start);
        self.with_orchestrator(Orchestrator::finish_start);
    }

    pub(crate) fn group_view(&self) -> group::View<'_> {
        group_view(&self.cx, &self.settings, self.fleet(), &self.scaling)
    }

    pub(crate) fn work(&self) -> &Work {
        &self.work
    }

    /// Moves the clock on to a sample's time. Nothing may be due before then.
    pub(crate) fn emit_sample(&mut self, at: Time, sample: Sample) {
        self.cx.advance_to(at);
        self.cx.emit(EventKind::Sample(Box::new(sample)));
    }
}

/// The loop.
impl Engine {
    /// Does the work that comes first, or else fires the timer that is `due`. With neither, the clock moves to `until`.
    fn step_to(&mut self, due: Option<Time>, until: Time, listen: Listener<'_>) -> Result<bool, RunError> {
        // At one instant, work comes before every timer.
        let work_paused_at =
            (self.phase() != RunPhase::Finished).then(|| self.work.advance(due.unwrap_or(until))).flatten();
        let Some(at) = work_paused_at.or(due) else {
            if until != Time::NEVER {
                self.cx.advance_to(self.now().max(until));
            }
            return Ok(false);
        };
        self.cx.advance_to(at);
        self.with_limits(Limits::check_step)?;
        self.steps += 1;
        let _stamp = self.stamp_logs();
        if work_paused_at.is_none() {
            let (_, timer) = self.cx.pop_timer().expect("a timer is due");
            self.fire(timer, listen);
        }
        self.finish_step();
        Ok(true)
    }

    /// Lets each part look at what the step has left.
    fn finish_step(&mut self) {
        for key in self.work.take_idle_changes() {
            if self.fleet().get(key).is_some() {
                let held = self.work.held_by(key);
                self.with_instance(key, |instance| instance.hear_of_work(held));
                self.with_actors(|actors, cx, view| actors.hear_of_work(cx, view, key));
                self.with_orchestrator(|it, cx, view| it.hear_of_work(cx, view, key));
            }
        }
        if self.orchestrator.is_some() && !self.has_question() {
            self.review_orchestrator();
        }
        match self.phase() {
            // Nothing may change between a question and its answer.
            RunPhase::Started if self.has_question() => {}
            RunPhase::Started => {
                while self.group.rollout().is_under_way() && self.review_rollout() {}
                if self.scaling.is_blocking() {
                    let unblocked = self.with_scaling(|scaling, cx, view, _| scaling.release_blocked(cx, view));
                    self.carry_out_all(unblocked);
                }
                self.with_group(ControlLoop::review);
                self.with_scaling(Scaling::review);
            }
            RunPhase::Stopped if self.next_timer().is_none() => {
                if let Some(summary) = self.work.summary() {
                    self.cx.emit(EventKind::Work(Box::new(summary)));
                }
                tracing::info!(steps = self.steps, "the run is over");
                self.cx.enter(RunPhase::Finished);
            }
            RunPhase::Stopped | RunPhase::Finished => {}
        }
        self.announce_serving();
    }

    fn review_orchestrator(&mut self) {
        while self.with_orchestrator(Orchestrator::review) {}
        let view = orchestrator::View { settings: &self.settings, fleet: self.instances.fleet(), work: &self.work };
        // An instance that was leaving at the end keeps its Spot notice, even if it is then retained with its replicas.
        let is_notice = |timer: &Timer| matches!(timer, Timer::Instance(_, InstanceTimer::SpotNoticeDue));
        let is_done = |it: &mut Orchestrator| !it.has_anything_to_follow(view) && !self.cx.has_timer(is_notice);
        if self.cx.phase() == RunPhase::Stopped && self.orchestrator.take_if(is_done).is_some() {
            self.cx.retain_timers(|timer| !matches!(timer, Timer::Orchestrator(_)));
        }
    }

    fn announce_serving(&mut self) {
        let to = self.fleet().serving();
        if self.announced_serving.replace(to) != Some(to) && self.phase() == RunPhase::Started {
            self.cx.emit(EventKind::Serving { to });
        }
    }

    /// Says whether the rollout gave any orders.
    fn review_rollout(&mut self) -> bool {
        let view = group_view(&self.cx, &self.settings, self.instances.fleet(), &self.scaling);
        let orders = self.group.review_rollout(&mut self.cx, view, &|alarm| self.scaling.is_in_alarm(alarm));
        let has_orders = !orders.is_empty();
        self.carry_out_all(orders);
        has_orders
    }

    /// Carries out the group's moves until it has no more, or has a question.
    fn react(&mut self, listen: Listener<'_>) {
        while let Some(orders) = self.with_group(ControlLoop::react) {
            for order in orders {
                self.carry_out(order);
                listen(self);
            }
            // One reaction can launch a whole fleet, so it stops at the limit. The next step reports the error.
            if self.with_limits(Limits::check_memory).is_err() {
                return self.group.end_reaction();
            }
        }
    }

    /// Lets the scenario's model answer the open question, if there is one. Says whether there was.
    fn reply_by_model(&mut self) -> bool {
        if !self.has_question() {
            return false;
        }
        let (_stamp, quiet_until) = (self.stamp_logs(), self.next_deadline());
        let view = group_view(&self.cx, &self.settings, self.instances.fleet(), &self.scaling);
        let orders = self.group.reply_by_model(&mut self.cx, view, &self.work, quiet_until);
        self.resume_reaction(orders);
        true
    }

    fn resume_reaction(&mut self, orders: Vec<Order>) {
        self.carry_out_all(orders);
        self.react(&mut |_| {});
        self.finish_step();
    }

    /// Stamps whatever is logged, until the result is dropped, with the virtual time.
    fn stamp_logs(&self) -> tracing::span::EnteredSpan {
        tracing::error_span!("at", t = %self.now()).entered()
    }
}

/// Each of these lends one part the context, and the view that it may read.
impl Engine {
    fn fleet(&self) -> &Fleet {
        self.instances.fleet()
    }

    fn with_instance(&mut self, key: Key, change: impl FnOnce(Lifecycle<'_>)) {
        change(self.instances.lifecycle(&mut self.cx, &self.settings, key));
        self.deliver_notices();
    }

    fn with_group<T>(&mut self, ask: impl FnOnce(&mut ControlLoop, &mut Cx, group::View<'_>) -> T) -> T {
        let view = group_view(&self.cx, &self.settings, self.instances.fleet(), &self.scaling);
        ask(&mut self.group, &mut self.cx, view)
    }

    fn with_scaling<T>(&mut self, ask: impl FnOnce(&mut Scaling, &mut Cx, scaling::View<'_>, &mut Work) -> T) -> T {
        let group = self.group.activity(self.group_view());
        let view = scaling::View { settings: &self.settings, totals: self.instances.fleet().totals(), group };
        ask(&mut self.scaling, &mut self.cx, view, &mut self.work)
    }

    fn with_actors<T>(&mut self, ask: impl FnOnce(&mut Actors, &mut Cx, actors::View<'_>) -> T) -> T {
        let view = actors::View { settings: &self.settings, fleet: self.instances.fleet(), work: &self.work };
        ask(&mut self.actors, &mut self.cx, view)
    }

    /// Does nothing if there is no cluster. Says whether any acts came of it, which have then been carried out.
    fn with_orchestrator(&mut self, tell: impl FnOnce(&mut Orchestrator, &mut Cx, orchestrator::View<'_>)) -> bool {
        let Some(orchestrator) = &mut self.orchestrator else { return false };
        tell(
            orchestrator,
            &mut self.cx,
            orchestrator::View { settings: &self.settings, fleet: self.instances.fleet(), work: &self.work },
        );
        self.carry_out_orchestrator_acts()
    }

    fn with_limits<T>(&mut self, ask: impl FnOnce(&mut Limits, limits::View<'_>) -> T) -> T {
        let view = limits::View {
            now: self.now(),
            work_footprint: self.work.footprint(),
            settings: &self.settings,
            instances: self.instances.fleet().totals().instances,
            faults: self.actors.faults_per_instance(),
            replicas: self.orchestrator.as_ref().map_or(0, |it| it.cluster().replica_count()),
            work: &self.work,
        };
        ask(&mut self.limits, view)
    }
}

fn group_view<'a>(cx: &Cx, settings: &'a Settings, fleet: &'a Fleet, scaling: &Scaling) -> group::View<'a> {
    group::View {
        now: cx.now(),
        settings,
        fleet,
        is_blocked_by_scaling: scaling.blocks_group(),
        policy_warmup: scaling.policy_warmup(),
    }
}
