//! What a selection gives back. Instances are indices into the fleet, or member numbers of a
//! [`FleetIndex`](crate::FleetIndex), and lists of them ascend.

use crate::{Market, Rule};

/// Who goes, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Selection {
    /// Each pick is made with the earlier ones gone.
    pub picks: Vec<Pick>,
    /// The capacity units that could not be removed.
    pub shortfall: u64,
    /// With a shortfall, the steps of the attempt that failed. The last one kept nothing.
    pub blocked: Vec<Step>,
}

/// One instance to remove, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pick {
    /// The instance that goes.
    pub instance: usize,
    /// Every rule that was applied, in order. The instance was drawn from what the last one kept.
    pub steps: Vec<Step>,
    /// How many instances some draw could have chosen, this one included.
    pub ties: usize,
    /// Those instances, if the pick is [explained](crate::Selector::explain).
    pub tied: Option<Vec<usize>>,
    /// Whether unknown ages left a tie or let a later rule decide.
    pub unknown_ages: bool,
}

impl Pick {
    /// The last step that dropped a candidate, if any did.
    pub fn deciding_step(&self) -> Option<&Step> {
        self.steps.iter().rfind(|step| step.kept < step.saw)
    }
}

/// What one rule did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// The rule.
    pub rule: Rule,
    /// Whether it ran as a part of AWS's `Default` policy.
    pub in_default: bool,
    /// How many instances reached it.
    pub saw: usize,
    /// How many it passed on.
    pub kept: usize,
    /// What it would need to know to tell apart those it kept.
    pub unknown: Option<Unknown>,
    /// Which they were, if the pick is [explained](crate::Selector::explain).
    pub instances: Option<StepInstances>,
}

/// The instances that reached a rule.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StepInstances {
    /// Those still in the running after it.
    pub kept: Vec<usize>,
    /// Those it spared.
    pub dropped: Vec<usize>,
}

/// A fact that a rule needed and the fleet did not give.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Unknown {
    /// An instance's age.
    Age,
    /// A price per vCPU.
    Price,
    /// A launch template's version number.
    Version,
}

impl Unknown {
    /// A stable name: `age`, `price` or `version`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Age => "age",
            Self::Price => "price",
            Self::Version => "version",
        }
    }
}

/// What the group asks of a custom function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CustomRequest<'a> {
    /// What the group would remove without the function, ordered by zone and market.
    pub capacity: Vec<ZoneCapacity<'a>>,
    /// The candidates that the purchase option, zone balance and price leave for any of the picks.
    pub instances: Vec<usize>,
    /// Whether `instances` was cut off at [`MAX_INSTANCES`](Self::MAX_INSTANCES).
    pub has_more: bool,
}

impl CustomRequest<'_> {
    /// The most instances that a request lists.
    pub const MAX_INSTANCES: usize = 30_000;
}

/// Capacity to remove from one market in one zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ZoneCapacity<'a> {
    /// The zone.
    pub zone: &'a str,
    /// The purchase option.
    pub market: Market,
    /// Capacity units.
    pub capacity: u64,
}
