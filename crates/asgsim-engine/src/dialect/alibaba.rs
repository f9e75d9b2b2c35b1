//! Alibaba Cloud Auto Scaling.

use asgsim_scenario::{
    AllocationStrategy, BalanceMode, Group, HookResult, Market, MultiAzPolicy, PriceComparisonMode, RemovalPolicy,
    State, Transition,
};
use asgsim_select as select;

use super::Dialect;
use crate::group::{Order, Per, ZoneChoice};

pub(super) struct Alibaba;

impl Dialect for Alibaba {
    fn rebalances_zones(&self, group: &Group) -> bool {
        group.auto_rebalance && self.balances_zones(group)
    }

    fn name_of(&self, state: State, protected: bool) -> State {
        match state {
            State::InService if protected => State::Protected,
            State::EnteringStandby => State::Standby,
            State::Terminating | State::Detaching => State::Removing,
            State::TerminatingWait => State::RemovingWait,
            State::Terminated => State::Removed,
            same => same,
        }
    }

    fn cuts_other_waits(&self, transition: Transition, result: HookResult) -> bool {
        transition == Transition::Terminating && result != HookResult::Continue
    }

    fn zone_choice(&self, group: &Group) -> ZoneChoice {
        match group.balance_mode {
            _ if !self.balances_zones(group) => ZoneChoice::First,
            BalanceMode::BalancedBestEffort => ZoneChoice::Emptiest,
            BalanceMode::BalancedOnly => ZoneChoice::OwnShare,
        }
    }

    fn type_order(&self, group: &Group, market: Market) -> Order {
        let (strategy, pools) = match market {
            Market::OnDemand => (group.allocation_strategy, 1),
            Market::Spot => (group.spot_allocation_strategy, group.spot_instance_pools),
        };
        let per = match group.price_comparison_mode {
            PriceComparisonMode::PerVcpu => Per::Vcpu,
            PriceComparisonMode::PerUnit => Per::Unit,
        };
        match (group.multi_az_policy, strategy) {
            (MultiAzPolicy::CostOptimized, _) | (MultiAzPolicy::Composable, AllocationStrategy::LowestPrice) => {
                Order::Cheapest { pools, per }
            }
            _ => Order::Listed,
        }
    }

    fn makes_up_for_spot(&self, group: &Group) -> bool {
        group.multi_az_policy == MultiAzPolicy::CostOptimized && group.compensate_with_on_demand
    }

    fn balances_zones(&self, group: &Group) -> bool {
        group.multi_az_policy == MultiAzPolicy::Balance
            || (group.multi_az_policy == MultiAzPolicy::Composable && group.az_balance)
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    fn with_policies(&self, group: &Group, custom: bool, select: &mut dyn FnMut(select::Policy<'_>)) {
        use select::RemovalPolicy as To;
        let filter = match group.multi_az_policy {
            MultiAzPolicy::Priority => select::MultiAzPolicy::Priority,
            MultiAzPolicy::Balance => select::MultiAzPolicy::Balance,
            MultiAzPolicy::CostOptimized => select::MultiAzPolicy::CostOptimized,
            MultiAzPolicy::Composable => select::MultiAzPolicy::Composable {
                az_balance: group.az_balance,
                lowest_price: [group.allocation_strategy, group.spot_allocation_strategy]
                    .contains(&AllocationStrategy::LowestPrice),
            },
        };
        let translated = group.removal_policies.iter().filter_map(|policy| match policy {
            RemovalPolicy::OldestScalingConfiguration => Some(To::OldestScalingConfiguration),
            RemovalPolicy::OldestInstance => Some(To::OldestInstance),
            RemovalPolicy::NewestInstance => Some(To::NewestInstance),
            RemovalPolicy::CustomPolicy => custom.then_some(To::CustomPolicy),
            _ => unreachable!("this removal policy is not handled"),
        });
        select(select::Policy::alibaba(filter, &translated.collect::<Vec<_>>()));
    }
}
