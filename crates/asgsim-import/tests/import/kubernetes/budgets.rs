use asgsim_scenario::{Name, PodCount, UnhealthyPodEvictionPolicy};

use super::*;

fn covered(outcome: &Outcome) -> Vec<&str> {
    outcome.cluster().pod_disruption_budgets.iter().flat_map(|budget| &budget.apps).map(Name::as_str).collect()
}

#[test]
fn a_selector_covers_the_apps_of_its_namespace_that_it_matches() {
    let tiered = set(deployment("web", 1), "spec.template.metadata.labels.tier", json!("front"));
    let outcome = |budget| beside_group(&[deployment("api", 1), tiered.clone(), deployment("shop/cart", 1), budget]);
    let expression = |key, operator, values: &[&str]| json!({ "matchExpressions": [{ "key": key, "operator": operator, "values": values }] });
    let cases: [(_, &[&str]); 8] = [
        (json!({}), &["api", "web"]),
        (Value::Null, &[]),
        (json!({ "matchLabels": { "app": "cart" } }), &[]),
        (expression("app", "In", &["api", "web", "cart"]), &["api", "web"]),
        (expression("tier", "NotIn", &["front"]), &["api"]),
        (expression("tier", "Exists", &[]), &["web"]),
        (expression("tier", "DoesNotExist", &[]), &["api"]),
        (set(expression("tier", "Exists", &[]), "matchLabels.app", json!("api")), &[]),
    ];
    for (selector, apps) in cases {
        let outcome = outcome(budget("all", selector.clone()));
        assert_eq!(
            (covered(&outcome), outcome.notes.contains("select no pod")),
            (apps.into(), apps.is_empty()),
            "{selector}"
        );
    }
    assert!(covered(&outcome(set(budget("old", json!({})), "apiVersion", json!("policy/v1beta1")))).is_empty());
}

#[test]
fn a_budget_keeps_its_amount_and_policy_and_with_no_amount_allows_nothing() {
    let keys = |spec: Value| {
        let budget = object("PodDisruptionBudget", "api", set(spec, "selector", json!({})));
        let budget = beside_group(&[deployment("api", 2), budget]).cluster().pod_disruption_budgets[0].clone();
        (budget.min_available, budget.max_unavailable, budget.unhealthy_pod_eviction_policy)
    };
    assert_eq!(
        keys(json!({ "minAvailable": "50%", "unhealthyPodEvictionPolicy": "AlwaysAllow" })),
        (Some(PodCount::Percent(50)), None, UnhealthyPodEvictionPolicy::AlwaysAllow)
    );
    assert_eq!(keys(json!({})), (None, Some(PodCount::Pods(0)), UnhealthyPodEvictionPolicy::IfHealthyBudget));
}

#[test]
fn an_app_on_other_nodes_is_listed_only_if_it_shares_a_budget() {
    let pods = [("api", "a"), ("web", "x"), ("shop/cart", "x")].map(|(app, node)| pod("Deployment", app, 1, node));
    let outcome = on_nodes(&[list(&pods), budget("all", json!({})), budget("shop/all", json!({}))]);
    assert_eq!((outcome.app_names(), covered(&outcome)), (vec!["api", "web"], vec!["api", "web"]));
    assert_eq!((outcome.app("web").ready_elsewhere, outcome.app("web").starting_replicas_here()), (1, 0));
}

#[test]
fn a_budget_of_only_some_of_an_apps_pods_gains_no_allowance_from_the_others() {
    let primary = set(pod("StatefulSet", "db", 0, "a"), "metadata.labels.role", json!("primary"));
    let budget = budget("primary", json!({ "matchLabels": { "role": "primary" } }));
    let outcome = on_nodes(&[primary, pod("StatefulSet", "db", 1, "b"), budget]);
    assert_eq!(outcome.noted("only some of an app's pods"), "budget primary");
    // Of a scale of two it needs one, which is the only pod that it selects.
    assert_eq!(outcome.cluster().pod_disruption_budgets[0].min_available, Some(PodCount::Pods(2)));
}

#[test]
fn the_arithmetic_is_checked_against_a_recorded_status() {
    let notes = |kind, [healthy, desired, allowed, expected]: [u32; 4]| {
        let status = json!({
            "currentHealthy": healthy, "desiredHealthy": desired, "disruptionsAllowed": allowed, "expectedPods": expected,
        });
        let pods = [pod(kind, "api", 1, "a"), pod(kind, "api", 2, "x"), unready(pod(kind, "api", 3, "b"))];
        on_nodes(&[list(&pods), set(budget("api", json!({})), "status", status)]).notes
    };
    for (kind, status) in [("Deployment", [2, 2, 0, 3]), ("Deployment", [0; 4]), ("Job", [0, 0, 0, 3])] {
        assert!(!notes(kind, status).contains("status"), "{kind} {status:?}");
    }
    assert_has(
        &notes("Deployment", [3, 2, 1, 3]),
        &["api (disruptionsAllowed 0, recorded 1; currentHealthy 2, recorded 3)"],
    );
}
