use super::*;

/// Four nodes in one zone, each with one replica.
fn managed(keys: &str) -> Case {
    let case =
        group(4).set("group.launch_template=nodes:1").set(&format!("kubernetes.managed_node_group={{ {keys} }}"));
    case.app("api", "replicas = 4, ready_after = 12, stops_after = 10")
}

impl Case {
    fn update_nodes(&self, secs: u32, keys: &str) -> Self {
        self.act(secs, "update-nodegroup-version", &format!("launch_template = 'nodes:2', {keys}"))
    }
}

#[test]
fn eks_drains_a_node_that_the_group_terminates_and_lets_it_go_after_a_quarter_of_an_hour() {
    assert_eq!(managed("").desire(0, 3).run().ended("i-1"), [(10.0, "CONTINUE", "handler")]);
    let blocked = managed("").budget("api", "max_unavailable = 0");
    assert_eq!(blocked.desire(0, 3).run().ends(), [(900.0, "machine")]);
    assert_eq!(blocked.hook("mine", "terminating", "").desire(0, 3).run().ends(), [(3600.0, "machine")]);
    assert_eq!(
        blocked.act(0, "delete-auto-scaling-group", "force_delete = true").run().ends(),
        [(300.0, "machine"); 4]
    );
}

#[test]
fn an_update_launches_ahead_replaces_one_node_at_a_time_and_steps_back() {
    let run = managed("").set("timing.startup=50").update_nodes(0, "").run();
    assert_eq!(run.left_at()[..4], [120.0, 190.0, 260.0, 330.0]);
    assert_eq!(Vec::from_iter(run.desired().into_iter().map(|(_, to)| to)), [4, 6, 5, 4]);
    assert_eq!(run.events("group", &[]).last().unwrap()["max_size"], 100);
    assert_eq!(["rollouts_failed", "rollouts_unfinished", "replicas_killed"].map(|it| run.metric(it)), [0.0; 3]);
    assert_eq!(run.metric("rollout_time"), run.times("rollout", &[("to", "Successful")])[0]);
}

#[test]
fn a_percentage_of_unavailable_nodes_rounds_up_and_sets_the_surge() {
    let run = managed("update_config.max_unavailable_percentage = 51").update_nodes(0, "").run();
    assert_eq!((&run.left_at()[..4], run.desired()[1]), (&[70.0, 70.0, 70.0, 140.0][..], (0.0, 7)));
}

#[test]
fn a_minimal_update_terminates_first_and_waits_for_each_replacement() {
    let run = managed("update_config.update_strategy = 'MINIMAL'").set("timing.startup=100").update_nodes(0, "").run();
    assert_eq!((run.left_at(), run.metric("max_running")), (vec![70.0, 240.0, 410.0, 580.0], 4.0));
}

#[test]
fn pods_that_stay_fail_the_update_where_it_is_unless_it_is_forced() {
    let blocked = managed("").budget("api", "max_unavailable = 0");
    let run = blocked.update_nodes(0, "").run();
    assert_eq!(run.times("rollout", &[("error", "PodEvictionFailure")]), [900.0]);
    assert_eq!((run.left_at(), run.desired().pop(), run.metric("rollouts_failed")), (vec![], Some((0.0, 6)), 1.0));
    let forced = blocked.set("duration=4h").update_nodes(0, "force = true").run();
    assert_eq!((forced.ends()[0], forced.metric("rollouts_failed")), ((960.0, "machine"), 0.0));
}

#[test]
fn new_nodes_must_be_ready_within_a_quarter_of_an_hour() {
    let failures =
        |secs| managed("").set(&format!("timing.startup={secs}")).update_nodes(0, "").run().metric("rollouts_failed");
    assert_eq!((failures(900), failures(901)), (0.0, 1.0));
}

#[test]
fn an_update_that_outlasts_the_run_fails_any_expectation() {
    let run = managed("").update_nodes(0, "").set("duration=100").set("expect.replicas_killed.max=0").run();
    assert_eq!((run.metric("rollouts_unfinished"), run.outcome.passed()), (1.0, false));
}

#[test]
fn one_rollout_rules_out_another() {
    managed("").update_nodes(0, "").update_nodes(1, "").run().assert_refused("is being updated");
    managed("").update_nodes(0, "").act(1, "start-instance-refresh", "").run().assert_refused("being updated");
}

#[test]
fn a_spot_node_at_risk_is_drained_when_its_replacement_is_ready_or_at_the_notice() {
    let spot = "group.mixed_instances_policy.instances_distribution.on_demand_percentage_above_base_capacity=0";
    let case = managed("").set(spot).set("timing.startup=200").hit(0, "rebalance-recommendation", "i-1");
    assert_eq!(case.run().replicas("Terminating"), [200.0]);
    assert_eq!(case.hit(50, "spot-interruption", "i-1").run().replicas("Terminating"), [50.0]);
}

#[test]
fn an_update_steps_no_size_below_its_old_value() {
    assert_eq!(managed("").update_nodes(0, "").desire(30, 4).run().desired().last().unwrap().1, 4);
}
