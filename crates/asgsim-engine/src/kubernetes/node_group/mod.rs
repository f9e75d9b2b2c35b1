//! An EKS managed node group. This file drains the nodes that the group terminates, and `update` replaces them all.

mod update;

use std::collections::BTreeSet;

use asgsim_kernel::Span;
use asgsim_scenario::{ManagedNodeGroup, RunsOn};
use slotmap::SecondaryMap;

pub(crate) use self::update::UpdateRequest;
pub(super) use self::update::{Inputs, Updates};
use super::ControlPlane;
use super::drain_rules::DrainRules;
use super::drains::Owner;
use crate::event::{Drainer, RunPhase};
use crate::instances::Risk;
use crate::keys::{HookKey, Key};
use crate::orchestrator::{Census, View, Warning, calls};
use crate::timer::KubernetesTimer;

/// How long the nodes of a group that is being deleted are drained.
const DELETION_DRAIN_TIMEOUT: Span = Span::from_secs(300);

#[derive(Clone)]
pub(super) struct NodeGroup {
    drain_timeout: Span,
    instances: SecondaryMap<Key, Handling>,
    /// Spot instances at risk, which are drained once the nodes on their way have joined.
    awaiting_replacement: BTreeSet<Key>,
}

#[derive(Clone, Default)]
struct Handling {
    /// The hook, once EKS has heard of its wait.
    hook: Option<HookKey>,
    is_draining: bool,
    /// Whether an update has drained it, or has given up on that.
    needs_no_drain: bool,
}

impl NodeGroup {
    pub fn new(settings: &ManagedNodeGroup) -> Self {
        Self {
            drain_timeout: settings.scale_in_drain_timeout,
            instances: SecondaryMap::new(),
            awaiting_replacement: BTreeSet::new(),
        }
    }

    pub fn hear(&self, plane: &mut ControlPlane<'_>, view: View<'_>, key: Key, warning: Warning) {
        if warning == Warning::SpotNotice {
            self.send(plane, view, key, None);
        }
    }

    /// Has EKS hear, in its own time, of its hook's wait or else of a Spot notice.
    pub fn send(&self, plane: &mut ControlPlane<'_>, view: View<'_>, key: Key, hook: Option<HookKey>) {
        let delay = view.notification_delay(plane.cx, key, Drainer::NodeGroup, RunsOn::Outside);
        plane.cx.set_timer_after(delay, KubernetesTimer::NodeGroupNotified(key, hook));
    }

    pub fn receive(&mut self, plane: &mut ControlPlane<'_>, view: View<'_>, key: Key, hook: Option<HookKey>) {
        let (instance, handling) = (&view.fleet[key], self.handling(key));
        if hook.is_some_and(|hook| instance.wait_for(hook).is_none()) {
            return;
        }
        handling.hook = hook.or(handling.hook);
        if handling.needs_no_drain {
            self.complete(plane, view, key);
        } else if hook.is_some() && instance.status.risk == Risk::RebalanceRecommendation {
            self.awaiting_replacement.insert(key);
        } else {
            self.awaiting_replacement.remove(&key);
            self.drain(plane, view, key);
        }
    }

    pub fn review(&mut self, plane: &mut ControlPlane<'_>, view: View<'_>, census: &Census) {
        // After the run's duration no node joins any more, so there is nothing to wait for.
        if !self.awaiting_replacement.is_empty()
            && (census.upcoming(view) == 0 || plane.cx.phase() != RunPhase::Started)
        {
            std::mem::take(&mut self.awaiting_replacement).into_iter().for_each(|key| self.drain(plane, view, key));
        }
    }

    fn drain(&mut self, plane: &mut ControlPlane<'_>, view: View<'_>, key: Key) {
        if !std::mem::replace(&mut self.handling(key).is_draining, true) {
            let timeout = if view.settings.is_deleted() { DELETION_DRAIN_TIMEOUT } else { self.drain_timeout };
            plane.start_drain(key, Owner::NodeGroup, DrainRules::of_eks(timeout));
        }
    }

    /// Lets the instance go, whether or not its drain has succeeded.
    pub fn complete(&mut self, plane: &mut ControlPlane<'_>, view: View<'_>, key: Key) {
        let handling = self.handling(key);
        handling.is_draining = false;
        handling.hook.take().into_iter().for_each(|hook| calls::complete(plane.cluster, view, key, hook));
    }

    pub fn note_terminated_by_update(&mut self, key: Key) {
        self.handling(key).needs_no_drain = true;
    }

    /// A hook's wait has ended. If it is EKS's, so has the drain.
    pub fn note_wait_ended(&mut self, plane: &mut ControlPlane<'_>, key: Key, hook: HookKey) {
        if self.instances.get(key).is_some_and(|handling| handling.hook == Some(hook)) {
            self.forget(plane, key);
        }
    }

    pub fn forget(&mut self, plane: &mut ControlPlane<'_>, key: Key) {
        plane.stop_drain(key, Owner::NodeGroup);
        self.instances.remove(key);
        self.awaiting_replacement.remove(&key);
    }

    fn handling(&mut self, key: Key) -> &mut Handling {
        self.instances.entry(key).expect("the instance is in the fleet").or_default()
    }
}
