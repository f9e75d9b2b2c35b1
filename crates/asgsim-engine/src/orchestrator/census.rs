//! The group's instances as the cluster's controllers see them.

use std::collections::BTreeSet;

use asgsim_kernel::Time;
use asgsim_scenario::State;
use slotmap::SecondaryMap;
use smallvec::SmallVec;

use super::View;
use crate::instances::{Instance, Risk};
use crate::keys::Key;

/// Something that has come over an instance, and that a drainer may listen for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Warning {
    RebalanceRecommendation,
    SpotNotice,
    /// The group has begun to terminate it.
    Leaving,
    MachineDown,
}

#[derive(Clone, Default)]
pub(crate) struct Census {
    members: SecondaryMap<Key, Member>,
    /// The instances in service or on their way there whose node has yet to join, by when they were launched.
    booting: BTreeSet<(Time, Key)>,
    /// The capacity of those whose node has joined and runs.
    ready: u64,
    /// How many running machines will be gone with nothing more decided.
    about_to_shut_down: u64,
}

#[derive(Clone, Copy)]
struct Member {
    booting_since: Option<Time>,
    ready: u32,
    is_about_to_shut_down: bool,
    is_leaving: bool,
    risk: Risk,
}

impl Member {
    const UNKNOWN: Self =
        Self { booting_since: None, ready: 0, is_about_to_shut_down: false, is_leaving: false, risk: Risk::None };

    fn of(instance: &Instance, earlier: Self, now: Time) -> Self {
        let counts = instance.state() == State::InService || instance.state().is_pending();
        let is_node = instance.can_be_node();
        Self {
            booting_since: (counts && instance.is_up() && !is_node).then(|| earlier.booting_since.unwrap_or(now)),
            ready: if counts && is_node { instance.status.weight } else { 0 },
            is_about_to_shut_down: instance.is_running() && instance.is_about_to_lose_work(),
            is_leaving: instance.state().is_leaving(),
            risk: instance.status.risk,
        }
    }
}

impl Census {
    /// Looks at an instance again, and returns what has come over it.
    pub fn update(&mut self, key: Key, instance: &Instance, now: Time) -> SmallVec<[Warning; 2]> {
        let old = self.members.get(key).copied().unwrap_or(Member::UNKNOWN);
        let new = Member::of(instance, old, now);
        self.members.insert(key, new);
        if new.booting_since != old.booting_since {
            if let Some(since) = old.booting_since {
                self.booting.remove(&(since, key));
            }
            self.booting.extend(new.booting_since.map(|since| (since, key)));
        }
        self.ready = self.ready + u64::from(new.ready) - u64::from(old.ready);
        self.about_to_shut_down =
            self.about_to_shut_down + u64::from(new.is_about_to_shut_down) - u64::from(old.is_about_to_shut_down);
        let has_risen_to = |risk| new.risk == risk && old.risk < risk;
        let warnings = [
            (Warning::RebalanceRecommendation, has_risen_to(Risk::RebalanceRecommendation)),
            (Warning::SpotNotice, has_risen_to(Risk::InterruptionNotice)),
            (Warning::Leaving, new.is_leaving && !old.is_leaving),
        ];
        warnings.into_iter().filter(|(_, applies)| *applies).map(|(warning, _)| warning).collect()
    }

    /// A terminated instance adds to no count, so there is none to change.
    pub fn forget(&mut self, key: Key) {
        self.members.remove(key);
    }

    /// The instances whose node has yet to join, each with its launch time, the oldest first.
    pub fn booting(&self) -> impl ExactSizeIterator<Item = (Time, Key)> {
        self.booting.iter().copied()
    }

    pub fn ready_capacity(&self) -> u64 {
        self.ready
    }

    /// How many nodes are on their way, whether or not their instances have been launched.
    pub fn upcoming(&self, view: View<'_>) -> u64 {
        self.booting.len() as u64 + view.settings.desired().saturating_sub(view.fleet.totals().capacity)
    }

    pub fn has_machines_about_to_shut_down(&self) -> bool {
        self.about_to_shut_down > 0
    }
}
