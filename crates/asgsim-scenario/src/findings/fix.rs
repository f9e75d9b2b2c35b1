//! A fix: the advice in words, and the `--set` options that apply it.

use std::fmt::{self, Display};

use crate::{Span, shell_quoted};

/// What to do about a hazard.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Fix {
    steps: Vec<String>,
    changes: Vec<String>,
}

impl Fix {
    /// Adds a thing to do, as a clause.
    pub fn advise(mut self, step: impl Into<String>) -> Self {
        let step = step.into();
        if !self.steps.contains(&step) {
            self.steps.push(step);
        }
        self
    }

    /// Adds a key to set.
    pub fn set(mut self, key: impl Display, value: impl Display) -> Self {
        self.changes.push(format!("{key}={value}"));
        self
    }

    /// Adds a key to set to a time, written without spaces so that it needs no quotes.
    pub fn set_time(self, key: impl Display, time: Span) -> Self {
        self.set(key, time.to_string().replace(' ', ""))
    }

    /// This fix, and then another.
    pub fn and(mut self, other: &Self) -> Self {
        self.changes.extend_from_slice(&other.changes);
        other.steps.iter().fold(self, Self::advise)
    }

    /// Each key to set, as `KEY=VALUE`.
    pub fn changes(&self) -> &[String] {
        &self.changes
    }
}

impl Display for Fix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.steps.join(", and "))?;
        let options: Vec<_> = self.changes.iter().map(|change| format!("`--set {}`", shell_quoted(change))).collect();
        if options.is_empty() { Ok(()) } else { write!(f, ": {}", options.join(" ")) }
    }
}

/// The key by which `--set` reaches a list's entry: its name or, if that would need quoting, its position.
pub fn entry_key(list: &str, name: &str, index: usize) -> String {
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    if is_plain { format!("{list}.{name}") } else { format!("{list}.{index}") }
}
