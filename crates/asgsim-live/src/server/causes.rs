//! The cause that AWS would give each activity.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use asgsim_engine::event::{AlarmState, Cause, DesiredCause, HealthCause, SpotPhase, StateChange};
use asgsim_engine::{ById, Event, EventKind};
use asgsim_history::wording::{self, Purpose, Reason, Request, Sentence, Statement, Trigger};
use asgsim_kernel::{Span, Time};
use asgsim_scenario::{Name, Provider, Scenario, Zone};

use super::account::Account;
use super::activities::Kind;

/// A cause is cut off before it has named this many victims.
const MOST_NAMED: usize = 20;

pub struct Causes {
    account: Account,
    /// How long before a launch the group decided on it, if that is always the same.
    launch_delay: Span,
    members: ById<Member>,
    capacity: u32,
    /// The instances that count, in each zone that the group launches in or has any in.
    zones: BTreeMap<Zone, u32>,
    alarms: Vec<Alarm>,
    bounds: (u32, u32),
    desired: u32,
    /// The call that is being carried out, if it came from outside.
    call: Option<&'static str>,
    desired_before_call: u32,
    /// What last changed the desired capacity, until the group has caught up with it.
    trigger: Option<Statement>,
    /// Why each instance left that the group has yet to replace.
    unreplaced: VecDeque<Purpose>,
    /// The causes of this step's batches, which all their activities share.
    batches: Vec<((Kind, Cause), Arc<str>)>,
}

struct Alarm {
    name: Name,
    policy: Name,
    is_on: bool,
}

#[derive(Default)]
struct Member {
    weight: u32,
    counts: bool,
    failure: Option<Reason>,
}

impl Causes {
    pub fn new(scenario: &Scenario) -> Self {
        let alarms = scenario.scaling_policies.iter().flat_map(|policy| {
            policy.alarms().map(|alarm| Alarm { name: alarm.name.clone(), policy: policy.name.clone(), is_on: false })
        });
        Self {
            account: Account::new(scenario),
            launch_delay: scenario.timing.launch_delay.as_fixed().unwrap_or_default(),
            members: ById::default(),
            capacity: 0,
            zones: BTreeMap::new(),
            alarms: alarms.collect(),
            bounds: (0, 0),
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
            (EventKind::Weight { to, .. }, Some(member)) => {
                if member.counts {
                    self.capacity = self.capacity - member.weight + to;
                }
                member.weight = *to;
            }
            (EventKind::Health { cause, .. }, Some(member)) => member.failure = Some(failure(*cause)),
            (EventKind::Spot { phase: SpotPhase::Notice, .. }, Some(member)) => {
                member.failure = Some(Reason::SpotNotice)
            }
            _ => {}
        }
    }

    fn count(&mut self, change: &StateChange) {
        let weight = self.weight_of(change);
        let member = self.members.entry(change.instance.clone()).or_default();
        let counted = std::mem::replace(&mut member.counts, change.to.counts(Provider::Aws));
        member.weight = weight;
        self.capacity = self.capacity + weight * u32::from(member.counts) - weight * u32::from(counted);
        let in_zone = self.zones.entry(change.zone.clone()).or_default();
        *in_zone = *in_zone + u32::from(member.counts) - u32::from(counted);
        if let (Some(Kind::Terminate), Some(cause @ (Cause::Unhealthy | Cause::InstanceRefresh))) =
            (Kind::of(change), change.cause)
        {
            self.unreplaced.push_back(purpose(cause));
        }
        if change.to.is_gone() {
            self.members.swap_remove(&change.instance);
        }
        self.forget_what_is_met();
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
        let sentence = match (kind, change.cause) {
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
            EventKind::State(change) if Kind::of(change).zip(change.cause) == Some(batch) => Some(change),
            _ => None,
        });
        let (from, size) = (self.capacity, changes.clone().map(|change| self.weight_of(change)).sum());
        let opening = match batch {
            (Kind::Launch, Cause::ZoneRebalance) => None,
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

    /// A sentence at the time of the decision behind an activity that begins at `t`.
    fn decided(&self, t: Time, kind: Kind, sentence: Sentence) -> Statement {
        let mut statement = self.at(if kind == Kind::Launch { t - self.launch_delay } else { t }, sentence);
        // What is decided while a launch waits to start is launched with it.
        statement.at = statement.at.max(self.trigger.as_ref().and_then(|trigger| trigger.at));
        statement
    }

    fn at(&self, t: Time, sentence: Sentence) -> Statement {
        Statement { at: Some(self.account.timestamp(t)), sentence }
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
