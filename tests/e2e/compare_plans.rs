//! `compare` of the two sides of a Terraform plan.

use serde_json::json;

use super::*;

const GROUP: usize = 0;
const HOOK: usize = 1;

/// The guide's plan, but changing nothing until it is told to.
struct Plan(Value);

impl Plan {
    fn new() -> Self {
        let mut plan = Self(serde_json::from_str(&Desk::with_plan().read("plan.json")).unwrap());
        for resource in [GROUP, HOOK] {
            let before = plan.0["resource_changes"][resource]["change"]["before"].clone();
            plan = plan.set(resource, "", before);
        }
        plan
    }

    fn set(mut self, resource: usize, pointer: &str, value: Value) -> Self {
        for place in ["/planned_values/root_module/resources/N/values", "/resource_changes/N/change/after"] {
            *self.0.pointer_mut(&(place.replace('N', &resource.to_string()) + pointer)).unwrap() = value.clone();
        }
        self
    }

    /// Takes a resource out of the state before the plan, or out of the values after it.
    fn without(mut self, resource: usize, side: &str) -> Self {
        self.0.pointer_mut(&format!("{side}/root_module/resources")).unwrap().as_array_mut().unwrap().remove(resource);
        self.0["resource_changes"].as_array_mut().unwrap().remove(resource);
        self
    }

    fn desk(&self) -> Desk {
        let desk = Desk::with_plan();
        desk.write("plan.json", self.0.to_string());
        desk
    }

    fn compared(&self) -> Value {
        self.desk().asgsim("compare plan.json --with overlay.toml --runs 80 --format json").json()
    }
}

fn listed<'a>(json: &'a Value, list: &str, member: &str) -> Vec<&'a str> {
    json[list].as_array().unwrap().iter().map(|entry| entry[member].as_str().unwrap()).collect()
}

fn terminated(json: &Value) -> [&Value; 2] {
    ["before", "after"].map(|side| &json[side]["metrics"]["terminated"]["mean"])
}

#[test]
fn a_plan_that_starts_no_rollout_takes_one_instance_out_of_each_side() {
    let json = Plan::new().set(GROUP, "/desired_capacity", json!(14)).compared();
    assert_eq!(json["changed"], json!([{ "key": "group.desired_capacity", "before": 10, "after": 14 }]));
    assert_eq!(terminated(&json), [1.0, 1.0]);
}

#[test]
fn a_new_version_is_rolled_out_on_both_sides_and_may_be_described_in_the_overlay() {
    let plan = Plan::new().set(GROUP, "/launch_template/0/version", json!("8"));
    let json = plan.compared();
    assert_eq!(json["changed"], json!([{ "key": "group.launch_template", "before": "ci:7", "after": "ci:8" }]));
    assert_eq!((terminated(&json), &json["verdict"]), ([&json!(10.0); 2], &json!("safe")));

    let broken = "versions = [{ name = 'ci:8', app_fails = true }]";
    plan.desk().pipe(broken, "compare plan.json --with overlay.toml --with - --runs 80").exits(1);
}

#[test]
fn a_trigger_starts_the_refresh_too() {
    let plan = Plan::new().set(GROUP, "/max_size", json!(21));
    assert_eq!(terminated(&plan.compared()), [1.0, 1.0]);
    assert_eq!(
        terminated(&plan.set(GROUP, "/instance_refresh/0/triggers", json!(["max_size"])).compared()),
        [10.0, 10.0]
    );
}

#[test]
fn each_side_refreshes_by_its_own_preferences() {
    let json = Plan::new().set(GROUP, "/instance_refresh/0/preferences/0/min_healthy_percentage", json!(0)).compared();
    assert_eq!(listed(&json, "changed", "key"), ["actions.rollout.preferences.min_healthy_percentage"]);
    assert!(json["after"]["difference"]["metrics"]["min_in_service"]["high"].as_f64() < Some(0.0));
}

#[test]
fn the_plans_rollout_takes_the_place_of_an_overlays_and_joins_its_other_actions() {
    let desk = Plan::new().set(GROUP, "/launch_template/0/version", json!("8")).desk();
    let actions = "actions = [{ at = 0, do = 'start-instance-refresh' }, { at = '2h', do = 'crash-instance', instance_id = 'random' }]";
    let json = desk.pipe(actions, "compare plan.json --with overlay.toml --with - --runs 5 --format json").json();
    assert_eq!(
        listed(&json, "actions", "do"),
        ["update-auto-scaling-group", "start-instance-refresh", "crash-instance"]
    );
}

#[test]
fn one_overlay_serves_a_plan_that_adds_its_hook_or_removes_it() {
    let rolled_out = || Plan::new().set(GROUP, "/launch_template/0/version", json!("8"));
    let added = rolled_out().without(HOOK, "/prior_state/values").compared();
    assert!(added["verdict"] == "safe" && added["only_before_fails"].as_u64() > Some(0), "{added}");

    let plan = rolled_out().without(HOOK, "/planned_values");
    let removed = plan.compared();
    assert_eq!(listed(&removed, "changed", "key"), ["group.launch_template", "lifecycle_hooks.drain"]);
    assert_eq!(removed["verdict"], "worse");

    let neither = Plan::new().without(HOOK, "/planned_values");
    neither.desk().pipe("lifecycle_hooks = [{ name = 'other' }]", "compare plan.json --with -").refuses(&["other"]);
}

#[cfg(unix)]
#[test]
fn the_commands_of_both_sides_replay_their_failures() {
    let plan =
        Plan::new().set(GROUP, "/launch_template/0/version", json!("8")).set(HOOK, "/heartbeat_timeout", json!(60));
    for (plan, side) in [(Plan(plan.0.clone()), "after"), (plan.without(HOOK, "/prior_state/values"), "before")] {
        let (json, desk) = (plan.compared(), plan.desk());
        let command = json[side]["first_failure"]["command"].as_str().unwrap();
        let command = command.replacen("asgsim", env!("CARGO_BIN_EXE_asgsim-under-test"), 1);
        assert_has(
            &ran(Command::new("/bin/sh").args(["-c", &command]).current_dir(&desk.0)).exits(1).out,
            "✗ work_lost",
        );
    }
}

#[test]
fn a_plan_that_replaces_the_group_runs_that_replacement() {
    let mut plan = Plan::new().set(GROUP, "/launch_template/0/version", json!("8"));
    plan.0["resource_changes"][GROUP]["change"]["actions"] = json!(["delete", "create"]);
    let json = plan.compared();
    assert_eq!(
        (listed(&json, "actions", "do"), listed(&json, "changed", "key")),
        (vec!["update-stack"], vec!["group.launch_template"])
    );
    assert!(json["verdict"] != "safe" && json["after"]["metrics"]["min_serving"]["mean"] == 0.0, "{json}");
}

#[test]
fn a_value_that_is_sensitive_on_either_side_is_shown_on_neither() {
    for mask in ["before_sensitive", "after_sensitive"] {
        let mut plan = Plan::new();
        plan.0["prior_state"]["values"]["root_module"]["resources"][GROUP]["values"]["launch_template"][0]["name"] =
            json!("hidden");
        plan.0["resource_changes"][GROUP]["change"][mask] = json!({ "launch_template": [{ "name": true }] });
        assert!(!plan.compared().to_string().contains("hidden"));
    }
}

#[test]
fn a_smaller_size_is_said_not_to_be_run_as_a_scale_in() {
    assert_has(&Plan::new().set(GROUP, "/desired_capacity", json!(8)).compared()["notes"].to_string(), "from 10 to 8");
}

#[test]
fn a_change_that_is_not_in_the_runs_is_never_called_safe() {
    let with_mask = |mask: &str, timeout: Value| {
        let mut plan = Plan::new().set(HOOK, "/heartbeat_timeout", timeout);
        plan.0["resource_changes"][HOOK]["change"][mask] = json!({ "heartbeat_timeout": true });
        let expressions = json!({ "heartbeat_timeout": { "references": ["local.timeout"] } });
        let block = json!({ "type": "aws_autoscaling_lifecycle_hook", "name": "drain", "expressions": expressions });
        plan.0["configuration"] = json!({ "root_module": { "resources": [block] } });
        plan.compared()["verdict"].clone()
    };
    let verdicts = [("after_sensitive", json!(60)), ("after_unknown", Value::Null), ("after_sensitive", json!(3600))];
    assert_eq!(verdicts.map(|(mask, timeout)| with_mask(mask, timeout)), ["untested", "untested", "safe"]);

    let desk = Plan::new().without(HOOK, "/planned_values").desk();
    let restoring = "lifecycle_hooks = [{ name = 'drain', transition = 'terminating' }]";
    assert_has(&desk.pipe(restoring, "compare plan.json --with - --with overlay.toml").exits(1).out, "puts that back");
}

#[test]
fn a_new_schedule_is_judged_only_by_runs_in_which_it_is_due() {
    let mut plan = Plan::new();
    let values = json!({
        "autoscaling_group_name": "ci", "scheduled_action_name": "night", "start_time": "2090-01-01T03:00:00Z",
        "min_size": 0, "max_size": 20, "desired_capacity": 0,
    });
    let schedule = json!({ "address": "aws_autoscaling_schedule.night", "mode": "managed", "values": values });
    plan.0["planned_values"]["root_module"]["resources"].as_array_mut().unwrap().push(schedule);
    let json = plan.compared();
    assert_eq!(
        (&json["verdict"], listed(&json, "changed", "key")),
        (&json!("untested"), vec!["scheduled_actions.night"])
    );
    let due = plan.desk().asgsim("compare plan.json --with overlay.toml --set start=2090-01-01T02:30:00Z").exits(1);
    assert!(due.out.starts_with("✗ Worse"), "{}", due.out);
}

#[test]
fn a_plan_that_destroys_a_group_is_not_judged_by_another() {
    let mut plan = Plan::new();
    let old = plan.0["prior_state"]["values"]["root_module"]["resources"].as_array_mut().unwrap();
    old[GROUP]["address"] = json!("aws_autoscaling_group.old");
    plan.desk().asgsim("compare plan.json --with overlay.toml").refuses(&["destroys aws_autoscaling_group.old"]);

    let mut kept = Plan::new().0["prior_state"]["values"]["root_module"]["resources"][GROUP].clone();
    kept["values"]["name"] = json!("other");
    plan.0["prior_state"]["values"]["root_module"]["resources"].as_array_mut().unwrap().push(kept);
    plan.desk().asgsim("compare plan.json --with overlay.toml").refuses(&["2 groups", "--group"]);
}

#[test]
fn two_templates_run_their_rolling_update_beside_an_overlays_actions() {
    let desk = Desk::with_plan();
    let group = json!({
        "Type": "AWS::AutoScaling::AutoScalingGroup",
        "UpdatePolicy": { "AutoScalingRollingUpdate": { "MinInstancesInService": 1 } },
        "Properties": { "MinSize": 2, "MaxSize": 4, "LaunchConfigurationName": "ci" },
    });
    desk.write("stack.json", json!({ "Resources": { "Ci": group } }).to_string());
    let overlay =
        "expect.terminated.max = 9\nactions = [{ at = '1h', do = 'set-desired-capacity', desired_capacity = 3 }]";
    let json = desk.pipe(overlay, "compare stack.json stack.json --with - --runs 2 --format json").json();
    assert_eq!(listed(&json, "actions", "do"), ["update-stack", "set-desired-capacity"]);
}

#[test]
fn a_shared_file_is_imported_on_both_sides() {
    let desk = Desk::with_plan();
    let app = json!({ "apiVersion": "apps/v1", "kind": "Deployment", "metadata": { "name": "web" }, "spec": {
        "replicas": 4, "template": { "spec": { "containers": [{ "name": "web" }] } },
    } });
    desk.write("app.json", app.to_string());
    let command = "compare plan.json --shared app.json --set expect.replicas_killed.max=0 --runs 2 --format json";
    let json = desk.asgsim(command).exits(1).json();
    for side in ["before", "after"] {
        assert_has(json[side]["first_failure"]["command"].as_str().unwrap(), "plan.json app.json");
    }
}

#[test]
fn what_has_only_one_side_is_refused() {
    let desk = Plan::new().without(GROUP, "/prior_state/values").desk();
    desk.asgsim("compare plan.json --with overlay.toml").refuses(&["state before the plan", "sweep"]);
    desk.asgsim("compare web.toml").refuses(&["not a Terraform plan"]);
    desk.asgsim("compare web.toml web.toml web.toml").refuses(&["--shared"]);
    desk.asgsim("run web.toml --prior-state").refuses(&["not a plan"]);
}
