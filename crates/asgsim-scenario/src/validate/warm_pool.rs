//! The warm pool, and what cannot go with one.

use super::Checker;
use crate::read::KeyPath;
use crate::*;

const KEY: &str = "warm_pool_configuration";

impl Checker {
    pub(super) fn warm_pool_keys(&mut self, keys: &WarmPoolKeys, group: &KeyPath) {
        let path = group.to(KEY);
        self.within(path.to("min_size"), keys.min_size, 0..=limits::INSTANCES);
        let prepared = keys.max_group_prepared_capacity;
        self.within(path.to("max_group_prepared_capacity"), prepared, -1..=limits::INSTANCES as i32);
    }

    /// Checks a pool against the group's other settings.
    pub(super) fn warm_pool_settings(&mut self, group: &Group, path: &KeyPath) {
        if group.warm_pool_configuration.is_none() {
            return;
        }
        let has_weights = group.instance_types().iter().any(|listed| listed.weighted_capacity.is_some());
        let distribution = group.mixed_instances_policy.as_ref().map(|mixed| &mixed.instances_distribution);
        if distribution.is_some_and(|it| it.on_demand_percentage_above_base_capacity < 100) {
            self.report(path.to(KEY), "AWS allows no warm pool in a group that launches Spot")
                .help("remove the pool, or set `on_demand_percentage_above_base_capacity = 100`");
        } else if has_weights {
            self.report(path.to(KEY), "AWS allows no warm pool in a group whose types have weights")
                .help("remove the pool, or each `weighted_capacity`");
        }
    }

    /// Checks the pool against the listed instances and the cluster.
    pub(super) fn pooled_fleet(&mut self, file: &ScenarioFile, instances: &[Instance]) {
        let reuses = |pool: &WarmPoolKeys| WarmPool::default().with(pool).instance_reuse_policy.reuse_on_scale_in;
        if file.ecs.is_some() && file.warm_pools().any(reuses) {
            self.report("ecs", "ECS does not support returning instances to a warm pool")
                .help("remove `reuse_on_scale_in`");
        }
        for (index, instance) in instances.iter().enumerate() {
            if instance.state.is_pooled() && (instance.market == Market::Spot || instance.weight > 1) {
                let path = KeyPath::from("instances").to(index).to("state");
                self.report(path, "an instance in a warm pool is On-Demand, and has no weight");
            }
        }
    }
}
