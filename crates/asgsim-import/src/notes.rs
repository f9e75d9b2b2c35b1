//! What the user should know about an import, and the quoting of their own text in it.

use std::fmt::Display;

use asgsim_scenario::printable;
use indexmap::IndexMap;

/// Notes in the order they were made, each once.
#[derive(Clone, Default)]
pub(crate) struct Notes(IndexMap<String, Kind>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Remark,
    Gap,
}

impl Notes {
    pub fn add(&mut self, note: impl AsRef<str>) {
        self.0.insert(printable(note.as_ref()), Kind::Remark);
    }

    /// Adds a note on something that the files do say or do, and that the scenario cannot show.
    pub fn add_gap(&mut self, note: impl AsRef<str>) {
        self.0.insert(printable(note.as_ref()), Kind::Gap);
    }

    pub fn append(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// Takes back the notes that begin so.
    pub fn withdraw(&mut self, beginning: &str) {
        self.0.retain(|note, _| !note.starts_with(beginning));
    }

    pub fn iter(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    pub fn gaps(&self) -> Vec<String> {
        self.0.iter().filter(|(_, kind)| **kind == Kind::Gap).map(|(note, _)| note.clone()).collect()
    }

    pub fn into_vec(self) -> Vec<String> {
        self.0.into_keys().collect()
    }
}

/// The start of a text that may be long.
pub(crate) fn excerpt(text: &str) -> String {
    const CHARS: usize = 200;
    text.char_indices().nth(CHARS).map_or_else(|| text.into(), |(end, _)| format!("{}...", &text[..end]))
}

/// The first few of `items`, and how many more there are.
pub(crate) fn some_of(items: impl IntoIterator<Item = impl Display>) -> String {
    at_most(5, items)
}

pub(crate) fn at_most(most: usize, items: impl IntoIterator<Item = impl Display>) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(most).map(|item| excerpt(&item.to_string())).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
