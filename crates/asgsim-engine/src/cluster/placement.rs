//! Which nodes a replica may go on, and which of them is best.

use super::{App, Cluster, Node};
use crate::cx::Cx;
use crate::keys::{NodeKey, ReplicaKey, ZoneKey};

/// Once a replica fits on some node, no more than so many are compared. Kubernetes also stops early in a large cluster.
pub(super) const MOST_COMPARED: usize = 100;

/// What a replica asks of a node.
#[derive(Clone, Copy)]
pub(crate) struct Needs<'a> {
    pub app: &'a App,
    /// The zone that its volume is in.
    pub zone: Option<ZoneKey>,
    /// The most siblings that a zone may have already, if its app is spread over the zones.
    most_in_zone: Option<u32>,
    /// The zone that it would leave, if it has a node now.
    leaves: Option<ZoneKey>,
}

impl Needs<'_> {
    pub fn are_met_by(&self, key: NodeKey, node: &Node) -> bool {
        self.app.requests.fits_in(node.room())
            && self.zone.is_none_or(|zone| zone == node.zone)
            && self.most_in_zone.is_none_or(|most| self.siblings_in(node.zone) <= most)
            && !(self.app.spec.one_per_node && self.app.on_node(key) > 0)
    }

    fn siblings_in(&self, zone: ZoneKey) -> u32 {
        self.app.in_zone(zone) - u32::from(self.leaves == Some(zone))
    }
}

impl Cluster {
    /// What a replica that is not terminating asks of its first node, or would ask of another.
    pub fn needs_of(&self, key: ReplicaKey) -> Needs<'_> {
        let replica = &self[key];
        let mut needs = Needs {
            app: &self[replica.app],
            zone: replica.volume.and_then(|volume| self.volumes.zone_of(volume)),
            most_in_zone: None,
            leaves: replica.node.map(|node| self[node].zone),
        };
        // A zone whose nodes are all cordoned still counts as the one with the fewest.
        let fewest = || self.nodes.zones().map(|(zone, _)| needs.siblings_in(zone)).min().unwrap_or(0);
        needs.most_in_zone = needs.app.spec.max_zone_skew.map(|skew| fewest() + skew - 1);
        needs
    }

    /// Of these nodes, the one with the fewest of the replica's siblings, then the fewest in its zone, then the least
    /// load. A tie is drawn.
    pub(super) fn best_node(&self, cx: &Cx, key: ReplicaKey, among: impl Iterator<Item = NodeKey>) -> Option<NodeKey> {
        let needs = self.needs_of(key);
        let (mut best_rank, mut tied) = ((u32::MAX, u32::MAX, u64::MAX), Vec::new());
        for (compared, candidate) in among.enumerate() {
            if compared >= MOST_COMPARED && !tied.is_empty() {
                break;
            }
            let node = &self[candidate];
            if !needs.are_met_by(candidate, node) {
                continue;
            }
            let load = node.load + needs.app.requests.load_on(node.allocatable);
            let rank = (needs.app.on_node(candidate), needs.app.in_zone(node.zone), load);
            if rank < best_rank {
                best_rank = rank;
                tied.clear();
            }
            tied.extend((rank == best_rank).then_some(candidate));
        }
        tied.get(cx.dice().below(&mut self[key].seed.named("node").stream(), tied.len())).copied()
    }
}
