//! What an import suggests in comments, put to use and run.

use serde_json::json;

use super::*;

/// A template of one group, with a refresh if it has `preferences`, and a hook for each transition and timeout.
fn template(sizes: [u32; 2], is_balanced: bool, hooks: &[(&str, u32)], preferences: &Value) -> String {
    let hook = |(transition, timeout): &(&str, u32)| {
        json!({ "LifecycleHookName": transition, "HeartbeatTimeout": timeout, "DefaultResult": "CONTINUE",
                "LifecycleTransition": format!("autoscaling:EC2_INSTANCE_{transition}") })
    };
    let mut group = json!({ "Type": "AWS::AutoScaling::AutoScalingGroup", "Properties": {
        "MinSize": sizes[0], "DesiredCapacity": sizes[1], "MaxSize": 50, "AvailabilityZones": ["a", "b"],
        "LaunchTemplate": { "LaunchTemplateName": "web", "Version": "4" }, "HealthCheckGracePeriod": 600,
        "LifecycleHookSpecificationList": Vec::from_iter(hooks.iter().map(hook)),
    }});
    if is_balanced {
        group["Properties"]["LoadBalancerNames"] = json!(["front"]);
    }
    if !preferences.is_null() {
        group["UpdatePolicy"] =
            json!({ "AutoScalingInstanceRefresh": { "Strategy": "Rolling", "Preferences": preferences } });
    }
    json!({ "Resources": { "Web": group } }).to_string()
}

fn import(template: &str) -> String {
    Desk::new().pipe(template, "import -").exits(0).out
}

/// The scenario with every commented line of TOML put to use.
fn filled_in(toml: &str) -> String {
    let is_key = |word: &str| word.chars().all(|c| c.is_ascii_lowercase() || "_.".contains(c));
    let is_toml = |line: &&str| line.starts_with('[') || line.split_once(" = ").is_some_and(|(key, _)| is_key(key));
    toml.lines().map(|line| line.strip_prefix("# ").filter(is_toml).unwrap_or(line)).collect::<Vec<_>>().join("\n")
}

/// The metrics whose expectations a run breaks.
fn broken(toml: &str, options: &str) -> Vec<String> {
    let run = Desk::new().pipe(toml, format!("run - --format json {options}").trim());
    assert!(matches!(run.status, Some(0 | 1)), "{}\n{toml}", run.err);
    let json = run.json();
    let verdicts = json["expectations"].as_array().unwrap().iter();
    verdicts.filter(|it| it["passed"] == false).map(|it| it["metric"].as_str().unwrap().into()).collect()
}

#[test]
fn the_suggested_expectations_hold_of_a_sound_group_of_any_size() {
    for sizes in [[0, 1], [1, 2], [2, 2], [1, 12]] {
        for (is_balanced, preferences) in
            [(false, Value::Null), (true, Value::Null), (false, json!({})), (true, json!({}))]
        {
            let toml = filled_in(&import(&template(sizes, is_balanced, &[], &preferences)));
            assert_eq!(broken(&toml, ""), [""; 0], "{toml}");
            // A bound that luck often broke would leave `tune` with no answer.
            if !is_balanced {
                Desk::new().pipe(&toml, "sweep - --pass-rate 0.97 --runs 200").exits(0);
            }
        }
    }
}

#[test]
fn each_suggested_expectation_can_fail() {
    let refreshed = filled_in(&import(&template([1, 6], false, &[], &json!({}))));
    let alone = filled_in(&import(&template([1, 1], false, &[], &Value::Null)));
    assert_eq!(broken(&alone, ""), [""; 0]);
    for (toml, change, metric) in [
        (&refreshed, "lifecycle_hooks=[]", "work_lost"),
        (&refreshed, "workloads.app.rate=200/h", "unserved_share"),
        (&refreshed, "timing.startup=20m", "min_serving"),
        (&refreshed, "timing.launch=30m", "rollout_time"),
        (&alone, "timing.startup=20m", "outage_time"),
    ] {
        assert!(broken(toml, &format!("--set {change}")).contains(&metric.into()), "{change}\n{toml}");
    }
}

#[test]
fn the_duration_holds_the_suggested_refresh_though_every_hook_times_out() {
    let slow = json!({ "MinHealthyPercentage": 90, "MaxHealthyPercentage": 100, "InstanceWarmup": 1800 });
    let paused = json!({ "CheckpointPercentages": [10, 50, 100], "CheckpointDelay": 14400, "BakeTime": 20000 });
    let at_once = json!({ "MinHealthyPercentage": 100, "MaxHealthyPercentage": 200 });
    let hooks: [&[_]; 3] = [&[], &[("TERMINATING", 7200)], &[("LAUNCHING", 1800), ("TERMINATING", 600)]];
    for preferences in [json!({}), slow, paused, at_once] {
        for (sizes, is_balanced) in [([1, 1], true), ([1, 20], true), ([30, 30], false)] {
            for hooks in hooks {
                let toml = import(&template(sizes, is_balanced, hooks, &preferences));
                let (scenario, rollout) = toml.split_once("# [[actions]]").unwrap();
                let deployed = scenario.to_owned() + &filled_in(&format!("# [[actions]]{rollout}"));
                let metrics = &Desk::new().pipe(&deployed, "run - --format json").exits(0).json()["metrics"];
                assert_eq!(metrics["rollouts_unfinished"].as_f64(), Some(0.0), "{deployed}");
                assert!(metrics["launched"].as_f64() >= Some(f64::from(sizes[1] - 1)), "{deployed}");
            }
        }
    }
}
