//! `asgsim pick`

use asgsim_report::Terminal;
use asgsim_scenario::{Group, Provider, Scenario};

use crate::cli::console::{self, Format, Formatted};
use crate::cli::exit::{Failure, Status};
use crate::cli::input::Source;
use crate::cli::interrupt;
use crate::cli::policy::PolicyCommand;

/// The most picks times instances in JSON, where every pick names the whole fleet.
const MOST_EXPLAINED: usize = 2_000_000;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: Source,
    /// How many instances to pick, one after another
    #[arg(short = 'n', long, value_name = "N", default_value_t = 1, display_order = 10)]
    count: usize,
    #[command(flatten)]
    policy: PolicyCommand,
    #[command(flatten)]
    output: Formatted,
}

pub fn execute(args: &Args) -> Result<Status, Failure> {
    let scenario = args.source.scenario()?;
    let explained = match args.output.format {
        Format::Text => Terminal::PICKS_EXPLAINED,
        Format::Json => refuse_if_too_long(&scenario, args.count).map(|()| usize::MAX)?,
    };
    let mut picks = match args.policy.find(&scenario)? {
        None => asgsim_engine::pick(&scenario, args.count, explained),
        Some(mut program) => {
            interrupt::listen();
            let picks = asgsim_engine::pick_with(&scenario, args.count, explained, &mut program);
            program.check().map(|()| picks)?
        }
    };
    if interrupt::asked() {
        return Ok(Status::Interrupted);
    }
    if picks.picks.iter().any(|pick| pick.unknown_ages) {
        picks.notes.insert(0, how_to_learn_ages(&scenario));
    }
    match args.output.format {
        Format::Text => console::print(&console::terminal().picks(&scenario, &picks))?,
        Format::Json => console::print_json(&picks)?,
    }
    Ok(Status::Fine)
}

fn how_to_learn_ages(scenario: &Scenario) -> String {
    let by_hand = "Ages that are not known could change this. Give each instance an `age` or a `launch_time`";
    match scenario.provider {
        Provider::Aws if scenario.group.name != Group::UNNAMED => format!(
            "{by_hand}, or save the output of this command and pass it beside the group's JSON: `{}`",
            asgsim_import::describe_machines(&scenario.group.name)
        ),
        _ => format!("{by_hand}."),
    }
}

fn refuse_if_too_long(scenario: &Scenario, count: usize) -> Result<(), Failure> {
    let fleet = scenario.instances.len().max(scenario.group.desired_capacity as usize);
    if count.min(fleet).saturating_mul(fleet) <= MOST_EXPLAINED {
        return Ok(());
    }
    Err(Failure::bad_input(format!(
        "JSON names every instance for every pick, and {count} picks of {fleet} instances are past its limit of \
         {MOST_EXPLAINED} picks × instances"
    ))
    .help(format!("ask for at most --count {}, or leave out --format json", MOST_EXPLAINED / fleet))
    .help("for the order alone, `run --events` writes a `picked` event for each instance of a scale-in"))
}
