//! Numbers, counts and lists, as a sentence has them.

use std::fmt::Display;

/// A word with its first letter as a capital, for a heading or the start of a sentence.
pub fn capitalised(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// `12,345`, for a whole number.
pub fn with_commas(whole: impl Display) -> String {
    let mut digits = whole.to_string();
    let first = usize::from(digits.starts_with('-'));
    (first + 1..digits.len().saturating_sub(2)).rev().step_by(3).for_each(|at| digits.insert(at, ','));
    digits
}

/// `1 zone`, `3 launches` or `1,200 activities`.
pub fn count(how_many: impl Display, noun: &str) -> String {
    let how_many = with_commas(how_many);
    match noun.strip_suffix("ty") {
        _ if how_many == "1" => format!("1 {noun}"),
        Some(stem) => format!("{how_many} {stem}ties"),
        None => format!("{how_many} {noun}{}", if noun.ends_with("ch") { "es" } else { "s" }),
    }
}

/// `a`, `a and b`, or `a, b and c`.
pub fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}

/// `a, b and c`, or `a, b and 9 more` if there are `total` of them.
pub fn listed_in_part(named: impl IntoIterator<Item = impl Display>, total: usize) -> String {
    let mut named: Vec<_> = named.into_iter().map(|item| item.to_string()).collect();
    if total > named.len() {
        named.push(format!("{} more", with_commas(total - named.len())));
    }
    listed(named)
}
