//! The `[kubernetes.node_termination_handler]` table.

use asgsim_kernel::Span;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Clearable;

/// The settings of aws-node-termination-handler. Apart from `mode` and `retry_after`, the keys are the values of its
/// Helm chart in snake_case, with the chart's defaults.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[non_exhaustive]
pub struct NodeTerminationHandler {
    /// With `imds`, the handler runs on each node, reads instance metadata, dies with the machine and never completes a
    /// hook. With `queue`, it reads an SQS queue, and after a successful drain completes each terminating hook that has
    /// no `handler`.
    pub mode: TerminationHandlerMode,
    /// A grace period for every pod, instead of the pod's own. With -1, each pod keeps its own.
    pub pod_termination_grace_period: Clearable,
    /// The timeout of one attempt to drain, or 0 for no timeout. In IMDS mode, the drain for a Spot notice starts this
    /// long before the interruption.
    pub node_termination_grace_period: Span,
    /// Whether the handler only cordons a node, without draining it.
    pub cordon_only: bool,
    /// Whether a drain goes ahead on a node that has DaemonSet pods.
    pub ignore_daemon_sets: bool,
    /// Whether a drain goes ahead on a node whose pods have local storage.
    pub delete_local_data: bool,
    /// Queue mode only. How many instances are handled at once. The rest wait, and get no heartbeats meanwhile. Range:
    /// at least 1.
    pub workers: u32,
    /// Queue mode only. The wait between the end of the drain and the completion of the hook, or -1 for none.
    pub complete_lifecycle_action_delay_seconds: Clearable,
    /// Queue mode only. The time between heartbeats, or -1 to send none. The interval restarts with each attempt to
    /// drain, so an interval longer than an attempt sends none. Range: 30s to 1h.
    pub heartbeat_interval: Clearable,
    /// Queue mode only. How long into each attempt heartbeats are sent, or -1 for 48 hours. It needs a
    /// `heartbeat_interval` that is no longer. Range: 60s to 48h.
    pub heartbeat_until: Clearable,
    /// IMDS mode only. Whether a Spot interruption notice causes a drain.
    pub enable_spot_interruption_draining: bool,
    /// IMDS mode only. Whether the node is drained when the group begins to terminate its instance.
    pub enable_asg_lifecycle_draining: bool,
    /// IMDS mode only. Whether a rebalance recommendation cordons the node.
    pub enable_rebalance_monitoring: bool,
    /// IMDS mode only. Whether a rebalance recommendation drains the node.
    pub enable_rebalance_draining: bool,
    /// The time from a failed attempt to drain until the next attempt. Range: at least 1s.
    pub retry_after: Span,
}

impl NodeTerminationHandler {
    /// The least `heartbeat_interval` that it accepts.
    pub const SHORTEST_HEARTBEAT_INTERVAL: Span = Span::from_secs(30);
}

impl Default for NodeTerminationHandler {
    fn default() -> Self {
        Self {
            mode: TerminationHandlerMode::Imds,
            pod_termination_grace_period: Clearable(None),
            node_termination_grace_period: Span::from_secs(120),
            cordon_only: false,
            ignore_daemon_sets: true,
            delete_local_data: true,
            workers: 10,
            complete_lifecycle_action_delay_seconds: Clearable(None),
            heartbeat_interval: Clearable(None),
            heartbeat_until: Clearable(None),
            enable_spot_interruption_draining: true,
            enable_asg_lifecycle_draining: true,
            enable_rebalance_monitoring: false,
            enable_rebalance_draining: false,
            retry_after: Span::from_secs(20),
        }
    }
}

keyword_enum! {
    /// Where the termination handler runs, and what it reads.
    pub enum TerminationHandlerMode {
        /// On each node, where it reads instance metadata. It never completes a hook.
        Imds = "imds",
        /// Centrally, where it reads an SQS queue.
        Queue = "queue",
    }
}
