//! The `[explore]` table: what `asgsim explore` may add to a scenario. Other commands only check it.

use asgsim_kernel::{Span, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Command, InstanceId, Process};

/// Limits on the random actions that `asgsim explore` adds to a scenario.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Explore {
    /// The actions that may be added. Default: those that apply to the group, except those that kill a machine, remove
    /// a safeguard or resize an app.
    pub actions: Option<Vec<ActionName>>,
    /// The most actions that are added to one run. With 0, only the seed varies. Range: 0 to 50.
    pub max_actions: u32,
    /// The earliest time for an added action.
    pub from: Time,
    /// The latest time for an added action. Default: one second before the end of the run.
    pub until: Option<Time>,
    /// The values to which an added action may set the desired capacity. Default: the group's bounds.
    pub desired_capacity: CapacityRange,
    /// The instances that an added action may name. Default: any.
    pub instance_ids: Option<Vec<InstanceId>>,
    /// The processes that may be suspended or resumed. While `AddToLoadBalancer` is suspended, no new instance gets
    /// traffic, so the default leaves it out. Default: all but `AddToLoadBalancer`.
    pub scaling_processes: Option<Vec<Process>>,
    /// The longest that an added fault `lasts`. Range: at least 1s.
    pub longest_fault: Span,
}

impl Default for Explore {
    fn default() -> Self {
        Self {
            actions: None,
            max_actions: 6,
            from: Time::ZERO,
            until: None,
            desired_capacity: CapacityRange::default(),
            instance_ids: None,
            scaling_processes: None,
            longest_fault: Span::HOUR,
        }
    }
}

/// A range of desired capacities. Both ends are inclusive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "bounds, such as { min = 2, max = 8 }")]
pub struct CapacityRange {
    /// The lowest desired capacity. Default: the group's `min_size`.
    pub min: Option<u32>,
    /// The highest desired capacity. Default: the group's `max_size`.
    pub max: Option<u32>,
}

impl CapacityRange {
    /// The part of `min..=max` that is within the bounds. It may be empty.
    pub fn within(self, min: u32, max: u32) -> std::ops::RangeInclusive<u32> {
        self.min.unwrap_or(min).max(min)..=self.max.unwrap_or(max).min(max)
    }
}

/// One of [`Command::NAMES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(title = "action name", with = "String", inline, extend("enum" = Command::NAMES))]
pub struct ActionName(&'static str);

impl ActionName {
    /// The name, as `do` gives it.
    pub const fn as_str(self) -> &'static str {
        self.0
    }
}

impl<'de> Deserialize<'de> for ActionName {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let known = Command::NAMES.iter().copied().find(|name| name.eq_ignore_ascii_case(text.trim()));
        known.map(Self).ok_or_else(|| serde::de::Error::unknown_variant(&text, Command::NAMES))
    }
}
