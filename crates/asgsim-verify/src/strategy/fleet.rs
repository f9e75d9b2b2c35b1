//! Starting fleets.

use asgsim_scenario::{Health, InstanceId, InstanceKeys, LaunchSource, Market, Provider, Span, State};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

use super::{INSTANCE_TYPES, ZONES, group, named, sometimes, timing};

const MOST_LISTED: usize = 8;

/// Up to eight instances, `i-1` onward, in any state but a warm pool's. Some fleets are empty, so that the engine
/// makes one up.
pub fn fleet(provider: Provider) -> impl Strategy<Value = Vec<InstanceKeys>> {
    let number = |mut listed: Vec<InstanceKeys>| {
        listed.iter_mut().zip(1..).for_each(|(instance, number)| instance.id = id(number));
        listed
    };
    prop_oneof![1 => Just(Vec::new()), 3 => vec(instance(provider), 1..=MOST_LISTED).prop_map(number)]
}

/// An id that may be listed, launched later or never seen. The low ones, which are likelier to exist, come most.
pub(super) fn instance_id() -> impl Strategy<Value = InstanceId> {
    prop_oneof![3 => 1..=4_usize, 2 => 1..=MOST_LISTED + 4].prop_map(id)
}

fn id(number: usize) -> InstanceId {
    format!("i-{number}").as_str().into()
}

fn instance(provider: Provider) -> impl Strategy<Value = InstanceKeys> {
    let rarely = || proptest::bool::weighted(0.15);
    let is_outside_pool = |state: &State| !state.is_pooled() && state.without_pool() == *state;
    let outside_pool = Vec::from_iter(provider.rules().states.iter().copied().filter(is_outside_pool));
    let standing = (sometimes(select(outside_pool)), rarely(), rarely(), rarely());
    let kind = (select(Market::ALL), option::of(named(&INSTANCE_TYPES)), sometimes(1..=3_u32), sometimes(1..=3_u8));
    // Some are about to reach a lifetime of one day, or just have.
    let age = prop_oneof![2 => timing::span(), 1 => timing::span().prop_map(|left| Span::DAY - left)];
    let past = (option::of(age), sometimes(group::launch_source()), rarely());
    (named(&ZONES), standing, kind, past).prop_map(|(zone, standing, kind, past)| {
        let (state, protected, unhealthy, guarded): (Option<State>, _, _, bool) = standing;
        let (market, instance_type, weighted_capacity, price) = kind;
        let (age, source, attached): (_, Option<LaunchSource>, bool) = past;
        let (launch_template, launch_configuration) = group::source_keys(source.filter(|_| !attached));
        InstanceKeys {
            id: id(1),
            zone: Some(zone),
            age,
            launch_time: None,
            state,
            protected,
            launch_template,
            launch_configuration,
            attached,
            entrusted: false,
            market,
            instance_type,
            weighted_capacity,
            health_status: if unhealthy { Health::Unhealthy } else { Health::Healthy },
            disable_api_termination: guarded && market == Market::OnDemand,
            vcpu_price: price.map(f64::from),
        }
    })
}
