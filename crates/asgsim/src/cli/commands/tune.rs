//! `asgsim tune`

use asgsim_report::html;
use asgsim_scenario::MetricKey;
use asgsim_study::{Choices, Runner, Search, Study, Verdict};

use crate::cli::console::{self, Format, Formatted};
use crate::cli::exit::{Failure, Status};
use crate::cli::input::Source;
use crate::cli::out_file::OutFile;
use crate::cli::policy::{LimitedPolicyCommand, Program};
use crate::cli::study::{Jobs, Shown, ample_runs, check_metric, share, write_report};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: Source,
    /// A key and the range to search, as in lifecycle_hooks.drain.heartbeat_timeout=30s..2h; add :1m for whole minutes.
    /// Repeat it, with ranges or lists, to find the cheapest combination
    #[arg(long, value_name = "KEY=LOW..HIGH", required = true, display_order = 1)]
    vary: Vec<Choices>,
    /// Find the values that minimise this metric [default: with several keys, cost, or instance_hours without prices]
    #[arg(long, value_name = "METRIC", display_order = 4)]
    minimize: Option<MetricKey>,
    /// Find one key's largest passing value instead of its smallest, as for the time between heartbeats
    #[arg(long, conflicts_with = "minimize", display_order = 4)]
    largest: bool,
    /// The share of runs that must meet the expectations, with 95% confidence
    #[arg(long, value_name = "P", default_value = "0.99", value_parser = share, display_order = 2)]
    pass_rate: f64,
    /// How many seeds to test a value with [default: 1000, or more for a rate above 0.99]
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
    match args.vary.as_slice() {
        [only] if let Some(search) = only.search().filter(|_| args.minimize.is_none()) => {
            tune_one(args, &study, &search.clone().for_largest(args.largest), policy.as_ref())
        }
        _ if args.largest => Err(Failure::bad_input("--largest is for one key with one range")
            .help("among lists or several keys, `tune` looks for the least of a metric; choose it with --minimize")),
        choices => tune_several(args, &study, choices, policy.as_ref()),
    }
}

fn tune_several(args: &Args, study: &Study, choices: &[Choices], policy: Option<&Program>) -> Result<Status, Failure> {
    let (grid, minimize, shown) = (study.grid_of_choices(choices)?, args.minimize.as_ref(), &args.shown.metrics);
    args.shown.check(&grid.metrics())?;
    minimize.map_or(Ok(()), |metric| check_metric("--minimize", metric, &grid.metrics()))?;
    let inputs: Vec<_> = args.source.paths().chain(grid.input_files().cloned()).collect();
    let [report] = OutFile::create_all([&args.shown.report], &inputs)?;
    let search = |runner: &Runner<'_>| study.optimize(&grid, minimize, args.pass_rate, runner);
    let optimum = args.jobs.run(grid.runs_to_optimize(), policy, search)??;
    let is_stdout_free = write_report(report, || html::optimum(&optimum, shown))?;
    match args.output.format {
        _ if !is_stdout_free => {}
        Format::Text => console::print(&console::terminal().optimum(&optimum, shown))?,
        Format::Json => {
            console::print_json(&optimum)?;
            asgsim_report::optimum_advice(&optimum).iter().for_each(|advice| console::note(advice));
        }
    }
    Ok(match optimum.verdict {
        Verdict::Interrupted => Status::Interrupted,
        Verdict::Confirmed => Status::Fine,
        _ => Status::Unmet,
    })
}

fn tune_one(args: &Args, study: &Study, search: &Search, policy: Option<&Program>) -> Result<Status, Failure> {
    args.shown.check(&study.metrics(search)?)?;
    let inputs: Vec<_> = args.source.paths().chain(study.input_files(search)?).collect();
    let [report] = OutFile::create_all([&args.shown.report], &inputs)?;
    let tuning =
        args.jobs.run(study.runs_to_tune(search), policy, |runner| study.tune(search, args.pass_rate, runner))??;
    let is_stdout_free = write_report(report, || html::tuning(&tuning, &args.shown.metrics))?;
    match args.output.format {
        _ if !is_stdout_free => {}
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
