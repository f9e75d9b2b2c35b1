//! Which of a cluster's nodes are the group's instances.

use std::collections::{BTreeMap, BTreeSet};

use asgsim_scenario::*;

use crate::Error;
use crate::description::{FromFile, Group};
use crate::kubernetes::Cluster;
use crate::kubernetes::objects::Node;
use crate::kubernetes::pod_spec::HOSTNAME_KEY;
use crate::kubernetes::selector::Labels;
use crate::notes::{Notes, some_of};
use crate::plan::Step;

/// Gives a managed node group that lists no instances those of the nodes that carry its name.
pub(in crate::join) fn adopt_instances(cluster: &Cluster, FromFile { item: group, notes, .. }: &mut FromFile<Group>) {
    let Some(name) = group.node_group.as_ref().and_then(|it| it.name.as_ref()) else { return };
    let own = cluster.nodes.values().filter(|node| node.node_group() == Some(name.as_str()));
    let instance = |node: &Node| {
        let market = if node.is_spot() { Market::Spot } else { Market::OnDemand };
        let keys = InstanceKeys::new(node.instance.clone()?);
        Some(InstanceKeys { zone: Some(node.zone()?), instance_type: node.instance_type(), market, ..keys })
    };
    let instances: Vec<_> = own.filter_map(instance).collect();
    if instances.is_empty() || group.instances.is_some() {
        return;
    }
    let (settings, size) = (&mut group.settings, instances.len() as u32);
    let mut zones: BTreeSet<_> = instances.iter().filter_map(|keys| keys.zone.clone()).collect();
    let stated = settings.availability_zones.take().unwrap_or_default();
    zones.extend(stated.into_iter().filter(|zone| !crate::declared::ZONES.contains(&zone.as_str())));
    settings.availability_zones = Some(zones.into_iter().collect());
    (settings.min_size, settings.max_size) = (settings.min_size.min(Some(size)), settings.max_size.max(Some(size)));
    (settings.desired_capacity, group.instances) = (Some(size), Some(instances));
    notes.withdraw(crate::declared::ZONES_ASSUMED);
    notes.withdraw(crate::declared::NO_DESIRED_CAPACITY);
    notes.add(format!("The instances, their zones and the desired capacity are those of the nodes of {name}."));
}

#[derive(Default)]
pub(super) struct Nodes<'a> {
    /// The nodes of the instances that run at the start.
    pub ours: BTreeMap<&'a InstanceId, &'a Node>,
    /// Whether the files show which nodes those are. If not, every pod is taken to be on the group.
    pub are_known: bool,
    instance_by_name: BTreeMap<&'a Name, &'a InstanceId>,
    /// How many of ours have each label.
    labels: BTreeMap<(&'a str, &'a str), usize>,
}

/// Whether the nodes of the group suit a node selector.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Suited {
    None,
    Unsure,
    All,
}

impl<'a> Nodes<'a> {
    pub fn join(cluster: &'a Cluster, instances: Option<&[InstanceKeys]>, notes: &mut Notes) -> Result<Self, Error> {
        let running = instances.into_iter().flatten().filter(|keys| keys.state.is_none_or(State::may_be_node));
        let running: BTreeSet<_> = running.map(|keys| &keys.id).collect();
        let has_ids = cluster.nodes.values().any(|node| node.instance.is_some());
        let mut nodes = Self { are_known: has_ids && instances.is_some(), ..Self::default() };
        for (id, node) in &cluster.nodes {
            let Some(instance) = node.instance.as_ref().filter(|id| running.contains(id)) else { continue };
            nodes.ours.insert(instance, node);
            nodes.instance_by_name.insert(&id.name, instance);
        }
        for (key, value) in nodes.ours.values().flat_map(|node| &node.labels) {
            *nodes.labels.entry((key, value)).or_default() += 1;
        }
        if nodes.ours.is_empty() && has_ids && !running.is_empty() {
            return Err(Error::new(format!("no node in the files is an instance of the group: {}", some_of(running)))
                .help("check kubectl's context and --group, and save the group and the nodes at the same time")
                .help("to put every pod on this group all the same, leave the nodes out"));
        }
        if !nodes.are_known {
            let why = match (cluster.nodes.is_empty(), has_ids) {
                (true, _) => "The files have no nodes",
                (_, false) => "No node has a providerID",
                (_, true) => "The files do not show which nodes are the group's",
            };
            notes.add(format!(
                "{why}, so every pod is taken to be on the group, and a node has room for any number. Set \
                 kubernetes.allocatable, or import the group's instances and `kubectl get nodes -o json` too."
            ));
        } else {
            nodes.note_differences(cluster, &running, notes);
        }
        Ok(nodes)
    }

    fn note_differences(&self, cluster: &Cluster, running: &BTreeSet<&InstanceId>, notes: &mut Notes) {
        let mut note = |text: &str, list: String| (!list.is_empty()).then(|| notes.add(format!("{text}: {list}.")));
        let nodeless = running.iter().filter(|id| !self.ours.contains_key(**id));
        note("The files have no node for these instances, so each starts as an empty, Ready one", some_of(nodeless));
        let unready = self.ours.iter().filter(|(_, node)| !node.is_ready).map(|(id, _)| id);
        note("These nodes are not Ready, but are so in the scenario", some_of(unready));
        let taints: BTreeSet<_> = self.ours.values().flat_map(|node| &node.taints).collect();
        note("Taints are not modelled, so these keep no pod off the group's nodes", some_of(taints));
        let others = cluster.nodes.len() - self.instance_by_name.len();
        if others > 0 {
            let karpenter = match cluster.nodes.values().filter(|node| node.is_karpenters()).count() {
                0 => String::new(),
                many => format!(" Karpenter, which has {many} of them, is not modelled, and adds none."),
            };
            notes.add(format!(
                "The cluster has {} outside the group. Replicas there count toward budgets, but a replacement is \
                 placed only on the group.{karpenter}",
                count(others, "node")
            ));
        }
    }

    /// The instance of the node with this name, if that is one of the group's.
    pub fn instance(&self, name: &Name) -> Option<&'a InstanceId> {
        self.instance_by_name.get(name).copied()
    }

    pub fn suit(&self, selector: &Labels) -> Suited {
        let each = selector.iter().map(|(key, value)| match self.labels.get(&(key, value)) {
            // A new node has a new name.
            Some(many) if *many == self.ours.len() && key != HOSTNAME_KEY => Suited::All,
            None if self.are_known => Suited::None,
            None if key.ends_with("kubernetes.io/os") && value == "linux" => Suited::All,
            _ => Suited::Unsure,
        });
        each.min().unwrap_or(Suited::All)
    }

    pub fn cordons(&self) -> Vec<Step> {
        let cordon = |id: &InstanceId| Command::Cordon { instance_id: id.clone().into() };
        let cordoned = self.ours.iter().filter(|(_, node)| node.is_cordoned);
        cordoned.map(|(id, _)| Step::new(Time::ZERO, "This node is cordoned already.", cordon(id))).collect()
    }
}
