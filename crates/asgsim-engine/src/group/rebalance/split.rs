//! How far the fleet is from a changed split between On-Demand and Spot.

use asgsim_scenario::Market;

use crate::group::{Candidates, View};

/// A change of the split that the fleet has not yet been brought to.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct NewSplit {
    /// Which market had too much when the last round began, and by how much.
    last_excess: Option<(Market, u64)>,
}

impl NewSplit {
    /// How much another round would move, up to `most`, and the state after it. A custom policy that offers the wrong
    /// market undoes every round, and so does On-Demand that makes up for missing Spot. So a round that brought the fleet
    /// no nearer is the last.
    pub fn next_round(self, view: View<'_>, most: u64) -> Option<(u64, Self)> {
        let totals = view.totals();
        let share = view.split()?.on_demand(totals.capacity);
        let market = if totals.on_demand > share { Market::OnDemand } else { Market::Spot };
        let excess = totals.on_demand.abs_diff(share);
        if self.last_excess.is_some_and(|(_, last)| excess >= last) {
            return None;
        }
        let mut moved = 0;
        for weight in totals.removable(market).ascending() {
            // Whole instances move. The On-Demand share is a minimum, so the last one may pass it but not fall short.
            let helps = if market == Market::Spot { moved < excess } else { moved + weight <= excess };
            if !helps || moved + weight > most {
                break;
            }
            moved += weight;
        }
        (moved > 0).then_some((moved, Self { last_excess: Some((market, excess)) }))
    }

    /// Whom a round may retire. Where weights differ, the selector would take a newcomer that fits in place of an old
    /// instance that does not.
    pub fn candidates(self, view: View<'_>) -> Candidates {
        let weights_differ = view.totals().lightest_removable() != view.totals().heaviest_removable();
        self.last_excess
            .filter(|_| weights_differ)
            .map_or(Candidates::Removable, |(market, _)| Candidates::InMarket(market))
    }
}
