//! One line of a timeline.

use asgsim_kernel::Time;
use asgsim_scenario::InstanceId;
use smallvec::SmallVec;

use super::Happening;
use super::importance::Importance;

/// How many instances an entry names.
const NAMED: usize = 4;

/// One happening, or several like ones.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// What happened.
    pub happening: Happening,
    /// When it first did.
    pub first: Time,
    /// When it last did.
    pub last: Time,
    /// How many times it did.
    pub times: u64,
    /// How many of those times were only [similar](Happening::is_similar_to) to the happening that is shown.
    pub similar: u64,
    /// The first few instances that it happened to.
    pub named: SmallVec<[InstanceId; 1]>,
    /// How many different instances it happened to.
    pub instances: u64,
    /// The call that caused it.
    pub call: Option<&'static str>,
}

impl Entry {
    pub fn once(t: Time, happening: Happening, instance: Option<&InstanceId>) -> Self {
        let (named, instances) = (instance.into_iter().cloned().collect(), instance.is_some().into());
        Self { happening, first: t, last: t, times: 1, similar: 0, named, instances, call: None }
    }

    /// Merges a `later` entry into it, if one line can describe both. The timeline counts their instances.
    pub(super) fn merge(&mut self, later: &Self) -> bool {
        let same_call = later.call == self.call || (later.call.is_none() && later.first == self.last);
        let is_alike = same_call && self.happening.merge(&later.happening);
        if is_alike {
            self.extend(later);
        }
        is_alike
    }

    /// Makes it count a `later` entry whose details there is no room to show.
    pub(super) fn merge_similar(&mut self, later: &Self) {
        self.similar += later.times;
        self.extend(later);
    }

    fn extend(&mut self, later: &Self) {
        self.last = self.last.max(later.last);
        self.times += later.times;
        for instance in &later.named {
            if self.named.len() < NAMED && !self.named.contains(instance) {
                self.named.push(instance.clone());
            }
        }
    }

    /// Whether it can be about an instance that the `other` names. It names only its first few.
    pub(super) fn may_include(&self, other: &Self) -> bool {
        self.named.len() == NAMED || other.named.iter().any(|instance| self.named.contains(instance))
    }

    pub(super) fn is_call(&self) -> bool {
        self.call.is_some() || matches!(self.happening, Happening::Called(_))
    }

    pub(super) fn importance(&self) -> Importance {
        self.happening.importance().max(if self.is_call() { Importance::Milestone } else { Importance::Routine })
    }
}
