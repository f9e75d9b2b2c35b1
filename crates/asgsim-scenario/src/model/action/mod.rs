//! The `[[actions]]` list: calls to the provider, and faults.

mod command;

use asgsim_kernel::{Span, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::command::Command;
use crate::*;

/// An API call or a fault, and the time at which it happens. A call to the provider has the name of its AWS CLI
/// command, and its keys are that command's flags.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Action {
    /// When the action happens, as a time from the start of the run. Actions at the same time run in file order.
    pub at: Time,
    /// A name by which `--set` and overlays can refer to the action. An overlay's actions replace those named `sample`
    /// or `sample-N`. Default: none.
    pub name: Option<Name>,
    /// The group that the call names. If given, it must be the name of the scenario's group. Default: none.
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

/// The keys of `drain`, which are kubectl's flags.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(!deny_unknown_fields)]
#[non_exhaustive]
pub struct Drain {
    /// The instance whose node is drained.
    pub instance_id: Target,
    /// How long the drain tries before it fails. Default: `0`, which means for ever.
    pub timeout: Option<Span>,
    /// A grace period for every pod, instead of the pod's own. Default: `-1`, which keeps each pod's own.
    pub grace_period: Option<Clearable>,
    /// Whether pods are deleted instead of evicted, which bypasses disruption budgets. Default: `false`.
    pub disable_eviction: Option<bool>,
    /// Whether the drain goes ahead on a node that has bare pods. Default: `true`.
    pub force: Option<bool>,
    /// Whether the drain goes ahead on a node that has DaemonSet pods. Default: `true`.
    pub ignore_daemonsets: Option<bool>,
    /// Whether the drain goes ahead on a node whose pods have local storage. Default: `true`.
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

/// The lifecycle hooks that a removal skips.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct HookContext {
    /// Whether the removal skips every hook.
    pub disable_lifecycle_hook: bool,
    /// The names of the hooks to skip.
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

/// The keys of `put-lifecycle-hook`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(!deny_unknown_fields)]
pub struct PutHook {
    /// The name of the hook to create or update.
    pub lifecycle_hook_name: Name,
    /// Whether the hook holds launching or terminating instances. Required for a new hook.
    pub lifecycle_transition: Option<Transition>,
    /// How long the wait lasts without a heartbeat. Default: unchanged.
    pub heartbeat_timeout: Option<Span>,
    /// The result when the wait times out. Default: unchanged.
    pub default_result: Option<HookResult>,
    /// Text that is included in the hook's notifications. Default: unchanged.
    pub notification_metadata: Option<String>,
    /// The ARN of the SQS queue or SNS topic to which `asgsim serve` sends the hook's messages. An empty string removes
    /// the target. Default: unchanged.
    pub notification_target_arn: Option<String>,
    /// The ARN of the role that sends the messages. `asgsim serve` only reports it back to clients. Default: unchanged.
    pub role_arn: Option<String>,
    /// A model of your code behind the hook. Default: unchanged.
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
