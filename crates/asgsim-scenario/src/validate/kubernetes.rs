//! The `[kubernetes]` table.

use super::Checker;
use super::cluster::Apps;
use crate::read::KeyPath;
use crate::*;

impl Checker {
    pub(super) fn kubernetes(&mut self, kubernetes: &Kubernetes, group: &Group, apps: &Apps<'_>) {
        let path = KeyPath::from("kubernetes");
        kubernetes.apps.iter().enumerate().for_each(|(index, app)| self.app(app, &path.to("apps").to(index)));
        self.budgets(&kubernetes.pod_disruption_budgets, apps, &path.to("pod_disruption_budgets"));
        if let Some(handler) = &kubernetes.node_termination_handler {
            self.termination_handler(handler, &path.to("node_termination_handler"));
        }
        if let Some(node_group) = &kubernetes.managed_node_group {
            let path = path.to("managed_node_group");
            self.only_for(Provider::Aws, path.clone(), "managed_node_group", None);
            if group.has_weights() {
                self.report(
                    path.clone(),
                    "cannot be used with `weighted_capacity`, which a managed node group does not have",
                );
            }
            self.update_config(node_group.update_config, &path.to("update_config"));
            self.at_least(path.to("scale_in_drain_timeout"), Some(node_group.scale_in_drain_timeout), Span::SECOND);
        }
        if let Some(autoscaler) = &kubernetes.cluster_autoscaler {
            self.autoscaler(autoscaler, &path.to("cluster_autoscaler"));
        }
    }

    fn app(&mut self, app: &App, path: &KeyPath) {
        use AppKind::*;
        const NOT_DAEMONS: &[AppKind] = &[Deployment, StatefulSet, Job, Pod];
        let suited: [(_, _, &[_]); 11] = [
            ("replicas", app.replicas.is_some(), NOT_DAEMONS),
            ("instances", !app.instances.is_empty(), NOT_DAEMONS),
            ("unready_replicas", app.unready_replicas > 0, NOT_DAEMONS),
            ("zone_spread", app.zone_spread.is_some(), NOT_DAEMONS),
            ("zonal_volume", app.zonal_volume, NOT_DAEMONS),
            ("pod_management_policy", app.pod_management_policy.is_some(), &[StatefulSet]),
            ("min_ready_seconds", app.min_ready_seconds.is_some(), &[StatefulSet]),
            ("runs_for", app.runs_for.is_some(), &[Job]),
            ("completions", app.completions.is_some(), &[Job]),
            ("backoff_limit", app.backoff_limit.is_some(), &[Job]),
            ("pod_replacement_policy", app.pod_replacement_policy.is_some(), &[Job]),
        ];
        for (key, ..) in suited.into_iter().filter(|(_, given, kinds)| *given && !kinds.contains(&app.kind)) {
            self.report(path.to(key), format!("does not apply to a {}", app.kind));
        }
        self.within(path.to("completions"), app.completions, 1..=limits::REPLICAS);
        self.within(path.to("zone_spread").to("max_skew"), app.zone_spread.map(|it| it.max_skew), 1..=limits::REPLICAS);
        let (all, set_apart) = (app.starting_replicas(), app.replicas_elsewhere().saturating_add(app.unready_replicas));
        if set_apart > all && app.kind != DaemonSet {
            let keys = "`unready_replicas`, `ready_elsewhere` and `unready_elsewhere`";
            self.report(path.clone(), format!("has {}, but {keys} come to {set_apart}", count(all, "replica")));
        }
    }

    fn budgets(&mut self, budgets: &[DisruptionBudget], apps: &Apps<'_>, list: &KeyPath) {
        self.distinct(list, Some("name"), budgets.iter().map(|budget| Some(budget.name.as_str())));
        for (index, budget) in budgets.iter().enumerate() {
            let (path, covered) = (list.to(index), list.to(index).to("apps"));
            self.distinct(&covered, None, budget.apps.iter().map(|app| Some(app.as_str())));
            budget.apps.iter().enumerate().for_each(|(index, app)| _ = self.app_named(app, apps, covered.to(index)));
            if budget.apps.is_empty() {
                self.report(covered, "is empty, so the budget covers no pod");
            }
            if budget.min_available.is_some() == budget.max_unavailable.is_some() {
                self.report(path, "takes one of `min_available` and `max_unavailable`");
            }
        }
    }

    fn termination_handler(&mut self, handler: &NodeTerminationHandler, path: &KeyPath) {
        self.only_for(Provider::Aws, path.clone(), "node_termination_handler", None);
        self.within(path.to("workers"), Some(handler.workers), 1..=limits::INSTANCES);
        self.at_least(path.to("retry_after"), Some(handler.retry_after), Span::SECOND);
        let (interval, until) = (handler.heartbeat_interval.0, handler.heartbeat_until.0);
        self.within(
            path.to("heartbeat_interval"),
            interval,
            NodeTerminationHandler::SHORTEST_HEARTBEAT_INTERVAL..=Span::HOUR,
        );
        self.within(path.to("heartbeat_until"), until, Span::MINUTE..=Span::HOUR * 48);
        if until.is_some_and(|until| interval.is_none_or(|interval| interval > until)) {
            self.report(path.to("heartbeat_until"), "needs a `heartbeat_interval` that is no longer than it");
        }
        if interval.is_some() && handler.mode == TerminationHandlerMode::Imds {
            self.report(path.to("heartbeat_interval"), "is only for queue mode").help(r#"set mode = "queue""#);
        }
    }

    pub(super) fn update_config(&mut self, config: UpdateConfig, path: &KeyPath) {
        self.within(path.to("max_unavailable"), config.max_unavailable, 1..=UpdateConfig::MOST_UNAVAILABLE);
        self.within(path.to("max_unavailable_percentage"), config.max_unavailable_percentage, 1..=100);
        if config.max_unavailable.is_some() && config.max_unavailable_percentage.is_some() {
            self.report(path.to("max_unavailable_percentage"), "give this or `max_unavailable`, not both");
        }
    }

    fn autoscaler(&mut self, it: &ClusterAutoscaler, path: &KeyPath) {
        self.at_least(path.to("scan_interval"), Some(it.scan_interval), Span::SECOND);
        self.at_least(path.to("max_node_provision_time"), Some(it.max_node_provision_time), Span::SECOND);
        self.at_least(path.to("max_pod_eviction_time"), Some(it.max_pod_eviction_time), Span::SECOND);
        self.within(path.to("max_total_unready_percentage"), Some(it.max_total_unready_percentage), 0.0..=100.0);
        self.within(path.to("scale_down_utilization_threshold"), Some(it.scale_down_utilization_threshold), 0.0..=1.0);
        self.within(path.to("max_scale_down_parallelism"), Some(it.max_scale_down_parallelism), 1..=limits::INSTANCES);
        self.within(path.to("max_drain_parallelism"), Some(it.max_drain_parallelism), 1..=limits::INSTANCES);
    }
}
