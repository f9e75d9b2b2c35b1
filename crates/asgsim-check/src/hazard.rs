//! The causes of harm that probes can see. Each gives one finding, with one fix.

use asgsim_engine::event::Cause;
use asgsim_scenario::{Finding, Name};

/// A name is that of the hook, policy, budget, app or service at fault.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Hazard {
    // A budget or a service that allows nothing defeats any drainer, so its fix is sought before theirs.
    BudgetBlocks(Name),
    CannotDrain(Name),
    NoNodeDrainer,
    NoSpotDrainer,
    NoRoom,
    OutlastsGrace(Name),
    StopsListeningEarly(Name),
    OutlastsReplica(Name),
    OutlastsTaskDelay(Name),
    TrustsRunningCount(Name),
    DrainOutlastsHook(Name),
    DeregistrationOutlastsSpot,
    DrainOutlastsSpot,
    RebalancesAgainstAutoscaler,
    StaysDown(Name),
    // A handler that does not get to finish is the cause of any loss behind it, so its fix is sought first.
    SlowHeartbeat(Name),
    GlobalTimeout(Name),
    NeverCompleted(Name),
    MissesWarmStart(Name),
    FallsBehind(Name),
    NoHook,
    OutlastsHook(Name),
    OutlastsDeregistration,
    Rebalancing,
    // A warning may be all that the work needs, so this fix is sought before one that gives Spot up.
    WarnedSpot,
    Spot,
    SkipsHooks,
    Crash,
    ShortGrace,
    CapacityGap(Cause),
    ProtectionStalls(Cause),
    RolloutFails,
    SlowDeletion,
    BalancerChecksOff,
    BadRelease,
    DrainsOverlap,
    KeepsRaisedCapacity,
    UndoesScaling { by_policy: bool },
    StartsSmaller,
    StalePool,
    StuckAtZero,
    ShortWarmup(Name),
    Flapping,
    StallsScaling(Name),
    AllProtected,
    Overloaded,
}

/// A hazard, and the workload that lost work to it if one did.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Harm {
    pub hazard: Hazard,
    pub workload: Option<Name>,
}

impl Hazard {
    /// Whether a fix for this one is still worth having if it brings `new` to light.
    pub fn tolerates(&self, new: &Self) -> bool {
        match new {
            // A longer drain can hold simple scaling up, last until a Spot notice runs out, or meet a budget or a
            // service that was never asked before. None of these is worse than before.
            Self::StallsScaling(_) | Self::Spot | Self::DrainOutlastsSpot | Self::DeregistrationOutlastsSpot => true,
            Self::BudgetBlocks(_) | Self::CannotDrain(_) => true,
            Self::WarnedSpot => true,
            // A longer drain can also outlast a stack update's batch, or its deletion. And an update that has come to
            // wait, or to roll back, gives the desired capacity and the pool time to change.
            Self::DrainsOverlap | Self::SlowDeletion => true,
            Self::UndoesScaling { .. } | Self::KeepsRaisedCapacity | Self::StalePool => true,
            Self::NoRoom => matches!(self, Self::NoNodeDrainer | Self::NoHook),
            _ => false,
        }
    }

    /// Whether `other` is the same loss under another name, so that a fix which only turns this into it mends nothing.
    pub fn lives_on_as(&self, other: &Self) -> bool {
        match self {
            Self::DeregistrationOutlastsSpot => *other == Self::DrainOutlastsSpot,
            Self::NoRoom | Self::TrustsRunningCount(_) => matches!(other, Self::DrainOutlastsHook(_)),
            _ => false,
        }
    }

    pub fn code(&self) -> &'static str {
        match self {
            Self::BudgetBlocks(_) => "budget-blocks-drain",
            Self::NoNodeDrainer | Self::NoSpotDrainer => "no-node-drainer",
            Self::CannotDrain(_) => Finding::SERVICE_CANNOT_DRAIN,
            Self::NoRoom => "no-room-for-replacement",
            Self::TrustsRunningCount(_) => "handler-trusts-running-count",
            Self::DeregistrationOutlastsSpot => "deregistration-outlasts-spot",
            Self::ProtectionStalls(_) => "protection-stalls-refresh",
            Self::OutlastsGrace(_) => "replica-outlasts-grace",
            Self::StopsListeningEarly(_) => "pre-stop-too-short",
            Self::OutlastsReplica(_) => "work-outlasts-replica",
            Self::StaysDown(_) => "app-stays-down",
            Self::SlowHeartbeat(_) => "heartbeat-too-slow",
            Self::GlobalTimeout(_) => "global-timeout-too-short",
            Self::NeverCompleted(_) => "hook-never-completed",
            Self::FallsBehind(_) => "handler-falls-behind",
            Self::NoHook => "no-terminating-hook",
            Self::OutlastsHook(_) | Self::DrainOutlastsHook(_) => "work-outlasts-hook",
            Self::OutlastsDeregistration | Self::OutlastsTaskDelay(_) => "work-outlasts-deregistration",
            Self::Rebalancing | Self::RebalancesAgainstAutoscaler => "zone-rebalance-cuts-work",
            Self::Spot | Self::WarnedSpot | Self::DrainOutlastsSpot => "spot-outlasted-by-drain",
            Self::SkipsHooks | Self::Crash => "work-cut-off",
            Self::ShortGrace => "grace-shorter-than-startup",
            Self::CapacityGap(_) => "capacity-gap",
            Self::RolloutFails | Self::SlowDeletion => "rollout-cannot-finish",
            Self::BadRelease => "bad-release-not-contained",
            Self::DrainsOverlap => "drains-overlap",
            Self::KeepsRaisedCapacity => "rollback-keeps-raised-capacity",
            Self::UndoesScaling { .. } | Self::StartsSmaller => "update-undoes-scaling",
            Self::StalePool => "pool-keeps-old-version",
            Self::MissesWarmStart(_) => "launch-hook-misses-warm-start",
            Self::BalancerChecksOff => "balancer-checks-off",
            Self::StuckAtZero => "stuck-at-zero",
            Self::ShortWarmup(_) => "warmup-shorter-than-startup",
            Self::Flapping => "scaling-flaps",
            Self::StallsScaling(_) => "hook-stalls-simple-scaling",
            Self::Overloaded => "fleet-overloaded",
            Self::AllProtected => "all-instances-protected",
        }
    }
}
