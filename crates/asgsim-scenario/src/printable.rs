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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_direction_marks_are_spelled_out() {
        assert_eq!(printable("é\x1b[2J\u{9b}\u{202e}\r"), r"é\u{1b}[2J\u{9b}\u{202e}\r");
    }
}
