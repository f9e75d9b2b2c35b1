//! What the story of an ECS cluster says, as a terminal shows it.

use super::tests::report_of;

const CLUSTER: &str = r#"
    duration = "1h"
    timing = { preset = "instant" }
    group = { min_size = 0, max_size = 8, desired_capacity = 2, launch_template = "hosts:1" }
    [[ecs.services]]
    name = "api"
    desired_count = 4
    cpu = 512
    instances = ["i-1", "i-2"]
    ready_after = "1m"
    deregistration_delay = "5m"
"#;
const MANAGED: &str = "ecs.capacity_provider={}";
const SCALING: &str = "ecs.capacity_provider={ managed_scaling = {} }";
const PROTECTING: [&str; 2] = [
    "ecs.capacity_provider={ managed_scaling = {}, managed_termination_protection = 'ENABLED' }",
    "group.new_instances_protected_from_scale_in=true",
];
/// Two tasks fill an instance.
const SMALL: &str = "ecs.registered_resources.cpu=1024";
const TERMINATE: &str = "actions=[{ at = 60, do = 'terminate-instance-in-auto-scaling-group', instance_id = 'i-1',
    should_decrement_desired_capacity = true }]";
const REQUESTS: &str = "workloads=[{ name = 'web', kind = 'requests', served_by = 'api',
    rate = '1/s', service_time = '10m', slots = 999 }]";

fn action(keys: &str) -> String {
    format!("actions=[{{ at = 60, {keys} }}]")
}

fn scaled_to(tasks: u32) -> String {
    action(&format!("do = 'update-service', service = 'api', desired_count = {tasks}"))
}

/// Also requires that it has none of Kubernetes' words, other than in the names of metrics and findings.
#[track_caller]
fn assert_tells(changes: &[&str], parts: &[&str]) -> String {
    let report = report_of(CLUSTER, changes);
    parts.iter().for_each(|part| assert!(report.contains(part), "{part:?} is not in:\n{report}"));
    let told = report.split(" Metrics ").next().unwrap();
    for word in ["pod", "node", "cordon", "evict", "budget", "preStop", "kubectl", "replica", "app ", "grace"] {
        assert!(!told.contains(word), "{word:?} is in:\n{told}");
    }
    report
}

#[test]
fn ecs_completes_the_hook_of_managed_draining() {
    let parts = [
        "which ECS keeps alive for up to 48h managed draining sets i-1 to DRAINING",
        "it waited 5m 30s for a task of api to stop, which begins with a deregistration delay of 5m",
        "hook ecs-managed-draining-termination-hook completed by ECS after 6m 30s → CONTINUE",
        "2 tasks stopped by drains and 0 killed; no drain cut short; no time below a floor",
    ];
    assert_tells(&[MANAGED, TERMINATE], &parts);
}

#[test]
fn a_drain_of_48_hours_names_the_service_and_the_tasks_that_died() {
    let parts = [
        "i-1 had the longest drain that did not succeed. The drain by managed draining got cut short after 48h; until \
         then, service api let no task stop for 48h: its replacement fits on no instance",
        "hit the 48-hour limit → CONTINUE: the instance was not drained yet",
        "killed 2 tasks as the machine went down, while still RUNNING on a DRAINING instance: api-1 and api-3",
        "service api is below its floor",
        "2 tasks of api had no instance to run on as the duration ended",
    ];
    let report = assert_tells(&[MANAGED, SMALL, TERMINATE], &parts);
    assert_eq!(report.matches("heartbeat").count(), 1, "{report}");
}

#[test]
fn a_shorter_limit_on_the_hook_is_not_called_48_hours() {
    let hook = "lifecycle_hooks=[{ name = 'ecs-managed-draining-termination-hook', transition = 'terminating',
        heartbeat_timeout = '1m' }]";
    let parts = ["keeps alive for up to 1h 40m", "hit the global timeout after 1h 40m"];
    assert_tells(&[MANAGED, SMALL, TERMINATE, hook], &parts);
}

#[test]
fn only_a_handler_that_trusts_the_running_count_is_said_to_be_early() {
    let hook = |until| {
        format!("lifecycle_hooks=[{{ name = 'h', transition = 'terminating', handler.completes_after = '{until}' }}]")
    };
    let parts = [
        "cut off by shutdown, after hook h completed early by its handler: no task was RUNNING, but some had not stopped",
        "2 tasks killed as the machine went down, during the deregistration delay and before any SIGTERM",
    ];
    assert_tells(&[&hook("no-running-tasks"), TERMINATE, REQUESTS], &parts);
    assert_tells(&[&hook("drained"), TERMINATE], &["hook h completed by its handler"]);
    let no_delay = "ecs.services.api.deregistration_delay=0";
    assert_tells(&[&hook("no-running-tasks"), TERMINATE, no_delay], &["after SIGTERM and within the stop timeout"]);
}

#[test]
fn tasks_that_nothing_drained_are_noticed_only_later() {
    let parts = [
        "2 tasks are killed as the machine went down, and nothing had drained the instance",
        "0:03:00 i-1: ECS notices that the machine is down",
        "sent to a task whose machine had gone, which ECS notices only after `timing.health_detection`",
    ];
    assert_tells(&[TERMINATE, REQUESTS, "timing.health_detection=2m"], &parts);
    let parts =
        ["killed as the machine went down: api-1", "the machine crashed; a task that dies healthy gets traffic"];
    assert_tells(&[&action("do = 'crash-instance', instance_id = 'i-1'"), REQUESTS], &parts);
}

#[test]
fn a_spot_notice_runs_out_during_the_deregistration_delay() {
    let spot = "instances=[{ id = 'i-1', market = 'spot' }, { id = 'i-2' }]";
    let told = "2 tasks killed as the Spot notice ran out, during the deregistration delay and before any SIGTERM";
    assert_tells(&[MANAGED, spot, &action("do = 'spot-interruption', instance_id = 'i-1'")], &[told]);
}

#[test]
fn lost_work_is_put_down_to_the_services_own_timers() {
    let balancer = "load_balancer={ deregistration_delay = '7s' }";
    let told = "still open on a task of service api when its deregistration delay of 5m ended";
    assert_tells(&[MANAGED, TERMINATE, REQUESTS, balancer], &[told]);
    let plain = "ecs.services=[{ name = 'api', desired_count = 4, stops_after = '1m' }]";
    let parts = [
        "or else at the end of its stop timeout of 30s",
        "2 tasks killed as the stop timeout ran out",
        "and service api has no deregistration delay",
    ];
    assert_tells(&[MANAGED, TERMINATE, REQUESTS, plain, "timing.endpoint_delay=20s"], &parts);
}

#[test]
fn a_drain_that_is_called_off_is_no_failure() {
    let set = |at, status| {
        format!("{{ at = {at}, do = 'update-container-instances-state', instance_ids = ['i-1'], status = '{status}' }}")
    };
    let actions = format!("actions=[{}, {}]", set(60, "DRAINING"), set(360, "ACTIVE"));
    let parts = [
        "0:01:00 i-1 is set to DRAINING (update-container-instances-state)",
        "ended with a return to ACTIVE after 5m; until then, service api",
        "no drain cut short",
        "i-1 had the longest drain. ",
    ];
    assert_tells(&[SMALL, &actions], &parts);
}

#[test]
fn managed_scaling_gives_the_datapoint_behind_each_change() {
    let tells = |more: &[&str], part| assert_tells(&[&[SCALING, SMALL], more].concat(), &[part]);
    tells(&[&scaled_to(14)], "2 → 7, by managed scaling: 10 tasks wait, so 7 instances are needed");
    tells(&[&scaled_to(20)], "16 tasks wait, so 10 instances are needed, but max_size is 8");
    tells(&[&scaled_to(0)], "2 → 1, by managed scaling: no instance runs a task, but one step removes at most half");
    tells(&[&scaled_to(0)], "no service fell below the tasks that it starts with, while it wanted any");
    tells(
        &["ecs.capacity_provider.managed_scaling.target_capacity=50"],
        "2 → 4, by managed scaling: 2 of 2 instances run a task, which at a target capacity of 50% asks for 4",
    );
    tells(
        &["group.desired_capacity=0", "ecs.services.api.instances=[]"],
        "0 → 2, by managed scaling: 4 tasks wait, and from zero ECS always asks for two instances",
    );
}

#[test]
fn a_change_is_told_with_the_datapoint_that_the_alarm_saw_and_not_a_newer_one() {
    let update =
        |at, tasks| format!("{{ at = {at}, do = 'update-service', service = 'api', desired_count = {tasks} }}");
    let actions = format!("actions=[{}, {}]", update(30, 7), update(90, 8));
    assert_tells(&[SCALING, SMALL, &actions, "timing.metric_delay=3m"], &["2 → 4, by managed scaling: 3 tasks wait"]);
}

#[test]
fn the_summary_says_what_keeps_the_cluster_at_its_size() {
    let tells = |more: &[&str], part| assert_tells(&[&[SCALING, SMALL], more].concat(), &[part]);
    tells(&[], "all 2 instances are needed, as each runs a task, and ECS never moves a task to empty one");
    tells(&[&scaled_to(20)], "ended at a desired capacity of 8: 4 tasks wait, but max_size is 8");
    tells(&[&scaled_to(1), "group.min_size=2"], "1 of 2 instances runs a task, but min_size is 2");
    tells(&[&scaled_to(1), "duration=10m"], "but a scale-in takes 15 minutes below the target");
    tells(
        &["ecs.services.api.cpu=2048", "ecs.services.api.instances=[]"],
        "4 tasks fit on no empty instance of the group's smallest type",
    );
    tells(&[&scaled_to(6), "ecs.services.api.launch_type=EC2"], "adds none for a service with a launch_type: api");
    tells(&[&scaled_to(6), "group.suspended_processes=['AlarmNotification']"], "while AlarmNotification is suspended");
}

#[test]
fn ecs_protection_is_told_only_where_it_is_in_the_way() {
    let tells = |more: &[&str], part| assert_tells(&[&PROTECTING[..], more].concat(), &[part]);
    let remark = "; ECS protects the instances that run tasks";
    tells(&[&action("do = 'set-desired-capacity', desired_capacity = 1")], remark);
    tells(&["duration=2h", &action("do = 'start-instance-refresh'")], remark);
    let jobs = "workloads=[{ name = 'ci', kind = 'jobs', rate = '10/h', service_time = '1m' }]";
    let report = tells(&["ecs.services=[]", jobs], "managed scaling ended");
    assert!(!report.contains("longer protected") && !report.contains("protected from"), "{report}");
    let by_hand = action("do = 'set-instance-protection', instance_ids = ['i-1'], protected_from_scale_in = false");
    tells(&[&by_hand], "i-1 is no longer protected (set-instance-protection)");
}
