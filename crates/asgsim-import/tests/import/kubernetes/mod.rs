mod addons;
mod budgets;
mod manifests;
mod node_groups;
mod placement;
mod secrets;

use asgsim_scenario::{App, Kubernetes};

use crate::*;

fn object(kind: &str, name: &str, spec: Value) -> Value {
    let (namespace, name) = name.split_once('/').map_or((None, name), |(namespace, name)| (Some(namespace), name));
    json!({ "apiVersion": "v1", "kind": kind, "metadata": { "name": name, "namespace": namespace }, "spec": spec })
}

/// `value` with `part` at this path.
fn set(mut value: Value, path: &str, part: Value) -> Value {
    *path.split('.').fold(&mut value, |place, key| &mut place[key]) = part;
    value
}

fn labels_of(name: &str) -> Value {
    json!({ "app": name.rsplit('/').next() })
}

/// A controller whose pods have this spec.
fn controller(kind: &str, name: &str, replicas: Option<u32>, pod: Value) -> Value {
    let template = json!({ "metadata": { "labels": labels_of(name) }, "spec": pod });
    let selector = json!({ "matchLabels": labels_of(name) });
    object(kind, name, json!({ "replicas": replicas, "selector": selector, "template": template }))
}

fn deployment(name: &str, replicas: u32) -> Value {
    controller("Deployment", name, Some(replicas), json!({}))
}

fn requesting(cpu: &str) -> Value {
    json!([{ "name": "main", "resources": { "requests": { "cpu": cpu } } }])
}

/// The node named `node-ID` of the instance `i-ID`.
fn node(id: &str) -> Value {
    let node = object("Node", &format!("node-{id}"), json!({ "providerID": format!("aws:///a/i-{id}") }));
    set(node, "status.allocatable", json!({ "cpu": "2", "memory": "8Gi", "pods": "29" }))
}

/// A Ready pod of a controller of this kind, on a node.
fn pod(kind: &str, app: &str, number: u32, node: &str) -> Value {
    let mut pod = object("Pod", &format!("{app}-{number}"), json!({ "nodeName": format!("node-{node}") }));
    let (name, mut labels) = (app.rsplit('/').next().unwrap(), labels_of(app));
    let owner = if kind == "Deployment" {
        labels["pod-template-hash"] = "5d9".into();
        json!({ "kind": "ReplicaSet", "name": format!("{name}-5d9"), "controller": true })
    } else {
        json!({ "kind": kind, "name": name, "controller": true })
    };
    (pod["metadata"]["labels"], pod["metadata"]["ownerReferences"]) = (labels, json!([owner]));
    set(pod, "status", json!({ "phase": "Running", "conditions": [{ "type": "Ready", "status": "True" }] }))
}

fn unready(pod: Value) -> Value {
    set(pod, "status.conditions", json!([{ "type": "Ready", "status": "False" }]))
}

fn budget(name: &str, selector: Value) -> Value {
    object("PodDisruptionBudget", name, json!({ "maxUnavailable": 1, "selector": selector }))
}

fn list(items: &[Value]) -> Value {
    json!({ "apiVersion": "v1", "kind": "List", "items": items })
}

/// The import of these objects beside a group of the instances `i-a` and `i-b`.
#[track_caller]
fn beside_group(objects: &[Value]) -> Outcome {
    imported(&[groups(json!({})), list(objects)])
}

/// The same with the nodes of those, and `node-x` outside the group.
#[track_caller]
fn on_nodes(objects: &[Value]) -> Outcome {
    imported(&[groups(json!({})), list(&["a", "b", "x"].map(node)), list(objects)])
}

fn refusal(text: impl ToString) -> String {
    try_import(&[groups(json!({})).to_string(), text.to_string()], None).unwrap_err().to_string()
}

impl Outcome {
    fn cluster(&self) -> &Kubernetes {
        self.scenario.kubernetes.as_ref().unwrap()
    }

    #[track_caller]
    fn app(&self, name: &str) -> &App {
        self.cluster().apps.iter().find(|app| app.name == name).unwrap_or_else(|| panic!("{}", self.toml))
    }

    fn app_names(&self) -> Vec<&str> {
        self.cluster().apps.iter().map(|app| app.name.as_str()).collect()
    }

    /// The end of the note that has this in it, which lists what the note is about.
    #[track_caller]
    fn noted(&self, part: &str) -> &str {
        let note = self.notes.lines().find(|note| note.contains(part)).unwrap_or_else(|| panic!("{}", self.notes));
        note.rsplit(": ").next().unwrap().trim_end_matches('.')
    }
}
