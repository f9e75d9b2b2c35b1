//! The names of columns and series, as words.

use std::char::REPLACEMENT_CHARACTER;

use crate::Span;

/// The words of a name, in lower case: `startTime (ms)` has `start`, `time` and `ms`, and `CPUTime` has `cpu` and `time`.
pub(super) fn words(name: &str) -> Vec<String> {
    let letters: Vec<_> = name.chars().collect();
    let mut spaced = String::new();
    for (at, letter) in letters.iter().enumerate() {
        let follows = |is: fn(char) -> bool| at > 0 && is(letters[at - 1]);
        let starts_word = (follows(char::is_uppercase) || follows(char::is_numeric))
            && letters.get(at + 1).is_some_and(|next| next.is_lowercase());
        if letter.is_uppercase() && (follows(char::is_lowercase) || starts_word) {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase());
    }
    // A byte that could not be decoded is most likely a letter with an accent, so it does not end a word.
    let divides = |c: char| !c.is_alphanumeric() && c != REPLACEMENT_CHARACTER;
    spaced.split(divides).filter(|word| !word.is_empty()).map(String::from).collect()
}

pub(super) fn has_word(name: &str, among: &[&str]) -> bool {
    words(name).iter().any(|word| among.contains(&word.as_str()))
}

/// Whether a name in a file matches the one that the user wants. Letter case, a leading `#` and undecodable letters are
/// ignored.
pub(super) fn name_matches(name: &str, wanted: &str) -> bool {
    let name = if wanted.starts_with('#') { name } else { name.trim_start_matches(['#', ' ']) };
    let ascii = |text: &str| text.trim().replace(|c: char| !c.is_ascii(), "");
    name.eq_ignore_ascii_case(wanted.trim())
        || name.contains(REPLACEMENT_CHARACTER) && ascii(name).eq_ignore_ascii_case(&ascii(wanted))
}

/// The unit of time that a word names.
pub(super) fn unit_of_time(word: &str) -> Option<Span> {
    Some(match word {
        "ns" | "nanos" | "nanoseconds" => Span::from_nanos(1),
        // The last is `µs` from a file that is not UTF-8.
        "us" | "micros" | "microseconds" | "µs" | "μs" | "\u{fffd}s" => Span::from_nanos(1_000),
        "ms" | "msec" | "millis" | "millisecond" | "milliseconds" => Span::from_millis(1),
        "s" | "sec" | "secs" | "second" | "seconds" | "sek" | "sekunde" | "seconde" | "segundo" | "秒" => Span::SECOND,
        "min" | "mins" | "minute" | "minutes" | "minuto" | "分钟" => Span::MINUTE,
        "h" | "hr" | "hrs" | "hour" | "hours" | "stunde" | "heure" | "hora" | "小时" => Span::HOUR,
        "day" | "days" => Span::DAY,
        _ => return None,
    })
}
