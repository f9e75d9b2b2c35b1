//! The task that owns the engine, and keeps the engine's time in step with tokio's clock.

mod clock;
mod early_stop;
pub(crate) mod group;
mod idle;
pub(crate) mod notices;
pub(crate) mod route;
mod simulation;

use std::time::Duration;

use asgsim_engine::event::{HookPhase, RunPhase};
use asgsim_engine::{Engine, Event, EventKind, Observer, Outcome, Recorder, RunError, Sampler};
use asgsim_kernel::{Span, Time};
use asgsim_scenario::{RunsOn, Scenario, limits};
use tokio::sync::{broadcast, mpsc, watch};
use tokio::task::yield_now;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use clock::Clock;
pub(crate) use clock::Pace;
pub use clock::Speed;
use early_stop::EarlyStop;
use group::Request;
pub use group::{CallError, Events, Group, Lagged};
use notices::NoticeQueue;
pub use notices::{Notice, Notices};
pub use route::Location;
pub use simulation::Simulation;

const EVENTS_KEPT: usize = 16_384;
/// Arrivals and completions of work wake the driver at most this often. Their events still have their exact times.
const MIN_WORK_INTERVAL: Span = Span::SECOND;
/// A step may be a whole batch of work, so other tasks get a turn after a few.
const STEPS_PER_YIELD: u32 = 16;
/// If the engine needs longer than this to catch up, the clock is set back, so that calls are still answered.
const MAX_LAG: Duration = Duration::from_millis(200);

/// Runs one scenario's engine by tokio's clock.
pub struct Driver {
    engine: Engine,
    recorder: Recorder,
    duration: Span,
    speed: Speed,
    runs_on: RunsOn,
    /// Set if a program is hosted. The driver then answers after the run's end too, until it is stopped.
    pace: Option<watch::Receiver<Pace>>,
    on_step: Box<StepListener>,
    /// When `on_step` has asked to be called again.
    listener_due: Option<Time>,
    early_stop: EarlyStop,
    notices: NoticeQueue,
    group: Group,
    requests: mpsc::UnboundedReceiver<Request>,
    events: broadcast::Sender<Event>,
    stop: CancellationToken,
}

/// How far to take the engine.
#[derive(Clone, Copy, PartialEq)]
enum Goal {
    /// Up to the clock's time, but without the timeouts due at that instant, since calls may still arrive and must come
    /// first.
    Present,
    /// Up to this time, including its timeouts.
    Through(Time),
}

impl Driver {
    /// A driver at t=0. Its clock starts when it runs.
    pub fn new(scenario: &Scenario) -> Self {
        let (sender, requests) = mpsc::unbounded_channel();
        let events = broadcast::Sender::new(EVENTS_KEPT);
        Self {
            engine: Engine::new(scenario, scenario.seed),
            recorder: Recorder::new(scenario),
            duration: scenario.duration.unwrap_or(limits::DURATION),
            speed: Speed::REAL,
            pace: None,
            on_step: Box::new(|_, _| None),
            listener_due: None,
            early_stop: EarlyStop::new(scenario),
            runs_on: RunsOn::Instance,
            notices: NoticeQueue::default(),
            group: Group { requests: sender, events: events.downgrade() },
            requests,
            events,
            stop: CancellationToken::new(),
        }
    }

    /// Sets how fast virtual time passes. By default it is tokio's time.
    #[must_use]
    pub fn speed(self, speed: Speed) -> Self {
        Self { speed, ..self }
    }

    /// Says where the handler runs, which decides the default of `timing.notification`. By default, on the instance.
    #[must_use]
    pub fn handler_runs_on(self, runs_on: RunsOn) -> Self {
        Self { runs_on, ..self }
    }

    /// A handle to the group. What subscribes before the driver runs hears everything, the starting fleet included.
    pub fn group(&self) -> Group {
        self.group.clone()
    }

    /// To cancel this is to end the run. It is also cancelled when the run ends by itself.
    pub fn stop_token(&self) -> CancellationToken {
        self.stop.clone()
    }

    /// Gives `listener` the events of each step together, before the observer and the handlers hear any of them. It
    /// returns the time at which it is to be called again, even if nothing happens then.
    #[cfg(feature = "server")]
    pub(crate) fn on_step(
        self,
        listener: impl FnMut(&Engine, &[Event]) -> Option<Time> + Send + Sync + 'static,
    ) -> Self {
        Self { on_step: Box::new(listener), ..self }
    }

    /// Lets whoever hosts a handler's program hold the clock, or have it skip ahead.
    #[cfg(feature = "server")]
    pub(crate) fn paced_by(self, pace: Option<watch::Receiver<Pace>>) -> Self {
        Self { pace, ..self }
    }

    /// Runs in the background.
    pub fn start(self) -> Simulation {
        Simulation::of(self)
    }

    /// Runs until the scenario ends or the stop token is cancelled. `observer` hears every event.
    ///
    /// The length of a live run is not known in advance, so the observer may change its sample periods after each
    /// sample.
    pub async fn run(self, observer: &mut impl Observer) -> Result<Outcome, RunError> {
        let _over = self.stop.clone().drop_guard();
        let sampler = Sampler::new(observer.sample_periods(), self.duration);
        let mut run = Run { clock: Clock::new(Speed::STILL, Time::ZERO), driver: self, sampler, observer };
        run.follow_clock().await?;
        run.finish_drains()?;
        run.driver.recorder.note_refused_calls(run.driver.engine.refused_calls());
        let mut outcome = run.driver.recorder.finish();
        outcome.depends_on_seed = Some(run.driver.engine.depends_on_seed());
        outcome.incomplete = run.driver.early_stop.incomplete(run.driver.pace.is_some());
        Ok(outcome)
    }
}

type StepListener = dyn FnMut(&Engine, &[Event]) -> Option<Time> + Send + Sync;

struct Run<'a, O> {
    driver: Driver,
    clock: Clock,
    sampler: Sampler,
    observer: &'a mut O,
}

impl<O: Observer> Run<'_, O> {
    async fn follow_clock(&mut self) -> Result<(), RunError> {
        self.follow_pace();
        // Subscriptions made before the run are registered first, so that they miss nothing of the first instant.
        while let Ok(request) = self.driver.requests.try_recv() {
            self.serve(request).await?;
        }
        loop {
            self.catch_up(Goal::Present).await?;
            let is_finished = self.driver.engine.phase() == RunPhase::Finished;
            let (now, wake_at) = (self.driver.engine.now(), self.wake_at().filter(|_| !is_finished));
            if self.driver.stop.is_cancelled() || (is_finished && self.driver.pace.is_none()) {
                return Ok(());
            }
            if self.follow_pace() == Pace::Skipping && !is_finished {
                self.skip_ahead().await?;
                continue;
            }
            if wake_at.is_some_and(|at| at <= now) {
                match self.request_before_timeouts(now).await {
                    Some(request) => self.serve(request).await?,
                    None => self.catch_up(Goal::Through(now)).await?,
                }
                continue;
            }
            tokio::select! {
                biased;
                () = self.driver.stop.cancelled() => {}
                Some(request) = self.driver.requests.recv() => self.serve(request).await?,
                () = self.clock.sleep_toward(wake_at) => {}
                Some(()) = async { self.driver.pace.as_mut()?.changed().await.ok() } => {}
            }
        }
    }

    /// Stops or starts the clock as the pace asks, and returns the pace.
    fn follow_pace(&mut self) -> Pace {
        let pace = self.driver.pace.as_mut().map_or(Pace::Timed, |pace| *pace.borrow_and_update());
        self.clock.set_speed(if pace == Pace::Held { Speed::STILL } else { self.driver.speed });
        pace
    }

    /// Takes a few steps without waiting for the clock, and then answers the requests that have come.
    async fn skip_ahead(&mut self) -> Result<(), RunError> {
        for _ in 0..STEPS_PER_YIELD {
            // The listener hears of a wait here, and changes the pace before any more time has passed.
            self.publish();
            if self.follow_pace() != Pace::Skipping || !self.step_toward(Time::NEVER, Engine::step)? {
                break;
            }
        }
        self.clock.set(self.driver.engine.now());
        for _ in 0..self.driver.requests.len() {
            if let Ok(request) = self.driver.requests.try_recv() {
                self.serve(request).await?;
            }
        }
        yield_now().await;
        Ok(())
    }

    fn wake_at(&self) -> Option<Time> {
        let engine = &self.driver.engine;
        let for_work = engine.next_deadline().map(|at| at.max(engine.now() + MIN_WORK_INTERVAL));
        [engine.next_timer(), for_work, self.driver.notices.next_arrival(), self.driver.listener_due]
            .into_iter()
            .flatten()
            .min()
    }

    /// Waits for a request that should come before the timeouts due at `now`, until no other task can make one.
    async fn request_before_timeouts(&mut self, now: Time) -> Option<Request> {
        // Only on a paused clock can tasks act at the exact instant of a timeout. A running clock has already moved
        // past it, and a still one gets there by `advance`, which does not wait for handlers.
        if self.clock.is_still() || self.clock.now() > now {
            return None;
        }
        // Most requests come from a task that is ready to run, and those need no thread to watch the runtime.
        yield_now().await;
        tokio::select! {
            biased;
            request = self.driver.requests.recv() => request,
            () = self.driver.stop.cancelled() => None,
            () = self.clock.sleep_toward(Some(now + Span::from_nanos(1))) => None,
            () = idle::until_idle() => None,
        }
    }

    async fn serve(&mut self, request: Request) -> Result<(), RunError> {
        match request {
            Request::Subscribe(listener) => self.driver.notices.subscribe(listener, self.driver.engine.now()),
            Request::WithEngine(visit) => {
                self.catch_up(Goal::Present).await?;
                let answer = visit(&mut self.driver.engine);
                self.publish_call();
                self.finish_instant()?;
                answer();
            }
            Request::Advance(by, answer) => {
                let goal = self.clock.now() + by;
                self.catch_up(Goal::Through(goal)).await?;
                self.clock.set(self.driver.engine.now());
                if !self.driver.stop.is_cancelled() {
                    _ = answer.send(self.driver.engine.now());
                }
            }
        }
        Ok(())
    }

    async fn catch_up(&mut self, goal: Goal) -> Result<(), RunError> {
        let (until, step): (_, fn(&mut Engine, Time) -> _) = match goal {
            Goal::Present => (self.clock.now().max(self.driver.engine.now()), Engine::step_short_of_timeouts),
            Goal::Through(time) => (time, Engine::step),
        };
        let mut spent = Duration::ZERO;
        loop {
            let began = Instant::now();
            for _ in 0..STEPS_PER_YIELD {
                if !self.step_toward(until, step)? {
                    return Ok(());
                }
            }
            spent += began.elapsed();
            if (goal == Goal::Present && spent > MAX_LAG) || self.driver.stop.is_cancelled() {
                self.clock.set(self.driver.engine.now());
                return self.finish_instant();
            }
            yield_now().await;
        }
    }

    /// Runs everything that is still due at the engine's current instant, except its timeouts.
    fn finish_instant(&mut self) -> Result<(), RunError> {
        while self.step_toward(self.driver.engine.now(), Engine::step_short_of_timeouts)? {}
        Ok(())
    }

    /// Takes one step, and says whether there may be more.
    fn step_toward(
        &mut self,
        until: Time,
        step: fn(&mut Engine, Time) -> Result<bool, RunError>,
    ) -> Result<bool, RunError> {
        self.publish();
        let Driver { engine, notices, listener_due, .. } = &mut self.driver;
        let end_of_time = Time::ZERO + limits::DURATION;
        match engine.phase() {
            RunPhase::Finished => return Ok(false),
            RunPhase::Started if engine.now() >= end_of_time || !self.observer.keep_going(engine.now()) => {
                engine.stop()
            }
            _ if let Some(reply) = asgsim_engine::ask_policy(engine, self.observer) => engine.reply(&reply),
            phase => {
                let stops =
                    [notices.next_arrival(), *listener_due, (phase == RunPhase::Started).then_some(end_of_time)];
                let next = stops.into_iter().flatten().fold(until, Time::min);
                if !self.sampler.step(engine, next, step)? {
                    notices.deliver(next);
                    self.publish();
                    return Ok(next < until);
                }
            }
        }
        Ok(true)
    }

    /// Publishes what came of a call. A heartbeat shows that its handler is at work on the instance.
    fn publish_call(&mut self) {
        let step: Vec<_> = self.driver.engine.events().collect();
        for event in &step {
            if let EventKind::Hook { instance, phase: HookPhase::Heartbeat, .. } = &event.kind {
                self.driver.engine.stop_polling(instance);
            }
        }
        self.publish_step(step);
    }

    fn publish(&mut self) {
        let step = self.driver.engine.events().collect();
        self.publish_step(step);
    }

    fn publish_step(&mut self, step: Vec<Event>) {
        let Driver { engine, recorder, notices, events, runs_on, on_step, listener_due, early_stop, .. } =
            &mut self.driver;
        *listener_due = on_step(engine, &step);
        for event in step {
            early_stop.observe(&event);
            recorder.observe(&event);
            let before = matches!(event.kind, EventKind::Sample(_)).then(|| self.observer.sample_periods());
            self.observer.observe(&event);
            if let Some(before) = before {
                let changes = before.into_iter().zip(self.observer.sample_periods());
                changes.for_each(|(old, new)| self.sampler.change_period(old, new));
            }
            notices.observe(&event, engine, *runs_on);
            _ = events.send(event);
        }
    }

    /// Runs the remaining drains to their end without waiting for the clock. Handlers are no longer notified.
    fn finish_drains(&mut self) -> Result<(), RunError> {
        self.driver.notices.drop_listeners();
        self.driver.engine.stop();
        while self.step_toward(Time::NEVER, Engine::step)? {}
        Ok(())
    }
}
