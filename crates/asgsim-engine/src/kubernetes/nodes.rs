//! How instances become nodes, with their DaemonSets' pods, and stop being nodes.

use std::cmp::Reverse;

use super::census::Warning;
use super::{Kubernetes, View, lost_nodes};
use crate::cluster::Resources;
use crate::cx::Cx;
use crate::instances::{App, Instance};
use crate::keys::{Key, NodeKey};

impl Kubernetes {
    /// Makes a node of each machine that runs at the start, and creates the replicas that run there.
    pub(super) fn populate(&mut self, cx: &mut Cx, view: View<'_>) {
        let (settings, running) = (self.core.settings.clone(), view.fleet.keys_where(Instance::is_running));
        for (app, key) in settings.apps.iter().zip(self.app_keys.values()) {
            let daemons = if self.core.cluster[*key].is_daemon() { running.len() as u32 } else { 0 };
            self.core.cluster.set_wanted(cx, *key, app.starting_replicas().saturating_add(daemons));
        }
        running.into_iter().for_each(|key| self.add_node(cx, view, key, true));
        // Those whose nodes are named go first. Then come the largest, since they are the hardest to find room for.
        let mut apps: Vec<_> = settings.apps.iter().zip(self.app_keys.values().copied()).collect();
        let node = Resources::of_node(settings.allocatable);
        apps.sort_by_cached_key(|(app, key)| {
            (app.instances.is_empty(), !app.one_per_node, Reverse(self.core.cluster[*key].requests.load_on(node)))
        });
        for (_, key) in apps {
            self.controllers[key.index()].start(self.core.lend_app(cx, key), view.fleet);
        }
    }

    /// Makes a node of a machine that has started up, unless it is one.
    pub(super) fn join(&mut self, cx: &mut Cx, view: View<'_>, key: Key) {
        let (instance, earlier) = (&view.fleet[key], self.core.cluster.nodes().of_instance(key));
        let is_node = earlier.is_some_and(|node| self.core.cluster[node].is_running());
        if is_node || !instance.is_running() || instance.app != App::Started {
            return;
        }
        // A machine that was stopped and started again comes back empty.
        if let Some(node) = earlier {
            lost_nodes::write_off(&mut self.core.lend(cx), node);
            self.note_change(cx, Some(node));
        }
        self.count_daemons(cx, 1);
        self.add_node(cx, view, key, false);
        self.lost_nodes.plan_taints(cx, self.core.cluster.nodes());
    }

    fn add_node(&mut self, cx: &mut Cx, view: View<'_>, key: Key, was_there: bool) {
        let instance_type = view.fleet.spec_of(key).instance_type.as_ref();
        let groups = [&view.settings.launches().group, view.settings.group()];
        let group = groups.into_iter().find(|group| group.listed_type(instance_type).is_some()).unwrap_or(groups[1]);
        let allocatable = self.core.settings.allocatable_of(group, instance_type);
        let node = self.core.cluster.add_node(cx, key, &view.fleet[key], allocatable);
        for &app in &self.daemon_sets {
            self.controllers[app.index()].add_daemon(self.core.lend_app(cx, app), node, was_there);
        }
    }

    pub(super) fn lose_machine(&mut self, cx: &mut Cx, view: View<'_>, key: Key) {
        let Some(node) = self.running_node(key) else { return };
        self.core.lend(cx).note_machine_down(node);
        self.count_daemons(cx, -1);
        self.core.cluster.lose_machine(cx, node);
        self.lost_nodes.note_machine_down(cx, node);
        self.warn(cx, view, key, Warning::MachineDown);
    }

    pub(super) fn note_machine_terminated(&mut self, cx: &mut Cx, view: View<'_>, key: Key) {
        if let Some(node) = self.core.cluster.nodes().of_instance(key) {
            self.lost_nodes.delete_if_terminated(&mut self.core.lend(cx), view.fleet, node);
        }
    }

    fn running_node(&self, key: Key) -> Option<NodeKey> {
        self.core.cluster.nodes().of_instance(key).filter(|node| self.core.cluster[*node].is_running())
    }

    /// Has each DaemonSet want one replica more, or one less.
    fn count_daemons(&mut self, cx: &mut Cx, change: i32) {
        for &app in &self.daemon_sets {
            self.core.cluster.set_wanted(cx, app, self.core.cluster[app].wanted().saturating_add_signed(change));
        }
    }
}
