//! The `[[actions]]` list: calls to the provider, and faults.

use asgsim_kernel::{Distribution, Span, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

/// A command, and when it is given.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Action {
    /// When it happens. Actions at one instant run in file order.
    pub at: Time,
    /// A name by which `--set` and an overlay can address it. An overlay's actions replace those named `sample` or `sample-N`.
    pub name: Option<Name>,
    /// The group that the call names, if it names one.
    pub auto_scaling_group_name: Option<Name>,
    /// What happens: in a file, `do` names the command and its keys stand beside it.
    #[serde(rename = "do")]
    #[schemars(flatten)]
    pub command: Command,
}

impl Action {
    /// An action with no name.
    pub fn new(at: Time, command: Command) -> Self {
        Self { at, name: None, auto_scaling_group_name: None, command }
    }

    /// The name of an action that an import made up, to have something to show. Further ones are `sample-2` and so on.
    pub const SAMPLE: &str = "sample";

    /// The name of the action by which an imported deployment starts its rollout.
    pub const ROLLOUT: &str = "rollout";

    /// Whether an import made it up, so that an overlay's actions replace it.
    pub fn is_sample(&self) -> bool {
        self.name.as_ref().is_some_and(|name| Self::names_sample(name.as_str()))
    }

    /// Whether it is the one by which an imported deployment starts its rollout.
    pub fn is_imported_rollout(&self) -> bool {
        self.command.starts_rollout() && self.name.as_ref().is_some_and(|name| *name == Self::ROLLOUT)
    }

    pub(crate) fn names_sample(name: &str) -> bool {
        let is_numbered = |rest: &str| rest.strip_prefix('-').is_some_and(|number| number.parse::<u32>().is_ok());
        name.strip_prefix(Self::SAMPLE).is_some_and(|rest| rest.is_empty() || is_numbered(rest))
    }
}

macro_rules! commands {
    ($($(#[doc = $doc:literal])+ $variant:ident = $name:literal $body:tt,)+) => {
        /// Something done to a group from outside. A provider's call has the name and flags of its AWS CLI command.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        #[schemars(tag = "do", !deny_unknown_fields)]
        #[non_exhaustive]
        pub enum Command {
            $($(#[doc = $doc])+ #[serde(rename = $name)] $variant $body,)+
        }

        impl Command {
            /// The name of every command.
            pub const NAMES: &[&str] = &[$($name),+];

            /// The name that `do` gives it.
            pub const fn name(&self) -> &'static str {
                match self { $(Self::$variant { .. } => $name,)+ }
            }
        }
    };
}

commands! {
    /// Sets the desired capacity.
    SetDesiredCapacity = "set-desired-capacity" {
        /// The new value, within the group's bounds.
        desired_capacity: u32,
        /// Whether to refuse the call during a cooldown.
        #[serde(default)]
        honor_cooldown: bool,
    },
    /// Changes any `[group]` key, and leaves the others alone.
    UpdateAutoScalingGroup = "update-auto-scaling-group" (Box<GroupKeys>),
    /// Protects instances from scale-in, or lifts their protection.
    SetInstanceProtection = "set-instance-protection" {
        /// Which instances.
        instance_ids: Vec<Target>,
        /// Whether they are protected.
        protected_from_scale_in: bool,
    },
    /// Takes instances out of service but keeps them in the group.
    EnterStandby = "enter-standby" {
        /// Which instances.
        instance_ids: Vec<Target>,
        /// Whether the desired capacity falls; if not, replacements launch. AWS requires it; Alibaba has none.
        should_decrement_desired_capacity: Option<bool>,
    },
    /// Returns instances from Standby to service.
    ExitStandby = "exit-standby" {
        /// Which instances.
        instance_ids: Vec<Target>,
    },
    /// Takes instances out of the group, and leaves them running.
    DetachInstances = "detach-instances" {
        /// Which instances.
        instance_ids: Vec<Target>,
        /// Whether the desired capacity falls; if not, replacements launch. AWS requires it; on Alibaba it is true.
        should_decrement_desired_capacity: Option<bool>,
        /// Alibaba: whether scale-in hooks run.
        #[serde(default)]
        lifecycle_hook: bool,
    },
    /// Adds running machines to the group, and raises the desired capacity.
    AttachInstances = "attach-instances" {
        /// Detached instances, or new ids for machines from outside.
        instance_ids: Vec<InstanceId>,
        /// Alibaba: whether the group may reclaim the machines. If not, they run on when they are removed.
        #[serde(default)]
        entrusted: bool,
        /// Alibaba: whether scale-out hooks run.
        #[serde(default)]
        lifecycle_hook: bool,
    },
    /// Marks an instance Healthy or Unhealthy.
    SetInstanceHealth = "set-instance-health" {
        /// Which instance.
        instance_id: Target,
        /// The mark.
        health_status: Health,
        /// Whether an instance in its grace period is spared. Default: true.
        should_respect_grace_period: Option<bool>,
    },
    /// Suspends processes.
    SuspendProcesses = "suspend-processes" {
        /// Which ones. Default: all.
        #[serde(default)]
        scaling_processes: Vec<Process>,
    },
    /// Resumes processes.
    ResumeProcesses = "resume-processes" {
        /// Which ones. Default: all.
        #[serde(default)]
        scaling_processes: Vec<Process>,
    },
    /// Has the group drain and terminate one instance, whatever protects it.
    TerminateInstanceInAutoScalingGroup = "terminate-instance-in-auto-scaling-group" {
        /// Which instance.
        instance_id: Target,
        /// Whether the desired capacity falls; if not, a replacement launches. AWS requires it; on Alibaba it is true.
        should_decrement_desired_capacity: Option<bool>,
    },
    /// Ends a wait.
    CompleteLifecycleAction = "complete-lifecycle-action" {
        /// Which hook.
        lifecycle_hook_name: Name,
        /// Which instance; or give the token.
        instance_id: Option<Target>,
        /// The token of the wait, as its `hook` event gives it.
        lifecycle_action_token: Option<Name>,
        /// The result. AWS requires it; on Alibaba it defaults to the hook's.
        lifecycle_action_result: Option<HookResult>,
    },
    /// Restarts a wait's heartbeat timer.
    RecordLifecycleActionHeartbeat = "record-lifecycle-action-heartbeat" {
        /// Which hook.
        lifecycle_hook_name: Name,
        /// Which instance; or give the token.
        instance_id: Option<Target>,
        /// The token of the wait, as its `hook` event gives it.
        lifecycle_action_token: Option<Name>,
        /// Alibaba: how long the wait lasts from now. Default: 10m, whatever the hook's timeout.
        heartbeat_timeout: Option<Span>,
    },
    /// Creates or updates a hook. Waits that have begun keep the old settings.
    PutLifecycleHook = "put-lifecycle-hook" (Box<PutHook>),
    /// Deletes a hook, which ends its waits: ABANDON for launches, CONTINUE for terminations; on Alibaba, its default.
    DeleteLifecycleHook = "delete-lifecycle-hook" {
        /// Which hook.
        lifecycle_hook_name: Name,
    },
    /// Invokes a simple or step scaling policy, as its alarm would.
    ExecutePolicy = "execute-policy" {
        /// Which policy.
        policy_name: Name,
        /// Simple: whether to refuse the call during a cooldown.
        #[serde(default)]
        honor_cooldown: bool,
        /// Step: the value that chooses the step.
        metric_value: Option<f64>,
        /// Step: the threshold that the steps' bounds are offsets from.
        breach_threshold: Option<f64>,
    },
    /// Replaces the group's instances, a few at a time.
    StartInstanceRefresh = "start-instance-refresh" {
        /// How each instance is updated.
        #[serde(default)]
        strategy: RefreshStrategy,
        /// What replaces them. Default: what the group launches now.
        desired_configuration: Option<Box<DesiredConfiguration>>,
        /// How it goes about it.
        #[serde(default)]
        preferences: Box<RefreshPreferences>,
    },
    /// Ends a refresh, and keeps what it has replaced.
    CancelInstanceRefresh = "cancel-instance-refresh" {
        /// Whether it counts as cancelled only once launches and terminations in flight are over. Default: true.
        wait_for_transitioning_instances: Option<bool>,
    },
    /// Ends a refresh, and undoes what it has replaced.
    RollbackInstanceRefresh = "rollback-instance-refresh" {},
    /// CloudFormation or Terraform: changes what the group launches, and replaces its instances or the whole group.
    UpdateStack = "update-stack" (Box<UpdateStack>),
    /// Deletes the group.
    DeleteAutoScalingGroup = "delete-auto-scaling-group" {
        /// Whether its instances are terminated. Without it, only an empty group can be deleted.
        #[serde(default)]
        force_delete: bool,
    },
    /// Alibaba: has the group drain and remove instances, whatever protects them.
    RemoveInstances = "remove-instances" {
        /// Which instances.
        instance_ids: Vec<Target>,
        /// Whether the desired capacity falls; if not, replacements launch. Default: true.
        decrease_desired_capacity: Option<bool>,
        /// What becomes of the machines.
        #[serde(default)]
        remove_policy: RemovePolicy,
        /// The hooks that do not run.
        #[serde(default)]
        lifecycle_hook_context: HookContext,
    },
    /// Alibaba: evens out the zones of a `BALANCE` group, by replacing up to 20 instances.
    RebalanceInstances = "rebalance-instances" {},
    /// Alibaba: keeps the group from starting any activity.
    DisableScalingGroup = "disable-scaling-group" {},
    /// Alibaba: lets a disabled group act again, and ends its cooldown.
    EnableScalingGroup = "enable-scaling-group" {},
    /// kubectl: cordons a node, evicts its pods and waits until they are gone.
    Drain = "drain" (Box<Drain>),
    /// kubectl: keeps new pods off a node.
    Cordon = "cordon" {
        /// Which instance.
        instance_id: Target,
    },
    /// kubectl: lets a node take new pods again.
    Uncordon = "uncordon" {
        /// Which instance.
        instance_id: Target,
    },
    /// kubectl: sets the replicas of a Deployment or a StatefulSet.
    Scale = "scale" {
        /// Which app.
        app: Name,
        /// How many.
        replicas: u32,
    },
    /// EKS: replaces the nodes of a managed node group, a few at a time.
    UpdateNodegroupVersion = "update-nodegroup-version" {
        /// What the new nodes are launched from. Default: the group's own template, and every node is replaced.
        launch_template: Option<LaunchTemplate>,
        /// Whether a node goes even if its pods cannot be evicted.
        #[serde(default)]
        force: bool,
        /// How it goes about it. Default: the node group's `update_config`.
        update_config: Option<UpdateConfig>,
    },
    /// ECS: drains container instances, or has them take tasks again.
    UpdateContainerInstancesState = "update-container-instances-state" {
        /// Which instances, up to 10.
        instance_ids: Vec<Target>,
        /// Their new status. Only an ACTIVE one can become DRAINING.
        status: ContainerInstanceStatus,
    },
    /// ECS: sets the desired count of a service.
    UpdateService = "update-service" {
        /// Which service.
        service: Name,
        /// How many tasks.
        desired_count: u32,
    },
    /// EC2's own call: machines shut down behind the group's back.
    TerminateInstances = "terminate-instances" {
        /// Which instances.
        instance_ids: Vec<Target>,
        /// Whether work in flight is cut at once, with no shutdown grace.
        #[serde(default)]
        skip_os_shutdown: bool,
    },
    /// A fault: the machine stops dead.
    CrashInstance = "crash-instance" {
        /// Which instance.
        instance_id: Target,
    },
    /// A fault: the machine runs, but the load balancer's probes fail.
    FailApp = "fail-app" {
        /// Which instance.
        instance_id: Target,
        /// How long until it recovers. Default: it never does.
        lasts: Option<Span>,
    },
    /// A fault: the notice that a Spot machine will be taken back.
    SpotInterruption = "spot-interruption" {
        /// Which instance.
        instance_id: Target,
    },
    /// A fault: the warning that a Spot machine is at risk.
    RebalanceRecommendation = "rebalance-recommendation" {
        /// Which instance.
        instance_id: Target,
        /// How long until its interruption notice follows. Default: none does.
        notice_after: Option<Distribution>,
    },
    /// A fault: every machine in a zone stops dead, and launches there fail.
    ZoneOutage = "zone-outage" {
        /// Which zone.
        zone: Zone,
        /// How long launches fail. The machines do not come back.
        lasts: Span,
    },
    /// A fault: the machine runs, but its status check fails.
    ImpairInstance = "impair-instance" {
        /// Which instance.
        instance_id: Target,
        /// How long until it recovers. Default: it never does.
        lasts: Option<Span>,
    },
}

impl Command {
    /// The same command, with `target` in place of whichever members of the group it names.
    #[must_use]
    pub fn aimed_at(mut self, target: Target) -> Self {
        use Command::*;
        match &mut self {
            SetInstanceProtection { instance_ids, .. }
            | EnterStandby { instance_ids, .. }
            | ExitStandby { instance_ids }
            | DetachInstances { instance_ids, .. }
            | RemoveInstances { instance_ids, .. }
            | UpdateContainerInstancesState { instance_ids, .. }
            | TerminateInstances { instance_ids, .. } => *instance_ids = vec![target],
            SetInstanceHealth { instance_id, .. }
            | TerminateInstanceInAutoScalingGroup { instance_id, .. }
            | CrashInstance { instance_id }
            | SpotInterruption { instance_id }
            | RebalanceRecommendation { instance_id, .. }
            | Cordon { instance_id }
            | Uncordon { instance_id }
            | FailApp { instance_id, .. }
            | ImpairInstance { instance_id, .. } => *instance_id = target,
            Drain(drain) => drain.instance_id = target,
            CompleteLifecycleAction { instance_id, .. } | RecordLifecycleActionHeartbeat { instance_id, .. } => {
                *instance_id = Some(target);
            }
            _ => {}
        }
        self
    }

    /// Whether it needs a Kubernetes cluster.
    pub const fn is_for_kubernetes(&self) -> bool {
        use Command::*;
        matches!(self, Drain(_) | Cordon { .. } | Uncordon { .. } | Scale { .. } | UpdateNodegroupVersion { .. })
    }

    /// Whether it needs an ECS cluster.
    pub const fn is_for_ecs(&self) -> bool {
        matches!(self, Self::UpdateContainerInstancesState { .. } | Self::UpdateService { .. })
    }

    /// Whether it starts to drain a node or a container instance.
    pub const fn starts_drain(&self) -> bool {
        matches!(
            self,
            Self::Drain(_) | Self::UpdateContainerInstancesState { status: ContainerInstanceStatus::Draining, .. }
        )
    }

    /// Whether it starts a rollout: an instance refresh, or an update of a node group or of a stack.
    pub const fn starts_rollout(&self) -> bool {
        matches!(self, Self::StartInstanceRefresh { .. } | Self::UpdateNodegroupVersion { .. } | Self::UpdateStack(_))
    }

    /// Whether it is a fault, rather than a call to the provider.
    pub const fn is_fault(&self) -> bool {
        matches!(
            self,
            Self::SpotInterruption { .. }
                | Self::RebalanceRecommendation { .. }
                | Self::ZoneOutage { .. }
                | Self::CrashInstance { .. }
                | Self::FailApp { .. }
                | Self::ImpairInstance { .. }
        )
    }
}

/// The keys of `drain`, which are kubectl's flags. The three that a real node nearly always needs are on by default.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(!deny_unknown_fields)]
#[non_exhaustive]
pub struct Drain {
    /// Which instance.
    pub instance_id: Target,
    /// How long it tries before it fails. Default: 0, for ever.
    pub timeout: Option<Span>,
    /// The grace period that it gives every pod. Default: -1, the pod's own.
    pub grace_period: Option<Clearable>,
    /// Whether it deletes pods, which no budget can refuse. Default: false.
    pub disable_eviction: Option<bool>,
    /// Whether it drains a node that has bare pods. Default: true.
    pub force: Option<bool>,
    /// Whether it drains a node that has DaemonSet pods. Default: true.
    pub ignore_daemonsets: Option<bool>,
    /// Whether it drains a node whose pods have local storage. Default: true.
    pub delete_emptydir_data: Option<bool>,
}

impl Drain {
    /// A drain of this instance's node, with every other key at its default.
    pub fn of(instance_id: Target) -> Self {
        Self {
            instance_id,
            timeout: None,
            grace_period: None,
            disable_eviction: None,
            force: None,
            ignore_daemonsets: None,
            delete_emptydir_data: None,
        }
    }
}

/// The hooks that a removal skips.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct HookContext {
    /// Whether it skips them all.
    pub disable_lifecycle_hook: bool,
    /// The names of those that it skips.
    pub ignored_lifecycle_hook_ids: Vec<Name>,
}

impl HookContext {
    /// No hook runs.
    pub const NO_HOOKS: Self = Self { disable_lifecycle_hook: true, ignored_lifecycle_hook_ids: Vec::new() };

    /// Whether the hook of this name is skipped.
    pub fn skips(&self, hook: &Name) -> bool {
        self.disable_lifecycle_hook || self.ignored_lifecycle_hook_ids.contains(hook)
    }
}

/// The keys of `put-lifecycle-hook`. Those left out keep their value, or for a new hook take the default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(!deny_unknown_fields)]
pub struct PutHook {
    /// Which hook.
    pub lifecycle_hook_name: Name,
    /// When it holds an instance. A new hook needs it.
    pub lifecycle_transition: Option<Transition>,
    /// How long the wait lasts without a heartbeat.
    pub heartbeat_timeout: Option<Span>,
    /// The result when the wait times out.
    pub default_result: Option<HookResult>,
    /// Text that is passed on in the hook's notices.
    pub notification_metadata: Option<String>,
    /// The ARN of the SQS queue or SNS topic that `asgsim serve` sends the hook's messages to. An empty one is none.
    pub notification_target_arn: Option<String>,
    /// The ARN of the role that sends them, which `asgsim serve` only reads back.
    pub role_arn: Option<String>,
    /// The user's code behind the hook.
    pub handler: Option<Handler>,
}

impl PutHook {
    /// The same keys, as `[[lifecycle_hooks]]` names them.
    pub fn keys(&self) -> HookKeys {
        let put = self.clone();
        HookKeys {
            name: put.lifecycle_hook_name,
            transition: put.lifecycle_transition,
            heartbeat_timeout: put.heartbeat_timeout,
            default_result: put.default_result,
            notification_metadata: put.notification_metadata,
            notification_target_arn: put.notification_target_arn,
            role_arn: put.role_arn,
            handler: put.handler,
        }
    }
}
