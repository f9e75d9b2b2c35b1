//! Warm pools, stack updates, versions, scalers and predictive policies.

use asgsim_scenario::{Command, Span, State, UpdateMethod};

use crate::harness::*;

const ROLLING: &str = "update_policy.auto_scaling_rolling_update";
const JOBS: &str = "{ name = 'builds', kind = 'jobs', rate = '1/h', service_time = 60 }";

#[test]
fn a_pool_is_read_as_describe_warm_pool_gives_it() {
    let pool = "warm_pool_configuration = { min_size = 1, max_group_prepared_capacity = -1, pool_state = 'hibernated', \
                status = 'PendingDelete' }";
    let listed = "instances = [{ id = 'i-1', state = 'Warmed:Pending:Wait' }]";
    let scenario = read(&format!("{listed}\n{}", in_group(pool)), &[]).unwrap();
    assert_eq!((scenario.group.warm_pool_size(), scenario.instances[0].state), (4, State::WarmedPendingWait));
}

#[test]
fn a_pool_goes_with_neither_spot_nor_weights_nor_reuse_under_ecs() {
    let with_pool = |keys: &str| in_group(&format!("warm_pool_configuration = {{}}\nmixed_instances_policy.{keys}"));
    let key = "group.warm_pool_configuration";
    assert_problem(&with_pool("instances_distribution.on_demand_percentage_above_base_capacity = 99"), key, 4, "Spot");
    let weighted = "launch_template.overrides = [{ instance_type = 'm', weighted_capacity = 2 }]";
    assert_problem(&with_pool(weighted), key, 4, "weights");
    let reusing = in_group("warm_pool_configuration.instance_reuse_policy.reuse_on_scale_in = true");
    assert_problem(&format!("ecs = {{}}\n{reusing}"), "ecs", 1, "returning instances");
}

#[test]
fn a_pause_is_a_time_in_either_notation() {
    let pause = |text: &str| {
        let scenario = read(&in_action("update-stack", &format!("{ROLLING}.pause_time = {text}")), &[]).unwrap();
        let Command::UpdateStack(update) = &scenario.actions[0].command else { panic!("not an update") };
        let UpdateMethod::Rolling(rolling) = update.method() else { panic!("not a rolling one") };
        rolling.pause()
    };
    assert_eq!(["'PT5M30S'", "'pt330s'", "'5m 30s'", "330"].map(pause), [Span::from_secs(330); 4]);
}

#[test]
fn each_key_of_a_stack_update_is_checked() {
    for (key, value, words) in [
        ("update_policy.auto_scaling_rolling_update.max_batch_size", "101", "1 to 100"),
        ("update_policy.auto_scaling_rolling_update.pause_time", "'PT61M'", "to 1h"),
        ("update_policy.auto_scaling_rolling_update.pause_time", "'PT5'", "PT5M30S"),
        ("update_policy.auto_scaling_instance_refresh", "{}", "start-instance-refresh"),
        ("creation_policy.resource_signal.timeout", "'PT13H'", "to 12h"),
        ("configured_capacity", "'all'", "whole number"),
    ] {
        assert_problem(&in_action("update-stack", &format!("{key} = {value}")), &format!("actions[0].{key}"), 2, words);
    }
    assert_problem(
        &in_action("update-stack", "terraform = {}, update_policy = {}"),
        "actions[0].terraform",
        2,
        "not both",
    );
}

#[test]
fn a_version_is_set_by_its_name_and_a_bare_name_is_the_default_version() {
    let toml = with_group("versions = [{ name = 'web:2' }, { name = 'web' }]");
    let scenario = read(&toml, &["versions.web:2.app_fails=true"]).unwrap();
    let fails = |source: &str| scenario.version_of(&source.parse().unwrap()).map(|version| version.app_fails);
    assert_eq!(["web:2", "web:$Default", "web:$Latest"].map(fails), [Some(true), Some(false), None]);
    assert_problem(
        &with_group("versions = [{ name = 'web' }, { name = 'web:$Default' }]"),
        "versions[1].name",
        2,
        "twice",
    );
}

#[test]
fn a_scaler_counts_one_workload_of_jobs() {
    let with =
        |workloads: &str, scaler: &str| with_group(&format!("scaler = {{ {scaler} }}\nworkloads = [{workloads}]"));
    assert_eq!(read(&with(JOBS, ""), &[]).unwrap().scaler.unwrap().workload, "builds");
    assert_problem(&with("", ""), "scaler", 2, "no jobs");
    assert_problem(&with(JOBS, "workload = 'build'"), "scaler.workload", 2, "builds");
    assert_problem(&with(&format!("{JOBS}, {}", JOBS.replace("builds", "tests")), ""), "scaler", 2, "several");
}

#[test]
fn each_key_of_a_predictive_policy_is_checked() {
    for (keys, key, words) in [
        ("scheduling_buffer_time = 3600", "scheduling_buffer_time", "59m 59s"),
        ("metric = 'ASGCPU', target_value = 50", "metric", "ASGCPUUtilization"),
        ("capacity_forecast.values = [-1]", "capacity_forecast.values[0]", "from 0"),
        ("capacity_forecast = { timestamps = [], values = [1] }", "capacity_forecast.timestamps", "`values` has 1"),
        (
            "capacity_forecast = { timestamps = ['2026-01-05T00:30Z'], values = [1] }",
            "capacity_forecast.timestamps[0]",
            "whole hour",
        ),
    ] {
        let toml =
            with_group(&format!("scaling_policies = [{{ name = 'p', policy_type = 'PredictiveScaling', {keys} }}]"));
        assert_problem(&toml, &format!("scaling_policies[0].{key}"), 2, words);
    }
}
