//! The `[[actions]]` list. An action is an error only if it would be invalid in every state of the group. The rest are
//! refused during the run.

use super::Checker;
use crate::read::{KeyPath, did_you_mean};
use crate::*;

const DECREMENT: &str = "should_decrement_desired_capacity";

impl Command {
    /// The first reason, if any, why this provider has no such call, whatever the state of the group.
    pub fn check(&self, provider: Provider) -> Result<(), Problem> {
        Checker::first_problem(provider, |checker| checker.command(self, &KeyPath::default()))
    }
}

impl Checker {
    pub(super) fn actions(&mut self, file: &ScenarioFile, group: &Group) {
        let list = KeyPath::from("actions");
        self.distinct(&list, Some("name"), file.actions.iter().map(|action| action.name.as_ref().map(Name::as_str)));
        for (index, action) in file.actions.iter().enumerate() {
            let path = list.to(index);
            if let Some(named) = action.auto_scaling_group_name.as_ref().filter(|named| **named != group.name) {
                let problem =
                    self.report(path.to("auto_scaling_group_name"), format!("the group is not named `{named}`"));
                problem.help(did_you_mean(named.as_str(), [group.name.as_str()]));
            }
            self.command(&action.command, &path);
        }
    }

    fn command(&mut self, command: &Command, path: &KeyPath) {
        self.command_for_provider(command, path);
        let explicit = self.provider.rules().requires_explicit_arguments;
        match command {
            Command::UpdateAutoScalingGroup(keys) => {
                self.group_keys(keys, path);
                for key in keys.given().filter(|key| ["billing", "stopped_hourly_price"].contains(key)) {
                    self.report(path.to(key), "cannot change during a run").help("set it in `[group]`");
                }
            }
            Command::PutLifecycleHook(put) => self.hook_keys(&put.keys(), path, "lifecycle_hook_name"),
            Command::StartInstanceRefresh { preferences, desired_configuration, .. } => {
                self.refresh(preferences, desired_configuration.as_deref(), path);
            }
            Command::UpdateStack(update) => self.update_stack(update, path),
            Command::Scale { replicas, .. } => self.within(path.to("replicas"), Some(*replicas), 0..=limits::REPLICAS),
            Command::UpdateService { desired_count, .. } => {
                self.within(path.to("desired_count"), Some(*desired_count), 0..=limits::REPLICAS);
            }
            Command::UpdateNodegroupVersion { update_config: Some(config), .. } => {
                self.update_config(*config, &path.to("update_config"));
            }
            Command::SuspendProcesses { scaling_processes } | Command::ResumeProcesses { scaling_processes } => {
                self.processes(scaling_processes.iter(), &path.to("scaling_processes"));
            }
            Command::AttachInstances { instance_ids, .. } => {
                for choice in instance_ids.iter().filter_map(|id| Choice::parse(id.as_str())) {
                    self.report(
                        path.to("instance_ids"),
                        format!("`{choice}` chooses an instance that is already in service"),
                    )
                    .help("name a detached instance, or give a new id for a machine from outside");
                }
            }
            Command::EnterStandby { should_decrement_desired_capacity: Some(_), .. } => {
                self.only_for(Provider::Aws, path.to(DECREMENT), DECREMENT, None);
            }
            Command::EnterStandby { should_decrement_desired_capacity: None, .. }
            | Command::DetachInstances { should_decrement_desired_capacity: None, .. }
            | Command::TerminateInstanceInAutoScalingGroup { should_decrement_desired_capacity: None, .. }
                if explicit =>
            {
                self.missing(path, DECREMENT).help("true lowers the desired capacity; false launches a replacement");
            }
            Command::CompleteLifecycleAction { instance_id: None, lifecycle_action_token: None, .. }
            | Command::RecordLifecycleActionHeartbeat { instance_id: None, lifecycle_action_token: None, .. } => {
                self.missing(path, "instance_id").help("give it, or `lifecycle_action_token`");
            }
            Command::CompleteLifecycleAction { lifecycle_action_result: None, .. } if explicit => {
                self.missing(path, "lifecycle_action_result").help("it is CONTINUE or ABANDON");
            }
            Command::CompleteLifecycleAction { lifecycle_action_result, .. } => {
                self.result(*lifecycle_action_result, path.to("lifecycle_action_result"));
            }
            _ => {}
        }
    }
}
