//! The two sides of a comparison, as the files on the command line give them.

use std::path::PathBuf;

use asgsim_import::{Actions, Input, Options};
use asgsim_scenario::{Document, Invalid};
use asgsim_study::Sides;

use crate::cli::exit::Failure;
use crate::cli::input::{Base, Overlay, Source, read_all};

const BEFORE: &str = "before the change";
const AFTER: &str = "after the change";

/// One side. Its `source` is kept such that `asgsim run` would take it to the same scenario.
pub struct Side {
    /// Which side it is, for messages.
    pub when: &'static str,
    pub source: Source,
    pub base: Base,
    inputs: Vec<Input>,
}

/// Reads two files, or one plan, with the `shared` ones beside each.
pub fn read(source: &Source, shared: &[PathBuf]) -> Result<Sides<Side>, Failure> {
    let paths = &source.files.paths;
    if paths.len() > 2 {
        return Err(Failure::bad_input(format!("`compare` takes two files or one plan, not {} files", paths.len()))
            .help("give the files that both sides import to --shared, and an overlay to --with"));
    }
    if paths.len() == 1 && source.files.prior_state {
        return Err(
            Failure::bad_input("`compare` already uses the state before a plan").help("leave out --prior-state")
        );
    }
    let (own, common) = (read_all(paths)?, read_all(shared)?);
    let side = |when, place: usize, mut source: Source| {
        source.files.paths = [&paths[place..=place], shared].concat();
        let inputs = [&own[place..=place], &common].concat();
        let base = source.files.base(&inputs, source.files.options())?;
        Ok::<_, Failure>(Side { when, source, base, inputs })
    };
    let mut old = source.clone();
    // The old side may have no rollout to run.
    old.files.rollout = false;
    if paths.len() == 2 {
        return Ok(Sides { before: side(BEFORE, 0, old)?, after: side(AFTER, 1, source.clone())? });
    }
    old.files.prior_state = true;
    sides_of_plan(&own[0].name, side(BEFORE, 0, old), side(AFTER, 0, source.clone()))
}

/// Requires that a plan has one and the same group on both sides.
fn sides_of_plan(
    file: &str,
    before: Result<Side, Failure>,
    after: Result<Side, Failure>,
) -> Result<Sides<Side>, Failure> {
    const ALONE: &str = "judge a new group alone, with `asgsim sweep FILE --pass-rate 0.95`";
    let group = |side: &Side| side.base.imported.as_ref().filter(|it| it.is_from_plan).map(|it| it.group.clone());
    let old = before.as_ref().ok().and_then(group);
    let after = after.map_err(|failure| match &old {
        Some(old) => failure.help(format!("the state before the plan has {old}, which the plan may destroy")),
        None => failure,
    })?;
    let Some(new) = group(&after) else {
        return Err(Failure::bad_input(format!("{file} is not a Terraform plan, so it has only one side"))
            .help("name two files, as in `asgsim compare old.toml new.toml`")
            .help("for a plan, run `terraform plan -out plan.bin && terraform show -json plan.bin > plan.json`"));
    };
    let before = before.map_err(|failure| failure.help("this is in the state before the plan").help(ALONE))?;
    match old.filter(|old| *old != new) {
        Some(old) => {
            Err(Failure::bad_input(format!("the plan destroys {old} and creates {new}, which is another group"))
                .help(format!("if it is only renamed, add a `moved` block; or else {ALONE}")))
        }
        None => Ok(Sides { before, after }),
    }
}

impl Side {
    pub fn has_deployment(&self) -> bool {
        self.base.imported.as_ref().is_some_and(|imported| imported.deployment.is_some())
    }

    pub fn import_notes(&self) -> &[String] {
        self.base.imported.as_ref().map_or(&[], |imported| &imported.notes)
    }

    pub fn import_gaps(&self) -> &[String] {
        self.base.imported.as_ref().map_or(&[], |imported| &imported.gaps)
    }

    /// Imports its files again, with other actions.
    pub fn import(&self, actions: Actions) -> Result<Base, Failure> {
        self.source.files.base(&self.inputs, Options { actions, ..self.source.files.options() })
    }

    /// One of its bases, with the overlays and its overrides.
    pub fn document(&self, base: &Base, overlays: &[Overlay]) -> Result<Document, Failure> {
        let mut document = base.document.clone();
        Overlay::lay_all(overlays, &mut document)?;
        document.set(&self.source.overrides).map_err(|invalid| self.failure(invalid))?;
        Ok(document)
    }

    /// An error that says which side it is in.
    pub fn failure(&self, invalid: Invalid) -> Failure {
        Failure::from(invalid).help(format!("this is in the scenario {}", self.when))
    }
}
