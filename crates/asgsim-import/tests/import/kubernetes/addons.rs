use asgsim_scenario::{ClusterAutoscaler, Span, TerminationHandlerMode};

use super::*;

pub(super) fn handler(kind: &str, env: &[(&str, &str)]) -> Value {
    let env: Vec<_> = env.iter().map(|(name, value)| json!({ "name": name, "value": value })).collect();
    let container = json!({ "image": "public.ecr.aws/aws-ec2/aws-node-termination-handler:v1.25.0", "env": env });
    controller(kind, "nth", None, json!({ "containers": [container] }))
}

pub(super) fn autoscaler(command: &[&str]) -> Value {
    let container = json!({ "image": "registry.k8s.io/autoscaling/cluster-autoscaler:v1.31.0", "command": command });
    controller("Deployment", "scaler", None, json!({ "containers": [container] }))
}

#[test]
fn the_handler_in_queue_mode_takes_its_environment_and_needs_its_tag() {
    let queue = handler(
        "Deployment",
        &[
            ("ENABLE_SQS_TERMINATION_DRAINING", "true"),
            ("NODE_TERMINATION_GRACE_PERIOD", "600"),
            ("POD_TERMINATION_GRACE_PERIOD", "-1"),
            ("HEARTBEAT_INTERVAL", "60"),
            ("WORKERS", "3"),
        ],
    );
    let untagged = beside_group(std::slice::from_ref(&queue));
    assert_has(&untagged.notes, &["lacks the tag"]);
    assert_eq!(untagged.cluster().node_termination_handler, None);
    let tagged = groups(json!({ "Tags": [{ "Key": "aws-node-termination-handler/managed", "Value": "" }] }));
    let outcome = imported(&[tagged, queue, hook("web", "drain", "TERMINATING", 300)]);
    let it = outcome.cluster().node_termination_handler.as_ref().unwrap();
    assert_eq!(
        (it.mode, it.node_termination_grace_period, it.workers),
        (TerminationHandlerMode::Queue, Span::MINUTE * 10, 3)
    );
    assert_eq!((it.heartbeat_interval.0, it.pod_termination_grace_period.0), (Some(Span::MINUTE), None));
    assert!(!outcome.notes.contains("lacks the tag") && !outcome.toml.contains("# handler ="), "{}", outcome.toml);
}

#[test]
fn the_handler_as_a_daemon_set_has_the_programs_defaults_and_acts_only_on_its_nodes() {
    let table = |objects: &[Value]| on_nodes(objects).cluster().node_termination_handler.clone();
    let it = table(&[handler("DaemonSet", &[("HEARTBEAT_INTERVAL", "60")])]).unwrap();
    assert_eq!(
        (it.mode, it.enable_asg_lifecycle_draining, it.heartbeat_interval.0),
        (TerminationHandlerMode::Imds, false, None)
    );
    let spec = handler("DaemonSet", &[])["spec"]["template"]["spec"]["containers"].clone();
    assert_eq!(table(&[set(pod("DaemonSet", "nth", 1, "x"), "spec.containers", spec)]), None);
    assert_eq!(table(&[handler("DaemonSet", &[("DRY_RUN", "true")])]), None);
}

#[test]
fn the_autoscaler_takes_its_flags_and_the_nodes_that_it_must_keep() {
    let scaler = autoscaler(&[
        "./cluster-autoscaler",
        "--scale-down-unneeded-time=1h2m0s",
        "--scale-down-utilization-threshold",
        "0.7",
        "--ignore-daemonsets-utilization",
        "--skip-nodes-with-local-storage=false",
        "--max-graceful-termination-sec=900",
        "--scan-interval=$(INTERVAL)",
    ]);
    let kept = json!({ "cluster-autoscaler.kubernetes.io/scale-down-disabled": "true" });
    let tagged = groups(json!({ "Tags": [{ "Key": "k8s.io/cluster-autoscaler/enabled", "Value": "true" }] }));
    let outcome = imported(&[tagged, list(&[node("a"), set(node("b"), "metadata.annotations", kept), scaler])]);
    let mut it = ClusterAutoscaler::default();
    (it.scale_down_unneeded_time, it.max_graceful_termination_sec) = (Span::MINUTE * 62, Span::MINUTE * 15);
    (it.ignore_daemonsets_utilization, it.skip_nodes_with_local_storage) = (true, false);
    (it.scale_down_utilization_threshold, it.scale_down_disabled) = (0.7, vec!["i-b".into()]);
    assert_eq!((&outcome.cluster().cluster_autoscaler, outcome.noted("no plain value")), (&Some(it), "scan-interval"));
}
