//! Amazon EC2 Auto Scaling.

use asgsim_scenario::{
    DistributionStrategy, Group, HookResult, OnDemandStrategy, Provider, SpotStrategy, TerminationPolicy, Transition,
    ZoneTies,
};
use asgsim_select as select;

use super::{
    Dialect, Per, ScalingModel, Shutdown, SpotReplacement, Strategy, TerminationPolicies, TypeOrder, ZoneChoice,
};
use crate::event::Policy;

pub(super) static DIALECT: Dialect = Dialect {
    provider: Provider::Aws,
    rules: Provider::Aws.rules(),
    strategy,
    policies: |group| group.termination_policies.iter().cloned().map(Policy::Termination).collect(),
    state_name: |state, _| state,
    ends_other_waits: |_, result| result == HookResult::Abandon,
    result_of_deleted_hook: |transition| match transition {
        Transition::Launching => Some(HookResult::Abandon),
        Transition::Terminating => Some(HookResult::Continue),
    },
    protection_stops_health_checks: false,
    removes_unhealthy_at_once: false,
    needs_entrusting: false,
    ages_from_joining: false,
    hooks_skip_pending_and_stopped: false,
    shares_tokens: false,
    limits_manual_changes: false,
    bounds_move_desired: true,
    rebalances_as_one_activity: false,
    measures_whole_periods: true,
    scaling: ScalingModel::Policies,
};

#[deny(clippy::wildcard_enum_match_arm, reason = "every value must be translated")]
fn strategy(group: &Group) -> Strategy {
    let (on_demand_order, spot_order) = type_orders(group);
    Strategy {
        zone_choice: match group.availability_zone_distribution.capacity_distribution_strategy {
            DistributionStrategy::BalancedBestEffort => ZoneChoice::Emptiest,
            DistributionStrategy::BalancedOnly => ZoneChoice::EmptiestOfAll,
            _ => unreachable!("the engine does not know this distribution strategy"),
        },
        on_demand_order,
        spot_order,
        falls_back_to_on_demand: false,
        balances_zones: !group.has_custom_policy(),
        rebalances_zones: true,
        rebalances_on_request: false,
        spot_replacement: if group.capacity_rebalance {
            SpotReplacement::OnRecommendation
        } else {
            SpotReplacement::Never
        },
        shutdown: Shutdown::default(),
        policies: TerminationPolicies::Termination(
            group.termination_policies.iter().map(|it| selector_policy(it.policy)).collect(),
        ),
    }
}

/// The orders of On-Demand and of Spot.
#[deny(clippy::wildcard_enum_match_arm, reason = "every value must be translated")]
fn type_orders(group: &Group) -> (TypeOrder, TypeOrder) {
    let Some(mixed) = &group.mixed_instances_policy else { return (TypeOrder::Listed, TypeOrder::Listed) };
    let strategies = &mixed.instances_distribution;
    let on_demand = match strategies.on_demand_allocation_strategy {
        OnDemandStrategy::Prioritized => TypeOrder::Listed,
        OnDemandStrategy::LowestPrice => TypeOrder::Cheapest { pools: 1, per: Per::Unit },
    };
    let spot = match strategies.spot_allocation_strategy {
        SpotStrategy::LowestPrice => TypeOrder::Cheapest { pools: strategies.spot_instance_pools, per: Per::Unit },
        SpotStrategy::CapacityOptimized => TypeOrder::Deepest,
        SpotStrategy::CapacityOptimizedPrioritized => TypeOrder::DeepestThenListed,
        SpotStrategy::PriceCapacityOptimized => TypeOrder::CheapestOfDeep,
        _ => unreachable!("the engine does not know this Spot strategy"),
    };
    (on_demand, spot)
}

/// What a scenario does among equally full zones, as the selector names it.
pub fn selector_zone_ties(zone_ties: ZoneTies) -> select::ZoneTies {
    match zone_ties {
        ZoneTies::Pooled => select::ZoneTies::Pooled,
        ZoneTies::Random => select::ZoneTies::Random,
    }
}

/// A scenario's termination policy as the selector names it.
#[deny(clippy::wildcard_enum_match_arm, reason = "every value must be translated")]
pub fn selector_policy(listed: TerminationPolicy) -> select::TerminationPolicy {
    use select::TerminationPolicy as To;
    match listed {
        TerminationPolicy::Default => To::Default,
        TerminationPolicy::AllocationStrategy => To::AllocationStrategy,
        TerminationPolicy::OldestLaunchTemplate => To::OldestLaunchTemplate,
        TerminationPolicy::OldestLaunchConfiguration => To::OldestLaunchConfiguration,
        TerminationPolicy::ClosestToNextInstanceHour => To::ClosestToNextInstanceHour,
        TerminationPolicy::NewestInstance => To::NewestInstance,
        TerminationPolicy::OldestInstance => To::OldestInstance,
        TerminationPolicy::Custom => To::Custom,
        _ => unreachable!("the engine does not know this termination policy"),
    }
}
