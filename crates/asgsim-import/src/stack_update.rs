//! The action that makes a first run show a stack update, how long that may take, and how few instances it may leave.

use asgsim_scenario::*;

use crate::join::Joined;
use crate::plan::{Plan, Purpose, Step};
use crate::refresh_size::{START, last_drain, longest_timeout};

const UPDATE_AT: Time = Time::from_secs(60);
/// How long CloudFormation gives a new instance to be InService.
const IN_SERVICE_TIMEOUT: Span = Span::HOUR;

/// Turns the plan for a first drain into one for the stack update, if there is one and it has instances to replace.
pub(crate) fn instead_of(drain: Plan, Joined { scenario, rollout, .. }: &Joined) -> Plan {
    let Some(rollout) = rollout.as_ref().filter(|it| it.stack_update().is_some() && drain.serving > 0) else {
        return drain;
    };
    let step = |command: &Command| {
        let why = match command {
            Command::DeleteLifecycleHook { .. } => "The group that would need this hook does not have it at that time.",
            _ => rollout.about,
        };
        Step::new(UPDATE_AT, why, command.clone())
    };
    let steps = rollout.commands.iter().map(step).collect();
    Plan { purpose: Purpose::StackUpdate, left: scenario.group.desired_capacity.max(1), steps, ..drain }
}

/// The time that an update needs if every wait lasts as long as it can, and it then rolls back.
pub(crate) fn length(update: &UpdateStack, scenario: &Scenario) -> Span {
    let hooks = longest_timeout(scenario, Transition::Launching);
    // Under a launching hook a new instance may never be InService, and CloudFormation then waits in vain.
    let (launch, stall) = (START + hooks, if hooks.is_zero() { Span::ZERO } else { IN_SERVICE_TIMEOUT });
    let replacing = match update.method() {
        UpdateMethod::LeaveInstances => Span::ZERO,
        UpdateMethod::Rolling(rolling) => {
            // One more round may come first, to launch ahead.
            let group = &scenario.group;
            let rounds = u64::from(group.desired_capacity.div_ceil(batch_size(rolling, group))) + 1;
            ((launch + rolling.pause()) * rounds + stall) * 2
        }
        UpdateMethod::Replacing(policy) => {
            launch.max(policy.map_or(Span::ZERO, |policy| policy.resource_signal.timeout.0)) + stall
        }
        UpdateMethod::Terraform(terraform) => launch.max(terraform.wait_for_capacity_timeout),
    };
    (replacing + last_drain(scenario)).ceil_to(Span::MINUTE * 5)
}

/// The least capacity that an update is meant to keep in service in a group of this size.
pub(crate) fn floor(update: &UpdateStack, group: &Group, desired: u32) -> u32 {
    let floor = match update.method() {
        UpdateMethod::LeaveInstances => desired,
        UpdateMethod::Rolling(rolling) => {
            desired.saturating_sub(batch_size(rolling, group)).max(rolling.min_instances_in_service)
        }
        UpdateMethod::Terraform(terraform) if !terraform.create_before_destroy => 0,
        UpdateMethod::Replacing(_) | UpdateMethod::Terraform(_) => {
            update.configured_capacity.and_then(|capacity| capacity.0).unwrap_or(group.min_size)
        }
    };
    // Nobody means to take all of several instances out at once, so the suggested bound must not let that pass.
    floor.min(desired).max((desired > 1).into())
}

fn batch_size(rolling: &RollingUpdate, group: &Group) -> u32 {
    rolling.max_batch_size.min(group.max_size.saturating_sub(rolling.min_instances_in_service)).max(1)
}
