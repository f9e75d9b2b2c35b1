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
    /// A key and the values to try, as in timing.startup=30s,2m or timing.startup=1m..5m:1m; repeat it to try every
    /// combination
    #[arg(long, value_name = "KEY=A,B,C", display_order = 1)]
    vary: Vec<Axis>,
    /// How many seeds to run for each combination of values [default: 100; with --pass-rate, 1000, or more for a rate
    /// above 0.99]
    #[arg(long, value_name = "N", display_order = 2)]
    runs: Option<u64>,
    #[command(flatten)]
    policy: LimitedPolicyCommand,
    #[command(flatten)]
    jobs: Jobs,
    /// Run only shard I of N, counted from 1, and write it to stdout for `merge`
    #[arg(long, value_name = "I/N", conflicts_with_all = ["rows", "metrics", "report", "policy_command"], display_order = 6)]
    shard: Option<Shard>,
    #[command(flatten)]
    output: Output,
}

pub fn execute(args: &Args) -> Result<Status, Failure> {
    let pass_rate = args.output.pass_rate;
    let runs = args.runs.unwrap_or_else(|| pass_rate.map_or(100, study::ample_runs));
    if let Some((rate, _)) = pass_rate.zip(args.shard) {
        return Err(Failure::bad_input("a shard has only a part of the runs, so it cannot judge a pass rate")
            .help(format!("make each shard with --runs {runs}, and give --pass-rate {rate} to `asgsim merge`")));
    }
    let (study, policy) = args.policy.add_to(args.source.study(runs)?)?;
    let mut grid = study.grid(&args.vary)?;
    pass_rate.map_or(Ok(()), |rate| grid.require_pass_rate(rate))?;
    if let Some(shard) = args.shard {
        return write_shard(&grid, shard, &args.jobs);
    }
    let inputs: Vec<_> = args.source.paths().chain(grid.input_files().cloned()).collect();
    let mut writer = args.output.open(grid.keys(), grid.metrics(), &inputs)?;
    let sweep = args
        .jobs
        .run(grid.total_runs(), policy.as_ref(), |runner| grid.sweep_until(runner, |run| writer.row(run)))??;
    let is_interrupted = sweep.partial && writer.wants_more();
    let status = writer.finish(&sweep)?;
    Ok(if is_interrupted { Status::Interrupted } else { status })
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
