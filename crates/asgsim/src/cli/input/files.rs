//! The files that give a scenario: one that is written, or those to import.

use std::path::PathBuf;
use std::sync::LazyLock;

use asgsim_history::{History, Settings, Window};
use asgsim_import::{Actions, Imported, Input, Options, Ownership, Repeated};
use asgsim_scenario::{Date, Document, Invalid, Metric, Override};

use super::{Overlay, Overlays, folder_of, read_all, word_for};
use crate::cli::console;
use crate::cli::exit::Failure;

/// The present, which is the same for all that one command imports.
#[expect(clippy::disallowed_methods, reason = "real instances' ages count from the real present")]
static NOW: LazyLock<jiff::Timestamp> = LazyLock::new(jiff::Timestamp::now);

/// Files to read, and the group to take from them.
#[derive(Clone, clap::Args)]
pub struct Files {
    /// A scenario file, or any files that `import` accepts; - reads stdin
    #[arg(value_name = "FILE", required = true)]
    pub paths: Vec<PathBuf>,
    /// Which group to use, by name or resource address, if the files describe several
    #[arg(long, value_name = "NAME", display_order = 40)]
    group: Option<String>,
    /// A value for a CloudFormation parameter, as in MinSize=2; repeatable
    #[arg(long = "parameter", value_name = "NAME=VALUE", value_parser = parameter, display_order = 41)]
    parameters: Vec<(String, String)>,
    /// Say what a hook, policy, alarm or target group belongs to, if the files do not show it; repeatable
    #[arg(long = "owner", value_name = "PART=OWNER", display_order = 42)]
    owners: Vec<Ownership>,
    /// Use only the scaling activities that began at or after this date, such as 2026-11-14T18:20Z
    #[arg(long, value_name = "DATE", display_order = 43)]
    since: Option<Date>,
    /// Use only the scaling activities that began at or before this date
    #[arg(long, value_name = "DATE", display_order = 44)]
    until: Option<Date>,
    /// For imported files, simulate the instance refresh or update that a deployment starts, instead of a sample drain
    #[arg(long, display_order = 45)]
    pub rollout: bool,
    /// For a Terraform plan, use the group as it is before the plan is applied
    #[arg(long, display_order = 46)]
    pub prior_state: bool,
}

/// A scenario as its files give it, with no overlay or override.
pub struct Base {
    pub document: Document,
    /// The import that made it, unless it is written.
    pub imported: Option<Imported>,
}

fn parameter(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some(("ParameterKey", _)) | None => Err("write it as NAME=VALUE, such as MinSize=2"),
        Some((name, value)) => Ok((name.trim().into(), value.into())),
    }
}

impl Files {
    /// Imports the files. What the import has to say goes to stderr.
    pub fn import(&self) -> Result<Imported, Failure> {
        let imported = asgsim_import::import(&read_all(&self.paths)?, &self.options())?;
        print_notes(&imported);
        Ok(imported)
    }

    pub(super) fn document(&self) -> Result<Document, Failure> {
        let Base { document, imported } = self.base(&read_all(&self.paths)?, self.options())?;
        imported.iter().for_each(print_notes);
        Ok(document)
    }

    /// The scenario that its `inputs` give. If they are imported, it is with these `options`.
    pub fn base(&self, inputs: &[Input], options: Options) -> Result<Base, Failure> {
        match inputs {
            [Input { name, text }] if text.trim().is_empty() => Err(Failure::bad_input(format!("{name} is empty"))
                .help("if a command wrote it, that may have failed; `asgsim example` lists scenarios to start from")),
            [Input { name, text }] if !asgsim_import::recognises(text) => {
                self.refuse_options_to_import(name)?;
                Ok(Base { document: Document::parse(name, text)?.in_folder(folder_of(&self.paths[0])), imported: None })
            }
            inputs => Base::of(asgsim_import::import(inputs, &options)?),
        }
    }

    fn refuse_options_to_import(&self, scenario: &str) -> Result<(), Failure> {
        let (why, help) = if self.group.is_some() {
            ("so it holds only one group", "leave out --group, which chooses among the groups in files to import")
        } else if !self.parameters.is_empty() {
            (
                "so it has no parameters",
                "--parameter is for CloudFormation templates; change a scenario's key with --set",
            )
        } else if !self.owners.is_empty() {
            ("so all its parts are its group's", "leave out --owner, which is for files to import")
        } else if self.since.or(self.until).is_some() {
            ("and not a history", "leave out --since and --until, which narrow scaling activities")
        } else if self.rollout {
            ("so it runs its own actions", "leave out --rollout, which is for files to import")
        } else if self.prior_state {
            ("and not a plan", "leave out --prior-state, which is for a Terraform plan")
        } else {
            return Ok(());
        };
        Err(Failure::bad_input(format!("{scenario} is a scenario, {why}")).help(help))
    }

    /// The history in the files, and the group's settings with these changes.
    pub fn history(&self, overlays: &Overlays, overrides: &[Override]) -> Result<(History, Settings), Failure> {
        let recorded = asgsim_import::recorded(&read_all(&self.paths)?, &self.options())?;
        recorded.notes.iter().for_each(|note| console::note(note));
        let mut document = Document::parse("<imported settings>", &recorded.settings)?;
        let imported = document.clone();
        Overlay::lay_all(&overlays.read()?, &mut document)?;
        document.set(overrides)?;
        let is_set = |table: &str| {
            document.written(table) != imported.written(table)
                || overrides.iter().any(|change| change.to_string().starts_with(table))
        };
        let mut known = recorded.known;
        known.hooks |= is_set("lifecycle_hooks");
        known.draining |= is_set("load_balancer");
        Ok((recorded.history, Settings { scenario: document.scenario()?, known }))
    }

    /// The words of a command that takes them.
    pub(super) fn words(&self) -> Vec<String> {
        let mut words: Vec<_> = self.paths.iter().map(|path| word_for(path)).collect();
        words.extend(self.group.iter().map(|group| format!("--group={group}")));
        words.extend(self.parameters.iter().map(|(name, value)| format!("--parameter={name}={value}")));
        words.extend(self.owners.iter().map(|owner| format!("--owner={owner}")));
        words.extend(self.since.iter().map(|date| format!("--since={date}")));
        words.extend(self.until.iter().map(|date| format!("--until={date}")));
        words.extend(self.rollout.then(|| "--rollout".into()));
        words.extend(self.prior_state.then(|| "--prior-state".into()));
        words
    }

    pub fn options(&self) -> Options {
        let mut options = Options::new(*NOW);
        options.prior_state = self.prior_state;
        options.actions = if self.rollout { Actions::Rollout } else { Actions::Sample };
        options.group.clone_from(&self.group);
        options.parameters.extend(self.parameters.iter().cloned());
        options.owners.clone_from(&self.owners);
        options.window = Window { since: self.since.map(|date| date.0), until: self.until.map(|date| date.0) };
        options
    }
}

impl Base {
    pub fn of(imported: Imported) -> Result<Self, Failure> {
        Ok(Self { document: Document::parse("<imported scenario>", &imported.toml)?, imported: Some(imported) })
    }
}

fn print_notes(imported: &Imported) {
    imported.notes.iter().for_each(|note| console::note(note));
    if let Some(note) = imported.repeats.and_then(|history| how_run_differs(&imported.toml, history)) {
        console::note(&note);
    }
}

/// Runs a scenario that repeats a history, and says so if it does not.
fn how_run_differs(toml: &str, history: Repeated) -> Option<String> {
    let scenario = toml.parse().map_err(|invalid: Invalid| invalid.to_string());
    let metrics = match scenario.and_then(|it| asgsim_engine::run(&it, &mut ()).map_err(|error| error.to_string())) {
        Ok(outcome) => outcome.metrics,
        Err(why) => return Some(format!("The scenario cannot be run as it is: {why}")),
    };
    let [launched, terminated, refused] =
        [Metric::Launched, Metric::Terminated, Metric::Refused].map(|metric| metrics.get(metric).unwrap_or(0.0) as u64);
    (Repeated { launched, terminated } != history || refused > 0).then(|| {
        format!(
            "Run as it is, the scenario does not repeat the history exactly: it launches {launched} and terminates \
             {terminated}, against {} and {}, and {refused} of its actions are refused. `asgsim replay` shows any gaps.",
            history.launched, history.terminated
        )
    })
}
