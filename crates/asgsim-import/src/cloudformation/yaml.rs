//! CloudFormation's YAML, which is YAML 1.1 with a short tag for each function.

use serde_json::Value;
use serde_saphyr::UserMessageFormatter;
use serde_saphyr::options::{DuplicateKeyPolicy, NonFiniteFloatPolicy};

use crate::Error;
use crate::notes::excerpt;

const DEEPEST: usize = 128;

/// `!If [...]` becomes `{"If": [...]}`.
pub(crate) fn parse(file: &str, text: &str) -> Result<Value, Error> {
    let options = serde_saphyr::options! {
        local_tags_as_maps: true,
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        legacy_octal_numbers: true,
        // A commit's id can look like a huge number.
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        with_snippet: false,
        budget: serde_saphyr::budget! { max_depth: DEEPEST, enforce_alias_anchor_ratio: false },
    };
    let first = serde_saphyr::iter_from_str_with_options(text, options).next();
    first.unwrap_or(Ok(Value::Null)).map_err(|error| {
        let cause = error.render_with_formatter(&UserMessageFormatter);
        Error::new(format!("{file}: cannot be read as YAML: {}", excerpt(&cause)))
            .help("check the template, or give its JSON form")
    })
}

/// A value as it is compared with others. YAML 1.1 has a bare `Y` be `true`, but AWS's tools read a letter. Either way
/// it has to equal a `"Y"` that is quoted, or given as a parameter.
pub(super) fn as_compared(text: &str) -> &str {
    match text {
        "y" | "Y" => "true",
        "n" | "N" => "false",
        other => other,
    }
}
