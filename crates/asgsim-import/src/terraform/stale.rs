//! What a plan for an existing group still shows of the group as it was.
//!
//! The provider fills in what the configuration leaves out, and a plan keeps those values from the state even where the
//! change that it makes will alter them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::json::entries;

/// A balancer is listed under one of the first two, and again under the last.
const BALANCERS: [&str; 3] = ["target_group_arns", "load_balancers", "traffic_source"];
const SOURCES: [&str; 2] = ["launch_template", "mixed_instances_policy"];

/// The balancers whose attachments a plan destroys, by the names of their groups.
pub(super) struct Detached<'a>(BTreeMap<&'a str, Vec<&'a str>>);

impl<'a> Detached<'a> {
    pub fn new(plan: &'a Value) -> Self {
        let mut by_group = BTreeMap::<_, Vec<_>>::new();
        for change in entries(&plan["resource_changes"]).iter().map(|resource| &resource["change"]) {
            let before = &change["before"];
            if let Some(group) = before["autoscaling_group_name"].as_str()
                && entries(&change["actions"]).iter().any(|action| action == "delete")
            {
                let named = ["lb_target_group_arn", "alb_target_group_arn", "elb"].map(|key| &before[key]);
                let named = named.into_iter().chain(entries(&before["traffic_source"]));
                by_group.entry(group).or_default().extend(named.filter_map(balancer));
            }
        }
        Self(by_group)
    }

    /// Takes out of a group's `arguments` what is only left over from `before`.
    pub fn update(&self, arguments: &mut Value, before: &Value) {
        let listed = |values: &Value, key: &str| -> BTreeSet<String> {
            entries(&values[key]).iter().filter_map(balancer).map(String::from).collect()
        };
        let of_attachments = before["name"].as_str().and_then(|name| self.0.get(name)).into_iter().flatten();
        let mut gone: BTreeSet<_> = of_attachments.map(|id| id.to_string()).collect();
        gone.extend(BALANCERS.iter().flat_map(|key| &listed(before, key) - &listed(arguments, key)));
        for key in BALANCERS {
            if let Some(Value::Array(list)) = arguments.get_mut(key) {
                list.retain(|entry| balancer(entry).is_none_or(|id| !gone.contains(id)));
            }
        }

        // A group has a template or a mixed instances policy, so of the two the one that has not changed is the old one.
        if SOURCES.iter().all(|key| !entries(&arguments[key]).is_empty())
            && let Some(old) = SOURCES.iter().find(|key| arguments[key] == before[key])
        {
            arguments[old] = Value::Null;
        }

        // AWS moves the desired capacity along with a bound that passes it.
        let [min, max, desired] = ["min_size", "max_size", "desired_capacity"].map(|key| arguments[key].as_u64());
        if let (Some(min), Some(max), Some(desired)) = (min, max, desired)
            && before["desired_capacity"] == desired
        {
            arguments["desired_capacity"] = desired.max(min).min(max).into();
        }
    }
}

/// The ARN or name in an entry of a list of balancers.
fn balancer(entry: &Value) -> Option<&str> {
    entry.as_str().or(entry["identifier"].as_str())
}
