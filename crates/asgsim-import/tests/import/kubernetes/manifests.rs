use asgsim_scenario::{AppKind, Metric, PodManagementPolicy, PodReplacementPolicy, Span};

use super::*;

const CHART: &str = r#"---
# Source: shop/templates/empty.yaml
---
apiVersion: v1
kind: ConfigMap
metadata: { name: stack }
data:
  9000: "shop/api:80"
  template.yaml: |
    Resources:
      kind: nothing
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
  namespace: shop
  labels: { tier: data, tier: storage }
spec:
  replicas: 2
  podManagementPolicy: Parallel
  minReadySeconds: 20
  volumeClaimTemplates: [{ metadata: { name: data } }]
  template:
    metadata:
      labels: &labels { app: db }
      annotations: { cluster-autoscaler.kubernetes.io/safe-to-evict: "false" }
    spec:
      terminationGracePeriodSeconds: 120
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - { topologyKey: kubernetes.io/hostname, labelSelector: { matchLabels: *labels } }
      topologySpreadConstraints:
        - { maxSkew: 2, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule,
            labelSelector: { matchLabels: *labels } }
        - { maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway }
      volumes: [{ name: scratch, emptyDir: {} }]
      containers:
        - name: db
          resources: { requests: { cpu: 0.5 }, limits: { cpu: 2, memory: 1e9 } }
          lifecycle: { preStop: { sleep: { seconds: 15 } } }
---
apiVersion: v1
kind: Pod
metadata: { name: smoke, annotations: { helm.sh/hook: test } }
---
apiVersion: longhorn.io/v1beta2
kind: Node
metadata: { name: disk }
spec: { taints: 7 }
"#;

#[test]
fn a_rendered_chart_gives_its_apps_and_nothing_else() {
    let indented = CHART.split("---\n").nth(3).unwrap().lines().map(|line| format!("  {line}\n")).collect();
    for text in [CHART.to_owned(), CHART.replace('\n', "\r\n"), indented] {
        assert!(asgsim_import::recognises(&text));
        let outcome = checked(try_import(&[text, groups(json!({})).to_string()], None));
        let mut db = App::new("db".into(), AppKind::StatefulSet);
        (db.namespace, db.replicas, db.safe_to_evict) = (Some("shop".into()), Some(2), Some(false));
        (db.requests.cpu, db.requests.memory) = ("500m".parse().unwrap(), "1G".parse().unwrap());
        (db.termination_grace_period_seconds, db.pre_stop) = (Span::MINUTE * 2, Some(Span::from_secs(15).into()));
        (db.pod_management_policy, db.min_ready_seconds) =
            (Some(PodManagementPolicy::Parallel), Some(Span::from_secs(20)));
        (db.one_per_node, db.zonal_volume, db.local_storage) = (true, true, true);
        db.zone_spread = Some(asgsim_scenario::ZoneSpread { max_skew: 2 });
        assert_eq!(outcome.cluster().apps, [db]);
        assert_has(&outcome.notes, &["ready_after", "stops_after", "The files have no nodes"]);
        assert!(!outcome.notes.contains("not modelled"), "{}", outcome.notes);
    }
}

#[test]
fn a_pod_requests_the_peak_of_its_containers_and_its_overhead() {
    let container = |cpu: &str| requesting(cpu)[0].clone();
    let sidecar = set(container("100m"), "restartPolicy", json!("Always"));
    let cpu =
        |spec: Value| beside_group(&[controller("Deployment", "api", None, spec)]).app("api").requests.cpu.millis();
    let two = json!([container("200m"), container("300m")]);
    assert_eq!(cpu(json!({ "containers": two, "initContainers": [container("400m"), sidecar] })), 600);
    assert_eq!(cpu(json!({ "containers": two, "initContainers": [container("1"), sidecar] })), 1000);
    assert_eq!(cpu(json!({ "containers": two, "initContainers": [sidecar, container("1")] })), 1100);
    assert_eq!(cpu(json!({ "containers": two, "overhead": { "cpu": "50m" } })), 550);
}

#[test]
fn a_job_has_only_what_is_left_of_it() {
    let job = |name, status| {
        let spec = json!({ "parallelism": 2, "completions": 10, "podFailurePolicy": { "rules": [] } });
        set(object("Job", name, spec), "status", status)
    };
    let outcome = beside_group(&[
        job("done", json!({ "conditions": [{ "type": "Complete", "status": "True" }] })),
        job("load", json!({ "active": 2, "succeeded": 3, "failed": 4 })),
    ]);
    let [load] = &outcome.cluster().apps[..] else { panic!("{}", outcome.toml) };
    assert_eq!((load.replicas, load.completions, load.backoff_limit), (Some(2), Some(7), Some(2)));
    assert_eq!(load.pod_replacement_policy, Some(PodReplacementPolicy::Failed));
    assert_eq!((outcome.noted("runs_for"), outcome.noted("podFailurePolicy")), ("load", "load"));
}

#[test]
fn what_cannot_be_expressed_is_named() {
    let required = |term: Value| json!({ "requiredDuringSchedulingIgnoredDuringExecution": term });
    let term = |key: &str, selector: Value| json!([{ "topologyKey": key, "labelSelector": selector }]);
    let apart = |term: Value| json!({ "affinity": { "podAntiAffinity": required(term) } });
    let hook = |pre_stop: Value| json!({ "lifecycle": { "preStop": pre_stop } });
    let cases = [
        ("node selector", json!({ "nodeSelector": { "disk": "ssd" } })),
        ("node affinity", json!({ "affinity": { "nodeAffinity": required(json!({})) } })),
        ("pod affinity", apart(term("topology.kubernetes.io/zone", json!({})))),
        ("pods of other apps", apart(term("kubernetes.io/hostname", json!({})))),
        ("required spread", json!({ "topologySpreadConstraints": term("kubernetes.io/hostname", json!({})) })),
        ("host port", json!({ "containers": [{ "ports": [{ "hostPort": 80 }] }] })),
        ("preStop hook takes", json!({ "containers": [hook(json!({ "httpGet": { "port": 80 } }))] })),
        ("longest of the containers", json!({ "containers": [{}, hook(json!({ "sleep": { "seconds": 5 } }))] })),
        ("tolerate a cordon", json!({ "tolerations": [{ "operator": "Exists" }] })),
        ("GPUs", json!({ "containers": [{ "resources": { "limits": { "nvidia.com/gpu": 1 } } }] })),
    ];
    let plain = controller("Deployment", "plain", None, json!({ "nodeSelector": { "kubernetes.io/os": "linux" } }));
    for (note, spec) in cases {
        assert_eq!(beside_group(&[controller("Deployment", "api", None, spec), plain.clone()]).noted(note), "api");
    }
}

#[test]
fn an_autoscaled_app_with_no_replicas_starts_at_its_minimum() {
    let spec = json!({ "minReplicas": 3, "scaleTargetRef": { "kind": "Deployment", "name": "api" } });
    let outcome = beside_group(&[
        controller("Deployment", "api", None, json!({})),
        object("HorizontalPodAutoscaler", "api", spec),
    ]);
    assert_eq!((outcome.app("api").replicas, outcome.noted("HorizontalPodAutoscaler")), (Some(3), "api"));
}

#[test]
fn a_name_is_qualified_only_where_it_collides() {
    let mut objects = ["a/api", "b/api", "c/a-api", "c/db", "c/web.v2"].map(|name| deployment(name, 1)).to_vec();
    objects.push(controller("StatefulSet", "c/db", None, json!({})));
    let names = ["a-api-2", "b-api", "a-api", "db-deployment", "db-statefulset", "web-v2"];
    assert_eq!(beside_group(&objects).app_names(), names);
}

#[test]
fn the_commented_examples_drain_and_judge_the_pods() {
    let files = [groups(json!({})), list(&[deployment("api", 2), budget("api", json!({}))])];
    let scenario = examples::filled_in(&files);
    assert_eq!(scenario.workloads[0].served_by, Some("api".into()));
    assert!(scenario.lifecycle_hooks[0].handler.as_ref().unwrap().drains());
    let metrics: Vec<_> = scenario.expect.iter().map(|it| it.metric.metric).collect();
    assert_eq!(metrics, [Metric::WorkLost, Metric::ReplicasKilled, Metric::OutageTime, Metric::TimeBelowBudget]);
}

#[test]
fn files_that_would_be_misread_are_refused() {
    let one = "apiVersion: v1\nkind: Pod\nmetadata: { name: a }\n";
    assert_has(&refusal(one.repeat(2)), &["1.json:5: one document has a second `kind`", "---"]);
    assert_has(&refusal("NAME   READY   STATUS   AGE\napi   1/1   Running   3d"), &["kubectl's table", "-o json"]);
    assert_has(&refusal(list(&[deployment("api", 1), deployment("api", 2)])), &["Deployment api again"]);
    let wrong = controller("Deployment", "shop/api", None, json!({ "containers": requesting("1 core") }));
    assert_has(&refusal(wrong), &["Deployment shop/api.spec.template.spec.containers[0].resources.requests.cpu"]);
    let endless = controller("Job", "load", None, json!({ "terminationGracePeriodSeconds": 4_000_000_000_u32 }));
    assert_has(&refusal(endless), &["terminationGracePeriodSeconds", "100 years"]);
    assert_has(&refusal(budget("api", json!({ "app": "api" }))), &["expected matchLabels"]);
    assert_has(&try_import(&[one], None).unwrap_err().to_string(), &["no auto scaling group", "Kubernetes objects"]);
}

#[test]
fn a_probes_long_initial_delay_is_the_least_time_to_become_ready() {
    for (delay, ready_after) in [(5, 30), (1200, 1200)] {
        let probe = format!("- name: db\n          readinessProbe: {{ initialDelaySeconds: {delay} }}");
        let outcome = checked(try_import(&[CHART.replace("- name: db", &probe), groups(json!({})).to_string()], None));
        assert_eq!(outcome.cluster().apps[0].ready_after, Span::from_secs(ready_after).into());
    }
}
