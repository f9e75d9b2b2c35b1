//! A group's settings, and updates to them.

use asgsim_scenario::*;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use super::fleet::instance_id;
use super::markets::{instance_types, mixed, price, split};
use super::refresh::band;
use super::{LARGEST, ZONES, sometimes, timing};

/// A `[group]` table with a `max_size` of at most twelve.
pub fn group(provider: Provider) -> impl Strategy<Value = GroupKeys> {
    let sizes = (0..=2_u32, prop_oneof![3 => Just(LARGEST), 1 => 0..=LARGEST], option::of(0..=8_u32));
    (settings(provider), sizes).prop_map(|(settings, (min, max, desired))| {
        let max = max.max(min);
        let desired_capacity = desired.map(|desired| desired.clamp(min, max));
        GroupKeys { min_size: Some(min), max_size: Some(max), desired_capacity, ..settings }
    })
}

/// The keys of an update. Its sizes need not agree, so that some updates are refused.
pub(super) fn update(provider: Provider) -> impl Strategy<Value = GroupKeys> {
    (settings(provider), proptest::array::uniform3(sometimes(0..=LARGEST))).prop_map(
        |(settings, [min_size, max_size, desired_capacity])| GroupKeys {
            min_size,
            max_size,
            desired_capacity,
            billing: None,
            ..settings
        },
    )
}

pub(super) fn processes(provider: Provider) -> impl Strategy<Value = Vec<Process>> {
    subsequence(provider.rules().processes, 0..=3)
}

pub(super) fn launch_source() -> impl Strategy<Value = LaunchSource> {
    let sources = select(&["web:1", "web:1", "web:1", "web:2", "web:$Latest", "old:1", "lc-1", "lc-2"]);
    sources.prop_map(|text| text.parse().expect("each is a template or a configuration"))
}

pub(super) fn source_keys(source: Option<LaunchSource>) -> (Option<LaunchTemplate>, Option<Name>) {
    match source {
        Some(LaunchSource::Template(template)) => (Some(template), None),
        Some(LaunchSource::Configuration(name)) => (None, Some(name)),
        None => (None, None),
    }
}

/// Everything but the sizes.
fn settings(provider: Provider) -> impl Strategy<Value = GroupKeys> {
    let own = if provider == Provider::Alibaba {
        supplied(alibaba().boxed()).boxed()
    } else {
        replacing(aws().boxed()).boxed()
    };
    let zones = option::of(subsequence(&ZONES, 1..=ZONES.len()));
    let returns = prop_oneof![
        select(InstanceKind::ALL).prop_map(Returns::Text),
        vec(instance_id(), 0..=4).prop_map(Returns::List),
    ];
    let rest = (sometimes(processes(provider)), sometimes(select(DeletionProtection::ALL)), select(Billing::ALL));
    let lifetime = option::weighted(0.15, select(&[Span::DAY, Span::DAY, Span::ZERO]));
    let terms = (lifetime, price(), price(), sometimes(timing::span()));
    (own, zones, option::of(launch_source()), returns, rest, terms)
        .prop_map(|(own, zones, source, returns, rest, terms)| {
            let (max_instance_lifetime, hourly_price, spot_price, default_cooldown) = terms;
            let (suspended, deletion_protection, billing) = rest;
            let (template, configuration) = source_keys(source);
            GroupKeys {
                availability_zones: zones.map(|zones| zones.into_iter().map(Zone::from).collect()),
                launch_template: template.map(Some),
                launch_configuration: configuration.map(Some),
                custom_policy: Group::default()
                    .with(&own)
                    .has_custom_policy()
                    .then_some(Some(CustomPolicy { returns })),
                suspended_processes: suspended.map(|processes| processes.into_iter().collect()),
                deletion_protection,
                billing: Some(billing),
                max_instance_lifetime,
                hourly_price: hourly_price.map(Some),
                spot_price: spot_price.map(Some),
                default_cooldown,
                ..own
            }
        })
        .boxed()
}

fn aws() -> impl Strategy<Value = GroupKeys> {
    let times = (sometimes(timing::span()), sometimes(timing::span()));
    let flags = (sometimes(select(ZoneTies::ALL)), sometimes(any::<bool>()), sometimes(select(Retention::ALL)));
    (option::of(termination_policies()), option::weighted(0.35, mixed()), times, flags).prop_map(
        |(policies, mixed, times, flags)| {
            let ((grace, warmup), (zone_ties, protected, retention)) = (times, flags);
            GroupKeys {
                termination_policies: policies,
                mixed_instances_policy: mixed.map(Some),
                health_check_grace_period: grace,
                default_instance_warmup: warmup.map(|warmup| Clearable(Some(warmup))),
                zone_ties,
                new_instances_protected_from_scale_in: protected,
                instance_lifecycle_policy: retention.map(Into::into),
                ..GroupKeys::default()
            }
        },
    )
}

fn termination_policies() -> impl Strategy<Value = Vec<ListedPolicy>> {
    subsequence(TerminationPolicy::ALL, 1..=2).prop_shuffle().prop_map(|mut policies| {
        policies.sort_by_key(|policy| (*policy != TerminationPolicy::Custom, *policy == TerminationPolicy::Default));
        policies.into_iter().map(ListedPolicy::from).collect()
    })
}

/// Adds the settings that make an AWS group replace instances.
fn replacing(keys: impl Strategy<Value = GroupKeys>) -> impl Strategy<Value = GroupKeys> {
    let policy = prop_oneof![6 => band().prop_map(|(min, max)| (min as i32, max as i32)), 1 => Just((-1, -1))];
    let own = (option::weighted(0.3, policy), any::<Option<bool>>(), sometimes(select(DistributionStrategy::ALL)));
    (keys, own).prop_map(|(keys, (policy, capacity_rebalance, strategy))| GroupKeys {
        instance_maintenance_policy: policy.map(|(min_healthy_percentage, max_healthy_percentage)| {
            Some(MaintenancePolicy { min_healthy_percentage, max_healthy_percentage })
        }),
        capacity_rebalance,
        availability_zone_distribution: strategy.map(Into::into),
        ..keys
    })
}

fn alibaba() -> impl Strategy<Value = GroupKeys> {
    let policies = subsequence(RemovalPolicy::ALL, 1..=2).prop_shuffle().prop_map(|mut policies| {
        policies.sort_by_key(|policy| *policy != RemovalPolicy::CustomPolicy);
        policies
    });
    let spread = (select(MultiAzPolicy::ALL), any::<bool>(), select(AllocationStrategy::ALL));
    let checks = sometimes(select(&[HealthCheck::Ecs, HealthCheck::None]));
    let reclaim = option::of(select(ReclaimMode::ALL));
    (sometimes(policies), spread, option::of(split()), checks, reclaim).prop_map(
        |(removal_policies, spread, split, check, scaling_policy)| {
            let (multi_az_policy, az_balance, allocation_strategy) = spread;
            GroupKeys {
                removal_policies,
                scaling_policy,
                multi_az_policy: Some(multi_az_policy),
                az_balance: Some(az_balance),
                allocation_strategy: Some(allocation_strategy),
                on_demand_base_capacity: split.map(|(base, _)| base),
                on_demand_percentage_above_base_capacity: split.map(|(_, share)| Some(share)),
                health_check_type: check.map(|check| HealthChecks([check].into())),
                ..GroupKeys::default()
            }
        },
    )
}

/// Adds what an Alibaba group launches, and when it replaces it.
fn supplied(keys: impl Strategy<Value = GroupKeys>) -> impl Strategy<Value = GroupKeys> {
    let spot = (any::<[Option<bool>; 2]>(), sometimes(select(AllocationStrategy::ALL)), sometimes(1..=3_u32));
    let balance = option::of((select(BalanceMode::ALL), any::<bool>()));
    let stop_timeout = sometimes(select(&[30, 240]).prop_map(Span::from_secs));
    (keys, sometimes(instance_types()), spot, balance, stop_timeout).prop_map(
        |(keys, types, spot, balance, stop_timeout)| {
            let ([spot_instance_remedy, compensate_with_on_demand], spot_allocation_strategy, spot_instance_pools) =
                spot;
            GroupKeys {
                launch_template_overrides: types,
                spot_instance_remedy,
                compensate_with_on_demand,
                spot_allocation_strategy,
                spot_instance_pools,
                balance_mode: balance.map(|(mode, _)| mode),
                auto_rebalance: balance.map(|(mode, by_itself)| by_itself && mode == BalanceMode::BalancedOnly),
                stop_instance_timeout: stop_timeout.map(Some),
                ..keys
            }
        },
    )
}
