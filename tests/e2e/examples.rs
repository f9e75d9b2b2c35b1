//! `example`, `schema` and `completions`, and every scenario in `sim-configs`.

use std::collections::BTreeMap;

use super::*;

/// For each example, changes that take its point away. Its `[expect]` must fail with each of them.
const SPOILERS: &[(&str, &[&str])] = &[
    ("48-hour-hook", &["lifecycle_hooks.finish-job.handler.completes_after=47h"]),
    (
        "abandon-or-continue",
        &["lifecycle_hooks.drain.handler.result=CONTINUE", "actions.1.lifecycle_action_result=CONTINUE"],
    ),
    ("alibaba-balance", &["group.multi_az_policy=PRIORITY"]),
    ("alibaba-cost-optimized", &["group.multi_az_policy=PRIORITY"]),
    ("alibaba-priority", &["group.multi_az_policy=BALANCE"]),
    ("autoscaler-against-rebalance", &["kubernetes.cluster_autoscaler.scale_down_enabled=false"]),
    ("bad-release", &["versions=[]"]),
    ("blue-green", &["group.termination_policies=['NewestInstance']", "timing.startup=20m"]),
    ("canary-rollback", &["group.termination_policies=['OldestInstance']"]),
    ("ci-workers-hook", &["lifecycle_hooks=[]", "workloads.builds.rate=0/h"]),
    ("ci-workers-protection", &["workloads.builds.worker={}", "workloads.builds.rate=0/h"]),
    (
        "ecs-48-hour-drain",
        &["ecs.services.api.deployment_configuration.minimum_healthy_percent=50", "ecs.services.api.cpu=512"],
    ),
    ("ecs-running-count", &["lifecycle_hooks.drain.handler.completes_after=drained", "ecs.capacity_provider={}"]),
    ("eks-node-upgrade", &["kubernetes.apps.api.ready_after=20m", "timing.startup=20m"]),
    ("graceful-drain", &["lifecycle_hooks=[]", "workloads.exports.service_time=1s"]),
    ("handler-falls-behind", &["lifecycle_hooks.drain.handler.concurrency=10"]),
    ("hook-stalls-scaling", &["lifecycle_hooks=[]", "workloads.api.rate=80/s"]),
    ("idle-workers-policy", &["group.termination_policies=['OldestInstance']", "workloads.builds.rate=0/h"]),
    ("instance-refresh", &["signals.error-rate.points=[[0,0.1]]", "actions.deploy.preferences.auto_rollback=false"]),
    ("maintenance-window", &["actions.freeze.scaling_processes=['AZRebalance']"]),
    ("phase-out-template", &["group.termination_policies=['NewestInstance']"]),
    ("pre-stop-sleep", &["timing.endpoint_delay=0"]),
    ("protection-and-standby", &["actions.0.protected_from_scale_in=false", "actions.standby.instance_ids=['i-3']"]),
    ("queue-scaler", &["scaler.every=10m", "workloads.builds.rate=0/h"]),
    ("replacement-loop", &["timing.startup=10s"]),
    (
        "spot-against-hook",
        &[
            "faults.interruptions.notice_after=0",
            "group.mixed_instances_policy.instances_distribution.on_demand_base_capacity=7",
        ],
    ),
    ("target-tracking-day", &["scaling_policies=[]", "timing.startup=4h"]),
    ("termination-handler-timeout", &["lifecycle_hooks.drain.heartbeat_timeout=15m"]),
    ("unhealthy-replacement", &["lifecycle_hooks.drain.handler.runs_on=outside", "timing.health_detection=10m"]),
    ("warm-pool", &["group.warm_pool_configuration.max_group_prepared_capacity=6", "timing.warm_startup=9m"]),
    ("web-drain", &["load_balancer.deregistration_delay=30s", "workloads.downloads.service_time=1s"]),
    ("websockets", &["load_balancer.connection_termination=true", "lifecycle_hooks=[]"]),
    ("zone-rebalance", &["group.suspended_processes=['AZRebalance']"]),
    ("zone-scale-in", &["instances.c-1.zone=a"]),
];

/// Each scenario in `sim-configs`, by name.
fn sim_configs() -> BTreeMap<String, PathBuf> {
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../sim-configs")).unwrap();
    let paths = folder.map(|entry| entry.unwrap().path());
    let scenarios = paths.filter(|path| path.extension().is_some_and(|it| it == "toml"));
    scenarios.map(|path| (path.file_stem().unwrap().to_str().unwrap().into(), path)).collect()
}

#[test]
fn every_sim_config_is_bundled_and_meets_its_expectations_on_any_seed() {
    let desk = Desk::new();
    let listing = desk.asgsim("example").exits(0).out;
    for (name, path) in sim_configs() {
        let toml = desk.asgsim(&format!("example {name}")).exits(0).out;
        assert_eq!(toml, fs::read_to_string(&path).unwrap());
        assert!(toml.starts_with("# "), "{name} opens with its summary");
        assert_has(&listing, &name);
        assert_has(&ran(desk.command("run").arg(&path)).exits(0).out, "✓ Passed");
        // So few runs show this rate only if all of them pass.
        ran(desk.command("sweep --runs 16 --pass-rate 0.8").arg(&path)).exits(0);
    }
}

#[test]
fn every_sim_config_fails_once_its_point_is_taken_away() {
    let (desk, paths) = (Desk::new(), sim_configs());
    assert_eq!(Vec::from_iter(paths.keys()), Vec::from_iter(SPOILERS.iter().map(|(name, _)| name)));
    for (name, changes) in SPOILERS {
        assert!(!changes.is_empty(), "{name}");
        // The change that the example itself suggests must fail it too.
        let toml = fs::read_to_string(&paths[*name]).unwrap();
        let suggested = toml.lines().find_map(|line| line.strip_prefix("#   --set ")).unwrap().trim_matches('\'');
        for change in changes.iter().chain([&suggested]) {
            let run = ran(desk.command("run --format json --set").arg(change).arg(&paths[*name]));
            assert_eq!(run.status, Some(1), "{name} with {change}: {}", run.err);
            let is_written_and_broken = |it: &Value| it["passed"] == false && it["implied"] != true;
            assert!(
                run.json()["expectations"].as_array().unwrap().iter().any(is_written_and_broken),
                "{name}: {change}"
            );
        }
    }
}

#[test]
fn the_guides_workers_pass_only_with_a_handler_that_sends_heartbeats_and_waits() {
    let run = |handler: &str| {
        let scale_in = "--set duration=4h --set actions=[{at=0,do='set-desired-capacity',desired_capacity=1}]";
        let arguments = format!("run - {scale_in} --set lifecycle_hooks.drain.handler={{{handler}}}");
        Desk::new().pipe(include_str!("../../docs/examples/workers.toml"), &arguments)
    };
    run("completes_after='idle',heartbeat_every='10m'").exits(0);
    run("completes_after='idle'").exits(1);
    run("completes_after='40m',heartbeat_every='10m'").exits(1);
}

#[test]
fn a_mistyped_example_gets_a_suggestion() {
    Desk::new().asgsim("example graceful-drian").refuses(&["similar", "graceful-drain"]);
}

#[test]
fn the_schema_describes_a_scenario() {
    let schema = Desk::new().asgsim("schema").exits(0).json();
    assert_eq!(schema["required"], serde_json::json!(["group"]));
}

#[test]
fn completions_know_the_options_and_the_examples() {
    let script = Desk::new().asgsim("completions zsh").exits(0).out;
    ["#compdef asgsim", "--events", "graceful-drain"].iter().for_each(|part| assert_has(&script, part));
}
