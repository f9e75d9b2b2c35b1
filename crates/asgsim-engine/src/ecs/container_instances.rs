//! A container instance's life: it registers, is drained or made ACTIVE again, and is missed once its machine is down.

use asgsim_scenario::{self as scenario, Moment, RunsOn};

use super::Ecs;
use super::drain::Drain;
use crate::act::Act;
use crate::cx::Cx;
use crate::event::{DrainPhase, Drainer};
use crate::instances::Risk;
use crate::keys::{Key, NodeKey};
use crate::orchestrator::View;
use crate::timer::EcsTimer;

impl Ecs {
    pub(super) fn register_if_started(&mut self, cx: &mut Cx, view: View<'_>, key: Key) {
        let instance = &view.fleet[key];
        if instance.can_be_node() && self.cluster.nodes().of_instance(key).is_none() {
            self.cluster.change_daemons_wanted(cx, 1);
            self.register(cx, view, key, false);
            // A notice that came earlier found nothing to drain.
            if instance.status.risk == Risk::InterruptionNotice {
                self.send_spot_notice(cx, view, key);
            }
        }
    }

    pub(super) fn register(&mut self, cx: &mut Cx, view: View<'_>, key: Key, was_there: bool) {
        let allocatable = view.allocatable_of(key, scenario::Orchestrator::Ecs(&self.settings));
        let node = self.cluster.add_node(cx, key, &view.fleet[key], allocatable);
        self.cluster.add_daemons(cx, node, was_there);
    }

    pub(super) fn send_spot_notice(&self, cx: &mut Cx, view: View<'_>, key: Key) {
        let listeners = [
            (self.settings.manages_draining(), Drainer::ManagedDraining, RunsOn::Outside),
            (self.settings.enable_spot_instance_draining, Drainer::EcsAgent, RunsOn::Instance),
        ];
        for (_, by, place) in listeners.into_iter().filter(|(is_on, ..)| *is_on) {
            cx.set_timer_after(view.notification_delay(cx, key, by, place), EcsTimer::SpotNotified(key, by));
        }
    }

    /// An instance that is not in the cluster has nothing to drain, so whoever waits for it is told at once.
    pub(super) fn drain_instance(&mut self, cx: &mut Cx, view: View<'_>, key: Key, by: Drainer) {
        match self.cluster.nodes().of_instance(key) {
            Some(node) => self.drain(cx, view, node, by),
            None => self.waiters.tell(cx, &mut self.cluster, view, key, Moment::Drained),
        }
    }

    /// Makes a container instance DRAINING, unless it is.
    pub(super) fn drain(&mut self, cx: &mut Cx, view: View<'_>, node: NodeKey, by: Drainer) {
        if !self.drains.contains_key(node) {
            self.set_cordoned(cx, node, true);
            let drain = Drain::start(cx, &mut self.cluster, &mut self.services, node, by);
            self.drains.insert(node, drain);
        }
        self.review_drain(cx, view, node);
    }

    /// The tasks that have been told to stop go on stopping, and the others stay.
    pub(super) fn activate(&mut self, cx: &mut Cx, node: NodeKey) {
        let Some(drain) = self.drains.remove(node) else { return };
        let has_stopped_daemons = drain.has_stopped_daemons();
        drain.cancel(cx, &self.cluster, &mut self.services);
        self.set_cordoned(cx, node, false);
        if self.cluster[node].is_running() {
            if has_stopped_daemons {
                self.cluster.change_daemons_wanted(cx, 1);
            }
            self.cluster.add_daemons(cx, node, false);
        }
    }

    /// Jobs stand for standalone tasks, so they are kept off the instance too.
    fn set_cordoned(&mut self, cx: &mut Cx, node: NodeKey, is_cordoned: bool) {
        self.cluster.set_cordoned(cx, node, is_cordoned);
        self.cluster.act(Act::Cordon(self.cluster[node].instance, is_cordoned));
    }

    /// Moves a node's drain on, if it has one, and tells those who wait for how far it has come.
    pub(super) fn review_drain(&mut self, cx: &mut Cx, view: View<'_>, node: NodeKey) {
        let (Some(drain), key) = (self.drains.get_mut(node), self.cluster[node].instance) else { return };
        if let Some(reached) = drain.review(cx, &mut self.cluster, &self.services, view.work.jobs_on(key) > 0) {
            self.waiters.tell(cx, &mut self.cluster, view, key, reached);
        }
    }

    pub(super) fn lose_machine(&mut self, cx: &mut Cx, view: View<'_>, key: Key) {
        let Some(node) = self.cluster.running_node(key) else { return };
        if let Some(drain) = self.drains.get_mut(node) {
            drain.announce_end(cx, &self.cluster, &self.services, DrainPhase::CutShort);
        }
        if !self.drains.get(node).is_some_and(Drain::has_stopped_daemons) {
            self.cluster.change_daemons_wanted(cx, -1);
        }
        self.cluster.lose_machine(cx, node);
        let delay = cx.dice().latency(view.fleet[key].seed().named("missed"), &view.settings.timing().health_detection);
        cx.set_timer_after(delay, EcsTimer::Missed(node));
    }

    /// ECS has noticed that a machine is down, and takes its tasks for stopped.
    pub(super) fn write_off(&mut self, cx: &mut Cx, view: View<'_>, node: NodeKey) {
        let key = self.cluster[node].instance;
        self.drains.remove(node);
        self.cluster.mark_unready(cx, node);
        self.cluster.write_off(cx, node);
        self.waiters.tell(cx, &mut self.cluster, view, key, Moment::Drained);
        self.follow_usage(cx, view, key);
    }
}
