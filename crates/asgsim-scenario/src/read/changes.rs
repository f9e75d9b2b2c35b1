//! The settings in which two scenarios differ.

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;
use serde_json::Value;

use super::api_forms::normalize;
use super::overrides::{NAMING_KEYS, step_text};
use super::{Document, Invalid, Override};

/// How many keys that only one side writes are tested for being its default. Each test reads the scenario again.
const MOST_DEFAULTS_TESTED: usize = 50;
/// How many bytes those tests may read in all, so that a very large scenario gets fewer.
const MOST_BYTES_TESTED: usize = 5_000_000;

/// A setting that differs between two scenarios.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// Its key, as `--set` takes it.
    pub key: String,
    /// Its old value, with times as numbers of seconds. It is null if the key was left out.
    pub before: Value,
    /// Its new value.
    pub after: Value,
    /// Both values as they are written.
    #[serde(skip)]
    pub written: [Option<toml::Value>; 2],
}

impl Change {
    /// Whether it is to this dotted key, or to something under it.
    pub fn is_within(&self, key: &str) -> bool {
        self.key.strip_prefix(key).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }
}

/// One side's value, as the format reads it and as it is written.
#[derive(Clone, Copy)]
struct Side<'a> {
    read: &'a Value,
    written: Option<&'a toml::Value>,
}

impl Document {
    /// The settings that differ from those of `before`. Another way to write a value, or to state a default, is no change.
    pub fn changes_from(&self, before: &Self) -> Result<Vec<Change>, Invalid> {
        let documents = [before, self];
        let read = [keys_as_read(before)?, keys_as_read(self)?];
        let written = documents.map(|document| toml::Value::from(normalize(&document.table).table.into_owned()));
        let mut changes = Vec::new();
        differences("", [0, 1].map(|side| Side { read: &read[side], written: Some(&written[side]) }), &mut changes);

        let (scenarios, mut tested) = (documents.map(|document| document.scenario().ok()), 0);
        let most = MOST_DEFAULTS_TESTED.min(MOST_BYTES_TESTED / self.size().max(before.size()).max(1));
        changes.retain(|change| {
            let (side, value) = match &change.written {
                [None, Some(value)] if change.before.is_null() && tested < most => (0, value),
                [Some(value), None] if change.after.is_null() && tested < most => (1, value),
                _ => return true,
            };
            tested += 1;
            let mut stated = documents[side].clone();
            let stated = stated.set(&[Override::new(&change.key, value.clone())]).and_then(|()| stated.scenario());
            stated.map_or(true, |stated| Some(stated) != scenarios[side])
        });
        Ok(changes)
    }
}

fn keys_as_read(document: &Document) -> Result<Value, Invalid> {
    let mut keys = serde_json::to_value(document.file()?).expect("a scenario is plain data");
    // An action's keys stand beside `do` in a file, and under the command's name once it is read.
    for action in keys["actions"].as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
        if let Some(Value::Object(command)) = action.shift_remove("do")
            && let Some((name, Value::Object(own))) = command.into_iter().next()
        {
            action.insert("do".into(), name.into());
            action.extend(own);
        }
    }
    drop_nulls(&mut keys);
    Ok(keys)
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.values_mut().for_each(drop_nulls);
        }
        _ => {}
    }
}

fn differences(key: &str, sides: [Side<'_>; 2], changes: &mut Vec<Change>) {
    let [before, after] = sides.map(|side| side.read);
    if before == after || before.as_f64().is_some_and(|number| Some(number) == after.as_f64()) {
        return;
    }
    let [Some(old), Some(new)] = sides.map(Side::parts) else {
        let written = sides.map(|side| side.written.cloned());
        return changes.push(Change { key: key.into(), before: before.clone(), after: after.clone(), written });
    };
    for step in old.keys().chain(new.keys()).collect::<IndexSet<_>>() {
        let absent = Side { read: &Value::Null, written: None };
        let inner = format!("{key}{}{}", if key.is_empty() { "" } else { "." }, step_text(step));
        differences(&inner, [&old, &new].map(|parts| parts.get(step).copied().unwrap_or(absent)), changes);
    }
}

impl Side<'_> {
    /// The keys of a table or the entries of a list of tables, each under the step that addresses it.
    fn parts(self) -> Option<IndexMap<String, Self>> {
        match self.read {
            Value::Object(members) => {
                let part = |(key, read): (&String, _)| {
                    (key.clone(), Self { read, written: self.written.and_then(|table| table.get(key)) })
                };
                Some(members.iter().map(part).collect())
            }
            Value::Array(entries) if entries.iter().all(Value::is_object) => {
                let part = |(position, read): (usize, _)| {
                    let name = NAMING_KEYS.iter().find_map(|key| Value::get(read, key)?.as_str());
                    let written = self.written.and_then(|list| list.get(position));
                    (name.map_or_else(|| position.to_string(), String::from), Self { read, written })
                };
                Some(entries.iter().enumerate().map(part).collect())
            }
            _ => None,
        }
    }
}
