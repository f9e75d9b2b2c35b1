//! From the files on the command line to a scenario, alike for every command.

mod files;
mod overlays;
mod source;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use asgsim_import::Input;
use asgsim_scenario::read_text;

pub use self::files::{Base, Files};
pub use self::overlays::{Overlay, Overlays};
pub use self::source::Source;
use super::exit::Failure;

/// Whether a path is `-`, which stands for stdin or stdout.
pub fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn read_all(paths: &[PathBuf]) -> Result<Vec<Input>, Failure> {
    paths.iter().map(|path| read(path)).collect()
}

fn read(path: &Path) -> Result<Input, Failure> {
    static HAS_READ_STDIN: AtomicBool = AtomicBool::new(false);
    let (name, text) = if !is_dash(path) {
        (path.display().to_string(), File::open(path).and_then(read_text))
    } else if HAS_READ_STDIN.swap(true, Relaxed) {
        return Err(Failure::bad_input("stdin can be read only once, but - is given more than once"));
    } else {
        ("<stdin>".into(), read_text(io::stdin().lock()))
    };
    match text {
        Ok(text) => Ok(Input::new(name, text)),
        Err(error) => Err(Failure::bad_input(format!("cannot read {name}: {error}"))),
    }
}

/// The folder of a file, at which its relative paths start. For stdin it is empty, which is the working directory.
fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}

/// A path as a word of a command, in which it cannot be taken for an option.
fn word_for(path: &Path) -> String {
    match path.display().to_string() {
        name if name.starts_with('-') && !is_dash(path) => format!("./{name}"),
        name => name,
    }
}
