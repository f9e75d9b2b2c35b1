//! Finds the groups that a resource which is not imported refers to.

use std::collections::BTreeSet;

use serde_json::Value;

use super::link::Link;
use super::plan::{Instance, Plan};
use super::resolve::Resolver;
use crate::json::{entries, members};
use crate::unused::{Unused, is_about_groups};

pub(super) fn read<'a>(instance: &Instance<'a>, plan: &Plan<'a>, resolver: &mut Resolver<'_, 'a>) -> Unused {
    let mut pending = vec![("", &plan.module(instance.module).block(instance.block)["expressions"])];
    let mut groups = BTreeSet::new();
    while let Some((key, expression)) = pending.pop() {
        if expression.get("references").is_some_and(Value::is_array) {
            // A local value may hold anything, so it counts only in an argument that is for a group and is not known.
            let named = if is_about_groups(key) && instance.values[key].is_null() {
                resolver.argument(instance, expression, Link::Group).candidates.members.clone()
            } else {
                resolver.named_openly(instance, expression, Link::Group)
            };
            groups.extend(named.into_iter().map(|id| plan.instance(id).address.clone()));
        } else if expression.get("constant_value").is_none() {
            pending.extend(entries(expression).iter().map(|block| (key, block)));
            pending.extend(members(expression).map(|(key, inner)| (key.as_str(), inner)));
        }
    }
    Unused::new(&instance.address, instance.block.type_name, instance.values, groups)
}
