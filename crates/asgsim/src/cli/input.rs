//! From the files on the command line to a scenario, alike for every command.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use asgsim_history::{History, Settings, Window};
use asgsim_import::{Input, Options, Ownership, Repeated};
use asgsim_scenario::{Date, Document, Invalid, Metric, Override, Scenario, read_text};
use asgsim_study::Study;

use super::console;
use super::exit::Failure;

/// Files to read, and the group to take from them.
#[derive(clap::Args)]
pub struct Files {
    /// A scenario, or the files that `import` takes; - is stdin
    #[arg(value_name = "FILE", required = true)]
    pub paths: Vec<PathBuf>,
    /// The group to take, by name or address, where the files hold several
    #[arg(long, value_name = "NAME", display_order = 40)]
    group: Option<String>,
    /// A value for a CloudFormation parameter, as in MinSize=2; repeatable
    #[arg(long = "parameter", value_name = "NAME=VALUE", value_parser = parameter, display_order = 41)]
    parameters: Vec<(String, String)>,
    /// Whose a hook, policy, alarm or target group is, where the files do not say; repeatable
    #[arg(long = "owner", value_name = "PART=OWNER", display_order = 42)]
    owners: Vec<Ownership>,
    /// Of a history, take the activities that began then or later, as in 2026-11-14T18:20Z
    #[arg(long, value_name = "DATE", display_order = 43)]
    since: Option<Date>,
    /// Of a history, take the activities that began then or earlier
    #[arg(long, value_name = "DATE", display_order = 44)]
    until: Option<Date>,
}

fn parameter(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some(("ParameterKey", _)) | None => Err("write it as NAME=VALUE, such as MinSize=2"),
        Some((name, value)) => Ok((name.trim().into(), value.into())),
    }
}

/// A scenario, written or imported, and the changes to make to it.
#[derive(clap::Args)]
pub struct Source {
    #[command(flatten)]
    pub files: Files,
    /// Override or add a key, as in lifecycle_hooks.drain.heartbeat_timeout=10m; repeatable
    #[arg(long = "set", value_name = "KEY=VALUE", display_order = 20)]
    overrides: Vec<Override>,
    /// The seed of every random draw, in place of the scenario's
    #[arg(long, value_name = "N", display_order = 30)]
    seed: Option<u64>,
}

/// Whether a path is `-`, which stands for stdin or stdout.
pub fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

impl Files {
    /// The files as a scenario's text. What the import has to say goes to stderr.
    pub fn import(&self) -> Result<String, Failure> {
        self.join(&self.read()?)
    }

    fn document(&self) -> Result<Document, Failure> {
        match self.read()?.as_slice() {
            [Input { name, text }] if text.trim().is_empty() => Err(Failure::bad_input(format!("{name} is empty"))
                .help("if a command wrote it, that may have failed; `asgsim example` lists scenarios to start from")),
            [Input { name, text }] if !asgsim_import::recognises(text) => match self.group {
                None if !self.parameters.is_empty() => {
                    Err(Failure::bad_input(format!("{name} is a scenario, so it has no parameters"))
                        .help("--parameter is for CloudFormation templates; change a scenario's key with --set"))
                }
                None if !self.owners.is_empty() => {
                    Err(Failure::bad_input(format!("{name} is a scenario, so all its parts are its group's"))
                        .help("leave out --owner, which is for files to import"))
                }
                None if self.since.or(self.until).is_some() => {
                    Err(Failure::bad_input(format!("{name} is a scenario, and not a history"))
                        .help("leave out --since and --until, which narrow scaling activities"))
                }
                None => Ok(Document::parse(name, text)?.in_folder(self.folder())),
                Some(_) => Err(Failure::bad_input(format!("{name} is a scenario, so it holds only one group"))
                    .help("leave out --group, which chooses among the groups in files to import")),
            },
            inputs => Ok(Document::parse("<imported scenario>", &self.join(inputs)?)?),
        }
    }

    /// The folder of the scenario's file. For stdin it is empty, which is the working directory.
    fn folder(&self) -> &Path {
        self.paths[0].parent().unwrap_or(Path::new(""))
    }

    fn read(&self) -> Result<Vec<Input>, Failure> {
        if self.paths.iter().filter(|path| is_dash(path)).count() > 1 {
            return Err(Failure::bad_input("stdin can be read only once, but - is given more than once"));
        }
        self.paths.iter().map(|path| read(path)).collect()
    }

    fn join(&self, inputs: &[Input]) -> Result<String, Failure> {
        let imported = asgsim_import::import(inputs, &self.options())?;
        imported.notes.iter().for_each(|note| console::note(note));
        if let Some(note) = imported.repeats.and_then(|history| how_run_differs(&imported.toml, history)) {
            console::note(&note);
        }
        Ok(imported.toml)
    }

    /// The history in the files, and the group's settings with these changes.
    pub fn history(&self, overrides: &[Override]) -> Result<(History, Settings), Failure> {
        let recorded = asgsim_import::recorded(&self.read()?, &self.options())?;
        recorded.notes.iter().for_each(|note| console::note(note));
        let mut document = Document::parse("<imported settings>", &recorded.settings)?;
        document.set(overrides)?;
        let is_set = |table: &str| overrides.iter().any(|change| change.to_string().starts_with(table));
        let mut known = recorded.known;
        known.hooks |= is_set("lifecycle_hooks");
        known.draining |= is_set("load_balancer");
        Ok((recorded.history, Settings { scenario: document.scenario()?, known }))
    }

    fn options(&self) -> Options {
        #[expect(clippy::disallowed_methods, reason = "real instances' ages count from the real present")]
        let mut options = Options::new(jiff::Timestamp::now());
        options.group.clone_from(&self.group);
        options.parameters.extend(self.parameters.iter().cloned());
        options.owners.clone_from(&self.owners);
        options.window = Window { since: self.since.map(|date| date.0), until: self.until.map(|date| date.0) };
        options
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

fn read(path: &Path) -> Result<Input, Failure> {
    let (name, text) = if is_dash(path) {
        ("<stdin>".into(), read_text(io::stdin().lock()))
    } else {
        (path.display().to_string(), File::open(path).and_then(read_text))
    };
    match text {
        Ok(text) => Ok(Input::new(name, text)),
        Err(error) => Err(Failure::bad_input(format!("cannot read {name}: {error}"))),
    }
}

impl Source {
    /// The scenario as TOML, overridden but not yet checked.
    pub fn document(&self) -> Result<Document, Failure> {
        let mut document = self.files.document()?;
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
        let (scenario, inputs) = (check(&document)?, [self.files.paths.clone(), document.input_files()].concat());
        Ok((document, self.seeded(scenario), inputs))
    }

    /// The scenario as a study of so many runs at each point.
    pub fn study(&self, runs: u64) -> Result<Study, Failure> {
        let mut study = Study::new(self.document()?, runs);
        study.seed = self.seed;
        study.command = self.command("run");
        Ok(study)
    }

    /// The words of a command that takes this scenario, apart from its seed.
    pub fn command(&self, name: &str) -> Vec<String> {
        let not_an_option = |path: &PathBuf| match path.display().to_string() {
            name if name.starts_with('-') && !is_dash(path) => format!("./{name}"),
            name => name,
        };
        let mut words = vec!["asgsim".into(), name.into()];
        words.extend(self.files.paths.iter().map(not_an_option));
        words.extend(self.files.group.iter().map(|group| format!("--group={group}")));
        words.extend(self.files.parameters.iter().map(|(name, value)| format!("--parameter={name}={value}")));
        words.extend(self.files.owners.iter().map(|owner| format!("--owner={owner}")));
        words.extend(self.files.since.iter().map(|date| format!("--since={date}")));
        words.extend(self.files.until.iter().map(|date| format!("--until={date}")));
        words.extend(self.overrides.iter().flat_map(|change| ["--set".into(), change.to_string()]));
        words
    }

    fn seeded(&self, mut scenario: Scenario) -> Scenario {
        scenario.seed = self.seed.unwrap_or(scenario.seed);
        scenario
    }
}
