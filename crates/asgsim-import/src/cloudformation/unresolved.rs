//! Values that only a deployment knows, and what is known of their text all the same.

use serde_json::Value;

use crate::json::{scalar, unknown, why_unknown};

const OUTLINE: &str = "$outline";
/// Marks the start and the end of each unknown part of an outline. No name can contain it.
const GAP: char = '\0';

/// A value, or why it is not known.
pub(super) type Resolved<T> = Result<T, Unresolved>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Unresolved {
    /// The reason, as the rest of a sentence that starts with "it".
    pub why: String,
    /// Its text, with the reason in place of each part that is not known. Equal outlines stand for equal texts.
    outline: String,
}

impl<T: Into<String>> From<T> for Unresolved {
    fn from(why: T) -> Self {
        let why: String = why.into();
        Self { outline: format!("{GAP}{why}{GAP}"), why }
    }
}

impl Unresolved {
    pub fn of(value: &Value) -> Option<Self> {
        Some(Self { why: why_unknown(value)?.into(), outline: value[OUTLINE].as_str().unwrap_or_default().into() })
    }

    pub fn into_value(self) -> Value {
        let mut value = unknown(self.why);
        value[OUTLINE] = self.outline.into();
        value
    }

    /// The result of a function that has this as an argument. It equals only the result of the very same call.
    pub fn in_call(self, function: &str, argument: &Value) -> Self {
        Self { outline: format!("{GAP}{function} {argument}{GAP}"), ..self }
    }

    pub fn outline(&self) -> &str {
        &self.outline
    }

    /// The known text before the first gap, and after the last.
    pub fn ends(&self) -> (&str, &str) {
        let mut pieces = self.outline.split(GAP);
        (pieces.next().unwrap_or_default(), pieces.next_back().unwrap_or_default())
    }

    /// Whether the known parts of its text have this in them.
    pub fn mentions(&self, text: &str) -> bool {
        self.outline.split(GAP).step_by(2).any(|piece| piece.contains(text))
    }
}

pub(super) fn known(value: Value) -> Resolved<Value> {
    Unresolved::of(&value).map_or(Ok(value), Err)
}

pub(super) fn text_of(value: &Value) -> Resolved<String> {
    scalar(value)
        .ok_or_else(|| Unresolved::of(value).unwrap_or_else(|| "has no single value where one is needed".into()))
}

/// Joins texts, of which some may be unresolved. The result is then unresolved, for the first one's reason.
pub(super) fn joined(parts: impl IntoIterator<Item = Resolved<String>>, separator: &str) -> Resolved<String> {
    let mut why = None;
    let text_or_outline = |part: Resolved<String>| {
        part.unwrap_or_else(|unresolved| {
            why.get_or_insert(unresolved.why);
            unresolved.outline
        })
    };
    let text = parts.into_iter().map(text_or_outline).collect::<Vec<_>>().join(separator);
    match why {
        None => Ok(text),
        Some(why) => Err(Unresolved { why, outline: text }),
    }
}
