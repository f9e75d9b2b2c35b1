//! `asgsim merge`

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use asgsim_scenario::Metric;
use asgsim_study::{Error, Merger, ShardVersion};
use encoding_rs_io::DecodeReaderBytes;

use crate::cli::console;
use crate::cli::exit::{Failure, Status};
use crate::cli::input::is_dash;
use crate::cli::study::Output;

#[derive(clap::Args)]
pub struct Args {
    /// The output of each `sweep --shard I/N`, in any order, in one file or many; - reads stdin
    #[arg(value_name = "FILE", required = true)]
    paths: Vec<PathBuf>,
    /// Summarise the available runs, even if shards are missing or were interrupted
    #[arg(long, display_order = 10)]
    partial: bool,
    #[command(flatten)]
    output: Output,
}

pub fn execute(args: &Args) -> Result<Status, Failure> {
    let spool = tempfile::tempfile().map_err(|error| console::cannot_write("a temporary file", &error))?;
    let mut merger = Merger::new(spool);
    for path in &args.paths {
        let name = if is_dash(path) { "<stdin>".into() } else { path.display().to_string() };
        add(&mut merger, &name, path).map_err(|error| match error {
            Error::Io(error) => Failure::bad_input(format!("cannot read {name}: {error}")),
            other => other.into(),
        })?;
    }
    if !args.partial {
        merger.check_complete()?;
    }
    args.output.pass_rate.map_or(Ok(()), |rate| merger.require_pass_rate(rate))?;
    let mut writer = args.output.open(merger.keys(), merger.metrics(), &args.paths)?;
    merger.version().into_iter().for_each(note_origin);
    let sweep = merger.finish_until(|run| writer.row(run))?;
    // Shards from before drains were billed to their end have no `min_serving` either.
    if sweep.points.iter().any(|point| point.drained_past_end > 0 && point.metrics[&Metric::MinServing].runs == 0) {
        console::note(
            "in these shards the bill stops at `duration`, but drains go on past it, so cost and hours are too low",
        );
    }
    writer.finish(&sweep)
}

/// Says what follows from shards being older, or newer, than this release.
fn note_origin(version: &ShardVersion) {
    if *version != ShardVersion::current() {
        console::note(&format!("the shards are from {version}; only that release repeats their runs from the seeds"));
    }
    if !version.has_checksums() {
        console::note(&format!(
            "shards of format {} have no checksums, so an edit to them may go unnoticed",
            version.format
        ));
    }
}

fn add(merger: &mut Merger<File>, name: &str, path: &Path) -> Result<(), Error> {
    let bytes: Box<dyn Read> = if is_dash(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    merger.add(name, BufReader::new(DecodeReaderBytes::new(bytes)))
}
