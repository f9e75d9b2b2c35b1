//! Amazon EC2 Auto Scaling.

use asgsim_scenario::{
    DistributionStrategy, Group, HookResult, Market, OnDemandStrategy, SpotStrategy, State, TerminationPolicy,
    Transition,
};
use asgsim_select as select;

use super::Dialect;
use crate::group::{Order, Per, ZoneChoice};

pub(super) struct Aws;

impl Dialect for Aws {
    fn rebalances_zones(&self, _: &Group) -> bool {
        true
    }

    fn name_of(&self, state: State, _: bool) -> State {
        state
    }

    fn cuts_other_waits(&self, _: Transition, result: HookResult) -> bool {
        result == HookResult::Abandon
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    fn zone_choice(&self, group: &Group) -> ZoneChoice {
        match group.availability_zone_distribution.capacity_distribution_strategy {
            DistributionStrategy::BalancedBestEffort => ZoneChoice::Emptiest,
            DistributionStrategy::BalancedOnly => ZoneChoice::EmptiestOfAll,
            _ => unreachable!("this distribution strategy is not handled"),
        }
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    fn type_order(&self, group: &Group, market: Market) -> Order {
        let Some(mixed) = &group.mixed_instances_policy else { return Order::Listed };
        let strategies = &mixed.instances_distribution;
        match market {
            Market::OnDemand => match strategies.on_demand_allocation_strategy {
                OnDemandStrategy::Prioritized => Order::Listed,
                OnDemandStrategy::LowestPrice => Order::Cheapest { pools: 1, per: Per::Unit },
            },
            Market::Spot => match strategies.spot_allocation_strategy {
                SpotStrategy::LowestPrice => Order::Cheapest { pools: strategies.spot_instance_pools, per: Per::Unit },
                SpotStrategy::CapacityOptimized => Order::Deepest,
                SpotStrategy::CapacityOptimizedPrioritized => Order::DeepestThenListed,
                SpotStrategy::PriceCapacityOptimized => Order::CheapestOfDeep,
                _ => unreachable!("this spot strategy is not handled"),
            },
        }
    }

    fn makes_up_for_spot(&self, _: &Group) -> bool {
        false
    }

    fn balances_zones(&self, group: &Group) -> bool {
        !group.has_custom_policy()
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    fn with_policies(&self, group: &Group, custom: bool, select: &mut dyn FnMut(select::Policy<'_>)) {
        use select::TerminationPolicy as To;
        let translated = group.termination_policies.iter().filter_map(|listed| match listed.policy {
            TerminationPolicy::Default => Some(To::Default),
            TerminationPolicy::AllocationStrategy => Some(To::AllocationStrategy),
            TerminationPolicy::OldestLaunchTemplate => Some(To::OldestLaunchTemplate),
            TerminationPolicy::OldestLaunchConfiguration => Some(To::OldestLaunchConfiguration),
            TerminationPolicy::ClosestToNextInstanceHour => Some(To::ClosestToNextInstanceHour),
            TerminationPolicy::NewestInstance => Some(To::NewestInstance),
            TerminationPolicy::OldestInstance => Some(To::OldestInstance),
            TerminationPolicy::Custom => custom.then_some(To::Custom),
            _ => unreachable!("this termination policy is not handled"),
        });
        select(select::Policy::aws(&translated.collect::<Vec<_>>()));
    }
}
