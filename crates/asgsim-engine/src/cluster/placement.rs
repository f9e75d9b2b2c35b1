//! Which nodes a replica may go on, and which of them is best.

use asgsim_scenario::{Preference, Service};
use smallvec::SmallVec;

use super::{App, Cluster, Node, Replica};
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

    /// A node's measure by each of the app's preferences, the weightiest first. The lowest is best.
    fn measures_of(&self, key: NodeKey, node: &Node) -> impl Iterator<Item = u64> {
        self.app.spec.preferences.iter().map(move |preference| match preference {
            Preference::FewestOnNode => self.app.on_node(key).into(),
            Preference::FewestInZone => self.app.in_zone(node.zone).into(),
            Preference::LeastLoaded => node.load + self.app.requests.load_on(node.allocatable),
            Preference::LeastCpuLeft | Preference::LeastMemoryLeft => node.measure(*preference),
        })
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

    /// The best of all the nodes that a replica fits on.
    pub(super) fn best_node(&self, cx: &Cx, key: ReplicaKey) -> Option<NodeKey> {
        let (needs, mut best) = (self.needs_of(key), Best::default());
        let Some(order) = needs.app.spec.order_in_zones() else { return self.best_among(cx, key, self.nodes.open()) };
        let mut zones: SmallVec<[_; 4]> = self.nodes.zones().map(|(zone, _)| (needs.app.in_zone(zone), zone)).collect();
        zones.sort_unstable();
        for (siblings, zone) in zones {
            if needs.app.spec.prefers_zones() && !best.tied.is_empty() && best.rank[0] < siblings.into() {
                break;
            }
            self.compare(needs, self.nodes.open_in(zone, order, needs.app.requests), &mut best);
        }
        best.draw(cx, &self[key])
    }

    pub(super) fn best_among(&self, cx: &Cx, key: ReplicaKey, among: impl Iterator<Item = NodeKey>) -> Option<NodeKey> {
        let mut best = Best::default();
        self.compare(self.needs_of(key), among, &mut best);
        best.draw(cx, &self[key])
    }

    fn compare(&self, needs: Needs<'_>, among: impl Iterator<Item = NodeKey>, best: &mut Best) {
        let mut has_found = false;
        for (compared, key) in among.enumerate() {
            if compared >= MOST_COMPARED && has_found {
                break;
            }
            if needs.are_met_by(key, &self[key]) {
                best.consider(key, needs.measures_of(key, &self[key]));
                has_found = true;
            }
        }
    }
}

/// The nodes that tie for the best rank so far.
#[derive(Default)]
struct Best {
    rank: [u64; Service::MOST_STRATEGIES],
    tied: Vec<NodeKey>,
}

impl Best {
    /// Most nodes lose by their first measure, and their others are then never worked out.
    fn consider(&mut self, node: NodeKey, measures: impl Iterator<Item = u64>) {
        for (measure, best) in measures.zip(&mut self.rank) {
            if self.tied.is_empty() || measure < *best {
                *best = measure;
                self.tied.clear();
            } else if measure > *best {
                return;
            }
        }
        self.tied.push(node);
    }

    fn draw(&self, cx: &Cx, replica: &Replica) -> Option<NodeKey> {
        self.tied.get(cx.dice().below(&mut replica.seed.named("node").stream(), self.tied.len())).copied()
    }
}
