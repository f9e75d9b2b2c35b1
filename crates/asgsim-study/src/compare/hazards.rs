//! The hazards that a change brings or removes.

use std::collections::BTreeMap;

use asgsim_scenario::{Finding, shell_line};
use serde::Serialize;

use crate::{Error, Study};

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
    pub(super) fn between(before: &Study, after: &Study) -> Result<Self, Error> {
        let found = |side: &Study| match asgsim_check::check(&side.document, &shell_line(side.command.iter().cloned()))
        {
            Ok(report) => Ok(report.findings.into_iter().filter(|finding| side.is_concerned_by(finding)).collect()),
            Err(invalid) => Err(Error::Invalid { settings: Vec::new(), invalid }),
        };
        let (old, new): (Vec<_>, Vec<_>) = (found(before)?, found(after)?);
        let (gone, _) = split_surplus(old.clone(), &new);
        let (new, kept) = split_surplus(new, &old);
        Ok(Self { new, gone, kept })
    }
}

/// Parts one side's findings into those that the `other` lacks, and the rest. Their figures move with any change, so it
/// goes by how many there are of each code, and takes those for new whose words are.
fn split_surplus(own: Vec<Finding>, other: &[Finding]) -> (Vec<Finding>, Vec<Finding>) {
    let mut surplus = BTreeMap::<&str, i64>::new();
    own.iter().for_each(|finding| *surplus.entry(finding.code).or_default() += 1);
    other.iter().for_each(|finding| *surplus.entry(finding.code).or_default() -= 1);
    own.into_iter().partition(|finding| {
        let left = surplus.get_mut(finding.code).expect("it was counted");
        let is_new = *left > 0 && other.iter().all(|it| it.message != finding.message);
        *left -= i64::from(is_new);
        is_new
    })
}
