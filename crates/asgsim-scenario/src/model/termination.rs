//! The settings that decide who goes next.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{InstanceId, TextOrList};

keyword_enum! {
    /// One of AWS's termination policies.
    #[non_exhaustive]
    pub enum TerminationPolicy {
        Default = "Default",
        AllocationStrategy = "AllocationStrategy",
        OldestLaunchTemplate = "OldestLaunchTemplate",
        OldestLaunchConfiguration = "OldestLaunchConfiguration",
        ClosestToNextInstanceHour = "ClosestToNextInstanceHour",
        NewestInstance = "NewestInstance",
        OldestInstance = "OldestInstance",
        /// A Lambda function, which may also be named by its ARN.
        Custom = "Custom",
    }
}

/// An entry of `termination_policies`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListedPolicy {
    /// The policy.
    pub policy: TerminationPolicy,
    /// The function's ARN, where a custom policy was named by it.
    pub arn: Option<String>,
}

impl From<TerminationPolicy> for ListedPolicy {
    fn from(policy: TerminationPolicy) -> Self {
        Self { policy, arn: None }
    }
}

impl fmt::Display for ListedPolicy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.arn.as_deref().unwrap_or(self.policy.as_str()))
    }
}

impl Serialize for ListedPolicy {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for ListedPolicy {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        if !text.starts_with("arn:") {
            return TerminationPolicy::deserialize(serde::de::value::StrDeserializer::new(&text)).map(Self::from);
        }
        if !text.contains(":function:") || !text.chars().all(|c| c.is_ascii_graphic()) {
            return Err(D::Error::custom(format!("{text:?} is not the ARN of a Lambda function")));
        }
        if text.ends_with(":$LATEST") {
            return Err(D::Error::custom("AWS refuses $LATEST here: name a version or an alias, or neither"));
        }
        Ok(Self { policy: TerminationPolicy::Custom, arn: Some(text) })
    }
}

impl JsonSchema for ListedPolicy {
    fn schema_name() -> Cow<'static, str> {
        "ListedPolicy".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [generator.subschema_for::<TerminationPolicy>(), { "type": "string", "pattern": "^arn:" }] })
    }
}

keyword_enum! {
    /// How AWS is taken to choose among zones that are equally full.
    pub enum ZoneTies {
        /// The policies compare candidates across all of them.
        Pooled = "pooled",
        /// One of them is drawn first, as older guides describe.
        Random = "random",
    }
}

keyword_enum! {
    /// How Alibaba spreads instances over zones, and which it considers for removal.
    pub enum MultiAzPolicy {
        Priority = "PRIORITY",
        Balance = "BALANCE",
        CostOptimized = "COST_OPTIMIZED",
        Composable = "COMPOSABLE",
    }
}

keyword_enum! {
    /// One of Alibaba's removal policies.
    #[non_exhaustive]
    pub enum RemovalPolicy {
        OldestScalingConfiguration = "OldestScalingConfiguration",
        OldestInstance = "OldestInstance",
        NewestInstance = "NewestInstance",
        CustomPolicy = "CustomPolicy",
    }
}

/// A model of your custom termination function. It applies only if `"Custom"` or a Lambda function's ARN comes first in
/// `termination_policies`, or `"CustomPolicy"` comes first in `removal_policies`. If such a policy has neither this
/// table nor a program from `--policy-command`, no scale-in removes an instance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CustomPolicy {
    /// The instances that the function offers for termination: those with no work in flight (`idle`), the Spot
    /// instances (`spot`), or a fixed list of ids.
    pub returns: Returns,
}

/// What a modelled termination function answers: every instance of a kind, or always the listed ones.
pub type Returns = TextOrList<InstanceKind, InstanceId>;

keyword_enum! {
    /// A kind of instance that a termination function looks for.
    pub enum InstanceKind {
        /// With no work in flight.
        Idle = "idle",
        Spot = "spot",
    }
}
