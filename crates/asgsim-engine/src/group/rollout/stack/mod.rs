//! An update of the group's stack, by CloudFormation or Terraform. This file has what its two methods share.

mod replacing;
mod rolling;

use asgsim_kernel::{Span, TimerId};
use asgsim_scenario::{Group, GroupKeys, InstanceId, Origin, SignalsWhen, UpdateMethod, UpdateStack};

use self::replacing::Replacing;
use self::rolling::Rolling;
use crate::cx::Cx;
use crate::event::{
    DesiredCause, EventKind, RolloutChange, RolloutError, RolloutKind, RolloutStatus, SignalPhase, TargetState,
};
use crate::group::View;
use crate::instances::{App, Instance};
use crate::keys::Key;
use crate::notice::Change;
use crate::order::{FleetOrder, Order, SettingsOrder};
use crate::timer::Timer;

#[derive(Clone, Debug)]
pub(super) struct StackUpdate {
    progress: Progress,
    method: Method,
}

#[derive(Clone, Debug)]
enum Method {
    LeaveInstances,
    Rolling(Box<Rolling>),
    Replacing(Box<Replacing>),
}

/// Where an update stands, and its one wait.
#[derive(Clone, Debug)]
struct Progress {
    kind: RolloutKind,
    status: RolloutStatus,
    percentage_complete: u32,
    wait: Option<TimerId>,
    /// It is set by the timer and not by the clock, since a signal at the very end of the wait still counts.
    is_wait_over: bool,
}

impl StackUpdate {
    pub fn start(cx: &mut Cx, view: View<'_>, keys: &UpdateStack) -> (Self, Vec<Order>) {
        let kind = match keys.method() {
            UpdateMethod::LeaveInstances => RolloutKind::TemplateUpdate,
            UpdateMethod::Rolling(_) => RolloutKind::RollingUpdate,
            UpdateMethod::Replacing(_) | UpdateMethod::Terraform(_) => RolloutKind::ReplacingUpdate,
        };
        let status = RolloutStatus::InProgress;
        let mut progress = Progress { kind, status, percentage_complete: 0, wait: None, is_wait_over: false };
        tracing::info!("a {} starts", kind.noun());
        cx.emit(EventKind::Rollout(RolloutChange { update: Some(Box::new(keys.clone())), ..progress.change() }));

        let (method, mut orders) = match keys.method() {
            UpdateMethod::LeaveInstances => {
                (Method::LeaveInstances, vec![update_group(view.settings.group().updated(&keys.keys()))])
            }
            UpdateMethod::Rolling(policy) => {
                let (rolling, orders) = Rolling::start(view, keys, policy);
                (Method::Rolling(rolling.into()), orders)
            }
            UpdateMethod::Replacing(_) | UpdateMethod::Terraform(_) => {
                let (replacing, orders) = Replacing::start(cx, view, &mut progress, keys);
                (Method::Replacing(replacing.into()), orders)
            }
        };
        // An earlier update may have failed after it destroyed the group, and this one creates it again.
        orders.insert(0, set_destroyed(keys.destroys_first()));
        (Self { progress, method }, orders)
    }

    pub fn hear(&mut self, cx: &mut Cx, view: View<'_>, key: Key, change: &Change) {
        match &mut self.method {
            Method::LeaveInstances => {}
            Method::Rolling(rolling) => rolling.hear(cx, view, key, change),
            Method::Replacing(replacing) => replacing.hear(cx, view, key, change),
        }
    }

    pub fn end_wait(&mut self) {
        self.progress.is_wait_over = true;
    }

    /// Moves the update on, as far as the last step allows. After any orders, it must be reviewed again.
    pub fn review(&mut self, cx: &mut Cx, view: View<'_>) -> Vec<Order> {
        match &mut self.method {
            Method::LeaveInstances => {
                self.progress.finish(cx);
                Vec::new()
            }
            Method::Rolling(rolling) => rolling.review(cx, view, &mut self.progress),
            Method::Replacing(replacing) => replacing.review(cx, view, &mut self.progress),
        }
    }

    pub fn has_ended(&self) -> bool {
        self.progress.status.has_ended()
    }

    /// The group is being deleted.
    pub fn cancel(mut self, cx: &mut Cx) -> Vec<Order> {
        self.progress.enter(cx, RolloutStatus::Cancelled, None);
        vec![Order::Fleet(FleetOrder::MarkOutdated(Vec::new()))]
    }
}

impl Progress {
    /// Takes a status, and drops the wait of the last one.
    fn enter(&mut self, cx: &mut Cx, status: RolloutStatus, error: Option<RolloutError>) {
        tracing::info!(reason = error.map(RolloutError::reason), "the {} is {status}", self.kind.noun());
        self.status = status;
        self.stop_waiting(cx);
        cx.emit(EventKind::Rollout(RolloutChange { error, ..self.change() }));
    }

    /// The update, or its rollback, has done all that it set out to.
    fn finish(&mut self, cx: &mut Cx) {
        let (status, percentage_complete) = if self.is_rolling_back() {
            (RolloutStatus::RollbackSuccessful, 0)
        } else {
            (RolloutStatus::Successful, 100)
        };
        self.percentage_complete = percentage_complete;
        self.enter(cx, status, None);
    }

    fn change(&self) -> RolloutChange {
        RolloutChange::new(self.kind, self.status, self.percentage_complete)
    }

    fn is_rolling_back(&self) -> bool {
        self.status == RolloutStatus::RollbackInProgress
    }

    fn wait(&mut self, cx: &mut Cx, length: Span) {
        self.stop_waiting(cx);
        self.wait = Some(cx.set_timer_after(length, Timer::StackUpdate));
    }

    fn stop_waiting(&mut self, cx: &mut Cx) {
        cx.cancel(self.wait.take());
        self.is_wait_over = false;
    }
}

/// Changes the group's settings in the stack's name.
fn update_group(group: Group) -> Order {
    let (cause, by) = (DesiredCause::User, Some(UpdateStack::NAME.into()));
    Order::Settings(SettingsOrder::Update { group: Box::new(group), cause, by })
}

fn set_destroyed(to: bool) -> Order {
    Order::Settings(SettingsOrder::SetDestroyed(to))
}

/// The update that gives a group back what this one launches from.
fn source_keys(group: &Group) -> GroupKeys {
    GroupKeys {
        launch_template: Some(group.launch_template.clone()),
        launch_configuration: Some(group.launch_configuration.clone()),
        ..GroupKeys::default()
    }
}

/// These settings, with a desired capacity that is as near to this one as their bounds allow.
fn with_desired(mut group: Group, desired: u32) -> Group {
    group.desired_capacity = desired.clamp(group.min_size, group.max_size);
    group
}

fn in_service(view: View<'_>) -> u64 {
    view.totals().capacity - view.totals().pending
}

/// A machine that was attached by hand has none of the stack's user data, and so sends no signal.
fn is_launched(view: View<'_>, instance: &Instance) -> bool {
    view.fleet.spec(instance.status.spec).origin != Origin::Attached
}

fn is_ready_to_signal(view: View<'_>, instance: &Instance, when: Option<SignalsWhen>) -> bool {
    let awaits_balancer = when == Some(SignalsWhen::Healthy) && view.settings.balancer().is_some();
    instance.app == App::Started && (!awaits_balancer || instance.target == Some(TargetState::Healthy))
}

fn announce_signal(cx: &mut Cx, instance: &InstanceId, phase: SignalPhase) {
    cx.emit(EventKind::ResourceSignal { instance: instance.clone(), phase });
}
