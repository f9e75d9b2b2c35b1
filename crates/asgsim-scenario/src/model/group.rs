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
    /// The group's sizes and settings. The `update-auto-scaling-group` action can change them during a run.
    pub struct GroupKeys;

    /// The group's name. Default: `"group"`.
    name: Name = Group::UNNAMED.into(),
    /// The lowest that the desired capacity can be. Required in `[group]`.
    min_size: u32 = 0,
    /// The highest that the desired capacity can be. Range: up to 1,000,000. Required in `[group]`.
    max_size: u32 = 0,
    /// The capacity that the group maintains. Range: `min_size` to `max_size`. Default: the capacity of the listed
    /// `[[instances]]`, kept within those bounds; otherwise `min_size`.
    desired_capacity: u32 = 0,
    /// The zones in which the group launches instances. Range: 1 to 100 zones. Default: the zones of the listed
    /// instances; otherwise `["a"]`.
    availability_zones: Vec<Zone> = vec!["a".into()],
    /// The launch template for new instances. Default: none.
    launch_template: Option<LaunchTemplate> = None,
    /// The launch configuration for new instances, instead of a template. On Alibaba, this is a scaling configuration.
    /// Default: none.
    launch_configuration: Option<Name> = None,
    /// The templates (`"web:1"`) and configurations (`"lc-1"`) that the group used earlier, in the order in which it
    /// adopted them. Default: ordered by the age of each one's oldest instance.
    launch_history: Vec<LaunchSource> = Vec::new(),
    /// The suspended processes. `ScaleOut`, `ScaleIn` and `ScheduledAction` are Alibaba's. `HealthCheck` and
    /// `AlarmNotification` belong to both providers, and the rest to AWS. Default: `[]`.
    suspended_processes: BTreeSet<Process> = BTreeSet::new(),
    /// The checks that can mark an instance Unhealthy, separated by commas. AWS has `EC2` (always on), `ELB`, `EBS` and
    /// `VPC_LATTICE`. Alibaba has `ECS`, `LOAD_BALANCER` and `NONE`. Default: only the machine's check, which is `EC2`
    /// or `ECS`.
    health_check_type: HealthChecks = HealthChecks([HealthCheck::Ec2].into()),
    /// AWS only. For this long after entering service, an instance counts as unhealthy only if its machine is not
    /// running. Default: `0`.
    health_check_grace_period: Span = Span::ZERO,
    /// How long simple scaling policies pause after a scaling activity. Range: up to 24h on Alibaba. Default: `"300s"`.
    default_cooldown: Span = Span::from_secs(300),
    /// AWS only. Whether the cooldown after a scale-in starts when deregistration from the load balancer starts, or
    /// when it ends. Default: `"drain-start"`.
    cooldown_starts: crate::CooldownStart = crate::CooldownStart::DrainStart,
    /// AWS only. How long an instance warms up after entering service. A batch of replacements waits for the previous
    /// batch's warmup. Range: 0 to 1h. Default: `-1`, which means that it is not set.
    default_instance_warmup: Clearable = Clearable(None),
    /// AWS only. Whether an instance is protected from scale-in when it is launched or attached. Default: `false`;
    /// `true` with ECS managed termination protection.
    new_instances_protected_from_scale_in: bool = false,
    /// AWS only. Which attempts to delete the group are refused. Default: `"none"`.
    deletion_protection: DeletionProtection = DeletionProtection::None,
    /// The hourly price of one On-Demand instance, unless its type has its own. With no price, the `cost` metric is
    /// null. Default: none.
    hourly_price: Option<f64> = None,
    /// The hourly price of one Spot instance, unless its type has its own. Default: the On-Demand price.
    spot_price: Option<f64> = None,
    /// AWS only. The hourly cost of an instance that is stopped or hibernated in the warm pool, such as for its
    /// volumes. Default: `0`.
    stopped_hourly_price: f64 = 0.0,
    /// How running time is billed. `per-second` charges at least 60 seconds for each launch, and `hourly` charges for
    /// every hour begun. Default: `"per-second"`.
    billing: Billing = Billing::PerSecond,
    /// A model of the function behind a custom termination policy.
    custom_policy: Option<CustomPolicy> = None,
    /// The group's tags, as a table such as `{ team = "ci" }` or as a list. Only the clients of `asgsim serve` see
    /// them. Default: none.
    tags: Tags = Tags::default(),

    /// AWS only. The policies that choose which instance to terminate in the fullest zones. Each narrows the choice of
    /// the one before. A custom policy must come first, and `Default` last. Default: `["Default"]`.
    termination_policies: Vec<ListedPolicy> = vec![TerminationPolicy::Default.into()],
    /// AWS only. What a scale-in does when several zones are equally full. With `pooled`, the policies compare
    /// instances across those zones. With `random`, one zone is chosen at random first. Default: `"pooled"`.
    zone_ties: ZoneTies = ZoneTies::Pooled,
    /// AWS only. The instance types, and the split between On-Demand and Spot.
    mixed_instances_policy: Option<MixedInstancesPolicy> as Option<MixedInstancesPolicyKeys> = None,
    /// AWS only. Whether Spot instances that are at risk of interruption are replaced early. Default: `false`; `true`
    /// in an EKS managed node group with Spot.
    capacity_rebalance: bool = false,
    /// How long an instance can be in service before it is replaced. Range: 0 or at least 1d. Default: `0`, which means
    /// no limit.
    max_instance_lifetime: Span = Span::ZERO,
    /// AWS only. The limits on capacity while instances are being replaced.
    instance_maintenance_policy: Option<MaintenancePolicy> = None,
    /// AWS only. What the group does when launches fail in a zone.
    availability_zone_distribution: ZoneDistribution as ZoneDistributionKeys = ZoneDistribution::default(),
    /// AWS only. Whether an instance is retained when its terminating hook is abandoned.
    instance_lifecycle_policy: LifecyclePolicy as LifecyclePolicyKeys = LifecyclePolicy::default(),
    /// AWS only. The group's warm pool.
    warm_pool_configuration: Option<WarmPool> as Option<WarmPoolKeys> = None,

    /// Alibaba only. What happens to a machine after a scale-in. `release` deletes it, and `recycle` stops it for
    /// reuse. The `force` modes give work in flight no time to finish. Default: `"release"`.
    scaling_policy: ReclaimMode = ReclaimMode::Release,
    /// Alibaba only. How long `release` waits for a machine to stop. Range: 30s to 4m. Default: no limit.
    stop_instance_timeout: Option<Span> = None,
    /// Alibaba only. Whether a group that balances its zones rebalances them automatically. It needs
    /// `balance_mode = "BalancedOnly"`. Default: `false`.
    auto_rebalance: bool = false,
    /// Alibaba only. Whether a spot instance is replaced as soon as its interruption notice arrives. Default: `false`.
    spot_instance_remedy: bool = false,
    /// Alibaba only. Whether attempts to delete the group are refused. Default: `false`.
    group_deletion_protection: bool = false,
    /// Alibaba only. How instances are spread over zones, and which of them a scale-in considers. Default:
    /// `"PRIORITY"`.
    multi_az_policy: MultiAzPolicy = MultiAzPolicy::Priority,
    /// Alibaba only. One or two different policies that choose which instance to remove. `CustomPolicy` can only come
    /// first. Default: `["OldestScalingConfiguration", "OldestInstance"]`.
    removal_policies: Vec<RemovalPolicy> = vec![RemovalPolicy::OldestScalingConfiguration, RemovalPolicy::OldestInstance],
    /// Alibaba only. Whether a `COMPOSABLE` group keeps its zones balanced. Default: `false`.
    az_balance: bool = false,
    /// Alibaba only. The capacity that is always pay-as-you-go. Range: 0 to 1,000. Default: `0`.
    on_demand_base_capacity: u32 = 0,
    /// Alibaba only. The percentage of the capacity above the base that is pay-as-you-go, in a `COST_OPTIMIZED` or
    /// `COMPOSABLE` group. Range: 0 to 100. Default: none.
    on_demand_percentage_above_base_capacity: Option<u32> = None,
    /// Alibaba only. How a `COMPOSABLE` group chooses the type of a pay-as-you-go instance. Default: `"priority"`.
    allocation_strategy: AllocationStrategy = AllocationStrategy::Priority,
    /// Alibaba only. How a `COMPOSABLE` group chooses the type of a spot instance. Default: `"priority"`.
    spot_allocation_strategy: AllocationStrategy = AllocationStrategy::Priority,
    /// Alibaba only. The instance types, in order of priority. Range: up to 40. Default: `[]`.
    launch_template_overrides: Vec<InstanceType> = Vec::new(),
    /// Alibaba only. What a group that balances its zones does when one fails. With `BalancedOnly`, the other zones do
    /// not make up the shortfall. Default: `"BalancedBestEffort"`.
    balance_mode: BalanceMode = BalanceMode::BalancedBestEffort,
    /// Alibaba only. Whether a `COST_OPTIMIZED` group launches pay-as-you-go instances when no spot capacity is
    /// available. Default: `true`.
    compensate_with_on_demand: bool = true,
    /// Alibaba only. The number of cheapest types over which spot instances are spread. Range: 1 to 10. Default: `1`.
    spot_instance_pools: u32 = 1,
    /// Alibaba only. Whether a launch finds the cheapest type by its price per vCPU or per unit of weight. Default:
    /// `"PricePerVCpu"`.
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
#[schemars(title = "duration or -1", inline, with = "serde_json::Value", extend("type" = ["string", "number"]))]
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

/// The limits on capacity while instances are being replaced. The two percentages can be at most 100 apart. Setting
/// both to -1 clears the policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MaintenancePolicy {
    /// The percentage of the desired capacity that must stay in service and ready. Range: 0 to 100.
    pub min_healthy_percentage: i32,
    /// The percentage of the desired capacity that may be in service or pending. Range: 100 to 200.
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
    /// What the group does when launches fail in a zone.
    pub struct ZoneDistributionKeys;

    /// With `balanced-best-effort`, the group launches in another zone. With `balanced-only`, it keeps trying the same
    /// zone. Default: `"balanced-best-effort"`.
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
    /// When the group retains an instance instead of terminating it.
    pub struct LifecyclePolicyKeys;

    /// The events that cause an instance to be retained.
    retention_triggers: RetentionTriggers as RetentionTriggersKeys = RetentionTriggers::default(),
}

settings_table! {
    /// What leads to an instance being kept.
    pub struct RetentionTriggers;
    /// A retained instance keeps running and is billed, but does not count toward the group's capacity.
    pub struct RetentionTriggersKeys;

    /// What happens to an instance whose terminating hook ends with ABANDON. Default: `"terminate"`.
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
