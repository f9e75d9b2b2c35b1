//! A stream of manifests. Any line may be a Secret's, so an error gives a position and never the parser's own words.

use serde_json::Value;

use crate::Error;
use crate::cloudformation::yaml::{MAX_DEPTH, options};
use crate::recognise::MAX_VALUES;

/// Whether `line` gives this key of a document's outermost object.
fn gives(line: &str, key: &str) -> bool {
    line.split_once(':').is_some_and(|(name, _)| name.trim_end().trim_matches(['"', '\'']) == key)
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    let lines = || text.lines().flat_map(|line| line.split('\r'));
    // A paste may have indented the whole file.
    let first = lines().find(|line| line.contains(':') && !line.trim_start().starts_with('#')).unwrap_or_default();
    let indent = &first[..first.len() - first.trim_start().len()];
    lines().map(move |line| line.strip_prefix(indent).unwrap_or(line))
}

pub(crate) fn is_manifests(text: &str) -> bool {
    ["apiVersion", "kind"].iter().all(|key| lines(text).any(|line| gives(line, key)))
}

/// Hands each document to `read`.
pub(crate) fn each_document(
    file: &str,
    text: &str,
    mut read: impl FnMut(Value) -> Result<(), Error>,
) -> Result<(), Error> {
    check_separators(file, text)?;
    let mut options = options(text);
    options.budget = serde_saphyr::budget! {
        max_depth: MAX_DEPTH,
        max_documents: MAX_VALUES,
        max_nodes: 2 * MAX_VALUES,
        max_events: 4 * MAX_VALUES,
        max_total_scalar_bytes: text.len().saturating_add(64 << 20),
        enforce_alias_anchor_ratio: false,
    };
    serde_saphyr::iter_from_str_with_options(text, options).try_for_each(|document| {
        read(document.map_err(|error| {
            let place = error.location().map(|at| format!(":{}:{}", at.line(), at.column())).unwrap_or_default();
            Error::new(format!("{file}{place}: cannot be read as YAML"))
                .help("check the indentation and the quotes there; the text is not shown, as it may be a secret")
                .help("a chart's templates must be rendered first, with `helm template`")
        })?)
    })
}

/// Charts often repeat a key, so the last one wins. Where `cat` or `>>` has run two documents together, that would
/// silently lose the first.
fn check_separators(file: &str, text: &str) -> Result<(), Error> {
    let mut has_kind = false;
    for (line, number) in lines(text).zip(1..) {
        has_kind &= !line.starts_with("---") && !line.starts_with("...");
        if gives(line, "kind") && std::mem::replace(&mut has_kind, true) {
            return Err(Error::new(format!("{file}:{number}: one document has a second `kind`"))
                .help("put a line of `---` between the objects, or give them as separate files"));
        }
    }
    Ok(())
}
