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
    let fixed = on_spot(drained()).assert_cured("no-node-drainer", &["Spot instance"], "replicas_killed");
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

/// One replica on each node, which takes longer to be Ready than a drain may last. A single drain never waits for it.
fn slow_to_start(case: Case) -> Case {
    case.set("kubernetes.apps.api={ replicas = 3, ready_after = '20m', stops_after = 10 }")
}

#[test]
fn nodes_that_go_one_after_another_meet_the_replacements_of_the_last() {
    let managed = slow_to_start(cluster()).set("kubernetes.managed_node_group={}");
    managed.warning("rollout-cannot-finish", &["PodEvictionFailure", "a node group update"]);
    let held = slow_to_start(drained()).set("lifecycle_hooks.0.heartbeat_timeout=5m");
    held.assert_quiet();
    held.set("group.max_instance_lifetime=1d").warning("work-outlasts-hook", &["the maximum lifetime"]);
}

#[test]
fn an_app_that_the_scenario_leaves_down_is_found() {
    let bare = drained().set("kubernetes.apps.once={ kind = 'Pod', instances = ['i-1'] }").set("duration=1h");
    bare.act(60, "drain", "instance_id = 'i-1'").warning("app-stays-down", &["once", "bare pod"]);
}

#[test]
fn a_shortened_grace_period_is_found_where_no_run_would_show_a_kill() {
    let handled =
        cluster().set("kubernetes.node_termination_handler={ mode = 'queue', pod_termination_grace_period = 20 }");
    let handled = handled.drained("heartbeat_timeout = 300");
    handled.assert_quiet();
    handled.set("kubernetes.apps.api={ replicas = 6 }").warning("grace-period-shortened", &["20s", "30s"]);
}

#[test]
fn a_termination_handler_that_only_cordons_is_no_drainer() {
    let case = cluster().set("kubernetes.node_termination_handler={ mode = 'queue', cordon_only = true }");
    case.drained("heartbeat_timeout = 300").assert_cured("no-node-drainer", &["cordon_only"], "replicas_killed");
}

#[test]
fn a_change_that_only_has_the_action_refused_is_no_fix() {
    let zoned = drained().set("group.availability_zones=['a', 'b', 'c']").set("lifecycle_hooks.0.heartbeat_timeout=5m");
    let tied =
        zoned.set("kubernetes.apps.api={ kind = 'StatefulSet', replicas = 3, zonal_volume = true }").set("duration=1h");
    let keys = "instance_id = 'i-2', should_decrement_desired_capacity = false";
    let case = tied.desire(60, 2).act(600, "terminate-instance-in-auto-scaling-group", keys);
    let report = case.check();
    assert!(!report.findings.is_empty());
    for finding in report.findings.iter().filter(|it| it.fix.is_some()) {
        assert!(case.fixed(finding).metric("refused") <= case.metric("refused"), "{finding:#?}");
    }
}

#[test]
fn weights_are_refused_where_the_nodes_could_not_be_counted() {
    let types = "group.mixed_instances_policy.launch_template.overrides=[{ instance_type = 'm5.large', weighted_capacity = 2 }]";
    let weighted = cluster().set(types);
    assert!(weighted.is_valid());
    assert!(!weighted.set("kubernetes.managed_node_group={}").is_valid());
    assert!(!weighted.set("kubernetes.apps.api.instances=['i-3']").is_valid());
}

#[test]
fn work_that_dies_with_a_daemon_set_is_found() {
    let case = drained().set("kubernetes.apps.edge={ kind = 'DaemonSet' }");
    case.assert_quiet();
    case.work("requests", "served_by = 'edge', service_time = 10, rate = '1/s', slots = 20")
        .warning("work-outlasts-hook", &["requests"]);
}
