//! `asgsim run`

use std::path::PathBuf;

use asgsim_engine::Outcome;
use asgsim_kernel::{Span, Time};
use asgsim_report::{Chronicle, Story, html, timeline_svg};
use asgsim_scenario::Scenario;

use crate::cli::console::{self, Format, Formatted};
use crate::cli::exit::{Failure, Status};
use crate::cli::input::Source;
use crate::cli::interrupt;
use crate::cli::observers::{End, EventFile, Observed, Observers};
use crate::cli::out_file::OutFile;
use crate::cli::policy::{LimitedPolicyCommand, Program};
use crate::cli::progress::RunProgress;

const MOST_SAMPLES: u64 = 10_000_000;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: Source,
    /// Write every event to this file as JSON Lines; - writes to stdout instead of the report
    #[arg(long, value_name = "OUT", display_order = 10)]
    events: Option<PathBuf>,
    /// Add a sample of the load, queue and capacity to --events at this interval, such as 1m
    #[arg(long, value_name = "EVERY", requires = "events", display_order = 11)]
    samples: Option<Span>,
    /// Write the run as a web page, in one file that needs no network
    #[arg(long, value_name = "OUT.html", display_order = 12)]
    report: Option<PathBuf>,
    /// Write a picture of the run, with a lane for each instance
    #[arg(long, value_name = "OUT.svg", display_order = 13)]
    timeline: Option<PathBuf>,
    #[command(flatten)]
    policy: LimitedPolicyCommand,
    #[command(flatten)]
    output: Formatted,
    /// Taken only to say which command has it
    #[arg(long, hide = true)]
    runs: Option<u64>,
}

pub fn execute(args: &Args) -> Result<Status, Failure> {
    if let Some(runs) = args.runs {
        return Err(Failure::bad_input("`run` makes one run, so it has no --runs")
            .help(format!("`asgsim sweep FILE --runs {runs}` summarises many runs, and needs no --vary")));
    }
    let (scenario, inputs) = args.source.runnable()?;
    let policy = args.policy.find(&scenario)?;
    interrupt::listen();
    let samples = args.samples.map(|every| within_limit(every, scenario.duration.unwrap_or_default())).transpose()?;
    let files = OutFile::create_all([&args.events, &args.report, &args.timeline], &inputs)?;
    let format = Some(args.output.format).filter(|_| !files.iter().flatten().any(OutFile::is_stdout));
    let [events, report, timeline] = files;

    let sweep = sweep_command(&args.source, &scenario, policy.as_ref());
    let story = (format == Some(Format::Text)).then(|| Story::new(&scenario).with_sweep_command(&sweep));
    let chronicle =
        (report.is_some() || timeline.is_some()).then(|| Chronicle::new(&scenario).with_sweep_command(&sweep));
    // Events on stdout may be going to the same terminal.
    let progress = scenario.duration.filter(|_| format.is_some()).map(RunProgress::through);
    let only_for_events = format.is_none() && chronicle.is_none() && scenario.expect.is_empty();
    let events = events.map(|file| EventFile::new(file, samples, only_for_events));
    let end = End::or_on_ctrl_c();
    let mut observers = Observers { story, chronicle, policy, events, progress, end, ..Observers::default() };
    let mut outcome = asgsim_engine::run(&scenario, &mut observers.all())?;
    let observed = observers.finish(scenario.seed)?;

    outcome.findings.splice(..0, observed.findings(&scenario));
    let Observed { story, chronicle, end: End { at, interrupted, .. }, .. } = observed;
    if let Some(chronicle) = chronicle {
        report.map_or(Ok(()), |file| file.finish_with(&html::run(&scenario, &chronicle, &outcome)))?;
        timeline.map_or(Ok(()), |file| file.finish_with(&timeline_svg(&scenario, &chronicle)))?;
    }
    if interrupted {
        match story {
            Some(story) => console::print(&console::terminal().interrupted_run(&scenario, &story, &outcome, at))?,
            None if format == Some(Format::Json) => console::print_json(&partial(json(&scenario, &outcome), at))?,
            None => {}
        }
        console::note(&format!("interrupted at {}, so the output is partial", at.elapsed().floor_to(Span::SECOND)));
        return Ok(Status::Interrupted);
    }
    if let Some(why) = asgsim_report::cannot_judge(&outcome).filter(|_| story.is_none()) {
        console::note(&format!("{why}; this does: {sweep}"));
    }
    match story {
        Some(story) => console::print(&console::terminal().run(&scenario, &story, &outcome))?,
        None if format == Some(Format::Json) => console::print_json(&json(&scenario, &outcome))?,
        None if !outcome.passed() => {
            console::note("an expectation was not met; write the other output to a file to see which")
        }
        None => {}
    }
    Ok(if outcome.passed() { Status::Fine } else { Status::Unmet })
}

fn within_limit(every: Span, duration: Span) -> Result<Span, Failure> {
    let shortest = Span::from_nanos(duration.as_nanos().div_ceil(MOST_SAMPLES).max(1)).ceil_to(Span::from_millis(1));
    if every < shortest {
        return Err(Failure::bad_input(format!("--samples {every} is too often for a run of {duration}"))
            .help(format!("the shortest period is {shortest}")));
    }
    Ok(every)
}

/// The command that runs the same scenario with many seeds, and judges them if it expects anything.
fn sweep_command(source: &Source, scenario: &Scenario, policy: Option<&Program>) -> String {
    let mut words = source.command("sweep");
    words.extend(policy.map(Program::option));
    if !scenario.expect.is_empty() {
        words.extend(["--pass-rate", "0.99"].map(String::from));
    }
    asgsim_scenario::shell_line(words)
}

/// What came of the run, and how its traces were read.
fn json(scenario: &Scenario, outcome: &Outcome) -> serde_json::Value {
    let mut json = serde_json::json!(outcome);
    json["traces"] = serde_json::json!(scenario.traces().collect::<Vec<_>>());
    json
}

/// An outcome that says where it stops, and judges no expectation.
fn partial(mut json: serde_json::Value, at: Time) -> serde_json::Value {
    json["interrupted_at"] = serde_json::json!(at);
    for verdict in json["expectations"].as_array_mut().into_iter().flatten() {
        verdict["passed"] = serde_json::Value::Null;
    }
    json
}
