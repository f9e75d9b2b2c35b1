//! Whether a launch is On-Demand or Spot.

use asgsim_scenario::Market;

use super::View;

/// What a launch is for, as far as that decides its market.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    OnDemandBase,
    WarmPool,
    /// The group is below its desired capacity.
    Shortage,
    /// It goes ahead of a replacement, which is to retire so much Spot capacity.
    Ahead {
        spot_to_go: u64,
    },
}

/// The market that keeps the group to its split.
pub(super) fn by_split(view: View<'_>, purpose: Purpose) -> Market {
    let (Some(split), totals) = (view.split(), view.totals()) else { return Market::OnDemand };
    let (on_demand, among) = match purpose {
        Purpose::OnDemandBase | Purpose::WarmPool => return Market::OnDemand,
        Purpose::Shortage => (totals.on_demand, totals.capacity + 1),
        // On-Demand is counted as it will be after the replacement, which retires it for whatever is not Spot.
        Purpose::Ahead { spot_to_go } => {
            (totals.on_demand.saturating_sub((view.surplus() + 1).saturating_sub(spot_to_go)), view.desired())
        }
    };
    if on_demand >= split.on_demand(among) { Market::Spot } else { Market::OnDemand }
}

/// The `wanted` market or, if it has no stock, the other one where the group may launch there.
pub(super) fn with_stock(view: View<'_>, wanted: Market) -> Option<Market> {
    let launches = view.settings.launches();
    let types = launches.group.instance_types();
    let has_stock = |market| types.is_empty() || types.iter().any(|listed| listed.is_available(market));
    if has_stock(wanted) {
        return Some(wanted);
    }
    let other = if wanted == Market::Spot { Market::OnDemand } else { Market::Spot };
    let is_fallback = other == Market::OnDemand && launches.strategy.falls_back_to_on_demand;
    (has_stock(other) && (is_fallback || lacks_share_of(view, other))).then_some(other)
}

/// Whether a market has less than its share of the desired capacity. Spot has none until the base is there.
fn lacks_share_of(view: View<'_>, market: Market) -> bool {
    let (Some(split), totals) = (view.split(), view.totals()) else { return false };
    let on_demand_share = split.on_demand(view.desired());
    match market {
        _ if view.shortage() == 0 => false,
        Market::OnDemand => totals.on_demand < on_demand_share,
        Market::Spot => {
            totals.on_demand >= split.on_demand_base.into()
                && totals.capacity - totals.on_demand < view.desired() - on_demand_share
        }
    }
}
