//! Finds the ECS agent's settings in a launch template or configuration, whose scripts are seldom wholly resolved.

use serde_json::{Value, json};

use super::evaluate::{Evaluator, call_in};
use crate::ecs::agent::Agent;
use crate::json::{entries, members};

/// Stands for a part of a script that is unresolved. It reads as a shell's variable, which is no setting's value.
const GAP: &str = "$unresolved";

/// `None` if the user data is unresolved as a whole, or compressed.
pub(super) fn agent(evaluator: &mut Evaluator<'_, '_>, declared: &Value) -> Option<Agent> {
    let properties = &declared["Properties"];
    let user_data = &properties.get("LaunchTemplateData").unwrap_or(properties)["UserData"];
    let user_data = chosen(evaluator, user_data)?;
    let script = match call_in(user_data) {
        Some(("Base64", inner)) => Some(text(evaluator, inner)).filter(|script| script != GAP)?,
        _ if user_data.is_null() => String::new(),
        _ => return Agent::from_base64(&evaluator.text(user_data).ok()?),
    };
    // The script often leaves the settings to cfn-init.
    Some(Agent::from_text(&format!(
        "{script}\n{}",
        text(evaluator, &declared["Metadata"]["AWS::CloudFormation::Init"])
    )))
}

/// The branch that any `Fn::If` around `value` takes, unless that is unresolved.
fn chosen<'v>(evaluator: &mut Evaluator<'_, '_>, value: &'v Value) -> Option<&'v Value> {
    match call_in(value).map(|(name, argument)| (name, entries(argument))) {
        Some(("If", [condition, yes, no])) => {
            let holds = evaluator.exists(&json!({ "Condition": condition })).ok()?;
            chosen(evaluator, if holds { yes } else { no })
        }
        _ => Some(value),
    }
}

/// As much of the text of `value` as is known. Each entry or member of it is a line.
fn text(evaluator: &mut Evaluator<'_, '_>, value: &Value) -> String {
    let Some(value) = chosen(evaluator, value) else { return GAP.into() };
    let mut joined = |parts: Vec<&Value>, separator| {
        parts.into_iter().map(|part| text(evaluator, part)).collect::<Vec<_>>().join(separator)
    };
    match (call_in(value), value) {
        (Some(("Join", argument)), _) if argument[1].is_array() => {
            joined(entries(&argument[1]).iter().collect(), argument[0].as_str().unwrap_or_default())
        }
        // Line by line, so that what is unresolved in one does not hide the others.
        (Some(("Sub", argument)), _) => {
            let script = text(evaluator, argument.get(0).unwrap_or(argument));
            let line = |line: &str| evaluator.text(&json!({ "Fn::Sub": [line, argument[1]] })).unwrap_or(line.into());
            script.lines().map(line).collect::<Vec<_>>().join("\n") + if script.ends_with('\n') { "\n" } else { "" }
        }
        (Some(_), _) => evaluator.text(value).unwrap_or_else(|_| GAP.into()),
        (_, Value::String(text)) => text.clone(),
        (_, Value::Array(items)) => joined(items.iter().collect(), "\n"),
        (_, Value::Object(_)) => joined(members(value).map(|(_, inner)| inner).collect(), "\n"),
        (_, Value::Null) => String::new(),
        (_, other) => other.to_string(),
    }
}
