//! The keys of `start-instance-refresh`.

use asgsim_kernel::Span;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{GroupKeys, LaunchTemplate, MixedInstancesPolicyKeys, Name};

/// How an instance refresh goes about its work.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct RefreshPreferences {
    /// The share of the desired capacity that stays healthy and warm, 0 to 100. Default: the maintenance policy's, else 90.
    pub min_healthy_percentage: Option<u32>,
    /// The share that may be in service or pending, 100 to 200. Default: the maintenance policy's, else 100.
    pub max_healthy_percentage: Option<u32>,
    /// How long a newcomer takes to count. Default: the group's default warmup, else its grace period.
    pub instance_warmup: Option<Span>,
    /// The shares, in rising order, at which it pauses. A last one below 100 ends it there.
    pub checkpoint_percentages: Vec<u32>,
    /// How long it pauses at a checkpoint, at most 48h. Default: 1h.
    pub checkpoint_delay: Option<Span>,
    /// How long it waits at the end before it counts as a success, at most 48h.
    pub bake_time: Span,
    /// Whether instances that already match are spared.
    pub skip_matching: bool,
    /// Whether a failure starts a rollback. It needs a `desired_configuration`.
    pub auto_rollback: bool,
    /// Alarms that make it fail.
    pub alarm_specification: AlarmSpecification,
    /// What it does about protected instances.
    pub scale_in_protected_instances: ProtectedInstances,
    /// What it does about instances in Standby.
    pub standby_instances: StandbyInstances,
}

impl RefreshPreferences {
    /// The `min_healthy_percentage` where neither the refresh nor a maintenance policy has one.
    pub const DEFAULT_MIN_HEALTHY: u32 = 90;
    /// The `checkpoint_delay` where there is none.
    pub const DEFAULT_CHECKPOINT_DELAY: Span = Span::HOUR;
}

/// Alarms that make a refresh fail.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct AlarmSpecification {
    /// Their names, at most 10.
    pub alarms: Vec<Name>,
}

/// What a refresh replaces instances with. The group takes it on only if the refresh succeeds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct DesiredConfiguration {
    /// The template, as `name:version`.
    pub launch_template: Option<LaunchTemplate>,
    /// The instance types, and the split between On-Demand and Spot. Omitted keys keep the group's values.
    pub mixed_instances_policy: Option<MixedInstancesPolicyKeys>,
}

impl DesiredConfiguration {
    /// The same, as an update to the group.
    pub fn keys(&self) -> GroupKeys {
        GroupKeys {
            launch_template: self.launch_template.clone().map(Some),
            mixed_instances_policy: self.mixed_instances_policy.clone().map(Some),
            ..GroupKeys::default()
        }
    }
}

keyword_enum! {
    /// How a refresh updates an instance.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum RefreshStrategy {
        #[default]
        Rolling = "Rolling",
        /// Not modelled: it is run as `Rolling`, and reported.
        ReplaceRootVolume = "ReplaceRootVolume",
    }
}

keyword_enum! {
    /// What a refresh does about protected instances.
    #[derive(Default)]
    pub enum ProtectedInstances {
        /// It replaces them.
        Refresh = "Refresh",
        Ignore = "Ignore",
        /// It waits an hour for the protection to be lifted, and then fails.
        #[default]
        Wait = "Wait",
    }
}

keyword_enum! {
    /// What a refresh does about instances in Standby.
    #[derive(Default)]
    pub enum StandbyInstances {
        Terminate = "Terminate",
        Ignore = "Ignore",
        /// It waits an hour for them to return, and then fails.
        #[default]
        Wait = "Wait",
    }
}
