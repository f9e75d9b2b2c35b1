//! What the group's instances have room for, and keeping the starting replicas or tasks within that.

use std::collections::BTreeMap;

use asgsim_scenario::*;

use crate::notes::{Notes, some_of};

pub(super) fn listed_types(group: &mut GroupKeys) -> &mut [InstanceType] {
    let template = group.mixed_instances_policy.iter_mut().flatten().find_map(|it| it.launch_template.as_mut());
    template.and_then(|template| template.overrides.as_deref_mut()).unwrap_or_default()
}

/// Machines of one type report slightly different amounts of memory.
fn is_close(least: Allocatable, real: Allocatable) -> bool {
    let memory = |it: Allocatable| it.memory.map_or(0, Quantity::millis);
    (least.cpu, least.pods) == (real.cpu, real.pods) && memory(real) <= memory(least) + memory(least) / 50
}

/// How an orchestrator's table states an instance's room.
pub(super) struct RoomKey {
    pub name: &'static str,
    /// What reports the room.
    pub reporter: &'static str,
    pub set: fn(&mut InstanceType, Option<Allocatable>),
}

/// The smallest of the `reported` rooms. Each instance type that the group lists gets its own, if that is more.
pub(super) fn smallest(
    reported: &BTreeMap<&InstanceId, Allocatable>,
    RoomKey { name: key, reporter, set }: RoomKey,
    file: &mut ScenarioFile,
    notes: &mut Notes,
) -> Allocatable {
    let Some(least) = reported.values().copied().reduce(Allocatable::least) else { return Allocatable::default() };
    let of_instances = || file.instances.iter().filter_map(|keys| Some((keys, *reported.get(&keys.id)?)));
    let (mut own, mut unseen) = (BTreeMap::new(), Vec::new());
    for listed in listed_types(&mut file.group) {
        let of_type = of_instances().filter(|(keys, _)| keys.instance_type.as_ref() == Some(&listed.instance_type));
        let room = of_type.map(|(_, room)| room).reduce(Allocatable::least);
        unseen.extend(room.is_none().then(|| listed.instance_type.clone()));
        set(listed, room.filter(|room| *room != least));
        own.extend(room.map(|room| (listed.instance_type.clone(), room)));
    }
    let stated = |keys: &InstanceKeys| *keys.instance_type.as_ref().and_then(|name| own.get(name)).unwrap_or(&least);
    let larger =
        some_of(of_instances().filter(|(keys, real)| !is_close(stated(keys), *real)).map(|(keys, _)| &keys.id));
    if !larger.is_empty() {
        notes.add(format!(
            "Only an instance type that the group lists can have its own {key}, so the smallest is taken, and these \
             have more room than the scenario gives them: {larger}."
        ));
    }
    if !unseen.is_empty() {
        notes.add(format!(
            "No {reporter} shows the {key} of these types, so they take the smallest: {}.",
            some_of(unseen)
        ));
    }
    least
}

/// What is requested with one more replica, if that is within `room`.
pub(super) fn with_replica(requested: Requested, requests: Requests, room: Allocatable) -> Option<Requested> {
    Some(requested.and(requests)).filter(|it| it.excess_over(room, Words::default()).is_none())
}

/// What is requested of each starting instance, and its room.
pub(super) struct Loads(BTreeMap<InstanceId, (Requested, Allocatable)>);

impl Loads {
    /// The instances with only the `daemons` on them.
    pub fn new(orchestrator: Orchestrator<'_>, file: &ScenarioFile, daemons: Requested) -> Self {
        let group = Group::default().with(&file.group);
        let room = |keys: &InstanceKeys| orchestrator.allocatable_of(&group, keys.instance_type.as_ref());
        Self(file.instances.iter().map(|keys| (keys.id.clone(), (daemons, room(keys)))).collect())
    }

    /// Places so many of the app's replicas on its instances in turn if they all fit, and tells whether they did.
    pub fn place(&mut self, app: AnyApp<'_>, replicas: usize) -> bool {
        let mut changed = BTreeMap::new();
        let fits = app.instances().iter().cycle().take(replicas).all(|id| {
            let (load, room) = changed.get(id).copied().unwrap_or(self.0[id]);
            with_replica(load, app.requests(), room)
                .is_some_and(|load| changed.insert(id.clone(), (load, room)).is_none() || !app.is_one_per_node())
        });
        if fits {
            self.0.extend(changed);
        }
        fits
    }
}
