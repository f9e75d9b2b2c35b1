//! The loss of nodes, in the scenario's own cluster. A smaller fleet would not have room for the same pods.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use asgsim_engine::event::ReplicaState;
use asgsim_engine::{ById, Engine, EventKind};
use asgsim_scenario::*;

use crate::drain::MOST_PER_SECOND;
use crate::effort::Effort;
use crate::original::Original;
use crate::probe::Probe;
use crate::variant::Variant;
use crate::way::NodeLoss;

/// When the node is taken. Work starts in its steady state, so it needs no time to build up.
const TRIGGER: Time = Time::from_secs(1);
/// Enough for the longest wait of any hook.
const LONGEST_DRAIN: Span = Span::from_secs(3 * 86_400);

pub struct NodeDrain {
    pub variant: Variant,
    /// The variant, with the actions that set the group up. The trigger is added for each seed.
    scenario: Scenario,
    loss: NodeLoss,
}

impl NodeDrain {
    pub fn new(original: &Original, probe: &Probe, loss: NodeLoss) -> Option<Self> {
        let (mut variant, given) = (original.without_events(), &original.scenario);
        variant.clear("scaling_policies", &given.scaling_policies);
        variant.clear("scheduled_actions", &given.scheduled_actions);
        let arriving = probe.workload.map(|index| &given.workloads[index].name);
        let rate = |it: &Workload| original.peak_rate(it).min(MOST_PER_SECOND);
        original.hold_rates(&mut variant, |it| (arriving == Some(&it.name)).then(|| (it.kind, rate(it))));
        let lifetime = original.groups.iter().map(|group| group.max_instance_lifetime).max();
        variant.set_duration(LONGEST_DRAIN + lifetime.filter(|_| loss == NodeLoss::Lifetime).unwrap_or_default());
        let mut scenario = variant.scenario()?;
        scenario.actions = original.changes_as_of(probe.as_of);
        Some(Self { variant, scenario, loss })
    }

    /// The scenario of one seed, and the instance that is taken in it if it is only one.
    pub fn with_trigger(&self, seed: u64, effort: &mut Effort) -> (Scenario, Vec<InstanceId>) {
        let (mut scenario, mut taken) = (self.scenario.clone(), None);
        let mut victim = || {
            let victims = self.victims(seed, effort);
            taken = victims.get((seed as usize - 1) % victims.len().max(1)).cloned();
            taken.clone().map(Target::from)
        };
        let command = match self.loss {
            NodeLoss::Drain => victim().map(|instance_id| {
                let mut drain = Drain::of(instance_id);
                drain.timeout = Some(UpdateConfig::DRAIN_TIMEOUT);
                Command::Drain(drain.into())
            }),
            NodeLoss::Replacement => victim().map(|instance_id| Command::TerminateInstanceInAutoScalingGroup {
                instance_id,
                should_decrement_desired_capacity: Some(false),
            }),
            NodeLoss::Spot => victim().map(|instance_id| Command::SpotInterruption { instance_id }),
            NodeLoss::Update => {
                Some(Command::UpdateNodegroupVersion { launch_template: None, force: false, update_config: None })
            }
            NodeLoss::Lifetime => None,
        };
        scenario.actions.extend(command.map(|command| Action::new(TRIGGER, command)));
        (scenario, Vec::from_iter(taken))
    }

    /// The instances that have replicas to lose. A large cluster has too many to try them all, so those under a budget
    /// that has nothing to spare come first, and then those with an app that no earlier one has.
    fn victims(&self, seed: u64, effort: &mut Effort) -> Vec<InstanceId> {
        let mut engine = Engine::new(&self.scenario, seed);
        let events: Vec<_> = engine.events().map(|event| event.kind).collect();
        effort.spend_on_step(&self.scenario, events.len());
        let served = self.scenario.workloads.first().and_then(|workload| workload.served_by.as_ref());
        let (tight, mut apps_on) = (tight_apps(&events), ById::<BTreeSet<&Name>>::default());
        let daemons: BTreeSet<_> = self.scenario.apps().filter(|app| app.is_daemon()).map(|app| app.name()).collect();
        for event in &events {
            if let EventKind::Replica(change) = event
                && let Some(id) = change.instance.as_ref().filter(|_| !daemons.contains(&change.app))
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
        ranked.into_iter().map(|(_, id)| id).collect()
    }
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
