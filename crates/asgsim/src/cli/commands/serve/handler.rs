//! `serve -- COMMAND`: the user's handler as a child process.

use std::ffi::OsString;
use std::process::Stdio;
use std::time::Duration;

use asgsim_engine::Incomplete;
use asgsim_kernel::Span;
use asgsim_live::server::{Host, HostOptions};
use asgsim_scenario::InstanceId;
use tokio::process::{Child, Command};

use crate::cli::exit::Failure;
use crate::cli::process_group::ProcessGroup;

/// How long a handler has from SIGTERM until it is killed.
const GRACE: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
#[group(id = "handler")]
#[command(next_help_heading = "With a handler's command")]
pub struct Args {
    /// Start this handler, with environment variables that point it at the server. Run until `duration`, and exit with
    /// status 1 if the run fails
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    /// The instance whose metadata the handler gets [default: the first to leave]
    #[arg(long, value_name = "ID", requires = "command")]
    instance: Option<InstanceId>,
    /// Always run at --speed, and do not skip the periods in which no lifecycle hook is waiting
    #[arg(long, requires = "command")]
    no_skip: bool,
    /// How long to wait, in real time, for the handler's first poll before the clock starts
    #[arg(long, value_name = "TIME", default_value = "10s", requires = "command")]
    startup_timeout: Span,
}

impl Args {
    pub fn options(&self) -> Option<HostOptions> {
        let (instance, startup_timeout) = (self.instance.clone(), self.startup_timeout.into());
        (!self.command.is_empty()).then_some(HostOptions { instance, skips: !self.no_skip, startup_timeout })
    }

    pub fn start(&self, host: Host) -> Result<Handler, Failure> {
        let (program, arguments) = self.command.split_first().expect("there is a host only with a command");
        let mut command = Command::new(program);
        // Stdout is for the verdict.
        command.args(arguments).stdin(Stdio::null()).stdout(std::io::stderr());
        host.prepare(command.as_std_mut());
        let (child, group) = ProcessGroup::start(&mut command).map_err(|error| {
            Failure::bad_input(format!("cannot start the handler {}: {error}", program.display()))
                .help("write ./NAME for a file in this folder, or name its interpreter: -- python3 handler.py")
        })?;
        Ok(Handler { child, group, host })
    }
}

pub struct Handler {
    child: Child,
    group: ProcessGroup,
    host: Host,
}

impl Handler {
    /// Waits until it exits or is no longer needed, and then ends the run. Says how it died, if it did.
    pub async fn supervise(mut self) -> Option<Incomplete> {
        tokio::select! {
            biased;
            () = self.host.until_over() => {}
            Ok(status) = self.child.wait() => return self.host.judge_exit(status).await,
        }
        // The server still answers, so that the handler can delete its queue.
        self.group.terminate();
        _ = tokio::time::timeout(GRACE, self.child.wait()).await;
        None
    }
}
