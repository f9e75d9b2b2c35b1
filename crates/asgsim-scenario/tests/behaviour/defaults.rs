//! What a file means by leaving a key out.

use asgsim_scenario::*;

use crate::harness::*;

#[test]
fn two_sizes_make_a_scenario() {
    let scenario = read("group = { min_size = 2, max_size = 4 }", &[]).unwrap();
    assert_eq!((scenario.provider, scenario.seed, scenario.duration), (Provider::Aws, 1, None));
    assert_eq!(
        (scenario.start.to_string().as_str(), scenario.timing.preset),
        ("2026-01-05T00:00:00Z", Preset::Typical)
    );
    let group = scenario.group;
    assert_eq!((group.desired_capacity, group.health_check_grace_period), (2, Span::ZERO));
    assert_eq!(group.availability_zones, ["a"]);
    assert_eq!(group.termination_policies, [TerminationPolicy::Default.into()]);
}

#[test]
fn listed_instances_give_the_zones_and_the_desired_capacity() {
    let fleet = "instances = [{ id = 'w', zone = 'b' }, { id = 'x', zone = 'c', state = 'Pending' },
        { id = 'y', zone = 'b', state = 'Standby' }, { id = 'z', zone = 'b', state = 'Terminating:Wait' }]";
    let group = read(&with_group(fleet), &[]).unwrap().group;
    assert_eq!((group.availability_zones, group.desired_capacity), (vec!["b".into(), "c".into()], 2));
}

#[test]
fn an_instance_has_the_groups_template_unless_it_was_attached_and_an_age_only_if_given() {
    let fleet = "instances = [{ id = 'x', launch_time = 2026-01-04T23:00:00-02:00 }, { id = 'y', attached = true }]";
    let instances =
        read(&with_group(fleet), &["group.launch_template=web:2", "start=2026-01-05T02:00:00Z"]).unwrap().instances;
    assert_eq!((&instances[0].origin, instances[0].age), (&Origin::Launched("web:2".parse().ok()), Some(Span::HOUR)));
    assert_eq!((&instances[1].origin, instances[1].age), (&Origin::Attached, None));
}

#[test]
fn a_hook_waits_an_hour_and_abandons_and_its_handler_never_completes() {
    let hook = read(&in_hook("handler = {}"), &[]).unwrap().lifecycle_hooks.remove(0);
    assert_eq!((hook.heartbeat_timeout, hook.default_result), (Span::HOUR, HookResult::Abandon));
    let handler = hook.handler.unwrap();
    assert_eq!((handler.completes_after, handler.result), (Completion::When(Moment::Never), HookResult::Continue));
    assert_eq!((handler.runs_on, handler.starts_on), (RunsOn::Instance, vec![Trigger::Wait]));
}

#[test]
fn timing_keys_lie_over_their_preset() {
    let timing = |keys| read(&with_group(&format!("timing = {{ {keys} }}")), &[]).unwrap().timing;
    let (typical, instant) = (timing("launch = 9"), timing("launch = 9, preset = 'instant'"));
    assert_eq!([typical.launch, typical.startup, typical.launch_delay], [9, 120, 2].map(|s| Span::from_secs(s).into()));
    assert_eq!([instant.launch, instant.startup, instant.reaction], [9, 0, 0].map(|s| Span::from_secs(s).into()));
}

#[test]
fn a_value_may_be_spelled_in_any_case_and_a_time_in_words_or_seconds() {
    let plain = read(&in_hook("heartbeat_timeout = 5400, default_result = 'CONTINUE'"), &[]).unwrap();
    let changes = ["lifecycle_hooks.drain.transition=autoscaling:EC2_INSTANCE_TERMINATING", "provider=AWS"];
    assert_eq!(read(&in_hook("heartbeat_timeout = '1h 30m', default_result = 'continue'"), &changes).unwrap(), plain);
}

#[test]
fn the_settings_after_each_update_carry_no_copy_of_the_launch_history() {
    let actions = read(&in_action("update-auto-scaling-group", "launch_template = 'web:2'"), &[]).unwrap().actions;
    let mut document = Document::parse("web.toml", &in_group("launch_template = 'web:1'")).unwrap();
    document.add_actions(&actions);
    let updated = read(&document.to_toml(), &[]).unwrap().groups().remove(1);
    assert_eq!((updated.launch_source().unwrap().to_string(), updated.launch_history), ("web:2".into(), Vec::new()));
}

#[test]
fn an_update_keeps_what_it_omits_from_a_nested_table_even_after_being_written_out() {
    const TYPES: &str = "mixed_instances_policy.launch_template.overrides";
    const SPLIT: &str = "mixed_instances_policy.instances_distribution";
    let start = in_group(&format!(
        "{TYPES} = [{{ instance_type = 'x', weighted_capacity = 2 }}]
        {SPLIT} = {{ on_demand_base_capacity = 1, on_demand_percentage_above_base_capacity = 0 }}
        availability_zone_distribution.capacity_distribution_strategy = 'balanced-only'
        instance_lifecycle_policy.retention_triggers.terminate_hook_abandon = 'retain'"
    ));
    let after = |command: &str, keys: &str| {
        let actions = read(&in_action(command, keys), &[]).unwrap().actions;
        let mut document = Document::parse("web.toml", &start).unwrap();
        document.add_actions(&actions);
        read(&document.to_toml(), &[]).unwrap().groups().remove(1)
    };
    for change in [
        format!("{TYPES}=[{{ instance_type = 'y' }}]"),
        format!("{TYPES}=[]"),
        format!("{SPLIT}.spot_allocation_strategy='capacity-optimized'"),
        format!("{SPLIT}.on_demand_percentage_above_base_capacity=100"),
    ] {
        let wanted = read(&start, &[&format!("group.{change}")]).unwrap().group;
        assert_eq!(after("update-auto-scaling-group", &change), wanted, "{change}");
        assert_eq!(after("start-instance-refresh", &format!("desired_configuration.{change}")), wanted, "{change}");
    }
    let empty = "mixed_instances_policy.launch_template = {}, availability_zone_distribution = {}, \
                 instance_lifecycle_policy.retention_triggers = {}";
    assert_eq!(after("update-auto-scaling-group", empty), read(&start, &[]).unwrap().group);
}
