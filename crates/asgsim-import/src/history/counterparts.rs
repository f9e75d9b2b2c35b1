//! Which instance of the run stands for each real one, for as long as that is certain.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use asgsim_scenario::{InstanceId, InstanceKeys, State, Time};

/// An instance of the run.
#[derive(Clone)]
pub(super) struct Counterpart {
    pub id: InstanceId,
    /// When it is sure to have reached the state that the actions so far lead it to.
    pub settled: Time,
}

/// A counterpart that the run cannot choose as a victim.
pub(super) enum Aside {
    /// Its launching hook holds it, and will be abandoned.
    Unadmitted(Counterpart),
    Standby(Counterpart),
    Detached(Counterpart),
}

pub(super) struct Counterparts {
    in_service: BTreeMap<InstanceId, Counterpart>,
    aside: BTreeMap<InstanceId, Aside>,
    /// How many of those set aside are `Unadmitted`. They are part of the group's size.
    unadmitted: u32,
    /// The ids that a launch passes over.
    listed: BTreeSet<InstanceId>,
    /// The number in the last launch's id.
    launched: u64,
    /// When each instance that may still be on its way into service is sure to be there.
    joining: VecDeque<Time>,
}

impl Counterparts {
    /// Each instance of the starting fleet stands for itself.
    pub fn of(fleet: &[InstanceKeys]) -> Self {
        let own = |keys: &InstanceKeys| Counterpart { id: keys.id.clone(), settled: Time::ZERO };
        let (standby, others): (Vec<_>, Vec<_>) = fleet.iter().partition(|keys| keys.state == Some(State::Standby));
        Self {
            in_service: others.into_iter().map(|keys| (keys.id.clone(), own(keys))).collect(),
            aside: standby.into_iter().map(|keys| (keys.id.clone(), Aside::Standby(own(keys)))).collect(),
            unadmitted: 0,
            listed: fleet.iter().map(|keys| keys.id.clone()).collect(),
            launched: 0,
            joining: VecDeque::new(),
        }
    }

    /// The id that the run's next launch takes.
    pub fn next_id(&mut self) -> InstanceId {
        loop {
            self.launched += 1;
            let id = format!("i-{}", self.launched).as_str().into();
            if !self.listed.contains(&id) {
                return id;
            }
        }
    }

    pub fn put_in_service(&mut self, real: &InstanceId, counterpart: Counterpart) {
        let place = self.joining.partition_point(|settled| *settled <= counterpart.settled);
        self.joining.insert(place, counterpart.settled);
        self.in_service.insert(real.clone(), counterpart);
    }

    pub fn take_from_service(&mut self, real: &InstanceId) -> Option<Counterpart> {
        self.in_service.remove(real)
    }

    pub fn set_aside(&mut self, real: &InstanceId, aside: Aside) {
        self.unadmitted += u32::from(matches!(aside, Aside::Unadmitted(_)));
        self.aside.insert(real.clone(), aside);
    }

    pub fn take_aside(&mut self, real: &InstanceId) -> Option<Aside> {
        let aside = self.aside.remove(real)?;
        self.unadmitted -= u32::from(matches!(aside, Aside::Unadmitted(_)));
        Some(aside)
    }

    /// The run has chosen a victim by itself. That may be the counterpart of any instance in service.
    pub fn forget_those_in_service(&mut self) {
        self.in_service.clear();
    }

    /// The first time from `at` by which `count` of a group of `size` are sure to be in service.
    pub fn once_in_service(&mut self, mut at: Time, count: u32, size: u32) -> Time {
        let admitted = size.saturating_sub(self.unadmitted) as usize;
        let is_short = |joining: &VecDeque<Time>| admitted.saturating_sub(joining.len()) < count as usize;
        while let Some(&settled) = self.joining.front().filter(|settled| **settled <= at || is_short(&self.joining)) {
            at = at.max(settled);
            self.joining.pop_front();
        }
        at
    }
}
