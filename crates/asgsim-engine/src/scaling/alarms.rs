//! Evaluates the alarms at every tick, and sleeps through the ticks that could change nothing.
//!
//! A tick visits every alarm. Between ticks there is a step only for an alarm that changes state or invokes a policy,
//! and that step visits no other.
//!
//! A tick depends only on the metrics' recent past and on the group. So once every metric has been level for as far
//! back as its alarms see, and a round of ticks has done nothing, the next will do nothing either: until the engine
//! takes another step, the work changes or a signal moves.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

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
    /// The places of the alarms with each name. Several policies can name the same one.
    by_name: Arc<BTreeMap<Name, Vec<usize>>>,
    tick: Span,
    staleness: Span,
    measures_work: bool,
    /// The alarms that are about to see a datapoint that matters, by when they do.
    due: BTreeSet<(Time, usize)>,
    /// It is set for the first of those, or for the next tick.
    timer: Option<TimerId>,
    is_asleep: bool,
    /// Whether the engine's present step is one of the alarms' own, and changed nothing.
    is_idle_step: bool,
    last_tick: Time,
    next_tick: Time,
    /// When anything last happened that a tick could depend on.
    quiet_since: Time,
    /// When the work next changes by itself, if an alarm measures it.
    work_due: Time,
}

impl Alarms {
    pub fn new(cx: &Cx, scenario: &Scenario) -> Self {
        let policies = scenario.scaling_policies.iter().enumerate();
        let alarms = policies.flat_map(|(index, policy)| policy.alarms().map(move |alarm| (Some(index), alarm)));
        let alarms = alarms.chain(scenario.alarms.iter().map(|alarm| (None, alarm)));
        let alarms: Vec<_> = alarms.map(|(policy, alarm)| AlarmRun::new(cx, policy, alarm, scenario)).collect();
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        for (index, run) in alarms.iter().enumerate() {
            by_name.entry(run.alarm.name.clone()).or_default().push(index);
        }
        Self {
            by_name: by_name.into(),
            tick: alarms.iter().map(|run| run.sample_interval).min().unwrap_or(Span::MINUTE),
            staleness: alarms.iter().map(AlarmRun::staleness).max().unwrap_or_default(),
            measures_work: alarms.iter().any(AlarmRun::measures_work),
            alarms,
            due: BTreeSet::new(),
            timer: None,
            // The run's first step wakes them.
            is_asleep: true,
            is_idle_step: false,
            last_tick: Time::ZERO,
            next_tick: Time::NEVER,
            quiet_since: Time::ZERO,
            work_due: Time::NEVER,
        }
    }

    pub fn clear(&mut self) {
        self.alarms.clear();
        self.by_name = Arc::default();
    }

    /// How long ago the newest datapoint of any alarm can have begun.
    pub fn staleness(&self) -> Span {
        self.staleness
    }

    /// What a target tracking policy's low alarm calls for, if it is on.
    pub fn low_alarm(&self, policy: usize, now: Time) -> Option<Invocation> {
        let is_low = |run: &&AlarmRun| run.policy == Some(policy) && run.alarm.comparison_operator == Comparison::Below;
        self.alarms.iter().find(is_low)?.current_invocation(now)
    }

    pub fn is_in_alarm(&self, name: &Name) -> bool {
        self.by_name.get(name).into_iter().flatten().any(|index| self.alarms[*index].state == AlarmState::Alarm)
    }

    /// Makes the tick, if one is due. Returns the calls on their policies of the alarms that see a datapoint now.
    pub fn evaluate(&mut self, cx: &mut Cx, meters: &mut impl Meters) -> Vec<Invocation> {
        let now = cx.now();
        if now == self.next_tick {
            self.make_tick(now, meters);
        }
        let mut invocations = Vec::new();
        while let Some(&(_, index)) = self.due.first().filter(|(at, _)| *at == now) {
            self.due.pop_first();
            let run = &mut self.alarms[index];
            if run.see_datapoint(now) {
                tracing::info!(name = %run.alarm.name, to = %run.state, "an alarm changes state");
                cx.emit(EventKind::Alarm { name: run.alarm.name.clone(), to: run.state });
            }
            invocations.extend(run.invocation(now));
        }
        invocations
    }

    /// Follows [`evaluate`](Self::evaluate), once it is known whether any policy acted.
    pub fn plan_next_step(&mut self, cx: &mut Cx, meters: &impl Meters, has_scaled: bool, resized: Option<Time>) {
        self.is_idle_step = !has_scaled;
        if cx.now() == self.next_tick {
            self.plan_next_tick(cx.now(), meters, resized);
        }
        self.set_timer(cx);
    }

    /// After any step but an idle one of their own, makes sure that nothing more is slept through.
    pub fn stay_awake(&mut self, cx: &mut Cx, meters: &mut impl Meters) {
        if self.alarms.is_empty() || std::mem::take(&mut self.is_idle_step) {
            return;
        }
        let now = cx.now();
        self.quiet_since = now;
        if self.is_asleep {
            self.wake(now, meters);
            self.next_tick = (Time::ZERO + now.elapsed().ceil_to(self.tick)).max(self.last_tick + self.tick);
            self.set_timer(cx);
        }
        self.work_due = self.measured_work_due(meters);
    }

    fn make_tick(&mut self, now: Time, meters: &mut impl Meters) {
        debug_assert!(now > self.last_tick && now.floor_to(self.tick) == now, "{now} is not a new tick");
        if self.is_asleep {
            self.wake(now, meters);
        }
        self.last_tick = now;
        let gauges = meters.read(now);
        for (index, run) in self.alarms.iter_mut().enumerate() {
            run.tick(now, gauges);
            self.due.extend(run.due_after(now).map(|at| (at, index)));
        }
    }

    /// Follows a tick with the very next one, or else with the first that could change anything.
    fn plan_next_tick(&mut self, now: Time, meters: &impl Meters, resized: Option<Time>) {
        let work_due = self.measured_work_due(meters);
        let mut is_level = resized.is_none_or(|at| at + self.staleness <= now);
        let mut level_until = work_due;
        for run in &self.alarms {
            let (since, until) = run.series().stretch_at(now);
            is_level &= since + run.reach() <= now;
            level_until = level_until.min(until);
        }
        if std::mem::replace(&mut self.work_due, work_due) <= now || !is_level || !self.is_idle_step {
            self.quiet_since = now;
        }
        let next = now + self.tick;
        let wakes_at = if level_until == Time::NEVER { Time::NEVER } else { level_until.floor_to(self.tick) };
        self.is_asleep = now >= self.quiet_since + QUIET_BEFORE_SLEEP && wakes_at > next;
        self.next_tick = if self.is_asleep { wakes_at } else { next };
    }

    fn wake(&mut self, now: Time, meters: &mut impl Meters) {
        self.is_asleep = false;
        let gauges = meters.read(now);
        for (index, run) in self.alarms.iter_mut().enumerate() {
            run.wake(now, gauges);
            // The last tick that it slept through would have left its state alone, but may still owe its policy a call.
            let missed = Some(now.floor_to(run.sample_interval)).filter(|tick| *tick > self.last_tick && *tick < now);
            let due = missed.and_then(|tick| run.due_after(tick)).filter(|at| *at >= now);
            self.due.extend(due.map(|at| (at, index)));
        }
    }

    fn set_timer(&mut self, cx: &mut Cx) {
        cx.cancel(self.timer);
        let at = self.due.first().map_or(self.next_tick, |(at, _)| self.next_tick.min(*at));
        self.timer = (at != Time::NEVER).then(|| cx.set_timer(at, Timer::Scaling(ScalingTimer::EvaluateAlarms)));
    }

    fn measured_work_due(&self, meters: &impl Meters) -> Time {
        if self.measures_work { meters.next_at() } else { Time::NEVER }
    }
}
