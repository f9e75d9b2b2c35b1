//! `asgsim serve`

mod handler;
mod messages;

use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::Arc;

use asgsim_engine::Outcome;
use asgsim_kernel::Span;
use asgsim_live::Speed;
use asgsim_live::server::{Dates, Options, Server, Unservable};
use asgsim_report::{Chronicle, Story, html};
use asgsim_scenario::{Finding, Scenario};
use tokio::runtime;

use crate::cli::exit::{Failure, Status};
use crate::cli::input::Source;
use crate::cli::observers::{EventFile, Observers};
use crate::cli::out_file::OutFile;
use crate::cli::policy::PolicyCommand;
use crate::cli::{console, interrupt};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: Source,
    /// The port to listen on; 0 picks a free one
    #[arg(long, value_name = "N", default_value = "4577", display_order = 1)]
    port: u16,
    /// Simulated seconds per real second; at 0, only POST /clock/advance?by=10m moves the clock
    #[arg(long, value_name = "X", default_value = "1", display_order = 2)]
    speed: Speed,
    /// Which clock provides the dates in API responses and messages
    #[arg(long, value_name = "CLOCK", default_value = "real", ignore_case = true, display_order = 3)]
    dates: Clock,
    /// The address to listen on. There is no authentication, so whoever can reach it controls the run
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1", display_order = 4)]
    bind: IpAddr,
    /// Accept requests with this name in their Host header, as from another container; repeatable
    #[arg(long, value_name = "NAME", display_order = 5)]
    allow_host: Vec<String>,
    /// At the end, write every event to this file as JSON Lines
    #[arg(long, value_name = "OUT", display_order = 10)]
    events: Option<PathBuf>,
    /// At the end, write the run as a web page
    #[arg(long, value_name = "OUT.html", display_order = 12)]
    report: Option<PathBuf>,
    #[command(flatten)]
    policy: PolicyCommand,
    #[command(flatten)]
    messages: messages::Args,
    #[command(flatten)]
    handler: handler::Args,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Clock {
    /// This machine's clock, which real programs compare dates with
    Real,
    /// The simulated clock, which counts from the scenario's `start`
    Virtual,
}

pub fn execute(args: &Args) -> Result<Status, Failure> {
    let (mut scenario, inputs) = args.source.open_ended()?;
    scenario.mark_served();
    let policy = args.policy.find(&scenario)?;
    interrupt::listen_as_server();
    let [events, report] = OutFile::create_all([&args.events, &args.report], &inputs)?;
    if events.iter().chain(&report).any(OutFile::is_stdout) {
        return Err(Failure::bad_input("stdout carries the server's address and the summary").help("name a file"));
    }
    let (story, chronicle) = (Some(Story::live(&scenario)), report.is_some().then(|| Chronicle::live(&scenario)));
    let events = events.map(|file| EventFile::new(file, None, false));
    let mut observers = Observers { story, chronicle, policy, events, ..Observers::default() };
    let runtime = runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    let mut outcome = runtime.map_err(Failure::bad_input)?.block_on(serve(args, &scenario, &mut observers))?;
    let observed = observers.finish(scenario.seed)?;

    // The other lint takes the scenario's actions to be all the calls that there are.
    let applies =
        |finding: &Finding| matches!(finding.code, "not-modelled" | "action-after-end" | Finding::UNANSWERED_POLICY);
    outcome.findings.splice(..0, observed.findings(&scenario).into_iter().filter(applies));
    // The findings are about the scenario as written, and the rest about the run as it went.
    scenario.duration = Some(observed.end.at.elapsed().round_to(Span::from_millis(1)));
    if let Some((file, chronicle)) = report.zip(observed.chronicle) {
        file.finish_with(&html::run(&scenario, &chronicle, &outcome))?;
    }
    if let Some(story) = observed.story {
        console::print(&format!("\n{}", console::terminal().without_json().run(&scenario, &story, &outcome)))?;
    }
    Ok(if outcome.passed() { Status::Fine } else { Status::Unmet })
}

async fn serve(args: &Args, scenario: &Scenario, observers: &mut Observers) -> Result<Outcome, Failure> {
    let options = Options {
        address: (args.bind, args.port).into(),
        allowed_hosts: args.allow_host.clone(),
        speed: args.speed,
        dates: match args.dates {
            Clock::Real => Dates::Real,
            Clock::Virtual => Dates::Virtual,
        },
        host: args.handler.options(),
        warn: Arc::new(console::note),
        ..args.messages.options()
    };
    let mut server = Server::bind(scenario, options).await.map_err(explain)?;
    let stop = server.stop_token();
    tokio::spawn(async move {
        interrupt::until_asked().await;
        stop.cancel();
    });
    console::print(&format!("listening on http://{}\n", server.address()))?;
    if !args.bind.is_loopback() {
        console::note("there is no authentication, so whoever can reach this address controls the run");
    }
    for hook in scenario.lifecycle_hooks.iter().filter(|hook| hook.handler.is_some()) {
        console::note(&format!(
            "hook {} has a simulated `handler` in the scenario, which acts as well as your real one",
            hook.name
        ));
    }
    let Some(host) = server.take_host() else {
        if let Some(duration) = scenario.duration {
            console::note(&format!("the scenario's `duration` ends the run after {duration} of virtual time"));
        }
        return Ok(server.run(&mut observers.all()).await?);
    };
    host.instance().inspect(|id| console::note(&format!("the handler gets the instance metadata of {id}")));
    if args.speed == Speed::STILL {
        console::note("at --speed 0, a wait lasts until the handler completes it or calls POST /clock/advance");
    }
    let (handler, mut observer) = (args.handler.start(host)?, observers.all());
    let (outcome, death) = tokio::join!(server.run(&mut observer), handler.supervise());
    let mut outcome = outcome?;
    outcome.incomplete = death.or(outcome.incomplete);
    Ok(outcome)
}

fn explain(error: Unservable) -> Failure {
    let failure = Failure::bad_input(&error);
    match error {
        Unservable::HeartbeatTimeout(hook) => {
            failure.help(format!("for AWS's longest, add --set lifecycle_hooks.{hook}.heartbeat_timeout=2h"))
        }
        Unservable::Target(hook, _) => {
            failure.help(format!("--set lifecycle_hooks.{hook}.notification_target_arn=ARN gives it another"))
        }
        Unservable::NoDuration => failure.help("give it one, as with --set duration=2h"),
        Unservable::Instance(_) => failure.help("without --instance, the handler gets the first instance to leave"),
        Unservable::Listen(..) => failure.help("--port 0 picks a free port"),
        _ => failure.help("`asgsim run` takes it, and a Rust test can drive it through the asgsim-live crate"),
    }
}
