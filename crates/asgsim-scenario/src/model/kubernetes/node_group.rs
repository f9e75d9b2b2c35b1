//! The `[kubernetes.managed_node_group]` table.

use asgsim_kernel::Span;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Hook, HookResult, PodCount, Transition};

/// Makes the group an EKS managed node group. EKS adds the terminating hook `Terminate-LC-Hook` (30 minutes, CONTINUE),
/// and drains the nodes that the group terminates. The group cannot have weights.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[non_exhaustive]
pub struct ManagedNodeGroup {
    /// The settings for `update-nodegroup-version`.
    pub update_config: UpdateConfig,
    /// How long EKS drains a node that the group terminates before it lets the node go. Some users have seen 30m.
    /// Range: at least 1s.
    pub scale_in_drain_timeout: Span,
}

impl Default for ManagedNodeGroup {
    fn default() -> Self {
        Self { update_config: UpdateConfig::default(), scale_in_drain_timeout: Span::from_secs(900) }
    }
}

impl ManagedNodeGroup {
    /// The name of the hook that EKS gives the group.
    pub const HOOK: &str = "Terminate-LC-Hook";

    pub(crate) fn hook() -> Hook {
        Hook {
            name: Self::HOOK.into(),
            transition: Transition::Terminating,
            heartbeat_timeout: Span::from_secs(1800),
            default_result: HookResult::Continue,
            notification_metadata: None,
            notification_target_arn: None,
            role_arn: None,
            handler: None,
        }
    }
}

/// How a managed node group is updated. Give at most one of `max_unavailable` and `max_unavailable_percentage`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct UpdateConfig {
    /// How many nodes are replaced at once. Range: 1 to 100. Default: `1`.
    pub max_unavailable: Option<u32>,
    /// The percentage of the nodes that are replaced at once. It is rounded up, to at most 100 nodes. Range: 1 to 100.
    /// Default: none.
    pub max_unavailable_percentage: Option<u32>,
    /// `DEFAULT` launches new nodes before it drains old ones. `MINIMAL` launches none ahead, and waits for each
    /// replacement.
    pub update_strategy: UpdateStrategy,
}

impl UpdateConfig {
    /// How long EKS drains one node.
    pub const DRAIN_TIMEOUT: Span = Span::from_secs(900);
    /// The most nodes that any update replaces at once.
    pub const MOST_UNAVAILABLE: u32 = 100;

    /// How many of so many nodes are replaced at once.
    pub fn unavailable_of(self, nodes: u32) -> u32 {
        let share = self.max_unavailable_percentage.map(|percent| PodCount::Percent(percent).of(nodes));
        self.max_unavailable.or(share).unwrap_or(1).clamp(1, Self::MOST_UNAVAILABLE)
    }
}

keyword_enum! {
    /// Whether an update launches new nodes ahead.
    #[derive(Default)]
    pub enum UpdateStrategy {
        #[default]
        Default = "DEFAULT",
        /// It terminates a node before its replacement launches.
        Minimal = "MINIMAL",
    }
}
