//! ECS clusters, and their actions.

use asgsim_scenario::*;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

use super::cluster::{self, APPS};
use super::commands::target;
use super::timing::span;
use super::{latency, named, sometimes};

/// A cluster of one to three services, any of which may be unable to drain or fit on no instance, with or without a
/// capacity provider.
pub fn ecs() -> impl Strategy<Value = Ecs> {
    let room = (option::weighted(0.7, Just(2048)), sometimes(3..=6_u32));
    let parts = (vec(service(), 1..=APPS.len()), room, option::weighted(0.7, capacity_provider()), any::<[bool; 2]>());
    (parts, sometimes(span())).prop_map(|((services, (cpu, tasks), provider, [spot, early]), delay)| {
        let mut ecs = Ecs::default();
        (ecs.services, ecs.capacity_provider) = (services, provider);
        ecs.services.iter_mut().zip(APPS).for_each(|(service, name)| service.name = name.into());
        ecs.registered_resources = RegisteredResources { cpu, memory: None, tasks };
        (ecs.enable_spot_instance_draining, ecs.daemons_stop_early) = (spot, early);
        ecs.scheduler_delay = delay.unwrap_or_default();
        ecs
    })
}

pub(super) fn with_cluster(plain: BoxedStrategy<ScenarioFile>) -> BoxedStrategy<ScenarioFile> {
    let add = |(mut file, mut ecs): (ScenarioFile, Ecs)| {
        if let Some(provider) = ecs.capacity_provider.as_mut().filter(|_| cluster::has_weights(&file)) {
            (provider.managed_scaling, provider.managed_termination_protection) = (None, Switch::Disabled);
        }
        if ecs.manages_protection() {
            file.group.new_instances_protected_from_scale_in = None;
        }
        ScenarioFile { ecs: Some(ecs), ..file }
    };
    cluster::in_use((plain, ecs().boxed()).prop_map(add), command(), &[Moment::Drained, Moment::NoRunningTasks])
}

fn command() -> BoxedStrategy<Command> {
    let set_status = |status| {
        vec(target(), 1..=2)
            .prop_map(move |instance_ids| Command::UpdateContainerInstancesState { instance_ids, status })
    };
    prop_oneof![
        3 => set_status(ContainerInstanceStatus::Draining),
        2 => set_status(ContainerInstanceStatus::Active),
        2 => (named(&APPS), 0..=10_u32).prop_map(|(service, desired_count)| Command::UpdateService { service, desired_count }),
    ]
    .boxed()
}

fn capacity_provider() -> impl Strategy<Value = CapacityProvider> {
    let scaling = (select(&[100, 100, 80, 50]), 1..=2_u32, select(&[2, 10_000]), span()).prop_map(
        |(target, least, most, warmup)| {
            let mut scaling = ManagedScaling::default();
            (scaling.minimum_scaling_step_size, scaling.maximum_scaling_step_size) = (least, most);
            (scaling.target_capacity, scaling.instance_warmup_period) =
                (target, warmup.min(ManagedScaling::LONGEST_WARMUP));
            scaling
        },
    );
    (proptest::bool::weighted(0.8), option::of(scaling), any::<bool>()).prop_map(|(drains, scaling, protects)| {
        let switch = |is_on| if is_on { Switch::Enabled } else { Switch::Disabled };
        let mut provider = CapacityProvider::default();
        (provider.managed_draining, provider.managed_scaling) = (switch(drains), scaling);
        provider.managed_termination_protection = switch(protects && scaling.is_some());
        provider
    })
}

fn service() -> BoxedStrategy<Service> {
    let percents = (select(&[0, 50, 75, 100, 100]), select(&[100, 125, 150, 200, 200]));
    let times = (option::of(span()), span(), option::of(latency()), option::of(latency()));
    let rarely = proptest::array::uniform4(proptest::bool::weighted(0.2));
    let service =
        |(count, cpu, (least, most), times, flags, strategy): (u32, u32, _, (Option<Span>, _, _, _), [bool; 4], _)| {
            let [is_daemon, is_distinct, has_others, has_launch_type] = flags;
            let mut service = Service::new(APPS[0].into());
            (service.deregistration_delay, service.stop_timeout, service.ready_after, service.stops_after) = times;
            service.deregistration_delay = service.deregistration_delay.map(|delay| delay.min(Span::HOUR));
            if is_daemon {
                (service.scheduling_strategy, service.cpu) = (SchedulingStrategy::Daemon, 128);
                return service;
            }
            (service.cpu, service.ready_elsewhere, service.placement_strategy) = (cpu, has_others.into(), strategy);
            service.desired_count = Some(count + service.ready_elsewhere);
            service.deployment_configuration =
                DeploymentConfiguration { minimum_healthy_percent: least, maximum_percent: most };
            let distinct = PlacementConstraint { kind: ConstraintType::DistinctInstance, expression: None };
            service.placement_constraints.extend(is_distinct.then_some(distinct));
            service.launch_type = has_launch_type.then_some(LaunchType::Ec2);
            service
        };
    (0..=6_u32, select(&[0, 256, 512, 1024, 2048]), percents, times, rarely, vec(strategy(), 0..=2))
        .prop_map(service)
        .boxed()
}

fn strategy() -> impl Strategy<Value = PlacementStrategy> {
    const ALL: &[(StrategyType, Option<&str>)] = &[
        (StrategyType::Spread, Some("instanceId")),
        (StrategyType::Spread, Some("attribute:ecs.availability-zone")),
        (StrategyType::Binpack, Some("cpu")),
        (StrategyType::Binpack, Some("memory")),
        (StrategyType::Random, None),
    ];
    select(ALL).prop_map(|(kind, field)| PlacementStrategy { kind, field: field.map(String::from) })
}
