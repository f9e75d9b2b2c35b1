//! Who may go in a selection. Every scale-in and replacement says so in these terms.

use std::collections::BTreeSet;

use asgsim_scenario::{Market, State};

use super::View;
use crate::instances::{List, Lists, SpecKey, Status};
use crate::keys::{Key, ZoneKey};

/// The instances among which the termination policies choose.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Candidates {
    /// Whoever is in service and unprotected, as in a scale-in.
    Removable,
    /// Those of them in these zones.
    InZones(Vec<ZoneKey>),
    InMarket(Market),
    /// Those that have arrived in the warm pool. The Default policy chooses among them, and sees no other instance.
    Warm,
    /// Those on any of these lists, protected or not, that weigh at most so much.
    Listed(&'static [List], u64),
}

/// All that a selection looks at in an instance, but its age. A large fleet has few kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Kind {
    pub zone: ZoneKey,
    pub spec: SpecKey,
    pub weight: u32,
    pub state: State,
    pub is_removable: bool,
    pub is_superseded: bool,
    /// Whether a custom policy has offered it.
    pub is_offered: bool,
    lists: Lists,
}

impl Kind {
    pub fn of(view: View<'_>, status: &Status, is_offered: bool) -> Self {
        let (Status { zone, spec, weight, state, .. }, is_removable) = (*status, status.is_removable());
        Self {
            zone,
            spec,
            weight,
            state,
            is_removable,
            is_superseded: status.superseded,
            is_offered,
            lists: List::all_holding(status, view.settings.dialect()),
        }
    }
}

impl Candidates {
    pub(super) fn allows_kind(&self, view: View<'_>, kind: &Kind) -> bool {
        let is_removable = kind.is_removable;
        match self {
            Self::Removable => is_removable,
            Self::InZones(zones) => is_removable && zones.contains(&kind.zone),
            Self::InMarket(market) => is_removable && view.fleet.spec(kind.spec).market == *market,
            Self::Warm => kind.state.is_warm() && !kind.is_superseded,
            Self::Listed(lists, heaviest) => kind.lists.has_any_of(lists) && u64::from(kind.weight) <= *heaviest,
        }
    }

    pub(super) fn allows(&self, view: View<'_>, key: Key) -> bool {
        self.allows_kind(view, &Kind::of(view, &view.fleet[key].status, false))
    }
}

/// Whom a selection may take.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Scope {
    pub candidates: Candidates,
    /// What a custom policy has answered. Without an answer, the other policies decide alone.
    pub offered: Option<BTreeSet<Key>>,
}
