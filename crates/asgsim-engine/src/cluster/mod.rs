//! Replicas on nodes: where they are placed, how they start and stop, and what becomes of them when a machine dies.
//!
//! It is what every container orchestrator has in common, and decides nothing but placement. An orchestrator creates and
//! stops replicas, and reads the [`News`] of what followed.
//!
//! What the control plane believes of a replica is its [`Phase`], and what is so is its `ReplicaState`. The two part when
//! a machine dies: its replicas are gone at once, and keep their phase until the orchestrator notices.

mod apps;
mod daemons;
mod nodes;
mod placement;
mod replicas;
mod resources;
mod scheduler;
mod start;
mod volumes;

use std::collections::VecDeque;
use std::ops::Index;
use std::sync::Arc;

use asgsim_kernel::Distribution;
use asgsim_scenario::Name;
use indexmap::IndexMap;
use slotmap::SlotMap;

pub(crate) use self::apps::{App, AppSpec};
pub(crate) use self::nodes::{Node, NodeHealth, Nodes};
pub(crate) use self::replicas::{Phase, Replica, Stop};
pub(crate) use self::resources::{Resources, WHOLE};
use self::scheduler::Scheduler;
use self::volumes::Volumes;
use crate::act::Act;
use crate::cx::Cx;
use crate::keys::{AppKey, Key, NodeKey, ReplicaKey};
use crate::timer::ClusterTimer;

#[derive(Clone)]
pub(crate) struct Cluster {
    apps: Vec<App>,
    app_keys: Arc<IndexMap<Name, AppKey>>,
    daemons: Arc<[AppKey]>,
    nodes: Nodes,
    replicas: SlotMap<ReplicaKey, Replica>,
    scheduler: Scheduler,
    volumes: Volumes,
    endpoint_delay: Distribution,
    /// How many replicas have ever been created.
    created: u64,
    /// How many are stopping on a machine that runs, or have died without the control plane knowing.
    unsettled: u64,
    news: VecDeque<News>,
    acts: VecDeque<Act>,
}

/// A replica's move from one phase to another. More may have happened to it by the time that this is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct News {
    pub replica: ReplicaKey,
    pub app: AppKey,
    /// The number in its name.
    pub number: u32,
    pub node: Option<NodeKey>,
    /// A new replica has none.
    pub from: Option<Phase>,
    /// One that the control plane has forgotten has none.
    pub to: Option<Phase>,
    /// Whether it has exited because its work is done.
    pub has_finished: bool,
}

impl Cluster {
    pub fn new(specs: impl Iterator<Item = AppSpec>, endpoint_delay: Distribution) -> Self {
        let apps: Vec<_> = specs.map(App::new).collect();
        let keyed = || (0..).map(AppKey).zip(&apps);
        let scheduled = || apps.iter().filter(|app| !app.is_daemon());
        let smallest = scheduled().map(|app| app.requests).reduce(Resources::least).unwrap_or_default();
        Self {
            nodes: Nodes::new(smallest, scheduled().filter_map(|app| app.spec.order_in_zones())),
            app_keys: Arc::new(keyed().map(|(key, app)| (app.spec.name.clone(), key)).collect()),
            daemons: keyed().filter(|(_, app)| app.is_daemon()).map(|(key, _)| key).collect(),
            apps,
            replicas: SlotMap::with_key(),
            scheduler: Scheduler::default(),
            volumes: Volumes::default(),
            endpoint_delay,
            created: 0,
            unsettled: 0,
            news: VecDeque::new(),
            acts: VecDeque::new(),
        }
    }

    pub fn fire(&mut self, cx: &mut Cx, timer: ClusterTimer) {
        match timer {
            ClusterTimer::Schedule => self.schedule(cx),
            ClusterTimer::Replica(key, timer) => self.fire_for_replica(cx, key, timer),
        }
    }

    /// The oldest news that has not been read.
    pub fn next_news(&mut self) -> Option<News> {
        self.news.pop_front()
    }

    /// Queues an act behind those of the replicas, so that the engine gets all of them in order.
    pub fn act(&mut self, act: Act) {
        self.acts.push_back(act);
    }

    pub fn next_act(&mut self) -> Option<Act> {
        self.acts.pop_front()
    }

    pub fn apps(&self) -> impl Iterator<Item = (AppKey, &App)> {
        (0..).map(AppKey).zip(&self.apps)
    }

    pub fn find_app(&self, name: &Name) -> Option<AppKey> {
        self.app_keys.get(name).copied()
    }

    /// An instance's node, unless its machine is down.
    pub fn running_node(&self, instance: Key) -> Option<NodeKey> {
        self.nodes.of_instance(instance).filter(|node| self[*node].is_running())
    }

    pub fn nodes(&self) -> &Nodes {
        &self.nodes
    }

    /// A replica, unless the control plane has forgotten it.
    pub fn replica(&self, key: ReplicaKey) -> Option<&Replica> {
        self.replicas.get(key)
    }

    pub fn replica_count(&self) -> u64 {
        self.replicas.len() as u64
    }

    /// Whether a replica is stopping, or has died and has yet to be missed.
    pub fn has_unsettled_replicas(&self) -> bool {
        self.unsettled > 0
    }
}

impl Index<AppKey> for Cluster {
    type Output = App;

    fn index(&self, key: AppKey) -> &App {
        &self.apps[key.index()]
    }
}

impl Index<NodeKey> for Cluster {
    type Output = Node;

    fn index(&self, key: NodeKey) -> &Node {
        &self.nodes[key]
    }
}

impl Index<ReplicaKey> for Cluster {
    type Output = Replica;

    fn index(&self, key: ReplicaKey) -> &Replica {
        &self.replicas[key]
    }
}
