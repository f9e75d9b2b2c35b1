//! Which zones have too much, and by how much.

use std::collections::BTreeSet;

use crate::group::{Candidates, View};
use crate::instances::ZoneTotals;
use crate::keys::{Key, ZoneKey};

/// A zone that the group no longer uses counts as fuller than any other.
const DROPPED: u64 = u64::MAX;

/// The totals of a zone: as they are, or as they would be after some transfers.
trait Sizes: Fn(ZoneKey) -> ZoneTotals + Copy {}

impl<F: Fn(ZoneKey) -> ZoneTotals + Copy> Sizes for F {}

fn present(view: View<'_>) -> impl Sizes {
    move |zone| view.totals().zone(zone)
}

pub(crate) fn are_uneven(view: View<'_>) -> bool {
    // This is asked after every step, and in most groups the zones differ by less than any instance could even out.
    let sizes = view.settings.enabled_zones().iter().map(|zone| view.totals().zone(*zone).capacity);
    let (least, most, sum) =
        sizes.fold((u64::MAX, 0, 0), |(least, most, sum), size| (size.min(least), size.max(most), sum + size));
    (most - least > 1 || sum < view.totals().capacity) && next_transfer(view, present(view)).is_some()
}

/// The capacity, up to `most`, that would move in whole steps to even out the zones.
pub(super) fn misplaced(view: View<'_>, step: u64, most: u64, offered: Option<&BTreeSet<Key>>) -> u64 {
    let mut zones: Vec<_> = view.settings.known_zones().map(present(view)).collect();
    if let Some(offered) = offered {
        zones.iter_mut().for_each(|zone| zone.removable = 0);
        for status in offered.iter().map(|key| &view.fleet[*key].status).filter(|status| status.is_removable()) {
            zones[status.zone.index()].removable += u64::from(status.weight);
        }
    }
    let mut moved = 0;
    while moved + step <= most
        && let Some((from, to)) = next_transfer(view, |zone| zones[zone.index()])
    {
        let from = &mut zones[from.index()];
        (from.capacity, from.removable) = (from.capacity.saturating_sub(step), from.removable.saturating_sub(step));
        zones[to.index()].capacity += step;
        moved += step;
    }
    moved
}

/// Whom a rebalance may take. The selector's own zone balance sees to that, except that it knows of no zone being
/// dropped, and lets the purchase option choose before the zone.
pub(super) fn candidates(view: View<'_>) -> Candidates {
    match sources(view, present(view)).max() {
        Some((fullest, _)) if fullest == DROPPED || view.split().is_some() => {
            let zones = sources(view, present(view)).filter(|(size, _)| *size == fullest);
            Candidates::InZones(zones.map(|(_, zone)| zone).collect())
        }
        _ => Candidates::Removable,
    }
}

/// The most Spot capacity that the zones above their share could give.
pub(super) fn misplaced_spot(view: View<'_>) -> u64 {
    let spot_above_share =
        |(size, zone): (u64, _)| size.saturating_sub(view.zone_share()).min(view.totals().zone(zone).removable_spot);
    sources(view, present(view)).map(spot_above_share).sum()
}

/// How much may go in one selection. Where the purchase option chooses first, that is what the fullest zone can give up
/// without falling below another zone, or below its own share.
pub(super) fn batch(view: View<'_>) -> u64 {
    let sizes = || sources(view, present(view)).map(|(size, _)| size);
    let Some(fullest) = sizes().max().filter(|_| view.split().is_some()) else { return u64::MAX };
    let next = sizes().filter(|size| *size < fullest).max();
    fullest.saturating_sub(next.unwrap_or(0).max(view.zone_share()))
}

/// The zone that should give up an instance and the one that should get it, if zones of these sizes are uneven.
fn next_transfer(view: View<'_>, sizes: impl Sizes) -> Option<(ZoneKey, ZoneKey)> {
    if view.settings.known_zones().len() == 1 {
        return None;
    }
    let working = view.settings.enabled_zones().iter().copied().filter(|zone| !view.is_down(*zone));
    let to = working.min_by_key(|zone| sizes(*zone).capacity)?;
    let (fullest, from) = sources(view, sizes).max()?;
    (fullest >= sizes(to).capacity + 2 * view.heaviest_weight()).then_some((from, to))
}

/// The zones that have an instance to give, each after its size.
fn sources(view: View<'_>, sizes: impl Sizes) -> impl Iterator<Item = (u64, ZoneKey)> {
    let zones = view.settings.known_zones().filter(move |zone| sizes(*zone).removable > 0);
    zones.map(move |zone| {
        (if view.settings.enabled_zones().contains(&zone) { sizes(zone).capacity } else { DROPPED }, zone)
    })
}
