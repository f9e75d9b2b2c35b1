//! Rollouts of every kind: whether they end well, and whether they stop a release that never starts.

use asgsim_engine::Engine;
use asgsim_engine::event::*;
use asgsim_scenario::*;

use super::{Harms, describe_startup, protection, rounded};
use crate::hazard::Hazard;
use crate::startup::Start;
use crate::way::Way;

pub(super) struct Rollouts {
    pub latest: Option<Rollout>,
    desired: u32,
    /// How the latest launch starts.
    pub start: Start,
}

pub(super) struct Rollout {
    pub kind: RolloutKind,
    pub status: RolloutStatus,
    /// The keys of a stack update.
    pub update: Option<UpdateStack>,
    pub desired_before: u32,
    /// Whether it has launched a version whose application fails.
    pub is_bad: bool,
    last_heard: Time,
}

impl Rollouts {
    pub fn new(given: &Scenario) -> Self {
        let start = Start::new(given, given.group.launch_source().as_ref(), false);
        Self { latest: None, desired: 0, start }
    }

    pub fn under_way(&self) -> Option<&Rollout> {
        self.latest.as_ref().filter(|rollout| !rollout.status.has_ended())
    }

    pub fn observe(&mut self, event: &EventKind, way: &Way, given: &Scenario, engine: &Engine, harms: &mut Harms) {
        let now = harms.now;
        let at = || rounded(now.elapsed());
        match event {
            EventKind::Refused { action: UpdateStack::NAME, reason } if way.is_own() => {
                harms.add(Hazard::RolloutFails, || format!("The stack update at {} is refused. {reason}", at()));
            }
            EventKind::Desired { to, .. } => self.desired = *to,
            EventKind::State(change @ StateChange { instance, to: State::Pending, .. })
                if !given.versions.is_empty() =>
            {
                let source = engine.instance(instance).and_then(|it| it.launched_from);
                let start = Start::new(given, source.as_ref(), change.is_warm_start());
                // Only the scenario's own runs have the versions that fail.
                if way.is_own() || !start.fails(given) {
                    let is_forward = |it: &&mut Rollout| it.status == RolloutStatus::InProgress;
                    self.latest.iter_mut().filter(is_forward).for_each(|it| it.is_bad |= start.fails(given));
                    self.start = start;
                }
            }
            EventKind::State(change @ StateChange { to: State::Pending, .. }) => {
                self.start.is_warm = change.is_warm_start();
            }
            EventKind::RefreshFailure(failure)
                if way.is_own() && protection::awaited(failure, given).is_none() && !self.is_stopping_bad_release() =>
            {
                let why = describe_refresh_failure(failure);
                harms.add(Hazard::RolloutFails, || format!("The instance refresh fails at {}: {why}.", at()));
            }
            EventKind::Rollout(change) => {
                if way.is_own() || change.kind == RolloutKind::NodeGroupUpdate {
                    self.judge_failure(change, given, harms);
                }
                let rollout = self.follow(change, now);
                if way.is_own() && change.to == RolloutStatus::Successful {
                    judge_success(rollout.kind, given, engine.group(), harms);
                }
            }
            _ => {}
        }
    }

    fn follow(&mut self, change: &RolloutChange, now: Time) -> &Rollout {
        let (kind, status) = (change.kind, change.to);
        self.latest.take_if(|rollout| rollout.status.has_ended());
        let rollout = self.latest.get_or_insert_with(|| {
            let (update, desired_before) = (change.update.as_deref().cloned(), self.desired);
            Rollout { kind, status, update, desired_before, is_bad: false, last_heard: now }
        });
        (rollout.status, rollout.last_heard) = (status, now);
        rollout
    }

    /// Whether a failure now would be the very thing that should happen.
    fn is_stopping_bad_release(&self) -> bool {
        self.under_way().is_some_and(|rollout| rollout.is_bad && rollout.status == RolloutStatus::InProgress)
    }

    /// A refresh has told of its failure already, in more detail.
    fn judge_failure(&self, change: &RolloutChange, given: &Scenario, harms: &mut Harms) {
        let Some(error) = change.error.filter(|_| change.kind != RolloutKind::InstanceRefresh) else { return };
        if self.is_stopping_bad_release() {
            return;
        }
        let (noun, at, reason) = (change.kind.noun(), rounded(harms.now.elapsed()), error.reason());
        let what = if change.to == RolloutStatus::RollbackFailed { "rollback of the " } else { "" };
        let hazard = if error == RolloutError::DeleteTimedOut { Hazard::SlowDeletion } else { Hazard::RolloutFails };
        harms.add(hazard, || match (error, &change.instance) {
            (RolloutError::PodEvictionFailure, Some(node)) => format!(
                "The {noun} fails at {at} with {error}: {node} still has pods after {} of draining.",
                UpdateConfig::DRAIN_TIMEOUT
            ),
            (RolloutError::NodeCreationFailure, _) => format!("The {noun} fails at {at} with {error}: {reason}."),
            (RolloutError::SignalsMissing | RolloutError::TargetsUnhealthy, _) => {
                format!("The {what}{noun} fails at {at}: {reason}. {}", describe_startup(given, &self.start))
            }
            _ => format!("The {what}{noun} fails at {at}: {reason}."),
        });
    }

    /// Judges a rollout that has been given all the time that it could need.
    pub fn conclude(&self, engine: &Engine, harms: &mut Harms) {
        let now = harms.now;
        // A rolling update has no deadline, and one that is still making rounds will end.
        let is_moving = |it: &Rollout| it.kind == RolloutKind::RollingUpdate && now - it.last_heard < Span::DAY;
        let Some(rollout) = self.under_way().filter(|it| !is_moving(it)) else { return };
        let is_deleting = rollout.kind == RolloutKind::ReplacingUpdate && rollout.status != RolloutStatus::InProgress;
        harms.add(Hazard::RolloutFails, || {
            let mut instances = engine.view().instances.into_iter();
            let why = if is_deleting && instances.any(|it| it.protected && it.state.is_in_service()) {
                "CloudFormation cannot delete a group while any of its instances is protected from scale-in."
            } else if is_deleting {
                "The group that it deletes is never empty."
            } else {
                "A suspended process can hold it for ever."
            };
            format!("The {} is still under way at {}. {why}", rollout.kind.noun(), now.elapsed())
        });
    }
}

fn judge_success(kind: RolloutKind, given: &Scenario, group: &Group, harms: &mut Harms) {
    let at = rounded(harms.now.elapsed());
    if let Some(version) = group.launch_source().and_then(|it| given.version_of(&it)).filter(|it| it.app_fails) {
        harms.add(Hazard::BadRelease, || {
            let (noun, name) = (kind.noun(), &version.name);
            format!("The {noun} ends as Successful at {at}, though the application of {name} never starts.")
        });
    }
}

fn describe_refresh_failure(failure: &RefreshFailure) -> String {
    match failure {
        RefreshFailure::Alarm { alarms } => format!("it watches {}, which goes into ALARM", listed(alarms)),
        RefreshFailure::Stalled(stall) => {
            let holders = [
                (&stall.protected, "is protected from scale-in"),
                (&stall.standby, "is in Standby"),
                (&stall.unhealthy, "is Unhealthy and not being replaced"),
                (&stall.not_offered, "is not offered by the custom policy"),
            ];
            let why = holders.into_iter().find_map(|(ids, why)| Some(format!("{} {why}", ids.first()?)));
            format!(
                "for an hour it can replace no instance, as {}",
                why.as_deref().unwrap_or("too little capacity is ready")
            )
        }
        RefreshFailure::NewInstances { .. } => "for an hour no new instance becomes ready".into(),
        _ => "it is still replacing instances after 14 days".into(),
    }
}
