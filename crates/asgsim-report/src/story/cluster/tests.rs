//! What the story of a cluster says, as a terminal shows it.

use crate::{Story, Terminal};

const CLUSTER: &str = r#"
    duration = "1h"
    timing = { preset = "instant" }
    group = { min_size = 1, max_size = 3, desired_capacity = 2, launch_template = "nodes:1" }
    [kubernetes]
    allocatable = { cpu = 2 }
    apps = [{ name = "api", replicas = 4, requests = { cpu = 1 }, instances = ["i-1", "i-2"], stops_after = "10s" }]
    pod_disruption_budgets = [{ name = "api", apps = ["api"], min_available = 3 }]
"#;
const ROOMY: &str = "kubernetes.allocatable.cpu=4";
const HOOK: &str = "lifecycle_hooks=[{ name = 'drain', transition = 'terminating', heartbeat_timeout = '5m' }]";
const QUEUE: &str = "kubernetes.node_termination_handler={ mode = 'queue' }";
const EKS: &str = "kubernetes.managed_node_group={}";
const UPDATE: &str = "actions=[{ at = 60, do = 'update-nodegroup-version', launch_template = 'nodes:2' }]";
const NEEDS_ALL: &str = "kubernetes.pod_disruption_budgets.api.min_available=4";
const REQUESTS: &str = "workloads=[{ name = 'web', kind = 'requests', served_by = 'api',
    rate = '20/s', service_time = '1s', slots = 99 }]";

fn action(name: &str, keys: &str) -> String {
    format!("actions=[{{ at = 60, do = '{name}', instance_id = 'i-1', {keys} }}]").replace(",  }", " }")
}

fn termination() -> String {
    action("terminate-instance-in-auto-scaling-group", "should_decrement_desired_capacity = true")
}

fn report(changes: &[&str]) -> String {
    report_of(CLUSTER, changes)
}

/// The report, with each run of spaces and line breaks as one space.
pub(super) fn report_of(scenario: &str, changes: &[&str]) -> String {
    let mut document = asgsim_scenario::Document::parse("test", scenario).unwrap();
    document.set(&changes.iter().map(|change| change.parse().unwrap()).collect::<Vec<_>>()).unwrap();
    let scenario = document.scenario().unwrap();
    let mut story = Story::new(&scenario);
    let outcome = asgsim_engine::run(&scenario, &mut story).unwrap();
    let styled = Terminal::new(120).run(&scenario, &story, &outcome);
    let plain: String = styled.split("\x1b[").enumerate().map(|(n, part)| without_style(part, n > 0)).collect();
    plain.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn without_style(part: &str, is_styled: bool) -> &str {
    part.split_once('m').filter(|_| is_styled).map_or(part, |(_, text)| text)
}

#[track_caller]
fn assert_tells(changes: &[&str], parts: &[&str]) {
    let report = report(changes);
    parts.iter().for_each(|part| assert!(report.contains(part), "{part:?} is not in:\n{report}"));
}

#[test]
fn a_drain_that_never_ends_says_what_holds_it() {
    let held = "0:01:00 kubectl starts to drain i-1 (drain) 1:00:00 i-1: the drain by kubectl remained unfinished after \
                59m: budget api allowed no eviction for 59m: its replacement fits on no node";
    assert_tells(&[&action("drain", "")], &["no expectations set; 1 drain unfinished", held]);
}

#[test]
fn a_drain_that_is_refused_for_good_says_why() {
    let no_flag = action("drain", "delete_emptydir_data = false");
    let flag = "failed at once: a node with a replica of api is drained only with --delete-emptydir-data";
    assert_tells(&[&no_flag, "kubernetes.apps.api.local_storage=true"], &[flag]);
    let second = "kubernetes.pod_disruption_budgets.more={ name = 'more', apps = ['api'], min_available = 1 }";
    assert_tells(&[&action("drain", ""), second], &["more than one budget covers it: api and more"]);
}

#[test]
fn the_termination_handlers_attempts_are_told_as_one() {
    let report = report(&[&termination(), HOOK, QUEUE]);
    let told = "by the termination handler failed after 3 attempts that took 4m 20s: budget api allowed no eviction \
                for 4m 20s: its replacement fits on no node";
    assert_eq!([told, "starts to drain", "handler failed"].map(|part| report.matches(part).count()), [2, 1, 2]);
}

#[test]
fn a_hook_that_the_cluster_serves_has_a_handler() {
    let termination = termination();
    assert_tells(&[&termination, HOOK, QUEUE], &["drain timed out after 5m → ABANDON: the node was not drained yet"]);
    assert_tells(&[&termination, HOOK, QUEUE, "timing.notification=6m"], &["its handler had not started"]);
    let slow = "kubernetes.managed_node_group={ scale_in_drain_timeout = '40m' }";
    assert_tells(&[&termination, slow], &["Terminate-LC-Hook timed out → CONTINUE: the node was not drained yet"]);
    // On the node, the termination handler completes no hook.
    assert_tells(&[&termination, HOOK, "kubernetes.node_termination_handler={}"], &["it has no handler"]);
}

#[test]
fn a_node_that_nobody_drains_has_its_replicas_killed_and_is_lost_after_it_has_gone() {
    let parts = [
        "i-1: 2 replicas are killed as the machine went down: api-1 and api-3 budget api is broken",
        "0:01:50 i-1: the node is lost",
        "budget api is met again",
        "0 replicas evicted and 2 killed; no drain failed; 2m 20s below a budget: api for 2m 20s api fell to 2 of 4",
    ];
    assert_tells(&[&termination(), ROOMY], &parts);
}

#[test]
fn cluster_autoscaler_is_named_as_who_removes_a_node_and_is_no_policy() {
    let parts =
        ["2 → 1, by Cluster Autoscaler", "in zone a: removed by Cluster Autoscaler drain by Cluster Autoscaler"];
    assert_tells(&["kubernetes.cluster_autoscaler={}", "kubernetes.allocatable.cpu=8"], &parts);
}

#[test]
fn a_user_who_terminates_a_node_that_an_update_could_not_drain_is_not_taken_for_the_update() {
    let calls = "actions=[{ at = 60, do = 'update-nodegroup-version', update_config = { max_unavailable = 2 } },
        { at = '20m', do = 'terminate-instance-in-auto-scaling-group', instance_id = 'i-1',
          should_decrement_desired_capacity = false }]";
    assert_tells(&[EKS, NEEDS_ALL, calls], &["i-1 in zone a: named in a call drain by the node group update"]);
}

#[test]
fn an_update_is_told_from_its_start_to_its_end() {
    let parts = ["the node group update starts", "removed by the node group update", "the node group update succeeds"];
    assert_tells(&[EKS, UPDATE], &parts);
    let failure = "0:16:00 i-1: the drain by the node group update failed after 15m: budget api allowed no eviction for \
                   15m: it allows none even with every replica ready the node group update fails at 0% with \
                   PodEvictionFailure: i-1 could not be drained";
    let report = report(&[EKS, UPDATE, NEEDS_ALL]).replace("i-2", "i-1");
    assert!(report.contains(failure) && !report.contains("refresh"), "{report}");
    assert_tells(&[EKS, UPDATE, NEEDS_ALL], &["set; a node group update failed with PodEvictionFailure"]);
    assert_tells(&[EKS, UPDATE, "duration=2m"], &["update did not finish", "still under way as the duration ends"]);
}

#[test]
fn a_job_that_fails_and_an_app_that_is_down_are_told_but_a_daemon_set_is_not() {
    let apps = "kubernetes={ apps = [{ name = 'etl', kind = 'Job', backoff_limit = 0, instances = ['i-1'] },
        { name = 'logs', kind = 'DaemonSet' }] }";
    let report = report(&[apps, &termination()]);
    let parts =
        ["app etl had no replica ready for 59m; 1 replica killed", "app etl has no replica ready", "Job etl fails"];
    assert!(parts.iter().all(|part| report.contains(part)) && !report.contains("logs"), "{report}");
}

#[test]
fn rejections_by_a_stopping_replica_are_put_down_to_its_pre_stop_sleep() {
    let changes = [&action("drain", ""), ROOMY, REQUESTS, "duration=5m", "timing.endpoint_delay=3s"];
    assert_tells(&changes, &["traffic still reaches a replica that has been sent SIGTERM", "api has no preStop sleep"]);
    assert_tells(&[&changes[..], &["kubernetes.apps.api.pre_stop=1s"]].concat(), &["api has a shorter preStop sleep"]);
    assert!(!report(&[&changes[..], &["kubernetes.apps.api.pre_stop=5s"]].concat()).contains("rejected"));
}

#[test]
fn work_that_a_replica_loses_is_not_put_down_to_a_crash_or_to_another_instance() {
    let slow = [&action("drain", ""), ROOMY, REQUESTS, "duration=5m", "workloads.web.service_time=15s"];
    assert_tells(&slow, &["cut off by the end of a replica", "still in flight when a replica stopped"]);
    let report = report(&[&termination(), ROOMY, REQUESTS, "duration=5m"]);
    assert!(report.contains("sent to a replica whose machine had gone"), "{report}");
    assert!(!report.contains("more lose") && !report.contains("outside Auto Scaling"), "{report}");
}

#[test]
fn a_bound_on_the_fewest_ready_names_the_app_that_breaks_it() {
    let changes = [&termination(), "expect.min_ready.min=3"];
    assert_tells(&changes, &["min_ready is the lowest of any app's, and api had too few"]);
}
