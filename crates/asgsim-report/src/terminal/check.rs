//! A check: what is hazardous in a scenario, and how far the probes looked.

use asgsim_check::Report;
use asgsim_kernel::Span;
use asgsim_scenario::{WorkKind, capitalised, listed};

use super::page::Page;
use super::{Terminal, results, setting};
use crate::line::{BAD, FAINT, GOOD, Line, STRONG, WARNING, styled};
use crate::words::{count, percent};

impl Terminal {
    /// That a scenario is valid, and what in it is hazardous. If it is `denied`, its findings count as a failure.
    pub fn check(self, report: &Report, denied: bool) -> String {
        let (mut page, Report { scenario, findings, .. }) = (Page::new(self.width), report);
        let found = if findings.is_empty() { "no findings".into() } else { count(findings.len(), "finding") };
        let verdict = match (denied, &findings[..]) {
            (true, _) => styled(BAD.bold(), "✗ Denied"),
            (false, []) => styled(GOOD.bold(), "✓ Valid"),
            (false, _) => styled(WARNING.bold(), "! Valid"),
        };
        page.wrap(Line::default(), verdict.and(STRONG, format!(", with {found}")));
        let parts = [
            (scenario.lifecycle_hooks.len(), "hook"),
            (scenario.workloads.len(), "workload"),
            (scenario.actions.len(), "action"),
        ];
        setting(&mut page, scenario, parts.map(|(how_many, noun)| count(how_many, noun)));
        results::findings(&mut page, findings);
        page.blank();
        coverage(report).for_each(|sentence| page.wrap(Line::default(), styled(FAINT, sentence)));
        page.finish()
    }
}

fn coverage(report: &Report) -> impl Iterator<Item = String> {
    let has_work = report.scenario.workloads.iter().any(|workload| workload.kind != WorkKind::Load);
    let no_work = if report.scenario.has_apps() {
        format!(
            "{}s were checked, but not the requests that they serve. For those, add [[workloads]] with `served_by` and \
             a `service_time`.",
            capitalised(report.scenario.words().replica)
        )
    } else {
        "No jobs, requests or connections are described, so nothing was checked for lost work. Add [[workloads]] with a \
         `service_time`."
            .into()
    };
    let (fleet, work) = (percent(report.fleet_share), percent(report.work_share));
    let smaller = format!("The scenario itself ran with {fleet} of its fleet and {work} of its work.");
    let shorter = report.stopped_at.map(|until| {
        let until = until.elapsed().floor_to(Span::SECOND);
        format!("The scenario itself ran with all its work only to {until}; `sweep` runs all of it.")
    });
    let probed = format!("Probed in {}: {}.", count(report.runs, "run"), listed(&report.probed));
    [Some(probed), (report.work_share < 1.0).then_some(smaller), shorter, (!has_work).then_some(no_work)]
        .into_iter()
        .flatten()
}
