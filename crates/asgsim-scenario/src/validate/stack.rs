//! The keys of `update-stack`, and the `[[versions]]` that a rollout can bring.

use super::Checker;
use crate::read::KeyPath;
use crate::*;

impl Checker {
    pub(super) fn update_stack(&mut self, update: &UpdateStack, action: &KeyPath) {
        self.only_for(Provider::Aws, action.to("do"), "update-stack", Some("update-auto-scaling-group"));
        self.group_keys(&update.keys(), action);
        let configured = update.configured_capacity.and_then(|capacity| capacity.0);
        self.within(action.to("configured_capacity"), configured, 0..=limits::INSTANCES);
        if let Some(rolling) = update.update_policy.as_ref().and_then(|it| it.auto_scaling_rolling_update.as_ref()) {
            self.rolling_update(rolling, &action.to("update_policy").to("auto_scaling_rolling_update"));
        }
        if let Some(CreationPolicy { resource_signal, auto_scaling_creation_policy }) = update.creation_policy {
            let path = action.to("creation_policy");
            let timeout = Some(resource_signal.timeout.0);
            self.within(
                path.to("resource_signal").to("timeout"),
                timeout,
                Span::ZERO..=ResourceSignal::LONGEST_TIMEOUT,
            );
            let percent = Some(auto_scaling_creation_policy.min_successful_instances_percent);
            self.within(
                path.to("auto_scaling_creation_policy").to("min_successful_instances_percent"),
                percent,
                0..=100,
            );
        }
        if update.terraform.is_some() && (update.update_policy.is_some() || update.creation_policy.is_some()) {
            self.report(action.to("terraform"), "give this or CloudFormation's policies, not both");
        }
    }

    fn rolling_update(&mut self, rolling: &RollingUpdate, path: &KeyPath) {
        self.within(path.to("max_batch_size"), Some(rolling.max_batch_size), 1..=RollingUpdate::LARGEST_BATCH);
        self.within(path.to("pause_time"), Some(rolling.pause()), Span::ZERO..=RollingUpdate::LONGEST_PAUSE);
        self.within(
            path.to("min_successful_instances_percent"),
            Some(rolling.min_successful_instances_percent),
            0..=100,
        );
        self.within(path.to("min_active_instances_percent"), Some(rolling.min_active_instances_percent), 0..=100);
        self.processes(rolling.suspend_processes.iter(), &path.to("suspend_processes"));
    }

    pub(super) fn versions(&mut self, versions: &[AppVersion]) {
        // A bare name and its `$Default` describe the same instances.
        let names = Vec::from_iter(versions.iter().map(|it| it.name.to_string().replace(":$Default", "")));
        self.distinct(&"versions".into(), Some("name"), names.iter().map(|name| Some(name.as_str())));
    }
}
