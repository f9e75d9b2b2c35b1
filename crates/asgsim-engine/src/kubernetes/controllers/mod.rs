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
use crate::keys::{AppKey, ReplicaKey};
use crate::timer::ControllerTimer;

#[derive(Clone)]
pub(super) enum Controller {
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

    /// Its replicas that are not terminating.
    fn active(&self) -> Vec<ReplicaKey> {
        let replicas = self.cluster[self.key].replicas();
        replicas.filter(|replica| self.cluster[*replica].phase != Phase::Terminating).collect()
    }
}

impl Controller {
    pub fn new(app: &App) -> Self {
        match app.kind {
            AppKind::Deployment => Self::Deployment,
            AppKind::StatefulSet => Self::StatefulSet(Box::default()),
            AppKind::Job => Self::Job(Box::default()),
            _ => Self::NoReplacement,
        }
    }

    pub fn hear(&mut self, mut context: AppContext<'_>, news: &News) {
        match self {
            Self::StatefulSet(set) => set.hear(&mut context, news),
            Self::Job(job) => job.hear(&mut context, news),
            Self::Deployment | Self::NoReplacement => {}
        }
        self.reconcile(context);
    }

    pub fn fire(&mut self, mut context: AppContext<'_>, timer: ControllerTimer) {
        match (&mut *self, timer) {
            (Self::StatefulSet(set), ControllerTimer::Available(replica, ordinal)) => {
                set.note_available(&context, replica, ordinal);
            }
            (Self::Job(job), ControllerTimer::Finished(replica)) => job.finish(&mut context, replica),
            _ => {}
        }
        self.reconcile(context);
    }

    /// The number of replicas that its app wants has changed.
    pub fn follow_scale(&mut self, mut context: AppContext<'_>) {
        match self {
            Self::StatefulSet(set) => set.follow_scale(&mut context),
            _ => delete_surplus(&mut context),
        }
        self.reconcile(context);
    }

    fn reconcile(&mut self, mut context: AppContext<'_>) {
        let app = &context.cluster[context.key];
        let lacking = match self {
            Self::Deployment => app.wanted_here().saturating_sub(app.active()),
            Self::StatefulSet(set) => return set.reconcile(&mut context),
            Self::Job(job) => job.lacking(&context),
            Self::NoReplacement => 0,
        };
        (0..lacking).for_each(|_| context.cluster.create_next(context.cx, context.key));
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
