//! The `[[kubernetes.apps]]` list.

use asgsim_kernel::{Distribution, Span};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{InstanceId, Name, Requests};

/// Pods that are alike, and the controller that keeps them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct App {
    /// Its name.
    pub name: Name,
    /// What replaces its pods. Default: Deployment.
    #[serde(default)]
    pub kind: AppKind,
    /// Its namespace. Only `kube-system` makes a difference, to Cluster Autoscaler.
    pub namespace: Option<Name>,
    /// How many pods it keeps; for a Job, its parallelism. A DaemonSet has one on each node. Default: 1.
    pub replicas: Option<u32>,
    /// Its starting replicas are placed on these instances in turn. Default: they are scheduled.
    #[serde(default)]
    pub instances: Vec<InstanceId>,
    /// How many of its starting replicas run but never become Ready. They are the first to be placed.
    #[serde(default)]
    pub unready_replicas: u32,
    /// How many of its `replicas` are Ready on nodes outside the group, and stay so.
    #[serde(default)]
    pub ready_elsewhere: u32,
    /// How many of its `replicas` are outside the group and never Ready.
    #[serde(default)]
    pub unready_elsewhere: u32,
    /// What each replica reserves on its node.
    #[serde(default)]
    pub requests: Requests,
    /// How long a replica has to stop, its preStop hook included. Default: 30.
    #[serde(default = "App::usual_grace_period")]
    pub termination_grace_period_seconds: Span,
    /// How long its preStop hook takes. Default: it has none.
    pub pre_stop: Option<Distribution>,
    /// From placement to Ready. Default: 30s.
    #[serde(default = "App::usual_ready_after")]
    pub ready_after: Distribution,
    /// From SIGTERM to its exit. Default: it exits just in time.
    pub stops_after: Option<Distribution>,
    /// Whether a required anti-affinity allows one of its replicas on a node.
    #[serde(default)]
    pub one_per_node: bool,
    /// A topology spread constraint over zones, with `whenUnsatisfiable: DoNotSchedule`.
    pub zone_spread: Option<ZoneSpread>,
    /// Whether each replica has a volume, such as an EBS one, that ties it and its replacements to a zone.
    #[serde(default)]
    pub zonal_volume: bool,
    /// Whether it uses a hostPath, or an emptyDir on disk.
    #[serde(default)]
    pub local_storage: bool,
    /// Its pods' annotation `cluster-autoscaler.kubernetes.io/safe-to-evict`.
    pub safe_to_evict: Option<bool>,
    /// StatefulSet: whether a pod waits for the lower ordinals. Default: OrderedReady.
    pub pod_management_policy: Option<PodManagementPolicy>,
    /// StatefulSet: how long a pod is Ready before the next ordinal may be created. Default: 0.
    pub min_ready_seconds: Option<Span>,
    /// Job: how long a pod works once it is Ready. Default: for ever.
    pub runs_for: Option<Distribution>,
    /// Job: how many pods must finish. Default: `replicas`.
    pub completions: Option<u32>,
    /// Job: how many pods may fail before the Job does. Default: 6.
    pub backoff_limit: Option<u32>,
    /// Job: when an evicted pod counts as failed. Default: TerminatingOrFailed.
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

/// How unevenly an app's replicas may be spread over the zones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ZoneSpread {
    /// The most by which a placement may put a zone above the one with the fewest.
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
