//! `--with`: partial scenarios to lay over what the files give.

use std::path::{Path, PathBuf};

use asgsim_import::Input;
use asgsim_scenario::Document;

use super::{folder_of, read, word_for};
use crate::cli::exit::Failure;

/// The `--with` option.
#[derive(Clone, clap::Args)]
pub struct Overlays {
    /// Merge in a partial scenario (an overlay), in TOML or JSON, before any --set is applied; repeatable; - reads
    /// stdin
    #[arg(id = "with", long, value_name = "FILE", display_order = 19)]
    pub paths: Vec<PathBuf>,
}

/// One of them, read.
pub struct Overlay {
    input: Input,
    folder: PathBuf,
}

impl Overlays {
    pub fn read(&self) -> Result<Vec<Overlay>, Failure> {
        self.paths.iter().map(|path| Overlay::read(path)).collect()
    }

    /// The words of a command that gives them.
    pub fn options(&self) -> impl Iterator<Item = String> {
        self.paths.iter().flat_map(|path| ["--with".into(), word_for(path)])
    }
}

impl Overlay {
    fn read(path: &Path) -> Result<Self, Failure> {
        let input = read(path)?;
        let Input { name, text } = &input;
        if text.trim().is_empty() {
            return Err(Failure::bad_input(format!("{name} is empty")).help(
                "if a command wrote it, that may have failed; `asgsim import FILE --overlay` starts an overlay",
            ));
        }
        if asgsim_import::recognises(text) && Document::parse(name, text).map_or(true, |it| !it.is_empty()) {
            return Err(Failure::bad_input(format!("{name} has none of a scenario's keys, so --with cannot take it"))
                .help("an overlay has keys such as `group` and `workloads`; a file to import goes beside the others, with no option"));
        }
        Ok(Self { input, folder: folder_of(path).into() })
    }

    /// Lays each over `document`, in order.
    pub fn lay_all(overlays: &[Self], document: &mut Document) -> Result<(), Failure> {
        Ok(overlays.iter().try_for_each(|Self { input, folder }| document.overlay(&input.name, &input.text, folder))?)
    }
}
