//! What `[kubernetes]` and `[ecs]` have in common, and the keys elsewhere that need one of them.

use std::collections::{BTreeMap, BTreeSet};

use super::Checker;
use crate::read::{KeyPath, did_you_mean};
use crate::*;

const ADD_TABLE: &str = "describe the pods in [kubernetes], or the tasks in [ecs]";

/// A scenario's apps or services, by name.
pub(super) struct Apps<'a> {
    words: Words,
    where_to_list: String,
    by_name: BTreeMap<&'a Name, AnyApp<'a>>,
}

/// The help for a scenario that needs an app, and has none.
pub(super) fn where_to_list_apps(file: &ScenarioFile) -> String {
    let listing = |Words { app, apps_key, .. }| format!("list the {app}s in [[{apps_key}]]");
    file.orchestrator().map(Orchestrator::words).map_or_else(|| ADD_TABLE.into(), listing)
}

impl Checker {
    pub(super) fn cluster(&mut self, file: &ScenarioFile, group: &Group, instances: &[Instance]) {
        let words = file.words();
        let apps = Apps {
            words,
            where_to_list: where_to_list_apps(file),
            by_name: file.apps().map(|app| (app.name(), app)).collect(),
        };
        if file.kubernetes.is_some() && file.ecs.is_some() {
            self.report("ecs", "cannot be used with [kubernetes]").help("a group's instances belong to one cluster");
            return;
        }
        self.uses_of_cluster(file, &apps);
        let Some(orchestrator) = file.orchestrator() else { return };
        let (table, key) = words.apps_key.split_once('.').expect("the list is in a table");
        let list = KeyPath::from(table).to(key);
        self.distinct(&list, Some("name"), file.apps().map(|app| Some(app.name().as_str())));
        self.sizes_of_types(orchestrator, group, &list);
        match orchestrator {
            Orchestrator::Kubernetes(kubernetes) => self.kubernetes(kubernetes, group, &apps),
            Orchestrator::Ecs(ecs) => self.ecs(ecs, file, group),
        }
        if file.apps().map(|app| u64::from(app.starting_replicas())).sum::<u64>() > limits::REPLICAS.into() {
            self.report(list, format!("is above asgsim's limit of {}", count(limits::REPLICAS, words.replica)));
        } else {
            self.starting_nodes(&StartingFleet::new(orchestrator, group, instances), &list);
        }
    }

    /// The other orchestrator's key would be ignored, and leave the type with no limit.
    fn sizes_of_types(&mut self, orchestrator: Orchestrator<'_>, group: &Group, list: &KeyPath) {
        let (ours, theirs, is_given): (_, _, fn(&InstanceType) -> bool) = match orchestrator {
            Orchestrator::Kubernetes(_) => {
                ("allocatable", "registered_resources", |it| it.registered_resources.is_some())
            }
            Orchestrator::Ecs(_) => ("registered_resources", "allocatable", |it| it.allocatable.is_some()),
        };
        if let Some(listed) = group.instance_types().iter().find(|listed| is_given(listed)) {
            let message =
                format!("{} has `{theirs}`, which is not for {}", listed.instance_type, orchestrator.words().title);
            self.report(list.clone(), message).help(format!("give it `{ours}`"));
        }
    }

    fn uses_of_cluster(&mut self, file: &ScenarioFile, apps: &Apps<'_>) {
        for (index, hook) in file.lifecycle_hooks.iter().enumerate() {
            self.draining_handler(hook.handler.as_ref(), file, &KeyPath::from("lifecycle_hooks").to(index));
        }
        for (index, action) in file.actions.iter().enumerate() {
            let (path, name) = (KeyPath::from("actions").to(index), action.command.name());
            match &action.command {
                Command::PutLifecycleHook(put) => self.draining_handler(put.handler.as_ref(), file, &path),
                command if command.is_for_kubernetes() && file.kubernetes.is_none() => {
                    let help = match file.ecs {
                        Some(_) => "ECS's actions are update-container-instances-state and update-service",
                        None => "describe the pods in [kubernetes]",
                    };
                    self.report(path, format!("`{name}` needs a Kubernetes cluster")).help(help);
                }
                command if command.is_for_ecs() && file.ecs.is_none() => {
                    self.report(path, format!("`{name}` needs an ECS cluster")).help("describe the tasks in [ecs]");
                }
                Command::UpdateNodegroupVersion { .. }
                    if file.kubernetes.as_ref().is_some_and(|it| it.managed_node_group.is_none()) =>
                {
                    self.report(path, "the group is not a managed node group")
                        .help("add [kubernetes.managed_node_group], or use start-instance-refresh");
                }
                Command::Scale { app, .. } => self.scaled_app(app, apps, path.to("app")),
                Command::UpdateService { service, .. } => self.scaled_app(service, apps, path.to("service")),
                _ => {}
            }
        }
        for (index, workload) in file.workloads.iter().enumerate() {
            let (Some(app), path) = (&workload.served_by, KeyPath::from("workloads").to(index)) else { continue };
            self.app_named(app, apps, path.to("served_by"));
            if workload.worker.is_some() {
                let hosts = format!("the {}s of {app}", apps.words.replica);
                self.report(
                    path.to("worker"),
                    format!("is for a worker on an instance, and this work runs on {hosts}"),
                );
            }
        }
    }

    fn draining_handler(&mut self, handler: Option<&Handler>, file: &ScenarioFile, hook: &KeyPath) {
        let Some(handler) = handler.filter(|handler| handler.drains()) else { return };
        let path = hook.to("handler").to("completes_after");
        if file.orchestrator().is_none() {
            self.report(path, "there are no pods or tasks to drain").help(ADD_TABLE);
        } else if file.ecs.is_none() && handler.completes_after == Completion::When(Moment::NoRunningTasks) {
            self.report(path, "is only for ECS").help(r#"write "drained""#);
        }
    }

    fn scaled_app(&mut self, name: &Name, apps: &Apps<'_>, path: KeyPath) {
        if let Some(app) = self.app_named(name, apps, path.clone()).filter(|app| !app.kind().is_scalable()) {
            self.report(path, format!("{name} is a {}, which cannot be scaled", app.kind()));
        }
    }

    pub(super) fn app_named<'a>(&mut self, name: &Name, apps: &Apps<'a>, path: KeyPath) -> Option<AnyApp<'a>> {
        let found = apps.by_name.get(name).copied();
        if found.is_none() {
            let known = apps.by_name.keys().map(|name| name.as_str());
            let help =
                if apps.by_name.is_empty() { apps.where_to_list.clone() } else { did_you_mean(name.as_str(), known) };
            self.report(path, format!("there is no {} named {name:?}", apps.words.app)).help(help);
        }
        found
    }

    /// The starting replicas that are placed on named instances must have room there, beside the daemons'.
    fn starting_nodes(&mut self, fleet: &StartingFleet<'_>, list: &KeyPath) {
        let (orchestrator, words @ Words { replica, .. }) = (fleet.orchestrator, fleet.orchestrator.words());
        let daemons = orchestrator.apps().filter(|app| app.is_daemon());
        let daemons = daemons.fold(Requested::default(), |sum, app| sum.and(app.requests()));
        if let Some(excess) = daemons.excess_over(fleet.roomiest(), words) {
            self.report(list.clone(), format!("the daemons alone request {excess}"));
            return;
        }
        let mut nodes = BTreeMap::new();
        for (index, app) in orchestrator.apps().enumerate().filter(|(_, app)| !app.is_daemon()) {
            let (path, named, mut taken) = (list.to(index).to("instances"), app.instances(), BTreeSet::new());
            if !named.is_empty() && fleet.listed.is_empty() && fleet.group.has_weights() {
                self.report(path, "with weights, it is not known beforehand how many instances start")
                    .help("list them in [[instances]]");
                continue;
            }
            if let Some(id) = named.iter().find(|id| fleet.allocatable(id).is_none()) {
                self.report(path, format!("{id} is not among the instances that run at the start"));
                continue;
            }
            let fault = named.iter().cycle().take(app.starting_replicas_here() as usize).find_map(|id| {
                if app.is_one_per_node() && !taken.insert(id) {
                    return Some(format!("{id} would have two of its {replica}s, and may have only one"));
                }
                let requested = nodes.entry(id).or_insert(daemons);
                *requested = requested.and(app.requests());
                let excess = requested.excess_over(fleet.allocatable(id)?, words)?;
                Some(format!("the {replica}s on {id} would request {excess}"))
            });
            if let Some(fault) = fault {
                self.report(path, fault).help("name more instances, or leave `instances` out to have them scheduled");
            }
        }
    }
}

/// The instances that are nodes at t=0, as far as that is known before a run.
struct StartingFleet<'a> {
    orchestrator: Orchestrator<'a>,
    group: &'a Group,
    listed: BTreeMap<&'a InstanceId, &'a Instance>,
}

impl<'a> StartingFleet<'a> {
    fn new(orchestrator: Orchestrator<'a>, group: &'a Group, listed: &'a [Instance]) -> Self {
        Self { orchestrator, group, listed: listed.iter().map(|instance| (&instance.id, instance)).collect() }
    }

    /// The most that the node on this instance can have room for, if there is one.
    fn allocatable(&self, id: &InstanceId) -> Option<Allocatable> {
        if self.listed.is_empty() {
            let number: u32 = id.as_str().strip_prefix("i-")?.parse().ok()?;
            let exists = (1..=self.group.desired_capacity).contains(&number) && *id == format!("i-{number}").as_str();
            return exists.then(|| self.roomiest());
        }
        let instance = self.listed.get(id)?;
        instance
            .state
            .may_be_node()
            .then(|| self.orchestrator.allocatable_of(self.group, instance.instance_type.as_ref()))
    }

    fn roomiest(&self) -> Allocatable {
        self.orchestrator.smallest_and_largest(self.group).1
    }
}
