//! The changes of desired capacity that the causes mention.

use std::collections::BTreeSet;

use jiff::Timestamp;

use crate::wording::{Sentence, Trigger};
use crate::{Activity, Effect};

/// One change of the desired capacity.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DesiredChange {
    /// The second at which it was made.
    pub at: Timestamp,
    /// The value before.
    pub from: u32,
    /// The value after.
    pub to: u32,
    /// What made it, unless that was a call that named an instance.
    pub trigger: Option<Trigger>,
    /// The place among the history's activities of the first that mentions it.
    pub activity: usize,
}

/// Each change once, in order. The activities are oldest first.
pub(crate) fn changes(activities: &[Activity]) -> Vec<DesiredChange> {
    let (mut changes, mut seen) = (Vec::<DesiredChange>::new(), BTreeSet::new());
    for (place, activity) in activities.iter().enumerate() {
        for statement in activity.cause.statements() {
            let at = statement.at.unwrap_or(activity.start);
            let (from, to, trigger) = match statement.sentence {
                Sentence::Desired { ref trigger, from, to } => (Some(from), to, Some(trigger)),
                Sentence::MovedAndShrunk { from, to, .. } | Sentence::MovedAndGrown { from, to, .. } => {
                    (Some(from), to, None)
                }
                Sentence::Added { to } => (None, to, None),
                _ => continue,
            };
            if seen.insert((at, from, to)) {
                let from = from.unwrap_or_else(|| to.saturating_sub(attached_together(&activities[place..])));
                changes.push(DesiredChange { at, from, to, trigger: trigger.cloned(), activity: place });
            }
        }
    }
    changes.retain(|change| change.from != change.to);
    changes.sort_by_key(|change| change.at);
    changes
}

/// How many instances were attached with the first of these activities. Their cause gives only the new capacity.
fn attached_together(activities: &[Activity]) -> u32 {
    /// A call attaches 20 instances at most, and they begin together.
    const NEARBY: usize = 100;
    let is_alike = |it: &&Activity| it.instance_if(Effect::Attach).is_some() && it.cause == activities[0].cause;
    activities.iter().take(NEARBY).filter(is_alike).count() as u32
}
