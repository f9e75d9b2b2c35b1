//! The calls that change something, each as one of the engine's commands.

use std::collections::BTreeSet;

use asgsim_kernel::Span;
use asgsim_scenario::{Command, GroupKeys, InstanceId, Provider, ProviderRules, PutHook, State, Target};
use serde_json::json;

use super::{Answer, ApiError, Call, Payload, settings, shapes};
use crate::server::Shared;
use crate::server::api::{Params, apply};
use crate::server::messaging::topics::MOST_TOPICS;
use crate::server::messaging::{self, MOST_QUEUES};

const DECREMENT: &str = "ShouldDecrementDesiredCapacity";
const MAX_TERMINATE_BATCH: usize = 100;

impl Call<'_> {
    pub(super) fn change(mut self, action: &str) -> Answer<Payload> {
        if action == "TerminateInstanceInAutoScalingGroup" {
            return self.terminate();
        }
        let command = self.command(action)?;
        match action {
            "SetInstanceHealth" | "ExecutePolicy" => self.check_group_name()?,
            _ => self.require_group_name()?,
        }
        self.params.finish()?;
        apply(self.engine, self.server, &command)?;
        Ok(match command {
            Command::EnterStandby { instance_ids, .. }
            | Command::ExitStandby { instance_ids }
            | Command::DetachInstances { instance_ids, .. } => self.activities_of(&instance_ids, false),
            Command::StartInstanceRefresh { .. } => self.refresh_id(1),
            Command::CancelInstanceRefresh { .. } | Command::RollbackInstanceRefresh {} => self.refresh_id(0),
            _ => Payload::Now(json!({})),
        })
    }

    fn command(&mut self, action: &str) -> Answer<Command> {
        use Command::*;
        let (params, group) = (&mut self.params, self.engine.group());
        Ok(match action {
            "SetDesiredCapacity" => SetDesiredCapacity {
                desired_capacity: params.require("DesiredCapacity")?,
                honor_cooldown: params.get("HonorCooldown")?.unwrap_or(false),
            },
            "UpdateAutoScalingGroup" => UpdateAutoScalingGroup(settings::group_keys(params, group)?.into()),
            "PutWarmPool" => UpdateAutoScalingGroup(settings::warm_pool(params, &self.server.account)?.into()),
            "DeleteWarmPool" => self.delete_warm_pool()?,
            "SuspendProcesses" => SuspendProcesses { scaling_processes: params.list("ScalingProcesses")? },
            "ResumeProcesses" => ResumeProcesses { scaling_processes: params.list("ScalingProcesses")? },
            "ExecutePolicy" => ExecutePolicy {
                policy_name: params.require("PolicyName")?,
                honor_cooldown: params.get("HonorCooldown")?.unwrap_or(false),
                metric_value: params.get("MetricValue")?,
                breach_threshold: params.get("BreachThreshold")?,
            },
            "StartInstanceRefresh" => settings::refresh(params, group, &self.server.account.alarms)?,
            "CancelInstanceRefresh" => {
                CancelInstanceRefresh { wait_for_transitioning_instances: params.get("WaitForTransitioningInstances")? }
            }
            "RollbackInstanceRefresh" => RollbackInstanceRefresh {},
            "DeleteAutoScalingGroup" => {
                DeleteAutoScalingGroup { force_delete: params.get("ForceDelete")?.unwrap_or(false) }
            }
            "CompleteLifecycleAction" => CompleteLifecycleAction {
                lifecycle_hook_name: params.require("LifecycleHookName")?,
                instance_id: params.get("InstanceId")?,
                lifecycle_action_token: params.get("LifecycleActionToken")?,
                lifecycle_action_result: Some(params.require("LifecycleActionResult")?),
            },
            "RecordLifecycleActionHeartbeat" => RecordLifecycleActionHeartbeat {
                lifecycle_hook_name: params.require("LifecycleHookName")?,
                instance_id: params.get("InstanceId")?,
                lifecycle_action_token: params.get("LifecycleActionToken")?,
                heartbeat_timeout: None,
            },
            "PutLifecycleHook" => PutLifecycleHook(put_hook(params, self.server)?.into()),
            "DeleteLifecycleHook" => DeleteLifecycleHook { lifecycle_hook_name: params.require("LifecycleHookName")? },
            _ => instance_command(params, action)?,
        })
    }

    fn delete_warm_pool(&mut self) -> Answer<Command> {
        if self.engine.group().warm_pool_configuration.is_none() {
            return Err(ApiError::invalid("The group has no warm pool."));
        }
        if !self.params.get("ForceDelete")?.unwrap_or(false)
            && self.engine.view().instances.iter().any(shapes::is_of_pool)
        {
            return Err(ApiError::new(
                "ResourceInUse",
                "The warm pool still has instances, so deleting it needs ForceDelete.",
            ));
        }
        Ok(Command::UpdateAutoScalingGroup(
            GroupKeys { warm_pool_configuration: Some(None), ..GroupKeys::default() }.into(),
        ))
    }

    /// The engine terminates one instance at a time, so a batch is first checked as a whole.
    fn terminate(mut self) -> Answer<Payload> {
        let decrement = self.params.require(DECREMENT)?;
        let batch: BTreeSet<InstanceId> =
            self.params.list_up_to("InstanceIds", MAX_TERMINATE_BATCH)?.into_iter().collect();
        let (targets, is_single) = match (self.params.get("InstanceId")?, batch.is_empty()) {
            (Some(target), true) => self.check_group_name().map(|()| (vec![target], true))?,
            (None, false) => {
                self.require_group_name().and_then(|()| self.refused_first(batch, decrement)).map(|it| (it, false))?
            }
            _ => return Err(ApiError::invalid("The call takes either InstanceId or InstanceIds.")),
        };
        self.params.finish()?;
        for target in &targets {
            apply(
                self.engine,
                self.server,
                &Command::TerminateInstanceInAutoScalingGroup {
                    instance_id: target.clone(),
                    should_decrement_desired_capacity: Some(decrement),
                },
            )?;
        }
        Ok(self.activities_of(&targets, is_single))
    }

    /// A batch, with any instance that the engine will refuse at the front, so that a refusal changes nothing.
    fn refused_first(&self, batch: BTreeSet<InstanceId>, decrement: bool) -> Answer<Vec<Target>> {
        let can_go = |state: State| {
            let is_refused = state == State::Detaching || (decrement && state == State::TerminatingRetained);
            !(state.is_leaving() || state.is_gone() || is_refused)
        };
        let weight_of = |id: &InstanceId| self.engine.instance(id).filter(|it| can_go(it.state)).map(|it| it.weight);
        let (group, total) = (self.engine.group(), batch.iter().filter_map(weight_of).sum::<u32>());
        if decrement && total > group.desired_capacity - group.min_size {
            let min = group.min_size;
            return Err(ApiError::invalid(format!("The call would take the desired capacity below minSize ({min}).")));
        }
        let mut ids = Vec::from_iter(batch);
        ids.sort_by_key(|id| weight_of(id).is_some());
        Ok(ids.into_iter().map(Target::Id).collect())
    }

    /// The activities that the call begins for these instances.
    fn activities_of(&self, targets: &[Target], is_single: bool) -> Payload {
        let (targets, now, before) = (targets.to_vec(), self.engine.now(), self.server.journal().activities.begun());
        Payload::Later(Box::new(move |server| {
            let journal = server.journal();
            let mut begun: Vec<_> = journal.activities.visible(now).filter(|it| it.number > before).collect();
            begun.sort_by_key(|activity| activity.number);
            let of =
                |target: &Target| begun.iter().find(|it| it.instance.clone().map(Target::Id).as_ref() == Some(target));
            let all: Vec<_> =
                targets.iter().filter_map(of).map(|it| shapes::activity(&server.account, it, false)).collect();
            if is_single { json!({ "Activity": all.first() }) } else { json!({ "Activities": all }) }
        }))
    }

    /// The id of the latest refresh in the journal or, with `after` set to 1, of the one that is just starting.
    fn refresh_id(&self, after: u64) -> Payload {
        let number = self.server.journal().refreshes.back().map_or(0, |last| last.number + after);
        Payload::Now(json!({ "InstanceRefreshId": self.server.account.id("refresh", number) }))
    }
}

fn instance_command(params: &mut Params, action: &str) -> Answer<Command> {
    use Command::*;
    Ok(match action {
        "SetInstanceProtection" => SetInstanceProtection {
            instance_ids: params.list("InstanceIds")?,
            protected_from_scale_in: params.require("ProtectedFromScaleIn")?,
        },
        "EnterStandby" => EnterStandby {
            instance_ids: params.list("InstanceIds")?,
            should_decrement_desired_capacity: Some(params.require(DECREMENT)?),
        },
        "ExitStandby" => ExitStandby { instance_ids: params.list("InstanceIds")? },
        "DetachInstances" => DetachInstances {
            instance_ids: params.list("InstanceIds")?,
            should_decrement_desired_capacity: Some(params.require(DECREMENT)?),
            lifecycle_hook: false,
        },
        "AttachInstances" => {
            AttachInstances { instance_ids: params.list("InstanceIds")?, entrusted: false, lifecycle_hook: false }
        }
        "SetInstanceHealth" => SetInstanceHealth {
            instance_id: params.require("InstanceId")?,
            health_status: params.require("HealthStatus")?,
            should_respect_grace_period: params.get("ShouldRespectGracePeriod")?,
        },
        _ => return Err(ApiError::unsupported(action)),
    })
}

fn put_hook(params: &mut Params, server: &Shared) -> Answer<PutHook> {
    let heartbeat_timeout: Option<Span> = params.get("HeartbeatTimeout")?;
    let (least, most) = (ProviderRules::SHORTEST_HEARTBEAT_TIMEOUT, Provider::Aws.rules().longest_heartbeat_timeout);
    if heartbeat_timeout.is_some_and(|timeout| !(least..=most).contains(&timeout)) {
        let (least, most) = (least.as_secs(), most.as_secs());
        return Err(ApiError::invalid(format!("HeartbeatTimeout must be from {least} to {most} seconds.")));
    }
    let notification_target_arn: Option<String> = params.get("NotificationTargetARN")?;
    if let Some(arn) = notification_target_arn.as_ref().filter(|arn| !arn.is_empty()) {
        let invalid = |why| ApiError::invalid(format!("The value of NotificationTargetARN is not valid: {why}."));
        if !server.messaging().has_room_for(&arn.parse::<messaging::target::Target>().map_err(invalid)?) {
            let message = format!("There can be at most {MOST_QUEUES} queues and {MOST_TOPICS} topics in asgsim.");
            return Err(ApiError::new("LimitExceeded", message));
        }
    }
    Ok(PutHook {
        lifecycle_hook_name: params.require("LifecycleHookName")?,
        lifecycle_transition: params.get("LifecycleTransition")?,
        heartbeat_timeout,
        default_result: params.get("DefaultResult")?,
        notification_metadata: params.get("NotificationMetadata")?,
        notification_target_arn,
        role_arn: params.get("RoleARN")?,
        handler: None,
    })
}
