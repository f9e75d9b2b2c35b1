//! The hazards that a change brings or removes.

use std::collections::BTreeSet;

use asgsim_scenario::{Finding, Invalid, Name, Scenario, shell_line};
use serde::Serialize;

use crate::{Error, Runner, Sides, Study};

/// What `check` finds, by the sides that have it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Hazards {
    /// Only the new side has these.
    pub new: Vec<Finding>,
    /// Only the old side has these.
    pub gone: Vec<Finding>,
    /// Both have these. Their figures are the new side's.
    pub kept: Vec<Finding>,
}

impl Hazards {
    /// There are none to give if the `runner` is interrupted.
    pub(super) fn between(sides: &Sides<Study>, runner: &Runner<'_>) -> Result<Option<Self>, Error> {
        let Sides { before, after } =
            sides.try_map(|side| if runner.is_interrupted() { Ok(Vec::new()) } else { hazards_of(side) })?;
        let ((gone, _), (new, kept)) = (unmatched_and_matched(&before, &after), unmatched_and_matched(&after, &before));
        Ok((!runner.is_interrupted()).then_some(Self { new, gone, kept }))
    }
}

/// A finding, and the workload, hook or app that it is about. Its figures change with any setting, so they cannot tell
/// whether the other side has it too.
type Hazard = (Finding, Option<Name>);

fn hazards_of(side: &Study) -> Result<Vec<Hazard>, Invalid> {
    let report = asgsim_check::check(&side.document, &shell_line(side.command.iter().cloned()))?;
    let findings = report.findings.iter().filter(|finding| side.heeds(finding));
    Ok(findings.map(|finding| (finding.clone(), subject(finding, &report.scenario))).collect())
}

/// The first of the scenario's names in its message.
fn subject(finding: &Finding, scenario: &Scenario) -> Option<Name> {
    let text = finding.text().problem;
    let place = |name: &Name| {
        let ends_word = |rest: &str| rest.is_empty() || rest.starts_with([' ', ',', '.', ':', '\'']);
        let is_word = |at: &usize| text[..*at].ends_with(' ') && ends_word(&text[at + name.as_str().len()..]);
        text.match_indices(name.as_str()).map(|(at, _)| at).find(is_word)
    };
    let hooks = scenario.lifecycle_hooks.iter().map(|hook| hook.name.clone());
    let names: BTreeSet<_> = scenario.named_metrics().filter_map(|key| key.subject).chain(hooks).collect();
    names.into_iter().filter_map(|name| Some((place(&name)?, name))).min().map(|(_, name)| name)
}

/// One side's findings, by whether the `other` has one left with the same code and subject.
fn unmatched_and_matched(own: &[Hazard], other: &[Hazard]) -> (Vec<Finding>, Vec<Finding>) {
    let mut left: Vec<_> = other.iter().map(|(finding, subject)| (finding.code, subject)).collect();
    let (mut unmatched, mut matched) = (Vec::new(), Vec::new());
    for (finding, subject) in own {
        let found = left.iter().position(|it| *it == (finding.code, subject)).map(|place| left.swap_remove(place));
        if found.is_some() { &mut matched } else { &mut unmatched }.push(finding.clone());
    }
    (unmatched, matched)
}
