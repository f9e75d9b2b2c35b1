//! The `[group]` table.

use std::collections::BTreeSet;

use asgsim_kernel::Span;
use schemars::JsonSchema;
use serde::de::value::StrDeserializer;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::*;

settings_table! {
    /// A group's settings, with every default filled in.
    pub struct Group;
    /// A group's settings as written in `[group]` or in an `update-auto-scaling-group` action.
    pub struct GroupKeys;

    /// The group's name.
    name: Name = Group::UNNAMED.into(),
    /// The least desired capacity.
    min_size: u32 = 0,
    /// The greatest desired capacity.
    max_size: u32 = 0,
    /// The capacity that the group keeps. Default: the listed instances that count toward it, else `min_size`.
    desired_capacity: u32 = 0,
    /// The zones that it launches in. Default: those of the listed instances, else `["a"]`.
    availability_zones: Vec<Zone> = vec!["a".into()],
    /// What new instances are launched from, as `name:version`.
    launch_template: Option<LaunchTemplate> = None,
    /// What new instances are launched from, in place of a template. On Alibaba, a scaling configuration.
    launch_configuration: Option<Name> = None,
    /// Earlier templates and configurations, in the order the group took them. Default: by their oldest instance.
    launch_history: Vec<LaunchSource> = Vec::new(),
    /// The processes that are suspended.
    suspended_processes: BTreeSet<Process> = BTreeSet::new(),
    /// Which checks can mark an instance Unhealthy, as a comma list.
    health_check_type: HealthChecks = HealthChecks([HealthCheck::Ec2].into()),
    /// How long after entering service an instance is spared by every check but that of its machine's state.
    health_check_grace_period: Span = Span::ZERO,
    /// How long simple scaling rests after an activity.
    default_cooldown: Span = Span::from_secs(300),
    /// When the cooldown after a scale-in starts, behind a load balancer.
    cooldown_starts: crate::CooldownStart = crate::CooldownStart::DrainStart,
    /// How long an instance takes to warm up after entering service, at most 1h; -1 clears it.
    default_instance_warmup: Clearable = Clearable(None),
    /// Whether instances start out protected from scale-in.
    new_instances_protected_from_scale_in: bool = false,
    /// What stands in the way of deleting the group.
    deletion_protection: DeletionProtection = DeletionProtection::None,
    /// The On-Demand price of one instance for an hour, unless its type has one. Without a price, `cost` is not measured.
    hourly_price: Option<f64> = None,
    /// The Spot price of one instance for an hour, unless its type has one. Default: the On-Demand price.
    spot_price: Option<f64> = None,
    /// AWS: what a stopped or hibernated instance in the warm pool costs for an hour, such as for its volumes.
    stopped_hourly_price: f64 = 0.0,
    /// How running time is rounded for the bill.
    billing: Billing = Billing::PerSecond,
    /// A model of the function behind a custom policy.
    custom_policy: Option<CustomPolicy> = None,
    /// Its tags, which only the clients of `asgsim serve` see.
    tags: Tags = Tags::default(),

    /// AWS: who goes first within the fullest zones. Each policy narrows the one before.
    termination_policies: Vec<ListedPolicy> = vec![TerminationPolicy::Default.into()],
    /// AWS: how zones that are equally full are treated.
    zone_ties: ZoneTies = ZoneTies::Pooled,
    /// AWS: instance types, and the split between On-Demand and Spot.
    mixed_instances_policy: Option<MixedInstancesPolicy> as Option<MixedInstancesPolicyKeys> = None,
    /// AWS: whether Spot instances at risk are replaced ahead of their interruption.
    capacity_rebalance: bool = false,
    /// AWS: the time in service after which an instance is replaced: 0 for never, else at least a day.
    max_instance_lifetime: Span = Span::ZERO,
    /// AWS: the band of capacity that replacements keep to.
    instance_maintenance_policy: Option<MaintenancePolicy> = None,
    /// AWS: what a launch does when its zone fails.
    availability_zone_distribution: ZoneDistribution as ZoneDistributionKeys = ZoneDistribution::default(),
    /// AWS: whether an instance is kept when its terminating hook is abandoned.
    instance_lifecycle_policy: LifecyclePolicy as LifecyclePolicyKeys = LifecyclePolicy::default(),
    /// AWS: machines that have booted once, and that a scale-out takes first.
    warm_pool_configuration: Option<WarmPool> as Option<WarmPoolKeys> = None,

    /// Alibaba: what becomes of the machine of an instance that is scaled in.
    scaling_policy: ReclaimMode = ReclaimMode::Release,
    /// Alibaba, `release`: how long a removal waits for the machine to stop, 30s to 4m. Default: for as long as it takes.
    stop_instance_timeout: Option<Span> = None,
    /// Alibaba: whether a group that balances its zones evens them out unasked.
    auto_rebalance: bool = false,
    /// Alibaba: whether a spot instance is replaced when its notice comes.
    spot_instance_remedy: bool = false,
    /// Alibaba: whether the group cannot be deleted.
    group_deletion_protection: bool = false,
    /// Alibaba: how instances are spread over zones, and which are considered for removal.
    multi_az_policy: MultiAzPolicy = MultiAzPolicy::Priority,
    /// Alibaba: one or two steps that choose who is removed.
    removal_policies: Vec<RemovalPolicy> = vec![RemovalPolicy::OldestScalingConfiguration, RemovalPolicy::OldestInstance],
    /// Alibaba, `COMPOSABLE`: whether zones are kept level.
    az_balance: bool = false,
    /// Alibaba: capacity that is always pay-as-you-go.
    on_demand_base_capacity: u32 = 0,
    /// Alibaba: the pay-as-you-go share of the rest.
    on_demand_percentage_above_base_capacity: Option<u32> = None,
    /// Alibaba, `COMPOSABLE`: how a pay-as-you-go instance's type is chosen.
    allocation_strategy: AllocationStrategy = AllocationStrategy::Priority,
    /// Alibaba, `COMPOSABLE`: how a spot instance's type is chosen.
    spot_allocation_strategy: AllocationStrategy = AllocationStrategy::Priority,
    /// Alibaba: the instance types, in order of priority.
    launch_template_overrides: Vec<InstanceType> = Vec::new(),
    /// Alibaba: whether a group that balances its zones makes up elsewhere for one that fails.
    balance_mode: BalanceMode = BalanceMode::BalancedBestEffort,
    /// Alibaba, `COST_OPTIMIZED`: whether a pay-as-you-go instance is launched when there is no spot one.
    compensate_with_on_demand: bool = true,
    /// Alibaba: over how many of the cheapest types spot is spread, 1 to 10.
    spot_instance_pools: u32 = 1,
    /// Alibaba: what prices are divided by when a launch chooses the cheapest type.
    price_comparison_mode: PriceComparisonMode = PriceComparisonMode::PerVcpu,
}

impl Group {
    /// The name of a group that is given none.
    pub const UNNAMED: &str = "group";

    /// The names of its termination or removal policies, whichever the provider has.
    pub fn policy_names(&self, provider: crate::Provider) -> Vec<String> {
        match provider {
            crate::Provider::Aws => self.termination_policies.iter().map(ToString::to_string).collect(),
            crate::Provider::Alibaba => self.removal_policies.iter().map(ToString::to_string).collect(),
        }
    }

    /// What new instances are launched from, if the scenario says.
    pub fn launch_source(&self) -> Option<LaunchSource> {
        LaunchSource::either(self.launch_template.as_ref(), self.launch_configuration.as_ref())
    }

    /// The settings after an update. Omitted keys stay, at any depth, but the desired capacity follows bounds that move
    /// past it, and a new template or configuration sends the old one to the history.
    #[must_use]
    pub fn updated(&self, keys: &GroupKeys) -> Self {
        let mut next = self.clone();
        if keys.launch_template.is_some() || keys.launch_configuration.is_some() {
            (next.launch_template, next.launch_configuration) = (None, None);
            next.launch_history.extend(self.launch_source().filter(|old| !self.launch_history.contains(old)));
        }
        next = next.with(keys);
        if keys.desired_capacity.is_none() {
            next.desired_capacity = next.desired_capacity.max(next.min_size).min(next.max_size);
        }
        next
    }

    /// Whether the user's own function is asked who goes.
    pub fn has_custom_policy(&self) -> bool {
        self.termination_policies.iter().any(|listed| listed.policy == TerminationPolicy::Custom)
            || self.removal_policies.contains(&RemovalPolicy::CustomPolicy)
    }

    /// Whether a process is suspended, under either provider's name for it.
    pub fn suspends(&self, process: Process) -> bool {
        self.suspended_processes.iter().any(|suspended| suspended.in_aws_terms() == process.in_aws_terms())
    }
}

keyword_enum! {
    /// Something that a group does by itself, and that can be suspended.
    #[non_exhaustive]
    pub enum Process {
        Launch = "Launch",
        Terminate = "Terminate",
        AddToLoadBalancer = "AddToLoadBalancer",
        AlarmNotification = "AlarmNotification",
        AzRebalance = "AZRebalance",
        HealthCheck = "HealthCheck",
        InstanceRefresh = "InstanceRefresh",
        ReplaceUnhealthy = "ReplaceUnhealthy",
        ScheduledActions = "ScheduledActions",
        /// Alibaba's `Launch`.
        ScaleOut = "ScaleOut",
        /// Alibaba's `Terminate`.
        ScaleIn = "ScaleIn",
        /// Alibaba's `ScheduledActions`.
        ScheduledAction = "ScheduledAction",
    }
}

impl Process {
    /// AWS's name for the same process.
    pub const fn in_aws_terms(self) -> Self {
        match self {
            Self::ScaleOut => Self::Launch,
            Self::ScaleIn => Self::Terminate,
            Self::ScheduledAction => Self::ScheduledActions,
            same => same,
        }
    }
}

keyword_enum! {
    /// A source of health verdicts.
    #[non_exhaustive]
    pub enum HealthCheck {
        Ec2 = "EC2",
        Elb = "ELB",
        Ebs = "EBS",
        VpcLattice = "VPC_LATTICE",
        /// Alibaba's check of the machine's state.
        Ecs = "ECS",
        /// Alibaba's `ELB`.
        LoadBalancer = "LOAD_BALANCER",
        /// Alibaba: no checks at all.
        None = "NONE",
    }
}

/// The checks that are on, written `"EC2,ELB"`.
#[derive(Clone, Debug, PartialEq, Eq, JsonSchema)]
#[schemars(with = "String", inline)]
pub struct HealthChecks(pub BTreeSet<HealthCheck>);

impl HealthChecks {
    /// Whether the group notices a machine that is not running. On AWS it always does.
    pub fn heed_machine(&self) -> bool {
        self.0.contains(&HealthCheck::Ecs)
            || !(self.0.contains(&HealthCheck::None) || self.0.contains(&HealthCheck::LoadBalancer))
    }

    /// Whether the group acts on its load balancer's verdicts.
    pub fn heed_balancer(&self) -> bool {
        self.0.contains(&HealthCheck::Elb) || self.0.contains(&HealthCheck::LoadBalancer)
    }
}

impl std::fmt::Display for HealthChecks {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&self.0.iter().map(|check| check.as_str()).collect::<Vec<_>>().join(","))
    }
}

impl Serialize for HealthChecks {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for HealthChecks {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match TextOrList::<String, HealthCheck>::deserialize(deserializer)? {
            TextOrList::List(checks) if checks.is_empty() => Err(serde::de::Error::custom("it names no check")),
            TextOrList::List(checks) => Ok(Self(checks.into_iter().collect())),
            TextOrList::Text(text) => {
                let checks = text.split(',').map(|check| HealthCheck::deserialize(StrDeserializer::new(check)));
                checks.collect::<Result<_, _>>().map(Self)
            }
        }
    }
}

/// A time that the API unsets with -1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, JsonSchema)]
#[schemars(inline, with = "serde_json::Value", extend("type" = ["string", "number"]))]
pub struct Clearable(pub Option<Span>);

impl Serialize for Clearable {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Some(span) => span.serialize(serializer),
            None => serializer.serialize_i64(-1),
        }
    }
}

impl<'de> Deserialize<'de> for Clearable {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match String::deserialize(deserializer)?.as_str() {
            "-1" => Ok(Self(None)),
            text => text.parse().map(|span| Self(Some(span))).map_err(serde::de::Error::custom),
        }
    }
}

keyword_enum! {
    /// What stands in the way of deleting a group.
    pub enum DeletionProtection {
        None = "none",
        PreventForceDeletion = "prevent-force-deletion",
        PreventAllDeletion = "prevent-all-deletion",
    }
}

impl DeletionProtection {
    /// Whether the group can be deleted, with or without force.
    pub fn allows(self, force: bool) -> bool {
        self == Self::None || (self == Self::PreventForceDeletion && !force)
    }
}

keyword_enum! {
    /// How running time is rounded for the bill.
    pub enum Billing {
        /// By the second, with at least a minute for each launch.
        PerSecond = "per-second",
        /// Each hour begun.
        Hourly = "hourly",
    }
}

/// The band of capacity, as percentages of the desired one, that replacements keep to. -1 for both clears it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MaintenancePolicy {
    /// The least capacity that stays ready, 0 to 100.
    pub min_healthy_percentage: i32,
    /// The most capacity in service or pending, 100 to 200.
    pub max_healthy_percentage: i32,
}

impl MaintenancePolicy {
    /// The least and the most, unless they are -1, which clears the policy.
    pub fn percentages(self) -> Option<(u32, u32)> {
        self.min_healthy_percentage.try_into().ok().zip(self.max_healthy_percentage.try_into().ok())
    }
}

settings_table! {
    /// What a launch does when its zone fails.
    pub struct ZoneDistribution;
    /// What a launch does when its zone fails, as written.
    pub struct ZoneDistributionKeys;

    /// Whether it tries another zone.
    capacity_distribution_strategy: DistributionStrategy = DistributionStrategy::default(),
}

keyword_enum! {
    /// Whether a launch that fails tries another zone.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum DistributionStrategy {
        #[default]
        BalancedBestEffort = "balanced-best-effort" | "BalancedBestEffort",
        BalancedOnly = "balanced-only" | "BalancedOnly",
    }
}

settings_table! {
    /// When an instance is kept instead of terminated.
    pub struct LifecyclePolicy;
    /// When an instance is kept instead of terminated, as written.
    pub struct LifecyclePolicyKeys;

    /// What leads to it.
    retention_triggers: RetentionTriggers as RetentionTriggersKeys = RetentionTriggers::default(),
}

settings_table! {
    /// What leads to an instance being kept.
    pub struct RetentionTriggers;
    /// What leads to an instance being kept, as written.
    pub struct RetentionTriggersKeys;

    /// What an abandoned terminating hook leads to.
    terminate_hook_abandon: Retention = Retention::default(),
}

impl From<DistributionStrategy> for ZoneDistributionKeys {
    fn from(strategy: DistributionStrategy) -> Self {
        Self { capacity_distribution_strategy: Some(strategy) }
    }
}

impl From<Retention> for LifecyclePolicyKeys {
    fn from(retention: Retention) -> Self {
        Self { retention_triggers: Some(RetentionTriggersKeys { terminate_hook_abandon: Some(retention) }) }
    }
}

keyword_enum! {
    /// What an abandoned terminating hook leads to.
    #[derive(Default)]
    pub enum Retention {
        #[default]
        Terminate = "terminate",
        Retain = "retain",
    }
}
