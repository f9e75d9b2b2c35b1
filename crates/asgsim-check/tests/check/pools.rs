//! Warm pools.

use crate::harness::*;

const SECOND_PASS: &str = "launch-hook-misses-warm-start";
const STALE: &str = "pool-keeps-old-version";
const STOPS: &str = "pool-stops-before-startup";

fn pooled(keys: &str) -> Case {
    group(4).set("group.max_size=8").set(&format!("group.warm_pool_configuration={{ {keys} }}"))
}

/// A first boot of four minutes, which a hook covers.
fn booting(second_pass: &str) -> Case {
    let handler = format!("handler = {{ completes_after = '4m', warm_completes_after = '{second_pass}' }}");
    let case = pooled("").set("timing.startup=4m").set("timing.warm_startup=15");
    case.hook("boot", "launching", &format!("heartbeat_timeout = '10m', {handler}"))
}

#[test]
fn a_hook_must_be_completed_on_its_second_pass_too() {
    booting("never").assert_cured(SECOND_PASS, &["does not complete it", "after=15s"], "hook_timeouts");
    booting("12m").assert_cured(SECOND_PASS, &["needs 12m", "heartbeat_timeout"], "hook_timeouts");
    booting("15s").assert_quiet();
}

#[test]
fn a_pool_that_an_action_adds_is_probed_too() {
    let case = group(2).hook("boot", "launching", "handler = { completes_after = 9, warm_completes_after = 'never' }");
    case.assert_quiet();
    let added = case.act(600, "update-auto-scaling-group", "warm_pool_configuration.max_group_prepared_capacity = 4");
    added.assert_cured(SECOND_PASS, &["as of 10m"], "hook_timeouts");
}

#[test]
fn a_return_to_the_pool_cuts_work_off_as_a_termination_does() {
    let case = pooled("instance_reuse_policy.reuse_on_scale_in = true").set("timing.stop=30");
    let case = case.work("jobs", "service_time = '10m', rate = '12/h'");
    case.assert_cured("no-terminating-hook", &["of a scale-in"], "work_lost");
}

#[test]
fn a_hook_that_a_stopped_machine_cannot_complete_is_no_hazard() {
    let case = pooled("").drained("heartbeat_timeout = 600, handler.completes_after = 30");
    let case = case.act(60, "update-auto-scaling-group", "max_size = 5");
    assert!(case.metric("hook_timeouts") > 0.0);
    case.assert_quiet();
}

#[test]
fn a_warmup_need_not_cover_a_cold_start_that_the_pool_spares_every_scale_out() {
    let case = pooled("pool_state = 'Running'").set("timing.startup=9m").tracking_load();
    case.assert_quiet();
    let small = case.set("group.warm_pool_configuration.max_group_prepared_capacity=5");
    small.assert_cured("warmup-shorter-than-startup", &["takes 9m"], "launched");
    let stopped = pooled("").set("timing.warm_startup=7m").tracking_load();
    stopped.assert_cured("warmup-shorter-than-startup", &["7m to start from the warm pool"], "warm_starts");
}

#[test]
fn only_a_refresh_or_a_new_group_renews_the_pool() {
    let case = booting("15s").set("group.launch_template=web:1");
    case.rolling(SIGNALS).assert_cured(STALE, &["puts web:1 into service", "replace the whole"], "warm_starts");
    let changed = case.act(60, "update-auto-scaling-group", "launch_template = 'web:2'");
    changed.assert_cured(STALE, &["ends with 4 of web:1", "instance refresh"], "instance_hours");
}

#[test]
fn listed_pooled_instances_are_no_members() {
    let warm = "{ id = 'w-1', state = 'Warmed:Stopped' }, { id = 'w-2', state = 'Warmed:Stopped' }";
    let case = pooled("").set(&format!("instances=[{{ id = 'a', protected = true }}, {warm}]"));
    let case = case.set("group.desired_capacity=1").set("group.min_size=1");
    case.assert_quiet();
    case.work("load", "service_time = 1, rate = '2/s', slots = 1").warning("fleet-overloaded", &["more than 1,"]);
}

#[test]
fn a_huge_pool_is_scaled_down() {
    let report = booting("15s").set("group.max_size=100004").check();
    assert_eq!((report.fleet_share, report.findings), (0.01, vec![]));
}

#[test]
fn a_machine_must_not_be_stopped_in_mid_boot() {
    let lint = |case: &Case| case.codes().contains(&STOPS);
    pooled("").set("timing.startup=4m").warning(STOPS, &["startup of 4m", "no launching hook"]);
    booting("15s").set("timing.startup={ uniform = ['1m', '6m'] }").warning(STOPS, &["for only 4m"]);
    let assumed = booting("15s").set("timing={}").set("group.launch_template=web:1");
    assert!(!lint(&assumed) && lint(&assumed.set("versions=[{ name = 'web:1', startup = '9m' }]")));
    let put = "lifecycle_hook_name = 'boot', lifecycle_transition = 'launching', handler.completes_after = '4m'";
    assert!(!lint(&pooled("").set("timing.startup=4m").act(0, "put-lifecycle-hook", put)));
}

#[test]
fn a_pool_that_is_listed_with_an_old_version_is_stale_from_the_start() {
    let listing = |own: &str| {
        let instances = "instances=[{ id = 'a' }, { id = 'b', state = 'Warmed:Stopped', launch_template = 'web:3' }]";
        group(1)
            .set("group.max_size=2")
            .set("group.warm_pool_configuration={}")
            .set(instances)
            .set(&format!("group.launch_template={own}"))
    };
    let stale = listing("web:5");
    stale.fixed(&stale.warning(STALE, &["1 of web:3"])).assert_quiet();
    listing("web:3").assert_quiet();
    listing("web:$Latest").assert_quiet();
}

#[test]
fn the_handler_that_is_offered_for_a_pooled_hook_waits_out_the_first_boot() {
    let case = pooled("").set("timing.startup=9m").set("timing.warm_startup=20").hook("boot", "launching", "");
    case.fixed(&case.warning("hook-never-completed", &["warm_completes_after=\"20s\""])).assert_quiet();
}
