//! The bounds that a group keeps to while it replaces instances.

use super::View;

/// In capacity units.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Band {
    /// The least that stays ready.
    pub floor: u64,
    /// The most in service or pending.
    pub ceiling: u64,
}

/// Which way a band gives when it leaves no room to replace even one instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum First {
    Launch,
    Terminate,
}

impl Band {
    /// Nothing is kept, and nothing is launched ahead.
    pub const NONE: Self = Self { floor: 0, ceiling: 0 };

    /// From `min` to `max` percent of `desired`, rounded inward, but never narrower than one `step`.
    pub fn of_percentages(desired: u64, (min, max): (u32, u32), step: u64, first: First) -> Self {
        let (floor, ceiling) = ((desired * u64::from(min)).div_ceil(100), desired * u64::from(max) / 100);
        match first {
            First::Launch => Self { floor, ceiling: ceiling.max(floor + step) },
            First::Terminate => Self { floor: floor.min(ceiling.saturating_sub(step)), ceiling },
        }
    }

    /// The band of the maintenance policy, if there is one. It stands in for each replacement's own.
    pub fn of_maintenance_policy(view: View<'_>, step: u64) -> Option<Self> {
        Some(Self::of_percentages(view.desired(), view.settings.maintenance_percentages()?, step, First::Launch))
    }

    /// Terminate and launch together, a tenth of `size` at a time.
    pub fn in_tenths(size: u64, step: u64) -> Self {
        Self { floor: size.saturating_sub((size / 10).max(step)), ceiling: 0 }
    }

    /// Launch first, and pass `max_size` by at most `allowance`, or one step.
    pub fn launching_first(desired: u64, max_size: u64, allowance: u64, step: u64) -> Self {
        Self { floor: desired, ceiling: max_size + allowance.max(step) }
    }
}
