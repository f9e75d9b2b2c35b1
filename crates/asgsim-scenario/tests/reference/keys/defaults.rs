//! Checks the defaults that doc comments state against the code that fills them in.

use asgsim_scenario::{Document, Scenario, schema};

use super::key::keys_of;

const COMMON: &str = r#"
    load_balancer = {}
    scaler = {}
    instances = [{ id = "i-1" }]
    lifecycle_hooks = [{ name = "drain", transition = "terminating" }]
    workloads = [{ name = "builds", kind = "jobs", rate = "1/m", service_time = "1m" }]
    alarms = [{ name = "busy", metric = "QueueLength", comparison_operator = ">", threshold = 1 }]
    group.min_size = 0
    group.max_size = 4
"#;

const AWS: &str = r#"
    group.mixed_instances_policy = {}
    group.warm_pool_configuration = {}
    scaling_policies = [
      { name = "a", adjustment_type = "ExactCapacity", scaling_adjustment = 1 },
      { name = "b", policy_type = "TargetTrackingScaling", metric = "QueueLength", target_value = 1 },
      { name = "c", policy_type = "PredictiveScaling" },
      { name = "d", policy_type = "StepScaling", adjustment_type = "ExactCapacity", step_adjustments = [
        { metric_interval_lower_bound = 0, scaling_adjustment = 1 },
      ] },
    ]
"#;

const ALIBABA: &str = r#"
    provider = "alibaba"
    scaling_policies = [
      { name = "a", adjustment_type = "TotalCapacity", scaling_adjustment = 1 },
      { name = "b", policy_type = "TargetTrackingScalingRule", metric = "QueueLength", target_value = 1 },
    ]
"#;

/// The tables whose defaults are filled in as a scenario is checked, each with its places in the scenarios above.
const TABLES: &[(&str, &[&str])] = &[
    ("", &[""]),
    ("GroupKeys", &["group."]),
    ("InstancesDistributionKeys", &["group.mixed_instances_policy.instances_distribution."]),
    ("ZoneDistributionKeys", &["group.availability_zone_distribution."]),
    ("RetentionTriggersKeys", &["group.instance_lifecycle_policy.retention_triggers."]),
    ("WarmPoolKeys", &["group.warm_pool_configuration."]),
    ("InstanceReusePolicyKeys", &["group.warm_pool_configuration.instance_reuse_policy."]),
    ("TimingKeys", &["timing."]),
    ("InstanceKeys", &["instances.0."]),
    ("HookKeys", &["lifecycle_hooks.0."]),
    ("LoadBalancerKeys", &["load_balancer."]),
    ("WorkloadKeys", &["workloads.0."]),
    ("ScalerKeys", &["scaler."]),
    ("AlarmKeys", &["alarms.0."]),
    (
        "ScalingPolicyKeys",
        &["scaling_policies.a.", "scaling_policies.b.", "scaling_policies.c.", "scaling_policies.d."],
    ),
];

fn read(provider: &str, change: Option<&str>) -> Option<Scenario> {
    let mut document = Document::parse("defaults.toml", &format!("{COMMON}{provider}")).unwrap();
    document.set(change.map(|change| change.parse().unwrap()).as_slice()).ok()?;
    document.scenario().ok()
}

/// The value that a default begins with, unless it is told in words.
fn value_of(default: &str) -> Option<&str> {
    default.strip_prefix('`')?.split('`').next()
}

#[test]
fn writing_a_stated_default_changes_nothing() {
    let schema = schema();
    let plain = [AWS, ALIBABA].map(|provider| (provider, read(provider, None).unwrap()));
    for (definition, places) in TABLES {
        let table = if definition.is_empty() { &schema } else { &schema["definitions"][definition] };
        // Serde's own defaults are not stated by hand.
        let keys = keys_of(&schema, table).into_iter().filter(|key| table["properties"][key.name]["default"].is_null());
        for key in keys {
            let Some(usual) = value_of(&key.default) else { continue };
            let on_alibaba = key.default.split_once("on Alibaba, ").and_then(|(_, rest)| value_of(rest));
            let mut is_accepted = false;
            for ((provider, plain), value) in plain.iter().zip([usual, on_alibaba.unwrap_or(usual)]) {
                for change in places.iter().map(|place| format!("{place}{}={value}", key.name)) {
                    // A key is refused by the provider, or the type of policy, that it does not belong to.
                    let Some(written) = read(provider, Some(&change)) else { continue };
                    assert!(written == *plain, "{change} is not the default on {}", plain.provider);
                    is_accepted = true;
                }
            }
            assert!(is_accepted, "{definition}: {}={usual} is refused", key.name);
        }
    }
}
