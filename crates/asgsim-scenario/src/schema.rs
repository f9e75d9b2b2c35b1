//! The format as a JSON Schema, for editors.

use indexmap::IndexSet;
use schemars::generate::SchemaSettings;
use schemars::{Schema, json_schema};
use serde_json::{Value, json};

use crate::api_keys::{self, KeyHandling};
use crate::{Metric, ScenarioFile};

/// The tables whose keys have other names too: as the schema calls each, and as those names are listed.
const RENAMING: [(&str, &str); 9] = [
    ("GroupKeys", "group"),
    ("InstanceKeys", "instances"),
    ("HookKeys", "lifecycle_hooks"),
    ("PutHook", "put-lifecycle-hook"),
    ("LoadBalancerKeys", "load_balancer"),
    ("ScalingPolicyKeys", "scaling_policies"),
    ("AlarmKeys", "alarm"),
    ("ScheduledAction", "scheduled_actions"),
    ("Service", "services"),
];

/// The JSON Schema of a scenario file, in draft 7, which TOML editors read.
pub fn schema() -> Value {
    let mut schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<ScenarioFile>().to_value();
    let definitions = &mut schema["definitions"];
    for (table, owner) in RENAMING {
        add_other_names(&mut definitions[table], owner);
    }
    close_commands(definitions);
    schema
}

fn add_other_names(table: &mut Value, owner: &str) {
    let renamed =
        |(theirs, handling)| if let KeyHandling::Renamed(ours) = handling { Some((theirs, ours)) } else { None };
    let pairs: Vec<_> = api_keys::all_for(owner).filter_map(renamed).collect();
    for (theirs, ours) in &pairs {
        let mut key = table["properties"][ours].clone();
        let meaning = key["description"].as_str().unwrap_or_default();
        key["description"] = format!("Another name for `{ours}`. {meaning}").into();
        table["properties"][theirs] = key;
    }
    let Some(Value::Array(required)) = table.as_object_mut().and_then(|table| table.shift_remove("required")) else {
        return;
    };
    let under_any_name = |key: &Value| {
        let others = pairs.iter().filter(|(_, ours)| key == ours).map(|(theirs, _)| Value::from(*theirs));
        let choices: Value = others.chain([key.clone()]).map(|name| json!({ "required": [name] })).collect();
        json!({ "anyOf": choices })
    };
    table["allOf"] = required.iter().map(under_any_name).collect();
}

/// Has each command refuse unknown keys. `additionalProperties` cannot, since an action's keys are spread over schemas.
fn close_commands(definitions: &mut Value) {
    let open = definitions.clone();
    let keys_of = |table: &Value| {
        table["properties"].as_object().into_iter().flatten().map(|(key, _)| key.clone()).collect::<Vec<_>>()
    };
    for command in definitions["Action"]["oneOf"].as_array_mut().expect("an action is one of the commands") {
        let included = command["allOf"][0]["$ref"].as_str().and_then(|path| open.get(path.rsplit('/').next()?));
        let tables = [&open["Action"], &*command].into_iter().chain(included);
        let keys: IndexSet<_> = tables.flat_map(keys_of).collect();
        command["propertyNames"] = json!({ "enum": keys });
    }
}

/// The keys of `[expect]`: any metric, or a metric of a workload or an app with its name.
pub(crate) fn metric_keys() -> Value {
    let of_work = Metric::ALL.iter().filter(|it| !it.work_kinds().is_empty());
    let named: Vec<_> = of_work.chain(&Metric::OF_APPS).map(|it| it.as_str()).collect();
    json!({ "anyOf": [{ "enum": Metric::ALL }, { "pattern": format!(r"^({})\..+$", named.join("|")) }] })
}

/// Offers `spellings` for completion, and accepts them in any letter case.
pub(crate) fn any_case(spellings: &[&str]) -> Schema {
    // AWS has one spelling for the way into a warm pool and the way back.
    let spellings: indexmap::IndexSet<_> = spellings.iter().collect();
    let either_case = |c: char| {
        if c.is_ascii_alphabetic() {
            format!("[{}{}]", c.to_ascii_lowercase(), c.to_ascii_uppercase())
        } else {
            c.into()
        }
    };
    let patterns: Vec<String> = spellings.iter().map(|spelling| spelling.chars().map(either_case).collect()).collect();
    json_schema!({ "type": "string", "anyOf": [{ "enum": spellings }, { "pattern": format!("^({})$", patterns.join("|")) }] })
}
