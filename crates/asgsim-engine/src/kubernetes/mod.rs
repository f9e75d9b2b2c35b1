//! Kubernetes on the group's instances. It hears of them as any part does, and acts on the group only by commands.
//!
//! This file routes between its pieces. The replicas and nodes themselves are a [`Cluster`].

mod autoscaler;
mod budgets;
mod controllers;
mod drain_rules;
mod drains;
mod lost_nodes;
mod node_group;
mod nodes;
mod pods;
mod termination_handler;

use std::sync::Arc;

use asgsim_scenario::{self as scenario, Scenario, Trigger};

use self::autoscaler::Autoscaler;
use self::budgets::Budgets;
use self::controllers::{AppContext, Controller};
use self::drain_rules::DrainRules;
use self::drains::{Drains, Ended, Owner};
use self::lost_nodes::LostNodes;
pub(crate) use self::node_group::UpdateRequest;
use self::node_group::{NodeGroup, Updates};
use self::termination_handler::TerminationHandler;
use crate::act::Act;
use crate::cluster::Cluster;
use crate::cx::Cx;
use crate::event::{Drainer, RunPhase};
use crate::keys::{AppKey, HookKey, Key, NodeKey};
use crate::notice::Change;
use crate::orchestrator::{Census, View, Warning};
use crate::order::KubernetesOrder;
use crate::timer::{ClusterTimer, KubernetesTimer};

#[derive(Clone)]
pub(crate) struct Kubernetes {
    core: Core,
    controllers: Vec<Controller>,
    census: Census,
    lost_nodes: LostNodes,
    termination_handler: Option<TerminationHandler>,
    node_group: Option<NodeGroup>,
    updates: Updates,
    autoscaler: Option<Autoscaler>,
}

/// What every controller acts on. It stands apart from them so that it can be lent to one.
#[derive(Clone)]
struct Core {
    settings: Arc<scenario::Kubernetes>,
    cluster: Cluster,
    budgets: Budgets,
    drains: Drains,
}

/// A [`Core`] and the run's context, borrowed for one step. Its methods are in `drains.rs`.
struct ControlPlane<'a> {
    cx: &'a mut Cx,
    drains: &'a mut Drains,
    cluster: &'a mut Cluster,
    budgets: &'a mut Budgets,
    apps: &'a [scenario::App],
}

impl Core {
    fn lend<'a>(&'a mut self, cx: &'a mut Cx) -> ControlPlane<'a> {
        let Self { settings, cluster, budgets, drains } = self;
        ControlPlane { cx, drains, cluster, budgets, apps: &settings.apps }
    }

    fn lend_app<'a>(&'a mut self, cx: &'a mut Cx, key: AppKey) -> AppContext<'a> {
        AppContext { cx, cluster: &mut self.cluster, app: &self.settings.apps[key.index()], key }
    }
}

/// What the engine hands it. After each, the engine must take all of its acts.
impl Kubernetes {
    pub fn new(scenario: &Scenario) -> Option<Box<Self>> {
        let settings = scenario.kubernetes.clone()?;
        let specs = settings.apps.iter().map(|app| pods::spec_of(app, &scenario.workloads));
        let cluster = Cluster::new(specs, scenario.timing.endpoint_delay.clone());
        let budgets = Budgets::new(&settings, &cluster);
        Some(Box::new(Self {
            core: Core { cluster, budgets, drains: Drains::default(), settings: settings.clone() },
            controllers: settings.apps.iter().map(Controller::new).collect(),
            census: Census::default(),
            lost_nodes: LostNodes::default(),
            termination_handler: settings.node_termination_handler.as_ref().map(TerminationHandler::new),
            node_group: settings.managed_node_group.as_ref().map(NodeGroup::new),
            updates: Updates::default(),
            autoscaler: settings.cluster_autoscaler.as_ref().map(Autoscaler::new),
        }))
    }

    /// Puts the starting replicas on the starting fleet.
    pub fn start(&mut self, cx: &mut Cx, view: View<'_>) {
        self.populate(cx, view);
        self.core.budgets.start(cx, &self.core.cluster);
        view.fleet.iter().for_each(|(key, _)| self.look_at(cx, view, key));
        self.note_change(cx, None);
        self.settle(cx, view);
    }

    pub fn hear(&mut self, cx: &mut Cx, view: View<'_>, key: Key, change: &Change) {
        match change {
            Change::MachineRunning | Change::AppStarted => self.join(cx, view, key),
            Change::MachineDown => self.lose_machine(cx, view, key),
            Change::MachineTerminated => self.note_machine_terminated(cx, view, key),
            Change::HookTriggered(hook_key, hook, Trigger::Wait) => {
                let settings = self.core.settings.clone();
                if let Some(node_group) = &self.node_group
                    && settings.eks_completes(hook)
                {
                    node_group.send(&mut self.core.lend(cx), view, key, Some(*hook_key));
                }
                if let Some(handler) = &self.termination_handler
                    && settings.termination_handler_completes(hook)
                {
                    handler.hear_of_wait(&mut self.core.lend(cx), view, key, *hook_key);
                }
            }
            Change::HookDone(hook) => {
                if let Some(node_group) = &mut self.node_group {
                    node_group.note_wait_ended(&mut self.core.lend(cx), key, *hook);
                }
            }
            Change::Departed(_) => self.forget(cx, view, key),
            Change::Forgotten => return self.census.forget(key),
            Change::Status => {}
            _ => return,
        }
        self.look_at(cx, view, key);
        self.settle(cx, view);
    }

    pub fn carry_out(&mut self, cx: &mut Cx, view: View<'_>, order: KubernetesOrder) {
        match order {
            KubernetesOrder::Drain(key, drain) => {
                self.core.lend(cx).start_drain(key, Owner::Kubectl, DrainRules::of_action(&drain));
            }
            KubernetesOrder::Cordon(key, is_cordoned) => self.core.lend(cx).cordon(key, is_cordoned),
            KubernetesOrder::Scale(app, replicas) => {
                // A budget needs fewer replicas before any goes, so that a scale-down does not seem to break it.
                self.core.cluster.set_wanted(cx, app, replicas);
                self.core.budgets.follow(cx, &self.core.cluster, app);
                self.controllers[app.index()].follow_scale(self.core.lend_app(cx, app));
            }
            KubernetesOrder::UpdateNodeGroup(request) => self.updates.start(&mut self.core.lend(cx), view, request),
        }
        self.note_change(cx, None);
        self.settle(cx, view);
    }

    pub fn start_handlers_drain(&mut self, cx: &mut Cx, view: View<'_>, key: Key, hook: HookKey) {
        self.core.lend(cx).start_drain(key, Owner::Handler(hook), DrainRules::KUBECTL);
        self.note_change(cx, None);
        self.settle(cx, view);
    }

    pub fn stop_handlers_drain(&mut self, cx: &mut Cx, view: View<'_>, key: Key, hook: HookKey) {
        self.core.lend(cx).stop_drain(key, Owner::Handler(hook));
        self.note_change(cx, None);
        self.settle(cx, view);
    }

    pub fn fire_for_cluster(&mut self, cx: &mut Cx, view: View<'_>, timer: ClusterTimer) {
        self.core.cluster.fire(cx, timer);
        self.settle(cx, view);
    }

    pub fn fire(&mut self, cx: &mut Cx, view: View<'_>, timer: KubernetesTimer) {
        let (settings, is_on) = (self.core.settings.clone(), cx.phase() == RunPhase::Started);
        let plane = &mut self.core.lend(cx);
        match timer {
            KubernetesTimer::Controller(app, timer) => {
                self.controllers[app.index()].fire(self.core.lend_app(cx, app), timer);
            }
            KubernetesTimer::Drain(drain, timer) => plane.fire_for_drain(drain, timer),
            KubernetesTimer::Retry(budget) => plane.retry_evictions(budget),
            KubernetesTimer::LostNode(node, timer) => self.lost_nodes.fire(plane, view.fleet, node, timer),
            KubernetesTimer::Taint(zone) => self.lost_nodes.taint_next(plane.cx, plane.cluster.nodes(), zone),
            KubernetesTimer::TerminationHandler(key, timer) => {
                if let Some(handler) = &mut self.termination_handler
                    && (is_on || view.follows(key))
                {
                    handler.fire(plane, view, key, timer);
                }
            }
            KubernetesTimer::NodeGroupNotified(key, hook) => {
                if let Some(node_group) = &mut self.node_group {
                    node_group.receive(plane, view, key, hook);
                }
            }
            KubernetesTimer::Update(timer) => {
                let inputs = node_group::Inputs { view, census: &self.census };
                if let (Some(key), Some(node_group)) = (self.updates.fire(plane, inputs, timer), &mut self.node_group) {
                    node_group.note_terminated_by_update(key);
                }
            }
            KubernetesTimer::Autoscaler(timer) => {
                let (census, is_updating) = (&self.census, self.updates.is_under_way());
                let inputs = autoscaler::Inputs { view, kubernetes: &settings, census, is_updating };
                if let Some(autoscaler) = &mut self.autoscaler {
                    autoscaler.fire(plane, inputs, timer);
                }
            }
        }
        match timer {
            KubernetesTimer::LostNode(node, _) => self.note_change(cx, Some(node)),
            KubernetesTimer::Update(_) => self.note_change(cx, None),
            _ => {}
        }
        self.settle(cx, view);
    }

    /// After each step: lets EKS see what the step has left. After any acts, it must be called again.
    pub fn review(&mut self, cx: &mut Cx, view: View<'_>) {
        let Some(node_group) = &mut self.node_group else { return };
        let (plane, was_updating) = (&mut self.core.lend(cx), self.updates.is_under_way());
        node_group.review(plane, view, &self.census);
        let is_autoscaler_adding_nodes = self.autoscaler.as_ref().is_some_and(Autoscaler::is_adding_nodes);
        self.updates.review(plane, node_group::Inputs { view, census: &self.census }, is_autoscaler_adding_nodes);
        if was_updating != self.updates.is_under_way() {
            self.note_change(cx, None);
        }
        self.settle(cx, view);
    }

    pub fn follow_settings(&mut self, cx: &mut Cx) {
        self.note_change(cx, None);
    }

    /// The group would not terminate an instance for this controller.
    pub fn hear_of_refusal(&mut self, cx: &mut Cx, key: Key, caller: Drainer) {
        if let Some(autoscaler) = &mut self.autoscaler
            && caller == Drainer::ClusterAutoscaler
        {
            autoscaler.note_failure(&mut self.core.lend(cx), key);
        }
    }

    /// The run's duration is over. Nothing more is decided, and only the drains of instances that are going go on.
    pub fn stop(&mut self, cx: &mut Cx, view: View<'_>) {
        self.autoscaler = None;
        self.updates.abandon();
        let plane = &mut self.core.lend(cx);
        plane.keep_drains_of(|key| view.follows(key));
        if let Some(handler) = &mut self.termination_handler {
            handler.keep_only(plane, view, |key| view.follows(key));
        }
        self.settle(cx, view);
    }

    pub fn next_act(&mut self) -> Option<Act> {
        self.core.cluster.next_act()
    }
}

/// What the other parts read.
impl Kubernetes {
    pub fn settings(&self) -> &scenario::Kubernetes {
        &self.core.settings
    }

    pub fn cluster(&self) -> &Cluster {
        &self.core.cluster
    }

    pub fn census(&self) -> &Census {
        &self.census
    }

    pub fn is_updating(&self) -> bool {
        self.updates.is_under_way()
    }
}

/// The routing.
impl Kubernetes {
    /// Lets every piece hear of what has happened to replicas and drains, and of what follows from that.
    fn settle(&mut self, cx: &mut Cx, view: View<'_>) {
        loop {
            if let Some(news) = self.core.cluster.next_news() {
                self.controllers[news.app.index()].hear(self.core.lend_app(cx, news.app), &news);
                self.core.budgets.follow(cx, &self.core.cluster, news.app);
                self.core.lend(cx).tell_drains(&news);
                self.note_change(cx, news.node);
            } else if let Some(ended) = self.core.drains.next_ended() {
                self.tell_owner(cx, view, ended);
            } else {
                return;
            }
        }
    }

    fn tell_owner(&mut self, cx: &mut Cx, view: View<'_>, Ended { instance: key, owner, has_succeeded }: Ended) {
        let plane = &mut self.core.lend(cx);
        match owner {
            Owner::Handler(hook) => plane.cluster.act(Act::DrainEnded { key, hook, has_succeeded }),
            Owner::TerminationHandler => {
                if let Some(handler) = &mut self.termination_handler {
                    handler.note_drain_ended(plane, view, key, has_succeeded);
                }
            }
            Owner::NodeGroup => {
                if let Some(node_group) = &mut self.node_group {
                    node_group.complete(plane, view, key);
                }
            }
            Owner::NodeGroupUpdate => {
                self.updates.note_drain_ended(plane, view, key, has_succeeded);
                self.note_change(cx, None);
            }
            Owner::ClusterAutoscaler => {
                if let Some(autoscaler) = &mut self.autoscaler {
                    autoscaler.note_drain_ended(plane, view, key, has_succeeded);
                }
            }
            Owner::Kubectl => {}
        }
    }

    /// Brings the census up to date with an instance, and tells the drainers what has come over it.
    fn look_at(&mut self, cx: &mut Cx, view: View<'_>, key: Key) {
        for warning in self.census.update(key, &view.fleet[key], cx.now()) {
            self.warn(cx, view, key, warning);
        }
        self.note_change(cx, self.core.cluster.nodes().of_instance(key));
    }

    fn warn(&mut self, cx: &mut Cx, view: View<'_>, key: Key, warning: Warning) {
        let plane = &mut self.core.lend(cx);
        if warning == Warning::Leaving {
            self.updates.note_leaving(plane, key);
            if let Some(autoscaler) = &mut self.autoscaler {
                autoscaler.note_leaving(plane, key);
            }
        }
        if let Some(handler) = &mut self.termination_handler {
            handler.hear(plane, view, key, warning);
        }
        if let Some(node_group) = &self.node_group {
            node_group.hear(plane, view, key, warning);
        }
    }

    /// An instance has left the group, so no controller has anything more to do about it.
    fn forget(&mut self, cx: &mut Cx, view: View<'_>, key: Key) {
        let plane = &mut self.core.lend(cx);
        self.updates.note_leaving(plane, key);
        if let Some(autoscaler) = &mut self.autoscaler {
            autoscaler.forget(plane, key);
        }
        if let Some(handler) = &mut self.termination_handler {
            handler.forget(plane, view, key);
        }
        if let Some(node_group) = &mut self.node_group {
            node_group.forget(plane, key);
        }
    }

    fn note_change(&mut self, cx: &mut Cx, node: Option<NodeKey>) {
        if let Some(autoscaler) = &mut self.autoscaler {
            autoscaler.note_change(cx, node);
        }
    }
}
