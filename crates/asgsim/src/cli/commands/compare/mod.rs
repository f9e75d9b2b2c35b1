//! `asgsim compare`

mod changes;
mod pair;
mod side;

use std::path::PathBuf;

use asgsim_report::{html, markdown};
use asgsim_study::{Pair, Safety};

use crate::cli::console;
use crate::cli::exit::{Failure, Status};
use crate::cli::input::Source;
use crate::cli::out_file::OutFile;
use crate::cli::policy::LimitedPolicyCommand;
use crate::cli::study::{Jobs, Shown, share, write_report};

const FILES: &str = "Two scenarios or files to import, from before and after the change; or one Terraform plan, from \
                     `terraform show -json`; - reads stdin";

#[derive(clap::Args)]
#[command(override_usage = "asgsim compare [OPTIONS] <BEFORE> <AFTER>\n       asgsim compare [OPTIONS] <PLAN>")]
#[command(mut_arg("paths", |paths| paths.help(FILES)), mut_arg("prior_state", |it| it.hide(true)))]
pub struct Args {
    #[command(flatten)]
    source: Source,
    /// Another file to import both before and after the change, such as Kubernetes manifests; repeatable
    #[arg(long, value_name = "FILE", display_order = 39)]
    shared: Vec<PathBuf>,
    /// Exit with status 1 unless this share of runs after the change meets the expectations, with 95% confidence
    #[arg(long, value_name = "P", default_value = "0.95", value_parser = share, display_order = 1)]
    pass_rate: f64,
    /// How many seeds to run before and after the change [default: 250, and up to 64 times as many if the result is
    /// unclear]
    #[arg(long, value_name = "N", display_order = 2)]
    runs: Option<u64>,
    #[command(flatten)]
    policy: LimitedPolicyCommand,
    #[command(flatten)]
    jobs: Jobs,
    /// Text for people, Markdown for a pull request's comment, or JSON for programs
    #[arg(long, value_enum, default_value = "text", display_order = 50)]
    format: Format,
    #[command(flatten)]
    shown: Shown,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Markdown,
    Json,
}

pub fn execute(args: &Args) -> Result<Status, Failure> {
    let (pair, policy) = pair::of(&args.source, &args.shared, &args.policy)?;
    pair.import_notes.iter().for_each(|note| console::note(note));
    let inputs: Vec<_> = {
        let grid = pair.grid()?;
        args.shown.check(&grid.metrics())?;
        args.source.paths().chain(args.shared.iter().chain(grid.input_files()).cloned()).collect()
    };
    let [report] = OutFile::create_all([&args.shown.report], &inputs)?;

    let total_runs = args.runs.unwrap_or_else(|| Pair::first_runs(args.pass_rate)).saturating_mul(2);
    let comparison =
        args.jobs.run(total_runs, policy.as_ref(), |runner| pair.compare(args.pass_rate, args.runs, runner))??;

    let shown = &args.shown.metrics;
    let format = write_report(report, || html::comparison(&comparison, shown))?.then_some(args.format);
    match format {
        Some(Format::Text) => console::print(&console::terminal().comparison(&comparison, shown))?,
        Some(Format::Markdown) => console::print(&markdown::comparison(&comparison, shown))?,
        Some(Format::Json) => console::print_json(&comparison)?,
        None => {}
    }
    if format != Some(Format::Text) {
        asgsim_report::comparison_summary(&comparison).iter().for_each(|text| console::note(text));
    }
    Ok(match comparison.verdict {
        Safety::Safe => Status::Fine,
        Safety::Interrupted => Status::Interrupted,
        _ => Status::Unmet,
    })
}
