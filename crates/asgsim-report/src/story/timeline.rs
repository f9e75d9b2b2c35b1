//! What happened, in a bounded number of entries.

use asgsim_engine::event::Rejections;
use asgsim_kernel::{Span, Time};
use asgsim_scenario::InstanceId;

use super::census::{Census, EntryId};
use super::importance::Importance;
use super::{Entry, Happening};

/// How many entries a timeline has, unless the essential ones need more.
pub(super) const ROOM: usize = 40;
/// However many essential entries there are, this share of the room goes to others, which give them their context.
const CONTEXT_SHARE: usize = 4;
/// A full timeline tells so many happenings that are akin, and counts any more with the last of them.
const MOST_AKIN: usize = 10;
/// Like happenings with nothing between them share an entry if they are this close.
const CLOSE: Span = Span::MINUTE;

/// A run's happenings, in order.
///
/// Like happenings at one instant share an entry. Whenever there are too many entries, the time across which they do
/// is doubled, and when that is of no more use the timeline goes on to the next [`Crowding`].
#[derive(Debug)]
pub struct Timeline {
    entries: Vec<(EntryId, Entry)>,
    census: Census,
    room: usize,
    reach: Span,
    crowding: Crowding,
    omitted: u64,
    /// The latest call, until it is known whether the next happening is its effect.
    unsettled_call: Option<Call>,
}

/// What a timeline has had to give up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Crowding {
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
            census: Census::default(),
            room,
            reach: Span::ZERO,
            crowding: Crowding::BetweenCalls,
            omitted: 0,
            unsettled_call: None,
        }
    }

    /// The entries, by when each first happened.
    pub fn entries(&self) -> Vec<Entry> {
        let totals = self.census.totals();
        let counted = |(id, entry): &(EntryId, Entry)| Entry {
            instances: totals.get(id).copied().unwrap_or_default(),
            ..entry.clone()
        };
        self.entries.iter().map(counted).collect()
    }

    /// Whether entries stand for happenings that had others between them.
    pub fn is_condensed(&self) -> bool {
        !self.reach.is_zero()
    }

    /// How many happenings were of less important kinds, for which there was no room.
    pub fn omitted(&self) -> u64 {
        self.omitted
    }

    pub(super) fn call(&mut self, t: Time, action: &'static str, instance: Option<&InstanceId>) {
        self.settle_call();
        self.unsettled_call = Some(Call { t, action, instance: instance.cloned() });
    }

    /// Gives a call that had no immediate effect an entry of its own.
    pub(super) fn settle_call(&mut self) {
        if let Some(Call { t, action, instance }) = self.unsettled_call.take() {
            self.add(t, Happening::Called(action), instance.as_ref());
        }
    }

    pub(super) fn add(&mut self, t: Time, happening: Happening, instance: Option<&InstanceId>) {
        let call = self.unsettled_call.take_if(|call| call.t == t && happening.is_effect_of_call());
        self.settle_call();
        let kept = self.insert(Entry { call: call.map(|call| call.action), ..Entry::once(t, happening, instance) });
        if let Some((instance, entry)) = instance.zip(kept) {
            self.census.count(instance, entry);
        }
    }

    /// Rejections are told after the fact, and go where they began.
    pub(super) fn add_rejections(&mut self, spell: &Rejections) {
        let Rejections { workload, count, reason, first, last } = spell.clone();
        self.insert(Entry { last, ..Entry::once(first, Happening::WorkRejected { workload, count, reason }, None) });
    }

    /// Nothing more will happen to this instance.
    pub(super) fn forget(&mut self, instance: &InstanceId) {
        self.census.close(instance);
    }

    /// Returns the entry that it has become or joined, unless it is left out.
    fn insert(&mut self, entry: Entry) -> Option<EntryId> {
        let (new, before) = (self.census.new_entry(), self.entries.len());
        let mut home = Some(self.place(new, entry));
        let has_grown = self.entries.len() > before;
        while has_grown && self.entries.len() > self.room {
            match (self.crowding, self.reach > Span::LONGEST) {
                (Crowding::Full, _) => {
                    let Some(place) = self.least_important() else { break };
                    let (id, entry) = self.entries.remove(place);
                    self.omitted += entry.times;
                    home.take_if(|home| *home == id);
                }
                (crowding, false) => self.regroup(crowding, (self.reach * 2).max(Span::SECOND)),
                (Crowding::BetweenCalls, true) => self.regroup(Crowding::AcrossCalls, Span::SECOND),
                (Crowding::AcrossCalls, true) => self.regroup(Crowding::Full, self.reach),
            }
        }
        home
    }

    /// The place of the entry to leave out, if any can be. Of equals it is the latest, so a kind that has been left out
    /// never comes back with only a part of its count.
    fn least_important(&self) -> Option<usize> {
        let ranked = self.entries.iter().map(|(_, entry)| entry.importance()).enumerate().rev();
        let dispensable = ranked.filter(|(_, importance)| *importance < Importance::Essential);
        let (place, _) = dispensable.clone().min_by_key(|(_, importance)| *importance)?;
        (dispensable.count() > self.room / CONTEXT_SHARE).then_some(place)
    }

    fn regroup(&mut self, crowding: Crowding, reach: Span) {
        (self.crowding, self.reach) = (crowding, reach);
        for (id, entry) in std::mem::take(&mut self.entries) {
            let home = self.place(id, entry);
            if home != id {
                self.census.merge(id, home);
            }
        }
    }

    /// Adds an entry to an earlier one, or else by itself, and says which it is now part of.
    fn place(&mut self, id: EntryId, entry: Entry) -> EntryId {
        if let Some(earlier) = self.join_alike(&entry).or_else(|| self.join_akin(&entry)) {
            return earlier;
        }
        // The starting fleet is counted only once it has been listed, along with whatever is amiss in it.
        let at = if matches!(entry.happening, Happening::Began { .. }) {
            0
        } else {
            self.entries.partition_point(|(_, other)| other.first <= entry.first)
        };
        self.entries.insert(at, (id, entry));
        id
    }

    fn join_alike(&mut self, entry: &Entry) -> Option<EntryId> {
        let stops_at_calls = self.crowding == Crowding::BetweenCalls;
        for (back, (id, earlier)) in self.entries.iter_mut().rev().enumerate() {
            let reach = match entry.is_call() {
                true if stops_at_calls => Span::ZERO,
                false if back == 0 => self.reach.max(CLOSE),
                _ => self.reach,
            };
            if entry.first - earlier.last <= reach && earlier.absorb(entry) {
                return Some(*id);
            }
            if stops_at_calls && (earlier.is_call() || entry.is_call()) {
                break;
            }
        }
        None
    }

    fn join_akin(&mut self, entry: &Entry) -> Option<EntryId> {
        if self.crowding != Crowding::Full {
            return None;
        }
        let mut kin = self.entries.iter_mut().filter(|(_, earlier)| earlier.happening.is_akin_to(&entry.happening));
        let (id, last_told) = kin.nth(MOST_AKIN - 1)?;
        last_told.absorb_akin(entry);
        Some(*id)
    }
}
