//! Whether a scenario's text can be parsed in the memory that asgsim allows itself.
//!
//! The length of the text does not tell: a byte of a comment costs next to nothing, and one of `{a.b=1}` hundreds.

use toml_parser::Source;
use toml_parser::lexer::TokenKind;

use crate::limits;

pub(super) fn is_too_large(text: &str) -> bool {
    bytes_to_parse(text) > limits::RUN_BYTES
}

/// An upper estimate, from the most memory that was measured for each kind of token. The lexer itself allocates
/// nothing.
fn bytes_to_parse(text: &str) -> u64 {
    let bytes = |kind| match kind {
        // Each of these can open a table, which has room for several keys from the start.
        TokenKind::LeftCurlyBracket | TokenKind::Dot => 1000,
        TokenKind::LeftSquareBracket => 300,
        TokenKind::Atom | TokenKind::BasicString | TokenKind::LiteralString => 220,
        _ => 60,
    };
    Source::new(text).lex().map(|token| bytes(token.kind())).sum::<u64>() + 10 * text.len() as u64
}

#[test]
fn text_is_judged_by_what_it_holds_and_not_by_its_length() {
    let in_a_file_of = |bytes: u64, part: &str| bytes / part.len() as u64 * bytes_to_parse(part);
    assert!(in_a_file_of(16 << 20, "{a.b=1},") > limits::RUN_BYTES);
    assert!(in_a_file_of(limits::FILE_BYTES, &"#".repeat(1000)) < limits::RUN_BYTES);
    let instance = "[[instances]]\nid = \"i-0123456789abcdef0\"\nzone = \"us-east-1a\"\n";
    assert!(u64::from(limits::INSTANCES) * bytes_to_parse(instance) < limits::RUN_BYTES);
}
