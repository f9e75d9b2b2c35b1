//! Commands from outside. Each is checked in full before it changes anything.

mod activities;
mod faults;
mod group;
mod hooks;
mod instances;
mod policies;
mod refresh;
mod targets;

use asgsim_scenario::{Command, Problem};

use crate::Engine;
use crate::event::{DesiredCause, EventKind, RunPhase};
use crate::status::Risk;

/// Why the provider would turn a command down.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    /// The kind of error that AWS's API gives.
    pub code: RefusalCode,
    /// The reason, in the provider's words where they are known.
    pub message: String,
}

/// A kind of error in AWS's API.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RefusalCode {
    /// The call does not fit the group as it is.
    ValidationError,
    /// The call asks for more than a quota allows.
    LimitExceeded,
    /// The group still has instances.
    ResourceInUse,
    /// The group is in the middle of something.
    ScalingActivityInProgress,
    /// A refresh is already under way.
    InstanceRefreshInProgress,
    /// No refresh is under way.
    ActiveInstanceRefreshNotFound,
    /// The refresh cannot be rolled back.
    IrreversibleInstanceRefresh,
}

impl RefusalCode {
    /// The error code in AWS's API.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::ValidationError => "ValidationError",
            Self::LimitExceeded => "LimitExceeded",
            Self::ResourceInUse => "ResourceInUse",
            Self::ScalingActivityInProgress => "ScalingActivityInProgress",
            Self::InstanceRefreshInProgress => "InstanceRefreshInProgress",
            Self::ActiveInstanceRefreshNotFound => "ActiveInstanceRefreshNotFound",
            Self::IrreversibleInstanceRefresh => "IrreversibleInstanceRefresh",
        }
    }
}

impl From<String> for Refusal {
    fn from(message: String) -> Self {
        Self { code: RefusalCode::ValidationError, message }
    }
}

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        problem.to_string().into()
    }
}

type Answer<T = ()> = Result<T, Refusal>;

/// Refuses a call as invalid unless a condition holds.
macro_rules! require {
    ($condition:expr, $code:path, $($message:tt)+) => {
        if !$condition {
            return Err($crate::Refusal { code: $code, message: format!($($message)+) });
        }
    };
    ($condition:expr, $($message:tt)+) => {
        require!($condition, $crate::RefusalCode::ValidationError, $($message)+)
    };
}
use require;

impl Engine {
    pub(crate) fn obey(&mut self, command: &Command) -> Answer {
        let action = command.name();
        let (at, before) = self.control.last_call;
        self.control.last_call = (self.now, if at == self.now { before + 1 } else { 0 });
        self.emit(EventKind::Action { action });
        let answer = self.admit(command).and_then(|()| self.dispatch(command));
        match &answer {
            Ok(()) => tracing::info!("{action}"),
            Err(refusal) => {
                tracing::info!("{action} is refused: {refusal}");
                self.emit(EventKind::Refused { action, reason: refusal.message.clone() });
            }
        }
        answer
    }

    fn admit(&self, command: &Command) -> Answer {
        let is_about_a_wait =
            matches!(command, Command::CompleteLifecycleAction { .. } | Command::RecordLifecycleActionHeartbeat { .. });
        // A real handler sees its instance out after the duration, as a modelled one does.
        let in_time = self.phase() == RunPhase::Started || (self.phase() == RunPhase::Stopped && is_about_a_wait);
        require!(in_time, "The run has ended.");
        let outlives_group =
            is_about_a_wait || command.is_fault() || matches!(command, Command::TerminateInstances { .. });
        require!(outlives_group || !self.control.deleted, "AutoScalingGroup {} has been deleted.", self.group.name);
        Ok(command.check(self.provider)?)
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    pub(crate) fn dispatch(&mut self, command: &Command) -> Answer {
        use Command::*;
        match command {
            SetDesiredCapacity { desired_capacity, honor_cooldown } => {
                self.set_desired_capacity(*desired_capacity, *honor_cooldown)
            }
            ExecutePolicy { policy_name, honor_cooldown, metric_value, breach_threshold } => {
                self.execute_policy(policy_name, *honor_cooldown, *metric_value, *breach_threshold)
            }
            UpdateAutoScalingGroup(keys) => self.update_group(keys, DesiredCause::User, None),
            SuspendProcesses { scaling_processes } => self.set_suspended(scaling_processes, true),
            ResumeProcesses { scaling_processes } => self.set_suspended(scaling_processes, false),
            StartInstanceRefresh { preferences, desired_configuration, .. } => {
                self.start_refresh(preferences, desired_configuration.as_deref())
            }
            CancelInstanceRefresh { wait_for_transitioning_instances: wait } => {
                self.cancel_refresh(wait.unwrap_or(true))
            }
            RollbackInstanceRefresh {} => self.roll_back_refresh(),
            RebalanceInstances {} => self.rebalance_instances(),
            DisableScalingGroup {} => self.set_disabled(true),
            EnableScalingGroup {} => self.set_disabled(false),
            DeleteAutoScalingGroup { force_delete } => self.delete_group(*force_delete),

            SetInstanceProtection { instance_ids, protected_from_scale_in } => {
                self.set_instance_protection(instance_ids, *protected_from_scale_in)
            }
            EnterStandby { instance_ids, should_decrement_desired_capacity: decrement } => {
                self.enter_standby(instance_ids, decrement.unwrap_or(false))
            }
            ExitStandby { instance_ids } => self.exit_standby(instance_ids),
            DetachInstances { instance_ids, should_decrement_desired_capacity: decrement, lifecycle_hook } => {
                self.detach_instances(instance_ids, decrement.unwrap_or(true), *lifecycle_hook)
            }
            AttachInstances { instance_ids, entrusted, lifecycle_hook } => {
                self.attach_instances(instance_ids, *entrusted, *lifecycle_hook)
            }
            RemoveInstances {
                instance_ids,
                decrease_desired_capacity: decrease,
                remove_policy,
                lifecycle_hook_context: hooks,
            } => self.remove_instances(instance_ids, decrease.unwrap_or(true), *remove_policy, hooks),
            SetInstanceHealth { instance_id, health_status, should_respect_grace_period: respect } => {
                self.set_instance_health(instance_id, *health_status, respect.unwrap_or(true))
            }
            TerminateInstanceInAutoScalingGroup { instance_id, should_decrement_desired_capacity: decrement } => {
                self.terminate_in_group(instance_id, decrement.unwrap_or(true))
            }

            CompleteLifecycleAction {
                lifecycle_hook_name,
                instance_id,
                lifecycle_action_token,
                lifecycle_action_result,
            } => {
                let waits =
                    self.find_waits(lifecycle_hook_name, instance_id.as_ref(), lifecycle_action_token.as_ref())?;
                waits.into_iter().for_each(|wait| self.complete_lifecycle_action(wait, *lifecycle_action_result));
                Ok(())
            }
            RecordLifecycleActionHeartbeat {
                lifecycle_hook_name,
                instance_id,
                lifecycle_action_token: token,
                heartbeat_timeout,
            } => {
                let waits = self.find_waits(lifecycle_hook_name, instance_id.as_ref(), token.as_ref())?;
                self.record_heartbeat(&waits, *heartbeat_timeout)
            }
            PutLifecycleHook(put) => self.put_hook(&put.keys()),
            DeleteLifecycleHook { lifecycle_hook_name } => self.delete_hook(lifecycle_hook_name),

            TerminateInstances { instance_ids, skip_os_shutdown } => {
                self.terminate_machines(instance_ids, !skip_os_shutdown)
            }
            FailApp { instance_id, lasts } => self.fail_app(instance_id, *lasts),
            SpotInterruption { instance_id } => self.warn_spot(instance_id, Risk::Noticed),
            RebalanceRecommendation { instance_id } => self.warn_spot(instance_id, Risk::Recommended),
            ZoneOutage { zone, lasts } => self.zone_outage(zone, *lasts),
            CrashInstance { instance_id } => self.crash_instance(instance_id),
            ImpairInstance { instance_id, lasts } => self.impair_instance(instance_id, *lasts),
            _ => unreachable!("this command is not handled"),
        }
    }
}
