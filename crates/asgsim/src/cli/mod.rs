//! The command line. Each command is a file in `commands`; what they share is beside this one.

mod cleanup;
mod commands;
mod console;
mod exit;
mod input;
mod interrupt;
mod logs;
mod observers;
mod out_file;
mod policy;
mod process_group;
mod progress;
mod study;

use std::process::ExitCode;

use clap::{ArgAction, Parser};

use commands::Command;
use exit::{Failure, Status};

const AFTER_HELP: &str = "Try:
  asgsim example graceful-drain | asgsim run -
  aws autoscaling describe-auto-scaling-groups --output json | asgsim pick - --group NAME

Exit status: 0 success, 1 an expectation or a check failed, 2 bad input, 3 a bug in asgsim, 130 interrupted";

/// Simulate a cloud auto scaling group: which instance is terminated next, why, and how it drains
#[derive(Parser)]
#[command(name = "asgsim", bin_name = "asgsim", version, max_term_width = 110, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Log the engine's decisions to stderr; repeat for more. RUST_LOG works too
    #[arg(short, long, global = true, action = ArgAction::Count, display_order = 100)]
    verbose: u8,
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    let outcome = match Cli::try_parse() {
        Ok(cli) => {
            logs::start(cli.verbose);
            cli.command.execute()
        }
        Err(usage) if usage.use_stderr() => Err(usage.into()),
        Err(help) => console::print(&help.render().ansi().to_string()).map(|()| Status::Fine),
    };
    outcome.unwrap_or_else(Failure::report).into()
}
