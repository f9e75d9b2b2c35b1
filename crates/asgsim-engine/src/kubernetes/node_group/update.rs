//! An update of a managed node group: launch some nodes ahead, replace the old ones a few at a time, and shrink back.

use std::collections::BTreeMap;

use asgsim_kernel::{Span, Stream, TimerId};
use asgsim_scenario::{GroupKeys, InstanceId, LaunchSource, LaunchTemplate, UpdateConfig, UpdateStrategy, limits};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::event::{Drainer, EventKind, RolloutChange, RolloutError, RolloutKind, RolloutStatus};
use crate::keys::Key;
use crate::kubernetes::ControlPlane;
use crate::kubernetes::drain_rules::DrainRules;
use crate::kubernetes::drains::Owner;
use crate::orchestrator::{Census, View, calls};
use crate::timer::{KubernetesTimer, UpdateTimer};

/// How long it waits for the group, or for new nodes to be Ready.
const NODE_READY_TIMEOUT: Span = Span::from_secs(900);
/// How long a drained node is left before it is terminated.
const WAIT_AFTER_DRAIN: Span = Span::from_secs(60);

const EKS: Drainer = Drainer::NodeGroupUpdate;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct UpdateRequest {
    pub launch_template: Option<LaunchTemplate>,
    pub force: bool,
    pub config: UpdateConfig,
}

/// What an update watches besides the group.
#[derive(Clone, Copy)]
pub(in crate::kubernetes) struct Inputs<'a> {
    pub view: View<'a>,
    pub census: &'a Census,
}

#[derive(Clone, Default)]
pub(in crate::kubernetes) struct Updates {
    current: Option<Box<Update>>,
}

#[derive(Clone)]
struct Update {
    force: bool,
    at_once: u32,
    stage: Stage,
    /// By how much the sizes are still raised.
    surge: u32,
    max_size_before: u32,
    desired_before: u32,
    old_at_first: usize,
    /// The old instances that have not been drawn yet.
    old: IndexSet<Key, FxBuildHasher>,
    /// Those that have, each with the time of its termination once it is drained.
    replacing: BTreeMap<Key, Option<TimerId>>,
    /// When it stops waiting for the group, while it waits.
    deadline: Option<TimerId>,
    draws: Stream,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Surging,
    Replacing,
    Shrinking,
}

impl Updates {
    pub fn is_under_way(&self) -> bool {
        self.current.is_some()
    }

    pub fn start(&mut self, plane: &mut ControlPlane<'_>, view: View<'_>, request: UpdateRequest) {
        let (group, target) = (view.settings.group(), request.launch_template.clone().map(LaunchSource::Template));
        let is_old = |key: &Key| target.is_none() || view.fleet.spec_of(*key).launched_from() != target.as_ref();
        let staying = view.fleet.keys_where(|instance| !instance.state().is_leaving() && !instance.state().is_pooled());
        let old: IndexSet<_, _> = staying.into_iter().filter(is_old).collect();
        let at_once = request.config.unavailable_of(group.desired_capacity);
        let surge = match request.config.update_strategy {
            UpdateStrategy::Default if !old.is_empty() => at_once.max(2 * group.availability_zones.len() as u32),
            _ => 0,
        }
        .min(limits::INSTANCES - group.max_size);
        let update = self.current.insert(Box::new(Update {
            force: request.force,
            at_once,
            stage: if surge > 0 { Stage::Surging } else { Stage::Replacing },
            surge,
            max_size_before: group.max_size,
            desired_before: group.desired_capacity,
            old_at_first: old.len(),
            old,
            replacing: BTreeMap::new(),
            deadline: None,
            draws: plane.cx.seed().named("update").numbered(plane.cx.now().as_nanos()).stream(),
        }));
        update.announce(plane, RolloutStatus::InProgress, None, None);
        let keys = GroupKeys {
            launch_template: request.launch_template.map(Some),
            max_size: Some(group.max_size + surge),
            desired_capacity: Some(group.desired_capacity + surge),
            ..GroupKeys::default()
        };
        calls::update_group(plane.cluster, EKS, keys);
    }

    /// Moves the update on, if there is one. After any call that this makes, it must be reviewed again.
    pub fn review(&mut self, plane: &mut ControlPlane<'_>, inputs: Inputs<'_>, is_autoscaler_adding_nodes: bool) {
        let Some(update) = &mut self.current else { return };
        let (view, has_every_node) = (inputs.view, inputs.census.upcoming(inputs.view) == 0);
        if view.settings.is_deleted() {
            return self.end(plane, RolloutStatus::Cancelled, None, None);
        }
        if update.stage == Stage::Surging && has_every_node {
            update.stage = Stage::Replacing;
            update.old.iter().for_each(|key| plane.cordon(*key, true));
            update.set_waiting(plane, false);
        }
        if update.stage == Stage::Replacing {
            update.draw_nodes(plane, inputs);
            if update.old.is_empty() && update.replacing.is_empty() {
                update.stage = Stage::Shrinking;
            }
        }
        let totals = view.fleet.totals();
        let is_at_rest = has_every_node && totals.terminating == 0 && totals.capacity <= view.settings.desired();
        match update.stage {
            Stage::Shrinking if is_autoscaler_adding_nodes => self.end(plane, RolloutStatus::Successful, None, None),
            Stage::Shrinking if is_at_rest => self.shrink(plane, view),
            _ => update.set_waiting(plane, update.replacing.is_empty()),
        }
    }

    /// Returns the instance that it has the group terminate, if any.
    pub fn fire(&mut self, plane: &mut ControlPlane<'_>, inputs: Inputs<'_>, timer: UpdateTimer) -> Option<Key> {
        let update = self.current.as_mut().expect("an update's timers end with it");
        match timer {
            UpdateTimer::Terminate(key) => {
                update.replacing.remove(&key);
                calls::terminate(plane.cluster, inputs.view, key, EKS, false);
                return Some(key);
            }
            // Protection, or a long hook of the user's own, can keep the group from coming to rest.
            UpdateTimer::Deadline if update.stage == Stage::Shrinking && inputs.census.upcoming(inputs.view) == 0 => {
                self.shrink(plane, inputs.view);
            }
            UpdateTimer::Deadline => {
                self.end(plane, RolloutStatus::Failed, Some(RolloutError::NodeCreationFailure), None)
            }
        }
        None
    }

    pub fn note_drain_ended(&mut self, plane: &mut ControlPlane<'_>, view: View<'_>, key: Key, has_succeeded: bool) {
        let Some(update) = &mut self.current else { return };
        if has_succeeded || update.force {
            let termination =
                plane.cx.set_timer_after(WAIT_AFTER_DRAIN, KubernetesTimer::Update(UpdateTimer::Terminate(key)));
            update.replacing.insert(key, Some(termination));
        } else {
            let instance = Some(view.fleet[key].id.clone());
            self.end(plane, RolloutStatus::Failed, Some(RolloutError::PodEvictionFailure), instance);
        }
    }

    /// An instance has begun to leave the group, so it needs no replacing. EKS's hook takes over any drain of it.
    pub fn note_leaving(&mut self, plane: &mut ControlPlane<'_>, key: Key) {
        let Some(update) = &mut self.current else { return };
        update.old.swap_remove(&key);
        if let Some(termination) = update.replacing.remove(&key) {
            plane.cx.cancel(termination);
            plane.stop_drain(key, Owner::NodeGroupUpdate);
        }
    }

    /// The run's duration is over. The update is left as it stands, and counts as unfinished.
    pub fn abandon(&mut self) {
        self.current = None;
    }

    /// Steps both sizes back by one, or ends the update if they are back.
    fn shrink(&mut self, plane: &mut ControlPlane<'_>, view: View<'_>) {
        let (update, group) = (self.current.as_mut().expect("an update is under way"), view.settings.group());
        update.set_waiting(plane, false);
        if update.surge == 0 {
            return self.end(plane, RolloutStatus::Successful, None, None);
        }
        update.surge -= 1;
        // Something else may have lowered a size meanwhile, and the update takes none below its old value.
        let lower = |size: u32, before: u32| if size > before.max(group.min_size) { size - 1 } else { size };
        let desired = lower(group.desired_capacity, update.desired_before);
        let (max_size, desired_capacity) =
            (Some(lower(group.max_size, update.max_size_before).max(desired)), Some(desired));
        calls::update_group(plane.cluster, EKS, GroupKeys { max_size, desired_capacity, ..GroupKeys::default() });
    }

    /// An update that fails stops where it is, with the sizes raised and the old nodes cordoned.
    fn end(
        &mut self,
        plane: &mut ControlPlane<'_>,
        to: RolloutStatus,
        error: Option<RolloutError>,
        instance: Option<InstanceId>,
    ) {
        let update = self.current.take().expect("an update is under way");
        plane.cx.cancel(update.deadline);
        for (key, termination) in &update.replacing {
            plane.cx.cancel(*termination);
            plane.stop_drain(*key, Owner::NodeGroupUpdate);
        }
        update.announce(plane, to, error, instance);
    }
}

impl Update {
    /// Drains old nodes, drawn at random, while that leaves no more than `at_once` missing of the group's usual size.
    fn draw_nodes(&mut self, plane: &mut ControlPlane<'_>, inputs: Inputs<'_>) {
        let usual_size = inputs.view.settings.desired().saturating_sub(self.surge.into());
        let missing = usual_size.saturating_sub(inputs.census.ready_capacity());
        while !self.old.is_empty() && self.replacing.len() as u64 + missing < self.at_once.into() {
            let drawn = plane.cx.dice().below(&mut self.draws, self.old.len());
            let key = self.old.swap_remove_index(drawn).expect("the draw is below the count");
            self.replacing.insert(key, None);
            plane.start_drain(key, Owner::NodeGroupUpdate, DrainRules::of_eks(UpdateConfig::DRAIN_TIMEOUT));
        }
    }

    fn set_waiting(&mut self, plane: &mut ControlPlane<'_>, is_waiting: bool) {
        if !is_waiting {
            plane.cx.cancel(self.deadline.take());
        } else if self.deadline.is_none() {
            self.deadline =
                Some(plane.cx.set_timer_after(NODE_READY_TIMEOUT, KubernetesTimer::Update(UpdateTimer::Deadline)));
        }
    }

    fn announce(
        &self,
        plane: &mut ControlPlane<'_>,
        to: RolloutStatus,
        error: Option<RolloutError>,
        instance: Option<InstanceId>,
    ) {
        let done = self.old_at_first - self.old.len() - self.replacing.len();
        let percentage_complete = (100 * done).checked_div(self.old_at_first).unwrap_or(100) as u32;
        tracing::info!("the node group's update is {to}");
        plane.cx.emit(EventKind::Rollout(RolloutChange {
            error,
            instance,
            ..RolloutChange::new(RolloutKind::NodeGroupUpdate, to, percentage_complete)
        }));
    }
}
