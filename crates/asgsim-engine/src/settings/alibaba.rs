//! Alibaba Cloud Auto Scaling.

use asgsim_scenario::{
    AllocationStrategy, BalanceMode, Group, HookResult, MultiAzPolicy, PriceComparisonMode, Provider, ReclaimMode,
    RemovalPolicy, State, Transition,
};
use asgsim_select as select;

use super::{
    Dialect, Per, ScalingModel, Shutdown, SpotReplacement, Strategy, TerminationPolicies, TypeOrder, ZoneChoice,
};
use crate::event::Policy;

pub(super) static DIALECT: Dialect = Dialect {
    provider: Provider::Alibaba,
    rules: Provider::Alibaba.rules(),
    strategy,
    policies: |group| group.removal_policies.iter().copied().map(Policy::Removal).collect(),
    state_name,
    ends_other_waits: |transition, result| transition == Transition::Terminating && result != HookResult::Continue,
    result_of_deleted_hook: |_| None,
    protection_stops_health_checks: true,
    removes_unhealthy_at_once: true,
    needs_entrusting: true,
    ages_from_joining: true,
    hooks_skip_pending_and_stopped: true,
    shares_tokens: true,
    limits_manual_changes: true,
    bounds_move_desired: false,
    rebalances_as_one_activity: true,
    measures_whole_periods: false,
    scaling: ScalingModel::Activities,
};

fn state_name(state: State, protected: bool) -> State {
    match state {
        State::InService if protected => State::Protected,
        State::EnteringStandby => State::Standby,
        State::Terminating | State::Detaching => State::Removing,
        State::TerminatingWait => State::RemovingWait,
        State::Terminated => State::Removed,
        same => same,
    }
}

fn strategy(group: &Group) -> Strategy {
    let balances_zones = group.multi_az_policy == MultiAzPolicy::Balance
        || (group.multi_az_policy == MultiAzPolicy::Composable && group.az_balance);
    Strategy {
        zone_choice: match group.balance_mode {
            _ if !balances_zones => ZoneChoice::First,
            BalanceMode::BalancedBestEffort => ZoneChoice::Emptiest,
            BalanceMode::BalancedOnly => ZoneChoice::OwnShare,
        },
        on_demand_order: type_order(group, group.allocation_strategy, 1),
        spot_order: type_order(group, group.spot_allocation_strategy, group.spot_instance_pools),
        falls_back_to_on_demand: group.multi_az_policy == MultiAzPolicy::CostOptimized
            && group.compensate_with_on_demand,
        balances_zones,
        rebalances_zones: group.auto_rebalance && balances_zones,
        rebalances_on_request: group.multi_az_policy == MultiAzPolicy::Balance,
        spot_replacement: if group.spot_instance_remedy { SpotReplacement::OnNotice } else { SpotReplacement::Never },
        shutdown: Shutdown {
            keeps_for_reuse: group.scaling_policy.recycles(),
            is_forced: group.scaling_policy.is_forced(),
            timeout: group.stop_instance_timeout.filter(|_| group.scaling_policy == ReclaimMode::Release),
        },
        policies: TerminationPolicies::Removal(
            filter(group),
            group.removal_policies.iter().copied().map(policy).collect(),
        ),
    }
}

fn type_order(group: &Group, strategy: AllocationStrategy, pools: u32) -> TypeOrder {
    let per = match group.price_comparison_mode {
        PriceComparisonMode::PerVcpu => Per::Vcpu,
        PriceComparisonMode::PerUnit => Per::Unit,
    };
    match (group.multi_az_policy, strategy) {
        (MultiAzPolicy::CostOptimized, _) | (MultiAzPolicy::Composable, AllocationStrategy::LowestPrice) => {
            TypeOrder::Cheapest { pools, per }
        }
        _ => TypeOrder::Listed,
    }
}

/// What narrows a scale-in's candidates before the removal policies do.
fn filter(group: &Group) -> select::MultiAzPolicy {
    match group.multi_az_policy {
        MultiAzPolicy::Priority => select::MultiAzPolicy::Priority,
        MultiAzPolicy::Balance => select::MultiAzPolicy::Balance,
        MultiAzPolicy::CostOptimized => select::MultiAzPolicy::CostOptimized,
        MultiAzPolicy::Composable => select::MultiAzPolicy::Composable {
            az_balance: group.az_balance,
            lowest_price: [group.allocation_strategy, group.spot_allocation_strategy]
                .contains(&AllocationStrategy::LowestPrice),
        },
    }
}

#[deny(clippy::wildcard_enum_match_arm, reason = "every value must be translated")]
fn policy(listed: RemovalPolicy) -> select::RemovalPolicy {
    use select::RemovalPolicy as To;
    match listed {
        RemovalPolicy::OldestScalingConfiguration => To::OldestScalingConfiguration,
        RemovalPolicy::OldestInstance => To::OldestInstance,
        RemovalPolicy::NewestInstance => To::NewestInstance,
        RemovalPolicy::CustomPolicy => To::CustomPolicy,
        _ => unreachable!("the engine does not know this removal policy"),
    }
}
