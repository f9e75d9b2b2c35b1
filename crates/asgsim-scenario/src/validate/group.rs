//! The `[group]` table, and updates to it.

use super::Checker;
use crate::read::KeyPath;
use crate::*;

/// Keys that only one provider has, each with the other's counterpart.
const PROVIDER_KEYS: &[(Provider, &str, Option<&str>)] = &[
    (Provider::Aws, "termination_policies", Some("removal_policies")),
    (Provider::Aws, "zone_ties", Some("multi_az_policy")),
    (Provider::Aws, "mixed_instances_policy", Some("multi_az_policy")),
    (Provider::Aws, "capacity_rebalance", Some("spot_instance_remedy")),
    (Provider::Aws, "instance_maintenance_policy", None),
    (Provider::Aws, "availability_zone_distribution", Some("balance_mode")),
    (Provider::Aws, "instance_lifecycle_policy", Some("default_result = \"ROLLBACK\"")),
    (Provider::Aws, "warm_pool_configuration", Some("scaling_policy = \"recycle\"")),
    (Provider::Aws, "stopped_hourly_price", None),
    (Provider::Aws, "deletion_protection", Some("group_deletion_protection")),
    (Provider::Aws, "cooldown_starts", None),
    (Provider::Aws, "health_check_grace_period", None),
    (Provider::Aws, "default_instance_warmup", Some("estimated_instance_warmup")),
    (Provider::Aws, "new_instances_protected_from_scale_in", Some("set-instance-protection")),
    (Provider::Alibaba, "scaling_policy", Some("warm_pool_configuration")),
    (Provider::Alibaba, "stop_instance_timeout", Some("timing.shutdown_grace")),
    (Provider::Alibaba, "auto_rebalance", Some("AZRebalance")),
    (Provider::Alibaba, "spot_instance_remedy", Some("capacity_rebalance")),
    (Provider::Alibaba, "group_deletion_protection", Some("deletion_protection")),
    (Provider::Alibaba, "removal_policies", Some("termination_policies")),
    (Provider::Alibaba, "multi_az_policy", Some("availability_zone_distribution")),
    (Provider::Alibaba, "az_balance", Some("availability_zone_distribution")),
    (Provider::Alibaba, "on_demand_base_capacity", Some(DISTRIBUTION)),
    (Provider::Alibaba, "on_demand_percentage_above_base_capacity", Some(DISTRIBUTION)),
    (Provider::Alibaba, "allocation_strategy", Some(DISTRIBUTION)),
    (Provider::Alibaba, "spot_allocation_strategy", Some(DISTRIBUTION)),
    (Provider::Alibaba, "spot_instance_pools", Some(DISTRIBUTION)),
    (Provider::Alibaba, "launch_template_overrides", Some("mixed_instances_policy.launch_template.overrides")),
    (Provider::Alibaba, "balance_mode", Some("availability_zone_distribution")),
    (Provider::Alibaba, "compensate_with_on_demand", None),
    (Provider::Alibaba, "price_comparison_mode", None),
];

const DISTRIBUTION: &str = "mixed_instances_policy.instances_distribution";

impl Group {
    /// The first reason, if any, why these settings do not go together.
    pub fn check(&self, provider: Provider) -> Result<(), Problem> {
        Checker::first_problem(provider, |checker| checker.settings(self, &KeyPath::default()))
    }
}

/// Whether this key of `[group]` belongs to a provider other than `provider`.
pub(crate) fn is_foreign_group_key(provider: Provider, wanted: &str) -> bool {
    PROVIDER_KEYS.iter().any(|(owner, key, _)| *key == wanted && *owner != provider)
}

impl Checker {
    /// The group as written. Its zones and desired capacity may yet come from the listed instances.
    pub(super) fn group(&mut self, keys: &GroupKeys) -> Group {
        let path = KeyPath::from("group");
        self.group_keys(keys, &path);
        let mut group = Group::default().with(keys);
        if keys.min_size.is_none() {
            self.missing(&path, "min_size");
        }
        if keys.max_size.is_none() {
            self.missing(&path, "max_size");
            group.max_size = limits::INSTANCES;
        }
        group
    }

    /// Checks the keys on their own, apart from the settings that they will override.
    pub(super) fn group_keys(&mut self, keys: &GroupKeys, path: &KeyPath) {
        for given in keys.given() {
            if let Some((owner, key, counterpart)) = PROVIDER_KEYS.iter().find(|(_, key, _)| *key == given) {
                self.only_for(*owner, path.to(*key), key, *counterpart);
            }
        }
        self.group_for_provider(keys, path);
        for (key, size) in [("min_size", keys.min_size), ("max_size", keys.max_size)] {
            if size.is_some_and(|size| size > limits::INSTANCES) {
                self.report(path.to(key), format!("is above asgsim's limit of {} instances", limits::INSTANCES));
            }
        }
        if keys.launch_template.is_some() && keys.launch_configuration.is_some() {
            self.report(path.to("launch_configuration"), "give this or `launch_template`, not both");
        }
        if let Some(zones) = &keys.availability_zones {
            self.distinct(&path.to("availability_zones"), None, zones.iter().map(|zone| Some(zone.as_str())));
        }
        self.processes(keys.suspended_processes.iter().flatten(), &path.to("suspended_processes"));
        self.health_checks(keys.health_check_type.as_ref(), &path.to("health_check_type"));
        self.price(path.to("hourly_price"), keys.hourly_price.flatten());
        self.price(path.to("spot_price"), keys.spot_price.flatten());
        self.price(path.to("stopped_hourly_price"), keys.stopped_hourly_price);
        self.within(path.to("spot_instance_pools"), keys.spot_instance_pools, 1..=10);
        self.within(path.to("on_demand_base_capacity"), keys.on_demand_base_capacity, 0..=1000);
        let types = keys.launch_template_overrides.as_deref().unwrap_or_default();
        self.instance_types(types, &path.to("launch_template_overrides"));
        let warmup = keys.default_instance_warmup.and_then(|warmup| warmup.0);
        self.within(path.to("default_instance_warmup"), warmup, Span::ZERO..=Span::HOUR);
        let lifetime = keys.max_instance_lifetime.filter(|lifetime| !lifetime.is_zero());
        self.at_least(path.to("max_instance_lifetime"), lifetime, Span::DAY);
        self.termination_policies(keys.termination_policies.as_deref(), &path.to("termination_policies"));
        self.removal_policies(keys.removal_policies.as_deref(), &path.to("removal_policies"));
        let key = "on_demand_percentage_above_base_capacity";
        self.within(path.to(key), keys.on_demand_percentage_above_base_capacity.flatten(), 0..=100);
        if let Some(Some(mixed)) = &keys.mixed_instances_policy {
            self.mixed(&MixedInstancesPolicy::default().with(mixed), &path.to("mixed_instances_policy"));
        }
        if let Some(Some(pool)) = &keys.warm_pool_configuration {
            self.warm_pool_keys(pool, path);
        }
        if let Some(Some(band)) = keys.instance_maintenance_policy {
            self.maintenance(band, &path.to("instance_maintenance_policy"));
        }
    }

    /// Checks the settings against each other.
    pub(super) fn settings(&mut self, group: &Group, path: &KeyPath) {
        let Group { min_size, max_size, desired_capacity, .. } = *group;
        if min_size > max_size {
            self.report(path.to("min_size"), format!("is {min_size}, above `max_size`, which is {max_size}"));
        } else if !(min_size..=max_size).contains(&desired_capacity) {
            let message =
                format!("must be from `min_size` {min_size} to `max_size` {max_size}, not {desired_capacity}");
            self.report(path.to("desired_capacity"), message);
        }
        match self.provider {
            Provider::Alibaba if group.auto_rebalance && group.balance_mode != BalanceMode::BalancedOnly => {
                self.report(path.to("auto_rebalance"), "needs `balance_mode = \"BalancedOnly\"`");
            }
            Provider::Aws | Provider::Alibaba => {}
        }
        self.warm_pool_settings(group, path);
        if !(1..=limits::ZONES).contains(&group.availability_zones.len()) {
            self.report(path.to("availability_zones"), format!("a group needs from 1 to {} zones", limits::ZONES));
        }
    }

    pub(super) fn processes<'a>(&mut self, processes: impl Iterator<Item = &'a Process>, path: &KeyPath) {
        let ours = self.provider.rules().processes;
        for process in processes.filter(|process| !ours.contains(process)) {
            let owner = Provider::ALL.iter().find(|provider| provider.rules().processes.contains(process));
            let counterpart = ours.iter().find(|other| other.in_aws_terms() == process.in_aws_terms());
            let owner = *owner.expect("every process is some provider's");
            self.only_for(owner, path.clone(), process.as_str(), counterpart.map(|other| other.as_str()));
        }
    }

    fn health_checks(&mut self, checks: Option<&HealthChecks>, path: &KeyPath) {
        for check in checks.iter().flat_map(|checks| &checks.0) {
            let (owner, counterpart) = match check {
                HealthCheck::Ec2 => (Provider::Aws, Some("ECS")),
                HealthCheck::Elb => (Provider::Aws, Some("LOAD_BALANCER")),
                HealthCheck::Ebs | HealthCheck::VpcLattice => (Provider::Aws, None),
                HealthCheck::Ecs => (Provider::Alibaba, Some("EC2")),
                HealthCheck::LoadBalancer => (Provider::Alibaba, Some("ELB")),
                HealthCheck::None => (Provider::Alibaba, Some("suspended_processes = [\"HealthCheck\"]")),
            };
            self.only_for(owner, path.clone(), check.as_str(), counterpart);
        }
    }

    fn termination_policies(&mut self, policies: Option<&[ListedPolicy]>, path: &KeyPath) {
        let policies = policies.unwrap_or_default();
        for (index, listed) in policies.iter().enumerate() {
            match listed.policy {
                TerminationPolicy::Custom if index > 0 => {
                    self.report(path.to(index), "a custom policy must come first, and there can be only one");
                }
                TerminationPolicy::Default if index + 1 < policies.len() => {
                    self.report(path.to(index), "`Default` must come last");
                }
                _ => {}
            }
        }
    }

    fn removal_policies(&mut self, policies: Option<&[RemovalPolicy]>, path: &KeyPath) {
        match policies {
            None | Some([_]) => {}
            Some([first, second]) if first == second => _ = self.report(path.to(1), "the two steps must differ"),
            Some([_, RemovalPolicy::CustomPolicy]) => _ = self.report(path.to(1), "`CustomPolicy` must come first"),
            Some([_, _]) => {}
            Some(_) => _ = self.report(path.clone(), "Alibaba takes one or two steps"),
        }
    }

    fn mixed(&mut self, mixed: &MixedInstancesPolicy, path: &KeyPath) {
        let (split, at) = (&mixed.instances_distribution, path.to("instances_distribution"));
        let percentage = split.on_demand_percentage_above_base_capacity;
        self.within(at.to("on_demand_percentage_above_base_capacity"), Some(percentage), 0..=100);
        self.within(at.to("spot_instance_pools"), Some(split.spot_instance_pools), 1..=20);
        self.instance_types(&mixed.launch_template.overrides, &path.to("launch_template").to("overrides"));
    }

    fn instance_types(&mut self, types: &[InstanceType], at: &KeyPath) {
        const MOST_TYPES: usize = 40;
        if types.len() > MOST_TYPES {
            self.report(at.clone(), format!("a group can have at most {MOST_TYPES} instance types"));
        }
        self.distinct(at, Some("instance_type"), types.iter().map(|listed| Some(listed.instance_type.as_str())));
        let weighted = types.iter().any(|listed| listed.weighted_capacity.is_some());
        let sized = types.iter().any(|listed| listed.vcpus.is_some());
        for (index, listed) in types.iter().enumerate() {
            self.price(at.to(index).to("hourly_price"), listed.hourly_price);
            self.price(at.to(index).to("spot_price"), listed.spot_price);
            self.within(at.to(index).to("spot_depth"), listed.spot_depth, 0..=10);
            self.within(at.to(index).to("vcpus"), listed.vcpus, 1..=10_000);
            if sized && listed.vcpus.is_none() {
                self.missing(&at.to(index), "vcpus").help("give `vcpus` to every type, or to none");
            }
            self.within(at.to(index).to("weighted_capacity"), listed.weighted_capacity, 1..=999);
            if weighted && listed.weighted_capacity.is_none() {
                self.missing(&at.to(index), "weighted_capacity").help("give a weight to every type, or to none");
            }
        }
    }

    fn maintenance(&mut self, band: MaintenancePolicy, path: &KeyPath) {
        let MaintenancePolicy { min_healthy_percentage: min, max_healthy_percentage: max } = band;
        if (min, max) != (-1, -1) {
            self.within(path.to("min_healthy_percentage"), Some(min), 0..=100);
            self.within(path.to("max_healthy_percentage"), Some(max), 100..=100 + min.clamp(0, 100));
        }
    }
}
