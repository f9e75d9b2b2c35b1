//! The cause that AWS would give each activity.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use asgsim_engine::event::{AlarmState, Cause, DesiredCause, HealthCause, RolloutChange, SpotPhase, StateChange};
use asgsim_engine::{ById, Event, EventKind};
use asgsim_history::wording::{self, Purpose, Reason, Request, Sentence, Statement, Trigger};
use asgsim_kernel::{Span, Time};
use asgsim_scenario::{InstanceId, Name, Provider, Scaler, ScalingRule, Scenario, State, Zone};

use super::activities::Kind;
use super::dates::Calendar;

/// A cause is cut off before it has named this many victims.
const MOST_NAMED: usize = 20;

pub struct Causes {
    calendar: Calendar,
    /// How long before a launch the group decided on it, if that is always the same.
    launch_delay: Span,
    members: ById<Member>,
    capacity: u32,
    /// The instances that are in the warm pool, or are being launched into it.
    pooled: u32,
    /// The instances that count, in each zone that the group launches in or has any in.
    zones: BTreeMap<Zone, u32>,
    alarms: Vec<Alarm>,
    predictive_policies: Vec<Name>,
    bounds: (u32, u32),
    desired: u32,
    /// The call that is being carried out, if it came from outside.
    call: Option<&'static str>,
    desired_before_call: u32,
    /// What last changed the desired capacity, until the group has caught up with it.
    trigger: Option<Statement>,
    /// Why each instance left that the group has yet to replace.
    unreplaced: VecDeque<Purpose>,
    round: RoundLeft,
    /// The causes of this step's batches, which all their activities share.
    batches: Vec<((Kind, Cause), Arc<str>)>,
}

struct Alarm {
    name: Name,
    policy: Name,
    is_on: bool,
}

/// How many of a rolling update's round are still to be terminated, with a replacement and then without one.
#[derive(Default)]
struct RoundLeft {
    replaced: u32,
    dropped: u32,
}

struct Member {
    state: State,
    zone: Zone,
    weight: u32,
    superseded: bool,
    failure: Option<Reason>,
}

impl Member {
    fn counts(&self) -> bool {
        self.state.counts(Provider::Aws) && !self.superseded
    }

    fn is_pooled(&self) -> bool {
        (self.state.is_warming() || self.state.is_warm()) && !self.superseded
    }
}

impl Causes {
    pub fn new(scenario: &Scenario, calendar: Calendar) -> Self {
        let alarms = scenario.scaling_policies.iter().flat_map(|policy| {
            policy.alarms().map(|alarm| Alarm { name: alarm.name.clone(), policy: policy.name.clone(), is_on: false })
        });
        let predictive = scenario.scaling_policies.iter().filter(|it| matches!(it.rule, ScalingRule::Predictive(_)));
        Self {
            calendar,
            launch_delay: scenario.timing.launch_delay.as_fixed().unwrap_or_default(),
            members: ById::default(),
            capacity: 0,
            pooled: 0,
            zones: BTreeMap::new(),
            alarms: alarms.collect(),
            predictive_policies: predictive.map(|policy| policy.name.clone()).collect(),
            bounds: (0, 0),
            round: RoundLeft::default(),
            desired: 0,
            call: None,
            desired_before_call: 0,
            trigger: None,
            unreplaced: VecDeque::new(),
            batches: Vec::new(),
        }
    }

    #[cfg(test)]
    pub fn remembered(&self) -> usize {
        self.members.len()
    }

    pub fn begin_step(&mut self) {
        (self.call, self.desired_before_call) = (None, self.desired);
        self.batches.clear();
    }

    pub fn observe(&mut self, event: &Event) {
        let member = event.kind.instance().and_then(|id| self.members.get_mut(id));
        match (&event.kind, member) {
            (EventKind::Group(settings), _) => {
                self.bounds = (settings.min_size, settings.max_size);
                self.zones.retain(|_, count| *count > 0);
                settings.availability_zones.iter().for_each(|zone| _ = self.zones.entry(zone.clone()).or_default());
            }
            (EventKind::Alarm { name, to }, _) => {
                let named = self.alarms.iter_mut().filter(|alarm| alarm.name == *name);
                named.for_each(|alarm| alarm.is_on = *to == AlarmState::Alarm);
            }
            (EventKind::Action { action }, _) => (self.call, self.desired_before_call) = (Some(*action), self.desired),
            (&EventKind::Desired { to, cause, ref by }, _) => {
                let from = std::mem::replace(&mut self.desired, to);
                let trigger = self.trigger_of(cause, by.as_ref());
                self.trigger = trigger.map(|trigger| self.at(event.t, Sentence::Desired { trigger, from, to }));
                self.forget_what_is_met();
            }
            (EventKind::State(change), _) => self.count(change),
            (EventKind::Weight { instance, to }, _) => self.update(instance, |member| member.weight = *to),
            (EventKind::Superseded { instance, to }, _) => self.update(instance, |member| member.superseded = *to),
            (EventKind::Rollout(RolloutChange { round, .. }), _) => {
                self.round = round
                    .map(|it| RoundLeft { replaced: it.replaces, dropped: it.terminates - it.replaces })
                    .unwrap_or_default();
            }
            (EventKind::Health { cause, .. }, Some(member)) => member.failure = Some(failure(*cause)),
            (EventKind::Spot { phase: SpotPhase::Notice, .. }, Some(member)) => {
                member.failure = Some(Reason::SpotNotice)
            }
            _ => {}
        }
    }

    fn count(&mut self, change: &StateChange) {
        let (weight, zone) = (self.weight_of(change), change.zone.clone());
        let newcomer = Member { state: State::Detached, zone, weight, superseded: false, failure: None };
        self.members.entry(change.instance.clone()).or_insert(newcomer);
        self.update(&change.instance, |member| member.state = change.to);
        if let (Some(Kind::Terminate), Some(cause @ (Cause::Unhealthy | Cause::InstanceRefresh))) =
            (Kind::of(change), change.cause)
            && !change.to.is_pooled()
        {
            self.unreplaced.push_back(purpose(cause));
        }
        if change.to.is_gone() {
            self.members.swap_remove(&change.instance);
        }
        self.forget_what_is_met();
    }

    /// Changes an instance, and the sums that it is a part of.
    fn update(&mut self, id: &InstanceId, change: impl FnOnce(&mut Member)) {
        let Some(member) = self.members.get_mut(id) else { return };
        let in_zone = self.zones.entry(member.zone.clone()).or_default();
        let share = |it: &Member| [it.weight * u32::from(it.counts()), it.counts().into(), it.is_pooled().into()];
        let before = share(member);
        change(member);
        for ((sum, before), after) in
            [&mut self.capacity, in_zone, &mut self.pooled].into_iter().zip(before).zip(share(member))
        {
            *sum = *sum + after - before;
        }
    }

    fn forget_what_is_met(&mut self) {
        self.trigger.take_if(|_| self.capacity == self.desired);
        self.unreplaced.truncate(self.desired.saturating_sub(self.capacity) as usize);
    }

    fn weight_of(&self, change: &StateChange) -> u32 {
        let known = self.members.get(&change.instance).map(|member| member.weight);
        known.or(change.details.as_ref().map(|details| details.weight)).unwrap_or(1)
    }

    /// A call that names instances, or deletes the group, changes the desired capacity with no sentence of this kind.
    fn trigger_of(&self, cause: DesiredCause, by: Option<&Name>) -> Option<Trigger> {
        let ((min, max), desired) = (self.bounds, self.desired);
        Some(match (cause, by, self.call) {
            (DesiredCause::Start, ..) => Trigger::Created,
            // AWS's words for this have not been seen.
            (DesiredCause::Policy, Some(policy), _) if self.predictive_policies.contains(policy) => {
                Trigger::Unknown { words: format!("the forecast of predictive scaling policy {policy}") }
            }
            (DesiredCause::User, Some(by), _) if *by == Scaler::NAME => Trigger::Set,
            _ if cause.is_stack_update(by) && self.round.dropped == 0 => Trigger::Updated { min, max, desired },
            (DesiredCause::Policy, Some(policy), call) => {
                let alarm = self.alarms.iter().find(|alarm| call.is_none() && alarm.is_on && alarm.policy == *policy);
                match (alarm, policy.to_string()) {
                    (Some(alarm), policy) => Trigger::Alarm { alarm: alarm.name.to_string(), policy },
                    (None, policy) => Trigger::Executed { policy },
                }
            }
            (DesiredCause::Schedule, ..) => Trigger::Scheduled { min, max, desired },
            (.., Some("set-desired-capacity")) => Trigger::Set,
            (.., Some("update-auto-scaling-group")) => Trigger::Updated { min, max, desired },
            _ => return None,
        })
    }

    /// The cause of the activity that a change begins. It is asked before that change is observed, and `rest` is the
    /// step's events from that one on.
    pub fn of(&mut self, t: Time, kind: Kind, change: &StateChange, rest: &[Event]) -> Arc<str> {
        let failure = self.members.get(&change.instance).and_then(|member| member.failure.clone());
        let is_in_batch = self.batches.iter().any(|(batch, _)| *batch == (Kind::Launch, Cause::ScaleOut));
        let sentence = match (kind, batch_cause(change)) {
            (_, Some(Cause::WarmPool)) => return self.of_batch(t, (kind, Cause::WarmPool), rest),
            (Kind::Terminate, Some(Cause::StackUpdate)) => self.by_stack_update(change),
            (Kind::EnterStandby, _) => self.by_request(change, Request::ToStandby),
            (Kind::ExitStandby, _) => self.by_request(change, Request::FromStandby),
            (Kind::Detach, _) => self.by_request(change, Request::Detached),
            (Kind::Terminate, Some(Cause::User)) => self.by_request(change, Request::Terminated),
            (Kind::Attach, _) => Sentence::Added { to: self.desired },
            (Kind::Launch, Some(Cause::ScaleOut)) => match self.unreplaced.pop_front_if(|_| !is_in_batch) {
                Some(purpose) => Sentence::Launched { purpose },
                None => return self.of_batch(t, (kind, Cause::ScaleOut), rest),
            },
            (Kind::Terminate, Some(cause @ (Cause::ScaleIn | Cause::ZoneRebalance | Cause::GroupDeleted))) => {
                return self.of_batch(t, (kind, cause), rest);
            }
            (Kind::Launch, Some(Cause::ZoneRebalance)) => return self.of_batch(t, (kind, Cause::ZoneRebalance), rest),
            (Kind::Launch, Some(cause)) => Sentence::Launched { purpose: purpose(cause) },
            (_, Some(cause)) => Sentence::TakenOut { reason: reason(cause, failure) },
            (_, None) => Sentence::Unknown {
                words: format!("instance {} was {} when the run began", change.instance, change.to),
            },
        };
        written([self.decided(t, kind, sentence)])
    }

    pub fn of_failed_launch(&self, t: Time) -> Arc<str> {
        let started = Sentence::Started { from: self.capacity, to: self.desired.max(self.capacity + 1) };
        written(self.trigger.iter().cloned().chain([self.decided(t, Kind::Launch, started)]))
    }

    pub fn of_blocked_scale_in(&self, t: Time) -> Arc<str> {
        written(self.trigger.iter().cloned().chain([self.at(t, Sentence::Equilibrium)]))
    }

    /// One cause for all that this step launches, or terminates, for one reason. It has the whole batch's sizes and victims.
    fn of_batch(&mut self, t: Time, batch: (Kind, Cause), rest: &[Event]) -> Arc<str> {
        if let Some((_, cause)) = self.batches.iter().find(|(earlier, _)| *earlier == batch) {
            return cause.clone();
        }
        let changes = rest.iter().filter_map(|event| match &event.kind {
            EventKind::State(change) if Kind::of(change).zip(batch_cause(change)) == Some(batch) => Some(change),
            _ => None,
        });
        let from = if batch.1 == Cause::WarmPool { self.pooled } else { self.capacity };
        let size = changes.clone().map(|change| self.weight_of(change)).sum();
        let opening = match batch {
            (Kind::Launch, Cause::ZoneRebalance) | (_, Cause::WarmPool) => None,
            (_, Cause::ZoneRebalance) => Some(self.at(t, Sentence::Rebalanced { zones: self.zone_names() })),
            _ => self.trigger.clone(),
        };
        let sentences = match batch {
            (Kind::Launch, Cause::ZoneRebalance) => {
                let counts = self.zones.values().map(u32::to_string).collect::<Vec<_>>().join(" ");
                vec![Sentence::UnevenZones { zones: self.zone_names(), counts }]
            }
            (Kind::Launch, _) => vec![Sentence::Started { from, to: from + size }],
            _ => {
                let victims = changes.take(MOST_NAMED).map(|it| Sentence::Selected { instance: it.instance.clone() });
                [Sentence::Shrinking { from, to: from.saturating_sub(size) }].into_iter().chain(victims).collect()
            }
        };
        let cause = written(opening.into_iter().chain(sentences.into_iter().map(|it| self.decided(t, batch.0, it))));
        self.batches.push((batch, cause.clone()));
        cause
    }

    fn zone_names(&self) -> String {
        self.zones.keys().map(Zone::as_str).collect::<Vec<_>>().join(" ")
    }

    fn by_request(&self, change: &StateChange, request: Request) -> Sentence {
        let (instance, from, to) = (change.instance.clone(), self.desired_before_call, self.desired);
        match to.cmp(&from) {
            std::cmp::Ordering::Less => Sentence::MovedAndShrunk { instance, request, from, to },
            std::cmp::Ordering::Equal => Sentence::Moved { instance, request },
            std::cmp::Ordering::Greater => Sentence::MovedAndGrown { instance, request, from, to },
        }
    }

    /// CloudFormation terminates each instance by a call. The last of a round may lower the desired capacity, which the
    /// events have done already for them all.
    fn by_stack_update(&mut self, change: &StateChange) -> Sentence {
        let (instance, request) = (change.instance.clone(), Request::Terminated);
        match &mut self.round {
            RoundLeft { replaced: 0, dropped: dropped @ 1.. } => {
                *dropped -= 1;
                let to = self.desired + *dropped;
                Sentence::MovedAndShrunk { instance, request, from: to + 1, to }
            }
            RoundLeft { replaced, .. } => {
                *replaced = replaced.saturating_sub(1);
                Sentence::Moved { instance, request }
            }
        }
    }

    /// A sentence at the time of the decision behind an activity that begins at `t`.
    fn decided(&self, t: Time, kind: Kind, sentence: Sentence) -> Statement {
        let mut statement = self.at(if kind == Kind::Launch { t - self.launch_delay } else { t }, sentence);
        // What is decided while a launch waits to start is launched with it.
        statement.at = statement.at.max(self.trigger.as_ref().and_then(|trigger| trigger.at));
        statement
    }

    fn at(&self, t: Time, sentence: Sentence) -> Statement {
        Statement { at: Some(self.calendar.date(t)), sentence }
    }
}

/// The cause that a change shares with its batch. A pool that goes with its group shrinks as it would otherwise.
fn batch_cause(change: &StateChange) -> Option<Cause> {
    match change.cause? {
        Cause::GroupDeleted | Cause::StackUpdate if change.to.is_pooled() => Some(Cause::WarmPool),
        cause => Some(cause),
    }
}

fn written(statements: impl IntoIterator<Item = Statement>) -> Arc<str> {
    wording::Cause::new(statements.into_iter().collect()).as_str().into()
}

fn failure(cause: HealthCause) -> Reason {
    match cause {
        HealthCause::NotRunning => Reason::NotRunning,
        HealthCause::StatusCheck => Reason::StatusChecks,
        HealthCause::LoadBalancer => Reason::Balancer,
        _ => Reason::MarkedByUser,
    }
}

fn purpose(cause: Cause) -> Purpose {
    match cause {
        Cause::Unhealthy => Purpose::Unhealthy,
        Cause::InstanceRefresh => Purpose::Refresh,
        Cause::CapacityRebalance => Purpose::SpotAtRisk,
        Cause::MaxLifetime => Purpose::MaxLifetime,
        Cause::ScaleIn => Purpose::NewSplit,
        other => Purpose::Unknown { words: other.to_string() },
    }
}

fn reason(cause: Cause, failure: Option<Reason>) -> Reason {
    match cause {
        Cause::Unhealthy => failure.unwrap_or(Reason::MarkedByUser),
        Cause::CapacityRebalance => failure.unwrap_or(Reason::SpotAtRisk),
        Cause::LaunchAbandoned => Reason::LaunchFailure,
        Cause::InstanceRefresh => Reason::Refresh,
        Cause::MaxLifetime => Reason::MaxLifetime,
        other => Reason::Unknown { words: other.to_string() },
    }
}
