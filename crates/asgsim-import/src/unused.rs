//! The resources of a template or plan that asgsim does not import, and which groups they bear on.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::description::Group;
use crate::ecs::provider::BEFORE_GROUP_NAME;
use crate::json::{entries, members};
use crate::notes::{Notes, at_most};

/// Parts of the names of the types that only watch, label or permit. These and the lists below are [`squeezed`].
const HARMLESS_TYPES: &[&str] = &[
    "awsautoscalinggrouptag",
    "awsautoscalingnotification",
    "awscloudwatchalarm",
    "awscloudwatchdashboard",
    "awscloudwatchlog",
    "awscloudwatchmetricalarm",
    "awsec2tag",
    "awsiam",
    "awslogs",
    "awssns",
    "awsssmparameter",
];

/// Types that can pick a group, its instances or its tasks by tags, and so act on it without naming it.
const ACTING_TYPES: &[&str] =
    &["awsautoscalingplans", "awsecstaskset", "awsfisexperimenttemplate", "awsssmmaintenancewindowtask"];

/// An event rule with one of these in its pattern hears of every group, unless it names some.
const EVENTS: &[&str] = &["awsautoscaling", "spotinstanceinterruption", "instancerebalancerecommendation"];

/// The ends of the keys under which a resource has its own name, or that of something other than a group.
const NAMING_KEYS: &[&str] =
    &["name", "names", "id", "identifier", "prefix", "family", "description", "bucket", "cluster", "role", "profile"];

pub(crate) struct Unused {
    address: String,
    type_name: String,
    /// The addresses of what it refers to.
    references: BTreeSet<String>,
    /// The words in it that may be a group's name.
    names: BTreeSet<String>,
    may_act_on_any: bool,
    starts_tasks: bool,
    is_queue_scaler: bool,
}

impl Unused {
    pub fn new(address: &str, type_name: &str, values: &Value, references: BTreeSet<String>) -> Self {
        let (mut names, kind) = (BTreeSet::new(), squeezed(type_name));
        collect_names("", values, kind.starts_with("awsautoscaling"), &mut names);
        let pattern = squeezed(&values.get("event_pattern").unwrap_or(&values["EventPattern"]).to_string());
        let hears_of_all = EVENTS.iter().any(|it| pattern.contains(it)) && !pattern.contains("autoscalinggroupname");
        let may_act_on_any = hears_of_all || ACTING_TYPES.iter().any(|start| kind.starts_with(start));
        let runs_code = ["awslambdafunction", "awsserverless"].iter().any(|start| kind.starts_with(start));
        Self {
            address: address.into(),
            type_name: type_name.into(),
            references,
            names,
            may_act_on_any,
            starts_tasks: starts_tasks(values),
            is_queue_scaler: runs_code && values.to_string().contains("buildkite-agent-scaler"),
        }
    }

    /// An alarm that watches a group, but invokes none of its policies.
    pub fn alarm(address: &str, group: &Group) -> Self {
        Self::new(address, "AWS::CloudWatch::Alarm", &Value::Null, [group.label().to_string()].into())
    }

    fn refers_to(&self, group: &Group) -> bool {
        self.references.contains(group.label().as_str()) || self.names.contains(group.name.as_str())
    }

    fn is_harmless(&self) -> bool {
        let kind = squeezed(&self.type_name);
        HARMLESS_TYPES.iter().any(|start| kind.starts_with(start))
    }

    /// A Terraform address has the type in it, and a logical id does not.
    fn title(&self) -> String {
        let Self { address, type_name, .. } = self;
        if address.contains(type_name) { address.clone() } else { format!("{address} ({type_name})") }
    }
}

/// Names each of `unused` that bears on the group.
pub(crate) fn note(unused: &[Unused], group: &Group, runs_ecs: bool, notes: &mut Notes) {
    let (referring, others): (Vec<_>, Vec<_>) = unused.iter().partition(|it| it.refers_to(group));
    let (harmless, acting): (Vec<_>, Vec<_>) = referring.into_iter().partition(|it| it.is_harmless());
    let starters = others.iter().filter(|it| it.starts_tasks && runs_ecs).map(|it| it.title()).collect();
    let unaimed: Vec<_> = others.into_iter().filter(|it| it.may_act_on_any).collect();
    let mut add = |text: &str, list: Vec<String>| {
        if !list.is_empty() {
            notes.add(format!("{text}: {}.", at_most(usize::MAX, list)));
        }
    };
    add(
        "These refer to the group and are not imported, so the scenario lacks whatever they do to it",
        acting.iter().map(|it| it.title()).collect(),
    );
    add(
        "These can act on a group without naming it, and are not imported",
        unaimed.iter().map(|it| it.title()).collect(),
    );
    add(
        "These start standalone ECS tasks, which hold up a drain if they land on the group. They are not imported, so \
         describe their tasks as a workload of kind \"jobs\"",
        starters,
    );
    add(
        "These run buildkite-agent-scaler, and are not imported. If one scales this group, describe it as [scaler], \
         beside a workload of kind \"jobs\"",
        unused.iter().filter(|it| it.is_queue_scaler).map(|it| it.title()).collect(),
    );
    add(
        "These only watch, label or give access to the group, and are not imported",
        harmless.iter().map(|it| it.address.clone()).collect(),
    );
}

/// Whether it is a schedule, a rule, a pipe or a state machine that runs ECS tasks other than on Fargate.
fn starts_tasks(value: &Value) -> bool {
    const KEYS: [&str; 3] = ["ecsparameters", "ecstarget", "ecstaskparameters"];
    let is_target = |key: &str, inner: &Value| {
        let text = KEYS.contains(&squeezed(key).as_str()).then(|| squeezed(&inner.to_string()));
        text.is_some_and(|text| !["", "null"].contains(&text.as_str()) && !text.contains("fargate"))
    };
    match value {
        Value::String(text) => text.contains("ecs:runTask"),
        _ => {
            entries(value).iter().any(starts_tasks)
                || members(value).any(|(key, inner)| is_target(key, inner) || starts_tasks(inner))
        }
    }
}

/// The letters and digits of `text` in lower case, so that every tool's spelling of a name is the same.
fn squeezed(text: &str) -> String {
    text.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

/// Whether a key is for a group's name.
pub(crate) fn is_about_groups(key: &str) -> bool {
    let key = squeezed(key);
    key.contains("autoscalinggroup") || key.contains("asg")
}

/// Adds the words in `value` that may name a group. Many things share a group's name, so a text does not count where it
/// is something else's name or a tag, unless `is_sure` that it is about groups.
fn collect_names(key: &str, value: &Value, is_sure: bool, names: &mut BTreeSet<String>) {
    let is_sure = is_sure || is_about_groups(key);
    match value {
        Value::Array(_) => entries(value).iter().for_each(|entry| collect_names(key, entry, is_sure, names)),
        Value::Object(all) => {
            // A dimension, a filter or a variable says in one member what the other is about.
            let labels = ["Name", "name", "Key", "key"].into_iter().filter_map(|label| value[label].as_str());
            let is_labelled = labels.into_iter().any(is_about_groups) && all.len() <= 3;
            for (key, inner) in all.iter().filter(|(key, _)| !["tags", "tagsall"].contains(&squeezed(key).as_str())) {
                collect_names(key, inner, is_sure || is_labelled, names);
            }
        }
        Value::String(text) => {
            if let Ok(inner @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(text) {
                return collect_names(key, &inner, is_sure, names);
            }
            let key = squeezed(key);
            if is_sure || !NAMING_KEYS.iter().any(|end| key.ends_with(end)) {
                names.insert(text.clone());
            }
            if let Some((_, name)) = text.split_once(BEFORE_GROUP_NAME) {
                names.insert(name.into());
            }
            // A script or an ARN has the name among other words.
            if squeezed(text).contains("autoscalinggroupname") {
                names.extend(text.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)).map(String::from));
            }
        }
        _ => {}
    }
}
