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
    assert!(said.contains("--set workloads.w.slots=3"), "{said}");
    let policy = "scaling_policies.up={ adjustment_type = 'ChangeInCapacity', scaling_adjustment = 1 }";
    for relief in
        ["workloads.w.slots=3", "group.desired_capacity=5", policy, "workloads.w.rate=[[0, '27/h'], ['20m', '0/h']]"]
    {
        assert_eq!(message(toml, &[relief], "fleet-overloaded"), None, "{relief}");
    }
}

#[test]
fn the_fix_for_a_long_tail_reaches_far_past_its_99th_percentile_or_says_that_it_does_not() {
    let work = "workloads.w={ kind = 'jobs', rate = '1/h', service_time = { p50 = '10m', p99 = '45m' } }";
    let toml = in_hook("heartbeat_timeout = '5m', handler.completes_after = 'idle'");
    let said = message(&toml, &[work], "work-outlasts-hook").unwrap();
    assert!(said.ends_with("`--set lifecycle_hooks.drain.handler.heartbeat_every=2m`."), "{said}");
    let said = message(&toml, &[work, "workloads.w.service_time.p99=2h"], "work-outlasts-hook").unwrap();
    assert!(said.contains("expect up to 1% of departures to lose work even so"), "{said}");
}

#[test]
fn a_startup_time_that_the_file_does_not_give_is_called_an_assumption() {
    let (toml, code) = (in_group("health_check_type = 'ELB'\n[load_balancer]"), "grace-shorter-than-startup");
    assert!(
        message(&toml, &[], code).unwrap().contains("assumed to take 2m to start (the default of `timing.startup`)")
    );
    assert!(message(&toml, &["timing.startup=3m"], code).unwrap().contains("takes 3m to start (`timing.startup`)"));
}

#[test]
fn a_protected_group_at_its_least_size_is_warned_of_what_it_adds() {
    let toml = in_group("new_instances_protected_from_scale_in = true");
    let said = message(&toml, &["group.min_size=3"], "all-instances-protected").unwrap();
    assert!(said.contains("can grow to 4, but whatever it adds then stays"), "{said}");
}

#[test]
fn the_slots_that_are_advised_leave_room_on_the_smallest_fleet() {
    let toml = "duration = '1h'\ngroup = { min_size = 0, max_size = 5, desired_capacity = 4 }\n\
                workloads = [{ name = 'w', kind = 'jobs', rate = '10/m', service_time = '10m' }]";
    for (action, slots) in [
        ("do = 'set-desired-capacity', desired_capacity = 5", 32),
        ("do = 'set-desired-capacity', desired_capacity = 2", 63),
        ("do = 'update-auto-scaling-group', max_size = 2", 63),
        (
            "do = 'terminate-instance-in-auto-scaling-group', instance_id = 'i-1', should_decrement_desired_capacity = true",
            42,
        ),
    ] {
        let said = message(toml, &[&format!("actions=[{{ at = 60, {action} }}]")], "fleet-overloaded").unwrap();
        assert!(said.contains(&format!("slots={slots}`")), "{action}: {said}");
    }
}

#[test]
fn a_setting_that_an_action_overrides_is_not_offered_to_paste() {
    let toml = in_group("health_check_type = 'ELB'\n[load_balancer]");
    let update = "actions=[{ at = 1, do = 'update-auto-scaling-group', health_check_grace_period = 5 }]";
    let said = message(&toml, &[update], "grace-shorter-than-startup").unwrap();
    assert!(said.contains("in each action that sets it") && !said.contains("--set"), "{said}");
}

#[test]
fn a_hazard_has_its_fix_apart_and_a_name_is_never_taken_for_one() {
    let toml = r#"group = { min_size = 0, max_size = 1 }
        lifecycle_hooks = [{ name = "drain", transition = "terminating" }]
        scaling_policies = [{ name = "a Fix: b", adjustment_type = "ChangeInCapacity", scaling_adjustment = 1 }]"#;
    let [hazard, other] = &asgsim_scenario::findings(&toml.parse().unwrap())[..] else { panic!("not two findings") };
    assert_eq!(hazard.message, format!("{} Fix: {}", hazard.text().problem, hazard.fix.as_ref().unwrap()));
    assert_eq!((other.text().problem, other.text().fix), (other.message.as_str(), None));
}
