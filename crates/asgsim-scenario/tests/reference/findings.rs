//! `docs/reference/findings.md`: the prose of `findings.md.in`, with a section for each code.

use std::collections::BTreeSet;

use asgsim_scenario::{Finding, FindingKind, FindingTopic, HistoryCode, listed};

use crate::assert_current;
use crate::template::fill;

#[test]
fn the_page_of_findings_is_current() {
    let mut topics = Vec::new();
    for topic in FindingKind::all().flat_map(|kind| kind.topics) {
        if !topics.contains(topic) {
            topics.push(*topic);
        }
    }
    let history: Vec<_> = HistoryCode::ALL.iter().map(|code| entry(code.as_str(), code.description())).collect();
    let sections = topics.into_iter().map(|topic| (format!("{topic:?}"), section(topic)));
    let page = fill(include_str!("findings.md.in"), sections.chain([("History".into(), history.join("\n\n"))]));
    assert_current("findings.md", &page);
}

#[test]
fn no_code_is_described_twice() {
    assert_eq!(BTreeSet::from_iter(Finding::CODES).len(), FindingKind::all().count());
}

/// A code is described under its main topic, and its other topics link to that.
fn section(topic: FindingTopic) -> String {
    let (own, shared): (Vec<&FindingKind>, _) =
        FindingKind::all().filter(|kind| kind.topics.contains(&topic)).partition(|kind| kind.topics[0] == topic);
    let links: Vec<_> = shared.iter().map(|kind| format!("\n[`{0}`](#{0})", kind.code)).collect();
    let also = (!links.is_empty()).then(|| format!("These codes from other sections also apply:{}.", listed(&links)));
    let entries = own.iter().map(|kind| entry(kind.code, kind.description));
    Vec::from_iter(also.into_iter().chain(entries)).join("\n\n").replace(" \n", "\n")
}

fn entry(code: &str, description: &str) -> String {
    let text = Vec::from_iter(description.lines().map(|line| line.strip_prefix(' ').unwrap_or(line))).join("\n");
    assert!(
        text.contains(".\n\n**Fix:** "),
        "the description of {code} needs a meaning, and then a **Fix:** paragraph"
    );
    format!("### `{code}`\n\n{text}")
}
