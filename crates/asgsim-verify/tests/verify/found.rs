//! The shortest forms of scenarios that are too rare to leave to a quick random search.

use asgsim_scenario::{Metric, Span};
use asgsim_verify::Checker;

/// Runs a scenario for a day, checks it, and gives the number of instances that it terminated.
fn terminated_in(scenario: &str) -> f64 {
    let scenario = format!("duration = \"1d\"\n{scenario}").parse().unwrap();
    let mut checker = Checker::new().settling_within(Span::HOUR);
    let outcome = asgsim_engine::run(&scenario, &mut checker).unwrap();
    assert_eq!(checker.finish(), []);
    outcome.metrics.get(Metric::Terminated).unwrap()
}

#[test]
fn standby_that_counts_as_capacity_does_not_hold_up_a_replacement() {
    let scenario = r#"
        provider = "alibaba"
        group = { min_size = 2, max_size = 2 }
        instances = [{ id = "i-1", state = "Standby" }, { id = "i-2" }]
        actions = [{ at = "1m", do = "crash-instance", instance_id = "i-2" }]
    "#;
    assert_eq!(terminated_in(scenario), 1.0);
}

#[test]
fn a_launch_that_the_end_of_the_run_froze_is_not_woken_by_its_handler() {
    // The hook changes its transition, so i-2 queues behind i-1, which is followed past the end.
    let scenario = r#"
        timing = { preset = "instant" }
        group = { min_size = 0, max_size = 2, desired_capacity = 1 }
        actions = [
            { at = "23h 59m 50s", do = "set-desired-capacity", desired_capacity = 0 },
            { at = "23h 59m 51s", do = "put-lifecycle-hook", lifecycle_hook_name = "both", transition = "launching" },
            { at = "23h 59m 52s", do = "set-desired-capacity", desired_capacity = 1 },
        ]
        [[lifecycle_hooks]]
        name = "both"
        transition = "terminating"
        heartbeat_timeout = "60s"
        handler = { completes_after = "40s", concurrency = 1 }
    "#;
    assert_eq!(terminated_in(scenario), 1.0);
}

#[test]
fn a_heavy_newcomer_that_is_warming_up_is_no_candidate_for_a_scale_in() {
    let scenario = r#"
        timing = { preset = "instant" }
        group = { min_size = 2, max_size = 6, default_instance_warmup = "30s", suspended_processes = ["AZRebalance"] }
        [[actions]]
        at = 0
        do = "update-auto-scaling-group"
        desired_capacity = 3
        availability_zones = ["c"]
        mixed_instances_policy.launch_template.overrides = [{ instance_type = "large", weighted_capacity = 3 }]
        [[actions]]
        at = 10
        do = "set-desired-capacity"
        desired_capacity = 2
    "#;
    assert_eq!(terminated_in(scenario), 2.0);
}

#[test]
fn a_rollback_that_can_replace_nobody_gives_up() {
    let scenario = r#"
        timing = { preset = "instant" }
        group = { min_size = 0, max_size = 4, new_instances_protected_from_scale_in = true }
        instances = [{ id = "i-1" }, { id = "i-2", state = "Standby" }]
        [[actions]]
        at = "0s"
        do = "start-instance-refresh"
        desired_configuration = { launch_template = "web:2" }
        preferences = { auto_rollback = true }
    "#;
    assert_eq!(terminated_in(scenario), 1.0);
}

#[test]
fn a_rebalance_stops_as_soon_as_it_is_suspended() {
    // The newcomer is ready before the group has reacted to the suspension, so the surplus must leave by a scale-in.
    let scenario = r#"
        timing = { preset = "instant", reaction = "10s", launch = "5s" }
        group = { min_size = 0, max_size = 4, availability_zones = ["a", "b"] }
        instances = [{ id = "i-1", zone = "a" }, { id = "i-2", zone = "a" }]
        actions = [{ at = "12s", do = "suspend-processes", scaling_processes = ["AZRebalance"] }]
    "#;
    assert_eq!(terminated_in(scenario), 1.0);
}

#[test]
fn a_custom_policy_that_undoes_a_new_split_is_not_fought_for_ever() {
    let scenario = r#"
        timing = { preset = "instant" }
        [group]
        min_size = 2
        max_size = 4
        termination_policies = ["Custom"]
        custom_policy = { returns = "spot" }
        [[actions]]
        at = "1m"
        do = "update-auto-scaling-group"
        mixed_instances_policy.instances_distribution.on_demand_percentage_above_base_capacity = 0
    "#;
    assert_eq!(terminated_in(scenario), 2.0);
}

#[test]
fn a_split_that_no_spot_pool_can_fill_is_tried_once() {
    let scenario = r#"
        provider = "alibaba"
        actions = [{ at = "1m", do = "update-auto-scaling-group", on_demand_percentage_above_base_capacity = 0 }]
        [group]
        min_size = 2
        max_size = 4
        multi_az_policy = "COST_OPTIMIZED"
        on_demand_percentage_above_base_capacity = 100
        launch_template_overrides = [{ instance_type = "small", spot_depth = 0 }]
    "#;
    assert_eq!(terminated_in(scenario), 2.0);
}

#[test]
fn a_termination_from_before_the_run_does_not_break_a_suspension() {
    let scenario = r#"
        group = { min_size = 0, max_size = 1, suspended_processes = ["Terminate"] }
        instances = [{ id = "i-1", state = "Terminating", protected = true }]
    "#;
    assert_eq!(terminated_in(scenario), 1.0);
}

#[test]
fn a_mixed_group_with_a_custom_policy_does_not_take_back_what_a_rebalance_launched() {
    let scenario = r#"
        timing = { preset = "instant" }
        instances = [{ id = "i-1", zone = "a" }, { id = "i-2", zone = "a" }]
        [group]
        min_size = 0
        max_size = 2
        availability_zones = ["a", "b"]
        termination_policies = ["Custom"]
        custom_policy = { returns = "idle" }
        mixed_instances_policy.instances_distribution = { on_demand_base_capacity = 1, on_demand_percentage_above_base_capacity = 30 }
    "#;
    assert_eq!(terminated_in(scenario), 1.0);
}

#[test]
fn two_overshoots_that_add_up_to_a_whole_instance_are_scaled_in() {
    // The scale-out ends at 5 for 4. Moving i-1 to the group's zone makes that 6.
    let scenario = r#"
        timing = { preset = "instant", launch = "1m" }
        instances = [{ id = "i-1", zone = "b" }]
        actions = [{ at = "30s", do = "set-desired-capacity", desired_capacity = 4 }]
        [group]
        min_size = 0
        max_size = 12
        availability_zones = ["a"]
        mixed_instances_policy.launch_template.overrides = [{ instance_type = "double", weighted_capacity = 2 }]
    "#;
    assert_eq!(terminated_in(scenario), 2.0);
}

#[test]
fn a_split_that_only_its_own_light_newcomer_can_go_for_is_tried_once() {
    let scenario = r#"
        instances = [{ id = "i-1", instance_type = "heavy" }, { id = "i-2", instance_type = "heavy" }]
        [group]
        min_size = 0
        max_size = 6
        desired_capacity = 4
        termination_policies = ["Custom"]
        custom_policy.returns = "spot"
        mixed_instances_policy.launch_template.overrides = [
            { instance_type = "light", weighted_capacity = 1 },
            { instance_type = "heavy", weighted_capacity = 3 },
        ]
        [[actions]]
        at = "1m"
        do = "update-auto-scaling-group"
        mixed_instances_policy.instances_distribution.on_demand_percentage_above_base_capacity = 30
    "#;
    assert_eq!(terminated_in(scenario), 1.0);
}

#[test]
fn a_surplus_that_only_the_base_would_fit_in_goes_once_there_is_on_demand_to_spare() {
    let scenario = r#"
        instances = [{ id = "big", market = "spot", instance_type = "w3" }, { id = "one" }, { id = "two" }]
        actions = [
            { at = "1m", do = "set-desired-capacity", desired_capacity = 3 },
            { at = "5m", do = "attach-instances", instance_ids = ["three"] },
        ]
        [group]
        min_size = 0
        max_size = 9
        availability_zones = ["a"]
        [group.mixed_instances_policy]
        instances_distribution = { on_demand_base_capacity = 2, on_demand_percentage_above_base_capacity = 0 }
        launch_template.overrides = [{ instance_type = "w3", weighted_capacity = 3 }]
    "#;
    assert_eq!(terminated_in(scenario), 1.0);
}

#[test]
fn a_base_that_a_scale_in_had_to_take_is_not_launched_over_and_over_while_another_instance_rejoins() {
    // The base is tried once more after a Spot instance has rejoined, since that one might have gone in its place.
    for (market, terminated) in [("spot", 3.0), ("on-demand", 2.0)] {
        let scenario = format!(
            r#"
            timing = {{ preset = "instant", rejoin = "1m" }}
            instances = [
                {{ id = "kept", market = "spot", instance_type = "w2", protected = true }},
                {{ id = "away", market = "{market}" }},
                {{ id = "base", instance_type = "w2" }},
            ]
            actions = [
                {{ at = 1, do = "enter-standby", instance_ids = ["away"], should_decrement_desired_capacity = true }},
                {{ at = 2, do = "exit-standby", instance_ids = ["away"] }},
                {{ at = 3, do = "set-desired-capacity", desired_capacity = 2 }},
            ]
            [group]
            min_size = 0
            max_size = 9
            availability_zones = ["a"]
            [group.mixed_instances_policy]
            instances_distribution = {{ on_demand_base_capacity = 2, on_demand_percentage_above_base_capacity = 0 }}
            launch_template.overrides = [{{ instance_type = "w2", weighted_capacity = 2 }}]
            "#
        );
        assert_eq!(terminated_in(&scenario), terminated, "{market}");
    }
}

#[test]
fn a_base_that_is_whole_only_in_the_middle_of_a_call_is_not_owed() {
    let scenario = r#"
        instances = [{ id = "light" }, { id = "heavy", market = "spot", instance_type = "w3" }]
        actions = [
            { at = 1, do = "terminate-instance-in-auto-scaling-group", instance_id = "light", should_decrement_desired_capacity = true },
        ]
        [group]
        min_size = 0
        max_size = 9
        desired_capacity = 2
        suspended_processes = ["Terminate"]
        [group.mixed_instances_policy]
        instances_distribution = { on_demand_base_capacity = 2, on_demand_percentage_above_base_capacity = 0 }
        launch_template.overrides = [{ instance_type = "w3", weighted_capacity = 3 }]
    "#;
    assert_eq!(terminated_in(scenario), 1.0);
}

#[test]
fn pods_go_down_with_a_retained_instance_that_spot_reclaims_after_the_end() {
    let scenario = r#"
        timing = { preset = "instant" }
        instances = [{ id = "i-1", market = "spot" }]
        lifecycle_hooks = [{ name = "drain", transition = "terminating", heartbeat_timeout = 30 }]
        kubernetes.apps = [{ name = "api", replicas = 1 }]
        actions = [
            { at = "23h 59m 50s", do = "rebalance-recommendation", instance_id = "i-1", notice_after = 60 },
            { at = "23h 59m 50s", do = "set-desired-capacity", desired_capacity = 0 },
        ]
        [group]
        min_size = 0
        max_size = 1
        instance_lifecycle_policy.retention_triggers.terminate_hook_abandon = "retain"
    "#;
    assert_eq!(terminated_in(scenario), 0.0);
}
