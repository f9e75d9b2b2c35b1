use super::addons::{autoscaler, handler};
use super::*;

#[test]
fn no_secret_or_environment_value_reaches_the_scenario_or_a_note() {
    let container = json!({
        "image": "SECRET", "args": ["--password=SECRET"], "env": [{ "name": "TOKEN", "value": "SECRET" }],
        "lifecycle": { "preStop": { "exec": { "command": ["sh", "-c", "sleep 5; curl -u SECRET"] } } },
    });
    let api = controller("Deployment", "api", None, json!({ "containers": [container] }));
    let outcome = on_nodes(&[
        set(object("Secret", "keys", json!({})), "stringData", json!({ "password": "SECRET" })),
        set(object("ConfigMap", "settings", json!({})), "data", json!({ "url": "SECRET" })),
        set(api, "metadata.annotations", json!({ "kubectl.kubernetes.io/last-applied-configuration": "SECRET" })),
        handler("DaemonSet", &[("WEBHOOK_URL", "SECRET"), ("CORDON_ONLY", "SECRET"), ("POD_SELECTOR", "SECRET")]),
        autoscaler(&["--token=SECRET", "--SECRET", "--scan-interval=SECRET"]),
    ]);
    assert_eq!(outcome.app_names(), ["api", "nth", "scaler"]);
    assert!(!(outcome.toml + &outcome.notes).to_uppercase().contains("SECRET"));
}

#[test]
fn an_error_gives_the_place_of_a_broken_secret_but_not_its_text() {
    let values =
        ["*hunter2", "\"hunter2", "hunter2: x: y", "!!int hunter2", "@hunter2", "\"\\hunter2\"", "{{ hunter2 }}"];
    for value in values {
        let error = refusal(format!("apiVersion: v1\nkind: Secret\nstringData:\n  password: {value}\n"));
        assert!(error.starts_with("1.json:") && error.contains("YAML") && !error.contains("unter2"), "{error}");
        // A fragment is not known for a manifest, and is refused by another path.
        assert!(!refusal(format!("kind: Secret\nstringData:\n  password: {value}\n")).contains("unter2"), "{value}");
    }
    let misplaced = set(handler("DaemonSet", &[]), "spec.template.spec.containers", json!("hunter2"));
    for text in [misplaced.to_string(), r#"{"kind": "Secret", "data": {"password": hunter2}}"#.into()] {
        assert!(!refusal(&text).contains("unter2"), "{text}");
    }
}
