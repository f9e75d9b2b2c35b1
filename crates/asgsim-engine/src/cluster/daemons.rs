//! The replicas that come and go with the nodes.

use asgsim_scenario::Allocatable;

use super::{Cluster, Resources};
use crate::cx::Cx;
use crate::keys::NodeKey;

impl Cluster {
    /// Gives a node a replica of each daemon that it lacks and has room for. If it `was_there` at the start, they run.
    pub fn add_daemons(&mut self, cx: &mut Cx, node: NodeKey, was_there: bool) {
        for &app in self.daemons.clone().iter() {
            if self[app].on_node(node) > 0 || !self[app].requests.fits_in(self[node].room()) {
                continue;
            }
            let number = self[app].next_number();
            if was_there {
                self.create_running(cx, app, number, Some(node), true)
            } else {
                self.create_on(cx, app, number, node)
            }
        }
    }

    /// Has each daemon want one replica more, or one less.
    pub fn change_daemons_wanted(&mut self, cx: &mut Cx, change: i32) {
        for &app in self.daemons.clone().iter() {
            self.set_wanted(cx, app, self[app].wanted().saturating_add_signed(change));
        }
    }

    /// The room that a new node has left once it has its daemons.
    pub fn room_beside_daemons(&self, node: Allocatable) -> Resources {
        self.daemons.iter().fold(Resources::of_node(node), |room, app| room - self[*app].requests)
    }
}
