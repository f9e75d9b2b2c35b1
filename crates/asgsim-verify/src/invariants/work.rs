//! Each workload's final counts add up, and agree with its events.

use std::collections::BTreeMap;

use asgsim_engine::EventKind;
use asgsim_engine::event::{RunPhase, WorkCounts};
use asgsim_scenario::Name;

use super::{EventContext, Invariant, Verdict, ensure};

#[derive(Clone, Default)]
pub(super) struct WorkAddsUp {
    /// What events have reported for each workload whose final counts have not come yet.
    reported: BTreeMap<Name, Reported>,
}

#[derive(Clone, Default)]
struct Reported {
    lost: u64,
    rejected: u64,
}

impl Invariant for WorkAddsUp {
    fn name(&self) -> &'static str {
        "work-adds-up"
    }

    fn check(&mut self, context: &EventContext<'_>) -> Verdict {
        match context.event {
            EventKind::WorkLost { workload, count, .. } => {
                self.reported.entry(workload.clone()).or_default().lost += count
            }
            EventKind::WorkRejected(rejections) => {
                self.reported.entry(rejections.workload.clone()).or_default().rejected += rejections.count
            }
            EventKind::Work(summary) => {
                for counts in &summary.workloads {
                    check_counts(counts, self.reported.remove(&counts.workload).unwrap_or_default())?;
                }
            }
            _ if context.begins(RunPhase::Finished) => {
                if let Some((workload, Reported { lost, rejected })) = self.reported.pop_first() {
                    return Err(format!("{workload} lost {lost} and rejected {rejected} that no final counts show"));
                }
            }
            _ => {}
        }
        Ok(())
    }
}

fn check_counts(counts: &WorkCounts, reported: Reported) -> Verdict {
    let WorkCounts { workload, initial, arrived, retried, completed, lost, rejected, unfinished, unstarted, .. } =
        counts;
    let (came, went) = (initial + arrived + retried, completed + lost + rejected + unfinished);
    ensure!(came == went, "{came} of {workload} came, but {went} are accounted for");
    ensure!(*lost == reported.lost, "the counts of {workload} show {lost} lost, but its events show {}", reported.lost);
    ensure!(
        *rejected == reported.rejected,
        "the counts of {workload} show {rejected} rejected, its events {}",
        reported.rejected
    );
    ensure!(*unstarted <= lost + unfinished, "{unstarted} of {workload} never started, but fewer were lost or left");
    ensure!(retried <= lost, "{retried} of {workload} came back, but only {lost} were lost");
    Ok(())
}
