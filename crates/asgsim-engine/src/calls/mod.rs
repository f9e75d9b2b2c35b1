//! Commands. Each is checked against a read-only view, and comes to a refusal or to orders. So a command that is refused
//! has changed nothing.

mod cluster;
mod ecs;
mod faults;
mod group;
mod hooks;
mod instances;
mod kubernetes;
mod membership;
mod policies;
mod refusal;
mod rollouts;
mod targets;
#[cfg(test)]
mod tests;

use asgsim_kernel::{Seed, Time};
use asgsim_scenario::Command;

use self::refusal::{Answer, require};
pub use self::refusal::{Refusal, RefusalCode};
use crate::cx::Cx;
use crate::dice::Dice;
use crate::event::{EventKind, RunPhase};
use crate::group::ControlLoop;
use crate::instances::{Fleet, Risk};
use crate::keys::Key;
use crate::notice::HeldWork;
use crate::orchestrator::Orchestrator;
use crate::order::{Caller, InstanceOrder, Order};
use crate::scaling::{self, Scaling};
use crate::settings::Settings;

/// What a command comes to.
type Plan = Answer<Vec<Order>>;

/// What a command is checked against.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub group: &'a ControlLoop,
    pub group_view: crate::group::View<'a>,
    pub scaling: &'a Scaling,
    pub work: &'a dyn HeldWork,
    pub orchestrator: Option<&'a Orchestrator>,
}

#[derive(Clone, Default)]
pub(crate) struct Calls {
    /// The instant of the last call by a user, and how many came before it then. They key the draws of its choices.
    last_by_user: (Time, u64),
}

impl Calls {
    /// Checks a command and tells of it. Returns the orders that carry it out.
    pub fn receive(&mut self, cx: &mut Cx, view: View<'_>, command: &Command, caller: &Caller) -> Plan {
        let (now, action) = (cx.now(), command.name());
        if *caller == Caller::User {
            let (at, earlier) = self.last_by_user;
            self.last_by_user = (now, if at == now { earlier + 1 } else { 0 });
            cx.emit(EventKind::Action { action });
        }
        let call = Call {
            caller,
            now,
            phase: cx.phase(),
            seed: cx.seed(),
            dice: cx.dice(),
            calls_before: self.last_by_user.1,
            settings: view.group_view.settings,
            fleet: view.group_view.fleet,
            view,
        };
        let plan = call.admit(command).and_then(|()| call.plan(command));
        match (caller, &plan) {
            (Caller::User, Ok(_)) => tracing::info!("{action}"),
            (Caller::User, Err(refusal)) => {
                tracing::info!("{action} is refused: {refusal}");
                cx.emit(EventKind::Refused { action, reason: refusal.message.clone() });
            }
            (Caller::ScheduledAction(name), Err(refusal)) => cx.emit(scaling::refusal_of(name, &refusal.message)),
            (Caller::Fault(instance), Ok(_)) => cx.emit(EventKind::Fault { fault: action, instance: instance.clone() }),
            // A fault that finds nothing to break passes unannounced, and the other callers show only by their effects.
            _ => {}
        }
        plan
    }
}

/// One command, while it is being checked.
struct Call<'a> {
    caller: &'a Caller,
    now: Time,
    phase: RunPhase,
    seed: Seed,
    dice: &'a Dice,
    /// How many calls by a user came before it at this instant.
    calls_before: u64,
    settings: &'a Settings,
    fleet: &'a Fleet,
    view: View<'a>,
}

impl Call<'_> {
    /// Refuses a command that comes too late, or is malformed.
    fn admit(&self, command: &Command) -> Answer {
        let is_about_a_wait = match command {
            Command::CompleteLifecycleAction { .. } | Command::RecordLifecycleActionHeartbeat { .. } => true,
            Command::UpdateContainerInstancesState { instance_ids, .. } => instance_ids
                .iter()
                .all(|target| self.resolve_named(target).is_some_and(|key| self.fleet[key].status.is_terminating())),
            _ => false,
        };
        // A real handler sees its instance out after the duration, as a modelled one does.
        require!(self.phase == RunPhase::Started || is_about_a_wait, "{}", Refusal::RUN_HAS_ENDED);
        let outlives_group =
            is_about_a_wait || command.is_fault() || matches!(command, Command::TerminateInstances { .. });
        let name = &self.settings.group().name;
        require!(outlives_group || !self.settings.is_deleted(), "AutoScalingGroup {name} has been deleted.");
        let check = || command.check(self.settings.dialect().provider);
        if *self.caller == Caller::User {
            return Ok(check()?);
        }
        // The other callers make their commands from the scenario, which has been checked.
        debug_assert!(check().is_ok(), "{command:?} is malformed");
        Ok(())
    }

    #[deny(clippy::wildcard_enum_match_arm, reason = "every command must be carried out")]
    fn plan(&self, command: &Command) -> Plan {
        use Command::*;
        match command {
            SetDesiredCapacity { desired_capacity, honor_cooldown } => {
                self.set_desired_capacity(*desired_capacity, *honor_cooldown)
            }
            ExecutePolicy { policy_name, honor_cooldown, metric_value, breach_threshold } => {
                self.execute_policy(policy_name, *honor_cooldown, *metric_value, *breach_threshold)
            }
            UpdateAutoScalingGroup(keys) => self.update_group(keys),
            SuspendProcesses { scaling_processes } => Ok(self.set_suspended(scaling_processes, true)),
            ResumeProcesses { scaling_processes } => Ok(self.set_suspended(scaling_processes, false)),
            StartInstanceRefresh { preferences, desired_configuration, .. } => {
                self.start_refresh(preferences, desired_configuration.as_deref())
            }
            CancelInstanceRefresh { wait_for_transitioning_instances: waits } => {
                self.cancel_refresh(waits.unwrap_or(true))
            }
            RollbackInstanceRefresh {} => self.roll_back_refresh(),
            UpdateStack(update) => self.update_stack(update),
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
            SetInstanceHealth { instance_id, health_status, should_respect_grace_period: respects } => {
                self.set_instance_health(instance_id, *health_status, respects.unwrap_or(true))
            }
            TerminateInstanceInAutoScalingGroup { instance_id, should_decrement_desired_capacity: decrement } => {
                self.terminate_in_group(instance_id, decrement.unwrap_or(true))
            }
            CompleteLifecycleAction {
                lifecycle_hook_name: hook,
                instance_id,
                lifecycle_action_token: token,
                lifecycle_action_result: result,
            } => Ok(self.complete(self.find_waits(hook, instance_id.as_ref(), token.as_ref())?, *result)),
            RecordLifecycleActionHeartbeat {
                lifecycle_hook_name: hook,
                instance_id,
                lifecycle_action_token: token,
                heartbeat_timeout,
            } => {
                self.record_heartbeat(self.find_waits(hook, instance_id.as_ref(), token.as_ref())?, *heartbeat_timeout)
            }
            PutLifecycleHook(put) => self.put_hook(&put.keys()),
            DeleteLifecycleHook { lifecycle_hook_name } => self.delete_hook(lifecycle_hook_name),
            Drain(drain) => self.drain(drain),
            Cordon { instance_id } => self.cordon(instance_id, true),
            Uncordon { instance_id } => self.cordon(instance_id, false),
            Scale { app, replicas } => self.scale(app, *replicas),
            UpdateNodegroupVersion { launch_template, force, update_config } => {
                self.update_node_group(launch_template.as_ref(), *force, *update_config)
            }

            UpdateContainerInstancesState { instance_ids, status } => {
                self.update_container_instances(instance_ids, *status)
            }
            UpdateService { service, desired_count } => self.update_service(service, *desired_count),
            TerminateInstances { instance_ids, skip_os_shutdown } => {
                self.terminate_machines(instance_ids, !skip_os_shutdown)
            }
            FailApp { instance_id, lasts } => self.fail_app(instance_id, *lasts),
            SpotInterruption { instance_id } => self.warn_spot(instance_id, Risk::InterruptionNotice, None),
            RebalanceRecommendation { instance_id, notice_after } => {
                self.warn_spot(instance_id, Risk::RebalanceRecommendation, notice_after.as_ref())
            }
            ZoneOutage { zone, lasts } => self.zone_outage(zone, *lasts),
            CrashInstance { instance_id } => self.crash_instance(instance_id),
            ImpairInstance { instance_id, lasts } => self.impair_instance(instance_id, *lasts),
            _ => unreachable!("the engine cannot carry out {}", command.name()),
        }
    }

    fn scaling_view(&self) -> scaling::View<'_> {
        let group = self.view.group.activity(self.view.group_view);
        scaling::View { settings: self.settings, totals: self.fleet.totals(), group }
    }
}

/// The same order for each of these instances, after whatever must come `first`.
fn for_each(first: Option<Order>, keys: impl IntoIterator<Item = Key>, order: InstanceOrder) -> Vec<Order> {
    first.into_iter().chain(keys.into_iter().map(|key| Order::Instance(key, order.clone()))).collect()
}
