//! Finds a scenario's hazards by asking the engine.
//!
//! For each way in which an instance can leave, a probe drains busy instances on fixed seeds and watches what is lost.
//! Others run the scenario's own actions and its scaling policies. A fix is offered only after the same probes have run
//! with it and shown no such harm.
//!
//! ```
//! let document = asgsim_scenario::Document::parse("ci.toml", r#"
//!     group = { min_size = 1, max_size = 4 }
//!     workloads = [{ name = "builds", kind = "jobs", rate = "1/h", service_time = "40m" }]
//! "#)?;
//! let report = asgsim_check::check(&document, "asgsim run ci.toml")?;
//! assert_eq!(report.findings[0].code, "no-terminating-hook");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod changes;
mod cluster_remedies;
mod drain;
mod ecs_remedies;
mod effort;
mod findings;
mod hazard;
mod hook_remedies;
mod kubernetes_remedies;
mod long_runs;
mod node_drain;
mod original;
mod other_size;
mod probe;
mod remedies;
mod stack_remedies;
mod stand_in;
mod startup;
mod variant;
mod watch;
mod way;

use asgsim_scenario::{Document, Finding, Invalid, Scenario, Time, listed};
use serde::Serialize;

use crate::effort::Effort;
use crate::hazard::Hazard;
use crate::original::Original;
use crate::probe::{Probe, Results};
use crate::way::Way;

/// What a check found, and how far it looked.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// What was checked.
    #[serde(skip)]
    pub scenario: Scenario,
    /// The hazards and the lint, with lost work first.
    pub findings: Vec<Finding>,
    /// The ways in which the scenario was probed.
    pub probed: Vec<&'static str>,
    /// How many runs that took, without those that tried fixes.
    pub runs: u64,
    /// The share of the fleet that the scenario's own actions were run on.
    pub fleet_share: f64,
    /// The share of the work that it was given.
    pub work_share: f64,
    /// How far those runs counted every request, if the whole `duration` would have taken too long.
    pub stopped_at: Option<Time>,
}

/// Lints and probes a scenario. `command` is what would run it, and starts the command that replays each hazard.
pub fn check(document: &Document, command: &str) -> Result<Report, Invalid> {
    let original = Original::new(document.clone(), document.scenario()?);
    let probes = Probe::all(&original);
    let run = |probe: &Probe| {
        (probe.clone(), probe.run(&original, &mut Effort::for_probe(&probe.way, probes.len()), |_| false))
    };
    let results: Vec<_> = probes.iter().map(run).collect();

    let mut findings = findings::findings(document, &original, &results, command);
    let mut lint = asgsim_scenario::findings(&original.scenario);
    // Where a probe has met a service that cannot drain, its finding is the lint's with a run and a fix that was tried.
    lint.retain(|it| findings.iter().all(|finding| !finding.message.starts_with(it.text().problem)));
    // The lint has the plainer account of an overload, where it sees one.
    let overloaded = Hazard::Overloaded.code();
    findings.retain(|finding| finding.code != overloaded || lint.iter().all(|it| it.code != overloaded));
    findings.extend(lint);
    let (_, own) = results.iter().find(|(probe, _)| probe.way == Way::Own).expect("every scenario has its own run");
    findings.extend(incomplete(&results));
    findings.sort_by_key(|finding| Finding::rank(finding.code));
    Ok(Report {
        findings,
        probed: way_names(results.iter().map(|(probe, _)| probe)),
        runs: results.iter().map(|(_, results)| results.runs).sum(),
        fleet_share: original.fleet_share,
        work_share: original.work_share,
        stopped_at: own.stopped_at,
        scenario: original.scenario,
    })
}

fn way_names<'a>(probes: impl Iterator<Item = &'a Probe>) -> Vec<&'static str> {
    probes.map(|probe| probe.name()).collect::<indexmap::IndexSet<_>>().into_iter().collect()
}

/// Silence must not pass for safety where a probe did not come to its end.
fn incomplete(results: &[(Probe, Results)]) -> Option<Finding> {
    let failure = results.iter().find_map(|(_, results)| results.failure.as_ref())?;
    let ways = way_names(results.iter().filter(|(_, results)| results.failure.is_some()).map(|(probe, _)| probe));
    let others = if ways.len() > 1 {
        format!(" The probe of {} did not finish either.", listed(&ways[1..]))
    } else {
        String::new()
    };
    let message = format!("The probe of {} {failure}.{others} It may have missed a hazard.", ways[0]);
    Some(Finding::new("probe-incomplete", message))
}
