//! What an AWS scenario may have besides: a warm pool, stack updates, versions that differ, a scaler and a forecast.

use asgsim_scenario::*;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

use super::{LARGEST, group, latency, sometimes, timing};

/// A warm pool. It suits a group that has neither Spot nor weights.
pub fn warm_pool() -> impl Strategy<Value = WarmPoolKeys> {
    (sometimes(0..=3_u32), option::of(-1..=LARGEST as i32), select(PoolState::ALL), any::<bool>()).prop_map(
        |(min_size, max_group_prepared_capacity, pool_state, reuses)| WarmPoolKeys {
            min_size,
            max_group_prepared_capacity,
            pool_state: Some(pool_state),
            instance_reuse_policy: Some(InstanceReusePolicyKeys { reuse_on_scale_in: Some(reuses) }),
        },
    )
}

/// A stack update, by any method.
pub fn update_stack() -> impl Strategy<Value = UpdateStack> {
    let with_policy = |policy| UpdateStack { update_policy: Some(policy), ..UpdateStack::default() };
    let rolling = rolling_update().prop_map(move |rolling| {
        with_policy(UpdatePolicy { auto_scaling_rolling_update: Some(rolling), ..UpdatePolicy::default() })
    });
    let replacing = option::of(creation_policy()).prop_map(move |creation_policy| {
        let policy =
            UpdatePolicy { auto_scaling_replacing_update: Some(ReplacingUpdate::default()), ..UpdatePolicy::default() };
        UpdateStack { creation_policy, ..with_policy(policy) }
    });
    let terraform = terraform().prop_map(|it| UpdateStack { terraform: Some(it), ..UpdateStack::default() });
    let method = prop_oneof![4 => rolling, 2 => replacing, 2 => terraform, 1 => Just(UpdateStack::default())];
    let signals_when = sometimes(Just(SignalsWhen::Healthy));
    (method, option::weighted(0.8, group::launch_source()), sometimes(option::of(0..=LARGEST)), signals_when).prop_map(
        |(method, source, configured, signals_when)| {
            let (launch_template, launch_configuration) = group::source_keys(source);
            let configured_capacity = configured.map(ConfiguredCapacity);
            UpdateStack { launch_template, launch_configuration, configured_capacity, signals_when, ..method }
        },
    )
}

fn rolling_update() -> impl Strategy<Value = RollingUpdate> {
    let percent = || select(&[100, 100, 50, 0]);
    let (sizes, waits) = ((1..=4_u32, 0..=4_u32), (option::of(timing::span()), any::<bool>()));
    (sizes, waits, percent(), percent(), sometimes(group::processes(Provider::Aws))).prop_map(
        |((max_batch_size, min_instances_in_service), (pause, signals), successful, active, suspended)| RollingUpdate {
            max_batch_size,
            min_instances_in_service,
            pause_time: pause.map(StackTime),
            wait_on_resource_signals: signals,
            min_successful_instances_percent: successful,
            min_active_instances_percent: active,
            suspend_processes: suspended.unwrap_or_default(),
        },
    )
}

fn creation_policy() -> impl Strategy<Value = CreationPolicy> {
    (0..=4_u32, timing::span()).prop_map(|(count, timeout)| CreationPolicy {
        resource_signal: ResourceSignal { count, timeout: StackTime(timeout) },
        ..CreationPolicy::default()
    })
}

fn terraform() -> impl Strategy<Value = TerraformReplacement> {
    (any::<[bool; 2]>(), timing::span(), option::of(0..=4_u32), timing::span()).prop_map(
        |([create_before_destroy, force_delete], wait_for_capacity_timeout, min_elb_capacity, delete)| {
            TerraformReplacement {
                create_before_destroy,
                wait_for_capacity_timeout,
                min_elb_capacity,
                wait_for_elb_capacity: None,
                force_delete,
                timeouts: TerraformTimeouts { delete },
            }
        },
    )
}

/// Gives the scenarios of an AWS group some of these.
pub(super) fn added_to(scenarios: impl Strategy<Value = ScenarioFile>) -> impl Strategy<Value = ScenarioFile> {
    let pooled_states = Vec::from_iter(State::ALL.iter().copied().filter(|state| state.is_pooled()));
    let pool = (warm_pool(), vec(sometimes(select(pooled_states)), 0..=4), option::of(latency()));
    let updates = vec((any::<prop::sample::Index>(), update_stack()), 0..=3);
    let version = (group::launch_source(), option::of(latency()), proptest::bool::weighted(0.3));
    let scaling = (sometimes((select(&[10, 60]), any::<bool>())), sometimes(predictive_policy()));
    let parts = (option::weighted(0.6, pool).boxed(), updates.boxed(), option::of(version).boxed(), scaling.boxed());
    (scenarios, parts).prop_map(|(mut file, (pool, updates, version, (scaler, predictive)))| {
        if let Some((pool, listed, second_pass)) = pool {
            add_pool(&mut file, pool, &listed, second_pass.as_ref());
        }
        for (place, update) in updates {
            let place = place.index(file.actions.len() + 1);
            let at = place.checked_sub(1).map_or(Time::ZERO, |before| file.actions[before].at);
            file.actions.insert(place, Action::new(at, Command::UpdateStack(Box::new(update))));
        }
        if let Some((name, startup, app_fails)) = version {
            let mut version = AppVersion::named(name);
            (version.startup, version.app_fails) = (startup, app_fails);
            file.versions.push(version);
        }
        let jobs = file.workloads.iter().find(|it| it.kind == WorkKind::Jobs && it.served_by.is_none());
        file.scaler = scaler.zip(jobs).map(|((every, scale_in), jobs)| ScalerKeys {
            workload: Some(jobs.name.clone()),
            every: Some(Span::from_secs(every)),
            factor: None,
            enabled: None,
            scale_in: Some(scale_in),
        });
        file.scaling_policies.extend(predictive);
        file
    })
}

/// Adds a pool, moves some listed instances into it, and takes away what cannot go with one.
fn add_pool(
    file: &mut ScenarioFile,
    mut pool: WarmPoolKeys,
    listed: &[Option<State>],
    second_pass: Option<&Distribution>,
) {
    pool.instance_reuse_policy.take_if(|_| file.ecs.is_some());
    (file.group.warm_pool_configuration, file.group.mixed_instances_policy) = (Some(Some(pool)), None);
    for (instance, state) in file.instances.iter_mut().zip(listed).filter(|(_, state)| state.is_some()) {
        (instance.state, instance.market, instance.weighted_capacity) = (*state, Market::OnDemand, None);
    }
    let launching = file.lifecycle_hooks.iter_mut().filter(|hook| hook.transition == Some(Transition::Launching));
    for handler in launching.filter_map(|hook| hook.handler.as_mut()) {
        handler.warm_completes_after = second_pass.cloned().map(Completion::After);
    }
}

fn predictive_policy() -> impl Strategy<Value = ScalingPolicyKeys> {
    (option::of(vec(0..=2 * LARGEST, 1..=2)), option::of(0..=50_u32)).prop_map(|(given, buffer)| ScalingPolicyKeys {
        policy_type: Some(PolicyType::Predictive),
        mode: Some(PredictiveMode::ForecastAndScale),
        metric: Some("ASGCPUUtilization".into()),
        target_value: Some(50.0),
        capacity_forecast: given
            .map(|values| CapacityForecast { timestamps: None, values: values.into_iter().map(f64::from).collect() }),
        max_capacity_breach_behavior: buffer.map(|_| MaxCapacityBreachBehavior::IncreaseMaxCapacity),
        max_capacity_buffer: buffer,
        ..ScalingPolicyKeys::named("ahead".into())
    })
}
