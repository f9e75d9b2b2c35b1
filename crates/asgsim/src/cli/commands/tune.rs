//! `asgsim tune`

use asgsim_study::{Search, Verdict};

use crate::cli::console::{self, Format, Formatted};
use crate::cli::exit::{Failure, Status};
use crate::cli::input::Source;
use crate::cli::out_file::OutFile;
use crate::cli::policy::LimitedPolicyCommand;
use crate::cli::study::{Jobs, Shown, ample_runs, share};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: Source,
    /// The key and where to look, as in lifecycle_hooks.drain.heartbeat_timeout=30s..2h; add :1m for whole minutes
    #[arg(long, value_name = "KEY=LOW..HIGH", display_order = 1)]
    vary: Search,
    /// Look for the largest value that suffices, as for the time between heartbeats
    #[arg(long, display_order = 4)]
    largest: bool,
    /// The share of runs that must meet the expectations, with 95% confidence
    #[arg(long, value_name = "P", default_value = "0.99", value_parser = share, display_order = 2)]
    pass_rate: f64,
    /// How many seeds to run at each value [default: 1000, or more for a rate above 0.99]
    #[arg(long, value_name = "N", display_order = 3)]
    runs: Option<u64>,
    #[command(flatten)]
    policy: LimitedPolicyCommand,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    output: Formatted,
    #[command(flatten)]
    shown: Shown,
}

pub fn execute(args: &Args) -> Result<Status, Failure> {
    let ample = || ample_runs(args.pass_rate);
    let (study, policy) = args.policy.add_to(args.source.study(args.runs.unwrap_or_else(ample))?)?;
    let search = args.vary.clone().for_largest(args.largest);
    args.shown.check(&study.metrics(&search)?)?;
    let traces = study.input_files(&search)?;
    let inputs: Vec<_> = args.source.files.paths.iter().cloned().chain(traces).collect();
    let [report] = OutFile::create_all([&args.shown.report], &inputs)?;
    let total_runs = study.runs_to_tune(&search);
    let tuning = args.jobs.run(total_runs, policy.as_ref(), |runner| study.tune(&search, args.pass_rate, runner))??;
    let stdout_is_taken = report.as_ref().is_some_and(OutFile::is_stdout);
    report.map_or(Ok(()), |file| file.finish_with(&asgsim_report::html::tuning(&tuning, &args.shown.metrics)))?;
    match args.output.format {
        _ if stdout_is_taken => {}
        Format::Text => console::print(&console::terminal().tuning(&tuning, &args.shown.metrics))?,
        Format::Json => {
            console::print_json(&tuning)?;
            asgsim_report::advice(&tuning).iter().for_each(|advice| console::note(advice));
        }
    }
    Ok(match tuning.verdict {
        Verdict::Interrupted => Status::Interrupted,
        _ if tuning.has_value_to_take() => Status::Fine,
        _ => Status::Unmet,
    })
}
