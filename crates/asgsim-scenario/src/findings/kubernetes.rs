//! Settings of a cluster whose harm no run would show.

use crate::*;

pub(super) fn findings(scenario: &Scenario) -> Option<Finding> {
    let kubernetes = scenario.kubernetes.as_ref()?;
    let handler = kubernetes.node_termination_handler.as_ref().and_then(|it| it.pod_termination_grace_period.0);
    let autoscaler = kubernetes.cluster_autoscaler.as_ref().filter(|it| it.scale_down_enabled);
    let drains = scenario.actions.iter().filter_map(|action| match &action.command {
        Command::Drain(drain) => Some((drain.grace_period?.0?, "A `drain`")),
        _ => None,
    });
    let (grace, drainer) = drains
        .chain(handler.map(|grace| (grace, "The termination handler")))
        .chain(autoscaler.map(|it| (it.max_graceful_termination_sec, "Cluster Autoscaler")))
        .min()?;
    // With no `stops_after`, a replica exits within whatever time it is given.
    let is_hidden = |app: &&App| {
        app.kind != AppKind::DaemonSet && app.stops_after.is_none() && app.termination_grace_period_seconds > grace
    };
    let app = kubernetes.apps.iter().filter(is_hidden).max_by_key(|app| app.termination_grace_period_seconds)?;
    let message = format!(
        "{drainer} gives a pod {grace} to stop, and {} asks for {}. It has no `stops_after`, so it is taken to exit in \
         time all the same. Set that to see whether it is killed.",
        app.name, app.termination_grace_period_seconds
    );
    Some(Finding::new("grace-period-shortened", message))
}
