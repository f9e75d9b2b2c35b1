//! The surplus that comes of weights. It pushes nobody out, until the desired capacity falls.

use crate::Engine;

#[derive(Debug, Default)]
pub(crate) struct Overweight {
    by: u64,
    /// The greatest weight at the time. With this much to spare, weights are no reason to stay over.
    heaviest: u64,
}

impl Overweight {
    pub(super) fn cap(&mut self, most: u64) {
        self.by = self.by.min(most);
    }
}

impl Engine {
    /// The part of the surplus that a scale-in is after, if replacements keep so much of it.
    pub(crate) fn unwanted_surplus(&self, kept: u64) -> u64 {
        let (spare, Overweight { by, heaviest }) = (self.surplus().saturating_sub(kept), &self.control.overweight);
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
        self.control.overweight = Overweight { by, heaviest };
    }

    /// If an instance would fit in what a scale-in has `left`, the selector has spared it as a part of the base.
    pub(super) fn excuse_spared_base(&mut self, left: u64) {
        if self.fleet.totals().lightest_removable().is_some_and(|lightest| lightest <= left) {
            self.excuse(self.surplus(), left + 1);
        }
    }
}
