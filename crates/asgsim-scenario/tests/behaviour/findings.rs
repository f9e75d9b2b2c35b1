//! Warnings that need no run.

use crate::harness::*;

fn codes(toml: &str, changes: &[&str]) -> Vec<&'static str> {
    asgsim_scenario::findings(&read(toml, changes).unwrap()).iter().map(|finding| finding.code).collect()
}

#[test]
fn a_timeout_above_two_hours_is_more_than_aws_accepts() {
    let above = ["heartbeat-timeout-above-api-limit"];
    assert!(!codes(&in_hook("heartbeat_timeout = 7200"), &[]).contains(&above[0]));
    assert!(codes(&in_hook("heartbeat_timeout = 7201"), &[]).contains(&above[0]));
    assert_eq!(
        codes(&in_action("put-lifecycle-hook", "lifecycle_hook_name = 'h', heartbeat_timeout = '3h'"), &[]),
        above
    );
}

#[test]
fn an_action_at_or_after_the_end_never_runs() {
    let toml = in_action("resume-processes", "");
    assert_eq!((codes(&toml, &["duration=60"]), codes(&toml, &["duration=61"])), (vec!["action-after-end"], vec![]));
}

#[test]
fn what_is_not_modelled_is_said() {
    assert_eq!(codes(&in_group("health_check_type = 'EC2,EBS'"), &[]), ["not-modelled"]);
}

#[test]
fn a_failing_application_needs_a_balancer_to_notice_it() {
    for toml in
        [in_action("fail-app", "instance_id = 'i-1'"), with_group("faults = [{ do = 'fail-app', every = '1h' }]")]
    {
        assert_eq!(codes(&toml, &[]), ["fail-app-without-balancer"]);
        assert!(!codes(&toml, &["load_balancer.type=application"]).contains(&"fail-app-without-balancer"));
    }
}

#[test]
fn a_lifetime_needs_the_ages_of_the_listed_instances() {
    let (toml, limit) = (with_group("instances = [{ id = 'i-1' }]"), "group.max_instance_lifetime=7d");
    assert_eq!(codes(&toml, &[limit]), ["lifetime-with-unknown-age"]);
    assert_eq!((codes(&toml, &[]), codes(&toml, &[limit, "instances.i-1.age=1h"])), (vec![], vec![]));
}

#[test]
fn updates_are_judged_in_the_order_of_their_times() {
    let update = |at, keys| format!("{{ at = {at}, do = 'update-auto-scaling-group', {keys} }}");
    let spot = "mixed_instances_policy.instances_distribution.on_demand_percentage_above_base_capacity = 0";
    let toml = with_group(&format!("actions = [{}, {}]", update(9, "max_size = 0"), update(1, spot)));
    assert!(codes(&toml, &[]).contains(&"spot-never-interrupted"));
}

fn message(toml: &str, changes: &[&str], code: &str) -> Option<String> {
    let found = asgsim_scenario::findings(&read(toml, changes).unwrap());
    found.into_iter().find(|finding| finding.code == code).map(|finding| finding.message)
}

#[test]
fn a_desired_capacity_is_out_of_bounds_only_if_nothing_moves_them() {
    let (toml, code) = (in_action("set-desired-capacity", "desired_capacity = 5"), "capacity-out-of-bounds");
    assert!(message(&toml, &[], code).unwrap().contains("asks for 5, above the `max_size` of 4"));
    assert!(message(&toml, &["group.min_size=6", "group.max_size=9"], code).unwrap().contains("group.min_size=5"));
    for widening in ["group.max_size=5", "scheduled_actions.up={ recurrence = '0 0 * * *', max_size = 5 }"] {
        assert_eq!(message(&toml, &[widening], code), None);
    }
}

#[test]
fn work_that_the_largest_fleet_cannot_carry_is_an_overload() {
    let toml = "duration = '1h'\ngroup = { min_size = 2, max_size = 5 }\n\
                workloads = [{ name = 'w', kind = 'jobs', rate = '27/h', service_time = '10m' }]";
    let said = message(toml, &[], "fleet-overloaded").unwrap();
    assert!(said.contains("needs 5 slots on average, but the group never has more than 2"), "{said}");
    assert!(said.contains("--set workloads.w.slots=4"), "{said}");
    let policy = "scaling_policies.up={ adjustment_type = 'ChangeInCapacity', scaling_adjustment = 1 }";
    for relief in
        ["workloads.w.slots=3", "group.desired_capacity=5", policy, "workloads.w.rate=[[0, '27/h'], ['20m', '0/h']]"]
    {
        assert_eq!(message(toml, &[relief], "fleet-overloaded"), None, "{relief}");
    }
}

#[test]
fn a_load_has_no_queue_and_so_overloads_a_fleet_at_its_peak() {
    let toml = "duration = '1h'\ngroup = { min_size = 4, max_size = 4 }\n\
                workloads = [{ name = 'w', kind = 'load', rate = '400/s', service_time = '100ms', slots = 10 }]";
    assert_eq!(message(toml, &[], "fleet-overloaded"), None);
    let said = message(toml, &["workloads.w.rate=[[0, '1/s'], ['59m', '500/s']]"], "fleet-overloaded").unwrap();
    assert!(said.contains("needs 50 slots at its peak") && said.contains("is dropped"), "{said}");
    assert_eq!(message(toml, &["workloads.w.rate=[[0, '1/s'], ['1h', '500/s']]"], "fleet-overloaded"), None);
}

#[test]
fn a_spot_fault_is_warned_of_where_it_can_strike_nothing() {
    let toml = with_group("faults = [{ do = 'spot-interruption', every = '10m' }]");
    let split = "group.mixed_instances_policy.instances_distribution.on_demand_percentage_above_base_capacity=0";
    let said = |changes: &[&str]| message(&toml, changes, "no-spot-to-interrupt");
    assert!(said(&[]).unwrap().contains("has no Spot instance at any size"));
    assert!(said(&[split, "instances=[{ id = 'a' }]"]).unwrap().contains("all are On-Demand"));
    assert_eq!(
        (said(&[split, "group.desired_capacity=1"]), said(&["instances=[{ id = 'a', market = 'spot' }]"])),
        (None, None)
    );
    let aimed = "actions=[{ at = 60, do = 'rebalance-recommendation', instance_id = 'a' }]";
    let mixed = "instances=[{ id = 'a' }, { id = 'b', market = 'spot' }]";
    assert!(said(&[aimed, mixed]).unwrap().contains("names a, which is On-Demand"));
}

#[test]
fn a_hazard_has_its_fix_apart_and_a_name_is_never_taken_for_one() {
    let toml = r#"group = { min_size = 0, max_size = 1 }
        actions = [{ at = 1, do = "set-desired-capacity", desired_capacity = 2 }]
        scaling_policies = [{ name = "a Fix: b", adjustment_type = "ChangeInCapacity", scaling_adjustment = 1 }]"#;
    let [other, hazard] = &asgsim_scenario::findings(&toml.parse().unwrap())[..] else { panic!("not two findings") };
    assert_eq!(hazard.message, format!("{} Fix: {}", hazard.text().problem, hazard.fix.as_ref().unwrap()));
    assert_eq!((other.text().problem, other.text().fix), (other.message.as_str(), None));
}
