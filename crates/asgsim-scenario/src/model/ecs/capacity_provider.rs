//! The `[ecs.capacity_provider]` table.

use asgsim_kernel::Span;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Hook, HookResult, Transition};

/// An Auto Scaling group capacity provider, with the keys of the API's `autoScalingGroupProvider`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[non_exhaustive]
pub struct CapacityProvider {
    /// Whether ECS drains the instances that the group terminates. It adds the hook
    /// `ecs-managed-draining-termination-hook`, and keeps that hook alive until the instance is drained, for up to 48
    /// hours. An ABANDON from another hook cuts the drain short.
    pub managed_draining: Switch,
    /// Whether ECS protects an instance from scale-in while it runs a job, or any task but a daemon's. It needs managed
    /// scaling, and turns on `group.new_instances_protected_from_scale_in`.
    pub managed_termination_protection: Switch,
    /// Lets ECS set the desired capacity. Default: off.
    pub managed_scaling: Option<ManagedScaling>,
}

impl Default for CapacityProvider {
    fn default() -> Self {
        Self {
            managed_draining: Switch::Enabled,
            managed_termination_protection: Switch::Disabled,
            managed_scaling: None,
        }
    }
}

impl CapacityProvider {
    /// The name of the hook that managed draining gives the group.
    pub const HOOK: &str = "ecs-managed-draining-termination-hook";

    pub(crate) fn hook() -> Hook {
        Hook {
            name: Self::HOOK.into(),
            transition: Transition::Terminating,
            heartbeat_timeout: Span::HOUR,
            default_result: HookResult::Continue,
            notification_metadata: None,
            notification_target_arn: None,
            role_arn: None,
            handler: None,
        }
    }
}

/// How ECS sizes the group for its tasks. Managed scaling cannot be used with weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[non_exhaustive]
pub struct ManagedScaling {
    /// Whether managed scaling is on.
    pub status: Switch,
    /// The percentage of the instances that should be in use. A lower value keeps whole instances empty, rather than
    /// spare room on each. Tasks that spread then move onto the empty instances, so the group grows again. Range: 1 to
    /// 100.
    pub target_capacity: u32,
    /// The fewest instances that waiting tasks ask for at once. Range: 1 to 10,000.
    pub minimum_scaling_step_size: u32,
    /// The most instances that waiting tasks ask for at once. Range: 1 to 10,000.
    pub maximum_scaling_step_size: u32,
    /// ECS does not scale out again until every instance is this long past its launch. If this is shorter than the
    /// startup, the same tasks ask for instances again. Range: 0 to 10,000s.
    pub instance_warmup_period: Span,
}

impl ManagedScaling {
    /// What the `desired` events of its changes give as the policy's name.
    pub const POLICY: &str = "ecs-managed-scaling";
    /// How many datapoints in a row, one a minute, must be below the target before it scales in.
    pub const SCALE_IN_DATAPOINTS: u64 = 15;
    /// The greatest step size.
    pub const LARGEST_STEP: u32 = 10_000;
    /// The longest `instance_warmup_period`.
    pub const LONGEST_WARMUP: Span = Span::from_secs(10_000);
}

impl Default for ManagedScaling {
    fn default() -> Self {
        Self {
            status: Switch::Enabled,
            target_capacity: 100,
            minimum_scaling_step_size: 1,
            maximum_scaling_step_size: Self::LARGEST_STEP,
            instance_warmup_period: Span::from_secs(300),
        }
    }
}

keyword_enum! {
    /// Whether a feature of a capacity provider is on.
    pub enum Switch {
        Enabled = "ENABLED",
        Disabled = "DISABLED",
    }
}

impl Switch {
    /// Whether it is on.
    pub const fn is_enabled(self) -> bool {
        matches!(self, Self::Enabled)
    }
}
