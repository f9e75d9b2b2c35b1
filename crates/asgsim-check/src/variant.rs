//! The user's scenario with some keys changed. Every probe is one, so the user can repeat it with `--set`.

use std::fmt::Display;
use std::sync::Arc;

use asgsim_scenario::{Action, Document, Override, Scenario, Span, shell_quoted};
use indexmap::IndexMap;

#[derive(Clone)]
pub struct Variant {
    document: Arc<Document>,
    /// Every change in order, and whether the document has it yet.
    changes: IndexMap<String, (String, bool)>,
}

impl Variant {
    pub fn of(document: Document) -> Self {
        Self { document: document.into(), changes: IndexMap::new() }
    }

    pub fn set(&mut self, key: impl Display, value: impl Display) {
        let key = key.to_string();
        self.changes.shift_remove(&key);
        self.changes.insert(key, (value.to_string(), false));
    }

    /// Sets a key only if it has another value `now`, which keeps the command short.
    pub fn change<T: Display + PartialEq>(&mut self, key: impl Display, now: T, value: T) {
        if value != now {
            self.set(key, value);
        }
    }

    /// Empties a list, unless it is empty already.
    pub fn clear<T>(&mut self, key: &str, list: &[T]) {
        if !list.is_empty() {
            self.set(key, "[]");
        }
    }

    pub fn set_actions(&mut self, actions: &[Action]) {
        self.set("actions", list(actions.iter().map(|action| toml::Value::from(action.entry()))));
    }

    pub fn set_duration(&mut self, duration: Span) {
        self.set("duration", duration.to_string().replace(' ', ""));
    }

    /// Makes the changes so far once and for all, so that what they remove is not copied again for each probe.
    pub fn applied(mut self) -> Option<Self> {
        self.document = self.document()?.into();
        self.changes.values_mut().for_each(|(_, is_applied)| *is_applied = true);
        Some(self)
    }

    /// The changed scenario, if it is valid.
    pub fn scenario(&self) -> Option<Scenario> {
        self.document()?.scenario().ok()
    }

    /// The `--set` options that make these changes, quoted for a shell.
    pub fn options(&self) -> impl Iterator<Item = String> {
        self.changes.iter().map(|(key, (value, _))| format!("--set {}", shell_quoted(&format!("{key}={value}"))))
    }

    fn document(&self) -> Option<Document> {
        let pending = self.changes.iter().filter(|(_, (_, is_applied))| !is_applied);
        changed(&self.document, pending.map(|(key, (value, _))| format!("{key}={value}")))
    }
}

/// A copy of a document with each `KEY=VALUE` set, if it has a place for them all.
pub fn changed(document: &Document, changes: impl Iterator<Item = impl AsRef<str>>) -> Option<Document> {
    let overrides: Vec<Override> = changes.map(|change| change.as_ref().parse().ok()).collect::<Option<_>>()?;
    let mut document = document.clone();
    document.set(&overrides).ok().map(|()| document)
}

/// A list in TOML.
pub fn list(items: impl Iterator<Item = impl Display>) -> String {
    format!("[{}]", items.map(|item| item.to_string()).collect::<Vec<_>>().join(","))
}

/// A part of a scenario in TOML.
pub fn written(value: impl serde::Serialize) -> toml::Value {
    toml::Value::try_from(value).expect("every part of a scenario has a TOML form")
}
