//! The text of one scenario or overlay, in TOML or JSON, and where in it each key stands.

use std::ops::Range;
use std::sync::Arc;

use toml::de::{DeTable, DeValue};
use toml::{Spanned, Table};

use super::report::{Invalid, Place};
use super::{KeyPath, Problem, Step, json, size};
use crate::api_keys;

#[derive(Clone, Debug)]
pub(super) struct SourceText {
    origin: Arc<str>,
    pub text: Arc<str>,
}

/// A text, parsed again so as to find its keys. Spans are costly to keep, so that is done only when something is wrong.
pub(super) enum Spans<'a> {
    Toml(Spanned<DeValue<'a>>),
    Json(&'a str),
}

impl SourceText {
    pub fn new(origin: &str, text: &str) -> Self {
        Self { origin: origin.into(), text: text.into() }
    }

    /// No TOML file can open with a brace.
    pub fn is_json(&self) -> bool {
        self.text.trim_start().starts_with('{')
    }

    pub fn parse(&self) -> Result<Table, Invalid> {
        let Self { origin, text } = self;
        if size::is_too_large(text) {
            let mut problem = Problem::new(
                KeyPath::default(),
                format!("{origin} has more keys and values than asgsim can read in 4 GB"),
            );
            problem.help("give arrivals in a file of their own, and a large fleet by its `desired_capacity`");
            return Err(Invalid::unplaced(vec![problem]));
        }
        let (language, parsed) = if self.is_json() {
            ("JSON", json::parse(text))
        } else {
            ("TOML", text.parse().map_err(|error: toml::de::Error| (error.message().to_owned(), error.span())))
        };
        parsed.map_err(|(cause, span)| {
            let mut problem = Problem::new(KeyPath::default(), format!("this is not valid {language}: {cause}"));
            problem.help = paste_mistake(text, span.as_ref().map_or(0, |span| span.start), language);
            Invalid::new(vec![(problem, self.place(span))])
        })
    }

    pub fn spans(&self) -> Spans<'_> {
        if self.is_json() {
            return Spans::Json(&self.text);
        }
        let spanned = DeTable::parse(&self.text).expect("the text has been parsed before");
        Spans::Toml(Spanned::new(0..0, DeValue::Table(spanned.into_inner())))
    }

    pub fn place(&self, span: Option<Range<usize>>) -> Place {
        Place::File { origin: self.origin.clone(), text: self.text.clone(), span }
    }
}

impl Spans<'_> {
    /// The position of `path` in the text, and whether it is exact. For a key that is absent, it is that of the nearest
    /// enclosing table.
    pub fn of(&self, path: &KeyPath) -> (Option<Range<usize>>, bool) {
        match self {
            Self::Toml(root) => span_of(root, path),
            Self::Json(text) => json::span_of(text, path),
        }
    }
}

/// Advice if the parse error at byte `at` looks like the result of pasting from a web page or a chat.
fn paste_mistake(text: &str, at: usize, language: &str) -> Option<String> {
    let start = text.get(..at)?.rfind('\n').map_or(0, |newline| newline + 1);
    let line = text[start..].lines().next().unwrap_or_default();
    if ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence)) {
        Some("this line is a Markdown code fence; delete the fences, and keep what is between them".into())
    } else if line.trim_start().starts_with("//") {
        Some("JSON has no comments, and those of TOML start with `#`".into())
    } else if line.contains(['\u{a0}', '\u{2007}', '\u{202f}']) {
        Some(format!(
            "this line has a no-break space, which looks like a space but is not one to {language}; type its spaces again"
        ))
    } else {
        text.contains(['“', '”']).then(|| format!("the file has curly quotes; {language} needs straight ones"))
    }
}

fn span_of(root: &Spanned<DeValue<'_>>, path: &KeyPath) -> (Option<Range<usize>>, bool) {
    let (mut value, mut span, mut owner) = (root, None, "");
    for step in &path.0 {
        let found = match (step, value.get_ref()) {
            (Step::Key(name), DeValue::Table(table)) => {
                let written = table.iter().rfind(|(key, _)| api_keys::scenario_key(owner, key.get_ref()) == name);
                owner = name;
                written.map(|(key, value)| match value.get_ref() {
                    DeValue::Table(_) | DeValue::Array(_) => (key.span(), value),
                    _ => (key.span().start..value.span().end, value),
                })
            }
            (Step::Index(index), DeValue::Array(items)) => items.get(*index).map(|item| (item.span(), item)),
            _ => None,
        };
        let Some((found_at, inner)) = found else { return (span, false) };
        (span, value) = (Some(found_at), inner);
    }
    (span, true)
}
