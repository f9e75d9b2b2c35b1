//! Makes the sides alike in what depends on their files: the rollout to run, the overlays' fit and the times.

use std::path::PathBuf;

use asgsim_import::Actions;
use asgsim_scenario::{Action, Document, Override, listed_in_part};
use asgsim_study::{Pair, Sides};

use super::changes::{self, KEYS_NAMED, is_rollout_setting, is_setting};
use super::side::{self, Side};
use crate::cli::exit::Failure;
use crate::cli::input::{Overlay, Source};
use crate::cli::policy::{LimitedPolicyCommand, Program};

/// Both sides, ready to compare, and the program of their custom policy.
pub fn of(
    source: &Source,
    shared: &[PathBuf],
    policy: &LimitedPolicyCommand,
) -> Result<(Pair, Option<Program>), Failure> {
    let (mut sides, overlays) = (side::read(source, shared)?, source.overlays.read()?);
    let has_deployment = sides.after.has_deployment();
    if has_deployment {
        choose_rollouts(&mut sides)?;
    }
    let mut notes = fit_overlays(&mut sides, &overlays)?;
    even_out_durations(&mut sides, &overlays)?;
    pin_start(&mut sides, &overlays)?;
    let study = |side: &Side| Ok::<_, Failure>(side.source.study_of(side.document(&side.base, &overlays)?, 1));
    let Sides { before, after } = sides.try_map(study)?;
    let (after, program) = policy.add_to(after)?;
    let before = program.iter().fold(before, |study, program| program.answering(study));
    let mut pair = Pair::new(Sides { before, after })?;

    let mut files = sides.map(|side| side.base.document.clone());
    if has_deployment {
        // A rollout starts from the old version and size, so what the change sets is read from imports without one.
        let Sides { before, after } = sides.try_map(|side| side.import(Actions::AfterRollout))?;
        let settings =
            sides.after.document(&after, &overlays)?.changes_from(&sides.before.document(&before, &overlays)?)?;
        pair.changed.retain(is_rollout_setting);
        pair.changed.splice(..0, settings.into_iter().filter(is_setting));
        files = Sides { before: before.document, after: after.document };
    }
    let [restored, hidden] = changes::hidden(&files, &pair.changed);
    let new_gaps = sides.after.import_gaps().iter().filter(|gap| !sides.before.import_gaps().contains(gap));
    pair.untested.extend(new_gaps.cloned().chain(restored));
    notes.extend(hidden);
    pair.notes.splice(..0, notes);
    pair.import_notes = import_notes(&sides);
    Ok((pair, program))
}

/// Has each side run its own rollout, unless a plan shows that it starts none and leaves its settings alone.
fn choose_rollouts(sides: &mut Sides<Side>) -> Result<(), Failure> {
    let before = sides.before.has_deployment().then(|| sides.before.import(Actions::Rollout)).transpose()?;
    let after = sides.after.import(Actions::Rollout)?;
    let differs = match &before {
        Some(before) => after.document.changes_from(&before.document)?.iter().any(is_rollout_setting),
        None => true,
    };
    let may_start =
        after.imported.as_ref().is_some_and(|it| !it.is_from_plan || it.deployment.is_some_and(|it| it.is_planned));
    if may_start || differs || sides.after.source.files.rollout {
        let bases = sides.each_mut().into_iter().zip([before, Some(after)]);
        for (side, base) in bases.filter_map(|(side, base)| Some((side, base?))) {
            (side.base, side.source.files.rollout) = (base, true);
        }
    }
    Ok(())
}

/// Gives each side overrides that remove the overlays' entries that it lacks, and their rollouts if the deployment's is
/// run. Returns a note for each side that lacks any.
fn fit_overlays(sides: &mut Sides<Side>, overlays: &[Overlay]) -> Result<Vec<String>, Failure> {
    let Sides { before, after } = sides.try_map(|side| {
        let mut document = side.base.document.clone();
        Overlay::lay_all(overlays, &mut document).map(|()| document)
    })?;
    // An entry that neither side has is a mistake, and is left to be reported.
    let absent_after = after.unmatched_entries();
    let is_mistaken = before.unmatched_entries().iter().any(|entry| absent_after.contains(entry));
    let (runs_rollout, mut notes) = (sides.after.source.files.rollout, Vec::new());
    for (side, document) in sides.each_mut().into_iter().zip([before, after]) {
        let (unmatched, mut overrides) = (document.unmatched_entries(), Vec::new());
        if !is_mistaken && !unmatched.is_empty() {
            let entries = listed_in_part(unmatched.iter().take(KEYS_NAMED), unmatched.len());
            notes.push(format!("There is no {entries} {}, so the overlay's entry is ignored there.", side.when));
            overrides.extend(document.without_unmatched_entries());
        }
        if runs_rollout {
            overrides.extend(without_other_rollouts(&document));
        }
        side.source.overrides.splice(..0, overrides);
    }
    Ok(notes)
}

/// The override that leaves out an overlay's own rollouts, beside which the deployment's would be refused.
fn without_other_rollouts(document: &Document) -> Option<Override> {
    let mut readable = document.clone();
    readable.set(&document.without_unmatched_entries()).ok()?;
    let (read, written) = (readable.file().ok()?.actions, readable.written("actions")?.as_array()?);
    let stays = |action: &Action| !action.command.starts_rollout() || action.is_imported_rollout();
    let kept: Vec<_> = written.iter().zip(&read).filter(|(_, it)| stays(it)).map(|(entry, _)| entry.clone()).collect();
    (kept.len() < written.len()).then(|| Override::new("actions", kept.into()))
}

/// An import fits its duration to the group, and costs over different times could not be compared.
fn even_out_durations(sides: &mut Sides<Side>, overlays: &[Overlay]) -> Result<(), Failure> {
    let Sides { before, after } = sides.try_map(|side| {
        let scenario = side.document(&side.base, overlays)?.runnable().map_err(|invalid| side.failure(invalid))?;
        Ok::<_, Failure>(scenario.duration.filter(|_| side.base.imported.is_some()))
    })?;
    if let Some((before, after)) = before.zip(after).filter(|(before, after)| before != after) {
        let shorter = if before < after { &mut sides.before } else { &mut sides.after };
        shorter.source.overrides.push(Override::new("duration", before.max(after).to_string().into()));
    }
    Ok(())
}

/// An import with ages or schedules starts at the present. Overriding `start` lets its runs be replayed at a later time.
fn pin_start(sides: &mut Sides<Side>, overlays: &[Overlay]) -> Result<(), Failure> {
    let starts =
        sides.try_map(|side| Ok::<_, Failure>(side.document(&side.base, overlays)?.written("start").cloned()))?;
    let Some(start) = starts.after.or(starts.before) else { return Ok(()) };
    let dated_by_import = |side: &&mut Side| side.base.imported.as_ref().is_some_and(|it| it.repeats.is_none());
    for side in sides.each_mut().into_iter().filter(dated_by_import) {
        side.source.overrides.insert(0, Override::new("start", start.clone()));
    }
    Ok(())
}

/// The new side's notes, and those that only the old side has.
fn import_notes(sides: &Sides<Side>) -> Vec<String> {
    let Sides { before, after } = sides.map(Side::import_notes);
    let own = before.iter().filter(|note| !after.contains(note)).map(|note| format!("Before the change: {note}"));
    after.iter().cloned().chain(own).collect()
}
