//! Makes the scenario's services out of ECS's, their task definitions, their tasks and their target groups.

use std::collections::{BTreeMap, BTreeSet};

use asgsim_scenario::*;

use super::caveats::Caveat;
use super::layout::Layout;
use super::membership::Membership;
use super::share::{self, Candidate};
use super::targets::Targets;
use super::tasks::Index;
use crate::Error;
use crate::description::FromFile;
use crate::ecs::Records;
use crate::ecs::agent::Agent;
use crate::ecs::layout::Task;
use crate::ecs::service::{self, ScalableTarget};
use crate::ecs::task_definition::TaskDefinition;
use crate::join::as_key;
use crate::join::room::{Loads, with_replica};
use crate::notes::{Notes, at_most, some_of};

pub(super) struct Context<'r> {
    pub records: &'r Records,
    pub membership: &'r Membership<'r>,
    pub layout: &'r Layout<'r>,
    pub targets: &'r Targets<'r>,
    pub agent: Option<&'r Agent>,
}

/// A service that is on the group.
pub(super) struct Draft {
    service: Service,
    host_ports: BTreeSet<(u16, bool)>,
    /// From RUNNING until a task counts as healthy.
    time_to_pass: Span,
    caveats: BTreeSet<Caveat>,
}

/// The services that are on the group, in order of name. The others get a note.
pub(super) fn drafts(context: &Context<'_>, ecs: &Ecs, notes: &mut Notes) -> Result<Vec<Draft>, Error> {
    let (index, bounds) = (Index::new(context.records), scalable_targets(context.records));
    let (mut drafts, mut absent, mut names) = (Vec::new(), BTreeMap::<_, Vec<_>>::new(), BTreeSet::new());
    let all = distinct(context)?;
    let mut namesakes = BTreeMap::<_, usize>::new();
    all.iter().for_each(|found| *namesakes.entry(&found.item.name).or_default() += 1);
    for FromFile { item: described, address, notes: own, .. } in all {
        let cluster = described.cluster.as_deref().map(|it| context.membership.cluster_name(it));
        let is_in_cluster = |other: Option<&str>| other.zip(cluster).is_none_or(|(other, own)| other == own);
        // A template may know its cluster by another name than the CLI does, so the name alone decides where it can.
        let is_own = |task: &&Task| {
            is_in_cluster(task.cluster.as_deref())
                || (namesakes[&described.name] == 1 && cluster.is_some_and(|it| context.membership.is_unnamed(it)))
        };
        let tasks: Vec<_> = index.tasks_named(described).iter().copied().filter(is_own).collect();
        let named = bounds.get(described.name.as_str()).into_iter().chain(bounds.get(address.as_str())).flatten();
        let bounds = named.min_by_key(|(within, _)| !is_in_cluster(*within)).map(|(_, target)| *target);
        let desired_count = described.desired_count.unwrap_or(1);
        let desired_count =
            bounds.map_or(desired_count, |it| desired_count.min(it.max.unwrap_or(u32::MAX)).max(it.min.unwrap_or(0)));
        let definition = index.definition_of(described);
        let is_only_for_fargate = definition.is_some_and(|(found, _)| found.item.is_only_for_fargate);
        let share = match share::of(
            &Candidate { service: described, desired_count, tasks: &tasks, is_only_for_fargate },
            context,
        ) {
            Ok(share) => share,
            Err(absence) => {
                absent.entry(absence).or_default().push(&described.name);
                continue;
            }
        };
        notes.append(own.clone());
        let base = as_key(described.name.as_str());
        let mut numbered = [base.clone()].into_iter().chain((2..).map(|number| format!("{base}-{number}")));
        let name = numbered.find(|name| names.insert(name.clone())).expect("the numbers have no end");
        let mut draft = Draft::new(name.as_str().into(), described, desired_count, share, ecs);
        draft.flag(Caveat::AutoScaled, bounds.is_some());
        draft.service.stop_timeout = context.agent.and_then(|it| it.stop_timeout).unwrap_or(draft.service.stop_timeout);
        match definition {
            Some((found, is_exact)) => {
                notes.append(found.notes.clone());
                draft.flag(Caveat::OtherRevision, !is_exact);
                draft.define(&found.item);
            }
            None => draft.size_by(&tasks),
        }
        draft.balance(&described.balancers, context.targets, notes);
        drafts.push(draft);
    }
    for (absence, names) in absent {
        notes.add(format!("These ECS services are left out, as they {}: {}.", absence.text(), at_most(20, names)));
    }
    Ok(drafts)
}

/// Each service once. Files may repeat each other, but not disagree.
fn distinct<'r>(context: &Context<'r>) -> Result<Vec<&'r FromFile<service::Service>>, Error> {
    let mut by_name = BTreeMap::new();
    for found @ FromFile { item: service, file, address, .. } in &context.records.services {
        let cluster = service.cluster.as_deref().map(|reference| context.membership.cluster_name(reference));
        // Two resources are two services, even if their clusters are unresolved.
        let key = (&service.name, cluster, (cluster.is_none() && address != file).then_some(address));
        if let Some(other) = by_name.insert(key, found).filter(|other| other.item != *service) {
            let message = format!("{} and {file} describe ECS service {} differently", other.file, service.name);
            return Err(Error::new(message).help("they may be from different times or regions: give only one of them"));
        }
    }
    Ok(by_name.into_values().collect())
}

/// A scalable target, with the cluster that it names.
type Bounds<'r> = (Option<&'r str>, &'r ScalableTarget);

/// The scalable targets by the name or the address of their service.
fn scalable_targets(records: &Records) -> BTreeMap<&str, Vec<Bounds<'_>>> {
    let mut by_service = BTreeMap::<_, Vec<_>>::new();
    for target in records.scalable_targets.iter().filter_map(|found| found.item.as_ref()) {
        let path = target.resource.strip_prefix("service/").unwrap_or(&target.resource);
        // The address of a resource in a nested stack has slashes too, so the service may begin after any.
        let splits = path.match_indices('/').map(|(at, _)| (Some(&path[..at]), &path[at + 1..]));
        for (cluster, service) in splits.chain([(None, path)]) {
            by_service.entry(service).or_default().push((cluster, target));
        }
    }
    by_service
}

impl Draft {
    fn new(name: Name, described: &service::Service, desired_count: u32, share: share::Share, ecs: &Ecs) -> Self {
        let mut service = Service::new(name);
        service.scheduling_strategy = described.scheduling_strategy;
        service.placement_constraints.clone_from(&described.placement_constraints);
        let mut draft =
            Self { service, host_ports: BTreeSet::new(), time_to_pass: Service::HEALTHY_AFTER, caveats: share.caveats };
        if ecs.managed_scaling().is_none() {
            draft.caveats.remove(&Caveat::NoStrategy);
        }
        if draft.service.is_daemon() {
            return draft;
        }
        let service = &mut draft.service;
        (service.desired_count, service.ready_elsewhere) = (Some(desired_count), share.ready_elsewhere);
        service.instances = share.instances;
        service.launch_type = share.has_launch_type.then_some(LaunchType::Ec2);
        service.deployment_configuration = described.deployment_configuration;
        let is_modelled = |it: &&PlacementStrategy| it.kind == StrategyType::Random || it.preference().is_some();
        service.placement_strategy = described.placement_strategy.iter().filter(is_modelled).cloned().collect();
        let drops_strategy = service.placement_strategy.len() < described.placement_strategy.len();
        draft.flag(Caveat::UnknownSpread, drops_strategy);
        draft.flag(Caveat::NoTasksWanted, desired_count == 0);
        draft.flag(Caveat::NoPercents, described.lacks_percents);
        draft.flag(Caveat::UnusedPercents, described.has_unused_percents);
        draft
    }

    fn flag(&mut self, caveat: Caveat, holds: bool) {
        self.caveats.extend(holds.then_some(caveat));
    }

    fn define(&mut self, definition: &TaskDefinition) {
        let service = &mut self.service;
        (service.cpu, service.memory) = (definition.cpu, definition.memory);
        let (timeouts, unstated) = (&definition.stop_timeouts, service.stop_timeout);
        service.stop_timeout = timeouts.iter().map(|timeout| timeout.unwrap_or(unstated)).max().unwrap_or(unstated);
        let has_shorter = timeouts.iter().any(|timeout| timeout.unwrap_or(unstated) < service.stop_timeout);
        service.placement_constraints.extend(definition.placement_constraints.iter().cloned());
        let is_alone = service.is_daemon() || service.needs_distinct_instances();
        if !definition.host_ports.is_empty() && !is_alone {
            let distinct = PlacementConstraint { kind: ConstraintType::DistinctInstance, expression: None };
            service.placement_constraints.push(distinct);
            self.caveats.insert(Caveat::HostPort);
        }
        self.host_ports.clone_from(&definition.host_ports);
        self.flag(Caveat::SeveralStopTimeouts, has_shorter);
        self.flag(Caveat::NoContainers, definition.lacks_containers);
        self.flag(Caveat::OwnInterface, definition.has_own_interface);
        self.flag(Caveat::Gpu, definition.needs_gpu);
        self.wait_for_check(definition.health_check_time);
    }

    /// Without its definition, the largest task stands for all.
    fn size_by(&mut self, tasks: &[&Task]) {
        self.service.cpu = tasks.iter().filter_map(|task| task.cpu).max().unwrap_or(0);
        self.service.memory = tasks.iter().filter_map(|task| task.memory).max().unwrap_or(0);
        self.caveats.insert(Caveat::NoDefinition);
    }

    /// A task leaves all its load balancers at once, and waits for the slowest.
    fn balance(&mut self, balancers: &[Option<String>], targets: &Targets<'_>, notes: &mut Notes) {
        let mut delays = BTreeSet::new();
        for id in balancers.iter().map(Option::as_deref) {
            let delay = targets.delay(id);
            self.flag(Caveat::AssumedDelay, delay.is_none());
            delays.insert(delay.unwrap_or(LoadBalancer::default().deregistration_delay));
            self.wait_for_check(targets.time_to_pass(id).unwrap_or_default());
            notes.append(targets.get(id).map(|found| found.notes.clone()).unwrap_or_default());
        }
        self.flag(Caveat::SeveralDelays, delays.len() > 1);
        self.service.deregistration_delay = delays.last().copied();
    }

    /// Makes a task take this long to become healthy once it runs, unless it takes longer already.
    fn wait_for_check(&mut self, time: Span) {
        if time > self.time_to_pass {
            self.time_to_pass = time;
            self.service.ready_after = Some((self.service.running_after + time).into());
            self.caveats.insert(Caveat::GuessedReadiness);
        }
    }
}

/// Puts the services in `ecs` with their notes. Returns the parts that the files lack, each with its command.
pub(super) fn list(
    mut drafts: Vec<Draft>,
    ecs: &mut Ecs,
    file: &ScenarioFile,
    notes: &mut Notes,
) -> Vec<(&'static str, &'static str)> {
    fit(&mut drafts, ecs, file);
    let mut users = BTreeMap::<_, usize>::new();
    drafts.iter().flat_map(|draft| &draft.host_ports).for_each(|port| *users.entry(*port).or_default() += 1);
    let mut caveats = BTreeMap::<_, Vec<_>>::new();
    for mut draft in drafts {
        draft.flag(Caveat::SharedHostPort, draft.host_ports.iter().any(|port| users[port] > 1));
        let constraints = &draft.service.placement_constraints;
        draft.flag(Caveat::MemberOf, constraints.iter().any(|it| it.kind == ConstraintType::MemberOf));
        draft.caveats.iter().for_each(|caveat| caveats.entry(*caveat).or_default().push(draft.service.name.clone()));
        if !draft.caveats.contains(&Caveat::DaemonDoesNotFit) {
            ecs.services.push(draft.service);
        }
    }
    if !ecs.services.is_empty() {
        notes.add(
            "No file says how long a task takes to become healthy or to exit, and a drain's length rests on both. Set \
             each service's ready_after (else 70s, or a guess from its health checks) and stops_after (else it exits \
             just in time, and its stop_timeout never kills it).",
        );
    }
    caveats.iter().for_each(|(caveat, names)| notes.add(format!("{}: {}.", caveat.text(), some_of(names))));
    caveats.into_keys().flat_map(Caveat::missing_part).collect()
}

/// The scenario gives every instance the smallest's room, and every task its service's present size, so an instance
/// that is really full may overflow. What does not fit is left to the scheduler, or left out if it is a daemon.
fn fit(drafts: &mut [Draft], ecs: &Ecs, file: &ScenarioFile) {
    let (daemons, mut others): (Vec<_>, Vec<_>) = drafts.iter_mut().partition(|draft| draft.service.is_daemon());
    let mut base = Requested::default();
    for draft in daemons {
        let load = with_replica(base, draft.service.requests(), ecs.registered_resources.into());
        draft.flag(Caveat::DaemonDoesNotFit, load.is_none());
        base = load.unwrap_or(base);
    }
    let wanted = |service: &Service| AnyApp::Ecs(service).starting_replicas_here().min(limits::REPLICAS) as usize;
    // Tasks that do not exist yet must not take the room of those that do.
    others.sort_by_key(|draft| draft.service.instances.len() < wanted(&draft.service));
    let mut loads = Loads::new(Orchestrator::Ecs(ecs), file, base);
    for Draft { service, caveats, .. } in others {
        if !loads.place(AnyApp::Ecs(service), wanted(service)) {
            service.instances.clear();
            caveats.insert(Caveat::DoesNotFit);
        }
    }
}
