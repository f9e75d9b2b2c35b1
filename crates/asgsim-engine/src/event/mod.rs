//! Everything that the engine says. Metrics, reports and invariants are all folds over these events.

mod cluster;
mod fleet;
mod hold;
mod parts;
mod rollout;
mod words;

use asgsim_kernel::Time;
use asgsim_scenario::{Health, InstanceId, Name, Zone};
pub use asgsim_select::{Rule, Unknown};
use serde::Serialize;

pub use self::cluster::*;
pub use self::fleet::{Fleet, FleetTotals, Member, Subject};
pub use self::hold::*;
pub use self::parts::*;
pub use self::rollout::*;
pub use self::words::*;

/// Something that happened. It serializes as one line of `--events`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Event {
    /// When.
    pub t: Time,
    /// What.
    #[serde(flatten)]
    pub kind: EventKind,
}

/// What happened.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum EventKind {
    /// The run reached a milestone.
    Run {
        /// Which.
        phase: RunPhase,
    },
    /// The group's settings, at the start and when they change.
    Group(Box<GroupSettings>),
    /// How launches and scale-ins divide the capacity between On-Demand and Spot, from the start and when that changes.
    /// During a refresh it is that of the desired configuration. A group that has stopped dividing it has neither value.
    PurchaseSplit {
        /// The capacity that is On-Demand before the percentage applies.
        on_demand_base_capacity: Option<u32>,
        /// The On-Demand share of the rest.
        on_demand_percentage_above_base_capacity: Option<u32>,
    },
    /// The desired capacity, at the start and when it changes.
    Desired {
        /// The new value.
        to: u32,
        /// What changed it.
        cause: DesiredCause,
        /// The name of the policy, scheduled action or controller that did.
        #[serde(skip_serializing_if = "Option::is_none")]
        by: Option<Name>,
    },
    /// The forecast by which a predictive policy scales changed. No policy scales in below it.
    Forecast {
        /// Which policy.
        policy: Name,
        /// The capacity that it calls for now, which may be that of the coming hour.
        capacity: u64,
    },
    /// An alarm's state changed.
    Alarm {
        /// Which.
        name: Name,
        /// Its new state.
        to: AlarmState,
    },
    /// A command arrived. Its effects, or its refusal, follow.
    Action {
        /// The command's name.
        action: &'static str,
    },
    /// The provider would refuse a command, so it changed nothing.
    Refused {
        /// The command's name.
        action: &'static str,
        /// Why.
        reason: String,
    },
    /// The termination policies chose an instance. Its `state` event follows.
    Picked {
        /// Which.
        instance: InstanceId,
        /// Every rule that was applied, in order.
        steps: Vec<Step>,
        /// How many instances a draw could have chosen, this one included.
        ties: usize,
    },
    /// The group is above its desired capacity and can remove nobody.
    Blocked {
        /// The capacity that it cannot remove.
        surplus: u64,
        /// What stands in its way.
        reason: Obstacle,
    },
    /// An instance's lifecycle state changed, or it was first seen.
    State(StateChange),
    /// A machine's own state changed, whatever the group believes.
    Machine {
        /// Which.
        instance: InstanceId,
        /// Its new state.
        to: Machine,
    },
    /// An instance's scale-in protection changed.
    Protection {
        /// Which.
        instance: InstanceId,
        /// Whether it is now protected.
        to: bool,
    },
    /// The units of capacity that an instance gives changed.
    Weight {
        /// Which.
        instance: InstanceId,
        /// What it now gives.
        to: u32,
    },
    /// The group's belief about an instance's health changed.
    Health {
        /// Which.
        instance: InstanceId,
        /// The new mark.
        to: Health,
        /// What set it.
        cause: HealthCause,
    },
    /// The warmup that an instance's policy or its group states began, or ran to its end with the instance in service.
    Warmup {
        /// Which.
        instance: InstanceId,
        /// What happened to it.
        phase: WarmupPhase,
    },
    /// A hook's wait began, was extended or ended.
    Hook {
        /// The instance that waits.
        instance: InstanceId,
        /// The hook.
        hook: Name,
        /// When the wait times out or, once it has ended, would have.
        deadline: Time,
        /// What happened to it.
        #[serde(flatten)]
        phase: HookPhase,
    },
    /// An instance's state at the load balancer changed.
    Target {
        /// Which.
        instance: InstanceId,
        /// Its new state.
        to: TargetState,
    },
    /// How many instances could take work: at the start, and after each step that changes it, until the duration ends.
    Serving {
        /// Those that are alive, in service, started, not failing and, behind a balancer, routed to.
        to: u64,
    },
    /// Work was cut off.
    WorkLost {
        /// Where.
        instance: InstanceId,
        /// Whose.
        workload: Name,
        /// How many jobs, requests or connections.
        count: u64,
        /// By what.
        cause: LossCause,
    },
    /// Work has been turned away. The event comes when an instance next accepts that work, or as the duration ends.
    WorkRejected(Rejections),
    /// Load, queue and capacity, for an [`Observer`](crate::Observer) that asks for them.
    Sample(Box<crate::Sample>),
    /// What became of all the work, once, as the run finishes.
    Work(Box<WorkSummary>),
    /// A random fault struck. Its effects follow.
    Fault {
        /// The name of the action that does the same.
        fault: &'static str,
        /// Where, unless it struck a whole zone.
        #[serde(skip_serializing_if = "Option::is_none")]
        instance: Option<InstanceId>,
    },
    /// A Spot machine was warned, or taken back.
    Spot {
        /// Which.
        instance: InstanceId,
        /// What happened to it.
        phase: SpotPhase,
    },
    /// A zone went down.
    Outage {
        /// Which.
        zone: Zone,
        /// When launches there work again.
        until: Time,
    },
    /// The group tried to launch an instance, and could not.
    LaunchFailed {
        /// Where it wanted one.
        zone: Zone,
        /// Why not.
        reason: LaunchFailure,
    },
    /// A rollout of any kind changed its status, or began a round.
    Rollout(RolloutChange),
    /// A stack update got a new instance's signal, or gave up waiting for it.
    ResourceSignal {
        /// Whose. One that missed its signal may be gone.
        instance: InstanceId,
        /// What came of it.
        phase: SignalPhase,
    },
    /// A replacing update has put another group in the place of an instance's own, or has undone that. A superseded
    /// instance works on, but is no part of the desired capacity, and no scale-in or replacement takes it.
    Superseded {
        /// Which.
        instance: InstanceId,
        /// Whether it now is.
        to: bool,
    },
    /// How many instances the warm pool is to hold: at the start if there is a pool, and when that changes.
    WarmPool {
        /// The new value.
        size: u32,
    },
    /// An instance refresh changed its status. After `Pending`, a `rollout` event follows.
    Refresh(RefreshChange),
    /// An instance refresh, or its rollback, cannot go on. Its `refresh` event follows.
    RefreshFailure(Box<RefreshFailure>),
    /// An instance refresh reached a checkpoint.
    Checkpoint {
        /// Which.
        percentage: u32,
    },
    /// The custom termination policy gave no usable answer, which counts as an empty one.
    PolicyFailed {
        /// What went wrong.
        reason: String,
    },
    /// A modelled handler did something other than call the provider.
    Handler {
        /// The instance that it handles.
        instance: InstanceId,
        /// Its hook.
        hook: Name,
        /// What it did.
        phase: HandlerPhase,
    },
    /// An app, at the start and when the number of replicas that it wants changes.
    App(Box<AppChange>),
    /// A disruption budget, at the start and when the number of healthy replicas that it needs changes.
    Budget(Box<BudgetChange>),
    /// A replica's state changed, or it was first seen.
    Replica(Box<ReplicaChange>),
    /// A node joined the cluster, or was cordoned, drained or lost.
    Node(Box<NodeChange>),
    /// The drain of a node began or ended. If it has succeeded or failed, its `node` event follows.
    Drain(Box<DrainChange>),
    /// The alarms of an ECS capacity provider have seen a datapoint that differs from the one before.
    Reservation(Box<Reservation>),
    /// A real history says something that no other event can. No run has it.
    Recorded {
        /// The instance that it is about, if any.
        #[serde(skip_serializing_if = "Option::is_none")]
        instance: Option<InstanceId>,
        /// What it says.
        text: String,
    },
}

impl EventKind {
    /// The instance that the event is about, if it is about one.
    pub fn instance(&self) -> Option<&InstanceId> {
        match self {
            Self::State(StateChange { instance, .. })
            | Self::Picked { instance, .. }
            | Self::Machine { instance, .. }
            | Self::Protection { instance, .. }
            | Self::Weight { instance, .. }
            | Self::Health { instance, .. }
            | Self::Warmup { instance, .. }
            | Self::ResourceSignal { instance, .. }
            | Self::Superseded { instance, .. }
            | Self::Spot { instance, .. }
            | Self::Target { instance, .. }
            | Self::WorkLost { instance, .. }
            | Self::Fault { instance: Some(instance), .. }
            | Self::Recorded { instance: Some(instance), .. }
            | Self::Hook { instance, .. }
            | Self::Handler { instance, .. } => Some(instance),
            Self::Replica(change) => change.instance.as_ref(),
            Self::Node(change) => Some(&change.instance),
            Self::Drain(change) => Some(&change.instance),
            _ => None,
        }
    }
}
