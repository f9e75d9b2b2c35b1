//! Whether a launch is On-Demand or Spot.

use asgsim_scenario::Market;
use asgsim_select::PurchaseSplit;

use super::rebalance::Imbalance;
use super::replacement::Whom;
use crate::Engine;

impl Engine {
    /// How the group divides its capacity between On-Demand and Spot, if it does.
    pub(super) fn split(&self) -> Option<PurchaseSplit> {
        let (on_demand_base, on_demand_percentage) = self.blueprint().purchase_split()?;
        Some(PurchaseSplit { on_demand_base, on_demand_percentage })
    }

    /// The market that keeps the group to its split. A launch ahead looks to the fleet that will be left, in which
    /// On-Demand instances must go for any that it has no Spot ones to retire for.
    pub(super) fn market_by_split(&self) -> Market {
        let (Some(split), totals) = (self.split(), self.fleet.totals()) else { return Market::OnDemand };
        if self.awaits_on_demand() || self.is_short_of_base() {
            return Market::OnDemand;
        }
        let (on_demand, among) = if self.shortage() > 0 {
            (totals.on_demand, totals.capacity + 1)
        } else {
            let to_go = (self.surplus() + 1).saturating_sub(self.spot_to_be_replaced());
            (totals.on_demand.saturating_sub(to_go), self.desired())
        };
        if on_demand >= split.on_demand(among) { Market::Spot } else { Market::OnDemand }
    }

    /// The Spot capacity among those that the group launches ahead for.
    fn spot_to_be_replaced(&self) -> u64 {
        let totals = self.fleet.totals();
        match self.replacements().max_by_key(|replacement| replacement.ahead(self.desired())).map(|it| it.whom) {
            Some(Whom::AllOf(lists) | Whom::SomeOf(lists)) => lists.iter().map(|list| totals[*list].spot).sum(),
            Some(Whom::Surplus(Imbalance::Zones)) => self.spot_in_wrong_zones(),
            Some(Whom::Surplus(Imbalance::Split)) | None => totals.removable_spot_by_zone.iter().sum(),
        }
    }

    /// That market or, if it has no stock, the other one where the group may launch there.
    pub(super) fn market_with_stock(&self) -> Option<Market> {
        let (types, first) = (self.blueprint().instance_types(), self.market_by_split());
        let in_stock = |market| types.is_empty() || types.iter().any(|listed| listed.is_available(market));
        if in_stock(first) {
            return Some(first);
        }
        let other = if first == Market::Spot { Market::OnDemand } else { Market::Spot };
        let stands_in = other == Market::OnDemand && self.dialect.makes_up_for_spot(self.blueprint());
        (in_stock(other) && (stands_in || self.lacks_share_of(other))).then_some(other)
    }

    /// Whether a market has less than its share of the desired capacity. Spot has none until the base is there.
    fn lacks_share_of(&self, market: Market) -> bool {
        let (Some(split), totals) = (self.split(), self.fleet.totals()) else { return false };
        let share = split.on_demand(self.desired());
        match market {
            _ if self.shortage() == 0 => false,
            Market::OnDemand => totals.on_demand < share,
            Market::Spot => {
                totals.on_demand >= split.on_demand_base.into()
                    && totals.capacity - totals.on_demand < self.desired() - share
            }
        }
    }
}
