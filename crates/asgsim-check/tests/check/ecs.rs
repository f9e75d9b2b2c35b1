//! Hazards to the ECS tasks on the group's instances.

use crate::harness::*;

const API: &str = "ecs.services.api";
const PROVIDER: &str = "ecs.capacity_provider";

/// Three instances, with two tasks of `api` on each. A task takes 60 s to be healthy, and 300 + 30 s to stop.
fn cluster() -> Case {
    let keys = "desired_count = 6, cpu = 512, ready_after = 60, deregistration_delay = 300";
    group(3).set(&format!("{API}={{ {keys} }}"))
}

fn managed() -> Case {
    cluster().set(&format!("{PROVIDER}={{}}"))
}

fn scaled(case: Case) -> Case {
    case.set(&format!("{PROVIDER}.managed_scaling={{}}"))
}

fn protected() -> Case {
    scaled(managed()).set(&format!("{PROVIDER}.managed_termination_protection=ENABLED"))
}

/// No instance has room for another task.
fn full(case: Case) -> Case {
    case.set("ecs.registered_resources.cpu=1024")
}

fn blocked(case: Case) -> Case {
    case.set(&format!("{API}.deployment_configuration.maximum_percent=100"))
}

fn on_spot(case: Case) -> Case {
    case.set("group.mixed_instances_policy.instances_distribution.on_demand_percentage_above_base_capacity=0")
        .set("faults=[{ do = 'spot-interruption', every = '300d' }]")
}

fn drain_at(case: &Case, secs: u32) -> Case {
    case.act(secs, "update-container-instances-state", "instance_ids = ['i-1'], status = 'DRAINING'")
}

fn shrink_at(case: &Case, secs: u32) -> Case {
    let keys = "instance_id = 'i-1', should_decrement_desired_capacity = true";
    case.act(secs, "terminate-instance-in-auto-scaling-group", keys)
}

fn typical(case: Case) -> Case {
    case.set("timing.preset=typical").set("timing.startup=90")
}

#[test]
fn an_ordinary_cluster_is_quiet() {
    let by_hand = cluster().drained("heartbeat_timeout = '15m', handler.completes_after = 'drained'");
    for case in [managed(), by_hand, full(managed()), full(scaled(managed())), full(protected())] {
        case.assert_quiet();
        let case = typical(case).set("group.availability_zones=['a','b','c']");
        let case = case.set("ecs.services.logs={ scheduling_strategy = 'DAEMON' }");
        case.work("requests", "served_by = 'api', service_time = 2, rate = '5/s', slots = 3").assert_quiet();
    }
}

#[test]
fn nothing_drains_without_managed_draining_or_a_handler() {
    cluster().assert_cured("no-node-drainer", &["Task api-", "no capacity provider"], "replicas_killed");
    let off = managed().set(&format!("{PROVIDER}.managed_draining=DISABLED"));
    off.assert_cured("no-node-drainer", &["DISABLED", "an instance's replacement"], "replicas_killed");
    cluster().drained("handler.completes_after = 60").assert_cured("no-node-drainer", &[], "replicas_killed");
}

#[test]
fn a_cluster_that_starts_empty_is_probed_once_it_has_tasks() {
    let empty = full(scaled(managed())).set("group.desired_capacity=0");
    let idle =
        empty.set(&format!("{API}.desired_count=0")).act(600, "update-service", "service = 'api', desired_count = 4");
    for case in [empty, idle] {
        case.assert_quiet();
        case.set(&format!("{PROVIDER}.managed_draining=DISABLED")).assert_cured(
            "no-node-drainer",
            &[],
            "replicas_killed",
        );
    }
}

#[test]
fn a_service_that_cannot_drain_is_told_of_once_and_without_its_consequences() {
    let policy = "scaling_policies.up={ adjustment_type = 'ChangeInCapacity', scaling_adjustment = 1, \
                  alarm = { metric = 'CPUUtilization', comparison_operator = 'GreaterThanThreshold', threshold = 99 } }";
    let busy = blocked(managed()).work("requests", "served_by = 'api', service_time = 0.1, rate = '20/s', slots = 9");
    let cases = [
        blocked(managed())
            .desire(60, 2)
            .set("group.min_size=1")
            .set(policy)
            .work("load", "service_time = 1, rate = '1/m'"),
        blocked(managed()).act(60, "start-instance-refresh", ""),
        drain_at(&blocked(managed()), 60),
        blocked(cluster()).drained("handler.completes_after = 'drained'"),
        on_spot(blocked(managed())),
        busy,
    ];
    for case in cases {
        assert_eq!(case.codes(), ["service-cannot-drain"], "{}", case.text());
    }
    blocked(managed()).assert_cured("service-cannot-drain", &["can never drain", "=117"], "replicas_killed");
    assert_eq!(blocked(cluster()).codes(), ["no-node-drainer", "service-cannot-drain"]);
}

#[test]
fn a_service_that_cannot_drain_at_a_later_count_is_found_too() {
    let case = managed().set(&format!("{API}.deployment_configuration.maximum_percent=150"));
    let case = case.act(60, "update-service", "service = 'api', desired_count = 1");
    case.fixed(&case.warning("service-cannot-drain", &["desired count of 1"])).assert_quiet();
}

#[test]
fn a_blocked_service_in_a_full_cluster_is_told_to_stop_a_task_first() {
    let case = drain_at(&full(blocked(managed())).set(&format!("{API}.desired_count=5")), 60);
    let case = case.set(&format!("{API}.instances=['i-1','i-2','i-3']"));
    let fixed = case.fixed(&case.warning("service-cannot-drain", &["minimum_healthy_percent=80"]));
    fixed.assert_quiet();
}

#[test]
fn a_scale_in_that_leaves_no_room_holds_the_instance_for_two_days() {
    let words = ["times out after 48h", "fits on no instance", "no managed scaling"];
    full(managed()).desire(60, 2).assert_cured("no-room-for-replacement", &words, "replicas_killed");
    let by_hand = full(cluster()).drained("heartbeat_timeout = '10m', handler.completes_after = 'drained'");
    assert_eq!(by_hand.desire(60, 2).codes(), ["no-room-for-replacement"]);
}

#[test]
fn a_drain_by_hand_that_finds_no_room_is_found_however_late_it_comes() {
    for at in [60, 7190] {
        let case = drain_at(&full(managed()), at);
        case.fixed(&case.warning("no-room-for-replacement", &["cannot finish"])).assert_quiet();
        shrink_at(&full(managed()), at).assert_cured("no-room-for-replacement", &[], "replicas_killed");
    }
}

#[test]
fn room_that_managed_scaling_brings_is_waited_for_even_past_the_duration() {
    for at in [60, 7190] {
        shrink_at(&typical(full(scaled(managed()))), at).assert_quiet();
        drain_at(&typical(full(scaled(managed()))), at).assert_quiet();
    }
}

#[test]
fn managed_scaling_brings_no_room_at_its_limit_or_for_a_launch_type() {
    let case = drain_at(&full(scaled(managed())), 60);
    let capped = case.set("group.max_size=3");
    capped.fixed(&capped.warning("no-room-for-replacement", &["at its `max_size`", "max_size=4"])).assert_quiet();
    let typed = case.set(&format!("{API}.launch_type=EC2"));
    typed
        .fixed(&typed.warning("no-room-for-replacement", &["has a `launch_type`", "capacity provider"]))
        .assert_quiet();
}

#[test]
fn a_task_may_be_too_large_for_a_new_instance_or_need_one_of_its_own() {
    let types = "[{ instance_type = 'small', registered_resources.cpu = 256 }, \
                 { instance_type = 'large', registered_resources.cpu = 1024 }]";
    let large = |id: u32| format!("{{ id = 'i-{id}', zone = 'a', instance_type = 'large' }}");
    let case = scaled(managed()).set(&format!("group.mixed_instances_policy.launch_template.overrides={types}"));
    let case = case.set(&format!("instances=[{},{},{}]", large(1), large(2), large(3)));
    case.warning("no-room-for-replacement", &["too large"]);

    let apart = managed().set(&format!("{API}.desired_count=3"));
    let apart = apart.set(&format!("{API}.placement_constraints=[{{ type = 'distinctInstance' }}]"));
    apart.assert_quiet();
    apart.desire(60, 2).assert_cured("no-room-for-replacement", &["distinctInstance"], "replicas_killed");
}

#[test]
fn a_schedule_that_could_shrink_a_full_cluster_is_probed_before_it_is_due() {
    let case = full(managed()).set("scheduled_actions.night={ recurrence = '0 22 * * *', desired_capacity = 2 }");
    let finding = case.warning("no-room-for-replacement", &["a scale-in", "min_size=3"]);
    assert!(case.replay(&finding).metric("replicas_killed") > 0.0);
}

#[test]
fn a_spot_notice_needs_a_drainer_and_a_short_deregistration_delay() {
    let words = ["deregistration delay of 5m", "SIGTERM", "shorten"];
    let short = on_spot(managed()).assert_cured("deregistration-outlasts-spot", &words, "replicas_killed");
    let by_hand =
        short.set(&format!("{PROVIDER}.managed_draining=DISABLED")).drained("handler.completes_after = 'drained'");
    by_hand.assert_cured("no-node-drainer", &["Nothing drains the instance", "agent"], "replicas_killed");
    let slow = short.set(&format!("{API}.deregistration_delay=100"));
    slow.assert_cured("spot-outlasted-by-drain", &["had not finished"], "replicas_killed");
}

#[test]
fn a_delay_that_the_work_needs_is_not_shortened_for_spot() {
    let case = on_spot(managed()).work("requests", "served_by = 'api', service_time = 200, rate = '1/s', slots = 99");
    case.warning("deregistration-outlasts-spot", &["On-Demand", "--set"]);
}

#[test]
fn a_hand_written_drain_can_be_cut_short() {
    let short = cluster().drained("heartbeat_timeout = 300, handler.completes_after = 'drained'");
    short.assert_cured("work-outlasts-hook", &["times out after 5m", "deregistration delay"], "replicas_killed");
    let trusting = cluster().drained("handler.completes_after = 'no-running-tasks'");
    trusting.assert_cured("handler-trusts-running-count", &["RUNNING", "=drained"], "replicas_killed");
    let both = trusting.set("lifecycle_hooks.drain.heartbeat_timeout=120");
    both.assert_cured("handler-trusts-running-count", &["lengthen"], "replicas_killed");
}

#[test]
fn another_hook_s_abandon_ends_the_managed_wait() {
    let case = managed().hook("logs", "terminating", "handler = { completes_after = 20, result = 'ABANDON' }");
    case.assert_cured("work-outlasts-hook", &["ABANDON ends", "end with CONTINUE"], "replicas_killed");
}

#[test]
fn managed_protection_stalls_a_refresh_unless_that_replaces_protected_instances() {
    for (handling, words) in [("Wait", "fails at"), ("Ignore", "has skipped")] {
        let keys = format!("preferences.scale_in_protected_instances = '{handling}'");
        let case = full(protected()).act(60, "start-instance-refresh", &keys);
        assert_eq!(case.codes(), ["protection-stalls-refresh"]);
        case.fixed(&case.warning("protection-stalls-refresh", &[words, "instances=Refresh"])).assert_quiet();
    }
    let matching = "preferences = { skip_matching = true, scale_in_protected_instances = 'Ignore' }";
    protected().set("group.launch_template='web:1'").act(60, "start-instance-refresh", matching).assert_quiet();
}

#[test]
fn managed_protection_stalls_the_maximum_lifetime() {
    let case = protected().set("group.max_instance_lifetime=7d");
    assert_eq!(case.codes(), ["protection-stalls-refresh"]);
    case.warning("protection-stalls-refresh", &["maximum lifetime of 7d", "regular instance refresh"]);
    full(scaled(managed())).set("group.max_instance_lifetime=7d").assert_quiet();
}

#[test]
fn protection_that_ecs_manages_is_not_called_a_hazard() {
    let case = protected().set("group.new_instances_protected_from_scale_in=true");
    case.assert_quiet();
    case.set("ecs.services=[]").assert_quiet();
    case.desire(60, 1).assert_quiet();
    let unmanaged = managed().set("group.new_instances_protected_from_scale_in=true");
    assert_eq!(unmanaged.codes(), ["all-instances-protected"]);
}

#[test]
fn work_on_a_task_needs_its_deregistration_delay_and_its_stop_timeout() {
    let long = managed().work("requests", "served_by = 'api', service_time = 400, rate = '1/s', slots = 200");
    long.assert_cured("work-outlasts-deregistration", &["a task of api", "api.deregistration_delay"], "work_lost");
    let jobs = managed().work("jobs", "served_by = 'api', service_time = '20m', rate = '12/h'");
    jobs.assert_cured("work-outlasts-replica", &["a task of api stops", "stop_timeout"], "work_lost");
    let slow = managed().set(&format!("{API}.stops_after=45"));
    slow.assert_cured("replica-outlasts-grace", &["Task api-", "stop_timeout=45s"], "replicas_killed");
    let unrouted = typical(managed()).set(&format!("{API}.deregistration_delay=0"));
    let unrouted = unrouted.work("requests", "served_by = 'api', service_time = 0.01, rate = '50/s', slots = 9");
    unrouted.fixed(&unrouted.warning("pre-stop-too-short", &["a task of api"])).assert_quiet();
}

#[test]
fn a_drain_waits_for_jobs_as_for_standalone_tasks() {
    let with_jobs = |case: Case| case.work("jobs", "service_time = '40m', rate = '2/h'");
    with_jobs(managed()).assert_quiet();
    with_jobs(protected()).assert_quiet();
    with_jobs(protected()).set("ecs.services=[]").set("group.desired_capacity=0").assert_quiet();
    with_jobs(cluster()).assert_cured("no-terminating-hook", &["managed draining"], "work_lost");
    let short = with_jobs(cluster()).drained("heartbeat_timeout = '10m', handler.completes_after = 'drained'");
    short.assert_cured("work-outlasts-hook", &["lifecycle_hooks.drain.heartbeat_timeout"], "work_lost");
}

#[test]
fn a_service_that_never_gets_an_instance_stays_down() {
    let case = scaled(managed()).set("group.desired_capacity=0").set(&format!("{API}.launch_type=EC2"));
    case.warning("app-stays-down", &["Service api has no task healthy from 0s"]);
}

#[test]
fn a_schedule_may_move_the_bounds_of_managed_scaling_but_not_its_desired_capacity() {
    let with =
        |keys: &str| scaled(managed()).set(&format!("scheduled_actions.day={{ recurrence = '5 * * * *', {keys} }}"));
    with("min_size = 4, desired_capacity = 4").assert_quiet();
    with("desired_capacity = 4").warning("managed-scaling-overridden", &["scheduled action day"]);
}

#[test]
fn one_task_that_stops_too_slowly_is_found_among_hundreds_of_instances() {
    let case = managed().set("group={ min_size = 0, max_size = 400, desired_capacity = 300 }");
    let case =
        case.set(&format!("{API}.desired_count=600")).set("ecs.services.lone={ desired_count = 1, stops_after = 90 }");
    case.warning("replica-outlasts-grace", &["Task lone-"]);
}

#[test]
fn a_daemon_that_serves_clients_must_be_drained_too() {
    let edge = group(3).set("ecs.services.edge={ scheduling_strategy = 'DAEMON', deregistration_delay = 60 }");
    let serving = |length: u32| {
        edge.work("requests", &format!("served_by = 'edge', service_time = {length}, rate = '1/s', slots = 200"))
    };
    serving(10).warning("no-node-drainer", &["Task edge-"]);
    serving(10).set(&format!("{PROVIDER}={{}}")).assert_quiet();
    serving(100).set(&format!("{PROVIDER}={{}}")).warning("work-outlasts-deregistration", &["edge"]);
}

#[test]
fn room_is_probed_again_once_a_service_has_grown_or_the_types_have_changed() {
    let roomy = managed().set("ecs.registered_resources.cpu=2048");
    let grown = |at, count: u32| roomy.act(at, "update-service", &format!("service = 'api', desired_count = {count}"));
    grown(300, 12).assert_quiet();
    grown(300, 13).warning("no-room-for-replacement", &["as of 5m"]);
    grown(30, 13).warning("no-room-for-replacement", &[]);
    grown(300, 13).desire(300, 4).assert_quiet();

    let types = |cpu: u32| {
        format!(
            "mixed_instances_policy.launch_template.overrides = [{{ instance_type = 't{cpu}', registered_resources.cpu = {cpu} }}]"
        )
    };
    let typed = managed().set(&format!("group.{}", types(1024)));
    typed.act(300, "update-auto-scaling-group", &types(256)).warning("no-room-for-replacement", &["too large"]);
}

#[test]
fn a_deletion_leaves_the_tasks_nowhere_to_go() {
    managed()
        .act(300, "delete-auto-scaling-group", "force_delete = true")
        .warning("no-room-for-replacement", &["being deleted"]);
}

#[test]
fn a_lifetime_that_protection_stalls_leaves_no_gap() {
    assert_eq!(typical(protected()).set("group.max_instance_lifetime=7d").codes(), ["protection-stalls-refresh"]);
}
