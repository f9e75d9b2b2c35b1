//! Which zones have too much, and by how much.

use std::collections::BTreeSet;

use asgsim_scenario::{DistributionStrategy, Process};

use crate::Engine;
use crate::fleet::{Key, ZoneKey};

/// A zone that the group has given up counts as fuller than any other.
const GIVEN_UP: u64 = u64::MAX;

impl Engine {
    pub(super) fn may_even_zones(&self) -> bool {
        let strategy = self.group.availability_zone_distribution.capacity_distribution_strategy;
        let launches_would_fail =
            strategy == DistributionStrategy::BalancedOnly && self.zones.iter().any(|zone| self.is_down(*zone));
        let wanted = self.dialect.rebalances_zones(&self.group) || self.control.rebalance.requested.is_some();
        wanted && !self.group.suspends(Process::AzRebalance) && !launches_would_fail
    }

    pub(crate) fn zones_are_uneven(&self) -> bool {
        let totals = self.fleet.totals();
        self.next_transfer(&totals.by_zone, &totals.removable_by_zone).is_some()
    }

    /// The capacity, up to `most`, that would move in whole steps to even out the zones.
    pub(super) fn in_wrong_zones(&self, step: u64, most: u64, offered: Option<&BTreeSet<Key>>) -> u64 {
        let totals = self.fleet.totals();
        let (mut sizes, mut removable) = (totals.by_zone.clone(), totals.removable_by_zone.clone());
        if let Some(offered) = offered {
            removable.fill(0);
            for key in offered.iter().copied().filter(|key| self.fleet.status(*key).is_removable()) {
                removable[self.fleet[key].zone.index()] += u64::from(self.fleet.status(key).weight);
            }
        }
        let mut moved = 0;
        while let Some((from, to)) = self.next_transfer(&sizes, &removable).filter(|_| moved + step <= most) {
            sizes[from.index()] = sizes[from.index()].saturating_sub(step);
            removable[from.index()] = removable[from.index()].saturating_sub(step);
            sizes[to.index()] += step;
            moved += step;
        }
        moved
    }

    /// The zone that should give up an instance and the one that should get it, if zones of these sizes are uneven.
    fn next_transfer(&self, sizes: &[u64], removable: &[u64]) -> Option<(ZoneKey, ZoneKey)> {
        let working = self.zones.iter().copied().filter(|zone| !self.is_down(*zone));
        let to = working.min_by_key(|zone| sizes[zone.index()]).filter(|_| sizes.len() > 1)?;
        let (fullness, from) = self.donors(sizes, removable).max()?;
        (fullness >= sizes[to.index()] + 2 * self.heaviest_weight()).then_some((from, to))
    }

    /// The zones that have an instance to give, each after its fullness.
    fn donors(&self, sizes: &[u64], removable: &[u64]) -> impl Iterator<Item = (u64, ZoneKey)> {
        let zones = self.fleet.zone_keys().filter(|zone| removable[zone.index()] > 0);
        zones.map(|zone| (if self.zones.contains(&zone) { sizes[zone.index()] } else { GIVEN_UP }, zone))
    }

    fn present_donors(&self) -> impl Iterator<Item = (u64, ZoneKey)> {
        self.donors(&self.fleet.totals().by_zone, &self.fleet.totals().removable_by_zone)
    }

    /// Whom a rebalance may take, where the selector's own zone balance would not see to it: the selector knows of no
    /// zone being given up, and lets the purchase option choose before the zone.
    pub(in crate::group) fn steered_donors(&self) -> Option<BTreeSet<Key>> {
        let (fullest, _) =
            self.present_donors().max().filter(|(most, _)| *most == GIVEN_UP || self.split().is_some())?;
        let zones: Vec<_> = self.present_donors().filter(|(size, _)| *size == fullest).map(|(_, zone)| zone).collect();
        let donors = self.fleet.keys_where(|member, status| status.is_removable() && zones.contains(&member.zone));
        Some(donors.into_iter().collect())
    }

    /// The most Spot capacity that the zones above their share could give.
    pub(in crate::group) fn spot_in_wrong_zones(&self) -> u64 {
        let (spot, share) =
            (&self.fleet.totals().removable_spot_by_zone, self.desired().div_ceil(self.zones.len() as u64));
        self.present_donors().map(|(size, zone)| size.saturating_sub(share).min(spot[zone.index()])).sum()
    }

    /// How much may go in one selection. Where the purchase option chooses first, that is what the fullest zone can
    /// give up without falling below another zone, or below its own share.
    pub(super) fn batch_for_zones(&self) -> u64 {
        let Some((fullest, _)) = self.present_donors().max().filter(|_| self.split().is_some()) else {
            return u64::MAX;
        };
        let next = self.present_donors().map(|(size, _)| size).filter(|size| *size < fullest).max();
        let share = self.desired().div_ceil(self.zones.len() as u64);
        fullest.saturating_sub(next.unwrap_or(0).max(share))
    }
}
