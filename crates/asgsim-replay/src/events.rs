//! A history as the events of a run. It gives only those that the activities bear out: a termination is one stretch from
//! Terminating to Terminated, with no event for its draining or its hooks.

use asgsim_engine::event::{
    Cause, DesiredCause, HealthCause, LaunchFailure, Obstacle, RunPhase, SpotPhase, StateChange,
};
use asgsim_engine::{ById, Event, EventKind, Observer};
use asgsim_history::wording::{Description, Purpose, Reason, Trigger};
use asgsim_history::{Activity, DesiredChange, Effect, Fleet, History, Notice, Settings, Status, Why};
use asgsim_scenario::{Health, InstanceId, Market, Provider, State, Time, Zone};

use crate::moments::{self, Moment};
use crate::{Fit, Pick};

pub(crate) fn tell(history: &History, settings: &Settings, picks: &[Pick], observer: &mut impl Observer) {
    // A run's report calls a tie a draw, which a tie for want of facts is not.
    let picks = picks.iter().filter(|pick| matches!(pick.fit, Fit::OnlyChoice | Fit::Tied));
    let picks = picks.map(|pick| (pick.instance.clone(), pick)).collect();
    let warm = settings.pool_state().lifecycle_state();
    let mut writer = EventWriter {
        history,
        observer,
        picks,
        warm,
        now: Time::ZERO,
        states: ById::default(),
        capacity: 0,
        desired: None,
    };
    writer.start();
    for (at, moment) in moments::in_order(history) {
        writer.now = history.time(at);
        match moment {
            Moment::Desired(place) => writer.change_desired(&history.desired[place]),
            Moment::Begins(place) => writer.begin(&history.activities[place]),
            Moment::Ends(place) => writer.end(&history.activities[place]),
            Moment::Notice(place) => writer.notice(&history.notices[place]),
        }
    }
    writer.emit(EventKind::Run { phase: RunPhase::Finished });
}

struct EventWriter<'a, O> {
    history: &'a History,
    observer: &'a mut O,
    picks: ById<&'a Pick>,
    /// The state in which instances wait in the warm pool.
    warm: State,
    now: Time,
    /// The state of each instance that is in the group, or in its warm pool.
    states: ById<State>,
    /// How many of those count toward the desired capacity.
    capacity: u64,
    desired: Option<u32>,
}

impl<O: Observer> EventWriter<'_, O> {
    fn emit(&mut self, kind: EventKind) {
        self.observer.observe(&Event { t: self.now, kind });
    }

    fn remark(&mut self, instance: Option<&InstanceId>, text: String) {
        self.emit(EventKind::Recorded { instance: instance.cloned(), text });
    }

    fn move_to(&mut self, id: &InstanceId, to: State, cause: Option<Cause>) {
        let from = if to.is_gone() { self.states.swap_remove(id) } else { self.states.insert(id.clone(), to) };
        let counts = |state: State| u64::from(state.counts(Provider::Aws));
        self.capacity = self.capacity + counts(to) - from.map_or(0, counts);
        let zone = zone_or_unknown(self.history.zone_of(id));
        let (instance, protected, market, details) = (id.clone(), false, Market::default(), None);
        self.emit(EventKind::State(StateChange { instance, from, to, cause, zone, protected, market, details }));
    }

    fn start(&mut self) {
        if let Some(to) = self.history.desired_at_start {
            self.catch_up_to_desired(to);
        }
        for member in &self.history.fleet.named {
            self.move_to(&member.id, if member.in_standby { State::Standby } else { State::InService }, None);
        }
        (0..self.history.fleet.unnamed).for_each(|nth| self.move_to(&Fleet::stand_in(nth), State::InService, None));
        self.history.fleet.pooled.iter().for_each(|id| self.move_to(id, self.warm, None));
        self.emit(EventKind::Run { phase: RunPhase::Started });
    }

    /// The desired capacity is found at this value, by changes that are not recorded if it was at another.
    fn catch_up_to_desired(&mut self, to: u32) {
        if self.desired.replace(to) != Some(to) {
            self.emit(EventKind::Desired { to, cause: DesiredCause::Start, by: None });
        }
    }

    fn change_desired(&mut self, change: &DesiredChange) {
        self.catch_up_to_desired(change.from);
        let (cause, by) = match &change.trigger {
            Some(Trigger::Alarm { policy, .. } | Trigger::Executed { policy }) => {
                (DesiredCause::Policy, policy.parse().ok())
            }
            Some(Trigger::Scheduled { .. }) => (DesiredCause::Schedule, None),
            Some(Trigger::Unknown { .. }) => (DesiredCause::Other, None),
            _ => (DesiredCause::User, None),
        };
        let call = match change.trigger {
            Some(Trigger::Created) => Some("create-auto-scaling-group"),
            Some(Trigger::Set) => Some("set-desired-capacity"),
            Some(Trigger::Updated { .. }) => Some("update-auto-scaling-group"),
            _ => None,
        };
        call.into_iter().for_each(|action| self.emit(EventKind::Action { action }));
        self.desired = Some(change.to);
        self.emit(EventKind::Desired { to: change.to, cause, by });
    }

    fn begin(&mut self, activity: &Activity) {
        match activity.effect() {
            Some((id, Effect::Launch)) => {
                if matches!(activity.description, Description::LaunchFromPool { .. }) {
                    self.find_in_pool(id);
                }
                self.move_to(id, State::Pending, Some(cause(activity.why(), Cause::ScaleOut)))
            }
            Some((id, Effect::Attach)) => self.move_to(id, State::Pending, Some(Cause::Attached)),
            Some((id, Effect::ExitStandby)) => self.move_to(id, State::Pending, Some(Cause::User)),
            Some((id, Effect::EnterStandby)) => self.move_to(id, State::EnteringStandby, Some(Cause::User)),
            Some((id, Effect::Detach)) => self.move_to(id, State::Detaching, Some(Cause::User)),
            Some((id, Effect::Terminate)) => self.begin_termination(id, activity),
            None if activity.is_failed_launch() => {
                let zone = zone_or_unknown(activity.zone.as_ref());
                self.emit(EventKind::LaunchFailed { zone, reason: LaunchFailure::Refused });
            }
            None if activity.is_blocked_scale_in() => self.block_scale_in(&activity.description),
            None => match &activity.description {
                Description::LaunchIntoPool { instance } => {
                    self.move_to(instance, State::WarmedPending, Some(Cause::WarmPool));
                }
                Description::TerminateInPool { instance } => self.begin_termination(instance, activity),
                Description::Unknown { .. } => {}
                other => self.remark(None, other.to_string()),
            },
        }
        let instance = passage(activity, self.warm).map(|(id, ..)| id);
        activity.unknown_words().for_each(|words| self.remark(instance, format!("AWS says \"{words}\"")));
    }

    /// An instance's way into the warm pool may be missing, but it was there.
    fn find_in_pool(&mut self, id: &InstanceId) {
        if !self.states.get(id).is_some_and(|state| state.is_warm()) {
            self.move_to(id, self.warm, None);
        }
    }

    fn begin_termination(&mut self, id: &InstanceId, activity: &Activity) {
        let (why, state) =
            (activity.why(), passage(activity, self.warm).map_or(State::Terminating, |(_, state, _)| state));
        if !self.states.contains_key(id) {
            // Its way in is missing, but it was there.
            self.move_to(id, if state.is_pooled() { self.warm } else { State::InService }, None);
        }
        let instance = id.clone();
        match why {
            Why::TakenOut(Reason::SpotNotice) => self.emit(EventKind::Spot { instance, phase: SpotPhase::Notice }),
            Why::TakenOut(reason) => match symptom(reason) {
                Some(cause) => self.emit(EventKind::Health { instance, to: Health::Unhealthy, cause }),
                None if reason.is_unhealthy() => self.remark(Some(id), format!("taken out for {reason}")),
                None => {}
            },
            _ => {}
        }
        if let Some(pick) = self.picks.get(id).filter(|_| activity.is_scale_in()) {
            self.emit(EventKind::Picked { instance: id.clone(), steps: pick.applied.clone(), ties: pick.ties });
        }
        let cause = match cause(why, Cause::ScaleIn) {
            Cause::ScaleIn if state.is_pooled() => Cause::WarmPool,
            cause => cause,
        };
        self.move_to(id, state, Some(cause));
    }

    fn block_scale_in(&mut self, description: &Description) {
        let reason =
            if *description == Description::NoneReturned { Obstacle::CustomPolicy } else { Obstacle::Protection };
        match self.desired.map(|desired| self.capacity.saturating_sub(desired.into())).filter(|surplus| *surplus > 0) {
            Some(surplus) => self.emit(EventKind::Blocked { surplus, reason }),
            None => self.remark(None, description.to_string()),
        }
    }

    fn end(&mut self, activity: &Activity) {
        let Some((id, from, to)) = passage(activity, self.warm) else { return };
        if activity.status != Status::Successful {
            let is_launch = from.is_warming() || activity.instance_if(Effect::Launch).is_some();
            let what = if is_launch { "its launch" } else { "its activity" };
            let how = if activity.status == Status::Failed { "fails" } else { "is cancelled" };
            self.remark(Some(id), format!("{what} {how}"));
        } else if self.states.get(id) == Some(&from) && (activity.end.is_some() || !from.without_pool().is_leaving()) {
            self.move_to(id, to, None);
        }
    }

    fn notice(&mut self, notice: &Notice) {
        self.remark(Some(&notice.instance), format!("hook {} begins its wait", notice.hook));
    }
}

/// The instance that an activity moves, the state that it is in meanwhile, and the one that a success leaves it in.
fn passage(activity: &Activity, warm: State) -> Option<(&InstanceId, State, State)> {
    let (meanwhile, after) = match (&activity.description, activity.effect().map(|(_, effect)| effect)) {
        _ if activity.is_failed_launch() => return None,
        (Description::LaunchIntoPool { .. }, _) => (State::WarmedPending, warm),
        (Description::ReturnToPool { .. }, _) => (State::Returning, warm),
        (Description::TerminateInPool { .. }, _) => (State::WarmedTerminating, State::WarmedTerminated),
        (_, Some(Effect::Launch | Effect::Attach | Effect::ExitStandby)) => (State::Pending, State::InService),
        (_, Some(Effect::EnterStandby)) => (State::EnteringStandby, State::Standby),
        (_, Some(Effect::Detach)) => (State::Detaching, State::Detached),
        (_, Some(Effect::Terminate)) => (State::Terminating, State::Terminated),
        (_, None) => return None,
    };
    Some((activity.description.instance()?, meanwhile, after))
}

fn zone_or_unknown(zone: Option<&Zone>) -> Zone {
    zone.cloned().unwrap_or_else(|| "unknown".into())
}

/// The model's cause for an activity, given the one that it has if it only follows the desired capacity.
fn cause(why: Why<'_>, for_capacity: Cause) -> Cause {
    match why {
        Why::Capacity => for_capacity,
        Why::Request if for_capacity == Cause::ScaleIn => Cause::User,
        Why::Zones => Cause::ZoneRebalance,
        Why::Launched(Purpose::Unhealthy) => Cause::Unhealthy,
        Why::TakenOut(reason) if reason.is_unhealthy() => Cause::Unhealthy,
        Why::Launched(Purpose::Refresh) | Why::TakenOut(Reason::Refresh) => Cause::InstanceRefresh,
        Why::Launched(Purpose::SpotAtRisk) | Why::TakenOut(Reason::SpotAtRisk | Reason::SpotNotice) => {
            Cause::CapacityRebalance
        }
        Why::Launched(Purpose::MaxLifetime) | Why::TakenOut(Reason::MaxLifetime) => Cause::MaxLifetime,
        Why::Launched(Purpose::NewSplit) => Cause::ScaleIn,
        Why::TakenOut(Reason::LaunchFailure) => Cause::LaunchAbandoned,
        Why::Request | Why::Launched(_) | Why::TakenOut(_) | Why::Unknown => Cause::Other,
    }
}

fn symptom(reason: &Reason) -> Option<HealthCause> {
    match reason {
        Reason::Balancer => Some(HealthCause::LoadBalancer),
        Reason::NotRunning => Some(HealthCause::NotRunning),
        Reason::MarkedByUser => Some(HealthCause::User),
        Reason::StatusCheck | Reason::StatusChecks => Some(HealthCause::StatusCheck),
        _ => None,
    }
}
