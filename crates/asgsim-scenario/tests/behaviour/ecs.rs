//! The `[ecs]` table.

use asgsim_scenario::{CapacityProvider, DeploymentConfiguration};

use crate::harness::*;

fn with_service(keys: &str) -> String {
    with_group(&format!("ecs.services = [{{ name = 'api', {keys} }}]"))
}

#[test]
fn the_floor_rounds_up_and_the_ceiling_down() {
    let percents = DeploymentConfiguration { minimum_healthy_percent: 75, maximum_percent: 125 };
    assert_eq!([1, 3, 4].map(|count| (percents.floor(count), percents.ceiling(count))), [(1, 1), (3, 3), (3, 5)]);
    assert_eq!([0, 3, 4].map(|count| percents.blocks_drains(count)), [false, true, false]);
}

#[test]
fn each_key_of_a_service_is_checked() {
    for (keys, key, words) in [
        (
            "deployment_configuration.minimum_healthy_percent = 101",
            "deployment_configuration.minimum_healthy_percent",
            "0 to 100",
        ),
        ("deployment_configuration.maximum_percent = 99", "deployment_configuration.maximum_percent", "at least 100"),
        ("deregistration_delay = 3601", "deregistration_delay", "to 1h"),
        ("scheduling_strategy = 'daemon', desired_count = 2", "desired_count", "DAEMON"),
        ("ready_elsewhere = 2", "ready_elsewhere", "above the `desired_count`"),
        (
            "placement_strategy = [{ type = 'binpack', field = 'disk' }]",
            "placement_strategy[0]",
            "\"cpu\" or \"memory\"",
        ),
        ("placement_strategy = [{ type = 'spread' }]", "placement_strategy[0]", "instanceId"),
        ("instances = ['i-9']", "instances", "not among the instances"),
    ] {
        assert_problem(&with_service(keys), &format!("ecs.services[0].{key}"), 2, words);
    }
}

#[test]
fn tasks_that_are_placed_by_name_must_fit_and_are_told_of_in_its_units() {
    let toml = "group = { min_size = 1, max_size = 1 }\necs.registered_resources.memory = 2000\n\
                ecs.services = [{ name = 'api', desired_count = 3, memory = 1000, instances = ['i-1'] }]";
    assert_problem(toml, "ecs.services[0].instances", 3, "memory = 3000, and an instance registers 2000");
}

#[test]
fn a_capacity_provider_brings_its_hook_and_its_protection() {
    let provider = |keys: &str| with_group(&format!("ecs.capacity_provider = {{ {keys} }}"));
    let protected = provider("managed_termination_protection = 'enabled', managed_scaling = {}");
    let scenario = read(&protected, &[]).unwrap();
    assert!(
        scenario.lifecycle_hooks[0].name == CapacityProvider::HOOK
            && scenario.group.new_instances_protected_from_scale_in
    );
    assert!(read(&provider("managed_draining = 'DISABLED'"), &[]).unwrap().lifecycle_hooks.is_empty());
    assert!(read(&protected, &["group.new_instances_protected_from_scale_in=false"]).is_err());
    let key = "ecs.capacity_provider.managed_termination_protection";
    assert_problem(&provider("managed_termination_protection = 'ENABLED'"), key, 2, "only with managed scaling");
}

#[test]
fn what_belongs_to_one_orchestrator_needs_that_one() {
    assert_eq!(faulty_keys(&with_group("ecs = {}\nkubernetes = {}")), ["ecs"]);
    assert_eq!(faulty_keys(&in_action("update-service", "service = 'api', desired_count = 1")), ["actions[0]"]);
    assert_eq!(faulty_keys(&(in_action("drain", "instance_id = 'i-1'") + "\necs = {}")), ["actions[0]"]);
    let trusting = in_hook("handler.completes_after = 'no-running-tasks'") + "\nkubernetes = {}";
    assert_eq!(faulty_keys(&trusting), ["lifecycle_hooks[0].handler.completes_after"]);
}
