use asgsim_scenario::*;

use crate::examples::filled_in;
use crate::terraform::{drain, resource};
use crate::{Outcome, Value, assert_has, checked, imported, json, try_import, with};

fn template(attributes: Value, properties: Value) -> Value {
    let source = json!({ "LaunchTemplateName": "web", "Version": "7" });
    let usual = json!({ "MinSize": "2", "MaxSize": "8", "DesiredCapacity": "6", "LaunchTemplate": source });
    let group = json!({ "Type": "AWS::AutoScaling::AutoScalingGroup", "Properties": with(usual, properties) });
    json!({
        "Parameters": { "Pause": { "Type": "String", "Default": "PT12M30S" }, "Open": { "Type": "Number" } },
        "Conditions": { "Never": { "Fn::Equals": [1, 2] } },
        "Resources": { "Web": with(group, attributes) },
    })
}

fn rolling(members: Value) -> Value {
    json!({ "UpdatePolicy": { "AutoScalingRollingUpdate": members } })
}

#[track_caller]
fn update(scenario: &Scenario) -> &UpdateStack {
    match scenario.actions.last().map(|action| &action.command) {
        Some(Command::UpdateStack(update)) => update,
        other => panic!("{other:?}"),
    }
}

fn sources(scenario: &Scenario) -> [Option<String>; 2] {
    [scenario.group.launch_source(), update(scenario).launch_source()].map(|source| Some(source?.to_string()))
}

#[test]
fn a_rolling_policy_deploys_the_next_version_in_a_run_that_outlasts_its_rollback() {
    let members = json!({
        "MaxBatchSize": "2", "MinInstancesInService": { "Fn::If": ["Never", 1, 5] }, "PauseTime": { "Ref": "Pause" },
        "WaitOnResourceSignals": "True", "MinSuccessfulInstancesPercent": 80.0, "MinActiveInstancesPercent": "90",
        "SuspendProcesses": ["AlarmNotification", "AZRebalance"],
    });
    let files = [template(rolling(members), json!({}))];
    let scenario = imported(&files).scenario;
    let expected = RollingUpdate {
        max_batch_size: 2,
        min_instances_in_service: 5,
        pause_time: Some(StackTime(Span::from_secs(750))),
        wait_on_resource_signals: true,
        min_successful_instances_percent: 80,
        min_active_instances_percent: 90,
        suspend_processes: vec![Process::AlarmNotification, Process::AzRebalance],
    };
    assert_eq!((update(&scenario).method(), scenario.actions.len()), (UpdateMethod::Rolling(&expected), 1));
    assert_eq!(sources(&scenario), [Some("web:7".into()), Some("web:8".into())]);
    assert_eq!(update(&scenario).configured_capacity, Some(ConfiguredCapacity(Some(6))));
    assert!(scenario.duration > Some(Span::from_secs(750) * 8));
    let bound = filled_in(&files).expect.into_iter().find(|it| it.metric == Metric::MinServing).unwrap();
    assert_eq!(bound.min, Some(5.0));
}

#[test]
fn a_replacing_policy_outranks_a_rolling_one_only_if_it_will_replace() {
    let scenario = |replacing: Value| {
        let attributes = json!({
            "UpdatePolicy": { "AutoScalingReplacingUpdate": replacing, "AutoScalingRollingUpdate": {} },
            "CreationPolicy": {
                "ResourceSignal": { "Count": "4", "Timeout": "PT10H" },
                "AutoScalingCreationPolicy": { "MinSuccessfulInstancesPercent": "50" },
            },
        });
        let properties = json!({ "DesiredCapacity": null, "LaunchTemplate": null, "LaunchConfigurationName": "lc" });
        imported(&[template(attributes, properties)]).scenario
    };
    let replaced = scenario(json!({ "WillReplace": "true" }));
    assert!(
        matches!(update(&replaced).method(), UpdateMethod::Replacing(Some(policy)) if policy.signals_needed() == 2)
    );
    assert_eq!(update(&replaced).configured_capacity, Some(ConfiguredCapacity(None)));
    assert_eq!(sources(&replaced), [Some("lc".into()), Some("lc-2".into())]);
    assert!(replaced.duration > Some(Span::HOUR * 10));
    for replacing in [json!({}), json!({ "WillReplace": false })] {
        assert!(matches!(update(&scenario(replacing)).method(), UpdateMethod::Rolling(_)));
    }
}

#[test]
fn a_policy_that_replaces_nothing_or_is_not_valid_leaves_the_first_drain() {
    for (attributes, note) in [
        (json!({ "UpdatePolicy": { "AutoScalingReplacingUpdate": {} } }), ""),
        (
            json!({ "UpdatePolicy": { "Fn::If": ["Never", { "AutoScalingRollingUpdate": {} }, { "Ref": "AWS::NoValue" }] } }),
            "",
        ),
        (json!({ "UpdatePolicy": { "Fn::ImportValue": "policy" } }), "UpdatePolicy is unresolved"),
        (rolling(json!({ "PauseTime": "PT2H" })), "pause_time"),
    ] {
        let Outcome { toml, notes, .. } = imported(&[template(attributes, json!({}))]);
        assert!(!toml.contains("do = \"update-stack\"") && toml.contains("set-desired-capacity"), "{toml}");
        assert_has(&notes, &[note]);
    }
}

#[test]
fn members_that_cannot_be_used_are_named() {
    let members = json!({ "MaxBatchSize": { "Ref": "Open" }, "SuspendProcesses": ["Sleep"], "Haste": 1 });
    let notes = imported(&[template(rolling(members), json!({}))]).notes;
    assert_has(&notes, &["MaxBatchSize is unresolved", "`Sleep`", "Haste"]);
    let refusal = try_import(&[template(rolling(json!({ "PauseTime": "PT-" })), json!({}))], None).unwrap_err();
    assert_has(&refusal.to_string(), &["Web.UpdatePolicy.AutoScalingRollingUpdate.PauseTime", "PT5M30S"]);
}

#[test]
fn an_update_that_takes_no_instance_out_follows_the_first_drain() {
    let empty = template(rolling(json!({})), json!({ "MinSize": 0, "DesiredCapacity": 0 }));
    let refused = template(rolling(json!({ "MinInstancesInService": 8 })), json!({}));
    for (template, note) in [(empty, ""), (refused, "would refuse the stack update")] {
        let Outcome { scenario, toml, notes } = imported(&[template]);
        assert!(
            matches!(update(&scenario).method(), UpdateMethod::Rolling(_)) && toml.contains("set-desired-capacity")
        );
        assert_has(&notes, &[note]);
    }
}

const GROUP: &str = "aws_autoscaling_group.web";
const CREATE_FIRST: [&str; 2] = ["create", "delete"];
const DESTROY_FIRST: [&str; 2] = ["delete", "create"];

/// A plan that replaces a group of 5 on version 3 by one on version 4, and has `others` as type, actions and values.
fn replacing<const N: usize>(
    actions: [&str; N],
    before: Value,
    after: Value,
    others: &[(&str, &[&str], Value)],
) -> Value {
    let usual = |version: &str| {
        let template = json!([{ "id": "lt-1", "name": "web", "version": version }]);
        json!({ "name": format!("web-{version}"), "min_size": 2, "max_size": 6, "launch_template": template })
    };
    let (before, after) = (with(with(usual("3"), json!({ "desired_capacity": 5 })), before), with(usual("4"), after));
    let mut changes = vec![json!({ "address": GROUP, "change": { "actions": actions[..], "before": before } })];
    let mut planned = vec![resource(GROUP, &after)];
    for (type_name, actions, values) in others {
        let address = format!("{type_name}.part");
        let of = |group: &Value| with(values.clone(), json!({ "autoscaling_group_name": group["name"] }));
        changes.push(
            json!({ "address": address, "type": type_name, "change": { "actions": actions, "before": of(&before) } }),
        );
        planned.push(resource(&address, &of(&after)));
    }
    json!({ "format_version": "1.2", "planned_values": { "root_module": { "resources": planned } }, "resource_changes": changes })
}

#[test]
fn a_plan_that_replaces_the_group_goes_from_the_old_one_to_the_new() {
    let before = json!({ "force_delete": true, "timeouts": { "delete": "1h30m", "update": null } });
    let after = json!({
        "wait_for_capacity_timeout": "0", "min_elb_capacity": 2, "wait_for_elb_capacity": 0, "force_delete": false,
        "instance_refresh": [{ "strategy": "Rolling" }],
    });
    let Outcome { scenario, toml, notes } = imported(&[replacing(CREATE_FIRST, before, after, &[])]);
    let expected = TerraformReplacement {
        create_before_destroy: true,
        wait_for_capacity_timeout: Span::ZERO,
        min_elb_capacity: Some(2),
        wait_for_elb_capacity: None,
        force_delete: true,
        timeouts: TerraformTimeouts { delete: Span::MINUTE * 90 },
    };
    assert_eq!((update(&scenario).terraform, scenario.group.desired_capacity), (Some(expected), 5));
    assert_eq!(sources(&scenario), [Some("web:3".into()), Some("web:4".into())]);
    assert_eq!(update(&scenario).configured_capacity, Some(ConfiguredCapacity(None)));
    assert!(!toml.contains("start-instance-refresh") && !notes.contains("starts at its min_size"), "{toml}");
}

#[test]
fn destroying_first_is_held_to_keeping_something_in_service() {
    let same = json!({ "launch_template": [{ "id": "lt-1", "name": "web", "version": "3" }], "desired_capacity": 3 });
    let scenario = filled_in(&[replacing(DESTROY_FIRST, json!({}), same, &[])]);
    assert_eq!(update(&scenario).terraform, Some(TerraformReplacement::default()));
    assert_eq!(
        (sources(&scenario)[1].clone(), update(&scenario).configured_capacity),
        (None, Some(ConfiguredCapacity(Some(3))))
    );
    assert!(scenario.expect.iter().any(|it| it.metric == Metric::MinServing && it.min == Some(1.0)));
}

#[test]
fn new_bounds_are_widened_for_the_old_group_and_still_size_the_new_one() {
    let scenario =
        imported(&[replacing(CREATE_FIRST, json!({}), json!({ "min_size": 6, "max_size": 9 }), &[])]).scenario;
    assert_eq!((scenario.group.min_size, scenario.group.desired_capacity), (5, 5));
    assert_eq!(update(&scenario).configured_capacity, Some(ConfiguredCapacity(Some(6))));
}

#[test]
fn only_hooks_that_a_group_has_at_the_time_hold_its_instances() {
    const HOOK: &str = "aws_autoscaling_lifecycle_hook";
    let deletes = |before: &Value, after: &Value, others: &[(&str, &[&str], Value)]| {
        let scenario = imported(&[replacing(CREATE_FIRST, before.clone(), after.clone(), others)]).scenario;
        matches!(scenario.actions[0].command, Command::DeleteLifecycleHook { .. })
    };
    let boot = with(drain(60), json!({ "lifecycle_transition": "autoscaling:EC2_INSTANCE_LAUNCHING" }));
    let (none, draining) = (json!({}), json!({ "initial_lifecycle_hook": [drain(60)] }));
    assert!(!deletes(&draining, &draining, &[]));
    assert!(deletes(&none, &draining, &[]));
    assert!(deletes(&none, &none, &[(HOOK, &DESTROY_FIRST, drain(60))]));
    assert!(!deletes(&none, &none, &[(HOOK, &["no-op"], drain(60))]));
    assert!(!deletes(&none, &json!({ "initial_lifecycle_hook": [boot] }), &[]));
    assert!(deletes(&none, &none, &[(HOOK, &DESTROY_FIRST, boot)]));
}

#[test]
fn what_a_replacement_cannot_show_is_noted() {
    let attachment = ("aws_autoscaling_attachment", &DESTROY_FIRST[..], json!({ "elb": "front" }));
    let plan = replacing(CREATE_FIRST, json!({}), json!({ "suspended_processes": ["AZRebalance"] }), &[attachment]);
    assert_has(
        &imported(&[plan]).notes,
        &["new value of suspended_processes", "destroys aws_autoscaling_attachment.part"],
    );
}

#[test]
fn the_old_groups_sensitive_values_are_never_copied() {
    let before = json!({ "launch_template": [], "launch_configuration": "SECRET" });
    let mut plan = replacing(DESTROY_FIRST, before, json!({}), &[]);
    plan["resource_changes"][0]["change"]["before_sensitive"] = json!({ "launch_configuration": true });
    assert!(!checked(try_import(&[plan], None)).toml.contains("SECRET"));
}

#[test]
fn a_template_keeps_its_name_where_the_new_group_has_only_its_id() {
    let plan =
        replacing(CREATE_FIRST, json!({}), json!({ "launch_template": [{ "id": "lt-1", "version": "4" }] }), &[]);
    assert_eq!(sources(&imported(&[plan]).scenario), [Some("web:3".into()), Some("web:4".into())]);
}

#[test]
fn a_new_version_in_place_is_an_update_only_where_it_leaves_a_pool_behind() {
    let changed = |values: Value| imported(&[replacing(["update"], values.clone(), values, &[])]).scenario;
    let pooled = changed(json!({ "warm_pool": [{ "min_size": 1 }] }));
    assert_eq!(sources(&pooled), [Some("web:3".into()), Some("web:4".into())]);
    assert_eq!(update(&pooled).method(), UpdateMethod::LeaveInstances);
    let same = json!({ "warm_pool": [{}], "launch_template": [{ "name": "web", "version": "3" }] });
    for values in [json!({}), same] {
        assert!(!changed(values).commands().any(Command::starts_rollout));
    }
}
