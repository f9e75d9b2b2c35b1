//! Keeps an import's sample a scale-in by one, whatever size an overlay or an override gives the group.
//!
//! Its `desired_capacity` would otherwise scale a smaller group out, and runs would pass with nothing drained.

use toml::{Table, Value};

use super::KeyPath;
use crate::Action;

const DESIRED: &str = "desired_capacity";

/// A sample that lowers the desired capacity by one, as it was imported.
#[derive(Clone, Debug)]
pub(super) struct Sample {
    name: Value,
    desired_capacity: i64,
}

impl Sample {
    pub fn of(scenario: &Table) -> Option<Self> {
        let lowered = size(scenario, DESIRED)? - 1;
        let is_it = |action: &&Value| {
            action.get("name").and_then(Value::as_str).is_some_and(Action::names_sample)
                && sets_capacity(action, lowered)
        };
        let action = scenario.get("actions")?.as_array()?.iter().find(is_it)?;
        Some(Self { name: action["name"].clone(), desired_capacity: lowered })
    }

    /// The scenario with the sample fitted to its group, unless it fits already, is gone, or `is_overridden`.
    pub fn fitted(&self, scenario: &Table, is_overridden: impl Fn(&KeyPath) -> bool) -> Option<Table> {
        let is_it =
            |action: &Value| action.get("name") == Some(&self.name) && sets_capacity(action, self.desired_capacity);
        let position = scenario.get("actions")?.as_array()?.iter().position(is_it)?;
        let min_size = size(scenario, "min_size")?;
        let lowered = size(scenario, DESIRED).unwrap_or(min_size).saturating_sub(1);
        let fits = lowered == self.desired_capacity && lowered >= min_size;
        if fits || is_overridden(&KeyPath::from("actions").to(position).to(DESIRED)) {
            return None;
        }
        let mut fitted = scenario.clone();
        let action = fitted["actions"][position].as_table_mut()?;
        if lowered >= min_size {
            action.insert(DESIRED.into(), lowered.into());
        } else {
            action.retain(|key, _| ["name", "at"].contains(&key));
            action.insert("do".into(), "terminate-instance-in-auto-scaling-group".into());
            action.insert("instance_id".into(), "random".into());
            action.insert("should_decrement_desired_capacity".into(), false.into());
        }
        Some(fitted)
    }
}

fn size(scenario: &Table, key: &str) -> Option<i64> {
    scenario.get("group")?.get(key)?.as_integer().filter(|size| *size >= 0)
}

fn sets_capacity(action: &Value, capacity: i64) -> bool {
    action.get("do").and_then(Value::as_str) == Some("set-desired-capacity")
        && action.get(DESIRED).and_then(Value::as_integer) == Some(capacity)
}
