//! Which events are worth a line of the timeline.

use std::collections::BTreeSet;

use asgsim_engine::event::{
    AlarmState, Cause, DesiredCause, FleetTotals, GroupSettings, HandlerPhase, HealthCause, HookPhase, LaunchFailure,
    LossCause, Machine, Member, Obstacle, RefreshChange, RefreshFailure, RefreshStatus, RejectionReason, RunPhase,
    SpotPhase, StateChange, TargetState,
};
use asgsim_engine::{Event, EventKind};
use asgsim_kernel::{Span, Time};
use asgsim_scenario::{Health, Name, Process, Scenario, State, Zone};

use super::{ClusterHappening, Ending, Motive, Sizing};

/// Something that happened, apart from when and to which instance.
#[derive(Clone, Debug, PartialEq)]
pub enum Happening {
    /// The run began, with so many instances in service and so many in other states.
    Began { in_service: u64, others: u64 },
    /// A call was made whose effects, if any, do not show at once.
    Called(&'static str),
    /// A call was refused.
    Refused { action: &'static str, reason: String },
    /// The desired capacity changed. The process that would follow it may be `suspended`. Where it stands for several
    /// changes, `range` has the least and the greatest value. If managed scaling made the last of them, `sizing` is why.
    Desired {
        from: u32,
        to: u32,
        range: (u32, u32),
        cause: DesiredCause,
        by: Option<Name>,
        suspended: Option<Process>,
        sizing: Option<Box<Sizing>>,
    },
    /// An alarm went off, stopped, or ran out of data.
    Alarm { name: Name, to: AlarmState },
    /// The group's settings changed.
    Settings { from: Box<GroupSettings>, to: Box<GroupSettings> },
    /// A scale-in could remove nobody.
    Blocked { surplus: u64, reason: Obstacle },
    /// An instance began to launch, or to return to service.
    Arriving(Cause),
    /// Instances that had been stopped for reuse were started again.
    Restarted,
    /// An instance began to leave.
    Leaving(Motive),
    /// An instance reached a state that it rests in.
    Reached(State),
    /// A machine went down, and not because the group was done with it.
    MachineDown(Machine),
    /// An instance's health mark changed.
    Marked(Health, HealthCause),
    /// An instance's scale-in protection changed.
    Protected(bool),
    /// The load balancer stopped sending an instance traffic.
    Deregistering,
    /// Work was cut off.
    WorkLost { workload: Name, count: u64, cause: LossCause },
    /// Work was turned away.
    WorkRejected { workload: Name, count: u64, reason: RejectionReason },
    /// A hook began to hold an instance.
    WaitBegan { hook: Name, heartbeat_timeout: Span },
    /// A handler missed an instance, gave up on it or died.
    HandlerLost { hook: Name, phase: HandlerPhase },
    /// A hook let an instance go.
    WaitEnded(Ending),
    /// A Spot machine was warned, or taken back.
    Spot(SpotPhase),
    /// A zone went down.
    Outage { zone: Zone, until: Time },
    /// A launch could not be made.
    LaunchFailed { zone: Zone, reason: LaunchFailure },
    /// An instance refresh changed its status, and the failure that made it do so.
    Refresh(RefreshChange, Option<Box<RefreshFailure>>),
    /// An instance refresh reached the checkpoint at this percentage.
    Checkpoint(u32),
    /// The custom termination policy gave no usable answer, for this reason.
    PolicyFailed(String),
    /// A real history says this.
    Recorded(String),
    /// Something happened in the cluster.
    Cluster(ClusterHappening),
    /// The duration ended while instances were leaving.
    DurationOver,
}

impl Happening {
    /// Whether it is what a call does, when it comes straight after one.
    pub(super) fn is_effect_of_call(&self) -> bool {
        if let Self::Cluster(happening) = self {
            return happening.is_effect_of_call();
        }
        matches!(
            self,
            Self::Refused { .. }
                | Self::Desired { cause: DesiredCause::User, by: None, .. }
                | Self::Settings { .. }
                | Self::Leaving(Motive::Cause(Cause::User))
                | Self::Arriving(Cause::User)
                | Self::Marked(_, HealthCause::User)
                | Self::Protected(_)
                | Self::MachineDown(_)
                | Self::Spot(SpotPhase::Recommendation | SpotPhase::Notice)
                | Self::Outage { .. }
                | Self::Refresh(..)
                | Self::WaitEnded(Ending { by: asgsim_engine::event::EndedBy::Action, .. })
        )
    }

    /// Merges a `later` one into it, if one line can describe both, and says whether it did.
    pub(super) fn merge(&mut self, later: &Self) -> bool {
        match (self, later) {
            (
                Self::Desired { to, range, cause, by, suspended, sizing, .. },
                Self::Desired {
                    to: latest,
                    range: (low, high),
                    cause: its_cause,
                    by: its_by,
                    suspended: its_suspended,
                    sizing: its_sizing,
                    ..
                },
            ) if cause == its_cause && by == its_by && suspended == its_suspended => {
                (*to, *range) = (*latest, (range.0.min(*low), range.1.max(*high)));
                sizing.clone_from(its_sizing);
            }
            // A change and its undoing would cancel out.
            (Self::Settings { from, to }, Self::Settings { to: latest, .. }) if from != latest => to.clone_from(latest),
            (Self::Blocked { surplus, reason }, Self::Blocked { surplus: latest, reason: its }) if reason == its => {
                *surplus = *latest;
            }
            (
                Self::WorkLost { workload, count, cause },
                Self::WorkLost { workload: its, count: more, cause: its_cause },
            ) if workload == its && cause == its_cause => {
                *count += more;
            }
            (
                Self::WorkRejected { workload, count, reason },
                Self::WorkRejected { workload: its, count: more, reason: its_reason },
            ) if workload == its && reason == its_reason => {
                *count += more;
            }
            (Self::Cluster(earlier), Self::Cluster(later)) => return earlier.merge(later),
            (earlier, _) => return earlier == later,
        }
        true
    }
}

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
    /// The failure of which the next change in the refresh's status is the result.
    refresh_failure: Option<Box<RefreshFailure>>,
    /// Whether ECS protects the instances that run tasks. It does so with every job, so that is not worth a line.
    ecs_protects: bool,
    /// When a user's call set protection, for as long as the events are of that call.
    protection_call: Option<Time>,
}

impl HappeningFilter {
    pub fn new(scenario: &Scenario) -> Self {
        Self { ecs_protects: scenario.ecs.as_ref().is_some_and(|ecs| ecs.manages_protection()), ..Self::default() }
    }

    /// Takes an event, the instance that it is about as that was before it, and the fleet's totals.
    pub fn happening_of(
        &mut self,
        Event { t, kind: event }: &Event,
        before: Option<Member>,
        totals: FleetTotals,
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
                Some(Happening::Began { in_service: totals.in_service, others: totals.instances - totals.in_service })
            }
            EventKind::Group(to) => {
                let from = self.settings.replace(to.clone())?;
                Some(Happening::Settings { from, to: to.clone() })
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
            EventKind::State(_) if !self.begun => None,
            EventKind::State(change) => of_state(change),
            EventKind::Refused { action, reason } => Some(Happening::Refused { action, reason: reason.clone() }),
            EventKind::Blocked { surplus, reason } => Some(Happening::Blocked { surplus: *surplus, reason: *reason }),
            // A machine that stops after shutting down has been kept for reuse, and has not crashed.
            EventKind::Machine { to: Machine::Stopped, .. }
                if before.is_some_and(|member| member.machine == Machine::ShuttingDown) =>
            {
                None
            }
            EventKind::Machine { to: to @ (Machine::ShuttingDown | Machine::Stopped), .. } => {
                Some(Happening::MachineDown(*to))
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
            EventKind::RefreshFailure(failure) => {
                self.refresh_failure = Some(failure.clone());
                None
            }
            EventKind::Refresh(change) if change.to != RefreshStatus::Pending => {
                Some(Happening::Refresh(*change, self.refresh_failure.take()))
            }
            other => of_replacement(other),
        }
    }
}

fn of_replacement(event: &EventKind) -> Option<Happening> {
    Some(match event {
        EventKind::Spot { phase, .. } => Happening::Spot(*phase),
        EventKind::Outage { zone, until } => Happening::Outage { zone: zone.clone(), until: *until },
        EventKind::LaunchFailed { zone, reason } => Happening::LaunchFailed { zone: zone.clone(), reason: *reason },
        EventKind::Checkpoint { percentage } => Happening::Checkpoint(*percentage),
        EventKind::PolicyFailed { reason } => Happening::PolicyFailed(reason.clone()),
        EventKind::Recorded { text, .. } => Happening::Recorded(text.clone()),
        _ => return None,
    })
}

fn of_state(change: &StateChange) -> Option<Happening> {
    let was = |test: fn(State) -> bool| change.from.is_some_and(test);
    match change.to {
        to if to.is_leaving() => (!was(State::is_leaving)).then_some(Happening::Leaving(change.cause.into())),
        State::Pending if change.from == Some(State::Stopped) => Some(Happening::Restarted),
        to if to.is_pending() => change.cause.map(Happening::Arriving),
        // Alibaba shows protection as a state, which the protection event has told already.
        to if to.is_in_service() && was(State::is_in_service) => None,
        State::EnteringStandby | State::Detaching => None,
        to => Some(Happening::Reached(to)),
    }
}
