use serde_json::json;

use super::*;

#[test]
fn a_refused_eviction_is_retried_every_five_seconds_and_a_readiness_at_that_instant_comes_first() {
    let case = api(3).budget("api", "min_available = 2").drain(1, "i-1");
    assert_eq!(case.run().replicas("Terminating"), [1.0, 16.0, 31.0]);
    assert_eq!(case.set("kubernetes.apps.api.ready_after=10").run().replicas("Terminating"), [1.0, 11.0, 21.0]);
    assert_eq!(case.set("kubernetes.apps.api.ready_after=0").run().replicas("Terminating"), [1.0, 6.0, 11.0]);
    assert_eq!(case.run().hold(), json!({ "kind": "budget", "budget": "api", "lasted": 30, "reason": "starting" }));
}

#[test]
fn both_kinds_of_percentage_round_up() {
    let fewest = |keys| api(7).budget("api", keys).drain(0, "i-1").run().metric("min_ready.api");
    assert_eq!((fewest("min_available = '50%'"), fewest("max_unavailable = '50%'")), (4.0, 3.0));
}

#[test]
fn drains_that_share_a_budget_each_retry_on_their_own_beat() {
    let case = group(4).app("api", "replicas = 3, instances = ['i-1', 'i-2', 'i-3'], ready_after = 12");
    let run = case.budget("api", "max_unavailable = 1").drain(0, "i-1").drain(3, "i-2").run();
    assert_eq!(run.replicas("Terminating"), [0.0, 13.0]);
}

#[test]
fn a_hold_says_why_the_budget_allowed_nothing() {
    let reason = |case: Case| case.act(0, "drain", "instance_id = 'i-1', timeout = '9m'").run().hold();
    let hold = |reason| json!({ "kind": "budget", "budget": "api", "lasted": 540, "reason": reason });
    assert_eq!(reason(api(2).budget("api", "max_unavailable = 0")), hold("needs-all"));
    assert_eq!(reason(api(2).budget("api", "max_unavailable = 1").hit(0, "cordon", "i-2")), hold("no-room"));
    let unready = api(1).set("kubernetes.apps.api.unready_replicas=1").budget("api", "max_unavailable = 1");
    assert_eq!(reason(unready), hold("unhealthy"));
}

#[test]
fn a_pod_that_is_not_ready_goes_if_the_budget_is_healthy_or_always_allows_it() {
    let evicted = |replicas, keys| {
        let case = api(replicas).set("kubernetes.apps.api.unready_replicas=1").hit(0, "cordon", "i-2");
        case.budget("api", keys).drain(0, "i-1").run().metric("replicas_evicted")
    };
    assert_eq!(evicted(3, "min_available = 2"), 1.0);
    assert_eq!(evicted(2, "min_available = 2"), 0.0);
    assert_eq!(evicted(2, "min_available = 2, unhealthy_pod_eviction_policy = 'AlwaysAllow'"), 1.0);
}

#[test]
fn two_budgets_on_a_pod_fail_the_drain_once_the_other_pods_are_gone() {
    let case = api(1).app("web", "instances = ['i-1'], stops_after = 7").budget("api", "max_unavailable = 1");
    let run =
        case.set("kubernetes.pod_disruption_budgets.more={ apps = ['api'], min_available = 0 }").drain(0, "i-1").run();
    assert_eq!((run.drains(), run.metric("replicas_evicted")), (vec![(7.0, "failed")], 1.0));
    assert_eq!(run.hold()["budgets"], json!(["api", "more"]));
}

#[test]
fn a_job_has_no_scale_so_only_a_whole_min_available_lets_its_pods_go() {
    let evicted = |keys| {
        let case = group(2).app("batch", "kind = 'Job', replicas = 2, instances = ['i-1', 'i-2']");
        case.budget("batch", keys).drain(0, "i-1").run().metric("replicas_evicted")
    };
    assert_eq!((evicted("max_unavailable = 2"), evicted("min_available = 1")), (0.0, 1.0));
}

#[test]
fn replicas_outside_the_group_count_toward_the_budget() {
    let case = api(3).budget("api", "min_available = 2").drain(0, "i-1");
    let run = case.set("kubernetes.apps.api.ready_elsewhere=2").run();
    assert_eq!((run.replicas("Terminating"), run.metric("min_ready.api")), (vec![0.0], 2.0));
    assert_eq!(case.set("kubernetes.apps.api.unready_elsewhere=1").run().metric("replicas_evicted"), 0.0);
}

#[test]
fn scaling_up_gives_a_blocked_drain_its_allowance() {
    let run = api(1).budget("api", "min_available = 1").drain(0, "i-1").scale(600, "api", 2).run();
    assert_eq!((run.replicas("Terminating"), run.metric("time_below_budget")), (vec![615.0], 0.0));
}

#[test]
fn a_scale_down_lowers_what_a_budget_needs_before_any_replica_goes() {
    let run = api(3).budget("api", "max_unavailable = 1").scale(10, "api", 1).run();
    let place = |kind: &str| run.events.iter().position(|event| time(event) == 10.0 && event["event"] == kind).unwrap();
    assert!(place("budget") < place("replica"));
}
