//! Results to stdout and diagnostics to stderr, in colour only where it is wanted.

use std::io::{self, BufWriter, Write};

use anstyle::AnsiColor;
use asgsim_report::Terminal;
use asgsim_scenario::{printable, steers_terminal};
use serde::Serialize;

use super::exit::Failure;

/// How a result is written.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// The `--format` option.
#[derive(clap::Args)]
pub struct Formatted {
    /// Text for people, or JSON for programs
    #[arg(long, value_enum, default_value = "text", display_order = 50)]
    pub format: Format,
}

/// The views, as wide as `COLUMNS` says or else as the terminal is.
pub fn terminal() -> Terminal {
    let asked = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    let measured = || terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into());
    asked.or_else(measured).map_or_else(Terminal::default, Terminal::new)
}

/// Writes text that may be styled.
pub fn print(text: &str) -> Result<(), Failure> {
    let mut out = anstream::stdout().lock();
    written("stdout", out.write_all(text.as_bytes()).and_then(|()| out.flush()))
}

/// Writes JSON, indented.
pub fn print_json(value: &impl Serialize) -> Result<(), Failure> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let result = serde_json::to_writer_pretty(SafeJson(&mut out), value).map_err(io::Error::from);
    written("stdout", result.and_then(|()| writeln!(out)).and_then(|()| out.flush()))
}

/// Escapes what JSON allows in a string as it is, but could steer a terminal. A program reads the same value.
struct SafeJson<W>(W);

impl<W: Write> Write for SafeJson<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        if bytes.iter().all(|byte| *byte <= b'~') {
            return self.0.write_all(bytes);
        }
        // The serialiser has escaped the controls below the space, and never splits a character between two writes.
        let mut rest = std::str::from_utf8(bytes).map_err(io::Error::other)?;
        while let Some((at, steering)) = rest.char_indices().find(|(_, c)| *c > '~' && steers_terminal(*c)) {
            write!(self.0, "{}\\u{:04x}", &rest[..at], u32::from(steering))?;
            rest = &rest[at + steering.len_utf8()..];
        }
        self.0.write_all(rest.as_bytes())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Judges a write. A reader that closes its pipe has all that it wants, so that is no failure.
pub fn written(place: &str, result: io::Result<()>) -> Result<(), Failure> {
    match result {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(cannot_write(place, &error)),
        _ => Ok(()),
    }
}

/// Whether stdout is a pipe that its reader has closed.
#[cfg(unix)]
pub fn has_no_reader() -> bool {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    let stdout = io::stdout();
    let mut asked = [PollFd::new(&stdout, PollFlags::OUT)];
    poll(&mut asked, Some(&Timespec::default())).is_ok()
        && asked[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
}

/// Elsewhere, only a write can tell.
#[cfg(not(unix))]
pub fn has_no_reader() -> bool {
    false
}

pub fn cannot_write(place: &str, error: &io::Error) -> Failure {
    Failure::bad_input(format!("cannot write to {place}: {error}"))
}

pub fn note(text: &str) {
    let cyan = AnsiColor::Cyan.on_default().bold();
    diagnose(&format!("{cyan}note{cyan:#}: {}", printable(text)));
}

/// Writes a line that is safe to print to stderr. If that fails, there is nowhere left to say so.
pub fn diagnose(line: &str) {
    _ = writeln!(anstream::stderr(), "{line}");
}
