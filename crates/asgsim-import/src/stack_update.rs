//! How long a stack update may take, and how few instances it may leave.

use asgsim_scenario::*;

use crate::refresh_size::{START, last_drain, longest_timeout};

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
