//! The `[[instances]]` list: the fleet at the start.

use asgsim_kernel::Span;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Date, InstanceId, LaunchSource, LaunchTemplate, Name, Provider, Zone};

/// An instance that exists when the run starts. If you list none, the group starts with enough instances for its
/// desired capacity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InstanceKeys {
    /// The instance's id. It must be unique, and cannot be `idle`, `busy`, `oldest` or `random`.
    pub id: InstanceId,
    /// The instance's availability zone. Required if the group has several zones.
    pub zone: Option<Zone>,
    /// How long before the start of the run the instance was launched. Instances of unknown age tie when a policy
    /// compares ages. Default: unknown.
    pub age: Option<Span>,
    /// When the instance was launched, instead of `age`. It cannot be after the scenario's `start`. Default: unknown.
    pub launch_time: Option<Date>,
    /// The lifecycle state, which must be one of the provider's own. An instance in a transitional state starts that
    /// stage from its beginning. `Detached` lists a machine for an action to attach later. Default: `"InService"`.
    pub state: Option<State>,
    /// Whether the instance is protected from scale-in.
    #[serde(default)]
    pub protected: bool,
    /// The template from which the instance was launched. Default: the group's.
    pub launch_template: Option<LaunchTemplate>,
    /// The configuration from which the instance was launched, instead of a template. Default: the group's.
    pub launch_configuration: Option<Name>,
    /// Whether the instance was attached by hand, and so has no template or configuration.
    #[serde(default)]
    pub attached: bool,
    /// Alibaba only. Whether the group may release the machine of this attached instance when it removes the instance.
    #[serde(default)]
    pub entrusted: bool,
    /// Whether the instance is On-Demand or Spot.
    #[serde(default)]
    pub market: Market,
    /// The instance's type, such as `m5.large`. Default: unknown.
    pub instance_type: Option<Name>,
    /// The capacity units that the instance provides. A weight that the group gives to its type takes precedence.
    /// Range: 1 to 999. Default: `1`.
    pub weighted_capacity: Option<u32>,
    /// The health status that the group has recorded for the instance.
    #[serde(default)]
    pub health_status: Health,
    /// AWS only. EC2's termination protection, which blocks only the `terminate-instances` action. A Spot instance
    /// cannot have it.
    #[serde(default)]
    pub disable_api_termination: bool,
    /// Alibaba only. The price per vCPU, by which a group that optimises cost chooses the instance to remove. Default:
    /// from the instance's type; otherwise unknown.
    pub vcpu_price: Option<f64>,
}

impl InstanceKeys {
    /// An instance with an id and no other key.
    pub fn new(id: InstanceId) -> Self {
        Self {
            id,
            zone: None,
            age: None,
            launch_time: None,
            state: None,
            protected: false,
            launch_template: None,
            launch_configuration: None,
            attached: false,
            entrusted: false,
            market: Market::default(),
            instance_type: None,
            weighted_capacity: None,
            health_status: Health::default(),
            disable_api_termination: false,
            vcpu_price: None,
        }
    }
}

/// An instance of the starting fleet, with every default filled in.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Instance {
    /// Its id.
    pub id: InstanceId,
    /// Its zone.
    pub zone: Zone,
    /// Its age at the start, if known.
    pub age: Option<Span>,
    /// The state it is in.
    pub state: State,
    /// Whether it is protected from scale-in.
    pub protected: bool,
    /// Where it came from.
    pub origin: Origin,
    /// Whether the group may reclaim its machine, though it was added by hand.
    pub entrusted: bool,
    /// How it was bought.
    pub market: Market,
    /// Its type, if known.
    pub instance_type: Option<Name>,
    /// The units of capacity that it gives.
    pub weight: u32,
    /// What the group believes of its health.
    pub health: Health,
    /// EC2's termination protection.
    pub disable_api_termination: bool,
    /// Its price per vCPU, if known.
    pub vcpu_price: Option<f64>,
}

/// Where an instance came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The group launched it, from this source if the scenario names one.
    Launched(Option<LaunchSource>),
    /// It was added by hand.
    Attached,
}

keyword_enum! {
    /// How an instance is bought.
    #[derive(Default)]
    pub enum Market {
        #[default]
        OnDemand = "on-demand",
        Spot = "spot",
    }
}

keyword_enum! {
    /// What a group believes of an instance's health.
    #[derive(Default)]
    pub enum Health {
        #[default]
        Healthy = "Healthy",
        Unhealthy = "Unhealthy",
    }
}

keyword_enum! {
    /// An instance's lifecycle state, in its provider's words.
    #[non_exhaustive]
    pub enum State {
        Pending = "Pending",
        PendingWait = "Pending:Wait",
        PendingProceed = "Pending:Proceed",
        InService = "InService",
        EnteringStandby = "EnteringStandby",
        Standby = "Standby",
        Detaching = "Detaching",
        Detached = "Detached",
        Terminating = "Terminating",
        TerminatingWait = "Terminating:Wait",
        TerminatingProceed = "Terminating:Proceed",
        TerminatingRetained = "Terminating:Retained",
        Terminated = "Terminated",
        /// Alibaba: in service, and protected from scale-in.
        Protected = "Protected",
        /// Alibaba: parked for reuse.
        Stopped = "Stopped",
        Removing = "Removing",
        RemovingWait = "Removing:Wait",
        Removed = "Removed",
        /// Taken as in service.
        ReplacingRootVolume = "ReplacingRootVolume" | "ReplacingRootVolume:Wait" | "ReplacingRootVolume:Proceed"
            | "RootVolumeReplaced",
        /// Left out of the run.
        Quarantined = "Quarantined",
        /// It has been launched into the warm pool.
        WarmedPending = "Warmed:Pending",
        WarmedPendingWait = "Warmed:Pending:Wait",
        WarmedPendingProceed = "Warmed:Pending:Proceed",
        WarmedStopped = "Warmed:Stopped",
        WarmedRunning = "Warmed:Running",
        WarmedHibernated = "Warmed:Hibernated",
        WarmedTerminating = "Warmed:Terminating",
        WarmedTerminatingWait = "Warmed:Terminating:Wait",
        WarmedTerminatingProceed = "Warmed:Terminating:Proceed",
        WarmedTerminatingRetained = "Warmed:Terminating:Retained",
        WarmedTerminated = "Warmed:Terminated",
        /// It has been scaled in, and is on its way back to the warm pool through the terminating hooks. AWS spells these
        /// states as it does those of a launch into the pool, which is how a listed instance is read.
        Returning = "Warmed:Pending",
        ReturningWait = "Warmed:Pending:Wait",
        ReturningProceed = "Warmed:Pending:Proceed",
        ReturningRetained = "Warmed:Pending:Retained",
    }
}

impl State {
    /// On its way into service.
    pub const fn is_pending(self) -> bool {
        matches!(self, Self::Pending | Self::PendingWait | Self::PendingProceed)
    }

    /// In service, protected or not.
    pub const fn is_in_service(self) -> bool {
        matches!(self, Self::InService | Self::Protected | Self::ReplacingRootVolume)
    }

    /// On its way out of service, to termination or back to the warm pool.
    pub const fn is_leaving(self) -> bool {
        matches!(
            self,
            Self::Terminating | Self::TerminatingWait | Self::TerminatingProceed | Self::Removing | Self::RemovingWait
        ) || self.is_returning()
    }

    /// On its way from service back to the warm pool.
    pub const fn is_returning(self) -> bool {
        matches!(self, Self::Returning | Self::ReturningWait | Self::ReturningProceed)
    }

    /// Launched into the warm pool, and not yet ready to be taken from it.
    pub const fn is_warming(self) -> bool {
        matches!(self, Self::WarmedPending | Self::WarmedPendingWait | Self::WarmedPendingProceed)
    }

    /// In the warm pool, and ready to be taken from it.
    pub const fn is_warm(self) -> bool {
        matches!(self, Self::WarmedStopped | Self::WarmedRunning | Self::WarmedHibernated)
    }

    /// On its way from the warm pool to termination.
    pub const fn is_leaving_pool(self) -> bool {
        matches!(self, Self::WarmedTerminating | Self::WarmedTerminatingWait | Self::WarmedTerminatingProceed)
    }

    /// A part of the warm pool, at any stage. Such an instance does no work.
    pub const fn is_pooled(self) -> bool {
        self.is_warming() || self.is_warm() || self.is_leaving_pool() || matches!(self, Self::WarmedTerminatingRetained)
    }

    /// Kept running, because its terminating hook was abandoned.
    pub const fn is_retained(self) -> bool {
        matches!(self, Self::TerminatingRetained | Self::ReturningRetained | Self::WarmedTerminatingRetained)
    }

    /// No longer a member of the group or of its warm pool.
    pub const fn is_gone(self) -> bool {
        matches!(self, Self::Terminated | Self::Removed | Self::Detached | Self::WarmedTerminated)
    }

    /// The state of an ordinary launch or termination that this one of the warm pool stands for, or else itself.
    #[must_use]
    pub const fn without_pool(self) -> Self {
        match self {
            Self::WarmedPending => Self::Pending,
            Self::WarmedPendingWait => Self::PendingWait,
            Self::WarmedPendingProceed => Self::PendingProceed,
            Self::WarmedTerminating | Self::Returning => Self::Terminating,
            Self::WarmedTerminatingWait | Self::ReturningWait => Self::TerminatingWait,
            Self::WarmedTerminatingProceed | Self::ReturningProceed => Self::TerminatingProceed,
            Self::WarmedTerminatingRetained | Self::ReturningRetained => Self::TerminatingRetained,
            Self::WarmedTerminated => Self::Terminated,
            same => same,
        }
    }

    /// Whether an instance that starts a run in this state has a running machine, and so is a node of its cluster.
    pub const fn may_be_node(self) -> bool {
        !self.is_gone() && !self.is_pooled() && !matches!(self, Self::Pending | Self::Stopped | Self::Quarantined)
    }

    /// Whether an instance in this state counts toward the desired capacity.
    pub const fn counts(self, provider: Provider) -> bool {
        let standing_by = matches!(self, Self::EnteringStandby | Self::Standby);
        self.is_pending() || self.is_in_service() || (standing_by && provider.rules().standby_counts)
    }
}
