//! `--policy-command`: the user's own program as the group's custom termination policy.

mod child;
mod wire;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use asgsim_engine::{Event, EventKind, LazyQuestion, Observer, Reply};
use asgsim_kernel::{Span, Time};
use asgsim_scenario::{Provider, Scenario};
use asgsim_study::Study;
use tokio::runtime::{self, Runtime};
use tokio::time::Instant;

use super::exit::Failure;
use super::interrupt;
use child::{Call, Ending};

/// How much of the last line of a program's stderr a report quotes.
const QUOTED_CHARS: usize = 200;

#[derive(clap::Args)]
pub struct PolicyCommand {
    /// Run this command as the custom termination policy. It reads the provider's request on stdin, and answers on
    /// stdout
    #[arg(long, value_name = "PROGRAM", display_order = 20)]
    policy_command: Option<String>,
}

/// The same, for the commands that would otherwise ask a useless program for hours.
#[derive(clap::Args)]
pub struct LimitedPolicyCommand {
    #[command(flatten)]
    command: PolicyCommand,
    /// Stop a run once it has spent this much real time on calls to the policy command that removed no instance
    #[arg(long, value_name = "TIME", default_value = "2m", requires = "policy_command", display_order = 21)]
    policy_patience: Span,
}

/// A program that is started afresh for each question. Each of many runs takes a clone.
#[derive(Clone)]
pub struct Program {
    shared: Arc<Shared>,
    provider: Provider,
    /// The real time that a run's calls which remove nobody may take in all.
    patience: Span,
    /// The real time that they have taken. It includes the last call's, until that is seen to have removed someone.
    wasted: Duration,
    last_call: Duration,
    calls: u64,
    last_failure: Option<String>,
}

/// What all the runs of a command have in common.
struct Shared {
    /// As the user wrote it.
    line: String,
    path: PathBuf,
    arguments: Vec<String>,
    runtime: Runtime,
    /// The first reason that the command can have no result. It stops every run.
    failure: OnceLock<Failure>,
    /// What was wrong with the first answer that could not be used.
    first_bad_answer: OnceLock<String>,
}

impl LimitedPolicyCommand {
    /// As [`PolicyCommand::find`].
    pub fn find(&self, scenario: &Scenario) -> Result<Option<Program>, Failure> {
        Ok(self.command.find(scenario)?.map(|program| Program { patience: self.policy_patience, ..program }))
    }

    /// Gives a study the program, if one is named. The study checks that it is asked at one of its points.
    pub fn add_to(&self, study: Study) -> Result<(Study, Option<Program>), Failure> {
        let Some(line) = &self.command.policy_command else { return Ok((study, None)) };
        // The provider can be varied, so each run's first event sets it.
        let program = Program { patience: self.policy_patience, ..Program::find(line, Provider::default())? };
        Ok((program.answering(study), Some(program)))
    }
}

impl Program {
    /// The study with this program as its policy.
    pub fn answering(&self, mut study: Study) -> Study {
        study.command.push(self.option());
        study.with_policy(self.clone())
    }
}

impl PolicyCommand {
    /// The program, if one is named. It is looked for now, so that a wrong name is caught even if it is never asked.
    pub fn find(&self, scenario: &Scenario) -> Result<Option<Program>, Failure> {
        let Some(line) = &self.policy_command else { return Ok(None) };
        if !scenario.has_custom_policy() {
            return Err(Failure::bad_input("the group has no custom policy, so --policy-command would never be run")
                .help(
                    "put \"Custom\" first in `termination_policies`, or \"CustomPolicy\" first in `removal_policies`",
                ));
        }
        Program::find(line, scenario.provider).map(Some)
    }
}

impl Program {
    fn find(line: &str, provider: Provider) -> Result<Self, Failure> {
        let words = if Path::new(line).is_file() { Some(vec![line.into()]) } else { shlex::split(line) };
        let Some([name, arguments @ ..]) = words.as_deref() else {
            return Err(Failure::bad_input("--policy-command is empty, or has a quote that is not closed"));
        };
        let path = which::which(name).map_err(|_| {
            Failure::bad_input(format!("cannot start the policy command {name}: there is no such executable file"))
                .help("write ./NAME for a file in this folder, or name its interpreter: \"python3 policy.py\"")
        })?;
        let runtime = runtime::Builder::new_current_thread().enable_all().build().map_err(Failure::bad_input)?;
        let shared = Shared {
            line: line.into(),
            path,
            arguments: arguments.into(),
            runtime,
            failure: OnceLock::new(),
            first_bad_answer: OnceLock::new(),
        };
        Ok(Self {
            shared: Arc::new(shared),
            provider,
            patience: Span::LONGEST,
            wasted: Duration::ZERO,
            last_call: Duration::ZERO,
            calls: 0,
            last_failure: None,
        })
    }

    /// The option that names it, for a command that replays a run.
    pub fn option(&self) -> String {
        format!("--policy-command={}", self.shared.line)
    }

    /// Whether it, or any clone of it, has left the command with no result.
    pub fn has_failed(&self) -> bool {
        self.shared.failure.get().is_some()
    }

    /// Fails with the reason, if it [has failed](Self::has_failed).
    pub fn check(&self) -> Result<(), Failure> {
        self.shared.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// What was wrong with an answer of it, or of any clone of it, if one could not be used.
    pub fn bad_answer(&self) -> Option<&str> {
        self.shared.first_bad_answer.get().map(String::as_str)
    }

    fn interpret(&self, call: &Call) -> Reply {
        let log = String::from_utf8_lossy(&call.stderr);
        tracing::info!(stdout = ?String::from_utf8_lossy(&call.stdout), stderr = ?log, "the policy command ends");
        match call.ending {
            Ending::TimedOut if interrupt::asked() => Reply::Offers(Vec::new()),
            Ending::TimedOut => Reply::TimedOut,
            Ending::TooMuchOutput => Reply::Failed(format!("it wrote more than {} MiB", child::MOST_OUTPUT_MIB)),
            Ending::Exited(status) if status.success() => {
                wire::offers(self.provider, &call.stdout).map_or_else(Reply::Failed, Reply::Offers)
            }
            Ending::Exited(status) => {
                let last_line = log.trim().lines().next_back();
                let said = last_line.map_or_else(String::new, |line| format!(", saying: {line:.QUOTED_CHARS$}"));
                Reply::Failed(format!("it ended with {status}{said}"))
            }
        }
    }

    fn out_of_patience(&self, now: Time) -> Failure {
        let last = self.last_failure.as_deref().unwrap_or("it offered no instance that could be terminated");
        Failure::bad_input(format!(
            "stopped at {now}, after {} calls of the policy command: those that removed no instance have taken more \
             than {} of real time. At the last, {last}",
            self.calls, self.patience
        ))
        .help("the group would go on asking; shorten `duration`, raise --policy-patience, or fix the program")
    }
}

impl Observer for Program {
    fn observe(&mut self, event: &Event) {
        match &event.kind {
            EventKind::Group(settings) => self.provider = settings.provider,
            EventKind::Picked { .. } => self.wasted -= std::mem::take(&mut self.last_call),
            _ => {}
        }
    }

    fn ask_policy(&mut self, question: &LazyQuestion<'_>) -> Option<Reply> {
        let Shared { path, arguments, runtime, failure, .. } = &*self.shared;
        let (request, began) = (format!("{}\n", wire::request(self.provider, question)), Instant::now());
        // Under `serve`, this is called from within another runtime.
        let called = tokio::task::block_in_place(|| runtime.block_on(child::call(path, arguments, request.as_bytes())));
        let reply = match called {
            Ok(call) => self.interpret(&call),
            Err(error) => {
                let message = format!("cannot start the policy command {}: {error}", path.display());
                _ = failure
                    .set(Failure::bad_input(message).help("a script needs a #! line that names its interpreter"));
                Reply::Offers(Vec::new())
            }
        };
        self.calls += 1;
        self.last_call = began.elapsed();
        self.wasted += self.last_call;
        self.last_failure = reply.failure().map(Into::into);
        if let Some(reason) = reply.failure() {
            self.shared.first_bad_answer.get_or_init(|| reason.into());
        }
        Some(reply)
    }

    fn keep_going(&mut self, now: Time) -> bool {
        if Span::from(self.wasted) > self.patience {
            self.shared.failure.get_or_init(|| self.out_of_patience(now));
        }
        !self.has_failed()
    }
}
