//! The context that every part is lent: the time, the seed, the dice, the timers and the outbox.

use asgsim_kernel::{Seed, Span, Time, TimerId, Timers};

use crate::dice::Dice;
use crate::event::{Event, EventKind, RunPhase};
use crate::timer::Timer;

/// The target of every log line about one instance. Users filter by it, so it does not follow the modules.
pub(crate) const LIFECYCLE_LOG: &str = "asgsim_engine::lifecycle";

/// Room for these is made at once, since growing a list takes a noticeable part of a short run.
pub(crate) const USUAL_EVENTS_A_STEP: usize = 8;

#[derive(Clone)]
pub(crate) struct Cx {
    now: Time,
    seed: Seed,
    dice: Dice,
    phase: RunPhase,
    timers: Timers<Timer>,
    outbox: Vec<Event>,
}

/// What a part may do.
impl Cx {
    pub fn now(&self) -> Time {
        self.now
    }

    /// The root of all the run's random draws.
    pub fn seed(&self) -> Seed {
        self.seed
    }

    pub fn dice(&self) -> &Dice {
        &self.dice
    }

    pub fn phase(&self) -> RunPhase {
        self.phase
    }

    #[inline]
    pub fn emit(&mut self, kind: EventKind) {
        let event = self.outbox.push_mut(Event { t: self.now, kind });
        tracing::trace!("{:?}", event.kind);
    }

    pub fn set_timer(&mut self, at: Time, timer: impl Into<Timer>) -> TimerId {
        let timer = timer.into();
        self.timers.set(at, timer.priority(), timer)
    }

    pub fn set_timer_after(&mut self, delay: Span, timer: impl Into<Timer>) -> TimerId {
        self.set_timer(self.now + delay, timer)
    }

    /// Cancels a timer, if there is one and it has not fired.
    pub fn cancel(&mut self, timer: Option<TimerId>) {
        self.timers.cancel(timer);
    }
}

/// What only the owner of the clock does: the engine, or a test of one part.
impl Cx {
    pub fn new(seed: Seed) -> Self {
        Self {
            now: Time::ZERO,
            seed,
            dice: Dice::default(),
            phase: RunPhase::Started,
            timers: Timers::new(),
            outbox: Vec::with_capacity(USUAL_EVENTS_A_STEP),
        }
    }

    pub fn advance_to(&mut self, now: Time) {
        debug_assert!(now >= self.now, "time went back from {} to {now}", self.now);
        self.now = now;
    }

    pub fn enter(&mut self, phase: RunPhase) {
        self.phase = phase;
        self.emit(EventKind::Run { phase });
    }

    pub fn next_timer(&self) -> Option<(Time, Timer)> {
        self.timers.peek().map(|(at, timer)| (at, *timer))
    }

    pub fn has_timer(&self, is_sought: impl FnMut(&Timer) -> bool) -> bool {
        self.timers.iter().any(is_sought)
    }

    pub fn pop_timer(&mut self) -> Option<(Time, Timer)> {
        self.timers.pop()
    }

    pub fn retain_timers(&mut self, keep: impl FnMut(&Timer) -> bool) {
        self.timers.retain(keep);
    }

    pub fn take_events(&mut self) -> impl Iterator<Item = Event> + '_ {
        self.outbox.drain(..)
    }
}
