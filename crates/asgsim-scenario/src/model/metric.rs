//! What a run measures.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::read::did_you_mean;
use crate::{Name, Words, WorkKind};

// New metrics go last, so that the columns of a CSV file keep their places. The manual's page of metrics is
// generated from these doc comments.
described_enum! {
    /// Something that a run measures.
    #[non_exhaustive]
    pub enum Metric {
        /// The new machines that the group launched, including those for a warm pool. The starting fleet, attached
        /// instances, and instances that return from Standby or a warm pool do not count.
        Launched = "launched",
        /// The instances that reached Terminated or, on Alibaba Cloud, Removed.
        Terminated = "terminated",
        /// The actions that the provider would refuse.
        Refused = "refused",
        /// The lifecycle hook waits that ended by the heartbeat timeout or the global timeout.
        HookTimeouts = "hook_timeouts",
        /// The lifecycle hook waits that ended in ABANDON, by a call or a timeout. A wait that was cancelled does not
        /// count.
        HooksAbandoned = "hooks_abandoned",
        /// The median drain time.
        DrainTimeP50 = "drain_time_p50",
        /// The 99th percentile of the drain times.
        DrainTimeP99 = "drain_time_p99",
        /// The longest drain time. An instance's drain time runs from Terminating to Terminated or Retained, or from
        /// the start of the run if the instance was already leaving. Drain times are null if no instance left.
        DrainTimeMax = "drain_time_max",
        /// The fewest instances that the group had InService at any moment, whether or not their machines were alive.
        MinInService = "min_in_service",
        /// The most machines that were running at once.
        MaxRunning = "max_running",
        /// The hours that were billed.
        InstanceHours = "instance_hours",
        /// The hours for which machines ran while their instances were leaving.
        DrainingHours = "draining_hours",
        /// The billed hours at each instance's price, plus the cost of a warm pool's stopped instances. It is null if
        /// an instance has no price.
        Cost = "cost",
        /// The work that was in flight at the start of the run.
        WorkInitial = "work_initial",
        /// The work that arrived during the run.
        WorkArrived = "work_arrived",
        /// The work that was queued again, or reconnected, after it was lost.
        WorkRetried = "work_retried",
        /// The work that finished.
        WorkCompleted = "work_completed",
        /// The work that was cut off.
        WorkLost = "work_lost",
        /// The part of `work_lost` that was cut off by deregistration, a shutdown or a replica stopping.
        WorkLostToDrain = "work_lost_to_drain",
        /// The part of `work_lost` that was cut off by a crash or a Spot interruption.
        WorkLostToFaults = "work_lost_to_faults",
        /// The work that was turned away, for example because there was no instance or the queue was full.
        WorkRejected = "work_rejected",
        /// The work that was still queued or in flight at the end of the run.
        WorkUnfinished = "work_unfinished",
        /// The mean wait, from arrival to start.
        WaitMean = "wait_mean",
        /// The 99th percentile of the waits.
        WaitP99 = "wait_p99",
        /// The median latency, from arrival to completion.
        LatencyP50 = "latency_p50",
        /// The 99th percentile of the latencies.
        LatencyP99 = "latency_p99",
        /// The fewest instances that were serving at any moment.
        MinServing = "min_serving",
        /// The total time for which no instance was serving while the desired capacity was above 0. A replacing update
        /// that creates an empty group does not count as lowering the desired capacity. For an app, it is the time for
        /// which no replica was Ready while the app wanted any. A Job that has failed still wants its replicas.
        OutageTime = "outage_time",
        /// The rollouts that failed, rolled back by themselves, or failed to roll back. Each rollout counts once.
        /// Cancelling a rollout, or asking for its rollback, is not a failure.
        RolloutsFailed = "rollouts_failed",
        /// The rollouts that were still in progress at `duration`. That includes baking, cancelling, rolling back and
        /// deleting an old group.
        RolloutsUnfinished = "rollouts_unfinished",
        /// The length of the longest rollout, including its rollback. An unfinished rollout counts up to `duration`. It
        /// is null if there was no rollout.
        RolloutTime = "rollout_time",
        /// `work_lost` divided by the sum of `work_initial` and `work_arrived`. Retried work can be lost again, so this
        /// share can exceed 1.
        LostShare = "lost_share",
        /// The share of arrivals that were rejected, dropped or never started. With several workloads, it is the
        /// highest share of any one workload.
        UnservedShare = "unserved_share",
        /// The median wait.
        WaitP50 = "wait_p50",
        /// The 90th percentile of the waits.
        WaitP90 = "wait_p90",
        /// The 95th percentile of the waits.
        WaitP95 = "wait_p95",
        /// The 99.9th percentile of the waits.
        WaitP999 = "wait_p999",
        /// The 90th percentile of the latencies.
        LatencyP90 = "latency_p90",
        /// The 95th percentile of the latencies.
        LatencyP95 = "latency_p95",
        /// The 99.9th percentile of the latencies.
        LatencyP999 = "latency_p999",
        /// The highest p99 wait of any one window. Unlike `wait_p99`, a longer run cannot dilute a bad period.
        WorstWaitP99 = "worst_wait_p99",
        /// The highest p99 latency of any one window. Unlike `latency_p99`, a longer run cannot dilute a bad period.
        WorstLatencyP99 = "worst_latency_p99",
        /// The running replicas that a drain evicted, deleted or stopped.
        ReplicasEvicted = "replicas_evicted",
        /// The replicas that were killed because their grace period ended or their machine stopped. A daemon's replicas
        /// do not count.
        ReplicasKilled = "replicas_killed",
        /// The attempts to drain a node that failed or were cut short. Each attempt counts.
        DrainsFailed = "drains_failed",
        /// The drains that were still in progress at `duration`, on instances that were not leaving the group.
        DrainsUnfinished = "drains_unfinished",
        /// The total time for which any disruption budget had fewer Ready replicas than it needs, or any ECS service
        /// had fewer healthy tasks than its floor.
        TimeBelowBudget = "time_below_budget",
        /// The fewest Ready replicas that an app had while it wanted any, including its replicas outside the group.
        /// Without an app's name, it is the lowest value of any app that is not a daemon.
        MinReady = "min_ready",
        /// The outages that had not ended, which make `outage_time` only a lower bound. It counts 1 if the group has an
        /// outage at `duration`, and 1 more for each app that is down when the run ends. For an app, it is 1 or 0.
        OutagesUnfinished = "outages_unfinished",
        /// The disruption budgets and ECS floors that still had too few Ready replicas when the run ended, which make
        /// `time_below_budget` only a lower bound.
        BudgetsUnmet = "budgets_unmet",
        /// The instances that the group took from its warm pool.
        WarmStarts = "warm_starts",
    }
}

/// What a metric is measured in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unit {
    /// A whole number of things.
    Count,
    /// Seconds.
    Seconds,
    /// Hours of machine time.
    Hours,
    /// The currency of the prices.
    Money,
    /// A part of a whole, where 1 is all of it.
    Share,
}

impl Metric {
    /// Those that each app has.
    pub const OF_APPS: [Self; 3] = [Self::MinReady, Self::OutageTime, Self::OutagesUnfinished];

    /// Whether only a scenario with a cluster has it.
    pub const fn is_of_cluster(self) -> bool {
        use Metric::*;
        matches!(
            self,
            ReplicasEvicted
                | ReplicasKilled
                | DrainsFailed
                | DrainsUnfinished
                | TimeBelowBudget
                | MinReady
                | BudgetsUnmet
        )
    }

    /// What it is measured in.
    pub const fn unit(self) -> Unit {
        match self {
            Self::DrainTimeP50 | Self::DrainTimeP99 | Self::DrainTimeMax => Unit::Seconds,
            Self::OutageTime | Self::RolloutTime | Self::TimeBelowBudget => Unit::Seconds,
            _ if self.is_wait() || self.is_latency() => Unit::Seconds,
            Self::LostShare | Self::UnservedShare => Unit::Share,
            Self::InstanceHours | Self::DrainingHours => Unit::Hours,
            Self::Cost => Unit::Money,
            _ => Unit::Count,
        }
    }

    /// Its name as a heading, in the `words` of the scenario's orchestrator.
    pub fn title(self, words: Words) -> &'static str {
        let is_ecs = words == Words::ECS;
        match self {
            Self::ReplicasEvicted if is_ecs => "Tasks stopped by drains",
            Self::ReplicasKilled if is_ecs => "Tasks killed",
            Self::DrainsFailed if is_ecs => "Drains cut short",
            Self::DrainsUnfinished if is_ecs => "Drains unfinished",
            Self::TimeBelowBudget if is_ecs => "Time below a floor",
            Self::MinReady if is_ecs => "Fewest healthy tasks",
            Self::BudgetsUnmet if is_ecs => "Below a floor at the end",
            Self::Launched => "Instances launched",
            Self::Terminated => "Instances terminated",
            Self::Refused => "Actions refused",
            Self::HookTimeouts => "Hook timeouts",
            Self::HooksAbandoned => "Hooks abandoned",
            Self::DrainTimeP50 => "Median drain",
            Self::DrainTimeP99 => "Drain time, p99",
            Self::DrainTimeMax => "Longest drain",
            Self::MinInService => "Fewest in service",
            Self::MaxRunning => "Most running",
            Self::InstanceHours => "Instance hours",
            Self::DrainingHours => "Hours spent draining",
            Self::Cost => "Cost",
            Self::WorkInitial => "Work at the start",
            Self::WorkArrived => "Work arrived",
            Self::WorkRetried => "Work retried",
            Self::WorkCompleted => "Work completed",
            Self::WorkLost => "Work lost",
            Self::WorkLostToDrain => "Work lost to drains",
            Self::WorkLostToFaults => "Work lost to faults",
            Self::WorkRejected => "Work rejected",
            Self::WorkUnfinished => "Work unfinished",
            Self::WaitMean => "Mean wait",
            Self::WaitP99 => "Wait, p99",
            Self::LatencyP50 => "Median latency",
            Self::LatencyP99 => "Latency, p99",
            Self::MinServing => "Fewest serving",
            Self::OutageTime => "Time with none serving",
            Self::RolloutsFailed => "Rollouts failed",
            Self::RolloutsUnfinished => "Rollouts unfinished",
            Self::RolloutTime => "Longest rollout",
            Self::LostShare => "Share lost",
            Self::UnservedShare => "Share unserved",
            Self::WaitP50 => "Median wait",
            Self::WaitP90 => "Wait, p90",
            Self::WaitP95 => "Wait, p95",
            Self::WaitP999 => "Wait, p99.9",
            Self::LatencyP90 => "Latency, p90",
            Self::LatencyP95 => "Latency, p95",
            Self::LatencyP999 => "Latency, p99.9",
            Self::WorstWaitP99 => "Wait, worst window's p99",
            Self::WorstLatencyP99 => "Latency, worst window's p99",
            Self::ReplicasEvicted => "Replicas evicted",
            Self::ReplicasKilled => "Replicas killed",
            Self::DrainsFailed => "Node drains failed",
            Self::DrainsUnfinished => "Node drains unfinished",
            Self::TimeBelowBudget => "Time below a budget",
            Self::MinReady => "Fewest ready",
            Self::OutagesUnfinished => "Down at the end",
            Self::BudgetsUnmet => "Budgets unmet at the end",
            Self::WarmStarts => "Warm starts",
        }
    }

    /// Whether it is a time from arrival to start.
    pub const fn is_wait(self) -> bool {
        use Metric::*;
        matches!(self, WaitMean | WaitP50 | WaitP90 | WaitP95 | WaitP99 | WaitP999 | WorstWaitP99)
    }

    /// Whether it is a time from arrival to completion.
    pub const fn is_latency(self) -> bool {
        use Metric::*;
        matches!(self, LatencyP50 | LatencyP90 | LatencyP95 | LatencyP99 | LatencyP999 | WorstLatencyP99)
    }

    /// The kinds of workload that have it. A metric of the group has none.
    pub const fn work_kinds(self) -> &'static [WorkKind] {
        use Metric::*;
        match self {
            UnservedShare => WorkKind::ALL,
            WorkInitial | WorkArrived | WorkRetried | WorkCompleted | WorkLost | WorkLostToDrain | WorkLostToFaults
            | WorkRejected | WorkUnfinished | LostShare => &[WorkKind::Jobs, WorkKind::Requests, WorkKind::Connections],
            _ if self.is_wait() || self.is_latency() => &[WorkKind::Jobs, WorkKind::Requests],
            _ => &[],
        }
    }

    /// The metrics that a workload of this kind has.
    pub fn all_for(kind: WorkKind) -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().filter(move |metric| metric.work_kinds().contains(&kind))
    }

    /// This metric for one workload or app alone.
    pub fn of(self, name: Name) -> MetricKey {
        MetricKey { metric: self, subject: Some(name) }
    }
}

/// A metric of the whole run, or of one workload or app: `wait_p95`, `wait_p95.reports` or `min_ready.api`.
///
/// A map with these keys can be indexed by a plain [`Metric`] too.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MetricKey {
    /// What is measured.
    pub metric: Metric,
    /// The workload or app, if it is of one alone.
    pub subject: Option<Name>,
}

impl MetricKey {
    /// What it is measured in.
    pub const fn unit(&self) -> Unit {
        self.metric.unit()
    }

    /// Its name as a heading, in the `words` of the scenario's orchestrator.
    pub fn title(&self, words: Words) -> String {
        let title = self.metric.title(words);
        self.subject.as_ref().map_or_else(|| title.into(), |subject| format!("{title} ({subject})"))
    }
}

impl From<Metric> for MetricKey {
    fn from(metric: Metric) -> Self {
        Self { metric, subject: None }
    }
}

impl PartialEq<Metric> for MetricKey {
    fn eq(&self, metric: &Metric) -> bool {
        self.metric == *metric && self.subject.is_none()
    }
}

/// Without a subject it hashes as its metric does, which a lookup by [`Metric`] relies on.
impl Hash for MetricKey {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.metric.hash(state);
        self.subject.iter().for_each(|subject| subject.hash(state));
    }
}

impl indexmap::Equivalent<MetricKey> for Metric {
    fn equivalent(&self, key: &MetricKey) -> bool {
        key == self
    }
}

impl fmt::Display for MetricKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.subject {
            Some(subject) => f.pad(&format!("{}.{subject}", self.metric)),
            None => self.metric.fmt(f),
        }
    }
}

/// No metric's name holds a dot, so all that follows the first one is the subject's.
fn split_key(text: &str) -> (&str, Option<&str>) {
    text.split_once('.').map_or((text, None), |(metric, subject)| (metric, Some(subject)))
}

impl FromStr for MetricKey {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, subject) = split_key(text);
        let names = || Metric::ALL.iter().map(|metric| metric.as_str());
        let metric = Metric::parse(name).ok_or_else(|| format!("no such metric; {}", did_you_mean(name, names())))?;
        Ok(Self { metric, subject: subject.map(str::parse).transpose()? })
    }
}

impl Serialize for MetricKey {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for MetricKey {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let (name, subject) = split_key(&text);
        let metric = Metric::deserialize(serde::de::value::StrDeserializer::<D::Error>::new(name))?;
        Ok(Self { metric, subject: subject.map(str::parse).transpose().map_err(serde::de::Error::custom)? })
    }
}
