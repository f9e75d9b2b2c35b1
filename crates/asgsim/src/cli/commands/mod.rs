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
    /// Simulate a scenario once, and show what happens, when and why
    Run(run::Args),
    /// Show which instances a scale-in would terminate next, and why
    Pick(pick::Args),
    /// Explain a real group's scaling activities, and compare them with the model
    Replay(replay::Args),
    /// Validate a scenario, and look for ways in which it can lose work or capacity
    Check(check::Args),
    /// Run a scenario with many random seeds, and show how its results change with a setting
    Sweep(sweep::Args),
    /// Test whether a change is safe, given two scenarios or one Terraform plan
    Compare(compare::Args),
    /// Find the smallest value of a setting, or the cheapest values of several, that meet the expectations
    Tune(tune::Args),
    /// Add random actions to a scenario, to find a short sequence that breaks its expectations
    Explore(explore::Args),
    /// Serve a simulated group through a local AWS API, to test a real lifecycle hook handler
    Serve(serve::Args),
    /// Combine the shards of a sweep into one result
    Merge(merge::Args),
    /// Turn AWS or Alibaba CLI output, a Terraform plan or a CloudFormation template into a scenario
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
