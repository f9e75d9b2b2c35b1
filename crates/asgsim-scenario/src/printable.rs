//! Users' text, made safe to show.

/// Whether a character could control a terminal, reorder a line of text or end a comment.
pub fn steers_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Escapes every such character in `text`.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if steers_terminal(c) { safe.extend(c.escape_default()) } else { safe.push(c) }
    }
    safe
}

/// A word as a POSIX shell takes it. `shlex` alone would quote every `=`, which is safe after a word's first letter.
pub fn shell_quoted(word: &str) -> String {
    let quote = |word: &str| shlex::try_quote(word).map_or_else(|_| format!("{word:?}"), Into::into);
    let without = word.replace('=', "");
    if !word.starts_with('=') && quote(&without) == without { word.into() } else { quote(word) }
}

/// Words as one line for a POSIX shell.
pub fn shell_line(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    words.into_iter().map(|word| shell_quoted(word.as_ref())).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_direction_marks_are_spelled_out() {
        assert_eq!(printable("é\x1b[2J\u{9b}\u{202e}\r"), r"é\u{1b}[2J\u{9b}\u{202e}\r");
    }
}
