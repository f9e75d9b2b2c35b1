//! The enums that events use, whose values each serialize as one word.

use asgsim_scenario::{Name, UpdateStack};
use serde::Serialize;

/// Defines enums whose values print and serialize as one word.
macro_rules! words {
    ($($(#[$meta:meta])* pub enum $name:ident { $($(#[doc = $doc:literal])+ $variant:ident = $word:literal,)+ })+) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
        pub enum $name {
            $($(#[doc = $doc])+ #[serde(rename = $word)] $variant,)+
        }

        impl $name {
            /// Every value.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The word that events use.
            pub const fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $word,)+ }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }
    )+};
}
pub(super) use words;

words! {
    /// A milestone of a run.
    pub enum RunPhase {
        /// The starting fleet has been listed.
        Started = "started",
        /// The duration is over. From here on, only instances that were leaving are followed.
        Stopped = "stopped",
        /// Nothing more happens.
        Finished = "finished",
    }

    /// Why an instance comes or goes.
    #[non_exhaustive]
    pub enum Cause {
        /// It was launched because the group was short of its desired capacity.
        ScaleOut = "scale-out",
        /// It was attached by hand.
        Attached = "attached",
        /// The group was above its desired capacity.
        ScaleIn = "scale-in",
        /// It was marked Unhealthy.
        Unhealthy = "unhealthy",
        /// A call named it.
        User = "user",
        /// Its launching hook ended in ABANDON.
        LaunchAbandoned = "launch-abandoned",
        /// The zones were out of balance.
        ZoneRebalance = "zone-rebalance",
        /// An instance refresh replaced it.
        InstanceRefresh = "instance-refresh",
        /// It reached the maximum instance lifetime.
        MaxLifetime = "max-lifetime",
        /// It was Spot, and at risk of interruption.
        CapacityRebalance = "capacity-rebalance",
        /// The group was deleted by force.
        GroupDeleted = "group-deleted",
        /// A stack update replaced it, or deleted its group.
        StackUpdate = "stack-update",
        /// The warm pool had too few, or too many.
        WarmPool = "warm-pool",
        /// A real history gives a reason that no run has, or gives none.
        Other = "other",
    }

    /// What changed the desired capacity.
    #[non_exhaustive]
    pub enum DesiredCause {
        /// It is the starting value or, after a gap in a real history, the value that is found.
        Start = "start",
        /// A call.
        User = "user",
        /// A scaling policy.
        Policy = "policy",
        /// A scheduled action.
        Schedule = "schedule",
        /// In a real history, something that no run has.
        Other = "other",
    }

    /// The state of an alarm.
    pub enum AlarmState {
        /// Too few of its datapoints breach.
        Ok = "OK",
        /// Enough of them breach, so it invokes its policy.
        Alarm = "ALARM",
        /// It has too little data to say. Every alarm starts here.
        InsufficientData = "INSUFFICIENT_DATA",
    }

    /// What keeps a group from scaling in.
    #[non_exhaustive]
    pub enum Obstacle {
        /// Every instance that could go is protected or in Standby.
        Protection = "protection",
        /// The custom policy offered no instance that could go.
        CustomPolicy = "custom-policy",
    }

    /// The state of a machine, as the cloud's compute service knows it.
    #[non_exhaustive]
    pub enum Machine {
        /// It has not started yet. No event says so.
        Pending = "pending",
        /// It runs, and is billed.
        Running = "running",
        /// It has crashed, or has been stopped or hibernated for reuse.
        Stopped = "stopped",
        /// It has been told to stop, for the warm pool.
        Stopping = "stopping",
        /// It has been told to hibernate, for the warm pool, and is billed until it has.
        Hibernating = "hibernating",
        /// It has been told to shut down.
        ShuttingDown = "shutting-down",
        /// It is gone.
        Terminated = "terminated",
    }

    /// An instance's state at the load balancer.
    #[non_exhaustive]
    pub enum TargetState {
        /// It is registered, and has not yet passed or failed its health checks.
        Initial = "initial",
        /// It gets traffic.
        Healthy = "healthy",
        /// It gets traffic only if no target is healthy.
        Unhealthy = "unhealthy",
        /// It gets nothing new, and keeps what it has until the deregistration delay ends.
        Draining = "draining",
        /// It is no longer registered.
        Unused = "unused",
    }

    /// One end of an instance's warmup.
    pub enum WarmupPhase {
        /// The instance is about to enter service.
        Started = "started",
        /// It is warm.
        Ended = "ended",
    }

    /// A step toward a Spot machine's interruption.
    #[non_exhaustive]
    pub enum SpotPhase {
        /// It is at risk.
        Recommendation = "recommendation",
        /// It will be taken back.
        Notice = "notice",
        /// It is taken back.
        Reclaimed = "reclaimed",
    }

    /// Why a launch could not be made.
    #[non_exhaustive]
    pub enum LaunchFailure {
        /// No zone that it may use is up.
        ZoneOutage = "zone-outage",
        /// None of its instance types is available in the market that it needs.
        NoCapacity = "no-capacity",
        /// In a real history, EC2 refused it.
        Refused = "refused",
    }

    /// What cut work off.
    #[non_exhaustive]
    pub enum LossCause {
        /// The load balancer's deregistration delay ended.
        Deregistration = "deregistration",
        /// The machine was shut down.
        Shutdown = "shutdown",
        /// The machine crashed.
        Crash = "crash",
        /// A Spot interruption took the machine.
        Spot = "spot",
        /// The replica that held it exited, or was killed.
        ReplicaStopped = "replica-stopped",
    }

    /// Why work was turned away.
    #[non_exhaustive]
    pub enum RejectionReason {
        /// No instance was taking it.
        NoInstance = "no-instance",
        /// It was routed to an instance whose application had not started.
        NotStarted = "not-started",
        /// The slots and the queue were full.
        Full = "full",
        /// It was routed to a replica that had been sent SIGTERM.
        Stopping = "stopping",
    }

    /// What set a health mark.
    #[non_exhaustive]
    pub enum HealthCause {
        /// The instance was listed with it.
        Listed = "listed",
        /// A call.
        User = "user",
        /// The machine is not running.
        NotRunning = "not-running",
        /// The machine's status check fails.
        StatusCheck = "status-check",
        /// The load balancer's probes fail.
        LoadBalancer = "load-balancer",
    }

    /// What ended a wait.
    #[non_exhaustive]
    pub enum EndedBy {
        /// The hook's modelled handler.
        Handler = "handler",
        /// A call that completed it or deleted its hook.
        Action = "action",
        /// The heartbeat timeout.
        HeartbeatTimeout = "heartbeat-timeout",
        /// The limit on the whole wait.
        GlobalTimeout = "global-timeout",
        /// Another hook's result, or a termination or deletion that overtook it.
        Cancelled = "cancelled",
    }

    /// What a modelled handler did.
    #[non_exhaustive]
    pub enum HandlerPhase {
        /// It never got the notice.
        Missed = "missed",
        /// It got the notice, but is busy with others.
        Queued = "queued",
        /// It began.
        Started = "started",
        /// It stopped sending heartbeats, and gave no result.
        GaveUp = "gave-up",
        /// It ran on the machine, and the machine is down.
        Died = "died",
    }
}

impl DesiredCause {
    /// Whether a `desired` event with this cause and this `by` is of a stack update's making.
    pub fn is_stack_update(self, by: Option<&Name>) -> bool {
        self == Self::User && by.is_some_and(|by| *by == UpdateStack::NAME)
    }
}

impl Machine {
    /// Whether its time is billed.
    pub const fn is_billed(self) -> bool {
        matches!(self, Self::Running | Self::Hibernating)
    }
}
