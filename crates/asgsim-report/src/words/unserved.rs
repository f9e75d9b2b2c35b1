//! Work that was not lost, but was not done either. A run can pass with no loss and still have served almost nobody.

use asgsim_engine::Metrics;
use asgsim_engine::event::WorkCounts;
use asgsim_scenario::{Metric, Scenario, Unit, WorkKind, Workload};

use super::losses::pieces;
use super::{amount, number, percent};
use crate::line::{BAD, Line, PLAIN, WARNING, styled};

/// A queue is worth a remark once it holds one in so many of all the pieces that came.
const LONG_QUEUE: u64 = 10;

/// A sentence for each workload that had work turned away or dropped, and for each that ended far behind.
pub fn unserved(scenario: &Scenario, work_counts: &[WorkCounts], metrics: &Metrics) -> Vec<Line> {
    let most_running = metrics.get(Metric::MaxRunning).unwrap_or_default() as u64;
    let of = |counts: &WorkCounts| {
        let workload = scenario.workloads.iter().find(|it| it.name == counts.workload)?;
        let came = counts.initial + counts.arrived + counts.retried;
        let share = |style, part: u64| {
            let of_all = format!("{} of {}", number(part), pieces(scenario, &workload.name, came));
            let rounded = percent(part as f64 / came as f64);
            styled(style, of_all).and(PLAIN, format!(" of workload {} ({rounded}): ", workload.name))
        };
        // What is merely in flight at the end is no sign of trouble.
        let queued = counts.unfinished.saturating_sub(most_running.saturating_mul(workload.slots.into()));
        let behind = "unfinished at the end, as work came faster than the instances did it";
        Some([
            (counts.rejected > 0).then(|| share(BAD, counts.rejected).and(PLAIN, why_rejected(workload))),
            (queued > 0 && queued * LONG_QUEUE >= came).then(|| share(WARNING, counts.unfinished).and(PLAIN, behind)),
        ])
    };
    let dropped = scenario.workloads.iter().filter(|it| it.kind == WorkKind::Load).filter_map(|load| {
        let share = metrics.get_key(&Metric::UnservedShare.of(load.name.clone())).filter(|share| *share > 0.0)?;
        let why = "dropped, as it found no free slot on an instance that served";
        Some(styled(BAD, amount(share, Unit::Share)).and(PLAIN, format!(" of workload {}: {why}", load.name)))
    });
    work_counts.iter().filter_map(of).flatten().flatten().chain(dropped).collect()
}

fn why_rejected(workload: &Workload) -> &'static str {
    match workload.kind {
        WorkKind::Jobs => "rejected, as the queue was at its queue_limit",
        WorkKind::Connections => "rejected, as no instance was ready or had a free slot",
        _ if workload.queue_limit == u32::MAX => "rejected, as no instance was ready to serve them",
        _ => "rejected, as no instance was ready or its queue was at its queue_limit",
    }
}
