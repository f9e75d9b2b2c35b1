//! A varied key's value in JSON, where every time is a number of seconds.

use asgsim_scenario::{Document, Span};
use serde_json::Value;

/// A valid document's keys as the format reads them: times are numbers, and only text is text.
pub(crate) fn as_read(document: &Document) -> Value {
    document.file().ok().and_then(|file| serde_json::to_value(file).ok()).unwrap_or_default()
}

/// The value that `label` gave its key in the document that is `read`.
pub(crate) fn of_label(label: &str, read: &Value) -> Value {
    convert(label.parse().unwrap_or_else(|_| toml::Value::from(label)), read)
}

fn convert(value: toml::Value, read: &Value) -> Value {
    match value {
        // "1d" may be a day or a zone. If it is a name, it is still text once read.
        toml::Value::String(text) => match text.parse::<Span>() {
            Ok(span) if !holds_text(read, &text) => serde_json::json!(span),
            _ => text.into(),
        },
        toml::Value::Array(items) => items.into_iter().map(|item| convert(item, read)).collect(),
        toml::Value::Table(table) => table.into_iter().map(|(key, item)| (key, convert(item, read))).collect(),
        toml::Value::Datetime(date) => date.to_string().into(),
        plain => serde_json::json!(plain),
    }
}

fn holds_text(value: &Value, text: &str) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| holds_text(item, text)),
        Value::Object(members) => members.values().any(|member| holds_text(member, text)),
        _ => value == text,
    }
}

/// What a scenario's keys hold at a dotted key.
pub(crate) fn written_at<'a>(keys: &'a Value, key: &str) -> Option<&'a Value> {
    key.split('.').try_fold(keys, |value, step| match value {
        Value::Array(entries) => {
            let named = entries.iter().find(|entry| entry["name"] == step || entry["id"] == step);
            named.or_else(|| entries.get(step.parse::<usize>().ok()?))
        }
        // An action's keys stand beside `do` in a file, and under the command's name once it is read.
        _ => value.get(step).or_else(|| value["do"].as_object()?.values().next()?.get(step)),
    })
}
