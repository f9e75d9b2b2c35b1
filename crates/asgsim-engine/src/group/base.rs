//! The On-Demand base. Unequal weights can hide a gap in it, since what Spot overshoots by covers the desired capacity.
//! Such a gap is a shortage like any other: the group launches for it, and then scales in what it has too much of.

use asgsim_scenario::Market;
use asgsim_select::PurchaseSplit;

use super::selection::Scope;
use crate::Engine;
use crate::event::EventKind;

#[derive(Debug, Default)]
pub(crate) struct Base {
    /// The split that the last `purchase-split` event told of.
    announced: Option<PurchaseSplit>,
    waiver: Option<Waiver>,
}

/// For how long the group does without a part of its base.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Waiver {
    /// Until it next has its whole base.
    UntilWhole,
    /// Until no Spot instance is pending. One that enters service could be scaled in, in place of the base.
    WhileSpotIsPending,
}

impl Engine {
    /// Takes note of a split that an update or a refresh has changed, and of a base that is whole again.
    pub(super) fn review_base(&mut self) {
        let split = self.split();
        if split != self.control.base.announced {
            // A starting fleet is taken as it is, and a new split is met by a rebalance or a refresh, within its band.
            self.control.base = Base { announced: split, waiver: Some(Waiver::UntilWhole) };
            self.emit(EventKind::PurchaseSplit {
                on_demand_base_capacity: split.map(|split| split.on_demand_base),
                on_demand_percentage_above_base_capacity: split.map(|split| split.on_demand_percentage),
            });
        }
        let has_ended = self.control.base.waiver == Some(Waiver::WhileSpotIsPending) && !self.is_spot_pending();
        if has_ended || !self.lacks_base(0) {
            self.control.base.waiver = None;
        }
    }

    fn is_spot_pending(&self) -> bool {
        self.fleet.totals().pending > self.fleet.totals().pending_on_demand
    }

    /// Whether the group would have less than its base, without so much of its On-Demand capacity.
    pub(super) fn lacks_base(&self, without: u64) -> bool {
        let base = self.split().map_or(0, |split| self.desired().min(split.on_demand_base.into()));
        base > 0 && self.fleet.totals().on_demand < base + without
    }

    /// Whether to remove so much now could leave a part of the base to instances that are still launching.
    pub(super) fn base_is_pending(&self, amount: u64) -> bool {
        let pending = self.fleet.totals().pending_on_demand;
        pending > 0 && self.lacks_base(pending + amount)
    }

    /// Whether the group should launch for its base, though it is not short of capacity. A surplus that weights do not
    /// explain is scaled in first.
    pub(super) fn is_short_of_base(&self) -> bool {
        self.control.base.waiver.is_none()
            && self.lacks_base(0)
            && self.heaviest_weight() > 1
            && self.surplus() < self.heaviest_weight()
    }

    /// A scale-in takes the base only when no Spot instance can go. To relaunch it would then loop, so the base is waived.
    pub(super) fn note_on_demand_scaled_in(&mut self) {
        if self.lacks_base(0) && self.control.base.waiver != Some(Waiver::UntilWhole) {
            let waiver = if self.is_spot_pending() { Waiver::WhileSpotIsPending } else { Waiver::UntilWhole };
            self.control.base.waiver = Some(waiver);
        }
    }

    /// The On-Demand capacity that a selection would take, if that would open a gap in the base, and else 0.
    pub(super) fn base_at_stake(&self, amount: u64, scope: &Scope) -> u64 {
        if self.lacks_base(0) || !self.lacks_base(amount) {
            return 0;
        }
        let (keys, rehearsal) = self.select(amount, scope, 0);
        let picked = rehearsal.picks.iter().map(|pick| keys[pick.instance]);
        let on_demand = picked.filter(|key| self.fleet[*key].spec.market == Market::OnDemand);
        let taken = on_demand.map(|key| u64::from(self.fleet.status(key).weight)).sum();
        if self.lacks_base(taken) { taken } else { 0 }
    }
}
