//! The scenario as it stands, beside which a search shows its answer.

use asgsim_scenario::Span;
use serde_json::Value;

use crate::values::written_at;
use crate::{Grid, Study};

impl Study {
    /// Puts the scenario as it stands before the grid's one point, if it can run without the varied keys being set.
    ///
    /// It is labelled with its own values of `keys`, which are the first of the grid's.
    pub(crate) fn with_today(&self, grid: Grid, keys: usize) -> Grid {
        let Ok(mut today) = self.grid(&[]) else { return grid };
        let point = &mut today.plan.points[0];
        for (key, other) in grid.keys().iter().zip(&grid.plan.points[0].labels).take(keys) {
            let value = written_at(&today.written, key).cloned().unwrap_or_default();
            point.labels.push(label(&value, other.parse::<f64>().is_err() && other.parse::<Span>().is_ok()));
            point.values.insert(key.clone(), value);
        }
        grid.after(today)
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
