//! Kubernetes objects, as manifests or as `kubectl get` prints them.
//!
//! Each is cut down at once to what bears on a drain. Secrets, environment values and commands are dropped here, so
//! nothing later can print one.

pub(crate) mod addons;
pub(crate) mod budget;
pub(crate) mod caveats;
pub(crate) mod objects;
pub(crate) mod pod_spec;
mod pre_stop;
pub(crate) mod selector;
pub(crate) mod yaml;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use self::budget::Budget;
use self::objects::{Controller, Metadata, Node, ObjectId, Pod};
use crate::Error;
use crate::aws::commands::SAVE_GROUPS;
use crate::description::Description;
use crate::json::Object;

pub(crate) const GET_OBJECTS: &str = "kubectl get nodes,pods,deploy,sts,ds,job,pdb -A -o json";

/// What the files say of a cluster.
#[derive(Default)]
pub(crate) struct Cluster {
    pub nodes: BTreeMap<ObjectId, Node>,
    /// The pods that are neither finished nor terminating.
    pub pods: BTreeMap<ObjectId, Pod>,
    /// What keeps pods. The manifest of a bare pod is one too, as it is yet to be scheduled.
    pub controllers: BTreeMap<ObjectId, Controller>,
    pub budgets: BTreeMap<ObjectId, Budget>,
    /// The controllers that a HorizontalPodAutoscaler scales, with its `minReplicas`.
    pub autoscaled: BTreeMap<ObjectId, u32>,
    /// The objects that make pods, but only now and then or in a way that asgsim does not know.
    pub other_workloads: BTreeSet<ObjectId>,
}

/// Whether `value` is an object or a list of them, or the bare items of one.
pub(crate) fn is_output(value: &Value) -> bool {
    let first = value.get(0).unwrap_or(value);
    first["kind"].is_string() && ["apiVersion", "metadata", "items"].iter().any(|key| first.get(key).is_some())
}

/// Whether `text` is the table that `kubectl get` prints by default.
pub(crate) fn is_table(text: &str) -> bool {
    let headings: Vec<_> = text.trim_start().lines().next().unwrap_or_default().split_whitespace().collect();
    matches!(headings.first(), Some(&("NAME" | "NAMESPACE"))) && headings.contains(&"AGE")
}

pub(crate) fn read(file: &str, document: Value, description: &mut Description) -> Result<(), Error> {
    description.contents.add(format!("{file} has Kubernetes objects"));
    description.how_to_get_a_group.add(SAVE_GROUPS);
    description.how_to_get_a_group.add("for a managed node group, the output of `aws eks describe-nodegroup` will do");
    if document["metadata"]["continue"].as_str().is_some_and(|token| !token.is_empty()) {
        description.truncated.add(format!("{file} is one page of a longer list. Give its other pages too."));
    }
    description.cluster.get_or_insert_default().add(file, document, "")
}

impl Cluster {
    /// The API leaves the kind out of a list's items, so `listed_kind` gives it.
    fn add(&mut self, file: &str, value: Value, listed_kind: &str) -> Result<(), Error> {
        let kind = value["kind"].as_str().unwrap_or(listed_kind).to_owned();
        match value {
            Value::Array(items) => items.into_iter().try_for_each(|item| self.add(file, item, listed_kind)),
            Value::Object(mut list) if kind.ends_with("List") => {
                let items = list.swap_remove("items").unwrap_or_default();
                self.add(
                    file,
                    items,
                    if is_built_in(list.get("apiVersion")) { kind.trim_end_matches("List") } else { "" },
                )
            }
            value => self.add_object(file, value, &kind),
        }
    }

    fn add_object(&mut self, file: &str, value: Value, kind: &str) -> Result<(), Error> {
        let reader = reader(kind).filter(|_| is_built_in(value.get("apiVersion")));
        let spec = &value["spec"];
        let makes_pods = spec["template"]["spec"]["containers"].is_array() || spec["jobTemplate"].is_object();
        let (Some(reader), Value::Object(members)) = (reader.or(makes_pods.then_some(Self::other_workload)), value)
        else {
            return Ok(());
        };
        let mut object = Object::at(file, kind, members);
        let metadata = Metadata::read(kind, object.object_or_empty("metadata")?)?;
        let address = format!("{kind} {}", metadata.id);
        reader(self, metadata, Object::at(file, &address, std::mem::take(object.members_mut())))
    }

    fn node(&mut self, metadata: Metadata, object: Object<'_>) -> Result<(), Error> {
        insert(&mut self.nodes, object.file, metadata.id.clone(), Node::read(metadata, object)?)
    }

    fn pod(&mut self, metadata: Metadata, mut object: Object<'_>) -> Result<(), Error> {
        let members = object.members_mut();
        let has = |key: &str, inner: &str| members.get(key).is_some_and(|it| it[inner].is_string());
        if metadata.owner.is_none() && !has("status", "phase") && !has("spec", "nodeName") {
            return self.controller(metadata, object);
        }
        let (file, id) = (object.file, metadata.id.clone());
        Pod::read(metadata, object)?.map_or(Ok(()), |pod| insert(&mut self.pods, file, id, pod))
    }

    fn controller(&mut self, metadata: Metadata, object: Object<'_>) -> Result<(), Error> {
        // Helm runs a hook's Job or Pod only while it installs or tests a release.
        if ["Job", "Pod"].contains(&metadata.id.kind.as_str()) && metadata.annotations.contains_key("helm.sh/hook") {
            return self.other_workload(metadata, object);
        }
        if metadata.id.kind == "ReplicaSet" && metadata.owner.is_some() {
            return Ok(());
        }
        let (file, id) = (object.file, metadata.id.clone());
        Controller::read(metadata, object)?.map_or(Ok(()), |it| insert(&mut self.controllers, file, id, it))
    }

    fn budget(&mut self, metadata: Metadata, object: Object<'_>) -> Result<(), Error> {
        insert(&mut self.budgets, object.file, metadata.id.clone(), Budget::read(metadata, object)?)
    }

    fn autoscaler(&mut self, metadata: Metadata, mut object: Object<'_>) -> Result<(), Error> {
        let mut spec = object.object_or_empty("spec")?;
        let mut target = spec.object_or_empty("scaleTargetRef")?;
        let id = ObjectId { kind: target.required("kind")?, name: target.required("name")?, ..metadata.id };
        self.autoscaled.insert(id, spec.optional("minReplicas")?.unwrap_or(1));
        Ok(())
    }

    fn other_workload(&mut self, metadata: Metadata, _: Object<'_>) -> Result<(), Error> {
        self.other_workloads.insert(metadata.id);
        Ok(())
    }
}

type Reader = fn(&mut Cluster, Metadata, Object<'_>) -> Result<(), Error>;

fn reader(kind: &str) -> Option<Reader> {
    Some(match kind {
        "Node" => Cluster::node,
        "Pod" => Cluster::pod,
        "Deployment" | "ReplicaSet" | "StatefulSet" | "DaemonSet" | "Job" => Cluster::controller,
        "PodDisruptionBudget" => Cluster::budget,
        "HorizontalPodAutoscaler" => Cluster::autoscaler,
        _ => return None,
    })
}

/// A custom resource may have the kind of a built-in one, but the name of its API group always has a dot.
fn is_built_in(api_version: Option<&Value>) -> bool {
    !api_version.and_then(Value::as_str).is_some_and(|version| version.contains('.'))
}

/// Files may repeat an object, but not disagree on it.
fn insert<T: PartialEq>(all: &mut BTreeMap<ObjectId, T>, file: &str, id: ObjectId, object: T) -> Result<(), Error> {
    if all.get(&id).is_some_and(|earlier| *earlier != object) {
        return Err(Error::new(format!("{file}: describes {} {id} again, and differently", id.kind))
            .help("give either its manifest or kubectl's output, from one time and one cluster"));
    }
    all.insert(id, object);
    Ok(())
}
