//! Gathers pods and their controllers into apps, and counts each app's replicas by where they are.

use std::collections::{BTreeMap, BTreeSet};

use asgsim_scenario::*;

use super::nodes::{Nodes, Suited};
use crate::kubernetes::Cluster;
use crate::kubernetes::caveats::Caveat;
use crate::kubernetes::objects::{Controller, ObjectId, Pod};
use crate::kubernetes::pod_spec::PodSpec;
use crate::kubernetes::selector::{LabelIndex, Labels};

/// An app of the cluster, before it is known whether the scenario needs it and under what name.
pub(super) struct Draft<'a> {
    pub id: &'a ObjectId,
    pub app: App,
    /// The pod or template that stands for all its replicas.
    pub spec: &'a PodSpec,
    /// The labels of each of its pods, or else of its template.
    pub labels: Vec<&'a Labels>,
    /// Whether it runs on the group.
    pub is_here: bool,
    pub caveats: BTreeSet<Caveat>,
}

pub(super) fn drafts<'a>(cluster: &'a Cluster, nodes: &Nodes<'a>) -> Vec<Draft<'a>> {
    let each = pods_by_owner(cluster).into_iter().map(|(id, pods)| {
        let controller = cluster.controllers.get(id);
        let mut draft = Draft::new(id, controller, &pods, nodes);
        let least = cluster.autoscaled.get(id).copied();
        draft.caveats.extend(least.map(|_| Caveat::Autoscaled));
        match controller {
            Some(controller) if pods.is_empty() => {
                draft.app.replicas = draft.app.replicas.or(least.filter(|_| draft.app.kind.is_scalable()));
                draft.place_unseen(controller, !cluster.pods.is_empty(), nodes);
            }
            _ if draft.app.kind == AppKind::DaemonSet => draft.place_daemons(&pods, nodes),
            _ => draft.place(&pods, controller.and_then(|controller| controller.ready), nodes),
        }
        if draft.app.zone_spread.is_some() && draft.app.ready_elsewhere > 0 {
            draft.caveats.insert(Caveat::Spread);
        }
        draft
    });
    each.collect()
}

fn pods_by_owner(cluster: &Cluster) -> BTreeMap<&ObjectId, Vec<&Pod>> {
    let mut pods: Vec<_> = cluster.pods.values().map(|pod| (&pod.owner, pod)).collect();
    // Where a ReplicaSet's name does not give its Deployment away, the Deployment's selector does.
    let strays = pods.iter().enumerate().filter(|(_, (owner, _))| owner.kind == "ReplicaSet");
    let strays = strays.filter(|(_, (owner, _))| !cluster.controllers.contains_key(owner));
    let strays = LabelIndex::new(strays.map(|(at, &(owner, pod))| (owner.namespace.as_str(), &pod.spec.labels, at)));
    for (id, controller) in cluster.controllers.iter().filter(|(id, _)| id.kind == "Deployment") {
        let selected = controller.selector.iter().flat_map(|selector| strays.select(id.namespace.as_str(), selector));
        selected.for_each(|at| pods[at].0 = id);
    }
    let mut by_owner: BTreeMap<_, _> = cluster.controllers.keys().map(|id| (id, Vec::new())).collect();
    pods.into_iter().for_each(|(owner, pod)| by_owner.entry(owner).or_default().push(pod));
    by_owner
}

/// Where a replica is. Of a surplus, the later ones are left out first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place<'a> {
    /// On the group, and on this instance if that is known.
    Here(Option<&'a InstanceId>),
    Elsewhere,
    Nowhere,
}

impl<'a> Place<'a> {
    fn of(pod: &Pod, nodes: &Nodes<'a>) -> Self {
        match pod.node.as_ref().map(|name| nodes.instance(name)) {
            None => Self::Nowhere,
            Some(None) if nodes.are_known => Self::Elsewhere,
            Some(instance) => Self::Here(instance),
        }
    }

    fn is_here(self) -> bool {
        matches!(self, Self::Here(_))
    }
}

impl<'a> Draft<'a> {
    /// A real pod is preferred to the template, since admission adds sidecars and default requests.
    fn new(id: &'a ObjectId, controller: Option<&'a Controller>, pods: &[&'a Pod], nodes: &Nodes<'a>) -> Self {
        let size = |pod: &&&Pod| (Place::of(pod, nodes).is_here(), pod.spec.requests.cpu, pod.spec.requests.memory);
        let template = controller.map(|controller| &controller.template);
        let spec = pods.iter().max_by_key(size).map(|pod| &pod.spec).or(template);
        let spec = spec.expect("an app has a pod or a controller");
        let new = || App::new(id.name.clone(), id.app_kind().unwrap_or(AppKind::StatefulSet));
        let (mut app, mut caveats) = (controller.map_or_else(new, |it| it.app.clone()), spec.caveats.clone());
        let usual = app.termination_grace_period_seconds;
        let grace_period = |spec: &PodSpec| spec.grace_period.unwrap_or(usual);
        app.namespace = id.stated_namespace().cloned();
        (app.requests, app.termination_grace_period_seconds) = (spec.requests, grace_period(spec));
        (app.local_storage, app.safe_to_evict) = (spec.local_storage, spec.safe_to_evict);
        app.pre_stop = spec.pre_stop.map(Into::into);
        if Some(spec.probe_delay) > app.ready_after.as_fixed() {
            app.ready_after = spec.probe_delay.into();
        }
        if app.kind != AppKind::DaemonSet {
            (app.one_per_node, app.zone_spread) = (spec.one_per_node, spec.zone_spread);
            app.zonal_volume |= spec.zonal_volume;
        }
        if id.app_kind().is_none() {
            app.pod_management_policy = Some(PodManagementPolicy::Parallel);
        }
        let outline = |spec: &PodSpec| (spec.requests, grace_period(spec), spec.pre_stop, spec.safe_to_evict);
        let is_outdated = |it: &PodSpec| grace_period(it) != grace_period(spec) || it.pre_stop > spec.pre_stop;
        let found = [
            (pods.iter().any(|pod| outline(&pod.spec) != outline(spec)), Caveat::PodsDiffer),
            (template.is_some_and(is_outdated), Caveat::PodsDiffer),
            (id.app_kind().is_none(), Caveat::UnknownController),
            (app.kind == AppKind::Job, Caveat::EndlessJob),
            (app.zonal_volume, Caveat::Volume),
            (nodes.suit(&spec.node_selector) != Suited::All, Caveat::NodeSelection),
        ];
        caveats.extend(found.into_iter().filter_map(|(holds, caveat)| holds.then_some(caveat)));
        caveats.extend(controller.and_then(|controller| controller.caveat));
        let labels = if pods.is_empty() { vec![&spec.labels] } else { pods.iter().map(|it| &it.spec.labels).collect() };
        Self { id, app, spec, labels, is_here: false, caveats }
    }

    /// Places an app of which the files have no pod. It is on the group unless something shows that it cannot be.
    fn place_unseen(&mut self, controller: &Controller, files_have_pods: bool, nodes: &Nodes<'_>) {
        let (app, is_daemon_set) = (&mut self.app, controller.app.kind == AppKind::DaemonSet);
        let replicas = app.starting_replicas();
        let unready = replicas.saturating_sub(controller.ready.unwrap_or(replicas));
        let has_no_pod = !is_daemon_set && nodes.are_known && (replicas == 0 || files_have_pods && unready == replicas);
        self.is_here = !has_no_pod && !controller.is_unused && nodes.suit(&self.spec.node_selector) != Suited::None;
        if self.is_here {
            app.unready_replicas = unready;
            self.caveats.extend((unready > 0).then_some(Caveat::Unready));
            self.caveats.extend(nodes.are_known.then_some(Caveat::NoPods));
        } else if is_daemon_set {
            self.labels.clear();
        } else {
            (app.ready_elsewhere, app.unready_elsewhere) = (replicas - unready, unready);
        }
    }

    fn place_daemons(&mut self, pods: &[&Pod], nodes: &Nodes<'_>) {
        let mut hosts = BTreeSet::new();
        for pod in pods {
            match Place::of(pod, nodes) {
                Place::Here(instance) => _ = hosts.insert(instance),
                _ if pod.is_ready => self.app.ready_elsewhere += 1,
                _ => self.app.unready_elsewhere += 1,
            }
        }
        self.is_here = !hosts.is_empty();
        self.caveats.extend((hosts.len() < nodes.ours.len()).then_some(Caveat::OnSomeNodes));
        // Its controller ties each pod to one node by an affinity, and where the pods are says more than any selector.
        if nodes.are_known || nodes.suit(&self.spec.node_selector) == Suited::All {
            self.caveats.remove(&Caveat::NodeSelection);
        }
    }

    /// `ready` is how many replicas the controller knows to be Ready, some of which the files may lack.
    fn place(&mut self, pods: &[&Pod], ready: Option<u32>, nodes: &Nodes<'_>) {
        let (app, seen) = (&mut self.app, pods.len() as u32);
        let replicas = app.replicas.filter(|_| app.kind.is_scalable()).unwrap_or(seen);
        (app.replicas, app.completions) = (Some(replicas), app.completions.map(|left| left.max(replicas)));
        let mut places: Vec<_> = pods.iter().map(|pod| (!pod.is_ready, Place::of(pod, nodes))).collect();
        places.sort();
        places.truncate(replicas as usize);
        let ready_seen = places.iter().filter(|(is_unready, _)| !is_unready).count() as u32;
        let unseen = replicas.saturating_sub(seen);
        app.ready_elsewhere = ready.unwrap_or(0).saturating_sub(ready_seen).min(unseen);
        app.unready_elsewhere = unseen - app.ready_elsewhere;
        let is_short = app.unready_elsewhere > 0 || places.iter().any(|(_, place)| *place == Place::Nowhere);
        let is_partial = app.ready_elsewhere > 0;
        // The scenario places the unready replicas first.
        places.sort_by_key(|(is_unready, _)| !is_unready);
        for (is_unready, place) in places {
            match place {
                Place::Here(instance) => {
                    app.instances.extend(instance.cloned());
                    app.unready_replicas += u32::from(is_unready);
                    self.is_here = true;
                }
                Place::Elsewhere if !is_unready => app.ready_elsewhere += 1,
                Place::Elsewhere | Place::Nowhere => app.unready_elsewhere += 1,
            }
        }
        let found = [
            (is_short, Caveat::Unscheduled),
            (is_partial, Caveat::MissingPods),
            (seen > replicas, Caveat::Surplus),
            (app.unready_replicas > 0, Caveat::Unready),
        ];
        self.caveats.extend(found.into_iter().filter_map(|(holds, caveat)| holds.then_some(caveat)));
    }
}
