//! Where a new instance goes, and what it is: first the zone, then the market, then the type.

use asgsim_scenario::{InstanceType, Market, Origin};

use super::View;
use super::market::{self, Purpose};
use crate::cx::Cx;
use crate::event::{Cause, LaunchFailure, Machine};
use crate::instances::{List, Newcomer, Spec};
use crate::keys::ZoneKey;
use crate::order::{InstanceOrder, Order};
use crate::settings::{ZoneChoice, vcpu_price};

/// A launch that could not be made, and the zone that it wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Unplaced {
    pub zone: ZoneKey,
    pub reason: LaunchFailure,
}

/// The instance that the group would launch now.
pub(super) fn place(cx: &Cx, view: View<'_>, purpose: Purpose) -> Result<Newcomer, Unplaced> {
    let (choice, zones) = (view.settings.strategy().zone_choice, view.settings.enabled_zones());
    // The warm pool is balanced over the zones by itself.
    let is_for_pool = purpose == Purpose::WarmPool;
    let size = |zone| if is_for_pool { view.totals().zone(zone).pooled } else { view.totals().zone(zone).capacity };
    let preferred = |zones: &[ZoneKey]| {
        zones.iter().copied().min_by_key(|zone| if choice == ZoneChoice::First { 0 } else { size(*zone) })
    };
    let wanted = preferred(zones).expect("a group has a zone");
    let will_do = |zone| match choice {
        ZoneChoice::First | ZoneChoice::Emptiest => true,
        ZoneChoice::EmptiestOfAll => size(zone) == size(wanted),
        ZoneChoice::OwnShare => size(zone) == size(wanted) || size(zone) < view.zone_share(),
    };
    let usable: Vec<_> = zones.iter().copied().filter(|zone| !view.is_down(*zone) && will_do(*zone)).collect();
    let first = preferred(&usable).ok_or(Unplaced { zone: wanted, reason: LaunchFailure::ZoneOutage })?;
    market::with_stock(view, market::by_split(view, purpose))
        .ok_or(Unplaced { zone: first, reason: LaunchFailure::NoCapacity })?;
    let zone = match choice {
        _ if is_for_pool => first,
        ZoneChoice::First => first,
        _ => view.totals().emptiest_of(&usable, cx, view.fleet.next_id()),
    };
    Ok(in_zone(view, zone, purpose))
}

/// The next instance of a starting warm pool that the scenario does not list. They are dealt round the zones, beginning
/// where the generated fleet left off.
pub(crate) fn next_generated_for_pool(view: View<'_>) -> Option<Newcomer> {
    let zones = view.settings.enabled_zones();
    let zone = zones[view.totals().instances as usize % zones.len()];
    (view.totals().pool.size < view.settings.pool_size()).then(|| in_zone(view, zone, Purpose::WarmPool))
}

/// The instance that the group would launch now in this zone. If nothing is in stock, it is the one that the group
/// would have liked, since a starting fleet is there all the same.
pub(super) fn in_zone(view: View<'_>, zone: ZoneKey, purpose: Purpose) -> Newcomer {
    let (launches, wanted) = (view.settings.launches(), market::by_split(view, purpose));
    let stocked = market::with_stock(view, wanted);
    let market = stocked.unwrap_or(wanted);
    let best = launches.allocation(market).best(|listed| stocked.is_none() || listed.is_available(market));
    let chosen = choose_among(view, best, zone, market);
    let name = chosen.map(|listed| &listed.instance_type);
    let origin = Origin::Launched(launches.source.clone());
    let spec = Spec {
        least_version: view.settings.least_version(&origin),
        origin,
        market,
        instance_type: name.cloned(),
        hourly_price: launches.group.price_of(name, market),
        vcpu_price: vcpu_price(&launches.group, name, market),
        disable_api_termination: false,
    };
    let weight = chosen.and_then(|listed| listed.weighted_capacity).unwrap_or(1);
    Newcomer { id: view.fleet.next_id().clone(), zone, spec, weight }
}

/// Of types that suit the strategy equally, Spot takes the pool that it has least of. Overshoot counts only then.
fn choose_among<'a>(
    view: View<'_>,
    types: Vec<&'a InstanceType>,
    zone: ZoneKey,
    market: Market,
) -> Option<&'a InstanceType> {
    types.into_iter().min_by_key(|listed| {
        let pool = (market == Market::Spot).then(|| view.totals().spot_pool(&listed.instance_type, zone));
        (pool, u64::from(listed.weighted_capacity.unwrap_or(1)).saturating_sub(view.shortage().max(1)))
    })
}

/// Starts the first machine that was stopped for reuse, or releases it if it cannot start.
pub(super) fn reuse_stopped(view: View<'_>) -> Option<Order> {
    let key = *view.totals()[List::Stopped].keys.first()?;
    let (instance, zone) = (&view.fleet[key], view.fleet[key].status.zone);
    let is_sound = instance.machine == Machine::Stopped && instance.status.unhealthy.is_none();
    let order = if is_sound && view.settings.enabled_zones().contains(&zone) && !view.is_down(zone) {
        InstanceOrder::Restart { policy_warmup: view.policy_warmup }
    } else {
        InstanceOrder::Terminate(Cause::LaunchAbandoned)
    };
    Some(Order::Instance(key, order))
}
