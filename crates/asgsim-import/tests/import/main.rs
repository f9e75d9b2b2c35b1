//! Files in, a scenario or an error out.

mod alibaba;
mod bad_input;
mod buildkite;
mod cloudformation;
mod ecs;
mod examples;
mod first_drain;
mod joining;
mod kubernetes;
mod markets;
mod plans;
mod predictive;
mod scaling;
mod settings;
mod stack_updates;
mod stacks;
mod terraform;
mod unused;
mod warm_pools;

use std::sync::atomic::{AtomicU32, Ordering};

use asgsim_import::{Error, Imported, Input, Options, import};
use asgsim_scenario::{Document, Scenario};
use serde_json::{Value, json};

const NOW: &str = "2026-03-01T12:00:45Z";

/// `base` with the members of `changes` laid over it.
fn with(mut base: Value, changes: Value) -> Value {
    base.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    base
}

fn instance(id: &str, changes: Value) -> Value {
    let usual = json!({
        "InstanceId": id, "AvailabilityZone": "a", "LifecycleState": "InService", "HealthStatus": "Healthy",
        "LaunchTemplate": { "LaunchTemplateId": "lt-1", "LaunchTemplateName": "web", "Version": "2" },
    });
    with(usual, changes)
}

/// A group of two instances that can scale in.
fn group(changes: Value) -> Value {
    let usual = json!({
        "AutoScalingGroupName": "web", "MinSize": 1, "MaxSize": 4, "DesiredCapacity": 2, "AvailabilityZones": ["a"],
        "LaunchTemplate": { "LaunchTemplateId": "lt-1", "LaunchTemplateName": "web", "Version": "2" },
        "Instances": [instance("i-a", json!({})), instance("i-b", json!({}))],
    });
    with(usual, changes)
}

fn groups(changes: Value) -> Value {
    json!({ "AutoScalingGroups": [group(changes)] })
}

fn hook(group: &str, name: &str, transition: &str, timeout: u32) -> Value {
    json!({ "LifecycleHooks": [{
        "AutoScalingGroupName": group, "LifecycleHookName": name, "HeartbeatTimeout": timeout,
        "LifecycleTransition": format!("autoscaling:EC2_INSTANCE_{transition}"), "DefaultResult": "CONTINUE",
        "GlobalTimeout": timeout * 100, "NotificationMetadata": "SECRET", "RoleARN": "SECRET",
    }] })
}

fn machine(id: &str, changes: Value) -> Value {
    let usual = json!({ "InstanceId": id, "LaunchTime": "2026-03-01T09:00:00+00:00", "State": { "Name": "running" } });
    json!({ "Reservations": [{ "ReservationId": "r-1", "Instances": [with(usual, changes)] }] })
}

fn try_import(texts: &[impl ToString], group: Option<&str>) -> Result<Imported, Error> {
    try_with(texts, group, &[])
}

fn try_with(texts: &[impl ToString], group: Option<&str>, parameters: &[(&str, &str)]) -> Result<Imported, Error> {
    saving_seed(&inputs(texts), &options(group, parameters))
}

fn try_owned(texts: &[impl ToString], group: Option<&str>, owners: &[impl AsRef<str>]) -> Result<Imported, Error> {
    let owners = owners.iter().map(|statement| statement.as_ref().parse().unwrap()).collect();
    saving_seed(&inputs(texts), &Options { owners, ..options(group, &[]) })
}

/// Imports the files. If `tests/fuzz/run` names a folder, they are also saved there for the fuzzer to start from.
fn saving_seed(inputs: &[Input], options: &Options) -> Result<Imported, Error> {
    static SAVED: AtomicU32 = AtomicU32::new(0);
    if let Ok(folder) = std::env::var("FUZZ_SEEDS") {
        let mut parts: Vec<_> = inputs.iter().map(|input| input.text.clone()).collect();
        parts.extend(options.group.iter().map(|group| format!("--group={group}")));
        parts.extend(options.owners.iter().map(|owner| format!("--owner={owner}")));
        parts.extend(options.parameters.iter().map(|(name, value)| format!("--parameter={name}={value}")));
        std::fs::write(format!("{folder}/{}", SAVED.fetch_add(1, Ordering::Relaxed)), parts.join("\n%%\n")).unwrap();
    }
    import(inputs, options)
}

fn inputs(texts: &[impl ToString]) -> Vec<Input> {
    texts.iter().enumerate().map(|(index, text)| Input::new(format!("{index}.json"), text.to_string())).collect()
}

fn options(group: Option<&str>, parameters: &[(&str, &str)]) -> Options {
    let parameters = parameters.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    Options { group: group.map(Into::into), parameters, ..Options::new(NOW.parse().unwrap()) }
}

struct Outcome {
    scenario: Scenario,
    toml: String,
    notes: String,
}

#[track_caller]
fn imported(files: &[Value]) -> Outcome {
    checked(try_import(files, None))
}

/// Checks what holds of every import: it runs, and each note is one line.
#[track_caller]
fn checked(result: Result<Imported, Error>) -> Outcome {
    let Imported { toml, notes, .. } = result.unwrap_or_else(|error| panic!("{error}"));
    let scenario = Document::parse("imported", &toml).and_then(|document| document.runnable());
    let scenario = scenario.unwrap_or_else(|invalid| panic!("{invalid}\n{toml}"));
    assert!(!notes.concat().contains(char::is_control), "{notes:?}");
    Outcome { scenario, toml, notes: notes.join("\n") }
}

/// The scenario with the commented actions of a deployment put to use.
#[track_caller]
fn deployed(outcome: &Outcome) -> Scenario {
    let (scenario, actions) = outcome.toml.split_once("# [[actions]]").unwrap();
    format!("{scenario}[[actions]]{}", actions.replace("\n# ", "\n")).parse().unwrap()
}

/// Each hook's name and timeout.
fn hooks(scenario: &Scenario) -> Vec<(&str, u64)> {
    scenario.lifecycle_hooks.iter().map(|hook| (hook.name.as_str(), hook.heartbeat_timeout.as_secs())).collect()
}

/// The deregistration delay, if there is a load balancer.
fn delay(scenario: &Scenario) -> Option<u64> {
    scenario.load_balancer.as_ref().map(|balancer| balancer.deregistration_delay.as_secs())
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}
