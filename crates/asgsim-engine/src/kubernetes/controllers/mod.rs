//! What keeps each app at its number of replicas.

mod job;
mod stateful_set;

use std::cmp::Reverse;

use asgsim_scenario::{App, AppKind};

use self::job::Job;
use self::stateful_set::StatefulSet;
use super::pods::{self, Grace};
use crate::cluster::{Cluster, News, Phase};
use crate::cx::Cx;
use crate::event::StopCause;
use crate::instances::Fleet;
use crate::keys::{AppKey, NodeKey, ReplicaKey};
use crate::timer::ControllerTimer;

#[derive(Clone)]
pub(super) struct Controller {
    /// The number in the name of its latest replica. A StatefulSet's have their ordinals instead.
    last_number: u32,
    state: State,
}

#[derive(Clone)]
enum State {
    Deployment,
    StatefulSet(Box<StatefulSet>),
    Job(Box<Job>),
    /// A DaemonSet's pods come and go with the nodes, and nothing replaces a bare pod.
    NoReplacement,
}

/// What a controller is lent.
pub(super) struct AppContext<'a> {
    pub cx: &'a mut Cx,
    pub cluster: &'a mut Cluster,
    pub app: &'a App,
    pub key: AppKey,
}

impl AppContext<'_> {
    fn delete(&mut self, replica: ReplicaKey) {
        pods::delete(self.cx, self.cluster, self.app, replica, StopCause::ScaleDown, Grace::Own);
    }

    fn create_next(&mut self, last_number: &mut u32) {
        *last_number += 1;
        self.cluster.create(self.cx, self.key, *last_number);
    }

    /// Its replicas that are not terminating.
    fn active(&self) -> Vec<ReplicaKey> {
        let replicas = self.cluster[self.key].replicas();
        replicas.filter(|replica| self.cluster[*replica].phase != Phase::Terminating).collect()
    }
}

impl Controller {
    pub fn new(app: &App) -> Self {
        let state = match app.kind {
            AppKind::Deployment => State::Deployment,
            AppKind::StatefulSet => State::StatefulSet(Box::default()),
            AppKind::Job => State::Job(Box::default()),
            _ => State::NoReplacement,
        };
        Self { last_number: 0, state }
    }

    /// Creates the replicas that run at the start, on the app's `instances` in turn.
    pub fn start(&mut self, context: AppContext<'_>, fleet: &Fleet) {
        let AppContext { cx, cluster, app, key } = context;
        let first_number = if app.kind == AppKind::StatefulSet { app.replicas_elsewhere() } else { 1 };
        for index in 0..app.starting_replicas_here() {
            let id = (index as usize).checked_rem(app.instances.len()).map(|turn| &app.instances[turn]);
            let node = id.and_then(|id| cluster.nodes().of_instance(fleet.find(id)?));
            self.last_number = first_number + index;
            cluster.create_running(cx, key, self.last_number, node, index >= app.unready_replicas);
        }
    }

    /// Gives a DaemonSet's pod to a node that has joined, or that `was_there` at the start.
    pub fn add_daemon(&mut self, AppContext { cx, cluster, key, .. }: AppContext<'_>, node: NodeKey, was_there: bool) {
        self.last_number += 1;
        if was_there {
            cluster.create_running(cx, key, self.last_number, Some(node), true);
        } else {
            cluster.create_on(cx, key, self.last_number, node);
        }
    }

    pub fn hear(&mut self, mut context: AppContext<'_>, news: &News) {
        match &mut self.state {
            State::StatefulSet(set) => set.hear(&mut context, news),
            State::Job(job) => job.hear(&mut context, news),
            State::Deployment | State::NoReplacement => {}
        }
        self.reconcile(context);
    }

    pub fn fire(&mut self, mut context: AppContext<'_>, timer: ControllerTimer) {
        match (&mut self.state, timer) {
            (State::StatefulSet(set), ControllerTimer::Available(replica, ordinal)) => {
                set.note_available(&context, replica, ordinal);
            }
            (State::Job(job), ControllerTimer::Finished(replica)) => job.finish(&mut context, replica),
            _ => {}
        }
        self.reconcile(context);
    }

    /// The number of replicas that its app wants has changed.
    pub fn follow_scale(&mut self, mut context: AppContext<'_>) {
        match &mut self.state {
            State::StatefulSet(set) => set.follow_scale(&mut context),
            _ => delete_surplus(&mut context),
        }
        self.reconcile(context);
    }

    fn reconcile(&mut self, mut context: AppContext<'_>) {
        let app = &context.cluster[context.key];
        let lacking = match &mut self.state {
            State::Deployment => app.wanted_here().saturating_sub(app.active()),
            State::StatefulSet(set) => return set.reconcile(&mut context),
            State::Job(job) => job.lacking(&context),
            State::NoReplacement => 0,
        };
        (0..lacking).for_each(|_| context.create_next(&mut self.last_number));
    }
}

/// A ReplicaSet deletes those with no node first, then those that are not Ready, then those that share a node with the
/// most siblings, then the newest.
fn delete_surplus(context: &mut AppContext<'_>) {
    let (mut active, cluster) = (context.active(), &*context.cluster);
    let surplus = active.len().saturating_sub(cluster[context.key].wanted_here() as usize);
    active.sort_by_cached_key(|key| {
        let replica = &cluster[*key];
        (replica.phase, Reverse(replica.node.map(|node| cluster[context.key].on_node(node))), Reverse(replica.serial))
    });
    active[..surplus].iter().for_each(|replica| context.delete(*replica));
}
