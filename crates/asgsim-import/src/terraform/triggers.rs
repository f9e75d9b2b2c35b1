//! Whether applying a plan starts a group's instance refresh, or a managed node group's update.

use serde_json::Value;

use super::plan::Instance;
use crate::declared::Kind;
use crate::json::{entries, members};

/// A change to one of these starts the refresh, as does one to an argument that its `triggers` name.
const OF_GROUP: [&str; 3] = ["launch_configuration", "launch_template", "mixed_instances_policy"];
const OF_NODE_GROUP: [&str; 3] = ["launch_template", "release_version", "version"];

pub(super) fn starts_rollout(kind: Kind, instance: &Instance<'_>) -> bool {
    let changes = |key: &str| {
        let (before, after) = (&instance.change["before"][key], &instance.values[key]);
        has_unknown(&instance.unknown()[key]) || before != after && !(is_unset(before) && is_unset(after))
    };
    let refresh = &instance.values["instance_refresh"][0];
    let triggers = entries(&refresh["triggers"]).iter().filter_map(Value::as_str);
    entries(&instance.change["actions"]) == ["update"]
        && match kind {
            Kind::Group => refresh.is_object() && OF_GROUP.into_iter().chain(triggers).any(changes),
            Kind::NodeGroup => OF_NODE_GROUP.into_iter().any(changes),
            _ => false,
        }
}

fn has_unknown(mask: &Value) -> bool {
    mask == true || entries(mask).iter().chain(members(mask).map(|(_, inner)| inner)).any(has_unknown)
}

/// A state has an empty text or list where a plan may have null.
fn is_unset(value: &Value) -> bool {
    value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty)
}
