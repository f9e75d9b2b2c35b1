//! Adding nodes for the pods that fit on none, and giving up on nodes that never come.

use std::cmp::Reverse;

use asgsim_kernel::{Span, Time};
use asgsim_scenario::ClusterAutoscaler;

use super::{Inputs, Wake};
use crate::cluster::{Cluster, Resources};
use crate::event::Drainer;
use crate::kubernetes::ControlPlane;
use crate::orchestrator::calls;

#[derive(Clone, Default)]
pub(super) struct ScaleUp {
    /// When it last asked for nodes, until they have all joined.
    asked_at: Option<Time>,
    /// The last backoff and its end, until a scale-up succeeds.
    backoff: Option<(Span, Time)>,
}

impl ScaleUp {
    pub fn is_under_way(&self) -> bool {
        self.asked_at.is_some()
    }

    /// Says whether it has asked for more nodes.
    pub fn scan(
        &mut self,
        plane: &mut ControlPlane<'_>,
        flags: &ClusterAutoscaler,
        inputs: Inputs<'_>,
        wake: &mut Wake,
    ) -> bool {
        let (group, upcoming) = (inputs.view.settings.group(), inputs.census.upcoming(inputs.view));
        if upcoming == 0 && self.asked_at.take().is_some() {
            self.backoff = None;
        }
        if self.give_up_on_late_nodes(plane, flags, inputs, wake) {
            return false;
        }
        let most = upcoming + u64::from(group.max_size - group.desired_capacity);
        let lacking = nodes_needed(plane.cluster, inputs, most).saturating_sub(upcoming) as u32;
        if lacking == 0 || self.backoff.is_some_and(|(_, ends)| !wake.has_come(ends)) {
            return false;
        }
        self.asked_at = Some(wake.now);
        calls::set_desired_capacity(plane.cluster, Drainer::ClusterAutoscaler, group.desired_capacity + lacking);
        true
    }

    /// Says whether there were any.
    fn give_up_on_late_nodes(
        &mut self,
        plane: &mut ControlPlane<'_>,
        flags: &ClusterAutoscaler,
        Inputs { view, census, .. }: Inputs<'_>,
        wake: &mut Wake,
    ) -> bool {
        let group = view.settings.group();
        let mut is_late = |since: Time| wake.has_come(since + flags.max_node_provision_time);
        let has_failed = self.asked_at.is_some_and(&mut is_late);
        let launched = view.fleet.totals().capacity.clamp(group.min_size.into(), group.desired_capacity.into()) as u32;
        let desired = if has_failed { launched } else { group.desired_capacity };
        if desired < group.desired_capacity {
            calls::set_desired_capacity(plane.cluster, Drainer::ClusterAutoscaler, desired);
        }
        let late = census.booting().take_while(|(since, _)| is_late(*since)).take((desired - group.min_size) as usize);
        let late: Vec<_> = late.collect();
        for (_, key) in &late {
            calls::terminate(plane.cluster, view, *key, Drainer::ClusterAutoscaler, true);
        }
        if has_failed {
            let doubled = self.backoff.map(|(last, _)| (last * 2).min(flags.max_node_group_backoff_duration));
            let backoff = doubled.unwrap_or(flags.initial_node_group_backoff_duration);
            (self.asked_at, self.backoff) = (None, Some((backoff, wake.now + backoff)));
            wake.scan_at(wake.now + backoff);
        }
        has_failed || !late.is_empty()
    }
}

/// How many new nodes the waiting pods would fill, up to `most`. The largest pods are packed first.
fn nodes_needed(cluster: &Cluster, Inputs { view, kubernetes, .. }: Inputs<'_>, most: u64) -> u64 {
    let mut unplaced: Vec<_> = cluster.unplaced().map(|(replica, count)| (cluster.needs_of(replica), count)).collect();
    unplaced.retain(|(needs, _)| needs.zone.is_none_or(|zone| view.settings.enabled_zones().contains(&zone)));
    if unplaced.is_empty() {
        return 0;
    }
    // It takes every node of a group to be like one of its first instance type.
    let group = view.settings.group();
    let first_type = group.instance_types().first().map(|listed| &listed.instance_type);
    let allocatable = kubernetes.allocatable_of(group, first_type);
    let (whole, empty) = (Resources::of_node(allocatable), cluster.room_beside_daemons(allocatable));
    unplaced.retain(|(needs, _)| needs.app.requests.fits_in(empty));
    unplaced.sort_by_cached_key(|(needs, _)| Reverse(needs.app.requests.load_on(whole)));
    let smallest = unplaced.iter().map(|(needs, _)| needs.app.requests).fold(empty, Resources::least);
    let (mut nodes, mut with_room) = (0, Vec::new());
    for (needs, mut left) in unplaced {
        let (requests, most_on_one) = (needs.app.requests, if needs.app.spec.one_per_node { 1 } else { u64::MAX });
        for index in 0.. {
            if left == 0 || (index == with_room.len() && nodes == most) {
                break;
            } else if index == with_room.len() {
                with_room.push(empty);
                nodes += 1;
            }
            let packed = requests.times_in(with_room[index]).min(most_on_one).min(left);
            with_room[index] = with_room[index] - requests.times(packed);
            left -= packed;
        }
        with_room.retain(|room| smallest.fits_in(*room));
    }
    nodes
}
