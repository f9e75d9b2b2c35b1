//! The instances as they stand, with their totals. This is the other parts' read-only view of them.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;
use std::ops::Index;
use std::sync::OnceLock;

use asgsim_kernel::Time;
use asgsim_scenario::{InstanceId, State};
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use slotmap::SlotMap;

use super::ids::Ids;
use super::instance::Progress;
use super::serving::Serving;
use super::spec::Specs;
use super::{Instance, Spec, SpecKey, Totals};
use crate::keys::{Key, ZoneKey};
use crate::settings::Dialect;

#[derive(Clone)]
pub(crate) struct Fleet {
    dialect: &'static Dialect,
    instances: SlotMap<Key, Instance>,
    /// By the hash of each instance's id, which is not kept twice. It is never iterated.
    keys: HashTable<Key>,
    /// Every key, so that one can be drawn at random. Each instance knows its place here.
    listed: Vec<Key>,
    /// Those in service, by when they were launched. Few runs ask for the oldest, so it is kept only once one has.
    by_age: OnceLock<BTreeSet<(i64, Key)>>,
    ids: Ids,
    specs: Specs,
    totals: Totals,
    pub(super) serving: Serving,
    /// When each zone's latest outage ends.
    outages: BTreeMap<ZoneKey, Time>,
}

impl Fleet {
    pub fn totals(&self) -> &Totals {
        &self.totals
    }

    /// How many instances could take work.
    pub fn serving(&self) -> u64 {
        self.serving.count()
    }

    /// An instance, unless it has been terminated. It may be a detached one.
    pub fn get(&self, key: Key) -> Option<&Instance> {
        self.instances.get(key)
    }

    /// The instance with this id, which may be a detached one.
    pub fn find(&self, id: &InstanceId) -> Option<Key> {
        self.keys.find(hash(id), |key| self[*key].id == *id).copied()
    }

    /// Every instance in the group, in the order of their keys.
    pub fn iter(&self) -> impl Iterator<Item = (Key, &Instance)> {
        self.instances.iter().filter(|(_, instance)| !instance.state().is_gone())
    }

    /// The machines that are outside the group.
    pub fn detached(&self) -> impl Iterator<Item = (Key, &Instance)> {
        self.instances.iter().filter(|(_, instance)| instance.state().is_gone())
    }

    /// The instances in the group that pass a test, gathered so that the fleet can then be changed.
    pub fn keys_where(&self, test: impl Fn(&Instance) -> bool) -> Vec<Key> {
        self.iter().filter(|(_, instance)| test(instance)).map(|(key, _)| key).collect()
    }

    /// Every key, those of detached instances too, in an order that means nothing.
    pub fn listed(&self) -> &[Key] {
        &self.listed
    }

    /// The instances in service, oldest first, and then in the order of their keys.
    pub fn in_service_by_age(&self) -> impl Iterator<Item = Key> {
        let sort = || self.instances.iter().filter_map(|(key, instance)| place_by_age(key, instance)).collect();
        self.by_age.get_or_init(sort).iter().map(|(_, key)| *key)
    }

    pub fn spec(&self, key: SpecKey) -> &Spec {
        self.specs.get(key)
    }

    pub fn spec_of(&self, key: Key) -> &Spec {
        self.spec(self[key].status.spec)
    }

    /// The id that the next launch takes.
    pub fn next_id(&self) -> &InstanceId {
        self.ids.next()
    }

    /// Whether any instance has ever had this id.
    pub fn has_used(&self, id: &InstanceId) -> bool {
        self.ids.is_used(id)
    }

    pub fn is_down(&self, zone: ZoneKey, now: Time) -> bool {
        self.outages.get(&zone).is_some_and(|ends| now < *ends)
    }

    /// When the first of the outages that are under way ends.
    pub fn next_outage_end(&self, now: Time) -> Option<Time> {
        self.outages.values().copied().filter(|ends| now < *ends).min()
    }
}

/// What only the instances' own part may do.
impl Fleet {
    pub(super) fn new(dialect: &'static Dialect, expected: usize) -> Self {
        Self {
            dialect,
            instances: SlotMap::with_capacity_and_key(expected),
            keys: HashTable::with_capacity(expected),
            listed: Vec::with_capacity(expected),
            by_age: OnceLock::new(),
            ids: Ids::new(),
            specs: Specs::default(),
            totals: Totals::default(),
            serving: Serving::default(),
            outages: BTreeMap::new(),
        }
    }

    pub(super) fn insert(&mut self, mut instance: Instance) -> Key {
        debug_assert!(self.find(&instance.id).is_none(), "{} is in the fleet already", instance.id);
        self.ids.mark_used(&instance.id);
        let status = instance.status;
        instance.progress.place_in_list = self.listed.len() as u32;
        let key = self.instances.insert(instance);
        self.listed.push(key);
        if let Some(by_age) = self.by_age.get_mut() {
            by_age.extend(place_by_age(key, &self.instances[key]));
        }
        let hash_of = |key: &Key| hash(&self.instances[*key].id);
        self.keys.insert_unique(hash_of(&key), key, hash_of);
        self.totals.count(key, &status, self.specs.get(status.spec), self.dialect, 1);
        key
    }

    pub(super) fn remove(&mut self, key: Key) {
        let Instance { id, status, progress, .. } = self.instances.remove(key).expect("an instance is removed once");
        debug_assert!(status.state.is_gone() && progress.waits.is_empty(), "{id} is removed in {}", status.state);
        self.totals.count(key, &status, self.specs.get(status.spec), self.dialect, -1);
        self.keys.find_entry(hash(&id), |known| *known == key).expect("every instance has a key").remove();
        self.listed.swap_remove(progress.place_in_list as usize);
        if let Some(moved) = self.listed.get(progress.place_in_list as usize) {
            self.instances[*moved].progress.place_in_list = progress.place_in_list;
        }
    }

    /// Changes an instance, and the totals with it. Says whether its status is different.
    pub(super) fn update(&mut self, key: Key, change: impl FnOnce(&mut Instance)) -> bool {
        let instance = &mut self.instances[key];
        let before = instance.status;
        let old_place = self.by_age.get().and_then(|_| place_by_age(key, instance));
        change(instance);
        if let Some(by_age) = self.by_age.get_mut().filter(|_| place_by_age(key, instance) != old_place) {
            old_place.inspect(|place| _ = by_age.remove(place));
            by_age.extend(place_by_age(key, instance));
        }
        let after = instance.status;
        if after != before {
            for (status, sign) in [(&before, -1), (&after, 1)] {
                self.totals.count(key, status, self.specs.get(status.spec), self.dialect, sign);
            }
            self.totals.debug_assert_nested();
        }
        after != before
    }

    pub(super) fn progress_mut(&mut self, key: Key) -> &mut Progress {
        &mut self.instances[key].progress
    }

    /// Every key, those of detached instances too.
    pub(super) fn all_keys(&self) -> Vec<Key> {
        self.instances.keys().collect()
    }

    pub(super) fn spec_key(&mut self, spec: Spec) -> SpecKey {
        self.specs.key_of(spec)
    }

    /// Keeps launches from taking the id of an instance that takes no part in the run.
    pub(super) fn reserve_id(&mut self, id: &InstanceId) {
        self.ids.mark_used(id);
    }

    /// Makes a zone's outage last at least until `ends`, and says when it now ends.
    pub(super) fn extend_outage(&mut self, zone: ZoneKey, ends: Time) -> Time {
        *self.outages.entry(zone).and_modify(|known| *known = ends.max(*known)).or_insert(ends)
    }
}

fn place_by_age(key: Key, instance: &Instance) -> Option<(i64, Key)> {
    (instance.state() == State::InService).then(|| (instance.born(), key))
}

fn hash(id: &InstanceId) -> u64 {
    FxBuildHasher.hash_one(id)
}

impl Index<Key> for Fleet {
    type Output = Instance;

    fn index(&self, key: Key) -> &Instance {
        &self.instances[key]
    }
}
