//! Reads a group, one of its instances or an instance refresh in the shape that AWS's API gives it.
//!
//! A scenario's keys are the API's members in snake_case, and its reader knows the API's longer forms. So the members
//! are respelled and handed to that reader, and a key that the format gains can at once be imported and served.
//!
//! ```
//! use asgsim_scenario::aws_api::{self, Reason};
//!
//! let members = serde_json::json!({ "MinSize": "2", "VPCZoneIdentifier": "subnet-1" });
//! let read = aws_api::group(members.as_object().unwrap());
//! assert_eq!(read.value.unwrap().min_size, Some(2));
//! assert_eq!((read.unread[0].path.as_str(), &read.unread[0].reason), ("VPCZoneIdentifier", &Reason::Unmodelled));
//! ```

use std::collections::BTreeMap;
use std::str::FromStr;

use heck::{ToPascalCase, ToSnakeCase};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value as Json};
use toml::{Table, Value};

use super::api_forms::normalize_table;
use super::decode::{ErrorKind, Scalars, read_skipping_errors};
use super::{KeyPath, Step};
use crate::api_keys::{self, KeyHandling};
use crate::{DesiredConfiguration, GroupKeys, InstanceKeys, Provider, RefreshPreferences, RefreshStrategy, validate};

/// What could be read of an object's members, and what could not.
#[derive(Debug)]
pub struct Read<T> {
    /// The value, without the members that were not read. `None` if one of those was required.
    pub value: Option<T>,
    /// The members that may bear on a run, and are not in the value.
    pub unread: Vec<Unread>,
}

/// A member that is not in the value that was read.
#[derive(Debug)]
pub struct Unread {
    /// Its path, such as `Preferences.CheckpointPercentages[1]`.
    pub path: String,
    /// The last name in that path.
    pub name: String,
    /// Why it is not read.
    pub reason: Reason,
}

/// Why a member is not read.
#[derive(Debug, PartialEq, Eq)]
pub enum Reason {
    /// asgsim does not model it, or does not know it.
    Unmodelled,
    /// It takes one of a set of words, and this word is not among those that asgsim knows.
    UnknownWord(String),
    /// It lacks a member of its own. The text says which.
    Incomplete(String),
    /// It has a value that the API would refuse. The text says what was expected.
    Invalid(String),
}

/// The members of `StartInstanceRefresh`.
#[derive(Clone, Debug, Default, PartialEq, serde::Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Refresh {
    /// How each instance is updated.
    pub strategy: RefreshStrategy,
    /// What replaces them.
    pub desired_configuration: Option<DesiredConfiguration>,
    /// How the refresh goes about it.
    pub preferences: RefreshPreferences,
}

/// A group's settings, as it is described, created or updated.
pub fn group(members: &Map<String, Json>) -> Read<GroupKeys> {
    read("group", members)
}

/// One entry of a group's `Instances`.
pub fn instance(members: &Map<String, Json>) -> Read<InstanceKeys> {
    read("instances", members)
}

/// What `StartInstanceRefresh` is called with.
pub fn refresh(members: &Map<String, Json>) -> Read<Refresh> {
    read("start-instance-refresh", members)
}

/// Whether a member of a group, such as `Tags`, has no effect on anything that asgsim simulates.
pub fn has_no_effect(member: &str) -> bool {
    api_keys::find("group", &snake_case(member)).is_some_and(|(_, handling)| handling.has_no_effect_on_runs())
}

/// Parses a single value in any spelling that CloudFormation takes: `True` is `true`, and `300.0` is 300.
pub fn parse_scalar<T: FromStr>(text: &str) -> Result<T, T::Err> {
    let text = text.trim();
    let whole = text.split_once('.').filter(|(_, fraction)| fraction.bytes().all(|digit| digit == b'0'));
    let plain = || whole.map_or(text, |(whole, _)| whole).to_ascii_lowercase();
    text.parse().or_else(|error| plain().parse().map_err(|_| error))
}

fn read<T: DeserializeOwned>(owner: &str, members: &Map<String, Json>) -> Read<T> {
    let mut converter = KeyConverter::default();
    let (table, ignored) = normalize_table(owner, &converter.table(owner, members));
    let KeyConverter { names, mut unread } = converter;
    let name_of = |key: &str| names.get(key).cloned().unwrap_or_else(|| key.into());
    let unmodelled = ignored.iter().filter(|(_, handling)| !handling.has_no_effect_on_runs());
    unread.extend(unmodelled.map(|(key, _)| Unread::unmodelled(&name_of(key))));
    let (value, errors) = read_skipping_errors(&table, Scalars::Text);
    unread.extend(errors.into_iter().map(|error| {
        let api_spelling = |step: &Step| if let Step::Key(key) = step { Step::Key(name_of(key)) } else { step.clone() };
        let path = KeyPath(error.problem.path.0.iter().map(api_spelling).collect());
        let reason = match error.kind {
            ErrorKind::UnknownKey(_) => Reason::Unmodelled,
            ErrorKind::UnknownWord(word) => Reason::UnknownWord(word),
            ErrorKind::MissingKey(key) => Reason::Incomplete(format!("{} is missing", api_name(owner, key))),
            ErrorKind::WrongValue { .. } | ErrorKind::Other => Reason::Invalid(error.problem.message),
        };
        Unread { name: path.last_key().into(), path: path.to_string(), reason }
    }));
    Read { value, unread }
}

impl Unread {
    fn unmodelled(name: &str) -> Self {
        Self { path: name.into(), name: name.into(), reason: Reason::Unmodelled }
    }
}

/// Puts the members in the form that a scenario would give them.
#[derive(Default)]
struct KeyConverter {
    /// The member that each key stands for, so that messages can use the API's spelling.
    names: BTreeMap<String, String>,
    unread: Vec<Unread>,
}

impl KeyConverter {
    fn table(&mut self, owner: &str, members: &Map<String, Json>) -> Table {
        let mut table = Table::new();
        for (name, member) in members {
            let key = snake_case(name);
            let is_foreign = owner == "group" && validate::is_foreign_group_key(Provider::Aws, &key);
            if is_foreign || api_keys::is_asgsim_only(owner, &key) || !name.starts_with(char::is_uppercase) {
                self.unread.push(Unread::unmodelled(name));
                continue;
            }
            self.names.insert(api_keys::scenario_key(owner, &key).into(), name.clone());
            table.extend(self.value(&key, member).map(|value| (key, value)));
        }
        table
    }

    fn value(&mut self, key: &str, member: &Json) -> Option<Value> {
        Some(match member {
            Json::Null => return None,
            // As a list, a check that asgsim does not know can be passed over without losing the others.
            Json::String(checks) if key == "health_check_type" => checks.split(',').collect::<Vec<_>>().into(),
            Json::String(text) => text.as_str().into(),
            Json::Bool(_) | Json::Number(_) => member.to_string().into(),
            Json::Array(items) => Value::Array(items.iter().filter_map(|item| self.value(key, item)).collect()),
            Json::Object(members) => self.table(key, members).into(),
        })
    }
}

/// `TargetGroupARNs` becomes `target_group_arns`, and `VPCZoneIdentifier` becomes `vpc_zone_identifier`.
fn snake_case(name: &str) -> String {
    name.replace("ARNs", "Arns").to_snake_case()
}

/// The API's name for one of the format's keys.
fn api_name(owner: &str, key: &'static str) -> String {
    let longer = api_keys::all_for(owner).find(|(_, handling)| *handling == KeyHandling::Renamed(key));
    longer.map_or(key, |(theirs, _)| theirs).to_pascal_case()
}
