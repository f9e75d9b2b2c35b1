//! An activity's `Cause`: a chain of sentences, each with its time.

use std::fmt;

use jiff::Timestamp;

use super::Sentence;

/// AWS cuts a longer cause off, even in the middle of a word.
const MOST_CHARS: usize = 1023;

/// Why an activity began. Every activity of a batch has the same one.
///
/// ```
/// use asgsim_history::wording::{Cause, Sentence};
///
/// let text = "At 2026-09-27T05:39:21Z group reached equilibrium.";
/// assert_eq!(Cause::read(text).statements()[0].sentence, Sentence::Equilibrium);
/// assert_eq!(Cause::new(Cause::read(text).statements().to_vec()).as_str(), text);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cause {
    text: String,
    statements: Vec<Statement>,
}

/// A sentence, and the second that it gives.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statement {
    /// When, unless the text does not say.
    pub at: Option<Timestamp>,
    /// What.
    pub sentence: Sentence,
}

impl Cause {
    /// The cause that AWS would write for these statements, which are oldest first.
    pub fn new(statements: Vec<Statement>) -> Self {
        let sentences: Vec<_> = statements.iter().map(ToString::to_string).collect();
        Self { text: sentences.join("  ").chars().take(MOST_CHARS).collect(), statements }
    }

    /// Reads any text. What is not known becomes [`Sentence::Unknown`].
    pub fn read(text: impl Into<String>) -> Self {
        let text = text.into();
        // Sentences can hold full stops, so only the next one's time ends them.
        let (mut statements, mut at, mut from) = (Vec::new(), None, 0);
        for (place, _) in text.match_indices("At ") {
            if let Some((time, length)) = opening(&text[place..]).filter(|_| place >= from) {
                statements.extend(Statement::read(at, &text[from..place]));
                (at, from) = (Some(time), place + length);
            }
        }
        let is_cut = !text.ends_with('.') && text.len() >= MOST_CHARS && !statements.is_empty();
        let last = if is_cut { text[from..].rsplit_once('.').map_or("", |(whole, _)| whole) } else { &text[from..] };
        statements.extend(Statement::read(at, last));
        Self { text, statements }
    }

    /// Its text, as it was read or written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Its statements, oldest first.
    pub fn statements(&self) -> &[Statement] {
        &self.statements
    }

    /// Its sentences, oldest first.
    pub fn sentences(&self) -> impl Iterator<Item = &Sentence> {
        self.statements.iter().map(|statement| &statement.sentence)
    }
}

/// The time with which a text that begins with `At ` goes on, and the length of both.
fn opening(text: &str) -> Option<(Timestamp, usize)> {
    const LONGEST_TIME: usize = 40;
    let rest = text.strip_prefix("At ")?;
    let length = rest.bytes().take(LONGEST_TIME).position(|byte| byte.is_ascii_whitespace())?;
    Some((rest[..length].parse().ok()?, "At ".len() + length))
}

impl Statement {
    fn read(at: Option<Timestamp>, text: &str) -> Option<Self> {
        let words = Some(text.trim().trim_end_matches('.')).filter(|words| !words.is_empty())?;
        Some(Self { at, sentence: words.parse().unwrap_or_else(|_| Sentence::Unknown { words: words.into() }) })
    }
}

impl fmt::Display for Statement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.at {
            Some(at) => write!(f, "At {at:.0} {}.", self.sentence),
            None => write!(f, "{}.", self.sentence),
        }
    }
}
