//! Kubernetes clusters, and their actions.

use asgsim_scenario::*;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use super::cluster::{self, APPS};
use super::commands::target;
use super::timing::span;
use super::{latency, named, sometimes};

const BUDGETS: [&str; 2] = ["one", "other"];

/// A cluster of one to three apps, any of which may fit on no node, with any of the provider's drainers.
pub fn kubernetes(provider: Provider) -> impl Strategy<Value = Kubernetes> {
    let drainers = (option::weighted(0.4, termination_handler()), option::weighted(0.4, update_config()));
    let room = (option::of(Just(cpus(4000))), sometimes(3..=6_u32));
    (vec(app(), 1..=APPS.len()), vec(budget(), 0..=BUDGETS.len()), room, drainers, option::weighted(0.3, autoscaler()))
        .prop_map(move |(apps, budgets, (cpu, pods), (handler, update_config), autoscaler)| {
            let mut kubernetes = Kubernetes::default();
            kubernetes.allocatable = Allocatable { cpu, memory: None, pods };
            kubernetes.apps = apps;
            kubernetes.apps.iter_mut().zip(APPS).for_each(|(app, name)| app.name = name.into());
            for (mut budget, name) in budgets.into_iter().zip(BUDGETS) {
                budget.apps.retain(|name| kubernetes.apps.iter().any(|app| app.name == *name));
                let budget = (!budget.apps.is_empty()).then(|| DisruptionBudget { name: name.into(), ..budget });
                kubernetes.pod_disruption_budgets.extend(budget);
            }
            kubernetes.cluster_autoscaler = autoscaler;
            if provider == Provider::Aws {
                kubernetes.node_termination_handler = handler;
                if let Some(config) = update_config {
                    kubernetes.managed_node_group.insert(ManagedNodeGroup::default()).update_config = config;
                }
            }
            kubernetes
        })
}

pub(super) fn with_cluster(provider: Provider, plain: BoxedStrategy<ScenarioFile>) -> BoxedStrategy<ScenarioFile> {
    let add = |(file, mut kubernetes): (ScenarioFile, Kubernetes)| {
        kubernetes.managed_node_group.take_if(|_| cluster::has_weights(&file));
        ScenarioFile { kubernetes: Some(kubernetes), ..file }
    };
    cluster::in_use((plain, kubernetes(provider).boxed()).prop_map(add), command(), &[Moment::Drained])
}

fn command() -> BoxedStrategy<Command> {
    let drain = (target(), option::of(span()), sometimes(span()), sometimes(Just(true)), sometimes(Just(false)));
    let drain = drain.prop_map(|(target, timeout, grace, disable_eviction, force)| {
        let mut drain = Drain::of(target);
        (drain.timeout, drain.disable_eviction, drain.force) = (timeout, disable_eviction, force);
        drain.grace_period = Some(Clearable(grace));
        Command::Drain(drain.into())
    });
    let template = option::of(Just(LaunchTemplate { name: "nodes".into(), version: Version::Number(9) }));
    prop_oneof![
        3 => drain,
        1 => target().prop_map(|instance_id| Command::Cordon { instance_id }),
        1 => target().prop_map(|instance_id| Command::Uncordon { instance_id }),
        2 => (named(&APPS), 0..=8_u32).prop_map(|(app, replicas)| Command::Scale { app, replicas }),
        2 => (template, any::<bool>()).prop_map(|(launch_template, force)| {
            Command::UpdateNodegroupVersion { launch_template, force, update_config: None }
        }),
    ]
    .boxed()
}

fn cpus(millis: u64) -> Quantity {
    Quantity::from_millis(millis)
}

fn app() -> BoxedStrategy<App> {
    let kind = prop_oneof![Just(AppKind::Deployment), select(AppKind::ALL)];
    let times = (span(), sometimes(latency()), latency(), option::of(latency()));
    let rarely = proptest::array::uniform7(proptest::bool::weighted(0.2));
    let app = |(kind, replicas, cpu, times, flags, runs_for): (_, u32, u64, _, [bool; 7], _)| {
        let [one_per_node, is_spread, zonal_volume, has_unready, has_others, is_unusual, local_storage] = flags;
        let mut app = App::new(APPS[0].into(), kind);
        (app.termination_grace_period_seconds, app.pre_stop, app.ready_after, app.stops_after) = times;
        if kind == AppKind::DaemonSet {
            app.requests.cpu = cpus(100);
            return app;
        }
        (app.requests.cpu, app.one_per_node, app.zonal_volume) = (cpus(cpu), one_per_node, zonal_volume);
        (app.unready_replicas, app.ready_elsewhere) = (has_unready.into(), has_others.into());
        (app.replicas, app.local_storage) =
            (Some(replicas + app.unready_replicas + app.ready_elsewhere), local_storage);
        app.zone_spread = is_spread.then_some(ZoneSpread { max_skew: 1 });
        if kind == AppKind::StatefulSet {
            app.pod_management_policy = is_unusual.then_some(PodManagementPolicy::Parallel);
            app.min_ready_seconds = local_storage.then_some(Span::from_secs(30));
        } else if kind == AppKind::Job {
            (app.runs_for, app.completions, app.backoff_limit) = (runs_for, Some(10), Some(2));
            app.pod_replacement_policy = is_unusual.then_some(PodReplacementPolicy::Failed);
        }
        app
    };
    (kind, 0..=5_u32, select(&[0, 500, 1500, 3000]), times, rarely, option::of(latency())).prop_map(app).boxed()
}

fn budget() -> impl Strategy<Value = DisruptionBudget> {
    let count = prop_oneof![(0..=3_u32).prop_map(PodCount::Pods), select(&[25, 50, 100]).prop_map(PodCount::Percent)];
    (subsequence(&APPS, 1..=2), count, any::<bool>(), select(UnhealthyPodEvictionPolicy::ALL)).prop_map(
        |(apps, count, is_floor, unhealthy_pod_eviction_policy)| DisruptionBudget {
            name: BUDGETS[0].into(),
            apps: apps.into_iter().map(Name::from).collect(),
            min_available: is_floor.then_some(count),
            max_unavailable: (!is_floor).then_some(count),
            unhealthy_pod_eviction_policy,
        },
    )
}

fn termination_handler() -> impl Strategy<Value = NodeTerminationHandler> {
    let rarely = proptest::array::uniform4(proptest::bool::weighted(0.25));
    (select(TerminationHandlerMode::ALL), select(&[30, 120]), sometimes(span()), rarely).prop_map(
        |(mode, timeout, delay, flags)| {
            let [has_one_worker, beats, cordon_only, heeds_recommendations] = flags;
            let mut handler = NodeTerminationHandler::default();
            (handler.mode, handler.node_termination_grace_period) = (mode, Span::from_secs(timeout));
            (handler.cordon_only, handler.enable_rebalance_draining) = (cordon_only, heeds_recommendations);
            handler.workers = if has_one_worker { 1 } else { 10 };
            handler.heartbeat_interval =
                Clearable((beats && mode == TerminationHandlerMode::Queue).then_some(Span::from_secs(30)));
            handler.complete_lifecycle_action_delay_seconds = Clearable(delay);
            handler
        },
    )
}

fn update_config() -> impl Strategy<Value = UpdateConfig> {
    (option::of(1..=3_u32), select(UpdateStrategy::ALL)).prop_map(|(max_unavailable, update_strategy)| UpdateConfig {
        max_unavailable,
        max_unavailable_percentage: None,
        update_strategy,
    })
}

fn autoscaler() -> impl Strategy<Value = ClusterAutoscaler> {
    (span(), 1..=2_u32, select(&[60, 900])).prop_map(|(unneeded_time, drains, provision_time)| {
        let mut autoscaler = ClusterAutoscaler::default();
        (autoscaler.scale_down_unneeded_time, autoscaler.max_drain_parallelism) = (unneeded_time, drains);
        autoscaler.max_node_provision_time = Span::from_secs(provision_time);
        autoscaler
    })
}
