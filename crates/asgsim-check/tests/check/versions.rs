//! Versions that start more slowly than others, or not at all.

use crate::harness::*;

const CODE: &str = "bad-release-not-contained";

fn with_second(keys: &str) -> Case {
    let case = group(4).set("timing.launch=5").set("timing.startup=1m").set("group.launch_template=web:1");
    case.set(&format!("versions=[{{ name = 'web:2', {keys} }}]"))
}

fn behind_balancer(case: &Case) -> Case {
    case.balancer("").set("group.health_check_grace_period=3m")
}

fn refreshed(case: &Case, preferences: &str) -> Case {
    let keys = format!("desired_configuration.launch_template = 'web:2', preferences = {{ {preferences} }}");
    case.act(60, "start-instance-refresh", &keys)
}

#[test]
fn a_later_version_s_startup_is_held_against_the_grace_period_and_the_warmups() {
    let slower = with_second("startup = '9m'");
    let changed = |case: &Case| case.act(60, "update-auto-scaling-group", "launch_template = 'web:2'");
    let words = ["Version web:2 takes 9m"];
    behind_balancer(&changed(&slower)).assert_cured("grace-shorter-than-startup", &words, "terminated");
    changed(&slower.tracking_load()).assert_cured("warmup-shorter-than-startup", &words, "launched");
    refreshed(&slower, "instance_warmup = '2m'").assert_cured("capacity-gap", &words, "terminated");
    behind_balancer(&changed(&with_second("startup = '2m'"))).assert_quiet();
}

#[test]
fn a_bad_release_takes_the_whole_fleet_unless_something_waits_for_it_to_start() {
    let bad = with_second("app_fails = true");
    let behind = behind_balancer(&bad);
    for case in [
        bad.rolling("pause_time = '2m'"),
        bad.rolling(&format!("min_successful_instances_percent = 0, {SIGNALS}")),
        bad.replacing(""),
        behind.terraform("create_before_destroy = true"),
        refreshed(&behind.set("group.health_check_type=EC2"), "instance_warmup = '2m'"),
    ] {
        let fixed = case.assert_cured(CODE, &["web:2 never starts"], "outage_time");
        assert_eq!((fixed.metric("outage_time"), fixed.metric("rollouts_failed")), (0.0, 1.0));
    }
}

#[test]
fn a_bad_release_that_reports_success_is_not_contained() {
    with_second("app_fails = true").update("").warning(CODE, &["ends as Successful"]);
}

#[test]
fn a_rollback_keeps_the_raised_capacity_unless_the_template_states_one() {
    let policy = format!("min_instances_in_service = 4, max_batch_size = 4, {SIGNALS}");
    let stated = with_second("app_fails = true").rolling(&policy);
    stated.assert_quiet();
    let case = stated.set("actions.0.configured_capacity=none");
    let fixed = case.assert_cured("rollback-keeps-raised-capacity", &["from 4 to 8"], "rollouts_failed");
    assert!(fixed.metric("instance_hours") < 0.6 * case.metric("instance_hours"));
}

#[test]
fn a_misspelt_version_does_not_pass_for_a_harmless_one() {
    let case = with_second("app_fails = true").set("versions.0.name=wbe:2").rolling(SIGNALS);
    case.warning("version-never-launched", &["wbe:2", "web:1 and web:2"]);
}
