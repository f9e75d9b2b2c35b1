//! Groups that mix instance types, or On-Demand and Spot.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::macros::Overlay;
use crate::{Allocatable, Group, Market, MultiAzPolicy, Name, RegisteredResources};

settings_table! {
    /// Which instance types a group launches, and how much of it is Spot.
    pub struct MixedInstancesPolicy;
    /// The instance types that an AWS group launches, and how much of its capacity is Spot.
    pub struct MixedInstancesPolicyKeys;

    /// The table that lists the instance types.
    launch_template: InstanceTypes as InstanceTypesKeys = InstanceTypes::default(),
    /// The split between On-Demand and Spot.
    instances_distribution: InstancesDistribution as InstancesDistributionKeys = InstancesDistribution::default(),
}

/// A group that had no policy starts from the defaults, and `None` takes its policy away.
impl Overlay<Option<MixedInstancesPolicy>> for Option<MixedInstancesPolicyKeys> {
    fn apply_to(&self, earlier: &mut Option<MixedInstancesPolicy>) {
        *earlier = self.as_ref().map(|keys| earlier.take().unwrap_or_default().with(keys));
    }
}

settings_table! {
    /// The instance types of a mixed group.
    pub struct InstanceTypes;
    /// The instance types of a mixed group. The launch template itself is the group's `launch_template`.
    pub struct InstanceTypesKeys;

    /// The instance types, in order of priority. An update replaces the whole list. Range: up to 40. Default: `[]`.
    overrides: Vec<InstanceType> = Vec::new(),
}

/// An instance type that the group may launch. asgsim knows no prices and no spare capacity, so you state them here.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InstanceType {
    /// The type's name, such as `m5.large`.
    pub instance_type: Name,
    /// The capacity units that one instance provides. Give this for every type or for none. Range: 1 to 999. Default:
    /// `1`.
    pub weighted_capacity: Option<u32>,
    /// The type's hourly On-Demand price. Default: the group's `hourly_price`.
    pub hourly_price: Option<f64>,
    /// The type's hourly Spot price. Default: the group's `spot_price`; otherwise the On-Demand price.
    pub spot_price: Option<f64>,
    /// A score for how much spare Spot capacity the type has. At 0, it cannot be launched as Spot. Range: 0 to 10.
    /// Default: `5`.
    pub spot_depth: Option<u32>,
    /// Whether the type can be launched On-Demand. Default: `true`.
    pub on_demand_available: Option<bool>,
    /// The type's number of vCPUs, which Alibaba uses to compare prices. Give this for every type or for none. Range: 1
    /// to 10,000. Default: unknown.
    pub vcpus: Option<u32>,
    /// The resources of a Kubernetes node of this type. Default: `kubernetes.allocatable`.
    pub allocatable: Option<Allocatable>,
    /// The resources of an ECS container instance of this type. Default: `ecs.registered_resources`.
    pub registered_resources: Option<RegisteredResources>,
}

impl InstanceType {
    /// A type of which nothing more is known.
    pub fn new(instance_type: Name, weighted_capacity: Option<u32>) -> Self {
        Self {
            instance_type,
            weighted_capacity,
            hourly_price: None,
            spot_price: None,
            spot_depth: None,
            on_demand_available: None,
            vcpus: None,
            allocatable: None,
            registered_resources: None,
        }
    }

    /// Its `spot_depth`, or the default.
    pub fn depth(&self) -> u32 {
        self.spot_depth.unwrap_or(5)
    }

    /// Whether it can be launched in a market.
    pub fn is_available(&self, market: Market) -> bool {
        match market {
            Market::OnDemand => self.on_demand_available.unwrap_or(true),
            Market::Spot => self.depth() > 0,
        }
    }
}

impl Group {
    /// The instance types that the group may launch, in order of priority.
    pub fn instance_types(&self) -> &[InstanceType] {
        let mixed = self.mixed_instances_policy.as_ref();
        mixed.map_or(&self.launch_template_overrides, |mixed| &mixed.launch_template.overrides)
    }

    /// What the group says of an instance type, if it lists it.
    pub fn listed_type(&self, name: Option<&Name>) -> Option<&InstanceType> {
        self.instance_types().iter().find(|listed| Some(&listed.instance_type) == name)
    }

    /// Whether its capacity is counted in weights.
    pub fn has_weights(&self) -> bool {
        self.instance_types().iter().any(|listed| listed.weighted_capacity.is_some())
    }

    /// The weight that the group gives an instance type, if it gives one.
    pub fn weight_of(&self, name: Option<&Name>) -> Option<u32> {
        self.listed_type(name)?.weighted_capacity
    }

    /// What an instance costs for an hour. Spot with no price of its own costs what On-Demand does.
    pub fn price_of(&self, name: Option<&Name>, market: Market) -> Option<f64> {
        let on_demand = self.listed_type(name).and_then(|listed| listed.hourly_price).or(self.hourly_price);
        self.stated_spot_price(name).filter(|_| market == Market::Spot).or(on_demand)
    }

    pub(crate) fn stated_spot_price(&self, name: Option<&Name>) -> Option<f64> {
        self.listed_type(name).and_then(|listed| listed.spot_price).or(self.spot_price)
    }

    /// Whether any price is given.
    pub fn is_priced(&self) -> bool {
        self.hourly_price.is_some()
            || self.instance_types().iter().any(|listed| listed.hourly_price.is_some())
            || self.has_spot_price()
    }

    fn has_spot_price(&self) -> bool {
        self.spot_price.is_some() || self.instance_types().iter().any(|listed| listed.spot_price.is_some())
    }

    /// The On-Demand base, and the On-Demand percentage above it, of a group that divides its capacity.
    pub fn purchase_split(&self) -> Option<(u32, u32)> {
        if let Some(MixedInstancesPolicy { instances_distribution: split, .. }) = &self.mixed_instances_policy {
            return Some((split.on_demand_base_capacity, split.on_demand_percentage_above_base_capacity));
        }
        let stated = self.on_demand_percentage_above_base_capacity;
        let percentage = match self.multi_az_policy {
            MultiAzPolicy::Priority | MultiAzPolicy::Balance => None,
            MultiAzPolicy::Composable => stated,
            // Alibaba tries spot first if the scaling configuration asks for spot. A spot price is taken to mean that
            // it does.
            MultiAzPolicy::CostOptimized => stated.or(self.has_spot_price().then_some(0)),
        };
        Some((self.on_demand_base_capacity, percentage?))
    }

    /// Whether it launches any Spot instance at its greatest size.
    pub fn launches_spot(&self) -> bool {
        let spot_at_most = |(base, percentage)| {
            u64::from(self.max_size.saturating_sub(base)) * u64::from(100_u32.saturating_sub(percentage)) / 100
        };
        self.purchase_split().is_some_and(|split| spot_at_most(split) > 0)
    }
}

settings_table! {
    /// The split between On-Demand and Spot, and how each chooses its type.
    pub struct InstancesDistribution;
    /// The split between On-Demand and Spot, and how a launch in each market chooses its instance type.
    pub struct InstancesDistributionKeys;

    /// The capacity that is always On-Demand. It is launched first. Default: `0`.
    on_demand_base_capacity: u32 = 0,
    /// The percentage of the capacity above the base that is On-Demand, rounded up. Range: 0 to 100. Default: `100`.
    on_demand_percentage_above_base_capacity: u32 = 100,
    /// How an On-Demand launch chooses its type. Default: `"prioritized"`.
    on_demand_allocation_strategy: OnDemandStrategy = OnDemandStrategy::Prioritized,
    /// How a Spot launch chooses its type. Default: `"lowest-price"`.
    spot_allocation_strategy: SpotStrategy = SpotStrategy::LowestPrice,
    /// The number of cheapest types over which `lowest-price` spreads Spot instances. Range: 1 to 20. Default: `2`.
    spot_instance_pools: u32 = 2,
}

keyword_enum! {
    /// How an On-Demand launch chooses its type.
    pub enum OnDemandStrategy {
        Prioritized = "prioritized",
        LowestPrice = "lowest-price",
    }
}

keyword_enum! {
    /// How a Spot launch chooses its type.
    #[non_exhaustive]
    pub enum SpotStrategy {
        LowestPrice = "lowest-price",
        CapacityOptimized = "capacity-optimized",
        CapacityOptimizedPrioritized = "capacity-optimized-prioritized",
        PriceCapacityOptimized = "price-capacity-optimized",
    }
}

keyword_enum! {
    /// How a composable Alibaba group chooses a type.
    pub enum AllocationStrategy {
        Priority = "priority",
        LowestPrice = "lowestPrice",
    }
}

keyword_enum! {
    /// Whether an Alibaba group that balances its zones makes up elsewhere for one that fails.
    pub enum BalanceMode {
        BalancedBestEffort = "BalancedBestEffort",
        BalancedOnly = "BalancedOnly",
    }
}

keyword_enum! {
    /// What an Alibaba group divides prices by when a launch chooses the cheapest type.
    pub enum PriceComparisonMode {
        PerVcpu = "PricePerVCpu",
        /// By `weighted_capacity`.
        PerUnit = "PricePerUnit",
    }
}
