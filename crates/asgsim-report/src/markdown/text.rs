//! Users' text enters Markdown only through here, where it loses its power to format, link or notify.

use asgsim_scenario::printable;

use crate::words::code::{Piece, pieces};

/// Text as code. A backtick would end a span and a bar would end a table's cell, so text with either is written in HTML.
pub fn code(text: &str) -> String {
    let text = printable(text);
    if !text.contains(['`', '|']) {
        return if text.trim().is_empty() { text } else { format!("`{text}`") };
    }
    let escaped =
        text.chars().map(|c| if c.is_ascii_punctuation() { format!("&#{};", u32::from(c)) } else { c.into() });
    format!("<code>{}</code>", escaped.collect::<String>())
}

/// A message, in which what stands between backticks is code, and so is every word that could be taken for markup.
///
/// Backslashes would not do, since GitHub makes links of mentions and addresses after it has removed them.
pub fn prose(message: &str) -> String {
    let piece = |piece| match piece {
        Piece::Code(text) => code(text),
        Piece::Prose(text) => printable(text).split(' ').map(word).collect::<Vec<_>>().join(" "),
    };
    pieces(message).into_iter().map(piece).collect()
}

fn word(word: &str) -> String {
    let start = word.trim_end_matches(['.', ',', ';', ':', ')']);
    let core = start.trim_start_matches('(');
    let is_harmless = |c: char| !c.is_ascii_punctuation() || ".,%'-+/?".contains(c);
    let lower = core.to_ascii_lowercase();
    if core == "!" || core.chars().all(is_harmless) && !lower.contains("www.") && !lower.contains("gh-") {
        return word.into();
    }
    [&start[..start.len() - core.len()], &code(core), &word[start.len()..]].concat()
}

/// A command as a block. It is one line that starts with a word, so nothing in it can end the block.
pub fn command(text: &str) -> String {
    format!("```sh\n{}\n```", printable(text))
}

/// A table of cells that are Markdown already. The first row is its heading, and the `right` columns are aligned so.
pub fn table(rows: impl IntoIterator<Item = Vec<String>>, columns: usize, right: impl Fn(usize) -> bool) -> String {
    let line = |mut cells: Vec<String>| {
        cells.resize(columns, String::new());
        format!("| {} |", cells.join(" | "))
    };
    let mut lines: Vec<_> = rows.into_iter().map(line).collect();
    lines.insert(1, line((0..columns).map(|column| if right(column) { "--:" } else { "---" }.into()).collect()));
    lines.join("\n")
}
