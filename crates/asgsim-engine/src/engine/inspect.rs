//! Looking at a run, which changes nothing.

use asgsim_kernel::{Span, Time};
use asgsim_scenario::{Group, Hook, InstanceId, RunsOn, Trigger};

use super::Engine;
use crate::event::RunPhase;
use crate::orchestrator::Orchestrator;
use crate::work::Meters;
use crate::{ContainerInstanceView, GroupView, InstanceView, Question, RefreshView, actors};

impl Engine {
    /// The virtual time.
    pub fn now(&self) -> Time {
        self.cx.now()
    }

    /// How far the run has come.
    pub fn phase(&self) -> RunPhase {
        self.cx.phase()
    }

    /// How many steps have been taken: the engine's effort, in a unit that no machine's speed affects.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// How many of the commands given to [`apply`](Self::apply) were refused.
    pub fn refused_calls(&self) -> u64 {
        self.refused_calls
    }

    /// When something is next due, if anything is.
    pub fn next_deadline(&self) -> Option<Time> {
        Some(self.next_timer().unwrap_or(Time::NEVER).min(self.work.next_at()))
            .filter(|at| *at != Time::NEVER && self.phase() != RunPhase::Finished)
    }

    /// When something other than a piece of work is next due, if anything is.
    pub fn next_timer(&self) -> Option<Time> {
        self.cx.next_timer().map(|(at, _)| at)
    }

    /// The question that the group waits to have answered, if any. Unless [`reply`](Self::reply) comes before the next
    /// step or command, the scenario's own model of the function answers it.
    pub fn question(&self) -> Option<Question> {
        self.group.question(self.group_view())
    }

    /// Whether there is a [`question`](Self::question). This costs nothing to ask.
    pub fn has_question(&self) -> bool {
        self.group.has_question()
    }

    /// The whole group. It takes time in proportion to the fleet.
    pub fn view(&self) -> GroupView {
        GroupView::of(self.now(), &self.settings, self.fleet(), &self.work)
    }

    /// The group's settings.
    pub fn group(&self) -> &Group {
        self.settings.group()
    }

    /// Whether the group has been deleted, and its last instance has left.
    pub fn is_gone(&self) -> bool {
        self.settings.is_deleted() && self.fleet().totals().instances == 0
    }

    /// One instance, which may be a detached one. A terminated one is forgotten.
    pub fn instance(&self, id: &InstanceId) -> Option<InstanceView> {
        self.fleet().find(id).map(|key| InstanceView::of(key, &self.settings, self.fleet(), &self.work))
    }

    /// An instance as ECS sees it, if it is in the scenario's ECS cluster.
    pub fn container_instance(&self, id: &InstanceId) -> Option<ContainerInstanceView> {
        let Some(Orchestrator::Ecs(ecs)) = &self.orchestrator else { return None };
        ContainerInstanceView::of(self.fleet().find(id)?, ecs.cluster(), &self.work)
    }

    /// The group's hooks, in the order that it got them.
    pub fn lifecycle_hooks(&self) -> impl Iterator<Item = &Hook> {
        self.settings.hooks().iter().map(|(_, hook)| &**hook)
    }

    /// The instance refresh that is under way, if one is.
    pub fn instance_refresh(&self) -> Option<RefreshView> {
        self.group.rollout().progress(self.group_view())
    }

    /// How long a handler that runs there takes to hear that this instance waits for this hook.
    pub fn notification_delay(&self, instance: &InstanceId, hook: &Hook, place: RunsOn) -> Span {
        let delay = |key| {
            actors::notification_delay(&self.cx, &self.fleet()[key], hook, Trigger::Wait, place, self.settings.timing())
        };
        self.fleet().find(instance).map_or(Span::ZERO, delay)
    }
}
