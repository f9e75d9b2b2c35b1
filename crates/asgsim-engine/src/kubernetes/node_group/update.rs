//! An update of a managed node group: launch some nodes ahead, replace the old ones a few at a time, and shrink back.

use std::collections::BTreeMap;

use asgsim_kernel::{Span, Stream, TimerId};
use asgsim_scenario::{GroupKeys, InstanceId, LaunchSource, LaunchTemplate, UpdateConfig, UpdateStrategy, limits};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::event::{Drainer, EventKind, UpdateChange, UpdateError, UpdateStatus};
use crate::keys::Key;
use crate::kubernetes::census::Census;
use crate::kubernetes::drain_rules::DrainRules;
use crate::kubernetes::drains::Draining;
use crate::kubernetes::{View, calls};
use crate::timer::{KubernetesTimer, UpdateTimer};

/// How long it waits for new nodes, and for an old node's pods.
const PATIENCE: Span = Span::from_secs(900);
/// How long a drained node is left before it is terminated.
const REST: Span = Span::from_secs(60);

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
    pub is_autoscaler_adding_nodes: bool,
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
    old_at_first: usize,
    /// The old instances that have not been drawn yet.
    old: IndexSet<Key, FxBuildHasher>,
    /// Those that have, each with the end of its rest once it is drained.
    replacing: BTreeMap<Key, Option<TimerId>>,
    /// The end of its patience, while it waits for the group.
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

    pub fn start(&mut self, step: &mut Draining<'_>, view: View<'_>, request: UpdateRequest) {
        let (group, target) = (view.settings.group(), request.launch_template.clone().map(LaunchSource::Template));
        let is_old = |key: &Key| target.is_none() || view.fleet.spec_of(*key).launched_from() != target.as_ref();
        let staying = view.fleet.keys_where(|instance| !instance.state().is_leaving());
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
            old_at_first: old.len(),
            old,
            replacing: BTreeMap::new(),
            deadline: None,
            draws: step.cx.seed().named("update").numbered(step.cx.now().as_nanos()).stream(),
        }));
        update.announce(step, UpdateStatus::InProgress, None, None);
        let keys = GroupKeys {
            launch_template: request.launch_template.map(Some),
            max_size: Some(group.max_size + surge),
            desired_capacity: Some(group.desired_capacity + surge),
            ..GroupKeys::default()
        };
        calls::update_group(step.cluster, EKS, keys);
    }

    /// Moves the update on, if there is one. After any call that this makes, it must be reviewed again.
    pub fn review(&mut self, step: &mut Draining<'_>, inputs: Inputs<'_>) {
        let Some(update) = &mut self.current else { return };
        let (view, has_every_node) = (inputs.view, inputs.census.upcoming(inputs.view) == 0);
        if view.settings.is_deleted() {
            return self.end(step, UpdateStatus::Cancelled, None, None);
        }
        if update.stage == Stage::Surging && has_every_node {
            update.stage = Stage::Replacing;
            update.old.iter().for_each(|key| step.cordon(*key, true));
            update.set_waiting(step, false);
        }
        if update.stage == Stage::Replacing {
            update.draw_nodes(step, inputs);
            if update.old.is_empty() && update.replacing.is_empty() {
                update.stage = Stage::Shrinking;
            }
        }
        let totals = view.fleet.totals();
        let is_at_rest = has_every_node && totals.terminating == 0 && totals.capacity <= view.settings.desired();
        match update.stage {
            Stage::Shrinking if inputs.is_autoscaler_adding_nodes => {
                self.end(step, UpdateStatus::Successful, None, None)
            }
            Stage::Shrinking if is_at_rest => self.shrink(step, view),
            _ => update.set_waiting(step, update.replacing.is_empty()),
        }
    }

    /// Returns the instance that it has the group terminate, if any.
    pub fn fire(&mut self, step: &mut Draining<'_>, inputs: Inputs<'_>, timer: UpdateTimer) -> Option<Key> {
        let update = self.current.as_mut().expect("an update's timers end with it");
        match timer {
            UpdateTimer::Rested(key) => {
                update.replacing.remove(&key);
                calls::terminate(step.cluster, inputs.view, key, EKS, false);
                return Some(key);
            }
            // Protection, or a long hook of the user's own, can keep the group from coming to rest.
            UpdateTimer::Deadline if update.stage == Stage::Shrinking && inputs.census.upcoming(inputs.view) == 0 => {
                self.shrink(step, inputs.view);
            }
            UpdateTimer::Deadline => self.end(step, UpdateStatus::Failed, Some(UpdateError::NodeCreationFailure), None),
        }
        None
    }

    pub fn note_drain_ended(&mut self, step: &mut Draining<'_>, view: View<'_>, key: Key, has_succeeded: bool) {
        let Some(update) = &mut self.current else { return };
        if has_succeeded || update.force {
            let rested = step.cx.set_timer_after(REST, KubernetesTimer::Update(UpdateTimer::Rested(key)));
            update.replacing.insert(key, Some(rested));
        } else {
            let instance = Some(view.fleet[key].id.clone());
            self.end(step, UpdateStatus::Failed, Some(UpdateError::PodEvictionFailure), instance);
        }
    }

    /// An instance has begun to leave the group, so it needs no replacing. EKS's hook takes over any drain of it.
    pub fn note_leaving(&mut self, step: &mut Draining<'_>, key: Key) {
        let Some(update) = &mut self.current else { return };
        update.old.swap_remove(&key);
        if let Some(rested) = update.replacing.remove(&key) {
            step.cx.cancel(rested);
            step.stop(key, EKS);
        }
    }

    /// The run's duration is over. The update is left as it stands, and counts as unfinished.
    pub fn abandon(&mut self) {
        self.current = None;
    }

    /// Steps both sizes back by one, or ends the update if they are back.
    fn shrink(&mut self, step: &mut Draining<'_>, view: View<'_>) {
        let (update, group) = (self.current.as_mut().expect("an update is under way"), view.settings.group());
        update.set_waiting(step, false);
        if update.surge == 0 {
            return self.end(step, UpdateStatus::Successful, None, None);
        }
        update.surge -= 1;
        let lower = |size: u32| Some(size.saturating_sub(1).max(group.min_size));
        let (max_size, desired_capacity) = (lower(group.max_size), lower(group.desired_capacity));
        calls::update_group(step.cluster, EKS, GroupKeys { max_size, desired_capacity, ..GroupKeys::default() });
    }

    /// An update that fails stops where it is, with the sizes raised and the old nodes cordoned.
    fn end(&mut self, step: &mut Draining<'_>, to: UpdateStatus, error: Option<UpdateError>, at: Option<InstanceId>) {
        let update = self.current.take().expect("an update is under way");
        step.cx.cancel(update.deadline);
        for (key, rested) in &update.replacing {
            step.cx.cancel(*rested);
            step.stop(*key, EKS);
        }
        update.announce(step, to, error, at);
    }
}

impl Update {
    /// Drains old nodes, drawn at random, while that leaves no more than `at_once` missing of the group's usual size.
    fn draw_nodes(&mut self, step: &mut Draining<'_>, inputs: Inputs<'_>) {
        let usual_size = inputs.view.settings.desired().saturating_sub(self.surge.into());
        let missing = usual_size.saturating_sub(inputs.census.ready_capacity());
        while !self.old.is_empty() && self.replacing.len() as u64 + missing < self.at_once.into() {
            let drawn = step.cx.dice().below(&mut self.draws, self.old.len());
            let key = self.old.swap_remove_index(drawn).expect("the draw is below the count");
            self.replacing.insert(key, None);
            step.start(key, EKS, DrainRules::of_eks(PATIENCE));
        }
    }

    fn set_waiting(&mut self, step: &mut Draining<'_>, is_waiting: bool) {
        if !is_waiting {
            step.cx.cancel(self.deadline.take());
        } else if self.deadline.is_none() {
            self.deadline = Some(step.cx.set_timer_after(PATIENCE, KubernetesTimer::Update(UpdateTimer::Deadline)));
        }
    }

    fn announce(&self, step: &mut Draining<'_>, to: UpdateStatus, error: Option<UpdateError>, at: Option<InstanceId>) {
        let done = self.old_at_first - self.old.len() - self.replacing.len();
        let percentage_complete = (100 * done).checked_div(self.old_at_first).unwrap_or(100) as u32;
        tracing::info!("the node group's update is {to}");
        step.cx.emit(EventKind::NodeGroupUpdate(UpdateChange { to, percentage_complete, error, instance: at }));
    }
}
