//! What `sweep`, `compare`, `tune` and `merge` share: threads, progress, and a sweep's outputs.

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::PathBuf;

use asgsim_report::{html, spreadsheet};
use asgsim_scenario::{MetricKey, with_commas};
use asgsim_study::{Finished, Runner, Sweep, Watcher, limits, runs_to_show};
use clap::builder::RangedU64ValueParser;

use super::exit::{Failure, Status};
use super::out_file::OutFile;
use super::policy::Program;
use super::progress::Progress;
use super::{console, interrupt};

/// The `--jobs` option.
#[derive(clap::Args)]
pub struct Jobs {
    /// How many threads to use; the results do not depend on it [default: one for each core]
    #[arg(long, value_name = "N", display_order = 5)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=limits::JOBS as u64))]
    jobs: Option<usize>,
}

impl Jobs {
    /// How many threads were asked for.
    pub fn threads(&self) -> Option<NonZeroUsize> {
        self.jobs.and_then(NonZeroUsize::new)
    }

    /// Does `work` under a progress bar, until Ctrl-C or until the study's `policy` fails.
    pub fn run<T>(
        &self,
        total_runs: u64,
        policy: Option<&Program>,
        work: impl FnOnce(&Runner<'_>) -> T,
    ) -> Result<T, Failure> {
        let watch = Watch::start(total_runs, policy);
        let result = work(&Runner::new(self.threads(), &watch));
        watch.finish().map(|()| result)
    }
}

/// Shows the progress of many runs, and says when they must stop.
pub struct Watch<'a> {
    progress: Progress,
    policy: Option<&'a Program>,
}

impl<'a> Watch<'a> {
    pub fn start(total_runs: u64, policy: Option<&'a Program>) -> Self {
        interrupt::listen();
        Self { progress: Progress::of_runs(total_runs), policy }
    }

    /// Erases the progress bar, and fails if the policy's program did. Bad answers are told of here, because a search and
    /// a table of figures show no findings.
    pub fn finish(self) -> Result<(), Failure> {
        drop(self.progress);
        let Some(policy) = self.policy else { return Ok(()) };
        policy.check()?;
        if let Some(reason) = policy.bad_answer() {
            console::note(&format!(
                "in some runs the policy command gave no usable answer, and so offered no instance: {reason}"
            ));
        }
        Ok(())
    }
}

impl Watcher for Watch<'_> {
    fn ran(&self) {
        self.progress.advance();
    }

    fn interrupted(&self) -> bool {
        interrupt::asked() || self.policy.is_some_and(Program::has_failed)
    }
}

/// Reads a number, or a percentage such as `99%`.
pub fn number_or_percentage(text: &str) -> Result<f64, std::num::ParseFloatError> {
    let text = text.trim();
    // An exponent, unlike a division, gives 99.9% exactly the value of 0.999.
    text.strip_suffix('%').map_or(text.into(), |percent| format!("{}e-2", percent.trim())).parse()
}

/// Reads a `--pass-rate`.
pub fn share(text: &str) -> Result<f64, &'static str> {
    match number_or_percentage(text) {
        Ok(share) if share > 0.0 && share < 1.0 => Ok(share),
        Ok(1.0) => Err("no number of runs can show that every run passes; try 0.999"),
        _ => Err("write a share between 0 and 1, as in 0.99 or 99%"),
    }
}

/// Enough runs to show a pass rate though a few of them fail, in round thousands.
pub fn ample_runs(pass_rate: f64) -> u64 {
    runs_to_show(pass_rate).saturating_mul(5).div_ceil(2).min(limits::RUNS).next_multiple_of(1000)
}

/// How many metrics a message names. A cluster can have one for each of thousands of apps.
const METRICS_NAMED: usize = 20;

/// The `--metric` and `--report` options.
#[derive(clap::Args)]
pub struct Shown {
    /// The metrics to show in text, and first in a report [default: those in [expect], lost work, the longest drain and
    /// the cost]
    #[arg(long = "metric", value_name = "NAME,...", value_delimiter = ',', display_order = 51)]
    pub metrics: Vec<MetricKey>,
    /// Write the result as a web page with charts, in one file that needs no network
    #[arg(long, value_name = "OUT.html", display_order = 53)]
    pub report: Option<PathBuf>,
}

impl Shown {
    pub fn check(&self, has: &[MetricKey]) -> Result<(), Failure> {
        self.metrics.iter().try_for_each(|key| check_metric("--metric", key, has))
    }
}

/// Refuses an `option`'s metric of one workload or app that is not among those that the study `has`.
pub fn check_metric(option: &str, metric: &MetricKey, has: &[MetricKey]) -> Result<(), Failure> {
    if has.contains(metric) {
        return Ok(());
    }
    let alike: Vec<_> = has.iter().filter(|key| key.metric == metric.metric).map(MetricKey::to_string).collect();
    let (named, rest) = alike.split_at(alike.len().min(METRICS_NAMED));
    let rest = if rest.is_empty() { String::new() } else { format!(" and {} more", with_commas(rest.len())) };
    Err(Failure::bad_input(format!("{option} {metric} is not measured here"))
        .help(format!("the study has {}{rest}", named.join(", "))))
}

/// Writes a report, if one was asked for. Returns whether stdout is still free for the result.
pub fn write_report(file: Option<OutFile>, page: impl FnOnce() -> String) -> Result<bool, Failure> {
    let is_stdout_free = !file.as_ref().is_some_and(OutFile::is_stdout);
    file.map_or(Ok(()), |file| file.finish_with(&page()))?;
    Ok(is_stdout_free)
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Csv,
}

/// How a sweep's result is judged and written.
#[derive(clap::Args)]
pub struct Output {
    /// Exit with status 1 unless this share of runs meets the expectations for every combination of values, with 95%
    /// confidence
    #[arg(long, value_name = "P", value_parser = share, display_order = 3)]
    pub pass_rate: Option<f64>,
    /// Text for people, JSON for programs, or CSV with a row for each combination of values
    #[arg(long, value_enum, default_value = "text", display_order = 50)]
    format: Format,
    #[command(flatten)]
    shown: Shown,
    /// Write a row of CSV for each run to this file; - writes to stdout instead of the summary
    #[arg(long, value_name = "OUT", display_order = 52)]
    rows: Option<PathBuf>,
}

/// A sweep's outputs, open and waiting for its runs.
pub struct Writer<'a> {
    output: &'a Output,
    metrics: Vec<MetricKey>,
    rows: Option<OutFile>,
    report: Option<OutFile>,
}

impl Output {
    /// Opens the files to write, none of which may be among the `inputs`.
    pub fn open(&self, keys: &[String], metrics: Vec<MetricKey>, inputs: &[PathBuf]) -> Result<Writer<'_>, Failure> {
        self.shown.check(&metrics)?;
        let [mut rows, report] = OutFile::create_all([&self.rows, &self.shown.report], inputs)?;
        rows.iter_mut().for_each(|file| file.text(&spreadsheet::run_heading(keys, &metrics)));
        Ok(Writer { output: self, metrics, rows, report })
    }
}

impl Writer<'_> {
    /// Writes a run's row, if rows were asked for, and breaks off once there is no use in more runs.
    pub fn row(&mut self, run: Finished<'_>) -> ControlFlow<()> {
        self.rows.iter_mut().for_each(|file| file.text(&spreadsheet::run(run, &self.metrics)));
        if self.wants_more() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }

    pub fn wants_more(&self) -> bool {
        let has_other_result = self.report.is_some() || self.output.pass_rate.is_some();
        self.rows.as_ref().is_none_or(|rows| rows.is_worth_going_on(rows.is_stdout() && !has_other_result))
    }

    /// Writes the result, and gives the status that its gate calls for.
    pub fn finish(self, sweep: &Sweep) -> Result<Status, Failure> {
        let was_wanted = self.wants_more();
        let stdout_is_taken = self.rows.iter().chain(&self.report).any(OutFile::is_stdout);
        self.rows.map_or(Ok(()), OutFile::finish)?;
        self.report.map_or(Ok(()), |file| file.finish_with(&html::sweep(sweep, &self.output.shown.metrics)))?;
        match self.output.format {
            _ if stdout_is_taken => {}
            Format::Text => console::print(&console::terminal().sweep(sweep, &self.output.shown.metrics))?,
            Format::Json => console::print_json(sweep)?,
            Format::Csv => console::print(&spreadsheet::points(sweep))?,
        }
        if sweep.partial && was_wanted {
            note_partial("result", sweep.finished_runs(), sweep.total_runs());
        }
        let failure = asgsim_report::gate_failure(sweep);
        if stdout_is_taken || !matches!(self.output.format, Format::Text) {
            asgsim_report::skipped_points(&sweep.skipped).iter().chain(&failure).for_each(|text| console::note(text));
        }
        Ok(match failure {
            None => Status::Fine,
            Some(_) if sweep.skipped.count > 0 => Status::BadInput,
            Some(_) => Status::Unmet,
        })
    }
}

pub fn note_partial(what: &str, finished: u64, asked: u64) {
    console::note(&format!("the {what} is partial: it has {finished} of {asked} runs"));
}
