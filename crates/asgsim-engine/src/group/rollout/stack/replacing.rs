//! Replacing the whole group, as CloudFormation's replacing update and Terraform do.
//!
//! The engine has one group. So the old group's instances are marked as superseded: they work on, and count toward
//! nothing. The group then finds itself empty, and launches as a new one would.

use std::collections::BTreeSet;

use asgsim_kernel::{Span, Time};
use asgsim_scenario::{CreationPolicy, Group, GroupKeys, SignalsWhen, State, TerraformReplacement, UpdateStack};

use super::{
    Progress, announce_signal, in_service, is_launched, is_ready_to_signal, set_destroyed, source_keys, update_group,
    with_desired,
};
use crate::cx::Cx;
use crate::event::{Cause, RolloutError, RolloutStatus, SignalPhase};
use crate::group::View;
use crate::group::replacement::UNHEALTHY;
use crate::instances::Instance;
use crate::keys::Key;
use crate::notice::{Change, Traffic};
use crate::order::{InstanceOrder, Order};

#[derive(Clone, Debug)]
pub(super) struct Replacing {
    tool: Tool,
    signals_when: Option<SignalsWhen>,
    new: SourceAndSize,
    /// What a rollback goes back to.
    old: SourceAndSize,
    old_instances: Vec<Key>,
    stage: Stage,
    /// The new instances that have signalled.
    signalled: BTreeSet<Key>,
    /// Those that are healthy at the load balancer.
    healthy_targets: BTreeSet<Key>,
    /// Superseded instances that have changed since the last review, and may now be free to go.
    changed: Vec<Key>,
}

/// What tells the old group and the new one apart.
#[derive(Clone, Debug)]
struct SourceAndSize {
    source: GroupKeys,
    desired: u32,
}

impl SourceAndSize {
    fn settings(&self, view: View<'_>) -> Group {
        with_desired(view.settings.group().updated(&self.source), self.desired)
    }
}

#[derive(Clone, Copy, Debug)]
enum Tool {
    CloudFormation(Option<CreationPolicy>),
    Terraform(TerraformReplacement),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    /// Terraform destroys the old group before there is a new one.
    DestroyingFirst,
    /// The new group was created then, and has yet to send its signals.
    AwaitingSignals(Time),
    AwaitingCapacity,
    /// The new group is ready. Whatever else starts to serve at this instant does so before the old group goes.
    Created,
    /// The old group is deleted or, in a rollback, the new one.
    Deleting,
}

impl Replacing {
    pub fn start(cx: &mut Cx, view: View<'_>, progress: &mut Progress, keys: &UpdateStack) -> (Self, Vec<Order>) {
        let group = view.settings.group();
        let mut replacing = Self {
            tool: keys.terraform.map_or(Tool::CloudFormation(keys.creation_policy), Tool::Terraform),
            signals_when: keys.signals_when,
            new: SourceAndSize {
                source: keys.keys(),
                desired: keys.new_group_size(view.settings.configured_capacity(), group),
            },
            old: SourceAndSize { source: source_keys(group), desired: group.desired_capacity },
            old_instances: view.fleet.keys_where(|instance| !instance.status.superseded),
            stage: Stage::AwaitingCapacity,
            signalled: BTreeSet::new(),
            healthy_targets: BTreeSet::new(),
            changed: Vec::new(),
        };
        let mut orders = Vec::from_iter(set_superseded(replacing.old_instances.iter().copied(), true));
        if keys.destroys_first() {
            replacing.stage = Stage::DestroyingFirst;
            orders.extend(replacing.begin_deleting(cx, view, progress, |_| true));
        } else {
            orders.push(replacing.create(cx, view, progress));
        }
        (replacing, orders)
    }

    pub fn hear(&mut self, cx: &mut Cx, view: View<'_>, key: Key, change: &Change) {
        let instance = &view.fleet[key];
        if instance.status.superseded {
            let is_deleting = matches!(self.stage, Stage::Deleting | Stage::DestroyingFirst);
            if is_deleting && matches!(change, Change::Status) {
                self.changed.push(key);
            }
            return;
        }
        match change {
            Change::Role(role) if role.traffic == Traffic::Routed => _ = self.healthy_targets.insert(key),
            Change::Role(_) => _ = self.healthy_targets.remove(&key),
            Change::AppStarted => {}
            _ => return,
        }
        let is_awaited = matches!(self.stage, Stage::AwaitingSignals(_)) && !instance.state().is_pooled();
        if is_awaited
            && is_launched(view, instance)
            && is_ready_to_signal(view, instance, self.signals_when)
            && self.signalled.insert(key)
        {
            announce_signal(cx, &instance.id, SignalPhase::Received);
        }
    }

    pub fn review(&mut self, cx: &mut Cx, view: View<'_>, progress: &mut Progress) -> Vec<Order> {
        if let Stage::AwaitingSignals(created) = self.stage {
            if (self.signalled.len() as u64) < self.signals_needed() {
                return self.fail_if_timed_out(cx, view, progress, RolloutError::SignalsMissing);
            }
            self.stage = Stage::AwaitingCapacity;
            progress.wait(cx, (created + UpdateStack::IN_SERVICE_TIMEOUT).max(view.now) - view.now);
        }
        if self.stage == Stage::AwaitingCapacity {
            if let Some(error) = self.why_not_ready(view) {
                return self.fail_if_timed_out(cx, view, progress, error);
            }
            self.stage = Stage::Created;
            progress.wait(cx, Span::ZERO);
        }
        if self.stage == Stage::Created {
            if !progress.is_wait_over {
                return Vec::new();
            }
            (self.stage, progress.percentage_complete) = (Stage::Deleting, 100);
            // A forced deletion is the first call, so no instance has left when it is refused.
            if self.is_forced() && !self.may_delete(view) {
                progress.enter(cx, RolloutStatus::Failed, Some(RolloutError::DeletionProtected));
                return Vec::new();
            }
            progress.enter(cx, RolloutStatus::CleanupInProgress, None);
            let orders = self.begin_deleting(cx, view, progress, |instance| instance.status.superseded);
            if !orders.is_empty() {
                return orders;
            }
        }
        self.review_deletion(cx, view, progress)
    }

    fn create(&mut self, cx: &mut Cx, view: View<'_>, progress: &mut Progress) -> Order {
        let (stage, timeout) = match self.tool {
            Tool::CloudFormation(Some(policy)) => (Stage::AwaitingSignals(view.now), policy.resource_signal.timeout.0),
            Tool::CloudFormation(None) => (Stage::AwaitingCapacity, UpdateStack::IN_SERVICE_TIMEOUT),
            Tool::Terraform(terraform) => (Stage::AwaitingCapacity, terraform.wait_for_capacity_timeout),
        };
        self.stage = stage;
        progress.wait(cx, timeout);
        update_group(self.new.settings(view))
    }

    fn signals_needed(&self) -> u64 {
        if let Tool::CloudFormation(Some(policy)) = self.tool { policy.signals_needed() } else { 0 }
    }

    /// What the new group still lacks, if anything, to count as created.
    fn why_not_ready(&self, view: View<'_>) -> Option<RolloutError> {
        // A scaling policy may have moved the desired capacity since, and neither tool waits for more than it asked for.
        let wanted = view.desired().min(self.new.desired.max(view.settings.group().min_size).into());
        let Tool::Terraform(terraform) = self.tool else {
            return (in_service(view) < wanted).then_some(RolloutError::NotInService);
        };
        let targets = terraform.wait_for_elb_capacity.or(terraform.min_elb_capacity).unwrap_or(0);
        if terraform.wait_for_capacity_timeout == Span::ZERO {
            None
        } else if in_service(view) - view.totals().capacity_on(UNHEALTHY) < wanted {
            Some(RolloutError::NotInService)
        } else {
            (self.healthy_targets.len() < targets as usize).then_some(RolloutError::TargetsUnhealthy)
        }
    }

    /// CloudFormation deletes the new group, and leaves the old one as it was. Terraform leaves both.
    fn fail_if_timed_out(
        &mut self,
        cx: &mut Cx,
        view: View<'_>,
        progress: &mut Progress,
        error: RolloutError,
    ) -> Vec<Order> {
        if !progress.is_wait_over {
            return Vec::new();
        }
        if let Tool::Terraform(_) = self.tool {
            progress.enter(cx, RolloutStatus::Failed, Some(error));
            return Vec::new();
        }
        progress.enter(cx, RolloutStatus::RollbackInProgress, Some(error));
        self.stage = Stage::Deleting;
        let old = BTreeSet::from_iter(self.old_instances.iter().copied());
        let (kept, new): (Vec<_>, Vec<_>) = view.fleet.iter().map(|(key, _)| key).partition(|key| old.contains(key));
        let newly_superseded = new.iter().copied().filter(|key| !view.fleet[*key].status.superseded);
        let mut orders =
            Vec::from_iter(set_superseded(newly_superseded, true).chain(set_superseded(kept.into_iter(), false)));
        orders.push(update_group(self.old.settings(view)));
        orders.extend(new.into_iter().filter_map(|key| self.removal(view, key)));
        orders
    }

    fn is_forced(&self) -> bool {
        matches!(self.tool, Tool::Terraform(terraform) if terraform.force_delete)
    }

    fn may_delete(&self, view: View<'_>) -> bool {
        view.settings.group().deletion_protection.allows(self.is_forced())
    }

    /// Has all of these instances leave at once.
    fn begin_deleting(
        &self,
        cx: &mut Cx,
        view: View<'_>,
        progress: &mut Progress,
        is_deleted: impl Fn(&Instance) -> bool,
    ) -> Vec<Order> {
        if let Tool::Terraform(terraform) = self.tool {
            progress.wait(cx, terraform.timeouts.delete);
        }
        let removal = |key: Key| match view.fleet[key].state().without_pool() {
            State::TerminatingWait if self.is_forced() => Some(Order::Instance(key, InstanceOrder::ForceOut)),
            _ => self.removal(view, key),
        };
        view.fleet.keys_where(is_deleted).into_iter().filter_map(removal).collect()
    }

    /// The order that takes an instance out of a group that is being deleted, if it needs one and is free to go.
    /// Terraform clears the protection, and CloudFormation waits for it to be lifted.
    fn removal(&self, view: View<'_>, key: Key) -> Option<Order> {
        let status = &view.fleet.get(key)?.status;
        let is_held =
            status.protected && status.state == State::InService && matches!(self.tool, Tool::CloudFormation(_));
        let is_going = status.is_terminating() || status.state == State::Detaching || status.state.is_gone();
        (!is_held && !is_going && !status.state.is_retained())
            .then_some(Order::Instance(key, InstanceOrder::Terminate(Cause::StackUpdate)))
    }

    fn review_deletion(&mut self, cx: &mut Cx, view: View<'_>, progress: &mut Progress) -> Vec<Order> {
        let changed = BTreeSet::from_iter(self.changed.drain(..));
        let still_superseded =
            changed.into_iter().filter(|key| view.fleet.get(*key).is_some_and(|it| it.status.superseded));
        let orders = Vec::from_iter(still_superseded.filter_map(|key| self.removal(view, key)));
        match self.stage {
            _ if !orders.is_empty() => {}
            _ if view.totals().superseded > 0 && progress.is_wait_over => {
                progress.enter(cx, RolloutStatus::Failed, Some(RolloutError::DeleteTimedOut));
            }
            _ if view.totals().superseded > 0 => {}
            _ if !self.may_delete(view) => {
                let status =
                    if progress.is_rolling_back() { RolloutStatus::RollbackFailed } else { RolloutStatus::Failed };
                progress.enter(cx, status, Some(RolloutError::DeletionProtected));
            }
            Stage::DestroyingFirst => {
                progress.enter(cx, RolloutStatus::InProgress, None);
                return vec![self.create(cx, view, progress), set_destroyed(false)];
            }
            _ => progress.finish(cx),
        }
        orders
    }
}

fn set_superseded(keys: impl Iterator<Item = Key>, to: bool) -> impl Iterator<Item = Order> {
    keys.map(move |key| Order::Instance(key, InstanceOrder::SetSuperseded(to)))
}
