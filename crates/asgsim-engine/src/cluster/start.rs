//! The replicas that run at the start.

use std::cmp::Reverse;

use asgsim_scenario::{Allocatable, AnyApp};

use super::{Cluster, Resources};
use crate::cx::Cx;
use crate::instances::Fleet;
use crate::keys::AppKey;

impl Cluster {
    /// Tells of each app, in a cluster that starts with so many nodes.
    pub fn announce_apps<'a>(&mut self, cx: &mut Cx, apps: impl Iterator<Item = AnyApp<'a>>, nodes: usize) {
        for (key, app) in (0..).map(AppKey).zip(apps) {
            let daemons = if app.is_daemon() { nodes as u32 } else { 0 };
            self.set_wanted(cx, key, app.starting_replicas().saturating_add(daemons));
        }
    }

    /// The apps whose nodes are named go first. Then come the largest, since they are the hardest to find room for.
    pub fn starting_order<'a>(
        &self,
        apps: impl Iterator<Item = AnyApp<'a>>,
        node: Allocatable,
    ) -> Vec<(AppKey, AnyApp<'a>)> {
        let (mut apps, node) = (Vec::from_iter((0..).map(AppKey).zip(apps)), Resources::of_node(node));
        apps.sort_by_cached_key(|(key, app)| {
            (app.instances().is_empty(), !app.is_one_per_node(), Reverse(self[*key].requests.load_on(node)))
        });
        apps
    }

    /// Creates the replicas that an app starts with, on its `instances` in turn. The first `unready` never become Ready.
    pub fn create_starting(&mut self, cx: &mut Cx, fleet: &Fleet, key: AppKey, app: AnyApp<'_>, unready: u32) {
        // Names that are kept are ordinals from 0, of which the replicas elsewhere have the lowest.
        let (first_number, named) =
            (if self[key].spec.keeps_identity { self[key].elsewhere() } else { 1 }, app.instances());
        for index in 0..app.starting_replicas_here() {
            let id = (index as usize).checked_rem(named.len()).map(|turn| &named[turn]);
            let node = id.and_then(|id| self.nodes.of_instance(fleet.find(id)?));
            self.create_running(cx, key, first_number + index, node, index >= unready);
        }
    }
}
