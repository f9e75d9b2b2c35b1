//! A StatefulSet creates a pod again only once it is gone and, unless it is `Parallel`, the lower ones are available.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use asgsim_scenario::PodManagementPolicy;

use super::AppContext;
use crate::cluster::{News, Phase};
use crate::keys::ReplicaKey;
use crate::timer::{ControllerTimer, KubernetesTimer};

/// Its pods are known by their ordinals. Those outside the group are taken to be the lowest.
#[derive(Clone, Default)]
pub(in crate::kubernetes) struct StatefulSet {
    pods: BTreeMap<u32, ReplicaKey>,
    /// Those that it wants and lacks.
    missing: BTreeSet<u32>,
    /// Those that it has, and that have not been Ready for `min_ready_seconds`.
    unavailable: BTreeSet<u32>,
}

impl StatefulSet {
    pub fn hear(&mut self, context: &mut AppContext<'_>, &News { replica, number: ordinal, to, .. }: &News) {
        let Some(phase) = to else {
            self.pods.remove(&ordinal);
            self.unavailable.remove(&ordinal);
            return self.missing.extend(wanted(context).contains(&ordinal).then_some(ordinal));
        };
        self.pods.insert(ordinal, replica);
        self.unavailable.insert(ordinal);
        if phase == Phase::Ready {
            let is_new = context.cluster.replica(replica).is_some_and(|it| it.created.is_some());
            match context.app.min_ready_seconds.filter(|wait| is_new && !wait.is_zero()) {
                Some(wait) => {
                    let timer = KubernetesTimer::Controller(context.key, ControllerTimer::Available(replica, ordinal));
                    context.cx.set_timer_after(wait, timer);
                }
                None => self.note_available(context, replica, ordinal),
            }
        }
    }

    pub fn note_available(&mut self, context: &AppContext<'_>, replica: ReplicaKey, ordinal: u32) {
        if context.cluster.replica(replica).is_some_and(|it| it.phase == Phase::Ready) {
            self.unavailable.remove(&ordinal);
        }
    }

    pub fn follow_scale(&mut self, context: &mut AppContext<'_>) {
        self.missing = wanted(context).filter(|ordinal| !self.pods.contains_key(ordinal)).collect();
        if !is_ordered(context) {
            self.pods.range(wanted(context).end..).for_each(|(_, replica)| context.delete(*replica));
        }
    }

    pub fn reconcile(&mut self, context: &mut AppContext<'_>) {
        while let Some(&ordinal) = self.missing.first() {
            if is_ordered(context) && self.has_unavailable_below(context, ordinal) {
                return;
            }
            self.missing.remove(&ordinal);
            self.unavailable.insert(ordinal);
            self.pods.insert(ordinal, context.cluster.create(context.cx, context.key, ordinal));
        }
        // In order, it shrinks from the top, one pod at a time, and only while all that it keeps are available.
        let end = wanted(context).end;
        if let Some((_, &highest)) = self.pods.range(end..).next_back()
            && !self.has_unavailable_below(context, end)
            && context.cluster.replica(highest).is_some()
        {
            context.delete(highest);
        }
    }

    fn has_unavailable_below(&self, context: &AppContext<'_>, ordinal: u32) -> bool {
        let app = &context.cluster[context.key];
        app.ready_elsewhere() < app.elsewhere() || self.unavailable.first().is_some_and(|lowest| *lowest < ordinal)
    }
}

/// The ordinals that it wants in the group.
fn wanted(context: &AppContext<'_>) -> Range<u32> {
    let app = &context.cluster[context.key];
    app.elsewhere()..app.wanted()
}

fn is_ordered(context: &AppContext<'_>) -> bool {
    context.app.pod_management_policy != Some(PodManagementPolicy::Parallel)
}
