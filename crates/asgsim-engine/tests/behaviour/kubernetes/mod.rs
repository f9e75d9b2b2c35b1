//! Pods on the group's instances, and what drains them.

mod autoscaler;
mod budgets;
mod controllers;
mod drains;
mod lost_nodes;
mod node_group;
mod placement;
mod termination_handler;
mod work;

use crate::harness::*;

impl Case {
    /// Adds an app, which is a Deployment unless these keys say otherwise.
    fn app(&self, name: &str, keys: &str) -> Self {
        let kind = if keys.contains("kind") { "" } else { "kind = 'Deployment'," };
        self.set(&format!("kubernetes.apps.{name}={{ {kind} {keys} }}"))
    }

    /// Adds a budget, named for its app.
    fn budget(&self, app: &str, keys: &str) -> Self {
        self.set(&format!("kubernetes.pod_disruption_budgets.{app}={{ apps = ['{app}'], {keys} }}"))
    }

    fn drain(&self, secs: u32, id: &str) -> Self {
        self.hit(secs, "drain", id)
    }

    fn scale(&self, secs: u32, app: &str, replicas: u32) -> Self {
        self.act(secs, "scale", &format!("app = '{app}', replicas = {replicas}"))
    }
}

/// Two nodes, with these replicas of `api` on the first. Each takes 12 s to be Ready and 3 s to stop.
fn api(replicas: u32) -> Case {
    group(2).app("api", &format!("replicas = {replicas}, instances = ['i-1'], ready_after = 12, stops_after = 3"))
}
