//! Rolling a new configuration out over the fleet: by an instance refresh, or by an update of its stack.
//!
//! This file starts and ends a refresh, `refresh` says what it has left to replace, and `stall` says why it cannot go on.
//! A refresh is one of the group's own replacements. A `stack` update acts from outside, and gives its own orders.

mod refresh;
mod stack;
mod stall;

use asgsim_kernel::{Span, Time};
use asgsim_scenario::{DesiredConfiguration, Group, Name, Origin, RefreshPreferences};

use self::refresh::Refresh;
use self::stack::StackUpdate;
use super::band::Band;
use super::replacement::Replacement;
use super::{Candidates, View};
use crate::RefreshView;
use crate::cx::Cx;
use crate::event::{EventKind, LaunchProblem, RefreshFailure, RolloutStatus};
use crate::instances::{Instance, List, Status};
use crate::keys::Key;
use crate::notice::Change;
use crate::order::{FleetOrder, Order, RolloutOrder, SettingsOrder};
use crate::settings::{Configuration, RefreshSettings};

#[derive(Clone, Debug, Default)]
pub(crate) struct Rollout {
    refresh: Option<Box<Refresh>>,
    stack_update: Option<Box<StackUpdate>>,
}

/// Which way a refresh sets out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RolloutStart {
    Forward,
    /// With the reason, if it turns back by itself.
    Rollback(Option<&'static str>),
}

/// What a rollout watches besides the fleet.
#[derive(Clone, Copy)]
pub(super) struct Inputs<'a> {
    pub is_in_alarm: &'a dyn Fn(&Name) -> bool,
    /// Whether the group is about to do something.
    pub is_about_to_act: bool,
    /// How a launch last failed, while launches are failing.
    pub launch_problem: Option<&'a LaunchProblem>,
}

/// What the other parts read.
impl Rollout {
    /// The status of the refresh that is under way, if one is.
    pub fn status(&self) -> Option<RolloutStatus> {
        self.refresh.as_ref().map(|refresh| refresh.status())
    }

    pub fn is_under_way(&self) -> bool {
        self.refresh.is_some() || self.stack_update.is_some()
    }

    pub fn has_desired_configuration(&self) -> bool {
        self.refresh.as_ref().is_some_and(|refresh| refresh.desired.is_some())
    }

    pub fn progress(&self, view: View<'_>) -> Option<RefreshView> {
        let refresh = self.refresh.as_ref()?;
        Some(RefreshView { percentage_complete: refresh.percentage_complete(view), left: refresh.left(view) })
    }
}

impl Rollout {
    pub(super) fn replacement(&self, view: View<'_>) -> Option<Replacement> {
        self.refresh.as_ref()?.replacement(view)
    }

    /// The band that the warm pool keeps to, while a refresh replaces what is in it.
    pub(super) fn pool_band(&self, view: View<'_>) -> Option<Band> {
        self.refresh.as_ref()?.pool_band(view)
    }

    #[inline]
    pub(super) fn hear(&mut self, cx: &mut Cx, view: View<'_>, key: Key, change: &Change) {
        if let Some(update) = &mut self.stack_update {
            update.hear(cx, view, key, change);
        }
    }

    pub(super) fn end_stack_update_wait(&mut self) {
        self.stack_update.as_mut().expect("its timer ends with it").end_wait();
    }

    /// Whom a refresh chooses `capacity` among, of those on its `lists`. Those that the last refresh skipped go first, if
    /// one of them fits and no custom policy decides.
    pub(super) fn candidates(view: View<'_>, lists: &'static [List], capacity: u64) -> Candidates {
        let takes_protected = lists.contains(&List::OutdatedProtected);
        let skipped: &[List] =
            if takes_protected { &[List::Skipped, List::SkippedProtected] } else { &[List::Skipped] };
        if !view.has_custom_policy() && view.totals().lightest_on(skipped).is_some_and(|lightest| lightest <= capacity)
        {
            Candidates::Listed(skipped, capacity)
        } else {
            Candidates::Listed(lists, u64::MAX)
        }
    }

    /// Whether it is free to terminate something, and waits before it does.
    pub(super) fn is_delaying(&self) -> bool {
        self.refresh.as_ref().is_some_and(|refresh| refresh.delay.waiting() > 0)
    }

    /// Ends the wait that is over now. Says whether there still was one.
    pub(super) fn end_delay(&mut self, now: Time) -> bool {
        self.refresh.as_mut().is_some_and(|refresh| refresh.delay.end(now))
    }

    pub(super) fn note_retired(&mut self, capacity: u64) {
        self.refresh().delay.use_up(capacity);
    }

    /// A launch has failed, or a new instance has failed its health check.
    pub(super) fn note_problem(&mut self, problem: impl FnOnce() -> LaunchProblem) {
        if let Some(refresh) = &mut self.refresh {
            refresh.stall.note_problem(problem());
        }
    }

    pub(super) fn note_scaled_in(&mut self, status: &Status) {
        if let Some(refresh) = self.refresh.as_mut().filter(|_| status.outdated) {
            refresh.note_scaled_in(status.weight.into());
        }
    }

    pub(super) fn carry_out(&mut self, cx: &mut Cx, view: View<'_>, order: RolloutOrder) -> Vec<Order> {
        match order {
            RolloutOrder::Start(preferences, desired) => self.start(cx, view, *preferences, desired.as_deref()),
            RolloutOrder::BeginReplacing(start) => {
                let is_done = self.refresh().begin_replacing(cx, view, start) + view.totals().pool.outdated == 0;
                if is_done { self.succeed(cx, view) } else { Vec::new() }
            }
            RolloutOrder::Cancel { waits } => {
                self.refresh().set_status(cx, view, RolloutStatus::Cancelling, None);
                if waits { Vec::new() } else { self.end(cx, view, RolloutStatus::Cancelled, None) }
            }
            RolloutOrder::RollBack => self.roll_back(view, None),
            RolloutOrder::UpdateStack(keys) => {
                let (update, orders) = StackUpdate::start(cx, view, &keys);
                self.stack_update = Some(Box::new(update));
                orders
            }
            RolloutOrder::Abort if self.refresh.is_none() => {
                self.stack_update.take().map_or_else(Vec::new, |update| update.cancel(cx))
            }
            RolloutOrder::Abort => self.end(cx, view, RolloutStatus::Cancelled, Some("the group was deleted")),
        }
    }

    /// Moves the rollout on, if there is one and the last step allows it. After any orders, it must be reviewed again.
    pub(super) fn review(&mut self, cx: &mut Cx, view: View<'_>, inputs: Inputs<'_>) -> Vec<Order> {
        if let Some(update) = &mut self.stack_update {
            let orders = update.review(cx, view);
            self.stack_update.take_if(|update| update.has_ended());
            return orders;
        }
        match self.refresh.as_mut().and_then(|refresh| refresh.review(cx, view, inputs)) {
            None => Vec::new(),
            Some(Ending::Succeeded) => self.succeed(cx, view),
            Some(Ending::Cancelled) => self.end(cx, view, RolloutStatus::Cancelled, None),
            Some(Ending::Failed(failure)) => self.fail(cx, view, failure),
        }
    }

    fn start(
        &mut self,
        cx: &mut Cx,
        view: View<'_>,
        preferences: RefreshPreferences,
        desired: Option<&DesiredConfiguration>,
    ) -> Vec<Order> {
        debug_assert!(self.refresh.is_none(), "one refresh follows another");
        let group = view.settings.group();
        let desired = desired.map(|desired| (desired.keys(), group.updated(&desired.keys())));
        let target = desired.as_ref().map_or(group, |(_, updated)| updated);
        let is_outdated = |instance: &Instance| !(preferences.skip_matching && matches(view, instance, target));
        let outdated = mark_outdated(view, is_outdated);
        let launches =
            desired.as_ref().map(|(_, updated)| Configuration::new(updated.clone(), view.settings.dialect()));
        let refresh = self.refresh.insert(Box::new(Refresh::new(view, preferences, desired)));
        refresh.set_status(cx, view, RolloutStatus::Pending, None);
        vec![
            set_settings(refresh.warmup, launches),
            outdated,
            Order::rollout(RolloutOrder::BeginReplacing(RolloutStart::Forward)),
        ]
    }

    /// Turns to replacing whatever was launched from the desired configuration.
    fn roll_back(&mut self, view: View<'_>, reason: Option<&'static str>) -> Vec<Order> {
        let (earlier, refresh) = (view.settings.group(), self.refresh());
        // No one instance shows which split, strategy or order of types it was launched under.
        let changes_mix = view.settings.launches().group.mixed_instances_policy != earlier.mixed_instances_policy;
        let is_updated = |instance: &Instance| {
            !matches(view, instance, earlier) || (changes_mix && instance.first_seen >= refresh.began)
        };
        let outdated = mark_outdated(view, |instance| !instance.status.outdated && is_updated(instance));
        refresh.turn_back(view);
        let begin = Order::rollout(RolloutOrder::BeginReplacing(RolloutStart::Rollback(reason)));
        restore_weights(view, refresh)
            .into_iter()
            .chain([set_settings(refresh.warmup, None), outdated, begin])
            .collect()
    }

    fn succeed(&mut self, cx: &mut Cx, view: View<'_>) -> Vec<Order> {
        if self.status() == Some(RolloutStatus::RollbackInProgress) {
            return self.end(cx, view, RolloutStatus::RollbackSuccessful, None);
        }
        // The group may have been updated meanwhile, so it takes on only the keys that the refresh names.
        let updated = self.refresh().desired.take().map(|(keys, _)| view.settings.group().updated(&keys));
        let mut orders = self.end(cx, view, RolloutStatus::Successful, None);
        orders.extend(updated.map(Order::update_group));
        orders
    }

    fn fail(&mut self, cx: &mut Cx, view: View<'_>, failure: RefreshFailure) -> Vec<Order> {
        let reason = Some(failure.error().reason());
        self.refresh().error = Some(failure.error());
        cx.emit(EventKind::RefreshFailure(Box::new(failure)));
        if self.status() == Some(RolloutStatus::RollbackInProgress) {
            self.end(cx, view, RolloutStatus::RollbackFailed, reason)
        } else if self.refresh().preferences.auto_rollback {
            self.roll_back(view, reason)
        } else {
            self.end(cx, view, RolloutStatus::Failed, reason)
        }
    }

    fn end(&mut self, cx: &mut Cx, view: View<'_>, status: RolloutStatus, reason: Option<&'static str>) -> Vec<Order> {
        let mut refresh = self.refresh.take().expect("a refresh is under way");
        refresh.set_status(cx, view, status, reason);
        refresh.stall.note_progress(cx);
        let clean_up = [Order::Settings(SettingsOrder::SetRefresh(None)), Order::Fleet(FleetOrder::MarkSkipped)];
        restore_weights(view, &refresh).into_iter().chain(clean_up).collect()
    }

    fn refresh(&mut self) -> &mut Refresh {
        self.refresh.as_mut().expect("a refresh is under way")
    }
}

/// How a refresh, or its rollback, comes to an end.
#[derive(Debug)]
enum Ending {
    Succeeded,
    Cancelled,
    Failed(RefreshFailure),
}

fn set_settings(warmup: Span, launches: Option<Configuration>) -> Order {
    Order::Settings(SettingsOrder::SetRefresh(Some(Box::new(RefreshSettings { warmup, launches }))))
}

/// An instance that is leaving needs no replacing, unless it is leaving for the warm pool. Nor does one that an earlier
/// rollout has superseded.
fn mark_outdated(view: View<'_>, is_outdated: impl Fn(&Instance) -> bool) -> Order {
    let stays = |status: &Status| (!status.is_terminating() || status.returns_to_pool) && !status.superseded;
    let keys = view.fleet.keys_where(|instance| stays(&instance.status) && is_outdated(instance));
    Order::Fleet(FleetOrder::MarkOutdated(keys))
}

/// Gives the group's own weights to what was launched from a desired configuration that it will not take on.
fn restore_weights(view: View<'_>, refresh: &Refresh) -> Option<Order> {
    let (_, desired) = refresh.desired.as_ref()?;
    (desired.instance_types() != view.settings.group().instance_types())
        .then_some(Order::Fleet(FleetOrder::ApplyWeights))
}

/// Whether an instance is what these settings would launch.
fn matches(view: View<'_>, instance: &Instance, group: &Group) -> bool {
    let spec = view.fleet.spec(instance.status.spec);
    spec.origin == Origin::Launched(group.launch_source())
        && (group.instance_types().is_empty() || group.listed_type(spec.instance_type.as_ref()).is_some())
}
