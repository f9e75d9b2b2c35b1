//! `asgsim explore`

use std::fs;
use std::path::{Path, PathBuf};

use asgsim_engine::{Observer, Outcome, Verdict};
use asgsim_kernel::Seed;
use asgsim_report::{Replay, Story};
use asgsim_scenario::{Document, Scenario};
use asgsim_study::{Watcher, limits};
use asgsim_verify::explore::{Check, Counterexample, Coverage, Exploration, Explorer};
use asgsim_verify::{Checker, Violation};
use serde_json::json;

use crate::cli::console::{self, Format, Formatted};
use crate::cli::exit::{Failure, Status};
use crate::cli::input::Source;
use crate::cli::interrupt;
use crate::cli::out_file::OutFile;
use crate::cli::policy::{LimitedPolicyCommand, Program};
use crate::cli::study::{Jobs, Watch, note_partial};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: Source,
    /// How many sequences of actions to try, each with a different seed
    #[arg(long, value_name = "N", default_value = "1000", display_order = 1)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=limits::RUNS))]
    runs: u64,
    /// Write a counterexample to this file; - writes to stdout instead of the report [default: counterexample-*.toml]
    #[arg(long, value_name = "FILE", display_order = 2)]
    out: Option<PathBuf>,
    #[command(flatten)]
    policy: LimitedPolicyCommand,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    output: Formatted,
}

pub fn execute(args: &Args) -> Result<Status, Failure> {
    let (document, scenario, inputs) = args.source.runnable_document()?;
    if scenario.seed.saturating_add(args.runs - 1) > i64::MAX as u64 {
        return Err(Failure::bad_input(format!("a scenario file holds no seed above {}", i64::MAX))
            .help("each run takes the next seed, so start from a lower one"));
    }
    let policy = args.policy.find(&scenario)?;
    interrupt::listen();
    let out = args.out.as_ref().map(|path| OutFile::create(path, &inputs)).transpose()?;
    let format = Some(args.output.format).filter(|_| !out.as_ref().is_some_and(OutFile::is_stdout));

    let watch = Watch::start(args.runs, policy.as_ref());
    let (ran, interrupted) = (|| watch.ran(), || watch.interrupted());
    let mut explorer = Explorer::new(&scenario).jobs(args.jobs.threads()).watched(&ran, &interrupted);
    if let Some(program) = &policy {
        explorer = explorer.with_policy(program.clone());
    }
    let exploration = explorer.explore(args.runs)?;
    watch.finish()?;

    if let Some(found) = &exploration.counterexample {
        let (text, replayed) = text_and_replay(document, found, policy.as_ref())?;
        let path = args.out.clone().unwrap_or_else(|| free_name(&text));
        let mut out = out.map_or_else(|| OutFile::create(&path, &inputs), Ok)?;
        out.text(&text);
        return report_found(&exploration, found, replayed, (out, &path), policy, format);
    }
    if let Some(coverage) = &exploration.coverage {
        report_clean(&scenario, &exploration, coverage, format)?;
    }
    if exploration.interrupted {
        note_partial("search", exploration.runs, args.runs);
        return Ok(Status::Interrupted);
    }
    Ok(Status::Fine)
}

/// The user's scenario, with all that is needed to fail in the same way from any folder.
fn amended(mut document: Document, found: &Counterexample) -> Result<Document, Failure> {
    let mut changes = document.absolute_paths().map_err(Failure::bad_input)?;
    changes.push(format!("seed={}", found.seed).parse().map_err(Failure::bad_input)?);
    document.set(&changes)?;
    document.add_actions(&found.added);
    Ok(document)
}

/// A counterexample's run, made from the text of its file, so that what is reported is what `run` will show.
struct Replayed {
    scenario: Scenario,
    story: Story,
    outcome: Outcome,
    violations: Vec<Violation>,
}

/// The text of a counterexample's file, and its run. The search judges no implied expectation, so the file allows what
/// its run does to those, and fails only on what is written.
fn text_and_replay(
    document: Document,
    found: &Counterexample,
    policy: Option<&Program>,
) -> Result<(String, Replayed), Failure> {
    let mut document = amended(document, found)?;
    let scenario = Document::parse("<counterexample>", &document.to_toml())?.runnable()?;
    let (mut story, mut checker) = (Story::new(&scenario), Checker::new());
    let mut outcome = asgsim_engine::run(&scenario, &mut (story.by_ref(), checker.by_ref(), policy.cloned()))?;
    policy.map_or(Ok(()), Program::check)?;
    let mut allowances: Vec<_> = outcome.expectations.iter().filter_map(Verdict::allowed_by).collect();
    allowances.retain(|allowance| with_setting(&document, allowance).map(|allowed| document = allowed).is_some());
    outcome.expectations.retain(|verdict| !verdict.expectation.implied);
    let text = written(&document, found, policy.is_some(), &allowances);
    Ok((text, Replayed { scenario, story, outcome, violations: checker.finish() }))
}

/// The document with one more setting, unless that names a workload in a way that `--set` cannot take.
fn with_setting(document: &Document, setting: &str) -> Option<Document> {
    let mut changed = document.clone();
    changed.set(&[setting.parse().ok()?]).ok()?;
    changed.runnable().is_ok().then_some(changed)
}

fn written(document: &Document, found: &Counterexample, has_program: bool, allowances: &[String]) -> String {
    let added = match found.added.len() {
        0 => "No action was added.".into(),
        1 => "The last action was added.".into(),
        many => format!("The last {many} actions were added."),
    };
    let (release, check) = (env!("CARGO_PKG_VERSION"), &found.check);
    let needs = if has_program { "\n# Run it with the --policy-command of the search." } else { "" };
    let allowed: String = allowances
        .iter()
        .map(|it| format!("\n# {it} was added, as a search judges only the bounds that are written."))
        .collect();
    let header = format!("# A counterexample from asgsim {release}: it breaks {check}.{needs}{allowed}\n# {added}");
    format!("{header} The comments below are those of the file that was explored.\n\n{}", document.to_toml())
}

/// A name in the working directory that follows from the text, and that no other text has taken.
fn free_name(text: &str) -> PathBuf {
    let mut draws = Seed::new(0).named(text).stream();
    loop {
        let path = PathBuf::from(format!("counterexample-{:06x}.toml", draws.bits() >> 40));
        if path.symlink_metadata().is_err() || fs::read(&path).is_ok_and(|held| held == text.as_bytes()) {
            return path;
        }
    }
}

fn report_found(
    exploration: &Exploration,
    found: &Counterexample,
    Replayed { scenario, story, outcome, mut violations }: Replayed,
    (out, path): (OutFile, &Path),
    policy: Option<Program>,
    format: Option<Format>,
) -> Result<Status, Failure> {
    out.finish()?;
    let shown = path.display().to_string();
    if policy.is_some() && interrupt::asked() {
        console::note(&format!("interrupted, so the counterexample in {shown} was not run again with the program"));
        return Ok(Status::Unmet);
    }
    let file = if shown.starts_with('-') && shown != "-" { format!("./{shown}") } else { shown };
    let arguments: Vec<_> = ["run".into(), file].into_iter().chain(policy.as_ref().map(Program::option)).collect();
    if violations.is_empty()
        && outcome.expectations.iter().all(|it| Check::broken_in(it).as_ref() != Some(&found.check))
    {
        let message = format!("the search broke {}, but its file does not", found.check);
        if policy.is_some() {
            return Err(Failure::bad_input(message)
                .help("the policy command must give the same answer whenever it gets the same request"));
        }
        violations.push(Violation { invariant: "replays", t: asgsim_kernel::Time::ZERO, message });
    }
    if !violations.is_empty() {
        return Err(Failure::bug(&violations, found.seed, arguments.into_iter()));
    }
    match format {
        Some(Format::Text) => {
            let command = format!("asgsim {}", asgsim_scenario::shell_line(&arguments));
            let replay = Replay { scenario: &scenario, story: &story, outcome: &outcome, command: &command };
            console::print(&console::terminal().counterexample(exploration, found, &replay))?;
        }
        Some(Format::Json) => console::print_json(&json!({
            "runs": exploration.runs,
            "counterexample": path.to_string_lossy(),
            "interrupted": exploration.interrupted,
            "seed": found.seed,
            "added": found.added.len(),
            "recurrence": exploration.recurrence,
            "expectations": outcome.expectations,
        }))?,
        None => {}
    }
    Ok(Status::Unmet)
}

fn report_clean(
    scenario: &Scenario,
    exploration: &Exploration,
    coverage: &Coverage,
    format: Option<Format>,
) -> Result<(), Failure> {
    match format {
        Some(Format::Text) => {
            return console::print(&console::terminal().no_counterexample(scenario, exploration, coverage));
        }
        Some(Format::Json) => console::print_json(&json!({
            "runs": exploration.runs,
            "counterexample": null,
            "interrupted": exploration.interrupted,
            "tried": coverage.actions,
            "refused": coverage.refused,
            "unfinished": coverage.unfinished,
            "unreached": coverage.unreached(scenario),
        }))?,
        None => {
            console::note("no counterexample was found, which is no proof; run without --out to see what was tried")
        }
    }
    asgsim_report::caveats(scenario, coverage).iter().for_each(|caveat| console::note(caveat));
    Ok(())
}
