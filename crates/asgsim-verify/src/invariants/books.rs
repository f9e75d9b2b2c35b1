//! Work is neither made nor lost unseen.

use std::collections::BTreeMap;

use asgsim_engine::EventKind;
use asgsim_engine::event::{RunPhase, WorkCounts};
use asgsim_scenario::Name;

use super::{Invariant, Moment, Verdict, ensure};

#[derive(Clone, Default)]
pub(super) struct WorkAddsUp {
    /// What events have told of each workload, and no books have accounted for yet.
    told: BTreeMap<Name, Told>,
}

#[derive(Clone, Default)]
struct Told {
    lost: u64,
    rejected: u64,
}

impl Invariant for WorkAddsUp {
    fn name(&self) -> &'static str {
        "work-adds-up"
    }

    fn check(&mut self, moment: &Moment<'_>) -> Verdict {
        match moment.event {
            EventKind::WorkLost { workload, count, .. } => self.told.entry(workload.clone()).or_default().lost += count,
            EventKind::WorkRejected(spell) => {
                self.told.entry(spell.workload.clone()).or_default().rejected += spell.count
            }
            EventKind::Work(summary) => {
                for books in &summary.workloads {
                    check_books(books, self.told.remove(&books.workload).unwrap_or_default())?;
                }
            }
            _ if moment.begins(RunPhase::Finished) => {
                if let Some((workload, Told { lost, rejected })) = self.told.pop_first() {
                    return Err(format!("{workload} lost {lost} and rejected {rejected} that no books show"));
                }
            }
            _ => {}
        }
        Ok(())
    }
}

fn check_books(books: &WorkCounts, told: Told) -> Verdict {
    let WorkCounts { workload, initial, arrived, retried, completed, lost, rejected, unfinished } = books;
    let (came, went) = (initial + arrived + retried, completed + lost + rejected + unfinished);
    ensure!(came == went, "{came} of {workload} came, but {went} are accounted for");
    ensure!(*lost == told.lost, "the books of {workload} show {lost} lost, but its events show {}", told.lost);
    ensure!(
        *rejected == told.rejected,
        "the books of {workload} show {rejected} rejected, its events {}",
        told.rejected
    );
    ensure!(retried <= lost, "{retried} of {workload} came back, but only {lost} were lost");
    Ok(())
}
