//! Which of a run's metrics are worth a reader's time. JSON has them all.

use asgsim_engine::Outcome;
use asgsim_scenario::{Metric, MetricKey, Scenario};

/// Up to so many workloads have their own latencies shown, since the busiest hides the others in the whole run's.
const WORKLOADS_SHOWN: usize = 4;

/// The metrics that are bounded or that tell something of this scenario, with their values, in the order to read them in.
pub fn notable(scenario: &Scenario, outcome: &Outcome) -> Vec<(MetricKey, f64)> {
    use Metric::*;
    let value = |metric| outcome.metrics.get(metric);
    let is_any = |metric| value(metric) > Some(0.0);
    let reads_apart =
        |one: Metric, other| [one, other].map(|it| value(it).map(|value| super::amount(value, one.unit())));
    let differs = |one, other| matches!(reads_apart(one, other), [a, b] if a != b);
    let has_both_losses = is_any(WorkLostToDrain) && is_any(WorkLostToFaults);
    let tells = |metric| match metric {
        Launched | Terminated | MinServing | MaxRunning | InstanceHours | Cost | DrainTimeMax | RolloutTime => true,
        WorkArrived | WorkCompleted | WorkLost | WaitP99 => true,
        // With nothing completed, a latency is only that assumed for what was left waiting.
        LatencyP50 | LatencyP99 => is_any(WorkCompleted),
        WarmStarts => scenario.group.warm_pool_configuration.is_some() || is_any(metric),
        HookTimeouts => !scenario.lifecycle_hooks.is_empty() || is_any(metric),
        Refused | HooksAbandoned | OutageTime | DrainingHours | RolloutsFailed | RolloutsUnfinished => is_any(metric),
        WorkRetried | WorkRejected | WorkUnfinished | LostShare | UnservedShare => is_any(metric),
        ReplicasEvicted | ReplicasKilled | TimeBelowBudget | MinReady => true,
        DrainsFailed | DrainsUnfinished | OutagesUnfinished | BudgetsUnmet => is_any(metric),
        WorkLostToDrain | WorkLostToFaults => has_both_losses,
        MinInService => differs(metric, MinServing),
        DrainTimeP50 => differs(metric, DrainTimeMax),
        WorstWaitP99 => differs(metric, WaitP99),
        WorstLatencyP99 => is_any(WorkCompleted) && differs(metric, LatencyP99),
        _ => false,
    };
    let mut keys: Vec<MetricKey> = Metric::ALL.iter().copied().filter(|it| tells(*it)).map(Into::into).collect();
    let latencies: Vec<_> = scenario.named_metrics().filter(|key| key.metric == LatencyP99).collect();
    if (2..=WORKLOADS_SHOWN).contains(&latencies.len()) {
        keys.extend(latencies);
    }
    keys.extend(scenario.expect.iter().map(|expectation| expectation.metric.clone()));
    keys.sort_by_cached_key(|key| (place(key.metric), key.clone()));
    keys.dedup();
    keys.into_iter().filter_map(|key| outcome.metrics.get_key(&key).map(|value| (key, value))).collect()
}

/// A metric's place among those on the same subject: the metric that it follows, and its order there.
pub fn place(metric: Metric) -> (Metric, u8) {
    use Metric::*;
    match metric {
        RolloutTime | RolloutsFailed | RolloutsUnfinished => (DrainTimeMax, 1),
        WarmStarts => (Launched, 1),
        MinServing | OutageTime => (MinInService, 1),
        LostShare => (WorkLost, 1),
        UnservedShare => (WorkUnfinished, 1),
        WaitP50 | WaitP90 | WaitP95 => (WaitMean, 1),
        WaitP999 | WorstWaitP99 => (WaitP99, 1),
        LatencyP90 | LatencyP95 => (LatencyP50, 1),
        LatencyP999 | WorstLatencyP99 => (LatencyP99, 1),
        _ => (metric, 0),
    }
}
