//! An app of the scenario as the cluster needs it, and how the kubelet stops one of its pods.

use asgsim_kernel::Span;
use asgsim_scenario::{AnyApp, App, AppKind, Preference, Workload};

use crate::cluster::{AppSpec, Cluster, Stop};
use crate::cx::Cx;
use crate::event::StopCause;
use crate::keys::ReplicaKey;

/// The least time from SIGTERM to SIGKILL, however late a preStop hook has made the first.
const LEAST_TIME_TO_EXIT: Span = Span::from_secs(2);

/// The grace period that a deletion gives a pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Grace {
    Own,
    OwnUpTo(Span),
    Exactly(Span),
}

pub(super) fn spec_of(app: &App, workloads: &[Workload]) -> AppSpec {
    AppSpec {
        keeps_identity: app.kind == AppKind::StatefulSet,
        preferences: vec![Preference::FewestOnNode, Preference::FewestInZone, Preference::LeastLoaded],
        max_zone_skew: app.zone_spread.map(|spread| spread.max_skew),
        has_volumes: app.zonal_volume,
        ready_elsewhere: app.ready_elsewhere,
        unready_elsewhere: app.unready_elsewhere,
        ..AppSpec::new(AnyApp::Kubernetes(app), workloads)
    }
}

/// Deletes a pod of this app gracefully. Its preStop hook runs first, and spends the grace period.
pub(super) fn delete(cx: &mut Cx, cluster: &mut Cluster, app: &App, key: ReplicaKey, cause: StopCause, grace: Grace) {
    let grace = match grace {
        Grace::Own => app.termination_grace_period_seconds,
        Grace::OwnUpTo(most) => app.termination_grace_period_seconds.min(most),
        Grace::Exactly(grace) => grace,
    };
    let pre_stop = app.pre_stop.as_ref().map_or(Span::ZERO, |time| cluster[key].draw(cx, "pre-stop", time)).min(grace);
    let killed_after = grace.max(pre_stop + LEAST_TIME_TO_EXIT);
    cluster.stop(cx, key, Stop { cause, sigterm_after: pre_stop, killed_after, deregisters: false });
}
