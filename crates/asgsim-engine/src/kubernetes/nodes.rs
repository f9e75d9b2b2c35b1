//! How instances become nodes, with their DaemonSets' pods, and stop being nodes.

use asgsim_scenario::Orchestrator;

use super::{Kubernetes, lost_nodes};
use crate::cx::Cx;
use crate::instances::Instance;
use crate::keys::Key;
use crate::orchestrator::{View, Warning};

impl Kubernetes {
    /// Makes a node of each machine that runs at the start, and creates the replicas that run there.
    pub(super) fn populate(&mut self, cx: &mut Cx, view: View<'_>) {
        let (settings, running) = (self.core.settings.clone(), view.fleet.keys_where(Instance::can_be_node));
        let apps = || Orchestrator::Kubernetes(&settings).apps();
        self.core.cluster.announce_apps(cx, apps(), running.len());
        running.into_iter().for_each(|key| self.add_node(cx, view, key, true));
        for (key, app) in self.core.cluster.starting_order(apps(), settings.allocatable) {
            self.core.cluster.create_starting(cx, view.fleet, key, app, settings.apps[key.index()].unready_replicas);
        }
    }

    /// Makes a node of a machine that has started up, unless it is one.
    pub(super) fn join(&mut self, cx: &mut Cx, view: View<'_>, key: Key) {
        let (instance, earlier) = (&view.fleet[key], self.core.cluster.nodes().of_instance(key));
        let is_node = earlier.is_some_and(|node| self.core.cluster[node].is_running());
        if is_node || !instance.can_be_node() {
            return;
        }
        // A machine that was stopped and started again comes back empty.
        if let Some(node) = earlier {
            lost_nodes::write_off(&mut self.core.lend(cx), node);
            self.note_change(cx, Some(node));
        }
        self.core.cluster.change_daemons_wanted(cx, 1);
        self.add_node(cx, view, key, false);
        self.lost_nodes.plan_taints(cx, self.core.cluster.nodes());
    }

    fn add_node(&mut self, cx: &mut Cx, view: View<'_>, key: Key, was_there: bool) {
        let allocatable = view.allocatable_of(key, Orchestrator::Kubernetes(&self.core.settings));
        let node = self.core.cluster.add_node(cx, key, &view.fleet[key], allocatable);
        self.core.cluster.add_daemons(cx, node, was_there);
    }

    pub(super) fn lose_machine(&mut self, cx: &mut Cx, view: View<'_>, key: Key) {
        let Some(node) = self.core.cluster.running_node(key) else { return };
        self.core.lend(cx).note_machine_down(node);
        self.core.cluster.change_daemons_wanted(cx, -1);
        self.core.cluster.lose_machine(cx, node);
        self.lost_nodes.note_machine_down(cx, node);
        self.warn(cx, view, key, Warning::MachineDown);
    }

    pub(super) fn note_machine_terminated(&mut self, cx: &mut Cx, view: View<'_>, key: Key) {
        if let Some(node) = self.core.cluster.nodes().of_instance(key) {
            self.lost_nodes.delete_if_terminated(&mut self.core.lend(cx), view.fleet, node);
        }
    }
}
