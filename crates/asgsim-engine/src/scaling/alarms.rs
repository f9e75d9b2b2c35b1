//! Evaluates the alarms at every tick, and sleeps through the ticks that could change nothing.
//!
//! A tick depends only on the metrics' recent past and on the group. So once every metric has been level for as far
//! back as its alarms see, and a round of ticks has done nothing, the next will do nothing either: until the engine
//! takes another step, the work changes or a signal moves.

use asgsim_kernel::{Span, Time, TimerId};
use asgsim_scenario::{Comparison, Name, Scenario};

use super::alarm::{AlarmRun, Invocation};
use crate::cx::Cx;
use crate::event::{AlarmState, EventKind};
use crate::timer::{ScalingTimer, Timer};
use crate::work::Meters;

/// Long enough to hold one whole sample of every metric, and one invocation by every alarm.
const QUIET_BEFORE_SLEEP: Span = Span::from_secs(120);

#[derive(Clone)]
pub(super) struct Alarms {
    alarms: Vec<AlarmRun>,
    tick: Span,
    timer: Option<TimerId>,
    is_asleep: bool,
    /// Whether the engine's present step is a tick that changed nothing.
    is_idle_tick: bool,
    last_tick: Time,
    /// When anything last happened that a tick could depend on.
    quiet_since: Time,
    /// When the work next changes by itself, if an alarm measures it.
    work_due: Time,
}

impl Alarms {
    pub fn new(scenario: &Scenario, metric_delay: Span) -> Self {
        let policies = scenario.scaling_policies.iter().enumerate();
        let alarms = policies.flat_map(|(index, policy)| policy.alarms().map(move |alarm| (Some(index), alarm)));
        let alarms = alarms.chain(scenario.alarms.iter().map(|alarm| (None, alarm)));
        let alarms: Vec<_> =
            alarms.map(|(policy, alarm)| AlarmRun::new(policy, alarm, scenario, metric_delay)).collect();
        Self {
            tick: alarms.iter().map(|run| run.sample_interval).min().unwrap_or(Span::MINUTE),
            alarms,
            timer: None,
            is_asleep: false,
            is_idle_tick: false,
            last_tick: Time::ZERO,
            quiet_since: Time::ZERO,
            work_due: Time::NEVER,
        }
    }

    pub fn clear(&mut self) {
        self.alarms.clear();
    }

    /// How long ago the newest datapoint of any alarm can have begun.
    pub fn staleness(&self) -> Span {
        self.alarms.iter().map(AlarmRun::staleness).max().unwrap_or_default()
    }

    /// What a target tracking policy's low alarm calls for, if it is on.
    pub fn low_alarm(&self, policy: usize, now: Time) -> Option<Invocation> {
        let is_low = |run: &&AlarmRun| run.policy == Some(policy) && run.alarm.comparison_operator == Comparison::Below;
        self.alarms.iter().find(is_low)?.current_invocation(now)
    }

    pub fn is_in_alarm(&self, name: &Name) -> bool {
        self.alarms.iter().any(|run| run.alarm.name == *name && run.state == AlarmState::Alarm)
    }

    /// Makes one tick, and returns the alarms' calls on their policies.
    pub fn evaluate(&mut self, cx: &mut Cx, meters: &mut impl Meters) -> Vec<Invocation> {
        let now = cx.now();
        self.wake(now, meters);
        debug_assert!(now > self.last_tick && now.floor_to(self.tick) == now, "{now} is not a new tick");
        self.last_tick = now;
        let (gauges, mut invocations) = (meters.read(now), Vec::new());
        for run in &mut self.alarms {
            if run.tick(now, gauges) {
                tracing::info!(name = %run.alarm.name, to = %run.state, "an alarm changes state");
                cx.emit(EventKind::Alarm { name: run.alarm.name.clone(), to: run.state });
            }
            invocations.extend(run.invocation(now));
        }
        invocations
    }

    /// Follows a tick with the very next one, or else with the first that could change anything.
    pub fn plan_next_tick(&mut self, cx: &mut Cx, meters: &impl Meters, has_scaled: bool, resized: Option<Time>) {
        let (now, work_due) = (cx.now(), self.measured_work_due(meters));
        let mut is_level = resized.is_none_or(|at| at + self.staleness() <= now);
        let mut level_until = work_due;
        for run in &self.alarms {
            let (since, until) = run.series().stretch_at(now);
            is_level &= since + run.reach() <= now;
            level_until = level_until.min(until);
        }
        if std::mem::replace(&mut self.work_due, work_due) <= now || !is_level || has_scaled {
            self.quiet_since = now;
        }
        self.is_idle_tick = !has_scaled;
        self.is_asleep = now >= self.quiet_since + QUIET_BEFORE_SLEEP;
        let next = now + self.tick;
        match level_until {
            Time::NEVER if self.is_asleep => self.timer = None,
            until if self.is_asleep && until.floor_to(self.tick) > next => self.set_tick(cx, until.floor_to(self.tick)),
            _ => {
                self.is_asleep = false;
                self.set_tick(cx, next);
            }
        }
    }

    /// After any step but an idle tick, makes sure that the next tick is not slept through.
    pub fn wake_for_next_tick(&mut self, cx: &mut Cx, meters: &mut impl Meters) {
        if self.alarms.is_empty() || std::mem::take(&mut self.is_idle_tick) {
            return;
        }
        let now = cx.now();
        self.quiet_since = now;
        if self.is_asleep || self.timer.is_none() {
            self.wake(now, meters);
            self.set_tick(cx, (Time::ZERO + now.elapsed().ceil_to(self.tick)).max(self.last_tick + self.tick));
        }
        self.work_due = self.measured_work_due(meters);
    }

    fn wake(&mut self, now: Time, meters: &mut impl Meters) {
        if std::mem::take(&mut self.is_asleep) {
            let gauges = meters.read(now);
            self.alarms.iter_mut().for_each(|run| run.wake(now, gauges));
        }
    }

    fn set_tick(&mut self, cx: &mut Cx, at: Time) {
        cx.cancel(self.timer);
        self.timer = Some(cx.set_timer(at, Timer::Scaling(ScalingTimer::EvaluateAlarms)));
    }

    fn measured_work_due(&self, meters: &impl Meters) -> Time {
        if self.alarms.iter().any(AlarmRun::measures_work) { meters.next_at() } else { Time::NEVER }
    }
}
