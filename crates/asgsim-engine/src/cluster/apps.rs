//! An app: what its replicas are like, how many it wants, and where they are.

use asgsim_kernel::Distribution;
use asgsim_scenario::{AnyApp, Controller, DeploymentConfiguration, Name, Preference, Requests, Workload};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::{Cluster, Phase, Replica, Resources};
use crate::cx::Cx;
use crate::event::{AppChange, EventKind, ServiceBounds};
use crate::keys::{AppKey, NodeKey, ReplicaKey, ZoneKey};

/// What an orchestrator says of an app.
#[derive(Clone, Debug)]
pub(crate) struct AppSpec {
    pub name: Name,
    pub kind: Controller,
    /// Whether a replacement takes the name and the volume of the replica before it.
    pub keeps_identity: bool,
    pub requests: Requests,
    pub ready_after: Distribution,
    /// Without one, a replica exits just before it would be killed.
    pub stops_after: Option<Distribution>,
    /// What makes one node better for it than another, the weightiest first.
    pub preferences: Vec<Preference>,
    pub one_per_node: bool,
    pub max_zone_skew: Option<u32>,
    pub has_volumes: bool,
    /// Its replicas outside the group, which never change.
    pub ready_elsewhere: u32,
    pub unready_elsewhere: u32,
    /// The workloads that run on it.
    pub serves: Vec<Name>,
    /// The percentages of an ECS service's floor and ceiling.
    pub deployment: Option<DeploymentConfiguration>,
}

impl AppSpec {
    /// What every orchestrator says alike. The rest is left at nothing.
    pub fn new(app: AnyApp<'_>, workloads: &[Workload]) -> Self {
        let served = workloads.iter().filter(|workload| workload.served_by.as_ref() == Some(app.name()));
        Self {
            name: app.name().clone(),
            kind: app.kind(),
            keeps_identity: false,
            requests: app.requests(),
            ready_after: app.ready_after(),
            stops_after: app.stops_after().cloned(),
            preferences: Vec::new(),
            one_per_node: app.is_one_per_node(),
            max_zone_skew: None,
            has_volumes: false,
            ready_elsewhere: 0,
            unready_elsewhere: 0,
            serves: served.map(|workload| workload.name.clone()).collect(),
            deployment: None,
        }
    }

    /// The order in which each zone's nodes are searched for it, unless the emptiest of all will do.
    pub(super) fn order_in_zones(&self) -> Option<Preference> {
        match self.preferences.iter().find(|it| **it != Preference::FewestInZone) {
            Some(packing @ (Preference::LeastCpuLeft | Preference::LeastMemoryLeft)) => Some(*packing),
            _ => self.prefers_zones().then_some(Preference::LeastLoaded),
        }
    }

    pub(super) fn prefers_zones(&self) -> bool {
        self.preferences.first() == Some(&Preference::FewestInZone)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct App {
    pub spec: AppSpec,
    pub requests: Resources,
    /// How many replicas it wants, in the group and outside it.
    wanted: u32,
    has_failed: bool,
    /// The number in the name of its latest replica.
    pub(super) last_number: u32,
    pub(super) replicas: IndexSet<ReplicaKey, FxBuildHasher>,
    in_phase: [u32; 4],
    never_ready: u32,
    /// Its replicas on each node that has any, those that are terminating included.
    on_node: IndexMap<NodeKey, u32, FxBuildHasher>,
    /// Its replicas in each zone, less those that are terminating.
    in_zone: Vec<u32>,
}

impl App {
    pub(super) fn new(spec: AppSpec) -> Self {
        Self {
            requests: Resources::of_replica(spec.requests),
            spec,
            wanted: 0,
            has_failed: false,
            last_number: 0,
            replicas: IndexSet::default(),
            in_phase: [0; 4],
            never_ready: 0,
            on_node: IndexMap::default(),
            in_zone: Vec::new(),
        }
    }

    pub fn is_daemon(&self) -> bool {
        self.spec.kind.is_daemon()
    }

    pub fn has_failed(&self) -> bool {
        self.has_failed
    }

    pub fn wanted(&self) -> u32 {
        self.wanted
    }

    /// Its replicas outside the group. A scale-down removes those in the group first.
    pub fn elsewhere(&self) -> u32 {
        self.spec.ready_elsewhere.saturating_add(self.spec.unready_elsewhere).min(self.wanted)
    }

    pub fn ready_elsewhere(&self) -> u32 {
        self.spec.ready_elsewhere.min(self.wanted)
    }

    pub fn wanted_here(&self) -> u32 {
        self.wanted - self.elsewhere()
    }

    pub fn replicas(&self) -> impl Iterator<Item = ReplicaKey> {
        self.replicas.iter().copied()
    }

    pub fn count(&self, phase: Phase) -> u32 {
        self.in_phase[phase as usize]
    }

    /// How many of its replicas the control plane takes for Ready, in the group and outside it.
    pub fn ready(&self) -> u32 {
        self.count(Phase::Ready) + self.ready_elsewhere()
    }

    pub fn bounds(&self) -> Option<ServiceBounds> {
        let percents = self.spec.deployment?;
        Some(ServiceBounds {
            deployment_configuration: percents,
            floor: percents.floor(self.wanted),
            ceiling: percents.ceiling(self.wanted),
        })
    }

    pub(super) fn next_number(&self) -> u32 {
        self.last_number + 1
    }

    /// How many of its replicas have a node, and will be Ready there.
    pub fn on_their_way(&self) -> u32 {
        self.count(Phase::Starting) - self.never_ready
    }

    /// How many of its replicas in the group are not terminating.
    pub fn active(&self) -> u32 {
        self.replicas.len() as u32 - self.count(Phase::Terminating)
    }

    pub fn on_node(&self, node: NodeKey) -> u32 {
        self.on_node.get(&node).copied().unwrap_or(0)
    }

    pub fn in_zone(&self, zone: ZoneKey) -> u32 {
        self.in_zone.get(zone.index()).copied().unwrap_or(0)
    }

    /// Adds a replica to the counts or, with a `sign` of -1, takes it out.
    pub(super) fn tally(&mut self, replica: &Replica, place: Option<(NodeKey, ZoneKey)>, sign: i32) {
        let add = |count: &mut u32| *count = count.strict_add_signed(sign);
        add(&mut self.in_phase[replica.phase as usize]);
        if replica.is_never_ready() {
            add(&mut self.never_ready);
        }
        let Some((node, zone)) = place else { return };
        let on_node = self.on_node.entry(node).or_default();
        add(on_node);
        if *on_node == 0 {
            self.on_node.swap_remove(&node);
        }
        if replica.phase != Phase::Terminating {
            self.in_zone.resize(self.in_zone.len().max(zone.index() + 1), 0);
            add(&mut self.in_zone[zone.index()]);
        }
    }
}

impl Cluster {
    /// Says how many replicas an app wants. It is for the orchestrator to create or stop them.
    pub fn set_wanted(&mut self, cx: &mut Cx, key: AppKey, wanted: u32) {
        self.apps[key.index()].wanted = wanted;
        self.announce_app(cx, key);
    }

    /// The orchestrator has given the app up.
    pub fn fail_app(&mut self, cx: &mut Cx, key: AppKey) {
        self.apps[key.index()].has_failed = true;
        self.announce_app(cx, key);
    }

    fn announce_app(&self, cx: &mut Cx, key: AppKey) {
        let app = &self[key];
        cx.emit(EventKind::App(Box::new(AppChange {
            app: app.spec.name.clone(),
            kind: app.spec.kind,
            replicas: app.wanted,
            ready_elsewhere: app.ready_elsewhere(),
            requests: app.spec.requests,
            bounds: app.bounds(),
            serves: app.spec.serves.clone(),
            failed: app.has_failed,
        })));
    }
}
