use crate::*;

fn refers(references: &[&str]) -> Value {
    json!({ "references": references })
}

/// A resource's values, and the names of those that are unknown until apply.
type Planned<'a> = (&'a str, Value, &'a [&'a str]);

pub(crate) fn resource(address: &str, values: &Value) -> Value {
    let type_name = address.split('.').find(|part| part.starts_with("aws_"));
    json!({ "address": address, "mode": "managed", "type": type_name, "values": values })
}

fn plan(resources: &[Planned<'_>], configuration: Value) -> Value {
    let planned: Vec<_> = resources.iter().map(|(address, values, _)| resource(address, values)).collect();
    let change = |(address, _, unknown): &Planned<'_>| {
        let unknown: Value = unknown.iter().map(|key| (*key, true)).collect();
        json!({ "address": address, "change": { "after_unknown": unknown } })
    };
    json!({
        "format_version": "1.2", "planned_values": { "root_module": { "resources": planned } },
        "resource_changes": resources.iter().map(change).collect::<Value>(),
        "configuration": { "root_module": configuration },
    })
}

pub(crate) fn state(resources: &[Value]) -> Value {
    json!({ "format_version": "1.0", "values": { "root_module": { "resources": resources } } })
}

fn block(type_name: &str, name: &str, expressions: Value) -> Value {
    json!({ "mode": "managed", "type": type_name, "name": name, "expressions": expressions })
}

pub(crate) fn sizes() -> Value {
    json!({ "min_size": 1, "max_size": 4 })
}

pub(crate) fn drain(timeout: u32) -> Value {
    json!({ "name": "drain", "lifecycle_transition": "autoscaling:EC2_INSTANCE_TERMINATING", "heartbeat_timeout": timeout })
}

const OWNER: &[&str] = &["autoscaling_group_name"];

fn timeouts(plan: &Value, group: &str) -> Vec<u64> {
    let hooks = checked(try_import(&[plan], Some(group))).scenario.lifecycle_hooks;
    hooks.iter().map(|hook| hook.heartbeat_timeout.as_secs()).collect()
}

#[test]
fn count_and_for_each_join_by_key() {
    for (keys, references) in [
        (["[0]", "[1]"], ["aws_autoscaling_group.web", "count.index"]),
        ([r#"["a.b"]"#, r#"["c"]"#], ["each.value.name", "each.value"]),
    ] {
        let groups = keys.map(|key| format!("aws_autoscaling_group.web{key}"));
        let hooks = keys.map(|key| format!("aws_autoscaling_lifecycle_hook.drain{key}"));
        let hook =
            block("aws_autoscaling_lifecycle_hook", "drain", json!({ "autoscaling_group_name": refers(&references) }));
        let hook = with(hook, json!({ "for_each_expression": refers(&["aws_autoscaling_group.web"]) }));
        let resources: [Planned<'_>; 4] = [
            (&groups[0], sizes(), &["name"]),
            (&groups[1], sizes(), &["name"]),
            (&hooks[0], drain(60), OWNER),
            (&hooks[1], drain(90), OWNER),
        ];
        let plan = plan(&resources, json!({ "resources": [hook] }));
        assert_eq!([timeouts(&plan, &groups[0]), timeouts(&plan, &groups[1])], [[60], [90]]);
    }
}

#[test]
fn references_are_followed_through_variables_and_outputs() {
    let group = block("aws_autoscaling_group", "this", json!({ "target_group_arns": refers(&["var.targets"]) }));
    let call = json!({
        "expressions": { "targets": refers(&["aws_lb_target_group.front.arn", "aws_lb_target_group.front"]) },
        "module": { "resources": [group], "outputs": { "name": { "expression": refers(&["aws_autoscaling_group.this.name"]) } } },
    });
    let owner = refers(&["module.pool[1].name", "module.pool[1]"]);
    let hook = block("aws_autoscaling_lifecycle_hook", "drain", json!({ "autoscaling_group_name": owner }));
    let (first, second) = ("module.pool[0].aws_autoscaling_group.this", "module.pool[1].aws_autoscaling_group.this");
    let unknown = &["name", "target_group_arns", "default_cooldown"];
    let resources: [Planned<'_>; 4] = [
        (first, sizes(), unknown),
        (second, sizes(), unknown),
        ("aws_autoscaling_lifecycle_hook.drain", drain(60), OWNER),
        ("aws_lb_target_group.front", json!({ "protocol": "HTTP", "deregistration_delay": "45" }), &["arn"]),
    ];
    let plan = plan(&resources, json!({ "resources": [hook], "module_calls": { "pool": call } }));
    assert_eq!((timeouts(&plan, first), timeouts(&plan, second)), (vec![], vec![60]));
    let Outcome { scenario, notes, .. } = checked(try_import(&[plan], Some(first)));
    assert_eq!(scenario.load_balancer.unwrap().deregistration_delay.as_secs(), 45);
    assert!(!notes.contains("unresolved"), "{notes}");
}

#[test]
fn an_alarm_finds_its_policy_and_its_group_before_they_exist() {
    let owner = refers(&["aws_autoscaling_group.web.name"]);
    let watching = json!({ "alarm_actions": refers(&["aws_autoscaling_policy.up.arn"]), "dimensions": owner });
    let alarm = json!({
        "alarm_name": "hot", "namespace": "AWS/EC2", "metric_name": "CPUUtilization", "threshold": 70,
        "comparison_operator": "GreaterThanThreshold",
    });
    let policy = json!({ "name": "up", "adjustment_type": "ChangeInCapacity", "scaling_adjustment": 1 });
    let resources: [Planned<'_>; 3] = [
        ("aws_autoscaling_group.web", sizes(), &["name"]),
        ("aws_autoscaling_policy.up", policy, &["arn", "autoscaling_group_name"]),
        ("aws_cloudwatch_metric_alarm.hot", alarm, &["alarm_actions", "dimensions"]),
    ];
    let blocks = [
        block("aws_autoscaling_policy", "up", json!({ "autoscaling_group_name": owner })),
        block("aws_cloudwatch_metric_alarm", "hot", watching),
    ];
    let scenario = imported(&[plan(&resources, json!({ "resources": blocks }))]).scenario;
    assert_eq!(
        scenario.all_alarms().map(|alarm| alarm.metric.name()).collect::<Vec<_>>(),
        ["ASGAverageCPUUtilization"]
    );
}

#[test]
fn terraforms_own_defaults_apply() {
    let group = json!({
        "name": "web", "suspended_processes": ["AZRebalance"], "initial_lifecycle_hook": [drain(60)],
        "default_instance_warmup": 0,
    });
    let night = json!({ "scheduled_action_name": "night", "recurrence": "0 22 * * *", "max_size": "-1", "desired_capacity": 1 });
    let Outcome { scenario, .. } = imported(&[state(&[
        resource("aws_autoscaling_group.web", &with(sizes(), group)),
        resource("aws_autoscaling_schedule.night", &night),
    ])]);
    let (group, night) = (&scenario.group, &scenario.scheduled_actions[0]);
    assert_eq!((group.health_check_grace_period.as_secs(), group.default_instance_warmup.0), (300, None));
    assert_eq!((group.suspended_processes.len(), scenario.lifecycle_hooks.len()), (1, 1));
    assert_eq!((night.min_size, night.max_size, night.desired_capacity), (Some(0), None, Some(1)));
}

#[test]
fn groups_of_one_name_are_chosen_by_address() {
    let named = with(sizes(), json!({ "name": "web" }));
    let files = [state(&["east", "west"].map(|name| resource(&format!("aws_autoscaling_group.{name}"), &named)))];
    let refusal = try_import(&files, Some("web")).unwrap_err().to_string();
    assert_has(&refusal, &["2 groups named `web`", "aws_autoscaling_group.east (web)"]);
    let by_address = checked(try_import(&files, Some("aws_autoscaling_group.west")));
    assert_eq!(by_address.scenario.group.name, "web");
    assert_eq!(checked(try_import(&files, Some("west"))).toml, by_address.toml);
}

#[test]
fn sensitive_values_are_never_copied() {
    let values = json!({ "name": "SECRET", "termination_policies": ["SECRET"], "tag": [{ "value": "SECRET" }] });
    let marks = json!({ "sensitive_values": { "name": true, "termination_policies": [true] } });
    let outcome = imported(&[state(&[with(resource("aws_autoscaling_group.web", &with(sizes(), values)), marks)])]);
    assert!(!outcome.toml.contains("SECRET"), "{}", outcome.toml);
    assert_has(&outcome.notes, &["TerminationPolicies is unresolved", "sensitive"]);
}

#[test]
fn a_states_blank_values_mean_that_nothing_was_sent() {
    let initial = with(drain(0), json!({ "default_result": "" }));
    let template = json!([{ "id": "lt-1", "name": "unknown", "version": "" }]);
    let group = with(sizes(), json!({ "initial_lifecycle_hook": [initial], "launch_template": template }));
    let scenario = imported(&[state(&[resource("aws_autoscaling_group.web", &group)])]).scenario;
    assert_eq!(hooks(&scenario), [("drain", 3600)]);
    assert_eq!(scenario.group.launch_source().unwrap().to_string(), "lt-1:$Default");
}

#[test]
fn a_policys_zero_cooldown_counts_only_if_it_was_written() {
    for (default, is_written) in [(json!(0), true), (json!(null), false)] {
        let policy =
            json!({ "name": "up", "adjustment_type": "ChangeInCapacity", "scaling_adjustment": 1, "cooldown": 0 });
        let resources: [Planned<'_>; 2] =
            [("aws_autoscaling_group.web", sizes(), &[]), ("aws_autoscaling_policy.up", policy, &[])];
        let blocks = [block("aws_autoscaling_policy", "up", json!({ "cooldown": refers(&["var.rest"]) }))];
        let toml = imported(&[plan(
            &resources,
            json!({ "resources": blocks, "variables": { "rest": { "default": default } } }),
        )])
        .toml;
        assert_eq!(toml.contains("\ncooldown = \"0s\""), is_written, "{toml}");
    }
}

#[test]
fn a_hook_that_names_one_of_two_namesakes_is_asked_about() {
    let (named, hook) =
        (with(sizes(), json!({ "name": "web" })), with(drain(60), json!({ "autoscaling_group_name": "web" })));
    let [east, west] = ["east", "west"].map(|name| resource(&format!("aws_autoscaling_group.{name}"), &named));
    let files = [state(&[east, west, resource("aws_autoscaling_lifecycle_hook.drain", &hook)])];
    assert_has(
        &try_import(&files, Some("east")).unwrap_err().to_string(),
        &["--owner aws_autoscaling_lifecycle_hook.drain="],
    );
}

#[test]
fn a_target_group_that_the_plan_only_looks_up_gives_its_delay() {
    let looked_up = json!({
        "address": "data.aws_lb_target_group.front", "mode": "data",
        "values": { "arn": "arn:front", "protocol": "HTTP", "deregistration_delay": "15" },
    });
    let group = with(sizes(), json!({ "target_group_arns": ["arn:front"] }));
    let plan = plan(&[("aws_autoscaling_group.web", group, &[])], json!({}));
    assert_eq!(delay(&imported(&[with(plan, json!({ "prior_state": state(&[looked_up]) }))]).scenario), Some(15));
}

/// A plan that changes an existing group, which has the target group `arn:old`, and makes these `other` changes.
fn updated(changes: Value, other: Value) -> Scenario {
    let before = with(
        sizes(),
        json!({
            "name": "web", "desired_capacity": 2, "target_group_arns": ["arn:old"],
            "traffic_source": [{ "identifier": "arn:old", "type": "elbv2" }],
            "mixed_instances_policy": [{ "instances_distribution": [{ "on_demand_percentage_above_base_capacity": 0 }] }],
        }),
    );
    let target_group = |arn, secs| json!({ "arn": arn, "protocol": "HTTP", "deregistration_delay": secs });
    let resources: [Planned<'_>; 3] = [
        ("aws_autoscaling_group.web", with(before.clone(), changes), &[]),
        ("aws_lb_target_group.old", target_group("arn:old", 600), &[]),
        ("aws_lb_target_group.new", target_group("arn:new", 5), &[]),
    ];
    let mut plan = plan(&resources, json!({}));
    plan["resource_changes"][0]["change"]["before"] = before;
    plan["resource_changes"].as_array_mut().unwrap().push(json!({ "change": other }));
    imported(&[plan]).scenario
}

#[test]
fn a_balancer_that_the_plan_detaches_is_gone_from_every_list() {
    assert_eq!(delay(&updated(json!({}), json!({}))), Some(600));
    assert_eq!(delay(&updated(json!({ "target_group_arns": ["arn:new"] }), json!({}))), Some(5));
    assert_eq!(delay(&updated(json!({ "target_group_arns": [] }), json!({}))), None);
    let attachment = json!({ "autoscaling_group_name": "web", "lb_target_group_arn": "arn:old" });
    assert_eq!(delay(&updated(json!({}), json!({ "actions": ["delete"], "before": attachment }))), None);
}

#[test]
fn the_desired_capacity_follows_a_new_bound_and_a_new_template_ends_a_mix() {
    assert_eq!(updated(json!({ "min_size": 3 }), json!({})).group.desired_capacity, 3);
    assert_eq!(updated(json!({}), json!({})).group.purchase_split(), Some((0, 0)));
    assert_eq!(updated(json!({ "launch_template": [{ "name": "plain" }] }), json!({})).group.purchase_split(), None);
}
