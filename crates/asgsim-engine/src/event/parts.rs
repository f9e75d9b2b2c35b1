//! What the larger events carry.

use std::fmt;

use asgsim_kernel::{Span, Time};
use asgsim_scenario::{
    HookResult, InstanceId, ListedPolicy, Market, Name, Process, Provider, RemovalPolicy, State, TerminationPolicy,
    Transition, Zone,
};
use serde::{Serialize, Serializer};

use super::{Cause, EndedBy, HealthCause, LaunchFailure, RejectionReason, RolloutError, RolloutStatus, Rule, Unknown};

/// The settings of a group that bear on what may happen in it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct GroupSettings {
    /// Whose rules it follows.
    pub provider: Provider,
    /// The least desired capacity.
    pub min_size: u32,
    /// The greatest desired capacity.
    pub max_size: u32,
    /// The zones that it launches in.
    pub availability_zones: Vec<Zone>,
    /// The template or configuration that it launches from, if it names one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub launches_from: Option<asgsim_scenario::LaunchSource>,
    /// Its termination or removal policies, in order.
    pub policies: Vec<Policy>,
    /// Whether its scale-in takes from the fullest zones.
    pub balances_zones: bool,
    /// The band that its replacements keep to, if it has a policy for that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance_maintenance_policy: Option<asgsim_scenario::MaintenancePolicy>,
    /// The processes that are suspended.
    pub suspended_processes: Vec<Process>,
}

impl GroupSettings {
    /// Whether the user's own function is among its policies.
    pub fn has_custom_policy(&self) -> bool {
        self.policies.iter().any(Policy::is_custom)
    }
}

/// One of the policies that choose which instance goes. It prints and serializes as its provider names it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Policy {
    /// One of AWS's termination policies.
    Termination(ListedPolicy),
    /// One of Alibaba's removal policies.
    Removal(RemovalPolicy),
}

impl Policy {
    /// Whether it is the user's own function.
    pub fn is_custom(&self) -> bool {
        match self {
            Self::Termination(listed) => listed.policy == TerminationPolicy::Custom,
            Self::Removal(policy) => *policy == RemovalPolicy::CustomPolicy,
        }
    }
}

impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Termination(listed) => listed.fmt(f),
            Self::Removal(policy) => policy.fmt(f),
        }
    }
}

/// An instance's move to a lifecycle state.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StateChange {
    /// Which instance.
    pub instance: InstanceId,
    /// The state it was in, unless it is new to the group.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<State>,
    /// The state it is in now.
    pub to: State,
    /// Why, on the first step of its way in or out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// Its zone.
    pub zone: Zone,
    /// Whether it is protected from scale-in.
    pub protected: bool,
    /// How it was bought.
    pub market: Market,
    /// What else is known of it, whenever it joins the group.
    #[serde(flatten)]
    pub details: Option<Box<Details>>,
}

/// An instance's details, which are given once, when it joins the group.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Details {
    /// The units of capacity that it gives.
    pub weight: u32,
    /// Its age, if known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub age: Option<Span>,
    /// Its type, if known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance_type: Option<Name>,
    /// The template or configuration that it was launched from, if known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub launched_from: Option<asgsim_scenario::LaunchSource>,
    /// Its price for an hour, if known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hourly_price: Option<f64>,
    /// Whether it was added by hand and not entrusted, so that its machine runs on when it is removed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub borrowed: bool,
}

impl StateChange {
    /// Whether a launch takes the instance from the warm pool.
    pub fn is_warm_start(&self) -> bool {
        self.to == State::Pending && self.from.is_some_and(State::is_warm)
    }
}

/// An instance refresh's move to a status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct RefreshChange {
    /// The status.
    pub to: RolloutStatus,
    /// The share that has been replaced.
    pub percentage_complete: u32,
    /// Why it failed or began to roll back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<&'static str>,
    /// The share of the desired capacity that it keeps ready.
    pub min_healthy_percentage: u32,
    /// The share that it lets be in service or pending.
    pub max_healthy_percentage: u32,
    /// Whether it replaces protected instances.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub takes_protected: bool,
    /// Whether it terminates instances in Standby.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub takes_standby: bool,
}

/// What made an instance refresh, or its rollback, fail.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "cause", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum RefreshFailure {
    /// Alarms that it watches are in ALARM.
    Alarm {
        /// Which.
        alarms: Vec<Name>,
    },
    /// For an hour it could replace nobody.
    Stalled(Stall),
    /// For an hour no new instance became ready.
    NewInstances {
        /// The latest thing that went wrong with one.
        last: LaunchProblem,
    },
    /// It has been replacing instances for 14 days.
    Deadline,
}

impl RefreshFailure {
    /// Its kind, as the `rollout` event gives it.
    pub const fn error(&self) -> RolloutError {
        match self {
            Self::Alarm { .. } => RolloutError::Alarm,
            Self::Stalled(_) => RolloutError::Stalled,
            Self::NewInstances { .. } => RolloutError::NewInstances,
            Self::Deadline => RolloutError::Deadline,
        }
    }
}

/// The instances that held an instance refresh up. With none, its healthy percentages left no room to replace one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Stall {
    /// Those that it waited for, as they are protected from scale-in.
    pub protected: Vec<InstanceId>,
    /// Those that it waited for, as they are in Standby.
    pub standby: Vec<InstanceId>,
    /// Those that are Unhealthy and have not been replaced, so that too little capacity is ready.
    pub unhealthy: Vec<InstanceId>,
    /// Those that it could have replaced, had the custom termination policy offered them.
    pub not_offered: Vec<InstanceId>,
}

/// How an attempt to bring a new instance into service failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum LaunchProblem {
    /// The launch could not be made.
    LaunchFailed {
        /// Where the group wanted it.
        zone: Zone,
        /// Why not.
        reason: LaunchFailure,
    },
    /// A launching hook ended in ABANDON.
    LaunchAbandoned {
        /// The instance that it held.
        instance: InstanceId,
    },
    /// It was marked Unhealthy before it had passed a health check.
    Unhealthy {
        /// Which.
        instance: InstanceId,
        /// What marked it.
        cause: HealthCause,
    },
}

/// A period in which some of one workload was turned away, for one reason.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Rejections {
    /// Whose.
    pub workload: Name,
    /// How many jobs, requests or connections.
    pub count: u64,
    /// Why.
    pub reason: RejectionReason,
    /// When the first was.
    pub first: Time,
    /// When the last was.
    pub last: Time,
}

/// What became of a run's work.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct WorkSummary {
    /// The counts of each workload that is not a `load`.
    pub workloads: Vec<WorkCounts>,
    /// The totals of each that is.
    pub loads: Vec<LoadTotals>,
    /// The times of all jobs and requests together.
    #[serde(flatten)]
    pub times: WorkTimes,
}

/// How long work took from its arrival: to its start, which is the wait, and to its completion, which is the latency.
///
/// Work that arrived before the run is left out. What is left queued counts as if it started at the end. What is left in
/// flight is timed to its own end, but only if it has already taken longer than any piece that did complete.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct WorkTimes {
    /// How many of the waits ended in a real start.
    pub timed_starts: u64,
    /// How many of the latencies ended in a real completion.
    pub timed_completions: u64,
    /// The mean wait.
    pub wait_mean: Option<Span>,
    /// The median wait.
    pub wait_p50: Option<Span>,
    /// The 90th percentile.
    pub wait_p90: Option<Span>,
    /// The 95th percentile.
    pub wait_p95: Option<Span>,
    /// The 99th percentile.
    pub wait_p99: Option<Span>,
    /// The 99.9th percentile.
    pub wait_p999: Option<Span>,
    /// The highest 99th percentile of any one window of arrivals.
    pub worst_wait_p99: Option<Span>,
    /// The median latency.
    pub latency_p50: Option<Span>,
    /// The 90th percentile.
    pub latency_p90: Option<Span>,
    /// The 95th percentile.
    pub latency_p95: Option<Span>,
    /// The 99th percentile.
    pub latency_p99: Option<Span>,
    /// The 99.9th percentile.
    pub latency_p999: Option<Span>,
    /// The highest 99th percentile of any one window of arrivals.
    pub worst_latency_p99: Option<Span>,
}

/// What came of a workload that is carried as averages, and so need not come in whole pieces.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LoadTotals {
    /// Which workload.
    pub workload: Name,
    /// How much came.
    pub arrived: f64,
    /// How much of that found no slot on an instance that served.
    pub dropped: f64,
}

/// The counts of one workload: initial + arrived + retried = completed + lost + rejected + unfinished.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct WorkCounts {
    /// Which workload.
    pub workload: Name,
    /// In flight at the start.
    pub initial: u64,
    /// New arrivals.
    pub arrived: u64,
    /// Lost, and then come back.
    pub retried: u64,
    /// Done.
    pub completed: u64,
    /// Cut off.
    pub lost: u64,
    /// Turned away, for want of an instance or of room in a queue.
    pub rejected: u64,
    /// Queued or in flight at the end.
    pub unfinished: u64,
    /// The part of `lost` and `unfinished` that never started.
    pub unstarted: u64,
    /// Its times, unless it is of connections.
    #[serde(flatten)]
    pub times: Option<WorkTimes>,
}

impl WorkCounts {
    /// All counts at zero.
    pub fn new(workload: Name) -> Self {
        Self {
            workload,
            initial: 0,
            arrived: 0,
            retried: 0,
            completed: 0,
            lost: 0,
            rejected: 0,
            unfinished: 0,
            unstarted: 0,
            times: None,
        }
    }
}

/// What one rule did on the way to a pick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Step {
    /// The rule.
    #[serde(serialize_with = "as_text")]
    pub rule: Rule,
    /// Whether it ran as a part of AWS's `Default` policy.
    pub in_default: bool,
    /// How many instances reached it.
    pub saw: usize,
    /// How many it passed on.
    pub kept: usize,
    /// The fact that it lacked to tell apart those it kept.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "by_name")]
    pub unknown: Option<Unknown>,
}

impl From<&asgsim_select::Step> for Step {
    fn from(step: &asgsim_select::Step) -> Self {
        Self { rule: step.rule, in_default: step.in_default, saw: step.saw, kept: step.kept, unknown: step.unknown }
    }
}

fn by_name<S: Serializer>(unknown: &Option<Unknown>, serializer: S) -> Result<S::Ok, S::Error> {
    unknown.map(Unknown::name).serialize(serializer)
}

pub(crate) fn as_text<S: Serializer>(value: &impl fmt::Display, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(value)
}

/// A step in a hook's wait.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "phase", rename_all = "kebab-case")]
pub enum HookPhase {
    /// The wait began.
    Started {
        /// The kind of hook.
        transition: Transition,
        /// How long it lasts without a heartbeat.
        heartbeat_timeout: Span,
        /// What names this wait in calls.
        token: Token,
    },
    /// A heartbeat restarted its timer.
    Heartbeat,
    /// It ended.
    Ended {
        /// With what result.
        result: HookResult,
        /// By what.
        by: EndedBy,
    },
}

/// Names one wait. It reads as a UUID.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Token(pub [u64; 2]);

impl Token {
    /// Whether this is how the token is written. A call may compare one text with every open wait, so the first digits
    /// are tried before the token is written out.
    pub(crate) fn is_written(self, text: &str) -> bool {
        let first_digits = text.get(..8).and_then(|digits| u64::from_str_radix(digits, 16).ok());
        first_digits == Some(self.0[0] >> 32) && text == self.to_string()
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [high, low] = self.0;
        let (a, b, c) = (high >> 32, high >> 16 & 0xffff, high & 0xfff);
        write!(f, "{a:08x}-{b:04x}-4{c:03x}-{:04x}-{:012x}", low >> 50 | 0x8000, low & 0xffff_ffff_ffff)
    }
}

impl Serialize for Token {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        as_text(self, serializer)
    }
}
