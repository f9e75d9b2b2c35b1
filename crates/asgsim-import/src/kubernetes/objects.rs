//! Nodes, pods and their controllers.

use std::fmt;

use asgsim_scenario::*;

use super::caveats::Caveat;
use super::pod_spec::PodSpec;
use super::selector::{Labels, Selector, labels};
use crate::Error;
use crate::json::Object;

const DEFAULT_NAMESPACE: &str = "default";

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ObjectId {
    pub namespace: Name,
    pub name: Name,
    pub kind: String,
}

impl ObjectId {
    /// Its namespace, unless that is the one that goes without saying.
    pub fn stated_namespace(&self) -> Option<&Name> {
        Some(&self.namespace).filter(|namespace| **namespace != DEFAULT_NAMESPACE)
    }

    /// The kind of app that its pods make, if asgsim knows how they are replaced.
    pub fn app_kind(&self) -> Option<AppKind> {
        match self.kind.as_str() {
            "ReplicaSet" | "ReplicationController" => Some(AppKind::Deployment),
            // A static pod belongs to its node, and no drain evicts it.
            "Node" => Some(AppKind::DaemonSet),
            kind => AppKind::parse(kind),
        }
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.stated_namespace().iter().try_for_each(|namespace| write!(f, "{namespace}/"))?;
        write!(f, "{}", self.name)
    }
}

pub(super) struct Metadata {
    pub id: ObjectId,
    pub labels: Labels,
    pub annotations: Labels,
    /// Its controller.
    pub owner: Option<ObjectId>,
    pub is_terminating: bool,
}

impl Metadata {
    pub fn read(kind: &str, mut object: Object<'_>) -> Result<Self, Error> {
        let name =
            object.required(if object.has("generateName") && !object.has("name") { "generateName" } else { "name" })?;
        let namespace: Name = object.optional("namespace")?.unwrap_or_else(|| DEFAULT_NAMESPACE.into());
        let mut owner = None;
        for mut reference in object.objects("ownerReferences")? {
            if reference.optional("controller")? == Some(true) {
                let (name, kind) = (reference.required("name")?, reference.required("kind")?);
                owner = Some(ObjectId { namespace: namespace.clone(), name, kind });
            }
        }
        Ok(Self {
            id: ObjectId { namespace, name, kind: kind.into() },
            labels: labels(object.take("labels")),
            annotations: labels(object.take("annotations")),
            owner,
            is_terminating: object.has("deletionTimestamp"),
        })
    }
}

/// Whether any of these conditions holds, if the status has conditions at all.
fn has_condition(status: &mut Object<'_>, wanted: &[&str]) -> Result<Option<bool>, Error> {
    let mut holds = None;
    for mut condition in status.objects("conditions")? {
        let is_wanted = wanted.contains(&condition.required::<String>("type")?.as_str());
        let is_true = condition.optional::<String>("status")?.is_some_and(|it| it.eq_ignore_ascii_case("true"));
        holds = holds.max(Some(is_wanted && is_true));
    }
    Ok(holds)
}

#[derive(PartialEq)]
pub(crate) struct Node {
    /// The instance that its providerID names.
    pub instance: Option<InstanceId>,
    pub labels: Labels,
    pub allocatable: Allocatable,
    pub is_cordoned: bool,
    pub is_ready: bool,
    pub is_scale_down_disabled: bool,
    /// The keys of the taints that keep pods off it, but for those that only mirror its state.
    pub taints: Vec<String>,
}

impl Node {
    pub(super) fn read(metadata: Metadata, mut object: Object<'_>) -> Result<Self, Error> {
        let (mut spec, mut status) = (object.object_or_empty("spec")?, object.object_or_empty("status")?);
        let (mut room, mut taints) = (status.object_or_empty("allocatable")?, Vec::new());
        for mut taint in spec.objects("taints")? {
            let (key, effect): (String, Option<String>) = (taint.required("key")?, taint.optional("effect")?);
            if !key.starts_with("node.kubernetes.io/") && effect.as_deref() != Some("PreferNoSchedule") {
                taints.push(key);
            }
        }
        // AWS writes `aws:///ZONE/ID`, and Alibaba `REGION.ID`.
        let instance = spec.optional::<String>("providerID")?.and_then(|id| id.rsplit(['/', '.']).next()?.parse().ok());
        let pods =
            room.optional::<Quantity>("pods")?.map(|pods| u32::try_from(pods.millis() / 1000).unwrap_or(u32::MAX));
        let disabled = metadata.annotations.get("cluster-autoscaler.kubernetes.io/scale-down-disabled");
        Ok(Self {
            instance,
            allocatable: Allocatable { cpu: room.optional("cpu")?, memory: room.optional("memory")?, pods },
            is_cordoned: spec.optional("unschedulable")? == Some(true),
            is_ready: has_condition(&mut status, &["Ready"])?.unwrap_or(true),
            is_scale_down_disabled: disabled.is_some_and(|value| value == "true"),
            labels: metadata.labels,
            taints,
        })
    }

    /// The first of these labels that it has.
    fn label(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|key| self.labels.get(*key)).map(String::as_str)
    }

    pub fn zone(&self) -> Option<Zone> {
        self.label(super::pod_spec::ZONE_KEYS)?.parse().ok()
    }

    pub fn instance_type(&self) -> Option<Name> {
        self.label(&["node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type"])?.parse().ok()
    }

    /// The managed node group that it belongs to.
    pub fn node_group(&self) -> Option<&str> {
        self.label(&["eks.amazonaws.com/nodegroup"])
    }

    pub fn is_spot(&self) -> bool {
        self.label(&["eks.amazonaws.com/capacityType"]) == Some("SPOT")
    }

    pub fn is_karpenters(&self) -> bool {
        self.label(&["karpenter.sh/nodepool", "karpenter.sh/provisioner-name"]).is_some()
    }
}

#[derive(PartialEq)]
pub(crate) struct Pod {
    /// What it is a replica of. A bare pod is its own.
    pub owner: ObjectId,
    /// The name of its node, once it is scheduled.
    pub node: Option<Name>,
    pub is_ready: bool,
    pub spec: PodSpec,
}

impl Pod {
    /// `None` if it is finished or terminating.
    pub(super) fn read(metadata: Metadata, mut object: Object<'_>) -> Result<Option<Self>, Error> {
        let (mut spec, mut status) = (object.object_or_empty("spec")?, object.object_or_empty("status")?);
        let phase = status.optional::<String>("phase")?.unwrap_or_else(|| "Running".into());
        if metadata.is_terminating || ["Succeeded", "Failed"].contains(&phase.as_str()) {
            return Ok(None);
        }
        let (node, is_ready) = (spec.optional("nodeName")?, has_condition(&mut status, &["Ready"])?);
        Ok(Some(Self {
            owner: Self::owner(&metadata, node.as_ref()),
            is_ready: is_ready.unwrap_or(phase == "Running"),
            spec: PodSpec::read(metadata.labels, &metadata.annotations, spec)?,
            node,
        }))
    }

    fn owner(Metadata { id, labels, annotations, owner, .. }: &Metadata, node: Option<&Name>) -> ObjectId {
        let without = |id: &ObjectId, suffix: &str, kind: &str| {
            let name = id.name.as_str().strip_suffix(suffix)?.strip_suffix('-')?.parse().ok()?;
            Some(ObjectId { namespace: id.namespace.clone(), name, kind: kind.into() })
        };
        match owner {
            // The kubelet names a mirror pod after its manifest and its node.
            _ if annotations.contains_key("kubernetes.io/config.mirror") => node
                .and_then(|node| without(id, node.as_str(), "Node"))
                .unwrap_or_else(|| ObjectId { kind: "Node".into(), ..id.clone() }),
            // A Deployment, or an Argo Rollout, names each ReplicaSet after itself and the hash that its pods carry.
            Some(owner) if owner.kind == "ReplicaSet" => ["pod-template-hash", "rollouts-pod-template-hash"]
                .iter()
                .find_map(|key| without(owner, labels.get(*key)?, "Deployment"))
                .unwrap_or_else(|| owner.clone()),
            _ => owner.as_ref().unwrap_or(id).clone(),
        }
    }
}

#[derive(PartialEq)]
pub(crate) struct Controller {
    /// The keys that it gives its app, as opposed to those that its pods give.
    pub app: App,
    pub selector: Option<Selector>,
    pub template: PodSpec,
    /// How many of its pods are Ready, if it is from a cluster.
    pub ready: Option<u32>,
    /// Whether it is a DaemonSet that no node suits.
    pub is_unused: bool,
    pub caveat: Option<Caveat>,
}

impl Controller {
    /// `None` if it is a Job that is finished or suspended.
    pub(super) fn read(metadata: Metadata, mut object: Object<'_>) -> Result<Option<Self>, Error> {
        let (mut spec, mut status) = (object.object_or_empty("spec")?, object.object_or_empty("status")?);
        let kind = metadata.id.app_kind().expect("only the kinds of apps are read as controllers");
        let (mut app, mut caveat) = (App::new(metadata.id.name, kind), None);
        let is_live = status.has("observedGeneration") || status.has("startTime");
        let ready = status.optional(if kind == AppKind::Job { "active" } else { "readyReplicas" })?;
        match kind {
            AppKind::Deployment => app.replicas = spec.optional("replicas")?,
            AppKind::StatefulSet => {
                app.replicas = spec.optional("replicas")?;
                app.pod_management_policy = spec.keyword("podManagementPolicy", PodManagementPolicy::parse)?;
                app.min_ready_seconds = spec.optional::<Span>("minReadySeconds")?.filter(|time| !time.is_zero());
                app.zonal_volume = !spec.objects("volumeClaimTemplates")?.is_empty();
            }
            AppKind::Job => {
                let has_ended = has_condition(&mut status, &["Complete", "Failed"])? == Some(true);
                if has_ended || spec.optional("suspend")? == Some(true) {
                    return Ok(None);
                }
                caveat = spec.has("podFailurePolicy").then_some(Caveat::PodFailurePolicy);
                job(&mut app, &mut spec, &mut status)?;
            }
            _ => {}
        }
        let selector = Selector::read(&mut spec, "selector")?;
        let template = if kind == AppKind::Pod {
            PodSpec::read(metadata.labels, &metadata.annotations, spec)?
        } else {
            let mut template = spec.object_or_empty("template")?;
            let mut of_pods = template.object_or_empty("metadata")?;
            let [own, annotations] = ["labels", "annotations"].map(|key| labels(of_pods.take(key)));
            PodSpec::read(own, &annotations, template.object_or_empty("spec")?)?
        };
        let is_unused = is_live && status.optional::<u32>("desiredNumberScheduled")? == Some(0);
        Ok(Some(Self { app, selector, template, ready: ready.or(is_live.then_some(0)), is_unused, caveat }))
    }
}

/// A Job that is under way has only so many completions and failures left.
fn job(app: &mut App, spec: &mut Object<'_>, status: &mut Object<'_>) -> Result<(), Error> {
    let (succeeded, failed) = (status.optional("succeeded")?.unwrap_or(0), status.optional("failed")?.unwrap_or(0));
    app.replicas = spec.optional("parallelism")?;
    app.completions = spec.optional::<u32>("completions")?.map(|all| all.saturating_sub(succeeded).max(1));
    let limit = spec.optional::<u32>("backoffLimit")?.or((failed > 0).then_some(App::USUAL_BACKOFF_LIMIT));
    app.backoff_limit = limit.map(|limit| limit.saturating_sub(failed));
    let implied = spec.has("podFailurePolicy").then_some(PodReplacementPolicy::Failed);
    app.pod_replacement_policy = spec.keyword("podReplacementPolicy", PodReplacementPolicy::parse)?.or(implied);
    Ok(())
}
