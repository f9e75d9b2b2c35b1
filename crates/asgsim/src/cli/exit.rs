//! How a command ends: its exit status and, if it could not answer, why.

use std::fmt::Display;
use std::process::ExitCode;

use anstyle::AnsiColor;
use asgsim_scenario::Invalid;
use asgsim_scenario::printable;
use asgsim_verify::Violation;

use super::console;

/// The exit statuses, which scripts rely on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Fine = 0,
    /// The answer is no: an expectation failed, or a finding was denied.
    Unmet = 1,
    /// The input is wrong, or an output cannot be written.
    BadInput = 2,
    /// asgsim broke one of its own invariants.
    Bug = 3,
    /// Ctrl-C cut the work short.
    Interrupted = 130,
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}

/// Why a command gave no answer.
#[derive(Clone, Debug)]
pub struct Failure {
    status: Status,
    /// Styled, and safe to print.
    text: String,
}

impl Failure {
    pub fn bad_input(message: impl Display) -> Self {
        Self::new(Status::BadInput, &printable(&message.to_string()))
    }

    /// Fails if the run that this process was asked for broke any invariant.
    pub fn if_any_violation(violations: &[Violation], seed: u64) -> Result<(), Self> {
        let arguments = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
        if violations.is_empty() { Ok(()) } else { Err(Self::bug(violations, seed, arguments)) }
    }

    /// A run broke invariants. `arguments` are those that repeat it.
    pub fn bug(violations: &[Violation], seed: u64, arguments: impl Iterator<Item = String>) -> Self {
        Self::bug_in(violations, seed, &format!("asgsim {}", asgsim_scenario::shell_line(arguments)))
    }

    /// The same, for the run that `command` repeats.
    fn bug_in(violations: &[Violation], seed: u64, command: &str) -> Self {
        const SHOWN: usize = 5;
        let version = env!("CARGO_PKG_VERSION");
        let mut message =
            format!("asgsim {version} broke one of its own invariants with seed {seed}, so this run has no result");
        for violation in violations.iter().take(SHOWN) {
            message += &format!("\n  {}", printable(&violation.to_string()));
        }
        Self::new(Status::Bug, &message)
            .help("this is a bug in asgsim, not in the scenario; please report it, with the scenario")
            .help(format!("to replay it with the engine's decisions: {command} -vv"))
    }

    fn new(status: Status, safe_message: &str) -> Self {
        let red = AnsiColor::BrightRed.on_default().bold();
        Self { status, text: format!("{red}error{red:#}: {safe_message}") }
    }

    /// Adds a line on what would put it right.
    pub fn help(mut self, help: impl Display) -> Self {
        self.text.truncate(self.text.trim_end().len());
        self.text += &format!("\n  help: {}", printable(&help.to_string()));
        self
    }

    pub fn report(self) -> Status {
        console::diagnose(self.text.trim_end());
        self.status
    }
}

fn printable_lines(text: &str) -> String {
    text.split('\n').map(printable).collect::<Vec<_>>().join("\n")
}

// Another library's colours cannot be told from escapes in the user's text, so a report that quotes any goes without.

impl From<Invalid> for Failure {
    fn from(invalid: Invalid) -> Self {
        let plain = invalid.to_string();
        let safe = printable_lines(&plain);
        Self { status: Status::BadInput, text: if safe == plain { invalid.styled() } else { safe } }
    }
}

impl From<clap::Error> for Failure {
    fn from(usage: clap::Error) -> Self {
        let harmless = |word: &str| printable(word) == word;
        let text = if std::env::args_os().all(|word| harmless(&word.to_string_lossy())) {
            usage.render().ansi().to_string()
        } else {
            printable_lines(&usage.render().to_string())
        };
        Self { status: Status::BadInput, text }
    }
}

impl From<asgsim_import::Error> for Failure {
    fn from(error: asgsim_import::Error) -> Self {
        Self::new(Status::BadInput, &printable_lines(&error.to_string()))
    }
}

impl From<asgsim_engine::RunError> for Failure {
    fn from(error: asgsim_engine::RunError) -> Self {
        Self::bad_input(error)
    }
}

impl From<asgsim_study::Error> for Failure {
    fn from(error: asgsim_study::Error) -> Self {
        use asgsim_study::Error;
        match error {
            Error::Invalid { settings, invalid } if settings.is_empty() => invalid.into(),
            Error::Invalid { settings, invalid } => {
                Self::from(invalid).help(format!("this is at {}", settings.join(", ")))
            }
            Error::Invariant { violations, replay } => Self::bug_in(&violations, replay.seed, &replay.command),
            Error::Refused { message, help } => Self::bad_input(message).help(help),
            Error::Run { ref replay, .. } => Self::bad_input(&error).help(format!("to replay it: {}", replay.command)),
            other => Self::bad_input(other),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_broken_invariant_exits_3_and_says_how_to_replay_it() {
        let t = asgsim_kernel::Time::from_secs(60);
        let violation = Violation { invariant: "legal-transitions", t, message: "i-1 came back".into() };
        let failure = Failure::bug(&[violation], 7, ["run", "my group.toml"].map(String::from).into_iter());
        assert_eq!(failure.status as u8, 3);
        for part in ["seed 7", "legal-transitions at 1m: i-1 came back", "asgsim run 'my group.toml' -vv"] {
            assert!(failure.text.contains(part), "{}", failure.text);
        }
    }

    #[test]
    fn an_invariant_that_breaks_in_a_study_exits_3_too() {
        let text = "duration = '1h'\ngroup = { min_size = 0, max_size = 2 }";
        let always_broken = asgsim_verify::invariant_fn("never", |_| Err("it happened".into()));
        let study = asgsim_study::Study::new(asgsim_scenario::Document::parse("a.toml", text).unwrap(), 3);
        let grid = study.with_invariant(always_broken).grid(&["group.max_size=2,3".parse().unwrap()]).unwrap();
        let failure = Failure::from(grid.sweep(&asgsim_study::Runner::default(), |_| {}).unwrap_err());
        assert_eq!(failure.status as u8, 3);
        assert!(failure.text.contains("asgsim run FILE --set group.max_size=2 --seed 1 -vv"), "{}", failure.text);
    }
}
