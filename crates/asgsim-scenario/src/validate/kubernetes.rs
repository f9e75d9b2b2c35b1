//! The `[kubernetes]` table, and the keys elsewhere that need it.

use std::collections::{BTreeMap, BTreeSet};

use super::Checker;
use crate::read::{KeyPath, did_you_mean};
use crate::*;

const ADD_TABLE: &str = "describe the pods in [kubernetes]";

/// A scenario's apps, by name.
type Apps<'a> = BTreeMap<&'a Name, &'a App>;

impl Checker {
    pub(super) fn kubernetes(&mut self, file: &ScenarioFile, group: &Group, instances: &[Instance]) {
        let apps: Apps<'_> = file.kubernetes.iter().flat_map(|it| &it.apps).map(|app| (&app.name, app)).collect();
        self.uses_of_kubernetes(file, &apps);
        let Some(kubernetes) = &file.kubernetes else { return };
        let path = KeyPath::from("kubernetes");
        let list = path.to("apps");
        self.distinct(&list, Some("name"), kubernetes.apps.iter().map(|app| Some(app.name.as_str())));
        kubernetes.apps.iter().enumerate().for_each(|(index, app)| self.app(app, &list.to(index)));
        let replicas = kubernetes.apps.iter().map(|app| u64::from(app.starting_replicas())).sum::<u64>();
        if replicas > limits::REPLICAS.into() {
            self.report(list, format!("is above asgsim's limit of {} replicas", limits::REPLICAS));
            return;
        }
        self.starting_nodes(kubernetes, group, instances);
        self.budgets(&kubernetes.pod_disruption_budgets, &apps, &path.to("pod_disruption_budgets"));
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

    fn uses_of_kubernetes(&mut self, file: &ScenarioFile, apps: &Apps<'_>) {
        let has_cluster = file.kubernetes.is_some();
        let drains = |it: &Option<Handler>| it.as_ref().is_some_and(Handler::drains) && !has_cluster;
        for (index, _) in file.lifecycle_hooks.iter().enumerate().filter(|(_, hook)| drains(&hook.handler)) {
            let path = KeyPath::from("lifecycle_hooks").to(index).to("handler").to("completes_after");
            self.report(path, "there are no pods to drain").help(ADD_TABLE);
        }
        for (index, action) in file.actions.iter().enumerate() {
            let path = KeyPath::from("actions").to(index);
            match &action.command {
                Command::PutLifecycleHook(put) if drains(&put.handler) => {
                    self.report(path.to("handler").to("completes_after"), "there are no pods to drain").help(ADD_TABLE);
                }
                command if command.is_for_kubernetes() && !has_cluster => {
                    self.report(path, format!("`{}` needs a cluster", command.name())).help(ADD_TABLE);
                }
                Command::UpdateNodegroupVersion { .. }
                    if file.kubernetes.as_ref().is_some_and(|it| it.managed_node_group.is_none()) =>
                {
                    self.report(path, "the group is not a managed node group")
                        .help("add [kubernetes.managed_node_group], or use start-instance-refresh");
                }
                Command::Scale { app, .. } => {
                    if let Some(app) = self.app_named(app, apps, path.to("app")).filter(|it| !it.kind.is_scalable()) {
                        self.report(path.to("app"), format!("{} is a {}, which cannot be scaled", app.name, app.kind));
                    }
                }
                _ => {}
            }
        }
        for (index, workload) in file.workloads.iter().enumerate() {
            let (Some(app), path) = (&workload.served_by, KeyPath::from("workloads").to(index)) else { continue };
            self.app_named(app, apps, path.to("served_by"));
            if workload.worker.is_some() {
                self.report(
                    path.to("worker"),
                    "is for a worker on an instance, and this work runs on an app's replicas",
                );
            }
        }
    }

    fn app_named<'a>(&mut self, name: &Name, apps: &Apps<'a>, path: KeyPath) -> Option<&'a App> {
        if !apps.contains_key(name) {
            let known = apps.keys().map(|name| name.as_str());
            let help = if apps.is_empty() { ADD_TABLE.into() } else { did_you_mean(name.as_str(), known) };
            self.report(path, format!("there is no app named {name:?}")).help(help);
        }
        apps.get(name).copied()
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

    /// The starting replicas that are placed on named instances must have room there, beside the DaemonSets' pods.
    fn starting_nodes(&mut self, kubernetes: &Kubernetes, group: &Group, listed: &[Instance]) {
        let (list, fleet) = (KeyPath::from("kubernetes").to("apps"), StartingFleet::new(group, listed));
        let daemons = kubernetes.apps.iter().filter(|app| app.kind == AppKind::DaemonSet);
        let daemons = daemons.fold(Requested::default(), |sum, app| sum.and(app.requests));
        if let Some(excess) = daemons.excess_over(fleet.roomiest(kubernetes)) {
            self.report(list, format!("the DaemonSets alone request {excess}"));
            return;
        }
        let mut nodes = BTreeMap::new();
        for (index, app) in kubernetes.apps.iter().enumerate().filter(|(_, app)| app.kind != AppKind::DaemonSet) {
            let (path, mut taken) = (list.to(index).to("instances"), BTreeSet::new());
            if !app.instances.is_empty() && listed.is_empty() && group.has_weights() {
                self.report(path, "with weights, it is not known beforehand how many instances start")
                    .help("list them in [[instances]]");
                continue;
            }
            if let Some(id) = app.instances.iter().find(|id| fleet.allocatable(id, kubernetes).is_none()) {
                self.report(path, format!("{id} is not among the instances that run at the start"));
                continue;
            }
            let fault = app.instances.iter().cycle().take(app.starting_replicas_here() as usize).find_map(|id| {
                if app.one_per_node && !taken.insert(id) {
                    return Some(format!("{id} would have two of its replicas, but it is `one_per_node`"));
                }
                let requested = nodes.entry(id).or_insert(daemons);
                *requested = requested.and(app.requests);
                let excess = requested.excess_over(fleet.allocatable(id, kubernetes)?)?;
                Some(format!("the pods on {id} would request {excess}"))
            });
            if let Some(fault) = fault {
                self.report(path, fault).help("name more instances, or leave `instances` out to have them scheduled");
            }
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

/// The instances that are nodes at t=0, as far as that is known before a run.
struct StartingFleet<'a> {
    group: &'a Group,
    listed: BTreeMap<&'a InstanceId, &'a Instance>,
}

impl<'a> StartingFleet<'a> {
    fn new(group: &'a Group, listed: &'a [Instance]) -> Self {
        Self { group, listed: listed.iter().map(|instance| (&instance.id, instance)).collect() }
    }

    /// The most that the node on this instance can have room for, if there is one.
    fn allocatable(&self, id: &InstanceId, kubernetes: &Kubernetes) -> Option<Allocatable> {
        if self.listed.is_empty() {
            let number: u32 = id.as_str().strip_prefix("i-")?.parse().ok()?;
            let exists = (1..=self.group.desired_capacity).contains(&number) && *id == format!("i-{number}").as_str();
            return exists.then(|| self.roomiest(kubernetes));
        }
        let instance = self.listed.get(id)?;
        instance.state.may_be_node().then(|| kubernetes.allocatable_of(self.group, instance.instance_type.as_ref()))
    }

    /// The most of each resource that any of the group's types has.
    fn roomiest(&self, kubernetes: &Kubernetes) -> Allocatable {
        let types = self.group.instance_types().iter();
        let each = types.map(|listed| kubernetes.allocatable_of(self.group, Some(&listed.instance_type)));
        let larger = |one: Allocatable, other: Allocatable| Allocatable {
            cpu: one.cpu.zip(other.cpu).map(|(one, other)| one.max(other)),
            memory: one.memory.zip(other.memory).map(|(one, other)| one.max(other)),
            pods: one.pods.zip(other.pods).map(|(one, other)| one.max(other)),
        };
        each.reduce(larger).unwrap_or(kubernetes.allocatable)
    }
}
