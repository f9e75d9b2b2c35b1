//! The `[kubernetes.cluster_autoscaler]` table.

use asgsim_kernel::Span;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::InstanceId;

/// Cluster Autoscaler, with the names and defaults of its flags.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[non_exhaustive]
pub struct ClusterAutoscaler {
    /// How often it looks at the cluster. Default: 10s.
    pub scan_interval: Span,
    /// How long it waits for a node to register before it gives the node up. Default: 15m.
    pub max_node_provision_time: Span,
    /// How long it then leaves the group alone. The time doubles with each failure. Default: 5m.
    pub initial_node_group_backoff_duration: Span,
    /// The longest that it leaves the group alone. Default: 30m.
    pub max_node_group_backoff_duration: Span,
    /// It halts while more than this percentage of the nodes are unready. Default: 45.
    pub max_total_unready_percentage: f64,
    /// It does not halt for this many unready nodes. Default: 3.
    pub ok_total_unready_count: u32,
    /// Whether it removes nodes. Default: true.
    pub scale_down_enabled: bool,
    /// A node may be unneeded while at most this share of its CPU, and of its memory, is requested. Default: 0.5.
    pub scale_down_utilization_threshold: f64,
    /// Whether that share leaves DaemonSet pods out.
    pub ignore_daemonsets_utilization: bool,
    /// How long a node is unneeded before it may go. Default: 10m.
    pub scale_down_unneeded_time: Span,
    /// The same for an unready node. Default: 20m.
    pub scale_down_unready_time: Span,
    /// How long it removes no node after a scale-up. Default: 10m.
    pub scale_down_delay_after_add: Span,
    /// How long it removes no node after it has removed one. Default: 0s.
    pub scale_down_delay_after_delete: Span,
    /// How long it removes no node after a drain has failed. Default: 3m.
    pub scale_down_delay_after_failure: Span,
    /// Whether a pod with local storage holds its node. Default: true.
    pub skip_nodes_with_local_storage: bool,
    /// Whether a pod in kube-system with no budget holds its node. Default: true.
    pub skip_nodes_with_system_pods: bool,
    /// The age up to which such a pod holds its node. The flag is spelled so. Default: 1h.
    pub blocking_system_pod_distruption_timeout: Span,
    /// How many nodes go at once. Default: 10.
    pub max_scale_down_parallelism: u32,
    /// How many of those may need draining. Default: 1.
    pub max_drain_parallelism: u32,
    /// The wait between cordoning a node and draining it. Default: 5s.
    pub node_delete_delay_after_taint: Span,
    /// How long it retries an eviction. Default: 2m.
    pub max_pod_eviction_time: Span,
    /// The longest grace period that it gives a pod. Default: 600.
    pub max_graceful_termination_sec: Span,
    /// The instances whose node has the annotation `cluster-autoscaler.kubernetes.io/scale-down-disabled`.
    pub scale_down_disabled: Vec<InstanceId>,
}

impl Default for ClusterAutoscaler {
    fn default() -> Self {
        Self {
            scan_interval: Span::from_secs(10),
            max_node_provision_time: Span::MINUTE * 15,
            initial_node_group_backoff_duration: Span::MINUTE * 5,
            max_node_group_backoff_duration: Span::MINUTE * 30,
            max_total_unready_percentage: 45.0,
            ok_total_unready_count: 3,
            scale_down_enabled: true,
            scale_down_utilization_threshold: 0.5,
            ignore_daemonsets_utilization: false,
            scale_down_unneeded_time: Span::MINUTE * 10,
            scale_down_unready_time: Span::MINUTE * 20,
            scale_down_delay_after_add: Span::MINUTE * 10,
            scale_down_delay_after_delete: Span::ZERO,
            scale_down_delay_after_failure: Span::MINUTE * 3,
            skip_nodes_with_local_storage: true,
            skip_nodes_with_system_pods: true,
            blocking_system_pod_distruption_timeout: Span::HOUR,
            max_scale_down_parallelism: 10,
            max_drain_parallelism: 1,
            node_delete_delay_after_taint: Span::from_secs(5),
            max_pod_eviction_time: Span::MINUTE * 2,
            max_graceful_termination_sec: Span::MINUTE * 10,
            scale_down_disabled: Vec::new(),
        }
    }
}
