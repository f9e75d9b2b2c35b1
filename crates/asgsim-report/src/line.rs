//! Styled text, for a terminal and a page alike. What enters a line is made safe to print.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};
use asgsim_scenario::{InstanceId, printable};
use unicode_width::UnicodeWidthStr;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const NAME: Style = AnsiColor::Cyan.on_default();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARNING: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

/// The tone of an instance's id.
pub const ID_TONE: &str = "instance";

/// Stands for a space at which a line is not broken. No text can hold it, since control characters are escaped.
const TIE: &str = "\x1f";

/// Text in several styles.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Line(Vec<Run>);

/// Text in one style.
#[derive(Clone, Debug, PartialEq)]
struct Run {
    style: Style,
    text: String,
    /// Whether the text is one instance's id, which a page links to its lane.
    is_id: bool,
}

/// A line that starts with this text.
pub fn styled(style: Style, text: impl Display) -> Line {
    Line::default().and(style, text)
}

/// A line that starts with this text, unstyled.
pub fn plain(text: impl Display) -> Line {
    styled(PLAIN, text)
}

impl Line {
    pub fn and(mut self, style: Style, text: impl Display) -> Self {
        self.0.push(Run { style, text: printable(&text.to_string()), is_id: false });
        self
    }

    /// Adds an instance's id.
    pub fn id(mut self, instance: &InstanceId) -> Self {
        self.0.push(Run { style: NAME, text: printable(instance.as_str()), is_id: true });
        self
    }

    /// Adds a dimmed remark in brackets, which is broken only at its commas.
    pub fn aside(self, text: impl Display) -> Self {
        let mut line = self.and(PLAIN, " ");
        let parts: Vec<_> = printable(&format!("({text})")).split(", ").map(|part| part.replace(' ', TIE)).collect();
        line.0.push(Run { style: FAINT, text: parts.join(", "), is_id: false });
        line
    }

    pub fn then(mut self, more: Self) -> Self {
        self.0.extend(more.0);
        self
    }

    /// Its text, in runs of one tone each, for a view that has styles of its own.
    pub fn tones(&self) -> impl Iterator<Item = (&'static str, String)> {
        const TONES: [(Style, &str); 6] =
            [(GOOD, "good"), (WARNING, "warning"), (BAD, "bad"), (NAME, "name"), (STRONG, "strong"), (FAINT, "faint")];
        self.0.iter().filter(|run| !run.text.is_empty()).map(|Run { style, text, is_id }| {
            let tone = TONES.iter().find(|(known, _)| known == style || known.bold() == *style);
            (if *is_id { ID_TONE } else { tone.map_or("", |(_, tone)| *tone) }, text.replace(TIE, " "))
        })
    }

    /// Its text, with no style.
    pub fn to_plain(&self) -> String {
        self.tones().map(|(_, text)| text).collect()
    }

    /// Its text, with ANSI styles.
    pub fn to_ansi(&self) -> String {
        let write = |runs: &[Run]| {
            let (style, text) = (runs[0].style, runs.iter().map(|run| run.text.replace(TIE, " ")).collect::<String>());
            format!("{style}{text}{style:#}")
        };
        self.0.chunk_by(|a, b| a.style == b.style).map(write).collect()
    }

    pub fn width(&self) -> usize {
        self.0.iter().map(|run| run.text.replace(TIE, " ").width()).sum()
    }

    /// Fills it with spaces on the right, up to `width`.
    pub fn pad(self, width: usize) -> Self {
        let spaces = " ".repeat(width.saturating_sub(self.width()));
        self.and(PLAIN, spaces)
    }

    /// Fills it with spaces on the left, up to `width`.
    pub fn align_right(self, width: usize) -> Self {
        Self::default().pad(width.saturating_sub(self.width())).then(self)
    }

    /// Its words, each with the space after it. What is in backquotes is one word, so that it can be copied.
    pub fn words(self) -> Vec<Self> {
        let (mut words, mut word, mut quoted) = (Vec::new(), Self::default(), false);
        for run in self.0 {
            for piece in run.text.split_inclusive(' ') {
                quoted ^= piece.matches('`').count() % 2 == 1;
                word.0.push(Run { text: piece.into(), ..run });
                if piece.ends_with(' ') && !quoted {
                    words.push(std::mem::take(&mut word));
                }
            }
        }
        words.push(word);
        words
    }

    pub fn trim_end(mut self) -> Self {
        while let Some(Run { text, .. }) = self.0.last_mut() {
            text.truncate(text.trim_end().len());
            if !text.is_empty() {
                break;
            }
            self.0.pop();
        }
        self
    }
}

/// The widest of some lines.
pub fn widest<'a>(lines: impl IntoIterator<Item = &'a Line>) -> usize {
    lines.into_iter().map(Line::width).max().unwrap_or(0)
}
