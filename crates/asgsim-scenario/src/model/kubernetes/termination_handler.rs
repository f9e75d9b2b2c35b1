//! The `[kubernetes.node_termination_handler]` table.

use asgsim_kernel::Span;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Clearable;

/// aws-node-termination-handler, with the keys and defaults of its Helm chart.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[non_exhaustive]
pub struct NodeTerminationHandler {
    /// Where it learns that an instance is going. Default: imds.
    pub mode: TerminationHandlerMode,
    /// The grace period that it gives every pod. Default: -1, the pod's own.
    pub pod_termination_grace_period: Clearable,
    /// How long one attempt to drain may take. Default: 120.
    pub node_termination_grace_period: Span,
    /// Whether it only cordons.
    pub cordon_only: bool,
    /// Whether it drains a node that has DaemonSet pods. Default: true.
    pub ignore_daemon_sets: bool,
    /// Whether it drains a node whose pods have local storage. Default: true.
    pub delete_local_data: bool,
    /// Queue mode: how many instances it handles at once. Default: 10.
    pub workers: u32,
    /// Queue mode: the wait between a drain and completing the hook. Default: -1, none.
    pub complete_lifecycle_action_delay_seconds: Clearable,
    /// Queue mode: the time between heartbeats, from 30 to 3600. Default: -1, none are sent.
    pub heartbeat_interval: Clearable,
    /// Queue mode: for how long an attempt sends them, from 60 to 172800. Default: -1, the longest.
    pub heartbeat_until: Clearable,
    /// IMDS mode: whether it drains for a Spot notice. Default: true.
    pub enable_spot_interruption_draining: bool,
    /// IMDS mode: whether it drains when the group begins to terminate the instance. Default: true.
    pub enable_asg_lifecycle_draining: bool,
    /// IMDS mode: whether it cordons for a rebalance recommendation.
    pub enable_rebalance_monitoring: bool,
    /// IMDS mode: whether it drains for one.
    pub enable_rebalance_draining: bool,
    /// The time from a failed attempt to the next. The chart has no such key. Default: 20.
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
