//! The AWS CLI's output, through `import` and straight into the other commands.

use serde_json::json;

use super::*;

fn group(name: &str) -> Value {
    let instance = |id| {
        json!({ "InstanceId": id, "AvailabilityZone": "eu-west-1a", "LifecycleState": "InService",
                "HealthStatus": "Healthy", "LaunchConfigurationName": "lc", "ProtectedFromScaleIn": false })
    };
    json!({ "AutoScalingGroupName": name, "MinSize": 1, "MaxSize": 4, "DesiredCapacity": 2,
            "LaunchConfigurationName": "lc", "AvailabilityZones": ["eu-west-1a"],
            "TerminationPolicies": ["OldestInstance"], "Instances": [instance("i-0a"), instance("i-0b")] })
}

fn desk() -> Desk {
    let desk = Desk::new();
    let hook = json!({ "LifecycleHookName": "drain", "AutoScalingGroupName": "web", "HeartbeatTimeout": 300,
                       "LifecycleTransition": "autoscaling:EC2_INSTANCE_TERMINATING", "DefaultResult": "CONTINUE" });
    let machines = json!([{ "InstanceId": "i-0a", "LaunchTime": "2024-03-02T00:00:00+00:00" },
                          { "InstanceId": "i-0b", "LaunchTime": "2024-03-01T00:00:00+00:00" }]);
    desk.write("group.json", json!({ "AutoScalingGroups": [group("web")] }).to_string());
    desk.write("groups.json", json!({ "AutoScalingGroups": [group("web"), group("api")] }).to_string());
    desk.write("hooks.json", json!({ "LifecycleHooks": [hook] }).to_string());
    desk.write("ec2.json", json!({ "Reservations": [{ "Instances": machines }] }).to_string());
    desk
}

#[test]
fn an_import_piped_into_run_shows_a_drain_as_the_files_do_directly() {
    let desk = desk();
    let imported = desk.asgsim("import hooks.json ec2.json group.json").exits(0);
    let out = desk.pipe(&imported.out, "run -").exits(0).out;
    assert_has(&out, "i-0b: hook drain timed out → CONTINUE: it has no handler");
    assert_has(&out, "i-0b is Terminated");
    let files = "group.json hooks.json ec2.json";
    assert_eq!(out, desk.asgsim(&format!("run {files}")).exits(0).out.replace(files, "-"));
}

#[test]
fn what_an_import_lacks_is_noted_on_stderr() {
    let imported = desk().asgsim("import group.json").exits(0);
    assert!(imported.err.starts_with("note: "));
    assert_has(&imported.err, "describe-lifecycle-hooks");
}

#[test]
fn without_ages_pick_lists_the_tie_and_the_command_that_settles_it() {
    let desk = desk();
    let out = ran(desk.command("pick group.json").env("COLUMNS", "60")).exits(0).out;
    assert_has(&out, "any one of i-0a and i-0b");
    assert_has(
        &out,
        "aws ec2 describe-instances --filters Name=tag:aws:autoscaling:groupName,Values=web --output json",
    );

    let settled = desk.asgsim("pick group.json ec2.json").exits(0).out;
    assert!(settled.starts_with("Next to go: i-0b\n") && !settled.contains("describe-instances"), "{settled}");
}

#[test]
fn every_command_needs_a_group_chosen_from_several() {
    let desk = desk();
    for command in ["import", "run", "pick", "check"] {
        desk.asgsim(&format!("{command} groups.json")).refuses(&["web", "api", "--group"]);
        assert_has(&desk.asgsim(&format!("{command} groups.json --group api")).exits(0).out, "api");
    }
}

#[test]
fn overrides_apply_to_what_is_imported() {
    let result = desk().asgsim("pick group.json --set instances.i-0a.protected=true --format json").exits(0).json();
    assert_eq!(result["picks"][0]["tied"], json!(["i-0b"]));
}

#[test]
fn every_command_takes_a_templates_parameters() {
    let desk = desk();
    let template = "Parameters: { Name: { Type: String } }\nResources:\n  Web:\n    \
        Type: AWS::AutoScaling::AutoScalingGroup\n    \
        Properties: { AutoScalingGroupName: !Ref Name, MinSize: 1, MaxSize: 2 }\n";
    desk.write("stack.yaml", template);
    for command in ["import", "run", "pick", "check"] {
        assert_has(&desk.asgsim(&format!("{command} stack.yaml --parameter Name=blue")).exits(0).out, "blue");
    }
    desk.asgsim("import stack.yaml --parameter Name").refuses(&["NAME=VALUE"]);
    desk.write("web.toml", "group = { min_size = 1, max_size = 2 }");
    desk.asgsim("pick web.toml --parameter Name=blue").refuses(&["--set"]);
}

#[test]
fn a_part_of_an_unknown_group_stops_every_command_until_its_owner_is_given() {
    let desk = desk();
    let hook = json!([{ "LifecycleHookName": "drain", "LifecycleTransition": "autoscaling:EC2_INSTANCE_TERMINATING" }]);
    desk.write("bare.json", hook.to_string());
    for command in ["import", "run", "pick", "check"] {
        desk.asgsim(&format!("{command} groups.json bare.json --group web")).refuses(&["--owner bare.json=GROUP"]);
    }
    let has_hook = |owner: &str| {
        let out = desk.asgsim(&format!("run groups.json bare.json --group web --owner bare.json={owner}")).exits(0).out;
        out.contains("hook drain timed out")
    };
    assert_eq!((has_hook("web"), has_hook("api"), has_hook("none")), (true, false, false));
    desk.asgsim("import groups.json --owner bare.json").refuses(&["PART=OWNER"]);
}

#[test]
fn a_templates_update_policy_runs_to_its_end_and_rolls_a_broken_version_back() {
    let desk = desk();
    let template = "Resources:\n  Web:\n    Type: AWS::AutoScaling::AutoScalingGroup\n    \
        Properties: { MinSize: 4, MaxSize: 6, LaunchTemplate: { LaunchTemplateName: web, Version: 1 } }\n    \
        UpdatePolicy: { AutoScalingRollingUpdate: { MinInstancesInService: 4, WaitOnResourceSignals: true } }\n";
    desk.write("stack.yaml", template);
    let imported = desk.asgsim("import stack.yaml").exits(0).out;
    for (app_fails, failed) in [(false, 0.0), (true, 1.0)] {
        let scenario = format!("{imported}[[versions]]\nname = 'web:2'\napp_fails = {app_fails}\n");
        let metrics = &desk.pipe(&scenario, "run - --format json").exits(0).json()["metrics"];
        let seen = ["rollouts_failed", "rollouts_unfinished", "refused"].map(|key| metrics[key].as_f64());
        assert_eq!(seen, [Some(failed), Some(0.0), Some(0.0)]);
    }
}

#[test]
fn an_empty_group_takes_its_first_instance_from_its_warm_pool() {
    let desk = desk();
    let mut empty = group("web");
    let mut pooled = empty["Instances"].take();
    (empty["MinSize"], empty["DesiredCapacity"], empty["Instances"]) = (0.into(), 0.into(), json!([]));
    empty["WarmPoolConfiguration"] = json!({ "PoolState": "Stopped", "MaxGroupPreparedCapacity": 2 });
    pooled.as_array_mut().unwrap().iter_mut().for_each(|instance| instance["LifecycleState"] = "Warmed:Stopped".into());
    let hook = json!({ "LifecycleHookName": "boot", "LifecycleTransition": "autoscaling:EC2_INSTANCE_LAUNCHING" });
    desk.write("empty.json", empty.to_string());
    desk.write("pool.json", json!({ "Instances": pooled }).to_string());
    desk.write("boot.json", hook.to_string());
    for pool in ["", " pool.json ec2.json"] {
        let metrics = &desk.asgsim(&format!("run empty.json boot.json{pool} --format json")).exits(0).json()["metrics"];
        let seen = ["warm_starts", "refused"].map(|key| metrics[key].as_f64());
        assert_eq!(seen, [Some(1.0), Some(0.0)]);
    }
}

#[test]
fn an_alibaba_group_at_its_min_size_shows_a_drain() {
    let desk = desk();
    let group = json!({ "ScalingGroupId": "asg-1", "MinSize": 2, "MaxSize": 5, "DesiredCapacity": 2 });
    desk.write("ess.json", json!({ "ScalingGroups": [group] }).to_string());
    let metrics = &desk.asgsim("run ess.json --format json").exits(0).json()["metrics"];
    assert_eq!((metrics["refused"].as_f64(), metrics["terminated"].as_f64()), (Some(0.0), Some(1.0)));
}

#[test]
fn an_imported_ecs_service_is_drained_unless_its_percentages_leave_no_room() {
    let desk = desk();
    let own = json!({ "autoScalingGroupArn": "web", "managedDraining": "ENABLED" });
    let providers = json!({ "capacityProviders": [{ "name": "hosts", "autoScalingGroupProvider": own }] });
    desk.write("providers.json", providers.to_string());
    for (maximum, status) in [(200, 0), (100, 1)] {
        let service = json!({ "serviceName": "api", "desiredCount": 2, "launchType": "EC2",
                              "deploymentConfiguration": { "maximumPercent": maximum } });
        desk.write("services.json", json!({ "services": [service] }).to_string());
        let imported = desk.asgsim("import group.json providers.json services.json").exits(0).out;
        let (scenario, expectations) = imported.split_once("# [expect]").unwrap();
        let (expectations, actions) = expectations.split_once("\n\n").unwrap();
        let expectations = expectations.replace("\n# ", "\n").replace("work_lost = { max = 0 }", "");
        desk.pipe(&format!("{scenario}[expect]{expectations}\n{actions}"), "run -").exits(status);
    }
}
