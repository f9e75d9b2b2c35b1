//! Every command that an action can give, with its keys.

use asgsim_kernel::{Distribution, Span};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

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
        /// The new desired capacity. The call is refused if this is outside the group's bounds.
        desired_capacity: u32,
        /// AWS only. Whether the call is refused during a cooldown.
        #[serde(default)]
        honor_cooldown: bool,
    },
    /// Changes any key of `[group]` except `billing` and `stopped_hourly_price`. Keys that you leave out keep their
    /// values, in nested tables too, but a list is replaced whole. If a bound moves past the desired capacity, AWS
    /// moves the desired capacity with it, and Alibaba refuses the call. A template or configuration that is replaced
    /// joins the `launch_history`.
    UpdateAutoScalingGroup = "update-auto-scaling-group" (Box<GroupKeys>),
    /// Turns scale-in protection on or off.
    SetInstanceProtection = "set-instance-protection" {
        /// The instances, which must be in service or in Standby. Range: up to 50.
        instance_ids: Vec<Target>,
        /// Whether the instances are to be protected.
        protected_from_scale_in: bool,
    },
    /// Takes instances out of service, but keeps them in the group.
    EnterStandby = "enter-standby" {
        /// The instances, which must be in service. Range: up to 20.
        instance_ids: Vec<Target>,
        /// AWS only. `true` lowers the desired capacity, and `false` lets replacements launch. Required on AWS.
        should_decrement_desired_capacity: Option<bool>,
    },
    /// Returns instances from Standby to service. On AWS, this raises the desired capacity.
    ExitStandby = "exit-standby" {
        /// The instances, which must be in Standby. Range: up to 20.
        instance_ids: Vec<Target>,
    },
    /// Takes instances out of the group, and leaves their machines running.
    DetachInstances = "detach-instances" {
        /// The instances, which must be in service or in Standby. Range: up to 20.
        instance_ids: Vec<Target>,
        /// `true` lowers the desired capacity, and `false` lets replacements launch. Alibaba's name,
        /// `decrease_desired_capacity`, works too. Required on AWS; `true` on Alibaba.
        should_decrement_desired_capacity: Option<bool>,
        /// Alibaba only. Whether the scale-in hooks run.
        #[serde(default)]
        lifecycle_hook: bool,
    },
    /// Adds running machines to the group, and raises the desired capacity. On Alibaba, an instance's age counts from
    /// when it is attached.
    AttachInstances = "attach-instances" {
        /// The ids of detached instances. An id that the run has never seen stands for a running machine from outside
        /// the group. Range: up to 20.
        instance_ids: Vec<InstanceId>,
        /// Alibaba only. Whether the group may release the machines. Otherwise they keep running when they are removed.
        #[serde(default)]
        entrusted: bool,
        /// Alibaba only. Whether the scale-out hooks run.
        #[serde(default)]
        lifecycle_hook: bool,
    },
    /// Marks an instance Healthy or Unhealthy. Nothing else clears an Unhealthy mark.
    SetInstanceHealth = "set-instance-health" {
        /// The instance to mark.
        instance_id: Target,
        /// The new health status.
        health_status: Health,
        /// AWS only. Whether the call respects the health check grace period. Default: `true`.
        should_respect_grace_period: Option<bool>,
    },
    /// Suspends some or all of the group's processes.
    SuspendProcesses = "suspend-processes" {
        /// The processes to suspend. Default: all.
        #[serde(default)]
        scaling_processes: Vec<Process>,
    },
    /// Resumes suspended processes.
    ResumeProcesses = "resume-processes" {
        /// The processes to resume. Default: all.
        #[serde(default)]
        scaling_processes: Vec<Process>,
    },
    /// Has the group terminate one instance, even if it is protected from scale-in. The instance deregisters, and its
    /// hooks run.
    TerminateInstanceInAutoScalingGroup = "terminate-instance-in-auto-scaling-group" {
        /// The instance to terminate.
        instance_id: Target,
        /// `true` lowers the desired capacity, and `false` lets a replacement launch. Required on AWS; `true` on
        /// Alibaba.
        should_decrement_desired_capacity: Option<bool>,
    },
    /// Ends an instance's wait on a lifecycle hook.
    CompleteLifecycleAction = "complete-lifecycle-action" {
        /// The hook's name.
        lifecycle_hook_name: Name,
        /// The instance that is waiting. Required unless the token is given.
        instance_id: Option<Target>,
        /// The wait's token, which is in its `hook` event. Default: none.
        lifecycle_action_token: Option<Name>,
        /// The result of the wait. Only Alibaba has `ROLLBACK`. Required on AWS; the hook's `default_result` on
        /// Alibaba.
        lifecycle_action_result: Option<HookResult>,
    },
    /// Sends a heartbeat, which restarts the timeout of an instance's wait on a lifecycle hook.
    RecordLifecycleActionHeartbeat = "record-lifecycle-action-heartbeat" {
        /// The hook's name.
        lifecycle_hook_name: Name,
        /// The instance that is waiting. Required unless the token is given.
        instance_id: Option<Target>,
        /// The wait's token, which is in its `hook` event. Default: none.
        lifecycle_action_token: Option<Name>,
        /// Alibaba only. How long the wait lasts from now, whatever the hook's own timeout is. A heartbeat can
        /// therefore shorten a wait. Range: 30s to 6h. Default: `"10m"`.
        heartbeat_timeout: Option<Span>,
    },
    /// Creates or updates a lifecycle hook. Waits that have already begun keep the old settings. A key that you leave
    /// out keeps its value or, for a new hook, takes its default in `[[lifecycle_hooks]]`.
    PutLifecycleHook = "put-lifecycle-hook" (Box<PutHook>),
    /// Deletes a lifecycle hook, and ends its waits. On AWS, launches get ABANDON and terminations get CONTINUE. On
    /// Alibaba, each wait gets the hook's default result.
    DeleteLifecycleHook = "delete-lifecycle-hook" {
        /// The hook's name.
        lifecycle_hook_name: Name,
    },
    /// Invokes a simple or step scaling policy, as its alarm would.
    ExecutePolicy = "execute-policy" {
        /// The policy's name.
        policy_name: Name,
        /// Simple policies on AWS only. Whether the call is refused during a cooldown.
        #[serde(default)]
        honor_cooldown: bool,
        /// The metric's value, which chooses the step. Required for a step policy.
        metric_value: Option<f64>,
        /// The threshold from which the steps' bounds are offsets. Required for a step policy.
        breach_threshold: Option<f64>,
    },
    /// Starts an instance refresh, which replaces the group's instances in batches.
    StartInstanceRefresh = "start-instance-refresh" {
        /// How instances are updated. `ReplaceRootVolume` is not modelled: it runs as `Rolling`, and is reported.
        #[serde(default)]
        strategy: RefreshStrategy,
        /// The configuration to roll out. Default: the group's own settings.
        desired_configuration: Option<Box<DesiredConfiguration>>,
        /// The pace of the refresh, its checks, and which instances it skips.
        #[serde(default)]
        preferences: Box<RefreshPreferences>,
    },
    /// Cancels the instance refresh. Instances that it has already replaced are not rolled back.
    CancelInstanceRefresh = "cancel-instance-refresh" {
        /// Whether the refresh counts as cancelled only once the launches and terminations in progress have finished.
        /// Default: `true`.
        wait_for_transitioning_instances: Option<bool>,
    },
    /// Stops an unfinished instance refresh, and replaces its new instances with the group's earlier configuration. The
    /// refresh must have a `desired_configuration`, and the group's template version must be a number.
    RollbackInstanceRefresh = "rollback-instance-refresh" {},
    /// AWS only. Applies a change as CloudFormation or Terraform does. It changes what the group launches, and can
    /// replace the instances or the whole group.
    UpdateStack = "update-stack" (Box<UpdateStack>),
    /// Deletes the group.
    DeleteAutoScalingGroup = "delete-auto-scaling-group" {
        /// Whether the group's instances are terminated too. Otherwise only an empty group can be deleted.
        #[serde(default)]
        force_delete: bool,
    },
    /// Alibaba only. Has the group drain and remove instances, even if they are protected.
    RemoveInstances = "remove-instances" {
        /// The instances to remove. Range: up to 20.
        instance_ids: Vec<Target>,
        /// `true` lowers the desired capacity, and `false` lets replacements launch. Default: `true`.
        decrease_desired_capacity: Option<bool>,
        /// What happens to the machines. `recycle` stops them for reuse, but only if the group's `scaling_policy`
        /// recycles too.
        #[serde(default)]
        remove_policy: RemovePolicy,
        /// The hooks that the removal skips.
        #[serde(default)]
        lifecycle_hook_context: HookContext,
    },
    /// Alibaba only. Evens out the zones of a `BALANCE` group, by replacing up to 20 instances.
    RebalanceInstances = "rebalance-instances" {},
    /// Alibaba only. Stops the group from starting any scaling activity.
    DisableScalingGroup = "disable-scaling-group" {},
    /// Alibaba only. Lets a disabled group act again, and ends its cooldown.
    EnableScalingGroup = "enable-scaling-group" {},
    /// Cordons a Kubernetes node, evicts its pods and waits until they are gone, as `kubectl drain` does. Unlike
    /// kubectl's flags, `force`, `ignore_daemonsets` and `delete_emptydir_data` are on by default, because a real node
    /// nearly always needs them.
    Drain = "drain" (Box<Drain>),
    /// Keeps new pods off a Kubernetes node, as `kubectl cordon` does.
    Cordon = "cordon" {
        /// The instance whose node is cordoned.
        instance_id: Target,
    },
    /// Lets a Kubernetes node take new pods again, as `kubectl uncordon` does.
    Uncordon = "uncordon" {
        /// The instance whose node is uncordoned.
        instance_id: Target,
    },
    /// Sets the number of replicas of a Deployment or a StatefulSet, as `kubectl scale` does.
    Scale = "scale" {
        /// The app's name.
        app: Name,
        /// The new number of replicas.
        replicas: u32,
    },
    /// Has EKS replace the nodes of a managed node group in batches.
    UpdateNodegroupVersion = "update-nodegroup-version" {
        /// The template for the new nodes. Nodes that were launched from it are not replaced. Default: the group's
        /// template, and every node is replaced.
        launch_template: Option<LaunchTemplate>,
        /// Whether a node is terminated even if its pods cannot be evicted within 15 minutes. Otherwise the update
        /// fails.
        #[serde(default)]
        force: bool,
        /// The settings for this update. Default: the node group's `update_config`.
        update_config: Option<UpdateConfig>,
    },
    /// Drains ECS container instances, or makes them ACTIVE again.
    UpdateContainerInstancesState = "update-container-instances-state" {
        /// The EC2 instances whose status changes. Range: up to 10.
        instance_ids: Vec<Target>,
        /// The new status. Only an ACTIVE instance can become DRAINING. `ACTIVE` cancels a drain.
        status: ContainerInstanceStatus,
    },
    /// Sets the desired count of an ECS service.
    UpdateService = "update-service" {
        /// The service's name.
        service: Name,
        /// The new number of tasks.
        desired_count: u32,
    },
    /// Terminates machines through EC2, bypassing the group. The group finds out from its health check.
    TerminateInstances = "terminate-instances" {
        /// The instances to terminate. Range: up to 1,000.
        instance_ids: Vec<Target>,
        /// Whether work in flight is cut off at once, without `timing.shutdown_grace`.
        #[serde(default)]
        skip_os_shutdown: bool,
    },
    /// A fault in which the machine stops at once, and loses its work.
    CrashInstance = "crash-instance" {
        /// The instance that crashes. A keyword such as `"random"` prefers an instance that has not failed yet.
        instance_id: Target,
    },
    /// A fault in which the machine keeps running and working, but the load balancer's health probes fail.
    FailApp = "fail-app" {
        /// The instance whose probes fail.
        instance_id: Target,
        /// How long until the probes pass again. Default: for ever.
        lasts: Option<Span>,
    },
    /// A fault in which a Spot instance gets its interruption notice. The machine is reclaimed 2 minutes later on AWS,
    /// and 5 minutes later on Alibaba.
    SpotInterruption = "spot-interruption" {
        /// The instance that is interrupted. A keyword such as `"random"` chooses among the Spot instances.
        instance_id: Target,
    },
    /// AWS only. A fault in which a Spot instance gets the early warning that it is at risk of interruption.
    RebalanceRecommendation = "rebalance-recommendation" {
        /// The instance that is at risk. A keyword such as `"random"` chooses among the Spot instances.
        instance_id: Target,
        /// The time until the interruption notice follows. Default: no notice follows.
        notice_after: Option<Distribution>,
    },
    /// A fault in which every machine in a zone stops permanently, and launches in that zone fail.
    ZoneOutage = "zone-outage" {
        /// The zone that fails.
        zone: Zone,
        /// How long launches in the zone fail. The machines do not come back afterwards.
        lasts: Span,
    },
    /// AWS only. A fault in which the machine keeps running, but its status check fails.
    ImpairInstance = "impair-instance" {
        /// The instance whose status check fails.
        instance_id: Target,
        /// How long until the status check passes again. Default: for ever.
        lasts: Option<Span>,
    },
}
