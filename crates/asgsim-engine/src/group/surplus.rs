//! How much of the capacity above the desired one a scale-in takes.
//!
//! There are three reasons for some of it to stay, and what stays is the greatest of the three amounts:
//!
//! - a replacement launches before it terminates, and needs its **surge**;
//! - what the group has **launched** pushes nobody out until it is ready to take over;
//! - whole instances of unequal weights cannot always add up to the desired capacity, which is **rounding**.
//!
//! [`Surplus::assess`] works this out, and says whether the rest can go now. Who then goes is for `selection` to say.

use asgsim_scenario::{Market, Process};
use asgsim_select::PurchaseSplit;

use super::{View, base};
use crate::cx::Cx;
use crate::event::{EventKind, Obstacle};
use crate::settings::Changed;

#[derive(Clone, Debug, Default)]
pub(super) struct Surplus {
    /// How far the group's own launches have taken it above the desired capacity.
    launched: u64,
    rounding: Rounding,
    /// The obstacle that a `blocked` event has told of, and that nothing has changed since.
    reported: Option<Obstacle>,
}

/// The surplus that comes of weights. It stays until the desired capacity falls.
#[derive(Clone, Debug, Default)]
struct Rounding {
    capacity: u64,
    /// The greatest weight at the time. With this much to spare, weights are no reason to stay over.
    heaviest: u64,
    /// Set when only instances of the On-Demand base would fit in it. It stays only until these totals change.
    while_removable_is: Option<RemovableTotals>,
}

/// What decides whether a scale-in can take anything but the base.
#[derive(Clone, Debug, PartialEq)]
struct RemovableTotals {
    split: Option<PurchaseSplit>,
    on_demand: u64,
    removable: [u64; 2],
}

impl RemovableTotals {
    fn of(view: View<'_>) -> Self {
        let removable = [Market::OnDemand, Market::Spot].map(|market| view.totals().removable(market).capacity());
        Self { split: view.split(), on_demand: view.totals().on_demand, removable }
    }
}

/// What the replacements under way need to stay.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Reserved {
    /// How far above the desired capacity they launch.
    pub surge: u64,
    /// Whether all that the group has launched stays, because old instances are about to make way for it. If not, it
    /// stays only until it has had its first health check.
    pub keeps_launches: bool,
}

/// What is to be done about the surplus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Assessment {
    Nothing,
    /// Up to this much should go, and some instance fits in it.
    ScaleIn(u64),
    /// Some should go, no instance can, and that has not been reported.
    Protected,
}

/// A selection that was made to remove a surplus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Removal {
    /// How much of what was asked for is left.
    pub(super) shortfall: u64,
    pub(super) took_any: bool,
    pub(super) took_on_demand: bool,
    /// Whether it was a scale-in that could take anyone, and not a part of a zone rebalance.
    pub(super) is_scale_in: bool,
    pub(super) asked_custom_policy: bool,
}

impl Surplus {
    /// A starting fleet that is over by less than its heaviest instance is taken to be so because of weights.
    pub fn at_start(view: View<'_>) -> Self {
        let mut surplus = Self::default();
        if view.totals().heaviest_removable().is_some_and(|heaviest| heaviest > view.surplus().max(1)) {
            surplus.keep_as_rounding(view, view.surplus(), 0);
        }
        surplus
    }

    pub fn assess(&self, view: View<'_>, reserved: Reserved) -> Assessment {
        let totals = view.totals();
        let launched =
            self.launched.min(if reserved.keeps_launches { u64::MAX } else { totals.capacity - totals.checked });
        let unwanted = self.unwanted(view, reserved.surge.max(launched));
        if unwanted == 0 || view.suspends(Process::Terminate) {
            return Assessment::Nothing;
        }
        // What a launch for the base overshot by is trimmed only once that launch is in service.
        if self.launched > 0 && unwanted < view.heaviest_weight() && base::depends_on_pending(view, unwanted) {
            return Assessment::Nothing;
        }
        debug_assert!(totals.capacity - unwanted >= view.desired(), "a scale-in keeps the desired capacity");
        match totals.lightest_removable() {
            Some(lightest) if lightest <= unwanted => Assessment::ScaleIn(unwanted),
            // An instance that is still launching may yet be the one to go.
            None if totals.pending == 0 && self.reported != Some(Obstacle::Protection) => Assessment::Protected,
            _ => Assessment::Nothing,
        }
    }

    /// Whether some instance could go, and none is light enough for what is unwanted with nothing reserved.
    pub fn is_too_small_to_remove(&self, view: View<'_>) -> bool {
        view.totals().lightest_removable().is_some_and(|lightest| lightest > self.unwanted(view, 0))
    }

    /// The surplus, less what is reserved or rounding.
    fn unwanted(&self, view: View<'_>, reserved: u64) -> u64 {
        let unreserved = view.surplus().saturating_sub(reserved);
        let rounding = if unreserved < self.rounding.heaviest { self.rounding.capacity } else { 0 };
        view.surplus().saturating_sub(reserved.max(rounding))
    }

    /// The group is about to launch an instance of this weight. What that takes it beyond the `surge` is rounding.
    pub fn note_launch(&mut self, view: View<'_>, weight: u64, surge: u64) {
        self.launched = (view.totals().capacity + weight).saturating_sub(view.desired());
        self.keep_as_rounding(view, self.launched.saturating_sub(surge), weight);
    }

    /// Looks at the fleet that a removal has left, and tells once of a custom policy that held it back.
    pub fn finish_removal(&mut self, cx: &mut Cx, view: View<'_>, removal: Removal) {
        // If an instance would fit in the shortfall, the selector has spared it as a part of the base.
        let spared_base = view.totals().lightest_removable().is_some_and(|lightest| lightest <= removal.shortfall);
        if removal.is_scale_in && !removal.asked_custom_policy && spared_base {
            self.keep_as_rounding(view, view.surplus(), removal.shortfall + 1);
            self.rounding.while_removable_is = Some(RemovableTotals::of(view));
        }
        if removal.took_any {
            self.reported = None;
        }
        let is_held_back = removal.asked_custom_policy && removal.shortfall > 0 && view.surplus() > 0;
        if is_held_back && self.reported != Some(Obstacle::CustomPolicy) {
            self.report(cx, view, Obstacle::CustomPolicy);
        }
    }

    pub fn report(&mut self, cx: &mut Cx, view: View<'_>, reason: Obstacle) {
        let surplus = view.surplus();
        tracing::info!(surplus, %reason, "scale-in is blocked");
        self.reported = Some(reason);
        cx.emit(EventKind::Blocked { surplus, reason });
    }

    pub fn follow_settings(&mut self, changed: Changed) {
        if changed.desired_fell {
            self.rounding.capacity = 0;
        }
        if changed.desired() {
            self.reported = None;
        }
    }

    /// Caps what may stay at the surplus that there is, so that an old allowance cannot hide a later surplus.
    pub fn review(&mut self, view: View<'_>) {
        if self.rounding.while_removable_is.as_ref().is_some_and(|then| *then != RemovableTotals::of(view)) {
            self.rounding = Rounding::default();
        }
        self.launched = self.launched.min(view.surplus());
        self.rounding.capacity = self.rounding.capacity.min(view.surplus());
    }

    /// Lets so much stay, on account of an instance of this `weight` or a heavier one in service.
    fn keep_as_rounding(&mut self, view: View<'_>, capacity: u64, weight: u64) {
        let heaviest = view.totals().heaviest_removable().unwrap_or(0).max(weight);
        self.rounding = Rounding { capacity, heaviest, while_removable_is: None };
    }
}
