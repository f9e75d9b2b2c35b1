//! Which of the differences between two imports are the change, and which only follow from it.

use std::collections::BTreeSet;

use asgsim_scenario::{Action, Change, Document, listed_in_part};
use asgsim_study::Sides;

/// How many keys a note names.
pub const KEYS_NAMED: usize = 5;

/// Whether the change is to the group's settings, and not to the actions, the times or the seed.
pub fn is_setting(change: &Change) -> bool {
    !["actions", "duration", "start", "seed"].iter().any(|key| change.is_within(key))
}

/// Whether the change is to an imported rollout's preferences. The version that it deploys counts as a group's setting.
pub fn is_rollout_setting(change: &Change) -> bool {
    let rollout = format!("actions.{}", Action::ROLLOUT);
    let versions = ["launch_template", "launch_configuration", "desired_configuration"];
    change.is_within(&rollout) && !versions.iter().any(|key| change.is_within(&format!("{rollout}.{key}")))
}

/// Notes on the changes in the `files` that are not among those that are `run`: on the parts that they remove and an overlay
/// puts back, and on the rest. Scenarios that are whole only with their overlays get none.
pub fn hidden(files: &Sides<Document>, run: &[Change]) -> [Option<String>; 2] {
    let removes_part = |change: &Change| change.before.is_object() && change.after.is_null();
    let run_keys: BTreeSet<_> = run.iter().map(|change| change.key.as_str()).collect();
    let run_tables: BTreeSet<_> = run.iter().flat_map(tables_above).collect();
    let is_run = |change: &Change| {
        tables_above(change).chain([change.key.as_str()]).any(|key| run_keys.contains(key))
            || run_tables.contains(change.key.as_str()) && !removes_part(change)
    };
    let mut hidden = files.after.changes_from(&files.before).unwrap_or_default();
    hidden.retain(|change| is_setting(change) && !change.is_within("expect") && !is_run(change));
    let (removed, others): (Vec<_>, Vec<_>) = hidden.into_iter().partition(removes_part);
    let keys = |changes: Vec<Change>| {
        let named = changes.iter().take(KEYS_NAMED).map(|change| format!("`{}`", change.key));
        (!changes.is_empty()).then(|| listed_in_part(named, changes.len()))
    };
    [
        keys(removed).map(|keys| format!("The files remove {keys}, but --with or --set puts that back.")),
        keys(others)
            .map(|keys| format!("The files change {keys}, but --with or --set hides that, so it is not tested.")),
    ]
}

/// The keys of the tables and lists that hold a changed key.
fn tables_above(change: &Change) -> impl Iterator<Item = &str> {
    change.key.match_indices('.').map(|(end, _)| &change.key[..end])
}
