//! `asgsim sweep`

use std::io;

use asgsim_study::{Axis, Error, Grid, Shard};

use crate::cli::console;
use crate::cli::exit::{Failure, Status};
use crate::cli::input::Source;
use crate::cli::policy::LimitedPolicyCommand;
use crate::cli::study::{self, Jobs, Output};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: Source,
    /// A key and its values, as in timing.startup=30s,2m or timing.startup=1m..5m:1m; repeat for a grid
    #[arg(long, value_name = "KEY=A,B,C", display_order = 1)]
    vary: Vec<Axis>,
    /// How many seeds to run at each point
    #[arg(long, value_name = "N", default_value_t = 100, display_order = 2)]
    runs: u64,
    #[command(flatten)]
    policy: LimitedPolicyCommand,
    #[command(flatten)]
    jobs: Jobs,
    /// Make only this part of the runs, counted from 1, and write it to stdout for `merge`
    #[arg(long, value_name = "I/N", conflicts_with_all = ["rows", "metrics", "report", "policy_command"], display_order = 6)]
    shard: Option<Shard>,
    #[command(flatten)]
    output: Output,
}

pub fn execute(args: &Args) -> Result<Status, Failure> {
    let (study, policy) = args.policy.add_to(args.source.study(args.runs)?)?;
    let grid = study.grid(&args.vary)?;
    if let Some(shard) = args.shard {
        return write_shard(&grid, shard, &args.jobs);
    }
    let inputs: Vec<_> = args.source.files.paths.iter().chain(grid.input_files()).cloned().collect();
    let mut writer = args.output.open(grid.keys(), grid.metrics(), &inputs)?;
    let sweep = args
        .jobs
        .run(grid.total_runs(), policy.as_ref(), |runner| grid.sweep_until(runner, |run| writer.row(run)))??;
    let is_interrupted = sweep.partial && writer.wants_more();
    writer.finish(&sweep)?;
    Ok(if is_interrupted { Status::Interrupted } else { Status::Fine })
}

fn write_shard(grid: &Grid, shard: Shard, jobs: &Jobs) -> Result<Status, Failure> {
    let places = shard.places(grid.total_runs());
    let asked = places.end - places.start;
    match jobs.run(asked, None, |runner| grid.shard(shard, runner, io::stdout().lock()))? {
        Ok(finished) if finished < asked => {
            study::note_partial("shard", finished, asked);
            Ok(Status::Interrupted)
        }
        Ok(_) => Ok(Status::Fine),
        Err(Error::Io(error)) => console::written("stdout", Err(error)).map(|()| Status::Fine),
        Err(error) => Err(error.into()),
    }
}
