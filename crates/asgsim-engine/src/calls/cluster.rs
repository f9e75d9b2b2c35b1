//! The nodes and apps that the calls of either orchestrator name.

use asgsim_scenario::{Name, Target};

use super::{Answer, Call, require};
use crate::cluster::Cluster;
use crate::keys::{AppKey, NodeKey};

impl Call<'_> {
    /// The node that the entry at this place in a list means. A choice is made among those that it `suits`. An instance
    /// that has been detached from the group is still a node.
    pub(super) fn resolve_node(
        &self,
        cluster: &Cluster,
        target: &Target,
        place: usize,
        suits: impl Fn(NodeKey) -> bool,
    ) -> Answer<NodeKey> {
        let node_of = |key| cluster.nodes().of_instance(key);
        let named = self.resolve_named(target);
        let key = named.map_or_else(|| self.resolve(target, place, |key| node_of(key).is_some_and(&suits)), Ok)?;
        Ok(node_of(key).ok_or_else(|| {
            format!("The instance {} has not joined the cluster, or has left it.", self.fleet[key].id)
        })?)
    }

    pub(super) fn scalable_app(&self, cluster: &Cluster, name: &Name, noun: &str) -> Answer<AppKey> {
        let app = cluster.find_app(name).ok_or_else(|| format!("There is no {noun} named {name}."))?;
        let kind = cluster[app].spec.kind;
        require!(kind.is_scalable(), "The {noun} {name} is a {kind}, which cannot be scaled.");
        Ok(app)
    }
}
