//! `asgsim replay`

use std::path::PathBuf;

use asgsim_engine::Observer;
use asgsim_history::History;
use asgsim_replay::Replay;
use asgsim_report::{Chronicle, Story, html, timeline_svg};
use asgsim_scenario::{InstanceId, Override};

use crate::cli::console::{self, Format, Formatted};
use crate::cli::exit::{Failure, Status};
use crate::cli::input::{Files, Overlays};
use crate::cli::out_file::OutFile;

const FILES: &str = "The JSON output of describe-scaling-activities, or SNS or EventBridge messages. For the group's \
                     settings, add any files that `import` accepts, in any order; - reads stdin";

#[derive(clap::Args)]
#[command(mut_arg("paths", |paths| paths.help(FILES)), mut_arg("rollout", |rollout| rollout.hide(true)))]
pub struct Args {
    #[command(flatten)]
    files: Files,
    /// Show what happened to one instance, and why it was terminated
    #[arg(long, value_name = "ID", display_order = 9)]
    instance: Option<InstanceId>,
    /// Write the history's events to this file as JSON Lines; - writes to stdout instead of the report
    #[arg(long, value_name = "OUT", display_order = 10)]
    events: Option<PathBuf>,
    /// Write the history as a web page, in one file that needs no network
    #[arg(long, value_name = "OUT.html", display_order = 12)]
    report: Option<PathBuf>,
    /// Write a picture of the history, with a lane for each instance
    #[arg(long, value_name = "OUT.svg", display_order = 13)]
    timeline: Option<PathBuf>,
    #[command(flatten)]
    overlays: Overlays,
    /// Give a setting the value that it had at the time, as in group.termination_policies=["OldestInstance"];
    /// repeatable
    #[arg(long = "set", value_name = "KEY=VALUE", display_order = 20)]
    overrides: Vec<Override>,
    #[command(flatten)]
    output: Formatted,
}

pub fn execute(args: &Args) -> Result<Status, Failure> {
    let (history, settings) = args.files.history(&args.overlays, &args.overrides)?;
    args.instance.iter().try_for_each(|id| require_in(&history, id))?;
    let inputs = [&args.files.paths[..], &args.overlays.paths].concat();
    let files = OutFile::create_all([&args.events, &args.report, &args.timeline], &inputs)?;
    let format = Some(args.output.format).filter(|_| !files.iter().flatten().any(OutFile::is_stdout));
    let [mut events, report, timeline] = files;

    let replay = Replay::new(&history, &settings, args.instance.as_ref());
    let mut story = (format == Some(Format::Text)).then(|| Story::recorded(&replay));
    let mut chronicle = (report.is_some() || timeline.is_some()).then(|| Chronicle::recorded(&replay));
    if story.is_some() || chronicle.is_some() || events.is_some() {
        let write = |event: &asgsim_engine::Event| events.iter_mut().for_each(|file| file.json_line(event));
        replay.tell(&mut (story.by_ref(), chronicle.by_ref(), write));
    }
    events.map_or(Ok(()), OutFile::finish)?;
    if let Some(chronicle) = chronicle {
        report.map_or(Ok(()), |file| file.finish_with(&html::replay(&replay, &chronicle)))?;
        timeline.map_or(Ok(()), |file| file.finish_with(&timeline_svg(&settings.scenario, &chronicle)))?;
    }
    match story {
        Some(story) => console::print(&console::terminal().replay(&replay, &story))?,
        None if format == Some(Format::Json) => console::print_json(&replay)?,
        None => {}
    }
    Ok(Status::Fine)
}

fn require_in(history: &History, id: &InstanceId) -> Result<(), Failure> {
    if history.member(id).is_some() {
        return Ok(());
    }
    let failure =
        Failure::bad_input(format!("--instance: the files name no instance `{id}` of group {}", history.group));
    Err(match history.members().find(|member| member.id.as_str().contains(id.as_str())) {
        Some(member) => failure.help(format!("did you mean `{}`?", member.id)),
        None => {
            failure.help("AWS keeps activities for six weeks; if it is more recent, check the group and the region")
        }
    })
}
