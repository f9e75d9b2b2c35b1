//! `asgsim check`

use asgsim_scenario::{Finding, shell_line};
use clap::builder::PossibleValuesParser;

use crate::cli::console::{self, Format, Formatted};
use crate::cli::exit::{Failure, Status};
use crate::cli::input::Source;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: Source,
    /// Exit with status 1 if there is any finding
    #[arg(long, display_order = 10)]
    deny: bool,
    /// Ignore findings with this code; repeatable
    #[arg(long, value_name = "CODE", value_parser = PossibleValuesParser::new(Finding::CODES))]
    #[arg(hide_possible_values = true, value_delimiter = ',', display_order = 11)]
    allow: Vec<String>,
    #[command(flatten)]
    output: Formatted,
}

pub fn execute(args: &Args) -> Result<Status, Failure> {
    let document = args.source.document()?;
    let mut report = asgsim_check::check(&document, &shell_line(args.source.command("run")))?;
    report.findings.retain(|finding| !args.allow.iter().any(|code| code == finding.code));
    let denied = args.deny && !report.findings.is_empty();
    match args.output.format {
        Format::Text => console::print(&console::terminal().check(&report, denied))?,
        Format::Json => console::print_json(&report)?,
    }
    Ok(if denied { Status::Unmet } else { Status::Fine })
}
