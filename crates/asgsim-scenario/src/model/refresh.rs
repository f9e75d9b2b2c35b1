//! The keys of `start-instance-refresh`.

use asgsim_kernel::Span;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{GroupKeys, LaunchTemplate, MixedInstancesPolicyKeys, Name};

/// The preferences of an instance refresh.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct RefreshPreferences {
    /// The percentage of the desired capacity that must stay in service and ready. Range: 0 to 100. Default: the
    /// maintenance policy's; otherwise 90.
    pub min_healthy_percentage: Option<u32>,
    /// The percentage of the desired capacity that may be in service or pending. It needs `min_healthy_percentage`, and
    /// can be at most 100 above that. With no maximum, the group never launches ahead, and it terminates one instance
    /// even if that breaks the minimum. Range: 100 to 200. Default: the maintenance policy's; otherwise none.
    pub max_healthy_percentage: Option<u32>,
    /// How long a new instance must be in service before it counts as ready. Default: the group's
    /// `default_instance_warmup`; otherwise its health check grace period.
    pub instance_warmup: Option<Span>,
    /// The percentages of progress at which the refresh pauses, in rising order. If the last is below 100, the refresh
    /// ends there. Range: 1 to 100.
    pub checkpoint_percentages: Vec<u32>,
    /// How long the refresh pauses at each checkpoint. It needs `checkpoint_percentages`. Range: 0 to 48h. Default:
    /// `"1h"`.
    pub checkpoint_delay: Option<Span>,
    /// How long the refresh waits after the old instances are gone before it counts as successful. Range: 0 to 48h.
    pub bake_time: Span,
    /// Whether instances that already have the right template and one of the right types are left alone.
    pub skip_matching: bool,
    /// Whether a failure starts a rollback. It needs a `desired_configuration`.
    pub auto_rollback: bool,
    /// The alarms that fail the refresh.
    pub alarm_specification: AlarmSpecification,
    /// What the refresh does with instances that are protected from scale-in. `Refresh` replaces them, and `Ignore`
    /// skips them. `Wait` waits an hour for the protection to be removed, and then fails.
    pub scale_in_protected_instances: ProtectedInstances,
    /// What the refresh does with instances in Standby. `Terminate` terminates them, and `Ignore` skips them. `Wait`
    /// waits an hour for them to return to service, and then fails.
    pub standby_instances: StandbyInstances,
}

impl RefreshPreferences {
    /// The `min_healthy_percentage` where neither the refresh nor a maintenance policy has one.
    pub const DEFAULT_MIN_HEALTHY: u32 = 90;
    /// The `checkpoint_delay` where there is none.
    pub const DEFAULT_CHECKPOINT_DELAY: Span = Span::HOUR;
}

/// The refresh fails if any of these alarms is in ALARM.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct AlarmSpecification {
    /// The names of scaling policies' alarms, or of entries in `[[alarms]]`. Range: up to 10.
    pub alarms: Vec<Name>,
}

/// The configuration that an instance refresh rolls out. Every launch uses it while the refresh runs, but the group
/// keeps it only if the refresh succeeds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct DesiredConfiguration {
    /// The new launch template. Default: the group's.
    pub launch_template: Option<LaunchTemplate>,
    /// The new instance types, and the new split between On-Demand and Spot. Keys that you leave out keep the group's
    /// values. Default: the group's.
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
