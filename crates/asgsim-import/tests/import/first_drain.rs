use crate::*;

/// The imported scenario's actions, each on a line.
#[track_caller]
fn actions(files: &[Value]) -> Vec<String> {
    let toml: toml::Table = imported(files).toml.parse().unwrap();
    let line = |action: &toml::Value| {
        let keys = action.as_table().unwrap().iter().filter(|(key, _)| *key != "name");
        let values = keys.map(|(_, value)| value.to_string().replace('"', ""));
        values.collect::<Vec<_>>().join(" ").replace("-instance-in-auto-scaling-group", "")
    };
    toml["actions"].as_array().unwrap().iter().map(line).collect()
}

fn pair(first: Value, second: Value) -> Value {
    json!({ "Instances": [instance("i-a", first), instance("i-b", second)] })
}

#[test]
fn the_desired_capacity_is_lowered_where_that_removes_an_instance() {
    assert_eq!(actions(&[groups(json!({}))]), ["1m set-desired-capacity 1"]);
    let one_protected = pair(json!({ "ProtectedFromScaleIn": true }), json!({}));
    assert_eq!(actions(&[groups(one_protected)]), ["1m set-desired-capacity 1"]);
}

#[test]
fn an_instance_is_terminated_where_lowering_would_remove_none() {
    let (protected, heavy) = (json!({ "ProtectedFromScaleIn": true }), json!({ "WeightedCapacity": "2" }));
    for (changes, action) in [
        (json!({ "MinSize": 2 }), "1m terminate i-a false"),
        (json!({ "SuspendedProcesses": [{ "ProcessName": "Terminate" }] }), "1m terminate i-a true"),
        (json!({ "DesiredCapacity": 3 }), "1m terminate i-a true"),
        (pair(protected.clone(), protected), "1m terminate i-a true"),
        (pair(json!({ "HealthStatus": "Unhealthy" }), json!({})), "1m terminate i-b true"),
        (with(pair(heavy.clone(), heavy), json!({ "DesiredCapacity": 4, "MinSize": 3 })), "1m terminate i-a false"),
        (json!({ "DesiredCapacity": 1 }), "1m terminate random false"),
    ] {
        assert_eq!(actions(&[groups(changes.clone())]), [action], "{changes}");
    }
}

#[test]
fn a_lambda_policy_stays_and_is_not_relied_on() {
    let arn = "arn:aws:lambda:eu-west-1:1:function:choose:prod";
    let files = [groups(json!({ "TerminationPolicies": [arn, "Default"] }))];
    assert_has(&imported(&files).toml, &[arn, "[group.custom_policy]"]);
    assert_eq!(actions(&files), ["1m terminate i-a true"]);
}

#[test]
fn an_empty_group_first_gets_an_instance_into_service() {
    let empty = json!({
        "MinSize": 0, "MaxSize": 0, "DesiredCapacity": 0, "Instances": [],
        "SuspendedProcesses": [{ "ProcessName": "Launch" }],
    });
    let expected = [
        "0s resume-processes [Launch]",
        "0s update-auto-scaling-group 1 1",
        "30s complete-lifecycle-action boot i-1 CONTINUE",
        "3m set-desired-capacity 0",
    ];
    assert_eq!(actions(&[groups(empty.clone()), hook("web", "boot", "LAUNCHING", 3600)]), expected);
    let protected = with(empty, json!({ "NewInstancesProtectedFromScaleIn": true }));
    assert_eq!(actions(&[groups(protected)]).last().unwrap(), "3m terminate i-1 true");
}

#[test]
fn a_group_that_has_yet_to_launch_starts_empty() {
    let files = [groups(json!({ "Instances": [] }))];
    assert_eq!(imported(&files).scenario.group.desired_capacity, 0);
    assert_eq!(actions(&files), ["0s update-auto-scaling-group 1 2", "3m terminate i-1 true"]);
}

#[test]
fn a_group_whose_instances_are_not_listed_gets_stand_ins() {
    let files = [groups(json!({ "Instances": null }))];
    assert_has(&imported(&files).notes, &["placeholder instances"]);
    assert_eq!(actions(&files), ["1m set-desired-capacity 1"]);
}

#[test]
fn sizes_that_a_schedule_is_about_to_change_are_not_relied_on() {
    let at = |recurrence| json!([{ "ScheduledActionName": "up", "Recurrence": recurrence, "MinSize": 3 }]);
    assert_eq!(actions(&[groups(json!({})), at("1 12 * * *")]), ["1m terminate random false"]);
    assert_eq!(actions(&[groups(json!({})), at("5 12 * * *")]), ["1m set-desired-capacity 1"]);
}

#[test]
fn taking_out_the_only_instance_is_said_to_be_an_outage() {
    let says = |changes| imported(&[groups(changes)]).toml.replace("\n#", "").contains("Nothing serves until");
    assert!(says(json!({ "DesiredCapacity": 1, "Instances": [instance("i-a", json!({}))] })));
    assert!(!says(json!({ "MinSize": 2 })));
}
