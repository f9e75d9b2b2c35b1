//! The group at one moment of a run, as far as choosing an action needs it.

use std::collections::BTreeSet;

use asgsim_engine::event::{Fleet, GroupSettings, HookPhase, RefreshStatus};
use asgsim_engine::{Event, EventKind};
use asgsim_scenario::{InstanceId, Name, Time};

pub(super) struct Snapshot<'a> {
    pub group: &'a GroupSettings,
    pub desired: u32,
    /// It includes the instances that have left, since one that was detached can be attached again.
    pub fleet: Fleet,
    pub waits: BTreeSet<(&'a InstanceId, &'a Name)>,
    pub is_refreshing: bool,
}

impl<'a> Snapshot<'a> {
    pub fn at(t: Time, events: &'a [Event]) -> Self {
        let (mut group, mut desired, mut is_refreshing) = (None, 0, false);
        let (mut fleet, mut waits) = (Fleet::keeping_departed(), BTreeSet::new());
        for event in events.iter().take_while(|event| event.t <= t) {
            fleet.apply(&event.kind);
            match &event.kind {
                EventKind::Group(settings) => group = Some(&**settings),
                EventKind::Desired { to, .. } => desired = *to,
                EventKind::Hook { instance, hook, phase: HookPhase::Ended { .. }, .. } => {
                    waits.remove(&(instance, hook));
                }
                EventKind::Hook { instance, hook, .. } => _ = waits.insert((instance, hook)),
                EventKind::Refresh(change) => {
                    use RefreshStatus::*;
                    is_refreshing = matches!(change.to, Pending | InProgress | Baking);
                }
                _ => {}
            }
        }
        Self { group: group.expect("a run starts with the group's settings"), desired, fleet, waits, is_refreshing }
    }
}
