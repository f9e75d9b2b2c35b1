//! The nodes and the disruption budgets as events describe them, for the invariants about replicas.

use std::collections::VecDeque;

use asgsim_engine::event::{AppChange, BudgetChange, Machine, NodeState, ReplicaChange, ReplicaEnd, ReplicaState};
use asgsim_engine::{ById, Event, EventKind};
use asgsim_scenario::{Allocatable, AppKind, Controller, DisruptionBudget, Name, Span, Time};
use indexmap::IndexMap;

/// For how long the control plane takes the replicas on a dead machine for healthy.
const UNNOTICED: Span = Span::from_secs(50);

#[derive(Clone, Default)]
pub(crate) struct Cluster {
    pub apps: IndexMap<Name, App>,
    pub budgets: IndexMap<Name, Budget>,
    /// A node is forgotten once its machine is down and its replicas are gone.
    pub nodes: ById<Node>,
    /// The workloads that run on replicas, each with what keeps those.
    pub served: IndexMap<Name, Controller>,
}

#[derive(Clone)]
pub(crate) struct App {
    pub latest: AppChange,
    ready: u32,
    /// Its replicas in the group that are not Gone.
    pub existing: u32,
    /// The indices of the budgets that cover it.
    pub budgets: Vec<usize>,
}

#[derive(Clone)]
pub(crate) struct Budget {
    pub settings: DisruptionBudget,
    /// The replicas that its Deployments and StatefulSets want.
    pub scale: u32,
    /// Whether it covers a DaemonSet or a Job.
    pub has_unscalable: bool,
    ready: u32,
    /// When each of its replicas that were Ready died with its machine, for as long as that may be unnoticed.
    deaths: VecDeque<Time>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Node {
    pub allocatable: Allocatable,
    pub is_cordoned: bool,
    pub is_down: bool,
    pub milli_cpus: u128,
    pub milli_bytes: u128,
    pub pods: u32,
}

impl App {
    fn scale(&self) -> u32 {
        if self.latest.kind.is_scalable() { self.latest.replicas } else { 0 }
    }

    pub fn all_ready(&self) -> u32 {
        self.ready + self.latest.ready_elsewhere
    }
}

impl Budget {
    /// The most replicas that the control plane can take for healthy.
    pub fn most_healthy(&self, now: Time) -> u32 {
        let noticed = self.deaths.partition_point(|died| *died + UNNOTICED < now);
        self.ready + (self.deaths.len() - noticed) as u32
    }
}

impl Cluster {
    /// Whether an event shows that the run has a cluster.
    pub fn is_shown_by(event: &EventKind) -> bool {
        matches!(event, EventKind::App(_) | EventKind::Node(_) | EventKind::Replica(_))
    }

    pub fn apply(&mut self, Event { t, kind }: &Event) {
        match kind {
            EventKind::App(change) => {
                self.served.extend(change.serves.iter().map(|workload| (workload.clone(), change.kind)));
                let first = || App { latest: AppChange::clone(change), ready: 0, existing: 0, budgets: Vec::new() };
                self.apps.entry(change.app.clone()).or_insert_with(first);
                self.update_app(&change.app, |app| app.latest = AppChange::clone(change));
            }
            EventKind::Budget(change) if !self.budgets.contains_key(&change.budget.name) => self.add_budget(change),
            EventKind::Replica(change) => self.follow_replica(*t, change),
            EventKind::Node(change) => match (change.allocatable, change.to, self.nodes.get_mut(&change.instance)) {
                (Some(allocatable), ..) => {
                    self.nodes.insert(change.instance.clone(), Node { allocatable, ..Node::default() });
                }
                (_, NodeState::Ready, Some(node)) => node.is_cordoned = false,
                (_, NodeState::Cordoned, Some(node)) => node.is_cordoned = true,
                _ => {}
            },
            EventKind::Machine { instance, to } if *to != Machine::Running => match self.nodes.get_mut(instance) {
                Some(node) if node.pods > 0 => node.is_down = true,
                _ => _ = self.nodes.swap_remove(instance),
            },
            _ => {}
        }
    }

    fn add_budget(&mut self, BudgetChange { budget: settings, .. }: &BudgetChange) {
        let mut budget =
            Budget { settings: settings.clone(), scale: 0, has_unscalable: false, ready: 0, deaths: VecDeque::new() };
        for name in &settings.apps {
            let Some(app) = self.apps.get_mut(name) else { continue };
            app.budgets.push(self.budgets.len());
            (budget.scale, budget.ready) = (budget.scale + app.scale(), budget.ready + app.all_ready());
            budget.has_unscalable |= !app.latest.kind.is_scalable() && app.latest.kind != AppKind::Pod;
        }
        self.budgets.insert(settings.name.clone(), budget);
    }

    fn follow_replica(&mut self, now: Time, change: &ReplicaChange) {
        let (was_ready, is_ready) = (change.from == Some(ReplicaState::Ready), change.to == ReplicaState::Ready);
        self.update_app(&change.app, |app| {
            app.ready = (app.ready + u32::from(is_ready)).saturating_sub(was_ready.into());
            app.existing = (app.existing + u32::from(change.from.is_none()))
                .saturating_sub((change.to == ReplicaState::Gone).into());
        });
        let Some(app) = self.apps.get(&change.app) else { return };
        for index in app.budgets.iter().filter(|_| was_ready && change.by == Some(ReplicaEnd::Machine)) {
            let deaths = &mut self.budgets[*index].deaths;
            while deaths.pop_front_if(|died| *died + UNNOTICED < now).is_some() {}
            deaths.push_back(now);
        }
        let Some((id, node)) = change.instance.as_ref().and_then(|id| Some((id, self.nodes.get_mut(id)?))) else {
            return;
        };
        let sign = i32::from(is_placement(change)) - i32::from(change.to == ReplicaState::Gone);
        let (cpu, memory) = (app.latest.requests.cpu.millis(), app.latest.requests.memory.millis());
        node.milli_cpus = node.milli_cpus.saturating_add_signed(i128::from(sign) * i128::from(cpu));
        node.milli_bytes = node.milli_bytes.saturating_add_signed(i128::from(sign) * i128::from(memory));
        node.pods = node.pods.saturating_add_signed(sign);
        if node.is_down && node.pods == 0 {
            self.nodes.swap_remove(id);
        }
    }

    fn update_app(&mut self, name: &Name, change: impl FnOnce(&mut App)) {
        let Some(app) = self.apps.get_mut(name) else { return };
        let (scale, ready) = (app.scale(), app.all_ready());
        change(app);
        for index in &app.budgets {
            let budget = &mut self.budgets[*index];
            (budget.scale, budget.ready) = (budget.scale - scale + app.scale(), budget.ready - ready + app.all_ready());
        }
    }
}

/// Whether this is the first event that shows the replica on a node.
pub(crate) fn is_placement(change: &ReplicaChange) -> bool {
    matches!(change.from, None | Some(ReplicaState::Pending))
        && matches!(change.to, ReplicaState::Starting | ReplicaState::Ready)
}
