//! The group as it stands, for a driver that is asked. Looking changes nothing.

use asgsim_kernel::Time;
use asgsim_scenario::{ContainerInstanceStatus, Group, Health, InstanceId, LaunchSource, Market, Name, State, Zone};
use serde::Serialize;

use crate::cluster::{Cluster, Phase};
use crate::event::{Machine, Token};
use crate::instances::Fleet;
use crate::keys::Key;
use crate::notice::HeldWork;
use crate::settings::Settings;
use crate::work::Work;

/// A group at one instant.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GroupView {
    /// The instant.
    pub now: Time,
    /// Its settings, the desired capacity among them.
    pub settings: Group,
    /// Its members, in the order of their ids.
    pub instances: Vec<InstanceView>,
    /// Whether it has been deleted. Its instances may still be leaving.
    pub deleted: bool,
}

/// An instance at one instant.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct InstanceView {
    /// Its id.
    pub id: InstanceId,
    /// Its lifecycle state, in the provider's words.
    pub state: State,
    /// What its machine is really doing.
    pub machine: Machine,
    /// Its zone.
    pub zone: Zone,
    /// What the group believes of its health.
    pub health: Health,
    /// Whether it is protected from scale-in.
    pub protected: bool,
    /// How it was bought.
    pub market: Market,
    /// Its type, if known.
    pub instance_type: Option<Name>,
    /// The units of capacity that it gives.
    pub weight: u32,
    /// What it was launched from, if known.
    pub launched_from: Option<LaunchSource>,
    /// The jobs, requests and connections that it holds.
    pub work_in_flight: u64,
    /// The hooks that hold it.
    pub waits: Vec<WaitView>,
}

/// One hook holding an instance.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct WaitView {
    /// The hook.
    pub hook: Name,
    /// What names the wait in calls.
    pub token: Token,
    /// When it times out, unless a heartbeat comes.
    pub deadline: Time,
}

/// An ECS container instance at one instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ContainerInstanceView {
    /// Whether it takes tasks.
    pub status: ContainerInstanceStatus,
    /// Whether its machine is running.
    pub agent_connected: bool,
    /// Its tasks that run, with each job as a standalone task. Those that have been told to stop do not count.
    pub running_tasks_count: u64,
    /// Its tasks that are starting.
    pub pending_tasks_count: u64,
}

/// How far an instance refresh has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RefreshView {
    /// The share that has been replaced.
    pub percentage_complete: u32,
    /// The capacity that is still to be replaced.
    pub left: u64,
}

impl GroupView {
    pub(crate) fn of(now: Time, settings: &Settings, fleet: &Fleet, work: &dyn HeldWork) -> Self {
        let mut instances: Vec<_> = fleet.iter().map(|(key, _)| InstanceView::of(key, settings, fleet, work)).collect();
        // By length first, so that i-2 comes before i-10.
        instances.sort_by_cached_key(|instance| (instance.id.as_str().len(), instance.id.clone()));
        Self { now, settings: settings.group().clone(), instances, deleted: settings.is_deleted() }
    }
}

impl InstanceView {
    pub(crate) fn of(key: Key, settings: &Settings, fleet: &Fleet, work: &dyn HeldWork) -> Self {
        let (instance, spec) = (&fleet[key], fleet.spec_of(key));
        let waits = instance.waits().iter();
        Self {
            id: instance.id.clone(),
            state: instance.announced_state(),
            machine: instance.machine,
            zone: settings.zone(instance.status.zone).clone(),
            health: if instance.status.unhealthy.is_some() { Health::Unhealthy } else { Health::Healthy },
            protected: instance.status.protected,
            market: spec.market,
            instance_type: spec.instance_type.clone(),
            weight: instance.status.weight,
            launched_from: spec.launched_from().cloned(),
            work_in_flight: work.held_by(key).total(),
            waits: waits
                .map(|wait| WaitView { hook: wait.hook.name.clone(), token: wait.token, deadline: wait.deadline() })
                .collect(),
        }
    }
}

impl ContainerInstanceView {
    pub(crate) fn of(key: Key, cluster: &Cluster, work: &Work) -> Option<Self> {
        let node = &cluster[cluster.nodes().of_instance(key)?];
        let tasks_in = |phase| node.replicas().filter(|task| cluster[*task].phase == phase).count() as u64;
        Some(Self {
            status: if node.is_cordoned { ContainerInstanceStatus::Draining } else { ContainerInstanceStatus::Active },
            agent_connected: node.is_running(),
            running_tasks_count: tasks_in(Phase::Ready) + u64::from(work.jobs_on(key)),
            pending_tasks_count: tasks_in(Phase::Starting),
        })
    }
}
