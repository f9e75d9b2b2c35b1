//! CloudFormation's YAML, which is YAML 1.1 with a short tag for each function.

use serde_json::Value;
use serde_saphyr::UserMessageFormatter;
use serde_saphyr::options::{DuplicateKeyPolicy, NonFiniteFloatPolicy};

use crate::Error;
use crate::notes::excerpt;

pub(crate) const MAX_DEPTH: usize = 128;
/// Aliases of aliases multiply, so that a kilobyte could otherwise expand into a million values.
const MAX_ALIASED_EVENTS_PER_BYTE: usize = 50;

/// `!If [...]` becomes `{"If": [...]}`.
pub(crate) fn parse(file: &str, text: &str) -> Result<Value, Error> {
    let mut value = read(file, text, false)?;
    restore_letters(&mut value, &read(file, text, true)?);
    Ok(value)
}

/// The options for YAML 1.1, which Kubernetes reads too.
pub(crate) fn options(text: &str) -> serde_saphyr::Options {
    let mut options = serde_saphyr::options! {
        local_tags_as_maps: true,
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        legacy_octal_numbers: true,
        // A commit's id can look like a huge number.
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        with_snippet: false,
        budget: serde_saphyr::budget! { max_depth: MAX_DEPTH, enforce_alias_anchor_ratio: false },
    };
    let most = &mut options.alias_limits.max_total_replayed_events;
    *most = text.len().saturating_mul(MAX_ALIASED_EVENTS_PER_BYTE).min(*most);
    options
}

fn read(file: &str, text: &str, strict_booleans: bool) -> Result<Value, Error> {
    let mut options = options(text);
    options.strict_booleans = strict_booleans;
    let first = serde_saphyr::iter_from_str_with_options(text, options).next();
    first.unwrap_or(Ok(Value::Null)).map_err(|error| {
        let cause = error.render_with_formatter(&UserMessageFormatter);
        Error::new(format!("{file}: cannot be read as YAML: {}", excerpt(&cause)))
            .help("check the template, or give its JSON form")
    })
}

/// YAML 1.1 has a bare `Y` or `N` be a boolean, but AWS's tools read a letter, and no option of the library does both.
fn restore_letters(value: &mut Value, strict: &Value) {
    match value {
        Value::Bool(_) if strict.as_str().is_some_and(|text| text.len() == 1) => *value = strict.clone(),
        Value::Array(items) => items.iter_mut().zip(0..).for_each(|(item, at)| restore_letters(item, &strict[at])),
        Value::Object(members) => members.iter_mut().for_each(|(key, member)| restore_letters(member, &strict[key])),
        _ => {}
    }
}
