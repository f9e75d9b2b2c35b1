//! The JSON Schema agrees with the reader about which keys exist.

use asgsim_scenario::{Command, schema};
use serde_json::Value;

use crate::harness::*;

fn is_unknown(toml: &str) -> bool {
    read(toml, &[]).is_err_and(|invalid| invalid.problems().any(|problem| problem.message == "unknown key"))
}

#[test]
fn every_command_lists_the_keys_that_the_reader_takes_and_no_others() {
    let schema = schema();
    let commands = schema["definitions"]["Action"]["oneOf"].as_array().unwrap();
    let keys_of = |command: &Value| command["propertyNames"]["enum"].as_array().unwrap().clone();
    let every_key: std::collections::BTreeSet<_> =
        commands.iter().flat_map(keys_of).map(|key| key.to_string()).collect();
    assert_eq!(commands.len(), Command::NAMES.len());
    for command in commands {
        let name = &command["properties"]["do"]["const"];
        for key in every_key.iter().filter(|key| *key != r#""do""#) {
            let listed = keys_of(command).iter().any(|listed| listed.to_string().eq(key));
            let toml = with_group(&format!("actions = [{{ do = {name}, {key} = true }}]"));
            // The schema leaves out the providers' own forms.
            let is_long_form = (name == "detach-instances" && key == r#""decrease_desired_capacity""#)
                || (name == "terminate-instances" && key == r#""force""#)
                || (name == "terminate-instance-in-auto-scaling-group" && key == r#""instance_ids""#);
            assert_eq!(listed || is_long_form, !is_unknown(&toml), "{name} {key}");
        }
    }
}

#[test]
fn tables_are_closed_and_know_their_keys_second_names() {
    let schema = schema();
    assert_eq!(schema["additionalProperties"], false);
    for (table, list, alias) in [
        ("HookKeys", "lifecycle_hooks", "lifecycle_hook_name"),
        ("InstanceKeys", "instances", "protected_from_scale_in"),
        ("ScalingPolicyKeys", "scaling_policies", "policy_name"),
    ] {
        let table = &schema["definitions"][table];
        assert!(table["additionalProperties"] == false && table["properties"][alias].is_object());
        for key in table["properties"].as_object().unwrap().keys() {
            assert!(!is_unknown(&with_group(&format!("{list} = [{{ {key} = true }}]"))), "{key}");
        }
    }
}

#[test]
fn a_workloads_name_may_follow_a_metric_of_work_and_no_other() {
    let schema = schema();
    let pattern = schema["properties"]["expect"]["propertyNames"]["anyOf"][1]["pattern"].as_str().unwrap();
    assert!(pattern.contains("|wait_p95|") && pattern.ends_with(r")\..+$") && !pattern.contains("cost"), "{pattern}");
}
