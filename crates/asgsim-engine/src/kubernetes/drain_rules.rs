//! How each drainer goes about a drain. All of them are variations of `kubectl drain`.

use asgsim_kernel::Span;
use asgsim_scenario::{App, AppKind, ClusterAutoscaler, Drain, NodeTerminationHandler};

use super::pods::Grace;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct DrainRules {
    /// The time between retries of a refused eviction.
    pub retries_every: Span,
    /// How often it looks whether the evicted pods are gone.
    pub polls_every: Span,
    /// It fails after this long.
    pub timeout: Option<Span>,
    /// It fails after this long if an eviction is still refused.
    pub eviction_timeout: Option<Span>,
    /// Whether it also retries an eviction that ends in an error, and so fails only at a timeout.
    pub retries_errors: bool,
    pub grace: Grace,
    /// Whether it deletes pods without asking their budgets.
    pub deletes: bool,
    accepts_bare_pods: bool,
    accepts_daemon_sets: bool,
    accepts_local_storage: bool,
}

impl DrainRules {
    /// `kubectl drain --ignore-daemonsets --delete-emptydir-data --force`
    pub const KUBECTL: Self = Self {
        retries_every: Span::from_secs(5),
        polls_every: Span::SECOND,
        timeout: None,
        eviction_timeout: None,
        retries_errors: false,
        grace: Grace::Own,
        deletes: false,
        accepts_bare_pods: true,
        accepts_daemon_sets: true,
        accepts_local_storage: true,
    };

    pub fn of_action(drain: &Drain) -> Self {
        Self {
            timeout: drain.timeout.filter(|timeout| !timeout.is_zero()),
            grace: drain.grace_period.and_then(|grace| grace.0).map_or(Grace::Own, Grace::Exactly),
            deletes: drain.disable_eviction.unwrap_or(false),
            accepts_bare_pods: drain.force.unwrap_or(true),
            accepts_daemon_sets: drain.ignore_daemonsets.unwrap_or(true),
            accepts_local_storage: drain.delete_emptydir_data.unwrap_or(true),
            ..Self::KUBECTL
        }
    }

    pub fn of_termination_handler(handler: &NodeTerminationHandler) -> Self {
        Self {
            timeout: Some(handler.node_termination_grace_period).filter(|timeout| !timeout.is_zero()),
            grace: handler.pod_termination_grace_period.0.map_or(Grace::Own, Grace::Exactly),
            accepts_daemon_sets: handler.ignore_daemon_sets,
            accepts_local_storage: handler.delete_local_data,
            ..Self::KUBECTL
        }
    }

    pub fn of_eks(timeout: Span) -> Self {
        Self { timeout: Some(timeout), retries_errors: true, ..Self::KUBECTL }
    }

    pub fn of_autoscaler(autoscaler: &ClusterAutoscaler) -> Self {
        const WAIT_PAST_GRACE: Span = Span::from_secs(30);
        Self {
            retries_every: Span::from_secs(10),
            polls_every: Span::from_secs(5),
            timeout: Some(autoscaler.max_pod_eviction_time + autoscaler.max_graceful_termination_sec + WAIT_PAST_GRACE),
            eviction_timeout: Some(autoscaler.max_pod_eviction_time),
            retries_errors: true,
            grace: Grace::OwnUpTo(autoscaler.max_graceful_termination_sec),
            ..Self::KUBECTL
        }
    }

    /// The flag that a node with a pod of this app needs, if the drain lacks one.
    pub fn missing_flag(&self, app: &App) -> Option<&'static str> {
        match app.kind {
            AppKind::DaemonSet => (!self.accepts_daemon_sets).then_some("--ignore-daemonsets"),
            _ if app.local_storage && !self.accepts_local_storage => Some("--delete-emptydir-data"),
            AppKind::Pod if !self.accepts_bare_pods => Some("--force"),
            _ => None,
        }
    }
}
