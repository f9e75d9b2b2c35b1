//! Lays a partial scenario over a whole one.

use std::collections::{BTreeMap, BTreeSet};

use toml::{Table, Value};

use super::layers::Layers;
use super::overrides::{AddedEntry, name_of, no_such_entry, required_keys};
use super::{KeyPath, Step};
use crate::{Action, api_keys};

/// The keys of a distribution, of which it has one from each row at most.
const ALTERNATIVES: [&[&str]; 2] = [&["uniform", "exponential", "p50", "samples"], &["p90", "p95", "p99"]];

/// Merges `overlay`, which is the latest of the `layers`, into `base`.
pub(super) fn merge(base: &mut Table, overlay: Table, layers: &mut Layers) {
    if let Some((Value::Array(actions), Value::Array(own))) = base.get_mut("actions").zip(overlay.get("actions")) {
        remove_samples(actions, own, layers);
    }
    merge_tables(base, overlay, &Paths::default(), layers);
}

/// Where a value stands in the merged document, and where in the overlay.
#[derive(Default)]
struct Paths {
    merged: KeyPath,
    own: KeyPath,
}

/// A sample that the overlay's `own` actions name is amended, as any other entry would be.
fn remove_samples(actions: &mut Vec<Value>, own: &[Value], layers: &mut Layers) {
    let list = KeyPath::from("actions");
    let amends = |name: &str| own.iter().any(|action| name_of(action, &list) == Some(name));
    let stays = |action: &Value| name_of(action, &list).is_none_or(|name| !Action::names_sample(name) || amends(name));
    layers.kept(&list, &Vec::from_iter((0..actions.len()).filter(|position| stays(&actions[*position]))));
    actions.retain(stays);
}

fn merge_tables(base: &mut Table, overlay: Table, at: &Paths, layers: &mut Layers) {
    let owner = at.merged.last_key();
    for (key, value) in overlay {
        let ours = api_keys::scenario_key(owner, &key);
        let at = Paths { merged: at.merged.to(ours), own: at.own.to(ours) };
        // Of a key that is given in two of its forms the later stands, so what is merged goes last.
        let merged = merged(base.remove(&key), value, &at, layers);
        base.insert(key, merged);
    }
}

fn merged(base: Option<Value>, overlay: Value, at: &Paths, layers: &mut Layers) -> Value {
    match (base, overlay) {
        (Some(Value::Table(mut base)), Value::Table(overlay)) if can_merge(&base, &overlay) => {
            merge_tables(&mut base, overlay, at, layers);
            base.into()
        }
        (Some(Value::Array(base)), Value::Array(overlay)) if has_entries(&overlay, &at.merged) => {
            merged_lists(base, overlay, at, layers)
        }
        (_, overlay) => {
            layers.written(&at.merged, &at.own, None);
            // What it holds may still amend entries that the scenario does not have.
            match overlay {
                Value::Table(_) => merged(Some(Table::new().into()), overlay, at, layers),
                Value::Array(entries) if required_keys(&at.merged).is_some() && has_entries(&entries, &at.merged) => {
                    merged_lists(Vec::new(), entries, at, layers)
                }
                whole => whole,
            }
        }
    }
}

/// A distribution of another form, or an action with another command, would be spoilt by the keys of the old one.
fn can_merge(base: &Table, overlay: &Table) -> bool {
    let is_other_form = |keys: &&[&str]| {
        let form = |table: &Table| keys.iter().position(|key| table.contains_key(*key));
        form(base).zip(form(overlay)).is_some_and(|(old, new)| old != new)
    };
    !ALTERNATIVES.iter().any(is_other_form) && base.get("do").zip(overlay.get("do")).is_none_or(|(old, new)| old == new)
}

/// Whether a list is merged entry by entry. Any other is one value, such as the zones or a policy's steps.
fn has_entries(overlay: &[Value], list: &KeyPath) -> bool {
    let can_be_unnamed = required_keys(list).is_some();
    let is_entry = |entry: &Value| entry.is_table() && (can_be_unnamed || name_of(entry, list).is_some());
    !overlay.is_empty() && overlay.iter().all(is_entry)
}

fn merged_lists(mut base: Vec<Value>, overlay: Vec<Value>, list: &Paths, layers: &mut Layers) -> Value {
    let named = |(position, entry)| Some((name_of(entry, &list.merged)?.to_owned(), position));
    let mut positions: BTreeMap<_, _> = base.iter().enumerate().filter_map(named).collect();
    let known_names: BTreeSet<_> = positions.keys().cloned().collect();
    let (required, length) = (required_keys(&list.merged).unwrap_or_default(), base.len());
    let mut suggestions = crate::limits::PROBLEMS;
    for (own, entry) in overlay.into_iter().enumerate() {
        let at = |position| Paths { merged: list.merged.to(position), own: list.own.to(Step::Index(own)) };
        let name = name_of(&entry, &list.merged);
        // A name that the overlay repeats is added, so that it is reported as it would be in a scenario.
        if let Some(position) = name.and_then(|name| positions.remove(name)) {
            let old = std::mem::replace(&mut base[position], false.into());
            base[position] = merged(Some(old), entry, &at(position), layers);
            continue;
        }
        let is_whole = required.iter().any(|key| entry.get(key).is_some());
        let added = name.filter(|name| !is_whole && !known_names.contains(*name)).map(|name| {
            // Each suggestion looks at every entry, and only so many problems are shown.
            let known = if suggestions > 0 { &base[..length] } else { &[] };
            suggestions = suggestions.saturating_sub(1);
            AddedEntry { required_keys: required, otherwise: no_such_entry(known, name, &list.merged) }
        });
        let at = at(base.len());
        layers.written(&at.merged, &at.own, added);
        base.push(entry);
    }
    base.into()
}
