//! Cluster Autoscaler. It scans on its own period, but only after something has changed or a wait of its own is over.

mod scale_down;
mod scale_up;
mod unneeded;

use asgsim_kernel::{Span, Time, TimerId};
use asgsim_scenario::{ClusterAutoscaler, Kubernetes};

use self::scale_down::ScaleDown;
use self::scale_up::ScaleUp;
use super::ControlPlane;
use crate::cx::Cx;
use crate::keys::{Key, NodeKey};
use crate::orchestrator::{Census, View};
use crate::timer::{AutoscalerTimer, KubernetesTimer};

#[derive(Clone)]
pub(super) struct Autoscaler {
    flags: ClusterAutoscaler,
    up: ScaleUp,
    down: ScaleDown,
    last_scan: Option<Time>,
    next_scan: Option<TimerId>,
}

/// What a scan reads besides the cluster.
#[derive(Clone, Copy)]
pub(super) struct Inputs<'a> {
    pub view: View<'a>,
    pub kubernetes: &'a Kubernetes,
    pub census: &'a Census,
    /// No node is removed during an update of the node group, whose spare nodes would otherwise be unneeded.
    pub is_updating: bool,
}

/// The earliest moment at which a wait that a scan has met is over.
struct Wake {
    now: Time,
    at: Time,
}

impl Wake {
    /// Whether this moment has come. If not, there is a scan once it has.
    fn has_come(&mut self, moment: Time) -> bool {
        self.scan_at(moment);
        moment <= self.now
    }

    fn scan_at(&mut self, moment: Time) {
        if moment > self.now {
            self.at = self.at.min(moment);
        }
    }
}

impl Autoscaler {
    pub fn new(flags: &ClusterAutoscaler) -> Self {
        let (flags, down) = (flags.clone(), ScaleDown::new(flags));
        Self { flags, up: ScaleUp::default(), down, last_scan: None, next_scan: None }
    }

    pub fn is_adding_nodes(&self) -> bool {
        self.up.is_under_way()
    }

    /// Something has changed, on this node if on any, so the next scan may find something to do.
    pub fn note_change(&mut self, cx: &mut Cx, node: Option<NodeKey>) {
        if let Some(node) = node {
            self.down.note_changed(node);
        }
        self.plan_scan(cx, cx.now());
    }

    fn plan_scan(&mut self, cx: &mut Cx, from: Time) {
        let from = self.last_scan.map_or(from, |last| from.max(last + Span::from_nanos(1)));
        let at = Time::ZERO + from.elapsed().ceil_to(self.flags.scan_interval);
        if self.next_scan.is_none_or(|planned| at < planned.at()) {
            cx.cancel(self.next_scan.take());
            self.next_scan = Some(cx.set_timer(at, KubernetesTimer::Autoscaler(AutoscalerTimer::Scan)));
        }
    }

    pub fn fire(&mut self, plane: &mut ControlPlane<'_>, inputs: Inputs<'_>, timer: AutoscalerTimer) {
        match timer {
            AutoscalerTimer::Scan => self.scan(plane, inputs),
            AutoscalerTimer::Drain(key) => self.down.drain(plane, &self.flags, key),
        }
    }

    fn scan(&mut self, plane: &mut ControlPlane<'_>, inputs: Inputs<'_>) {
        let (flags, now, nodes) = (&self.flags, plane.cx.now(), plane.cluster.nodes().count());
        (self.last_scan, self.next_scan) = (Some(now), None);
        let is_halted = nodes.unready > flags.ok_total_unready_count
            && f64::from(nodes.unready) * 100.0 > f64::from(nodes.all) * flags.max_total_unready_percentage;
        let mut wake = Wake { now, at: Time::NEVER };
        if !is_halted && self.up.scan(plane, flags, inputs, &mut wake) {
            self.down.pause(now + flags.scale_down_delay_after_add);
        }
        if is_halted || inputs.is_updating || !flags.scale_down_enabled {
            self.down.forget_unneeded();
        } else {
            self.down.scan(plane, flags, inputs, &mut wake);
        }
        if wake.at != Time::NEVER {
            self.plan_scan(plane.cx, wake.at);
        }
    }

    pub fn note_drain_ended(&mut self, plane: &mut ControlPlane<'_>, view: View<'_>, key: Key, has_succeeded: bool) {
        if has_succeeded { self.down.terminate(plane, view, key) } else { self.note_failure(plane, key) }
    }

    /// A node could not be drained, or the group would not terminate it.
    pub fn note_failure(&mut self, plane: &mut ControlPlane<'_>, key: Key) {
        self.down.call_off(plane, &self.flags, key);
        self.plan_scan(plane.cx, plane.cx.now());
    }

    /// An instance has begun to leave the group, at its request or not.
    pub fn note_leaving(&mut self, plane: &mut ControlPlane<'_>, key: Key) {
        self.down.note_leaving(plane, &self.flags, key);
    }

    pub fn forget(&mut self, plane: &mut ControlPlane<'_>, key: Key) {
        self.down.forget(plane, key);
    }
}
