//! One version of a group's settings: as the user wrote them, and as the engine reads them.

use asgsim_scenario::{Group, LaunchSource, Market};
use asgsim_select::PurchaseSplit;

use super::{Allocation, Dialect, Strategy};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Configuration {
    /// Read only the keys that mean the same at every provider. The others are in `strategy`.
    pub group: Group,
    pub strategy: Strategy,
    pub source: Option<LaunchSource>,
    /// How the capacity is divided between On-Demand and Spot, if it is.
    pub split: Option<PurchaseSplit>,
}

impl Configuration {
    pub fn new(group: Group, dialect: &Dialect) -> Self {
        let split = group.purchase_split();
        Self {
            strategy: (dialect.strategy)(&group),
            source: group.launch_source(),
            split: split
                .map(|(on_demand_base, on_demand_percentage)| PurchaseSplit { on_demand_base, on_demand_percentage }),
            group,
        }
    }

    pub fn allocation(&self, market: Market) -> Allocation<'_> {
        let order = match market {
            Market::OnDemand => self.strategy.on_demand_order,
            Market::Spot => self.strategy.spot_order,
        };
        Allocation { group: &self.group, market, order }
    }

    /// Whether a launch that failed under `earlier` could go differently now.
    pub(super) fn launches_unlike(&self, earlier: &Self) -> bool {
        use asgsim_scenario::Process::Launch;
        self.group.suspends(Launch) != earlier.group.suspends(Launch)
            || self.group.availability_zones != earlier.group.availability_zones
            || self.group.instance_types() != earlier.group.instance_types()
            || self.source != earlier.source
            || self.split != earlier.split
            || self.strategy.zone_choice != earlier.strategy.zone_choice
            || self.strategy.falls_back_to_on_demand != earlier.strategy.falls_back_to_on_demand
    }

    pub(super) fn checks_health_unlike(&self, earlier: &Self) -> bool {
        use asgsim_scenario::Process::HealthCheck;
        self.group.suspends(HealthCheck) != earlier.group.suspends(HealthCheck)
            || self.group.health_check_type != earlier.group.health_check_type
            || self.group.health_check_grace_period != earlier.group.health_check_grace_period
    }
}
