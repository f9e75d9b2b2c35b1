//! The parts of a scenario's actions that a probe sets its group up with.

use asgsim_scenario::*;

pub fn changes_of_settings(scenario: &Scenario) -> Vec<Action> {
    in_time_order(scenario, |command| {
        let mut command = command.clone();
        match &mut command {
            Command::PutLifecycleHook(_) | Command::DeleteLifecycleHook { .. } => {}
            Command::SuspendProcesses { .. } | Command::ResumeProcesses { .. } => {}
            // The keys that are left out would move instances by themselves, which is the trigger's job.
            Command::UpdateAutoScalingGroup(keys) => {
                (keys.min_size, keys.max_size, keys.desired_capacity) = (None, None, None);
                (keys.launch_template, keys.launch_configuration, keys.mixed_instances_policy) = (None, None, None);
                (keys.availability_zones, keys.max_instance_lifetime) = (None, None);
                (**keys != GroupKeys::default()).then_some(())?;
            }
            _ => return None,
        }
        Some(command)
    })
}

pub fn replicas_asked(action: &Action) -> Option<u32> {
    match action.command {
        Command::UpdateService { desired_count: replicas, .. } | Command::Scale { replicas, .. } => Some(replicas),
        _ => None,
    }
}

pub fn changes_fit(action: &Action) -> bool {
    replicas_asked(action).is_some()
        || matches!(&action.command, Command::UpdateAutoScalingGroup(keys) if keys.mixed_instances_policy.is_some())
}

pub fn resizes(scenario: &Scenario) -> Vec<Action> {
    let resize = |command: &Command| match command {
        Command::UpdateService { .. } | Command::Scale { .. } | Command::SetDesiredCapacity { .. } => {
            Some(command.clone())
        }
        Command::UpdateAutoScalingGroup(keys) => {
            let GroupKeys { min_size, max_size, desired_capacity, mixed_instances_policy, .. } = (**keys).clone();
            let kept =
                GroupKeys { min_size, max_size, desired_capacity, mixed_instances_policy, ..GroupKeys::default() };
            (kept != GroupKeys::default()).then(|| Command::UpdateAutoScalingGroup(kept.into()))
        }
        _ => None,
    };
    if scenario.has_apps() { in_time_order(scenario, resize) } else { Vec::new() }
}

/// The actions that come before the end, each with the part of its command that `kept` gives, if any.
fn in_time_order(scenario: &Scenario, kept: impl Fn(&Command) -> Option<Command>) -> Vec<Action> {
    let mut actions: Vec<_> =
        scenario.actions_that_run().filter_map(|it| Some(Action::new(it.at, kept(&it.command)?))).collect();
    actions.sort_by_key(|action| action.at);
    actions
}
