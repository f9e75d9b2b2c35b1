//! Converts the providers' key names and nested forms to the scenario format's, so that keys copied from an API call
//! work unchanged.

use std::borrow::Cow;

use heck::ToSnakeCase;
use indexmap::IndexMap;
use toml::{Table, Value};

use super::aws_api::parse_scalar;
use super::{KeyPath, Step};
use crate::api_keys::{self, Ignored, KeyHandling};
use crate::{Group, Tag};

/// A document that uses only the scenario format's keys.
pub(super) struct Normalized<'a> {
    pub table: Cow<'a, Table>,
    pub ignored: Ignored,
}

/// If a key is given in both forms, the later one wins, so that `--set` works with either form.
pub(super) fn normalize(document: &Table) -> Normalized<'_> {
    let group = document.get("group").and_then(Value::as_table).into_iter().flatten();
    let name = group.rev().find(|(key, _)| api_keys::scenario_key("group", key) == "name");
    let group = name.and_then(|(_, name)| name.as_str()).unwrap_or(Group::UNNAMED);
    let (mut normalizer, mut table) = (Normalizer { group, ignored: Ignored::new() }, Cow::Borrowed(document));
    for (section, written) in document.iter().filter(|(section, written)| may_need_normalizing(section, written)) {
        let normalized = normalizer.value(section, written);
        if normalized != *written {
            table.to_mut().insert(section.clone(), normalized);
        }
    }
    Normalized { table, ignored: normalizer.ignored }
}

/// Converts one table. `owner` is the key or the command that it would appear under in a document.
pub(super) fn normalize_table(owner: &str, table: &Table) -> (Table, Ignored) {
    let mut normalizer = Normalizer { group: Group::UNNAMED, ignored: Ignored::new() };
    (normalizer.table(owner, table), normalizer.ignored)
}

/// Whether a section may hold a provider's forms. Large sections that do not are then not copied.
fn may_need_normalizing(section: &str, written: &Value) -> bool {
    let is_api_form = |(key, value): (&String, &Value)| match key.as_str() {
        "id" | "zone" | "age" => false,
        "weighted_capacity" => value.is_str(),
        key => value.is_table() || api_keys::find(section, key).is_some(),
    };
    match section {
        "instances" => written.as_array().into_iter().flatten().filter_map(Value::as_table).flatten().any(is_api_form),
        section => !["signals", "workloads"].contains(&section),
    }
}

/// The message and help for an unknown key at `path` of a normalized document, if it is one of a provider's keys.
pub(super) fn unsupported_key_advice(document: &Table, path: &KeyPath) -> Option<(&'static str, &'static str)> {
    let [Step::Key(first), between @ .., Step::Key(key)] = path.0.as_slice() else { return None };
    let (owner, table) = between.iter().try_fold((first, document.get(first)?), |(owner, value), step| match step {
        Step::Key(key) => Some((key, value.get(key)?)),
        Step::Index(index) => Some((owner, value.get(index)?)),
    })?;
    match api_keys::find(&owner_of(owner, table.as_table()?), key)?.1 {
        KeyHandling::Refused(instead) => Some(("this key is not supported", instead)),
        KeyHandling::NamesGroup => Some(("is not the name of the scenario's group", "correct it, or set `group.name`")),
        KeyHandling::Flattened => Some(("expected one table", "give it the keys that the API nests in it")),
        _ => None,
    }
}

/// The name under which [`api_keys`] lists the keys of this table: its command if it is an action, and otherwise `key`.
fn owner_of<'a>(key: &'a str, table: &Table) -> Cow<'a, str> {
    let command = table.get("do").and_then(Value::as_str).filter(|_| key == "actions");
    command.map_or(key.into(), |command| command.to_ascii_lowercase().into())
}

struct Normalizer<'a> {
    group: &'a str,
    ignored: Ignored,
}

impl Normalizer<'_> {
    fn value(&mut self, key: &str, value: &Value) -> Value {
        let normalized = match (key, value) {
            ("launch_template", Value::Table(template)) => template_as_text(template).map(Value::from),
            ("weighted_capacity", Value::String(weight)) => weight.parse::<i64>().ok().map(Value::from),
            ("suspended_processes", Value::Table(suspension)) => suspension.get("process_name").cloned(),
            _ => None,
        };
        normalized.unwrap_or_else(|| match value {
            Value::Array(items) => Value::Array(items.iter().map(|item| self.value(key, item)).collect()),
            Value::Table(table) => self.table(&owner_of(key, table), table).into(),
            plain => plain.clone(),
        })
    }

    fn ignore(&mut self, key: &'static str, handling: KeyHandling, value: &Value) {
        let is_unset = value.as_str() == Some("") || value.as_array().is_some_and(Vec::is_empty);
        self.ignored.extend((!is_unset).then_some((key, handling)));
    }

    fn table(&mut self, owner: &str, table: &Table) -> Table {
        let mut normalized = Table::new();
        for (key, value) in table {
            match (api_keys::find(owner, key), value) {
                (Some((_, KeyHandling::Renamed(ours))), _) => {
                    _ = normalized.insert(ours.into(), self.value(ours, value))
                }
                (Some((_, KeyHandling::Flattened)), Value::Table(inner)) => normalized.extend(self.table(owner, inner)),
                (Some((_, KeyHandling::Flattened)), Value::Array(list)) if let [Value::Table(inner)] = &list[..] => {
                    normalized.extend(self.table(owner, inner))
                }
                (Some((_, KeyHandling::NamesGroup)), Value::String(name)) if name == self.group => {}
                (Some((key, handling @ (KeyHandling::NoEffect | KeyHandling::Unmodelled(_)))), _) => {
                    self.ignore(key, handling, value);
                }
                (Some((key, KeyHandling::Served)), _) => {
                    let kept = if key == "tags" { tags_as_list(value) } else { Some(value.clone()) };
                    let handling = if kept.is_some() { KeyHandling::Served } else { api_keys::UNREADABLE_TAGS };
                    self.ignore(key, handling, value);
                    normalized.extend(kept.map(|value| (key.into(), value)));
                }
                // The AWS CLI says false with a flag such as --no-should-decrement-desired-capacity.
                (_, Value::Boolean(true)) if key.starts_with("no_") => {
                    normalized.insert(key["no_".len()..].into(), false.into());
                }
                _ => {
                    let mut value = self.value(key, value);
                    let lifted = lift_template(key, &mut value);
                    normalized.extend(
                        lifted.map(|template| ("launch_template".into(), self.value("launch_template", &template))),
                    );
                    normalized.insert(key.clone(), value);
                }
            }
        }
        // A policy has only one alarm, so disabling that alarm's actions is the same as disabling the policy.
        let alarm = normalized.get_mut("alarm").and_then(Value::as_table_mut);
        let alarm = alarm.filter(|alarm| alarm.get("actions_enabled").is_some_and(Value::is_bool));
        if alarm.and_then(|alarm| alarm.remove("actions_enabled")) == Some(false.into()) {
            normalized.insert("enabled".into(), false.into());
        }
        normalized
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

/// Tags as a list with each key once, from a table of values or from a list in the API's or CloudFormation's spelling.
fn tags_as_list(written: &Value) -> Option<Value> {
    let text = |value: &Value| match value {
        Value::String(text) => Some(text.clone()),
        Value::Array(_) | Value::Table(_) => None,
        scalar => Some(scalar.to_string()),
    };
    let listed = |entry: &Value| {
        let member = |name: &str| entry.as_table()?.iter().find(|(key, _)| key.to_snake_case() == name);
        let text_or = |name, default: &str| member(name).map_or(Some(default.into()), |(_, value)| text(value));
        let propagates: bool = parse_scalar(&text_or("propagate_at_launch", "true")?).ok()?;
        Some((text(member("key")?.1)?, (text_or("value", "")?, propagates)))
    };
    let tags: Option<IndexMap<_, _>> = match written {
        Value::Table(table) => table.iter().map(|(key, value)| Some((key.clone(), (text(value)?, true)))).collect(),
        Value::Array(entries) => entries.iter().map(listed).collect(),
        _ => None,
    };
    let tags = tags?.into_iter().map(|(key, (value, propagate_at_launch))| Tag { key, value, propagate_at_launch });
    Value::try_from(Vec::from_iter(tags)).ok()
}
