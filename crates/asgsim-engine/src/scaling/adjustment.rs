//! The arithmetic of policies, with all of its rounding. Sizes are in capacity units.

use asgsim_scenario::{Adjustment, AdjustmentType, Comparison, StepAdjustment};

use super::evaluation::compare;

/// The capacities that a policy reckons from.
#[derive(Clone, Copy, Debug)]
pub(super) struct Baseline {
    pub desired: u64,
    /// What an increase is added to.
    pub growing: u64,
    /// What a decrease is taken from.
    pub shrinking: u64,
}

impl Baseline {
    /// The desired capacity after an adjustment. An increase never lowers it, and a decrease never raises it.
    pub fn adjusted(self, adjustment: Adjustment, amount: i32) -> u64 {
        let size = u64::from(amount.unsigned_abs());
        let change = |base: u64| match adjustment.kind {
            AdjustmentType::Percent => (base * size / 100).max(1).max(adjustment.min_magnitude.into()),
            _ => size,
        };
        match amount {
            _ if adjustment.kind == AdjustmentType::Exact => size,
            0 => self.desired,
            1.. => self.desired.max(self.growing + change(self.growing)),
            _ => self.desired.min(self.shrinking.saturating_sub(change(self.shrinking))),
        }
    }

    /// The desired capacity that brings a high metric down to its target.
    pub fn tracking_up(self, metric: f64, target: f64) -> u64 {
        self.desired.max(in_proportion(self.growing, metric, target)).max(1)
    }

    /// Whether a metric would stay within its target with this much less capacity.
    pub fn can_spare(self, capacity: u64, metric: f64, target: f64) -> bool {
        in_proportion(self.shrinking, metric, target) + capacity <= self.shrinking
    }

    /// The desired capacity that takes a low metric toward its target, and not past it.
    pub fn tracking_down(self, metric: f64, target: f64, most_percent: u32) -> u64 {
        let most = (self.desired * u64::from(most_percent) / 100).max(1);
        in_proportion(self.shrinking, metric, target).clamp(self.desired.saturating_sub(most), self.desired)
    }
}

/// The least capacity that keeps a metric within its target.
pub(super) fn in_proportion(capacity: u64, metric: f64, target: f64) -> u64 {
    // A metric is known to nine decimals, and a ceiling must not trip on the tenth.
    (capacity as f64 * metric / target * (1.0 - 1e-9)).ceil() as u64
}

/// The adjustment of the step that holds `value`. Of a step's bounds, the one nearer to the threshold belongs to it;
/// at the threshold itself, the alarm's operator says which side that is.
pub(crate) fn step_for(steps: &[StepAdjustment], value: f64, threshold: f64, operator: Comparison) -> Option<i32> {
    let side = compare(value, threshold);
    let above = side.is_gt() || (side.is_eq() && matches!(operator, Comparison::Above | Comparison::AtOrAbove));
    let holds = |step: &&StepAdjustment| {
        let (lower, upper) = step.bounds();
        let (lower, upper) = (compare(value, threshold + lower), compare(value, threshold + upper));
        if above { lower.is_ge() && upper.is_lt() } else { lower.is_gt() && upper.is_le() }
    };
    steps.iter().find(holds).map(|step| step.scaling_adjustment)
}
