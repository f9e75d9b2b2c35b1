//! The commands, a file each.

mod check;
mod compare;
mod completions;
mod example;
mod explore;
mod import;
mod merge;
mod pick;
mod replay;
mod run;
mod schema;
mod serve;
mod sweep;
mod tune;

use super::exit::{Failure, Status};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Simulate a scenario: what happens, when, and why
    Run(run::Args),
    /// Say which instances a scale-in would take next, and why
    Pick(pick::Args),
    /// Tell a real group's history: what happened, why that instance, and whether the model fits
    Replay(replay::Args),
    /// Validate a scenario, and probe it for hazards
    Check(check::Args),
    /// Show how results move with a setting, over many seeds
    Sweep(sweep::Args),
    /// Say whether a change is safe: two scenarios, or the two sides of a Terraform plan
    Compare(compare::Args),
    /// Find the smallest value of a setting, or the cheapest values of several, that meet the expectations
    Tune(tune::Args),
    /// Search for a sequence of actions that breaks the expectations, and shrink it
    Explore(explore::Args),
    /// Put the group behind AWS's API, to test a real lifecycle hook handler
    Serve(serve::Args),
    /// Join the shards of a sweep
    Merge(merge::Args),
    /// Turn CLI output, a history, a Terraform plan or a CloudFormation template into a scenario
    Import(import::Args),
    /// List the bundled scenarios, or print one
    Example(example::Args),
    /// Print the JSON Schema of a scenario, for editors
    Schema,
    /// Print a shell's completion script
    Completions(completions::Args),
}

impl Command {
    pub fn execute(self) -> Result<Status, Failure> {
        match self {
            Self::Run(args) => run::execute(&args),
            Self::Pick(args) => pick::execute(&args),
            Self::Replay(args) => replay::execute(&args),
            Self::Check(args) => check::execute(&args),
            Self::Sweep(args) => sweep::execute(&args),
            Self::Compare(args) => compare::execute(&args),
            Self::Tune(args) => tune::execute(&args),
            Self::Explore(args) => explore::execute(&args),
            Self::Serve(args) => serve::execute(&args),
            Self::Merge(args) => merge::execute(&args),
            Self::Import(args) => import::execute(&args),
            Self::Example(args) => example::execute(&args),
            Self::Schema => schema::execute(),
            Self::Completions(args) => completions::execute(&args),
        }
    }
}
