//! The scenario as it stands, beside which a search shows its answer.

use asgsim_scenario::Span;
use serde_json::Value;

use crate::values::written_at;
use crate::{Grid, Study};

impl Study {
    /// The scenario as it stands, if it can run without the varied keys being set.
    ///
    /// It is labelled with its own values of `keys`, written as the first point of `other` writes its values.
    pub(crate) fn today(&self, other: &Grid, keys: &[String]) -> Option<Grid> {
        let mut today = self.grid(&[]).ok()?;
        let point = &mut today.plan.points[0];
        for (key, other) in keys.iter().zip(&other.plan.points[0].labels) {
            let value = written_at(&today.written, key).cloned().unwrap_or_default();
            point.labels.push(label(&value, other.parse::<f64>().is_err() && other.parse::<Span>().is_ok()));
            point.values.insert(key.clone(), value);
        }
        Some(today)
    }
}

/// A value for people to read. It is empty if the key is left out.
fn label(value: &Value, is_time: bool) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        // A distribution has room for every form's keys, and only those that are set say what it is.
        Value::Object(keys) => {
            let set = keys.iter().filter(|(_, value)| !value.is_null());
            set.map(|(key, value)| format!("{key} {}", label(value, is_time))).collect::<Vec<_>>().join(", ")
        }
        other => match other.as_f64() {
            Some(seconds) if is_time => Span::from_secs_f64(seconds).to_string(),
            Some(number) => number.to_string(),
            None => other.to_string(),
        },
    }
}
