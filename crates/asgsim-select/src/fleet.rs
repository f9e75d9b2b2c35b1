//! What the selector needs to know about an instance.

use std::time::Duration;

/// One member of the group. Results name it by its index in the fleet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instance<'a> {
    /// Its availability zone.
    pub zone: &'a str,
    /// Whether it can be picked, and whether it counts toward its zone's size.
    pub standing: Standing,
    /// The time since it launched (AWS) or joined the group (Alibaba).
    pub age: Age,
    /// What it was launched from.
    pub source: Source<'a>,
    /// A lower bound on its template's version, used if that is unresolved. For `$Latest`, give the highest version
    /// that was known when it launched.
    pub least_version: u32,
    /// How it is bought.
    pub market: Market,
    /// The capacity units it provides. 0 is read as 1.
    pub weight: u32,
    /// How well it suits the allocation strategy: 0 is best, and the highest goes first.
    pub allocation_rank: u32,
    /// Its price per vCPU, if known.
    pub vcpu_price: Option<f64>,
}

impl<'a> Instance<'a> {
    /// An on-demand instance of weight 1, in service, from a launch configuration with no name.
    pub fn new(zone: &'a str, age: Age) -> Self {
        Self {
            zone,
            standing: Standing::InService,
            age,
            source: Source::UNNAMED,
            least_version: 0,
            market: Market::OnDemand,
            weight: 1,
            allocation_rank: 0,
            vcpu_price: None,
        }
    }

    pub(crate) fn units(&self) -> u64 {
        self.weight.max(1).into()
    }
}

/// An instance's place in the group, as far as selection cares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Standing {
    /// The only standing that can be picked.
    InService,
    /// Protected from scale-in. Counts toward its zone's size.
    Protected,
    /// Still launching. Counts toward its zone's size.
    Pending,
    /// Counts toward its zone's size on Alibaba, but not on AWS.
    Standby,
    /// Leaving or gone. Appears in no step.
    NotCounted,
}

/// How old an instance is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Age {
    /// Exactly this old.
    Known(Duration),
    /// Of unknown age, but first seen this long ago.
    AtLeast(Duration),
}

impl Age {
    /// An age of which nothing is known.
    pub const UNKNOWN: Self = Self::AtLeast(Duration::ZERO);
}

/// What an instance was launched from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Source<'a> {
    /// A launch configuration (AWS) or scaling configuration (Alibaba), by name.
    Configuration(&'a str),
    /// A launch template.
    Template {
        /// Its name or id.
        name: &'a str,
        /// Its version, or `None` for an unresolved one such as `$Latest`.
        version: Option<u64>,
    },
    /// Nothing: the instance was added to the group by hand.
    Attached,
}

impl Source<'_> {
    /// The source of a group, and of its instances, when none is named.
    pub const UNNAMED: Self = Self::Configuration("");
}

/// A purchase option.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Market {
    /// On-demand (AWS) or pay-as-you-go (Alibaba).
    OnDemand,
    /// Spot.
    Spot,
}
