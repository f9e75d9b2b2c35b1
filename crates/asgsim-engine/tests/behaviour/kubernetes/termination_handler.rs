use super::*;

/// Eight pods that can go one every 55 s, and a hook of five minutes.
fn slow(keys: &str) -> Case {
    let case = api(8).set("kubernetes.apps.api.ready_after=55").budget("api", "max_unavailable = 1");
    let case = case.hook("drain", "terminating", "heartbeat_timeout = 300, default_result = 'CONTINUE'");
    case.set(&format!("kubernetes.node_termination_handler={{ {keys} }}"))
}

#[test]
fn a_failed_attempt_starts_again_until_the_hook_expires() {
    let run = slow("mode = 'queue'").desire(0, 1).run();
    assert_eq!(run.drains(), [(120.0, "failed"), (260.0, "failed"), (300.0, "cut-short")]);
    assert_eq!(
        (run.metric("replicas_killed"), run.ended("i-1")),
        (2.0, vec![(300.0, "CONTINUE", "heartbeat-timeout")])
    );
}

#[test]
fn heartbeats_restart_with_each_attempt_so_a_long_interval_sends_none() {
    let killed = |keys: &str| slow(&format!("mode = 'queue', {keys}")).desire(0, 1).run().metric("replicas_killed");
    assert_eq!((killed("heartbeat_interval = 100"), killed("heartbeat_interval = 121")), (0.0, 2.0));
    let run =
        slow("mode = 'queue', heartbeat_interval = 40, heartbeat_until = 90, node_termination_grace_period = 900");
    assert_eq!(run.desire(0, 1).run().times("hook", &[("phase", "heartbeat")]), [40.0, 80.0]);
}

#[test]
fn instances_wait_for_a_worker_which_also_waits_out_the_delay() {
    let case = group(3).app("api", "replicas = 2, instances = ['i-1', 'i-2'], stops_after = 20").hook(
        "drain",
        "terminating",
        "",
    );
    let keys = "mode = 'queue', workers = 1, complete_lifecycle_action_delay_seconds = 5";
    let run = case.set(&format!("kubernetes.node_termination_handler={{ {keys} }}")).desire(0, 1).run();
    assert_eq!(run.times("hook", &[("phase", "ended")]), [25.0, 50.0]);
}

#[test]
fn on_the_node_it_drains_and_leaves_the_hook_to_time_out() {
    let case = slow("mode = 'imds'").set("kubernetes.apps.api.replicas=1").desire(0, 1);
    assert_eq!(case.run().drains(), [(3.0, "succeeded")]);
    assert_eq!(case.run().ended("i-1"), [(300.0, "CONTINUE", "heartbeat-timeout")]);
    assert_eq!(case.set("lifecycle_hooks=[]").run().metric("replicas_killed"), 1.0);
}

fn spot(keys: &str) -> Case {
    let case = api(1).set("instances=[{ id = 'i-1', market = 'spot' }, { id = 'i-2' }]");
    case.set(&format!("kubernetes.node_termination_handler={{ {keys} }}"))
}

#[test]
fn a_shorter_timeout_delays_a_spot_drain_on_the_node() {
    let evicted = |keys| spot(keys).hit(100, "spot-interruption", "i-1").run().replicas("Terminating");
    assert_eq!(evicted("mode = 'imds'"), [100.0]);
    assert_eq!(evicted("mode = 'imds', node_termination_grace_period = 30"), [190.0]);
    assert_eq!(evicted("mode = 'queue', node_termination_grace_period = 30"), [100.0]);
}

#[test]
fn a_rebalance_recommendation_is_heeded_from_the_queue_and_on_the_node_only_on_request() {
    let node = |keys| spot(keys).hit(9, "rebalance-recommendation", "i-1").run().changes("node", "i-1").len();
    let keys = ["", "enable_rebalance_monitoring = true", "enable_rebalance_draining = true", "mode = 'queue'"];
    assert_eq!(keys.map(node), [1, 2, 3, 3]);
}

#[test]
fn from_the_queue_it_hears_of_a_crash_and_has_the_pods_replaced_at_once() {
    let run = spot("mode = 'queue'").set("timing.health_detection=1h").hit(10, "crash-instance", "i-1").run();
    assert_eq!(["outage_time.api", "replicas_evicted", "drains_failed"].map(|it| run.metric(it)), [12.0, 0.0, 0.0]);
}
