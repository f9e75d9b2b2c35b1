//! What a part wants done. It returns orders, and the engine hands each to the part that owns the state.

use asgsim_kernel::{Distribution, Span};
use asgsim_scenario::{
    Command, ContainerInstanceStatus, DesiredConfiguration, Drain, Group, Health, Hook, HookContext, HookResult,
    InstanceId, ManagedScaling, Name, RefreshPreferences, Scaler, UpdateStack,
};

use crate::event::{Cause, DesiredCause, Drainer, EndedBy, EventKind};
use crate::group::{Removal, RolloutStart};
use crate::instances::{Newcomer, Risk};
use crate::keys::{AppKey, HookKey, Key, NodeKey, ZoneKey};
use crate::kubernetes::UpdateRequest;
use crate::settings::RefreshSettings;

/// Orders are carried out in turn, and the other parts hear of each one's effects before the next.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Order {
    /// Emits an event at this place among the effects of the other orders.
    Announce(Box<EventKind>),
    Call(Box<Command>, Caller),
    Settings(SettingsOrder),
    Fleet(FleetOrder),
    Instance(Key, InstanceOrder),
    Group(GroupOrder),
    Scaling(ScalingOrder),
    Orchestrator(Box<OrchestratorOrder>),
}

/// Who gives a command. It decides which events tell of the call, and never what the call does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Caller {
    /// A scenario's action, or whoever drives the engine.
    User,
    ScheduledAction(Name),
    Handler,
    Worker,
    /// Cluster Autoscaler, or EKS as it updates a node group.
    Controller(Drainer),
    /// ECS, as it scales the group or protects an instance.
    CapacityProvider,
    /// The program that `[scaler]` describes.
    Scaler,
    /// A random fault, with the instance that it strikes unless it strikes a zone.
    Fault(Option<InstanceId>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum SettingsOrder {
    SetDesired {
        to: u32,
        cause: DesiredCause,
        by: Option<Name>,
    },
    /// Takes on new settings, which have been checked.
    Update {
        group: Box<Group>,
        cause: DesiredCause,
        by: Option<Name>,
    },
    /// Marks the group deleted, and sets its sizes to zero.
    DeleteGroup,
    /// Says whether Terraform has destroyed the group, and has yet to create the next. Nothing launches meanwhile.
    SetDestroyed(bool),
    PutHook(Box<Hook>),
    DeleteHook(HookKey),
    SetRefresh(Option<Box<RefreshSettings>>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum FleetOrder {
    Launch(Box<Launch>),
    LaunchIntoPool(Box<Newcomer>),
    /// An id that has never been seen is a machine from outside.
    Attach {
        id: InstanceId,
        entrusted: bool,
        through_hooks: bool,
    },
    /// Nothing can be launched in this zone for a while.
    BeginOutage {
        zone: ZoneKey,
        lasts: Span,
    },
    /// Gives each instance the weight that the group's settings give its type.
    ApplyWeights,
    /// These instances, in ascending order, are what a refresh or a rolling update is to replace, and no others are.
    MarkOutdated(Vec<Key>),
    /// A refresh has ended, so whatever is still outdated has been skipped.
    MarkSkipped,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Launch {
    pub newcomer: Newcomer,
    pub reason: LaunchReason,
}

/// Why the group brings an instance into service, whether it is new or comes from the warm pool.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct LaunchReason {
    pub cause: Cause,
    /// The warmup that the scaling policy behind it sets.
    pub policy_warmup: Option<Span>,
    pub replaces_unhealthy: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum InstanceOrder {
    Terminate(Cause),
    /// Takes it out by hand, through the hooks that the call does not skip. It is stopped if it may be `reused`.
    Remove {
        reused: bool,
        hooks: Box<HookContext>,
    },
    /// Takes it out of a group that has been deleted by force, wherever it is in its lifecycle.
    ForceOut,
    Detach {
        through_hooks: bool,
    },
    EnterStandby,
    ExitStandby,
    /// Starts a machine that was stopped for reuse.
    Restart {
        policy_warmup: Option<Span>,
    },
    /// Takes it from the warm pool.
    WarmStart(LaunchReason),
    SetSuperseded(bool),
    SetProtection(bool),
    SetCordoned(bool),
    SetHealth(Health),
    /// Ends a wait with this result, or else with the hook's default one.
    CompleteWait {
        hook: HookKey,
        result: Option<HookResult>,
        by: EndedBy,
    },
    Heartbeat {
        hook: HookKey,
        timeout: Option<Span>,
    },
    DropHook(HookKey),
    /// With `grace`, the machine's work has `timing.shutdown_grace` to finish.
    ShutDown {
        grace: bool,
    },
    Crash,
    FailApp {
        lasts: Option<Span>,
    },
    Impair {
        lasts: Option<Span>,
    },
    WarnSpot(Risk),
    /// Has a Spot machine's interruption notice come after so long.
    PlanSpotNotice(Box<Distribution>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum GroupOrder {
    /// Does whatever needs doing, with no reaction time.
    ReactNow,
    /// Evens out the zones, by replacing at most so many instances.
    Rebalance {
        most: u64,
    },
    /// The group sends this after its terminations, to look at the fleet that they leave.
    FinishRemoval(Removal),
    Rollout(RolloutOrder),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum RolloutOrder {
    Start(Box<RefreshPreferences>, Option<Box<DesiredConfiguration>>),
    /// The rollout sends this after it has had instances marked outdated, to count them.
    BeginReplacing(RolloutStart),
    Cancel {
        waits: bool,
    },
    RollBack,
    UpdateStack(Box<UpdateStack>),
    /// Ends the refresh or the stack update of a group that is being deleted, if there is one.
    Abort,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ScalingOrder {
    /// Runs the simple or step policy at this index, with the adjustment that the call comes to.
    ExecutePolicy {
        index: usize,
        amount: i32,
    },
    SetDisabled(bool),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum KubernetesOrder {
    Drain(Key, Drain),
    Cordon(Key, bool),
    Scale(AppKey, u32),
    UpdateNodeGroup(UpdateRequest),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum EcsOrder {
    SetStatus(Vec<NodeKey>, ContainerInstanceStatus),
    SetDesiredCount(AppKey, u32),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum OrchestratorOrder {
    Kubernetes(KubernetesOrder),
    Ecs(EcsOrder),
}

impl Caller {
    /// The name that the `desired` event gives it.
    pub fn name(&self) -> Option<Name> {
        match self {
            Self::ScheduledAction(name) => Some(name.clone()),
            Self::Controller(controller) => Some(controller.as_str().into()),
            Self::CapacityProvider => Some(ManagedScaling::POLICY.into()),
            Self::Scaler => Some(Scaler::NAME.into()),
            _ => None,
        }
    }

    /// The cause that the `desired` event gives for its calls.
    pub fn desired_cause(&self) -> DesiredCause {
        match self {
            Self::ScheduledAction(_) => DesiredCause::Schedule,
            Self::CapacityProvider => DesiredCause::Policy,
            _ => DesiredCause::User,
        }
    }
}

impl Order {
    pub fn kubernetes(order: KubernetesOrder) -> Self {
        Self::Orchestrator(Box::new(OrchestratorOrder::Kubernetes(order)))
    }

    pub fn ecs(order: EcsOrder) -> Self {
        Self::Orchestrator(Box::new(OrchestratorOrder::Ecs(order)))
    }

    pub fn announce(kind: EventKind) -> Self {
        Self::Announce(Box::new(kind))
    }

    pub fn set_desired(to: u32, cause: DesiredCause, by: Option<&Name>) -> Self {
        Self::Settings(SettingsOrder::SetDesired { to, cause, by: by.cloned() })
    }

    /// Changes the group's settings, with no policy or scheduled action behind it.
    pub fn update_group(group: Group) -> Self {
        Self::Settings(SettingsOrder::Update { group: Box::new(group), cause: DesiredCause::User, by: None })
    }

    pub fn rollout(order: RolloutOrder) -> Self {
        Self::Group(GroupOrder::Rollout(order))
    }
}
