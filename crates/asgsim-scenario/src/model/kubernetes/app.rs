//! The `[[kubernetes.apps]]` list.

use asgsim_kernel::{Distribution, Span};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{InstanceId, Name, Requests};

/// An app is a set of identical pods, called replicas, and the controller that maintains them. A DaemonSet does not
/// take `replicas`, `instances`, `unready_replicas`, `zone_spread` or `zonal_volume`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct App {
    /// The app's name, which must be unique. Its metrics use the name, as in `min_ready.api`.
    pub name: Name,
    /// The controller, which decides when a pod is replaced. A Deployment replaces a pod as soon as it starts to
    /// terminate, a StatefulSet once it is gone, and a Job after a backoff. No drain evicts a DaemonSet's pod, and
    /// nothing replaces a bare Pod.
    #[serde(default)]
    pub kind: AppKind,
    /// The app's namespace. Only `kube-system` makes a difference, to Cluster Autoscaler. Default: none.
    pub namespace: Option<Name>,
    /// How many pods the app maintains. For a Job, this is its parallelism. A DaemonSet has one pod on each node.
    /// Default: `1`.
    pub replicas: Option<u32>,
    /// The instances on which the starting replicas are placed, in turn. The replicas must fit there. Default: the
    /// scheduler places them.
    #[serde(default)]
    pub instances: Vec<InstanceId>,
    /// How many of the starting replicas run but never become Ready. They are the first to be placed.
    #[serde(default)]
    pub unready_replicas: u32,
    /// How many of the `replicas` are on nodes outside the group, and stay Ready throughout.
    #[serde(default)]
    pub ready_elsewhere: u32,
    /// How many of the `replicas` are on nodes outside the group, and are never Ready.
    #[serde(default)]
    pub unready_elsewhere: u32,
    /// The CPU and memory that each replica reserves. Default: none.
    #[serde(default)]
    pub requests: Requests,
    /// How long a replica has to stop, including its preStop hook.
    #[serde(default = "App::usual_grace_period")]
    pub termination_grace_period_seconds: Span,
    /// How long the preStop hook takes. Default: no hook.
    pub pre_stop: Option<Distribution>,
    /// The time from a replica being placed on a node until it is Ready.
    #[serde(default = "App::usual_ready_after")]
    pub ready_after: Distribution,
    /// The time from SIGTERM until a replica exits. Default: it uses the whole grace period, and is not killed.
    pub stops_after: Option<Distribution>,
    /// Whether a required anti-affinity on the hostname allows only one replica on each node.
    #[serde(default)]
    pub one_per_node: bool,
    /// A constraint that spreads the replicas over zones.
    pub zone_spread: Option<ZoneSpread>,
    /// Whether each replica has a volume, such as an EBS volume, that ties it and its replacements to one zone.
    #[serde(default)]
    pub zonal_volume: bool,
    /// Whether the pods use a hostPath, or an emptyDir on disk. Cluster Autoscaler and drains check this.
    #[serde(default)]
    pub local_storage: bool,
    /// The pods' `cluster-autoscaler.kubernetes.io/safe-to-evict` annotation. Cluster Autoscaler never removes a node
    /// with a pod that has `false`. With `true`, it may evict even a bare pod, a pod with local storage or a
    /// `kube-system` pod. Default: no annotation.
    pub safe_to_evict: Option<bool>,
    /// StatefulSet only. With `OrderedReady`, a pod is replaced only once all lower ordinals are Ready. `Parallel` does
    /// not wait for them. Default: `"OrderedReady"`.
    pub pod_management_policy: Option<PodManagementPolicy>,
    /// StatefulSet only. How long a pod must be Ready before the next ordinal can be created. Default: `0`.
    pub min_ready_seconds: Option<Span>,
    /// Job only. How long a pod works once it is Ready. A replacement starts the work again. Default: for ever.
    pub runs_for: Option<Distribution>,
    /// Job only. How many pods must finish. Default: `replicas`.
    pub completions: Option<u32>,
    /// Job only. If more pods than this fail, the Job fails and its pods are deleted. Default: `6`.
    pub backoff_limit: Option<u32>,
    /// Job only. `TerminatingOrFailed` counts a pod as failed once it starts to terminate. `Failed` waits until the pod
    /// is gone. Default: `"TerminatingOrFailed"`.
    pub pod_replacement_policy: Option<PodReplacementPolicy>,
}

impl App {
    /// A Job's `backoff_limit`, unless it gives one.
    pub const USUAL_BACKOFF_LIMIT: u32 = 6;

    fn usual_grace_period() -> Span {
        Span::from_secs(30)
    }

    fn usual_ready_after() -> Distribution {
        Span::from_secs(30).into()
    }

    /// An app with every other key at its default.
    pub fn new(name: Name, kind: AppKind) -> Self {
        Self {
            name,
            kind,
            namespace: None,
            replicas: None,
            instances: Vec::new(),
            unready_replicas: 0,
            ready_elsewhere: 0,
            unready_elsewhere: 0,
            requests: Requests::default(),
            termination_grace_period_seconds: Self::usual_grace_period(),
            pre_stop: None,
            ready_after: Self::usual_ready_after(),
            stops_after: None,
            one_per_node: false,
            zone_spread: None,
            zonal_volume: false,
            local_storage: false,
            safe_to_evict: None,
            pod_management_policy: None,
            min_ready_seconds: None,
            runs_for: None,
            completions: None,
            backoff_limit: None,
            pod_replacement_policy: None,
        }
    }

    /// How many replicas it starts with, in the group and outside it. Those of a DaemonSet follow the nodes instead.
    pub fn starting_replicas(&self) -> u32 {
        match self.kind {
            AppKind::DaemonSet => self.replicas_elsewhere(),
            _ => self.replicas.unwrap_or(1).min(self.completions.unwrap_or(u32::MAX)),
        }
    }

    /// How many of those are outside the group.
    pub fn replicas_elsewhere(&self) -> u32 {
        self.ready_elsewhere.saturating_add(self.unready_elsewhere)
    }

    /// How many of those are in the group.
    pub fn starting_replicas_here(&self) -> u32 {
        self.starting_replicas().saturating_sub(self.replicas_elsewhere())
    }
}

keyword_enum! {
    /// What replaces an app's pods.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum AppKind {
        /// A replacement is created as soon as a pod starts to terminate.
        #[default]
        Deployment = "Deployment",
        /// A pod is created again once it is gone.
        StatefulSet = "StatefulSet",
        /// Each node has one pod, which no drain evicts.
        DaemonSet = "DaemonSet",
        /// A pod that is disrupted has failed, and its work starts again after a backoff.
        Job = "Job",
        /// Nothing replaces it.
        Pod = "Pod",
    }
}

impl AppKind {
    /// Whether it has a scale: `kubectl scale` can set it, and a disruption budget can take a share of it.
    pub const fn is_scalable(self) -> bool {
        matches!(self, Self::Deployment | Self::StatefulSet)
    }
}

/// A topology spread constraint over zones, with `whenUnsatisfiable: DoNotSchedule`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ZoneSpread {
    /// A replica is not placed in a zone that would then exceed the zone with the fewest replicas by more than this.
    /// Range: at least 1.
    pub max_skew: u32,
}

keyword_enum! {
    /// The order in which a StatefulSet creates and deletes its pods.
    pub enum PodManagementPolicy {
        OrderedReady = "OrderedReady",
        Parallel = "Parallel",
    }
}

keyword_enum! {
    /// When a Job takes a pod that is being deleted for failed.
    pub enum PodReplacementPolicy {
        TerminatingOrFailed = "TerminatingOrFailed",
        /// Only once it is gone.
        Failed = "Failed",
    }
}
