//! The actions that make a first run show a stack update or, if it is asked for, an instance refresh.

use asgsim_scenario::{Command, Time, UpdateMethod};

use crate::Actions;
use crate::join::Joined;
use crate::plan::{Plan, Purpose, Step};

const ROLLOUT_AT: Time = Time::from_secs(60);
const AFTER_DRAIN: Time = Time::from_secs(600);

/// Gives the plan for a first drain the rollout, if there is one to run. A rollout that takes no instance out follows the
/// drain, so that `check` still judges it.
pub(crate) fn add_to(mut plan: Plan, joined: &Joined) -> Plan {
    let Joined { scenario, rollout, actions, .. } = joined;
    let Some(rollout) = rollout.as_ref().filter(|it| it.stack_update().is_some() || *actions == Actions::Rollout)
    else {
        return plan;
    };
    let steps = |at| {
        rollout.commands.iter().map(move |command| {
            let why = match command {
                Command::DeleteLifecycleHook { .. } => {
                    "The group that would need this hook does not have it at that time."
                }
                Command::UpdateAutoScalingGroup(_) => "Launch the new version from now on.",
                _ => rollout.about,
            };
            Step::new(at, why, command.clone())
        })
    };
    let is_refused = rollout.refusal(scenario.group.max_size).is_some();
    let leaves_instances = rollout.stack_update().is_some_and(|update| update.method() == UpdateMethod::LeaveInstances);
    if plan.serving == 0 || is_refused || leaves_instances {
        plan.steps.extend(steps(AFTER_DRAIN));
    } else {
        let left = scenario.group.desired_capacity.max(1);
        plan = Plan { purpose: Purpose::Rollout, left, steps: steps(ROLLOUT_AT).collect(), ..plan };
    }
    if joined.is_rollout_meant() { plan.with_rollout_named() } else { plan.with_samples_named() }
}
