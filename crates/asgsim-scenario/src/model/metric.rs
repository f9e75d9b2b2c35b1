//! What a run measures.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::read::did_you_mean;
use crate::{Name, Words, WorkKind};

// New metrics go last, so that the columns of a CSV file keep their places.
keyword_enum! {
    /// Something that a run measures.
    #[non_exhaustive]
    pub enum Metric {
        /// New machines, for the warm pool too: not the starting ones, attached ones or those back from Standby or the pool.
        Launched = "launched",
        /// Instances that reached their final state.
        Terminated = "terminated",
        /// Actions that the provider would refuse.
        Refused = "refused",
        /// Waits ended by either timeout.
        HookTimeouts = "hook_timeouts",
        /// Waits that ended in ABANDON, by a call or a timeout.
        HooksAbandoned = "hooks_abandoned",
        /// The median time from Terminating to Terminated or Retained.
        DrainTimeP50 = "drain_time_p50",
        DrainTimeP99 = "drain_time_p99",
        DrainTimeMax = "drain_time_max",
        /// The fewest instances in service at any moment.
        MinInService = "min_in_service",
        /// The most machines running at any moment.
        MaxRunning = "max_running",
        /// Billed hours within the run's duration, and those of drains that outlast it.
        InstanceHours = "instance_hours",
        /// The part of those that leaving instances ran.
        DrainingHours = "draining_hours",
        /// The price of the billed hours.
        Cost = "cost",
        /// Work in flight at the start.
        WorkInitial = "work_initial",
        WorkArrived = "work_arrived",
        WorkRetried = "work_retried",
        WorkCompleted = "work_completed",
        /// Work that was cut off.
        WorkLost = "work_lost",
        /// Work cut off by deregistration or shutdown.
        WorkLostToDrain = "work_lost_to_drain",
        /// Work cut off by a crash or a Spot interruption.
        WorkLostToFaults = "work_lost_to_faults",
        /// Work that found no instance or a full queue.
        WorkRejected = "work_rejected",
        /// Work queued or in flight at the end.
        WorkUnfinished = "work_unfinished",
        /// The mean time from arrival to start.
        WaitMean = "wait_mean",
        WaitP99 = "wait_p99",
        /// The median time from arrival to completion.
        LatencyP50 = "latency_p50",
        LatencyP99 = "latency_p99",
        /// The fewest instances that could take work.
        MinServing = "min_serving",
        /// The time for which none could, while the desired capacity was above 0. For an app, the same of its replicas.
        OutageTime = "outage_time",
        /// Rollouts that failed, or rolled back by themselves.
        RolloutsFailed = "rollouts_failed",
        /// Rollouts that were under way when the duration ended.
        RolloutsUnfinished = "rollouts_unfinished",
        /// The length of the longest rollout.
        RolloutTime = "rollout_time",
        /// Lost work, over that which was there at the start or arrived.
        LostShare = "lost_share",
        /// The share of arrivals that were rejected, dropped or never started, in the workload that fares worst.
        UnservedShare = "unserved_share",
        WaitP50 = "wait_p50",
        WaitP90 = "wait_p90",
        WaitP95 = "wait_p95",
        WaitP999 = "wait_p999",
        LatencyP90 = "latency_p90",
        LatencyP95 = "latency_p95",
        LatencyP999 = "latency_p999",
        /// The highest 99th percentile of any one window of arrivals.
        WorstWaitP99 = "worst_wait_p99",
        WorstLatencyP99 = "worst_latency_p99",
        /// Replicas that a drain made terminate.
        ReplicasEvicted = "replicas_evicted",
        /// Replicas that the end of their grace period or of their machine cut off, other than a daemon's.
        ReplicasKilled = "replicas_killed",
        /// Drains that timed out, were refused for good, or were cut short. Each attempt counts.
        DrainsFailed = "drains_failed",
        /// Drains that were under way when the duration ended, on instances that were not leaving.
        DrainsUnfinished = "drains_unfinished",
        /// The time for which any disruption budget had fewer ready replicas than it needs, or any ECS service than its floor.
        TimeBelowBudget = "time_below_budget",
        /// The fewest replicas of an app that could serve. For the whole run, the lowest of any but a daemon.
        MinReady = "min_ready",
        /// Outages of the instances or of an app that were still going on at the end. `outage_time` is then a lower bound.
        OutagesUnfinished = "outages_unfinished",
        /// Budgets and floors that had too few ready replicas when the run ended, so that `time_below_budget` is only a lower bound.
        BudgetsUnmet = "budgets_unmet",
        /// Instances taken from the warm pool.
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
