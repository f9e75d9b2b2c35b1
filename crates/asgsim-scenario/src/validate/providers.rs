//! What only one provider has, beyond the keys of `[group]`, and the ranges that only Alibaba sets.

use std::fmt::Display;

use super::Checker;
use crate::read::KeyPath;
use crate::*;

use Provider::{Alibaba, Aws};

/// Whether a key is in use, its owner, its name and the other provider's counterpart.
type ProviderOnlyKey = (bool, Provider, &'static str, Option<&'static str>);

/// A value under a provider's name for it, given AWS's and Alibaba's names in pairs.
pub(super) fn in_terms_of<T: Copy + PartialEq>(provider: Provider, pairs: &[(T, T)], value: T) -> T {
    let pair = pairs.iter().find(|(aws, alibaba)| value == *aws || value == *alibaba);
    pair.map_or(value, |(aws, alibaba)| match provider {
        Aws => *aws,
        Alibaba => *alibaba,
    })
}

impl Checker {
    /// Everything outside `[group]` and `[[actions]]`.
    pub(super) fn provider_specifics(&mut self, file: &ScenarioFile) {
        for (index, keys) in file.instances.iter().enumerate() {
            self.instance_for_provider(keys, &KeyPath::from("instances").to(index));
        }
        for (index, fault) in file.faults.iter().enumerate() {
            self.fault_for_provider(fault.kind, &KeyPath::from("faults").to(index));
        }
        for (index, keys) in file.scaling_policies.iter().enumerate() {
            self.policy_for_provider(keys, &KeyPath::from("scaling_policies").to(index));
        }
        for (index, alarm) in file.alarms.iter().enumerate() {
            self.alarm_for_provider(alarm, &KeyPath::from("alarms").to(index));
        }
        for (index, action) in file.scheduled_actions.iter().enumerate() {
            let (path, key) = (KeyPath::from("scheduled_actions").to(index), "launch_expiration_time");
            self.provider_only_keys(&path, &[(action.launch_expiration_time.is_some(), Alibaba, key, None)]);
            self.within(path.to(key), action.launch_expiration_time, Span::ZERO..=Span::from_secs(1800));
        }
        let checks = file.group.health_check_type.as_ref();
        if checks.is_some_and(|checks| checks.0.contains(&HealthCheck::LoadBalancer))
            && file.load_balancer.as_ref().is_some_and(|keys| keys.kind == Some(BalancerKind::Classic))
        {
            self.report("group.health_check_type", "`LOAD_BALANCER` does not work with a classic load balancer");
        }
    }

    /// The ranges of Alibaba's keys in `[group]`.
    pub(super) fn group_for_provider(&mut self, keys: &GroupKeys, path: &KeyPath) {
        let stops = Span::from_secs(30)..=Span::from_secs(240);
        self.within(path.to("stop_instance_timeout"), keys.stop_instance_timeout.flatten(), stops);
        match self.provider {
            Aws => {}
            Alibaba => self.within(path.to("default_cooldown"), keys.default_cooldown, Span::ZERO..=Span::DAY),
        }
        if keys.health_check_type.as_ref().is_some_and(|it| it.0.contains(&HealthCheck::None) && it.0.len() > 1) {
            self.report(path.to("health_check_type"), "`NONE` cannot be combined with a check");
        }
    }

    pub(super) fn command_for_provider(&mut self, command: &Command, path: &KeyPath) {
        use Command::*;
        self.command_exists(command, path);
        match *command {
            SetDesiredCapacity { honor_cooldown, .. } | ExecutePolicy { honor_cooldown, .. } => {
                self.provider_only_keys(path, &[(honor_cooldown, Aws, "honor_cooldown", None)]);
            }
            SetInstanceHealth { should_respect_grace_period: respect, .. } => {
                self.provider_only_keys(path, &[(respect.is_some(), Aws, "should_respect_grace_period", None)]);
            }
            AttachInstances { entrusted, lifecycle_hook, .. } => self.provider_only_keys(
                path,
                &[(entrusted, Alibaba, "entrusted", None), (lifecycle_hook, Alibaba, "lifecycle_hook", None)],
            ),
            DetachInstances { lifecycle_hook, .. } => {
                self.provider_only_keys(path, &[(lifecycle_hook, Alibaba, "lifecycle_hook", None)]);
            }
            RecordLifecycleActionHeartbeat { heartbeat_timeout, .. } => {
                self.heartbeat_for_provider(heartbeat_timeout, path)
            }
            _ => {}
        }
    }

    /// The timeout that a heartbeat names.
    pub(super) fn heartbeat_for_provider(&mut self, timeout: Option<Span>, path: &KeyPath) {
        let key = "heartbeat_timeout";
        self.provider_only_keys(path, &[(timeout.is_some(), Alibaba, key, Some("lifecycle_hooks.heartbeat_timeout"))]);
        self.within(path.to(key), timeout, ProviderRules::SHORTEST_HEARTBEAT_TIMEOUT..=Alibaba.rules().longest_wait);
    }

    /// Reports a command that only another provider has.
    fn command_exists(&mut self, command: &Command, path: &KeyPath) {
        let counterpart = match command {
            Command::RebalanceRecommendation { .. } => {
                return self.fault_for_provider(FaultKind::RebalanceRecommendation, path);
            }
            Command::ImpairInstance { .. } => return self.fault_for_provider(FaultKind::ImpairInstance, path),
            Command::RemoveInstances { .. } => "terminate-instance-in-auto-scaling-group",
            Command::RebalanceInstances {} => "AZRebalance",
            Command::DisableScalingGroup {} => "suspend-processes",
            Command::EnableScalingGroup {} => "resume-processes",
            _ => return,
        };
        self.only_for(Alibaba, path.to("do"), command.name(), Some(counterpart));
    }

    /// Reports a fault that only another provider has.
    fn fault_for_provider(&mut self, kind: FaultKind, path: &KeyPath) {
        let counterpart = match kind {
            FaultKind::RebalanceRecommendation => FaultKind::SpotInterruption,
            FaultKind::ImpairInstance => FaultKind::CrashInstance,
            FaultKind::CrashInstance | FaultKind::FailApp | FaultKind::SpotInterruption | FaultKind::ZoneOutage => {
                return;
            }
        };
        self.only_for(Aws, path.to("do"), kind.as_str(), Some(counterpart.as_str()));
    }

    fn instance_for_provider(&mut self, keys: &InstanceKeys, path: &KeyPath) {
        self.provider_only_keys(
            path,
            &[
                (keys.entrusted, Alibaba, "entrusted", None),
                (keys.vcpu_price.is_some(), Alibaba, "vcpu_price", Some("instance_type")),
                (keys.disable_api_termination, Aws, "disable_api_termination", Some("protected")),
            ],
        );
        match self.provider {
            Alibaba if keys.entrusted && !keys.attached => {
                self.report(path.to("entrusted"), "applies only to an instance that was added by hand")
                    .help("add `attached = true`");
            }
            Aws | Alibaba => {}
        }
    }

    fn policy_for_provider(&mut self, keys: &ScalingPolicyKeys, path: &KeyPath) {
        self.spelling(path.to("policy_type"), keys.policy_type, PolicyType::PAIRS);
        self.spelling(path.to("adjustment_type"), keys.adjustment_type, AdjustmentType::PAIRS);
        self.provider_only_keys(
            path,
            &[(keys.metric_aggregation_type.is_some(), Aws, "metric_aggregation_type", None)],
        );
        if let Some(alarm) = &keys.alarm {
            self.alarm_for_provider(alarm, &path.to("alarm"));
        }
        match self.provider {
            Aws => {}
            Alibaba => self.alibaba_policy_ranges(keys, path),
        }
    }

    fn alibaba_policy_ranges(&mut self, keys: &ScalingPolicyKeys, path: &KeyPath) {
        self.within(path.to("cooldown"), keys.cooldown, Span::ZERO..=Span::DAY);
        self.within(path.to("estimated_instance_warmup"), keys.estimated_instance_warmup, Span::ZERO..=Span::DAY);
        let amounts = match keys.adjustment_type {
            Some(AdjustmentType::Quantity) => -1000..=1000,
            Some(AdjustmentType::Percent) => -100..=10_000,
            Some(AdjustmentType::Total) => 0..=2000,
            _ => return,
        };
        self.within(path.to("scaling_adjustment"), keys.scaling_adjustment, amounts.clone());
        for (index, step) in keys.step_adjustments.iter().flatten().enumerate() {
            let path = path.to("step_adjustments").to(index).to("scaling_adjustment");
            self.within(path, Some(step.scaling_adjustment), amounts.clone());
        }
    }

    fn alarm_for_provider(&mut self, alarm: &AlarmKeys, path: &KeyPath) {
        self.provider_only_keys(
            path,
            &[
                (alarm.datapoints_to_alarm.is_some(), Aws, "datapoints_to_alarm", Some("evaluation_count")),
                (alarm.treat_missing_data.is_some(), Aws, "treat_missing_data", None),
            ],
        );
        if let Some(statistic @ (Statistic::Sum | Statistic::SampleCount)) = alarm.statistic {
            self.only_for(Aws, path.to("statistic"), statistic.as_str(), None);
        }
        if alarm.comparison_operator.is_none() && self.provider.rules().requires_explicit_arguments {
            self.missing(path, "comparison_operator");
        }
    }

    fn spelling<T: Copy + PartialEq + Display>(&mut self, path: KeyPath, value: Option<T>, pairs: &[(T, T)]) {
        let Some(value) = value else { return };
        let ours = in_terms_of(self.provider, pairs, value);
        if ours != value {
            let owner = Provider::ALL.iter().find(|provider| in_terms_of(**provider, pairs, value) == value);
            self.only_for(
                *owner.expect("every spelling is some provider's"),
                path,
                &value.to_string(),
                Some(&ours.to_string()),
            );
        }
    }

    fn provider_only_keys(&mut self, table: &KeyPath, keys: &[ProviderOnlyKey]) {
        for &(_, owner, key, counterpart) in keys.iter().filter(|(used, ..)| *used) {
            self.only_for(owner, table.to(key), key, counterpart);
        }
    }
}
