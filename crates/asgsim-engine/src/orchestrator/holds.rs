//! Where a drain's time goes, so that its end can say what held it up.

use asgsim_kernel::{Span, Time};

use crate::event::{Hold, HoldReason};

/// A time for each [`HoldReason`].
type BlockedTime = [Span; HoldReason::ALL.len()];

/// Why a budget or a service lets no replica go, and for how long each reason has applied since the start.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Blockage {
    reason: Option<HoldReason>,
    since: Time,
    before: BlockedTime,
}

impl Blockage {
    pub fn set(&mut self, now: Time, reason: Option<HoldReason>) {
        if reason != self.reason {
            *self = Self { reason, since: now, before: self.read(now) };
        }
    }

    fn read(&self, now: Time) -> BlockedTime {
        let mut blocked = self.before;
        if let Some(reason) = self.reason {
            blocked[reason as usize] += now - self.since;
        }
        blocked
    }
}

/// The budgets or the services, each of which can keep a drain from stopping a replica.
pub(crate) trait Limits {
    type Key: Copy + PartialEq;

    fn blockage(&self, key: Self::Key) -> &Blockage;

    fn hold(&self, key: Self::Key, lasted: Span, reason: HoldReason) -> Hold;
}

#[derive(Clone)]
pub(crate) struct HoldTracker<L: Limits> {
    /// The limits that still keep some of its replicas.
    refusing: Vec<Refusing<L::Key>>,
    /// The longest of the holds that are over.
    longest: Option<Hold>,
    /// What dooms the drain, however long it waits.
    pub error: Option<Hold>,
}

#[derive(Clone)]
struct Refusing<K> {
    limit: K,
    replicas: u32,
    since: Time,
    first_reason: Option<HoldReason>,
    blocked_before: BlockedTime,
}

impl<K: Copy> Refusing<K> {
    fn hold(&self, limits: &impl Limits<Key = K>, now: Time) -> Hold {
        let blocked = limits.blockage(self.limit).read(now);
        let time_of = |reason: HoldReason| blocked[reason as usize] - self.blocked_before[reason as usize];
        let reasons = HoldReason::ALL.iter().copied();
        let reason = reasons.max_by_key(|reason| (time_of(*reason), Some(*reason) == self.first_reason));
        limits.hold(self.limit, now - self.since, reason.expect("there are some"))
    }
}

impl<L: Limits> HoldTracker<L> {
    pub fn new() -> Self {
        Self { refusing: Vec::new(), longest: None, error: None }
    }

    pub fn note_refusal(&mut self, limit: L::Key, limits: &L, now: Time) {
        if let Some(refusing) = self.refusing.iter_mut().find(|it| it.limit == limit) {
            refusing.replicas += 1;
            return;
        }
        let blockage = limits.blockage(limit);
        let (first_reason, blocked_before) = (blockage.reason, blockage.read(now));
        self.refusing.push(Refusing { limit, replicas: 1, since: now, first_reason, blocked_before });
    }

    /// One of the replicas that a limit kept no longer waits.
    pub fn note_release(&mut self, limit: L::Key, limits: &L, now: Time) {
        let index = self.refusing.iter().position(|it| it.limit == limit).expect("the limit has refused");
        self.refusing[index].replicas -= 1;
        if self.refusing[index].replicas == 0 {
            let hold = self.refusing.swap_remove(index).hold(limits, now);
            self.note(hold);
        }
    }

    /// Of two holds that are as long, a limit's is kept, since that is the one that a user can be surprised by.
    pub fn note(&mut self, hold: Hold) {
        let rank = |hold: &Hold| (hold.length(), matches!(hold, Hold::Budget { .. } | Hold::Service { .. }));
        if rank(&hold) > self.longest.as_ref().map_or((Some(Span::ZERO), false), rank) {
            self.longest = Some(hold);
        }
    }

    pub fn has_refusals(&self) -> bool {
        !self.refusing.is_empty() || self.error.is_some()
    }

    /// What has held the drain up the most so far.
    pub fn worst(mut self, limits: &L, now: Time) -> Option<Hold> {
        for refusing in std::mem::take(&mut self.refusing) {
            self.note(refusing.hold(limits, now));
        }
        self.error.or(self.longest)
    }
}
