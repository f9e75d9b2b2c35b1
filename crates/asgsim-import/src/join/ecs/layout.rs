//! The group's container instances: their room, their status, and what they run beside the imported services.

use std::collections::{BTreeMap, BTreeSet};

use asgsim_scenario::*;

use crate::ecs::Records;
use crate::ecs::layout::{ContainerInstance, Stage, Task};
use crate::join::room::{self, RoomKey};
use crate::notes::{Notes, some_of};
use crate::plan::Step;

pub(super) struct Layout<'r> {
    all: &'r BTreeMap<String, ContainerInstance>,
    /// Whether the group's instances are known, which they are not in a template or plan.
    pub lists_instances: bool,
    pub ours: BTreeMap<&'r InstanceId, &'r ContainerInstance>,
    /// The instances in service that are no container instance in the files.
    unregistered: Vec<InstanceId>,
}

/// Where a task is.
#[derive(Clone, Copy)]
pub(super) enum Place<'r> {
    On(&'r InstanceId),
    Outside,
    /// It waits for an instance, or the files do not show whose its instance is.
    Unknown,
}

impl<'r> Layout<'r> {
    pub fn new(records: &'r Records, instances: &[InstanceKeys]) -> Self {
        let state = |keys: &InstanceKeys| keys.state.unwrap_or(State::InService);
        let nodes: BTreeSet<_> = instances.iter().filter(|it| state(it).may_be_node()).map(|it| &it.id).collect();
        let all = &records.container_instances;
        let ours: BTreeMap<_, _> =
            all.values().filter(|it| nodes.contains(&it.instance)).map(|it| (&it.instance, it)).collect();
        let unregistered = instances.iter().filter(|it| state(it).is_in_service() && !ours.contains_key(&it.id));
        let unregistered = unregistered.map(|keys| keys.id.clone()).collect();
        Self { all, lists_instances: !instances.is_empty(), ours, unregistered }
    }

    pub fn place_of(&self, task: &Task) -> Place<'r> {
        let Some(id) = &task.container_instance else { return Place::Unknown };
        match self.all.get(id) {
            _ if !self.lists_instances => Place::Unknown,
            Some(found) if self.ours.contains_key(&found.instance) => Place::On(&found.instance),
            None if !self.unregistered.is_empty() => Place::Unknown,
            _ => Place::Outside,
        }
    }

    /// The room of the smallest container instance. Each instance type that the group lists gets its own.
    pub fn registered_resources(&self, file: &mut ScenarioFile, notes: &mut Notes) -> RegisteredResources {
        let reported = self.ours.iter().map(|(id, it)| (*id, it.registered.into()));
        let reported = reported.filter(|(_, room)| *room != Allocatable::default()).collect();
        let key = RoomKey {
            name: "registered_resources",
            reporter: "container instance",
            set: |listed, room| listed.registered_resources = room.map(in_ecs_units),
        };
        let least = in_ecs_units(room::smallest(&reported, key, file, notes));
        if least.cpu.is_none() || least.memory.is_none() {
            notes.add(
                "The files do not show what the group's instances register with ECS, so their room is unlimited until \
                 you set ecs.registered_resources. Until then every task fits, which hides a drain that stalls for \
                 lack of room. `aws ecs describe-container-instances` shows the CPU and the memory.",
            );
        }
        least
    }

    /// Notes what bears on a drain, and is not in the scenario.
    pub fn note_what_is_left(&self, records: &Records, ecs: &Ecs, file: &ScenarioFile, notes: &mut Notes) {
        let mut add = |text: &str, list: String| {
            if !list.is_empty() {
                notes.add(format!("{text}: {list}."));
            }
        };
        let described: BTreeSet<_> = records.services.iter().map(|found| found.item.name.as_str()).collect();
        let may_be_here = |task: &&Task| match self.place_of(task) {
            Place::On(_) => true,
            Place::Outside => false,
            Place::Unknown => task.container_instance.is_some(),
        };
        let here = || records.tasks.values().filter(|task| task.stage != Stage::Ended).filter(may_be_here);
        let standalone: BTreeSet<_> = here().filter(|it| it.service().is_none()).map(|it| &it.group).collect();
        add(
            "ECS neither stops nor replaces a standalone task, so a drain waits for it. Those that run now are left \
             out; describe them as a workload of kind \"jobs\". Their task groups are",
            some_of(standalone),
        );
        let undescribed: BTreeSet<_> = here().filter_map(Task::service).filter(|it| !described.contains(it)).collect();
        add(
            "These services have tasks on the group but are not in the files, so they neither take room nor hold up a \
             drain",
            some_of(undescribed),
        );
        add(
            "These instances are no container instance in the files, and are taken to run tasks like the others",
            some_of(self.unregistered.iter().filter(|_| !self.ours.is_empty())),
        );
        add(
            "The ECS agent is disconnected on these instances, and the scenario has it working",
            some_of(self.ours.values().filter(|it| !it.is_connected).map(|it| &it.instance)),
        );
        self.note_missing_reservations(ecs, notes);
        if ecs.services.is_empty() {
            let shrinks = ecs.managed_scaling().is_some() && file.group.min_size < file.group.max_size;
            let scaling = if shrinks { ", and managed scaling takes the group down to its min_size" } else { "" };
            notes.add(format!("The files show no ECS service on the group, so no task holds up a drain{scaling}."));
        }
    }

    /// Tasks that the files lack leave room in the scenario that the real instances do not have.
    fn note_missing_reservations(&self, ecs: &Ecs, notes: &mut Notes) {
        let tasks_of = |it: &Service| {
            if it.is_daemon() { self.ours.len() as u64 } else { AnyApp::Ecs(it).starting_replicas_here().into() }
        };
        let missing =
            |unit: &str, of_instance: fn(RegisteredResources) -> Option<u32>, of_task: fn(&Service) -> u32| {
                let reserved =
                    |it: &&ContainerInstance| of_instance(it.registered)?.checked_sub(of_instance(it.remaining)?);
                let real: u64 = self.ours.values().filter_map(reserved).map(u64::from).sum();
                let described: u64 = ecs.services.iter().map(|it| tasks_of(it) * u64::from(of_task(it))).sum();
                (real > described).then(|| format!("{} {unit}", real - described))
            };
        let amounts = [missing("CPU units", |it| it.cpu, |it| it.cpu), missing("MiB", |it| it.memory, |it| it.memory)];
        let amounts = Vec::from_iter(amounts.into_iter().flatten());
        if !amounts.is_empty() {
            notes.add(format!(
                "The group's instances have {} more reserved than the imported services account for. The scenario \
                 leaves that room free, which can hide a drain that stalls for lack of room.",
                amounts.join(" and ")
            ));
        }
    }

    /// The actions that make DRAINING what is so now. The drain of an instance that is leaving starts with its hook.
    pub fn drains(&self, instances: &[InstanceKeys], notes: &mut Notes) -> Vec<Step> {
        let is_draining = |keys: &&InstanceKeys| self.ours.get(&keys.id).is_some_and(|it| it.is_draining);
        let stays = |keys: &&InstanceKeys| keys.state.is_none_or(|it| it.is_in_service() || it == State::Standby);
        let (staying, leaving): (Vec<_>, Vec<_>) = instances.iter().filter(is_draining).partition(stays);
        if !leaving.is_empty() {
            notes.add(format!(
                "These instances are DRAINING and not in service. The scenario drains them only if a hook does: {}.",
                some_of(leaving.iter().map(|keys| &keys.id))
            ));
        }
        let step = |batch: &[&InstanceKeys]| {
            let instance_ids = batch.iter().map(|keys| keys.id.clone().into()).collect();
            let drain =
                Command::UpdateContainerInstancesState { instance_ids, status: ContainerInstanceStatus::Draining };
            Step::new(Time::ZERO, "ECS lists these container instances as DRAINING. Their drains start afresh.", drain)
        };
        staying.chunks(Ecs::MOST_INSTANCES_A_CALL).map(step).collect()
    }
}

fn in_ecs_units(room: Allocatable) -> RegisteredResources {
    let count = |amount: Option<Quantity>, unit: Quantity| u32::try_from(amount?.millis() / unit.millis()).ok();
    let (cpu, memory) = (count(room.cpu, Quantity::whole(1)), count(room.memory, Quantity::mebibytes(1)));
    RegisteredResources { cpu, memory, tasks: room.pods }
}
