//! The surplus that comes of weights. It pushes nobody out, until the desired capacity falls.

use asgsim_select::PurchaseSplit;

use crate::Engine;

#[derive(Debug, Default)]
pub(crate) struct Overweight {
    by: u64,
    /// The greatest weight at the time. With this much to spare, weights are no reason to stay over.
    heaviest: u64,
    /// If the surplus stays because the selector spared the base, what it had to choose from.
    spared_among: Option<Choices>,
}

/// What decides whether a scale-in can take anything but the base.
#[derive(Debug, PartialEq)]
struct Choices {
    split: Option<PurchaseSplit>,
    on_demand: u64,
    removable: u64,
    removable_spot: u64,
}

impl Overweight {
    pub(super) fn cap(&mut self, most: u64) {
        self.by = self.by.min(most);
    }
}

impl Engine {
    /// The part of the surplus that a scale-in is after, if replacements keep so much of it.
    pub(crate) fn unwanted_surplus(&self, kept: u64) -> u64 {
        let (spare, Overweight { by, heaviest, .. }) = (self.surplus().saturating_sub(kept), &self.control.overweight);
        if spare >= *heaviest { spare } else { spare.min(self.surplus().saturating_sub(*by)) }
    }

    /// The greatest weight that the group could remove or launch. The fleet can be moved by it without overshooting.
    pub(super) fn heaviest_weight(&self) -> u64 {
        let launchable = self.blueprint().instance_types().iter().filter_map(|listed| listed.weighted_capacity).max();
        self.fleet.totals().heaviest_removable().unwrap_or(1).max(launchable.unwrap_or(1).into())
    }

    /// Whether weights could explain the surplus, since it is less than the heaviest instance.
    pub(super) fn is_overweight(&self) -> bool {
        self.fleet.totals().heaviest_removable().is_some_and(|heaviest| heaviest > self.surplus().max(1))
    }

    /// Lets so much of the surplus stay, on account of an instance of this `weight` or a heavier one in service.
    pub(super) fn excuse(&mut self, by: u64, weight: u64) {
        let heaviest = self.fleet.totals().heaviest_removable().unwrap_or(0).max(weight);
        self.control.overweight = Overweight { by, heaviest, spared_among: None };
    }

    /// If an instance would fit in what a scale-in has `left`, the selector has spared it as a part of the base.
    pub(super) fn excuse_spared_base(&mut self, left: u64) {
        if self.fleet.totals().lightest_removable().is_some_and(|lightest| lightest <= left) {
            self.excuse(self.surplus(), left + 1);
            self.control.overweight.spared_among = Some(self.choices());
        }
    }

    /// Lowers the surplus that may stay to what there is. If it stayed to spare the base, it may no longer once the
    /// scale-in has other instances to choose from.
    pub(super) fn review_overweight(&mut self) {
        if self.control.overweight.spared_among.as_ref().is_some_and(|then| *then != self.choices()) {
            self.control.overweight = Overweight::default();
        }
        self.control.overweight.cap(self.surplus());
    }

    fn choices(&self) -> Choices {
        let totals = self.fleet.totals();
        Choices {
            split: self.split(),
            on_demand: totals.on_demand,
            removable: totals.removable_by_zone.iter().sum(),
            removable_spot: totals.removable_spot_by_zone.iter().sum(),
        }
    }
}
