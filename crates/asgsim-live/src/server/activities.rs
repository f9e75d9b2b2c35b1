//! Builds scaling activities from events. It keeps those in progress, and a bounded number that have ended.

use std::collections::VecDeque;
use std::sync::Arc;

use asgsim_engine::event::{
    Cause, EndedBy, HookPhase, LaunchFailure, Obstacle, StateChange, TargetState, Token, WarmupPhase,
};
use asgsim_engine::{ById, Event, EventKind};
use asgsim_history::wording::Description;
use asgsim_kernel::{Span, Time};
use asgsim_scenario::{HookResult, InstanceId, Name, Scenario, State, Zone};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};

use super::account::Account;
use super::causes::Causes;
use super::dates::Calendar;
use crate::Location;
use crate::driver::route::{self, Route};

const KEPT: usize = 10_000;
const VISIBLE_FOR: Span = Span::from_secs(42 * 86_400);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Launch,
    Terminate,
    EnterStandby,
    ExitStandby,
    Attach,
    Detach,
    /// A scale-in that found nobody to remove.
    Blocked(Obstacle),
}

impl Kind {
    /// The activity that a change of state begins, if it begins one.
    pub fn of(change: &StateChange) -> Option<Self> {
        let is_listed = change.from.is_none();
        match (change.to.without_pool(), change.cause) {
            (State::Pending, Some(Cause::Attached)) => Some(Self::Attach),
            (State::Pending, _) if change.from == Some(State::Standby) => Some(Self::ExitStandby),
            _ if change.is_warm_start() => Some(Self::Launch),
            (State::EnteringStandby, _) => Some(Self::EnterStandby),
            (State::Detaching, _) => Some(Self::Detach),
            (State::Terminating, _) => Some(Self::Terminate),
            (to, _) if is_listed && to.is_pending() => Some(Self::Launch),
            (to, _) if is_listed && to.is_leaving() => Some(Self::Terminate),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Status {
    PreInService,
    InProgress,
    MidLifecycleAction,
    MidTerminatingLifecycleAction,
    #[serde(rename = "WaitingForELBConnectionDraining")]
    Draining,
    WaitingForInstanceWarmup,
    Successful,
    Failed,
    Cancelled,
}

impl Status {
    pub const fn progress(self) -> u32 {
        match self {
            Self::PreInService => 30,
            Self::MidLifecycleAction => 40,
            Self::InProgress | Self::Draining | Self::WaitingForInstanceWarmup => 50,
            Self::MidTerminatingLifecycleAction => 60,
            Self::Successful | Self::Failed | Self::Cancelled => 100,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Activity {
    pub number: u64,
    pub kind: Kind,
    pub instance: Option<InstanceId>,
    zone: Option<Zone>,
    /// Its route, if that leads into or out of the warm pool.
    pub pool_route: Option<Route>,
    pub cause: Arc<str>,
    began: Time,
    pub start_time: Timestamp,
    pub end_time: Option<Timestamp>,
    pub status: Status,
    pub message: Option<String>,
    pub was_held: bool,
    tokens: Vec<(Name, Token)>,
    /// How a hook abandoned it, if one did.
    abandoned: Option<String>,
}

impl Activity {
    pub fn id(&self, account: &Account) -> String {
        account.id("activity", self.number)
    }

    pub fn description(&self) -> String {
        let description = match (self.kind, self.instance.clone()) {
            (Kind::Blocked(Obstacle::CustomPolicy), _) => Description::NoneReturned,
            (Kind::Blocked(_), _) => Description::AllProtected,
            (_, None) => Description::FailedLaunch,
            (Kind::Launch, Some(instance)) => match self.pool_route {
                None => Description::Launch { instance },
                Some((Location::WarmPool, _)) => Description::LaunchFromPool { instance },
                Some(_) => Description::LaunchIntoPool { instance },
            },
            (Kind::Terminate, Some(instance)) => match self.pool_route {
                None if self.status == Status::Draining => Description::Draining { instance },
                None => Description::Terminate { instance },
                Some((Location::WarmPool, _)) => Description::TerminateInPool { instance },
                Some(_) => Description::ReturnToPool { instance },
            },
            (Kind::EnterStandby, Some(instance)) => Description::EnterStandby { instance },
            (Kind::ExitStandby, Some(instance)) => Description::ExitStandby { instance },
            (Kind::Attach, Some(instance)) => Description::Attach { instance },
            (Kind::Detach, Some(instance)) => Description::Detach { instance },
        };
        description.write(self.message.as_deref())
    }

    /// A scenario has no subnets and no zone ids, so those are made from the zone's name.
    pub fn details(&self) -> Value {
        let of = |zone| json!({ "Subnet ID": format!("subnet-{zone}"), "Availability Zone": zone, "Availability Zone ID": zone });
        self.zone.as_ref().map_or_else(|| json!({}), of)
    }

    fn is_warming_up(&self) -> bool {
        self.status == Status::WaitingForInstanceWarmup
    }

    fn follow_wait(&mut self, hook: &Name, phase: &HookPhase) {
        match *phase {
            HookPhase::Started { token, .. } => self.tokens.push((hook.clone(), token)),
            HookPhase::Ended { result: HookResult::Abandon, by } if by != EndedBy::Cancelled => {
                let Some((_, token)) = self.tokens.iter().find(|(name, _)| name == hook) else { return };
                let how = match by {
                    EndedBy::HeartbeatTimeout | EndedBy::GlobalTimeout => "Heartbeat Timeout",
                    _ => "Lifecycle Action Completed with ABANDON Result",
                };
                self.abandoned = Some(format!(
                    "Instance failed to complete user's Lifecycle Action: Lifecycle Action with token {token} was \
                     abandoned: {how}"
                ));
            }
            _ => {}
        }
    }
}

fn succeeded(activity: Activity) -> Activity {
    Activity { status: Status::Successful, ..activity }
}

pub struct Activities {
    calendar: Calendar,
    causes: Causes,
    open: ById<Activity>,
    /// In the order that they ended.
    ended: VecDeque<Activity>,
    begun: u64,
}

impl Activities {
    pub fn new(scenario: &Scenario, calendar: Calendar) -> Self {
        Self {
            calendar,
            causes: Causes::new(scenario, calendar),
            open: ById::default(),
            ended: VecDeque::new(),
            begun: 0,
        }
    }

    /// Those that AWS would still show, in no order.
    pub fn visible(&self, now: Time) -> impl Iterator<Item = &Activity> {
        self.open.values().chain(&self.ended).filter(move |activity| now <= activity.began + VISIBLE_FOR)
    }

    pub fn begun(&self) -> u64 {
        self.begun
    }

    /// Takes the events of one step, and returns for each the activity that it ends, if any. A batch's cause names all
    /// its instances, so no event can be taken alone.
    pub fn observe(&mut self, step: &[Event]) -> Vec<Option<Activity>> {
        self.causes.begin_step();
        (0..step.len()).map(|place| self.observe_first(&step[place..])).collect()
    }

    fn observe_first(&mut self, events: &[Event]) -> Option<Activity> {
        let (event, t) = (&events[0], events[0].t);
        let open = event.kind.instance().and_then(|id| self.open.get_mut(id));
        let ended = match (&event.kind, open) {
            (EventKind::State(change), _) => self.change_state(t, change, events),
            // A launch ends only after its instance's warmup, which begins just before the instance is in service.
            (EventKind::Warmup { phase: WarmupPhase::Started, .. }, Some(activity))
                if activity.kind == Kind::Launch =>
            {
                activity.status = Status::WaitingForInstanceWarmup;
                None
            }
            (EventKind::Warmup { instance, .. }, Some(activity)) if activity.is_warming_up() => {
                self.open.swap_remove(instance).map(succeeded)
            }
            (EventKind::Target { to: TargetState::Draining, .. }, Some(activity)) => {
                activity.status = Status::Draining;
                None
            }
            (EventKind::Hook { hook, phase, .. }, Some(activity)) => {
                activity.follow_wait(hook, phase);
                None
            }
            (EventKind::LaunchFailed { zone, reason }, _) => {
                let message = match reason {
                    LaunchFailure::ZoneOutage => format!("The zone {zone} is down. Launching EC2 instance failed."),
                    _ => format!("There is no capacity in the zone {zone}. Launching EC2 instance failed."),
                };
                let activity = self.begin(t, Kind::Launch, self.causes.of_failed_launch(t));
                Some(Activity { zone: Some(zone.clone()), status: Status::Failed, message: Some(message), ..activity })
            }
            (EventKind::Blocked { reason, .. }, _) => {
                let activity = self.begin(t, Kind::Blocked(*reason), self.causes.of_blocked_scale_in(t));
                Some(Activity { status: Status::Cancelled, ..activity })
            }
            _ => None,
        };
        self.causes.observe(event);
        let ended = Activity { end_time: Some(self.calendar.date(t)), ..ended? };
        self.ended.push_back(ended.clone());
        self.ended.drain(..self.ended.len().saturating_sub(KEPT));
        Some(ended)
    }

    fn begin(&mut self, began: Time, kind: Kind, cause: Arc<str>) -> Activity {
        self.begun += 1;
        Activity {
            number: self.begun,
            kind,
            instance: None,
            zone: None,
            pool_route: None,
            cause,
            began,
            start_time: self.calendar.date(began),
            end_time: None,
            status: Status::InProgress,
            message: None,
            was_held: false,
            tokens: Vec::new(),
            abandoned: None,
        }
    }

    fn change_state(&mut self, t: Time, change: &StateChange, rest: &[Event]) -> Option<Activity> {
        let id = &change.instance;
        let cancelled = |activity: Activity| {
            let message = activity.abandoned.clone().unwrap_or_else(|| "The instance was terminated first.".into());
            Activity { status: Status::Cancelled, message: Some(message), ..activity }
        };
        let superseded = Kind::of(change).and_then(|kind| {
            let cause = self.causes.of(t, kind, change, rest);
            let activity = self.begin(t, kind, cause);
            let activity = Activity {
                instance: Some(id.clone()),
                zone: Some(change.zone.clone()),
                pool_route: route::through_pool(change),
                ..activity
            };
            // An instance that has been in service was launched, however soon it leaves.
            self.open
                .insert(id.clone(), activity)
                .map(|it| if it.is_warming_up() { succeeded(it) } else { cancelled(it) })
        });
        let activity = self.open.get_mut(id)?;
        activity.was_held |= change.to.without_pool() == State::TerminatingWait;
        activity.status = match change.to.without_pool() {
            State::Pending | State::PendingProceed => Status::PreInService,
            State::PendingWait => Status::MidLifecycleAction,
            State::TerminatingWait => Status::MidTerminatingLifecycleAction,
            State::Terminating | State::TerminatingProceed | State::EnteringStandby | State::Detaching => {
                Status::InProgress
            }
            State::TerminatingRetained => return self.open.swap_remove(id).map(cancelled),
            State::InService if activity.is_warming_up() => Status::WaitingForInstanceWarmup,
            _ => return self.open.swap_remove(id).map(succeeded),
        };
        superseded
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_does_not_grow_with_the_length_of_the_run() {
        let toml = r#"duration = "1h"
            timing = { preset = "instant" }
            group = { min_size = 0, max_size = 5600 }
            actions = [
                { at = "1m", do = "set-desired-capacity", desired_capacity = 5600 },
                { at = "2m", do = "set-desired-capacity", desired_capacity = 20 },
            ]"#;
        let scenario = toml.parse().unwrap();
        let mut activities = Activities::new(&scenario, Calendar::Real(crate::Speed::REAL));
        let mut events = Vec::new();
        asgsim_engine::run(&scenario, &mut events).unwrap();
        events.chunk_by(|a, b| a.t == b.t).for_each(|step| _ = activities.observe(step));
        assert!(activities.begun > KEPT as u64 + 1000);
        assert_eq!(activities.ended.len(), KEPT);
        assert!(activities.open.len() <= 20 && activities.causes.remembered() <= 20);
        assert_eq!(activities.visible(Time::ZERO + Span::DAY * 73).count(), 0);
    }
}
