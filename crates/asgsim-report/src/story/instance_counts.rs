//! How many different instances each entry of a timeline is about.
//!
//! One instance can be in an entry many times, and in two entries that are later made one, so no running count would be
//! right. Keeping every entry's ids would take memory that grows with the run. Instead each instance carries the list
//! of its entries for as long as it lives, and then only adds one to the count of instances with that same list.

use std::collections::{BTreeMap, BTreeSet};

use asgsim_engine::ById;
use asgsim_scenario::InstanceId;
use smallvec::SmallVec;

/// Names an entry, wherever it stands in the timeline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct EntryId(u32);

/// Each instance has such a list, so it takes no allocation for as many entries as a simple life has.
type Entries = SmallVec<[EntryId; 5]>;

#[derive(Debug, Default)]
pub struct InstanceCounts {
    latest: EntryId,
    /// The entries of each instance to which more can happen.
    present: ById<Entries>,
    /// How many of the other instances were in each list of entries.
    gone: BTreeMap<Entries, u64>,
    /// For an entry that was made part of another, that other.
    merged: BTreeMap<EntryId, EntryId>,
}

impl InstanceCounts {
    pub fn new_entry(&mut self) -> EntryId {
        // Ids run out only among entries that are left out as soon as they are made, and so are never counted.
        self.latest.0 = self.latest.0.wrapping_add(1);
        self.latest
    }

    pub fn count(&mut self, instance: &InstanceId, entry: EntryId) {
        let entries = self.present.entry(instance.clone()).or_default();
        if let Err(place) = entries.binary_search(&entry) {
            entries.insert(place, entry);
        }
    }

    pub fn merge(&mut self, entry: EntryId, into: EntryId) {
        self.merged.insert(entry, into);
    }

    /// Nothing more will happen to this instance.
    pub fn close(&mut self, instance: &InstanceId) {
        if let Some(entries) = self.present.swap_remove(instance) {
            *self.gone.entry(entries).or_default() += 1;
        }
    }

    /// The number of instances in each entry that has any.
    pub fn totals(&self) -> BTreeMap<EntryId, u64> {
        let mut lists: BTreeMap<_, _> = self.gone.iter().map(|(entries, instances)| (entries, *instances)).collect();
        self.present.values().for_each(|entries| *lists.entry(entries).or_default() += 1);
        let mut totals = BTreeMap::new();
        for (entries, instances) in lists {
            for entry in entries.iter().map(|entry| self.merged_into(*entry)).collect::<BTreeSet<_>>() {
                *totals.entry(entry).or_default() += instances;
            }
        }
        totals
    }

    fn merged_into(&self, mut entry: EntryId) -> EntryId {
        while let Some(into) = self.merged.get(&entry) {
            entry = *into;
        }
        entry
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_instance_counts_once_in_entries_that_are_merged_after_it_has_gone() {
        let mut instance_counts = InstanceCounts::default();
        let [first, second, third] = [(); 3].map(|()| instance_counts.new_entry());
        for (instance, entry) in [("a", first), ("a", first), ("a", second), ("b", second), ("b", third)] {
            instance_counts.count(&instance.into(), entry);
        }
        instance_counts.close(&"a".into());
        assert_eq!(instance_counts.totals(), [(first, 1), (second, 2), (third, 1)].into());
        instance_counts.merge(third, second);
        instance_counts.merge(second, first);
        assert_eq!(instance_counts.totals(), [(first, 2)].into());
    }

    #[test]
    fn instances_that_have_gone_the_same_way_take_no_more_room() {
        let mut instance_counts = InstanceCounts::default();
        let entry = instance_counts.new_entry();
        for instance in (0..1000).map(|n| InstanceId::from(format!("i-{n}").as_str())) {
            instance_counts.count(&instance, entry);
            instance_counts.close(&instance);
        }
        assert_eq!(
            (instance_counts.present.len(), instance_counts.gone.len(), instance_counts.totals()[&entry]),
            (0, 1, 1000)
        );
    }
}
