//! What an instance is, whatever happens to it.

use std::hash::{Hash, Hasher};

use asgsim_scenario::{LaunchSource, Market, Name, Origin};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Spec {
    pub origin: Origin,
    /// The lowest that its template's version can be, where that is `$Latest`.
    pub least_version: u32,
    pub market: Market,
    pub instance_type: Option<Name>,
    pub hourly_price: Option<f64>,
    pub vcpu_price: Option<f64>,
    pub disable_api_termination: bool,
}

impl Spec {
    /// The template or configuration that it was launched from, if known.
    pub fn launched_from(&self) -> Option<&LaunchSource> {
        if let Origin::Launched(source) = &self.origin { source.as_ref() } else { None }
    }
}

/// A scenario's prices are checked, so none is NaN.
impl Eq for Spec {}

impl Hash for Spec {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        // The absolute value makes 0 and -0, which are equal, hash alike.
        let vcpu_price = self.vcpu_price.map(|price| price.abs().to_bits());
        (self.launched_from(), self.market, &self.instance_type, vcpu_price).hash(hasher);
    }
}

/// Names a spec. Equal specs have the same key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SpecKey(u32);

/// Each different spec once, however many instances have it.
#[derive(Clone, Default)]
pub(super) struct Specs(IndexSet<Spec, FxBuildHasher>);

impl Specs {
    pub fn key_of(&mut self, spec: Spec) -> SpecKey {
        SpecKey(self.0.insert_full(spec).0 as u32)
    }

    pub fn get(&self, key: SpecKey) -> &Spec {
        &self.0[key.0 as usize]
    }
}
