//! The two sides of a comparison, from the files on the command line.

use std::path::PathBuf;

use asgsim_import::{Actions, Input, Options};
use asgsim_scenario::{Action, Change, Document, Override, listed_in_part};
use asgsim_study::Pair;

use crate::cli::exit::Failure;
use crate::cli::input::{Base, Overlay, Source, read_all};
use crate::cli::policy::{LimitedPolicyCommand, Program};

/// How many keys a note names.
const KEYS_NAMED: usize = 5;

/// One side. Its `source` is kept such that `asgsim run` would take it to the same scenario.
struct Side {
    /// `before` or `after`
    name: &'static str,
    source: Source,
    inputs: Vec<Input>,
    base: Base,
}

/// Both sides, ready to compare, and the program of their custom policy.
pub fn pair(
    source: &Source,
    shared: &[PathBuf],
    policy: &LimitedPolicyCommand,
) -> Result<(Pair, Option<Program>), Failure> {
    let (mut sides, overlays) = (read(source, shared)?, source.overlays.read()?);
    let (mut notes, mut settled) = (Vec::new(), None);
    if sides[1].has_deployment() {
        // A rollout starts from the old version and size, so what the change sets is read from imports without one.
        let [before, after] = sides.each_ref().map(|side| side.import(Actions::AfterRollout));
        settled = Some([before?.document, after?.document]);
        choose_rollouts(&mut sides)?;
    }
    let stated = settled.clone().unwrap_or_else(|| sides.each_ref().map(|side| side.base.document.clone()));
    let [before, after] = documents(&mut sides, &overlays, &mut notes)?;
    let (after, program) = policy.add_to(sides[1].source.study_of(after, 1))?;
    let before = sides[0].source.study_of(before, 1);
    let mut pair = Pair::new(program.iter().fold(before, |study, program| program.answering(study)), after)?;

    if let Some([before, after]) = settled {
        let [before, after] = [sides[0].laid(before, &overlays)?, sides[1].laid(after, &overlays)?];
        let of_rollout = std::mem::take(&mut pair.changed).into_iter().filter(is_rollout_setting);
        pair.changed = after.changes_from(&before)?.into_iter().filter(is_setting).chain(of_rollout).collect();
    }
    notes.extend(hidden_changes(&stated, &pair.changed));
    pair.notes.splice(..0, notes);
    pair.import_notes = import_notes(&sides);
    Ok((pair, program))
}

fn read(source: &Source, shared: &[PathBuf]) -> Result<[Side; 2], Failure> {
    let paths = &source.files.paths;
    if paths.len() > 2 {
        return Err(Failure::bad_input(format!("`compare` takes two files or one plan, not {} files", paths.len()))
            .help("give the files that both sides import to --shared, and an overlay to --with"));
    }
    let (own, common) = (read_all(paths)?, read_all(shared)?);
    let side = |name, place: usize, edit: &dyn Fn(&mut Source)| {
        let mut source = source.clone();
        source.files.paths = [&paths[place..=place], shared].concat();
        edit(&mut source);
        let inputs = [&own[place..=place], &common].concat();
        let base = source.files.base(&inputs, source.files.options())?;
        Ok::<_, Failure>(Side { name, source, inputs, base })
    };
    // The old side may have no rollout to run.
    let as_before = |source: &mut Source| source.files.rollout = false;
    if paths.len() == 2 {
        return Ok([side("before", 0, &as_before)?, side("after", 1, &|_| {})?]);
    }
    let after = side("after", 0, &|source| source.files.prior_state = false)?;
    let Some(imported) = after.base.imported.as_ref().filter(|imported| imported.is_from_plan) else {
        return Err(Failure::bad_input(format!("{} is not a Terraform plan, so it has only one side", own[0].name))
            .help("name two files, as in `asgsim compare old.toml new.toml`")
            .help("for a plan, run `terraform plan -out plan.bin && terraform show -json plan.bin > plan.json`"));
    };
    let before = side("before", 0, &|source| {
        as_before(source);
        (source.files.prior_state, source.files.group) = (true, Some(imported.group.clone()));
    });
    let before = before.map_err(|failure| {
        failure.help(format!(
            "this is in the state before the plan; if the plan creates {}, judge it alone with `asgsim sweep --pass-rate 0.95`",
            imported.group
        ))
    })?;
    Ok([before, after])
}

/// Has each side run its own rollout, if the plan starts one, or the change is to its settings, or it was asked for.
fn choose_rollouts(sides: &mut [Side; 2]) -> Result<(), Failure> {
    let [before, after] = sides.each_ref().map(|side| side.has_deployment().then(|| side.import(Actions::Rollout)));
    let (before, after) = (before.transpose()?, after.expect("the new side has a deployment")?);
    let differs = match &before {
        Some(before) => after.document.changes_from(&before.document)?.iter().any(is_rollout_setting),
        None => true,
    };
    let is_planned = after.imported.as_ref().and_then(|it| it.deployment).is_some_and(|it| it.is_planned);
    if is_planned || differs || sides[1].source.files.rollout {
        for (side, base) in sides.iter_mut().zip([before, Some(after)]).filter_map(|(side, base)| Some((side, base?))) {
            (side.base, side.source.files.rollout) = (base, true);
        }
    }
    Ok(())
}

/// The sides with their overlays and overrides, and with what more it takes for one overlay to suit both.
fn documents(sides: &mut [Side; 2], overlays: &[Overlay], notes: &mut Vec<String>) -> Result<[Document; 2], Failure> {
    let mut laid = sides.each_ref().map(|side| side.base.document.clone());
    laid.iter_mut().try_for_each(|document| Overlay::lay_all(overlays, document))?;
    let unmatched = laid.each_ref().map(Document::unmatched_entries);
    // An entry that neither side has is a mistake, and is left to be reported.
    let is_mistaken = unmatched[0].iter().any(|entry| unmatched[1].contains(entry));
    let runs_rollout = sides[1].source.files.rollout;
    for ((side, document), unmatched) in sides.iter_mut().zip(&laid).zip(&unmatched) {
        let mut fitting = Vec::new();
        if !is_mistaken && !unmatched.is_empty() {
            let entries = listed_in_part(unmatched.iter().take(KEYS_NAMED), unmatched.len());
            notes.push(format!(
                "There is no {entries} {} the change, so the overlay's entry is passed over there.",
                side.name
            ));
            fitting.extend(document.without_unmatched_entries());
        }
        fitting.extend(without_other_rollouts(document).filter(|_| runs_rollout));
        side.source.overrides.splice(..0, fitting);
    }
    let both = |sides: &[Side; 2]| {
        let [before, after] = sides.each_ref().map(|side| side.laid(side.base.document.clone(), overlays));
        Ok::<_, Failure>([before?, after?])
    };
    let documents = both(sides)?;
    let mut durations = Vec::new();
    for (side, document) in sides.iter().zip(&documents).rev() {
        durations.push(document.runnable().map_err(|invalid| side.blamed(invalid.into()))?.duration);
    }
    if durations[0] == durations[1] || sides.iter().any(|side| side.base.imported.is_none()) {
        return Ok(documents);
    }
    // An import fits its duration to the group, and costs over different times could not be compared.
    let longest = Override::new("duration", durations[0].max(durations[1]).unwrap_or_default().to_string().into());
    sides[usize::from(durations[0] < durations[1])].source.overrides.push(longest);
    both(sides)
}

/// The override that leaves out an overlay's own rollouts, beside which the deployment's would be refused.
fn without_other_rollouts(document: &Document) -> Option<Override> {
    let (read, written) = (document.file().ok()?.actions, document.written("actions")?.as_array()?);
    let stays = |action: &Action| !action.command.starts_rollout() || action.is_imported_rollout();
    let kept: Vec<_> = written.iter().zip(&read).filter(|(_, it)| stays(it)).map(|(entry, _)| entry.clone()).collect();
    (kept.len() < written.len()).then(|| Override::new("actions", kept.into()))
}

impl Side {
    fn has_deployment(&self) -> bool {
        self.base.imported.as_ref().is_some_and(|imported| imported.deployment.is_some())
    }

    fn import(&self, actions: Actions) -> Result<Base, Failure> {
        self.source.files.base(&self.inputs, Options { actions, ..self.source.files.options() })
    }

    fn laid(&self, mut document: Document, overlays: &[Overlay]) -> Result<Document, Failure> {
        Overlay::lay_all(overlays, &mut document)?;
        document.set(&self.source.overrides).map_err(|invalid| self.blamed(invalid.into()))?;
        Ok(document)
    }

    fn blamed(&self, failure: Failure) -> Failure {
        failure.help(format!("this is in the scenario {} the change", self.name))
    }
}

/// Whether it is to the group, and not to what an import makes up for it.
fn is_setting(change: &Change) -> bool {
    !matches!(change.key.split('.').next(), Some("actions" | "duration" | "seed"))
}

/// Whether it is to how an imported rollout goes about it. What that rolls out is a setting of the group.
fn is_rollout_setting(change: &Change) -> bool {
    let own = change.key.strip_prefix(&format!("actions.{}.", Action::ROLLOUT));
    own.is_some_and(|key| !["launch_", "desired_configuration"].iter().any(|start| key.starts_with(start)))
}

/// A note on the changes in the files that never reach a run. Scenarios that are whole only with their overlays get none.
fn hidden_changes([before, after]: &[Document; 2], run: &[Change]) -> Option<String> {
    let is_run = |key: &str| run.iter().any(|it| it.key.starts_with(key) || key.starts_with(&it.key));
    let mut hidden = after.changes_from(before).ok()?;
    hidden.retain(|change| is_setting(change) && !change.key.starts_with("expect") && !is_run(&change.key));
    let keys = listed_in_part(hidden.iter().take(KEYS_NAMED).map(|change| format!("`{}`", change.key)), hidden.len());
    (!hidden.is_empty())
        .then(|| format!("The files change {keys}, but --with or --set hides that, so it is not tested."))
}

/// The new side's notes, and those that only the old side has.
fn import_notes(sides: &[Side; 2]) -> Vec<String> {
    let [before, after] = sides.each_ref().map(|side| side.base.imported.as_ref().map_or(&[][..], |it| &it.notes));
    let own = before.iter().filter(|note| !after.contains(note)).map(|note| format!("Before the change: {note}"));
    after.iter().cloned().chain(own).collect()
}
