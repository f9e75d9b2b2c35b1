//! The action that makes a first run show a stack update, how long that may take, and how few instances it may leave.

use asgsim_scenario::*;

use crate::join::Joined;
use crate::plan::{Plan, Purpose, Step};
use crate::refresh_size::{START, last_drain, longest_timeout};

const UPDATE_AT: Time = Time::from_secs(60);
const AFTER_DRAIN: Time = Time::from_secs(600);

/// Gives the plan for a first drain the stack update, if there is one. An update that takes no instance out follows the
/// drain, so that `check` still judges it.
pub(crate) fn add_to(mut drain: Plan, Joined { scenario, rollout, .. }: &Joined) -> Plan {
    let Some((rollout, update)) = rollout.as_ref().and_then(|it| Some((it, it.stack_update()?))) else { return drain };
    let steps = |at| {
        rollout.commands.iter().map(move |command| {
            let why = match command {
                Command::DeleteLifecycleHook { .. } => {
                    "The group that would need this hook does not have it at that time."
                }
                _ => rollout.about,
            };
            Step::new(at, why, command.clone())
        })
    };
    let is_refused = rollout.refusal(scenario.group.max_size).is_some();
    if drain.serving == 0 || is_refused || update.method() == UpdateMethod::LeaveInstances {
        drain.steps.extend(steps(AFTER_DRAIN));
        return drain;
    }
    let left = scenario.group.desired_capacity.max(1);
    Plan { purpose: Purpose::StackUpdate, left, steps: steps(UPDATE_AT).collect(), ..drain }
}

/// The time that an update needs if every wait lasts as long as it can, and it then rolls back.
pub(crate) fn length(update: &UpdateStack, scenario: &Scenario) -> Span {
    let hooks = longest_timeout(scenario, Transition::Launching);
    // Under a launching hook a new instance may never be InService, and CloudFormation then waits in vain.
    let (launch, stall) = (START + hooks, if hooks.is_zero() { Span::ZERO } else { UpdateStack::IN_SERVICE_TIMEOUT });
    let replacing = match update.method() {
        UpdateMethod::LeaveInstances => Span::ZERO,
        UpdateMethod::Rolling(rolling) => {
            // One more round may come first, to launch ahead.
            let group = &scenario.group;
            let rounds = u64::from(group.desired_capacity.div_ceil(rolling.batch_size(group.max_size))) + 1;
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
            desired.saturating_sub(rolling.batch_size(group.max_size)).max(rolling.min_instances_in_service)
        }
        UpdateMethod::Terraform(_) if update.destroys_first() => 0,
        UpdateMethod::Replacing(_) | UpdateMethod::Terraform(_) => {
            update.new_group_size(ConfiguredCapacity(None), group)
        }
    };
    // Nobody means to take all of several instances out at once, so the suggested bound must not let that pass.
    floor.min(desired).max((desired > 1).into())
}
