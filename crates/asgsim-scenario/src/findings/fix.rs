//! A fix: the advice in words, and the `--set` options that apply it.

use std::fmt::{self, Display};

use crate::Span;

#[derive(Default)]
pub(super) struct Fix {
    steps: Vec<String>,
    options: Vec<String>,
}

impl Fix {
    /// Adds a thing to do, as a clause.
    pub fn advise(&mut self, step: impl Into<String>) -> &mut Self {
        let step = step.into();
        if !self.steps.contains(&step) {
            self.steps.push(step);
        }
        self
    }

    /// Adds an option. `value` holds no text of the user's, so single quotes make it safe for a shell.
    pub fn set(&mut self, key: impl Display, value: impl Display) -> &mut Self {
        let quote = if value.to_string().contains(['[', '{', ' ']) { "'" } else { "" };
        self.options.push(format!("`--set {quote}{key}={value}{quote}`"));
        self
    }

    pub fn set_time(&mut self, key: impl Display, time: Span) -> &mut Self {
        self.set(key, compact(time))
    }
}

impl Display for Fix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.steps.join(", and "))?;
        if self.options.is_empty() { Ok(()) } else { write!(f, ": {}", self.options.join(" ")) }
    }
}

/// A time without spaces, such as `1h30m`, so that a shell takes it as one argument.
pub(super) fn compact(time: Span) -> String {
    time.to_string().replace(' ', "")
}

/// The key of a list's entry: by its name or, if that would need quoting, by its position.
pub(super) fn entry(list: &str, name: &str, index: usize) -> String {
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    if is_plain { format!("{list}.{name}") } else { format!("{list}.{index}") }
}

/// `a`, `a and b`, or `a, b and c`.
pub(super) fn listed(names: &[impl Display]) -> String {
    match names.iter().map(ToString::to_string).collect::<Vec<_>>().split_last() {
        Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
        only => only.map(|(last, _)| last.clone()).unwrap_or_default(),
    }
}

/// A time that is at least as long, and that a person would type.
pub(super) fn round_up(time: Span) -> Span {
    time.ceil_to(if time > Span::MINUTE * 5 { Span::MINUTE } else { Span::SECOND })
}

/// A time that is at most as long, and that a person would type.
pub(super) fn round_down(time: Span) -> Span {
    time.floor_to(if time > Span::MINUTE * 2 { Span::MINUTE } else { Span::SECOND })
}
