//! Instances that stay when they should be replaced, because ECS protects each one that runs a task.

use asgsim_engine::event::{Cause, RefreshChange, RefreshFailure, RolloutStatus, StateChange};
use asgsim_engine::{ById, Engine, EventKind, InstanceView};
use asgsim_scenario::*;

use super::{Harms, rounded};
use crate::hazard::Hazard;
use crate::way::{NodeLoss, Way};

const WHY: &str = "Managed termination protection keeps an instance for as long as it runs a task, and nothing moves tasks \
                   off an instance that is not leaving.";

#[derive(Default)]
pub(super) struct Protection {
    /// When each instance joined the group, and how old it was then.
    members: ById<(Time, Span)>,
    refresh_began: Time,
}

pub(super) fn is_managed(given: &Scenario) -> bool {
    given.ecs.as_ref().is_some_and(|ecs| ecs.manages_protection())
}

/// The instance that a refresh waited for in vain, if ECS protects it.
pub(super) fn awaited<'a>(failure: &'a RefreshFailure, given: &Scenario) -> Option<&'a InstanceId> {
    let RefreshFailure::Stalled(stall) = failure else { return None };
    stall.protected.first().filter(|_| is_managed(given))
}

impl Protection {
    pub fn observe(&mut self, event: &EventKind, way: &Way, given: &Scenario, engine: &Engine, harms: &mut Harms) {
        let now = harms.now;
        match event {
            EventKind::State(StateChange { instance, details: Some(details), .. }) => {
                self.members.insert(instance.clone(), (now, details.age.unwrap_or_default()));
            }
            EventKind::Refresh(RefreshChange { to: RolloutStatus::Pending, .. }) => self.refresh_began = now,
            EventKind::Refresh(RefreshChange { to: RolloutStatus::Successful, takes_protected: false, .. })
                if way.is_own() =>
            {
                if let Some(id) = self.skipped(given, engine) {
                    harms.add(Hazard::ProtectionStalls(Cause::InstanceRefresh), || {
                        let at = rounded(now.elapsed());
                        format!("The instance refresh ends as Successful at {at}, but has skipped {id}. {WHY}")
                    });
                }
            }
            EventKind::RefreshFailure(failure) if way.is_own() => {
                if let Some(id) = awaited(failure, given) {
                    harms.add(Hazard::ProtectionStalls(Cause::InstanceRefresh), || {
                        let at = rounded(now.elapsed());
                        format!("The instance refresh fails at {at}, after waiting an hour for {id}. {WHY}")
                    });
                }
            }
            _ => {}
        }
    }

    pub fn conclude(&self, way: &Way, engine: &Engine, harms: &mut Harms) {
        let (now, lifetime) = (harms.now, engine.group().max_instance_lifetime);
        if *way != Way::Node(NodeLoss::Lifetime) || lifetime.is_zero() {
            return;
        }
        if let Some((it, ..)) = self.protected(engine).find(|(_, joined, age)| *age + (now - *joined) >= lifetime) {
            harms.add(Hazard::ProtectionStalls(Cause::MaxLifetime), || {
                format!("Instance {} reaches the maximum lifetime of {lifetime}, and is not replaced. {WHY}", it.id)
            });
        }
    }

    /// A protected instance that the refresh which has just ended would otherwise have replaced.
    fn skipped(&self, given: &Scenario, engine: &Engine) -> Option<InstanceId> {
        let skips_matching = given.actions.iter().filter(|it| it.at == self.refresh_began).any(
            |it| matches!(&it.command, Command::StartInstanceRefresh { preferences, .. } if preferences.skip_matching),
        );
        let group = engine.group();
        let is_current = |it: &InstanceView| {
            it.launched_from == group.launch_source()
                && (group.instance_types().is_empty() || group.listed_type(it.instance_type.as_ref()).is_some())
        };
        let is_old = |joined: Time| joined < self.refresh_began || joined == Time::ZERO;
        let mut old = self.protected(engine).filter(|(_, joined, _)| is_old(*joined));
        old.find(|(it, ..)| !(skips_matching && is_current(it))).map(|(it, ..)| it.id)
    }

    fn protected(&self, engine: &Engine) -> impl Iterator<Item = (InstanceView, Time, Span)> {
        let present = self.members.iter().filter_map(|(id, (joined, age))| Some((engine.instance(id)?, *joined, *age)));
        present.filter(|(it, ..)| it.protected && it.state.is_in_service())
    }
}
