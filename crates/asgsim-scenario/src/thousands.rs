//! Large numbers, made easy to read.

use std::fmt::Display;

/// `12,345`, for a whole number.
pub fn with_commas(whole: impl Display) -> String {
    let mut digits = whole.to_string();
    let first = usize::from(digits.starts_with('-'));
    (first + 1..digits.len().saturating_sub(2)).rev().step_by(3).for_each(|at| digits.insert(at, ','));
    digits
}
