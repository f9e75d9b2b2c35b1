//! What is left on one DRAINING container instance, and what has held it up. It is for the services to move their tasks.

use std::collections::BTreeMap;

use asgsim_kernel::{Span, Time};
use asgsim_scenario::Moment;

use super::services::Services;
use crate::cluster::{Cluster, News, Phase};
use crate::cx::Cx;
use crate::event::{DrainPhase, Drainer, Hold, StopCause};
use crate::keys::{AppKey, NodeKey, ReplicaKey};
use crate::orchestrator::HoldTracker;

#[derive(Clone)]
pub(super) struct Drain {
    node: NodeKey,
    by: Drainer,
    began: Time,
    /// The tasks that run until their service's floor lets them stop.
    kept: BTreeMap<ReplicaKey, AppKey>,
    /// Those that have been told to stop, and since when.
    stopping: BTreeMap<ReplicaKey, (AppKey, Time)>,
    has_jobs: bool,
    has_stopped_daemons: bool,
    holds: HoldTracker<Services>,
    /// Whether an event is still to tell of its end. On a dead machine, which has nothing left to save, none does.
    is_announced: bool,
}

impl Drain {
    /// Stops the tasks that are not healthy yet, since no floor counts on them, and has the others replaced.
    pub fn start(cx: &mut Cx, cluster: &mut Cluster, services: &mut Services, node: NodeKey, by: Drainer) -> Self {
        let now = cx.now();
        let mut drain = Self {
            node,
            by,
            began: now,
            kept: BTreeMap::new(),
            stopping: BTreeMap::new(),
            has_jobs: false,
            has_stopped_daemons: false,
            holds: HoldTracker::new(),
            is_announced: cluster[node].is_running(),
        };
        if drain.is_announced {
            cluster.announce_drain(cx, node, by, DrainPhase::Started, None);
        }
        for task in cluster.replicas_on(node) {
            let service = cluster[task].app;
            match cluster[task].phase {
                Phase::Terminating => _ = drain.stopping.insert(task, (service, now)),
                _ if cluster[service].is_daemon() => {}
                Phase::Ready => {
                    services.set_leaving(cx, cluster, task, true);
                    drain.holds.note_refusal(service, services, now);
                    drain.kept.insert(task, service);
                }
                Phase::Pending | Phase::Starting => drain.stop(cx, cluster, services, task),
            }
        }
        drain
    }

    pub fn has_stopped_daemons(&self) -> bool {
        self.has_stopped_daemons
    }

    /// Follows a task on its node.
    pub fn hear(&mut self, now: Time, services: &Services, news: &News) {
        if news.to.is_none_or(|phase| phase == Phase::Terminating) && self.kept.remove(&news.replica).is_some() {
            self.holds.note_release(news.app, services, now);
            self.stopping.insert(news.replica, (news.app, now));
        }
        if news.to.is_none()
            && let Some((service, since)) = self.stopping.remove(&news.replica)
        {
            self.holds.note(services.stopping(service, now - since));
        }
    }

    /// Stops the daemons once it is their turn. Returns the furthest that it has come, of what a handler can wait for.
    pub fn review(
        &mut self,
        cx: &mut Cx,
        cluster: &mut Cluster,
        services: &Services,
        has_jobs: bool,
    ) -> Option<Moment> {
        if std::mem::replace(&mut self.has_jobs, has_jobs) && !has_jobs {
            self.holds.note(Hold::Jobs { lasted: cx.now() - self.began });
        }
        if has_jobs || !self.kept.is_empty() {
            return None;
        }
        let is_daemons_turn = services.daemons_stop_early() || self.stopping.is_empty();
        if is_daemons_turn && !self.has_stopped_daemons {
            self.stop_daemons(cx, cluster, services);
        }
        if self.stopping.is_empty() {
            self.announce_end(cx, cluster, services, DrainPhase::Succeeded);
            return Some(Moment::Drained);
        }
        (self.has_stopped_daemons || !cluster[self.node].has_daemons()).then_some(Moment::NoRunningTasks)
    }

    fn stop_daemons(&mut self, cx: &mut Cx, cluster: &mut Cluster, services: &Services) {
        self.has_stopped_daemons = true;
        if cluster[self.node].is_running() {
            cluster.change_daemons_wanted(cx, -1);
        }
        for task in cluster.replicas_on(self.node) {
            if cluster[task].phase != Phase::Terminating {
                self.stop(cx, cluster, services, task);
            }
        }
    }

    fn stop(&mut self, cx: &mut Cx, cluster: &mut Cluster, services: &Services, task: ReplicaKey) {
        self.stopping.insert(task, (cluster[task].app, cx.now()));
        services.stop_task(cx, cluster, task, StopCause::Eviction);
    }

    /// The container instance is ACTIVE again, so the tasks that it has kept are no longer to be replaced.
    pub fn cancel(mut self, cx: &mut Cx, cluster: &Cluster, services: &mut Services) {
        self.announce_end(cx, cluster, services, DrainPhase::Cancelled);
        self.kept.into_keys().for_each(|task| services.set_leaving(cx, cluster, task, false));
    }

    /// Does nothing if its end has been told of.
    pub fn announce_end(&mut self, cx: &mut Cx, cluster: &Cluster, services: &Services, phase: DrainPhase) {
        if !std::mem::take(&mut self.is_announced) {
            return;
        }
        let (mut holds, now) = (self.holds.clone(), cx.now());
        self.stopping.values().for_each(|(service, since)| holds.note(services.stopping(*service, now - *since)));
        if self.has_jobs {
            holds.note(Hold::Jobs { lasted: now - self.began });
        }
        let held_by = holds.worst(services, now).filter(|hold| hold.length() != Some(Span::ZERO));
        cluster.announce_drain(cx, self.node, self.by, phase, held_by);
    }
}
