//! An output file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use tempfile::TempPath;

use super::exit::Failure;
use super::input::is_dash;
use super::{console, interrupt};

/// A place named on the command line to write to.
///
/// A regular file is written under another name, and takes its own at [`finish`](Self::finish); dropped before that,
/// it leaves nothing. A pipe or a device is written as it goes.
pub struct OutFile {
    name: String,
    out: BufWriter<Box<dyn Write>>,
    place: Place,
    /// The first error ends the writing.
    result: io::Result<()>,
    /// How many pieces have been appended.
    pieces: u64,
}

enum Place {
    Stdout,
    Stream,
    File { draft: TempPath, target: PathBuf },
}

impl Place {
    fn is(&self, other: &Self) -> bool {
        let resolved = |file: &Path| Some(file.parent()?.canonicalize().ok()?.join(file.file_name()?));
        match (self, other) {
            (Self::Stdout, Self::Stdout) => true,
            (Self::File { target: one, .. }, Self::File { target: other, .. }) => resolved(one) == resolved(other),
            _ => false,
        }
    }
}

impl OutFile {
    /// Opens `path`, unless it is one of the command's `inputs`.
    pub fn create(path: &Path, inputs: &[PathBuf]) -> Result<Self, Failure> {
        let name = path.display().to_string();
        if is_one_of(path, inputs) {
            return Err(Failure::bad_input(format!("{name} is an input, and would be overwritten"))
                .help("give the output another name"));
        }
        let (out, place) = open(path).map_err(|error| console::cannot_write(&name, &error))?;
        let name = if is_dash(path) { "stdout".into() } else { name };
        Ok(Self { name, out: BufWriter::with_capacity(1 << 16, out), place, result: Ok(()), pieces: 0 })
    }

    /// Opens those of a command's outputs that were asked for, unless two are the same place.
    pub fn create_all<const N: usize>(
        paths: [&Option<PathBuf>; N],
        inputs: &[PathBuf],
    ) -> Result<[Option<Self>; N], Failure> {
        let mut files = [const { None::<Self> }; N];
        for (index, path) in paths.into_iter().enumerate() {
            let Some(path) = path else { continue };
            let file = Self::create(path, inputs)?;
            if files.iter().flatten().any(|other| other.place.is(&file.place)) {
                return Err(Failure::bad_input(format!("two outputs would both go to {}", file.name))
                    .help("give each a file of its own"));
            }
            files[index] = Some(file);
        }
        Ok(files)
    }

    /// Whether it has taken stdout, by any name.
    pub fn is_stdout(&self) -> bool {
        matches!(self.place, Place::Stdout)
    }

    /// Whether the work that feeds it should go on. After a failed write, the command will end in an error whatever
    /// it does. After its reader has left, the work is still wanted unless this `is_only_result`.
    pub fn is_worth_going_on(&self, is_only_result: bool) -> bool {
        self.result.as_ref().err().is_none_or(|error| error.kind() == io::ErrorKind::BrokenPipe && !is_only_result)
    }

    /// Finds out whether the reader of stdout has left, for work that has nothing to write for a long time.
    pub fn check_for_reader(&mut self) {
        if self.is_stdout() && self.result.is_ok() && console::has_no_reader() {
            self.result = Err(io::ErrorKind::BrokenPipe.into());
        }
    }

    /// Appends a line of JSON. An error is kept for [`finish`](Self::finish).
    pub fn json_line(&mut self, value: &impl serde::Serialize) {
        self.append(|out| {
            serde_json::to_writer(&mut *out, value)?;
            out.write_all(b"\n")
        });
    }

    /// Appends text. An error is kept for [`finish`](Self::finish).
    pub fn text(&mut self, text: &str) {
        self.append(|out| out.write_all(text.as_bytes()));
    }

    fn append(&mut self, write: impl FnOnce(&mut BufWriter<Box<dyn Write>>) -> io::Result<()>) {
        if self.result.is_err() {
            return;
        }
        self.pieces += 1;
        // To flush after 2, 4 and 8 pieces and so on costs next to nothing. It lets a reader such as `head` have the
        // first lines of slow work, and shows that it has left, long before the buffer would fill.
        let is_due = self.pieces > 1 && self.pieces.is_power_of_two();
        self.result = write(&mut self.out).and_then(|()| if is_due { self.out.flush() } else { Ok(()) });
    }

    /// Writes a whole document, and finishes.
    pub fn finish_with(mut self, text: &str) -> Result<(), Failure> {
        self.text(text);
        self.finish()
    }

    pub fn finish(self) -> Result<(), Failure> {
        let Self { name, mut out, place, result, .. } = self;
        let flushed = result.and_then(|()| out.flush());
        drop(out);
        let placed = flushed.and_then(|()| match place {
            Place::File { draft, target } => draft.persist(target).map_err(|failure| failure.error),
            Place::Stdout | Place::Stream => Ok(()),
        });
        console::written(&name, placed)
    }
}

/// Only regular files are compared, since opening a FIFO to ask could block.
fn is_one_of(path: &Path, inputs: &[PathBuf]) -> bool {
    let regular = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok())?;
    let Some(output) = regular(path).filter(|_| !is_dash(path)) else { return false };
    let mut read = inputs.iter().filter_map(|input| if is_dash(input) { Handle::stdin().ok() } else { regular(input) });
    read.any(|input| input == output)
}

fn open(path: &Path) -> io::Result<(Box<dyn Write>, Place)> {
    if is_dash(path) {
        return Ok((Box::new(io::stdout()), Place::Stdout));
    }
    let existing = match File::options().write(true).open(path) {
        Ok(file) => file,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return draft(path, None),
        Err(error) => return Err(error),
    };
    let (handle, metadata) = (Handle::from_file(existing.try_clone()?).ok(), existing.metadata()?);
    let is = |stream: io::Result<Handle>| handle.is_some() && stream.ok() == handle;
    if is(Handle::stdout()) {
        Ok((Box::new(io::stdout()), Place::Stdout))
    } else if is(Handle::stderr()) {
        Ok((Box::new(io::stderr()), Place::Stream))
    } else if metadata.is_file() {
        draft(path, Some(metadata.permissions()))
    } else {
        Ok((Box::new(existing), Place::Stream))
    }
}

/// Opens a file beside the one that `path` leads to, so that a rename replaces that file and not a link to it.
fn draft(path: &Path, permissions: Option<fs::Permissions>) -> io::Result<(Box<dyn Write>, Place)> {
    let folder_of = |path: &Path| path.parent().unwrap_or(path).to_owned();
    let mut target = std::path::absolute(path)?;
    // Opening the path has already failed if its links form a loop.
    while let Ok(next) = fs::read_link(&target) {
        target = folder_of(&target).join(next);
    }
    let (mut names, mut cleanup) = (tempfile::Builder::new(), interrupt::cleanup());
    let (file, draft) =
        names.prefix(".asgsim-").make_in(folder_of(&target), |path| File::create_new(path))?.into_parts();
    cleanup.add_draft(&draft);
    permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
    Ok((Box::new(file), Place::File { draft, target }))
}
