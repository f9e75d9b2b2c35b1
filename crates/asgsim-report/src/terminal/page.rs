//! Lays lines out to fit a width.

use crate::line::{FAINT, Line, STRONG, plain, styled, widest};
use crate::words::code::split_command;

/// The least room that is worth wrapping text into.
const NARROWEST_COLUMN: usize = 24;

/// A view being written.
pub struct Page {
    pub width: usize,
    text: String,
}

impl Page {
    pub fn new(width: usize) -> Self {
        Self { width, text: String::new() }
    }

    pub fn finish(self) -> String {
        self.text
    }

    pub fn blank(&mut self) {
        self.text.push('\n');
    }

    /// Starts a section. The `remark` is dimmed, beside its title.
    pub fn heading(&mut self, title: &str, remark: &str) {
        self.blank();
        self.wrap(Line::default(), styled(STRONG, title).and(FAINT, format!("  {remark}")));
    }

    /// Writes a line as it is.
    pub fn line(&mut self, line: Line) {
        self.text += &line.trim_end().to_ansi();
        self.blank();
    }

    /// Writes `lead`, and `body` wrapped in a column beside it or, if there is no room there, below it.
    pub fn wrap(&mut self, lead: Line, body: Line) {
        let (mut indent, mut line) = (lead.width(), lead);
        if indent + body.width().min(NARROWEST_COLUMN) > self.width {
            if line.clone().trim_end().width() > 0 {
                self.line(line);
            }
            indent = 6;
            line = Line::default().pad(indent);
        }
        for word in body.words() {
            if line.width() > indent && line.width() + word.clone().trim_end().width() > self.width {
                self.line(std::mem::replace(&mut line, Line::default().pad(indent)));
            }
            line = line.then(word);
        }
        self.line(line);
    }

    /// Wraps a message beside `lead`. A command at its end gets a line of its own, which can be copied whole.
    pub fn message(&mut self, lead: Line, message: &str) {
        let (indent, (prose, command)) = (lead.width(), split_command(message));
        self.wrap(lead, plain(prose));
        if let Some(command) = command {
            self.line(Line::default().pad(indent + 2).and(STRONG, command));
        }
    }

    /// Writes a sentence and a command on one line or, if they do not fit, the command whole on a line of its own.
    pub fn with_command(&mut self, sentence: Line, command: &str) {
        let together = sentence.clone().then(plain(format!(" {command}")));
        if together.width() <= self.width {
            return self.line(together);
        }
        self.wrap(Line::default(), sentence);
        self.line(plain(format!("  {command}")));
    }

    /// Writes rows of a label and a text, with the texts in one column.
    pub fn table(&mut self, indent: usize, rows: impl IntoIterator<Item = (Line, Line)>) {
        let rows: Vec<_> = rows.into_iter().collect();
        let column = widest(rows.iter().map(|(label, _)| label)) + 2;
        for (label, text) in rows {
            self.wrap(Line::default().pad(indent).then(label.pad(column)), text);
        }
    }
}
