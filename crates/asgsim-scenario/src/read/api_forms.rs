//! Puts the providers' longer forms in the format's own words, so that keys copied from an API call work as they are.

use std::borrow::Cow;

use toml::{Table, Value};

use super::{KeyPath, Step};
use crate::Group;
use crate::api_keys::{self, Fate, Ignored};

/// A document in the format's own words.
pub(super) struct Shortened<'a> {
    pub table: Cow<'a, Table>,
    pub ignored: Ignored,
}

/// Where both forms of a key are given the later stands, so that `--set` wins in either.
pub(super) fn shortened(document: &Table) -> Shortened<'_> {
    let group = document.get("group").and_then(Value::as_table).into_iter().flatten();
    let name = group.rev().find(|(key, _)| api_keys::own_name("group", key) == "name");
    let group = name.and_then(|(_, name)| name.as_str()).unwrap_or(Group::UNNAMED);
    let (mut shortener, mut table) = (Shortener { group, ignored: Ignored::new() }, Cow::Borrowed(document));
    for (section, written) in document.iter().filter(|(section, written)| may_be_long(section, written)) {
        let short = shortener.value(section, written);
        if short != *written {
            table.to_mut().insert(section.clone(), short);
        }
    }
    Shortened { table, ignored: shortener.ignored }
}

/// One table in the format's own words. `owner` is the key or the command that it would stand under in a document.
pub(super) fn shortened_table(owner: &str, table: &Table) -> (Table, Ignored) {
    let mut shortener = Shortener { group: Group::UNNAMED, ignored: Ignored::new() };
    (shortener.table(owner, table), shortener.ignored)
}

/// Spares the sections that can be large from being copied for nothing.
fn may_be_long(section: &str, written: &Value) -> bool {
    let is_long = |(key, value): (&String, &Value)| match key.as_str() {
        "id" | "zone" | "age" => false,
        "weighted_capacity" => value.is_str(),
        key => value.is_table() || api_keys::find(section, key).is_some(),
    };
    match section {
        "instances" => written.as_array().into_iter().flatten().filter_map(Value::as_table).flatten().any(is_long),
        section => !["signals", "workloads"].contains(&section),
    }
}

/// What to say of an unknown key at `path` of a shortened document, if it is a provider's: a message, and help.
pub(super) fn refusal(document: &Table, path: &KeyPath) -> Option<(&'static str, &'static str)> {
    let [Step::Key(first), between @ .., Step::Key(key)] = path.0.as_slice() else { return None };
    let (owner, table) = between.iter().try_fold((first, document.get(first)?), |(owner, value), step| match step {
        Step::Key(key) => Some((key, value.get(key)?)),
        Step::Index(index) => Some((owner, value.get(index)?)),
    })?;
    match api_keys::find(&owner_of(owner, table.as_table()?), key)?.1 {
        Fate::Refused(instead) => Some(("this key is not supported", instead)),
        Fate::NamesGroup => Some(("is not the name of the scenario's group", "correct it, or set `group.name`")),
        Fate::Flattened => Some(("expected a table", "give it the keys that the API nests in it")),
        _ => None,
    }
}

/// What the providers' keys for the table under `key` are listed by.
fn owner_of<'a>(key: &'a str, table: &Table) -> Cow<'a, str> {
    let command = table.get("do").and_then(Value::as_str).filter(|_| key == "actions");
    command.map_or(key.into(), |command| command.to_ascii_lowercase().into())
}

struct Shortener<'a> {
    group: &'a str,
    ignored: Ignored,
}

impl Shortener<'_> {
    fn value(&mut self, key: &str, value: &Value) -> Value {
        let short = match (key, value) {
            ("launch_template", Value::Table(template)) => template_as_text(template).map(Value::from),
            ("weighted_capacity", Value::String(weight)) => weight.parse::<i64>().ok().map(Value::from),
            ("suspended_processes", Value::Table(suspension)) => suspension.get("process_name").cloned(),
            _ => None,
        };
        short.unwrap_or_else(|| match value {
            Value::Array(items) => Value::Array(items.iter().map(|item| self.value(key, item)).collect()),
            Value::Table(table) => self.table(&owner_of(key, table), table).into(),
            plain => plain.clone(),
        })
    }

    fn table(&mut self, owner: &str, table: &Table) -> Table {
        let mut short = Table::new();
        for (key, value) in table {
            match (api_keys::find(owner, key), value) {
                (Some((_, Fate::Renamed(ours))), _) => _ = short.insert(ours.into(), self.value(ours, value)),
                (Some((_, Fate::Flattened)), Value::Table(inner)) => short.extend(self.table(owner, inner)),
                (Some((_, Fate::NamesGroup)), Value::String(name)) if name == self.group => {}
                (Some((key, fate @ (Fate::Inert | Fate::Unmodelled(_)))), _) => {
                    let is_unset = value.as_str() == Some("") || value.as_array().is_some_and(Vec::is_empty);
                    self.ignored.extend((!is_unset).then_some((key, fate)));
                }
                // The AWS CLI says false with a flag such as --no-should-decrement-desired-capacity.
                (_, Value::Boolean(true)) if key.starts_with("no_") => {
                    short.insert(key["no_".len()..].into(), false.into());
                }
                _ => {
                    let mut value = self.value(key, value);
                    let lifted = lift_template(key, &mut value);
                    short.extend(
                        lifted.map(|template| ("launch_template".into(), self.value("launch_template", &template))),
                    );
                    short.insert(key.clone(), value);
                }
            }
        }
        // A policy has one alarm, so an alarm that does not act is a policy that does not heed it.
        let alarm = short.get_mut("alarm").and_then(Value::as_table_mut);
        let alarm = alarm.filter(|alarm| alarm.get("actions_enabled").is_some_and(Value::is_bool));
        if alarm.and_then(|alarm| alarm.remove("actions_enabled")) == Some(false.into()) {
            short.insert("enabled".into(), false.into());
        }
        short
    }
}

/// Takes the template out of a mixed instances policy, as the format has it beside the policy.
fn lift_template(key: &str, value: &mut Value) -> Option<Value> {
    let types = value.get_mut("launch_template").filter(|_| key == "mixed_instances_policy")?;
    types.as_table_mut()?.remove("launch_template_specification")
}

fn template_as_text(template: &Table) -> Option<String> {
    const KEYS: [&str; 3] = ["launch_template_name", "launch_template_id", "version"];
    let name = template.get(KEYS[0]).or(template.get(KEYS[1]))?.as_str()?;
    match template.get(KEYS[2]) {
        _ if template.keys().any(|key| !KEYS.contains(&key.as_str())) => None,
        None => Some(name.into()),
        Some(Value::String(version)) => Some(format!("{name}:{version}")),
        Some(Value::Integer(version)) => Some(format!("{name}:{version}")),
        Some(_) => None,
    }
}
