//! Values that read well but break a limit, or do not go together.

use crate::harness::*;

#[test]
fn the_top_of_the_file_is_checked() {
    assert_problem(&with_group("format = 2"), "format", 2, "upgrade asgsim");
    assert_problem(&with_group("duration = 0"), "duration", 2, "above zero");
    assert_problem(&with_group("duration = '11years'"), "duration", 2, "ten years");
}

#[test]
fn the_sizes_are_required_ordered_and_limited() {
    assert_problem("[group]\nmin_size = 1", "group", 1, "`max_size` is missing");
    assert_problem("[group]\nmin_size = 5\nmax_size = 4", "group.min_size", 2, "above `max_size`, which is 4");
    assert_problem("[group]\nmin_size = 0\nmax_size = 1000001", "group.max_size", 3, "limit of 1000000");
}

#[test]
fn each_group_key_is_checked() {
    let zones = format!("{:?}", (0..101).collect::<Vec<_>>());
    let band = "{ min_healthy_percentage = 50, max_healthy_percentage = 151 }";
    for (key, value, below, words) in [
        ("desired_capacity", "5", "", "to `max_size` 4, not 5"),
        ("availability_zones", "[]", "", "from 1 to 100 zones"),
        ("availability_zones", &zones, "", "from 1 to 100 zones"),
        ("availability_zones", "['a', 'a']", "[1]", "listed twice"),
        ("name", &format!("'{}'", "x".repeat(256)), "", "at most 255"),
        ("launch_configuration", "'lc'\nlaunch_template = 'web:1'", "", "not both"),
        ("hourly_price", "-1", "", "from 0"),
        ("hourly_price", "nan", "", "from 0"),
        ("max_instance_lifetime", "'23h'", "", "at least"),
        ("termination_policies", "['Default', 'OldestInstance']", "[0]", "must come last"),
        ("termination_policies", "['OldestInstance', 'Custom']", "[1]", "must come first"),
        ("termination_policies", "['arn:aws:lambda:r:1:function:f:$LATEST']", "[0]", "refuses $LATEST"),
        ("instance_maintenance_policy", band, ".max_healthy_percentage", "from 100 to 150"),
        ("removal_policies", "['OldestInstance']", "", "counterpart is `termination_policies`"),
        ("suspended_processes", "['ScaleIn']", "", "counterpart is `Terminate`"),
        ("health_check_type", "'ECS'", "", "counterpart is `EC2`"),
    ] {
        assert_problem(&in_group(&format!("{key} = {value}")), &format!("group.{key}{below}"), 4, words);
    }
}

#[test]
fn instance_types_are_distinct_and_all_weighted_or_none() {
    let key = "mixed_instances_policy.launch_template.overrides";
    let types =
        |second| in_group(&format!("{key} = [{{ instance_type = 'a', weighted_capacity = 2 }}, {{ {second} }}]"));
    assert_problem(&types("instance_type = 'b'"), &format!("group.{key}[1]"), 4, "every type, or to none");
    let twice = types("instance_type = 'a', weighted_capacity = 1");
    assert_problem(&twice, &format!("group.{key}[1].instance_type"), 4, "listed twice");
}

#[test]
fn alibaba_takes_one_or_two_different_steps_with_a_custom_one_first() {
    for (steps, below, words) in [
        ("[]", "", "one or two steps"),
        ("['OldestInstance', 'OldestInstance']", "[1]", "must differ"),
        ("['OldestInstance', 'CustomPolicy']", "[1]", "must come first"),
    ] {
        let toml = format!("provider = 'alibaba'\n{}", in_group(&format!("removal_policies = {steps}")));
        assert_problem(&toml, &format!("group.removal_policies{below}"), 5, words);
    }
}

#[test]
fn each_instance_is_checked() {
    for (keys, key, words) in [
        ("id = 'x'", "id", "listed twice"),
        ("id = 'oldest'", "id", "cannot be an id"),
        ("id = ''", "id", "cannot be empty"),
        ("id = 'y', age = 1, launch_time = 2025-01-01", "age", "not both"),
        ("id = 'y', launch_time = 2027-01-01", "launch_time", "set `start`"),
        ("id = 'y', state = 'Removing'", "state", "counterpart is `Terminating`"),
        ("id = 'y', attached = true, launch_template = 'web:1'", "attached", "added by hand"),
        ("id = 'y', market = 'spot', disable_api_termination = true", "disable_api_termination", "Spot"),
        ("id = 'y', weighted_capacity = 0", "weighted_capacity", "from 1 to 999"),
    ] {
        let toml = with_group(&format!("instances = [{{ id = 'x' }},\n{{ {keys} }}]"));
        assert_problem(&toml, &format!("instances[1].{key}"), 3, words);
    }
    let zoneless = in_group("availability_zones = ['a', 'b']\n[[instances]]\nid = 'x'");
    assert_problem(&zoneless, "instances[0]", 5, "`zone` is missing");
}

#[test]
fn each_hook_key_is_checked() {
    for (key, value, words) in [
        ("heartbeat_timeout", "29", "from 30s to 48h"),
        ("heartbeat_timeout", "172801", "from 30s to 48h"),
        ("default_result", "'ROLLBACK'", "belongs to Alibaba"),
        ("notification_metadata", &format!("'{}'", "x".repeat(4001)), "at most 4000"),
        ("handler.completes_after", "'idel'", "\"idle\", \"drained\", \"no-running-tasks\" or \"never\""),
        ("handler.heartbeat_every", "0", "at least 1s"),
        ("handler.concurrency", "0", "from 1"),
        ("handler.miss_probability", "5", "from 0 to 1"),
        ("handler.starts_on", "[]", "never start"),
    ] {
        assert_problem(&in_hook(&format!("{key} = {value}")), &format!("lifecycle_hooks[0].{key}"), 2, words);
    }
}

#[test]
fn hooks_are_few_and_have_a_transition_and_a_name_of_their_own() {
    let hooks = |entries: &str| with_group(&format!("lifecycle_hooks = [{entries}]"));
    let named = |name: &str| format!("{{ name = '{name}', transition = 'launching' }},");
    assert_problem(&hooks("{ name = 'x' }"), "lifecycle_hooks[0]", 2, "`transition` is missing");
    assert_problem(&hooks(&named("a b")), "lifecycle_hooks[0].name", 2, "only letters");
    assert_problem(&hooks(&named("x").repeat(2)), "lifecycle_hooks[1].name", 2, "listed twice");
    assert_problem(
        &hooks(&(0..51).map(|n| named(&n.to_string())).collect::<String>()),
        "lifecycle_hooks",
        2,
        "at most 50",
    );
    let early = hooks("{ name = 'x', transition = 'launching', handler.starts_on = ['terminating'] }");
    assert_problem(&early, "lifecycle_hooks[0].handler.starts_on", 2, "only on \"wait\"");
}

#[test]
fn an_action_needs_the_flags_that_its_call_does() {
    for (command, keys, below, words) in [
        ("set-desired-capacity", "", "", "`desired_capacity` is missing"),
        ("enter-standby", "instance_ids = ['x']", "", "false launches a replacement"),
        ("terminate-instance-in-auto-scaling-group", "instance_id = 'x'", "", "false launches a replacement"),
        ("record-lifecycle-action-heartbeat", "lifecycle_hook_name = 'h'", "", "or `lifecycle_action_token`"),
        ("complete-lifecycle-action", "lifecycle_hook_name = 'h', instance_id = 'x'", "", "CONTINUE or ABANDON"),
        ("put-lifecycle-hook", "lifecycle_hook_name = 'h', heartbeat_timeout = 1", ".heartbeat_timeout", "from 30s"),
        ("update-auto-scaling-group", "hourly_price = -1", ".hourly_price", "from 0"),
        ("suspend-processes", "auto_scaling_group_name = 'api'", ".auto_scaling_group_name", "not named `api`"),
        ("attach-instances", "instance_ids = ['random']", ".instance_ids", "already in service"),
    ] {
        assert_problem(&in_action(command, keys), &format!("actions[0]{below}"), 2, words);
    }
}

#[test]
fn an_expectation_must_be_able_to_pass_and_to_fail() {
    for (metric, bounds, below, words) in [
        ("work_lost", "max = 0", "", "no work to measure"),
        ("cost", "max = 1", "", "hourly_price"),
        ("launched", "", "", "give `min`, `max` or both"),
        ("launched", "min = 2, max = 1", "", "`min` is above `max`"),
        ("launched", "max = '1h'", ".max", "not a time"),
    ] {
        assert_problem(
            &with_group(&format!("expect.{metric} = {{ {bounds} }}")),
            &format!("expect.{metric}{below}"),
            2,
            words,
        );
    }
}
