//! Tells whether a cluster or a capacity provider that a service names is the group's.

use std::collections::{BTreeMap, BTreeSet};

use super::layout::Layout;
use super::provider::Managed;
use crate::ecs::Records;
use crate::ecs::agent::Agent;
use crate::ecs::service::StrategyItem;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Whose {
    Ours,
    Fargate,
    Other,
    /// The files do not say.
    Unknown,
}

pub(super) struct Membership<'r> {
    records: &'r Records,
    /// Every name of the group's capacity provider.
    providers: BTreeSet<String>,
    is_provider_named: bool,
    /// The name of each declared cluster by its address. One that has no name goes by its address.
    cluster_names: BTreeMap<&'r str, &'r str>,
    /// The group's cluster. There may be several entries, since sources may know it by different names.
    clusters: BTreeSet<String>,
    default_strategies: BTreeMap<&'r str, &'r [StrategyItem]>,
}

impl<'r> Membership<'r> {
    pub fn new(records: &'r Records, managed: Option<&Managed>, agent: Option<&Agent>, layout: &Layout<'r>) -> Self {
        let registered = || layout.ours.values().filter(|_| layout.lists_instances);
        let reported: Vec<_> = registered().filter_map(|it| it.provider.clone()).collect();
        let declared = records.clusters.iter().filter(|found| found.address != found.file);
        let mut membership = Self {
            records,
            is_provider_named: !reported.is_empty() || managed.is_some_and(|managed| managed.is_named),
            providers: managed.iter().flat_map(|managed| managed.names.clone()).chain(reported).collect(),
            cluster_names: declared.filter_map(|it| Some((it.address.as_str(), it.item.name.as_deref()?))).collect(),
            clusters: BTreeSet::new(),
            default_strategies: BTreeMap::new(),
        };
        let is_ours = |name: &String| membership.providers.contains(name);
        let listing = records.clusters.iter().filter(|found| found.item.providers.iter().any(is_ours));
        let uses_ours = |strategy: &[StrategyItem]| strategy.iter().filter_map(|it| it.provider.as_ref()).any(is_ours);
        let using = records.services.iter().filter(|found| uses_ours(&found.item.strategy));
        let clusters = (listing.map(|found| &found.item.name).chain(using.map(|found| &found.item.cluster)))
            .chain(registered().map(|it| &it.cluster))
            .chain(managed.map(|managed| &managed.cluster).into_iter().chain(agent.map(|agent| &agent.cluster)));
        membership.clusters = clusters.flatten().map(|name| membership.cluster_name(name).to_owned()).collect();
        for cluster in records.clusters.iter().map(|found| &found.item) {
            let Some(name) = cluster.name.as_deref().map(|name| membership.cluster_name(name)) else { continue };
            let strategy = membership.default_strategies.entry(name).or_default();
            if strategy.is_empty() {
                *strategy = &cluster.default_strategy;
            }
        }
        membership
    }

    pub fn cluster_name<'n>(&self, reference: &'n str) -> &'n str
    where
        'r: 'n,
    {
        self.cluster_names.get(reference).copied().unwrap_or(reference)
    }

    /// Whether only a deployment names this cluster, which may then be the same as any that is known by its name.
    pub fn is_unnamed(&self, name: &str) -> bool {
        self.cluster_names.contains_key(name)
    }

    pub fn cluster(&self, reference: Option<&str>) -> Whose {
        let Some(name) = reference.map(|reference| self.cluster_name(reference)) else { return Whose::Unknown };
        if self.clusters.contains(name) {
            Whose::Ours
        } else if self.clusters.iter().any(|ours| self.is_unnamed(ours) == self.is_unnamed(name)) {
            Whose::Other
        } else {
            Whose::Unknown
        }
    }

    /// A cluster's default capacity provider strategy, which may be empty, if the cluster is in the files.
    pub fn default_strategy(&self, cluster: Option<&str>) -> Option<&'r [StrategyItem]> {
        self.default_strategies.get(self.cluster_name(cluster?)).copied()
    }

    pub fn provider(&self, name: Option<&str>) -> Whose {
        match name {
            None => Whose::Unknown,
            Some("FARGATE" | "FARGATE_SPOT") => Whose::Fargate,
            Some(name) if self.providers.contains(name) => Whose::Ours,
            Some(name) if self.is_provider_named || self.records.provider_names.contains(name) => Whose::Other,
            Some(_) => Whose::Unknown,
        }
    }
}
