//! One thing that is wrong, and the key that it is wrong at.

use std::fmt;

use toml::{Table, Value};

/// A step down into a TOML document.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Step {
    Key(String),
    Index(usize),
}

impl From<&str> for Step {
    fn from(key: &str) -> Self {
        Self::Key(key.into())
    }
}

impl From<usize> for Step {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

/// The path from the top of a document to a value.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct KeyPath(pub Vec<Step>);

impl KeyPath {
    pub fn to(&self, step: impl Into<Step>) -> Self {
        Self(self.0.iter().cloned().chain([step.into()]).collect())
    }

    /// The last step that is a key, which names the table or list that the path ends in.
    pub fn last_key(&self) -> &str {
        let key = self.0.iter().rev().find_map(|step| if let Step::Key(key) = step { Some(key) } else { None });
        key.map_or("", String::as_str)
    }

    pub fn parent(&self) -> Self {
        Self(self.0[..self.0.len().saturating_sub(1)].into())
    }

    pub fn value_in<'a>(&self, document: &'a Table) -> Option<&'a Value> {
        let [Step::Key(first), rest @ ..] = self.0.as_slice() else { return None };
        rest.iter().try_fold(document.get(first)?, |value, step| match step {
            Step::Key(key) => value.get(key),
            Step::Index(index) => value.get(index),
        })
    }

    pub fn starts_with(&self, other: &Self) -> bool {
        self.0.starts_with(&other.0)
    }
}

/// From keys joined by dots.
impl From<&str> for KeyPath {
    fn from(dotted: &str) -> Self {
        Self(dotted.split('.').map(Step::from).collect())
    }
}

impl fmt::Display for KeyPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(depth, step)| match step {
            Step::Key(key) => write!(f, "{}{}", if depth == 0 { "" } else { "." }, key.escape_debug()),
            Step::Index(index) => write!(f, "[{index}]"),
        })
    }
}

/// Something that is wrong with a scenario.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub(crate) path: KeyPath,
    /// What is wrong.
    pub message: String,
    /// What would put it right, where that can be guessed.
    pub help: Option<String>,
}

impl Problem {
    pub(crate) fn new(path: impl Into<KeyPath>, message: impl Into<String>) -> Self {
        Self { path: path.into(), message: message.into(), help: None }
    }

    pub(crate) fn help(&mut self, help: impl Into<String>) {
        self.help = Some(help.into());
    }

    /// The key that is wrong, such as `actions[0].at`.
    pub fn key(&self) -> String {
        self.path.to_string()
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.0.is_empty() {
            write!(f, "{}: ", self.path)?;
        }
        f.write_str(&self.message)
    }
}

/// Suggests the known word nearest to a mistyped one or, if none is near, lists some of them.
pub(crate) fn did_you_mean<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const LISTED: usize = 40;
    let known: Vec<_> = known.into_iter().collect();
    match nearest(typed, &known) {
        Some(word) => format!("did you mean `{word}`?"),
        None if known.is_empty() => "there is none to choose from".into(),
        None => {
            let more = if known.len() > LISTED { ", ..." } else { "" };
            format!("expected one of: {}{more}", known[..known.len().min(LISTED)].join(", "))
        }
    }
}

/// The known word that a mistyped one was most likely meant to be, if any is near.
pub(crate) fn nearest<'a>(typed: &str, known: &[&'a str]) -> Option<&'a str> {
    // Letter case and separators are set aside, so that `MinSize` and `min-size` both find `min_size`.
    let plain = |word: &str| word.chars().filter(|c| c.is_alphanumeric()).take(100).collect::<String>().to_lowercase();
    let typed = plain(typed);
    let likeness = |word: &str| {
        let word = plain(word);
        let one_holds_the_other = typed.len().min(word.len()) >= 4 && (word.contains(&typed) || typed.contains(&word));
        let likeness = strsim::normalized_damerau_levenshtein(&typed, &word);
        if one_holds_the_other { likeness.max(0.6 + likeness / 10.0) } else { likeness }
    };
    let (likeness, word) = known.iter().rev().map(|word| (likeness(word), *word)).max_by(|a, b| a.0.total_cmp(&b.0))?;
    (likeness >= 0.6).then_some(word)
}
