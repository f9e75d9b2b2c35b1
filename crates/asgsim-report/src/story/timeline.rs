//! What happened, in a bounded number of entries.

use std::collections::VecDeque;

use asgsim_engine::event::Rejections;
use asgsim_kernel::{Span, Time};
use asgsim_scenario::InstanceId;

use super::importance::Importance;
use super::instance_counts::{EntryId, InstanceCounts};
use super::{Entry, Happening};

/// How many entries a timeline has, unless the essential ones need more.
pub(super) const ROOM: usize = 40;
/// However many essential entries there are, this share of the room goes to others, which give them their context.
const CONTEXT_SHARE: usize = 4;
/// A full timeline shows so many similar happenings, and counts any more with the last of them.
const MOST_SIMILAR: usize = 10;
/// Like happenings with nothing between them share an entry if they are this close.
const CLOSE: Span = Span::MINUTE;

/// A run's happenings, in order.
///
/// Like happenings at one instant share an entry. Whenever there are too many entries, the time across which they do
/// is doubled, and when that is of no more use the timeline goes on to the next [`Compaction`].
#[derive(Debug)]
pub struct Timeline {
    entries: Vec<(EntryId, Entry)>,
    instance_counts: InstanceCounts,
    /// The instances that have gone, each with the time after which no event names it.
    gone: VecDeque<(Time, InstanceId)>,
    room: usize,
    merge_window: Span,
    compaction: Compaction,
    omitted: u64,
    /// The latest call, until it is known whether the next happening is its effect.
    pending_call: Option<Call>,
}

/// How far a timeline has been compacted to fit its room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Compaction {
    /// Each call keeps its own time, and no entry reaches across one.
    BetweenCalls,
    /// Entries reach across calls.
    AcrossCalls,
    /// There is one entry for each kind of happening, and the least important kinds are left out.
    Full,
}

#[derive(Debug)]
struct Call {
    t: Time,
    action: &'static str,
    /// Where it struck, if it was a fault at random.
    instance: Option<InstanceId>,
}

impl Timeline {
    pub(super) fn with_room(room: usize) -> Self {
        Self {
            entries: Vec::new(),
            instance_counts: InstanceCounts::default(),
            gone: VecDeque::new(),
            room,
            merge_window: Span::ZERO,
            compaction: Compaction::BetweenCalls,
            omitted: 0,
            pending_call: None,
        }
    }

    /// The entries, by when each first happened.
    pub fn entries(&self) -> Vec<Entry> {
        let totals = self.instance_counts.totals();
        let counted = |(id, entry): &(EntryId, Entry)| Entry {
            instances: totals.get(id).copied().unwrap_or_default(),
            ..entry.clone()
        };
        self.entries.iter().map(counted).collect()
    }

    /// Whether entries stand for happenings that had others between them.
    pub fn is_condensed(&self) -> bool {
        !self.merge_window.is_zero()
    }

    /// How many happenings were of less important kinds, for which there was no room.
    pub fn omitted(&self) -> u64 {
        self.omitted
    }

    pub(super) fn call(&mut self, t: Time, action: &'static str, instance: Option<&InstanceId>) {
        self.flush_call();
        self.pending_call = Some(Call { t, action, instance: instance.cloned() });
    }

    /// Gives a call that had no immediate effect an entry of its own.
    pub(super) fn flush_call(&mut self) {
        if let Some(Call { t, action, instance }) = self.pending_call.take() {
            self.add(t, Happening::Called(action), instance.as_ref());
        }
    }

    pub(super) fn add(&mut self, t: Time, happening: Happening, instance: Option<&InstanceId>) {
        let call = self.pending_call.take_if(|call| call.t == t && happening.is_effect_of_call());
        self.flush_call();
        let kept = self.insert(Entry { call: call.map(|call| call.action), ..Entry::once(t, happening, instance) });
        if let Some((instance, entry)) = instance.zip(kept) {
            self.instance_counts.count(instance, entry);
        }
    }

    /// The event for rejections comes after they end, so the entry is placed at the time they began.
    pub(super) fn add_rejections(&mut self, rejections: &Rejections) {
        let Rejections { workload, count, reason, first, last } = rejections.clone();
        self.insert(Entry { last, ..Entry::once(first, Happening::WorkRejected { workload, count, reason }, None) });
    }

    /// Nothing more will happen to this instance, once the `aftermath` of its going is over.
    pub(super) fn forget(&mut self, t: Time, instance: &InstanceId, aftermath: Span) {
        self.gone.push_back((t + aftermath, instance.clone()));
        while let Some((_, instance)) = self.gone.pop_front_if(|(over, _)| *over <= t) {
            self.instance_counts.close(&instance);
        }
    }

    /// Returns the entry that it has become or joined, unless it is left out.
    fn insert(&mut self, entry: Entry) -> Option<EntryId> {
        let before = self.entries.len();
        let mut joined = Some(self.place(None, entry));
        let has_grown = self.entries.len() > before;
        while has_grown && self.entries.len() > self.room {
            match (self.compaction, self.merge_window > Span::LONGEST) {
                (Compaction::Full, _) => {
                    let Some(place) = self.least_important() else { break };
                    let (id, entry) = self.entries.remove(place);
                    self.omitted += entry.times;
                    joined.take_if(|joined| *joined == id);
                }
                (compaction, false) => self.regroup(compaction, (self.merge_window * 2).max(Span::SECOND)),
                (Compaction::BetweenCalls, true) => self.regroup(Compaction::AcrossCalls, Span::SECOND),
                (Compaction::AcrossCalls, true) => self.regroup(Compaction::Full, self.merge_window),
            }
        }
        joined
    }

    /// The place of the entry to leave out, if any can be. Of equals it is the latest, so a kind that has been left out
    /// never comes back with only a part of its count.
    fn least_important(&self) -> Option<usize> {
        let ranked = self.entries.iter().map(|(_, entry)| entry.importance()).enumerate().rev();
        let dispensable = ranked.filter(|(_, importance)| *importance < Importance::Essential);
        let (place, _) = dispensable.clone().min_by_key(|(_, importance)| *importance)?;
        (dispensable.count() > self.room / CONTEXT_SHARE).then_some(place)
    }

    fn regroup(&mut self, compaction: Compaction, merge_window: Span) {
        (self.compaction, self.merge_window) = (compaction, merge_window);
        for (id, entry) in std::mem::take(&mut self.entries) {
            let joined = self.place(Some(id), entry);
            if joined != id {
                self.instance_counts.merge(id, joined);
            }
        }
    }

    /// Adds an entry to an earlier one, or else by itself, and says which it is now part of. A new entry has no id
    /// until it stands by itself.
    fn place(&mut self, id: Option<EntryId>, entry: Entry) -> EntryId {
        if let Some(earlier) =
            self.join_first_attempt(&entry).or_else(|| self.join_alike(&entry)).or_else(|| self.join_similar(&entry))
        {
            return earlier;
        }
        // The starting fleet is counted only once it has been listed, so its entry must go before those for any faults in it.
        let at = if matches!(entry.happening, Happening::Began { .. }) {
            0
        } else {
            self.entries.partition_point(|(_, other)| other.first <= entry.first)
        };
        let id = id.unwrap_or_else(|| self.instance_counts.new_entry());
        self.entries.insert(at, (id, entry));
        id
    }

    /// The failed attempts at one drain are told as one, whatever lies between them.
    fn join_first_attempt(&mut self, entry: &Entry) -> Option<EntryId> {
        if !matches!(&entry.happening, Happening::Cluster(happening) if happening.is_failed_retry()) {
            return None;
        }
        let mut latest_first = self.entries.iter_mut().rev();
        latest_first.find_map(|(id, earlier)| (earlier.may_include(entry) && earlier.merge(entry)).then_some(*id))
    }

    fn join_alike(&mut self, entry: &Entry) -> Option<EntryId> {
        let stops_at_calls = self.compaction == Compaction::BetweenCalls;
        for (back, (id, earlier)) in self.entries.iter_mut().rev().enumerate() {
            let merge_window = match entry.is_call() {
                true if stops_at_calls => Span::ZERO,
                false if back == 0 => self.merge_window.max(CLOSE),
                _ => self.merge_window,
            };
            if entry.first - earlier.last <= merge_window && earlier.merge(entry) {
                return Some(*id);
            }
            if stops_at_calls && (earlier.is_call() || entry.is_call()) {
                break;
            }
        }
        None
    }

    fn join_similar(&mut self, entry: &Entry) -> Option<EntryId> {
        if self.compaction != Compaction::Full {
            return None;
        }
        let mut similar =
            self.entries.iter_mut().filter(|(_, earlier)| earlier.happening.is_similar_to(&entry.happening));
        let (id, last_told) = similar.nth(MOST_SIMILAR - 1)?;
        last_told.merge_similar(entry);
        Some(*id)
    }
}
