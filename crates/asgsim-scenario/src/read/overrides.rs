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
pub(super) const NAMING_KEYS: [&str; 3] = ["id", "name", "instance_type"];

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
        let steps = steps_of(key);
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

fn steps_of(key: &str) -> Vec<String> {
    let mut quoted = false;
    let outside_quotes = |c| {
        quoted ^= c == '"';
        c == '.' && !quoted
    };
    key.split(outside_quotes).map(|step| step.trim().trim_matches('"').into()).collect()
}

/// A step as it is written in a key.
pub(super) fn step_text(step: &str) -> String {
    if step.contains('.') { format!("\"{step}\"") } else { step.into() }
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
    pub added: Option<(KeyPath, AddedEntry)>,
}

/// A list entry that an override or an overlay named, and so added.
#[derive(Clone, Debug)]
pub(super) struct AddedEntry {
    /// There are none if the list takes no new entry.
    pub required_keys: &'static [&'static str],
    /// The error to report if none of the required keys is set.
    pub otherwise: BadKey,
}

impl AddedEntry {
    /// The error, unless the `entry` has been given one of the required keys.
    pub fn why_incomplete(&self, entry: &Value) -> Option<BadKey> {
        if self.required_keys.iter().any(|key| entry.get(key).is_some()) {
            return None;
        }
        let BadKey { message, help } = self.otherwise.clone();
        let adding = Some(self.required_keys).filter(|keys| !keys.is_empty());
        let adding = adding.map(|keys| format!("to add one, set its `{}` too", keys.join("` or `")));
        Some(BadKey { message, help: help.into_iter().chain(adding).reduce(|help, more| format!("{help}\n{more}")) })
    }
}

/// The keys of which a new entry of this list must set one, if it takes new entries.
pub(super) fn required_keys(list: &KeyPath) -> Option<&'static [&'static str]> {
    LISTS.iter().find(|(known, ..)| KeyPath::from(*known) == *list).map(|(.., keys)| *keys)
}

/// Why an override's key does not address anything.
#[derive(Clone, Debug)]
pub(super) struct BadKey {
    pub message: String,
    pub help: Option<String>,
}

impl Override {
    /// Gives a dotted `key` this value.
    pub fn new(key: &str, value: Value) -> Self {
        Self { text: format!("{key}={value}"), steps: steps_of(key), value }
    }

    /// The words of a command that give it.
    pub fn words(&self) -> [String; 2] {
        ["--set".into(), self.to_string()]
    }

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
                            added = Some((path.to(entries.len()), AddedEntry { required_keys, otherwise }));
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
    let named = entries.iter().position(|entry| name_of(entry, list) == Some(step));
    let numbered = || step.parse().ok().filter(|index| *index < entries.len());
    named.or_else(numbered).ok_or_else(|| no_such_entry(entries, step, list))
}

pub(super) fn no_such_entry(entries: &[Value], name: &str, list: &KeyPath) -> BadKey {
    let names = || entries.iter().filter_map(|entry| name_of(entry, list));
    BadKey {
        message: format!("`{list}` has no entry named {name:?}"),
        help: names().next().map(|_| did_you_mean(name, names())),
    }
}

pub(super) fn name_of<'a>(entry: &'a Value, list: &KeyPath) -> Option<&'a str> {
    naming(entry, list).map(|(_, name)| name)
}

impl KeyPath {
    /// This path of a document as `--set` takes it, with each entry that has a name under that.
    pub(super) fn addressed_in(&self, document: &Table) -> String {
        let step = |depth: usize| {
            let path = Self(self.0[..=depth].into());
            match &self.0[depth] {
                Step::Key(key) => step_text(key),
                Step::Index(position) => (path.value_in(document).and_then(|entry| name_of(entry, &path)))
                    .map_or_else(|| position.to_string(), step_text),
            }
        };
        (0..self.0.len()).map(step).collect::<Vec<_>>().join(".")
    }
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
