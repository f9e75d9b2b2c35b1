//! CloudFormation's rolling update: raise the sizes if a batch would leave too few, and then terminate batch after
//! batch, the oldest first. It waits for the newcomers of each, and never for the old instances to be gone.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use asgsim_kernel::Time;
use asgsim_scenario::{
    Group, GroupKeys, InstanceId, LaunchSource, Process, RollingUpdate, SignalsWhen, State, UpdateStack,
};

use super::{
    Progress, announce_signal, in_service, is_launched, is_ready_to_signal, source_keys, update_group, with_desired,
};
use crate::cx::Cx;
use crate::event::{Cause, EventKind, RolloutChange, RolloutError, RolloutStatus, Round, SignalPhase};
use crate::group::View;
use crate::instances::{Instance, List};
use crate::keys::Key;
use crate::notice::Change;
use crate::order::{FleetOrder, InstanceOrder, Order};

/// The outdated instances that count toward the desired capacity.
const OUTDATED: &[List] = &[List::Outdated, List::OutdatedProtected, List::OutdatedPending];

#[derive(Clone, Debug)]
pub(super) struct Rolling {
    policy: RollingUpdate,
    signals_when: Option<SignalsWhen>,
    began: Time,
    /// What the group is to launch from, if that changes.
    target: Option<LaunchSource>,
    /// The update that undoes that.
    undo: GroupKeys,
    /// The processes that it has suspended, and that were not suspended before.
    suspended: Vec<Process>,
    /// The `min_size` before it was raised, while it is.
    usual_min_size: Option<u32>,
    /// The desired capacity that it leaves the group at.
    desired: u32,
    /// Whether the template states one. If not, a rollback takes the raised one for the group's own.
    has_configured_capacity: bool,
    pass: Pass,
    stage: Stage,
    /// The round's newcomers that have yet to signal. One that has left never will.
    silent: BTreeMap<Key, InstanceId>,
}

/// One pass over the fleet: the update itself, or its rollback.
#[derive(Clone, Debug)]
struct Pass {
    /// The instances that are still to be terminated, the oldest last. Some may have left by themselves.
    queue: Vec<Key>,
    /// How many there were at first.
    total: u64,
    batch_size: u32,
    /// The greatest weight among them. `min_instances_in_service` is in capacity units, as the group's sizes are.
    heaviest: u32,
    /// How many newcomers have failed to signal.
    failures: u64,
    /// How complete the update was when this rollback of it began.
    turned_back_at: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Starting,
    BetweenRounds,
    /// So much capacity has yet to be InService.
    Launching(u64),
    AwaitingSignals,
    Pausing,
}

impl Rolling {
    pub fn start(view: View<'_>, keys: &UpdateStack, policy: &RollingUpdate) -> (Self, Vec<Order>) {
        let (group, target) = (view.settings.group(), keys.launch_source());
        let mut updated = group.updated(&keys.keys());
        let suspended = policy.suspend_processes.iter().filter(|process| updated.suspended_processes.insert(**process));
        let suspended = suspended.copied().collect();
        let is_outdated = |instance: &Instance| target.is_none() || source_of(view, instance) != target.as_ref();
        let (pass, marking) = Pass::over(view, policy, is_outdated);
        let rolling = Self {
            policy: policy.clone(),
            signals_when: keys.signals_when,
            began: view.now,
            target,
            undo: source_keys(group),
            suspended,
            usual_min_size: None,
            desired: group.desired_capacity,
            has_configured_capacity: keys.stated_capacity(view.settings.configured_capacity()).is_some(),
            pass,
            stage: Stage::Starting,
            silent: BTreeMap::new(),
        };
        (rolling, vec![update_group(updated), marking])
    }

    pub fn hear(&mut self, cx: &mut Cx, view: View<'_>, key: Key, change: &Change) {
        let instance = &view.fleet[key];
        if let (Change::EnteredService, Stage::Launching(awaited @ 1..)) = (change, self.stage)
            && is_newcomer(view, instance)
        {
            self.stage = Stage::Launching(awaited.saturating_sub(instance.status.weight.into()));
            if self.policy.wait_on_resource_signals {
                self.silent.insert(key, instance.id.clone());
            }
        }
        if matches!(change, Change::EnteredService | Change::AppStarted | Change::Role(_))
            && is_ready_to_signal(view, instance, self.signals_when)
            && let Some(id) = self.silent.remove(&key)
        {
            announce_signal(cx, &id, SignalPhase::Received);
        }
    }

    pub fn review(&mut self, cx: &mut Cx, view: View<'_>, progress: &mut Progress) -> Vec<Order> {
        loop {
            match self.stage {
                Stage::Starting => {
                    self.stage = Stage::BetweenRounds;
                    if let Some(raise) = self.raise_sizes(cx, view, progress) {
                        return vec![raise];
                    }
                }
                Stage::BetweenRounds => return self.begin_round(cx, view, progress),
                // Fewer come than it awaits if the desired capacity has fallen.
                Stage::Launching(awaited) if awaited == 0 || view.totals().pending + view.shortage() == 0 => {
                    self.pause(cx, progress, awaited);
                }
                Stage::Launching(awaited) if progress.is_wait_over => {
                    let needed = (view.desired() * u64::from(self.policy.min_active_instances_percent)).div_ceil(100);
                    if in_service(view) < needed {
                        return self.fail(cx, view, progress, RolloutError::NotInService);
                    }
                    self.pause(cx, progress, awaited);
                }
                Stage::AwaitingSignals if self.silent.is_empty() || progress.is_wait_over => {
                    self.pass.failures += self.silent.len() as u64;
                    std::mem::take(&mut self.silent)
                        .values()
                        .for_each(|id| announce_signal(cx, id, SignalPhase::Missed));
                    if self.pass.failures > self.pass.failures_allowed(&self.policy) {
                        return self.fail(cx, view, progress, RolloutError::SignalsMissing);
                    }
                    self.stage = Stage::BetweenRounds;
                }
                Stage::Pausing if progress.is_wait_over => self.stage = Stage::BetweenRounds,
                Stage::Launching(_) | Stage::AwaitingSignals | Stage::Pausing => return Vec::new(),
            }
        }
    }

    /// Launches ahead, if a batch would otherwise leave fewer than `min_instances_in_service`.
    fn raise_sizes(&mut self, cx: &mut Cx, view: View<'_>, progress: &mut Progress) -> Option<Order> {
        let mut group = view.settings.group().clone();
        let raised =
            (self.policy.min_instances_in_service + self.pass.batch_size * self.pass.heaviest).min(group.max_size);
        if self.pass.total == 0 || raised <= group.desired_capacity {
            return None;
        }
        self.await_launches(cx, progress, u64::from(raised).saturating_sub(view.desired().max(view.totals().capacity)));
        self.usual_min_size.get_or_insert(group.min_size);
        (group.min_size, group.desired_capacity) = (raised, raised);
        Some(update_group(group))
    }

    fn begin_round(&mut self, cx: &mut Cx, view: View<'_>, progress: &mut Progress) -> Vec<Order> {
        progress.percentage_complete = self.pass.percentage_complete();
        let batch = self.pass.next_batch(view);
        if batch.is_empty() {
            return self.finish(cx, view, progress);
        }

        // It replaces only as many as it takes to have the original desired capacity in new instances.
        let up_to_date = view.desired().saturating_sub(view.totals().capacity_on(OUTDATED));
        let lacking = u64::from(self.desired).saturating_sub(up_to_date);
        let (mut replaces, mut replaced, mut dropped) = (0, 0, 0);
        for weight in batch.iter().map(|key| view.fleet[*key].status.weight) {
            if replaced < lacking {
                (replaces, replaced) = (replaces + 1, replaced + u64::from(weight));
            } else {
                dropped += weight;
            }
        }
        let round = Round { terminates: batch.len() as u32, replaces, max_batch_size: self.policy.max_batch_size };
        cx.emit(EventKind::Rollout(RolloutChange { round: Some(round), ..progress.change() }));
        if replaced > 0 {
            // A surplus takes the place of as many launches.
            self.await_launches(cx, progress, replaced.saturating_sub(view.surplus()));
        }

        let decrement = (dropped > 0).then(|| {
            let group = self.with_usual_min_size(view);
            let lowered = group.desired_capacity.saturating_sub(dropped);
            update_group(with_desired(group, lowered))
        });
        let terminations =
            batch.into_iter().map(|key| Order::Instance(key, InstanceOrder::Terminate(Cause::StackUpdate)));
        decrement.into_iter().chain(terminations).collect()
    }

    fn await_launches(&mut self, cx: &mut Cx, progress: &mut Progress, capacity: u64) {
        self.stage = Stage::Launching(capacity);
        progress.wait(cx, UpdateStack::IN_SERVICE_TIMEOUT);
    }

    /// The capacity that is `absent`, since it never came into service, counts as silent.
    fn pause(&mut self, cx: &mut Cx, progress: &mut Progress, absent: u64) {
        self.pass.failures += absent.div_ceil(self.pass.heaviest.into());
        self.stage = if self.policy.wait_on_resource_signals { Stage::AwaitingSignals } else { Stage::Pausing };
        progress.wait(cx, self.policy.pause());
    }

    fn finish(&mut self, cx: &mut Cx, view: View<'_>, progress: &mut Progress) -> Vec<Order> {
        progress.finish(cx);
        let mut group = self.with_usual_min_size(view);
        group.suspended_processes.retain(|process| !self.suspended.contains(process));
        vec![update_group(with_desired(group, self.desired)), Order::Fleet(FleetOrder::MarkOutdated(Vec::new()))]
    }

    /// Turns to replacing what the update has launched. A rollback that fails stops where it is.
    fn fail(&mut self, cx: &mut Cx, view: View<'_>, progress: &mut Progress, error: RolloutError) -> Vec<Order> {
        self.silent.clear();
        if progress.is_rolling_back() {
            progress.enter(cx, RolloutStatus::RollbackFailed, Some(error));
            return vec![Order::Fleet(FleetOrder::MarkOutdated(Vec::new()))];
        }
        progress.enter(cx, RolloutStatus::RollbackInProgress, Some(error));

        let is_changed = |instance: &Instance| {
            let has_target = self.target.is_none() || source_of(view, instance) == self.target.as_ref();
            has_target && instance.first_seen >= self.began && !instance.status.outdated
        };
        let (pass, marking) = Pass::over(view, &self.policy, is_changed);
        self.pass = Pass { turned_back_at: Some(progress.percentage_complete), ..pass };
        self.stage = Stage::Starting;
        let group = self.with_usual_min_size(view).updated(&self.undo);
        if !self.has_configured_capacity {
            self.desired = group.desired_capacity;
        }
        vec![update_group(group), marking]
    }

    fn with_usual_min_size(&mut self, view: View<'_>) -> Group {
        let mut group = view.settings.group().clone();
        group.min_size = self.usual_min_size.take().unwrap_or(group.min_size).min(group.desired_capacity);
        group
    }
}

impl Pass {
    /// A pass over the instances that count toward the desired capacity and pass a test, with the order that marks them.
    fn over(view: View<'_>, policy: &RollingUpdate, is_outdated: impl Fn(&Instance) -> bool) -> (Self, Order) {
        let outdated = view.fleet.keys_where(|instance| counts(instance) && is_outdated(instance));
        let mut queue = outdated.clone();
        queue.sort_by_key(|key| Reverse((view.fleet[*key].born(), *key)));
        let heaviest = queue.iter().map(|key| view.fleet[*key].status.weight).fold(1, u32::max);
        let max_size = view.settings.group().max_size;
        let room = max_size.saturating_sub(policy.min_instances_in_service) / heaviest;
        let batch_size = policy.batch_size(max_size).min(room).min(queue.len() as u32).max(1);
        let pass = Self { total: queue.len() as u64, queue, batch_size, heaviest, failures: 0, turned_back_at: None };
        (pass, Order::Fleet(FleetOrder::MarkOutdated(outdated)))
    }

    fn next_batch(&mut self, view: View<'_>) -> Vec<Key> {
        let oldest_first = std::iter::from_fn(|| self.queue.pop());
        oldest_first.filter(|key| view.fleet.get(*key).is_some_and(counts)).take(self.batch_size as usize).collect()
    }

    fn failures_allowed(&self, policy: &RollingUpdate) -> u64 {
        self.total - (self.total * u64::from(policy.min_successful_instances_percent)).div_ceil(100)
    }

    fn percentage_complete(&self) -> u32 {
        let left = (100 * self.queue.len() as u64).checked_div(self.total).unwrap_or(0) as u32;
        self.turned_back_at.map_or(100 - left, |reached| reached * left / 100)
    }
}

fn is_newcomer(view: View<'_>, instance: &Instance) -> bool {
    !instance.status.outdated && instance.is_newly_in_service(view.now) && is_launched(view, instance)
}

fn counts(instance: &Instance) -> bool {
    (instance.state() == State::InService || instance.state().is_pending()) && !instance.status.superseded
}

fn source_of<'a>(view: View<'a>, instance: &Instance) -> Option<&'a LaunchSource> {
    view.fleet.spec(instance.status.spec).launched_from()
}
