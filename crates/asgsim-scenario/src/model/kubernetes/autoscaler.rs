//! The `[kubernetes.cluster_autoscaler]` table.

use asgsim_kernel::Span;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::InstanceId;

/// The settings of Cluster Autoscaler. Apart from `scale_down_disabled`, the keys are its flags in snake_case, with
/// their defaults.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[non_exhaustive]
pub struct ClusterAutoscaler {
    /// How often the autoscaler scans the cluster. A scan raises the desired capacity by the nodes that Pending pods
    /// would fill, counting nodes that are already on their way. Load plays no part. Range: at least 1s.
    pub scan_interval: Span,
    /// How long the autoscaler waits for a new node to join before it gives up on the node. Range: at least 1s.
    pub max_node_provision_time: Span,
    /// How long the autoscaler backs off from the group after it gives up on a node. The backoff doubles with each
    /// failure.
    pub initial_node_group_backoff_duration: Span,
    /// The longest that the backoff can become.
    pub max_node_group_backoff_duration: Span,
    /// The autoscaler halts while more than this percentage of the nodes, and more than `ok_total_unready_count`, are
    /// unready. Range: 0 to 100.
    pub max_total_unready_percentage: f64,
    /// How many nodes can be unready without halting the autoscaler, whatever their percentage.
    pub ok_total_unready_count: u32,
    /// Whether the autoscaler removes nodes.
    pub scale_down_enabled: bool,
    /// A node is unneeded if at most this fraction of its CPU and of its memory is requested, and its pods fit
    /// elsewhere. A resource with no limit counts as unused. Range: 0 to 1.
    pub scale_down_utilization_threshold: f64,
    /// Whether DaemonSet pods are left out of a node's utilisation.
    pub ignore_daemonsets_utilization: bool,
    /// How long a node must be unneeded before it is removed.
    pub scale_down_unneeded_time: Span,
    /// How long an unready node must be unneeded before it is removed.
    pub scale_down_unready_time: Span,
    /// How long after a scale-up no node is removed.
    pub scale_down_delay_after_add: Span,
    /// How long after one removal no further node is removed.
    pub scale_down_delay_after_delete: Span,
    /// How long after a failed drain no node is removed.
    pub scale_down_delay_after_failure: Span,
    /// Whether a pod with local storage keeps its node from being removed.
    pub skip_nodes_with_local_storage: bool,
    /// Whether a `kube-system` pod that has no disruption budget keeps its node from being removed.
    pub skip_nodes_with_system_pods: bool,
    /// The age up to which such a `kube-system` pod keeps its node. The misspelling is the flag's own.
    pub blocking_system_pod_distruption_timeout: Span,
    /// How many nodes can be removed at once. Range: at least 1.
    pub max_scale_down_parallelism: u32,
    /// How many of the nodes that are being removed can need a drain. Range: at least 1.
    pub max_drain_parallelism: u32,
    /// The wait between cordoning a node and draining it.
    pub node_delete_delay_after_taint: Span,
    /// How long a refused eviction is retried, every 10 seconds. If it is still refused, the removal is cancelled and
    /// the node is uncordoned. Range: at least 1s.
    pub max_pod_eviction_time: Span,
    /// The longest grace period that the autoscaler gives a pod.
    pub max_graceful_termination_sec: Span,
    /// The instances that are never removed, as if their nodes had the annotation
    /// `cluster-autoscaler.kubernetes.io/scale-down-disabled`.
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
