//! The loss of nodes, in the scenario's own cluster. A smaller fleet would not have room for the same replicas.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use asgsim_engine::event::ReplicaState;
use asgsim_engine::{ById, Engine, EventKind};
use asgsim_scenario::*;

use crate::cluster_remedies::longest;
use crate::drain::{LONGEST_DRAIN, MOST_PER_SECOND};
use crate::ecs_remedies::time_to_replace;
use crate::effort::Effort;
use crate::original::{Original, is_at_stake};
use crate::probe::Probe;
use crate::variant::Variant;
use crate::way::NodeLoss;

/// When the node is taken. Work starts in its steady state, so it needs no time to build up.
const TRIGGER: Time = Time::from_secs(1);
/// An ECS cluster that starts with no task running is given so long to start some.
const LONGEST_START: Time = Time::from_secs(3600);

pub struct NodeDrain {
    pub variant: Variant,
    /// The variant, with the actions that set the group up. The trigger is added for each seed.
    scenario: Scenario,
    loss: NodeLoss,
}

impl NodeDrain {
    pub fn new(original: &Original, probe: &Probe, loss: NodeLoss) -> Option<Self> {
        let (mut variant, given) = (original.without_events(), &original.scenario);
        original.hold_size(&mut variant);
        let arriving = probe.workload.map(|index| &given.workloads[index].name);
        let rate = |it: &Workload| original.peak_rate(it).min(MOST_PER_SECOND);
        original.hold_rates(&mut variant, |it| (arriving == Some(&it.name)).then(|| (it.kind, rate(it))));
        let lifetime = original.groups.iter().map(|group| group.max_instance_lifetime).max();
        variant.set_duration(LONGEST_DRAIN + lifetime.filter(|_| loss == NodeLoss::Lifetime).unwrap_or_default());
        if let Some(lifetime) = lifetime.filter(|_| loss == NodeLoss::Lifetime) {
            variant.change("group.max_instance_lifetime", given.group.max_instance_lifetime, lifetime);
        }
        let mut scenario = variant.scenario()?;
        scenario.actions = original.changes_as_of(probe.as_of);
        scenario.actions.extend(first_growth(given).map(|command| Action::new(Time::ZERO, command.clone())));
        scenario.actions.extend(original.resizes_as_of(probe.as_of));
        Some(Self { variant, scenario, loss })
    }

    /// The scenario of one seed, and the instance that is taken in it if it is only one.
    pub fn with_trigger(&self, seed: u64, effort: &mut Effort) -> (Scenario, Vec<InstanceId>) {
        let (mut scenario, mut taken) = (self.scenario.clone(), None);
        let mut at = TRIGGER;
        let mut victim = || {
            let victims;
            (at, victims) = self.victims(seed, effort);
            taken = victims.get((seed as usize - 1) % victims.len().max(1)).cloned();
            taken.clone().map(Target::from)
        };
        let command = match self.loss {
            NodeLoss::Drain if self.scenario.ecs.is_some() => {
                victim().map(|id| Command::UpdateContainerInstancesState {
                    instance_ids: vec![id],
                    status: ContainerInstanceStatus::Draining,
                })
            }
            NodeLoss::Drain => victim().map(|instance_id| {
                let mut drain = Drain::of(instance_id);
                drain.timeout = Some(UpdateConfig::DRAIN_TIMEOUT);
                Command::Drain(drain.into())
            }),
            NodeLoss::Replacement | NodeLoss::ScaleIn => {
                victim().map(|instance_id| Command::TerminateInstanceInAutoScalingGroup {
                    instance_id,
                    should_decrement_desired_capacity: Some(self.loss == NodeLoss::ScaleIn),
                })
            }
            NodeLoss::Spot => victim().map(|instance_id| Command::SpotInterruption { instance_id }),
            NodeLoss::Update => {
                Some(Command::UpdateNodegroupVersion { launch_template: None, force: false, update_config: None })
            }
            NodeLoss::Lifetime => None,
        };
        scenario.actions.extend(command.map(|command| Action::new(at, command)));
        (scenario, Vec::from_iter(taken))
    }

    /// The events until the cluster has replicas to lose, and the moment at which a node can then be taken.
    fn start(&self, engine: &mut Engine, effort: &mut Effort) -> (Time, Vec<EventKind>) {
        let mut events: Vec<_> = engine.events().map(|event| event.kind).collect();
        effort.spend_on_step(&self.scenario, events.len());
        let at_stake = self.apps_at_stake();
        let runs = |it: &EventKind| matches!(it, EventKind::Replica(it) if it.to == ReplicaState::Ready && at_stake.contains(&it.app));
        let scales =
            self.scenario.commands().any(|it| matches!(it, Command::UpdateService { .. } | Command::Scale { .. }));
        if !scales && (self.scenario.ecs.is_none() || events.iter().any(runs)) {
            return (TRIGGER, events);
        }
        let mut last_start = Time::ZERO;
        while engine.step(LONGEST_START) == Ok(true) {
            let seen = events.len();
            events.extend(engine.events().map(|event| event.kind));
            last_start = if events[seen..].iter().any(runs) { engine.now() } else { last_start };
            if !effort.spend_on_step(&self.scenario, events.len() - seen) {
                break;
            }
        }
        (last_start + TRIGGER.elapsed(), events)
    }

    fn apps_at_stake(&self) -> BTreeSet<&Name> {
        self.scenario.apps().filter(|app| is_at_stake(*app, &self.scenario)).map(AnyApp::name).collect()
    }

    /// When a node is taken, and the instances that have replicas to lose then. A large cluster has too many to try
    /// them all, so those with an app that looks likely to come to harm are first, and then those with an app that no
    /// earlier one has.
    fn victims(&self, seed: u64, effort: &mut Effort) -> (Time, Vec<InstanceId>) {
        let mut engine = Engine::new(&self.scenario, seed);
        let (at, events) = self.start(&mut engine, effort);
        let served = self.scenario.workloads.iter().find_map(|workload| workload.served_by.as_ref());
        let (mut tight, mut apps_on) = (tight_apps(&events), ById::<BTreeSet<&Name>>::default());
        tight.extend(self.scenario.ecs.iter().flat_map(|ecs| suspect_services(ecs)));
        let at_stake = self.apps_at_stake();
        for event in &events {
            if let EventKind::Replica(change) = event
                && let Some(id) = change.instance.as_ref().filter(|_| at_stake.contains(&change.app))
                && served.is_none_or(|app| *app == change.app)
            {
                apps_on.entry(id.clone()).or_default().insert(&change.app);
            }
        }
        apps_on.retain(|id, _| {
            let can_be_taken = |market| self.loss != NodeLoss::Spot || market == Market::Spot;
            engine.instance(id).is_some_and(|it| it.state.is_in_service() && can_be_taken(it.market))
        });
        let mut seen = BTreeSet::new();
        let mut ranked: Vec<_> = (apps_on.into_iter())
            .map(|(id, apps)| {
                let new: Vec<_> = apps.into_iter().filter(|app| seen.insert(*app)).collect();
                (Reverse((new.iter().filter(|app| tight.contains(**app)).count(), new.len())), id)
            })
            .collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        (at, ranked.into_iter().map(|(_, id)| id).collect())
    }
}

/// The actions that first give an ECS scenario instances, or one of its services tasks, where it starts with none.
fn first_growth(given: &Scenario) -> impl Iterator<Item = &Command> {
    let is_empty = given.ecs.is_some() && given.group.desired_capacity == 0;
    let instances = given.commands().find(|command| match command {
        Command::SetDesiredCapacity { desired_capacity, .. } => is_empty && *desired_capacity > 0,
        Command::UpdateAutoScalingGroup(keys) => is_empty && keys.desired_capacity.max(keys.min_size) > Some(0),
        _ => false,
    });
    let mut idle: BTreeSet<_> = given.apps().filter(|it| it.starting_replicas_here() == 0).map(AnyApp::name).collect();
    let tasks = given.commands().filter(move |command| {
        matches!(command, Command::UpdateService { service, desired_count: 1.. } if idle.remove(service))
    });
    instances.into_iter().chain(tasks)
}

/// The services that may overrun their stop timeout or are hard to place, and those that take the longest to move.
fn suspect_services(ecs: &Ecs) -> impl Iterator<Item = &Name> {
    let movable = || ecs.services.iter().filter(|service| !service.is_daemon());
    let is_suspect = |it: &&Service| longest(&it.stops_after) > it.stop_timeout || it.needs_distinct_instances();
    let extremes = [
        movable().max_by_key(|it| time_to_replace(it)),
        movable().max_by_key(|it| it.deregistration_delay),
        movable().max_by_key(|it| it.cpu),
        movable().max_by_key(|it| it.memory),
    ];
    movable().filter(is_suspect).chain(extremes.into_iter().flatten()).map(|service| &service.name)
}

/// The apps whose evictions look likely to be refused for good. This only decides which nodes are tried first.
fn tight_apps(events: &[EventKind]) -> BTreeSet<&Name> {
    let mut apps = indexmap::IndexMap::<&Name, (u32, bool)>::new();
    let (mut covered, mut tight) = (BTreeSet::new(), BTreeSet::new());
    for event in events {
        match event {
            EventKind::App(change) => _ = apps.insert(&change.app, (change.ready_elsewhere, change.kind.is_scalable())),
            EventKind::Replica(change) => apps[&change.app].0 += u32::from(change.to == ReplicaState::Ready),
            EventKind::Budget(change) => {
                let own = &change.budget.apps;
                let has_none_to_spare = own.iter().map(|app| apps[app].0).sum::<u32>() <= change.needed;
                tight.extend(own.iter().filter(|app| !covered.insert(*app) || has_none_to_spare || !apps[*app].1));
            }
            _ => {}
        }
    }
    tight
}
