//! Which events are worth a line of the timeline.

use std::collections::BTreeSet;

use asgsim_engine::event::{
    AlarmState, Fleet, GroupSettings, HandlerPhase, HookPhase, Machine, Member, RunPhase, SpotPhase, StateChange,
    TargetState,
};
use asgsim_engine::{ById, Event, EventKind};
use asgsim_kernel::Time;
use asgsim_scenario::{AppVersion, InstanceId, LaunchSource, Name, Process, Scenario, State};

use super::Happening;

/// Turns events into happenings. It keeps the earlier values that are needed to say what an event changed.
#[derive(Debug, Default)]
pub(super) struct HappeningFilter {
    begun: bool,
    desired: u32,
    /// The alarms that have left their starting state.
    evaluated: BTreeSet<Name>,
    settings: Option<Box<GroupSettings>>,
    /// Whether the last event was a Spot machine being taken back, which makes its shutdown not worth a line.
    reclaiming: bool,
    has_pool: bool,
    /// The versions whose application never starts, and the instances that have one.
    failing_versions: Vec<AppVersion>,
    failing: ById<LaunchSource>,
    /// Whether ECS protects the instances that run tasks. It does so with every job, so that is not worth a line.
    ecs_protects: bool,
    /// When a user's call set protection, for as long as the events are of that call.
    protection_call: Option<Time>,
}

impl HappeningFilter {
    pub fn new(scenario: &Scenario) -> Self {
        Self {
            ecs_protects: scenario.ecs.as_ref().is_some_and(|ecs| ecs.manages_protection()),
            failing_versions: scenario.versions.iter().filter(|version| version.app_fails).cloned().collect(),
            ..Self::default()
        }
    }

    /// Whether an instance has a version whose application never starts.
    pub fn is_failing(&self, instance: &InstanceId) -> bool {
        self.failing.contains_key(instance)
    }

    /// Takes an event and the instance that it is about as that was before it. The others have had the event already.
    pub fn happening_of(
        &mut self,
        Event { t, kind: event }: &Event,
        before: Option<Member>,
        fleet: &Fleet,
    ) -> Option<Happening> {
        let reclaims = matches!(event, EventKind::Spot { phase: SpotPhase::Reclaimed, .. });
        let reclaimed = std::mem::replace(&mut self.reclaiming, reclaims);
        self.protection_call = match event {
            EventKind::Action { action: "set-instance-protection" } => Some(*t),
            EventKind::Protection { .. } => self.protection_call,
            _ => None,
        };
        match event {
            EventKind::Protection { .. } if self.ecs_protects && self.protection_call != Some(*t) => None,
            EventKind::Machine { .. } if reclaimed => None,
            EventKind::Run { phase: RunPhase::Started } => {
                self.begun = true;
                let totals = fleet.totals();
                let pooled = (self.has_pool || totals.pooled > 0).then_some(totals.pooled);
                let others = totals.instances - totals.in_service - totals.pooled;
                Some(Happening::Began { in_service: totals.in_service, pooled, others })
            }
            EventKind::WarmPool { .. } => {
                self.has_pool = true;
                None
            }
            EventKind::Group(settings) => {
                let from = self.settings.replace(settings.clone())?;
                Some(Happening::Settings { from, to: settings.clone() })
            }
            EventKind::Desired { to, cause, by } => {
                let from = std::mem::replace(&mut self.desired, *to);
                let needed = if *to < from { Process::Terminate } else { Process::Launch };
                let mut suspended = self.settings.iter().flat_map(|settings| &settings.suspended_processes).copied();
                let suspended = suspended.find(|process| process.in_aws_terms() == needed);
                let range = (from.min(*to), from.max(*to));
                self.begun.then(|| Happening::Desired {
                    from,
                    to: *to,
                    range,
                    cause: *cause,
                    by: by.clone(),
                    suspended,
                    sizing: None,
                })
            }
            EventKind::Alarm { name, to } => {
                let is_first_all_clear = self.evaluated.insert(name.clone()) && *to == AlarmState::Ok;
                (!is_first_all_clear).then(|| Happening::Alarm { name: name.clone(), to: *to })
            }
            EventKind::State(change) => self.follow_version(change).or(of_state(change).filter(|_| self.begun)),
            EventKind::Refused { action, reason } => Some(Happening::Refused { action, reason: reason.clone() }),
            EventKind::Blocked { surplus, reason } => Some(Happening::Blocked { surplus: *surplus, reason: *reason }),
            EventKind::Machine { to: Machine::Stopped, .. } => {
                is_crash(before).then_some(Happening::MachineDown(Machine::Stopped))
            }
            EventKind::Machine { to: Machine::ShuttingDown, .. } => {
                let is_let_go =
                    |member: Member| member.state.is_leaving_pool() && member.state != State::WarmedTerminatingWait;
                (!before.is_some_and(is_let_go)).then_some(Happening::MachineDown(Machine::ShuttingDown))
            }
            EventKind::Target { to: TargetState::Draining, .. } => Some(Happening::Deregistering),
            EventKind::WorkLost { workload, count, cause, .. } => {
                Some(Happening::WorkLost { workload: workload.clone(), count: *count, cause: *cause })
            }
            EventKind::Protection { to, .. } => Some(Happening::Protected(*to)),
            EventKind::Health { to, cause, .. } => Some(Happening::Marked(*to, *cause)),
            EventKind::Hook { hook, phase: HookPhase::Started { heartbeat_timeout, .. }, .. } => {
                Some(Happening::WaitBegan { hook: hook.clone(), heartbeat_timeout: *heartbeat_timeout })
            }
            EventKind::Handler { hook, phase, .. }
                if !matches!(phase, HandlerPhase::Started | HandlerPhase::Queued) =>
            {
                Some(Happening::HandlerLost { hook: hook.clone(), phase: *phase })
            }
            other => of_replacement(other),
        }
    }

    /// Returns what is to be said in place of "in service", of an instance whose application never starts.
    fn follow_version(&mut self, change: &StateChange) -> Option<Happening> {
        let source = change.details.as_ref().and_then(|details| details.launched_from.as_ref());
        if let Some(source) = source.filter(|source| self.failing_versions.iter().any(|it| it.describes(source))) {
            self.failing.insert(change.instance.clone(), source.clone());
        }
        if matches!(change.to.without_pool(), State::Terminated | State::Removed) {
            self.failing.swap_remove(&change.instance);
        }
        let enters_service = change.to.is_in_service() && !change.from.is_some_and(State::is_in_service);
        self.failing.get(&change.instance).filter(|_| enters_service).cloned().map(Happening::AppFails)
    }
}

/// Whether a machine that is now stopped has crashed, given the instance as it was `before`. If not, it was stopped to be
/// used again, or was so from the start.
pub fn is_crash(before: Option<Member>) -> bool {
    before.is_none_or(|member| match member.machine {
        Machine::ShuttingDown | Machine::Stopping | Machine::Hibernating => false,
        Machine::Pending => !member.state.is_warm(),
        _ => true,
    })
}

fn of_replacement(event: &EventKind) -> Option<Happening> {
    Some(match event {
        EventKind::Spot { phase, .. } => Happening::Spot(*phase),
        EventKind::Outage { zone, until } => Happening::Outage { zone: zone.clone(), until: *until },
        EventKind::LaunchFailed { zone, reason } => Happening::LaunchFailed { zone: zone.clone(), reason: *reason },
        EventKind::PolicyFailed { reason } => Happening::PolicyFailed(reason.clone()),
        EventKind::Recorded { text, .. } => Happening::Recorded(text.clone()),
        _ => return None,
    })
}

fn of_state(change: &StateChange) -> Option<Happening> {
    let was = |test: fn(State) -> bool| change.from.is_some_and(test);
    match change.to {
        to if to.is_returning() => (!was(State::is_leaving)).then_some(Happening::Returning),
        to if to.is_warming() => (!was(State::is_warming)).then_some(Happening::Warming),
        to if to.is_leaving_pool() => {
            (!was(State::is_leaving_pool)).then_some(Happening::LeavingPool(change.cause.into()))
        }
        _ if change.is_warm_start() => change.cause.map(Happening::WarmStart),
        to if to.is_leaving() => (!was(State::is_leaving)).then_some(Happening::Leaving(change.cause.into())),
        State::Pending if change.from == Some(State::Stopped) => Some(Happening::Restarted),
        to if to.is_pending() => change.cause.map(Happening::Arriving),
        // Alibaba shows protection as a state, which the protection event has told already.
        to if to.is_in_service() && was(State::is_in_service) => None,
        State::EnteringStandby | State::Detaching => None,
        to => Some(Happening::Reached(to)),
    }
}
