//! The metrics of work, for each workload and for all together.

use asgsim_kernel::Span;
use asgsim_scenario::{Metric, MetricKey, Name};

use super::metrics::Values;
use super::{Metrics, Unmeasured};
use crate::event::{LoadTotals, LossCause, WorkCounts, WorkSummary, WorkTimes};

pub(super) fn count_loss(metrics: &mut Metrics, workload: &Name, count: u64, cause: LossCause) {
    let is_drain = matches!(cause, LossCause::Deregistration | LossCause::Shutdown | LossCause::ReplicaStopped);
    let metric = if is_drain { Metric::WorkLostToDrain } else { Metric::WorkLostToFaults };
    metrics.whole().add(metric, count);
    metrics.of(workload).add(metric, count);
}

pub(super) fn sum_up(metrics: &mut Metrics, summary: &WorkSummary) {
    for counts in &summary.workloads {
        add_counts(metrics.whole(), counts);
        let own = metrics.of(&counts.workload);
        add_counts(own, counts);
        counts.times.iter().for_each(|times| set_times(own, times));
        set_unserved(metrics, &counts.workload, unserved_share(counts));
    }
    for load in &summary.loads {
        set_unserved(metrics, &load.workload, dropped_share(load));
    }
    set_times(metrics.whole(), &summary.times);
}

/// Why a time says nothing of the work that arrived, if it does not.
pub(super) fn unmeasured(key: &MetricKey, summary: &WorkSummary) -> Option<Unmeasured> {
    let is_meant = |counts: &&WorkCounts| key.subject.as_ref().is_none_or(|name| *name == counts.workload);
    let timed = || summary.workloads.iter().filter(is_meant).filter_map(|it| Some((it.arrived, it.times.as_ref()?)));
    if timed().all(|(arrived, _)| arrived == 0) {
        None
    } else if key.metric.is_wait() && timed().all(|(_, times)| times.timed_starts == 0) {
        Some(Unmeasured::NoneStarted)
    } else if key.metric.is_latency() && timed().all(|(_, times)| times.timed_completions == 0) {
        Some(Unmeasured::NoneCompleted)
    } else {
        None
    }
}

fn add_counts(values: &mut Values, counts: &WorkCounts) {
    use Metric::*;
    let totals = [
        (WorkInitial, counts.initial),
        (WorkArrived, counts.arrived),
        (WorkRetried, counts.retried),
        (WorkCompleted, counts.completed),
        (WorkLost, counts.lost),
        (WorkRejected, counts.rejected),
        (WorkUnfinished, counts.unfinished),
        (WorkLostToDrain, 0),
        (WorkLostToFaults, 0),
    ];
    totals.into_iter().for_each(|(metric, count)| values.add(metric, count));
    let [lost, initial, arrived] = [WorkLost, WorkInitial, WorkArrived].map(|it| values.get(it).unwrap_or_default());
    values.set(LostShare, (initial + arrived > 0.0).then(|| lost / (initial + arrived)));
}

fn set_times(values: &mut Values, times: &WorkTimes) {
    use Metric::*;
    let each = [
        (WaitMean, times.wait_mean),
        (WaitP50, times.wait_p50),
        (WaitP90, times.wait_p90),
        (WaitP95, times.wait_p95),
        (WaitP99, times.wait_p99),
        (WaitP999, times.wait_p999),
        (WorstWaitP99, times.worst_wait_p99),
        (LatencyP50, times.latency_p50),
        (LatencyP90, times.latency_p90),
        (LatencyP95, times.latency_p95),
        (LatencyP99, times.latency_p99),
        (LatencyP999, times.latency_p999),
        (WorstLatencyP99, times.worst_latency_p99),
    ];
    each.into_iter().for_each(|(metric, time)| values.set(metric, time.map(Span::as_secs_f64)));
}

/// The whole run's share is the worst workload's, so that a busy one cannot hide another that starves.
fn set_unserved(metrics: &mut Metrics, workload: &Name, share: Option<f64>) {
    metrics.of(workload).set(Metric::UnservedShare, share);
    if share > metrics.get(Metric::UnservedShare) {
        metrics.whole().set(Metric::UnservedShare, share);
    }
}

/// Jobs that were there at the start can come back and go unserved too, so more can than arrived. The share stops at 1.
fn unserved_share(counts: &WorkCounts) -> Option<f64> {
    let unserved = counts.rejected + counts.unstarted;
    // Only connections are not timed. One that comes back arrives at the balancer as a new one does.
    let arrived = counts.arrived + if counts.times.is_none() { counts.retried } else { 0 };
    Some(arrived.max(unserved)).filter(|all| *all > 0).map(|all| unserved as f64 / all as f64)
}

/// It is rounded, so that the sums of many stretches still give the round figure that a bound names.
fn dropped_share(load: &LoadTotals) -> Option<f64> {
    (load.arrived > 0.0).then(|| (load.dropped / load.arrived * 1e10).round() / 1e10)
}
