//! Hazards to the pods on the group's nodes.

use crate::harness::*;

/// Three nodes, with two replicas of `api` on each and a budget that lets one go at a time.
fn cluster() -> Case {
    let case = group(3).set("kubernetes.apps=[{ name = 'api', replicas = 6, ready_after = 40, stops_after = 10 }]");
    case.set("kubernetes.pod_disruption_budgets=[{ name = 'api', apps = ['api'], max_unavailable = 1 }]")
}

fn drained() -> Case {
    cluster().drained("handler.completes_after = 'drained'")
}

fn on_spot(case: Case) -> Case {
    case.set("group.mixed_instances_policy.instances_distribution.on_demand_percentage_above_base_capacity=0")
        .set("faults=[{ do = 'spot-interruption', every = '300d' }]")
}

#[test]
fn a_cluster_with_any_working_drainer_is_quiet() {
    drained().assert_quiet();
    cluster().set("kubernetes.managed_node_group={}").assert_quiet();
    for mode in ["queue", "imds"] {
        let case = cluster().set(&format!("kubernetes.node_termination_handler.mode={mode}"));
        case.drained("heartbeat_timeout = 300").assert_quiet();
    }
}

#[test]
fn nothing_drains_a_node_unless_a_hook_holds_it_for_a_drainer() {
    cluster().assert_cured("no-node-drainer", &["Nothing drains a node"], "replicas_killed");
    let unheld = cluster().set("kubernetes.node_termination_handler.mode=queue");
    unheld.assert_cured("no-node-drainer", &["No terminating hook"], "replicas_killed");
    cluster().drained("handler.completes_after = 60").assert_cured("no-node-drainer", &[], "replicas_killed");
}

#[test]
fn a_budget_that_allows_nothing_is_found_with_or_without_a_drainer() {
    let none = "kubernetes.pod_disruption_budgets.api.max_unavailable=0";
    drained().set(none).assert_cured("budget-blocks-drain", &["even with every replica ready"], "drains_failed");
    assert_eq!(cluster().set(none).codes(), ["no-node-drainer", "budget-blocks-drain"]);
}

#[test]
fn one_blocked_pod_is_found_among_hundreds_of_nodes() {
    let case = drained().set("group={ min_size = 0, max_size = 400, desired_capacity = 300 }");
    let case = case.set("kubernetes.apps.api.replicas=600").set("kubernetes.apps.lone={ kind = 'Deployment' }");
    let case = case.set("kubernetes.pod_disruption_budgets.lone={ apps = ['lone'], min_available = 1 }");
    case.warning("budget-blocks-drain", &["budget lone", "give lone a replica to spare"]);
}

#[test]
fn a_scale_in_that_leaves_no_room_blocks_the_drain() {
    let full = drained().set("kubernetes.allocatable.pods=2");
    full.assert_quiet();
    full.desire(60, 2).warning("budget-blocks-drain", &["its replacement fits on no node"]);
}

#[test]
fn a_drain_can_outlast_its_hook() {
    let short = drained().set("lifecycle_hooks.drain.heartbeat_timeout=45");
    short.assert_cured("work-outlasts-hook", &["times out after 45s", "budget api"], "replicas_killed");
}

#[test]
fn a_spot_notice_needs_a_drainer_and_a_drain_that_fits_in_it() {
    let fixed = on_spot(drained()).assert_cured("no-node-drainer", &["Spot machine"], "replicas_killed");
    fixed.set("kubernetes.apps.api.ready_after=3m").warning("spot-outlasted-by-drain", &["budget api"]);
}

#[test]
fn cluster_autoscaler_and_zone_rebalancing_work_against_each_other() {
    let zoned = drained().set("group.availability_zones=['a', 'b']");
    zoned.assert_quiet();
    zoned.set("kubernetes.cluster_autoscaler={}").assert_cured(
        "zone-rebalance-cuts-work",
        &["Cluster Autoscaler"],
        "terminated",
    );
}

#[test]
fn an_update_that_fails_is_a_rollout_that_cannot_finish() {
    let case = cluster().set("kubernetes.managed_node_group={}").act(0, "update-nodegroup-version", "");
    case.assert_quiet();
    let blocked = case.set("kubernetes.pod_disruption_budgets.api.max_unavailable=0");
    blocked.assert_cured("rollout-cannot-finish", &["PodEvictionFailure"], "rollouts_failed");
}

#[test]
fn a_replica_needs_a_pre_stop_sleep_and_time_for_its_work() {
    let served = |length| {
        let keys = format!("served_by = 'api', rate = '20/s', slots = 999, service_time = {length}");
        drained().set("timing.endpoint_delay=2").work("requests", &keys)
    };
    served(1).assert_cured("pre-stop-too-short", &["no preStop sleep"], "work_rejected");
    served(50).set("kubernetes.apps.api.pre_stop=5").assert_cured("work-outlasts-replica", &["last 50s"], "work_lost");
    drained().set("kubernetes.apps.api.stops_after=45").assert_cured("replica-outlasts-grace", &[], "replicas_killed");
}
