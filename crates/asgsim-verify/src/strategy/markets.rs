//! Instance types, their prices and pools, and the split between On-Demand and Spot.

use asgsim_scenario::*;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

use super::{INSTANCE_TYPES, sometimes};

pub(super) fn mixed() -> BoxedStrategy<MixedInstancesPolicyKeys> {
    let allocation = (select(OnDemandStrategy::ALL), select(SpotStrategy::ALL), 1..=3_u32);
    let distribution =
        (split(), allocation).prop_map(|((base, share), (on_demand, spot, pools))| InstancesDistributionKeys {
            on_demand_base_capacity: Some(base),
            on_demand_percentage_above_base_capacity: Some(share),
            on_demand_allocation_strategy: Some(on_demand),
            spot_allocation_strategy: Some(spot),
            spot_instance_pools: Some(pools),
        });
    let assemble = |(overrides, instances_distribution)| MixedInstancesPolicyKeys {
        launch_template: Some(InstanceTypesKeys { overrides }),
        instances_distribution,
    };
    (option::weighted(0.8, instance_types()), option::weighted(0.8, distribution)).prop_map(assemble).boxed()
}

/// Up to three types, some of which are unavailable in a market.
pub(super) fn instance_types() -> BoxedStrategy<Vec<InstanceType>> {
    let each = (1..=3_u32, price(), price(), sometimes(select(&[0, 1, 10])), sometimes(any::<bool>()));
    let assemble = |(types, [weighted, sized]): (Vec<_>, [bool; 2])| {
        let listed =
            |(name, (size, hourly_price, spot_price, spot_depth, on_demand_available)): (&str, _)| InstanceType {
                allocatable: None,
                registered_resources: None,
                instance_type: name.into(),
                weighted_capacity: weighted.then_some(size),
                vcpus: sized.then_some(size),
                hourly_price,
                spot_price,
                spot_depth,
                on_demand_available,
            };
        INSTANCE_TYPES.into_iter().zip(types).map(listed).collect()
    };
    (vec(each, 0..=INSTANCE_TYPES.len()), any::<[bool; 2]>()).prop_map(assemble).boxed()
}

pub(super) fn price() -> impl Strategy<Value = Option<f64>> {
    option::of(select(&[0.25, 0.5, 1.0]))
}

/// An On-Demand base, and a percentage above it.
pub(super) fn split() -> impl Strategy<Value = (u32, u32)> {
    (0..=2_u32, select(&[0, 30, 50, 100]))
}
