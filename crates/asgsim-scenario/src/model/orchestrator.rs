//! What Kubernetes and ECS have in common, for the code that need not know which a scenario has.

use std::fmt;

use asgsim_kernel::Distribution;
use serde::Serialize;

use crate::{Allocatable, App, AppKind, Ecs, Group, Handler, Hook, InstanceId, Kubernetes, Name, Requests};
use crate::{SchedulingStrategy, Service};

/// What runs containers on the group's instances. A scenario has at most one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Orchestrator<'a> {
    /// The `[kubernetes]` table.
    Kubernetes(&'a Kubernetes),
    /// The `[ecs]` table.
    Ecs(&'a Ecs),
}

/// An orchestrator's own words for what both have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Words {
    /// Its name.
    pub title: &'static str,
    /// "app" or "service".
    pub app: &'static str,
    /// "replica" or "task".
    pub replica: &'static str,
    /// "node" or "instance".
    pub node: &'static str,
    /// "ready" or "healthy".
    pub ready: &'static str,
    /// "grace period" or "stop timeout".
    pub grace_period: &'static str,
    /// The key of the list of its apps.
    pub apps_key: &'static str,
}

impl Words {
    /// Those of Kubernetes.
    pub const KUBERNETES: Self = Self {
        title: "Kubernetes",
        app: "app",
        replica: "replica",
        node: "node",
        ready: "ready",
        grace_period: "grace period",
        apps_key: "kubernetes.apps",
    };
    /// Those of ECS.
    pub const ECS: Self = Self {
        title: "ECS",
        app: "service",
        replica: "task",
        node: "instance",
        ready: "healthy",
        grace_period: "stop timeout",
        apps_key: "ecs.services",
    };
}

/// The events use Kubernetes' words too.
impl Default for Words {
    fn default() -> Self {
        Self::KUBERNETES
    }
}

impl<'a> Orchestrator<'a> {
    pub(crate) fn of(kubernetes: Option<&'a Kubernetes>, ecs: Option<&'a Ecs>) -> Option<Self> {
        kubernetes.map(Self::Kubernetes).or(ecs.map(Self::Ecs))
    }

    /// What it calls things.
    pub const fn words(self) -> Words {
        match self {
            Self::Kubernetes(_) => Words::KUBERNETES,
            Self::Ecs(_) => Words::ECS,
        }
    }

    /// Its apps or services, in file order.
    pub fn apps(self) -> impl Iterator<Item = AnyApp<'a>> + Clone {
        let (apps, services): (&[App], &[Service]) = match self {
            Self::Kubernetes(kubernetes) => (&kubernetes.apps, &[]),
            Self::Ecs(ecs) => (&[], &ecs.services),
        };
        apps.iter().map(AnyApp::Kubernetes).chain(services.iter().map(AnyApp::Ecs))
    }

    /// What an instance of this type has room for.
    pub fn allocatable_of(self, group: &Group, instance_type: Option<&Name>) -> Allocatable {
        match self {
            Self::Kubernetes(kubernetes) => kubernetes.allocatable_of(group, instance_type),
            Self::Ecs(ecs) => ecs.allocatable_of(group, instance_type),
        }
    }

    /// The least and the most of each resource that any of the group's types has.
    pub fn smallest_and_largest(self, group: &Group) -> (Allocatable, Allocatable) {
        let each =
            || group.instance_types().iter().map(|listed| self.allocatable_of(group, Some(&listed.instance_type)));
        let extreme = |pick| each().reduce(pick).unwrap_or_else(|| self.allocatable_of(group, None));
        let (least, most): (fn(_, _) -> _, fn(_, _) -> _) = (Allocatable::least, Allocatable::most);
        (extreme(least), extreme(most))
    }

    /// Whether it completes this hook itself, with no `handler`.
    pub fn completes(self, hook: &Hook) -> bool {
        match self {
            Self::Kubernetes(kubernetes) => kubernetes.completes(hook),
            Self::Ecs(ecs) => ecs.completes(hook),
        }
    }

    /// Whether whoever completes this hook drains the instance first.
    pub fn is_drained_for(self, hook: &Hook) -> bool {
        self.completes(hook) || hook.handler.as_ref().is_some_and(Handler::drains)
    }
}

/// A Kubernetes app or an ECS service.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AnyApp<'a> {
    /// An entry of `[[kubernetes.apps]]`.
    Kubernetes(&'a App),
    /// An entry of `[[ecs.services]]`.
    Ecs(&'a Service),
}

impl<'a> AnyApp<'a> {
    /// Its name.
    pub const fn name(self) -> &'a Name {
        match self {
            Self::Kubernetes(App { name, .. }) | Self::Ecs(Service { name, .. }) => name,
        }
    }

    /// What keeps its replicas.
    pub const fn kind(self) -> Controller {
        match self {
            Self::Kubernetes(app) => Controller::Kubernetes(app.kind),
            Self::Ecs(service) => Controller::Ecs(service.scheduling_strategy),
        }
    }

    /// Whether it has one replica on each instance.
    pub const fn is_daemon(self) -> bool {
        self.kind().is_daemon()
    }

    /// What each replica reserves.
    pub fn requests(self) -> Requests {
        match self {
            Self::Kubernetes(app) => app.requests,
            Self::Ecs(service) => service.requests(),
        }
    }

    /// The instances that its starting replicas are placed on, in turn, if it names any.
    pub fn instances(self) -> &'a [InstanceId] {
        match self {
            Self::Kubernetes(App { instances, .. }) | Self::Ecs(Service { instances, .. }) => instances,
        }
    }

    /// Whether an instance may have only one of its replicas.
    pub fn is_one_per_node(self) -> bool {
        match self {
            Self::Kubernetes(app) => app.one_per_node,
            Self::Ecs(service) => service.needs_distinct_instances(),
        }
    }

    /// How many replicas it starts with, in the group and outside it. Those of a daemon follow the instances instead.
    pub fn starting_replicas(self) -> u32 {
        match self {
            Self::Kubernetes(app) => app.starting_replicas(),
            Self::Ecs(service) => service.starting_tasks(),
        }
    }

    /// How many of those are in the group.
    pub fn starting_replicas_here(self) -> u32 {
        match self {
            Self::Kubernetes(app) => app.starting_replicas_here(),
            Self::Ecs(service) => service.starting_tasks().saturating_sub(service.ready_elsewhere),
        }
    }

    /// From a replica's placement to its being ready.
    pub fn ready_after(self) -> Distribution {
        match self {
            Self::Kubernetes(app) => app.ready_after.clone(),
            Self::Ecs(service) => service.time_to_healthy(),
        }
    }

    /// From SIGTERM to a replica's exit, if it says.
    pub const fn stops_after(self) -> Option<&'a Distribution> {
        match self {
            Self::Kubernetes(App { stops_after, .. }) | Self::Ecs(Service { stops_after, .. }) => stops_after.as_ref(),
        }
    }
}

/// What keeps an app's replicas, in its orchestrator's word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Controller {
    /// An app's `kind`.
    Kubernetes(AppKind),
    /// A service's `scheduling_strategy`.
    Ecs(SchedulingStrategy),
}

impl Controller {
    /// Whether it keeps one replica on each instance.
    pub const fn is_daemon(self) -> bool {
        matches!(self, Self::Kubernetes(AppKind::DaemonSet) | Self::Ecs(SchedulingStrategy::Daemon))
    }

    /// Whether `scale` or `update-service` can set its number of replicas.
    pub const fn is_scalable(self) -> bool {
        match self {
            Self::Kubernetes(kind) => kind.is_scalable(),
            Self::Ecs(_) => !self.is_daemon(),
        }
    }
}

impl PartialEq<AppKind> for Controller {
    fn eq(&self, kind: &AppKind) -> bool {
        *self == Self::Kubernetes(*kind)
    }
}

impl fmt::Display for Controller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Kubernetes(kind) => kind.fmt(f),
            Self::Ecs(strategy) => write!(f, "{strategy} service"),
        }
    }
}

/// What makes one node better for a replica than another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Preference {
    /// It has fewer of the same app.
    FewestOnNode,
    /// Its zone has.
    FewestInZone,
    /// Less of its CPU and memory is requested.
    LeastLoaded,
    /// It has less CPU to spare.
    LeastCpuLeft,
    /// It has less memory to spare.
    LeastMemoryLeft,
}
