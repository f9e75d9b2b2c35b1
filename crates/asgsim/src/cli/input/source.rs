//! A scenario with its overlays and overrides.

use std::path::PathBuf;

use asgsim_scenario::{Document, Invalid, Override, Scenario};
use asgsim_study::Study;

use super::{Files, Overlay, Overlays};
use crate::cli::exit::Failure;

/// A scenario, written or imported, and the changes to make to it.
#[derive(Clone, clap::Args)]
pub struct Source {
    #[command(flatten)]
    pub files: Files,
    #[command(flatten)]
    pub overlays: Overlays,
    /// Override or add a key, as in lifecycle_hooks.drain.heartbeat_timeout=10m; repeatable
    #[arg(long = "set", value_name = "KEY=VALUE", display_order = 20)]
    pub overrides: Vec<Override>,
    /// The random seed, instead of the scenario's; the same seed always gives the same run
    #[arg(long, value_name = "N", display_order = 30)]
    seed: Option<u64>,
}

impl Source {
    /// The files that the command line names.
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.files.paths.iter().chain(&self.overlays.paths).cloned()
    }

    /// The scenario, overlaid and overridden but not yet checked.
    pub fn document(&self) -> Result<Document, Failure> {
        let mut document = self.files.document()?;
        Overlay::lay_all(&self.overlays.read()?, &mut document)?;
        document.set(&self.overrides)?;
        Ok(document)
    }

    pub fn scenario(&self) -> Result<Scenario, Failure> {
        Ok(self.seeded(self.document()?.scenario()?))
    }

    /// The scenario, which must have what a run needs, and every file that it was read from.
    pub fn runnable(&self) -> Result<(Scenario, Vec<PathBuf>), Failure> {
        self.runnable_document().map(|(_, scenario, inputs)| (scenario, inputs))
    }

    /// The same, after the document that they come from.
    pub fn runnable_document(&self) -> Result<(Document, Scenario, Vec<PathBuf>), Failure> {
        self.checked_by(Document::runnable)
    }

    /// The scenario, which may have no `duration`, and every file that it was read from.
    pub fn open_ended(&self) -> Result<(Scenario, Vec<PathBuf>), Failure> {
        self.checked_by(Document::scenario).map(|(_, scenario, inputs)| (scenario, inputs))
    }

    fn checked_by(
        &self,
        check: fn(&Document) -> Result<Scenario, Invalid>,
    ) -> Result<(Document, Scenario, Vec<PathBuf>), Failure> {
        let document = self.document()?;
        let (scenario, inputs) = (check(&document)?, self.paths().chain(document.input_files()).collect());
        Ok((document, self.seeded(scenario), inputs))
    }

    /// The scenario as a study of so many runs at each point.
    pub fn study(&self, runs: u64) -> Result<Study, Failure> {
        Ok(self.study_of(self.document()?, runs))
    }

    /// The same, from its document.
    pub fn study_of(&self, document: Document, runs: u64) -> Study {
        let mut study = Study::new(document, runs);
        study.seed = self.seed;
        study.command = self.command("run");
        study
    }

    /// The words of a command that takes this scenario, apart from its seed.
    pub fn command(&self, name: &str) -> Vec<String> {
        let mut words = vec!["asgsim".into(), name.into()];
        words.extend(self.files.words().into_iter().chain(self.overlays.options()));
        words.extend(self.overrides.iter().flat_map(Override::words));
        words
    }

    fn seeded(&self, mut scenario: Scenario) -> Scenario {
        scenario.seed = self.seed.unwrap_or(scenario.seed);
        scenario
    }
}
