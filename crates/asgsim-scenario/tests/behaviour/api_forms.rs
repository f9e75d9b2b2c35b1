//! Keys copied from a provider's API mean the same as the format's shorter ones.

use crate::harness::*;

#[track_caller]
fn assert_same(long: &str, short: &str) {
    assert_eq!(read(long, &[]).unwrap(), read(short, &[]).unwrap());
}

#[test]
fn a_mixed_policy_can_name_its_template_and_quote_its_weights() {
    let long = "mixed_instances_policy.launch_template = { overrides = [{ instance_type = 'm', weighted_capacity = '5' }], \
                launch_template_specification = { launch_template_name = 'web', version = '2' } }";
    let short = "launch_template = 'web:2', \
                 mixed_instances_policy.launch_template.overrides = [{ instance_type = 'm', weighted_capacity = 5 }]";
    let group = |keys| format!("group = {{ min_size = 0, max_size = 9, {keys} }}");
    assert_same(&group(long), &group(short));
}

#[test]
fn target_tracking_can_be_nested_and_an_override_still_wins() {
    let policy = |keys| {
        with_group(&format!("scaling_policies = [{{ name = 'p', policy_type = 'TargetTrackingScaling', {keys} }}]"))
    };
    let long = policy(
        "target_tracking_configuration = { target_value = 50, \
         predefined_metric_specification = { predefined_metric_type = 'ASGAverageCPUUtilization' } }",
    );
    assert_same(&long, &policy("metric = 'ASGAverageCPUUtilization', target_value = 50"));
    let overridden = read(&long, &["scaling_policies.p.target_value=70"]).unwrap();
    assert_eq!(overridden, read(&policy("metric = 'ASGAverageCPUUtilization', target_value = 70"), &[]).unwrap());
}

#[test]
fn a_negated_flag_is_false() {
    assert_same(
        &in_action("enter-standby", "instance_ids = ['i-1'], no_should_decrement_desired_capacity = true"),
        &in_action("enter-standby", "instance_ids = ['i-1'], should_decrement_desired_capacity = false"),
    );
}

#[test]
fn an_instance_can_be_written_as_the_api_lists_it() {
    let long = "instance_id = 'x', availability_zone = 'b', lifecycle_state = 'Standby', weighted_capacity = '2', \
                protected_from_scale_in = true, launch_template = { launch_template_id = 'lt-1', version = '3' }";
    let short =
        "id = 'x', zone = 'b', state = 'Standby', weighted_capacity = 2, protected = true, launch_template = 'lt-1:3'";
    let fleet = |keys| with_group(&format!("instances = [{{ {keys} }}]"));
    assert_same(&fleet(long), &fleet(short));
}

fn tracking(keys: &str) -> String {
    with_group(&format!("scaling_policies = [{{ policy_type = 'TargetTrackingScaling', {keys} }}]"))
}

#[test]
fn an_override_wins_whichever_form_it_and_the_file_have() {
    let short = tracking("name = 'p', metric = 'QueueLength', target_value = 5");
    let long = tracking("policy_name = 'p', metric_name = 'QueueLength', target_value = 5");
    let wanted = read(&tracking("name = 'p', metric = 'BacklogPerInstance', target_value = 7"), &[]).unwrap();
    for (file, metric) in [(&short, "metric_name"), (&long, "metric")] {
        let metric = format!("scaling_policies.p.{metric}=BacklogPerInstance");
        let changes = [&metric, "scaling_policies.p.target_tracking_configuration.target_value=7"];
        assert_eq!(read(file, &changes).unwrap(), wanted);
    }
}

#[test]
fn a_problem_points_at_a_key_in_its_long_form() {
    let toml = in_group("[load_balancer]\nhealthy_threshold_count = 1");
    assert_problem(&toml, "load_balancer.healthy_threshold", 5, "from 2 to 10");
    let report = read(&toml, &["load_balancer.healthy_threshold_count=11"]).unwrap_err().to_string();
    assert!(report.contains("--> --set load_balancer.healthy_threshold_count=11"), "{report}");
}

#[test]
fn an_alarm_whose_actions_are_disabled_disables_its_policy() {
    let policy = |own, alarm| {
        with_group(&format!(
            "scaling_policies = [{{ name = 'p', adjustment_type = 'ChangeInCapacity', scaling_adjustment = 1, {own} \
             alarm = {{ {alarm} metric = 'QueueLength', comparison_operator = '>', threshold = 1 }} }}]"
        ))
    };
    assert_same(&policy("", "actions_enabled = true,"), &policy("", ""));
    assert_same(&policy("enabled = true,", "no_actions_enabled = true,"), &policy("enabled = false,", ""));
    assert_problem(&policy("", "actions_enabled = 'no',"), "scaling_policies[0].alarm.actions_enabled", 2, "or false");
}

#[test]
fn tags_are_read_in_each_form_that_aws_and_its_tools_have_and_any_other_form_is_reported() {
    let tags_of = |written: &str| {
        let scenario = read(&in_group(&format!("tags = {written}")), &[]).unwrap();
        let tags = scenario.group.tags.0.iter().map(|it| format!("{}={} {}", it.key, it.value, it.propagate_at_launch));
        (Vec::from_iter(tags).join(", "), asgsim_scenario::findings(&scenario)[0].message.contains("has no tags"))
    };
    assert_eq!(tags_of("{ no_ssh = true, 'k8s.io/a' = 1 }"), ("no_ssh=true true, k8s.io/a=1 true".into(), false));
    let listed = "[{ key = 'a', value = 'x' }, { Key = 'a', PropagateAtLaunch = 'False', ResourceId = 'web' }]";
    assert_eq!(tags_of(listed), ("a= false".into(), false));
    assert_eq!(tags_of("['Key=a,Value=b']"), (String::new(), true));
}

#[test]
fn keys_that_a_run_does_without_are_reported_and_change_nothing_else() {
    let keys = "tags = [{ key = 'a', value = 'b' }]\nservice_linked_role_arn = 'arn'\ntarget_group_arns = []\n\
                vpc_zone_identifier = 'subnet-1,subnet-2'\nmixed_instances_policy.instances_distribution.spot_max_price = '0.1'";
    let scenario = read(&in_group(keys), &[]).unwrap();
    assert_eq!(scenario.group, read(&in_group("mixed_instances_policy = {}\ntags.a = 'b'"), &[]).unwrap().group);
    let found = asgsim_scenario::findings(&scenario);
    assert!(found.iter().all(|finding| finding.code == "not-modelled"));
    assert_eq!(
        found.iter().map(|finding| finding.message.split(". ").next().unwrap()).collect::<Vec<_>>(),
        [
            "`tags` and `service_linked_role_arn` are read, but with no effect on a run.",
            "`vpc_zone_identifier` is not modelled",
            "`spot_max_price` is not modelled",
        ]
    );
}

#[test]
fn a_providers_key_is_unknown_in_a_table_that_the_api_does_not_give_it() {
    assert_problem(&in_hook("tags = []"), "lifecycle_hooks[0].tags", 2, "unknown key");
}

#[test]
fn a_key_that_cannot_be_honoured_says_what_to_write_instead() {
    let batch = "instance_ids = ['i-1', 'i-2'], should_decrement_desired_capacity = true";
    let toml = in_action("Terminate-Instance-In-Auto-Scaling-Group", batch);
    assert_problem(&toml, "actions[0].instance_ids", 2, "one action for each instance");
    let toml = in_group("mixed_instances_policy.launch_template.overrides = [{ instance_requirements = {} }]");
    let key = "group.mixed_instances_policy.launch_template.overrides[0].instance_requirements";
    assert_problem(&toml, key, 4, "list the types");
    let toml = tracking(
        "name = 'p', target_tracking_configuration = { target_value = 1, customized_metric_specification = {} }",
    );
    assert_problem(&toml, "scaling_policies[0].customized_metric_specification", 2, "[[signals]]");
}

#[test]
fn a_hook_may_name_the_scenarios_group_and_no_other() {
    let (toml, name) = (in_hook("auto_scaling_group_name = 'web'"), ["group.auto_scaling_group_name=web"]);
    assert_eq!(read(&toml, &name).unwrap(), read(&in_hook(""), &["group.name=web"]).unwrap());
    assert_problem(&toml, "lifecycle_hooks[0].auto_scaling_group_name", 2, "not the name of the scenario's group");
}

#[test]
fn a_mistyped_key_inside_a_long_form_is_still_an_error() {
    let toml = "group = { min_size = 0, max_size = 9, launch_template = { launch_template_name = 'web', verson = 2 } }";
    assert_eq!(faulty_keys(toml), ["group.launch_template"]);
}
