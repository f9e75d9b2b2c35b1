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
    FallsBehind(Name),
    NoHook,
    OutlastsHook(Name),
    OutlastsDeregistration,
    Rebalancing,
    Spot,
    SkipsHooks,
    Crash,
    ShortGrace,
    CapacityGap(Cause),
    ProtectionStalls(Cause),
    RolloutFails,
    BalancerChecksOff,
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
            Self::Spot | Self::DrainOutlastsSpot => "spot-outlasted-by-drain",
            Self::SkipsHooks | Self::Crash => "work-cut-off",
            Self::ShortGrace => "grace-shorter-than-startup",
            Self::CapacityGap(_) => "capacity-gap",
            Self::RolloutFails => "rollout-cannot-finish",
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
