//! `KEY=VALUE` changes to a document, made before it is checked.

use std::fmt;
use std::str::FromStr;

use toml::{Table, Value};

use super::{KeyPath, Step, did_you_mean};
use crate::api_keys;

/// The lists to which an override can add an entry. Each has the key that names an entry, and keys of which a new entry
/// must set at least one, so that a mistyped name is never taken for a new entry.
const LISTS: &[(&str, &str, &[&str])] = &[
    ("instances", "id", &["zone"]),
    ("lifecycle_hooks", "name", &["transition", "lifecycle_transition"]),
    ("actions", "name", &["do"]),
    ("workloads", "name", &["kind"]),
    ("faults", "name", &["do"]),
    ("scaling_policies", "name", &["policy_type", "scaling_rule_type", "adjustment_type"]),
    ("scheduled_actions", "name", &["recurrence", "start_time"]),
    ("alarms", "name", &["metric"]),
    ("signals", "name", &["points"]),
    ("kubernetes.apps", "name", &["kind"]),
    ("ecs.services", "name", &["desired_count", "scheduling_strategy"]),
    ("kubernetes.pod_disruption_budgets", "name", &["apps"]),
];

/// The keys by which an entry of any list can be addressed.
const NAMING_KEYS: [&str; 3] = ["id", "name", "instance_type"];

/// The most steps in a key; the format is far shallower.
const MAX_DEPTH: usize = 16;

/// A change to one key, written `lifecycle_hooks.drain.heartbeat_timeout=10m`.
///
/// A list entry is addressed by its `name` or `id`, or by its position from 0. A step that holds a dot goes in double
/// quotes. The value is read as TOML or, failing that, as text.
#[derive(Clone, Debug, PartialEq)]
pub struct Override {
    text: String,
    steps: Vec<String>,
    value: Value,
}

impl FromStr for Override {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (key, value) = text.split_once('=').ok_or("write KEY=VALUE, as in group.max_size=10")?;
        let mut quoted = false;
        let outside_quotes = |c| {
            quoted ^= c == '"';
            c == '.' && !quoted
        };
        let steps: Vec<String> = key.split(outside_quotes).map(|step| step.trim().trim_matches('"').into()).collect();
        if steps.iter().any(String::is_empty) || steps.len() > MAX_DEPTH {
            return Err(format!("{key:?} is not a key: write names joined by dots, as in group.max_size"));
        }
        let value = match value.trim().parse() {
            Ok(value) => value,
            Err(error) if value.trim_start().starts_with(['[', '{']) => {
                let error: toml::de::Error = error;
                return Err(format!(
                    "{}; if the shell took the quotes, put all of KEY=VALUE in single ones",
                    error.message()
                ));
            }
            Err(_) => Value::String(value.trim().into()),
        };
        Ok(Self { text: text.into(), steps, value })
    }
}

impl fmt::Display for Override {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

/// What an override did to a document.
#[derive(Clone, Debug)]
pub(super) struct Applied {
    pub text: String,
    pub path: KeyPath,
    pub added: Option<AddedEntry>,
}

/// A list entry that an override named and so added.
#[derive(Clone, Debug)]
pub(super) struct AddedEntry {
    pub path: KeyPath,
    pub required_keys: &'static [&'static str],
    /// The error to report if none of the required keys is set.
    pub otherwise: BadKey,
}

/// Why an override's key does not address anything.
#[derive(Clone, Debug)]
pub(super) struct BadKey {
    pub message: String,
    pub help: Option<String>,
}

impl Override {
    pub(super) fn apply(&self, table: &mut Table) -> Result<Applied, BadKey> {
        let (first, rest) = self.steps.split_first().expect("a key has a step");
        // A list that an override is the first to name starts empty, and anything else as a table.
        let list_at = |depth: usize| LISTS.iter().copied().find(|(list, ..)| list.split('.').eq(&self.steps[..depth]));
        let empty_at = |depth| if list_at(depth).is_some() { Value::Array(Vec::new()) } else { Table::new().into() };
        let mut place = table.entry(first).or_insert(empty_at(1));
        let (mut path, mut added) = (KeyPath(vec![first.as_str().into()]), None);
        for step in rest {
            let (next, step) = match place {
                Value::Table(table) => {
                    let ours = api_keys::scenario_key(path.last_key(), step);
                    (table.entry(step).or_insert(empty_at(path.0.len() + 1)), Step::from(ours))
                }
                Value::Array(entries) => {
                    let index = match (position(entries, step, &path), list_at(path.0.len())) {
                        (Ok(index), _) => index,
                        (Err(otherwise), Some((_, naming_key, required_keys))) => {
                            added = Some(AddedEntry { path: path.to(entries.len()), required_keys, otherwise });
                            entries.push(Table::from_iter([(naming_key.into(), step.as_str().into())]).into());
                            entries.len() - 1
                        }
                        (Err(bad_key), _) => return Err(bad_key),
                    };
                    (&mut entries[index], Step::Index(index))
                }
                _ => {
                    let help = Some(format!("set `{path}` as a whole"));
                    return Err(BadKey { message: format!("`{path}` is a single value, with no keys in it"), help });
                }
            };
            place = next;
            path.0.push(step);
        }
        *place = keeping_name(place, self.value.clone(), &path);
        Ok(Applied { text: self.text.clone(), path, added })
    }
}

/// A table that replaces a whole list entry keeps the name by which the entry was addressed.
fn keeping_name(old: &Value, mut new: Value, path: &KeyPath) -> Value {
    if let (Some(Step::Index(_)), Value::Table(table)) = (path.0.last(), &mut new)
        && let Some((key, name)) = naming(old, path)
    {
        // The old name goes first, so that a name in the new table overrides it, in either spelling.
        *table = [(key.into(), name.into())].into_iter().chain(std::mem::take(table)).collect();
    }
    new
}

fn position(entries: &[Value], step: &str, list: &KeyPath) -> Result<usize, BadKey> {
    let names = || entries.iter().map(|entry| naming(entry, list).map(|(_, name)| name));
    let named = names().position(|name| name == Some(step));
    named.or_else(|| step.parse().ok().filter(|index| *index < entries.len())).ok_or_else(|| BadKey {
        message: format!("`{list}` has no entry named {step:?}"),
        help: names().flatten().next().map(|_| did_you_mean(step, names().flatten())),
    })
}

/// The key that names an entry of a list, and that name.
fn naming<'a>(entry: &'a Value, list: &KeyPath) -> Option<(&'a str, &'a str)> {
    let (table, list) = (entry.as_table()?, list.last_key());
    let written_for = |naming: &str| {
        table
            .get_key_value(naming)
            .or_else(|| table.iter().find(|(key, _)| api_keys::scenario_key(list, key) == naming))
    };
    let (key, name) = NAMING_KEYS.into_iter().find_map(written_for)?;
    Some((key, name.as_str()?))
}

/// The first place below the top of `table` that has `key`, as `--set` addresses it.
pub(super) fn find_nested_key(table: &Table, key: &str) -> Option<String> {
    let within = |value: &Value| {
        let inner = value.as_table()?;
        inner.contains_key(key).then(|| key.to_owned()).or_else(|| find_nested_key(inner, key))
    };
    table.iter().find_map(|(step, value)| match value {
        Value::Array(entries) => entries.iter().enumerate().find_map(|(index, entry)| {
            let (rest, name) = (within(entry)?, naming(entry, &step.as_str().into()));
            let plain = name.map(|(_, name)| name).filter(|name| !name.contains('.'));
            Some(format!("{step}.{}.{rest}", plain.map_or_else(|| index.to_string(), String::from)))
        }),
        _ => Some(format!("{step}.{}", within(value)?)),
    })
}
