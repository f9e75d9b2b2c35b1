//! The `[ecs]` table.

use super::Checker;
use crate::read::KeyPath;
use crate::*;

impl Checker {
    pub(super) fn ecs(&mut self, ecs: &Ecs, file: &ScenarioFile, group: &Group) {
        let path = KeyPath::from("ecs");
        self.only_for(Provider::Aws, path.clone(), "ecs", None);
        for (index, service) in ecs.services.iter().enumerate() {
            self.service(service, &path.to("services").to(index));
        }
        let provider = path.to("capacity_provider");
        if let Some(scaling) = ecs.capacity_provider.as_ref().and_then(|provider| provider.managed_scaling.as_ref()) {
            self.managed_scaling(scaling, &provider.to("managed_scaling"));
        }
        if ecs.managed_scaling().is_some() && group.has_weights() {
            self.report(
                provider.to("managed_scaling"),
                "cannot be used with `weighted_capacity`, which ECS does not support",
            );
        }
        let protection = provider.to("managed_termination_protection");
        if ecs.manages_protection() && ecs.managed_scaling().is_none() {
            self.report(protection, "works only with managed scaling").help("add `managed_scaling = {}`");
        } else if ecs.manages_protection() && file.group.new_instances_protected_from_scale_in == Some(false) {
            self.report(protection, "needs a group whose new instances are protected from scale-in")
                .help("set `group.new_instances_protected_from_scale_in = true`, or leave it out");
        }
        let is_ecs_hook = |hook: &HookKeys| hook.name == CapacityProvider::HOOK && ecs.manages_draining();
        for (index, hook) in file.lifecycle_hooks.iter().enumerate().filter(|(_, hook)| is_ecs_hook(hook)) {
            if hook.handler.is_some() || hook.transition == Some(Transition::Launching) {
                self.report(
                    KeyPath::from("lifecycle_hooks").to(index),
                    "is ECS's terminating hook, which ECS completes",
                )
                .help("give your own hook another name");
            }
        }
    }

    fn service(&mut self, service: &Service, path: &KeyPath) {
        let not_for_daemons = [
            ("desired_count", service.desired_count.is_some()),
            ("instances", !service.instances.is_empty()),
            ("placement_strategy", !service.placement_strategy.is_empty()),
        ];
        for (key, _) in not_for_daemons.into_iter().filter(|(_, is_given)| *is_given && service.is_daemon()) {
            self.report(path.to(key), "does not apply to a DAEMON service");
        }
        if service.ready_elsewhere > service.starting_tasks() {
            self.report(
                path.to("ready_elsewhere"),
                format!("is above the `desired_count` of {}", service.starting_tasks()),
            );
        }
        let (percents, deployment) = (service.deployment_configuration, path.to("deployment_configuration"));
        self.within(deployment.to("minimum_healthy_percent"), Some(percents.minimum_healthy_percent), 0..=100);
        if percents.maximum_percent < 100 {
            self.report(
                deployment.to("maximum_percent"),
                format!("must be at least 100, not {}", percents.maximum_percent),
            );
        }
        self.within(
            path.to("deregistration_delay"),
            service.deregistration_delay,
            Span::ZERO..=LoadBalancer::LONGEST_DEREGISTRATION_DELAY,
        );
        self.placement_strategy(&service.placement_strategy, &path.to("placement_strategy"));
    }

    fn placement_strategy(&mut self, strategies: &[PlacementStrategy], list: &KeyPath) {
        if strategies.len() > Service::MOST_STRATEGIES {
            self.report(list.clone(), format!("can have at most {} entries", Service::MOST_STRATEGIES));
        }
        for (index, strategy) in strategies.iter().enumerate().filter(|(_, it)| it.preference().is_none()) {
            let is_attribute = strategy.field.as_ref().is_some_and(|field| field.starts_with("attribute:"));
            let fields = match strategy.kind {
                StrategyType::Binpack => r#""cpu" or "memory""#,
                StrategyType::Spread if !is_attribute => {
                    r#""instanceId", or an attribute such as "attribute:ecs.availability-zone""#
                }
                StrategyType::Spread | StrategyType::Random => continue,
            };
            self.report(list.to(index), format!("the `field` of `{}` is {fields}", strategy.kind));
        }
    }

    fn managed_scaling(&mut self, scaling: &ManagedScaling, path: &KeyPath) {
        let (least, most) = (scaling.minimum_scaling_step_size, scaling.maximum_scaling_step_size);
        self.within(path.to("target_capacity"), Some(scaling.target_capacity), 1..=100);
        self.within(path.to("minimum_scaling_step_size"), Some(least), 1..=ManagedScaling::LARGEST_STEP);
        self.within(path.to("maximum_scaling_step_size"), Some(most), 1..=ManagedScaling::LARGEST_STEP);
        if (1..least).contains(&most) {
            self.report(path.to("minimum_scaling_step_size"), "is above `maximum_scaling_step_size`");
        }
        let warmups = Span::ZERO..=ManagedScaling::LONGEST_WARMUP;
        self.within(path.to("instance_warmup_period"), Some(scaling.instance_warmup_period), warmups);
    }
}
