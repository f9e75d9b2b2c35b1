//! A StatefulSet creates a pod again only once it is gone and, unless it is `Parallel`, the lower ones are available.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use asgsim_scenario::PodManagementPolicy;

use super::Owned;
use crate::cluster::{News, Phase};
use crate::keys::ReplicaKey;
use crate::timer::{ControllerTimer, KubernetesTimer};

/// Its pods are known by their ordinals. Those outside the group are taken to be the lowest, and to hold nothing up.
#[derive(Clone, Default)]
pub(super) struct StatefulSet {
    pods: BTreeMap<u32, ReplicaKey>,
    /// Those that it wants and lacks.
    missing: BTreeSet<u32>,
    /// Those that it has, and that have not been Ready for `min_ready_seconds`.
    unavailable: BTreeSet<u32>,
}

impl StatefulSet {
    pub fn hear(&mut self, owned: &mut Owned<'_>, &News { replica, number: ordinal, to, .. }: &News) {
        let Some(phase) = to else {
            self.pods.remove(&ordinal);
            self.unavailable.remove(&ordinal);
            return self.missing.extend(wanted(owned).contains(&ordinal).then_some(ordinal));
        };
        self.pods.insert(ordinal, replica);
        self.unavailable.insert(ordinal);
        if phase == Phase::Ready {
            let is_new = owned.cluster.replica(replica).is_some_and(|it| it.created.is_some());
            match owned.app.min_ready_seconds.filter(|wait| is_new && !wait.is_zero()) {
                Some(wait) => {
                    let timer = KubernetesTimer::Controller(owned.key, ControllerTimer::Available(replica, ordinal));
                    owned.cx.set_timer_after(wait, timer);
                }
                None => self.note_available(owned, replica, ordinal),
            }
        }
    }

    pub fn note_available(&mut self, owned: &Owned<'_>, replica: ReplicaKey, ordinal: u32) {
        if owned.cluster.replica(replica).is_some_and(|it| it.phase == Phase::Ready) {
            self.unavailable.remove(&ordinal);
        }
    }

    pub fn follow_scale(&mut self, owned: &mut Owned<'_>) {
        self.missing = wanted(owned).filter(|ordinal| !self.pods.contains_key(ordinal)).collect();
        if !is_ordered(owned) {
            self.pods.range(wanted(owned).end..).for_each(|(_, replica)| owned.delete(*replica));
        }
    }

    pub fn reconcile(&mut self, owned: &mut Owned<'_>) {
        while let Some(&ordinal) = self.missing.first() {
            if is_ordered(owned) && self.has_unavailable_below(ordinal) {
                return;
            }
            self.missing.remove(&ordinal);
            self.unavailable.insert(ordinal);
            self.pods.insert(ordinal, owned.cluster.create(owned.cx, owned.key, ordinal));
        }
        // In order, it shrinks from the top, one pod at a time, and only while all that it keeps are available.
        let end = wanted(owned).end;
        if let Some((_, &highest)) = self.pods.range(end..).next_back()
            && !self.has_unavailable_below(end)
            && owned.cluster.replica(highest).is_some()
        {
            owned.delete(highest);
        }
    }

    fn has_unavailable_below(&self, ordinal: u32) -> bool {
        self.unavailable.first().is_some_and(|lowest| *lowest < ordinal)
    }
}

/// The ordinals that it wants in the group.
fn wanted(owned: &Owned<'_>) -> Range<u32> {
    let app = &owned.cluster[owned.key];
    app.elsewhere()..app.wanted()
}

fn is_ordered(owned: &Owned<'_>) -> bool {
    owned.app.pod_management_policy != Some(PodManagementPolicy::Parallel)
}
