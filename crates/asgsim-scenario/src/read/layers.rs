//! The files that a document is made of, and which of them wrote each key.

use std::collections::BTreeMap;

use super::overrides::AddedEntry;
use super::source::SourceText;
use super::{KeyPath, Step};

#[derive(Clone, Debug)]
pub(super) struct Layers {
    /// The scenario, and then its overlays.
    sources: Vec<SourceText>,
    /// Each holds for all below its path that has no origin of its own. The rest is the scenario's.
    origins: BTreeMap<KeyPath, Origin>,
}

#[derive(Clone, Debug)]
struct Origin {
    source: usize,
    /// The path within that file, where a list's entry may have another position.
    own: KeyPath,
    added: Option<AddedEntry>,
}

impl Layers {
    pub fn of(scenario: SourceText) -> Self {
        Self { sources: vec![scenario], origins: BTreeMap::new() }
    }

    pub fn sources(&self) -> &[SourceText] {
        &self.sources
    }

    pub fn add(&mut self, overlay: SourceText) {
        self.sources.push(overlay);
    }

    /// Notes that all at `path` is now from the latest overlay, which has it at `own`.
    pub fn written(&mut self, path: &KeyPath, own: &KeyPath, added: Option<AddedEntry>) {
        self.take_below(path);
        self.origins.insert(path.clone(), Origin { source: self.sources.len() - 1, own: own.clone(), added });
    }

    /// Notes that a `list` now has only the entries that stood at these positions.
    pub fn kept(&mut self, list: &KeyPath, positions: &[usize]) {
        for entry in positions.iter().map(|position| list.to(*position)) {
            let (source, own) = self.origin_of(&entry);
            self.origins.entry(entry).or_insert(Origin { source, own, added: None });
        }
        for (mut path, origin) in self.take_below(list) {
            if let Some(Step::Index(position)) = path.0.get_mut(list.0.len()) {
                let Ok(new) = positions.binary_search(position) else { continue };
                *position = new;
            }
            self.origins.insert(path, origin);
        }
    }

    fn take_below(&mut self, path: &KeyPath) -> Vec<(KeyPath, Origin)> {
        let below = self.origins.range(path..).map(|(below, _)| below).take_while(|below| below.starts_with(path));
        Vec::from_iter(below.cloned()).iter().filter_map(|below| self.origins.remove_entry(below)).collect()
    }

    /// The place among the sources of the one that wrote a key, and the key's path there.
    pub fn origin_of(&self, path: &KeyPath) -> (usize, KeyPath) {
        let from = |depth: usize| {
            let (above, below) = path.0.split_at(depth);
            let Origin { source, own, .. } = self.origins.get(&KeyPath(above.into()))?;
            Some((*source, KeyPath([&own.0, below].concat())))
        };
        (1..=path.0.len()).rev().find_map(from).unwrap_or_else(|| (0, path.clone()))
    }

    /// The same or, for a table that a later overlay has added to, that overlay and the table's path in it.
    pub fn last_writer_of(&self, path: &KeyPath) -> (usize, KeyPath) {
        let (source, own) = self.origin_of(path);
        let within = self.origins.range(path..).take_while(|(below, _)| below.starts_with(path) && !path.0.is_empty());
        let later = within.filter(|(_, origin)| origin.source > source).max_by_key(|(_, origin)| origin.source);
        later.map_or((source, own), |(_, origin)| (origin.source, KeyPath(origin.own.0[..path.0.len()].into())))
    }

    /// The list entries that an overlay named and so added, in order.
    pub fn added_entries(&self) -> impl Iterator<Item = (&KeyPath, &AddedEntry)> {
        self.origins.iter().filter_map(|(path, origin)| Some((path, origin.added.as_ref()?)))
    }
}
