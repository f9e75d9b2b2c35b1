//! The loss of one node, in the scenario's own cluster. A smaller fleet would not have room for the same pods.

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
/// How long kubectl tries, which is as long as EKS does.
const KUBECTL_TIMEOUT: Span = Span::from_secs(900);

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
        variant.set_duration(LONGEST_DRAIN);
        let mut scenario = variant.scenario()?;
        scenario.actions = original.changes_as_of(probe.as_of);
        Some(Self { variant, scenario, loss })
    }

    /// The scenario of one seed, and the instance that is taken in it.
    pub fn with_trigger(&self, seed: u64, effort: &mut Effort) -> (Scenario, Vec<InstanceId>) {
        let (mut scenario, victims) = (self.scenario.clone(), self.victims(seed, effort));
        let victim = victims.get((seed as usize - 1) % victims.len().max(1)).cloned();
        scenario.actions.extend(victim.iter().map(|id| Action::new(TRIGGER, self.command(id.clone().into()))));
        (scenario, Vec::from_iter(victim))
    }

    fn command(&self, instance_id: Target) -> Command {
        match self.loss {
            NodeLoss::Drain => {
                let mut drain = Drain::of(instance_id);
                drain.timeout = Some(KUBECTL_TIMEOUT);
                Command::Drain(drain.into())
            }
            NodeLoss::Replacement => Command::TerminateInstanceInAutoScalingGroup {
                instance_id,
                should_decrement_desired_capacity: Some(false),
            },
            NodeLoss::Spot => Command::SpotInterruption { instance_id },
        }
    }

    /// The instances that have replicas to lose. A large cluster has too many to try them all, so those under a budget
    /// that has nothing to spare come first, and then those with an app that no earlier one has.
    fn victims(&self, seed: u64, effort: &mut Effort) -> Vec<InstanceId> {
        let mut engine = Engine::new(&self.scenario, seed);
        let events: Vec<_> = engine.events().map(|event| event.kind).collect();
        effort.spend_on_step(&self.scenario, events.len());
        let served = self.scenario.workloads.first().and_then(|workload| workload.served_by.as_ref());
        let (tight, mut apps_on) = (tight_apps(&events), ById::<BTreeSet<&Name>>::default());
        let daemons: BTreeSet<_> =
            self.scenario.apps().iter().filter(|app| app.kind == AppKind::DaemonSet).map(|app| &app.name).collect();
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
