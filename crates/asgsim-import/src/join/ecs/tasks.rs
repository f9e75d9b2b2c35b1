//! Finds each service's tasks, and its task definition.

use std::collections::BTreeMap;

use crate::description::FromFile;
use crate::ecs::Records;
use crate::ecs::layout::{Stage, Task};
use crate::ecs::service::Service;
use crate::ecs::task_definition::TaskDefinition;

pub(super) struct Index<'r> {
    /// The tasks that have not ended, by the name of their service.
    tasks: BTreeMap<&'r str, Vec<&'r Task>>,
    /// By address and by `family:revision`, and the latest of each family by that alone.
    definitions: BTreeMap<String, &'r FromFile<TaskDefinition>>,
}

impl<'r> Index<'r> {
    pub fn new(records: &'r Records) -> Self {
        let mut tasks = BTreeMap::<_, Vec<_>>::new();
        for task in records.tasks.values().filter(|task| task.stage != Stage::Ended) {
            task.service().into_iter().for_each(|service| tasks.entry(service).or_default().push(task));
        }
        let mut by_revision: Vec<_> = records.task_definitions.iter().collect();
        // One that is yet to be registered has no revision, and will be the latest.
        by_revision.sort_by_key(|found| found.item.revision.unwrap_or(u32::MAX));
        let mut definitions = BTreeMap::new();
        for found @ FromFile { item: TaskDefinition { family, revision, .. }, address, .. } in by_revision {
            let revised = family.as_ref().zip(*revision).map(|(family, revision)| format!("{family}:{revision}"));
            let keys = [Some(address.clone()), family.clone(), revised];
            definitions.extend(keys.into_iter().flatten().map(|key| (key, found)));
        }
        Self { tasks, definitions }
    }

    /// The tasks of the services with this name, in any cluster.
    pub fn tasks_named(&self, service: &Service) -> &[&'r Task] {
        self.tasks.get(service.name.as_str()).map_or(&[], Vec::as_slice)
    }

    /// The service's task definition or else another revision of it, with whether it is the very one.
    pub fn definition_of(&self, service: &Service) -> Option<(&'r FromFile<TaskDefinition>, bool)> {
        let wanted = service.task_definition.as_deref()?;
        let exact = self.definitions.get(wanted).map(|found| (*found, true));
        exact.or_else(|| Some((*self.definitions.get(wanted.split_once(':')?.0)?, false)))
    }
}
