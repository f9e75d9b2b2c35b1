//! The `[kubernetes]` table, and the commented examples for a group that has pods.

use asgsim_scenario::{App, AppKind, Command, Kubernetes, Requests};
use serde::Serialize;

use super::{Writer, changed, table};
use crate::plan::Plan;

/// The app that the example of work runs on: the first Deployment on the group, and not a system one if there is a
/// choice.
pub(super) fn example_app(kubernetes: &Kubernetes) -> Option<&App> {
    let here = kubernetes.apps.iter().filter(|app| app.starting_replicas_here() > app.unready_replicas);
    let is_system = |app: &App| app.namespace.as_ref().is_some_and(|namespace| *namespace == "kube-system");
    here.min_by_key(|app| (is_system(app), app.kind))
}

impl Writer {
    pub(super) fn kubernetes(&mut self, kubernetes: &Kubernetes) {
        self.0.push_str("\n[kubernetes]\n");
        let allocatable = table(&kubernetes.allocatable);
        if !allocatable.is_empty() {
            self.key("allocatable", &allocatable.into());
        }
        self.settings("managed_node_group", kubernetes.managed_node_group.as_ref());
        self.settings("node_termination_handler", kubernetes.node_termination_handler.as_ref());
        self.settings("cluster_autoscaler", kubernetes.cluster_autoscaler.as_ref());
        kubernetes.apps.iter().for_each(|app| self.app(app));
        for budget in &kubernetes.pod_disruption_budgets {
            self.entry("kubernetes.pod_disruption_budgets", &table(budget), |key, value| {
                key == "unhealthy_pod_eviction_policy" && value.as_str() == Some("IfHealthyBudget")
            });
        }
    }

    fn settings<T: Serialize + Default>(&mut self, name: &str, settings: Option<&T>) {
        let Some(settings) = settings else { return };
        self.0.extend(["\n[kubernetes.", name, "]\n"]);
        changed(settings, &T::default()).iter().for_each(|(key, value)| self.key(key, value));
    }

    fn app(&mut self, app: &App) {
        let (mut keys, defaults) = (table(app), table(&App::new(app.name.clone(), app.kind)));
        keys["requests"] = changed(&app.requests, &Requests::default()).into();
        self.entry("kubernetes.apps", &keys, |key, value| match key {
            "name" | "kind" => false,
            "requests" => app.requests == Requests::default(),
            _ => defaults.get(key) == Some(value),
        });
    }

    pub(super) fn app_expectations(&mut self, kubernetes: &Kubernetes, app: &App, plan: &Plan) {
        self.cluster_expectations((app.kind != AppKind::Job).then_some(&app.name));
        if !kubernetes.pod_disruption_budgets.is_empty() {
            self.example(r#"time_below_budget = { max = "0s" }"#);
        }
        if plan.steps.iter().any(|step| matches!(step.action.command, Command::UpdateNodegroupVersion { .. })) {
            self.example("rollouts_failed = { max = 0 }\nrollouts_unfinished = { max = 0 }");
        }
    }
}
