//! One mechanism for every replacement: some capacity that should go, and a band that the group keeps to meanwhile.
//!
//! Instances are retired while ready capacity is above the band's floor, and launched ahead up to its ceiling. What is
//! retired first is made good because the group is then short. Health, Spot, refresh, rebalancing and lifetime differ
//! only in whom they want gone and in their band.

use std::collections::BTreeSet;

use asgsim_scenario::Process;

use super::band::Band;
use super::rebalance::Imbalance;
use super::selection::Scope;
use crate::Engine;
use crate::event::Cause;
use crate::fleet::Key;
use crate::totals::List;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Replacement {
    pub cause: Cause,
    pub whom: Whom,
    /// The capacity that should go now.
    pub wanted: u64,
    /// The weight of one instance that could go.
    pub step: u64,
    /// The most that may go in one selection.
    pub most_at_once: u64,
    /// The capacity that counts toward the floor.
    pub ready: u64,
    pub band: Band,
    /// Whether it is routine: a custom termination policy has a say, and a scale-in goes first.
    pub consults: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Whom {
    /// Everyone on these lists, together, with no policy asked.
    AllOf(&'static [List]),
    /// Those on these lists, in the order that the termination policies give.
    SomeOf(&'static [List]),
    /// Whoever the rebalance under way has too many of.
    Surplus(Imbalance),
}

impl Replacement {
    /// How much may be retired now, if any instance may.
    pub(super) fn room(&self) -> Option<u64> {
        // With no floor there is nothing to keep, however little is ready.
        let spare = if self.band.floor == 0 { u64::MAX } else { self.ready.saturating_sub(self.band.floor) };
        Some(self.wanted.min(spare).min(self.most_at_once)).filter(|room| *room >= self.step)
    }

    /// How far above the desired capacity the group launches for it.
    pub(super) fn ahead(&self, desired: u64) -> u64 {
        self.wanted.min(self.band.ceiling.saturating_sub(desired))
    }
}

impl Engine {
    /// Every replacement that is under way, the most urgent first.
    pub(super) fn replacements(&self) -> impl Iterator<Item = Replacement> {
        let sources: [fn(&Self) -> Option<Replacement>; 8] = [
            Self::of_failed,
            Self::of_interrupted,
            Self::of_remedied,
            Self::of_ailing,
            Self::of_at_risk,
            Self::of_outdated,
            Self::of_unbalanced,
            Self::of_expired,
        ];
        // This is asked after every step, and the usual answer is none.
        let any = self.fleet.totals().lists_anyone() || self.control.rebalance.is_under_way();
        sources.into_iter().take(if any { sources.len() } else { 0 }).filter_map(|source| source(self))
    }

    /// A replacement of all who are on some lists, if any are. `band` is given the least weight among them.
    pub(super) fn of_lists(&self, cause: Cause, whom: Whom, band: impl FnOnce(u64) -> Band) -> Option<Replacement> {
        let (totals, Whom::AllOf(lists) | Whom::SomeOf(lists)) = (self.fleet.totals(), whom) else { return None };
        let step = totals.lightest_on(lists)?;
        let (wanted, ready) = (totals.capacity_on(lists), self.ready_or_kept());
        Some(Replacement {
            cause,
            whom,
            wanted,
            step,
            most_at_once: u64::MAX,
            ready,
            band: band(step),
            consults: false,
        })
    }

    pub(super) fn at_once(&self, cause: Cause, lists: &'static [List]) -> Option<Replacement> {
        self.of_lists(cause, Whom::AllOf(lists), |_| Band::NONE)
    }

    pub(crate) fn can_swap(&self) -> bool {
        !self.group.suspends(Process::Launch) && !self.group.suspends(Process::Terminate)
    }

    fn of_interrupted(&self) -> Option<Replacement> {
        self.at_once(Cause::CapacityRebalance, &[List::Interrupted])
            .filter(|_| self.group.capacity_rebalance && self.can_swap())
    }

    /// Spot instances under notice, each of which serves on until its replacement is ready.
    pub(crate) fn of_remedied(&self) -> Option<Replacement> {
        if !self.group.spot_instance_remedy || !self.can_swap() {
            return None;
        }
        let band = |_| Band { floor: self.desired(), ceiling: u64::MAX };
        self.of_lists(Cause::CapacityRebalance, Whom::SomeOf(&[List::Interrupted]), band)
    }

    /// With `Terminate` suspended it still launches, also for those under notice, and nobody leaves.
    fn of_at_risk(&self) -> Option<Replacement> {
        let (desired, max_size) = (self.desired(), self.group.max_size.into());
        let band =
            |step| self.maintained_band(step).unwrap_or(Band::launching_first(desired, max_size, desired / 10, step));
        let (lists, most_at_once): (&[List], _) =
            if self.can_swap() { (&[List::AtRisk], u64::MAX) } else { (&[List::AtRisk, List::Interrupted], 0) };
        let all = self.of_lists(Cause::CapacityRebalance, Whom::SomeOf(lists), band)?;
        (self.group.capacity_rebalance && !self.group.suspends(Process::Launch))
            .then_some(Replacement { most_at_once, ..all })
    }

    fn of_expired(&self) -> Option<Replacement> {
        let band = |step| self.maintained_band(step).unwrap_or(Band::in_tenths(self.desired(), step));
        let replacement = self.of_lists(Cause::MaxLifetime, Whom::SomeOf(&[List::Expired]), band)?;
        self.can_swap().then_some(Replacement { consults: true, ..replacement })
    }

    /// The instances among which a replacement chooses `capacity`, or `None` for all that a scale-in could take.
    pub(super) fn candidates_for(
        &self,
        replacement: &Replacement,
        capacity: u64,
        offered: Option<&BTreeSet<Key>>,
    ) -> Option<BTreeSet<Key>> {
        let everyone_on = |lists| self.fleet.totals().keys_on(lists).collect();
        match replacement.whom {
            Whom::SomeOf(lists) if replacement.cause == Cause::InstanceRefresh && !self.group.has_custom_policy() => {
                Some(self.unrefreshed_first(everyone_on(lists), capacity))
            }
            Whom::AllOf(lists) | Whom::SomeOf(lists) => Some(everyone_on(lists)),
            Whom::Surplus(imbalance) => {
                let donors = if imbalance == Imbalance::Zones { self.steered_donors() } else { self.market_donors() };
                // A custom policy that offers nobody from where the group has too much is obeyed all the same.
                donors.filter(|donors| offered.is_none_or(|offered| !donors.is_disjoint(offered)))
            }
        }
    }

    /// Sends up to `capacity` on its way out, and says how much went.
    pub(super) fn retire(&mut self, replacement: &Replacement, capacity: u64, offered: Option<BTreeSet<Key>>) -> u64 {
        let scope = Scope { within: self.candidates_for(replacement, capacity, offered.as_ref()), offered };
        match replacement.whom {
            Whom::AllOf(_) => {
                scope.within.into_iter().flatten().for_each(|key| self.terminate(key, replacement.cause));
                capacity
            }
            Whom::SomeOf(_) => {
                let removed = self.remove_by_policy(capacity, &scope, replacement.cause);
                if replacement.cause == Cause::Unhealthy {
                    self.control.unmended += removed;
                }
                removed
            }
            Whom::Surplus(_) => self.retire_unbalanced(capacity, &scope, replacement.cause),
        }
    }
}
