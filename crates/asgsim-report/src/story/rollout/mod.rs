//! The part of a story that is about rollouts: instance refreshes, node group updates and stack updates.

mod happening;

use asgsim_engine::EventKind;
use asgsim_engine::event::{
    Fleet, Member, RefreshFailure, RolloutChange, RolloutKind, RolloutStatus, Round, RunPhase, SignalPhase,
};
use asgsim_scenario::{InstanceId, State, UpdateMethod, UpdateStack};

pub use happening::{RolloutHappening, Rounds, StatusChange};

/// Follows the one rollout that a group can have at a time.
#[derive(Debug, Default)]
pub(super) struct RolloutTracker {
    current: Option<Rollout>,
    /// What the events of a refresh have said, for the `rollout` event that follows them.
    band: Option<(u32, u32)>,
    failure: Option<Box<RefreshFailure>>,
    desired: u32,
}

#[derive(Debug)]
struct Rollout {
    kind: RolloutKind,
    status: RolloutStatus,
    stack: Option<UpdateStack>,
    rounds: u32,
    signals: u64,
}

impl RolloutTracker {
    /// Takes the next event and the fleet after it, and returns its happenings, each with the instance that it is about.
    pub fn observe(&mut self, kind: &EventKind, fleet: &Fleet) -> Vec<(RolloutHappening, Option<InstanceId>)> {
        let mut happenings = Vec::from_iter(self.follow(kind).map(|it| (it, kind.instance().cloned())));
        if self.current.as_ref().is_some_and(Rollout::waits_for_protection) {
            let blocks = |id: &InstanceId| (RolloutHappening::BlocksDeletion, Some(id.clone()));
            match kind {
                EventKind::Rollout(change) if change.to == RolloutStatus::CleanupInProgress => {
                    happenings
                        .extend(fleet.iter().filter(|(_, member, ())| is_held(member)).map(|(id, ..)| blocks(id)));
                }
                EventKind::Superseded { instance, .. } if fleet.get(instance).is_some_and(is_held) => {
                    happenings.push(blocks(instance));
                }
                _ => {}
            }
        }
        happenings
    }

    fn follow(&mut self, event: &EventKind) -> Option<RolloutHappening> {
        match event {
            EventKind::Refresh(change) => {
                self.band = Some((change.min_healthy_percentage, change.max_healthy_percentage));
            }
            EventKind::RefreshFailure(failure) => self.failure = Some(failure.clone()),
            EventKind::Checkpoint { percentage } => return Some(RolloutHappening::Checkpoint(*percentage)),
            EventKind::Rollout(RolloutChange { round: Some(round), .. }) => {
                return Some(RolloutHappening::Rounds(self.current.as_mut()?.begin_round(*round)));
            }
            EventKind::Rollout(change)
                if change.to == RolloutStatus::InProgress
                    && self.current.as_ref().is_some_and(Rollout::destroys_first) =>
            {
                return Some(RolloutHappening::Recreated);
            }
            EventKind::Rollout(change) => {
                return Some(RolloutHappening::StatusChange(Box::new(self.change_status(change))));
            }
            EventKind::ResourceSignal { phase, .. } => {
                self.current.as_mut()?.signals += u64::from(*phase == SignalPhase::Received);
                return Some(RolloutHappening::Signal(*phase));
            }
            EventKind::Superseded { to: false, .. } => return Some(RolloutHappening::Restored),
            EventKind::Superseded { .. } => {
                let is_rollback = self.current.as_ref()?.status == RolloutStatus::RollbackInProgress;
                return Some(if is_rollback { RolloutHappening::Discarded } else { RolloutHappening::Superseded });
            }
            EventKind::Desired { to, cause, by } => {
                let is_raised = std::mem::replace(&mut self.desired, *to) < *to && cause.is_stack_update(by.as_ref());
                if is_raised && let Some(UpdateMethod::Rolling(policy)) = self.current.as_ref()?.method() {
                    return Some(RolloutHappening::Raised(policy.min_instances_in_service));
                }
            }
            EventKind::Run { phase: RunPhase::Stopped } => {
                return self.current.as_ref().map(|it| RolloutHappening::Unfinished(it.kind, it.status));
            }
            _ => {}
        }
        None
    }

    fn change_status(&mut self, change: &RolloutChange) -> StatusChange {
        let (kind, status) = (change.kind, change.to);
        let rollout = match self.current.take() {
            Some(rollout) => Rollout { status, rounds: 0, ..rollout },
            None => Rollout { kind, status, stack: change.update.as_deref().cloned(), rounds: 0, signals: 0 },
        };
        let (stack, signals) = (rollout.stack.clone(), rollout.signals);
        self.current = (!status.has_ended()).then_some(rollout);
        StatusChange { change: change.clone(), band: self.band.take(), failure: self.failure.take(), stack, signals }
    }
}

impl Rollout {
    fn method(&self) -> Option<UpdateMethod<'_>> {
        self.stack.as_ref().map(UpdateStack::method)
    }

    fn destroys_first(&self) -> bool {
        self.stack.as_ref().is_some_and(UpdateStack::destroys_first)
    }

    /// Whether CloudFormation is deleting a group. Terraform would clear the protection.
    fn waits_for_protection(&self) -> bool {
        self.status != RolloutStatus::InProgress && matches!(self.method(), Some(UpdateMethod::Replacing(_)))
    }

    fn begin_round(&mut self, Round { terminates, replaces, .. }: Round) -> Rounds {
        self.rounds += 1;
        let is_rollback = self.status == RolloutStatus::RollbackInProgress;
        Rounds { first: self.rounds, last: self.rounds, is_rollback, terminates, replaces, largest: terminates }
    }
}

fn is_held(member: &Member) -> bool {
    member.superseded && member.protected && member.state == State::InService
}
