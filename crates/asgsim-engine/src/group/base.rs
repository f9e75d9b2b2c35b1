//! The On-Demand base. Unequal weights can hide a gap in it, since what Spot overshoots by covers the desired capacity.
//! Such a gap is a shortage like any other: the group launches for it, and then scales in what it has too much of.

use asgsim_select::PurchaseSplit;

use super::View;
use crate::cx::Cx;
use crate::event::EventKind;

#[derive(Clone, Debug, Default)]
pub(super) struct OnDemandBase {
    /// The split that the last `purchase-split` event told of.
    announced: Option<PurchaseSplit>,
    gap_tolerated: Option<GapTolerated>,
}

/// For how long the group does without a part of its base.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum GapTolerated {
    /// Until it next has its whole base.
    UntilClosed,
    /// Until no Spot instance is pending. One that enters service could be scaled in, in place of the base.
    WhileSpotIsPending,
}

impl OnDemandBase {
    /// Takes note of a split that an update or a refresh has changed, and of a base that is whole again.
    pub fn review(&mut self, cx: &mut Cx, view: View<'_>) {
        let split = view.split();
        if split != self.announced {
            // A starting fleet is taken as it is, and a new split is met by a rebalance or a refresh, within its band.
            *self = Self { announced: split, gap_tolerated: Some(GapTolerated::UntilClosed) };
            cx.emit(EventKind::PurchaseSplit {
                on_demand_base_capacity: split.map(|split| split.on_demand_base),
                on_demand_percentage_above_base_capacity: split.map(|split| split.on_demand_percentage),
            });
        }
        self.gap_tolerated.take_if(|stays| {
            !has_gap_without(view, 0) || (*stays == GapTolerated::WhileSpotIsPending && !is_spot_pending(view))
        });
    }

    /// Whether the group should launch for its base, though it is not short of capacity. A surplus that weights do not
    /// explain is scaled in first.
    pub fn needs_launch(&self, view: View<'_>) -> bool {
        self.gap_tolerated.is_none()
            && has_gap_without(view, 0)
            && view.heaviest_weight() > 1
            && view.surplus() < view.heaviest_weight()
    }

    /// A scale-in takes the base only when no Spot instance can go. To relaunch it would then loop, so the gap stays.
    pub fn note_on_demand_scaled_in(&mut self, view: View<'_>) {
        if has_gap_without(view, 0) && self.gap_tolerated != Some(GapTolerated::UntilClosed) {
            self.gap_tolerated =
                Some(if is_spot_pending(view) { GapTolerated::WhileSpotIsPending } else { GapTolerated::UntilClosed });
        }
    }
}

/// Whether the group would have less than its base, without so much of its On-Demand capacity.
pub(super) fn has_gap_without(view: View<'_>, capacity: u64) -> bool {
    let base = view.split().map_or(0, |split| view.desired().min(split.on_demand_base.into()));
    base > 0 && view.totals().on_demand < base + capacity
}

/// Whether to remove so much now could leave a part of the base to instances that are still launching.
pub(super) fn depends_on_pending(view: View<'_>, removed: u64) -> bool {
    let pending = view.totals().pending_on_demand;
    pending > 0 && has_gap_without(view, pending + removed)
}

fn is_spot_pending(view: View<'_>) -> bool {
    view.totals().pending > view.totals().pending_on_demand
}
