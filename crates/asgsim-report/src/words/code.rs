//! Keys and commands in a sentence, where a message has them between backticks.

/// How a command, or an option to add to one, begins.
const COMMAND_STARTS: [&str; 3] = ["--", "asgsim ", "aws "];

/// A part of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Prose(&'a str),
    /// What stood between backticks, without them.
    Code(&'a str),
}

/// A message as prose and code in turn. A backtick inside a word belongs to a user's name, and marks nothing.
pub fn pieces(text: &str) -> Vec<Piece<'_>> {
    let (mut pieces, mut done, mut opened) = (Vec::new(), 0, None);
    for (at, _) in text.match_indices('`') {
        let (before, after) = (text[..at].chars().next_back(), text[at + 1..].chars().next());
        if before.is_none_or(|c| " (".contains(c)) && after.is_some_and(|c| c != ' ') {
            opened = Some(at);
        } else if let Some(start) = opened.take_if(|_| after.is_none_or(|c| " .,;:)".contains(c))) {
            pieces.extend([Piece::Prose(&text[done..start]), Piece::Code(&text[start + 1..at])]);
            done = at + 1;
        }
    }
    pieces.push(Piece::Prose(&text[done..]));
    pieces
}

/// A message without the command that it ends in, and that command, to be set apart where it is easy to copy.
pub fn split_command(text: &str) -> (&str, Option<String>) {
    let (mut pieces, mut words, mut end) = (pieces(text), Vec::new(), text.len());
    while let [.., Piece::Code(code), Piece::Prose(gap @ ("" | "." | " "))] = pieces[..]
        && COMMAND_STARTS.iter().any(|start| code.starts_with(start))
    {
        words.insert(0, code);
        end -= code.len() + "``".len() + gap.len();
        pieces.truncate(pieces.len() - 2);
    }
    (text[..end].trim_end(), (!words.is_empty()).then(|| words.join(" ")))
}

#[cfg(test)]
mod tests {
    use super::Piece::*;
    use super::*;

    #[test]
    fn a_backtick_in_a_name_does_not_turn_prose_into_code() {
        let found = pieces("Hook a`b, or `c, needs `duration`.");
        assert_eq!(found, [Prose("Hook a`b, or `c, needs "), Code("duration"), Prose(".")]);
    }

    #[test]
    fn only_commands_at_the_end_are_set_apart() {
        let options = split_command("Change `a`: `--set a=1` `--set 'b=x y'`.");
        assert_eq!(options, ("Change `a`:", Some("--set a=1 --set 'b=x y'".into())));
        for whole in ["Lengthen `duration`.", "See with `asgsim run` that it works."] {
            assert_eq!(split_command(whole), (whole, None));
        }
    }
}
