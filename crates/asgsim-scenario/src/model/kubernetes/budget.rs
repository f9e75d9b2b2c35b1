//! The `[[kubernetes.pod_disruption_budgets]]` list.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Name;

/// A PodDisruptionBudget. It needs exactly one of `min_available` and `max_unavailable`. Each takes a number of pods,
/// or a percentage of the apps' `replicas` such as `"25%"`, which is rounded up.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DisruptionBudget {
    /// The budget's name, which must be unique.
    pub name: Name,
    /// The names of the apps whose pods the budget's selector matches.
    pub apps: Vec<Name>,
    /// How many pods must stay healthy. Default: none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_available: Option<PodCount>,
    /// How many pods may be unavailable. Default: none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_unavailable: Option<PodCount>,
    /// When a pod that is not Ready may be evicted. `IfHealthyBudget` allows it only while the budget has all the
    /// healthy pods that it needs. `AlwaysAllow` allows it at any time.
    #[serde(default)]
    pub unhealthy_pod_eviction_policy: UnhealthyPodEvictionPolicy,
}

impl DisruptionBudget {
    /// How many pods must be healthy, of so many that are expected.
    pub fn needed_of(&self, expected: u32) -> u32 {
        match (self.min_available, self.max_unavailable) {
            (Some(available), _) => available.of(expected),
            (None, unavailable) => expected.saturating_sub(unavailable.map_or(0, |it| it.of(expected))),
        }
    }

    /// Whether it depends on the scale of its pods' controllers. Only a whole `min_available` does not.
    pub fn needs_scale(&self) -> bool {
        !matches!(self.min_available, Some(PodCount::Pods(_)))
    }
}

/// A number of pods, or a share of them such as `"25%"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, JsonSchema)]
#[schemars(title = "integer or percentage", inline, with = "serde_json::Value", extend("type" = ["string", "integer"]))]
pub enum PodCount {
    /// So many.
    Pods(u32),
    /// So many percent, from 0 to 100.
    Percent(u32),
}

impl PodCount {
    /// How many that is of `all`. A share rounds up.
    pub fn of(self, all: u32) -> u32 {
        match self {
            Self::Pods(count) => count,
            Self::Percent(percent) => (u64::from(all) * u64::from(percent)).div_ceil(100) as u32,
        }
    }
}

impl FromStr for PodCount {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let count = match text.trim().strip_suffix('%') {
            Some(percent) => percent.trim().parse().ok().filter(|percent| *percent <= 100).map(Self::Percent),
            None => text.trim().parse().ok().map(Self::Pods),
        };
        count.ok_or_else(|| format!(r#"expected a whole number, or a whole percentage up to "100%", not {text:?}"#))
    }
}

impl fmt::Display for PodCount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pods(count) => write!(f, "{count}"),
            Self::Percent(percent) => write!(f, "{percent}%"),
        }
    }
}

impl Serialize for PodCount {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Pods(count) => serializer.serialize_u32(*count),
            Self::Percent(_) => serializer.collect_str(self),
        }
    }
}

impl<'de> Deserialize<'de> for PodCount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

keyword_enum! {
    /// When a budget lets a pod that runs but is not Ready be evicted.
    #[derive(Default)]
    pub enum UnhealthyPodEvictionPolicy {
        /// Only while the budget has the healthy pods that it needs.
        #[default]
        IfHealthyBudget = "IfHealthyBudget",
        AlwaysAllow = "AlwaysAllow",
    }
}
