//! Guesses at the changes to Kubernetes' drainers, budgets and apps that would let a node go without harm.

use asgsim_scenario::*;

use crate::cluster_remedies::*;
use crate::hazard::Hazard;
use crate::remedies::{advice, nearly_longest, round_up};
use crate::variant::written;

const HANDLER: &str = "kubernetes.node_termination_handler";

/// The fixes to try. `needs` are ever longer times for the work that is lost to end in.
pub fn guesses(given: &Scenario, hazard: &Hazard, needs: impl Iterator<Item = Span>) -> Vec<Fix> {
    let Some(kubernetes) = &given.kubernetes else { return Vec::new() };
    match hazard {
        Hazard::BudgetBlocks(budget) => against_budget(given, kubernetes, budget),
        Hazard::NoNodeDrainer => with_drainer(given, kubernetes),
        Hazard::DrainOutlastsHook(hook) => with_longer_hook(given, kubernetes, hook),
        Hazard::NoSpotDrainer | Hazard::DrainOutlastsSpot => at_the_notice(given, kubernetes),
        Hazard::OutlastsGrace(app) => {
            let (app, key) = find_app(kubernetes, app);
            vec![with_grace(
                advice("lengthen the grace period"),
                app,
                &key,
                longest(&app.pre_stop) + longest(&app.stops_after),
            )]
        }
        Hazard::StopsListeningEarly(app) => {
            let ((app, key), sleep) =
                (find_app(kubernetes, app), round_up(nearly_longest(&given.timing.endpoint_delay)));
            let fix = advice("have it sleep in a preStop hook").set_time(format!("{key}.pre_stop"), sleep);
            vec![fix.clone(), with_grace(fix, app, &key, app.termination_grace_period_seconds + sleep)]
        }
        Hazard::OutlastsReplica(app) => {
            let (app, key) = find_app(kubernetes, app);
            let waiting = |need: Span| {
                let fix = advice("have the replica finish its work after SIGTERM");
                let fix =
                    if app.stops_after.is_some() { fix.set_time(format!("{key}.stops_after"), need) } else { fix };
                with_grace(fix, app, &key, longest(&app.pre_stop) + need)
            };
            needs.map(waiting).collect()
        }
        _ => Vec::new(),
    }
}

fn find_app<'a>(Kubernetes { apps, .. }: &'a Kubernetes, name: &Name) -> (&'a App, String) {
    let index = apps.iter().position(|app| app.name == *name).expect("a probe adds no app");
    (&apps[index], entry_key("kubernetes.apps", name.as_str(), index))
}

fn with_grace(fix: Fix, app: &App, key: &str, need: Span) -> Fix {
    let is_short = app.termination_grace_period_seconds < need;
    if is_short { fix.set(format!("{key}.termination_grace_period_seconds"), round_up(need).as_secs()) } else { fix }
}

/// A sole replica gets a spare before its budget is loosened, since a budget that lets the only one go is no protection.
fn against_budget(given: &Scenario, kubernetes: &Kubernetes, name: &Name) -> Vec<Fix> {
    let budgets = &kubernetes.pod_disruption_budgets;
    let index = budgets.iter().position(|budget| budget.name == *name).expect("a probe adds no budget");
    let (budget, key) = (&budgets[index], entry_key("kubernetes.pod_disruption_budgets", name.as_str(), index));
    let (app, app_key) = find_app(kubernetes, &budget.apps[0]);
    let spare = advice(format!("give {} a replica to spare", app.name))
        .set(format!("{app_key}.replicas"), app.starting_replicas() + 1);
    let apps = written(&budget.apps);
    // The whole table is set, to be rid of any `min_available`, so its other key must be carried over.
    let policy = match budget.unhealthy_pod_eviction_policy {
        UnhealthyPodEvictionPolicy::AlwaysAllow => r#",unhealthy_pod_eviction_policy="AlwaysAllow""#,
        _ => "",
    };
    let looser =
        advice("let one replica be unavailable").set(&key, format!("{{apps={apps},max_unavailable=1{policy}}}"));
    let unready = advice("let replicas that are not Ready be evicted")
        .set(format!("{key}.unhealthy_pod_eviction_policy"), UnhealthyPodEvictionPolicy::AlwaysAllow);
    let roomier = one_more_instance(given, "a node");
    let is_sole = app.starting_replicas() == 1;
    let fixes = if is_sole { [unready, spare, looser, roomier] } else { [unready, looser, spare, roomier] };
    fixes.into()
}

fn with_drainer(given: &Scenario, kubernetes: &Kubernetes) -> Vec<Fix> {
    let step = "add a hook that holds the instance while the termination handler drains it";
    let for_handler = kubernetes.node_termination_handler.iter().flat_map(|_| new_hooks(given, step, ""));
    let only_cordons = kubernetes.node_termination_handler.as_ref().is_some_and(|it| it.cordon_only);
    let evicting =
        only_cordons.then(|| advice("have the termination handler drain").set(format!("{HANDLER}.cordon_only"), false));
    evicting.into_iter().chain(for_handler).chain(draining_hooks(given)).collect()
}

fn with_longer_hook(given: &Scenario, kubernetes: &Kubernetes, name: &Name) -> Vec<Fix> {
    let Some(index) = given.lifecycle_hooks.iter().position(|hook| hook.name == *name) else { return Vec::new() };
    let hook = &given.lifecycle_hooks[index];
    // EKS's own hook cannot be changed, but another can hold the instance for longer.
    if kubernetes.eks_completes(hook) {
        return with_drainer(given, kubernetes);
    }
    longer_timeouts(hook, index).collect()
}

fn at_the_notice(given: &Scenario, kubernetes: &Kubernetes) -> Vec<Fix> {
    let by_handler = match &kubernetes.node_termination_handler {
        Some(handler) => {
            let fix = advice("have the termination handler drain at the notice");
            let fix = if handler.cordon_only { fix.set(format!("{HANDLER}.cordon_only"), false) } else { fix };
            let is_off = handler.mode == TerminationHandlerMode::Imds && !handler.enable_spot_interruption_draining;
            let fix = if is_off { fix.set(format!("{HANDLER}.enable_spot_interruption_draining"), true) } else { fix };
            fix.set(format!("{HANDLER}.node_termination_grace_period"), 120)
        }
        None => advice("install aws-node-termination-handler").set(HANDLER, r#"{mode="imds"}"#),
    };
    handlers_at_the_notice(given).chain([by_handler]).collect()
}
