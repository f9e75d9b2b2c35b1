//! Where a group promises zone balance, a scale-in takes from a fullest zone that has a candidate.

use asgsim_scenario::Market;

use super::{EventContext, Invariant, Verdict, ensure};

#[derive(Clone, Default)]
pub(super) struct ZoneBalance;

impl Invariant for ZoneBalance {
    fn name(&self) -> &'static str {
        "zone-balance"
    }

    fn check(&mut self, context: &EventContext<'_>) -> Verdict {
        let Some((id, member)) = context.scale_in() else { return Ok(()) };
        let view = context.view;
        if !view.settings.as_ref().is_some_and(|settings| settings.balances_zones) {
            return Ok(());
        }
        let by_market = view.last_pick.as_ref().is_some_and(|pick| pick.by_market);
        let markets = if by_market { std::slice::from_ref(&member.market) } else { Market::ALL };
        // A group keeps part of its surplus while a newcomer warms up, and no event says how much. What fits for
        // certain is whatever is no heavier than the one that went.
        let by_weight = view.last_pick.as_ref().is_some_and(|pick| pick.by_weight);
        let fits = if by_weight { member.weight.into() } else { view.surplus() };
        // On-Demand instances that the share can spare go first, and only then those that the base can.
        let surplus = match member.market {
            Market::OnDemand if by_market && view.spare_of_share(fits) >= member.weight.into() => {
                view.spare_of_share(fits)
            }
            Market::OnDemand if by_market => view.spare_of_base(fits),
            _ => fits,
        };
        let own = view.zone_of(member);
        for zone in view.zones().iter().filter(|zone| zone.capacity > own.capacity) {
            ensure!(
                !markets.iter().any(|market| zone.offers(*market, surplus)),
                "a scale-in took {id} from {}, which has {}, though {} has {} and a candidate",
                own.name,
                own.capacity,
                zone.name,
                zone.capacity
            );
        }
        Ok(())
    }
}
