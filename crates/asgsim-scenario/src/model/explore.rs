//! The `[explore]` table: what `asgsim explore` may add to a scenario. Other commands only check it.

use asgsim_kernel::{Span, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Command, InstanceId, Process};

/// Limits on the actions that `explore` adds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Explore {
    /// Which actions. Default: those that apply to the group, less those that kill a machine or remove a safeguard.
    pub actions: Option<Vec<ActionName>>,
    /// The most actions added to one run. With 0, only the seed varies.
    pub max_actions: u32,
    /// The earliest time for one.
    pub from: Time,
    /// The latest time for one. Default: a second before the end.
    pub until: Option<Time>,
    /// The values to which one may move the desired capacity. Default: the group's bounds.
    pub desired_capacity: CapacityRange,
    /// The instances that one may name. Default: any.
    pub instance_ids: Option<Vec<InstanceId>>,
    /// The processes that one may suspend or resume. Default: any but AddToLoadBalancer.
    pub scaling_processes: Option<Vec<Process>>,
    /// The longest that an added fault `lasts`.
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

/// Bounds on a capacity, both included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "bounds, such as { min = 2, max = 8 }")]
pub struct CapacityRange {
    /// The least value.
    pub min: Option<u32>,
    /// The greatest value.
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
#[schemars(with = "String", inline, extend("enum" = Command::NAMES))]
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
