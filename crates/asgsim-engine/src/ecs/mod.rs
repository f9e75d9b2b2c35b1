//! Amazon ECS on the group's instances. A container instance is a node, a service an app, and a task a replica.
//!
//! This file routes between its pieces. The tasks and container instances themselves are a [`Cluster`].

mod container_instances;
mod drain;
mod managed_scaling;
mod services;
mod surplus;
mod usage;
mod waiters;

use std::sync::Arc;

use asgsim_scenario::{self as scenario, ContainerInstanceStatus, Moment, RunsOn, Scenario, Trigger};
use slotmap::SecondaryMap;

use self::drain::Drain;
use self::managed_scaling::ManagedScaling;
use self::services::Services;
use self::usage::Usage;
use self::waiters::Waiters;
use crate::act::Act;
use crate::cluster::{AppSpec, Cluster};
use crate::cx::Cx;
use crate::event::{DrainPhase, Drainer, RunPhase};
use crate::instances::Instance;
use crate::keys::{HookKey, Key, NodeKey};
use crate::notice::Change;
use crate::orchestrator::{Census, View, Warning};
use crate::order::EcsOrder;
use crate::timer::{ClusterTimer, EcsTimer};

#[derive(Clone)]
pub(crate) struct Ecs {
    settings: Arc<scenario::Ecs>,
    cluster: Cluster,
    services: Services,
    /// One for each container instance that is DRAINING, whether or not anything is left on it.
    drains: SecondaryMap<NodeKey, Drain>,
    waiters: Waiters,
    census: Census,
    usage: Usage,
    scaling: Option<ManagedScaling>,
}

/// What the engine hands it.
impl Ecs {
    pub fn new(scenario: &Scenario) -> Option<Box<Self>> {
        let settings = scenario.ecs.clone()?;
        let spec_of = |service: &scenario::Service| AppSpec {
            ready_elsewhere: service.ready_elsewhere,
            preferences: service.preferences(),
            deployment: (!service.is_daemon()).then_some(service.deployment_configuration),
            ..AppSpec::new(scenario::AnyApp::Ecs(service), &scenario.workloads)
        };
        let specs = settings.services.iter().map(spec_of);
        Some(Box::new(Self {
            cluster: Cluster::new(specs, scenario.timing.endpoint_delay.clone()),
            services: Services::new(settings.clone()),
            drains: SecondaryMap::new(),
            waiters: Waiters::default(),
            census: Census::default(),
            usage: Usage::new(settings.manages_protection()),
            scaling: settings.managed_scaling().map(|it| ManagedScaling::new(*it, scenario)),
            settings,
        }))
    }

    pub fn start(&mut self, cx: &mut Cx, view: View<'_>) {
        let (settings, running) = (self.settings.clone(), view.fleet.keys_where(Instance::can_be_node));
        let services = || scenario::Orchestrator::Ecs(&settings).apps();
        self.cluster.announce_apps(cx, services(), running.len());
        running.into_iter().for_each(|key| self.register(cx, view, key, true));
        for (key, service) in self.cluster.starting_order(services(), settings.registered_resources.into()) {
            self.cluster.create_starting(cx, view.fleet, key, service, 0);
        }
        self.settle(cx, view);
    }

    /// Only now is it known which instances are empty. They are released at once, so that even a pick finds them so.
    pub fn finish_start(&mut self, cx: &mut Cx, view: View<'_>) {
        for (key, _) in view.fleet.iter() {
            self.look_at(cx, view, key);
            self.usage.release_if_empty(&mut self.cluster, view, key);
        }
        self.follow_settings(cx, view);
    }

    pub fn hear(&mut self, cx: &mut Cx, view: View<'_>, key: Key, change: &Change) {
        match change {
            Change::MachineRunning | Change::AppStarted => self.register_if_started(cx, view, key),
            Change::MachineDown => self.lose_machine(cx, view, key),
            Change::HookTriggered(hook_key, hook, Trigger::Wait) if self.settings.completes(hook) => {
                let delay = view.notification_delay(cx, key, Drainer::ManagedDraining, RunsOn::Outside);
                cx.set_timer_after(delay, EcsTimer::HookNotified(key, *hook_key));
            }
            Change::HookDone(hook) => self.waiters.remove_managed(cx, key, *hook),
            Change::Forgotten => {
                self.census.forget(key);
                return self.usage.forget(key);
            }
            Change::Status => {}
            _ => return,
        }
        self.look_at(cx, view, key);
        self.settle(cx, view);
    }

    pub fn hear_of_work(&mut self, cx: &mut Cx, view: View<'_>, key: Key) {
        self.follow_usage(cx, view, key);
        if let Some(node) = self.cluster.nodes().of_instance(key) {
            self.review_drain(cx, view, node);
            self.settle(cx, view);
        }
    }

    pub fn carry_out(&mut self, cx: &mut Cx, view: View<'_>, order: EcsOrder) {
        match order {
            EcsOrder::SetStatus(nodes, ContainerInstanceStatus::Draining) => {
                nodes.into_iter().for_each(|node| self.drain(cx, view, node, Drainer::EcsCall));
            }
            EcsOrder::SetStatus(nodes, ContainerInstanceStatus::Active) => {
                nodes.into_iter().for_each(|node| self.activate(cx, node));
            }
            EcsOrder::SetDesiredCount(service, count) => {
                self.cluster.set_wanted(cx, service, count);
                self.services.review(cx, &self.cluster, service);
            }
        }
        self.settle(cx, view);
    }

    pub fn start_handlers_drain(&mut self, cx: &mut Cx, view: View<'_>, key: Key, hook: HookKey, until: Moment) {
        self.waiters.add_handler(key, hook, until);
        self.drain_instance(cx, view, key, Drainer::Handler);
        self.settle(cx, view);
    }

    /// The container instance stays DRAINING, since nothing makes it ACTIVE again.
    pub fn stop_handlers_drain(&mut self, key: Key, hook: HookKey) {
        self.waiters.remove_handler(key, hook);
    }

    pub fn fire_for_cluster(&mut self, cx: &mut Cx, view: View<'_>, timer: ClusterTimer) {
        self.cluster.fire(cx, timer);
        self.settle(cx, view);
    }

    pub fn fire(&mut self, cx: &mut Cx, view: View<'_>, timer: EcsTimer) {
        let is_followed = |key| cx.phase() == RunPhase::Started || view.follows(key);
        match timer {
            EcsTimer::Schedule(service) => self.services.schedule(cx, &mut self.cluster, service),
            EcsTimer::HookNotified(key, hook) => {
                if self.waiters.add_managed(cx, view, key, hook) {
                    self.drain_instance(cx, view, key, Drainer::ManagedDraining);
                }
            }
            EcsTimer::SpotNotified(key, by) if view.fleet[key].is_running() && is_followed(key) => {
                self.drain_instance(cx, view, key, by);
            }
            EcsTimer::SpotNotified(..) => {}
            EcsTimer::Heartbeat(key, hook) => self.waiters.heartbeat(cx, &mut self.cluster, view, key, hook),
            EcsTimer::Missed(node) => self.write_off(cx, view, node),
            EcsTimer::Release(key) => self.usage.release_if_empty(&mut self.cluster, view, key),
            EcsTimer::Scaling(timer) => {
                if let Some(scaling) = &mut self.scaling {
                    let inputs = managed_scaling::Inputs { view, ecs: &self.settings, in_use: self.usage.in_use() };
                    scaling.fire(cx, &mut self.cluster, inputs, timer);
                }
            }
        }
        self.settle(cx, view);
    }

    pub fn review(&mut self, cx: &mut Cx, view: View<'_>) {
        if let Some(scaling) = &mut self.scaling {
            scaling.follow_jobs(cx, view);
        }
    }

    pub fn follow_settings(&mut self, cx: &mut Cx, view: View<'_>) {
        if let Some(scaling) = &mut self.scaling {
            scaling.follow_settings(cx, view);
        }
    }

    /// The scheduler goes on, since the instances that are leaving share their services with the others.
    pub fn stop(&mut self, cx: &mut Cx, view: View<'_>) {
        self.scaling = None;
        for (node, drain) in &mut self.drains {
            if !view.follows(self.cluster[node].instance) {
                drain.announce_end(cx, &self.cluster, &self.services, DrainPhase::Unfinished);
            }
        }
    }

    pub fn next_act(&mut self) -> Option<Act> {
        self.cluster.next_act()
    }

    pub fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    pub fn census(&self) -> &Census {
        &self.census
    }
}

/// The routing.
impl Ecs {
    /// Lets every piece hear of what has happened to tasks, and of what follows from that.
    fn settle(&mut self, cx: &mut Cx, view: View<'_>) {
        while let Some(news) = self.cluster.next_news() {
            self.services.hear(cx, &self.cluster, &news);
            self.wake_scaling(cx);
            let Some(node) = news.node.filter(|node| self.cluster.nodes().get(*node).is_some()) else { continue };
            if let Some(drain) = self.drains.get_mut(node) {
                drain.hear(cx.now(), &self.services, &news);
                self.review_drain(cx, view, node);
            } else if news.to.is_none() && self.cluster[node].is_running() {
                // A daemon that a drain had stopped, or that had no room, may be able to start now.
                self.cluster.add_daemons(cx, node, false);
            }
            self.follow_usage(cx, view, self.cluster[node].instance);
        }
    }

    /// Brings what is known of an instance up to date.
    fn look_at(&mut self, cx: &mut Cx, view: View<'_>, key: Key) {
        if self.census.update(key, &view.fleet[key], cx.now()).contains(&Warning::SpotNotice) {
            self.send_spot_notice(cx, view, key);
        }
        self.follow_usage(cx, view, key);
        if let Some(scaling) = &mut self.scaling {
            scaling.follow_instance(cx, &view.fleet[key]);
        }
    }

    fn follow_usage(&mut self, cx: &mut Cx, view: View<'_>, key: Key) {
        if self.scaling.is_some() && self.usage.update(cx, &mut self.cluster, view, key) {
            self.wake_scaling(cx);
        }
    }

    fn wake_scaling(&mut self, cx: &mut Cx) {
        if let Some(scaling) = &mut self.scaling {
            scaling.wake(cx);
        }
    }
}
